/* A cause, with how it is known; and the links through which one task waits for another. */
#pragma once

#include "offcpu/cause.h"

enum sift_evidence {
	SIFT_BY_SWITCH_EVENTS,
	SIFT_BY_INTERRUPT_EVENTS,
	SIFT_BY_COMPLETION,
	SIFT_BY_EXPIRY,
	SIFT_BY_WAKING_INTERRUPT,
	SIFT_BY_RAISE,
	SIFT_BY_TIMED_PACKET,
	SIFT_BY_OWN_STACK,
	SIFT_BY_WAKER_STACK,
	SIFT_BY_STOP_SIGNAL,
	SIFT_BY_RESUMPTION,
	SIFT_BY_RECLAIM_EVENTS,
	SIFT_BY_SAMPLES,
	SIFT_BY_QUOTA_TIMER,
	SIFT_BY_GIVING_WAY,
	SIFT_BY_THROTTLE_MEMOS,

	/* The rest go with the cause `unknown`, and say what is lacking. */
	SIFT_LACKS_TRACE,
	SIFT_LACKS_LIFE,
	SIFT_LACKS_SWITCHES,
	SIFT_LACKS_WAKEUP,
	SIFT_LACKS_END,
	SIFT_LACKS_INTERRUPT,
	SIFT_LACKS_SENDER,
	SIFT_LACKS_PURPOSE,
	SIFT_LACKS_OWNER,
	SIFT_LACKS_HOLDER,
	SIFT_LACKS_TIMERS,
	SIFT_LACKS_QUOTA,
	SIFT_LACKS_DEPTH,
};

enum sift_link {
	SIFT_LINK_WAKEUP, /* of no known kind */
	SIFT_LINK_LOCK,
	SIFT_LINK_KERNEL_LOCK,
	SIFT_LINK_FILE_LOCK,
	SIFT_LINK_FUTEX,
	SIFT_LINK_CONDITION,
	SIFT_LINK_PIPE,
	SIFT_LINK_SOCKET,
	SIFT_LINK_EVENTFD,
	SIFT_LINK_POLL,
	SIFT_LINK_SIGNAL,
	SIFT_LINK_CHILD,
	SIFT_LINK_FORK,
	SIFT_LINK_WORKER,
	SIFT_LINKS,
};

/* What a sleep comes down to. It has no padding. */
struct sift_verdict_of_sleep {
	/* With a link, the task whose time it is, if that is not the waker. Otherwise the culprit; or NULL.
	 */
	const struct sift_task *task;
	const char *detail; /* may be NULL */
	uint16_t cause;     /* an enum sift_why; none for a link */
	uint16_t evidence;  /* an enum sift_evidence */
	uint32_t link;      /* an enum sift_link */
};

static inline bool sift_link_is_lock(enum sift_link link)
{
	return link >= SIFT_LINK_LOCK && link <= SIFT_LINK_FILE_LOCK;
}

/* Whether the task is known to have been runnable, so that the time did harm, though its cause is unknown. */
static inline bool sift_lack_is_in_delay(enum sift_evidence evidence)
{
	return evidence >= SIFT_LACKS_HOLDER && evidence <= SIFT_LACKS_QUOTA;
}

const char *sift_link_name(enum sift_link link);
/* "the sleeper's stack". For a lack, what the recording does show. */
const char *sift_evidence_words(enum sift_evidence evidence);
/* What is missing, and what to record; NULL unless it is a lack. */
const char *sift_lack_words(enum sift_evidence evidence);
