/* What the first look at each record, in file order, adds to the header, the health and the list of gaps. */
#pragma once

#include "reader/input/gap_finder.h"

struct sift_time_range {
	uint64_t first, last; /* both 0 if it is empty */
};

struct sift_scan_stats {
	struct sift_header *header;
	struct sift_gap_finder gaps;
	bool passed_cpu_limit;
	bool header_is_final; /* another thread reads it */
	bool missed_header;   /* and a record would have changed it */
	struct sift_time_range activity, sideband;
	uint64_t lost_in_pmu, lost_in_total; /* by the kernel's LOST_SAMPLES records, and by the recorder's */
};

/* Returns 0 or -1. */
int sift_scan_stats_add(struct sift_scan_stats *stats, const struct sift_frame *frame,
                        struct sift_stamp stamp, uint64_t offset, struct sift_error *err);

/* What is needed of a stretch of samples, whose times are in order. The caller keeps `gaps.latest` up to
 * date. */
void sift_scan_stats_add_samples(struct sift_scan_stats *stats, uint64_t count, uint64_t first_ns,
                                 uint64_t last_ns);

/* After the last record. */
int sift_scan_stats_finish(struct sift_scan_stats *stats, struct sift_error *err);

/* Brings the header and the health up to date with the records so far. */
int sift_scan_stats_settle(struct sift_scan_stats *stats, struct sift_error *err);
