#include <unistd.h>

#include "tools/program.h"
#include "tools/signals.h"

int main(int argc, char **argv)
{
	return sift_main(
		argc, argv,
		&(struct sift_io){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, sift_signals_install() });
}
