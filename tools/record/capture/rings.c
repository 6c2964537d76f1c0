#include "tools/record/capture/rings.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/record/run/refusal.h"

/* Once written, a piece is still in the cache for the ledger, and the kernel soon has its room back. */
#define PIECE_SIZE (256 * SIFT_KIB)

/* With --overwrite, the buffer for the records of tasks is this share of the other, within bounds. */
#define SIDEBAND_SHARE 8
#define LEAST_SIDEBAND (128 * SIFT_KIB)
#define OVERWRITTEN_PLACE (UINT64_C(1) << 63)

static bool is_overwritten(const struct sift_rings *rings, const struct sift_counter_fd *counter)
{
	return rings->events->specs.at[counter->event].wide.attr.write_backward;
}

static uint64_t place_of(const struct sift_rings *rings, const struct sift_counter_fd *counter)
{
	return (counter->cpu >= 0 ? (uint64_t)counter->cpu : (uint64_t)counter->tid << 32) |
	       (is_overwritten(rings, counter) ? OVERWRITTEN_PLACE : 0);
}

struct sift_ring *sift_ring_of(const struct sift_rings *rings, const struct sift_counter_fd *counter)
{
	return sift_map_get(&rings->by_place, place_of(rings, counter));
}

struct sift_ring *sift_ring_on(const struct sift_rings *rings, int32_t cpu)
{
	return sift_map_get(&rings->by_place, cpu);
}

static bool find_places(struct sift_rings *rings, const struct sift_run *run)
{
	/* The map points into the vector, which must not move. */
	if (!sift_vec_reserve(&rings->all, 2 * (run->target.possible.len + run->target.threads.len)))
		return false;
	sift_vec_each(counter, &run->counters.open) {
		if (sift_ring_of(rings, counter))
			continue;
		rings->all.at[rings->all.len] =
			(struct sift_ring){ .is_overwritten = is_overwritten(rings, counter),
			                    .owner = *counter,
			                    .watched = counter - run->counters.open.at };
		if (!sift_map_put(&rings->by_place, place_of(rings, counter),
		                  &rings->all.at[rings->all.len++]))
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

static size_t size_for(const struct sift_rings *rings, const struct sift_ring *ring)
{
	return rings->are_paired && !ring->is_overwritten
	               ? sift_max(rings->size / SIDEBAND_SHARE, LEAST_SIDEBAND)
	               : rings->size;
}

/* Returns 0, or the errno. So does the next. The kernel overwrites a buffer that is mapped read-only. */
static int map(const struct sift_rings *rings, struct sift_ring *ring)
{
	const size_t page = sysconf(_SC_PAGESIZE), size = size_for(rings, ring);
	uint8_t *at = mmap(NULL, page + size, ring->is_overwritten ? PROT_READ : PROT_READ | PROT_WRITE,
	                   MAP_SHARED, ring->owner.fd, 0);

	if (at == MAP_FAILED)
		return errno;
	ring->control = (struct perf_event_mmap_page *)at;
	ring->data = at + page;
	ring->size = size;
	return 0;
}

static int map_all(struct sift_rings *rings, const struct sift_target *target)
{
	int error = 0;

	unmap_all(rings);
	sift_vec_each(ring, &rings->all)
		if (!error && (ring->owner.cpu < 0 || sift_cpus_have(&target->online, ring->owner.cpu)))
			error = map(rings, ring);
	return error;
}

static int join(struct sift_ring *ring, struct sift_run *run, const struct sift_counter_fd *counter)
{
	ring->joined = counter - run->counters.open.at + 1;
	if (counter->fd == ring->owner.fd) {
		ring->watched = ring->joined - 1;
		run->polls.at[ring->poll].fd = ring->is_overwritten ? -1 : counter->fd;
	} else if (ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->owner.fd) < 0) {
		return sift_fail(&run->session->err, SIFT_IO,
		                 "%s cannot share a buffer with %s (%s); record them apart",
		                 run->events.specs.at[counter->event].name,
		                 run->events.specs.at[ring->owner.event].name, strerror(errno));
	}
	return 0;
}

int sift_rings_map(struct sift_rings *rings, struct sift_run *run,
                   const struct sift_record_settings *settings)
{
	struct sift_error *err = &run->session->err;
	int error;

	rings->events = &run->events;
	rings->are_paired = settings->files.overwrites;
	if (!find_places(rings, run))
		return sift_no_memory(err);
	rings->size = settings->buffer_size;
	while ((error = map_all(rings, &run->target)) && settings->buffer_is_default &&
	       rings->size > SIFT_LEAST_DEFAULT_BUFFER / (rings->are_paired ? 2 : 1))
		rings->size /= 2;
	if (error)
		return sift_refusal_explain_buffer(rings->size, error, err);
	sift_vec_each(ring, &rings->all) {
		ring->poll = run->polls.len;
		if (sift_run_watch(run, -1) < 0)
			return -1;
	}
	sift_vec_each(counter, &run->counters.open) {
		struct sift_ring *ring = sift_ring_of(rings, counter);

		if (ring->control && join(ring, run, counter) < 0)
			return -1;
	}
	return 0;
}

/* A buffer outlives the counter that the kernel has ended, so that counter's successors write to the same
 * one. */
int sift_rings_extend(struct sift_rings *rings, struct sift_run *run, int32_t cpu)
{
	struct sift_error *err = &run->session->err;

	for (size_t i = 0; i < run->counters.open.len; i++) {
		const struct sift_counter_fd *counter = &run->counters.open.at[i];
		struct sift_ring *ring = sift_ring_of(rings, counter);
		int error;

		if (counter->cpu != cpu || !counter->is_live || (ring && i < ring->joined))
			continue;
		if (!ring)
			return sift_fail(err, SIFT_IO, "the recording has no buffer for it");
		if (!ring->control) {
			ring->owner = *counter;
			if ((error = map(rings, ring)))
				return sift_refusal_explain_buffer(rings->size, error, err);
		}
		if (counter->own_id) {
			if (!sift_aliases_add(&rings->aliases, &run->counters, counter))
				return sift_no_memory(err);
			ring->aliases = &rings->aliases;
		}
		if (join(ring, run, counter) < 0)
			return -1;
	}
	return 0;
}

void sift_rings_unmap(struct sift_rings *rings)
{
	unmap_all(rings);
	sift_vec_free(&rings->all);
	sift_map_free(&rings->by_place);
	sift_aliases_free(&rings->aliases);
}

void sift_rings_rewatch(struct sift_rings *rings, struct sift_run *run)
{
	const struct sift_counter_fd *counters = run->counters.open.at;
	size_t count = run->counters.open.len;

	sift_vec_each(ring, &rings->all) {
		struct pollfd *poll = &run->polls.at[ring->poll];

		if (!(poll->revents & (POLLHUP | POLLERR)))
			continue;
		do
			ring->watched++;
		while (ring->watched < count && (sift_ring_of(rings, &counters[ring->watched]) != ring ||
		                                 counters[ring->watched].fd < 0));
		*poll = (struct pollfd){ ring->watched < count ? counters[ring->watched].fd : -1, POLLIN, 0 };
	}
}

/* Records are whole words, so a header never wraps. */
static size_t size_at(const struct sift_ring *ring, uint64_t at)
{
	return sift_max(sift_load_u16(ring->data + (at & (ring->size - 1)) + 6, false),
	                SIFT_RECORD_HEADER_SIZE);
}

void sift_ring_copy_out(const struct sift_ring *ring, uint64_t at, size_t size, void *copy)
{
	size_t offset = at & (ring->size - 1), first = sift_min(size, ring->size - offset);

	memcpy(copy, ring->data + offset, first);
	memcpy((uint8_t *)copy + first, ring->data, size - first);
}

/* Enters the records that begin from @at up to @end. Returns where the next one begins. */
static uint64_t enter(const struct sift_ring *ring, struct sift_ledger *ledger, uint64_t at, uint64_t end)
{
	while (at < end) {
		size_t offset = at & (ring->size - 1), size = size_at(ring, at);
		const uint8_t *record = ring->data + offset;

		if (sift_unlikely(size > ring->size - offset)) {
			sift_ring_copy_out(ring, at, size, ledger->joined);
			record = (const uint8_t *)ledger->joined;
		}
		sift_ledger_enter(ledger, (struct sift_bytes){ record, size });
		at += size;
	}
	return at;
}

/* The kernel does not let us write to its buffer, so each record is rewritten in a copy. */
static void drain_rewriting(struct sift_ring *ring, uint64_t head, struct sift_perf_writer *w,
                            struct sift_ledger *ledger)
{
	for (uint64_t tail = ring->control->data_tail; tail < head;) {
		struct sift_bytes record = { (const uint8_t *)ledger->joined, size_at(ring, tail) };

		sift_ring_copy_out(ring, tail, record.len, ledger->joined);
		tail += record.len;
		__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
		sift_aliases_apply(ring->aliases, ledger->joined);
		if (w)
			sift_perf_put(w, record);
		sift_ledger_enter(ledger, record);
	}
}

static void drain_as_is(struct sift_ring *ring, uint64_t head, struct sift_perf_writer *w,
                        struct sift_ledger *ledger)
{
	uint64_t tail = ring->control->data_tail, entered = tail;

	while (tail < head) {
		size_t offset = tail & (ring->size - 1);
		size_t len = sift_min(sift_min(head - tail, ring->size - offset), PIECE_SIZE);

		if (w)
			sift_perf_put(w, (struct sift_bytes){ ring->data + offset, len });
		tail += len;
		entered = enter(ring, ledger, entered, tail);
		__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
	}
}

/* A 32-bit kernel's head wraps, where our tail does not. */
static uint64_t filled_from(const struct sift_ring *ring, uint64_t tail)
{
	return (uint32_t)(__atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) - tail);
}

void sift_ring_drain(struct sift_ring *ring, struct sift_perf_writer *w, struct sift_ledger *ledger)
{
	uint64_t tail, size, told = ledger->lost_records;

	if (!ring->control || ring->is_overwritten)
		return;
	tail = ring->control->data_tail;
	size = filled_from(ring, tail);
	if (!size)
		return;
	if (ring->aliases)
		drain_rewriting(ring, tail + size, w, ledger);
	else
		drain_as_is(ring, tail + size, w, ledger);
	ring->unreported -= ledger->lost_records - told;
	ring->was_nearly_full[1] = ring->was_nearly_full[0];
	ring->was_nearly_full[0] =
		filled_from(ring, tail) + sift_min(ring->size / 2, UINT16_MAX) > ring->size;
}
