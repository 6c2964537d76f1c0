#include "tools/record/capture/snapshot.h"

/*
 * The kernel moves the head only when it has written a record, and with it all those of any interrupts that
 * came meanwhile. This share of a ring, and twice the largest record, are left for that.
 */
#define UNSAFE_SHARE 16
/* A record that interrupts another can be written first. */
#define MOST_DISORDER_NS (10 * SIFT_MS)

/* It counts down from 0. */
static uint64_t head_of(const struct sift_ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

static const uint8_t *word_at(const struct sift_ring *ring, uint64_t at)
{
	return ring->data + (at & (ring->size - 1));
}

struct extent {
	size_t len, largest;
	bool is_all; /* that is wanted */
};

/* How much of the @written bytes from @head to copy. It ends with the first record that is too old. */
static struct extent measure(const struct sift_snapshot *snapshot, const struct sift_ring *ring,
                             uint64_t head, uint64_t written)
{
	struct extent extent = { 0 };

	while (!(extent.is_all = extent.len >= written)) {
		const uint8_t *record = word_at(ring, head + extent.len);
		size_t size = sift_record_at(record).len,
		       time_at = sift_time_at(snapshot->sample_type, sift_record_type(record), size);
		uint64_t time;

		if (size % 8 || time_at >= size || size > ring->size - extent.len)
			break;
		time = sift_load_u64(word_at(ring, head + extent.len + time_at), false);
		extent.len += size;
		extent.largest = sift_max(extent.largest, size);
		if (time + MOST_DISORDER_NS < snapshot->since_ns)
			written = extent.len;
	}
	return extent;
}

/* A 32-bit kernel's head wraps, so differences are taken in 32 bits. */
static bool take_piece(struct sift_snapshot *snapshot, const struct sift_ring *ring,
                       struct sift_ring_copy *copy, bool is_still)
{
	uint64_t head = head_of(ring), written = copy->pieces.len ? (uint32_t)(copy->head - head) : -head,
		 unsafe;
	struct extent extent = measure(snapshot, ring, head, written);
	struct sift_piece piece = { .len = extent.len, .lacks_older = !extent.is_all };

	if (!written && copy->pieces.len)
		return true;
	if (!sift_vec_reserve(&copy->pieces, copy->pieces.len + 1) ||
	    !(piece.at = sift_alloc(piece.len + 1, 1)))
		return false;
	sift_ring_copy_out(ring, head, piece.len, piece.at);
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	unsafe = (uint32_t)(head - head_of(ring));
	if (!is_still)
		unsafe += sift_max(ring->size / UNSAFE_SHARE, sift_min(2 * extent.largest, ring->size / 2));
	if (piece.len && piece.len + unsafe > ring->size) {
		piece.len = ring->size - sift_min(unsafe, ring->size);
		piece.lacks_older = true;
	}
	copy->head = head;
	copy->pieces.at[copy->pieces.len++] = piece;
	snapshot->size += extent.len;
	return true;
}

bool sift_snapshot_take(struct sift_snapshot *snapshot, const struct sift_rings *rings, bool are_still)
{
	if (!sift_vec_extend(&snapshot->copies, rings->all.len))
		return false;
	sift_vec_each(ring, &rings->all)
		if (ring->is_overwritten && ring->control &&
		    !take_piece(snapshot, ring, &snapshot->copies.at[ring - rings->all.at], are_still))
			return false;
	return true;
}

/* Lists the records of @piece as they lie there. */
static bool list_piece(const struct sift_snapshot *snapshot, const struct sift_ring *ring,
                       const struct sift_piece *piece, sift_agenda *found)
{
	found->len = 0;
	for (size_t at = 0, size; at + SIFT_RECORD_HEADER_SIZE <= piece->len; at += size) {
		uint8_t *record = piece->at + at;

		size = sift_record_at(record).len;
		if (size > piece->len - at ||
		    sift_time_at(snapshot->sample_type, sift_record_type(record), size) >= size)
			break;
		if (ring->aliases)
			sift_aliases_apply(ring->aliases, (uint64_t *)record);
		if (!sift_agenda_add(found, record, sift_record_time(record, snapshot->sample_type)))
			return false;
	}
	return true;
}

static bool list_hole(struct sift_snapshot *snapshot, const struct sift_ring *ring, uint64_t end_ns,
                      sift_agenda *agenda)
{
	struct sift_packer p = { 0 };
	const uint8_t *record;

	sift_pack_lost(&p, SIFT_RECORD_LOST, 0, snapshot->sample_type,
	               (struct sift_trailer){ .time = end_ns, .cpu = ring->owner.cpu, .id = ring->owner.id });
	record = p.out.error ? NULL : sift_arena_copy(&snapshot->losses, p.out.at, p.out.len);
	sift_packer_free(&p);
	return record && sift_agenda_add(agenda, record, end_ns);
}

static bool list_copy(struct sift_snapshot *snapshot, const struct sift_ring *ring,
                      struct sift_ring_copy *copy, uint64_t until_ns, sift_agenda *agenda)
{
	sift_agenda found = { 0 };
	bool ok = true, is_first = true, has_hole = false;

	sift_vec_each(piece, &copy->pieces) {
		has_hole |= piece->lacks_older;
		ok = ok && list_piece(snapshot, ring, piece, &found);
		for (size_t i = found.len; ok && i--;) {
			const struct sift_agenda_item *item = &found.at[i];

			if (item->time > until_ns)
				continue;
			if (has_hole && is_first)
				copy->whole_from_ns = item->time;
			else if (has_hole)
				ok = list_hole(snapshot, ring, item->time, agenda);
			is_first = has_hole = false;
			ok = ok && sift_agenda_add(agenda, item->record, item->time);
		}
	}
	sift_vec_free(&found);
	if (has_hole && is_first)
		copy->whole_from_ns = until_ns;
	return ok && (!has_hole || is_first || list_hole(snapshot, ring, until_ns, agenda));
}

bool sift_snapshot_list(struct sift_snapshot *snapshot, const struct sift_rings *rings, uint64_t until_ns,
                        sift_agenda *agenda)
{
	for (size_t i = 0; i < snapshot->copies.len; i++)
		if (!list_copy(snapshot, &rings->all.at[i], &snapshot->copies.at[i], until_ns, agenda))
			return false;
	return true;
}

void sift_snapshot_free(struct sift_snapshot *snapshot)
{
	sift_vec_each(copy, &snapshot->copies) {
		sift_vec_each(piece, &copy->pieces)
			sift_free(piece->at);
		sift_vec_free(&copy->pieces);
	}
	sift_vec_free(&snapshot->copies);
	sift_arena_free(&snapshot->losses);
	snapshot->size = 0;
}
