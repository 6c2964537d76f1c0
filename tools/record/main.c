#include <fcntl.h>
#include <unistd.h>

#include "tools/heap.h"
#include "tools/program.h"
#include "tools/signals.h"

int main(int argc, char **argv)
{
	/* Or else the recording could take the place of a stream that is closed, and be sent its messages. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			return 1;
	sift_heap_give_back_from(SIFT_LARGE_BLOCK);
	return sift_recorder_main(argc, argv,
	                          &(struct sift_io){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO,
	                                             .unfinished = sift_signals_install() });
}
