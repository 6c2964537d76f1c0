/*
 * The code that one process made as it ran, from its perf-PID.map and its jitdump. A JIT reuses addresses, so
 * its loads are replayed into an address space as time goes by.
 */
#pragma once

#include "decode/symbols/contents.h"
#include "decode/symbols/resolver.h"
#include "decode/symbols/space.h"

struct sift_jit_function {
	uint64_t start, time; /* 0 in a map file, and in a jitdump that is on another clock */
	uint32_t size, index;
	struct sift_text name;            /* without a pointer, it only hides the functions beneath it */
	const struct sift_jit_body *body; /* NULL if it is from a map file */
	const struct sift_symbol *symbol; /* for the resolver: NULL until it has been returned */
	bool is_reused;                   /* it is nameless because several functions had these addresses */
};

/* What a jitdump has beyond a name. */
struct sift_jit_body {
	struct sift_bytes code, eh_frame;
	struct sift_cursor lines;
	const char *path; /* stands for those in the lines, if they are stray memory of its length; or NULL */
	uint64_t first_start; /* to which the lines refer, even if the code has moved since */
};

enum sift_clock_kind {
	SIFT_CLOCK_OTHER,
	SIFT_CLOCK_PERF,
	SIFT_CLOCK_MONOTONIC
};

/* The clock of the samples. */
struct sift_jit_clock {
	enum sift_clock_kind kind;
	/* How the CPU's cycle counter relates to perf's clock, from a TIME_CONV record; else zeros. */
	uint64_t shift, multiplier, zero;
};

/* All zeros is empty. */
struct sift_jit {
	struct sift_contents map, dump;
	SIFT_VEC(struct sift_jit_function *) functions; /* in order of time */
	struct sift_map_flaws flaws;
	uint64_t line_bias;     /* that the jitdump's writer added to the addresses of lines */
	bool lacks_dump;        /* the process mapped one, but that was not found, or is no jitdump */
	bool lacked_time;       /* a search failed because the jitdump is on another clock */
	bool map_was_ambiguous; /* a search failed because lines of the map file overlap */

	/*
	 * One space of a million functions would miss the cache at twenty levels. So there is one for each
	 * bucket of addresses, and another for the few functions that are longer than that.
	 */
	struct sift_map buckets;
	struct sift_space long_functions;
	struct sift_space_pool pool;
	size_t replayed;
	struct sift_map locations; /* for the resolver */
	struct sift_arena arena;
};

/* These give false or NULL when out of memory. */

/* Both skip what makes no sense. The map must come first. */
bool sift_jit_read_map(struct sift_jit *jit);
bool sift_jit_read_dump(struct sift_jit *jit, const struct sift_jit_clock *clock);
/* For those two. */
struct sift_jit_function *sift_jit_add(struct sift_jit *jit, struct sift_jit_function model);
void sift_jit_sort(struct sift_jit *jit);
/* For the functions from @first on, which have no times: leaves nameless each address that two of them had.
 */
bool sift_jit_hide_reused(struct sift_jit *jit, size_t first);

/* Sets *@function to the one that was at @address at @time, or to NULL. */
bool sift_jit_find(struct sift_jit *jit, uint64_t address, uint64_t time,
                   struct sift_jit_function **function);

/* Fills in the path and line of @source, if the jitdump has them. */
void sift_jit_source(const struct sift_jit *jit, const struct sift_jit_function *function, uint64_t address,
                     struct sift_source *source);
/* Whether the jitdump's header says that it was begun at @time on the samples' @clock, give or take little.
 */
bool sift_jitdump_began_at(struct sift_bytes dump, const struct sift_jit_clock *clock, uint64_t time);
/* NULL is fine. */
void sift_jit_free(struct sift_jit *jit);
