#include "tools/record/recorder/triggers.h"

#include <inttypes.h>

#include "reader/base/clock.h"
#include "tools/record/host/cgroups.h"

/* A dump goes on for this long after the end of its stall, and waits this long for that end. */
#define AFTER_NS (100 * SIFT_MS)
#define PATIENCE_NS (10 * SIFT_SECOND)

/* After so many dumps that followed another with no calm between, it is a storm. The gaps then double. */
#define MOST_BACK_TO_BACK 2
#define CALM_NS SIFT_SECOND
#define FIRST_STORM_GAP_NS (10 * SIFT_SECOND)
#define LAST_STORM_GAP_NS (600 * SIFT_SECOND)
/* In any case only so many come in a row, and then one in each period. */
#define BURST 10
#define PERIOD_NS (30 * SIFT_SECOND)

#define POLL_NS (40 * SIFT_MS)
#define CGROUPS_NS SIFT_SECOND

static bool is_same(const struct sift_bpf_stall *a, const struct sift_bpf_stall *b)
{
	return a->tid == b->tid && a->start_ns == b->start_ns;
}

static void keep_longer(struct sift_triggers *triggers, const struct sift_bpf_stall *other)
{
	const struct sift_bpf_stall *stall = &triggers->stall;
	uint64_t now = sift_clock_ns(CLOCK_MONOTONIC);

	if ((other->end_ns ? other->end_ns : now) - other->start_ns >
	    (stall->end_ns ? stall->end_ns : now) - stall->start_ns)
		triggers->stall = *other;
}

static void take_end(struct sift_triggers *triggers, const struct sift_bpf_stall *stall)
{
	if (is_same(&triggers->stall, stall))
		triggers->stall.end_ns = stall->end_ns;
	for (size_t i = triggers->open_count; i--;) {
		if (is_same(&triggers->open[i], stall)) {
			triggers->open[i] = triggers->open[--triggers->open_count];
			triggers->ended_ns = sift_max(triggers->ended_ns, stall->end_ns);
			keep_longer(triggers, stall);
		}
	}
}

static void fire(struct sift_triggers *triggers, const struct sift_bpf_stall *stall)
{
	triggers->state = SIFT_TRIGGERS_FIRED;
	triggers->fired_ns = sift_clock_ns(CLOCK_MONOTONIC);
	triggers->back_to_back =
		triggers->fired_ns - triggers->stirred_ns < CALM_NS ? triggers->back_to_back + 1 : 0;
	triggers->stall = *stall;
	triggers->alarm.shared->is_muted = true;
}

/* One that ends just as it is listed is told of twice, in either order. */
static void take_stall(void *context, const struct sift_bpf_stall *stall)
{
	struct sift_triggers *triggers = context;

	if (stall->was_listed || is_same(&triggers->stall, stall)) {
		if (stall->end_ns)
			take_end(triggers, stall);
		if (triggers->state == SIFT_TRIGGERS_ARMED)
			triggers->alarm.shared->is_muted = false;
		return;
	}
	if (triggers->state == SIFT_TRIGGERS_ARMED)
		fire(triggers, stall);
	else
		triggers->shared++;
	if (triggers->state == SIFT_TRIGGERS_RESTING)
		return;
	keep_longer(triggers, stall);
	triggers->ended_ns = sift_max(triggers->ended_ns, stall->end_ns);
	if (!stall->end_ns && triggers->open_count < SIFT_MOST_OPEN_STALLS)
		triggers->open[triggers->open_count++] = *stall;
}

int sift_triggers_load(struct sift_triggers *triggers, const struct sift_values *conditions, bool is_dry_run,
                       struct sift_console *console, struct sift_error *err)
{
	struct sift_alarm *alarm = &triggers->alarm;
	struct sift_error refusal = { 0 };

	if (sift_conditions_parse(&alarm->conditions, conditions, err) < 0)
		return -1;
	sift_vec_each(limit, &alarm->conditions.limits)
		if (limit->folder && !sift_cgroup_id(limit->folder))
			sift_warn(console, "there is no cgroup %s; --dump-on will watch it if it appears",
			          limit->folder);
	alarm->take = take_stall;
	alarm->context = triggers;
	if (!alarm->conditions.all.len || is_dry_run || !sift_alarm_load(alarm, &refusal))
		return 0;
	if (refusal.code == SIFT_NO_MEMORY)
		return sift_no_memory(err);
	return sift_fail(err, SIFT_IO,
	                 "--dump-on cannot use BPF: %s; --overwrite --switch-output does without it, and "
	                 "dumps at SIGUSR2",
	                 refusal.text);
}

uint64_t sift_triggers_passed_over(const struct sift_triggers *triggers)
{
	return triggers->shared + (triggers->alarm.shared ? triggers->alarm.shared->passed_over : 0);
}

static void try_to_arm(struct sift_triggers *triggers, uint64_t now, bool has_room,
                       struct sift_console *console)
{
	uint64_t count = sift_triggers_passed_over(triggers), missed = count - triggers->at_dump;
	uint64_t gap_ns = sift_max(triggers->storm_gap_ns, FIRST_STORM_GAP_NS);
	bool is_stormy;

	if (count != triggers->at_look)
		triggers->stirred_ns = now;
	triggers->at_look = count;
	is_stormy = triggers->back_to_back >= MOST_BACK_TO_BACK && now - triggers->stirred_ns < CALM_NS;
	if (!has_room || triggers->spent_ns > now + (BURST - 1) * PERIOD_NS ||
	    (is_stormy && now - triggers->dumped_ns < gap_ns))
		return;
	triggers->storm_gap_ns = is_stormy ? sift_min(2 * gap_ns, LAST_STORM_GAP_NS) : 0;
	if (missed)
		sift_warn(console, "%" PRIu64 " stall%s came too soon after the last dump to get another",
		          missed, sift_plural(missed));
	triggers->state = SIFT_TRIGGERS_ARMED;
	triggers->alarm.shared->is_muted = false;
}

/* Deadlines are not polled during a rest, so a hang that begins then is found afterwards. */
bool sift_triggers_keep_up(struct sift_triggers *triggers, bool has_room, struct sift_console *console)
{
	struct sift_alarm *alarm = &triggers->alarm;
	uint64_t now = sift_clock_ns(CLOCK_MONOTONIC);

	if (!alarm->shared)
		return false;
	if (now - triggers->cgroups_ns >= CGROUPS_NS) {
		triggers->cgroups_ns = now;
		sift_alarm_follow_cgroups(alarm);
	}
	if (alarm->shared->lacks_slots && !triggers->has_warned) {
		triggers->has_warned = true;
		sift_warn(console,
		          "--dump-on watches over %d tasks; it notices the stalls of the others only when "
		          "they end",
		          SIFT_BPF_SLOTS);
	}
	if (triggers->state == SIFT_TRIGGERS_RESTING)
		try_to_arm(triggers, now, has_room, console);
	if (triggers->state != SIFT_TRIGGERS_RESTING && now - alarm->polled_ns >= POLL_NS)
		sift_alarm_poll(alarm);
	sift_alarm_drain(alarm);
	for (size_t i = 0; i < triggers->open_count; i++)
		keep_longer(triggers, &triggers->open[i]);
	return triggers->state == SIFT_TRIGGERS_FIRED;
}

bool sift_triggers_are_settled(const struct sift_triggers *triggers)
{
	uint64_t now = sift_clock_ns(CLOCK_MONOTONIC);

	return (!triggers->open_count && triggers->stall.end_ns && now >= triggers->ended_ns + AFTER_NS) ||
	       now - triggers->fired_ns >= PATIENCE_NS;
}

uint64_t sift_triggers_rest(struct sift_triggers *triggers)
{
	uint64_t now = sift_clock_ns(CLOCK_MONOTONIC), before = triggers->at_dump;

	triggers->state = SIFT_TRIGGERS_RESTING;
	triggers->open_count = 0;
	triggers->dumped_ns = triggers->stirred_ns = now;
	triggers->spent_ns = sift_max(triggers->spent_ns, now) + PERIOD_NS;
	triggers->at_dump = triggers->at_look = sift_triggers_passed_over(triggers);
	return triggers->at_dump - before;
}
