/* A growable array of any type. All zeros is empty. The macros that allocate yield false when they cannot. */
#pragma once

#include <stdlib.h>

#include "reader/base/alloc.h"
#include "reader/base/util.h"

#define SIFT_VEC(type)                \
	struct {                      \
		__typeof__(type) *at; \
		size_t len, cap;      \
	}

/* @array points to the vector's `at`. */
bool sift_vec_grow(void *array, size_t *cap, size_t wanted, size_t item_size);

#define sift_vec_reserve(v, count) \
	((count) <= (v)->cap || (sift_vec_grow(&(v)->at, &(v)->cap, count, sizeof *(v)->at) && (v)->at))

#define sift_vec_push(v, ...) \
	(sift_vec_reserve(v, (v)->len + 1) && ((v)->at[(v)->len++] = (__VA_ARGS__), true))

/* Adds a copy of the @count items at @items. */
#define sift_vec_append(v, items, count)             \
	(!(count) ||                                 \
	 (sift_vec_reserve(v, (v)->len + (count)) && \
	  (memcpy((v)->at + (v)->len, items, (count) * sizeof *(v)->at), (v)->len += (count), true)))

/* Makes the vector at least @count long, by adding zeroed items. */
#define sift_vec_extend(v, count)                                                                     \
	(!sift_unlikely((count) > (v)->len) ||                                                        \
	 (sift_vec_reserve(v, count) &&                                                               \
	  (memset((v)->at + (v)->len, 0, ((count) - (v)->len) * sizeof *(v)->at), (v)->len = (count), \
	   true)))

/* Points to the item at @index, after extending the vector that far. NULL when out of memory. */
#define sift_vec_slot(v, index) (sift_vec_extend(v, (index) + (size_t)1) ? &(v)->at[index] : NULL)

/* Declares @item, and points it to each item in turn. */
#define sift_vec_each(item, v) \
	for (__typeof__ (&*(v)->at)(item) = (v)->at; (item) && (item) < (v)->at + (v)->len; (item)++)

#define sift_vec_sort(v, compare) ((v)->len ? qsort((v)->at, (v)->len, sizeof *(v)->at, compare) : (void)0)

#define sift_vec_sort_r(v, compare, context) \
	((v)->len ? qsort_r((v)->at, (v)->len, sizeof *(v)->at, compare, context) : (void)0)
#define sift_vec_free(v) (sift_free((v)->at), (void)memset(v, 0, sizeof *(v)))
