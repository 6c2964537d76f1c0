#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <unistd.h>

#include "tools/program.h"

int main(int argc, char **argv)
{
	/* Or else the recording could take the place of a stream that is closed, and be sent its messages. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			return 1;
	/* Both then show as failed writes. A workload gets the defaults back. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return sift_recorder_main(argc, argv,
	                          &(struct sift_io){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, NULL });
}
