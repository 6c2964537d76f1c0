#include "sched/quota_timers.h"

/* How soon after an expiry a task returns: if nothing is in its way; within a tick or two; within a slice. */
#define AT_ONCE_NS (2 * SIFT_MS)
#define PROMPT_NS (10 * SIFT_MS)
#define NEAR_NS (30 * SIFT_MS)

/* How often a group's tasks were passed over until just after one timer. */
struct votes {
	struct voter {
		const void *group;
		uint64_t timer;
	} key;
	uint64_t near, prompt, lag_ns;
	bool after_weaker; /* one of the prompt ones had a sign that leaves little doubt */
	bool after_idling; /* one had a sign that leaves none */
};

struct group {
	uint64_t signs;
	const struct votes *best; /* for its own timer, as far as is known; or NULL */
};

static struct group *group_of(struct sift_quota_timers *timers, const struct sift_throttle *part)
{
	uint64_t key = (uintptr_t)sift_quota_group(part->leg.task, part->cgroup);
	struct group *group = sift_map_get(&timers->groups, key);

	if (group)
		return group;
	group = sift_arena_new(&timers->arena, *group);
	return group && sift_map_put(&timers->groups, key, group) ? group : NULL;
}

bool sift_quota_timers_expire(struct sift_quota_timers *timers, uint64_t time, uint64_t timer)
{
	return sift_vec_push(&timers->expiries, (struct sift_expiry){ time, timer });
}

/* Timers of one period keep in step, so several can get the same votes. The last to expire is likeliest. */
static bool is_likelier(const struct votes *a, const struct votes *b)
{
	if (a->prompt != b->prompt)
		return a->prompt > b->prompt;
	return a->near != b->near ? a->near > b->near : a->lag_ns <= b->lag_ns;
}

static bool vote(struct sift_quota_timers *timers, struct group *group, const struct sift_leg *leg,
                 struct sift_expiry expiry)
{
	struct voter key = { group, expiry.timer };
	uint64_t hash = sift_hash_mix((uintptr_t)group, expiry.timer), lag_ns = leg->end_ns - expiry.time;
	struct votes *votes = sift_map_find(&timers->votes, &hash, &key, sizeof key);

	if (!votes &&
	    (!(votes = sift_arena_new(&timers->arena, *votes)) || !sift_map_put(&timers->votes, hash, votes)))
		return false;
	votes->key = key;
	votes->near++;
	votes->lag_ns += lag_ns;
	votes->prompt += lag_ns <= PROMPT_NS;
	votes->after_weaker |=
		leg->sign == SIFT_SIGN_WEAKER && leg->follows_preemption && lag_ns <= PROMPT_NS;
	votes->after_idling |= leg->sign == SIFT_SIGN_IDLED && leg->idled_ns < expiry.time;
	if (!group->best || is_likelier(votes, group->best))
		group->best = votes;
	return true;
}

bool sift_quota_timers_consider(struct sift_quota_timers *timers, const struct sift_throttle *part)
{
	const struct sift_expiry *expiries = timers->expiries.at;
	const struct sift_leg *leg = &part->leg;
	size_t i = timers->expiries.len;
	struct group *group;

	if (!leg->sign)
		return !i || expiries[i - 1].time <= part->start_ns ||
		       sift_vec_push(&timers->suspects, *part);
	if (!(group = group_of(timers, part)) || !sift_vec_push(&timers->suspects, *part))
		return false;
	if (leg->is_open)
		return true;
	group->signs++;
	for (; i && expiries[i - 1].time > part->start_ns && expiries[i - 1].time + NEAR_NS >= leg->end_ns;
	     i--)
		if (expiries[i - 1].time <= leg->end_ns && !vote(timers, group, leg, expiries[i - 1]))
			return false;
	return true;
}

/* Any one delay can end just after a stranger's timer by chance. Most of a group's cannot. */
static bool has_quota(const struct group *group)
{
	const struct votes *best = group->best;

	return best && (best->after_idling ||
	                (2 * best->prompt >= group->signs && (best->prompt >= 2 || best->after_weaker)));
}

/* The last expiry of @timer within @part, or 0. */
static uint64_t last_expiry(const struct sift_quota_timers *timers, const struct sift_throttle *part,
                            uint64_t timer)
{
	size_t low = 0, high = timers->expiries.len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (timers->expiries.at[middle].time > part->end_ns)
			high = middle;
		else
			low = middle + 1;
	}
	for (; low && timers->expiries.at[low - 1].time > part->start_ns; low--)
		if (timers->expiries.at[low - 1].timer == timer)
			return timers->expiries.at[low - 1].time;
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
	if (!leg->sign && leg->end_ns - expiry_ns > AT_ONCE_NS)
		part->proof = SIFT_THROTTLE_POSSIBLE;
	part->end_ns = expiry_ns;
	return expiry_ns;
}

bool sift_quota_timers_judge(struct sift_quota_timers *timers, sift_throttles *throttles)
{
	sift_vec_each(part, &timers->suspects) {
		const struct group *group = sift_map_get(
			&timers->groups, (uintptr_t)sift_quota_group(part->leg.task, part->cgroup));

		if (group && judge(timers, group, part) && !sift_vec_push(throttles, *part))
			return false;
	}
	sift_vec_free(&timers->suspects);
	return true;
}

void sift_quota_timers_free(struct sift_quota_timers *timers)
{
	sift_vec_free(&timers->expiries);
	sift_vec_free(&timers->suspects);
	sift_map_free(&timers->groups);
	sift_map_free(&timers->votes);
	sift_arena_free(&timers->arena);
}
