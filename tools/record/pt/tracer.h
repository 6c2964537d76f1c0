/*
 * The part that Intel PT plays in a recording. The calls come in the order below. Without a trace among the
 * events they do nothing. Those that give an int give 0, or -1 with the session's error set.
 */
#pragma once

#include "tools/record/capture/rings.h"
#include "tools/record/pt/info.h"
#include "tools/record/pt/plan.h"
#include "tools/record/pt/ring.h"

/* All zeros is none. */
struct sift_tracer {
	struct sift_pt_plan plan;
	enum sift_pt_switches switches;
	SIFT_VEC(struct sift_aux_ring) rings;
	uint64_t snapshots; /* how many were taken */
};

/* Once the events are chosen, and before they are configured. Adds the sideband that decoding needs. */
int sift_tracer_plan(struct sift_tracer *tracer, struct sift_run *run, struct sift_record_settings *settings);
/* Gives an AUX buffer to those of @rings that the trace owns: to that of @cpu, or with -1 to all. */
int sift_tracer_map(struct sift_tracer *tracer, struct sift_run *run, const struct sift_rings *rings,
                    int32_t cpu);
/* Before the output begins, and after. */
int sift_tracer_describe(const struct sift_tracer *tracer, struct sift_perf_writer *w,
                         struct sift_error *err);
void sift_tracer_pack_info(const struct sift_tracer *tracer, struct sift_run *run, struct sift_packer *p);
/* After the records, so that no record tells of trace that the output lacks. */
void sift_tracer_drain(struct sift_tracer *tracer, const struct sift_run *run, struct sift_perf_writer *w);
/* At SIGUSR2. */
void sift_tracer_snapshot(struct sift_tracer *tracer, const struct sift_run *run, struct sift_perf_writer *w);
/* Once the run has stopped. */
void sift_tracer_finish(struct sift_tracer *tracer, const struct sift_run *run, struct sift_perf_writer *w);
void sift_tracer_free(struct sift_tracer *tracer);
