/* The options that say when files begin and end, checked. */
#pragma once

#include "tools/session.h"

extern const struct sift_option sift_flight_options[];

struct sift_file_plan {
	bool overwrites; /* the records wait in rings, and a file is a dump of those */
	bool is_series;  /* there are many files, with the time in their names */
	bool switches;   /* as with --switch-output: the end of the recording makes a file too */
	bool takes_signal;

	/* Each is 0 if there is no such bound. */
	uint64_t switch_size, switch_ns;
	uint64_t most_files, most_size;
};

int sift_file_plan_parse(struct sift_file_plan *plan, struct sift_session *session);

/* Whether a file may begin when the recording has long been going. */
static inline bool sift_files_begin_late(const struct sift_file_plan *plan)
{
	return plan->overwrites || plan->is_series;
}
