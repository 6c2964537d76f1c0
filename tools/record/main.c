#include <signal.h>
#include <stddef.h>
#include <unistd.h>

#include "tools/program.h"

int main(int argc, char **argv)
{
	/* Both then show as failed writes. A workload gets the defaults back. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return sift_recorder_main(argc, argv,
	                          &(struct sift_io){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, NULL });
}
