/* Sums what counters read, and estimates what they missed while the kernel shared the hardware among them. */
#pragma once

#include "decode/pass/table.h"
#include "tools/record/events/events.h"

/* As read() gives it. */
struct sift_counter_reading {
	uint64_t value, enabled_ns, running_ns;
};

enum sift_count_status {
	SIFT_COUNT_UNSUPPORTED, /* it had no counter */
	SIFT_COUNT_MISSED,      /* its counters never ran */
	SIFT_COUNT_PARTIAL,     /* they did not run all the time, and how much that missed is unknown */
	SIFT_COUNT_SCALED,
	SIFT_COUNT_EXACT,
};

/* An event, over all its CPUs and threads, and over all the like units of an uncore PMU. */
struct sift_count {
	const struct sift_event_spec *spec; /* of the last unit */
	enum sift_count_status status;
	uint64_t count; /* known from SIFT_COUNT_PARTIAL up */

	struct sift_counter_reading sum;
	long double estimate;  /* for the counters that ran at all */
	uint64_t estimated_ns; /* for which those were enabled */
	bool has_counter, has_failed;
};

/* All zeros is empty. It borrows the list. */
struct sift_counts {
	const struct sift_event_list *list;
	SIFT_VEC(struct sift_count) rows;
	SIFT_VEC(size_t) row_of_event;
};

/* What the counts are set against. */
struct sift_count_times {
	uint64_t elapsed_ns, user_ns, system_ns;
	bool has_usage; /* the last two are known */
};

extern const struct sift_table sift_counts_table, sift_count_times_table;

int sift_counts_start(struct sift_counts *counts, const struct sift_event_list *list, struct sift_error *err);
/* One counter of the list's @event. @reading is NULL if it has nothing to tell. */
void sift_counts_add(struct sift_counts *counts, size_t event, const struct sift_counter_reading *reading);
/* Sets each row's status and count. @of_tasks says that the counters followed tasks from CPU to CPU. */
void sift_counts_settle(struct sift_counts *counts, bool of_tasks);
void sift_counts_free(struct sift_counts *counts);

const char *sift_count_status_name(enum sift_count_status status);
/* Whether it counts nanoseconds on a CPU. */
bool sift_count_is_clock(const struct sift_count *row);

int sift_counts_put(struct sift_sink *sink, const struct sift_counts *counts, struct sift_error *err);
int sift_count_times_put(struct sift_sink *sink, const struct sift_count_times *times,
                         struct sift_error *err);
