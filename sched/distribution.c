#include "sched/distribution.h"

#include "sched/review.h"

static struct sift_delay_counts *add_group(struct sift_distribution *distribution, uint64_t key,
                                           const struct sift_task *task, int32_t cpu)
{
	struct sift_delay_counts *counts = sift_arena_new(&distribution->arena, *counts);

	if (!counts || !sift_vec_push(&distribution->groups, counts) ||
	    !sift_map_put(&distribution->by_key, key, counts))
		return NULL;
	counts->task = task;
	counts->cpu = cpu;
	return counts;
}

/* A task's name, which the filter goes by, is known only at the end, so until then each has counts of its
 * own. */
static inline struct sift_delay_counts *counts_of(struct sift_distribution *distribution,
                                                  const struct sift_task *task, int32_t cpu)
{
	struct sift_delay_counts *counts;
	uint64_t key;

	if (distribution->split != SIFT_SPLIT_TASK && !sift_filter_picks_tasks(distribution->filter))
		task = NULL;
	if (distribution->split != SIFT_SPLIT_CPU)
		cpu = -1;
	key = (uint64_t)(uint32_t)cpu << 32 | (task ? task->index : 0);
	counts = sift_map_get(&distribution->by_key, key);
	return counts ? counts : add_group(distribution, key, task, cpu);
}

static int take_switch(void *state, struct sift_pass *pass, const void *item)
{
	struct sift_distribution *distribution = state;
	const struct sift_sched_step *step = item;
	const struct sift_event *event = step->event;
	struct sift_delay_counts *counts;
	uint64_t delay;

	if (!step->in.task || !sift_filter_moment(distribution->filter, event->time, event->cpu) ||
	    !sift_filter_cgroup(distribution->filter, step->in.task->cgroup))
		return 0;
	counts = counts_of(distribution, step->in.task, event->cpu);
	if (!counts)
		return sift_no_memory(pass->err);
	counts->verdicts[step->in.verdict]++;
	if (step->in.verdict != SIFT_MEASURED)
		return 0;
	delay = event->time - step->in.readying.time;
	counts->total_ns += delay;
	counts->max_ns = sift_max(counts->max_ns, delay);
	counts->buckets[delay ? 64 - __builtin_clzll(delay) : 0]++;
	return 0;
}

static int compare_groups(const void *left, const void *right)
{
	const struct sift_delay_counts *a = *(struct sift_delay_counts *const *)left,
				       *b = *(struct sift_delay_counts *const *)right;

	if (a->cpu != b->cpu || !a->task || !b->task)
		return sift_compare(a->cpu, b->cpu);
	return a->max_ns != b->max_ns ? sift_compare(b->max_ns, a->max_ns)
	                              : sift_compare(a->task->index, b->task->index);
}

static void merge(struct sift_delay_counts *into, const struct sift_delay_counts *from)
{
	for (int i = 0; i < SIFT_VERDICTS; i++)
		into->verdicts[i] += from->verdicts[i];
	for (int i = 0; i < SIFT_DELAY_BUCKETS; i++)
		into->buckets[i] += from->buckets[i];
	into->total_ns += from->total_ns;
	into->max_ns = sift_max(into->max_ns, from->max_ns);
}

static int finish(void *state, struct sift_pass *pass SIFT_UNUSED)
{
	struct sift_distribution *distribution = state;
	struct sift_delay_counts **kept = distribution->groups.at;
	size_t count = 0;

	sift_vec_sort(&distribution->groups, compare_groups);
	for (size_t i = 0; i < distribution->groups.len; i++) {
		struct sift_delay_counts *counts = kept[i];

		if (counts->task && !sift_filter_identity(distribution->filter, counts->task))
			continue;
		if (distribution->split != SIFT_SPLIT_TASK)
			counts->task = NULL;
		if (!counts->task && count && kept[count - 1]->cpu == counts->cpu)
			merge(kept[count - 1], counts);
		else
			kept[count++] = counts;
	}
	distribution->groups.len = count;
	return 0;
}

static int start(void *state, struct sift_pass *pass, const void *options)
{
	const enum sift_split *split = options;
	struct sift_distribution *distribution = state;

	distribution->filter = pass->filter;
	distribution->split = split ? *split : SIFT_SPLIT_TASK;
	return sift_sched_listen(pass, SIFT_SCHED_SWITCH,
	                         (struct sift_listener){ take_switch, distribution });
}

static int put(void *state, struct sift_pass *pass, struct sift_sink *sink)
{
	const struct sift_distribution *distribution = state;

	sift_vec_each(group, &distribution->groups)
		if (sift_hist_put(sink, *group, pass->err) < 0)
			return -1;
	return 0;
}

static void review(const void *state, struct sift_pass *pass)
{
	const struct sift_distribution *distribution = state;

	sift_warn_of_delays(pass, distribution->groups.len);
}

static void free_state(void *state)
{
	struct sift_distribution *distribution = state;

	sift_vec_free(&distribution->groups);
	sift_map_free(&distribution->by_key);
	sift_arena_free(&distribution->arena);
}

const struct sift_analysis sift_distribution_analysis = {
	.size = sizeof(struct sift_distribution),
	SIFT_NEEDS(&sift_sched_analysis),
	SIFT_TABLES(&sift_hist_table, &sift_hist_groups_table),
	.is_restartable = true,
	.require = sift_sched_require,
	.start = start,
	.finish = finish,
	.put = put,
	.review = review,
	.free = free_state,
};

void sift_buckets_used(const struct sift_delay_counts *counts, unsigned *first, unsigned *end)
{
	for (*end = SIFT_DELAY_BUCKETS; *end && !counts->buckets[*end - 1];)
		--*end;
	for (*first = 0; *first < *end && !counts->buckets[*first];)
		++*first;
}
