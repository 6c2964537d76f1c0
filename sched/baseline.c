#include "sched/baseline.h"

static const struct sift_latency_row *latest(const struct sift_latency_pair *pair)
{
	return pair->after ? pair->after : pair->before;
}

static int compare_names(const void *left, const void *right)
{
	const struct sift_latency_row *a = latest(left), *b = latest(right);
	int rc = sift_tag_compare(a->key.tag, b->key.tag);

	if (rc)
		return rc;
	return a->name && b->name ? strcmp(a->name, b->name) : sift_compare(!a->name, !b->name);
}

static int section_of(const struct sift_latency_pair *pair)
{
	return !pair->after ? 3 : !pair->before ? 2 : !sift_latency_can_compare(pair);
}

static int compare_pairs(const void *left, const void *right, void *context)
{
	const struct sift_latency_pair *a = left, *b = right;
	const struct sift_latency_order *order = context;
	int rc = sift_compare(section_of(a), section_of(b));

	for (size_t i = 0; !rc && sift_latency_can_compare(a) && i < sift_max(order->count, 1); i++) {
		enum sift_latency_key key = order->count ? order->keys[i] : SIFT_BY_MAX;

		if (key >= SIFT_BY_TID)
			break;
		rc = sift_compare(sift_latency_change(b, key), sift_latency_change(a, key));
	}
	/* Rows of one side are in one array, which is already in order. */
	return rc ? rc : sift_compare(latest(a), latest(b));
}

int sift_latency_compare(sift_latency_pairs *pairs, const struct sift_latency *before,
                         const struct sift_latency *after, const struct sift_latency_order *order,
                         struct sift_error *err)
{
	if (!sift_vec_reserve(pairs, before->rows.len + after->rows.len + 1))
		return sift_no_memory(err);
	sift_vec_each(row, &after->rows)
		pairs->at[pairs->len++] = (struct sift_latency_pair){ .after = row };
	sift_vec_sort(pairs, compare_names);
	sift_vec_each(row, &before->rows) {
		struct sift_latency_pair alone = { .before = row }, *match = NULL;

		if (row->name || before->by == SIFT_GROUP_ALL)
			match = bsearch(&alone, pairs->at, after->rows.len, sizeof alone, compare_names);
		if (match)
			match->before = row;
		else
			pairs->at[pairs->len++] = alone;
	}
	sift_vec_sort_r(pairs, compare_pairs, (void *)order);
	return 0;
}
