/*
 * Tasks by tid. The kernel hands those out in order, so a page for each run of them takes a quarter of the
 * memory of a plain map. All zeros is empty.
 */
#pragma once

#include "reader/base/arena.h"
#include "reader/base/map.h"

#define SIFT_TIDS_IN_PAGE 16

struct sift_task;

struct sift_tid_table {
	struct sift_map pages;
	struct sift_arena arena;
};

/* An exiting task can have a pid but no tid. Each process gets one stand-in for those. */
static inline uint64_t sift_tid_key(int32_t pid, int32_t tid)
{
	return tid == -1 ? UINT64_C(1) << 32 | (uint32_t)pid : (uint32_t)tid;
}

/* NULL if there is none. */
static inline struct sift_task *sift_tid_table_get(const struct sift_tid_table *table, int32_t pid,
                                                   int32_t tid)
{
	uint64_t key = sift_tid_key(pid, tid);
	struct sift_task **page = sift_map_get(&table->pages, key / SIFT_TIDS_IN_PAGE);

	return page ? page[key % SIFT_TIDS_IN_PAGE] : NULL;
}

/* Adds or replaces. False when out of memory. */
static inline bool sift_tid_table_put(struct sift_tid_table *table, int32_t pid, int32_t tid,
                                      struct sift_task *task)
{
	uint64_t key = sift_tid_key(pid, tid);
	struct sift_task **page = sift_map_get(&table->pages, key / SIFT_TIDS_IN_PAGE);

	if (!page) {
		page = sift_arena_alloc(&table->arena, SIFT_TIDS_IN_PAGE, sizeof(struct sift_task *));
		if (!page || !sift_map_put(&table->pages, key / SIFT_TIDS_IN_PAGE, page))
			return false;
	}
	page[key % SIFT_TIDS_IN_PAGE] = task;
	return true;
}

static inline void sift_tid_table_free(struct sift_tid_table *table)
{
	sift_map_free(&table->pages);
	sift_arena_free(&table->arena);
}
