/* What a recording holds: its events, its header features and its kinds of record. */
#pragma once

#include "decode/pass/pass.h"

extern const struct sift_table sift_events_table, sift_features_table, sift_record_types_table;

struct sift_sample_tally {
	uint64_t all, in_guests, in_hypervisor;
};

/* Counts from reading a recording through.  */
struct sift_record_tally {
	SIFT_VEC(struct sift_sample_tally) samples; /* by event */
	struct sift_keyed types;
};

/* Its state is a struct sift_record_tally. */
extern const struct sift_analysis sift_contents_analysis;

/* With no @tally, the sample counts are null. */
int sift_events_put(struct sift_sink *sink, const struct sift_header *header,
                    const struct sift_record_tally *tally, struct sift_error *err);
