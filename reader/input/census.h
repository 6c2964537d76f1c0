/*
 * What the first look at each record, in file order, adds to the header and to the recording's health. It
 * also finds the gaps: only file order tells which record came before a LOST record in the same buffer.
 */
#pragma once

#include "reader/record/event.h"
#include "reader/record/stamp.h"

struct sift_found_gap {
	uint64_t start_ns; /* 0 for the start of the recording */
	struct sift_gap gap;
};

struct sift_time_range {
	uint64_t first, last; /* both 0 if it is empty */
};

struct sift_census {
	struct sift_header *header;
	SIFT_VEC(uint64_t) latest;            /* the time of each buffer's last record */
	SIFT_VEC(struct sift_found_gap) gaps; /* for the caller to take */
	struct sift_found_gap open_gap;       /* one of whose ends is the time of the next record */
	bool has_open_gap, passed_cpu_limit;
	bool header_is_final; /* another thread reads it */
	bool missed_header;   /* and a record would have changed it */
	struct sift_time_range activity, sideband;
	uint64_t round_end_ns;               /* the newest time at the last round marker */
	uint64_t records_by_round;           /* how many there were up to it */
	uint64_t buffers;                    /* how many the recorder had, if it says */
	uint64_t lost_in_pmu, lost_in_total; /* by the kernel's LOST_SAMPLES records, and by the recorder's */
};

/* Returns 0 or -1. */
int sift_census_add(struct sift_census *census, const struct sift_frame *frame, struct sift_stamp stamp,
                    uint64_t offset, struct sift_error *err);

/* What is needed of a stretch of samples, whose times are in order. The caller keeps `latest` up to date. */
void sift_census_add_samples(struct sift_census *census, uint64_t count, uint64_t first_ns, uint64_t last_ns);

/* Notes that some CPUs' records are missing from @start_ns to the end. */
int sift_census_add_tail(struct sift_census *census, uint64_t start_ns, struct sift_error *err);
/* After the last record. */
int sift_census_finish(struct sift_census *census, struct sift_error *err);

/* Brings the header and the health up to date with the records so far. */
int sift_census_settle(struct sift_census *census, struct sift_error *err);
void sift_census_free(struct sift_census *census);
