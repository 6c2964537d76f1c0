/*
 * What the first look at each record, in file order, adds to the header and to the recording's health. It
 * also finds the gaps: only file order tells which record came before a LOST record in the same buffer.
 */
#pragma once

#include "reader/record/event.h"
#include "reader/record/stamp.h"

struct sift_found_gap {
	uint64_t start_ns; /* 0 if its buffer had no earlier record */
	int32_t cpu;
	struct sift_gap gap;
};

struct sift_time_range {
	uint64_t first, last; /* both 0 if it is empty */
};

struct sift_census {
	struct sift_header *header;
	SIFT_VEC(uint64_t) latest;            /* the time of each buffer's last record */
	SIFT_VEC(struct sift_found_gap) gaps; /* for the caller to take */
	struct sift_time_range activity, sideband;
	uint64_t lost_in_pmu, lost_in_total; /* by the kernel's LOST_SAMPLES records, and by the recorder's */
};

/* Returns 0 or -1. */
int sift_census_add(struct sift_census *census, const struct sift_frame *frame, struct sift_stamp stamp,
                    uint64_t offset, struct sift_error *err);

/* What is needed of a stretch of samples, whose times are in order. The caller keeps `latest` up to date. */
void sift_census_add_samples(struct sift_census *census, uint64_t count, uint64_t first_ns, uint64_t last_ns);

/* Brings the header and the health up to date with the records so far. */
int sift_census_settle(struct sift_census *census, struct sift_error *err);
void sift_census_free(struct sift_census *census);
