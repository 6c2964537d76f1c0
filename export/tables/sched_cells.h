/* Cells that the scheduler's tables have in common. */
#pragma once

#include "export/table.h"
#include "sched/machine.h"

static inline struct sift_value sift_prio(int32_t prio)
{
	return sift_if(prio != SIFT_NO_PRIO, sift_int(prio));
}

/* It borrows the letter. */
static inline struct sift_value sift_state_value(const char *state)
{
	return sift_if(*state && *state != SIFT_ASLEEP, sift_text_value((struct sift_text){ state, 1 }));
}

static inline struct sift_value sift_tid_of(const struct sift_task *task)
{
	return sift_if(task, sift_id(task->tid));
}

static inline struct sift_value sift_comm_of(const struct sift_task *task)
{
	return sift_if(task, sift_string(task->comm));
}
