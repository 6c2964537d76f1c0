/* One recording, from its options to its closing line. recorder.c has the steps in their order. */
#pragma once

#include "tools/record/capture/event_sets.h"
#include "tools/record/capture/rings.h"
#include "tools/record/options.h"
#include "tools/record/pt/tracer.h"
#include "tools/record/recorder/destination.h"
#include "tools/record/recorder/machine.h"
#include "tools/record/recorder/memos.h"
#include "tools/record/recorder/off_cpu.h"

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

	struct sift_destination destination;
	struct sift_perf_writer writer;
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

/* opening.c: all that a recording has before the kernel's first record. */

/* Fills the writer's preface, to which more events may then be added. */
int sift_recorder_describe(struct sift_recorder *r);
/* Begins the output, and describes the counters, the kernel and the tasks that exist. */
int sift_recorder_begin(struct sift_recorder *r);

/* closing.c */

/* Adds the losses that no record told of, and completes the output. */
int sift_recorder_finish(struct sift_recorder *r);
/* Says what was written, and what to do with it. */
void sift_recorder_report(struct sift_recorder *r);

/* Brings the preface's build ids up to date, or sends a pipe that has begun the new ones. */
int sift_recorder_save_build_ids(struct sift_recorder *r);
