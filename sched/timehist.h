/* Turns the scheduler's steps into a listing: a row for each stay on a CPU, and perhaps what led up to it. */
#pragma once

#include "sched/machine.h"

/* In place of a duration: the trace does not say when it began; or records are missing from within it. */
#define SIFT_UNTOLD UINT64_MAX
#define SIFT_BROKEN (UINT64_MAX - 1)

static inline bool sift_is_measured(uint64_t ns)
{
	return ns < SIFT_BROKEN;
}

/* What came before a switch-in. The idle task's wait is the time for which its CPU was busy. */
struct sift_prelude {
	uint64_t wait_ns, delay_ns;
	int32_t prio;
	char state; /* in which it waited */
};

struct sift_timehist_row {
	enum sift_row_kind {
		SIFT_ROW_SWITCH,
		SIFT_ROW_WAKEUP,
		SIFT_ROW_MIGRATION,
	} kind;
	uint64_t time;
	int32_t cpu;
	/* That left the CPU, was woken or was moved. Here the idle task is one like any other, with tid 0. */
	const struct sift_task *task;
	union {
		struct { /* of a switch */
			struct sift_prelude before;
			uint64_t arrived_ns; /* 0 if unknown */
			uint64_t run_ns;     /* cut to the window, like the time */
			int32_t prio;
			char state;
			const struct sift_task *next; /* NULL if unknown */
		};
		struct {
			const struct sift_task *current; /* on the CPU, though perhaps interrupted */
			enum sift_waker_kind waker_kind;
			int32_t from_cpu, to_cpu; /* -1 if unknown */
		};
	};
};

struct sift_timehist {
	sift_listeners listeners;
	struct sift_timehist_row row;
	struct sift_sched *sched;
	const struct sift_filter *filter;
	const struct sift_task *idle;
	const struct sift_attr *echo; /* sched_wakeup, if sched_waking tells of the same wakeups */
	SIFT_VEC(struct sift_timehist_task) tasks;
	SIFT_VEC(struct sift_timehist_cpu) cpus;
};

/* Its state is a struct sift_timehist. */
extern const struct sift_analysis sift_timehist_analysis;
extern const struct sift_table sift_timehist_table;

/*
 * For the start of an analysis that needs the rows: has @take given each that is inside the filter's
 * window and CPUs, whatever its task. It gets wakeups and migrations if any listener asks for them.
 */
struct sift_timehist *sift_timehist_listen(struct sift_pass *pass, sift_take_item *take, void *state,
                                           bool wakeups, bool migrations);

/* @stack is NULL if the row has none. @tree is scratch space, which the caller frees at the end. */
int sift_timehist_put(struct sift_sink *sink, const struct sift_timehist_row *row,
                      const struct sift_stack *stack, struct sift_tree *tree, struct sift_error *err);

/* A wakeup or a migration concerns two tasks, and either will do. */
static inline bool sift_timehist_selects(const struct sift_filter *filter,
                                         const struct sift_timehist_row *row)
{
	return sift_filter_task(filter, row->task) ||
	       (row->kind != SIFT_ROW_SWITCH && sift_filter_task(filter, row->current));
}
