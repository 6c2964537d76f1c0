#include "offcpu/why/sleeps.h"

#include "offcpu/locks/locks.h"

struct sift_sleeper {
	bool has_wakeup; /* or else that is all zeros */
	struct wakeup {
		struct sift_wake_context context;
		const struct sift_task *current;
		struct sift_relay relay;
		const struct sift_log *releases;
		enum sift_link lock;
	} wakeup;
	struct sift_relay as_relay;
	struct sift_relay killer;     /* the thread whose exit is taking it along, if any */
	const struct sift_task *peer; /* whose packet last woke it; or NULL */
};

struct sift_numbered_sleep {
	struct sift_sleep sleep;
	uint32_t index;
};

static void fail(struct sift_sleeps *sleeps)
{
	sleeps->handoffs.store->failed = sift_no_memory(sleeps->pass->err);
}

static inline struct sift_sleeper *sleeper_of(struct sift_sleeps *sleeps, const struct sift_task *task)
{
	if (sift_vec_extend(&sleeps->sleepers, task->index + (size_t)1))
		return &sleeps->sleepers.at[task->index];
	fail(sleeps);
	return NULL;
}

static void note_lock(struct sift_sleeps *sleeps, struct wakeup *wakeup, const struct sift_sched_step *step)
{
	struct sift_lane lane = { SIFT_LANE_TASK, step->task->index };
	const struct sift_open_span *open = sift_pairing_current(&sleeps->locks->pairing, lane);
	const struct sift_span *span = open ? &open->span : NULL;

	if (!span)
		return;
	if (span->labels[SIFT_LOCK_PURPOSE] != sift_purpose_lock) {
		wakeup->lock = span->is_idle ? SIFT_LINK_CONDITION : 0;
		return;
	}
	wakeup->lock = span->scope ? SIFT_LINK_LOCK : SIFT_LINK_KERNEL_LOCK;
	wakeup->releases = sift_handoffs_release(&sleeps->handoffs, span, step->waker, step->event->time);
}

/* Of several packets, the one that woke a task is the answer from the peer that it had asked. */
static void note_packet(struct sift_sleeps *sleeps, struct sift_sleeper *sleeper,
                        const struct sift_task *task)
{
	struct sift_packet_source *packet = &sleeper->wakeup.context.packet;

	if (packet->kind == SIFT_PACKET_QUEUED && packet->sender->index < sleeps->sleepers.len &&
	    sleeps->sleepers.at[packet->sender->index].peer == task)
		packet->kind = SIFT_PACKET_LOCAL;
	if (packet->kind == SIFT_PACKET_LOCAL)
		sleeper->peer = packet->sender;
}

void sift_sleeps_take_wakeup(struct sift_sleeps *sleeps, const struct sift_sched_step *step)
{
	bool by_task = step->woken_by == SIFT_WAKER_TASK && step->waker;
	const struct sift_relay *relay;
	struct sift_sleeper *sleeper;
	enum sift_waker_kind kind;

	if (!step->woken_by || (by_task && !sleeper_of(sleeps, step->waker)) ||
	    !(sleeper = sleeper_of(sleeps, step->task)))
		return;
	relay = by_task ? &sleeps->sleepers.at[step->waker->index].as_relay : NULL;
	if (by_task)
		sift_handoffs_note_wakeup(&sleeps->handoffs, step->waker, step->task);
	sleeper->has_wakeup = sleeps->contexts || sleeps->locks || (relay && relay->task) ||
	                      step->woken_by == SIFT_WAKER_SOFTIRQ;
	if (!sleeper->has_wakeup)
		return;
	sleeper->wakeup = (struct wakeup){ .relay = relay ? *relay : (struct sift_relay){ 0 } };
	if (sleeps->contexts)
		sleeper->wakeup.context = sift_wake_context_of(sleeps->contexts, !by_task);
	if (by_task && sleeps->locks)
		note_lock(sleeps, &sleeper->wakeup, step);
	if (step->woken_by != SIFT_WAKER_SOFTIRQ)
		return;
	note_packet(sleeps, sleeper, step->task);
	if (!(sleeper->wakeup.current = sift_sched_context(sleeps->sched, step->event, &kind)))
		fail(sleeps);
	else if (sleeper->wakeup.current->tid <= 0)
		sleeper->wakeup.current = NULL;
}

static uint32_t intern(struct sift_sleeps *sleeps, const struct sift_sleep *sleep)
{
	uint64_t hash = sift_keyed_hash(sleep, sizeof *sleep);
	struct sift_numbered_sleep **recent =
		&sleeps->recent[sift_hash_top_bits(hash, SIFT_RECENT_SLEEP_BITS)];
	size_t count = sleeps->known.all.len;

	if (*recent && !memcmp(&(*recent)->sleep, sleep, sizeof *sleep))
		return (*recent)->index;
	if (!(*recent = sift_keyed_get(&sleeps->known, sleep, sizeof *sleep, sizeof **recent))) {
		fail(sleeps);
		return 0;
	}
	if (sleeps->known.all.len > count)
		(*recent)->index = count;
	return (*recent)->index;
}

/* Before the trace, its state was not seen. */
static bool waits_for_work(const struct sift_wait *wait)
{
	return wait->state == 'I' || ((wait->state == 'S' || wait->state == 'P' || !wait->state) &&
	                              (wait->task->is_kernel || sift_task_is_relay(wait->task)));
}

/* A parent is woken by the last thread of its child to die, but waited for the one that called exit(). */
static void follow_exit(struct sift_sleeps *sleeps, struct sift_sleeper *sleeper, struct sift_case *facts,
                        struct sift_verdict_of_sleep *verdict)
{
	const struct sift_wait *wait = facts->wait;
	const struct sift_task *waker = wait->readying.waker;
	struct sift_relay killer;

	if (waker && facts->waker.bits & SIFT_CLUE_KILLS && waker->pid == wait->task->pid)
		sleeper->killer = (struct sift_relay){ .task = waker, .since_ns = wait->readying.time };
	else if (wait->state != 'D' && wait->state != 'R')
		sleeper->killer.task = NULL;
	if (!waker || verdict->cause || verdict->task || waker->pid == wait->task->pid ||
	    waker->index >= sleeps->sleepers.len || !(killer = sleeps->sleepers.at[waker->index].killer).task)
		return;
	verdict->task = killer.task;
	facts->relay = (struct sift_relay){ .task = waker, .since_ns = killer.since_ns };
}

static void judge(struct sift_sleeps *sleeps, struct sift_sleeper *sleeper, const struct sift_wait *wait,
                  struct sift_sleep *sleep, uint64_t *relay_ns)
{
	static const struct wakeup none;
	const struct wakeup *wakeup =
		sleeper->has_wakeup && wait->readying.waker_kind ? &sleeper->wakeup : &none;
	struct sift_resolver *resolver = sleeps->pass->stack.resolver;
	struct sift_case facts = {
		wait,
		sift_clues_of(&sleeps->book, resolver, wait->stack.path),
		sift_clues_of(&sleeps->book, resolver, wait->waker_stack.path),
		sift_clues_of_function(&sleeps->book, wakeup->context.timer_function),
		&wakeup->context,
		wakeup->current,
		wait->state == 'T' ? sift_stopper_of(sleeps->activity, wait->task) : NULL,
		sift_task_is_reclaiming(sleeps->activity, wait->task),
		wakeup->lock,
		wakeup->relay,
	};
	bool is_on_lock;

	sleep->verdict = sift_judge_sleep(&facts);
	follow_exit(sleeps, sleeper, &facts, &sleep->verdict);
	sleep->relay = facts.relay.task;
	/* A server polls for work, and any child's exit interrupts that. */
	sleep->is_idle |= facts.own.link == SIFT_LINK_POLL && sleep->verdict.link == SIFT_LINK_CHILD;
	*relay_ns = facts.relay.task
	                    ? wait->readying.time - sift_min(facts.relay.since_ns, wait->readying.time)
	                    : 0;
	is_on_lock = !sleep->verdict.cause && !sleep->relay && sift_link_is_lock(sleep->verdict.link);
	sleep->releases = sift_handoffs_note_sleep(&sleeps->handoffs, wait,
	                                           is_on_lock && sleep->verdict.link == SIFT_LINK_LOCK &&
	                                                   !wakeup->releases);
	if (is_on_lock && wakeup->releases)
		sleep->releases = wakeup->releases;
	if (sleeps->book.failed)
		fail(sleeps);
}

static void note_origin(struct sift_sleeper *sleeper, const struct sift_wait *wait,
                        const struct sift_sleep *sleep, uint64_t relay_ns)
{
	sleeper->as_relay = (struct sift_relay){ wait->readying.time ? wait->task : NULL,
		                                 wait->readying.time - relay_ns, sleep->verdict };
	if (!sleep->verdict.cause && !sleep->verdict.task)
		sleeper->as_relay.origin.task = wait->readying.waker;
}

uint32_t sift_sleeps_take_wait(struct sift_sleeps *sleeps, const struct sift_wait *wait, uint64_t *relay_ns)
{
	struct sift_sleeper *sleeper = sleeper_of(sleeps, wait->task);
	struct sift_sleep sleep = {
		.stack = wait->stack.path,
		.waker_stack = wait->waker_stack.path,
		.prio = (int16_t)(wait->prio >= INT16_MIN && wait->prio <= INT16_MAX ? wait->prio
		                                                                     : INT16_MIN),
		.kind = wait->kind,
		.concern = wait->concern,
		.readied_by = wait->readying.cause,
		.waker_kind = wait->readying.waker_kind,
		.state = wait->state,
		.is_idle = wait->is_idle,
	};

	*relay_ns = 0;
	if (!sleeper)
		return 0;
	if (wait->kind == SIFT_WAIT_WHOLE && wait->readying.time == wait->start_ns &&
	    !wait->readying.waker_kind)
		return intern(sleeps, &sleep);
	judge(sleeps, sleeper, wait, &sleep, relay_ns);
	if (wait->kind != SIFT_WAIT_FIRST && waits_for_work(wait)) {
		sleep.is_idle = true;
		if (sift_task_is_relay(wait->task))
			note_origin(sleeper, wait, &sleep, *relay_ns);
	}
	return intern(sleeps, &sleep);
}

void sift_sleeps_free(struct sift_sleeps *sleeps)
{
	sift_handoffs_free(&sleeps->handoffs);
	sift_keyed_free(&sleeps->known);
	sift_clue_book_free(&sleeps->book);
	sift_vec_free(&sleeps->sleepers);
}
