/* The windows that `why` explains: those that the user gave, or the waits that hurt most. */
#pragma once

#include "offcpu/why/harm.h"

#define SIFT_DEFAULT_STALLS 10

struct sift_stall {
	struct sift_stretch window;
	uint64_t harm_ns;
	bool is_given; /* it is no wait, but whatever the thread did then */
	bool is_open;  /* it is a wait that goes on outside the trace */
};

/* The default is the worst few. */
struct sift_stall_options {
	size_t most;     /* with 0 it only starts the meter */
	unsigned causes; /* as in struct sift_harm_meter */
	/* The recorder's command comes first, as a whole, and only its tasks are selected. */
	bool of_command;
};

struct sift_stalls {
	struct sift_stall_options options;
	struct sift_harm_meter meter;
	SIFT_VEC(struct sift_stall) all; /* in order, at the end */
	int32_t command_pid;
	uint64_t command_ns;
	const struct sift_trigger *trigger; /* NULL unless the first is what set off a dump */
	struct sift_tree tree;
};

/* Its state is a struct sift_stalls. If the filter has both threads and a window, those are the windows. */
extern const struct sift_analysis sift_stalls_analysis;
extern const struct sift_table sift_stalls_table;
