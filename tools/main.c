#include <unistd.h>

#include "tools/heap.h"
#include "tools/program.h"
#include "tools/signals.h"

int main(int argc, char **argv)
{
	sift_heap_begin_with_huge_pages();
	return sift_main(argc, argv,
	                 &(struct sift_io){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO,
	                                    .unfinished = sift_signals_install() });
}
