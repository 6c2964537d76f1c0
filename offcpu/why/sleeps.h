/* Gathers the evidence on each wait, from its wakeup on, and has it judged as it ends. */
#pragma once

#include "offcpu/why/activity.h"
#include "offcpu/why/handoffs.h"
#include "offcpu/why/judge.h"

/* All of a wait but its times, its CPUs and its waker. Many waits share one. It has no padding. */
struct sift_sleep {
	struct sift_verdict_of_sleep verdict;
	const struct sift_task *relay;   /* whose time the end of the sleep is; or NULL */
	const struct sift_log *releases; /* of its lock; or NULL */
	const struct sift_path *stack, *waker_stack;
	int16_t prio;                                  /* INT16_MIN if unknown */
	uint8_t kind, concern, readied_by, waker_kind; /* the enums of struct sift_wait */
	char state;
	bool is_idle; /* it is known to have waited for work */
};

#define SIFT_RECENT_SLEEP_BITS 10

/* Set the members before the first blank line, and leave the rest zero. Failures stick in the store. */
struct sift_sleeps {
	struct sift_pass *pass;
	struct sift_sched *sched;
	const struct sift_contexts
		*contexts; /* each of these three is NULL if the recording does not suit it */
	const struct sift_activity *activity;
	const struct sift_spans *locks;
	struct sift_handoffs handoffs;

	struct sift_keyed known;
	/* In front of that, since its probes are hard to predict. */
	struct sift_numbered_sleep *recent[1 << SIFT_RECENT_SLEEP_BITS];
	struct sift_clue_book book;
	SIFT_VEC(struct sift_sleeper) sleepers;
};

void sift_sleeps_take_wakeup(struct sift_sleeps *sleeps, const struct sift_sched_step *step);
/* Gives the sleep's index in `known`. Sets *@relay_ns to how much of its end is the relay's. */
uint32_t sift_sleeps_take_wait(struct sift_sleeps *sleeps, const struct sift_wait *wait, uint64_t *relay_ns);
void sift_sleeps_free(struct sift_sleeps *sleeps);
