#include "decode/pt/chunks.h"

#include "decode/pt/errata.h"

/* The recorder pads each buffer with zeros, to a multiple of 8 bytes. */
#define MOST_PADDING 7
/* Enough to hold a PSB+ with its time, and so to occur only once. */
#define LEAST_OVERLAP 48

static const uint8_t *end_of(struct sift_bytes bytes)
{
	return bytes.at + bytes.len;
}

/* Where the PSB+ at @psb ends; NULL if it is not whole. Sets *@tsc if it has one. */
static const uint8_t *header_end(const uint8_t *psb, const uint8_t *end, uint64_t *tsc)
{
	struct sift_pt_packets packets = { psb + SIFT_PT_PSB_SIZE, end, 0 };
	struct sift_pt_packet packet;

	while (sift_pt_packet_next(&packets, &packet)) {
		if (packet.kind == SIFT_PT_PACKET_PSBEND)
			return packets.at;
		if (packet.kind == SIFT_PT_PACKET_TSC)
			*tsc = packet.payload;
		else if (packet.kind < SIFT_PT_PACKET_PAD || packet.kind > SIFT_PT_PACKET_VMCS)
			break;
	}
	return NULL;
}

/* The first whole PSB+ from @at on; empty if there is none. */
static struct sift_bytes find_header(const uint8_t *at, const uint8_t *end, uint64_t *tsc)
{
	for (; (at = sift_pt_find_psb(at, end)) < end; at += SIFT_PT_PSB_SIZE) {
		const uint8_t *stop = header_end(at, end, tsc);

		if (stop)
			return (struct sift_bytes){ at, stop - at };
	}
	return (struct sift_bytes){ 0 };
}

/* From a snapshot's last PSB to its end, without what may be padding; empty if it has none. */
static struct sift_bytes tail_of(struct sift_bytes snapshot, uint64_t *tsc)
{
	const uint8_t *end = end_of(snapshot);
	struct sift_bytes tail = { 0 }, header;
	uint64_t time = 0;

	while (end > snapshot.at && !end[-1] && end_of(snapshot) - end < MOST_PADDING)
		end--;
	for (const uint8_t *at = snapshot.at; (header = find_header(at, end, &time)).len;
	     at = end_of(header)) {
		if (!tail.len || end - header.at >= LEAST_OVERLAP) {
			tail = (struct sift_bytes){ header.at, end - header.at };
			*tsc = time;
		}
	}
	return tail;
}

static void skip(struct sift_pt_chunk *piece, size_t len)
{
	piece->bytes.at += len;
	piece->bytes.len -= len;
	piece->offset += len;
}

/* The offsets of snapshots do not tell, so their bytes and times must. */
struct sift_pt_overlap sift_pt_overlap(struct sift_bytes before, struct sift_bytes snapshot)
{
	const uint8_t *end = end_of(snapshot), *at = snapshot.at;
	uint64_t old_tsc = 0, tsc = 0;
	struct sift_bytes tail = before.len ? tail_of(before, &old_tsc) : before, header;

	for (; tail.len && (header = find_header(at, end, &tsc)).len; at = end_of(header)) {
		if ((size_t)(end - header.at) >= tail.len && !memcmp(header.at, tail.at, tail.len)) {
			const uint8_t *seam = end_of(tail);

			/* Zeros that both have may end a packet. */
			for (at = header.at + tail.len; at < end && seam < end_of(before) && !*at; at++)
				seam++;
			return (struct sift_pt_overlap){ at - snapshot.at, seam };
		}
		if (tsc > old_tsc)
			return (struct sift_pt_overlap){ header.at - snapshot.at, NULL };
	}
	return (struct sift_pt_overlap){ old_tsc ? snapshot.len : 0, NULL };
}

static void drop_overlap(struct sift_pt_chunker *chunker, struct sift_pt_chunk *piece)
{
	struct sift_pt_chunk *before = &chunker->pieces.at[chunker->pieces.len - 1];
	struct sift_pt_overlap overlap = sift_pt_overlap(chunker->last_buffer, piece->bytes);

	skip(piece, overlap.len);
	piece->continues = overlap.seam;
	if (overlap.seam)
		before->bytes.len -= sift_min(before->bytes.len, end_of(before->bytes) - overlap.seam);
}

/* The offsets show how much of the buffer before is padding, and whether anything is missing. */
static void join(struct sift_pt_chunker *chunker, struct sift_pt_chunk *piece)
{
	struct sift_pt_chunk *before = &chunker->pieces.at[chunker->pieces.len - 1];
	uint64_t padding = before->offset + before->bytes.len - piece->offset;

	piece->continues = (int64_t)padding >= 0;
	if (padding <= sift_min(MOST_PADDING, before->bytes.len))
		before->bytes.len -= padding;
}

/* The first offset within @piece at which its ring buffer was full; UINT64_MAX if there is none. */
static uint64_t first_loss(const struct sift_aux_data *aux, const struct sift_aux_buffer *buffer,
                           const struct sift_pt_chunk *piece, uint64_t from)
{
	uint64_t first = UINT64_MAX;

	sift_vec_each(loss, &aux->losses)
		if ((buffer->cpu >= 0 ? loss->cpu == buffer->cpu : loss->tid == buffer->tid) &&
		    loss->offset - piece->offset >= from && loss->offset - piece->offset < piece->bytes.len)
			first = sift_min(first, loss->offset - piece->offset);
	return first;
}

bool sift_pt_chunker_add(struct sift_pt_chunker *chunker, const struct sift_aux_buffer *buffer,
                         const struct sift_aux_data *aux, bool is_snapshot)
{
	struct sift_pt_chunk piece = { buffer->bytes, buffer->offset, buffer->reference,
		                       .opens = !is_snapshot && !buffer->offset && !chunker->pieces.len };

	if (chunker->pieces.len)
		(is_snapshot ? drop_overlap : join)(chunker, &piece);
	if (!piece.bytes.len && !piece.continues)
		return true;
	chunker->last_buffer = buffer->bytes;
	for (uint64_t from = 0, cut;
	     !is_snapshot && (cut = first_loss(aux, buffer, &piece, from)) != UINT64_MAX; from = 1) {
		struct sift_pt_chunk head = piece;

		head.bytes.len = cut;
		if (!sift_vec_push(&chunker->pieces, head))
			return false;
		skip(&piece, cut);
		piece.continues = piece.opens = false;
	}
	return sift_vec_push(&chunker->pieces, piece);
}

/* Takes bytes of the current piece, up to a PSB+ at least @size bytes on. True if @chunk ends there. */
static bool take(struct sift_pt_chunker *chunker, size_t size, struct sift_pt_chunk *chunk,
                 struct sift_bytes *bytes)
{
	struct sift_bytes piece = chunker->pieces.at[chunker->piece].bytes, header = { 0 };
	enum sift_pt_sequel sequel = SIFT_PT_SEQUEL_UNKNOWN;
	uint64_t tsc;

	*bytes = (struct sift_bytes){ piece.at + chunker->position, piece.len - chunker->position };
	if (size < bytes->len)
		header = find_header(bytes->at + size, end_of(piece), &tsc);
	if (header.len)
		sequel = sift_pt_sequel_of_header(
			(struct sift_pt_packets){ end_of(header), end_of(piece), 0 });
	chunker->amid_run = sequel != SIFT_PT_SEQUEL_UNKNOWN;
	chunk->enable_follows = sequel == SIFT_PT_SEQUEL_ENABLE;
	if (chunker->amid_run) {
		bytes->len = end_of(header) - bytes->at;
		chunker->position = header.at - piece.at;
		return true;
	}
	chunker->position = 0;
	return ++chunker->piece == chunker->pieces.len || !chunker->pieces.at[chunker->piece].continues;
}

bool sift_pt_chunker_next(struct sift_pt_chunker *chunker, size_t size, sift_pt_copy *joined,
                          struct sift_pt_chunk *chunk)
{
	for (*chunk = (struct sift_pt_chunk){ 0 };
	     !chunk->bytes.len && chunker->piece < chunker->pieces.len;) {
		const struct sift_pt_chunk *piece = &chunker->pieces.at[chunker->piece];
		struct sift_bytes bytes;
		bool ended;

		*chunk = (struct sift_pt_chunk){ .offset = piece->offset + chunker->position,
			                         .reference = piece->reference,
			                         .continues = chunker->amid_run,
			                         .opens = piece->opens && !chunker->position &&
			                                  !chunker->amid_run };
		if (take(chunker, size, chunk, &chunk->bytes))
			continue;
		joined->len = 0;
		if (!sift_vec_append(joined, chunk->bytes.at, chunk->bytes.len))
			return false;
		do {
			ended = take(chunker, size - sift_min(size, joined->len), chunk, &bytes);
			if (!sift_vec_append(joined, bytes.at, bytes.len))
				return false;
		} while (!ended);
		chunk->bytes = (struct sift_bytes){ joined->at, joined->len };
	}
	return true;
}
