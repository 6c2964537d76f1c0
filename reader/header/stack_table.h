/*
 * The call chains that `hiperf record --dedup_stack` keeps in the header, as a tree for each process. A
 * sample then has an empty chain, and ends with a word that leads into its process's tree. All zeros is
 * empty; free `nodes` at the end.
 */
#pragma once

#include "reader/base/cursor.h"
#include "reader/base/map.h"
#include "reader/base/vec.h"

struct sift_stack_table {
	struct sift_map nodes; /* by pid and index; each is a word in the feature's bytes */
	bool swap;
};

typedef SIFT_VEC(uint64_t) sift_chain;

/* The bytes must outlive the table. The cursor overruns if they are damaged. False when out of memory. */
bool sift_stack_table_read(struct sift_stack_table *table, struct sift_cursor *c);
/* Replaces @chain with the one that @stack_id stands for. False when out of memory. */
bool sift_stack_table_expand(const struct sift_stack_table *table, uint32_t pid, uint64_t stack_id,
                             sift_chain *chain);
