#include "sched/distribution.h"

#include "sched/review.h"

/* A new group goes in @room, unless that is NULL. NULL when out of memory. */
static inline struct sift_delay_counts *counts_of(struct sift_distribution *distribution,
                                                  const struct sift_delay_key *key,
                                                  struct sift_delay_counts *room)
{
	uint64_t hash = sift_hash_mix((uintptr_t)key->task + (uintptr_t)key->name + key->cpu,
	                              key->period_ns + (uintptr_t)key->tag);
	struct sift_delay_counts *counts = sift_map_find(&distribution->by_key, &hash, key, sizeof *key);

	if (counts)
		return counts;
	if (!(counts = room ? room : sift_arena_new(&distribution->arena, *counts)))
		return NULL;
	*counts = (struct sift_delay_counts){ *key, .index = SIZE_MAX };
	return sift_vec_push(&distribution->groups, counts) &&
	                       sift_map_put(&distribution->by_key, hash, counts)
	               ? counts
	               : NULL;
}

/* A task's name, which the filter and some splits go by, is known only at the end, so until then each has
 * counts of its own. */
static inline struct sift_delay_key key_for_now(const struct sift_distribution *distribution,
                                                const struct sift_pass *pass,
                                                const struct sift_sched_step *step)
{
	enum sift_split split = distribution->split;
	bool by_task = split == SIFT_SPLIT_TASK || split == SIFT_SPLIT_PROCESS || split == SIFT_SPLIT_COMM ||
	               sift_filter_picks_tasks(pass->filter);

	return (struct sift_delay_key){ by_task ? step->in.task : NULL,
		                        split == SIFT_SPLIT_CGROUP ? step->in.task->cgroup : NULL,
		                        split == SIFT_SPLIT_CPU ? step->event->cpu : -1,
		                        sift_period_start(&pass->origin->periods, step->event->time), NULL };
}

static int take_switch(void *state, struct sift_pass *pass, const void *item)
{
	struct sift_distribution *distribution = state;
	const struct sift_sched_step *step = item;
	const struct sift_event *event = step->event;
	struct sift_delay_counts *counts;
	struct sift_delay_key key;
	uint64_t delay;

	if (!step->in.task || !sift_filter_moment(pass->filter, event->time, event->cpu) ||
	    !sift_filter_cgroup(pass->filter, step->in.task->cgroup))
		return 0;
	if (sift_periods_check(&pass->origin->periods, event->time, pass->err) < 0)
		return -1;
	key = key_for_now(distribution, pass, step);
	counts = counts_of(distribution, &key, NULL);
	if (!counts)
		return sift_no_memory(pass->err);
	counts->verdicts[step->in.verdict]++;
	if (step->in.verdict != SIFT_MEASURED)
		return 0;
	delay = event->time - step->in.readying.time;
	counts->total_ns += delay;
	counts->max_ns = sift_max(counts->max_ns, delay);
	counts->buckets[sift_bucket_of(delay)]++;
	return 0;
}

static int compare_groups(const void *left, const void *right)
{
	const struct sift_delay_counts *a = *(struct sift_delay_counts *const *)left,
				       *b = *(struct sift_delay_counts *const *)right;

	int rc = sift_compare(a->key.period_ns, b->key.period_ns);

	rc = rc ? rc : sift_compare(a->key.cpu, b->key.cpu);
	rc = rc ? rc : sift_compare(b->max_ns, a->max_ns);
	return rc ? rc : sift_compare(a->index, b->index);
}

static void merge(struct sift_delay_counts *into, const struct sift_delay_counts *from)
{
	for (int i = 0; i < SIFT_VERDICTS; i++)
		into->verdicts[i] += from->verdicts[i];
	for (int i = 0; i < SIFT_BUCKETS; i++)
		into->buckets[i] += from->buckets[i];
	into->total_ns += from->total_ns;
	into->max_ns = sift_max(into->max_ns, from->max_ns);
}

static struct sift_delay_key final_key(enum sift_split split, struct sift_delay_key key)
{
	const struct sift_task *task = key.task;

	key.task = NULL;
	if (task && split == SIFT_SPLIT_COMM && task->comm)
		key.name = task->comm;
	else if (task && split == SIFT_SPLIT_PROCESS && task->leader)
		key.task = task->leader;
	else if (split == SIFT_SPLIT_TASK || split == SIFT_SPLIT_PROCESS || split == SIFT_SPLIT_COMM)
		key.task = task;
	return key;
}

/* The final groups take the places of the tasks' own. */
static int finish(void *state, struct sift_pass *pass)
{
	struct sift_distribution *distribution = state;
	size_t count = distribution->groups.len;

	distribution->groups.len = 0;
	sift_map_free(&distribution->by_key);
	for (size_t i = 0; i < count; i++) {
		const struct sift_delay_counts part = *distribution->groups.at[i];
		struct sift_delay_key key = final_key(distribution->split, part.key);
		struct sift_delay_counts *counts;

		if (part.key.task && !sift_filter_identity(pass->filter, part.key.task))
			continue;
		if (!(counts = counts_of(distribution, &key, distribution->groups.at[i])))
			return sift_no_memory(pass->err);
		merge(counts, &part);
		counts->index = sift_min(counts->index, part.key.task ? part.key.task->index : i);
	}
	sift_distribution_sort(distribution);
	return 0;
}

void sift_distribution_merge(struct sift_distribution *all, const struct sift_distribution *part,
                             struct sift_pool *pool)
{
	all->split = part->split;
	sift_vec_each(group, &part->groups) {
		const struct sift_delay_key *own = &(*group)->key;
		struct sift_delay_key key = { sift_pool_keeps_ids(pool) ? sift_pool_task(pool, own->task)
			                                                : NULL,
			                      sift_pool_text(pool, own->name), own->cpu,
			                      sift_pool_period(pool, own->period_ns), pool->tag };
		struct sift_delay_counts *counts = counts_of(all, &key, NULL);

		if (!counts) {
			pool->failed = true;
			return;
		}
		merge(counts, *group);
		counts->index = sift_min(counts->index, all->groups.len);
	}
}

void sift_distribution_sort(struct sift_distribution *distribution)
{
	sift_vec_sort(&distribution->groups, compare_groups);
}

static int start(void *state, struct sift_pass *pass, const void *options)
{
	const enum sift_split *split = options;
	struct sift_distribution *distribution = state;

	distribution->split = split ? *split : SIFT_SPLIT_TASK;
	sift_sched_listen(pass, SIFT_SCHED_SWITCH, take_switch, distribution);
	return distribution->split == SIFT_SPLIT_CGROUP ? sift_require_cgroups(pass->header, pass->err) : 0;
}

static int put(void *state, struct sift_pass *pass, struct sift_sink *sink)
{
	const struct sift_distribution *distribution = state;

	sift_vec_each(group, &distribution->groups)
		if (sift_hist_put(sink, *group, distribution->split, pass->err) < 0)
			return -1;
	return 0;
}

static void review(const void *state, struct sift_pass *pass)
{
	const struct sift_distribution *distribution = state;

	sift_warn_of_delays(pass, distribution->groups.len);
}

void sift_distribution_free(void *state)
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
	.free = sift_distribution_free,
};
