#include "tools/signals.h"

#include <signal.h>
#include <stddef.h>
#include <unistd.h>

#include "export/formats/output.h"

static const char *volatile unfinished;

static void remove_unfinished(int signal_number)
{
	if (unfinished)
		sift_output_remove(unfinished);
	raise(signal_number);
}

/* A mapped page is gone: the file was cut, or its disk failed. */
static void lose_input(int signal_number)
{
	static const char message[] =
		"perfsift: an input file shrank or became unreadable while it was being read; "
		"wait until it is complete, or read a copy\n";

	(void)signal_number;
	if (unfinished)
		sift_output_remove(unfinished); /* NOLINT(bugprone-signal-handler): it is safe */
	(void)!write(STDERR_FILENO, message, sizeof message - 1);
	_exit(1);
}

/* A signal that was ignored, as under nohup, stays so. */
static void clean_up_on(int signal_number)
{
	struct sigaction action = { .sa_handler = remove_unfinished, .sa_flags = SA_RESETHAND }, before;

	if (!sigaction(signal_number, NULL, &before) && before.sa_handler != SIG_IGN)
		sigaction(signal_number, &action, NULL);
}

const char *volatile *sift_signals_install(void)
{
	/* Both then show as failed writes, which leave no partial file behind. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGBUS, lose_input);
	clean_up_on(SIGINT);
	clean_up_on(SIGTERM);
	clean_up_on(SIGHUP);
	return &unfinished;
}
