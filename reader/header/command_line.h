/* What only the recorder's command line tells of a recording. */
#pragma once

#include "reader/header/header.h"

/* A size that each ring buffer had at least, in bytes. */
uint64_t sift_recorded_ring_size(const struct sift_header *header);
/* Whether there was a buffer for each thread, rather than for each CPU. */
bool sift_recorded_per_thread(const struct sift_header *header);
/* Whether its call chains may have been made later, by unwinding or from a trace, and not by the kernel. */
bool sift_recorded_derived_chains(const struct sift_header *header);
/* Whether @attr was recorded on only some of the CPUs that were online. */
bool sift_recorded_on_some_cpus(const struct sift_header *header, const struct sift_attr *attr);
