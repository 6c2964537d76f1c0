/* A sample as analyses see it, whatever form it was recorded in. It borrows from its event. */
#pragma once

#include "decode/symbols/resolver.h"

/* What only a sample that was made from a hardware trace has. It is all zeros in others. */
struct sift_traced {
	uint32_t flags; /* SIFT_IP_BRANCH and the like */
	uint32_t depth; /* how many calls are open, once a branch has been taken */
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
	const struct sift_location *location; /* of the ip; NULL if there is no resolver */
	struct sift_traced traced;
};

/* Sets all of @hit but its number, its location and `traced`. False when out of memory. */
bool sift_hit_read(struct sift_hit *hit, const struct sift_event *event, struct sift_tasks *tasks);

/* A sum of short off-CPU waits, whose time and CPU mean nothing. */
static inline bool sift_hit_is_accumulated(const struct sift_hit *hit)
{
	return hit->time >= SIFT_TIME_RESERVED;
}

static inline bool sift_hit_in_kernel(const struct sift_hit *hit)
{
	return hit->cpumode == SIFT_MISC_KERNEL;
}

/* What is at the ip. @scratch is as for sift_resolver_glance(). NULL when out of memory. */
const struct sift_location *sift_hit_locate_ip(const struct sift_hit *hit, struct sift_resolver *resolver,
                                               struct sift_location *scratch);
/* What is at an address that does not say whose it is, such as a branch's end. NULL when out of memory. */
const struct sift_location *sift_hit_locate(const struct sift_hit *hit, struct sift_resolver *resolver,
                                            uint64_t address);
