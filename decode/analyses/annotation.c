#include "decode/analyses/annotation.h"

#include "decode/symbols/hits.h"
#include "reader/base/nearest.h"

enum verdict {
	UNSEEN,
	WANTED,
	UNWANTED
};

static bool has_name(const struct sift_annotation *a, const struct sift_symbol *symbol)
{
	struct sift_text name = sift_text_of(symbol->name);

	return sift_text_skip(&name, a->name) && (!name.len || *name.at == '(');
}

static bool wants_dso(const struct sift_annotation *a, const struct sift_dso *dso)
{
	sift_vec_each(name, &a->dsos)
		if (sift_text_is(*name, dso->name) || sift_text_is(*name, dso->short_name))
			return true;
	return !a->dsos.len;
}

static bool count_unresolved(struct sift_annotation *a, const struct sift_dso *dso)
{
	uint64_t *count;

	if (!dso || !wants_dso(a, dso))
		return true;
	if (!(count = sift_vec_slot(&a->unresolved_by_dso, dso->index)))
		return false;
	++*count;
	if (!a->unresolved || *count > a->unresolved_by_dso.at[a->unresolved->index])
		a->unresolved = dso;
	return true;
}

bool sift_annotation_add(struct sift_annotation *a, const struct sift_attr *attr,
                         const struct sift_symbol *symbol, struct sift_hot_spot more)
{
	const struct sift_annotated model = { .attr = attr, .symbol = symbol };
	struct sift_annotated *function =
		sift_keyed_get(&a->functions, &model, offsetof(struct sift_annotated, tally), sizeof model);
	uint64_t key = (uint64_t)attr->index << 32 | more.location->index;
	struct sift_hot_spot *spot = sift_keyed_get(&a->spots, &key, sizeof key, sizeof *spot);

	if (!function || !spot || (!spot->location && !sift_vec_push(&function->spots, spot)))
		return false;
	spot->location = more.location;
	sift_weight_add(&spot->tally, more.tally);
	sift_weight_add(&function->tally, more.tally);
	sift_block_cost_add(&spot->block, &more.block);
	function->has_blocks |= more.block.runs > 0;
	return true;
}

/* UNSEEN when out of memory. */
static enum verdict judge(struct sift_annotation *a, const struct sift_symbol *symbol)
{
	uint8_t *verdict = sift_vec_slot(&a->verdicts, symbol->index);

	if (!verdict)
		return UNSEEN;
	if (*verdict == UNSEEN) {
		*verdict = has_name(a, symbol) && wants_dso(a, symbol->dso) ? WANTED : UNWANTED;
		if (*verdict == UNWANTED && !sift_vec_push(&a->others, symbol))
			return UNSEEN;
	}
	return *verdict;
}

/* @spot has a symbol. */
static bool add_if_wanted(struct sift_annotation *a, const struct sift_attr *attr, struct sift_hot_spot spot)
{
	enum verdict verdict = judge(a, spot.location->symbol);

	return verdict == UNWANTED ||
	       (verdict == WANTED && sift_annotation_add(a, attr, spot.location->symbol, spot));
}

static bool add_hit(struct sift_annotation *a, const struct sift_hit *hit)
{
	struct sift_hot_spot spot = { .location = hit->location, .tally = { hit->period, 1 } };
	struct sift_weight *of_event = sift_vec_slot(&a->by_event, hit->attr->index);

	if (!of_event)
		return false;
	sift_weight_add(of_event, spot.tally);
	return hit->location->symbol ? add_if_wanted(a, hit->attr, spot)
	                             : count_unresolved(a, hit->location->dso);
}

static bool add_blocks(struct sift_annotation *a, const struct sift_pass *pass, const struct sift_hit *hit)
{
	struct sift_block_cursor cursor = { pass->header, .hit = hit };
	struct sift_hot_spot spot = { 0 };

	for (uint64_t address; sift_block_next(&cursor, &address, &spot.block);) {
		spot.location = sift_hit_locate(hit, pass->stack.resolver, address);
		if (!spot.location || (spot.location->symbol && !add_if_wanted(a, hit->attr, spot)))
			return false;
	}
	return true;
}

static int start(void *state SIFT_UNUSED, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	return sift_pass_use_symbols(pass);
}

static int take_sample(void *state, struct sift_pass *pass, const struct sift_hit *hit)
{
	if (sift_pass_locate(pass, SIFT_LASTING) < 0)
		return -1;
	return add_hit(state, hit) && add_blocks(state, pass, hit) ? 0 : sift_no_memory(pass->err);
}

static int explain_absence(const struct sift_annotation *a, const struct sift_header *header,
                           struct sift_error *err)
{
	struct sift_nearest nearest = { .typed = sift_text_of(a->name) };

	sift_error_set(err, SIFT_WRONG_INPUT, "no samples in a symbol named %s in %s", a->name, header->name);
	sift_vec_each(other, &a->others) {
		if (has_name(a, *other)) {
			sift_error_append(err, " that --dsos allows; there are some in %s",
			                  (*other)->dso->name);
			return -1;
		}
		sift_nearest_offer(&nearest, (*other)->name);
	}
	if (sift_nearest_suggest(&nearest, "", err))
		return -1;
	if (a->unresolved)
		sift_error_append(err, "; if it is in %s, whose symbols are missing, supply that with %s",
		                  a->unresolved->name,
		                  a->unresolved->is_kernel ? "--vmlinux" : "--symbol-path");
	else
		sift_error_append(err, "; `perfsift report` lists those that have some");
	return -1;
}

static int compare_functions(const void *left, const void *right)
{
	const struct sift_annotated *a = *(struct sift_annotated *const *)left;
	const struct sift_annotated *b = *(struct sift_annotated *const *)right;

	if (a->attr != b->attr)
		return sift_compare(a->attr->index, b->attr->index);
	if (a->tally.period != b->tally.period)
		return sift_compare(b->tally.period, a->tally.period);
	return sift_compare(a->symbol->index, b->symbol->index);
}

static int compare_spots(const void *left, const void *right)
{
	const struct sift_location *a = (*(struct sift_hot_spot *const *)left)->location;
	const struct sift_location *b = (*(struct sift_hot_spot *const *)right)->location;

	return a->offset != b->offset ? sift_compare(a->offset, b->offset) : sift_compare(a->index, b->index);
}

void sift_annotation_sort(struct sift_annotation *a)
{
	sift_vec_sort(&a->functions.all, compare_functions);
	sift_keyed_each(function, struct sift_annotated, &a->functions)
		sift_vec_sort(&function->spots, compare_spots);
}

static int finish(void *state, struct sift_pass *pass)
{
	struct sift_annotation *a = state;

	if (!a->functions.all.len)
		return explain_absence(a, pass->header, pass->err);
	sift_annotation_sort(a);
	sift_keyed_each(function, struct sift_annotated, &a->functions)
		function->of_event = a->by_event.at[function->attr->index];
	return 0;
}

const struct sift_analysis sift_annotation_analysis = {
	.start = start,
	.take_sample = take_sample,
	.finish = finish,
};

void sift_annotation_free(struct sift_annotation *a)
{
	sift_keyed_each(function, struct sift_annotated, &a->functions)
		sift_vec_free(&function->spots);
	sift_vec_free(&a->dsos);
	sift_keyed_free(&a->functions);
	sift_vec_free(&a->others);
	sift_vec_free(&a->verdicts);
	sift_vec_free(&a->unresolved_by_dso);
	sift_vec_free(&a->by_event);
	sift_keyed_free(&a->spots);
}
