#include "tools/signals.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "export/formats/output.h"
#include "reader/base/text.h"

static const char *volatile unfinished;
static const struct sift_terminal_rescue *volatile rescue;

static void clean_up(void)
{
	const struct sift_terminal_rescue *terminal = rescue;
	pid_t owner;

	if (unfinished)
		sift_output_remove(unfinished);
	if (!terminal)
		return;
	/* A job that was suspended has given the terminal back already. */
	owner = tcgetpgrp(terminal->fd);
	if (owner > 0 && owner != getpgrp())
		return;
	(void)!write(terminal->fd, terminal->reset, strlen(terminal->reset));
	tcsetattr(terminal->fd, TCSANOW, &terminal->modes);
}

static void end_cleanly(int signal_number)
{
	clean_up();
	raise(signal_number);
}

/* Whether @line, from /proc/self/maps, is of the mapping that holds @address. */
static bool holds(struct sift_text line, uintptr_t address)
{
	uint64_t begin, end;

	return sift_text_number(&line, 16, &begin) && sift_text_skip(&line, "-") &&
	       sift_text_number(&line, 16, &end) && begin <= address && address < end;
}

/*
 * The path of the file that is mapped at @address, within @line; or NULL. The kernel's list covers binaries
 * too, and unlike one of our own it needs no lock.
 */
static const char *file_at(uintptr_t address, char *line, size_t size)
{
	int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	bool found = false;
	size_t len = 0;

	if (fd < 0)
		return NULL;
	for (char c; !found && read(fd, &c, 1) == 1;) {
		if (c == '\n') {
			line[len] = '\0';
			found = holds((struct sift_text){ line, len }, address);
			len = 0;
		} else if (len + 1 < size) {
			/* A recording chooses the names of its binaries, so none may steer the terminal. */
			line[len++] = (char)(c >= ' ' && c <= '~' ? c : '?');
		}
	}
	close(fd);
	return found ? strchr(line, '/') : NULL;
}

/* A mapped page is gone: the file was cut, or its disk failed. */
static void lose_input(int signal_number SIFT_UNUSED, siginfo_t *info, void *context SIFT_UNUSED)
{
	static atomic_flag taken = ATOMIC_FLAG_INIT;
	char line[PATH_MAX], message[sizeof line + 256], *end;
	const char *path;

	/* Other threads may fault too. */
	while (atomic_flag_test_and_set(&taken))
		pause();
	clean_up();
	path = file_at((uintptr_t)info->si_addr, line, sizeof line);
	end = stpcpy(stpcpy(message, "perfsift: "), path ? path : "an input file");
	end = stpcpy(end, " shrank or became unreadable while it was being read; "
	                  "wait until it is complete, or read a copy\n");
	(void)!write(STDERR_FILENO, message, end - message);
	_exit(1);
}

/* A signal that was ignored, as under nohup, stays so. */
static void clean_up_on(int signal_number)
{
	struct sigaction action = { .sa_handler = end_cleanly, .sa_flags = SA_RESETHAND }, before;

	if (!sigaction(signal_number, NULL, &before) && before.sa_handler != SIG_IGN)
		sigaction(signal_number, &action, NULL);
}

const char *volatile *sift_signals_install(void)
{
	/* Both then show as failed writes, which leave no partial file behind. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigaction(SIGBUS, &(struct sigaction){ .sa_sigaction = lose_input, .sa_flags = SA_SIGINFO }, NULL);
	clean_up_on(SIGINT);
	clean_up_on(SIGTERM);
	clean_up_on(SIGHUP);
	return &unfinished;
}

void sift_signals_guard_terminal(const struct sift_terminal_rescue *terminal)
{
	static const int fatal[] = { SIGQUIT, SIGILL,  SIGABRT, SIGFPE, SIGSEGV,
		                     SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU };

	rescue = terminal;
	for (size_t i = 0; terminal && i < SIFT_COUNT(fatal); i++)
		clean_up_on(fatal[i]);
}
