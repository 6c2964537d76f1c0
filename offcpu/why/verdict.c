#include "offcpu/why/verdict.h"

#define RECORD "record with `perfsift record --why`"

static const struct {
	const char *shown, *lacking;
} words[] = {
	[SIFT_BY_SWITCH_EVENTS] = { "the scheduler's switches", NULL },
	[SIFT_BY_INTERRUPT_EVENTS] = { "the interrupts' entries and exits", NULL },
	[SIFT_BY_COMPLETION] = { "a block request that completed just before the wakeup", NULL },
	[SIFT_BY_EXPIRY] = { "a wakeup from within a timer's function", NULL },
	[SIFT_BY_WAKING_INTERRUPT] = { "the interrupt that woke it", NULL },
	[SIFT_BY_RAISE] = { "a network softirq that no local sender raised", NULL },
	[SIFT_BY_TIMED_PACKET] = { "a network softirq that a timer raised, as for a delayed ACK", NULL },
	[SIFT_BY_OWN_STACK] = { "the sleeper's stack", NULL },
	[SIFT_BY_WAKER_STACK] = { "the waker's stack", NULL },
	[SIFT_BY_STOP_SIGNAL] = { "its state, and the signal that the culprit sent", NULL },
	[SIFT_BY_RESUMPTION] = { "its state and stack; the culprit is who let it go on", NULL },
	[SIFT_BY_RECLAIM_EVENTS] = { "the events of reclaim and compaction", NULL },
	[SIFT_BY_SAMPLES] = { "sampled stacks, so the length is an estimate", NULL },
	[SIFT_BY_QUOTA_TIMER] = { "being passed over until the timer of a quota, its cgroup's or one above, "
	                          "expired",
	                          NULL },
	[SIFT_BY_GIVING_WAY] = { "a real-time task that had to give way to ordinary ones", NULL },
	[SIFT_BY_THROTTLE_MEMOS] = { "the kernel's own throttling, which the recorder watched", NULL },
	[SIFT_LACKS_TRACE] = { "nothing", "the recording does not cover this time" },
	[SIFT_LACKS_LIFE] = { "nothing", "the recording shows no such thread at this time" },
	[SIFT_LACKS_SWITCHES] = { "a gap in the switches",
	                          "records are missing; record all CPUs, with a larger -m" },
	[SIFT_LACKS_WAKEUP] = { "a sleep", "its waker is not in the recording; " RECORD },
	[SIFT_LACKS_END] = { "a sleep", "the wait had not ended when the recording did; record for longer" },
	[SIFT_LACKS_INTERRUPT] = { "a wakeup by an interrupt",
	                           "nothing says what the interrupt was for; give --kallsyms, or " RECORD },
	[SIFT_LACKS_SENDER] = { "a wakeup by a packet",
	                        "nothing says whether the packet came from this machine" },
	[SIFT_LACKS_PURPOSE] = { "a sleep that a signal cut short", "what it waited for never came" },
	[SIFT_LACKS_OWNER] = { "a wait for a lock that may have changed hands",
	                       "nothing says who held the lock; " RECORD },
	[SIFT_LACKS_HOLDER] = { "a delay", "nothing says who had the CPU; " RECORD },
	[SIFT_LACKS_TIMERS] = { "a delay of a task that is passed over at times",
	                        "throttling cannot be ruled out without timer events and the kernel's "
	                        "symbols; " RECORD },
	[SIFT_LACKS_QUOTA] = { "a delay that looks somewhat like throttling",
	                       "throttling can be neither shown nor ruled out; " RECORD
	                       ", on Linux 5.7 or later" },
	[SIFT_LACKS_DEPTH] = { "a chain of wakers", "the chain is too long to follow" },
};

const char *sift_link_name(enum sift_link link)
{
	static const char *const names[SIFT_LINKS] = { "wakeup",  "lock",      "kernel lock", "file lock",
		                                       "futex",   "condition", "pipe",        "socket",
		                                       "eventfd", "poll",      "signal",      "child",
		                                       "fork",    "worker" };

	return names[link];
}

const char *sift_evidence_words(enum sift_evidence evidence)
{
	return words[evidence].shown;
}

const char *sift_lack_words(enum sift_evidence evidence)
{
	return words[evidence].lacking;
}
