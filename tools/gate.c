#include "tools/gate.h"

#include <inttypes.h>

#include "export/formats/plain.h"
#include "reader/base/nearest.h"

#define NOTHING_TO_CHECK "--fail-above has nothing to check"

struct gate {
	const struct sift_filter *filter;
	const struct sift_sched *sched;
	const struct sift_latency *latency;
	struct sift_error *err;
};

/* How far the tasks that one item of a filter names got. Each step implies those before it. */
enum reach {
	NO_TASK,
	NOT_SELECTED,
	NO_DELAY,
	CHECKED
};

static bool has_delay(const struct gate *gate, const struct sift_task *task)
{
	for (const struct sift_latency_sums *sums = sift_delays_of(gate->latency->delays, task); sums;
	     sums = sums->earlier)
		if (sums->verdicts[SIFT_MEASURED])
			return true;
	return false;
}

/* @item is a filter that has just one name or range. */
static enum reach reach_of(const struct gate *gate, const struct sift_filter *item)
{
	enum reach reach = NO_TASK;

	sift_vec_each(task, &gate->sched->tasks->all) {
		/* A task that has moved on has sums only if it was in a cgroup of the list. */
		bool was_there =
			item->cgroups.len && gate->filter->cgroups.len == 1 && has_delay(gate, *task);

		if (!was_there && !sift_filter_task(item, *task))
			continue;
		if (has_delay(gate, *task) && sift_filter_identity(gate->filter, *task))
			return CHECKED;
		reach = sift_max(reach, sift_filter_task(gate->filter, *task) ? NO_DELAY : NOT_SELECTED);
	}
	return reach;
}

/* Ends a message that has named the item. */
static int explain(const struct gate *gate, enum reach reach)
{
	static const char *const causes[] = {
		[NO_TASK] = "it matches no task",
		[NOT_SELECTED] = "the other filters leave out all its tasks",
		[NO_DELAY] = "none of its tasks has a measured delay",
	};
	bool is_narrowed = sift_filter_has_window(gate->filter) || gate->filter->cpus.len;

	sift_error_append(gate->err, ": %s in %s%s", causes[reach], gate->sched->header->name,
	                  reach == NO_DELAY && is_narrowed ? " that --time and --cpu select" : "");
	return -1;
}

static int check_name(const struct gate *gate, struct sift_text name, bool is_cgroup)
{
	struct sift_filter item = { .comms = { .at = &name, .len = !is_cgroup },
		                    .cgroups = { .at = &name, .len = is_cgroup } };
	struct sift_nearest nearest = { .typed = name };
	enum reach reach = reach_of(gate, &item);

	if (reach == CHECKED)
		return 0;
	sift_error_set(gate->err, SIFT_WRONG_INPUT, NOTHING_TO_CHECK " for --%s %.*s",
	               is_cgroup ? "cgroup" : "comms", SIFT_TEXT_ARGS(name));
	explain(gate, reach);
	if (reach != NO_TASK)
		return -1;
	sift_vec_each(task, &gate->sched->tasks->all) {
		const char *known = is_cgroup ? (*task)->cgroup : (*task)->comm;

		if (known)
			sift_nearest_offer(&nearest, known + (is_cgroup && *known == '/'));
	}
	if (!sift_nearest_suggest(&nearest, "", gate->err))
		sift_error_append(gate->err, "; `perfsift sched latency%s` lists them",
		                  is_cgroup ? " --by cgroup" : "");
	return -1;
}

static void name_range(const struct gate *gate, const char *option, struct sift_id_range range)
{
	sift_error_set(gate->err, SIFT_WRONG_INPUT, NOTHING_TO_CHECK " for --%s %" PRId64, option,
	               range.first);
	if (range.last != range.first)
		sift_error_append(gate->err, "-%" PRId64, range.last);
}

static int check_ids(const struct gate *gate, struct sift_id_range range, bool is_tid)
{
	struct sift_filter item = { .pids = { .at = &range, .len = !is_tid },
		                    .tids = { .at = &range, .len = is_tid } };
	enum reach reach = reach_of(gate, &item);

	if (reach == CHECKED)
		return 0;
	name_range(gate, is_tid ? "tid" : "pid", range);
	return explain(gate, reach);
}

static int check_cpus(const struct gate *gate, struct sift_id_range range)
{
	if ((uint64_t)range.first < gate->sched->cpus.len)
		return 0;
	name_range(gate, "cpu", range);
	sift_error_append(gate->err, ": %s has no switches there", gate->sched->header->name);
	return -1;
}

/* A list is checked item by item, or else one misspelt name would go unchecked for ever. */
static int check_items(const struct gate *gate)
{
	sift_vec_each(name, &gate->filter->cgroups)
		if (check_name(gate, *name, true) < 0)
			return -1;
	sift_vec_each(name, &gate->filter->comms)
		if (check_name(gate, *name, false) < 0)
			return -1;
	sift_vec_each(range, &gate->filter->pids)
		if (check_ids(gate, *range, false) < 0)
			return -1;
	sift_vec_each(range, &gate->filter->tids)
		if (check_ids(gate, *range, true) < 0)
			return -1;
	sift_vec_each(range, &gate->filter->cpus)
		if (check_cpus(gate, *range) < 0)
			return -1;
	return 0;
}

struct worst {
	const struct sift_task *task;
	uint64_t start_ns, ns;
	bool is_open;
};

/* A task that starves to the end of the trace has no measured delay, yet may be the worst of all. */
static struct worst find_worst(const struct gate *gate)
{
	const struct sift_latency_row *total = &gate->latency->total;
	const struct sift_filter *filter = gate->filter;
	struct worst worst = { total->worst, total->sums.max_end_ns - total->sums.max_ns, total->sums.max_ns,
		               false };

	sift_vec_each(task, &gate->sched->tasks->all) {
		struct sift_open_delay open = sift_sched_open_delay(gate->sched, *task);

		if (open.seen_until_ns - open.start_ns > worst.ns && sift_filter_task(filter, *task) &&
		    sift_filter_moment(filter, open.seen_until_ns, open.cpu))
			worst = (struct worst){ *task, open.start_ns, open.seen_until_ns - open.start_ns,
				                true };
	}
	return worst;
}

static int note_breach(struct sift_session *session, struct worst worst, const char *limit)
{
	struct sift_writer w = { 0 };
	int rc;

	sift_putf(&w, "%s (tid %d) waited %s", worst.task->comm ? worst.task->comm : "a task",
	          worst.task->tid, worst.is_open ? "at least " : "");
	sift_put_duration(&w, worst.ns);
	sift_put_string(&w, " for a CPU from ");
	sift_put_seconds(&w, worst.start_ns, 0, 9);
	rc = sift_writer_check(&w, &session->err);
	if (!rc)
		sift_error_append(&session->breach, "%.*s, which is more than --fail-above %s",
		                  SIFT_TEXT_ARGS(sift_writer_text(&w)), limit);
	sift_writer_free(&w);
	return rc;
}

int sift_gate_check(struct sift_session *session, const struct sift_latency *latency, uint64_t limit_ns,
                    const char *limit)
{
	const struct sift_sched *sched = latency->delays->sched;
	struct gate gate = { latency->delays->filter, sched, latency, &session->err };
	struct worst worst = find_worst(&gate);

	if (worst.is_open && worst.ns > limit_ns)
		return note_breach(session, worst, limit);
	if (check_items(&gate) < 0)
		return -1;
	if (!latency->total.sums.verdicts[SIFT_MEASURED])
		return sift_fail(gate.err, SIFT_WRONG_INPUT,
		                 NOTHING_TO_CHECK ": no delay was measured in %s%s", sched->header->name,
		                 sift_filter_is_set(gate.filter) ? " that the filters select" : "");
	return worst.ns > limit_ns ? note_breach(session, worst, limit) : 0;
}
