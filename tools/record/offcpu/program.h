/* The BPF program of --off-cpu, from loading it to reading its sums. All that knows of libbpf is here. */
#pragma once

#include <linux/perf_event.h>

#include "reader/base/error.h"
#include "reader/base/vec.h"
#include "tools/record/offcpu/maps.h"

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
	struct bpf_link *links[3]; /* the last is that of the listing */
	struct perf_buffer *rings;
	SIFT_VEC(struct perf_buffer *) late_rings; /* by CPU */
	struct perf_event_attr ring_attr;
	size_t ring_pages;
};

/* Those that return an int give 0, or -1 and a reason that can follow "cannot use BPF: ". */

/* Loads and attaches the program, which does nothing yet. */
int sift_bpf_load(struct sift_bpf_program *program, struct sift_error *err);
/*
 * Once the first three members are set: sends the settings, and makes a buffer of @pages for the direct
 * samples of each CPU. Their times are on the clock of @model.
 */
int sift_bpf_configure(struct sift_bpf_program *program, const struct perf_event_attr *model, size_t pages,
                       struct sift_error *err);
/* Makes one for a CPU that has come online. While a CPU has none, its long waits go into the sums. */
void sift_bpf_extend(struct sift_bpf_program *program, int cpu);
int sift_bpf_add_target(struct sift_bpf_program *program, uint32_t tid, struct sift_error *err);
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
