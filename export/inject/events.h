/* The events and features of a recording, as its rewritten form describes them to perf 6.12. */
#pragma once

#include "export/formats/perf_data/preface.h"
#include "reader/header/header.h"

struct sift_new_event {
	struct sift_attr attr; /* as it is written, with the layouts that follow from that */
	uint64_t id;           /* for records that have none of their own */
};

/* Set the members before the first blank line, and leave the rest zero. Free `all` at the end. */
struct sift_new_events {
	const struct sift_header *header;
	size_t own;          /* the header's events from this one on are made from a hardware trace */
	bool replaces_trace; /* so its event has no more to say */
	bool strips;         /* nor have the recording's others */

	SIFT_VEC(struct sift_new_event) all; /* in the order of the header's */
	bool adds_ids; /* perf could not tell the events apart, so all records get an IDENTIFIER */
};

/* Fills in `all`, and @preface but for the features that the records decide. */
int sift_new_events_describe(struct sift_new_events *events, struct sift_preface *preface,
                             struct sift_error *err);

/* The identifier for a record of the recording's own, which must have an event. */
uint64_t sift_new_events_id(const struct sift_new_events *events, const struct sift_attr *attr,
                            const uint8_t *id_at);
