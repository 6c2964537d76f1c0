/*
 * The table from which Go's runtime makes its own tracebacks, and which stripping therefore leaves:
 * functions, lines, inlined calls and frame sizes. It reads the layouts of Go 1.16, 1.18 and 1.20; the last
 * is current.
 */
#pragma once

#include "reader/base/cursor.h"

struct sift_pclntab {
	uint8_t version; /* the release that brought its layout: 16, 18 or 20 */
	uint8_t quantum, pointer_size;
	bool swap;
	uint32_t count; /* of functions */
	struct sift_bytes names, unit_files, files, values, functions;

	/* The table does not hold these, so the caller sets them. */
	uint64_t text;          /* the address from which those of functions count; 0 for version 16 */
	struct sift_bytes data; /* where the lists of inlined calls are; none if that is unknown */
	uint64_t data_address;  /* which only version 16 needs */
};

struct sift_go_function {
	uint64_t start, end;
	const char *name;
	bool is_outermost;    /* nothing calls it */
	bool switches_stacks; /* so the size of its frame does not lead to its caller's */

	/* For the calls below. */
	uint32_t frame_sizes, files, lines, inlined; /* offsets of tables of values; 0 for none */
	uint32_t first_file;
	uint64_t calls; /* in `data`; UINT64_MAX if it has none */
};

/* A line in a function, or in a call that was inlined into it. */
struct sift_go_line {
	const char *path; /* NULL if unknown */
	uint32_t number;
	const char *inlined; /* the name of the function that was called; NULL in the function itself */
	uint64_t call;       /* then, an address whose line is that of the call */
};

/* @bytes may go on past the table, and must outlive it. False if they do not begin with one. */
bool sift_pclntab_parse(struct sift_pclntab *table, struct sift_bytes bytes, bool swap);
/* Where the function at @index starts; for `count`, where the last one ends. */
uint64_t sift_pclntab_start(const struct sift_pclntab *table, uint32_t index);
/* Both give false if there is none, or its entry is damaged. */
bool sift_pclntab_function(const struct sift_pclntab *table, uint32_t index,
                           struct sift_go_function *function);
bool sift_pclntab_find(const struct sift_pclntab *table, uint64_t address, struct sift_go_function *function);

/* How far the stack pointer at @address is below that at the function's start; negative if unknown. */
int32_t sift_pclntab_frame_size(const struct sift_pclntab *table, const struct sift_go_function *function,
                                uint64_t address);
/* Following each answer's `call` always ends. Without `data`, the lines of inlined calls are unknown. */
struct sift_go_line sift_pclntab_line(const struct sift_pclntab *table,
                                      const struct sift_go_function *function, uint64_t address);
/* Whether `data` holds what the first functions with inlined calls say that it does. */
bool sift_pclntab_data_fits(const struct sift_pclntab *table);
