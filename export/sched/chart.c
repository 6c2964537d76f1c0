#include "export/sched/chart.h"

#include "export/formats/plain.h"
#include "export/formats/unicode.h"
#include "export/sched/footnotes.h"

#define BAR_WIDTH 30
#define EIGHTHS 8

struct chart {
	struct sift_writer *out;
	bool color;
	struct sift_writer cell;
};

static void put_style(struct chart *chart, const char *style)
{
	sift_put_string(chart->out, chart->color ? style : "");
}

/* Puts what has been written to the cell at the right of a column, and empties it. */
static void end_cell(struct chart *chart, size_t width)
{
	sift_put_repeat(chart->out, ' ', width - sift_min(width, chart->cell.len));
	sift_put_text(chart->out, sift_writer_text(&chart->cell));
	chart->cell.len = 0;
}

static void put_title(struct chart *chart, const struct sift_delay_counts *counts, enum sift_split split)
{
	uint64_t delays = counts->verdicts[SIFT_MEASURED];
	struct sift_writer *w = chart->out;

	put_style(chart, SIFT_BOLD);
	if (counts->task) {
		sift_put_printable(w, sift_text_of(counts->task->comm ? counts->task->comm : "?"));
		sift_putf(w, " (tid %d)", counts->task->tid);
	} else if (split == SIFT_SPLIT_CPU) {
		sift_put_string(w, "CPU ");
		sift_put_plain(w, sift_id(counts->cpu));
	} else {
		sift_put_string(w, "Runnable to running");
	}
	put_style(chart, SIFT_RESET);
	sift_put_string(w, ": ");
	sift_put_counted(w, delays, "delay");
	if (delays) {
		sift_put_string(w, ", average ");
		sift_put_duration(w, counts->total_ns / delays);
		sift_put_string(w, ", max ");
		sift_put_duration(w, counts->max_ns);
	}
	sift_put_char(w, '\n');
}

/* Lengths are rounded up, since the rare long delay is the one that matters. */
static void put_bar(struct chart *chart, uint64_t count, uint64_t most, uint64_t least_ns)
{
	static const char *const blocks[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	uint64_t eighths = (count * BAR_WIDTH * EIGHTHS + most - 1) / most;

	sift_put_string(chart->out, "  ");
	put_style(chart, least_ns < SIFT_MS ? SIFT_GREEN : least_ns < 10 * SIFT_MS ? SIFT_YELLOW : SIFT_RED);
	for (; eighths; eighths -= sift_min(eighths, EIGHTHS))
		sift_put_string(chart->out, chart->color ? blocks[sift_min(eighths, EIGHTHS)] : "#");
	put_style(chart, SIFT_RESET);
}

static void put_buckets(struct chart *chart, const struct sift_delay_counts *counts)
{
	uint64_t most = 1, so_far = 0, all = counts->verdicts[SIFT_MEASURED];
	unsigned first, end;

	sift_buckets_used(counts, &first, &end);
	for (unsigned bucket = first; bucket < end; bucket++)
		most = sift_max(most, counts->buckets[bucket]);
	put_style(chart, SIFT_DIM);
	sift_putf(chart->out, "%10s%11s%13s%12s", "From", "Below", "Delays", "Cumulative");
	put_style(chart, SIFT_RESET);
	sift_put_char(chart->out, '\n');
	for (unsigned bucket = first; bucket < end; bucket++) {
		uint64_t count = counts->buckets[bucket],
			 tenths = (so_far += count) * 1000 / sift_max(all, 1);

		sift_put_duration(&chart->cell, sift_bucket_least(bucket));
		end_cell(chart, 10);
		sift_put_duration(&chart->cell, sift_bucket_most(bucket) + (bucket < 64));
		end_cell(chart, 11);
		sift_put_count(&chart->cell, count);
		end_cell(chart, 13);
		/* Rounded down, so that only the last line says 100%. */
		sift_putf(chart->out, "%9u.%u%%", (unsigned)(tenths / 10), (unsigned)(tenths % 10));
		if (count)
			put_bar(chart, count, most, sift_bucket_least(bucket));
		sift_put_char(chart->out, '\n');
	}
}

int sift_chart_put(struct sift_writer *out, const struct sift_distribution *distribution, bool color,
                   struct sift_error *err)
{
	struct chart chart = { .out = out, .color = color };
	int rc;

	if (!distribution->groups.len)
		sift_put_string(out, "No task was switched in.\n");
	sift_vec_each(group, &distribution->groups) {
		const uint64_t *verdicts = (*group)->verdicts;

		sift_put_string(out, group == distribution->groups.at ? "" : "\n");
		put_title(&chart, *group, distribution->split);
		if (verdicts[SIFT_MEASURED])
			put_buckets(&chart, *group);
		sift_put_unmeasured(out, verdicts);
	}
	rc = sift_writer_check(&chart.cell, err);
	sift_writer_free(&chart.cell);
	return rc;
}
