/* How a trace was recorded, from its AUXTRACE_INFO record and its event. */
#pragma once

#include "decode/pt/stream.h"

struct sift_pt_config sift_pt_config_read(const struct sift_header *header);

/* The kernel's own formula, which splits the product so that it cannot overflow. */
static inline uint64_t sift_pt_ns_of(const struct sift_pt_config *config, uint64_t tsc)
{
	uint64_t low = tsc & ((UINT64_C(1) << config->time_shift) - 1);

	return config->time_zero + (tsc >> config->time_shift) * config->time_multiplier +
	       (low * config->time_multiplier >> config->time_shift);
}

/* The reverse, roughly; 0 if the trace has no time. */
uint64_t sift_pt_tsc_near(const struct sift_pt_config *config, uint64_t ns);

bool sift_has_trace(const struct sift_header *header);
/* Fails, saying what to record, unless the recording has Intel PT. */
int sift_require_trace(const struct sift_header *header, struct sift_error *err);
