#include "tools/record/run/run.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "tools/cli/numbers.h"
#include "tools/record/options.h"

/* How often to see whether tasks that are not our children have exited. */
#define LOOK_NS (20 * SIFT_MS)
#define PATIENT_LOOK_NS SIFT_SECOND
#define LAST_REPEAT_NS (50 * SIFT_MS)
#define LONGEST_DELAY_NS (UINT64_MAX / 2)

/* The first of the polls. */
enum {
	POLL_ORDERS,
	POLL_SIGNALS,
	OWN_POLLS
};

const struct sift_option sift_run_options[] = {
	{ "all-cpus", 'a', NULL, "all that runs on any CPU (the default without a command)",
	  SIFT_RECORDER(all_cpus) },
	{ "cpu", 'C', "LIST", "all that runs on these CPUs, such as 0,2-3", SIFT_COMMON(cpus) },
	{ "pid", 'p', "LIST", "these processes, and the tasks that they start", SIFT_COMMON(pids) },
	{ "tid", 't', "LIST", "these threads", SIFT_COMMON(tids) },
	{ "no-inherit", 'i', NULL, "not the threads and processes that are started meanwhile",
	  SIFT_RECORDER(no_inherit) },
	{ "delay", 'D', "MS", "leave out the first MS milliseconds; a unit may be given, as in 2s",
	  SIFT_RECORDER(delay) },
	{ "initial-delay", 0, "MS", NULL, SIFT_NOWHERE },
	{ 0 },
};

int sift_run_plan(struct sift_run *run)
{
	const struct sift_recorder_options *options = sift_recorder_options(run->session);
	const char *delay = options->delay;

	run->counters.list = &run->events;
	run->counters.target = &run->target;
	if (delay && (!sift_parse_duration(sift_text_of(delay), SIFT_MS, &run->delay_ns) ||
	              run->delay_ns > LONGEST_DELAY_NS))
		return sift_fail(&run->session->err, SIFT_USAGE,
		                 "--delay takes milliseconds, or a duration such as 1.5s, not '%s'", delay);
	return sift_target_choose(&run->target, run->session);
}

void sift_run_arm(struct sift_run *run)
{
	sift_vec_each(spec, &run->events.specs) {
		struct perf_event_attr *attr = &spec->wide.attr;
		bool takes_cpus = sift_event_takes_cpus(spec, &run->target);

		/* A member runs whenever its leader does. */
		attr->disabled = !spec->is_member;
		attr->enable_on_exec = !spec->is_member && !takes_cpus &&
		                       run->target.kind == SIFT_TARGET_WORKLOAD &&
		                       (spec->is_sideband || !run->delay_ns);
		if (!(spec->fixed & SIFT_FIXED_INHERIT))
			attr->inherit = run->target.inherits && !takes_cpus;
	}
}

int sift_run_watch(struct sift_run *run, int fd)
{
	return sift_vec_push(&run->polls, (struct pollfd){ fd, POLLIN, 0 })
	               ? 0
	               : sift_no_memory(&run->session->err);
}

static int catch_signals(struct sift_run *run)
{
	struct sift_error *err = &run->session->err;
	sigset_t others;
	int fd;

	if (!sift_vec_reserve(&run->polls, OWN_POLLS))
		return sift_no_memory(err);
	sigemptyset(&others);
	sigaddset(&others, SIGCHLD);
	sigaddset(&others, SIGUSR2);
	fd = signalfd(-1, &others, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		return sift_fail(err, SIFT_IO, "cannot catch signals: %s", strerror(errno));
	sigprocmask(SIG_BLOCK, &others, &run->old_mask);
	run->polls.len = OWN_POLLS;
	run->polls.at[POLL_SIGNALS] = (struct pollfd){ fd, POLLIN, 0 };
	run->orders = sift_orders_of(run->session->io->outlet);
	if (sift_orders_catch(run->orders, err) < 0)
		return -1;
	run->polls.at[POLL_ORDERS] = (struct pollfd){ run->orders->fd, POLLIN, 0 };
	return 0;
}

static int fork_workload(struct sift_run *run)
{
	struct sift_session *session = run->session;
	struct sift_io io = *session->io;
	pid_t pid;

	if (run->keeps_stdout)
		io.out = io.err;
	if (!sift_vec_push(&session->args.operands, NULL))
		return sift_no_memory(&session->err);
	session->args.operands.len--;
	if (sift_workload_fork(&run->workload, (char *const *)session->args.operands.at, &io, &run->old_mask,
	                       &session->err) < 0)
		return -1;
	pid = run->workload.pid;
	if (run->target.kind == SIFT_TARGET_WORKLOAD &&
	    !sift_vec_push(&run->target.threads, (struct sift_target_thread){ pid, pid }))
		return sift_no_memory(&session->err);
	return 0;
}

/* Each counter is a file. The workload has been forked, and keeps the limit that it had. */
static void allow_all_files(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) < 0)
		return;
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

int sift_run_open(struct sift_run *run)
{
	struct sift_session *session = run->session;

	if (catch_signals(run) < 0 || (session->args.operands.len && fork_workload(run) < 0))
		return -1;
	allow_all_files();
	return sift_hotplug_open(run) < 0 ? -1 : sift_attach(run);
}

/* The request reaches the counters that were inherited from these too. */
static void switch_counters(struct sift_run *run, bool sideband, unsigned long request)
{
	sift_vec_each(counter, &run->counters.open) {
		const struct sift_event_spec *spec = &run->events.specs.at[counter->event];

		if (counter->is_live && !spec->is_member && spec->is_sideband == sideband &&
		    (request == PERF_EVENT_IOC_DISABLE || !spec->wide.attr.enable_on_exec))
			ioctl(counter->fd, request, 0);
	}
}

void sift_run_listen(struct sift_run *run)
{
	switch_counters(run, true, PERF_EVENT_IOC_ENABLE);
}

/*
 * A task that is being started at the moment when a counter is enabled can inherit it disabled, and hands it
 * on so. The request is therefore repeated, at growing intervals, in case that start was held up.
 */
static void enable_again(struct sift_run *run)
{
	uint64_t now = sift_clock_ns(CLOCK_MONOTONIC), age = now - run->enabled_ns;

	switch_counters(run, true, PERF_EVENT_IOC_ENABLE);
	switch_counters(run, false, PERF_EVENT_IOC_ENABLE);
	run->again_ns = age < LAST_REPEAT_NS ? now + 4 * sift_max(age, SIFT_MS) : 0;
}

static void enable(struct sift_run *run)
{
	run->due_ns = 0;
	run->enabled_ns = sift_clock_ns(CLOCK_MONOTONIC);
	switch_counters(run, false, PERF_EVENT_IOC_ENABLE);
	if (run->target.inherits && run->target.kind != SIFT_TARGET_CPUS &&
	    (run->target.pids.len || run->delay_ns))
		enable_again(run);
}

void sift_run_catch_up(struct sift_run *run, size_t first)
{
	for (size_t i = first; i < run->counters.open.len && !run->stopped_ns; i++) {
		const struct sift_counter_fd *counter = &run->counters.open.at[i];
		const struct sift_event_spec *spec = &run->events.specs.at[counter->event];

		if (!spec->is_member && (spec->is_sideband || run->enabled_ns))
			ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
	}
}

int sift_run_start(struct sift_run *run)
{
	if (sift_hotplug_start(run) < 0)
		return -1;
	if (!run->delay_ns)
		enable(run);
	/* After an order, the command is not even begun. */
	if (run->workload.pid && sift_orders_take(run->orders)) {
		sift_workload_stop(&run->workload);
		run->workload.status = 128 + run->orders->signal_number;
	}
	if (run->workload.pid && sift_workload_exec(&run->workload, &run->session->err) < 0)
		return -1;
	if (run->delay_ns)
		run->due_ns = sift_clock_ns(CLOCK_MONOTONIC) + run->delay_ns;
	return 0;
}

/* 0 if none is pending. */
static int next_signal(const struct sift_run *run)
{
	struct signalfd_siginfo info;

	return read(run->polls.at[POLL_SIGNALS].fd, &info, sizeof info) == sizeof info ? (int)info.ssi_signo
	                                                                               : 0;
}

static enum sift_run_wakeup take_signal(struct sift_run *run)
{
	if (next_signal(run) == SIGUSR2)
		return SIFT_RUN_SIGUSR2;
	return sift_orders_take(run->orders) || (run->workload.name && !sift_workload_runs(&run->workload))
	               ? SIFT_RUN_OVER
	               : SIFT_RUN_READY;
}

static uint64_t look_period_ns(const struct sift_run *run)
{
	return run->is_patient ? PATIENT_LOOK_NS : LOOK_NS;
}

/* It goes by the clock, since children that outlive them may never let the buffers rest. */
static bool have_exited(struct sift_run *run)
{
	uint64_t now = sift_clock_ns(CLOCK_MONOTONIC);

	if (now - run->looked_ns < look_period_ns(run))
		return false;
	run->looked_ns = now;
	return !sift_target_lives(&run->target, &run->probe);
}

enum sift_run_wakeup sift_run_wait(struct sift_run *run, uint64_t timeout_ns)
{
	bool must_look = !run->workload.name && run->target.threads.len;
	uint64_t now = sift_clock_ns(CLOCK_MONOTONIC), end = timeout_ns ? now + timeout_ns : UINT64_MAX;

	if (run->orders->count)
		return SIFT_RUN_OVER;
	for (; now < end; now = sift_clock_ns(CLOCK_MONOTONIC)) {
		uint64_t ns = sift_min(end - now, must_look ? look_period_ns(run) : INT32_MAX * SIFT_SECOND);
		int ready;

		if (run->due_ns && now >= run->due_ns) {
			enable(run);
			return SIFT_RUN_READY;
		}
		if (run->again_ns && now >= run->again_ns)
			enable_again(run);
		ns = run->again_ns ? sift_min(ns, run->again_ns - now) : ns;
		ns = run->due_ns ? sift_min(ns, run->due_ns - now) : ns;
		ns = sift_min(ns, sift_hotplug_timeout_ns(run));
		ready = ppoll(run->polls.at, run->polls.len,
		              &(struct timespec){ ns / SIFT_SECOND, ns % SIFT_SECOND }, NULL);
		sift_hotplug_check(run);
		if (must_look && have_exited(run))
			return SIFT_RUN_OVER;
		if (ready > 0 && (run->polls.at[POLL_ORDERS].revents || run->polls.at[POLL_SIGNALS].revents))
			return take_signal(run);
		if (ready > 0)
			break;
	}
	return SIFT_RUN_READY;
}

void sift_run_stop(struct sift_run *run)
{
	if (run->stopped_ns)
		return;
	run->orders_obeyed = sift_orders_take(run->orders);
	switch_counters(run, false, PERF_EVENT_IOC_DISABLE);
	run->stopped_ns = sift_clock_ns(CLOCK_MONOTONIC);
	switch_counters(run, true, PERF_EVENT_IOC_DISABLE);
	sift_workload_stop(&run->workload);
	if (run->due_ns)
		sift_warn(&run->session->console,
		          "nothing was measured, since it all ended within the time of --delay");
}

static void await_workload(struct sift_run *run)
{
	while (sift_workload_runs(&run->workload)) {
		if (sift_orders_take(run->orders) > run->orders_obeyed)
			kill(run->workload.pid, SIGKILL);
		poll(run->polls.at, OWN_POLLS, -1);
		next_signal(run);
	}
	run->session->workload_status = run->workload.status;
}

void sift_run_free(struct sift_run *run)
{
	if (!run->stopped_ns)
		sift_workload_stop(&run->workload);
	sift_counters_close(&run->counters);
	sift_hotplug_free(run);
	if (run->polls.len) {
		await_workload(run);
		/* One that was left waiting would end the program as soon as it is unblocked. */
		while (next_signal(run))
			continue;
		close(run->polls.at[POLL_SIGNALS].fd);
		sift_orders_release(run->orders);
		sigprocmask(SIG_SETMASK, &run->old_mask, NULL);
	}
	sift_vec_free(&run->polls);
	sift_events_free(&run->events);
	sift_target_free(&run->target);
	sift_probe_free(&run->probe);
}
