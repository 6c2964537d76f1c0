/*
 * Writes a recording again, in time order and in the terms of perf 6.12, with its own byte order. The records
 * that need no change are copied as they are. doc/inject.md has the rules.
 */
#pragma once

#include "export/formats/perf_data/writer.h"
#include "export/inject/cutter.h"
#include "export/inject/events.h"

/* Of one buffer. */
struct sift_due_loss {
	struct sift_gap gap;    /* whose LOST record is still to come; or its end is 0 */
	uint64_t written_ahead; /* how many of its LOST records to pass over */
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_rewriter {
	struct sift_perf_writer file; /* its `out` and `is_pipe` */
	bool strips; /* where a trace is decoded: leave out the recording's own samples and switches */
	struct sift_bytes build_ids; /* records to add */

	struct sift_pass *pass;         /* if it decodes a trace, the samples replace that */
	uint64_t samples, made_samples; /* written; the second are among the first */
	uint64_t foreign_records;       /* left out, since perf 6.12 would stop at them */
	uint64_t oversized_records;     /* left out, since they had no room for their new fields */
	bool marked_partial;            /* omissions say where some CPUs' records are missing */

	struct sift_new_events events;
	struct sift_cutter cutter;
	struct sift_packer record, listed_ids;
	SIFT_VEC(struct sift_due_loss) due_losses; /* by buffer */
	uint64_t first_ns, last_ns;                /* of the samples written */
	uint64_t round_at;                         /* the size of the file at the last round's end */
	bool is_filtered, has_switches, has_queued, has_trace, trace_is_due;
};

/* Its options are a struct sift_rewriter, which the pass frees. */
extern const struct sift_analysis sift_rewriter_analysis;
