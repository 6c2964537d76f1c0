#include "offcpu/summary.h"

/*
 * A group as it is kept. A recording can have a group for each of very many short-lived tasks, which have the
 * rest of their keys in common, and only whole waits.
 */
struct sift_wait_tally {
	struct tally_key {
		const struct sift_task *owner;            /* the task, or else the process; or NULL */
		const struct sift_wait_group_key *shared; /* it has no task */
	} key;
	uint64_t waits, total_ns, max_ns, blocked_ns, runnable_ns, splits;
	struct sift_wait_group *rest; /* has all other sums, and the names; NULL until it is needed */
	uint32_t index;
};

/* NULL when out of memory. A new tally goes in @room, unless that is NULL. */
static struct sift_wait_tally *look_up(struct sift_wait_summary *summary, const struct sift_task *owner,
                                       const struct sift_wait_group_key *shared, struct sift_wait_tally *room)
{
	struct tally_key key = { owner, sift_keyed_get(&summary->shared_keys, shared, sizeof *shared,
		                                       sizeof *shared) };
	uint64_t hash = sift_keyed_hash(&key, sizeof key);
	struct sift_wait_tally *tally = sift_map_find(&summary->others, &hash, &key, sizeof key);

	if (tally)
		return tally;
	if (!key.shared || (owner && !sift_vec_extend(&summary->firsts, owner->index + (size_t)1)))
		return NULL;
	tally = room ? room : sift_arena_new(&summary->arena, *tally);
	if (!tally || !sift_vec_push(&summary->tallies, tally))
		return NULL;
	*tally = (struct sift_wait_tally){ key, .index = summary->tallies.len };
	if (owner && !summary->firsts.at[owner->index])
		return summary->firsts.at[owner->index] = tally;
	return sift_map_put(&summary->others, hash, tally) ? tally : NULL;
}

static inline struct sift_wait_tally *tally_for(struct sift_wait_summary *summary,
                                                const struct sift_task *owner,
                                                const struct sift_wait_group_key *shared,
                                                struct sift_wait_tally *room)
{
	struct sift_wait_tally *first =
		owner && owner->index < summary->firsts.len ? summary->firsts.at[owner->index] : NULL;

	return first && !memcmp(first->key.shared, shared, sizeof *shared)
	               ? first
	               : look_up(summary, owner, shared, room);
}

/* NULL when out of memory, as is @tally. */
static struct sift_wait_group *rest_of(struct sift_wait_summary *summary, struct sift_wait_tally *tally)
{
	if (tally && !tally->rest)
		tally->rest = sift_arena_new(&summary->arena, *tally->rest);
	return tally ? tally->rest : NULL;
}

static inline void add_whole(struct sift_wait_tally *tally, const struct sift_wait *wait)
{
	tally->waits++;
	tally->total_ns += sift_wait_length(wait);
	tally->max_ns = sift_max(tally->max_ns, sift_wait_length(wait));
	if (wait->readying.time) {
		tally->splits++;
		tally->blocked_ns += sift_wait_blocked_ns(wait);
		tally->runnable_ns += sift_wait_runnable_ns(wait);
	}
}

static bool outranks(const struct sift_wait *wait, const struct sift_wait *other)
{
	return wait && (!other || sift_wait_rank(wait, sift_wait_length(wait)) >
	                                  sift_wait_rank(other, sift_wait_length(other)));
}

/* NULL when out of memory. */
static const struct sift_wait *keep(struct sift_wait_summary *summary, struct sift_wait wait)
{
	return sift_arena_copy(&summary->arena, &wait, sizeof wait);
}

/* Adds a wait that is not whole. False when out of memory. */
static bool add_other(struct sift_wait_summary *summary, struct sift_wait_group *group,
                      const struct sift_wait *wait)
{
	struct sift_wait_sums *sums = &group->sums;
	struct sift_bounds *bounds = sift_wait_is_unended(wait) ? &sums->unended : &sums->resumed;
	uint64_t length = sift_wait_length(wait);

	if (wait->kind == SIFT_WAIT_ACCUMULATED) {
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
	if (!sift_wait_is_bound(wait))
		return true;
	bounds->waits++;
	bounds->ns += length;
	return !outranks(wait, group->foremost) || (group->foremost = keep(summary, *wait));
}

static inline int add_to_group(struct sift_wait_summary *summary, const struct sift_wait_group_key *key,
                               const struct sift_wait *wait, struct sift_error *err)
{
	struct sift_wait_tally *tally = tally_for(summary, wait->task, key, NULL);
	struct sift_wait_group *rest;

	if (tally && wait->kind == SIFT_WAIT_WHOLE) {
		add_whole(tally, wait);
		return 0;
	}
	rest = rest_of(summary, tally);
	return rest && add_other(summary, rest, wait) ? 0 : sift_no_memory(err);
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
	struct sift_wait_group_key key = { 0 };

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

static struct sift_wait_group unpack(const struct sift_wait_tally *tally)
{
	struct sift_wait_group group = tally->rest ? *tally->rest : (struct sift_wait_group){ 0 };

	group.key = *tally->key.shared;
	group.key.task = tally->key.owner;
	add_sums(&group.sums, &(struct sift_wait_sums){ .waits = tally->waits,
	                                                .total_ns = tally->total_ns,
	                                                .max_ns = tally->max_ns,
	                                                .blocked_ns = tally->blocked_ns,
	                                                .runnable_ns = tally->runnable_ns,
	                                                .splits = tally->splits });
	return group;
}

static void name_after(struct sift_wait_group *group, const struct sift_task *task)
{
	group->comm = task->comm;
	group->pid = task->pid;
	group->tid = task->tid;
}

struct sift_wait_group sift_wait_summary_group(const struct sift_wait_summary *summary, size_t place)
{
	const struct sift_wait_tally *tally = summary->tallies.at[place];
	struct sift_wait_group group = unpack(tally);

	if (!tally->rest)
		name_after(&group, tally->key.owner);
	if (!sift_summary_has(summary, SIFT_WAITS_BY_TASK))
		group.key.task = NULL;
	return group;
}

static void join(struct sift_wait_group *group, const struct sift_wait_group *part)
{
	bool is_first = is_empty(&group->sums);

	group->comm = is_first || group->comm == part->comm ? part->comm : NULL;
	group->pid = is_first || group->pid == part->pid ? part->pid : -1;
	group->tid = is_first || group->tid == part->tid ? part->tid : -1;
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

static enum sift_concern concern_of(const struct sift_wait_tally *tally)
{
	return tally->rest && tally->rest->foremost ? tally->rest->foremost->concern : SIFT_CONCERN_NONE;
}

static uint64_t at_least_ns(const struct sift_wait_tally *tally)
{
	return tally->total_ns + (tally->rest ? sift_sums_at_least_ns(&tally->rest->sums) : 0);
}

static int compare_tallies(const void *left, const void *right)
{
	const struct sift_wait_tally *a = *(struct sift_wait_tally *const *)left,
				     *b = *(struct sift_wait_tally *const *)right;
	int rc = sift_compare(a->key.shared->period_ns, b->key.shared->period_ns);

	rc = rc ? rc : sift_compare(concern_of(b), concern_of(a));
	rc = rc ? rc : sift_compare(at_least_ns(b), at_least_ns(a));
	return rc ? rc : sift_compare(a->index, b->index);
}

/* Makes the final group of a task's @own tally, or adds it to one. False when out of memory. */
static bool regroup(struct sift_wait_summary *summary, struct sift_wait_tally *own,
                    const struct sift_wait_group *part)
{
	const struct sift_task *task = part->key.task, *process = NULL;
	struct sift_wait_group_key key = *own->key.shared;
	struct sift_wait_group *group;

	if (sift_summary_has(summary, SIFT_WAITS_BY_TASK)) {
		if (own->rest)
			name_after(own->rest, task);
		return sift_vec_push(&summary->tallies, own);
	}
	if (sift_summary_has(summary, SIFT_WAITS_BY_PROCESS))
		process = task->leader ? task->leader : task;
	if (sift_summary_has(summary, SIFT_WAITS_BY_COMM))
		key.name = task->comm;
	if (!(group = rest_of(summary, tally_for(summary, process, &key, own))))
		return false;
	join(group, part);
	if (process && process->comm && !key.name)
		group->comm = process->comm;
	return true;
}

static void drop_index(struct sift_wait_summary *summary)
{
	sift_vec_free(&summary->firsts);
	sift_map_free(&summary->others);
}

/* The final groups take the places of the tasks' own, so that there is never a second copy of all. */
int sift_wait_summary_finish(struct sift_wait_summary *summary, const struct sift_filter *filter,
                             struct sift_error *err)
{
	size_t count = summary->tallies.len;

	summary->total = (struct sift_wait_group){ .pid = -1, .tid = -1 };
	summary->tallies.len = 0;
	drop_index(summary);
	for (size_t i = 0; i < count; i++) {
		struct sift_wait_group part = unpack(summary->tallies.at[i]);
		bool is_whole = !part.key.period_ns && !part.key.cause;

		if (!sift_summary_has(summary, SIFT_WAITS_BY_NAME) &&
		    !sift_filter_identity(filter, part.key.task))
			continue;
		name_after(&part, part.key.task);
		/* Where waits are cut into parts, the whole ones count only in the total. */
		if (is_whole)
			join(&summary->total, &part);
		if (!is_worth_a_row(summary, &part) || (has_parts(summary) && is_whole))
			continue;
		summary->has_stacks |= part.key.path != 0;
		summary->has_wakers |= part.key.waker_kind != SIFT_WAKER_NONE;
		if (!regroup(summary, summary->tallies.at[i], &part))
			return sift_no_memory(err);
	}
	sift_wait_summary_sort(summary);
	return 0;
}

void sift_wait_summary_sort(struct sift_wait_summary *summary)
{
	drop_index(summary);
	sift_vec_sort(&summary->tallies, compare_tallies);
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
                        struct sift_wait_group part, struct sift_pool *pool)
{
	part.comm = sift_pool_text(pool, part.comm);
	if (!sift_pool_keeps_ids(pool) || group == &all->total)
		part.pid = part.tid = -1;
	if (outranks(part.foremost, group->foremost)) {
		part.foremost = keep(all, sift_wait_in_pool(*part.foremost, pool));
		pool->failed |= !part.foremost;
	}
	join(group, &part);
}

void sift_wait_summary_merge(struct sift_wait_summary *all, const struct sift_wait_summary *part,
                             struct sift_pool *pool)
{
	all->keys = part->keys;
	merge_group(all, &all->total, part->total, pool);
	for (size_t i = 0; i < part->tallies.len; i++) {
		const struct sift_task *owner = sift_pool_task(pool, part->tallies.at[i]->key.owner);
		struct sift_wait_group_key key = *part->tallies.at[i]->key.shared;
		struct sift_wait_group *group;

		key.period_ns = sift_pool_period(pool, key.period_ns);
		key.tag = pool->tag;
		key.waker = sift_pool_keeps_ids(pool) ? sift_pool_task(pool, key.waker)
		                                      : sift_pool_namesake(pool, key.waker);
		key.path = sift_pool_path(pool, key.path);
		key.waker_path = sift_pool_path(pool, key.waker_path);
		key.cgroup = sift_pool_text(pool, key.cgroup);
		key.name = sift_pool_text(pool, key.name);
		if (!(group = rest_of(all, tally_for(all, owner, &key, NULL)))) {
			pool->failed = true;
			return;
		}
		merge_group(all, group, sift_wait_summary_group(part, i), pool);
	}
	all->has_stacks |= part->has_stacks;
	all->has_wakers |= part->has_wakers;
}

void sift_wait_summary_free(struct sift_wait_summary *summary)
{
	drop_index(summary);
	sift_vec_free(&summary->tallies);
	sift_keyed_free(&summary->shared_keys);
	sift_arena_free(&summary->arena);
}
