#include "offcpu/summary.h"

/* A new group goes in @room, unless that is NULL. */
static inline struct sift_wait_group *group_for(struct sift_wait_summary *summary,
                                                const struct sift_wait_group_key *key,
                                                struct sift_wait_group *room)
{
	uint64_t hash = summary->keys == 1 << SIFT_WAITS_BY_TASK ? (uintptr_t)key->task + key->period_ns
	                                                         : sift_hash_bytes(key, sizeof *key);
	struct sift_wait_group *group = sift_map_find(&summary->by_key, &hash, key, sizeof *key);

	if (group)
		return group;
	group = room ? room : sift_arena_new(&summary->arena, *group);
	if (!group)
		return NULL;
	*group = (struct sift_wait_group){ .key = *key, .index = summary->groups.len };
	return sift_vec_push(&summary->groups, group) && sift_map_put(&summary->by_key, hash, group) ? group
	                                                                                             : NULL;
}

static inline void add_wait(struct sift_wait_sums *sums, const struct sift_wait *wait)
{
	uint64_t length = sift_wait_length(wait);

	if (wait->kind == SIFT_WAIT_WHOLE) {
		sums->waits++;
		sums->total_ns += length;
		sums->max_ns = sift_max(sums->max_ns, length);
		if (wait->readying.time) {
			sums->splits++;
			sums->blocked_ns += sift_wait_blocked_ns(wait);
			sums->runnable_ns += sift_wait_runnable_ns(wait);
		}
	} else if (wait->kind == SIFT_WAIT_ACCUMULATED) {
		sums->accumulations++;
		sums->total_ns += length;
		sums->accumulated_ns += length;
	} else if (wait->kind == SIFT_WAIT_ACROSS_GAP) {
		sums->gap_waits++;
		sums->gap_ns += length;
	} else {
		sums->open_waits++;
		sums->open_ns += length;
	}
}

static bool outranks(const struct sift_wait *wait, const struct sift_wait *other)
{
	return wait && (!other || sift_wait_rank(wait, sift_wait_length(wait)) >
	                                  sift_wait_rank(other, sift_wait_length(other)));
}

static SIFT_COLD int add_bound(struct sift_wait_summary *summary, struct sift_wait_group *group,
                               const struct sift_wait *wait, struct sift_error *err)
{
	struct sift_bounds *bounds = sift_wait_is_unended(wait) ? &group->sums.unended : &group->sums.resumed;
	struct sift_wait *copy;

	bounds->waits++;
	bounds->ns += sift_wait_length(wait);
	if (!outranks(wait, group->foremost))
		return 0;
	if (!(copy = sift_arena_new(&summary->arena, *copy)))
		return sift_no_memory(err);
	*copy = *wait;
	group->foremost = copy;
	return 0;
}

static inline int add_to_group(struct sift_wait_summary *summary, const struct sift_wait_group_key *key,
                               const struct sift_wait *wait, struct sift_error *err)
{
	struct sift_wait_group *group = group_for(summary, key, NULL);

	if (!group)
		return sift_no_memory(err);
	add_wait(&group->sums, wait);
	return sift_unlikely(sift_wait_is_bound(wait)) ? add_bound(summary, group, wait, err) : 0;
}

/* Each cause gets a wait that is as long as its time in the sleep and in the delay together. */
static int add_to_causes(struct sift_wait_summary *summary, struct sift_wait_group_key key,
                         const struct sift_wait *wait, struct sift_error *err)
{
	uint64_t asleep[SIFT_WHYS] = { 0 }, runnable[SIFT_WHYS] = { 0 };
	uint64_t woken_ns = wait->end_ns - (wait->readying.time ? sift_wait_runnable_ns(wait) : 0);
	struct sift_cause_source *causes = summary->causes;
	struct sift_wait part = *wait;

	if (wait->kind == SIFT_WAIT_ACCUMULATED)
		asleep[SIFT_WHY_UNKNOWN] = sift_wait_length(wait);
	else if (causes->split(causes, wait->task, wait->start_ns, woken_ns, asleep) < 0 ||
	         causes->split(causes, wait->task, woken_ns, wait->end_ns, runnable) < 0)
		return -1;
	for (key.cause = SIFT_WHY_RUNNING; key.cause < SIFT_WHYS; key.cause++) {
		part.readying.time = wait->readying.time ? part.start_ns + asleep[key.cause] : 0;
		part.end_ns = part.start_ns + asleep[key.cause] + runnable[key.cause];
		if (part.end_ns > part.start_ns && add_to_group(summary, &key, &part, err) < 0)
			return -1;
	}
	return 0;
}

static int add_to_periods(struct sift_wait_summary *summary, struct sift_wait_group_key key,
                          struct sift_wait part, struct sift_error *err)
{
	uint64_t end_ns = part.end_ns;

	if (sift_periods_check(&summary->periods, end_ns, err) < 0)
		return -1;
	do {
		key.period_ns = sift_period_start(&summary->periods, part.start_ns);
		part.end_ns = sift_min(sift_period_end(&summary->periods, part.start_ns), end_ns);
		if ((summary->causes ? add_to_causes(summary, key, &part, err)
		                     : add_to_group(summary, &key, &part, err)) < 0)
			return -1;
	} while ((part.start_ns = part.end_ns) < end_ns);
	return 0;
}

static bool has_parts(const struct sift_wait_summary *summary)
{
	return summary->periods.length_ns || summary->causes;
}

/* Until the end every group is of one task, since only its last name tells whether it is selected. */
int sift_wait_summary_add(struct sift_wait_summary *summary, const struct sift_wait *wait,
                          struct sift_error *err)
{
	struct sift_wait_group_key key = { .task = wait->task };

	if (sift_summary_has(summary, SIFT_WAITS_BY_STACK)) {
		key.path = wait->stack.path;
		key.cut_short = wait->stack.cut_short;
	}
	if (sift_summary_has(summary, SIFT_WAITS_BY_WAKER)) {
		key.waker = wait->readying.waker;
		key.waker_kind = wait->readying.waker_kind;
	}
	if (sift_summary_has(summary, SIFT_WAITS_BY_WAKER_STACK)) {
		key.waker_path = wait->waker_stack.path;
		key.waker_cut_short = wait->waker_stack.cut_short;
	}
	key.name = sift_summary_has(summary, SIFT_WAITS_BY_NAME) ? wait->task->comm : NULL;
	key.state = sift_summary_has(summary, SIFT_WAITS_BY_STATE) ? wait->state : 0;
	key.cgroup = sift_summary_has(summary, SIFT_WAITS_BY_CGROUP) ? wait->task->cgroup : NULL;
	if (sift_unlikely(has_parts(summary)) && (sift_wait_is_counted(wait) || sift_wait_is_bound(wait)) &&
	    (summary->periods.length_ns ? add_to_periods(summary, key, *wait, err)
	                                : add_to_causes(summary, key, wait, err)) < 0)
		return -1;
	return add_to_group(summary, &key, wait, err);
}

static bool is_empty(const struct sift_wait_sums *sums)
{
	return !sums->waits && !sums->accumulations && !sums->open_waits && !sums->gap_waits;
}

static void add_sums(struct sift_wait_sums *sums, const struct sift_wait_sums *more)
{
	sums->waits += more->waits;
	sums->total_ns += more->total_ns;
	sums->max_ns = sift_max(sums->max_ns, more->max_ns);
	sums->blocked_ns += more->blocked_ns;
	sums->runnable_ns += more->runnable_ns;
	sums->splits += more->splits;
	sums->accumulated_ns += more->accumulated_ns;
	sums->accumulations += more->accumulations;
	sums->open_waits += more->open_waits;
	sums->open_ns += more->open_ns;
	sums->gap_waits += more->gap_waits;
	sums->gap_ns += more->gap_ns;
	sums->resumed.waits += more->resumed.waits;
	sums->resumed.ns += more->resumed.ns;
	sums->unended.waits += more->unended.waits;
	sums->unended.ns += more->unended.ns;
}

static void join(struct sift_wait_group *group, const struct sift_wait_group *part)
{
	const struct sift_task *task = part->key.task;
	bool is_first = is_empty(&group->sums);

	group->comm = is_first || group->comm == task->comm ? task->comm : NULL;
	group->pid = is_first || group->pid == task->pid ? task->pid : -1;
	group->tid = is_first || group->tid == task->tid ? task->tid : -1;
	add_sums(&group->sums, &part->sums);
	if (outranks(part->foremost, group->foremost))
		group->foremost = part->foremost;
}

/* Only a task is worth a row for nothing but idleness and gaps, and only one that ran. */
static bool is_worth_a_row(const struct sift_wait_summary *summary, const struct sift_wait_group *part)
{
	return sift_sums_have_waits(&part->sums) || (summary->keys == 1 << SIFT_WAITS_BY_TASK &&
	                                             (part->key.task->active || part->key.task->seen_on_cpu));
}

static enum sift_concern concern_of(const struct sift_wait_group *group)
{
	return group->foremost ? group->foremost->concern : SIFT_CONCERN_NONE;
}

static int compare_groups(const void *left, const void *right)
{
	const struct sift_wait_group *a = *(struct sift_wait_group *const *)left,
				     *b = *(struct sift_wait_group *const *)right;
	int rc = sift_compare(a->key.period_ns, b->key.period_ns);

	rc = rc ? rc : sift_compare(concern_of(b), concern_of(a));

	rc = rc ? rc : sift_compare(sift_sums_at_least_ns(&b->sums), sift_sums_at_least_ns(&a->sums));
	return rc ? rc : sift_compare(a->index, b->index);
}

/* The final groups take the places of the tasks' own, so that there is never a second copy of all. */
int sift_wait_summary_finish(struct sift_wait_summary *summary, const struct sift_filter *filter,
                             struct sift_error *err)
{
	size_t count = summary->groups.len;

	summary->total = (struct sift_wait_group){ .pid = -1, .tid = -1 };
	summary->groups.len = 0;
	sift_map_free(&summary->by_key);
	for (size_t i = 0; i < count; i++) {
		const struct sift_wait_group part = *summary->groups.at[i];
		struct sift_wait_group_key key = part.key;
		bool is_whole = !key.period_ns && !key.cause;
		struct sift_wait_group *group;

		if (!sift_summary_has(summary, SIFT_WAITS_BY_NAME) && !sift_filter_identity(filter, key.task))
			continue;
		/* Where waits are cut into parts, the whole ones count only in the total. */
		if (is_whole)
			join(&summary->total, &part);
		if (!is_worth_a_row(summary, &part) || (has_parts(summary) && is_whole))
			continue;
		if (sift_summary_has(summary, SIFT_WAITS_BY_PROCESS))
			key.process = key.task->leader ? key.task->leader : key.task;
		if (sift_summary_has(summary, SIFT_WAITS_BY_COMM))
			key.name = key.task->comm;
		summary->has_stacks |= !!key.path;
		summary->has_wakers |= !!key.waker_kind;
		key.task = sift_summary_has(summary, SIFT_WAITS_BY_TASK) ? key.task : NULL;
		if (!(group = group_for(summary, &key, summary->groups.at[i])))
			return sift_no_memory(err);
		join(group, &part);
		if (key.process && key.process->comm && !key.task && !key.name)
			group->comm = key.process->comm;
	}
	sift_wait_summary_sort(summary);
	return 0;
}

void sift_wait_summary_sort(struct sift_wait_summary *summary)
{
	sift_map_free(&summary->by_key);
	sift_vec_sort(&summary->groups, compare_groups);
}

struct sift_wait sift_wait_in_pool(struct sift_wait wait, struct sift_pool *pool)
{
	wait.task = sift_pool_task(pool, wait.task);
	wait.readying.waker = sift_pool_task(pool, wait.readying.waker);
	wait.stack.path = sift_pool_path(pool, wait.stack.path);
	wait.waker_stack.path = sift_pool_path(pool, wait.waker_stack.path);
	return wait;
}

static void merge_group(struct sift_wait_summary *all, struct sift_wait_group *group,
                        const struct sift_wait_group *part, struct sift_pool *pool)
{
	const char *comm = sift_pool_text(pool, part->comm);
	bool has_ids = sift_pool_keeps_ids(pool) && group != &all->total;
	bool is_first = is_empty(&group->sums);
	struct sift_wait *copy;

	group->comm = is_first || group->comm == comm ? comm : NULL;
	group->pid = has_ids ? part->pid : -1;
	group->tid = has_ids ? part->tid : -1;
	add_sums(&group->sums, &part->sums);
	if (!outranks(part->foremost, group->foremost))
		return;
	if ((copy = sift_arena_new(&all->arena, *copy)))
		*copy = sift_wait_in_pool(*part->foremost, pool);
	pool->failed |= !copy;
	group->foremost = copy;
}

void sift_wait_summary_merge(struct sift_wait_summary *all, const struct sift_wait_summary *part,
                             struct sift_pool *pool)
{
	all->keys = part->keys;
	merge_group(all, &all->total, &part->total, pool);
	sift_vec_each(own, &part->groups) {
		struct sift_wait_group_key key = (*own)->key;
		struct sift_wait_group *group;

		key.period_ns = sift_pool_period(pool, key.period_ns);
		key.tag = pool->tag;
		key.task = sift_pool_task(pool, key.task);
		key.process = sift_pool_task(pool, key.process);
		key.waker = sift_pool_keeps_ids(pool) ? sift_pool_task(pool, key.waker)
		                                      : sift_pool_namesake(pool, key.waker);
		key.path = sift_pool_path(pool, key.path);
		key.waker_path = sift_pool_path(pool, key.waker_path);
		key.cgroup = sift_pool_text(pool, key.cgroup);
		key.name = sift_pool_text(pool, key.name);
		if (!(group = group_for(all, &key, NULL))) {
			pool->failed = true;
			return;
		}
		merge_group(all, group, *own, pool);
	}
	all->has_stacks |= part->has_stacks;
	all->has_wakers |= part->has_wakers;
}

void sift_wait_summary_free(struct sift_wait_summary *summary)
{
	sift_vec_free(&summary->groups);
	sift_map_free(&summary->by_key);
	sift_arena_free(&summary->arena);
}
