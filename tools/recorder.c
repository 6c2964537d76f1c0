#include "tools/recorder.h"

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

int sift_become_recorder(struct sift_session *session, char **argv)
{
	char path[PATH_MAX + sizeof RECORDER];

	execvp(find_recorder(path), argv);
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
