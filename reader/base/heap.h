/* A binary min-heap of pointers, ordered by time and then by a rank that breaks ties. All zeros is empty. */
#pragma once

#include "reader/base/vec.h"

struct sift_heap_entry {
	uint64_t time, rank;
	void *item;
};

/* at[0] is the least. */
typedef SIFT_VEC(struct sift_heap_entry) sift_heap;

/* Free of branches: among the CPUs of a trace, which comes first is a coin toss. */
static inline bool sift_heap_before(const struct sift_heap_entry *a, const struct sift_heap_entry *b)
{
	return (a->time < b->time) | ((a->time == b->time) & (a->rank < b->rank));
}

/* Puts an entry in place of the least. It comes in pieces, so that it stays in registers. */
static inline void sift_heap_replace(sift_heap *heap, uint64_t time, uint64_t rank, void *item)
{
	struct sift_heap_entry *at = heap->at;
	size_t hole = 0, len = heap->len;

	for (size_t child = 1; child < len; child = 2 * hole + 1) {
		if (child + 1 < len && sift_heap_before(&at[child + 1], &at[child]))
			child++;
		if (at[child].time > time || (at[child].time == time && at[child].rank > rank))
			break;
		at[hole] = at[child];
		hole = child;
	}
	at[hole].time = time;
	at[hole].rank = rank;
	at[hole].item = item;
}

static inline struct sift_heap_entry sift_heap_pop(sift_heap *heap)
{
	struct sift_heap_entry least = heap->at[0], last = heap->at[--heap->len];

	sift_heap_replace(heap, last.time, last.rank, last.item);
	return least;
}

/* False when out of memory. */
static inline bool sift_heap_push(sift_heap *heap, struct sift_heap_entry entry)
{
	size_t hole = heap->len;

	if (!sift_vec_reserve(heap, heap->len + 1))
		return false;
	for (; hole && sift_heap_before(&entry, &heap->at[(hole - 1) / 2]); hole = (hole - 1) / 2)
		heap->at[hole] = heap->at[(hole - 1) / 2];
	heap->at[hole] = entry;
	heap->len++;
	return true;
}
