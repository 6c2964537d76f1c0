/*
 * A new thread inherits the counters that its parent has at that moment: all, some or none. To open others
 * for it could count it twice. So if any task was started while the counters were opened, they are opened
 * again, thread by thread and before witnesses.
 */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "tools/record/run/run.h"
#include "tools/record/run/witnesses.h"

/* For the threads that start meanwhile, once those that were known have their counters. */
#define TIMEOUT_NS (3 * SIFT_SECOND)
#define PAUSE_US 50
/* A task takes its counters before it can be listed. This is for one that is in between. */
#define BIRTH_US 3000
/* A listing of threads can also skip one when another exits. */
#define CLEAN_ROUNDS 2
/* To look at more new tasks would take longer than to suppose that one is the target's. */
#define MOST_NEW_TASKS 1000

struct chase {
	struct sift_run *run;
	struct sift_witnesses witnesses;
	struct sift_map gone; /* the tids of threads that have exited */
	uint64_t end_ns;
	bool has_acted; /* in this round, which therefore proves nothing */
};

enum life {
	GONE,
	UNBORN, /* it has yet to run */
	BORN,
};

static enum life life_of(struct sift_run *run, struct sift_target_thread thread)
{
	struct sift_text times =
		sift_probe_read(&run->probe, "/proc/%d/task/%d/schedstat", thread.pid, thread.tid);
	struct sift_text status;

	if (sift_leading_number(times, 0) > 0)
		return BORN;
	/* A hypervisor may have been charged all its time. */
	status = sift_probe_read(&run->probe, "/proc/%d/task/%d/status", thread.pid, thread.tid);
	if (sift_leading_number(sift_keyed_value(status, "voluntary_ctxt_switches"), 0) > 0)
		return BORN;
	return tgkill(thread.pid, thread.tid, 0) < 0 && errno == ESRCH ? GONE : UNBORN;
}

static bool is_late(const struct chase *c)
{
	return sift_clock_ns(CLOCK_MONOTONIC) > c->end_ns || sift_orders_take(c->run->orders);
}

static bool open_root(struct chase *c, struct sift_target_thread thread)
{
	struct sift_run *run = c->run;
	struct sift_root *root = sift_witnesses_begin(&c->witnesses, thread.tid);

	c->has_acted = true;
	return root && !sift_counters_add_thread(&run->counters, thread, &run->session->err) &&
	       sift_witnesses_end(&c->witnesses, root);
}

/* Their heirs are left with nothing, and so can be given counters of their own. */
static void close_partly_inherited(struct chase *c)
{
	for (struct sift_root *root; (root = sift_witnesses_find_torn(&c->witnesses));) {
		sift_counters_drop_thread(&c->run->counters, root->tid);
		sift_witnesses_dismiss(root);
		c->has_acted = true;
	}
}

/* Sees to it that @thread has its counters. False to give up. */
static bool settle(struct chase *c, struct sift_target_thread thread)
{
	enum life life;

	if (sift_witnesses_confirm(&c->witnesses, thread.tid) || sift_map_get(&c->gone, thread.tid))
		return true;
	while ((life = life_of(c->run, thread)) == UNBORN) {
		if (is_late(c) || !sift_witnesses_read(&c->witnesses))
			return false;
		usleep(PAUSE_US);
	}
	if (!sift_witnesses_read(&c->witnesses) || c->witnesses.has_lost)
		return false;
	if (sift_witnesses_confirm(&c->witnesses, thread.tid))
		return true;
	close_partly_inherited(c);
	if (life == BORN)
		return open_root(c, thread);
	/* It may have left a thread that the listing lacks. */
	c->has_acted = true;
	return sift_map_put(&c->gone, thread.tid, c);
}

/* Returns 1 once a listing has only threads that had all their counters by then, 0 if it gives up, or -1. */
static int chase_threads(struct chase *c)
{
	struct sift_target *target = &c->run->target;

	for (int round = 0, clean = 0; clean < CLEAN_ROUNDS; round++) {
		if (clean)
			usleep(BIRTH_US);
		if (sift_target_refresh(target, &c->run->session->err) < 0)
			return -1;
		if (round < 2)
			c->end_ns = sift_clock_ns(CLOCK_MONOTONIC) + TIMEOUT_NS;
		c->has_acted = false;
		sift_vec_each(thread, &target->threads)
			if (!settle(c, *thread))
				return 0;
		if (!sift_witnesses_read(&c->witnesses))
			return 0;
		close_partly_inherited(c);
		clean = c->has_acted ? 0 : clean + 1;
		if (round && !clean && is_late(c))
			return 0;
	}
	return 1;
}

static int attach_before_witnesses(struct sift_run *run)
{
	struct chase c = { .run = run };
	int rc = 0;

	sift_counters_drop_thread(&run->counters, SIFT_EVERY_THREAD);
	if (sift_witnesses_open(&c.witnesses, &run->target.online))
		rc = chase_threads(&c);
	sift_witnesses_close(&c.witnesses);
	sift_map_free(&c.gone);
	sift_counters_sort(&run->counters);
	return rc;
}

static int64_t newest_pid(struct sift_probe *probe)
{
	struct sift_text load = sift_probe_read(probe, "/proc/loadavg");

	for (int field = 0; field < 4; field++)
		sift_text_split(&load, ' ');
	return sift_leading_number(load, 0);
}

/* Whether one of the processes has started a child since @before was the newest task. */
static bool has_forked(struct sift_run *run, int64_t before)
{
	int64_t newest = newest_pid(&run->probe);

	if (newest < before || newest - before > MOST_NEW_TASKS)
		return true;
	for (int64_t id = before + 1; id <= newest; id++) {
		int32_t parent = sift_task_id((int32_t)id, "PPid");

		sift_vec_each(pid, &run->target.pids)
			if (*pid == parent)
				return true;
	}
	return false;
}

/* Returns 1 if no task was started meanwhile, 0, or -1. */
static int attach_at_once(struct sift_run *run)
{
	struct sift_session *session = run->session;
	bool may_race = run->target.pids.len && run->target.inherits;
	int64_t newest = may_race ? newest_pid(&run->probe) : 0;
	int has_grown;

	sift_counters_close(&run->counters);
	if (sift_target_refresh(&run->target, &session->err) < 0 ||
	    sift_counters_open(&run->counters, &session->console, &session->err) < 0)
		return -1;
	if (!may_race)
		return 1;
	usleep(BIRTH_US);
	has_grown = sift_target_refresh(&run->target, &session->err);
	return has_grown < 0 ? -1 : !has_grown && !has_forked(run, newest);
}

int sift_attach(struct sift_run *run)
{
	int rc = attach_at_once(run);

	if (!rc)
		rc = attach_before_witnesses(run);
	/* If the processes have exited meanwhile, this says so. */
	if (!rc || (rc > 0 && !run->counters.open.len)) {
		run->session->err = (struct sift_error){ 0 };
		rc = attach_at_once(run);
	}
	run->is_partial = !rc;
	if (run->is_partial)
		sift_warn(&run->session->console,
		          "tasks kept starting while the events were opened, and could not be checked for "
		          "lack of time, files or locked memory, so some may be left out; -a misses none");
	return rc < 0 ? -1 : 0;
}
