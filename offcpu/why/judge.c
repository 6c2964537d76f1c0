#include "offcpu/why/judge.h"

#include "decode/spans/interrupts.h"

typedef struct sift_verdict_of_sleep verdict;

static verdict cause(enum sift_why why, enum sift_evidence evidence, const char *detail)
{
	return (verdict){ .detail = detail, .cause = why, .evidence = evidence };
}

static verdict unknown(enum sift_evidence lack)
{
	return cause(SIFT_WHY_UNKNOWN, lack, NULL);
}

/* With no @task, it is the waker. */
static verdict link_to(const struct sift_task *task, enum sift_link link)
{
	return (verdict){ .task = task, .link = link };
}

static bool is_called(const struct sift_task *task, const char *start)
{
	return task->comm && sift_starts_with(task->comm, start);
}

bool sift_task_is_relay(const struct sift_task *task)
{
	return task->comm && (*task->comm == 'k' || task->is_kernel) &&
	       (is_called(task, "kworker/") || is_called(task, "ksoftirqd/") || is_called(task, "ktimers/") ||
	        is_called(task, "irq/") || is_called(task, "napi/"));
}

static bool waits_for_disk(const struct sift_case *facts)
{
	return (facts->own.bits & (SIFT_CLUE_IO | SIFT_CLUE_REMOTE_IO)) == SIFT_CLUE_IO;
}

/* Only a frozen task sleeps, and does not stop, while it takes a signal. */
static bool is_frozen(const struct sift_case *facts)
{
	return facts->own.bits & SIFT_CLUE_FROZEN ||
	       (facts->own.bits & SIFT_CLUE_TAKES_SIGNAL && facts->wait->state == 'S' && !facts->own.link &&
	        (facts->waker.bits & SIFT_CLUE_FREEZER || !facts->wait->waker_stack.path));
}

/* What holds however it was woken. Its cause is none if there is nothing of the kind. */
static verdict by_state(const struct sift_case *facts)
{
	const struct sift_wait *wait = facts->wait;
	verdict stopped = { wait->readying.waker, .cause = SIFT_WHY_STOPPED, .evidence = SIFT_BY_RESUMPTION };

	if (wait->state == 'T' && facts->stopper)
		return (verdict){ facts->stopper, "signal", .cause = SIFT_WHY_STOPPED,
			          .evidence = SIFT_BY_STOP_SIGNAL };
	if (wait->state == 'T' || (!wait->state && facts->waker.bits & SIFT_CLUE_CONTINUES))
		stopped.detail = "signal";
	else if (wait->state == 't')
		stopped.detail = "debugger";
	else if (is_frozen(facts))
		stopped.detail = "freezer";
	if (stopped.detail)
		return stopped;
	if (facts->in_reclaim)
		return cause(SIFT_WHY_MEMORY, SIFT_BY_RECLAIM_EVENTS, NULL);
	return cause(facts->own.bits & SIFT_CLUE_RECLAIM ? SIFT_WHY_MEMORY : SIFT_WHY_NONE, SIFT_BY_OWN_STACK,
	             NULL);
}

/* For when the wakeup says nothing of what was waited for. */
static verdict by_own_stack(const struct sift_case *facts, enum sift_evidence lack)
{
	if (waits_for_disk(facts))
		return cause(SIFT_WHY_DISK, SIFT_BY_OWN_STACK, NULL);
	if (facts->own.bits & SIFT_CLUE_NANOSLEEP)
		return cause(SIFT_WHY_TIMER, SIFT_BY_OWN_STACK, NULL);
	return unknown(lack);
}

/* A signal ends any sleep, but only some are waits for one. */
static verdict by_signal(const struct sift_case *facts)
{
	enum sift_link link = facts->own.link;

	if (facts->waker.bits & SIFT_CLUE_KILLS)
		return by_own_stack(facts, SIFT_LACKS_PURPOSE);
	/* If SIGCHLD has a handler, as in a shell, it is what ends a wait for a child. */
	if (link == SIFT_LINK_CHILD && facts->waker.link == SIFT_LINK_CHILD)
		return link_to(NULL, link);
	if (link != SIFT_LINK_SIGNAL && link != SIFT_LINK_POLL)
		return by_own_stack(facts, SIFT_LACKS_PURPOSE);
	return link_to(NULL, facts->waker.link == SIFT_LINK_CHILD ? SIFT_LINK_CHILD : SIFT_LINK_SIGNAL);
}

static enum sift_link kind_of_link(const struct sift_case *facts)
{
	enum sift_link own = facts->own.link, waker = facts->waker.link;

	if (facts->wait->kind == SIFT_WAIT_FIRST)
		return SIFT_LINK_FORK;
	/* To join a thread is to wait on a futex that its exit wakes. */
	if (waker == SIFT_LINK_CHILD && (own == SIFT_LINK_FUTEX || own == SIFT_LINK_CONDITION))
		return waker;
	if (facts->lock)
		return facts->lock;
	if (own == SIFT_LINK_FUTEX &&
	    (waker == SIFT_LINK_LOCK || sift_calls_are_of_mutex(facts->own, facts->waker)))
		return SIFT_LINK_LOCK;
	return (!own || own == SIFT_LINK_POLL) && waker ? waker : own;
}

/* A relay may have done any number of things for others. Only since it was last set going is the time its. */
static verdict by_relay(struct sift_case *facts)
{
	bool ends_io = facts->context->device || facts->waker.bits & SIFT_CLUE_ENDS_IO;
	struct sift_relay relay = facts->relay;

	facts->relay.task = NULL;
	if (ends_io && waits_for_disk(facts) &&
	    (relay.origin.cause != SIFT_WHY_DISK || facts->context->device))
		return cause(SIFT_WHY_DISK, facts->context->device ? SIFT_BY_COMPLETION : SIFT_BY_WAKER_STACK,
		             facts->context->device);
	if (facts->waker.bits & SIFT_CLUE_PACKET && relay.origin.cause == SIFT_WHY_DEVICE)
		relay.origin = cause(SIFT_WHY_NETWORK, SIFT_BY_WAKER_STACK, NULL);
	/* A worker is shared, so another task's request may have been what woke it. */
	if (waits_for_disk(facts) && relay.origin.cause != SIFT_WHY_DISK &&
	    relay.origin.cause != SIFT_WHY_DEVICE && relay.origin.cause != SIFT_WHY_NETWORK)
		return cause(SIFT_WHY_DISK, SIFT_BY_OWN_STACK, NULL);
	facts->relay = relay;
	return relay.origin;
}

static verdict by_task(struct sift_case *facts)
{
	bool is_signal =
		(facts->waker.bits & (SIFT_CLUE_SIGNALS | SIFT_CLUE_WAKES_POLL)) == SIFT_CLUE_SIGNALS;
	enum sift_link link = kind_of_link(facts);

	if (facts->relay.task && !is_signal && !sift_link_is_lock(link) && link != SIFT_LINK_FORK)
		return by_relay(facts);
	facts->relay.task = NULL;
	if (is_signal || facts->own.bits & SIFT_CLUE_NANOSLEEP)
		return by_signal(facts);
	if (waits_for_disk(facts) && facts->waker.bits & SIFT_CLUE_ENDS_IO)
		return cause(SIFT_WHY_DISK, SIFT_BY_WAKER_STACK, facts->context->device);
	return link_to(NULL, link);
}

/* A packet to this machine is delivered within its sender's own call, unless ksoftirqd has to take over. */
static verdict by_packet(struct sift_case *facts)
{
	const struct sift_packet_source *packet = &facts->context->packet;
	const struct sift_task *current = facts->current;

	if (packet->kind == SIFT_PACKET_LOCAL) {
		if (current && current != packet->sender && sift_task_is_relay(current))
			facts->relay = (struct sift_relay){ .task = current, .since_ns = packet->sent_ns };
		return link_to(packet->sender, SIFT_LINK_SOCKET);
	}
	if (packet->kind == SIFT_PACKET_OUTSIDE)
		return cause(SIFT_WHY_NETWORK, SIFT_BY_RAISE, NULL);
	if ((facts->waker.bits & (SIFT_CLUE_PACKET | SIFT_CLUE_BACKLOG)) == SIFT_CLUE_PACKET)
		return cause(SIFT_WHY_NETWORK, SIFT_BY_WAKER_STACK, NULL);
	if (packet->kind == SIFT_PACKET_TIMED && facts->waker.bits & SIFT_CLUE_BACKLOG)
		return cause(SIFT_WHY_TIMER, SIFT_BY_TIMED_PACKET,
		             "a local packet that was held back or sent again");
	if (!packet->kind && facts->wait->waker_stack.is_in_send && current && !current->is_kernel)
		return link_to(current, SIFT_LINK_SOCKET);
	return unknown(SIFT_LACKS_SENDER);
}

static bool is_interrupt(const struct sift_wake_context *context, const char *part)
{
	return context->interrupt && context->interrupt_kind != sift_work_kind &&
	       strcasestr(context->interrupt, part);
}

/* Without its stack, a sleep that cannot be interrupted may be for memory or a device, with the timer as a
 * guard. */
static verdict by_timer(const struct sift_case *facts)
{
	const struct sift_wake_context *context = facts->context;

	if (waits_for_disk(facts))
		return cause(SIFT_WHY_DISK, SIFT_BY_OWN_STACK, NULL);
	if (facts->wait->state == 'D' && !facts->own.is_read)
		return unknown(SIFT_LACKS_INTERRUPT);
	if (context->in_timer)
		return cause(SIFT_WHY_TIMER, SIFT_BY_EXPIRY, NULL);
	return cause(SIFT_WHY_TIMER,
	             facts->waker.bits & SIFT_CLUE_TIMER ? SIFT_BY_WAKER_STACK : SIFT_BY_WAKING_INTERRUPT,
	             NULL);
}

/* What happened inside the interrupt counts for more than which it was: a timer may complete a request. */
static verdict by_interrupt(struct sift_case *facts)
{
	const struct sift_wake_context *context = facts->context;
	uint16_t clues = facts->waker.bits | facts->timer.bits;
	bool is_deep = facts->wait->state == 'D';

	if (clues & SIFT_CLUE_OWN_TIMER)
		return by_timer(facts);
	if (context->completion_is_sure || (context->device && (is_deep || clues & SIFT_CLUE_ENDS_IO)))
		return cause(SIFT_WHY_DISK, SIFT_BY_COMPLETION, context->device);
	if (clues & SIFT_CLUE_ENDS_IO)
		return cause(SIFT_WHY_DISK, SIFT_BY_WAKER_STACK, NULL);
	if (context->interrupt_kind == sift_softirq_kind && is_interrupt(context, "BLOCK"))
		return cause(SIFT_WHY_DISK, SIFT_BY_WAKING_INTERRUPT, NULL);
	if (clues & SIFT_CLUE_PACKET || context->packet.kind || is_interrupt(context, "NET_RX"))
		return by_packet(facts);
	if (clues & SIFT_CLUE_TIMER || context->in_timer || is_interrupt(context, "timer"))
		return by_timer(facts);
	/* It may be a disk's, unless the waker's stack would have shown that. */
	if (!context->interrupt || (is_deep && !facts->waker.is_read))
		return by_own_stack(facts, SIFT_LACKS_INTERRUPT);
	return cause(SIFT_WHY_DEVICE, SIFT_BY_WAKING_INTERRUPT, context->interrupt);
}

struct sift_verdict_of_sleep sift_judge_sleep(struct sift_case *facts)
{
	const struct sift_wait *wait = facts->wait;
	verdict settled = by_state(facts);

	if (wait->readying.waker && !settled.cause && wait->kind != SIFT_WAIT_ACROSS_GAP)
		return by_task(facts);
	facts->relay.task = NULL;
	if (wait->kind == SIFT_WAIT_ACROSS_GAP)
		return unknown(SIFT_LACKS_SWITCHES);
	if (wait->state == 'R')
		return unknown(SIFT_LACKS_HOLDER);
	/* Some of it was a delay, and nothing says how much. */
	if (!wait->readying.time && !sift_wait_is_unended(wait))
		return unknown(SIFT_LACKS_WAKEUP);
	if (settled.cause)
		return settled;
	if (!wait->readying.waker_kind)
		return by_own_stack(facts, wait->readying.time ? SIFT_LACKS_WAKEUP : SIFT_LACKS_END);
	return by_interrupt(facts);
}
