/*
 * All of a recording's Intel PT trace, decoded and in time order. It runs in step with the events:
 *
 *	for each event:
 *		while ((rc = sift_pt_next(pt, event, &item, err)) > 0)
 *			use(item);
 *		feed the event to the tasks and the resolver, then to sift_pt_feed()
 *	and at the end, the same loop with NULL for the event
 *
 * Bad input fails no call. It yields an item of kind SIFT_PT_ERROR, and decoding resumes where it can.
 */
#pragma once

#include "decode/pt/packet.h"
#include "decode/symbols/resolver.h"
#include "decode/tasks/branch.h"
#include "reader/recording.h"

/* A branch that was taken. */
struct sift_pt_branch {
	uint64_t from; /* 0 where the trace begins. If SIFT_IP_ASYNC, an instruction that has not run yet. */
	uint64_t to;   /* 0 where the trace ends at an unknown place */
	uint32_t instructions; /* from the previous branch's `to` on, with this one unless it is async */
	uint16_t flags;        /* SIFT_IP_... */
	uint8_t len;           /* of the instruction at `from`; 0 if the branch is none */
};

/* The numbers are perf's. */
enum sift_pt_fault {
	SIFT_PT_BAD_PACKET = 3,
	SIFT_PT_NO_CODE = 5,
	SIFT_PT_MISMATCH = 6, /* the packets do not fit the code */
	SIFT_PT_OVERFLOW = 7,
	SIFT_PT_LOST = 8, /* the AUX buffer was full */
	SIFT_PT_ENDLESS_LOOP = 10,
};

struct sift_fault_words {
	const char *name;    /* for tables */
	const char *message; /* perf's */
};

struct sift_fault_words sift_fault_words(enum sift_pt_fault fault);

/* Beside each kind: what an item's `payload` holds; and its `detail`. */
enum sift_pt_kind {
	SIFT_PT_BRANCHES,
	SIFT_PT_ERROR, /* nothing; an enum sift_pt_fault. The flow is broken here. */
	SIFT_PT_GAP,   /* the flow is broken, but by no new fault. It goes on at `ip`, unless that is 0. */
	SIFT_PT_IP,    /* `ip` ran. It stands in for branches in quick mode, and if none were traced. */
	SIFT_PT_TRANSACTION, /* nothing; SIFT_IP_IN_TX at its start, 0 at a commit, or SIFT_IP_TX_ABORT */
	SIFT_PT_PTWRITE,     /* the operand; whether a FUP gave the address */
	SIFT_PT_CBR,         /* the packet's; nothing. It comes only when the ratio changes. */
	SIFT_PT_MWAIT,       /* the packet's */
	SIFT_PT_PWRE,        /* the packet's */
	SIFT_PT_EXSTOP,      /* nothing; whether a FUP gave the address */
	SIFT_PT_PWRX,        /* the packet's */
	SIFT_PT_PSB,         /* its offset in the trace */
	SIFT_PT_EVENT_DATA,  /* as an EVD packet. It belongs to the next SIFT_PT_EVENT. */
	SIFT_PT_EVENT,       /* the vector; the CFE's type, plus SIFT_PT_EVENT_HAS_IP */
	SIFT_PT_IFLAG,       /* whether interrupts are now enabled; whether a branch changed that */
};

#define SIFT_PT_EVENT_HAS_IP 0x80

/* A batch of branches, or one event between two. It lasts until the next call of any function here. */
struct sift_pt_item {
	enum sift_pt_kind kind;
	uint32_t queue; /* dense, from 0: the CPU's or thread's buffer, within which the flow is continuous */
	const struct sift_task *task; /* never NULL, but its pid and tid are -1 if they are unknown */
	int32_t cpu;                  /* -1 in a per-thread trace */
	bool repeated;   /* an earlier sample's AUX data held it too: it is history, and no news */
	uint8_t width;   /* of the code: 16, 32 or 64 */
	uint64_t time;   /* in ns; 0 if the trace has no time */
	uint64_t ticks;  /* the same, as a value of the TSC */
	uint64_t cycles; /* in this queue so far, by CYC or else MTC packets; 0 if unknown */

	const struct sift_pt_branch *branches; /* oldest first; NULL if only counts are wanted */
	size_t count;                          /* of the branches; at least 1 in a batch */
	/*
	 * In a batch, the sum of its branches'. In an error or a gap, those that ran after the last branch,
	 * and which no branch will count.
	 */
	uint64_t instructions;

	uint64_t ip; /* of an event; 0 if unknown */
	uint64_t payload;
	uint32_t detail;
};

struct sift_pt_options {
	unsigned jobs;    /* threads that may decode, with the caller's; 0 is as 1 */
	unsigned quick;   /* perf's `q`s. 1: no code is read, only packets' addresses. 2: only PSBs'. */
	bool counts_only; /* batches need no `branches` */
	/* Batches need be in order only with the recording's events, so one may span CYC packets. */
	bool coarse_times;
	bool wants_events; /* give the kinds from SIFT_PT_TRANSACTION on too */
	bool reference;    /* decode with libipt, which is slow, and gives only branches and errors */
};

/* See errata.h. */
struct sift_pt_errata {
	bool bdm64;  /* the branch just before a transaction's abort may have a wrong target */
	bool skl168; /* the CYC before a PSB may be missing */
};

/* See filters.h. No processor has more than four. */
struct sift_pt_filters {
	struct sift_pt_filter {
		struct sift_text file; /* empty for the kernel */
		uint64_t start, size;  /* in that file, or in the kernel's memory */
		bool stops;            /* tracing ends within it, rather than outside */
	} at[4];
	unsigned count;
};

/* How the trace was recorded. */
struct sift_pt_config {
	const struct sift_attr *attr; /* the trace's own event; NULL if it is not in the header */
	bool per_cpu, snapshots;
	bool has_switches, switches_are_samples; /* of tasks; before Linux 4.3, as sched_switch events */
	bool timed;                              /* it has TSC packets, and they can be converted */
	bool has_branches, has_tnt, has_cyc, has_power_events, has_event_trace;
	uint64_t time_shift, time_multiplier, time_zero;
	uint8_t mtc_shift;
	uint32_t tsc_ticks, crystal_ticks; /* that take the same time; 0 if unknown */
	uint32_t nominal_ratio;            /* of core to bus, at which a cycle is a tick of the TSC; or 0 */
	struct sift_pt_errata errata;
	struct sift_pt_filters filters;
};

/* Code that the trace ran through, and that was not at hand. */
struct sift_pt_missing {
	const struct sift_dso *dso;
	uint64_t errors; /* 0 if it was entered only from other missing code */
};

struct sift_pt_totals {
	uint64_t errors, overflows;            /* the first includes the second */
	const struct sift_pt_missing *missing; /* each binary once, in order of first need */
	size_t missing_count;
	bool has_guests; /* virtual machines ran, and their part of the trace was passed over */
};

struct sift_pt;

/* Whether the recording has Intel PT. If it has another kind of AUX data, *@other is its name; else NULL. */
bool sift_pt_present(const struct sift_header *header, const char **other);

/* The recording must have Intel PT. It, the tasks and the resolver must outlive the stream. */
struct sift_pt *sift_pt_open(struct sift_recording *recording, struct sift_tasks *tasks,
                             struct sift_resolver *resolver, const struct sift_pt_options *options,
                             struct sift_error *err);
/* NULL is fine. */
void sift_pt_close(struct sift_pt *pt);
const struct sift_pt_config *sift_pt_config(const struct sift_pt *pt);
struct sift_pt_totals sift_pt_totals(const struct sift_pt *pt);

/*
 * The next item that happened before @event, or at all if that is NULL. Returns 1, 0 if there is none, or -1.
 * A trace that has no time comes when its thread exits, or at the end.
 */
int sift_pt_next(struct sift_pt *pt, const struct sift_event *event, const struct sift_pt_item **item,
                 struct sift_error *err);
/* Follows context switches, mappings and changes to the kernel's code. */
int sift_pt_feed(struct sift_pt *pt, const struct sift_event *event, struct sift_error *err);

/*
 * The trace in a sample's own AUX data: call the first, and then the second until it gives 0. The items have
 * the sample's task and CPU, and a queue number that no buffer has. @sample must last until then.
 */
int sift_pt_begin_sample(struct sift_pt *pt, const struct sift_event *sample, struct sift_error *err);
int sift_pt_next_in_sample(struct sift_pt *pt, const struct sift_pt_item **item, struct sift_error *err);

struct sift_pt_instruction {
	uint8_t len;
	uint8_t bytes[15];
};

/*
 * The instruction at @ip, as the latest item's task had it. Those that a branch counts lie one after another,
 * from the previous branch's `to` on. Returns 1, 0 if the code is not at hand, or -1.
 */
int sift_pt_instruction(struct sift_pt *pt, uint64_t ip, struct sift_pt_instruction *instruction,
                        struct sift_error *err);

/* Kernel code is in the upper half of the address space. */
static inline bool sift_pt_in_kernel(uint64_t ip)
{
	return ip >> 63;
}
