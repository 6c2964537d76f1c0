#include "sched/quota_timers.h"

#include "reader/base/log.h"

/* How soon after an expiry a task returns: if nothing is in its way; within a tick or two; within a slice. */
#define AT_ONCE_NS (2 * SIFT_MS)
#define PROMPT_NS (10 * SIFT_MS)
#define NEAR_NS (30 * SIFT_MS)

/* Fewer delays than this prove nothing by their number alone. */
#define LEAST_REPEATS 5

/* No busy CPU goes so long without a tick, unless a hypervisor holds it up or it is nohz_full. */
#define SILENCE_NS (50 * SIFT_MS)

struct sift_ticks {
	uint64_t last_ns, before_ns;
	uint64_t silence_start_ns, silence_end_ns; /* the latest */
};

/* How often a group's tasks were passed over until just after one timer. */
struct votes {
	struct voter {
		struct group *group;
		uint64_t timer;
	} key;
	const struct sift_task *last_task;
	uint64_t last_ns; /* when its leg ended */
	uint64_t near, prompt, lag_ns;
	uint64_t in_step;  /* prompt, or by the next tick, however late a busy hypervisor made that */
	uint64_t brief;    /* likewise for waits behind weaker tasks that were too short to be signs */
	bool after_weaker; /* one of the prompt ones had a sign that leaves little doubt */
	bool after_idling; /* one had a sign that leaves none */
};

struct group {
	uint64_t key;
	const char *cgroup; /* NULL if unknown */
	uint64_t signs, briefs;
	const struct votes *best; /* at the end: for its own timer, as far as is known; or NULL */
};

bool sift_quota_timers_expire(struct sift_quota_timers *timers, uint64_t time, uint64_t timer)
{
	return sift_vec_push(&timers->expiries, (struct sift_expiry){ time, timer });
}

bool sift_quota_timers_tick(struct sift_quota_timers *timers, uint64_t time, int32_t cpu)
{
	struct sift_ticks *ticks = sift_vec_slot(&timers->ticks, cpu);

	if (!ticks)
		return false;
	ticks->before_ns = ticks->last_ns;
	ticks->last_ns = time;
	if (ticks->before_ns && time >= ticks->before_ns + SILENCE_NS) {
		ticks->silence_start_ns = ticks->before_ns;
		ticks->silence_end_ns = time;
	}
	return true;
}

/* Whether a busy CPU stood still for most of @leg. Overdue timers then expire just before any task returns.
 */
static bool stood_still(const struct sift_quota_timers *timers, const struct sift_leg *leg)
{
	const struct sift_ticks *ticks =
		(size_t)leg->cpu < timers->ticks.len ? &timers->ticks.at[leg->cpu] : NULL;

	return ticks && leg->was_busy &&
	       ticks->silence_end_ns >
	               sift_max(ticks->silence_start_ns, leg->start_ns) + (leg->end_ns - leg->start_ns) / 2;
}

/* The expiries from when on count for @leg, which has just ended, by the ticks of its CPU. */
static uint64_t in_step_since(const struct sift_quota_timers *timers, const struct sift_leg *leg)
{
	uint64_t since_ns = leg->end_ns - sift_min(leg->end_ns, PROMPT_NS);
	uint64_t tick_ns = (size_t)leg->cpu < timers->ticks.len ? timers->ticks.at[leg->cpu].before_ns : 0;

	return tick_ns > leg->start_ns ? sift_min(tick_ns, since_ns) : since_ns;
}

/* Whether the same timer had expired shortly before, after @since_ns. One so frequent ends any leg. */
static bool is_frequent(const struct sift_quota_timers *timers, uint64_t since_ns, size_t index)
{
	const struct sift_expiry *expiry = &timers->expiries.at[index];

	while (index--) {
		const struct sift_expiry *earlier = &timers->expiries.at[index];

		if (earlier->time <= since_ns || earlier->time + NEAR_NS < expiry->time)
			break;
		if (earlier->timer == expiry->timer)
			return true;
	}
	return false;
}

static bool vote(struct sift_quota_timers *timers, struct group *group, const struct sift_leg *leg,
                 size_t index)
{
	struct sift_expiry expiry = timers->expiries.at[index];
	struct voter key = { group, expiry.timer };
	struct votes *votes = sift_keyed_get(&timers->votes, &key, sizeof key, sizeof *votes);
	uint64_t lag_ns = leg->end_ns - expiry.time;

	if (!votes)
		return false;
	/* A leg has one vote for each timer, however often that expires in it. */
	if (votes->last_task == leg->task && votes->last_ns == leg->end_ns)
		return true;
	votes->last_task = leg->task;
	votes->last_ns = leg->end_ns;
	if (!leg->sign) {
		votes->brief += lag_ns <= PROMPT_NS;
		return true;
	}
	if (lag_ns <= NEAR_NS) {
		votes->near++;
		votes->lag_ns += lag_ns;
		votes->after_idling |= leg->sign == SIFT_SIGN_IDLED && leg->follows_preemption &&
		                       leg->idled_ns < expiry.time;
	}
	if (stood_still(timers, leg))
		return true;
	if (is_frequent(timers, leg->start_ns, index)) {
		votes->prompt += lag_ns <= AT_ONCE_NS;
		return true;
	}
	votes->in_step += expiry.time >= in_step_since(timers, leg);
	votes->prompt += lag_ns <= PROMPT_NS;
	votes->after_weaker |= leg->sign == SIFT_SIGN_WEAKER && leg->follows_preemption &&
	                       lag_ns <= PROMPT_NS && !is_frequent(timers, 0, index);
	return true;
}

bool sift_quota_timers_consider(struct sift_quota_timers *timers, const struct sift_throttle *part)
{
	const struct sift_expiry *expiries = timers->expiries.at;
	const struct sift_leg *leg = &part->leg;
	uint64_t key = (uintptr_t)sift_quota_group(leg->task, part->cgroup);
	size_t i = timers->expiries.len;
	bool is_suspect = leg->sign || (i && expiries[i - 1].time > part->start_ns);
	struct group *group;
	uint64_t since_ns;

	if (!leg->sign && !leg->is_behind_weaker)
		return !is_suspect || sift_vec_push(&timers->suspects, *part);
	group = sift_keyed_get(&timers->groups, &key, sizeof key, sizeof *group);
	if (!group || (is_suspect && !sift_vec_push(&timers->suspects, *part)))
		return false;
	group->cgroup = part->cgroup;
	if (leg->is_open)
		return true;
	if (leg->sign)
		group->signs++;
	else
		group->briefs++;
	since_ns = sift_min(in_step_since(timers, leg), leg->end_ns - sift_min(leg->end_ns, NEAR_NS));
	for (; i && expiries[i - 1].time > part->start_ns && expiries[i - 1].time >= since_ns; i--)
		if (expiries[i - 1].time <= leg->end_ns && !vote(timers, group, leg, i - 1))
			return false;
	return true;
}

/* Two thirds, and one to spare. */
static bool is_mostly(uint64_t count, uint64_t of)
{
	return count >= LEAST_REPEATS && 3 * (count - 1) >= 2 * of;
}

/* A short period makes throttles as short as time slices, but only throttles keep step with a timer. */
static bool has_brief_throttles(const struct votes *votes)
{
	return is_mostly(votes->brief, votes->key.group->briefs);
}

static bool is_sure(const struct votes *votes)
{
	return votes->after_idling || is_mostly(votes->in_step, votes->key.group->signs);
}

/* Any one delay can end just after a stranger's timer by chance. Most of a group's cannot. */
static bool has_quota(const struct group *group)
{
	const struct votes *best = group->best;

	return best && (best->after_idling || has_brief_throttles(best) ||
	                (best->in_step >= 2 && 3 * best->in_step >= 2 * group->signs) ||
	                (2 * best->prompt >= group->signs && (best->prompt >= 2 || best->after_weaker)));
}

/* Timers of one period keep in step, so several can get the same votes. The last to expire is likeliest. */
static bool is_likelier(const struct votes *a, const struct votes *b)
{
	if (a->in_step + a->brief != b->in_step + b->brief)
		return a->in_step + a->brief > b->in_step + b->brief;
	if (a->near != b->near)
		return a->near > b->near;
	return a->lag_ns != b->lag_ns ? a->lag_ns < b->lag_ns : a->key.timer > b->key.timer;
}

static bool is_contained(const struct group *group)
{
	return group->cgroup && strlen(group->cgroup) > 1;
}

/* Two cgroups can be under one quota only if they are below the same child of the root. */
static bool are_strangers(const struct group *owner, const struct group *other)
{
	size_t len = 1 + strcspn(owner->cgroup + 1, "/");

	return is_contained(other) && (strncmp(owner->cgroup, other->cgroup, len) != 0 ||
	                               (other->cgroup[len] && other->cgroup[len] != '/'));
}

/* Of several that are sure of one timer, the first by name stands for all. */
static bool claim(struct sift_map *owners, struct group *group)
{
	const struct group *owner = sift_map_get(owners, group->best->key.timer);

	return !is_contained(group) || (owner && strcmp(owner->cgroup, group->cgroup) < 0) ||
	       sift_map_put(owners, group->best->key.timer, group);
}

static void offer(const struct votes *votes)
{
	struct group *group = votes->key.group;

	if ((votes->near || votes->in_step || has_brief_throttles(votes)) &&
	    (!group->best || is_likelier(votes, group->best)))
		group->best = votes;
}

/* Groups that are sure of their timers choose first, and the others may not take a stranger's. */
static bool choose_timers(struct sift_quota_timers *timers)
{
	struct sift_map owners = { 0 };
	bool ok = true;

	sift_keyed_each(votes, struct votes, &timers->votes)
		offer(votes);
	sift_keyed_each(group, struct group, &timers->groups) {
		if (group->best && is_sure(group->best))
			ok = ok && claim(&owners, group);
		else
			group->best = NULL;
	}
	sift_keyed_each(votes, struct votes, &timers->votes) {
		const struct group *owner = sift_map_get(&owners, votes->key.timer);

		if (!owner || !are_strangers(owner, votes->key.group))
			offer(votes);
	}
	sift_map_free(&owners);
	return ok;
}

/* The last expiry of @timer within @part, or 0. */
static uint64_t last_expiry(const struct sift_quota_timers *timers, const struct sift_throttle *part,
                            uint64_t timer)
{
	const struct sift_expiry *expiries = timers->expiries.at;
	size_t i = sift_count_until(expiries, timers->expiries.len, sizeof *expiries, part->end_ns);

	for (; i && expiries[i - 1].time > part->start_ns; i--)
		if (expiries[i - 1].timer == timer)
			return expiries[i - 1].time;
	return 0;
}

/* Narrows @part to what was throttled. False if none of it was. */
static bool judge(const struct sift_quota_timers *timers, const struct group *group,
                  struct sift_throttle *part)
{
	uint64_t expiry_ns = group->best ? last_expiry(timers, part, group->best->key.timer) : 0;
	const struct sift_leg *leg = &part->leg;

	part->proof = has_quota(group) ? SIFT_THROTTLE_INFERRED : SIFT_THROTTLE_POSSIBLE;
	/* The trace ended first; or the quota was changed, or a second one held it for longer. */
	if ((leg->is_open && leg->sign && group->best) ||
	    (leg->sign == SIFT_SIGN_IDLED && leg->idled_ns > expiry_ns))
		return true;
	if (!leg->sign && leg->end_ns - expiry_ns > (leg->is_behind_weaker ? PROMPT_NS : AT_ONCE_NS))
		part->proof = SIFT_THROTTLE_POSSIBLE;
	part->end_ns = expiry_ns;
	return expiry_ns;
}

bool sift_quota_timers_judge(struct sift_quota_timers *timers, sift_throttles *throttles)
{
	if (!choose_timers(timers))
		return false;
	sift_vec_each(part, &timers->suspects) {
		uint64_t key = (uintptr_t)sift_quota_group(part->leg.task, part->cgroup);
		const struct group *group = sift_keyed_find(&timers->groups, &key, sizeof key);

		if (group && judge(timers, group, part) && !sift_vec_push(throttles, *part))
			return false;
	}
	sift_vec_free(&timers->suspects);
	return true;
}

void sift_quota_timers_free(struct sift_quota_timers *timers)
{
	sift_vec_free(&timers->expiries);
	sift_vec_free(&timers->ticks);
	sift_vec_free(&timers->suspects);
	sift_keyed_free(&timers->groups);
	sift_keyed_free(&timers->votes);
}
