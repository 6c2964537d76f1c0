/* Recognises the scheduler's tracepoints, and finds their fields in the recording's formats. */
#pragma once

#include "reader/record/event.h"
#include "sched/states.h"

enum sift_sched_event {
	SIFT_SCHED_OTHER,
	SIFT_SCHED_SWITCH,
	SIFT_SCHED_WAKEUP, /* it tells that the task is queued, which the waker may have left to the task's
	                      CPU */
	SIFT_SCHED_WAKING, /* the machine gives it as SIFT_SCHED_WAKEUP */
	SIFT_SCHED_WAKEUP_NEW,
	SIFT_SCHED_STAT_RUNTIME,
	SIFT_SCHED_MIGRATE,
	SIFT_SCHED_FORK,
	SIFT_SCHED_OMISSION, /* the recording was filtered, and lacks what a task does next */
	/* Of an interrupt's handler. The machine keeps these to itself. */
	SIFT_SCHED_HANDLER_ENTRY,
	SIFT_SCHED_HANDLER_EXIT,
	SIFT_SCHED_KINDS,
};

/* A deadline task's priority is -1, so this is what stands for "unknown". */
#define SIFT_NO_PRIO INT32_MIN

/* In any tracepoint's common_flags. */
#define SIFT_IN_HARD_INTERRUPT (0x08 | 0x40)
#define SIFT_IN_SOFT_INTERRUPT 0x10
#define SIFT_IN_INTERRUPT (SIFT_IN_HARD_INTERRUPT | SIFT_IN_SOFT_INTERRUPT)

/* The places of the fields. Each task has a tid, a name and a priority in a row, of which only the tid is
 * sure to be there. */
enum sift_sched_field {
	SIFT_SCHED_TID,  /* of the task that it is about; of a switch, the next */
	SIFT_SCHED_COMM, /* or the name of a handler */
	SIFT_SCHED_PRIO,
	SIFT_SCHED_PREV_TID,
	SIFT_SCHED_PREV_COMM,
	SIFT_SCHED_PREV_PRIO,
	SIFT_SCHED_VALUE, /* prev_state, target_cpu, runtime or dest_cpu */
	SIFT_SCHED_FLAGS,
	SIFT_SCHED_CURRENT_TID,
	SIFT_SCHED_FROM_CPU,
};

/* Their tags are of enum sift_sched_event. */
extern const struct sift_binding sift_sched_bindings[];

/* The first usable event of that kind; NULL if there is none. */
const struct sift_attr *sift_sched_find(const struct sift_header *header, enum sift_sched_event kind);

/* Of either kind. */
bool sift_sched_has_wakeups(const struct sift_header *header);
/* Whether the recording has a usable sched_switch. */
bool sift_sched_has_switches(const struct sift_header *header);
/* Returns 0 if it has, or -1 with what it lacks and how to get it. */
int sift_sched_require(const struct sift_header *header, struct sift_error *err);
/* Whether its switches must come from context-switch records instead. */
bool sift_sched_needs_records(const struct sift_header *header);
/* The event that they then come from; NULL if there is none. */
const struct sift_attr *sift_sched_switch_source(const struct sift_header *header);
