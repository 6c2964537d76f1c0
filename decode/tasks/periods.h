/* A recording cut into periods of one length, for results that have a row for each. */
#pragma once

#include "decode/tasks/filter.h"

#define SIFT_MOST_PERIODS 100000

/* All zeros is one period, number 0, that holds everything. */
struct sift_periods {
	uint64_t length_ns;
	bool follow_clock; /* they begin at round times of day, and not with the window or the recording */

	uint64_t first_ns; /* when the first begins */
};

/* Sets `first_ns`, once @filter has been resolved. */
int sift_periods_resolve(struct sift_periods *periods, const struct sift_filter *filter,
                         const struct sift_header *header, struct sift_error *err);

/* Fails if @time is past the last that there can be. */
static inline int sift_periods_check(const struct sift_periods *periods, uint64_t time,
                                     struct sift_error *err)
{
	if (!periods->length_ns || time < periods->first_ns ||
	    (time - periods->first_ns) / periods->length_ns < SIFT_MOST_PERIODS)
		return 0;
	return sift_fail(err, SIFT_WRONG_INPUT,
	                 "--interval makes more than the limit of %d periods; choose a longer one, or narrow "
	                 "it down with --time",
	                 SIFT_MOST_PERIODS);
}

/* When the period that holds @time begins; 0 if there is only one. */
static inline uint64_t sift_period_start(const struct sift_periods *periods, uint64_t time)
{
	if (!periods->length_ns || time < periods->first_ns)
		return periods->first_ns;
	return time - (time - periods->first_ns) % periods->length_ns;
}

/* When it ends. */
static inline uint64_t sift_period_end(const struct sift_periods *periods, uint64_t time)
{
	return periods->length_ns ? sift_period_start(periods, time) + periods->length_ns : UINT64_MAX;
}
