/* /proc gives a kernel stack as names, and a recording needs addresses. All zeros knows none. */
#pragma once

#include "reader/base/map.h"
#include "tools/record/host/probe.h"

struct sift_kernel_function {
	uint64_t address, name_hash;
};

struct sift_kernel_frames {
	SIFT_VEC(struct sift_kernel_function) functions;
	struct sift_map by_name, by_name_and_size;
};

/* Reads the text of /proc/kallsyms. False when out of memory. */
bool sift_kernel_frames_learn(struct sift_kernel_frames *frames, struct sift_text kallsyms);
/* The address in a line such as "[<0>] pipe_read+0x2a1/0x4b0"; 0 if unknown. */
uint64_t sift_kernel_frame_address(const struct sift_kernel_frames *frames, struct sift_text line);
void sift_kernel_frames_free(struct sift_kernel_frames *frames);
