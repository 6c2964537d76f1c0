#include "offcpu/why/delay.h"

/* A throttle that is shorter is too rare to cast doubt on a delay. */
#define LEAST_DOUBTED_NS SIFT_MS

struct walk {
	struct sift_history *history;
	const struct sift_task *task;
	const char *cgroup;
	enum sift_suspicion suspicion; /* if the recording cannot tell why a task is passed over */
	sift_delay_visitor *visit;
	void *context;
	struct sift_delay_part part; /* its start is how far the walk has come */
};

static inline bool give(struct walk *walk, enum sift_why cause, enum sift_evidence evidence,
                        uint64_t until_ns)
{
	struct sift_delay_part *part = &walk->part;

	if (part->start_ns >= until_ns)
		return true;
	part->end_ns = until_ns;
	part->cause = cause;
	part->evidence = evidence;
	if (!walk->visit(walk->context, part))
		return false;
	*part = (struct sift_delay_part){ .start_ns = until_ns, .cpu = part->cpu, .prio = SIFT_NO_PRIO };
	return true;
}

/* No quota explains the time of a real-time task, or of one that it would have held back too. */
static bool is_beyond_doubt(const struct walk *walk, const struct sift_task *holder,
                            struct sift_past_stay stay, uint64_t stay_start_ns)
{
	if (walk->suspicion == SIFT_SUSPECT_LONG_STAYS &&
	    (!holder || stay.end_ns - stay_start_ns < SIFT_EQUAL_NS))
		return true;
	return holder && (sift_prio_is_realtime(stay.prio) ||
	                  sift_shares_quota(walk->task, walk->cgroup, holder,
	                                    sift_history_cgroup(walk->history, holder, stay.end_ns)));
}

static inline bool give_stay(struct walk *walk, struct sift_past_stay stay, uint64_t stay_start_ns,
                             uint64_t until_ns)
{
	const struct sift_task *holder =
		stay.holder >= SIFT_FIRST_HOLDER
			? walk->history->pass->tasks.all.at[stay.holder - SIFT_FIRST_HOLDER]
			: NULL;

	until_ns = sift_min(stay.end_ns, until_ns);
	if (walk->part.start_ns >= until_ns)
		return true;
	if (stay.holder == SIFT_HOLDER_UNKNOWN)
		return give(walk, SIFT_WHY_UNKNOWN, SIFT_LACKS_HOLDER, until_ns);
	if (walk->suspicion && !is_beyond_doubt(walk, holder, stay, stay_start_ns))
		return give(walk, SIFT_WHY_UNKNOWN, SIFT_LACKS_TIMERS, until_ns);
	/* It was woken on its way to sleep, or its own switch-out is still under way. */
	if (!holder || holder == walk->task)
		return give(walk, SIFT_WHY_WAKEUP, SIFT_BY_SWITCH_EVENTS, until_ns);
	walk->part.culprit = holder;
	walk->part.prio = stay.prio;
	return give(walk, SIFT_WHY_CPU, SIFT_BY_SWITCH_EVENTS, until_ns);
}

static bool give_holders(struct walk *walk, uint64_t until_ns)
{
	struct sift_log_store *store = &walk->history->store;
	const struct sift_cpu_history *cpu = sift_history_cpu(walk->history, walk->part.cpu);

	if (walk->part.start_ns >= until_ns)
		return true;
	if (!give_stay(walk, cpu->first, walk->history->first_ns, until_ns))
		return false;
	for (size_t i = sift_log_after(store, &cpu->stays, struct sift_past_stay, walk->part.start_ns);
	     i < cpu->stays.len && walk->part.start_ns < until_ns; i++) {
		uint64_t start_ns =
			i && walk->suspicion
				? sift_log_at(store, &cpu->stays, struct sift_past_stay, i - 1).end_ns
				: 0;

		if (!give_stay(walk, sift_log_at(store, &cpu->stays, struct sift_past_stay, i), start_ns,
		               until_ns))
			return false;
	}
	return give(walk, SIFT_WHY_UNKNOWN, SIFT_LACKS_HOLDER, until_ns);
}

static bool give_leg(struct walk *walk, uint64_t until_ns)
{
	static const uint8_t evidence[] = {
		[SIFT_THROTTLE_POSSIBLE] = SIFT_LACKS_QUOTA,
		[SIFT_THROTTLE_INFERRED] = SIFT_BY_QUOTA_TIMER,
		[SIFT_THROTTLE_REALTIME] = SIFT_BY_GIVING_WAY,
		[SIFT_THROTTLE_RECORDED] = SIFT_BY_THROTTLE_MEMOS,
	};
	const struct sift_throttling *throttling = walk->history->throttling;
	const struct sift_throttle *throttle;

	while (throttling && walk->part.start_ns < until_ns &&
	       (throttle = sift_throttle_after(throttling, walk->task, walk->part.start_ns)) &&
	       throttle->start_ns < until_ns) {
		if (!give_holders(walk, throttle->start_ns))
			return false;
		walk->part.quota = throttle->proof == SIFT_THROTTLE_POSSIBLE ? NULL : throttle->quota;
		if (!give(walk,
		          throttle->proof == SIFT_THROTTLE_POSSIBLE ? SIFT_WHY_UNKNOWN : SIFT_WHY_THROTTLED,
		          evidence[throttle->proof], sift_min(throttle->end_ns, until_ns)))
			return false;
	}
	return give_holders(walk, until_ns);
}

/* Sets *@first and *@end to the indexes of the moves within the delay. Gives the CPU that they lead to. */
static int32_t find_moves(struct sift_history *history, const struct sift_log *moves,
                          const struct sift_past_wait *wait, size_t *first, size_t *end)
{
	*first = *end = sift_log_after(&history->store, moves, struct sift_past_mark, wait->woken_ns - 1);
	while (*end < moves->len &&
	       sift_log_at(&history->store, moves, struct sift_past_mark, *end).time <= wait->end_ns)
		++*end;
	if (*first == *end)
		return sift_past_cpu(wait->queued_cpu);
	return (int32_t)sift_log_at(&history->store, moves, struct sift_past_mark, *end - 1).value;
}

/* If no event tells when it moved, the rest of the delay is put down to the CPU that it got. */
bool sift_delay_walk(struct sift_history *history, struct sift_stretch window,
                     const struct sift_past_wait *wait, sift_delay_visitor *visit, void *context)
{
	const struct sift_log *moves = &sift_history_of(history, window.task)->migrations;
	struct walk walk = { history, window.task, .visit = visit, .context = context,
		             .part = { window.start_ns, .cpu = sift_past_cpu(wait->queued_cpu),
		                       .prio = SIFT_NO_PRIO } };
	size_t first, end;

	if (wait->end_ns - wait->woken_ns >= LEAST_DOUBTED_NS &&
	    !(history->throttling && history->throttling->can_tell)) {
		walk.cgroup = sift_history_cgroup(history, window.task, wait->end_ns - 1);
		walk.suspicion = sift_signs_suspect(history->signs, window.task, walk.cgroup);
	}
	for (find_moves(history, moves, wait, &first, &end); first < end; first++) {
		struct sift_past_mark move =
			sift_log_at(&history->store, moves, struct sift_past_mark, first);

		if (!give_leg(&walk, sift_min(move.time, window.end_ns)))
			return false;
		walk.part.cpu = (int32_t)move.value;
	}
	if (wait->cpu != SIFT_NO_CPU)
		walk.part.cpu = wait->cpu;
	return give_leg(&walk, window.end_ns);
}

uint32_t sift_delay_migrations(struct sift_history *history, const struct sift_task *task,
                               const struct sift_past_wait *wait)
{
	size_t first, end;
	int32_t cpu = find_moves(history, &sift_history_of(history, task)->migrations, wait, &first, &end);

	return end - first + (cpu >= 0 && wait->cpu != SIFT_NO_CPU && cpu != wait->cpu);
}

uint64_t sift_cpu_idle_ns(struct sift_history *history, int32_t cpu, uint64_t start_ns, uint64_t end_ns)
{
	const struct sift_cpu_history *known = &history->cpus.at[cpu];
	struct sift_past_stay stay = known->first;
	uint64_t idle_ns = 0;

	for (size_t i = sift_log_after(&history->store, &known->stays, struct sift_past_stay, start_ns);;
	     i++) {
		uint64_t until_ns = sift_max(sift_min(stay.end_ns, end_ns), start_ns);

		idle_ns += stay.holder == SIFT_HOLDER_IDLE ? until_ns - start_ns : 0;
		start_ns = until_ns;
		if (start_ns >= end_ns || i == known->stays.len)
			return idle_ns;
		stay = sift_log_at(&history->store, &known->stays, struct sift_past_stay, i);
	}
}
