/* A sample as analyses see it, whatever form it was recorded in. It borrows from its event. */
#pragma once

#include "decode/tasks/filter.h"

struct sift_location;
struct sift_pt_item;

/* What only a sample that was made from a hardware trace has. It is all zeros in others. */
struct sift_traced {
	const struct sift_pt_item *item; /* that it was made of */
	uint32_t flags;                  /* SIFT_IP_BRANCH and the like */
	uint32_t depth;                  /* how many calls are open, once a branch has been taken */
	uint8_t insn_len;
	bool resumes;  /* some of the thread's trace is missing between its last branch sample and this one */
	uint8_t error; /* an enum sift_pt_fault, if it is no sample but an error */
	const uint8_t *insn;                /* NULL if it was not asked for, or is not at hand */
	uint64_t insn_count, cycle_count;   /* since the event's last sample that has them; or 0 */
	const struct sift_location *target; /* of a branch; NULL if there is no resolver */
	struct sift_value details;          /* an object, for events of SIFT_TYPE_SYNTH */
};

struct sift_hit {
	const struct sift_event *event; /* the record, for the fields that are not here */
	const struct sift_attr *attr;
	const struct sift_task *task;
	uint64_t number; /* from 1 in time order, whether or not earlier ones were filtered out */
	uint64_t time, ip, addr, period, cgroup;
	int32_t pid, tid, cpu;
	uint8_t cpumode;
	struct sift_words callchain; /* innermost first, with context markers */
	struct sift_branches branches;
	const struct sift_location *location; /* of the ip; NULL until it is looked up */
	struct sift_traced traced;
};

/* Sets all of @hit but its number, its location and `traced`. False when out of memory. */
bool sift_hit_read(struct sift_hit *hit, const struct sift_event *event, struct sift_tasks *tasks);

/* A sum of short off-CPU waits, whose time and CPU mean nothing. */
static inline bool sift_hit_is_accumulated(const struct sift_hit *hit)
{
	return hit->time >= SIFT_TIME_RESERVED;
}

static inline bool sift_filter_hit(const struct sift_filter *filter, const struct sift_hit *hit)
{
	return sift_filter_moment(filter, hit->time, hit->cpu) && sift_filter_task(filter, hit->task);
}

static inline bool sift_hit_in_kernel(const struct sift_hit *hit)
{
	return hit->cpumode == SIFT_MISC_KERNEL;
}
