#include "decode/profile/comparison.h"

#include <math.h>

#include "decode/profile/frame_name.h"

static struct sift_compared *new_row(struct sift_comparison *comparison, struct sift_compared_event *event)
{
	struct sift_compared *row =
		sift_arena_alloc(&comparison->arena, 1, sizeof *row + comparison->sides * sizeof *row->sides);

	if (row)
		row->event = event;
	return row;
}

static struct sift_compared_event *event_for(struct sift_comparison *comparison, const struct sift_attr *attr)
{
	struct sift_compared_event *event;

	sift_vec_each(known, &comparison->events)
		if ((*known)->taken_by != comparison->runs && sift_attr_is_same_event(&(*known)->attr, attr))
			return *known;
	event = sift_arena_alloc(&comparison->arena, 1,
	                         sizeof *event + comparison->sides * sizeof *event->runs);
	if (!event || !(event->total = new_row(comparison, event)))
		return NULL;
	event->attr = *attr;
	event->attr.name = sift_intern_text(&comparison->texts, sift_text_of(attr->name));
	event->attr.index = comparison->events.len;
	return event->attr.name && sift_vec_push(&comparison->events, event) ? event : NULL;
}

/* Takes out of @site what differs between runs of the same code. False when out of memory. */
static bool make_lasting(struct sift_site_label *site, struct sift_intern *texts)
{
	/* An address means nothing in another build, so a binary's unknown functions count as one. */
	site->addr = site->nameless = 0;
	if (!site->in_jit)
		return true;
	site->dso = SIFT_ANY_JIT;
	return !site->sym || (site->sym = sift_jit_lasting_name(site->sym, texts));
}

static struct sift_compared *row_for(struct sift_comparison *comparison, struct sift_compared_event *event,
                                     struct sift_label label, bool by_dso)
{
	const struct sift_interned *key;
	struct sift_compared *row;
	struct sift_label matched;

	label.event = event->attr.name;
	label.unused = event->attr.index;
	if (!make_lasting(&label.site, &comparison->texts) || !sift_label_intern(&label, &comparison->texts))
		return NULL;
	matched = label;
	if (!by_dso) {
		matched.site.dso = NULL;
		matched.site.in_jit = false;
	}
	key = sift_intern(&comparison->labels, &matched, sizeof matched);
	if (!key)
		return NULL;
	if (key->id < comparison->rows.len) {
		row = comparison->rows.at[key->id];
		if (row->label.site.dso != label.site.dso)
			row->label.site.dso = NULL;
		return row;
	}
	row = new_row(comparison, event);
	if (!row || !sift_vec_push(&comparison->rows, row))
		return NULL;
	row->label = label;
	row->index = key->id;
	return row;
}

static void spread(struct sift_spread *spread, double value)
{
	spread->sum += value;
	spread->squares += value * value;
}

static bool add_pending(struct sift_comparison *comparison, struct sift_compared *row,
                        struct sift_weight weight)
{
	if (!row || (!row->pending.samples && !sift_vec_push(&comparison->pending, row)))
		return false;
	sift_weight_add(&row->pending, weight);
	return true;
}

static void end_run(struct sift_comparison *comparison, size_t side)
{
	sift_vec_each(each, &comparison->pending) {
		struct sift_compared *row = *each;
		uint64_t total = row->event->total->pending.period;

		sift_weight_add(&row->sides[side].weight, row->pending);
		spread(&row->sides[side].periods, row->pending.period);
		spread(&row->sides[side].percents, total ? 100.0 * row->pending.period / total : 0);
	}
	sift_vec_each(row, &comparison->pending)
		(*row)->pending = (struct sift_weight){ 0 };
	comparison->pending.len = 0;
}

int sift_comparison_add(struct sift_comparison *comparison, size_t side, const struct sift_profile *profile,
                        struct sift_error *err)
{
	bool by_dso = profile->options.by.site & SIFT_BY_DSO;
	struct sift_compared_event *event = NULL;
	const struct sift_attr *attr = NULL;

	comparison->runs++;
	sift_vec_each(entry, &profile->entries) {
		if (!event || (*entry)->context->attr != attr) {
			attr = (*entry)->context->attr;
			event = event_for(comparison, attr);
			if (!event || !add_pending(comparison, event->total, profile->totals.at[attr->index]))
				return sift_no_memory(err);
			event->taken_by = comparison->runs;
			event->runs[side]++;
		}
		if (!add_pending(comparison, row_for(comparison, event, sift_label_of(*entry), by_dso),
		                 (*entry)->self))
			return sift_no_memory(err);
	}
	end_run(comparison, side);
	return 0;
}

double sift_compared_percent(const struct sift_compared *row, size_t side)
{
	uint64_t total = row->event->total->sides[side].weight.period;

	return total ? 100.0 * row->sides[side].weight.period / total : NAN;
}

double sift_compared_change(const struct sift_comparison *comparison, enum sift_compute compute,
                            const struct sift_compared *row, size_t side)
{
	double delta = sift_compared_percent(row, side) - sift_compared_percent(row, 0);
	double before = sift_compared_period(row, 0), after = sift_compared_period(row, side);

	if (isnan(delta) || compute == SIFT_DELTA || compute == SIFT_DELTA_ABS)
		return delta;
	if (compute == SIFT_RATIO)
		return before ? after / before : NAN;
	return after * comparison->new_weight - before * comparison->old_weight;
}

bool sift_compared_is_significant(const struct sift_comparison *comparison, enum sift_compute compute,
                                  const struct sift_compared *row, size_t side)
{
	struct sift_interval delta = row->sides[side].delta, ratio = row->sides[side].ratio;
	double same = compute == SIFT_WDIFF ? (double)comparison->old_weight / comparison->new_weight : 1;

	if (compute == SIFT_DELTA || compute == SIFT_DELTA_ABS)
		return delta.low > 0 || delta.high < 0;
	return ratio.low > same || ratio.high < same;
}

/* A ratio goes by the least that it can be, or else the fewest samples would have the largest. */
static double rank_of(const struct sift_comparison *comparison, const struct sift_compared *row)
{
	size_t side = comparison->order;
	double rank = !side ? sift_compared_percent(row, 0)
	              : comparison->compute == SIFT_RATIO
	                      ? row->sides[side].ratio.low
	                      : sift_compared_change(comparison, comparison->compute, row, side);

	return isnan(rank) ? -INFINITY : comparison->compute == SIFT_DELTA_ABS ? fabs(rank) : rank;
}

static bool leads(const struct sift_comparison *comparison, const struct sift_compared *row)
{
	return comparison->order &&
	       sift_compared_is_significant(comparison, comparison->compute, row, comparison->order);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct sift_compared *a = *(struct sift_compared *const *)left,
				   *b = *(struct sift_compared *const *)right;
	const struct sift_comparison *comparison = context;
	int rc = sift_compare(a->event->attr.index, b->event->attr.index);

	rc = rc ? rc : sift_compare(leads(comparison, b), leads(comparison, a));
	rc = rc ? rc : sift_compare(rank_of(comparison, b), rank_of(comparison, a));
	return rc ? rc : sift_compare(a->index, b->index);
}

void sift_comparison_finish(struct sift_comparison *comparison)
{
	sift_comparison_find_intervals(comparison);
	sift_vec_sort_r(&comparison->rows, compare_rows, comparison);
}

void sift_comparison_free(struct sift_comparison *comparison)
{
	sift_vec_free(&comparison->rows);
	sift_vec_free(&comparison->events);
	sift_vec_free(&comparison->pending);
	sift_intern_free(&comparison->labels);
	sift_intern_free(&comparison->texts);
	sift_arena_free(&comparison->arena);
}
