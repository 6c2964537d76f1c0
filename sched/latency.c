#include "sched/latency.h"

#include "sched/review.h"
#include "sched/throttling.h"

static bool is_longer(const struct sift_latency_sums *from, const struct sift_latency_sums *sums)
{
	return from->max_end_ns && (!sums->max_end_ns || from->max_ns > sums->max_ns ||
	                            (from->max_ns == sums->max_ns && from->max_end_ns < sums->max_end_ns));
}

static bool add_sums(struct sift_latency_sums *sums, const struct sift_latency_sums *from)
{
	for (int i = 0; i < SIFT_VERDICTS; i++)
		sums->verdicts[i] += from->verdicts[i];
	sums->total_ns += from->total_ns;
	sums->throttled_ns += from->throttled_ns;
	sums->throttles += from->throttles;
	sums->maybe_throttled_ns += from->maybe_throttled_ns;
	if (is_longer(from, sums)) {
		sums->max_ns = from->max_ns;
		sums->max_end_ns = from->max_end_ns;
	}
	return sift_histogram_merge(&sums->histogram, &from->histogram);
}

static bool join(struct sift_latency_row *row, const struct sift_task *task,
                 const struct sift_latency_sums *from)
{
	if (!row->tasks)
		row->task = task;
	row->tasks += row->last != task;
	row->last = task;
	row->pid = row->tasks == 1 || row->pid == task->pid ? task->pid : -1;
	row->runtime_ns += sift_latency_runtime(from);
	if (is_longer(from, &row->sums))
		row->worst = task;
	return add_sums(&row->sums, from);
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
		return a->lacks_ids ? 0 : sift_compare(a->task->tid, b->task->tid);
	if (key == SIFT_BY_COMM)
		return strcmp(a->name ? a->name : "", b->name ? b->name : "");
	return sift_compare(sift_latency_figure(b, key), sift_latency_figure(a, key));
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct sift_latency_row *a = left, *b = right;
	const struct sift_latency_order *order = context;
	int rc = sift_compare(a->key.period_ns, b->key.period_ns);

	for (size_t i = 0; !rc && i < order->count; i++)
		rc = compare_by(order->keys[i], a, b);
	for (enum sift_latency_key key = 0; !rc && key < SIFT_LATENCY_KEYS; key++)
		rc = compare_by(key, a, b);
	return rc ? rc : sift_compare(a->task->index, b->task->index);
}

/* A bucket's middle can lie past the largest value in it. */
static bool find_percentiles(struct sift_latency_row *row, bool keeps_histogram)
{
	if (!sift_histogram_finish(&row->sums.histogram))
		return false;
	row->p50_ns = sift_min(sift_histogram_percentile(&row->sums.histogram, 50), row->sums.max_ns);
	row->p99_ns = sift_min(sift_histogram_percentile(&row->sums.histogram, 99), row->sums.max_ns);
	if (!keeps_histogram)
		sift_histogram_free(&row->sums.histogram);
	return true;
}

int sift_latency_rank(struct sift_latency *latency, struct sift_error *err)
{
	sift_vec_each(row, &latency->rows)
		if (!find_percentiles(row, latency->keeps_histograms))
			return sift_no_memory(err);
	if (!find_percentiles(&latency->total, latency->keeps_histograms))
		return sift_no_memory(err);
	sift_vec_sort_r(&latency->rows, compare_rows, &latency->order);
	return 0;
}

/* A row that is still to be filled. A task of no known name or process is a group of its own. */
static struct sift_latency_row row_for(enum sift_latency_group by, const struct sift_task *task,
                                       const struct sift_latency_sums *sums)
{
	const struct sift_task *owner = by == SIFT_GROUP_PROCESS && task->leader ? task->leader : task;
	struct sift_latency_row row = { { (uintptr_t)owner, sums->period_ns, NULL },
		                        .name = owner->comm ? owner->comm : task->comm };

	if (by == SIFT_GROUP_CGROUP || by == SIFT_GROUP_ALL)
		row.name = by == SIFT_GROUP_ALL ? NULL : sums->cgroup ? sums->cgroup : task->cgroup;
	if (by == SIFT_GROUP_CGROUP || by == SIFT_GROUP_ALL || (by == SIFT_GROUP_COMM && row.name))
		row.key.group = (uintptr_t)row.name;
	return row;
}

/* The row that has the key of @fresh, which is added if there is none. NULL when out of memory. */
static struct sift_latency_row *find_row(struct sift_latency *latency, struct sift_latency_row fresh)
{
	const struct sift_interned *known = sift_intern(&latency->keys, &fresh.key, sizeof fresh.key);

	if (!known || (known->id == latency->rows.len && !sift_vec_push(&latency->rows, fresh)))
		return NULL;
	return &latency->rows.at[known->id];
}

static bool add_to_row(struct sift_latency *latency, const struct sift_task *task,
                       struct sift_latency_sums *sums)
{
	struct sift_latency_row *row = find_row(latency, row_for(latency->by, task, sums));

	if (!row || !join(row, task, sums) || !join(&latency->total, task, sums))
		return false;
	sift_histogram_free(&sums->histogram);
	return true;
}

static bool group(struct sift_latency *latency, const struct sift_tasks *tasks)
{
	for (size_t i = 0; i < latency->delays->by_task.len; i++) {
		const struct sift_task *task = tasks->all.at[i];
		struct sift_latency_sums *latest = &latency->delays->by_task.at[i];

		if (!sift_filter_identity(latency->delays->filter, task))
			continue;
		for (struct sift_latency_sums *sums = latest; sums; sums = sums->earlier) {
			sums->has_reports = latest->has_reports;
			if ((sums->verdicts[SIFT_MEASURED] || sift_latency_unmeasured(sums) ||
			     sift_latency_runtime(sums) || sums->throttles || sums->maybe_throttled_ns) &&
			    !add_to_row(latency, task, sums))
				return false;
		}
	}
	return true;
}

static int finish(void *state, struct sift_pass *pass)
{
	struct sift_latency *latency = state;
	const struct sift_throttling *throttling = sift_pass_state(pass, &sift_throttling_analysis);
	bool ok = (!throttling || sift_task_delays_add_throttles(latency->delays, &throttling->all)) &&
	          group(latency, &pass->tasks);

	sift_intern_free(&latency->keys);
	latency->total.knows_throttling = throttling && throttling->can_tell;
	sift_vec_each(row, &latency->rows)
		row->knows_throttling = latency->total.knows_throttling;
	latency->mismatches = latency->delays->sched->mismatches;
	return ok ? sift_latency_rank(latency, pass->err) : sift_no_memory(pass->err);
}

static void merge_row(struct sift_latency_row *row, const struct sift_latency_row *part,
                      struct sift_pool *pool)
{
	if (!part->tasks)
		return;
	if (!row->tasks) {
		row->task = sift_pool_task(pool, part->task);
		row->lacks_ids = !sift_pool_keeps_ids(pool);
		row->pid = row->lacks_ids ? -1 : part->pid;
		row->knows_throttling = true;
	} else {
		row->pid = -1;
	}
	if (is_longer(&part->sums, &row->sums)) {
		row->worst = sift_pool_task(pool, part->worst);
		row->worst_tag = pool->source;
	}
	row->tasks += part->tasks;
	row->runtime_ns += part->runtime_ns;
	row->knows_throttling &= part->knows_throttling;
	pool->failed |= !add_sums(&row->sums, &part->sums);
}

void sift_latency_merge(struct sift_latency *all, const struct sift_latency *part, struct sift_pool *pool)
{
	all->by = part->by;
	all->order = part->order;
	all->mismatches += part->mismatches;
	merge_row(&all->total, &part->total, pool);
	all->total.pid = -1;
	sift_vec_each(row, &part->rows) {
		const char *name = sift_pool_text(pool, row->name);
		/* The rows of a recording that is kept apart stay as they are. */
		struct sift_latency_row_key key = { sift_pool_keeps_ids(pool) ? all->rows.len
			                                                      : (uintptr_t)name,
			                            sift_pool_period(pool, row->key.period_ns), pool->tag };
		struct sift_latency_row *merged =
			find_row(all, (struct sift_latency_row){ key, .name = name });

		if (!merged) {
			pool->failed = true;
			return;
		}
		merge_row(merged, row, pool);
	}
}

static int start(void *state, struct sift_pass *pass, const void *options)
{
	const struct sift_latency_options *given = options;
	struct sift_latency *latency = state;

	latency->by = given ? given->by : SIFT_GROUP_TASK;
	latency->keeps_histograms = pass->origin->is_merged;
	if (given)
		latency->order = given->order;
	latency->delays = sift_pass_state(pass, &sift_task_delays_analysis);
	latency->delays->by_cgroup = latency->by == SIFT_GROUP_CGROUP;
	return latency->delays->by_cgroup ? sift_require_cgroups(pass->header, pass->err) : 0;
}

static int put(void *state, struct sift_pass *pass, struct sift_sink *sink)
{
	const struct sift_latency *latency = state;

	sift_vec_each(row, &latency->rows)
		if (sift_latency_put(sink, row, NULL, pass->err) < 0)
			return -1;
	return 0;
}

static void review(const void *state, struct sift_pass *pass)
{
	const struct sift_latency *latency = state;

	sift_warn_of_delays(pass, latency->rows.len);
}

void sift_latency_free(void *state)
{
	struct sift_latency *latency = state;

	sift_vec_each(row, &latency->rows)
		sift_histogram_free(&row->sums.histogram);
	sift_histogram_free(&latency->total.sums.histogram);
	sift_vec_free(&latency->rows);
	sift_intern_free(&latency->keys);
}

const struct sift_analysis sift_latency_analysis = {
	.size = sizeof(struct sift_latency),
	SIFT_NEEDS(&sift_task_delays_analysis),
	SIFT_USES(&sift_throttling_analysis),
	SIFT_TABLES(&sift_latency_table),
	.is_restartable = true,
	.require = sift_sched_require,
	.start = start,
	.finish = finish,
	.put = put,
	.review = review,
	.free = sift_latency_free,
};
