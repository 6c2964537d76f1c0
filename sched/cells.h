/* Cells that the scheduler's tables have in common. */
#pragma once

#include "decode/pass/columns.h"
#include "sched/machine.h"

#define COLUMN_PRIO \
	SIFT_COLUMN("prio", INT, "the kernel's priority: below 100 is real time, and 120 is nice 0")
#define COLUMN_WAKER_TID SIFT_COLUMN("waker_tid", INT, "the task that woke it; null unless a task did")

static inline struct sift_value sift_prio(int32_t prio)
{
	return sift_if(prio != SIFT_NO_PRIO, sift_int(prio));
}

/* It borrows the letter. */
static inline struct sift_value sift_state_value(const char *state)
{
	return sift_if(*state && *state != SIFT_ASLEEP, sift_text_value((struct sift_text){ state, 1 }));
}
