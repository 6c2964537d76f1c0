/*
 * A lock can change hands while a task waits for it, and the kernel names only the last holder as its waker.
 * This finds the earlier ones. All zeros but the store is empty, and failures stick in that.
 */
#pragma once

#include "decode/spans/spans.h"
#include "offcpu/wait.h"
#include "reader/base/keyed.h"
#include "reader/base/log.h"

/* A record of a lock's log: a task gave it up, and woke a waiter. */
struct sift_release {
	uint64_t time;
	const struct sift_task *holder; /* NULL if it is unknown who had the lock until then */
};

/* A wait for a user-space lock whose address is unknown. */
struct sift_lock_wait {
	uint64_t start_ns, woken_ns; /* the second is 0 if there is none */
	const struct sift_task *waker;
	const struct sift_path *path;
	int32_t prio;
};

struct sift_handoffs {
	struct sift_log_store *store;
	struct sift_keyed logs; /* by lock */
	SIFT_VEC(struct sift_lock_waiter) waiters;
};

/* For a wakeup by @holder of a task whose wait for a lock is @span. Gives the lock's log of releases. */
const struct sift_log *sift_handoffs_release(struct sift_handoffs *handoffs, const struct sift_span *span,
                                             const struct sift_task *holder, uint64_t time);

/* Where locks have no events of their own, the order of wakeups tells a little. Give it each one by a task.
 */
void sift_handoffs_note_wakeup(struct sift_handoffs *handoffs, const struct sift_task *waker,
                               const struct sift_task *woken);
/* And each sleep as it ends, saying whether it was on a mutex. For those, gives the log that stands in. */
const struct sift_log *sift_handoffs_note_sleep(struct sift_handoffs *handoffs, const struct sift_wait *wait,
                                                bool is_on_mutex);

void sift_handoffs_free(struct sift_handoffs *handoffs);
