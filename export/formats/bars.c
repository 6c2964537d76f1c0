#include "export/formats/bars.h"

#include "export/formats/plain.h"
#include "reader/base/histogram.h"

#define BAR_WIDTH 30
#define EIGHTHS 8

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

		sift_putf(out, "%10s%11s%13s", sift_duration(sift_bucket_least(bucket)).text,
		          sift_duration(sift_bucket_most(bucket) + (bucket < 64)).text,
		          sift_with_commas(count).text);
		/* Rounded down, so that only the last line says 100%. */
		sift_putf(out, "%9u.%u%%", (unsigned)(tenths / 10), (unsigned)(tenths % 10));
		if (count)
			put_bar(out, count, most, sift_bucket_least(bucket), color);
		sift_put_char(out, '\n');
	}
}
