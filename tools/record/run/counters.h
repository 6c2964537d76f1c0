/* Events that are open: a counter for each event, in each place that the target has. */
#pragma once

#include "tools/record/events/events.h"
#include "tools/record/run/target.h"

#define SIFT_EVERY_THREAD 0

struct sift_counter_fd {
	int fd;           /* -1 if it only holds the place for a CPU that was offline */
	uint32_t event;   /* its index in the list */
	int32_t cpu, tid; /* -1 for any */
	uint64_t id;      /* by which the recording knows it */
	uint64_t own_id;  /* if it was opened late, the other one that the kernel gives its records; else 0 */
	bool is_live;     /* it is open, and the kernel has not ended it */
};

/* Starts with the first two members set. */
struct sift_counter_set {
	struct sift_event_list *list;
	const struct sift_target *target;
	/* Those of one place are in the order of the events, and those of one event in the order of the
	 * places. Late ones follow. */
	SIFT_VEC(struct sift_counter_fd) open;
	sift_cpu_list unreached; /* offline CPUs for which the tasks lack some counter */
	bool skips_unsupported;  /* an event that this machine lacks gets no counter; nor do its members */
};

/*
 * Where the kernel is too old or too strict for an attr, it is weakened, with a warning if that changes the
 * results. So the list tells afterwards what is really measured.
 */
int sift_counters_open(struct sift_counter_set *counters, struct sift_console *console,
                       struct sift_error *err);
/* Once they have been opened: the same for one more thread. sift_counters_sort() then restores the order. */
int sift_counters_add_thread(struct sift_counter_set *counters, struct sift_target_thread thread,
                             struct sift_error *err);
/* The kernel then takes them from those who have inherited them too. */
void sift_counters_drop_thread(struct sift_counter_set *counters, int32_t tid);
void sift_counters_sort(struct sift_counter_set *counters);

/* Whether the tasks' counters are there for @cpu, which was offline when they were opened. */
bool sift_counters_reach(const struct sift_counter_set *counters, int32_t cpu);
/* Of a CPU that has gone offline: those that are on the whole of it. They can still be read. */
void sift_counters_end(struct sift_counter_set *counters, int32_t cpu);
/* Adds their successors, all or none, and disabled. Each takes the id of the first that had its place. */
int sift_counters_reopen(struct sift_counter_set *counters, int32_t cpu, struct sift_error *err);
void sift_counters_close(struct sift_counter_set *counters);

/* How many records a sampling counter had no room for. False if it does not know. */
bool sift_counter_read_lost(const struct sift_counter_fd *counter, const struct sift_event_list *list,
                            uint64_t *lost);

/* It has no samples, and so is good only for the records that describe tasks. */
static inline bool sift_event_is_dummy(const struct sift_event_spec *spec)
{
	return spec->wide.attr.type == PERF_TYPE_SOFTWARE && spec->wide.attr.config == PERF_COUNT_SW_DUMMY;
}

/* Whether the event is opened on whole CPUs rather than for threads. */
bool sift_event_takes_cpus(const struct sift_event_spec *spec, const struct sift_target *target);
/* As perf_event_open(). */
int sift_attr_open(union sift_wide_attr wide, int32_t tid, int32_t cpu, int group_fd);
/* Returns 0 if the kernel takes this attr for the recorder's own thread, or else the errno. */
int sift_attr_try(union sift_wide_attr wide);
/* Whether the kernel is too old for what is set in @feature. */
bool sift_kernel_lacks(struct perf_event_attr feature);
