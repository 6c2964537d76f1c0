/*
 * The DWARF of one binary, as a tree of scopes by address: units hold functions, which hold the calls that
 * were inlined into them. Each level is indexed when an address first falls in it.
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
	bool indexed, searched;

	/* These are for an inlined call, and are set once it is indexed. */
	const char *function; /* mangled, if the compiler says how; NULL for any other scope */
	struct sift_source_line call;
};

/* All zeros has no lines. It must not move. */
struct sift_lines {
	struct sift_binary *binary;
	struct sift_dwarf own, shared; /* the latter is dwz's file */
	struct sift_split_search splits;
	struct sift_inlined_names names;
	struct sift_space units;
	struct sift_line_unit *opened; /* the last of a list */
	bool indexed, has_skeletons;
	struct sift_space_pool pool;
	struct sift_map paths;   /* made absolute, by the address of libdw's own */
	struct sift_map inlined; /* for the resolver */
	struct sift_arena arena;
};

/* For a @binary that has a debug file. What proves to be missing is noted in its `dwarf_lack`. False when out
 * of memory. */
bool sift_lines_open(struct sift_lines *lines, struct sift_binary *binary, struct sift_finder *finder,
                     struct sift_demangler *demangler);
/* Whether all that has been read is in the debug file itself, so that they can be lent to another resolver.
 */
bool sift_lines_stand_alone(const struct sift_lines *lines);
void sift_lines_lend(struct sift_lines *lines, struct sift_binary *binary, struct sift_finder *finder,
                     struct sift_demangler *demangler);
/* NULL is fine. */
void sift_lines_close(struct sift_lines *lines);

/* Gives the line at @address, and the innermost scope there or NULL. False when out of memory. */
bool sift_lines_find(struct sift_lines *lines, uint64_t address, struct sift_source_line *line,
                     const struct sift_scope **scope);
