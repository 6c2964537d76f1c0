#include "tools/record/run/workload.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reader/base/file.h"

#define NOT_RUN 127

/* A byte through the gate means go, and its closing that the recorder gave up. An exec closes it in turn. */
_Noreturn static void run_child(char *const *argv, const struct sift_io *io, const sigset_t *mask,
                                int gate_fd)
{
	char go;

	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	dup2(io->in, STDIN_FILENO);
	dup2(io->out, STDOUT_FILENO);
	dup2(io->err, STDERR_FILENO);
	if (sift_read_some(gate_fd, &go, 1) == 1) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(argv[0], argv);
		sift_write_all(gate_fd, &(int){ errno }, sizeof(int));
	}
	_exit(NOT_RUN);
}

int sift_workload_fork(struct sift_workload *workload, char *const *argv, const struct sift_io *io,
                       const sigset_t *mask, struct sift_error *err)
{
	int gate[2], error;
	pid_t pid;

	/* If it were ignored, as it may be by inheritance, the exit status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) < 0)
		return sift_fail(err, SIFT_IO, "Workload failed: %s", strerror(errno));
	pid = fork();
	error = errno;
	close(gate[pid ? 0 : 1]);
	if (!pid)
		run_child(argv, io, mask, gate[0]);
	if (pid < 0) {
		close(gate[1]);
		return sift_fail(err, SIFT_IO, "Workload failed: %s", strerror(error));
	}
	*workload = (struct sift_workload){ .pid = pid, .gate_fd = gate[1], .name = argv[0] };
	return 0;
}

static void reap(struct sift_workload *workload, int flags)
{
	int status = 0;

	if (!waitpid(workload->pid, &status, flags))
		return;
	workload->pid = 0;
	workload->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static void close_gate(struct sift_workload *workload)
{
	close(workload->gate_fd);
	workload->gate_fd = 0;
}

int sift_workload_exec(struct sift_workload *workload, struct sift_error *err)
{
	int error = 0;

	if (send(workload->gate_fd, "", 1, MSG_NOSIGNAL) < 0)
		error = ESRCH;
	else
		sift_read_some(workload->gate_fd, &error, sizeof error);
	close_gate(workload);
	if (!error)
		return 0;
	reap(workload, 0);
	return sift_fail(err, SIFT_IO, "Workload failed: %s (%s)", strerror(error), workload->name);
}

bool sift_workload_runs(struct sift_workload *workload)
{
	if (workload->pid)
		reap(workload, WNOHANG);
	return workload->pid;
}

void sift_workload_stop(struct sift_workload *workload)
{
	if (workload->gate_fd) {
		close_gate(workload);
		reap(workload, 0);
	} else if (sift_workload_runs(workload)) {
		kill(workload->pid, SIGTERM);
	}
}
