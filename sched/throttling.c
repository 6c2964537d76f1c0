#include "sched/throttling.h"

#include "reader/record/memo.h"

/* A quota's second timer hands out what its CPUs gave back. It follows the first in the kernel's struct. */
#define SLACK_TIMER_OFFSET 64

enum field {
	TIMER,
	FUNCTION,
};

static const struct sift_binding bindings[] = {
	{ "timer",
	  "hrtimer_expire_entry",
	  1,
	  { { "hrtimer", SIFT_AS_NUMBER, false }, { "function", SIFT_AS_NUMBER, false } },
	  SIFT_SAMPLE_TIME },
	{ 0 },
};

static const char period_timer[] = "sched_cfs_period_timer", slack_timer[] = "sched_cfs_slack_timer",
		  tick_timer[] = "tick_", other_timer[] = "";

/* A time for which a memo says that a cgroup was kept off a CPU. */
struct spell {
	const char *cgroup;
	uint64_t start_ns, end_ns;
};

struct sift_throttled_cpu {
	SIFT_VEC(struct spell) open, ended; /* the second in order of their ends */
};

struct peer {
	struct peer_key {
		const void *group;
		int64_t cpu;
	} key;
	uint64_t left_ns;
};

static const char *name_function(struct sift_throttling *throttling, struct sift_pass *pass, uint64_t address)
{
	const char *known = sift_map_get(&throttling->functions, address), *name;
	const struct sift_location *location;

	if (known)
		return known;
	if (!(location = sift_resolver_locate(pass->stack.resolver, NULL, true, address, 0)))
		return NULL;
	throttling->can_tell |= location->symbol != NULL;
	name = location->symbol ? location->symbol->name : "";
	known = !strcmp(name, period_timer)          ? period_timer
	        : !strcmp(name, slack_timer)         ? slack_timer
	        : sift_starts_with(name, tick_timer) ? tick_timer
	                                             : other_timer;
	return sift_map_put(&throttling->functions, address, (void *)known) ? known : NULL;
}

static bool take_expiry(struct sift_throttling *throttling, struct sift_pass *pass,
                        const struct sift_bound *bound, const struct sift_event *event)
{
	struct sift_payload payload = sift_payload_of(event);
	const char *function =
		name_function(throttling, pass, sift_bound_number(bound, FUNCTION, payload, 0));
	uint64_t timer = sift_bound_number(bound, TIMER, payload, 0);

	if (function == tick_timer && event->cpu >= 0)
		return sift_quota_timers_tick(&throttling->timers, event->time, event->cpu);
	if (function != period_timer && function != slack_timer)
		return function;
	return sift_quota_timers_expire(&throttling->timers, event->time,
	                                function == slack_timer ? timer - SLACK_TIMER_OFFSET : timer);
}

static bool take_memo(struct sift_throttling *throttling, struct sift_pass *pass,
                      const struct sift_memo *memo)
{
	struct spell spell = { sift_tasks_cgroup(&pass->tasks, memo->cgroup), memo->moment_ns, UINT64_MAX };
	struct sift_throttled_cpu *cpu;

	if (memo->kind == SIFT_MEMO_THROTTLE_WATCH) {
		throttling->watched_ns = memo->flags & SIFT_MEMO_ON ? memo->moment_ns : 0;
		throttling->can_tell |= throttling->watched_ns != 0;
	}
	if (memo->kind != SIFT_MEMO_THROTTLE || !spell.cgroup || memo->cpu >= SIFT_MAX_CPUS)
		return true;
	if (!(cpu = sift_vec_slot(&throttling->cpus, memo->cpu)))
		return false;
	if (memo->flags & SIFT_MEMO_ON)
		return sift_vec_push(&cpu->open, spell);
	spell = (struct spell){ spell.cgroup, throttling->watched_ns, memo->moment_ns };
	sift_vec_each(open, &cpu->open)
		if (open->cgroup == spell.cgroup) {
			spell.start_ns = open->start_ns;
			*open = cpu->open.at[--cpu->open.len];
			break;
		}
	return sift_vec_push(&cpu->ended, spell);
}

static int take_event(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	struct sift_throttling *throttling = state;
	const struct sift_bound *bound;
	struct sift_memo memo;
	bool ok;

	if (event->frame.type != SIFT_RECORD_SAMPLE)
		ok = !sift_memo_read(&memo, event) || take_memo(throttling, pass, &memo);
	else
		ok = (bound = sift_binder_get(&throttling->binder, event->attr)) &&
		     (!bound->binding || take_expiry(throttling, pass, bound, event));
	return ok ? 0 : sift_no_memory(pass->err);
}

static bool note_spell(struct sift_throttling *throttling, struct sift_throttle part,
                       const struct spell *spell)
{
	part.quota = spell->cgroup;
	part.start_ns = sift_max(spell->start_ns, part.start_ns);
	part.end_ns = sift_min(spell->end_ns, part.end_ns);
	return part.start_ns >= part.end_ns || !sift_cgroup_is_within(part.cgroup, spell->cgroup) ||
	       sift_vec_push(&throttling->found, part);
}

static int compare_parts(const void *left, const void *right)
{
	const struct sift_throttle *a = left, *b = right;
	int rc = sift_compare(a->leg.task->index, b->leg.task->index);

	rc = rc ? rc : sift_compare(a->start_ns, b->start_ns);
	return rc ? rc : sift_compare(b->end_ns, a->end_ns);
}

/* The spells of the cgroups below a quota lie within its own, so the longest has the name. */
static bool look_up_memos(struct sift_throttling *throttling, struct sift_throttle part)
{
	const struct sift_throttled_cpu *cpu;
	uint64_t covered_ns = 0;

	if ((size_t)part.leg.cpu >= throttling->cpus.len)
		return true;
	cpu = &throttling->cpus.at[part.leg.cpu];
	part.proof = SIFT_THROTTLE_RECORDED;
	throttling->found.len = 0;
	sift_vec_each(spell, &cpu->open)
		if (!note_spell(throttling, part, spell))
			return false;
	for (size_t i = cpu->ended.len; i && cpu->ended.at[i - 1].end_ns > part.start_ns; i--)
		if (!note_spell(throttling, part, &cpu->ended.at[i - 1]))
			return false;
	sift_vec_sort(&throttling->found, compare_parts);
	sift_vec_each(found, &throttling->found) {
		found->start_ns = sift_max(found->start_ns, covered_ns);
		covered_ns = sift_max(found->end_ns, covered_ns);
		if (found->start_ns < found->end_ns && !sift_vec_push(&throttling->all, *found))
			return false;
	}
	return true;
}

static int take_switch(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_sched_step *step = item;
	const struct sift_task *task = step->out.task;
	struct sift_throttling *throttling = state;
	struct peer_key key = { task ? sift_quota_group(task, task->cgroup) : NULL, step->event->cpu };
	struct peer *peer;

	if (!task || throttling->watched_ns)
		return 0;
	peer = sift_keyed_get(&throttling->peers, &key, sizeof key, sizeof *peer);
	if (!peer)
		return sift_no_memory(pass->err);
	peer->left_ns = step->event->time;
	return 0;
}

/* While another task of its group has the CPU, the group is not throttled there. */
static bool infer(struct sift_throttling *throttling, struct sift_throttle part)
{
	struct peer_key key = { sift_quota_group(part.leg.task, part.cgroup), part.leg.cpu };
	const struct peer *peer = sift_keyed_find(&throttling->peers, &key, sizeof key);

	part.start_ns = sift_max(part.start_ns, peer ? peer->left_ns : 0);
	return part.start_ns >= part.end_ns || sift_quota_timers_consider(&throttling->timers, &part);
}

static int take_leg(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_leg *leg = item;
	const char *cgroup = leg->task->cgroup;
	struct sift_throttle part = {
		*leg, cgroup, cgroup, leg->start_ns, leg->end_ns, SIFT_THROTTLE_REALTIME
	};
	struct sift_throttling *throttling = state;
	bool ok = true;

	if (leg->sign == SIFT_SIGN_REALTIME)
		ok = sift_vec_push(&throttling->all, part);
	else if (throttling->watched_ns && throttling->watched_ns <= leg->start_ns && cgroup)
		ok = look_up_memos(throttling, part);
	else if (!leg->task->is_kernel && throttling->can_tell)
		ok = infer(throttling, part);
	return ok ? 0 : sift_no_memory(pass->err);
}

static int finish(void *state, struct sift_pass *pass)
{
	struct sift_throttling *throttling = state;

	if (!sift_quota_timers_judge(&throttling->timers, &throttling->all))
		return sift_no_memory(pass->err);
	sift_vec_sort(&throttling->all, compare_parts);
	return 0;
}

const struct sift_throttle *sift_throttle_after(const struct sift_throttling *throttling,
                                                const struct sift_task *task, uint64_t time)
{
	size_t low = 0, high = throttling->all.len;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct sift_throttle *throttle = &throttling->all.at[middle];

		if (throttle->leg.task == task ? throttle->end_ns > time
		                               : throttle->leg.task->index > task->index)
			high = middle;
		else
			low = middle + 1;
	}
	return low < throttling->all.len && throttling->all.at[low].leg.task == task
	               ? &throttling->all.at[low]
	               : NULL;
}

static int require(const struct sift_header *header, struct sift_error *err)
{
	return sift_require_bound(bindings, 1, header, "record --why", err) ? 0 : -1;
}

/* It listens to switches first, so that a peer which hands over the CPU is known by the end of the leg. */
static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct sift_throttling *throttling = state;

	throttling->binder.bindings = bindings;
	sift_sched_listen(pass, SIFT_SCHED_SWITCH, take_switch, state);
	sift_signs_watch(pass, take_leg, state);
	return sift_pass_use_symbols(pass);
}

static void free_state(void *state)
{
	struct sift_throttling *throttling = state;

	sift_vec_free(&throttling->all);
	sift_binder_free(&throttling->binder);
	sift_quota_timers_free(&throttling->timers);
	sift_map_free(&throttling->functions);
	sift_keyed_free(&throttling->peers);
	sift_vec_each(cpu, &throttling->cpus) {
		sift_vec_free(&cpu->open);
		sift_vec_free(&cpu->ended);
	}
	sift_vec_free(&throttling->cpus);
	sift_vec_free(&throttling->found);
}

const struct sift_analysis sift_throttling_analysis = {
	.size = sizeof(struct sift_throttling),
	SIFT_NEEDS(&sift_signs_analysis),
	.is_restartable = true,
	.require = require,
	.start = start,
	.take_event = take_event,
	.finish = finish,
	.free = free_state,
};
