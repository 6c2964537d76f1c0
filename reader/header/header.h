/*
 * What a recording says about itself: its events, its machine, its tracepoint formats. A file has all this at
 * known places (file_header.h); a pipe sends it as records (header_records.h). Both end up here.
 */
#pragma once

#include "reader/base/health.h"
#include "reader/base/map.h"
#include "reader/header/attr.h"
#include "reader/header/aux_data.h"
#include "reader/header/embedded.h"
#include "reader/header/stack_table.h"
#include "reader/header/tracepoint.h"

/* One opened counter of an event: there is one for each CPU or thread that the recorder watched. */
struct sift_event_id {
	const struct sift_attr *attr;
	uint64_t id;
	uint32_t position; /* among the event's ids; the ids that share a ring buffer have the same */
	int32_t cpu;       /* -1 unless the recording's index of ids tells */
};

/* Of a thread's first sample, which may come after the first event that is about it. */
struct sift_first_cgroup {
	uint64_t id, time;
};

struct sift_shared_layout {
	uint32_t size; /* that a sample must have for these to hold */
	uint8_t time, cpu;
};

/* No sample is so long. */
#define SIFT_NOTHING_SHARED ((struct sift_shared_layout){ .size = UINT32_MAX })

struct sift_feature {
	bool present;
	struct sift_bytes bytes;
	struct sift_value value; /* null if the feature is opaque, unknown or damaged */
};

struct sift_header {
	const char *name; /* of the input, for messages */
	struct sift_health *health;
	bool swap, is_pipe;
	bool has_backward_events;
	bool is_pinned; /* the user vouches that no task ran on a CPU whose records are missing */

	SIFT_VEC(struct sift_attr *) attrs;
	struct sift_map ids; /* to struct sift_event_id */
	/* A shortcut to those, since the kernel counts its ids up. */
	const struct sift_event_id *by_low_bits[1024];
	/* Where all events keep their id, as in struct sift_stamp_layout; 0 if it cannot tell them apart. */
	uint8_t sample_id_at, trailer_id_at;
	/* Where all samples have their time and CPU, so that no look-up is needed. */
	struct sift_shared_layout shared;

	/* If they are asked for: struct sift_first_cgroup, by tid. */
	bool wants_first_cgroups;
	struct sift_map first_cgroups;

	struct sift_feature features[SIFT_FEATURE_LIMIT];
	struct sift_aux_data aux;
	struct sift_embedded embedded;
	struct sift_stack_table stack_table;
	struct sift_tracing tracing;
	struct sift_tracing lent; /* another recording's, for tracepoints that have no format here */

	bool stale;               /* names or formats have arrived, and await sift_header_settle() */
	size_t settled;           /* the attrs from this one on await it too */
	SIFT_VEC(uint8_t) pieces; /* of a record that simpleperf split */
	struct sift_tree tree;    /* owns all that lives as long as the header */
};

/* These return 0 or -1. A part that makes no sense is no error: it is noted as a flaw, at @offset. */

/* Notes such a flaw. The sentence follows the name of the input. */
#define sift_header_flaw(header, err, offset, format, ...)                                               \
	sift_health_note((header)->health, err, SIFT_FLAW_HEADER, offset, "%s: " format, (header)->name, \
	                 __VA_ARGS__)

/* Adds an event, given the bytes of its attr and its array of ids. */
int sift_header_add_attr(struct sift_header *header, struct sift_cursor bytes, struct sift_cursor ids,
                         struct sift_error *err);
int sift_header_add_id(struct sift_header *header, const struct sift_attr *attr, uint64_t id,
                       uint32_t position, struct sift_error *err);
/* @bytes must live as long as the header. */
int sift_header_add_feature(struct sift_header *header, uint64_t id, struct sift_bytes bytes, uint64_t offset,
                            struct sift_error *err);
int sift_header_add_tracing(struct sift_header *header, struct sift_bytes data, uint64_t offset,
                            struct sift_error *err);
int sift_header_name_attr(struct sift_header *header, struct sift_attr *attr, struct sift_text name,
                          struct sift_error *err);
/* The indexes of the events in the group of @event, which may be just itself. */
struct sift_event_group {
	size_t leader, end;
} sift_header_group(const struct sift_header *header, size_t event);
/* Empty if the recording does not say. */
struct sift_text sift_header_pmu_name(const struct sift_header *header, uint64_t type);
/* A number among the capabilities of the processor's PMU; 0 if the recording does not say. */
uint64_t sift_header_capability(const struct sift_header *header, const char *name);
/* Gives each attr its name and format. The parts may have come in any order. */
int sift_header_settle(struct sift_header *header, struct sift_error *err);
void sift_header_free(struct sift_header *header);

static inline bool sift_header_any_event(const struct sift_header *header,
                                         bool (*test)(const struct sift_attr *attr))
{
	sift_vec_each(attr, &header->attrs)
		if (test(*attr))
			return true;
	return false;
}

static inline struct sift_value sift_header_feature(const struct sift_header *header, enum sift_feature_id id)
{
	return header->features[id].value;
}

/* The text of a feature such as the host name; empty if absent. */
static inline struct sift_text sift_header_text(const struct sift_header *header, enum sift_feature_id id)
{
	return sift_value_text(sift_header_feature(header, id));
}

/* What to add to a trace time to get nanoseconds since 1970. False if the recording has no clock data. */
bool sift_header_clock_offset(const struct sift_header *header, int64_t *offset_ns);

/* The event with this name, ignoring any modifiers after it; NULL if there is none. */
const struct sift_attr *sift_header_find_event(const struct sift_header *header, const char *name);

/* Appends the events' names to @err, for a message that says what the recording holds. */
void sift_header_list_events(const struct sift_header *header, struct sift_error *err);
