/* Loads the BPF program, and for --off-cpu reads its samples and sums. alarm.h does the rest for --dump-on.
 */
#pragma once

#include <linux/perf_event.h>

#include "reader/base/error.h"
#include "reader/base/vec.h"
#include "tools/record/offcpu/maps.h"
#include "tools/record/run/target.h"

/* Takes news from a buffer, with the time at which it was sent. */
typedef void sift_bpf_taker(void *context, const struct sift_bpf_wait *wait, uint64_t time, uint32_t cpu);
typedef void sift_bpf_sum_taker(void *context, const struct sift_bpf_key *key, uint64_t ns);
typedef void sift_bpf_open_taker(void *context, const struct sift_bpf_open_wait *wait);

/* All zeros is not loaded. It must not move. */
struct sift_bpf_program {
	struct sift_bpf_settings settings;
	sift_bpf_taker *take;
	void *context;

	struct bpf_object *object;
	SIFT_VEC(struct bpf_link *) links; /* the first is that of the listing */
	struct perf_buffer *rings;
	SIFT_VEC(struct perf_buffer *) late_rings; /* by CPU */
	struct perf_event_attr ring_attr;
	size_t ring_pages;
};

/* Those that return an int give 0, or -1 and a reason that can follow "cannot use BPF: ". */

/* What the program is loaded for: the first alone, or either or both of the others. */
enum {
	SIFT_BPF_TIMES_WAITS = 1,
	SIFT_BPF_JUDGES_WAITS = 2,
	SIFT_BPF_JUDGES_CALLS = 4,
};

/* Loads and attaches the parts for these @uses, which do nothing yet. */
int sift_bpf_load(struct sift_bpf_program *program, unsigned uses, struct sift_error *err);
/* Explains errno, after @doing has failed. */
int sift_bpf_explain(const char *doing, struct sift_error *err);
int sift_bpf_map_fd(const struct sift_bpf_program *program, const char *name);
/* Begins a run of the listing, which goes on as its descriptor is read. Returns that, or -1. */
int sift_bpf_list(const struct sift_bpf_program *program);
/* Of the event through which a program sends samples, with times on the clock of @model. */
struct perf_event_attr sift_bpf_output_attr(const struct perf_event_attr *model);
/* Sets those of the settings that follow from @target, and sends them all. */
void sift_bpf_aim(struct sift_bpf_program *program, const struct sift_target *target);
/*
 * Once `take` and `context` are set: makes a buffer of @pages for the direct
 * samples of each CPU. Their times are on the clock of @model.
 */
int sift_bpf_configure(struct sift_bpf_program *program, const struct perf_event_attr *model, size_t pages,
                       struct sift_error *err);
/* Makes one for a CPU that has come online. While a CPU has none, its long waits go into the sums. */
void sift_bpf_extend(struct sift_bpf_program *program, int cpu);
/* Once the counters are open. */
int sift_bpf_add_targets(struct sift_bpf_program *program, struct sift_target *target,
                         struct sift_error *err);
/* It need not be loaded. */
void sift_bpf_enable(struct sift_bpf_program *program, bool enabled);

/* It is readable when direct samples should be drained. */
int sift_bpf_fd(const struct sift_bpf_program *program);
void sift_bpf_drain(struct sift_bpf_program *program);
/* All of them, as they stand. */
void sift_bpf_take_sums(struct sift_bpf_program *program, sift_bpf_sum_taker *take);
/* Takes out a sum that can grow no more, and gives its nanoseconds. */
uint64_t sift_bpf_retire_sum(struct sift_bpf_program *program, const struct sift_bpf_key *key);
/* The stack of a sum, which may be empty. */
void sift_bpf_stack_of(const struct sift_bpf_program *program, const struct sift_bpf_key *key,
                       struct sift_bpf_stack *stack);
/* Once it is disabled, all waits that were under way then. Before that, each long one once. False if it
 * fails. */
bool sift_bpf_take_open_waits(struct sift_bpf_program *program, sift_bpf_open_taker *take);
struct sift_bpf_losses sift_bpf_losses(const struct sift_bpf_program *program);
/* Leaves it all zeros. */
void sift_bpf_free(struct sift_bpf_program *program);
