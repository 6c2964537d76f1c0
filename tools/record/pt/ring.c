#include "tools/record/pt/ring.h"

/* Trace never has so many zeros in a row. */
#define UNTOUCHED_BYTES (4 * SIFT_KIB)

/* The @len bytes before the position @end. They may wrap around. */
static void cut(const struct sift_aux_ring *ring, uint64_t end, size_t len, struct sift_bytes parts[2])
{
	size_t start = (end - len) & (ring->size - 1), first = sift_min(len, ring->size - start);

	parts[0] = (struct sift_bytes){ ring->data + start, first };
	parts[1] = (struct sift_bytes){ ring->data, len - first };
}

static size_t save(struct sift_aux_ring *ring, struct sift_perf_writer *w, uint64_t tsc, size_t len)
{
	struct sift_bytes parts[2];

	cut(ring, ring->position, len, parts);
	ring->origin.bytes = parts[0];
	ring->origin.offset = ring->position - len;
	ring->origin.reference = tsc;
	if (len)
		sift_perf_put_trace(w, &ring->origin, parts[1]);
	return len;
}

size_t sift_aux_ring_drain(struct sift_aux_ring *ring, struct sift_perf_writer *w, uint64_t tsc)
{
	uint64_t head = __atomic_load_n(&ring->control->aux_head, __ATOMIC_ACQUIRE);
	size_t len = sift_min(head - ring->position, ring->size);

	if (!len)
		return 0;
	ring->position = head;
	save(ring, w, tsc, len);
	__atomic_store_n(&ring->control->aux_tail, head, __ATOMIC_RELEASE);
	return len;
}

/* The ring begins as zeros, so anything between the head and its end is from an earlier lap. */
static bool has_wrapped(const struct sift_aux_ring *ring, size_t head)
{
	for (size_t i = sift_max(head, ring->size - sift_min(ring->size, UNTOUCHED_BYTES)); i < ring->size;
	     i++)
		if (ring->data[i])
			return true;
	return false;
}

/* Returns whether the bytes before @head are not those of the last time. */
static bool update_last_bytes(struct sift_aux_ring *ring, size_t head)
{
	uint8_t last_bytes[sizeof ring->last_bytes];
	struct sift_bytes parts[2];
	bool differs;

	cut(ring, head, sizeof last_bytes, parts);
	memcpy(last_bytes, parts[0].at, parts[0].len);
	memcpy(last_bytes + parts[0].len, parts[1].at, parts[1].len);
	differs = memcmp(ring->last_bytes, last_bytes, sizeof last_bytes) != 0;
	memcpy(ring->last_bytes, last_bytes, sizeof last_bytes);
	return differs;
}

/*
 * The head of such a ring is only an offset within it, and nothing counts the laps. So a snapshot repeats
 * what the one before it had: by that overlap alone can a decoder tell that nothing lies between them.
 */
size_t sift_aux_ring_snapshot(struct sift_aux_ring *ring, struct sift_perf_writer *w, uint64_t tsc,
                              size_t most)
{
	size_t head = __atomic_load_n(&ring->control->aux_head, __ATOMIC_ACQUIRE) & (ring->size - 1);
	size_t advance = (head - ring->position) & (ring->size - 1);

	if (!update_last_bytes(ring, head) && !advance)
		return 0;
	ring->position += advance ? advance : ring->size;
	if (ring->position < ring->size && has_wrapped(ring, head))
		ring->position += ring->size;
	return save(ring, w, tsc, sift_min(ring->position, sift_min(most, ring->size)));
}
