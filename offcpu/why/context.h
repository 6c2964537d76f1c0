/* What a CPU was in the middle of when it woke a task, as far as other events tell. */
#pragma once

#include "decode/pass/pass.h"

/* Where the packets that a network softirq handles came from. */
struct sift_packet_source {
	enum {
		SIFT_PACKET_UNSEEN,
		SIFT_PACKET_LOCAL,
		SIFT_PACKET_QUEUED, /* a local one came first, and other tasks have had time to add theirs */
		SIFT_PACKET_OUTSIDE,
		SIFT_PACKET_TIMED, /* one of the kernel's timers sent it, or polled a device */
		SIFT_PACKET_MIXED,
	} kind;
	const struct sift_task *sender; /* of a local one */
	uint64_t sent_ns, switches;     /* the second counts its CPU's */
};

struct sift_wake_context {
	const char *interrupt, *interrupt_kind; /* the innermost, as its span has them; or NULL */
	bool in_timer;
	const struct sift_symbol *timer_function; /* NULL if unknown */
	const char *device;                       /* of a block request that had just completed; or NULL */
	bool completion_is_sure; /* that was in the same handler, and not just a moment before */
	struct sift_packet_source packet;
};

struct sift_contexts;

/* Its state is a struct sift_contexts. It suits only a recording of interrupts, timers or block requests. */
extern const struct sift_analysis sift_contexts_analysis;

/* For the pass's latest event, which is a wakeup. */
struct sift_wake_context sift_wake_context_of(const struct sift_contexts *contexts, bool in_interrupt);
