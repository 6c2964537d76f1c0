/*
 * Turns waits into samples of offcpu-time. Everything is in the ordinary fields, which every release of perf
 * reads; a direct sample differs from a sum only in having a real time.
 */
#pragma once

#include <linux/perf_event.h>

#include "export/formats/perf_data/packer.h"
#include "reader/base/cursor.h"
#include "tools/record/offcpu/maps.h"

/* Far above any that the kernel has given to a counter. */
#define SIFT_OFF_CPU_ID (UINT64_C(1) << 62)

struct sift_wait_form {
	bool has_cgroup;
	uint64_t scheduler_start, scheduler_end; /* the kernel's code that switches tasks; 0 if unknown */
};

/* Sees where the scheduler is, so that the tracer's own frames can be left out. False when out of memory. */
bool sift_wait_form_locate_scheduler(struct sift_wait_form *form);
/* The event's attr, with the clock of @model. */
struct perf_event_attr sift_wait_attr(const struct sift_wait_form *form, const struct perf_event_attr *model);
/* A call chain with its markers. */
struct sift_wait_chain {
	uint64_t entries[SIFT_BPF_FRAMES + 2];
	uint32_t count;
};

/* The result borrows from @chain. */
struct sift_words sift_wait_chain_fill(struct sift_wait_chain *chain, const struct sift_wait_form *form,
                                       const struct sift_bpf_stack *stack);
void sift_pack_wait(struct sift_packer *p, const struct sift_wait_form *form,
                    const struct sift_bpf_wait *wait, uint64_t time, uint32_t cpu);
