/*
 * Walks the user stack that a `--call-graph dwarf` sample holds a copy of. It reads nothing but that copy,
 * only ever moves outwards, and stops rather than guess.
 */
#pragma once

#include "decode/symbols/hits.h"
#include "decode/unwind/rule_cache.h"

enum sift_unwound {
	SIFT_UNWOUND_ALL,   /* the last frame was the outermost */
	SIFT_UNWOUND_FRAME, /* there is another */
	SIFT_UNWOUND_STUCK, /* there is another, but it cannot be found */
	SIFT_UNWOUND_OUT,   /* likewise, because the copy of the stack ends */
};

struct sift_unwinder {
	uint64_t ip; /* in a caller, the last byte of the call, so that it belongs to the right line */
	const struct sift_location *location;

	struct sift_rule_cache *rules;
	const struct sift_hit *hit;
	struct sift_thread_state state;
	unsigned frameless; /* how many steps in a row have not raised the stack pointer */
};

/* These return an enum sift_unwound, or -1 when out of memory. */

/* Finds the innermost user frame of @hit. @ip is its address if the registers do not say; else 0. */
int sift_unwinder_begin(struct sift_unwinder *unwinder, struct sift_rule_cache *rules,
                        const struct sift_hit *hit, uint64_t ip);
/* Moves on to the caller. */
int sift_unwinder_step(struct sift_unwinder *unwinder);
