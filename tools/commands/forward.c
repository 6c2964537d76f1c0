#include "tools/commands/forward.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define RECORDER "perfsift-record"

static const char *find_recorder(char path[static PATH_MAX + sizeof RECORDER])
{
	ssize_t len = readlink("/proc/self/exe", path, PATH_MAX);
	char *slash = len > 0 ? memrchr(path, '/', len) : NULL;

	if (!slash)
		return RECORDER;
	memcpy(slash + 1, RECORDER, sizeof RECORDER);
	return access(path, F_OK) ? RECORDER : path;
}

static int refuse(struct sift_session *session, int cause)
{
	if (cause != ENOENT)
		return sift_fail(&session->err, SIFT_IO, "cannot run " RECORDER ": %s", strerror(cause));
	return sift_fail(&session->err, SIFT_IO,
	                 "%s needs the program " RECORDER ", which is neither beside perfsift nor in PATH; "
	                 "`make` builds it",
	                 session->args.command->name);
}

/* The first word stays, so that the recorder's help and advice use the name that was typed. */
static int forward(struct sift_session *session)
{
	char path[PATH_MAX + sizeof RECORDER];

	execvp(find_recorder(path), session->argv);
	return refuse(session, errno);
}

/* The terminal sends its interrupt to both, and this process must live to read the recording. */
int sift_run_recorder(struct sift_session *session, char **argv, int *status)
{
	struct sigaction ignoring = { .sa_handler = SIG_IGN }, before;
	char path[PATH_MAX + sizeof RECORDER];
	pid_t pid;
	int rc = posix_spawnp(&pid, find_recorder(path), NULL, NULL, argv, environ);

	if (rc)
		return refuse(session, rc);
	sigaction(SIGINT, &ignoring, &before);
	while ((rc = waitpid(pid, status, 0)) < 0 && errno == EINTR)
		continue;
	sigaction(SIGINT, &before, NULL);
	if (rc < 0)
		return refuse(session, errno);
	*status = WIFEXITED(*status) ? WEXITSTATUS(*status) : 128 + WTERMSIG(*status);
	return 0;
}

#define FORWARD(symbol, name_, summary_)                                                  \
	const struct sift_command sift_forward_##symbol##_command = {                     \
		.name = (name_), .summary = (summary_), .forwarded = true, .run = forward \
	}

FORWARD(record, "record", "record a command, some tasks or the whole machine");
FORWARD(sched_record, "sched record", "record the scheduler on all CPUs");
FORWARD(syscalls_record, "syscalls record", "record system calls");
FORWARD(irq_record, "irq record", "record interrupts, softirqs and work items on all CPUs");
FORWARD(io_record, "io record", "record block requests on all CPUs");
FORWARD(lock_record, "lock record", "record waits for kernel locks and futexes");
FORWARD(kvm_stat_record, "kvm stat record", "record the exits of virtual machines");
FORWARD(stat, "stat", "count the events of a command, some tasks or the whole machine");
FORWARD(list, "list", "the events of this machine");
FORWARD(archive, "archive", "pack a recording's binaries and symbols, for another machine");
