/* Recognises the scheduler's tracepoints, and finds their fields in the recording's formats. */
#pragma once

#include "reader/record/event.h"
#include "sched/states.h"

enum sift_sched_event {
	SIFT_SCHED_OTHER,
	SIFT_SCHED_SWITCH,
	SIFT_SCHED_WAKEUP, /* sched_waking too */
	SIFT_SCHED_WAKEUP_NEW,
	SIFT_SCHED_STAT_RUNTIME,
	SIFT_SCHED_MIGRATE,
	SIFT_SCHED_FORK,
	SIFT_SCHED_OMISSION, /* the recording was filtered, and lacks what a task does next */
	/* Of an interrupt's handler. The machine keeps these to itself. */
	SIFT_SCHED_HANDLER_ENTRY,
	SIFT_SCHED_HANDLER_EXIT,
};

/* A deadline task's priority is -1, so this is what stands for "unknown". */
#define SIFT_NO_PRIO INT32_MIN

/* The fields that name one task. Only the tid is sure to be there: a missing one has a size of 0. */
struct sift_task_fields {
	struct sift_field tid, comm, prio;
};

struct sift_sched_format {
	enum sift_sched_event kind;
	/* sched_wakeup: it tells that the task is queued, which the waker may have left to the task's CPU. */
	bool is_delivery;
	const struct sift_tracepoint *tracepoint; /* that it was made from */
	struct sift_task_fields task;             /* the one that it is about; of a switch, the next */
	struct sift_task_fields prev;
	struct sift_field handler;        /* its name, if it has one */
	struct sift_field value;          /* prev_state, target_cpu, runtime or dest_cpu */
	struct sift_field flags, current; /* common_flags and common_pid */
};

/* The kind is SIFT_SCHED_OTHER unless @attr is such a tracepoint, recorded with all that its use needs. */
struct sift_sched_format sift_sched_format_of(const struct sift_attr *attr);

/* The first usable event of that kind; NULL if there is none. */
const struct sift_attr *sift_sched_find(const struct sift_header *header, enum sift_sched_event kind);

bool sift_sched_has_waking(const struct sift_header *header);
/* Whether the recording has a usable sched_switch. */
bool sift_sched_has_switches(const struct sift_header *header);
/* Returns 0 if it has, or -1 with what it lacks and how to get it. */
int sift_sched_require(const struct sift_header *header, struct sift_error *err);
/* Whether its switches must come from context-switch records instead. */
bool sift_sched_needs_records(const struct sift_header *header);
/* The event that they then come from; NULL if there is none. */
const struct sift_attr *sift_sched_switch_source(const struct sift_header *header);
