#include "offcpu/why/critical_path.h"
#include "offcpu/why/judge.h"

/* Each link of a chain is another task, as in a long queue for one lock. */
#define MOST_DEPTH 1024

struct walk {
	struct sift_history *history;
	sift_node_visitor *visit;
	void *context;
	uint64_t end_ns;
	struct sift_path_node node; /* its start is how far the walk has come */
};

static inline bool has_before(const struct walk *walk, uint64_t time)
{
	return walk->node.window.start_ns < sift_min(time, walk->end_ns);
}

/* Each of these walks on to @until_ns, or to the end. */

static inline bool step(struct walk *walk, enum sift_doing doing, uint64_t until_ns)
{
	struct sift_path_node *node = &walk->node;

	if (!has_before(walk, until_ns))
		return true;
	node->doing = doing;
	node->window.end_ns = sift_min(until_ns, walk->end_ns);
	if (!walk->visit(walk->context, node))
		return false;
	node->window.start_ns = node->window.end_ns;
	return true;
}

static inline bool step_unknown(struct walk *walk, enum sift_evidence lack, uint64_t until_ns)
{
	if (!has_before(walk, until_ns))
		return true;
	walk->node.verdict = (struct sift_verdict_of_sleep){ .cause = SIFT_WHY_UNKNOWN, .evidence = lack };
	return step(walk, SIFT_DOING_UNKNOWN, until_ns);
}

static bool step_link(struct walk *walk, const struct sift_task *task, enum sift_link link, uint64_t until_ns)
{
	if (!task || task == walk->node.window.task)
		return step_unknown(walk, SIFT_LACKS_WAKEUP, until_ns);
	if (walk->node.window.depth == MOST_DEPTH)
		return step_unknown(walk, SIFT_LACKS_DEPTH, until_ns);
	walk->node.verdict = (struct sift_verdict_of_sleep){ .task = task, .link = link };
	return step(walk, SIFT_DOING_LINK, until_ns);
}

/* Between its waits a task runs, provided that all its switches are in the trace. */
static bool step_running(struct walk *walk, uint64_t until_ns)
{
	struct sift_history *history = walk->history;
	size_t i = history->gaps.len ? sift_log_after(&history->store, &history->gaps, struct sift_past_span,
	                                              walk->node.window.start_ns)
	                             : 0;

	walk->node.sleep = NULL;
	for (; i < history->gaps.len && has_before(walk, until_ns); i++) {
		struct sift_past_span gap =
			sift_log_at(&history->store, &history->gaps, struct sift_past_span, i);

		if (!step(walk, SIFT_DOING_RUNNING, sift_min(gap.start_ns, until_ns)) ||
		    !step_unknown(walk, SIFT_LACKS_SWITCHES, sift_min(gap.end_ns, until_ns)))
			return false;
	}
	return step(walk, SIFT_DOING_RUNNING, until_ns);
}

/* Up to each release of the lock, the time is that of the task that then gave it up. */
static bool step_earlier_holders(struct walk *walk, const struct sift_sleep *sleep, uint64_t until_ns)
{
	struct sift_log_store *store = &walk->history->store;
	const struct sift_log *log = sleep->releases;

	for (size_t i = sift_log_after(store, log, struct sift_release, walk->node.window.start_ns);
	     i < log->len && has_before(walk, until_ns); i++) {
		struct sift_release release = sift_log_at(store, log, struct sift_release, i);

		if (release.time >= until_ns)
			break;
		if (release.holder ? !step_link(walk, release.holder, sleep->verdict.link, release.time)
		                   : !step_unknown(walk, SIFT_LACKS_OWNER, release.time))
			return false;
	}
	return true;
}

static bool step_blocked(struct walk *walk, const struct sift_sleep *sleep, uint64_t woken_ns)
{
	const struct sift_past_wait *wait = &walk->node.wait;
	const struct sift_verdict_of_sleep *verdict = &sleep->verdict;
	uint64_t origin_ns = woken_ns - wait->relay_ns;
	bool is_known = wait->woken_ns && sleep->kind != SIFT_WAIT_ACROSS_GAP;

	if (verdict->cause) {
		walk->node.verdict = *verdict;
		if (!step(walk, is_known ? SIFT_DOING_BLOCKED : SIFT_DOING_UNKNOWN, origin_ns))
			return false;
	} else if ((sleep->releases && !step_earlier_holders(walk, sleep, origin_ns)) ||
	           !step_link(walk, sift_linked_to(walk->history, wait), verdict->link, origin_ns)) {
		return false;
	}
	/* The last thread of a process to die passes its exit on, and is no worker. */
	if (sleep->relay && !sift_task_is_relay(sleep->relay))
		return step_link(walk, sleep->relay, verdict->link, woken_ns);
	return step_link(walk, sleep->relay, SIFT_LINK_WORKER, woken_ns);
}

/* The time before a task was born goes to its parent, just as if it had been blocked until then. */
static bool step_wait(struct walk *walk)
{
	const struct sift_past_wait *wait = &walk->node.wait;
	const struct sift_sleep *sleep = sift_sleep_of(walk->history, wait);
	uint64_t woken_ns = wait->woken_ns ? sift_min(wait->woken_ns, wait->end_ns) : wait->end_ns;

	if (sleep->kind != SIFT_WAIT_FIRST && has_before(walk, wait->start_ns) &&
	    !step_running(walk, wait->start_ns))
		return false;
	walk->node.sleep = NULL;
	if (sleep->kind == SIFT_WAIT_FIRST && !walk->node.window.depth &&
	    !step_unknown(walk, SIFT_LACKS_LIFE, wait->start_ns))
		return false;
	walk->node.sleep = sleep;
	if (has_before(walk, woken_ns) && !step_blocked(walk, sleep, woken_ns))
		return false;
	walk->node.cpu = sift_past_cpu(wait->cpu);
	return step(walk, SIFT_DOING_RUNNABLE, wait->end_ns);
}

/* After its last wait, if it had any. */
static bool step_to_end(struct walk *walk, const struct sift_task_history *known)
{
	const struct sift_task *task = walk->node.window.task;
	const struct sift_sched *sched = walk->history->waits->sched;
	bool is_traced = known->waits.len || known->first_cpu ||
	                 (!sched->by_records && !sched->mismatches && task->seen_on_cpu);
	uint64_t ended_ns = known->ended_ns   ? known->ended_ns
	                    : task->exited_ns ? task->exited_ns
	                                      : UINT64_MAX;

	walk->node.sleep = NULL;
	if (!known->waits.len && !step_unknown(walk, SIFT_LACKS_LIFE, task->born_ns))
		return false;
	if (!is_traced)
		return step_unknown(walk, SIFT_LACKS_WAKEUP, walk->history->last_ns);
	return step_running(walk, sift_min(ended_ns, walk->history->last_ns)) &&
	       step_unknown(walk, SIFT_LACKS_LIFE, walk->history->last_ns);
}

bool sift_path_walk_from(struct sift_history *history, struct sift_stretch window, size_t first,
                         sift_node_visitor *visit, void *context)
{
	const struct sift_task_history *known = sift_history_of(history, window.task);
	struct walk walk = { history, visit, context, window.end_ns,
		             .node = { .window = window, .cpu = known->first_cpu - 1 } };

	if (first)
		walk.node.cpu = sift_past_cpu(sift_history_wait(history, window.task, first - 1).cpu);
	if (!step_unknown(&walk, SIFT_LACKS_TRACE, history->first_ns))
		return false;
	for (size_t i = first; i < known->waits.len && has_before(&walk, UINT64_MAX); i++) {
		walk.node.wait = sift_history_wait(history, window.task, i);
		if (!step_wait(&walk))
			return false;
	}
	return !has_before(&walk, UINT64_MAX) ||
	       (step_to_end(&walk, known) && step_unknown(&walk, SIFT_LACKS_TRACE, UINT64_MAX));
}

struct tracer {
	sift_critical_path *path;
	struct sift_history *history;
};

static bool keep_node(void *context, const struct sift_path_node *node)
{
	struct tracer *tracer = context;

	return sift_vec_push(tracer->path, *node) &&
	       (node->doing != SIFT_DOING_LINK ||
	        sift_path_walk(tracer->history, sift_stretch_beyond(node), keep_node, tracer));
}

int sift_critical_path_trace(sift_critical_path *path, struct sift_history *history,
                             struct sift_stretch window)
{
	path->len = 0;
	if (!sift_path_walk(history, window, keep_node, &(struct tracer){ path, history }))
		return sift_no_memory(history->pass->err);
	return history->store.failed ? -1 : 0;
}

const char *sift_doing_name(enum sift_doing doing)
{
	static const char *const names[] = { "unknown", "running", "runnable", "blocked", "blocked" };

	return names[doing];
}
