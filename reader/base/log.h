/*
 * A log is a list of records of one size, each of which begins with a time that never goes down. Logs share a
 * store, which keeps their full pages in memory while those are few, and after that in a temporary file. All
 * are written first, and then read.
 *
 * A failure sticks in the store, and reads then give zeros.
 */
#pragma once

#include "reader/base/error.h"
#include "reader/base/prefetch.h"
#include "reader/base/vec.h"
#include "reader/base/workers.h"

#define SIFT_LOG_PAGE 4096
#define SIFT_LOG_FRAMES 16384 /* how many pages are in memory at most */
#define SIFT_LOG_BATCH 256    /* and how many are saved at once */

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_log_store {
	struct sift_error *err;
	bool threaded; /* a thread may write the file */

	bool failed;
	uint8_t *frames;                /* NULL until a page is full */
	uint32_t held[SIFT_LOG_FRAMES]; /* the page in each frame */
	uint32_t pages, saved;
	int fd; /* 0 until there is a file */

	struct sift_workers worker;
	struct sift_log_saver {
		struct sift_job job;
		const uint8_t *bytes;
		size_t len;
		int fd;
		struct sift_error err;
	} saver;
};

struct sift_log_page {
	uint64_t last_ns;
	uint32_t number;
};

/* All zeros is empty. */
struct sift_log {
	size_t len;
	uint64_t last_ns;
	SIFT_VEC(uint8_t) tail;
	SIFT_VEC(struct sift_log_page) pages;
};

/* For the calls below. */
void sift_log_turn_page(struct sift_log_store *store, struct sift_log *log);
const uint8_t *sift_log_load(struct sift_log_store *store, uint32_t page);

/* Where to put a record of @time. NULL if it is dropped, as one that is earlier than the last is. */
static SIFT_INLINE void *sift_log_room(struct sift_log_store *store, struct sift_log *log, uint64_t time,
                                       size_t size)
{
	uint8_t *room;

	if (sift_unlikely(time < log->last_ns))
		return NULL;
	if (sift_unlikely(log->tail.len + size > SIFT_LOG_PAGE))
		sift_log_turn_page(store, log);
	if (!sift_vec_reserve(&log->tail, log->tail.len + size)) {
		store->failed = sift_no_memory(store->err);
		return NULL;
	}
	room = log->tail.at + log->tail.len;
	/* The tails of all logs together outgrow the cache. */
	sift_prefetch_for_writing((uintptr_t)room + size + SIFT_CACHE_LINE);
	log->tail.len += size;
	log->last_ns = time;
	log->len++;
	return room;
}

/* Call it between the last write and the first read. */
void sift_log_store_seal(struct sift_log_store *store);

/* The record lasts until the store's next read. */
static SIFT_INLINE const void *sift_log_bytes(struct sift_log_store *store, const struct sift_log *log,
                                              size_t index, size_t size)
{
	size_t page = index / (SIFT_LOG_PAGE / size), offset = index % (SIFT_LOG_PAGE / size) * size;

	if (page == log->pages.len)
		return log->tail.at + offset;
	return sift_log_load(store, log->pages.at[page].number) + offset;
}

/* How many of @count records, which begin with their times, are not later than @time. */
size_t sift_count_until(const void *records, size_t count, size_t size, uint64_t time);
size_t sift_log_search(struct sift_log_store *store, const struct sift_log *log, uint64_t time, size_t size);

#define sift_log_add(store, log, type, time, ...)                                        \
	do {                                                                             \
		__typeof__(type) *room_ = sift_log_room(store, log, time, sizeof(type)); \
                                                                                         \
		if (room_)                                                               \
			*room_ = (type){ (log)->last_ns, __VA_ARGS__ };                  \
	} while (0)
#define sift_log_at(store, log, type, index) (*(const type *)sift_log_bytes(store, log, index, sizeof(type)))
/* The index of the first record that is later than @time; the length if none is. */
#define sift_log_after(store, log, type, time) sift_log_search(store, log, time, sizeof(type))

void sift_log_free(struct sift_log *log);
void sift_log_store_free(struct sift_log_store *store);
