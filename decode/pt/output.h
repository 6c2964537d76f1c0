/* Where an engine puts what it decodes: branches, gathered into batches, and the events between them. */
#pragma once

#include "decode/pt/stream.h"

/* Room that sift_pt_output_prepare() leaves, for items and for branches. */
#define SIFT_PT_SPARE_ITEMS 16
#define SIFT_PT_SPARE_BRANCHES 512

/* Items that go no further than their queue. */
/* The kernel has just entered __switch_to(), and runs the next task now. */
#define SIFT_PT_SWITCH ((enum sift_pt_kind)(SIFT_PT_IFLAG + 1))
/* A worker followed code at this time, and has no other item by which its speculation could be checked. */
#define SIFT_PT_MOMENT ((enum sift_pt_kind)(SIFT_PT_IFLAG + 2))
/* A guest ran, whose part of the trace is passed over. */
#define SIFT_PT_GUEST ((enum sift_pt_kind)(SIFT_PT_IFLAG + 3))

/* All zeros is empty. */
struct sift_pt_output {
	/* They have no queue, task or CPU. A batch has the index of its first branch for a payload. */
	SIFT_VEC(struct sift_pt_item) items;
	SIFT_VEC(struct sift_pt_branch) branches; /* those of the open batch lie beyond `len` */
	size_t open;                              /* how many it has */
	bool counts_only;

	/* What the next item gets. Close the batch before changing one of these. */
	uint64_t time, ticks, cycles;
	uint8_t width;
	uint16_t state; /* flags for each branch: SIFT_IP_IN_TX and SIFT_IP_INTR_DISABLE */

	/* Counts of instructions: in all, up to the last branch, and up to the last item that counts them. */
	uint64_t executed, branched, reported;
};

/* Makes room, so that the calls below cannot fail. False when out of memory. */
static inline bool sift_pt_output_prepare(struct sift_pt_output *out)
{
	return sift_vec_reserve(&out->items, out->items.len + SIFT_PT_SPARE_ITEMS) &&
	       (out->counts_only ||
	        sift_vec_reserve(&out->branches, out->branches.len + out->open + SIFT_PT_SPARE_BRANCHES));
}

/* Adds @branch, after so many more instructions as it says. */
static inline void sift_pt_output_branch(struct sift_pt_output *out, struct sift_pt_branch branch)
{
	out->executed += branch.instructions;
	branch.instructions = out->executed - out->branched;
	out->branched = out->executed;
	if (!out->counts_only)
		out->branches.at[out->branches.len + out->open] = branch;
	out->open++;
}

void sift_pt_output_close_batch(struct sift_pt_output *out);
void sift_pt_output_set_state(struct sift_pt_output *out, uint16_t flag, bool on);
void sift_pt_output_event(struct sift_pt_output *out, enum sift_pt_kind kind, uint64_t ip, uint64_t payload,
                          uint32_t detail);

/* Empties it for another chunk, but keeps its memory. */
void sift_pt_output_reset(struct sift_pt_output *out, bool counts_only);
void sift_pt_output_free(struct sift_pt_output *out);
