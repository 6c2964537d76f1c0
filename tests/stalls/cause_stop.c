/* Another process stops the holder, sleeps, and lets it go on. */
#include "tests/stalls/stalls.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
	struct gate go, done;
	pid_t holder, stopper;
	int64_t start;
} * stop;
static const char *freezer;

static void keep_stopped(void)
{
	stop->start = now();
	sleep_ns(STALL_NS);
	gate_open(&stop->done);
}

static void stop_by_signal(void)
{
	gate_wait(&stop->go);
	MUST(kill(stop->holder, SIGSTOP));
	keep_stopped();
	MUST(kill(stop->holder, SIGCONT));
}

static void stop_by_ptrace(void)
{
	gate_wait(&stop->go);
	MUST(ptrace(PTRACE_SEIZE, stop->holder, NULL, NULL));
	MUST(ptrace(PTRACE_INTERRUPT, stop->holder, NULL, NULL));
	MUST(waitpid(stop->holder, NULL, __WALL));
	keep_stopped();
	MUST(ptrace(PTRACE_DETACH, stop->holder, NULL, NULL));
}

static void stop_by_freezer(void)
{
	gate_wait(&stop->go);
	cgroup_write(freezer, "cgroup.freeze", "1");
	keep_stopped();
	cgroup_write(freezer, "cgroup.freeze", "0");
}

static void start_stopper(void (*body)(void))
{
	stop = shared_memory(sizeof *stop);
	stop->holder = getpid();
	stop->stopper = start_helper("stopper", OTHER_CPU, body);
}

static void prepare_signal(void)
{
	start_stopper(stop_by_signal);
}

static void prepare_ptrace(void)
{
	start_stopper(stop_by_ptrace);
}

static void prepare_freezer(void)
{
	freezer = cgroup_make("", "frozen");
	start_stopper(stop_by_freezer);
	cgroup_write(freezer, "cgroup.procs", "0");
}

static void stall_stopped(void)
{
	int64_t end;

	gate_open(&stop->go);
	while (!stop->done.open)
		continue;
	end = now();
	truth_add((struct part){ "stopped", gettid(), stop->stopper, NULL, stop->start, end,
	                         end - stop->start });
}

const struct cause stop_causes[] = {
	{ "stopped-signal", prepare_signal, stall_stopped, .own_process = true },
	{ "stopped-ptrace", prepare_ptrace, stall_stopped, .own_process = true },
	{ "stopped-freezer", prepare_freezer, stall_stopped, .own_process = true },
	{ 0 },
};
