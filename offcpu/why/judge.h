/* Weighs all that is known of one sleep, and says what it comes down to. doc/why.md has the rules. */
#pragma once

#include "offcpu/why/clues.h"
#include "offcpu/why/context.h"

/* A kernel thread that passes on the work of others, such as a kworker, and what had set it going. */
struct sift_relay {
	const struct sift_task *task; /* NULL if there is none */
	uint64_t since_ns;
	struct sift_verdict_of_sleep origin;
};

struct sift_case {
	const struct sift_wait *wait;
	struct sift_clues own, waker, timer; /* of the two stacks, and of the timer's function */
	const struct sift_wake_context *context;
	const struct sift_task *current; /* that a waking softirq ran in; or NULL */
	const struct sift_task *stopper; /* that last sent a signal to stop it; or NULL */
	bool in_reclaim;
	enum sift_link lock;     /* that the locks' own events say that it waited for; else 0 */
	struct sift_relay relay; /* if the waker is one. Judging leaves the one that counts, if any. */
};

struct sift_verdict_of_sleep sift_judge_sleep(struct sift_case *facts);

bool sift_task_is_relay(const struct sift_task *task);
