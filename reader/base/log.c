#include "reader/base/log.h"

#include <errno.h>
#include <unistd.h>

#include "reader/base/file.h"
#include "reader/base/huge.h"

static uint8_t *frame_of(const struct sift_log_store *store, uint32_t page)
{
	return store->frames + (size_t)(page % SIFT_LOG_FRAMES) * SIFT_LOG_PAGE;
}

static void write_batch(struct sift_job *job, unsigned thread SIFT_UNUSED)
{
	struct sift_log_saver *saver = sift_container(job, struct sift_log_saver, job);

	sift_temp_write(saver->fd, saver->bytes, saver->len, &saver->err);
}

static bool settle(struct sift_log_store *store)
{
	if (store->worker.count)
		sift_workers_wait(&store->worker, &store->saver.job);
	if (store->saver.err.code)
		*store->err = store->saver.err;
	return !store->saver.err.code;
}

/* The batch is in the file only once the store has settled. */
static bool save_batch(struct sift_log_store *store)
{
	size_t count = sift_min(store->pages - store->saved, SIFT_LOG_BATCH);
	struct sift_log_saver *saver = &store->saver;

	if (!store->fd && (store->fd = sift_temp_open(store->err)) >= 0 && store->threaded)
		sift_workers_start(&store->worker, 1, 1);
	if (store->fd < 0 || !settle(store) ||
	    sift_temp_allow((uint64_t)store->pages * SIFT_LOG_PAGE, store->err) < 0)
		return false;
	saver->job.run = write_batch;
	saver->bytes = frame_of(store, store->saved);
	saver->len = count * SIFT_LOG_PAGE;
	saver->fd = store->fd;
	store->saved += count;
	if (store->worker.count)
		sift_workers_post(&store->worker, &saver->job);
	else
		write_batch(&saver->job, 0);
	return true;
}

/* The frames that come next are saved while these are filled. */
static bool make_room(struct sift_log_store *store)
{
	if (store->pages % SIFT_LOG_BATCH)
		return true;
	if (!store->frames && !(store->frames = sift_alloc_huge((size_t)SIFT_LOG_FRAMES * SIFT_LOG_PAGE)))
		return sift_no_memory_null(store->err);
	return store->pages + SIFT_LOG_BATCH < SIFT_LOG_FRAMES || save_batch(store);
}

void sift_log_turn_page(struct sift_log_store *store, struct sift_log *log)
{
	size_t len = log->tail.len;

	log->tail.len = 0;
	store->failed = store->failed || !make_room(store);
	if (store->failed)
		return;
	if (!sift_vec_push(&log->pages, (struct sift_log_page){ log->last_ns, store->pages })) {
		store->failed = sift_no_memory(store->err);
		return;
	}
	memcpy(frame_of(store, store->pages), log->tail.at, len);
	memset(frame_of(store, store->pages) + len, 0, SIFT_LOG_PAGE - len);
	store->held[store->pages % SIFT_LOG_FRAMES] = store->pages;
	store->pages++;
}

void sift_log_store_seal(struct sift_log_store *store)
{
	while (store->fd && store->saved < store->pages && !store->failed)
		store->failed = !save_batch(store);
	store->failed = store->failed || !settle(store);
	sift_workers_stop(&store->worker);
}

const uint8_t *sift_log_load(struct sift_log_store *store, uint32_t page)
{
	uint8_t *frame = frame_of(store, page);

	if (store->held[page % SIFT_LOG_FRAMES] == page)
		return frame;
	store->held[page % SIFT_LOG_FRAMES] = page;
	if (!sift_read_at(store->fd, frame, SIFT_LOG_PAGE, (uint64_t)page * SIFT_LOG_PAGE)) {
		store->failed =
			sift_fail(store->err, SIFT_IO, "cannot read a temporary file: %s", strerror(errno));
		memset(frame, 0, SIFT_LOG_PAGE);
	}
	return frame;
}

size_t sift_count_until(const void *records, size_t count, size_t size, uint64_t time)
{
	size_t low = 0;

	/* Without a branch on the comparison, which is a coin toss. */
	for (; count; count /= 2)
		low += (count - count / 2) & -(size_t)(*(const uint64_t *)((const uint8_t *)records +
		                                                           (low + count / 2) * size) <= time);
	return low;
}

size_t sift_log_search(struct sift_log_store *store, const struct sift_log *log, uint64_t time, size_t size)
{
	size_t page, in_page = SIFT_LOG_PAGE / size;

	if (time >= log->last_ns)
		return log->len;
	page = sift_count_until(log->pages.at, log->pages.len, sizeof *log->pages.at, time);
	if (page == log->pages.len)
		return page * in_page + sift_count_until(log->tail.at, log->tail.len / size, size, time);
	return page * in_page +
	       sift_count_until(sift_log_load(store, log->pages.at[page].number), in_page, size, time);
}

void sift_log_free(struct sift_log *log)
{
	sift_vec_free(&log->tail);
	sift_vec_free(&log->pages);
}

void sift_log_store_free(struct sift_log_store *store)
{
	sift_workers_stop(&store->worker);
	sift_free(store->frames);
	if (store->fd > 0)
		close(store->fd);
}
