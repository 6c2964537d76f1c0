/*
 * The part that --off-cpu has in each step of a recording, in their order. All are safe to call without the
 * option. Those that give an int give 0, or -1 with the session's error set.
 */
#pragma once

#include "tools/cli/command.h"
#include "tools/record/offcpu/samples.h"
#include "tools/record/recorder/news.h"

struct sift_recorder;

extern const struct sift_option sift_off_cpu_options[];

/* All zeros is off. */
struct sift_off_cpu {
	uint64_t threshold_ns;
	struct sift_error refusal; /* why BPF cannot be used, if it has a code */
	struct sift_bpf_program program;
	struct sift_wait_form form;
	struct sift_known_sums sums;
};

static inline bool sift_off_cpu_is_on(const struct sift_off_cpu *off_cpu)
{
	return off_cpu->program.object;
}

/* Before the target's threads are listed, since one that starts while the program loads would be missed. */
int sift_off_cpu_load(struct sift_recorder *r);
/* Before the events are configured: tells the program what to do, or else asks for context switches. */
int sift_off_cpu_plan(struct sift_recorder *r);
/* For a dry run: adds the event to those that would be opened. */
int sift_off_cpu_list(struct sift_recorder *r);
/* Once the target is known and the preface has the other events. */
int sift_off_cpu_prepare(struct sift_recorder *r);
/*
 * Writes what would be lost if the recorder were killed now. False if the end of a long wait may have gone
 * unwritten, so that it would seem to go on.
 */
bool sift_off_cpu_save(struct sift_recorder *r);
/* Once it is disabled. */
void sift_off_cpu_list_open_waits(struct sift_recorder *r);
/* Writes the sums, and warns of what had to be given up. */
int sift_off_cpu_finish(struct sift_recorder *r);
void sift_off_cpu_free(struct sift_off_cpu *off_cpu);
