/* What the sources of waits share. Only offcpu/ includes this. */
#pragma once

#include "offcpu/concern.h"
#include "offcpu/waits.h"
#include "reader/record/memo.h"

/* What is known of a task's present wait. */
struct sift_task_wait {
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

/* NULL when out of memory. */
static inline struct sift_task_wait *sift_task_wait_of(struct sift_waits *waits, const struct sift_task *task)
{
	struct sift_task_wait *known = sift_task_wait_find(waits, task);

	if (known || !sift_vec_extend(&waits->by_task, task->index + (size_t)1))
		return known;
	return waits->by_task.at[task->index] = sift_zalloc(1, sizeof *known);
}

static inline void sift_task_wait_forget(struct sift_task_wait **current)
{
	if (*current)
		sift_vec_free(&(*current)->sample);
	sift_free(*current);
	*current = NULL;
}

/* Makes a wait of @current, adds it to `ended`, and leaves the task running. */
static inline struct sift_wait *sift_task_wait_end(struct sift_waits *waits, const struct sift_task *task,
                                                   struct sift_task_wait *current, enum sift_wait_kind kind,
                                                   uint64_t time)
{
	struct sift_wait *wait = &waits->ended[waits->ended_count++];

	wait->kind = current->vanished ? SIFT_WAIT_ACROSS_GAP : kind;
	current->vanished = current->began_before = false;
	wait->task = task;
	wait->start_ns = current->left_ns;
	wait->end_ns = time;
	wait->stack = current->stack;
	wait->state = current->state;
	wait->is_idle = false;
	wait->concern = SIFT_CONCERN_NONE;
	wait->cpu = wait->queued_cpu = -1;
	wait->prio = SIFT_NO_PRIO;
	wait->readying = (struct sift_readying){ 0 };
	wait->waker_stack = (struct sift_wait_stack){ 0 };
	current->left_ns = 0;
	current->stack = (struct sift_wait_stack){ 0 };
	current->state = 0;
	return wait;
}

/* Those that give an int give 0 or -1. */

/* Each source takes events, adding to `ended`, and the memos of threads. */
int sift_bpf_waits_feed(struct sift_waits *waits, const struct sift_event *event, struct sift_error *err);
int sift_bpf_waits_take_memo(struct sift_waits *waits, const struct sift_event *event,
                             const struct sift_memo *memo, struct sift_error *err);
int sift_step_waits_feed(struct sift_waits *waits, const struct sift_event *event,
                         const struct sift_sched_step *step, struct sift_error *err);
int sift_step_waits_take_memo(struct sift_waits *waits, const struct sift_event *event,
                              const struct sift_memo *memo, struct sift_error *err);

/* After the last event: ends the next part of a task's wait. That may or may not add a wait to `ended`. */
void sift_bpf_waits_close(struct sift_waits *waits, const struct sift_task *task,
                          struct sift_task_wait *current);
int sift_step_waits_close(struct sift_waits *waits, const struct sift_task *task,
                          struct sift_task_wait *current, struct sift_error *err);
/* Then, for a recorder that was killed: adds the next sum, as it last stood. False if there is none. */
bool sift_bpf_waits_next_sum(struct sift_waits *waits);

/* For an open wait: makes `stack` the one that was found during it, if that tells more. */
void sift_task_wait_choose_stack(struct sift_task_wait *current);

/* With no @reader, the stack is unknown. */
int sift_read_wait_stack(struct sift_waits *waits, struct sift_stack *reader, const struct sift_hit *hit,
                         bool in_interrupt, struct sift_wait_stack *stack, struct sift_error *err);
int sift_read_memo_stack(struct sift_waits *waits, struct sift_stack *reader, const struct sift_event *event,
                         const struct sift_memo *memo, struct sift_wait_stack *stack, struct sift_error *err);
