#include <malloc.h>
#include <unistd.h>

#include "reader/base/util.h"
#include "tools/program.h"
#include "tools/signals.h"

int main(int argc, char **argv)
{
#ifdef M_MMAP_THRESHOLD
	/* glibc would raise this as it goes, and then keep every array that has been outgrown. */
	mallopt(M_MMAP_THRESHOLD, 128 * SIFT_KIB);
#endif
	return sift_main(argc, argv,
	                 &(struct sift_io){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO,
	                                    .unfinished = sift_signals_install() });
}
