/*
 * Code that is not the recorded system's own: that of its guests, and of the hypervisor above it. Nothing of
 * the host may name it. Only the guests' kernel can be named at all, by a file that the user gives.
 */
#pragma once

#include "decode/symbols/kernel.h"

#define SIFT_GUEST_KERNEL_NAME "[guest.kernel.kallsyms]"

/* All zeros is ready for use. */
struct sift_foreign {
	struct sift_binary *by_mode[SIFT_MISC_GUEST_USER + 1]; /* NULL until they are needed */
	struct sift_kernel guest; /* only its anchor, and the files that the options name */
};

/* The binary for a foreign @cpumode, with its symbols. Its offsets are addresses. NULL when out of memory. */
struct sift_binary *sift_foreign_binary(struct sift_foreign *foreign, struct sift_catalog *catalog,
                                        struct sift_finder *finder, unsigned cpumode);
