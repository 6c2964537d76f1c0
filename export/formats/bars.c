#include "export/formats/bars.h"

#include "export/formats/plain.h"
#include "reader/base/histogram.h"

#define BAR_WIDTH 30
#define EIGHTHS 8

/* Puts what has been written to @cell at the right of a column, and empties it. */
static void end_cell(struct sift_writer *out, struct sift_writer *cell, size_t width)
{
	sift_put_repeat(out, ' ', width - sift_min(width, cell->len));
	sift_put_text(out, sift_writer_text(cell));
	cell->len = 0;
}

/* Lengths are rounded up, since the rare long one is the one that matters. */
static void put_bar(struct sift_writer *out, uint64_t count, uint64_t most, uint64_t least_ns, bool color)
{
	static const char *const blocks[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	uint64_t eighths = (count * BAR_WIDTH * EIGHTHS + most - 1) / most;

	sift_put_string(out, "  ");
	if (color)
		sift_put_string(out, least_ns < SIFT_MS        ? SIFT_GREEN
		                     : least_ns < 10 * SIFT_MS ? SIFT_YELLOW
		                                               : SIFT_RED);
	for (; eighths; eighths -= sift_min(eighths, EIGHTHS))
		sift_put_string(out, color ? blocks[sift_min(eighths, EIGHTHS)] : "#");
	sift_put_string(out, color ? SIFT_RESET : "");
}

void sift_put_bars(struct sift_writer *out, const uint64_t *buckets, const char *heading, bool color)
{
	uint64_t most = 1, so_far = 0, all = 0;
	struct sift_writer cell = { 0 };
	unsigned first, end;

	sift_buckets_used(buckets, &first, &end);
	for (unsigned bucket = first; bucket < end; bucket++) {
		most = sift_max(most, buckets[bucket]);
		all += buckets[bucket];
	}
	if (all)
		sift_putf(out, "%s%10s%11s%13s%12s%s\n", color ? SIFT_DIM : "", "From", "Below", heading,
		          "Cumulative", color ? SIFT_RESET : "");
	for (unsigned bucket = first; bucket < end; bucket++) {
		uint64_t count = buckets[bucket], tenths = (so_far += count) * 1000 / sift_max(all, 1);

		sift_put_duration(&cell, sift_bucket_least(bucket));
		end_cell(out, &cell, 10);
		sift_put_duration(&cell, sift_bucket_most(bucket) + (bucket < 64));
		end_cell(out, &cell, 11);
		sift_put_count(&cell, count);
		end_cell(out, &cell, 13);
		/* Rounded down, so that only the last line says 100%. */
		sift_putf(out, "%9u.%u%%", (unsigned)(tenths / 10), (unsigned)(tenths % 10));
		if (count)
			put_bar(out, count, most, sift_bucket_least(bucket), color);
		sift_put_char(out, '\n');
	}
	out->error = out->error ? out->error : cell.error;
	sift_writer_free(&cell);
}
