/* `sched timehist` as perf's lines. */
#pragma once

#include "decode/unwind/stack.h"
#include "export/formats/page.h"
#include "reader/base/channel.h"
#include "sched/timehist_sums.h"

#define SIFT_TIMEHIST_NAME_WIDTH 30

/* The start of a line, such as "      34.503990 [0001] ". */
struct sift_timehist_stamp {
	uint64_t second_ns;
	int32_t cpu;
	char text[24];
};

/* Set the members before the first blank line, leave the rest zero, and start the page. */
struct sift_timehist_text {
	const struct sift_header *header;
	bool state, next, wakeups, prio, visual; /* the columns that options add */
	bool stacks;

	struct sift_channel
		channel; /* of lines. If it has a worker, the rest is its own until it is finished. */
	char apart[2 * SIFT_CACHE_LINE];
	struct sift_page page;
	size_t visual_width;
	struct sift_timehist_stamp stamps[1024];   /* by the low bits of the CPU */
	char units[1000][4], thousandths[1000][4]; /* such as " 42." and "042 " */
};

/* A task as it is called at one moment. */
struct sift_timehist_name {
	const char *comm;
	const struct sift_name *recorded;
	int32_t tid, pid;
};

static inline struct sift_timehist_name sift_timehist_name_of(const struct sift_task *task)
{
	return (struct sift_timehist_name){ task->comm, task->name, task->tid, task->pid };
}

/* Puts the heading. Finish the channel after the last line. */
void sift_timehist_begin_lines(struct sift_timehist_text *text, struct sift_workers *worker);
/* @stack is NULL if the row has none. These two return 0 or -1. */
int sift_timehist_put_line(struct sift_timehist_text *text, const struct sift_timehist_row *row,
                           const struct sift_stack *stack, struct sift_error *err);
/* Takes a LOST record. */
int sift_timehist_put_loss(struct sift_timehist_text *text, const struct sift_event *event,
                           struct sift_error *err);
/* A failure sticks in the page's writer. */
void sift_timehist_put_summary(struct sift_timehist_text *text, const struct sift_timehist_sums *sums);

/* "name[tid]" or "name[tid/pid]", into the page's draft. */
void sift_timehist_draft_task(struct sift_page *page, struct sift_timehist_name task);
/* How many CPUs the machine had; 0 if the recording does not say. */
size_t sift_timehist_cpus(const struct sift_header *header);
