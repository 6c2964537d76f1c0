/*
 * The code that one process made as it ran, from its perf-PID.map and its jitdump. A JIT reuses addresses, so
 * its loads are replayed into an address space as time goes by.
 */
#pragma once

#include "decode/symbols/contents.h"
#include "decode/symbols/resolver.h"
#include "decode/symbols/space.h"

struct sift_jit_function {
	uint64_t start, time; /* a map file has no times, and gives 0 */
	uint32_t size, index;
	struct sift_text name;
	const struct sift_jit_body *body; /* NULL if it is from a map file */
	const struct sift_symbol *symbol; /* for the resolver: NULL until it has been returned */
};

/* What a jitdump has beyond a name. */
struct sift_jit_body {
	struct sift_bytes code;
	struct sift_cursor lines;
	uint64_t first_start; /* to which the lines refer, even if the code has moved since */
};

/* How the CPU's cycle counter relates to the recording's clock, from its TIME_CONV record. */
struct sift_cycle_clock {
	uint64_t shift, multiplier, zero;
};

/* All zeros is empty. */
struct sift_jit {
	struct sift_contents map, dump;
	SIFT_VEC(struct sift_jit_function *) functions; /* in order of time */
	const struct sift_jit_function *unfinished;     /* from a last line that may have been cut */
	bool reuses_addresses;                          /* as far as the jitdump has been replayed */

	/*
	 * One space of a million functions would miss the cache at twenty levels. So there is one for each
	 * stretch of addresses, and another for the few functions that are longer than that.
	 */
	struct sift_map stretches;
	struct sift_space long_functions;
	struct sift_space_pool pool;
	size_t replayed;
	struct sift_map spots; /* for the resolver */
	struct sift_arena arena;
};

/* These give false when out of memory. What makes no sense is skipped. The map must come first. */
bool sift_jit_read_map(struct sift_jit *jit);
bool sift_jit_read_dump(struct sift_jit *jit, const struct sift_cycle_clock *clock);
/* Sets *@function to the one that was at @address at @time, or to NULL. */
bool sift_jit_find(struct sift_jit *jit, uint64_t address, uint64_t time,
                   struct sift_jit_function **function);

/* Fills in the path and line of @source, if the jitdump has them. */
void sift_jit_source(const struct sift_jit_function *function, uint64_t address, struct sift_source *source);
/* NULL is fine. */
void sift_jit_free(struct sift_jit *jit);
