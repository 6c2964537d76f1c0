/*
 * Records of what was there before the recording began, as the kernel would have written them then. They have
 * a time of 0. Each call adds to `records`, where lack of memory sticks, as it does in the probe.
 */
#pragma once

#include "tools/record/capture/build_ids.h"
#include "tools/record/capture/held.h"
#include "tools/record/host/probe.h"

/* Starts with the first three. */
struct sift_survey {
	uint64_t sample_type;             /* of the first event, whose trailer these records have */
	bool maps_data;                   /* mappings that are not executable count too */
	struct sift_build_ids *build_ids; /* to add to; NULL if none are wanted */
	struct sift_held *held;           /* likewise; NULL unless an archive is to be made */

	struct sift_packer records;
	struct sift_probe probe;
};

/* The kernel's text, and its modules. False if their addresses are hidden. */
bool sift_survey_kernel(struct sift_survey *survey);
/* The BPF programs in it, which only CAP_SYS_ADMIN may list. */
void sift_survey_bpf(struct sift_survey *survey);
/* Its threads and its mappings. False if those are hidden. */
bool sift_survey_process(struct sift_survey *survey, int32_t pid);
/* False if no hierarchy for perf events is mounted. */
bool sift_survey_cgroups(struct sift_survey *survey);
void sift_survey_free(struct sift_survey *survey);

/* Reads a line of /proc/PID/maps, and leaves the pid alone. False if it is none. */
bool sift_mapping_parse(struct sift_mapping *mapping, struct sift_text line);

/* The FORK record of a thread that exists already, and its COMM record. */
void sift_pack_thread(struct sift_packer *p, uint64_t sample_type, int32_t pid, int32_t tid, int32_t parent);
void sift_pack_name(struct sift_packer *p, uint64_t sample_type, int32_t pid, int32_t tid,
                    struct sift_text comm);
