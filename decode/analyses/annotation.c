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
	uint64_t *counts;

	if (!dso || !wants_dso(a, dso))
		return true;
	if (!sift_vec_extend(&a->unresolved_by_dso, dso->index + (size_t)1))
		return false;
	counts = a->unresolved_by_dso.at;
	counts[dso->index]++;
	if (!a->unresolved || counts[dso->index] > counts[a->unresolved->index])
		a->unresolved = dso;
	return true;
}

static uint64_t key_of(const struct sift_attr *attr, uint32_t index)
{
	return (uint64_t)attr->index << 32 | index;
}

static struct sift_annotated *function_of(struct sift_annotation *a, const struct sift_attr *attr,
                                          const struct sift_symbol *symbol)
{
	uint64_t key = key_of(attr, symbol->index);
	struct sift_annotated *function = sift_map_get(&a->functions_by_key, key);

	if (function)
		return function;
	function = sift_arena_new(&a->arena, *function);
	if (!function)
		return NULL;
	*function = (struct sift_annotated){ .attr = attr, .symbol = symbol };
	return sift_vec_push(&a->functions, function) && sift_map_put(&a->functions_by_key, key, function)
	               ? function
	               : NULL;
}

static struct sift_hot_spot *spot_of(struct sift_annotation *a, struct sift_annotated *function,
                                     const struct sift_location *location)
{
	uint64_t key = key_of(function->attr, location->index);
	struct sift_hot_spot *spot = sift_map_get(&a->spots_by_key, key);

	if (!spot && (!(spot = sift_arena_new(&a->arena, *spot)) || !sift_vec_push(&function->spots, spot) ||
	              !sift_map_put(&a->spots_by_key, key, spot)))
		return NULL;
	spot->location = location;
	return spot;
}

bool sift_annotation_add(struct sift_annotation *a, const struct sift_attr *attr,
                         const struct sift_symbol *symbol, const struct sift_location *location,
                         struct sift_weight tally)
{
	struct sift_annotated *function = function_of(a, attr, symbol);
	struct sift_hot_spot *spot = function ? spot_of(a, function, location) : NULL;

	if (!spot)
		return false;
	sift_weight_add(&spot->tally, tally);
	sift_weight_add(&function->tally, tally);
	return true;
}

bool sift_annotation_add_block(struct sift_annotation *a, const struct sift_attr *attr,
                               const struct sift_location *branch, const struct sift_block_cost *cost)
{
	struct sift_annotated *function = function_of(a, attr, branch->symbol);
	struct sift_hot_spot *spot = function ? spot_of(a, function, branch) : NULL;

	if (!spot)
		return false;
	sift_block_cost_add(&spot->block, cost);
	function->has_blocks = true;
	return true;
}

/* UNSEEN when out of memory. */
static enum verdict judge(struct sift_annotation *a, const struct sift_symbol *symbol)
{
	uint8_t *verdict;

	if (!sift_vec_extend(&a->verdicts, symbol->index + (size_t)1))
		return UNSEEN;
	verdict = &a->verdicts.at[symbol->index];
	if (*verdict == UNSEEN) {
		*verdict = has_name(a, symbol) && wants_dso(a, symbol->dso) ? WANTED : UNWANTED;
		if (*verdict == UNWANTED && !sift_vec_push(&a->others, symbol))
			return UNSEEN;
	}
	return *verdict;
}

static bool add_hit(struct sift_annotation *a, const struct sift_hit *hit)
{
	const struct sift_symbol *symbol = hit->location->symbol;
	struct sift_weight tally = { hit->period, 1 };
	enum verdict verdict;

	if (!sift_vec_extend(&a->by_event, hit->attr->index + (size_t)1))
		return false;
	sift_weight_add(&a->by_event.at[hit->attr->index], tally);
	if (!symbol)
		return count_unresolved(a, hit->location->dso);
	verdict = judge(a, symbol);
	return verdict == UNWANTED ||
	       (verdict == WANTED && sift_annotation_add(a, hit->attr, symbol, hit->location, tally));
}

static bool add_blocks(struct sift_annotation *a, const struct sift_pass *pass, const struct sift_hit *hit)
{
	struct sift_block_cursor cursor = { pass->header, .hit = hit };
	struct sift_block_cost cost;

	for (uint64_t address; sift_block_next(&cursor, &address, &cost);) {
		const struct sift_location *branch = sift_hit_locate(hit, pass->stack.resolver, address);
		enum verdict verdict;

		if (!branch)
			return false;
		verdict = branch->symbol ? judge(a, branch->symbol) : UNWANTED;
		if (verdict == UNSEEN ||
		    (verdict == WANTED && !sift_annotation_add_block(a, hit->attr, branch, &cost)))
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
	sift_vec_sort(&a->functions, compare_functions);
	sift_vec_each(function, &a->functions)
		sift_vec_sort(&(*function)->spots, compare_spots);
}

static int finish(void *state, struct sift_pass *pass)
{
	struct sift_annotation *a = state;

	if (!a->functions.len)
		return explain_absence(a, pass->header, pass->err);
	sift_annotation_sort(a);
	sift_vec_each(function, &a->functions)
		(*function)->of_event = a->by_event.at[(*function)->attr->index];
	return 0;
}

const struct sift_analysis sift_annotation_analysis = {
	.start = start,
	.take_sample = take_sample,
	.finish = finish,
};

void sift_annotation_free(struct sift_annotation *a)
{
	sift_vec_each(function, &a->functions)
		sift_vec_free(&(*function)->spots);
	sift_vec_free(&a->dsos);
	sift_vec_free(&a->functions);
	sift_vec_free(&a->others);
	sift_vec_free(&a->verdicts);
	sift_vec_free(&a->unresolved_by_dso);
	sift_vec_free(&a->by_event);
	sift_map_free(&a->functions_by_key);
	sift_map_free(&a->spots_by_key);
	sift_arena_free(&a->arena);
}
