/*
 * The stack of a hit, from whatever was recorded of it: a call chain, LBR calls, or a copy of the user stack.
 * As in perf, only frames that are unwound from such a copy show inlined functions and have a source.
 */
#pragma once

#include "decode/symbols/hits.h"
#include "decode/unwind/frame_pointers.h"

struct sift_stack_frame {
	uint64_t ip;
	const struct sift_location *location;
	const struct sift_symbol *symbol; /* the location's, or one inlined there; NULL if unknown */
	const struct sift_source *source; /* NULL unless inlines are wanted */
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_stack {
	struct sift_resolver *resolver;
	uint32_t max_depth; /* not counting inlined frames */
	bool inlines;
	bool locates_calls; /* the location of a return address is in its call, which may be on an earlier
	                       line */
	bool has_transient_locations; /* frames may have transient locations, which last until the next read
	                                 or hit */

	SIFT_VEC(struct sift_stack_frame) frames; /* innermost first */
	bool cut_short;  /* there were more callers than could be found or were wanted */
	bool copy_ended; /* that is because the sample holds too little of the user stack */
	SIFT_VEC(struct sift_location) scratch; /* for each frame; it does not move during a read */
	struct sift_rule_cache *rules;          /* NULL until something is unwound */
	struct sift_chain_check check;
};

static inline bool sift_attr_has_stack_dumps(const struct sift_attr *attr)
{
	return attr->sample_type & SIFT_SAMPLE_REGS_USER && attr->sample_type & SIFT_SAMPLE_STACK_USER;
}

static inline bool sift_attr_has_lbr_stacks(const struct sift_attr *attr)
{
	return attr->sample_type & SIFT_SAMPLE_BRANCH_STACK &&
	       attr->branch_sample_type & SIFT_BRANCH_CALL_STACK;
}

static inline bool sift_attr_has_branches(const struct sift_attr *attr)
{
	return (attr->sample_type | attr->added_type) & SIFT_SAMPLE_BRANCH_STACK;
}

/* Whether the event records any kind of stack. */
static inline bool sift_attr_has_stacks(const struct sift_attr *attr)
{
	return (attr->sample_type | attr->added_type) & SIFT_SAMPLE_CALLCHAIN || attr->is_off_cpu ||
	       sift_attr_has_stack_dumps(attr) || sift_attr_has_lbr_stacks(attr);
}

/* Replaces the frames with those of @hit; with none, if it has no stack. Returns 0 or -1. */
int sift_stack_read(struct sift_stack *stack, const struct sift_hit *hit, struct sift_error *err);
/* The same, but a hit with no stack gets its ip as one. */
int sift_stack_read_or_ip(struct sift_stack *stack, const struct sift_hit *hit, struct sift_error *err);
/* After that, has the frames begin at the hit's location. A chain may not: a precise event takes it later. */
int sift_stack_begin_at_ip(struct sift_stack *stack, const struct sift_hit *hit, struct sift_error *err);
void sift_stack_free(struct sift_stack *stack);
