#include "decode/spans/baseline.h"

/* clang-format off */
#define WITH_CHANGE(figure, doc, old, new, change) \
	SIFT_COLUMN("baseline_" figure "_ns", UINT, "in the baseline: " doc, old), \
	SIFT_COLUMN(figure "_ns", UINT, doc, new), \
	SIFT_COLUMN(figure "_change_ns", INT, "how much that grew", change)

static const struct sift_column figure_columns[] = {
	SIFT_COLUMN("found_in", TEXT, "both, or only the baseline or the input", .title = "In"),
	SIFT_COLUMN("baseline_count", UINT, "in the baseline: how many were measured", .title = "Old count"),
	SIFT_COLUMN("count", UINT, "how many were measured", .title = "New count"),
	WITH_CHANGE("total", "the sum of their lengths", SIFT_HIDDEN, SIFT_HIDDEN, SIFT_HIDDEN),
	WITH_CHANGE("avg", "the mean, rounded down", SIFT_SHOWN("Old avg", DURATION), SIFT_SHOWN("New avg", DURATION), SIFT_SHOWN("Change", CHANGE)),
	WITH_CHANGE("p50", "the median, within 1%", SIFT_HIDDEN, SIFT_HIDDEN, SIFT_HIDDEN),
	WITH_CHANGE("p99", "the 99th percentile, within 1%", SIFT_SHOWN("Old p99", DURATION), SIFT_SHOWN("New p99", DURATION), SIFT_SHOWN("Change", CHANGE)),
	WITH_CHANGE("max", "the longest", SIFT_HIDDEN, SIFT_HIDDEN, SIFT_SHOWN("Max change", CHANGE)),
	SIFT_SPAN_STACK,
};
/* clang-format on */

static bool can_compare(const struct sift_span_pair *pair)
{
	return pair->before && pair->before->count && pair->after && pair->after->count;
}

static int section_of(const struct sift_span_pair *pair)
{
	return !pair->after ? 3 : !pair->before ? 2 : !can_compare(pair);
}

static int64_t growth(const struct sift_span_pair *pair, enum sift_span_order order)
{
	return can_compare(pair) ? sift_group_size(pair->after, order) - sift_group_size(pair->before, order)
	                         : 0;
}

static int compare_pairs(const void *left, const void *right, void *context)
{
	const struct sift_span_pair *a = left, *b = right;
	const struct sift_span_group *first = sift_span_pair_latest(*a), *second = sift_span_pair_latest(*b);
	const enum sift_span_order *order = context;
	int rc = sift_compare(first->first.span.is_idle, second->first.span.is_idle);

	rc = rc ? rc : sift_compare(section_of(a), section_of(b));
	rc = rc ? rc : sift_compare(growth(b, *order), growth(a, *order));
	/* Each side was merged in the order of its first recording. */
	return rc ? rc : sift_compare(first->index, second->index);
}

static void describe_table(struct sift_span_baseline *baseline, const struct sift_span_family *family)
{
	const struct sift_table *sums = &family->tables[SIFT_SPAN_SUMS];
	size_t keys = __builtin_ctzll(sift_column_bit(sums, "count"));

	memcpy(baseline->columns, sums->columns, keys * sizeof *sums->columns);
	memcpy(baseline->columns + keys, figure_columns, sizeof figure_columns);
	baseline->table =
		(struct sift_table){ sums->name, "how the sums differ from a baseline's", baseline->columns,
		                     .width = keys + SIFT_COUNT(figure_columns) };
}

int sift_span_baseline_compare(struct sift_span_baseline *baseline, const struct sift_spans *before,
                               const struct sift_spans *after, struct sift_error *err)
{
	enum sift_span_order order = after->sums.order;

	describe_table(baseline, after->family);
	if (!sift_vec_reserve(&baseline->pairs, before->sums.groups.len + after->sums.groups.len + 1))
		return sift_no_memory(err);
	sift_vec_each(group, &after->sums.groups)
		baseline->pairs.at[baseline->pairs.len++] =
			(struct sift_span_pair){ sift_span_sums_find(&before->sums, *group), *group };
	sift_vec_each(group, &before->sums.groups)
		if (!sift_span_sums_find(&after->sums, *group))
			baseline->pairs.at[baseline->pairs.len++] =
				(struct sift_span_pair){ .before = *group };
	sift_vec_sort_r(&baseline->pairs, compare_pairs, &order);
	return 0;
}

static struct sift_value figure(const struct sift_span_group *group, enum sift_span_order which)
{
	return sift_if(group && (group->count || which <= SIFT_SPANS_BY_COUNT),
	               sift_uint(sift_group_size(group, which)));
}

int sift_span_pair_put(struct sift_sink *sink, const struct sift_spans *after, struct sift_span_pair pair,
                       struct sift_value stack, struct sift_error *err)
{
	static const enum sift_span_order figures[] = { SIFT_SPANS_BY_TOTAL, SIFT_SPANS_BY_AVG,
		                                        SIFT_SPANS_BY_P50, SIFT_SPANS_BY_P99,
		                                        SIFT_SPANS_BY_MAX };
	struct sift_span_group group = *sift_span_pair_latest(pair);
	struct sift_value cells[SIFT_MOST_SPAN_COLUMNS];
	size_t count;

	/* What only one side agrees in would pass for both. */
	group.watched = 0;
	count = sift_span_key_cells(after, &group, cells);
	cells[count++] = sift_string(!pair.after ? "baseline" : pair.before ? "both" : "input");
	cells[count++] = figure(pair.before, SIFT_SPANS_BY_COUNT);
	cells[count++] = figure(pair.after, SIFT_SPANS_BY_COUNT);
	for (size_t i = 0; i < SIFT_COUNT(figures); i++) {
		cells[count++] = figure(pair.before, figures[i]);
		cells[count++] = figure(pair.after, figures[i]);
		cells[count++] = sift_if(can_compare(&pair), sift_int(growth(&pair, figures[i])));
	}
	cells[count++] = stack;
	sink->tag = group.first.tag;
	return sift_sink_put(sink, cells, count, err);
}
