#include "offcpu/critical_path.h"

/* Each link of a chain is another task. Only a trace whose times contradict one another gets this deep. */
#define MOST_DEPTH 512

struct tracer {
	sift_critical_path *path;
	const struct sift_history *history;
};

/* Adds the part of @node that is inside @bounds. */
static bool add(struct tracer *tracer, struct sift_path_node bounds, enum sift_doing doing, uint64_t start_ns,
                uint64_t end_ns, const struct sift_wait *wait)
{
	struct sift_path_node node = { doing, bounds.depth, bounds.task, .wait = wait };

	node.start_ns = sift_max(start_ns, bounds.start_ns);
	node.end_ns = sift_min(end_ns, bounds.end_ns);
	return node.start_ns >= node.end_ns || sift_vec_push(tracer->path, node);
}

/* Between its waits a task runs, provided that all its switches are in the trace. */
static bool add_running(struct tracer *tracer, struct sift_path_node bounds, uint64_t start_ns,
                        uint64_t end_ns)
{
	const struct sift_history *history = tracer->history;
	const struct sift_sched *sched = history->waits->sched;
	bool is_traced = sift_history_of(history, bounds.task)->has_switched ||
	                 (!sched->by_records && !sched->mismatches);
	enum sift_doing doing = is_traced ? SIFT_DOING_RUNNING : SIFT_DOING_UNKNOWN;

	for (size_t i = sift_stretches_after(&history->gaps, start_ns);
	     i < history->gaps.len && history->gaps.at[i].start_ns < end_ns; i++) {
		uint64_t from = sift_max(history->gaps.at[i].start_ns, start_ns),
			 to = sift_min(history->gaps.at[i].end_ns, end_ns);

		if (!add(tracer, bounds, doing, start_ns, from, NULL) ||
		    !add(tracer, bounds, SIFT_DOING_UNKNOWN, from, to, NULL))
			return false;
		start_ns = to;
	}
	return add(tracer, bounds, doing, start_ns, end_ns, NULL);
}

static bool explain(struct tracer *tracer, struct sift_path_node bounds);

/* The time before a task was born goes to its parent, just as if it had been blocked until then. */
static bool add_wait(struct tracer *tracer, struct sift_path_node bounds, const struct sift_wait *wait)
{
	uint64_t start_ns = wait->kind == SIFT_WAIT_FIRST ? bounds.start_ns : wait->start_ns;
	uint64_t woken_ns = wait->readying.time ? wait->readying.time : wait->end_ns;
	const struct sift_task *waker = wait->readying.waker;
	enum sift_doing doing = waker && bounds.depth < MOST_DEPTH ? SIFT_DOING_LINK : SIFT_DOING_BLOCKED;
	size_t before = tracer->path->len;

	if (!wait->readying.time || wait->kind == SIFT_WAIT_ACROSS_GAP)
		doing = SIFT_DOING_UNKNOWN;
	if (!add(tracer, bounds, doing, start_ns, woken_ns, wait))
		return false;
	if (doing == SIFT_DOING_LINK && tracer->path->len > before) {
		struct sift_path_node link = tracer->path->at[before];

		link.task = waker;
		link.depth++;
		if (!explain(tracer, link))
			return false;
	}
	return add(tracer, bounds, SIFT_DOING_RUNNABLE, sift_max(woken_ns, start_ns), wait->end_ns, wait);
}

/* Tiles the times of @bounds with what its task was doing. */
static bool explain(struct tracer *tracer, struct sift_path_node bounds)
{
	const struct sift_task_history *known = sift_history_of(tracer->history, bounds.task);

	for (size_t i = sift_waits_after(known, bounds.start_ns);
	     i < known->waits.len && bounds.start_ns < bounds.end_ns; i++) {
		const struct sift_wait *wait = &known->waits.at[i];

		if (wait->kind != SIFT_WAIT_FIRST) {
			if (wait->start_ns >= bounds.end_ns)
				break;
			if (wait->start_ns > bounds.start_ns &&
			    !add_running(tracer, bounds, bounds.start_ns, wait->start_ns))
				return false;
		}
		if (!add_wait(tracer, bounds, wait))
			return false;
		bounds.start_ns = sift_max(bounds.start_ns, wait->end_ns);
	}
	return bounds.start_ns >= bounds.end_ns ||
	       add_running(tracer, bounds, bounds.start_ns, bounds.end_ns);
}

bool sift_critical_path_trace(sift_critical_path *path, const struct sift_history *history,
                              const struct sift_wait *wait)
{
	struct sift_path_node whole = { .task = wait->task,
		                        .start_ns = wait->start_ns,
		                        .end_ns = wait->end_ns };

	path->len = 0;
	return add_wait(&(struct tracer){ path, history }, whole, wait);
}

const char *sift_doing_name(enum sift_doing doing)
{
	static const char *const names[] = { "unknown", "running", "runnable", "blocked", "blocked" };

	return names[doing];
}
