/* Takes waits from one source, so that each is counted once. doc/offcpu.md describes the sources. */
#pragma once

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
	struct sift_stack *stack;       /* NULL if no stacks are wanted; so is the next */
	struct sift_paths *paths;

	struct sift_wait ended[2]; /* by the last event */
	size_t ended_count;

	SIFT_VEC(struct sift_absence) absences; /* by task */
	size_t next_open;
};

/* Takes an event and what the machine made of it, and fills `ended`. */
int sift_waits_feed(struct sift_waits *waits, const struct sift_event *event,
                    const struct sift_sched_step *step, struct sift_error *err);
/* After the last event: puts the next wait that never ended in `ended`, and says whether there was one. */
bool sift_waits_next_open(struct sift_waits *waits);
void sift_waits_free(struct sift_waits *waits);

/* For the adapters. The first two are like sift_waits_feed(). */
int sift_waits_from_bpf(struct sift_waits *waits, const struct sift_event *event, struct sift_error *err);
int sift_waits_from_steps(struct sift_waits *waits, const struct sift_event *event,
                          const struct sift_sched_step *step, struct sift_error *err);
int sift_waits_read_stack(struct sift_waits *waits, const struct sift_hit *hit, bool in_interrupt,
                          struct sift_wait_stack *stack, struct sift_error *err);
