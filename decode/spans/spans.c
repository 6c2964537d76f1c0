#include "decode/spans/tables.h"

#include <stdarg.h>
#include <stdio.h>

#define UNDER_WAY_KEPT 3
#define LONGEST_TEXT 512

SIFT_COLD const char *sift_spans_text(struct sift_spans *spans, const char *format, ...)
{
	char text[LONGEST_TEXT];
	const char *kept;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	kept = sift_intern_text(&spans->texts, sift_text_of(text));
	return kept ? kept : sift_no_memory_null(spans->pairing.pass->err);
}

const char *sift_spans_remember(struct sift_spans *spans, struct sift_map *cache, uint64_t key,
                                const char *text)
{
	if (text && !sift_map_put(cache, key, (void *)text))
		return sift_no_memory_null(spans->pairing.pass->err);
	return text;
}

static uint64_t rank_of(const struct sift_span *span)
{
	return (uint64_t)!span->is_idle << 63 | sift_span_length(span);
}

static int compare_kept(const void *left, const void *right)
{
	const struct sift_span *a = left, *b = right;
	int rc = sift_compare(rank_of(b), rank_of(a));

	rc = rc ? rc : sift_compare(a->start_ns, b->start_ns);
	rc = rc ? rc : sift_compare(a->cpu, b->cpu);
	return rc ? rc
	          : sift_tag_compare(((const struct sift_kept_span *)left)->tag,
	                             ((const struct sift_kept_span *)right)->tag);
}

static void trim(struct sift_longest_spans *longest)
{
	sift_vec_sort(&longest->all, compare_kept);
	if (!longest->most || longest->all.len < longest->most)
		return;
	longest->all.len = longest->most;
	longest->threshold = rank_of(&longest->all.at[longest->most - 1].span);
}

static bool offer(struct sift_longest_spans *longest, const struct sift_span *span)
{
	if (rank_of(span) < longest->threshold)
		return true;
	if (longest->all.len / 2 >= longest->most)
		trim(longest);
	return sift_vec_push(&longest->all, sift_span_keep(span));
}

/* Returns 1 if choice number @i lets @span through, 0 if not, or -1. */
static int is_chosen(struct sift_spans *spans, size_t i, const struct sift_span *span)
{
	static const int verdicts[] = { 0, 1 };
	const struct sift_span_choice *choice = &spans->options->choices[i];
	const char *text = choice->key == SIFT_SPANS_BY_NAME
	                           ? span->name
	                           : span->labels[choice->key - SIFT_SPANS_BY_LABEL];
	const int *verdict;

	if (!choice->patterns.len || !text)
		return !choice->patterns.len;
	if ((verdict = sift_map_get(&spans->verdicts[i], (uintptr_t)text)))
		return *verdict;
	verdict = &verdicts[false];
	sift_vec_each(pattern, &choice->patterns)
		if (sift_text_matches(*pattern, text))
			verdict = &verdicts[true];
	return sift_map_put(&spans->verdicts[i], (uintptr_t)text, (void *)verdict)
	               ? *verdict
	               : sift_no_memory(spans->pairing.pass->err);
}

/* A span goes by its end; one that has none, by whether it reaches into the window. */
static int is_selected(struct sift_spans *spans, struct sift_pass *pass, const struct sift_span *span)
{
	const struct sift_filter *filter = pass->filter;
	uint64_t start_ns = span->start_ns, end_ns = span->end_ns;
	int rc = 1;

	if (!sift_id_set_has(&filter->cpus, span->cpu) ||
	    !(span->doubt == SIFT_SPAN_UNDER_WAY ? sift_filter_clip(filter, &start_ns, &end_ns)
	                                         : sift_filter_time(filter, end_ns)) ||
	    (span->task ? !sift_pass_selects(pass, span->task) : sift_filter_picks_tasks(filter)))
		return 0;
	if (!spans->options)
		return 1;
	for (size_t i = 0; rc > 0 && i < SIFT_COUNT(spans->options->choices); i++)
		rc = is_chosen(spans, i, span);
	return rc <= 0 ? rc : span->doubt || sift_span_length(span) >= spans->options->least_ns;
}

/* One that outlasts the window counts in the window's last period. */
static SIFT_COLD int add_under_way(struct sift_spans *spans, struct sift_pass *pass, struct sift_span span)
{
	if (!offer(&spans->under_way, &span))
		return sift_no_memory(pass->err);
	sift_filter_clip(pass->filter, &span.start_ns, &span.end_ns);
	return sift_span_sums_add(&spans->sums, &span, pass->err);
}

int sift_spans_take(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_span *span = item;
	struct sift_spans *spans = state;
	int rc;

	if (sift_listeners_tell(&spans->listeners, pass, span) < 0)
		return -1;
	if (spans->is_filtered && (rc = is_selected(spans, pass, span)) <= 0)
		return rc;
	spans->doubts[span->doubt]++;
	if (spans->rows && !span->doubt && sift_span_put_row(spans, span, pass->err) < 0)
		return -1;
	if (!spans->is_summed)
		return 0;
	if (span->doubt == SIFT_SPAN_UNDER_WAY)
		return add_under_way(spans, pass, *span);
	if (spans->longest.most && !span->doubt && !offer(&spans->longest, span))
		return sift_no_memory(pass->err);
	if (spans->aside.keys && !span->doubt &&
	    (!spans->family->is_aside || spans->family->is_aside(span)) &&
	    sift_span_sums_add(&spans->aside, span, pass->err) < 0)
		return -1;
	return sift_span_sums_add(&spans->sums, span, pass->err);
}

static void take_options(struct sift_spans *spans, const struct sift_span_options *options)
{
	const struct sift_span_family *family = spans->family;

	spans->sums.keys = options->keys | family->idle_keys;
	spans->sums.order = options->order;
	spans->sums.wants_buckets = options->wants_buckets;
	spans->aside.keys = options->wants_aside ? family->aside_keys : 0;
	spans->aside.order = family->aside_order;
	spans->longest.most = options->listed;
	spans->under_way.most = UNDER_WAY_KEPT;
	spans->pairing.wants_stacks = options->listed || options->keys & SIFT_BY(STACK);
	spans->is_filtered |=
		options->least_ns || options->choices[0].patterns.len || options->choices[1].patterns.len;
}

int sift_spans_start(struct sift_spans *spans, struct sift_pass *pass, const struct sift_span_family *family,
                     const struct sift_binding *bindings, const struct sift_attr *attr,
                     const struct sift_span_options *options)
{
	static const struct sift_periods whole;
	struct sift_sink *rows = sift_pass_sink(pass, &family->tables[SIFT_SPAN_ROWS]);

	*spans = (struct sift_spans){
		.family = family,
		.options = options,
		/* Paths are numbered as they are met, so all of a dataset's passes must meet the same. */
		.pairing = { pass,
		             { sift_spans_take, spans },
		             .wants_stacks = pass->wants_symbols && pass->leaves_out },
		.binder.bindings = bindings,
		.is_summed = options || sift_pass_sink(pass, &family->tables[SIFT_SPAN_SUMS]),
		.is_filtered = sift_filter_is_set(pass->filter),
		.sums = { SIFT_BY(NAME) | family->name_keys | family->idle_keys,
		          .periods = &pass->origin->periods },
		.aside = { .skips_percentiles = true, .periods = &whole },
		.rows = rows,
		.code = sift_pass_state(pass, &sift_code_analysis),
	};
	spans->sums.unsummed = spans->aside.unsummed = family->unsummed;
	spans->sums.keeps_histograms = pass->origin->is_merged;
	spans->sums.watched = SIFT_BY(NAME) | SIFT_BY(TASK) | SIFT_BY(PROCESS) | SIFT_BY(COMM) |
	                      SIFT_BY(CPU) | (SIFT_BY_LABEL(family->labels) - SIFT_BY_LABEL(0));
	if (sift_require_cgroups(pass->header, &(struct sift_error){ 0 }) == 0)
		spans->sums.watched |= SIFT_BY(CGROUP);
	if (options)
		take_options(spans, options);
	if (spans->sums.keys & SIFT_BY(CGROUP) && sift_require_cgroups(pass->header, pass->err) < 0)
		return -1;
	return sift_pairing_start(&spans->pairing, attr);
}

static void merge_longest(struct sift_longest_spans *all, const struct sift_longest_spans *part,
                          struct sift_pool *pool)
{
	all->most = part->most;
	for (size_t i = 0; i < part->all.len && rank_of(&part->all.at[i].span) >= all->threshold; i++) {
		struct sift_kept_span kept = sift_span_in_pool(part->all.at[i], true, true, pool);

		pool->failed |= !sift_vec_push(&all->all, kept);
	}
	if (all->all.len / 2 >= all->most)
		trim(all);
}

void sift_spans_merge(struct sift_spans *all, const struct sift_spans *part, struct sift_pool *pool)
{
	all->family = part->family;
	for (int doubt = 0; doubt < SIFT_SPAN_DOUBTS; doubt++)
		all->doubts[doubt] += part->doubts[doubt];
	sift_span_sums_merge(&all->sums, &part->sums, pool);
	sift_span_sums_merge(&all->aside, &part->aside, pool);
	merge_longest(&all->longest, &part->longest, pool);
	merge_longest(&all->under_way, &part->under_way, pool);
}

int sift_spans_rank(struct sift_spans *spans, struct sift_error *err)
{
	trim(&spans->longest);
	trim(&spans->under_way);
	return sift_span_sums_finish(&spans->sums, err) < 0 ? -1 : sift_span_sums_finish(&spans->aside, err);
}

int sift_spans_finish(void *state, struct sift_pass *pass)
{
	struct sift_spans *spans = state;

	return sift_pairing_finish(&spans->pairing) < 0 ? -1 : sift_spans_rank(spans, pass->err);
}

int sift_spans_put(void *state, struct sift_pass *pass, struct sift_sink *sink)
{
	const struct sift_spans *spans = state;

	sift_vec_each(group, &spans->sums.groups)
		if (sift_span_put_group(sink, spans, *group, sift_null(), pass->err) < 0)
			return -1;
	return 0;
}

void sift_spans_review(const void *state, struct sift_pass *pass)
{
	const struct sift_spans *spans = state;

	if (!pass->ended || (!spans->is_summed && !spans->rows))
		return;
	if (spans->pairing.gap_end == SIFT_TIME_RESERVED && spans->doubts[SIFT_SPAN_IN_GAP])
		sift_pass_warn(
			pass,
			"%s has only some CPUs, and the others may hide a start or an end, so its %ss are "
			"unmeasured; if nothing could move between CPUs, give --pinned",
			pass->header->name, spans->family->noun);
	if (spans->pairing.is_cut && spans->doubts[SIFT_SPAN_IN_GAP])
		sift_pass_warn(pass,
		               "%s is a copy with only some tasks or CPUs, so %ss that may have events in "
		               "the others are unmeasured; read the original, with the same filter",
		               pass->header->name, spans->family->noun);
	if (spans->is_filtered && spans->is_summed && !spans->sums.groups.len)
		sift_pass_warn(pass, "no %s in %s is selected", spans->family->noun, pass->header->name);
}

void sift_spans_free(void *state)
{
	struct sift_spans *spans = state;

	sift_pairing_free(&spans->pairing);
	sift_binder_free(&spans->binder);
	sift_intern_free(&spans->texts);
	sift_span_sums_free(&spans->sums);
	sift_span_sums_free(&spans->aside);
	sift_vec_free(&spans->longest.all);
	sift_vec_free(&spans->under_way.all);
	for (size_t i = 0; i < SIFT_COUNT(spans->verdicts); i++)
		sift_map_free(&spans->verdicts[i]);
}
