#include "tools/record/capture/rings.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/record/run/refusal.h"

/* Once written, a piece is still in the cache for the ledger, and the kernel soon has its room back. */
#define PIECE_SIZE (256 * SIFT_KIB)

static uint64_t place_of(const struct sift_counter_fd *counter)
{
	return counter->cpu >= 0 ? (uint64_t)counter->cpu : (uint64_t)counter->tid << 32;
}

struct sift_ring *sift_ring_of(const struct sift_rings *rings, const struct sift_counter_fd *counter)
{
	return sift_map_get(&rings->by_place, place_of(counter));
}

static bool find_places(struct sift_rings *rings, const struct sift_run *run)
{
	/* The map points into the vector, which must not move. */
	if (!sift_vec_reserve(&rings->all, run->target.online.len + run->target.threads.len))
		return false;
	sift_vec_each(counter, &run->counters.open) {
		if (sift_ring_of(rings, counter))
			continue;
		rings->all.at[rings->all.len] = (struct sift_ring){ .owner = counter, .watched = counter };
		if (!sift_map_put(&rings->by_place, place_of(counter), &rings->all.at[rings->all.len++]))
			return false;
	}
	return true;
}

static void unmap_all(struct sift_rings *rings)
{
	sift_vec_each(ring, &rings->all) {
		if (ring->control)
			munmap(ring->control, sysconf(_SC_PAGESIZE) + ring->size);
		ring->control = NULL;
	}
}

/* Returns 0, or the errno. */
static int map_all(struct sift_rings *rings, size_t size)
{
	const size_t page = sysconf(_SC_PAGESIZE);

	unmap_all(rings);
	sift_vec_each(ring, &rings->all) {
		uint8_t *at = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->owner->fd, 0);

		if (at == MAP_FAILED)
			return errno;
		ring->control = (struct perf_event_mmap_page *)at;
		ring->data = at + page;
		ring->size = size;
	}
	return 0;
}

int sift_rings_map(struct sift_rings *rings, struct sift_run *run,
                   const struct sift_record_settings *settings)
{
	struct sift_error *err = &run->session->err;
	size_t size = settings->buffer_size;
	int error;

	if (!find_places(rings, run))
		return sift_no_memory(err);
	while ((error = map_all(rings, size)) && settings->buffer_is_default &&
	       size > SIFT_LEAST_DEFAULT_BUFFER)
		size /= 2;
	if (error)
		return sift_refusal_explain_buffer(size, error, err);
	sift_vec_each(counter, &run->counters.open) {
		struct sift_ring *ring = sift_ring_of(rings, counter);

		if (counter == ring->owner) {
			ring->poll = run->polls.len;
			if (sift_run_watch(run, counter->fd) < 0)
				return -1;
		} else if (ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->owner->fd) < 0) {
			return sift_fail(err, SIFT_IO,
			                 "%s cannot share a buffer with %s (%s); record them apart",
			                 run->events.specs.at[counter->event].name,
			                 run->events.specs.at[ring->owner->event].name, strerror(errno));
		}
	}
	return 0;
}

void sift_rings_unmap(struct sift_rings *rings)
{
	unmap_all(rings);
	sift_vec_free(&rings->all);
	sift_map_free(&rings->by_place);
}

void sift_rings_rewatch(struct sift_rings *rings, struct sift_run *run)
{
	const struct sift_counter_fd *end = run->counters.open.at + run->counters.open.len;

	sift_vec_each(ring, &rings->all) {
		struct pollfd *poll = &run->polls.at[ring->poll];

		if (!ring->watched || !(poll->revents & (POLLHUP | POLLERR)))
			continue;
		do
			ring->watched = ring->watched + 1 < end ? ring->watched + 1 : NULL;
		while (ring->watched && place_of(ring->watched) != place_of(ring->owner));
		*poll = (struct pollfd){ ring->watched ? ring->watched->fd : -1, POLLIN, 0 };
	}
}

/* Enters the records that begin from @at up to @end. Returns where the next one begins. */
static uint64_t enter(const struct sift_ring *ring, struct sift_ledger *ledger, uint64_t at, uint64_t end)
{
	while (at < end) {
		size_t offset = at & (ring->size - 1), room = ring->size - offset;
		const uint8_t *record = ring->data + offset;
		/* Records are whole words, so a header never wraps. */
		size_t size = sift_max(sift_load_u16(record + 6, false), SIFT_RECORD_HEADER_SIZE);

		if (sift_unlikely(size > room)) {
			memcpy(ledger->joined, record, room);
			memcpy(ledger->joined + room, ring->data, size - room);
			record = ledger->joined;
		}
		sift_ledger_enter(ledger, (struct sift_bytes){ record, size });
		at += size;
	}
	return at;
}

void sift_ring_drain(struct sift_ring *ring, struct sift_perf_writer *w, struct sift_ledger *ledger)
{
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->data_tail, entered = tail;

	/* A 32-bit kernel's head wraps, where our tail does not. */
	head = tail + (uint32_t)(head - tail);
	while (tail < head) {
		size_t offset = tail & (ring->size - 1);
		size_t len = sift_min(sift_min(head - tail, ring->size - offset), PIECE_SIZE);

		sift_perf_put(w, (struct sift_bytes){ ring->data + offset, len });
		tail += len;
		entered = enter(ring, ledger, entered, tail);
		__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
	}
}
