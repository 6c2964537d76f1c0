/* What the two kinds of lock share. Only this folder includes it. */
#pragma once

#include "decode/spans/syscall_names.h"
#include "offcpu/locks/locks.h"
#include "reader/base/keyed.h"
#include "sched/task_clocks.h"

enum sift_lock_event {
	SIFT_LOCK_BEGIN = 1,
	SIFT_LOCK_END,
	SIFT_FUTEX_ENTER,
	SIFT_FUTEX_EXIT,
	SIFT_RAW_ENTER,
	SIFT_RAW_EXIT,
};

enum sift_lock_field {
	SIFT_LOCK_FIELD_ADDRESS,
	SIFT_LOCK_FIELD_FLAGS, /* or a futex's operation */
	SIFT_LOCK_FIELD_VALUE,
	SIFT_LOCK_FIELD_RET,
	SIFT_LOCK_FIELD_NUMBER,
	SIFT_LOCK_FIELD_ARGS,
};

struct sift_locks {
	struct sift_spans spans;
	struct sift_task_clocks *clocks; /* NULL without switches */
	struct sift_syscall_names *syscalls;
	bool takes_raw_calls;
	struct sift_map kernel_names, futex_names;  /* by address */
	struct sift_map kernel_frames, user_frames; /* what each frame says, by address or by location */
	struct sift_code_range {
		uint64_t start, end;
	} lock_code[2]; /* the kernel keeps its sleeping and its spinning locks' functions together */
	bool has_sought_lock_code;
	struct sift_keyed futex_wakes; /* by process and address */
};

/* These take a sample of @task, and return 0 or -1. */
int sift_kernel_lock_take(struct sift_locks *locks, const struct sift_bound *bound,
                          const struct sift_event *event, const struct sift_task *task);
int sift_futex_take(struct sift_locks *locks, const struct sift_bound *bound, const struct sift_event *event,
                    const struct sift_task *task);

/* The task that woke the waiter of @span during it; NULL if none is known to have. */
const struct sift_task *sift_lock_waker(const struct sift_locks *locks, const struct sift_span *span);
/* Completes and emits a wait that ended with @ret. @releaser may be NULL. */
int sift_lock_emit(struct sift_locks *locks, struct sift_open_span *open, int64_t ret,
                   const struct sift_task *releaser);
