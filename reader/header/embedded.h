/*
 * The symbols that simpleperf and hiperf put in a recording, so that it can be read without the device's
 * binaries. They keep only the symbols that samples hit. All zeros is empty.
 */
#pragma once

#include "reader/base/abi.h"
#include "reader/base/cursor.h"
#include "reader/base/map.h"
#include "reader/base/tree.h"

/* What the starts of a table's symbols are. */
enum sift_embedded_terms {
	SIFT_EMBEDDED_UNKNOWN,
	SIFT_EMBEDDED_KERNEL,    /* addresses in the running kernel, or in one of its modules */
	SIFT_EMBEDDED_MODULE,    /* addresses in a module's file */
	SIFT_EMBEDDED_ELF,       /* virtual addresses in an ELF file */
	SIFT_EMBEDDED_OFFSETS,   /* offsets in a file, such as one of Java's dex code */
	SIFT_EMBEDDED_ADDRESSES, /* addresses in a process */
};

struct sift_embedded_symbol {
	uint64_t start;
	uint64_t size; /* 0 if it reaches the next */
	const char *name;
};

struct sift_embedded_table {
	const char *path;
	enum sift_embedded_terms terms;
	/* Where the code begins: its address in the file, and its offset in the file or the loaded module. */
	uint64_t code_address, code_offset;
	struct sift_bytes build_id; /* may be empty */
	SIFT_VEC(struct sift_embedded_symbol) symbols;
};

/* A `code_offset` that old simpleperf leaves out. It is that of the mapping. */
#define SIFT_NO_CODE_OFFSET UINT64_MAX

struct sift_embedded {
	SIFT_VEC(struct sift_embedded_table *) tables;
	const struct sift_embedded_table *kernel; /* or NULL */
	struct sift_bytes kallsyms;               /* a whole copy of /proc/kallsyms, if there is one */
	struct sift_map by_path, by_id;
	struct sift_arena arena;
	bool has_bad_record; /* only the first is reported */
	bool failed;         /* it ran out of memory */
};

/* These copy what they keep. The cursor overruns if the bytes are damaged; tables before that are kept. */

/* Takes simpleperf's FILE or FILE2 feature, or hiperf's symbols. It ignores any other. */
void sift_embedded_add_feature(struct sift_embedded *embedded, uint64_t id, struct sift_cursor *c);
/* Takes the body of simpleperf's DSO, SYMBOL or KERNEL_SYMBOL record. */
void sift_embedded_add_record(struct sift_embedded *embedded, uint32_t type, struct sift_cursor *body);
void sift_embedded_free(struct sift_embedded *embedded);

/* NULL if there is none. */
const struct sift_embedded_table *sift_embedded_find(const struct sift_embedded *embedded,
                                                     struct sift_text path);

/* Whether the rest of a DSO record, after its id, is a path alone. Later ones have an address before it. */
static inline bool sift_dso_record_is_short(struct sift_cursor rest)
{
	return rest.left <= 8 || !memchr(rest.at, 0, 8);
}
