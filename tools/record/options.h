/* The options of `record` and `stat`, as they were given. */
#pragma once

#include "tools/session.h"

struct sift_recorder_options {
	struct sift_values events;
	const char *delay;
	bool all_cpus, per_thread, no_inherit;

	const char *freq, *count, *call_graph, *clockid, *mmap_pages, *compression_level, *archive;
	bool sched, syscalls, irq, io, locks, kvm, why;
	bool frame_pointers, branch_any, data, sample_cpu, switch_events, all_cgroups, no_buildid, dry_run;

	struct sift_values filters, cgroups;
	const char *uid;
	bool exclude_perf, buildid_mmap;

	struct sift_values dump_on, switch_output_events;
	const char *switch_output, *switch_max_files, *max_size;
	bool overwrite;

	const char *off_cpu_thresh;
	bool off_cpu;

	const char *snapshot, *aux_sample;
	bool kcore;
};

#define SIFT_RECORDER(member) SIFT_OWN_IN(struct sift_recorder_options, member)

static inline const struct sift_recorder_options *sift_recorder_options(const struct sift_session *session)
{
	return session->args.own;
}
