/* The options of `record`, checked. */
#pragma once

#include "tools/record/capture/plan.h"
#include "tools/record/events/events.h"
#include "tools/session.h"

/* For perf's own clock, which has no number. */
#define SIFT_PERF_CLOCK (-1)
#define SIFT_LEAST_DEFAULT_BUFFER (512 * SIFT_KIB)

extern const struct sift_option sift_record_options[];

struct sift_record_settings {
	unsigned sets;              /* of events; see event_sets.h */
	uint64_t frequency, period; /* 0 unless it was given */
	enum sift_call_graph call_graph;
	enum sift_call_graph needed_call_graph; /* of the events that have stacks even without -g */
	uint64_t stack_size;                    /* that DWARF call graphs copy */
	uint16_t stack_depth;                   /* of the others; 0 for as deep as the kernel goes */
	bool defers_stacks;                     /* their user halves wait for the return to user space */
	bool branches, addresses, sample_cpu;
	bool switch_events, all_cgroups, build_ids;
	bool has_made_event; /* the recording has one more event, whose samples the recorder makes */
	int clock;
	struct sift_file_plan files;

	/* In bytes, as a power of two. A default shrinks if it may not be locked in memory. */
	size_t buffer_size, aux_size; /* the second is 0 unless it was given */
	bool buffer_is_default;
	uint64_t level; /* of compression; 0 for none */
};

int sift_record_settings_parse(struct sift_record_settings *settings, struct sift_session *session);
