#include "export/formats/parquet/encodings.h"

#include <endian.h>

#include "export/formats/varint.h"

#define MINIBLOCK 32
#define MINIBLOCKS 4
#define BLOCK (MINIBLOCKS * MINIBLOCK)

_Static_assert(MINIBLOCK * sizeof(uint64_t) <= SIFT_WRITER_ROOM, "a miniblock is written in one go");

static char *store(char *at, uint64_t value, size_t size)
{
	value = htole64(value);
	memcpy(at, &value, sizeof value);
	return at + size;
}

void sift_parquet_put_plain(struct sift_writer *w, uint64_t value, size_t size)
{
	sift_writer_done(w, store(sift_writer_room(w), value, size));
}

static char *pack(char *at, const uint64_t *values, size_t count, unsigned width)
{
	uint64_t word = 0;
	unsigned filled = 0;

	for (size_t i = 0; i < count; i++) {
		word |= values[i] << filled;
		filled += width;
		if (filled >= 64) {
			at = store(at, word, sizeof word);
			filled -= 64;
			word = filled ? values[i] >> (width - filled) : 0;
		}
	}
	return filled ? store(at, word, (filled + 7) / 8) : at;
}

void sift_parquet_put_bits(struct sift_writer *w, const uint64_t *values, size_t count, unsigned width)
{
	for (size_t i = 0; width && i < count; i += MINIBLOCK)
		sift_writer_done(
			w, pack(sift_writer_room(w), values + i, sift_min(count - i, MINIBLOCK), width));
}

void sift_parquet_put_repeated(struct sift_writer *w, uint64_t value, size_t count, unsigned width)
{
	sift_put_varint(w, count << 1);
	sift_parquet_put_plain(w, value, (width + 7) / 8);
}

void sift_parquet_put_packed(struct sift_writer *w, const uint64_t *values, size_t count, unsigned width)
{
	size_t groups = (count + 7) / 8;

	sift_put_varint(w, groups << 1 | 1);
	sift_parquet_put_bits(w, values, count, width);
	sift_put_repeat(w, 0, groups * width - (count * width + 7) / 8);
}

/* The steps from each of the first @count values to the next. They wrap around, and so does a reader's sum.
 */
static void put_block(struct sift_writer *w, const uint64_t *values, size_t count)
{
	uint64_t steps[BLOCK];
	uint8_t widths[MINIBLOCKS];
	int64_t least = INT64_MAX;

	for (size_t i = 0; i < count; i++) {
		steps[i] = values[i + 1] - values[i];
		least = (int64_t)steps[i] < least ? (int64_t)steps[i] : least;
	}
	for (size_t i = count; i < BLOCK; i++)
		steps[i] = least;
	for (size_t mini = 0; mini < MINIBLOCKS; mini++) {
		uint64_t bits = 0;

		for (size_t i = mini * MINIBLOCK; i < (mini + 1) * MINIBLOCK; i++) {
			steps[i] -= least;
			bits |= steps[i];
		}
		widths[mini] = sift_bit_width(bits);
	}
	sift_put_zigzag(w, least);
	sift_put(w, widths, sizeof widths);
	for (size_t mini = 0; mini < MINIBLOCKS; mini++)
		sift_parquet_put_bits(w, steps + mini * MINIBLOCK, MINIBLOCK, widths[mini]);
}

void sift_parquet_put_deltas(struct sift_writer *w, const uint64_t *values, size_t count)
{
	sift_put_varint(w, BLOCK);
	sift_put_varint(w, MINIBLOCKS);
	sift_put_varint(w, count);
	sift_put_zigzag(w, values[0]);
	for (size_t i = 0; i + 1 < count; i += BLOCK)
		put_block(w, values + i, sift_min(count - 1 - i, BLOCK));
}
