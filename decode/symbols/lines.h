/*
 * The DWARF of one binary, as a tree of scopes by address: units hold functions, which hold the calls that
 * were inlined into them. Each level is indexed when an address first falls in it.
 *
 * All who share a stock have one tree. libdw serves one thread at a time, so each search takes the tree's
 * lock.
 */
#pragma once

#include "decode/symbols/inlined_name.h"
#include "decode/symbols/space.h"
#include "decode/symbols/split_dwarf.h"

struct sift_source_line {
	const char *path; /* NULL if unknown */
	uint32_t number;
};

struct sift_scope {
	Dwarf_Die die;
	struct sift_scope *outer;
	struct sift_line_unit *unit; /* set for a unit once it is indexed */
	struct sift_space inner;
	struct sift_scope *thorough; /* of a unit, once it is needed: the same, but `is_thorough` */
	bool indexed;
	bool is_thorough; /* it looks in types and functions for more functions */
	bool is_split;    /* its entry is in the other half of a skeleton unit */

	/* These are for an inlined call, and are set once it is indexed. */
	const char *function; /* mangled, if the compiler says how; NULL for any other scope */
	struct sift_source_line call;
};

/* One resolver's use of a tree. All zeros has no lines. */
struct sift_lines {
	struct sift_scope_tree *tree;
	struct sift_binary *binary;
	struct sift_demangler *demangler;
	struct sift_split_search splits;
	struct sift_map
		halves; /* by the scope of a skeleton: that of its other half, or itself if that is missing */
	struct sift_map inlined; /* for the resolver */
};

/* For a @binary that has a debug file. What proves to be missing is noted in its `dwarf_lack`. False when out
 * of memory. */
bool sift_lines_open(struct sift_lines *lines, struct sift_binary *binary, struct sift_finder *finder,
                     struct sift_demangler *demangler);
/* NULL is fine. */
void sift_lines_close(struct sift_lines *lines);

/*
 * Gives the line at @address, and the innermost scope there or NULL. The `function`, `call` and `outer` of
 * that and of those around it no longer change. False when out of memory.
 */
bool sift_lines_find(struct sift_lines *lines, uint64_t address, struct sift_source_line *line,
                     const struct sift_scope **scope);

/* For other uses of the DWARF. If there is none, it gives NULL and locks nothing. */
Dwarf *sift_lines_lock(const struct sift_lines *lines);
void sift_lines_unlock(const struct sift_lines *lines);
