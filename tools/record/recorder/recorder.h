/* One recording, from its options to its closing line. recorder.c has the steps in their order. */
#pragma once

#include "tools/record/capture/event_sets.h"
#include "tools/record/capture/rings.h"
#include "tools/record/capture/time_conversion.h"
#include "tools/record/options.h"
#include "tools/record/pt/tracer.h"
#include "tools/record/recorder/destination.h"
#include "tools/record/recorder/flight.h"
#include "tools/record/recorder/machine.h"
#include "tools/record/recorder/memos.h"
#include "tools/record/recorder/off_cpu.h"
#include "tools/record/recorder/series.h"
#include "tools/record/recorder/switchers.h"

struct sift_recorder {
	struct sift_session *session;
	const struct sift_recorder_options *options;
	struct sift_record_settings settings;
	struct sift_run run;
	struct sift_rings rings;
	struct sift_off_cpu off_cpu;
	struct sift_tracer tracer;
	struct sift_memos memos;
	struct sift_machine machine;
	struct sift_time_conversion time_conversion;
	bool is_under_way; /* all that could be warned of at the start has been */

	struct sift_series series;
	struct sift_switchers switchers;
	struct sift_flight flight;
	struct sift_chronicle chronicle;
	/* When its era began, and when `held` was emptied; on CLOCK_MONOTONIC. */
	uint64_t era_ns, released_ns;

	struct sift_destination destination;
	struct sift_perf_writer writer;
	struct sift_packer packer; /* for the records that the recorder makes itself; empty between them */
	struct sift_build_ids build_ids;
	size_t build_ids_sent; /* the bytes of their records that a pipe has had */
	struct sift_ledger ledger;
	struct sift_containers containers;
	struct sift_held held;

	uint64_t round_ns, flush_ns; /* when the last round ended, and the last flush was */
	uint64_t round_end;          /* the size of the output after that round */
	unsigned rounds_owed;
};

/* Does all of `record`, with @sets of events besides those of its options. Returns 0 or -1, as do the calls
 * below. */
int sift_record(struct sift_session *session, unsigned sets);
/* Writes what the buffers hold. */
void sift_recorder_drain(struct sift_recorder *r);
/* Puts the records that `packer` holds in the file, or between dumps in the chronicle. */
void sift_recorder_put(struct sift_recorder *r);

/* NULL between dumps. */
static inline struct sift_perf_writer *sift_recorder_file(struct sift_recorder *r)
{
	return r->writer.out.name ? &r->writer : NULL;
}

/* On the recording's clock. */
static inline uint64_t sift_recorder_now(const struct sift_recorder *r)
{
	return sift_trace_clock_now(&r->memos.clock);
}

/* opening.c: all that a file has before the kernel's first record. */

/* Makes the destination the writer's, and fills its preface, to which more events may then be added. */
int sift_recorder_describe(struct sift_recorder *r);
/* Only the process that mapped the rings can. */
void sift_recorder_read_time_conversion(struct sift_recorder *r);
/*
 * Begins the output, and describes the counters, the kernel and the tasks: those that exist or, if there is
 * a chronicle, those that did at @ns.
 */
int sift_recorder_begin(struct sift_recorder *r, uint64_t ns);
/* In its place, if nothing is to be written yet: gives its warnings, and drops the file. */
int sift_recorder_rehearse(struct sift_recorder *r);
/* Surveys the tasks for the chronicle. */
int sift_recorder_begin_era(struct sift_recorder *r);
/* Appends the threads of a target that is not whole CPUs, and its living heirs. False when out of memory. */
bool sift_recorder_list_target(const struct sift_recorder *r, sift_thread_list *threads);

/* closing.c */

/* Adds the losses that no record told of, and completes the output. */
int sift_recorder_finish(struct sift_recorder *r);
/* Says what was written to @name, and what to do with it. */
void sift_recorder_report(struct sift_recorder *r, const char *name);
/* Forgets all about it, but for the destination. */
void sift_recorder_drop_file(struct sift_recorder *r);
/* Brings the preface's build ids up to date, or sends a pipe that has begun the new ones. */
int sift_recorder_save_build_ids(struct sift_recorder *r);

bool sift_recorder_makes_archives(const struct sift_recorder *r);
/* The last two are as in struct sift_archive_request. */
int sift_recorder_archive(struct sift_recorder *r, const char *recording, const char *output);
/* Lets go of the binaries and containers that are held for archives. */
void sift_recorder_release_binaries(struct sift_recorder *r);

/* gaps.c: gaps that the kernel writes no record of. Times are on CLOCK_MONOTONIC. */

/* The recorder's callbacks for struct sift_hotplug_client. */
void sift_gap_begin(void *recorder, int32_t cpu, uint64_t ns);
void sift_gap_end(void *recorder, int32_t cpu, uint64_t ns);
/* After the last draining: one for each buffer that was full when the recording stopped. */
void sift_gaps_finish(struct sift_recorder *r);
/* The same where a file ends and the recording goes on. */
void sift_gaps_cut(struct sift_recorder *r);
/* Says that only some CPUs' records are there between these times of the recording's. The first may be 0. */
void sift_gaps_put_partial(struct sift_recorder *r, uint64_t start_ns, uint64_t end_ns);

/* rotation.c: --switch-output without --overwrite. A full disk is no error. */

/* After each draining: begins the next file, if that is due. */
int sift_rotation_keep_up(struct sift_recorder *r);
/* Once all its records are written: completes the file. */
int sift_rotation_end_file(struct sift_recorder *r);
