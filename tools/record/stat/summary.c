#include "tools/record/stat/summary.h"

#include "export/formats/plain.h"
#include "export/formats/unicode.h"

#define COUNT_WIDTH 19
#define CACHE_MISSED (UINT64_C(1) << 16)

/* A hardware event that is best seen against another. */
static const struct ratio {
	uint32_t of, to;
	double factor;
	const char *words;
} ratios[] = {
	{ PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, 1, " instructions a cycle" },
	{ PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 100, "% of branches" },
	{ PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_CACHE_REFERENCES, 100, "% of cache references" },
	{ PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, PERF_COUNT_HW_CPU_CYCLES, 100, "% of cycles" },
	{ PERF_COUNT_HW_STALLED_CYCLES_BACKEND, PERF_COUNT_HW_CPU_CYCLES, 100, "% of cycles" },
};

/* The count of the event that differs from @row only in its @config; 0 if there is none. */
static double count_of_like(const struct sift_counts *counts, const struct sift_count *row, uint64_t config)
{
	const struct perf_event_attr *a = &row->spec->wide.attr;

	sift_vec_each(other, &counts->rows) {
		const struct perf_event_attr *b = &other->spec->wide.attr;

		if (other->status >= SIFT_COUNT_SCALED && b->type == a->type && b->config == config &&
		    b->exclude_user == a->exclude_user && b->exclude_kernel == a->exclude_kernel &&
		    b->exclude_host == a->exclude_host)
			return (double)other->count;
	}
	return 0;
}

static bool put_ratio(struct sift_writer *w, const struct sift_counts *counts, const struct sift_count *row)
{
	const struct perf_event_attr *attr = &row->spec->wide.attr;
	uint64_t pmu_bits = attr->config & ~(uint64_t)UINT32_MAX;
	struct ratio ratio = { 0 };
	double whole;

	if (attr->type == PERF_TYPE_HW_CACHE && attr->config & CACHE_MISSED)
		ratio = (struct ratio){ .to = attr->config & ~CACHE_MISSED, 100, "% of accesses" };
	for (size_t i = 0; attr->type == PERF_TYPE_HARDWARE && i < SIFT_COUNT(ratios); i++)
		if (ratios[i].of == (uint32_t)attr->config)
			ratio = ratios[i];
	whole = ratio.words ? count_of_like(counts, row, pmu_bits | ratio.to) : 0;
	if (whole > 0)
		sift_putf(w, "%.2f%s", (double)row->count / whole * ratio.factor, ratio.words);
	return whole > 0;
}

static void put_rate(struct sift_writer *w, const struct sift_count *row, uint64_t elapsed_ns)
{
	static const char *const prefixes[] = { "", "k", "M", "G" };
	double rate = (double)row->count * row->spec->scale * SIFT_SECOND / (double)elapsed_ns;
	size_t prefix = 0;

	if (sift_count_is_clock(row)) {
		sift_putf(w, "%.2f CPUs", rate / SIFT_SECOND);
		return;
	}
	for (; !row->spec->unit && rate >= 1000 && prefix + 1 < SIFT_COUNT(prefixes); prefix++)
		rate /= 1000;
	sift_putf(w, "%.2f%s", rate, prefixes[prefix]);
	if (row->spec->unit) {
		sift_put_char(w, ' ');
		sift_put_printable(w, sift_text_of(row->spec->unit));
	}
	sift_put_string(w, " a second");
}

static void put_amount(struct sift_writer *w, const struct sift_count *row)
{
	if (row->status <= SIFT_COUNT_MISSED)
		sift_putf(w, "%*s", COUNT_WIDTH, sift_count_status_name(row->status));
	else if (sift_count_is_clock(row))
		sift_putf(w, "%*.2f", COUNT_WIDTH, (double)row->count / SIFT_MS);
	else if (row->spec->scale != 1)
		sift_putf(w, "%*.2f", COUNT_WIDTH, (double)row->count * row->spec->scale);
	else
		sift_putf(w, "%*s", COUNT_WIDTH, sift_with_commas(row->count).text);
}

static const char *unit_of(const struct sift_count *row)
{
	return sift_count_is_clock(row) ? "ms" : row->spec->unit ? row->spec->unit : "";
}

static void put_padded(struct sift_writer *w, const char *text, size_t width)
{
	sift_put_char(w, ' ');
	sift_put_printable(w, sift_text_of(text));
	sift_put_repeat(w, ' ', width - sift_min(strlen(text), width));
}

void sift_put_count_summary(struct sift_writer *w, const struct sift_counts *counts,
                            const struct sift_count_times *times)
{
	size_t unit_width = 0, name_width = 0;

	sift_vec_each(row, &counts->rows) {
		unit_width = sift_max(unit_width, strlen(unit_of(row)));
		name_width = sift_max(name_width, strlen(row->spec->name));
	}
	sift_vec_each(row, &counts->rows) {
		bool known = row->status > SIFT_COUNT_MISSED;

		put_amount(w, row);
		put_padded(w, unit_of(row), unit_width);
		put_padded(w, row->spec->name, known ? name_width + 2 : 0);
		if (known && !put_ratio(w, counts, row))
			put_rate(w, row, sift_max(times->elapsed_ns, 1));
		if (row->status == SIFT_COUNT_PARTIAL && row->sum.running_ns >= row->sum.enabled_ns)
			sift_put_string(w, "  (partial)");
		else if (known && row->status != SIFT_COUNT_EXACT)
			sift_putf(w, "  (%s: counted %.1f%% of the time)",
			          sift_count_status_name(row->status),
			          100.0 * (double)row->sum.running_ns / (double)row->sum.enabled_ns);
		sift_put_char(w, '\n');
	}
	sift_putf(w, "\n%s elapsed", sift_duration(times->elapsed_ns).text);
	if (times->has_usage)
		sift_putf(w, ", %s user, %s system", sift_duration(times->user_ns).text,
		          sift_duration(times->system_ns).text);
	sift_put_char(w, '\n');
}
