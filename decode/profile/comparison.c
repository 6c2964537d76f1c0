#include "decode/profile/comparison.h"

#include <math.h>

#include "decode/profile/jit_names.h"

#define EXCLUSIONS (SIFT_ATTR_EXCLUDE_USER | SIFT_ATTR_EXCLUDE_KERNEL)

/* One event has several spellings. A tracepoint's config, though, differs between boots. */
static bool is_same_event(const struct sift_compared_event *event, const struct sift_attr *attr)
{
	return !strcmp(event->name, attr->name) ||
	       (attr->type != SIFT_TYPE_TRACEPOINT && event->type == attr->type &&
	        event->config == attr->config && event->exclusions == (attr->flags & EXCLUSIONS));
}

static struct sift_compared_event *event_for(struct sift_comparison *comparison, size_t index,
                                             const struct sift_attr *attr)
{
	struct sift_compared_event *event;

	sift_vec_each(known, &comparison->events)
		if ((*known)->taken_by <= index && is_same_event(*known, attr))
			return *known;
	event = sift_arena_alloc(&comparison->arena, 1,
	                         sizeof *event + comparison->profiles * sizeof *event->totals);
	if (!event)
		return NULL;
	event->name = sift_intern_text(&comparison->texts, sift_text_of(attr->name));
	event->type = attr->type;
	event->config = attr->config;
	event->exclusions = attr->flags & EXCLUSIONS;
	event->index = comparison->events.len;
	return event->name && sift_vec_push(&comparison->events, event) ? event : NULL;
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

static struct sift_compared *row_for(struct sift_comparison *comparison,
                                     const struct sift_compared_event *event, struct sift_label label,
                                     bool by_dso)
{
	const struct sift_interned *key;
	struct sift_compared *row;
	struct sift_label matched;

	label.event = event->name;
	label.unused = event->index;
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
	row = sift_arena_alloc(&comparison->arena, 1,
	                       sizeof *row + comparison->profiles * sizeof *row->weights);
	if (!row || !sift_vec_push(&comparison->rows, row))
		return NULL;
	row->label = label;
	row->event = event;
	row->index = key->id;
	return row;
}

int sift_comparison_add(struct sift_comparison *comparison, size_t index, const struct sift_profile *profile,
                        struct sift_error *err)
{
	struct sift_compared_event *event = NULL;
	const struct sift_attr *attr = NULL;

	sift_vec_each(entry, &profile->entries) {
		struct sift_compared *row;

		if (!event || (*entry)->context->attr != attr) {
			attr = (*entry)->context->attr;
			event = event_for(comparison, index, attr);
			if (!event)
				return sift_no_memory(err);
			event->taken_by = index + 1;
			event->totals[index] = profile->totals.at[attr->index];
		}
		row = row_for(comparison, event, sift_label_of(*entry),
		              profile->options.by.site & SIFT_BY_DSO);
		if (!row)
			return sift_no_memory(err);
		sift_weight_add(&row->weights[index], (*entry)->self);
	}
	return 0;
}

double sift_compared_percent(const struct sift_compared *row, size_t index)
{
	uint64_t total = row->event->totals[index].period;

	return total ? 100.0 * row->weights[index].period / total : NAN;
}

double sift_compared_change(const struct sift_comparison *comparison, enum sift_compute compute,
                            const struct sift_compared *row, size_t index)
{
	double delta = sift_compared_percent(row, index) - sift_compared_percent(row, 0);
	double before = row->weights[0].period, after = row->weights[index].period;

	if (isnan(delta) || compute == SIFT_DELTA || compute == SIFT_DELTA_ABS)
		return delta;
	if (compute == SIFT_RATIO)
		return before ? after / before : NAN;
	return after * comparison->new_weight - before * comparison->old_weight;
}

static double rank_of(const struct sift_comparison *comparison, const struct sift_compared *row, size_t order)
{
	double rank = order ? sift_compared_change(comparison, comparison->compute, row, order)
	                    : sift_compared_percent(row, 0);

	return isnan(rank) ? -INFINITY : comparison->compute == SIFT_DELTA_ABS ? fabs(rank) : rank;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct sift_compared *a = *(struct sift_compared *const *)left,
				   *b = *(struct sift_compared *const *)right;
	const struct sift_comparison *comparison = context;
	int rc = sift_compare(a->event->index, b->event->index);

	rc = rc ? rc
	        : sift_compare(rank_of(comparison, b, comparison->order),
	                       rank_of(comparison, a, comparison->order));
	return rc ? rc : sift_compare(a->index, b->index);
}

void sift_comparison_sort(struct sift_comparison *comparison)
{
	if (comparison->rows.len)
		qsort_r(comparison->rows.at, comparison->rows.len, sizeof *comparison->rows.at, compare_rows,
		        comparison);
}

void sift_comparison_free(struct sift_comparison *comparison)
{
	sift_vec_free(&comparison->rows);
	sift_vec_free(&comparison->events);
	sift_intern_free(&comparison->labels);
	sift_intern_free(&comparison->texts);
	sift_arena_free(&comparison->arena);
}
