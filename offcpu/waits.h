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
/* Fails, saying what to record, unless the recording has any. */
int sift_waits_require(const struct sift_header *header, struct sift_error *err);

struct sift_wait_options {
	bool names_source; /* or else it is the first that suits */
	enum sift_source_kind source;
	char states[16]; /* letters; empty for any */
	uint64_t least_ns;
};

struct sift_waits {
	enum sift_source_kind source;
	const struct sift_wait_options *options;
	sift_listeners listeners;
	struct sift_pass *pass;
	const struct sift_sched *sched;
	bool reads_stacks; /* of all waits, and of their wakers */
	bool judges;       /* open waits, and reads their stacks */

	bool wants_singles;    /* no sum is selected */
	uint64_t untimed_ns;   /* accumulated time that could not be selected, for want of knowing */
	uint64_t stateless_ns; /* sleep of unknown kind that could not be */

	uint64_t started_ns, stopped_ns; /* by the marks so far */
	bool has_stopped, is_of_machine;
	SIFT_VEC(struct sift_task_wait *) by_task; /* NULL until it is needed, and once the task is dead */
	SIFT_VEC(struct sift_wait *) sums;         /* that the recorder announced */
	struct sift_map sums_by_number;
	struct sift_arena arena;
};

/* Its state is a struct sift_waits, and its options a struct sift_wait_options. It takes any recording. */
extern const struct sift_analysis sift_waits_analysis;

/* Whether it is the outermost function of an interrupt or a softirq. It takes NULL too. */
bool sift_symbol_enters_interrupt(const struct sift_symbol *symbol);

enum sift_wait_detail {
	SIFT_WAITS_JUDGED = 1, /* open waits have their stacks, and their concern */
	SIFT_WAITS_WITH_STACKS = 2,
	SIFT_WAITS_WITH_WAKERS =
		4, /* the scheduler's events come before BPF, unless the options name a source */
};

/*
 * For the start of an analysis that needs the waits: has @take given each as it ends, and after the last
 * event those that are still open. @details has bits of the above. Returns the waits, or NULL.
 */
struct sift_waits *sift_waits_listen(struct sift_pass *pass, sift_take_item *take, void *state,
                                     unsigned details);

/*
 * Listeners are given every wait. This tells whether @wait is selected, by all but its task's ids and name.
 * If so, it clips it to the filter's window.
 */
bool sift_wait_select(struct sift_waits *waits, struct sift_wait *wait);

/* From when on every switch was recorded. */
static inline uint64_t sift_waits_start_ns(const struct sift_waits *waits)
{
	return waits->started_ns ? waits->started_ns : waits->sched->header->health->start_ns;
}
