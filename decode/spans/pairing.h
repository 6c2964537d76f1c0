/*
 * Pairs begin events with end events. An open span waits in a lane, which is a task, a CPU or a key of the
 * caller's. Spans nest within a lane, and an end closes the innermost that has its tag. Whatever cannot be
 * paired, or overlaps a gap that could hide one of its events, comes out with a doubt.
 *
 * Calls give NULL or -1 with the pass's error set.
 */
#pragma once

#include "decode/spans/span.h"

struct sift_lane {
	enum sift_lane_kind {
		SIFT_LANE_TASK,
		SIFT_LANE_CPU,
		SIFT_LANE_KEY,
	} kind;
	uint64_t key; /* the task's index, the CPU's number, or anything */
};

struct sift_open_span {
	struct sift_span span;
	struct sift_open_span *outer; /* in its lane */
	uint64_t tag;
	uint32_t depth;
	uint64_t notes[5]; /* the family's own; not cleared */
};

/* Set the members before the first blank line, leave the rest zero, and start it. */
struct sift_pairing {
	struct sift_pass *pass;
	struct sift_listener listener; /* is given each span as it ends; may have no function */
	bool wants_stacks;

	SIFT_VEC(struct sift_open_span *) lanes[SIFT_LANE_KEY];
	struct sift_map keyed_lanes;
	struct sift_open_span *spare;
	struct sift_arena arena;
	uint64_t gap_end;       /* of the latest gap, whichever CPU it is of */
	uint64_t blind_gap_end; /* of the latest whose CPU is unknown */
	SIFT_VEC(uint64_t) cpu_gap_ends;
	bool is_cut; /* it is a copy that lacks the samples of some tasks or CPUs */
};

/* @attr is any of the events to be paired. */
int sift_pairing_start(struct sift_pairing *pairing, const struct sift_attr *attr);
/* Give it every event that is no sample. */
int sift_pairing_take_record(struct sift_pairing *pairing, const struct sift_event *event);

/* These are for the pass's latest event, which is a sample. */

/* Its task; the idle task too. */
struct sift_task *sift_pairing_task(const struct sift_pairing *pairing);
/* Sets *@path to its stack, if it has one and stacks are wanted. */
int sift_pairing_read_stack(const struct sift_pairing *pairing, const struct sift_path **path);

/* The lane of its @task. Idle tasks share tid 0, as do those outside the recorder's pid namespace. */
static inline struct sift_lane sift_lane_of(const struct sift_task *task, const struct sift_event *event)
{
	if (task->tid > 0)
		return (struct sift_lane){ SIFT_LANE_TASK, task->index };
	if (sift_traced_tid(event) > 0 || event->cpu < 0)
		return (struct sift_lane){ SIFT_LANE_KEY, sift_traced_tid(event) };
	return (struct sift_lane){ SIFT_LANE_CPU, event->cpu };
}

/* Opens a span within those of @lane. The caller gives it its name, labels and figures. */
struct sift_open_span *sift_pairing_begin(struct sift_pairing *pairing, struct sift_lane lane, uint64_t tag,
                                          const struct sift_task *task);
/*
 * Takes the span of @tag out of @lane, with its end set; any within it have lost theirs. If there is none, it
 * gives one of @task that has no start. The caller completes it, and then emits it or drops it.
 */
struct sift_open_span *sift_pairing_end(struct sift_pairing *pairing, struct sift_lane lane, uint64_t tag,
                                        const struct sift_task *task);
int sift_pairing_emit(struct sift_pairing *pairing, struct sift_open_span *open);
void sift_pairing_drop(struct sift_pairing *pairing, struct sift_open_span *open);

/* Emits the spans of @lane as far out as @last, or with NULL all, as having lost their ends. */
int sift_pairing_abandon(struct sift_pairing *pairing, struct sift_lane lane,
                         const struct sift_open_span *last);
/* Makes the innermost span of @from the innermost of @to. */
int sift_pairing_move(struct sift_pairing *pairing, struct sift_lane from, struct sift_lane to);

/* NULL if the lane is empty. */
static inline struct sift_open_span *sift_pairing_innermost(const struct sift_pairing *pairing,
                                                            struct sift_lane lane)
{
	if (lane.kind == SIFT_LANE_KEY)
		return sift_map_get(&pairing->keyed_lanes, lane.key);
	return lane.key < pairing->lanes[lane.kind].len ? pairing->lanes[lane.kind].at[lane.key] : NULL;
}

/* The innermost that has @tag, or NULL. */
static inline struct sift_open_span *sift_pairing_find(const struct sift_pairing *pairing,
                                                       struct sift_lane lane, uint64_t tag)
{
	struct sift_open_span *open = sift_pairing_innermost(pairing, lane);

	while (open && open->tag != tag)
		open = open->outer;
	return open;
}

/* Whether events of @lane since @time may be missing. */
static inline bool sift_pairing_has_gap(const struct sift_pairing *pairing, struct sift_lane lane,
                                        uint64_t time)
{
	if (lane.kind != SIFT_LANE_CPU)
		return time < pairing->gap_end || (pairing->is_cut && lane.kind == SIFT_LANE_KEY);
	return time < pairing->blind_gap_end ||
	       (lane.key < pairing->cpu_gap_ends.len && time < pairing->cpu_gap_ends.at[lane.key]);
}

/* The innermost of @lane; NULL if there is none, or if it may have ended in a gap. */
static inline const struct sift_open_span *sift_pairing_current(const struct sift_pairing *pairing,
                                                                struct sift_lane lane)
{
	const struct sift_open_span *open = sift_pairing_innermost(pairing, lane);

	return open && !sift_pairing_has_gap(pairing, lane, open->span.start_ns) ? open : NULL;
}

/* After the last event: emits those that are still open, earliest first. */
int sift_pairing_finish(struct sift_pairing *pairing);
void sift_pairing_free(struct sift_pairing *pairing);
