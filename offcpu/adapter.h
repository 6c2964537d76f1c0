/* What the sources of waits share. Only offcpu/ includes this. */
#pragma once

#include "offcpu/concern.h"
#include "offcpu/waits.h"
#include "reader/record/memo.h"

/* What is known of a task's present wait. */
struct sift_task_wait {
	const struct sift_task *task;
	uint64_t left_ns;    /* 0 while the task is on a CPU, or has not been seen */
	uint64_t arrived_ns; /* 0 until it is seen to */
	struct sift_wait_stats stats;
	struct sift_wait_stack stack, waker_stack;
	struct sift_wait_stack next_stack; /* from a sched_switch whose record is still to come */
	int32_t queued_cpu;
	char state;
	bool vanished;     /* it left at some time after left_ns */
	bool began_before; /* the trace, whose start is in left_ns */
	bool is_final;     /* the BPF program said that it outlasted the recording */
	uint64_t found_ns; /* when the recorder last found it asleep */
	struct sift_wait_stack found_stack;

	/* The sample of its last switch-out, if stacks are read only for the waits that stay open. */
	SIFT_VEC(uint8_t) sample;
	uint64_t sample_ns;
};

/* NULL if nothing is known. */
static inline struct sift_task_wait *sift_task_wait_find(const struct sift_waits *waits,
                                                         const struct sift_task *task)
{
	return task->index < waits->by_task.len ? waits->by_task.at[task->index] : NULL;
}

/* It is made if it is new. NULL, with the error set, when out of memory. */
struct sift_task_wait *sift_task_wait_of(struct sift_waits *waits, const struct sift_task *task);

static inline void sift_task_wait_forget(struct sift_task_wait **current)
{
	if (*current)
		sift_vec_free(&(*current)->sample);
	sift_free(*current);
	*current = NULL;
}

/* The wait of @current, if it ended at @time. With a member left out, GCC would first clear all, slowly. */
static inline struct sift_wait sift_task_wait_until(const struct sift_task_wait *current,
                                                    enum sift_wait_kind kind, uint64_t time)
{
	return (struct sift_wait){
		.kind = current->vanished ? SIFT_WAIT_ACROSS_GAP : kind,
		.task = current->task,
		.start_ns = current->left_ns,
		.end_ns = time,
		.stack = current->stack,
		.state = current->state,
		.is_idle = false,
		.concern = SIFT_CONCERN_NONE,
		.cpu = -1,
		.prio = SIFT_NO_PRIO,
		.readying = { 0, NULL, SIFT_CAUSE_WAKEUP, SIFT_WAKER_NONE },
		.waker_stack = { NULL, false, false },
		.queued_cpu = -1,
	};
}

/* Those that give an int give 0 or -1. */

/* Hands @wait to the listeners, after judging it if it is open. */
int sift_waits_tell(struct sift_waits *waits, struct sift_wait *wait);

/* Each source takes events and the memos of threads, and after the last event closes each task's wait. */
int sift_step_waits_feed(struct sift_waits *waits, const struct sift_event *event);
int sift_step_waits_take_memo(struct sift_waits *waits, struct sift_task_wait *current,
                              const struct sift_memo *memo);
int sift_step_waits_close(struct sift_waits *waits, struct sift_task_wait *current);
int sift_bpf_waits_feed(struct sift_waits *waits, const struct sift_event *event);
int sift_bpf_waits_take_memo(struct sift_waits *waits, struct sift_task_wait *current,
                             const struct sift_memo *memo);
int sift_bpf_waits_close(struct sift_waits *waits, struct sift_task_wait *current);

/* For an open wait: makes `stack` the one that was found during it, if that tells more. */
void sift_task_wait_choose_stack(struct sift_task_wait *current);

/* Joins the deferred half of a stack to @hit, if it has one. */
int sift_read_wait_stack(struct sift_pass *pass, struct sift_hit *hit, bool in_interrupt,
                         struct sift_wait_stack *stack);
/* @memo is the latest event, and is of @task. */
int sift_read_memo_stack(struct sift_pass *pass, const struct sift_task *task, const struct sift_memo *memo,
                         struct sift_wait_stack *stack);
