/* AUXTRACE_INFO, which tells a decoder how the trace was made, and how its clock relates to that of events.
 */
#pragma once

#include "tools/record/capture/time_conversion.h"
#include "tools/record/events/events.h"

/* Where a decoder learns which thread a CPU's trace belongs to. The numbers are those of the file. */
enum sift_pt_switches {
	SIFT_PT_SWITCHES_NONE,
	SIFT_PT_SWITCHES_OF_TASKS = 2,
	SIFT_PT_SWITCHES_OF_CPUS,
};

struct sift_pt_info {
	const struct sift_event_spec *spec;
	enum sift_pt_switches switches;
	bool snapshots, per_cpu;
	uint32_t tsc_ticks, crystal_ticks; /* in the same time; 0 if unknown */
	struct sift_time_conversion time;
};

/* Fills in the ticks, from this CPU. */
void sift_pt_info_read_crystal(struct sift_pt_info *info);
void sift_pt_info_pack(const struct sift_pt_info *info, struct sift_packer *p);
/* 0 on a machine that has none. */
uint64_t sift_tsc(void);
