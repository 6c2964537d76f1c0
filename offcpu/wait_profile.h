/* A profile of time off the CPU, or of all wall-clock time, with the same stacks and sums as its flame graph.
 */
#pragma once

#include "offcpu/offcpu.h"
#include "offcpu/on_cpu.h"

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_wait_profile {
	struct sift_profile_options options;
	struct sift_wait_options waits;
	bool is_wall;

	struct sift_profile profile;
	struct sift_attr event; /* its only one, whose periods are nanoseconds */
	struct sift_offcpu_options sums;
	struct sift_on_cpu on_cpu;
};

/* The pass fills in the profile, and frees it. */
void sift_pass_add_wait_profile(struct sift_pass *pass, struct sift_wait_profile *profile);
