/* Events that are open: a counter for each event, in each place that the target has. */
#pragma once

#include "tools/record/events/events.h"
#include "tools/record/run/target.h"

struct sift_counter_fd {
	int fd;
	uint32_t event;   /* its index in the list */
	int32_t cpu, tid; /* -1 for any */
	uint64_t id;      /* by which its records know it */
};

/* All zeros is none. */
struct sift_counter_set {
	/* In the order of the groups; within one, place by place, each with its leader first. */
	SIFT_VEC(struct sift_counter_fd) open;
	bool skips_unsupported; /* an event that this machine lacks just gets no counter; nor do its members
	                         */
};

/*
 * Where the kernel is too old or too strict for an attr, it is weakened, with a warning if that changes the
 * results. So the list tells afterwards what is really measured.
 */
int sift_counters_open(struct sift_counter_set *counters, struct sift_event_list *list,
                       const struct sift_target *target, struct sift_console *console,
                       struct sift_error *err);
void sift_counters_close(struct sift_counter_set *counters);

/* It has no samples, and so is good only for the records that describe tasks. */
static inline bool sift_event_is_dummy(const struct sift_event_spec *spec)
{
	return spec->wide.attr.type == PERF_TYPE_SOFTWARE && spec->wide.attr.config == PERF_COUNT_SW_DUMMY;
}

/* Whether the event is opened on whole CPUs rather than for threads. */
bool sift_event_takes_cpus(const struct sift_event_spec *spec, const struct sift_target *target);
/* Returns 0 if the kernel takes this attr for the recorder's own thread, or else the errno. */
int sift_attr_try(union sift_wide_attr wide);
