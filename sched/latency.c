#include "sched/latency.h"

/* A task may move, so its cgroup counts as of each event. */
static SIFT_APART struct sift_latency_sums *sums_in_cgroup(struct sift_latency *latency,
                                                           const struct sift_task *task)
{
	struct sift_latency_sums *sums = &latency->by_task.at[task->index];

	if (!sift_filter_cgroup(latency->filter, task->cgroup))
		return &latency->unselected;
	if (latency->by != SIFT_GROUP_CGROUP || !task->cgroup)
		return sums;
	for (; sums->cgroup && sums->cgroup != task->cgroup; sums = sums->elsewhere) {
		latency->moves += !sums->elsewhere;
		if (!sums->elsewhere && !(sums->elsewhere = sift_zalloc(1, sizeof *sums)))
			return NULL;
	}
	sums->cgroup = task->cgroup;
	return sums;
}

static inline struct sift_latency_sums *sums_of(struct sift_latency *latency, const struct sift_task *task)
{
	if (!sift_vec_extend(&latency->by_task, task->index + (size_t)1))
		return NULL;
	if (sift_unlikely(task->cgroup || latency->filter->cgroups.len))
		return sums_in_cgroup(latency, task);
	return &latency->by_task.at[task->index];
}

static inline bool add_slice(struct sift_latency *latency, const struct sift_departure *out, uint64_t end_ns)
{
	struct sift_latency_sums *sums = sums_of(latency, out->task);
	uint64_t start_ns = out->arrived_ns;

	if (sums && sift_filter_clip(latency->filter, &start_ns, &end_ns))
		sums->slice_ns += end_ns - start_ns;
	return sums;
}

static inline bool add_arrival(struct sift_latency *latency, const struct sift_arrival *in, uint64_t time)
{
	struct sift_latency_sums *sums = sums_of(latency, in->task);
	uint64_t delay = time - in->readying.time;

	if (!sums)
		return false;
	sums->verdicts[in->verdict]++;
	if (in->verdict != SIFT_MEASURED)
		return true;
	sums->total_ns += delay;
	if (delay > sums->max_ns || !sums->max_end_ns) {
		sums->max_ns = delay;
		sums->max_end_ns = time;
	}
	return sift_histogram_add(&sums->histogram, delay);
}

static inline bool add_report(struct sift_latency *latency, const struct sift_sched_step *step, uint64_t time)
{
	struct sift_latency_sums *sums = sums_of(latency, step->task);
	uint64_t start_ns = time - sift_min(time, step->runtime_ns);

	if (!sums)
		return false;
	sums->has_reports = true;
	if (!sift_id_set_has(&latency->filter->cpus, step->cpu))
		return true;
	/* It reports the time that has just passed, which is clipped like a slice. */
	if (!sift_filter_has_window(latency->filter))
		sums->reported_ns += step->runtime_ns;
	else if (sift_filter_clip(latency->filter, &start_ns, &time))
		sums->reported_ns += time - start_ns;
	return true;
}

int sift_latency_feed(struct sift_latency *latency, const struct sift_event *event,
                      const struct sift_sched_step *step, struct sift_error *err)
{
	if (step->kind == SIFT_SCHED_STAT_RUNTIME)
		return add_report(latency, step, event->time) ? 0 : sift_no_memory(err);
	if (step->kind != SIFT_SCHED_SWITCH || !sift_id_set_has(&latency->filter->cpus, event->cpu))
		return 0;
	if (step->out.task && step->out.arrived_ns && !add_slice(latency, &step->out, event->time))
		return sift_no_memory(err);
	if (step->in.task && sift_filter_time(latency->filter, event->time) &&
	    !add_arrival(latency, &step->in, event->time))
		return sift_no_memory(err);
	return 0;
}

const struct sift_latency_sums *sift_latency_of(const struct sift_latency *latency,
                                                const struct sift_task *task)
{
	static const struct sift_latency_sums nothing;

	return task->index < latency->by_task.len ? &latency->by_task.at[task->index] : &nothing;
}

static bool join(struct sift_latency_row *row, const struct sift_task *task,
                 const struct sift_latency_sums *from)
{
	struct sift_latency_sums *sums = &row->sums;

	if (!row->tasks++)
		row->task = task;
	row->pid = row->tasks == 1 || row->pid == task->pid ? task->pid : -1;
	row->runtime_ns += sift_latency_runtime(from);
	for (int i = 0; i < SIFT_VERDICTS; i++)
		sums->verdicts[i] += from->verdicts[i];
	sums->total_ns += from->total_ns;
	if (from->max_end_ns && (!sums->max_end_ns || from->max_ns > sums->max_ns ||
	                         (from->max_ns == sums->max_ns && from->max_end_ns < sums->max_end_ns))) {
		sums->max_ns = from->max_ns;
		sums->max_end_ns = from->max_end_ns;
		row->worst = task;
	}
	return sift_histogram_merge(&sums->histogram, &from->histogram);
}

uint64_t sift_latency_figure(const struct sift_latency_row *row, enum sift_latency_key key)
{
	switch (key) {
	case SIFT_BY_MAX:
		return row->sums.max_ns;
	case SIFT_BY_AVG:
		return sift_latency_average(&row->sums);
	case SIFT_BY_TOTAL:
		return row->sums.total_ns;
	case SIFT_BY_P99:
		return row->p99_ns;
	case SIFT_BY_SWITCHES:
		return row->sums.verdicts[SIFT_MEASURED];
	default:
		return row->runtime_ns;
	}
}

static int compare_by(enum sift_latency_key key, const struct sift_latency_row *a,
                      const struct sift_latency_row *b)
{
	if (key == SIFT_BY_TID)
		return sift_compare(a->task->tid, b->task->tid);
	if (key == SIFT_BY_COMM)
		return strcmp(a->name ? a->name : "", b->name ? b->name : "");
	return sift_compare(sift_latency_figure(b, key), sift_latency_figure(a, key));
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct sift_latency_row *a = left, *b = right;
	const struct sift_latency_order *order = context;
	int rc = 0;

	for (size_t i = 0; !rc && i < order->count; i++)
		rc = compare_by(order->keys[i], a, b);
	for (enum sift_latency_key key = 0; !rc && key < SIFT_LATENCY_KEYS; key++)
		rc = compare_by(key, a, b);
	return rc ? rc : sift_compare(a->task->index, b->task->index);
}

/* A bucket's middle can lie past the largest value in it. */
static bool find_percentiles(struct sift_latency_row *row)
{
	if (!sift_histogram_finish(&row->sums.histogram))
		return false;
	row->p50_ns = sift_min(sift_histogram_percentile(&row->sums.histogram, 50), row->sums.max_ns);
	row->p99_ns = sift_min(sift_histogram_percentile(&row->sums.histogram, 99), row->sums.max_ns);
	sift_histogram_free(&row->sums.histogram);
	return true;
}

static bool add_to_row(struct sift_latency *latency, struct sift_map *names, const struct sift_task *task,
                       struct sift_latency_sums *sums)
{
	const char *name = latency->by == SIFT_GROUP_CGROUP ? sums->cgroup : task->comm;
	bool alone = latency->by == SIFT_GROUP_TASK || (latency->by == SIFT_GROUP_COMM && !name);
	struct sift_latency_row *row = alone ? NULL : sift_map_get(names, (uintptr_t)name);

	if (!row) {
		row = &latency->rows.at[latency->rows.len++];
		*row = (struct sift_latency_row){ .name = name };
		if (!alone && !sift_map_put(names, (uintptr_t)name, row))
			return false;
	}
	if (!join(row, task, sums) || !join(&latency->total, task, sums))
		return false;
	sift_histogram_free(&sums->histogram);
	return true;
}

static bool group(struct sift_latency *latency, const struct sift_tasks *tasks, struct sift_map *names)
{
	/* With room for a row for each task and each of its moves, rows do not move. */
	if (!sift_vec_reserve(&latency->rows, latency->by_task.len + latency->moves + 1))
		return false;
	for (size_t i = 0; i < latency->by_task.len; i++) {
		const struct sift_task *task = tasks->all.at[i];
		struct sift_latency_sums *sums = &latency->by_task.at[i];
		uint64_t tasks_before = latency->total.tasks;

		if (!sift_filter_identity(latency->filter, task))
			continue;
		sums->cgroup = sums->cgroup ? sums->cgroup : task->cgroup;
		for (; sums; sums = sums->elsewhere)
			if ((sums->verdicts[SIFT_MEASURED] || sift_latency_unmeasured(sums) ||
			     sift_latency_runtime(sums)) &&
			    !add_to_row(latency, names, task, sums))
				return false;
		latency->total.tasks = sift_min(latency->total.tasks, tasks_before + 1);
	}
	return true;
}

int sift_latency_finish(struct sift_latency *latency, const struct sift_tasks *tasks,
                        const struct sift_latency_order *order, struct sift_error *err)
{
	struct sift_map names = { 0 };
	bool ok = group(latency, tasks, &names);

	sift_map_free(&names);
	sift_vec_each(row, &latency->rows)
		ok = ok && find_percentiles(row);
	if (!ok || !find_percentiles(&latency->total))
		return sift_no_memory(err);
	qsort_r(latency->rows.at, latency->rows.len, sizeof *latency->rows.at, compare_rows, (void *)order);
	return 0;
}

void sift_latency_free(struct sift_latency *latency)
{
	sift_vec_each(sums, &latency->by_task) {
		sift_histogram_free(&sums->histogram);
		for (struct sift_latency_sums *other = sums->elsewhere, *next; other; other = next) {
			next = other->elsewhere;
			sift_histogram_free(&other->histogram);
			sift_free(other);
		}
	}
	sift_histogram_free(&latency->unselected.histogram);
	sift_vec_each(row, &latency->rows)
		sift_histogram_free(&row->sums.histogram);
	sift_histogram_free(&latency->total.sums.histogram);
	sift_vec_free(&latency->by_task);
	sift_vec_free(&latency->rows);
}
