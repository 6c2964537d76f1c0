/*
 * What the resolvers of many recordings share, so that each thing is loaded once: the bytes of a file, the
 * symbols of a binary, its DWARF. Each resolver still finds its own files, and an item's key stands for all
 * that the item was made from. So what a resolver names does not depend on the others.
 *
 * An item lasts as long as anyone holds it. The stock itself holds those that were used lately.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "reader/base/map.h"
#include "reader/base/vec.h"

typedef SIFT_VEC(struct sift_stocked *) sift_holds;

/* Each item begins with this. */
struct sift_stocked {
	pthread_mutex_t lock; /* guards whatever can still change in the item */
	bool is_loaded;       /* its takers set this */
	atomic_size_t bytes;  /* and add to this about how much memory it takes */
	sift_holds needs;     /* the items that it points into */

	uint64_t key, last_turn;
	atomic_uint holders;
	void (*free)(void *item);
};

/* All zeros is empty. Any thread may use it. */
struct sift_stock {
	pthread_mutex_t lock;
	struct sift_map items;
	uint64_t turn;
};

/* A key, from a name for the kind of item and any numbers. */
#define sift_stock_key(kind, ...)                                                         \
	sift_hash_bytes((uint64_t[]){ sift_hash_bytes(kind, strlen(kind)), __VA_ARGS__ }, \
	                sizeof((uint64_t[]){ 0, __VA_ARGS__ }))

/*
 * Holds and locks the item with @key, so it waits for any other thread that is loading that. A new one has
 * @size bytes of zeros, and so has each one if @stock is NULL. In the end @free, unless NULL, frees its
 * members. NULL when out of memory.
 */
void *sift_stock_take(struct sift_stock *stock, uint64_t key, size_t size, void (*free)(void *item));

static inline void sift_stocked_lock(struct sift_stocked *item)
{
	pthread_mutex_lock(&item->lock);
}

static inline void sift_stocked_unlock(struct sift_stocked *item)
{
	pthread_mutex_unlock(&item->lock);
}

void sift_stocked_drop(struct sift_stocked *item);

/* Holds @item, which the caller holds too. False when out of memory. */
bool sift_holds_add(sift_holds *holds, struct sift_stocked *item);
void sift_holds_free(sift_holds *holds);

/* Says that a recording is done with its items, and lets go of those that have long been of no use. */
void sift_stock_end_turn(struct sift_stock *stock);
void sift_stock_free(struct sift_stock *stock);
