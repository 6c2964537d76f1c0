/* Takes waits from one source, so that each is counted once. doc/offcpu.md describes the sources. */
#pragma once

#include "decode/user_stacks.h"
#include "offcpu/wait.h"

enum sift_source_kind {
	SIFT_SOURCE_BPF,
	SIFT_SOURCE_SCHED,
	SIFT_SOURCE_SWITCH,
	SIFT_SOURCE_NONE
};

/* In that order. */
#define SIFT_SOURCE_NAMES "bpf sched switch"

const char *sift_source_name(enum sift_source_kind source);
/* The first that suits the recording. */
enum sift_source_kind sift_source_for(const struct sift_header *header);
/* Fails, saying what the recording has instead, unless it has @source. */
int sift_source_require(const struct sift_header *header, enum sift_source_kind source,
                        struct sift_error *err);

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_waits {
	enum sift_source_kind source;
	const struct sift_sched *sched; /* which must take its switches from the same source */
	struct sift_stack *stack;       /* NULL if the stacks of whole waits are not wanted */
	struct sift_paths *paths;
	struct sift_stack *open_stack;              /* likewise of open waits, which are then not judged */
	const struct sift_user_stacks *user_stacks; /* that the kernel deferred; or NULL */
	bool has_chosen_tasks;                      /* the user asked for some, so that none is idle */

	struct sift_wait ended[2]; /* by the last event */
	size_t ended_count;

	uint64_t started_ns, stopped_ns; /* by the marks so far */
	bool has_stopped, is_of_machine;
	SIFT_VEC(struct sift_absence) absences; /* by task */
	size_t next_open, next_sum;
	SIFT_VEC(struct sift_wait *) sums; /* that the recorder announced */
	SIFT_VEC(uint64_t) joined;         /* a call chain with its deferred half */
	struct sift_map sums_by_number;
	struct sift_arena arena;
};

/* Takes an event and what the machine made of it, and fills `ended`. */
int sift_waits_feed(struct sift_waits *waits, const struct sift_event *event,
                    const struct sift_sched_step *step, struct sift_error *err);
/* After the last event: puts one more wait that no event ended in `ended`. Returns 1, 0 if none is left, or
 * -1. */
int sift_waits_next_open(struct sift_waits *waits, struct sift_error *err);
void sift_waits_free(struct sift_waits *waits);
