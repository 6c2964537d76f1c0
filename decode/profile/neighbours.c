#include "decode/profile/neighbours.h"

struct side {
	sift_neighbour_list *list;
	SIFT_VEC(uint32_t) by_site; /* places in the list, plus 1 */
};

struct finder {
	struct sift_neighbours *neighbours;
	struct sift_sites *sites;
	const struct sift_forest *forest;
	struct side callers, callees;
	/* By node: itself if it is the function; else the callee through which the nearest such leads to it,
	 * or 0. */
	SIFT_VEC(uint32_t) through;
};

static struct sift_weight negated(struct sift_weight weight)
{
	return (struct sift_weight){ -weight.period, -weight.samples };
}

/* The helpers give NULL or false when out of memory. */

static const struct sift_site *function_of(const struct finder *finder, uint32_t node)
{
	return sift_site_widen(finder->sites, sift_forest_site(finder->forest, node), SIFT_BY_FUNCTION);
}

static bool add(const struct finder *finder, struct side *side, uint32_t node, struct sift_weight weight)
{
	const struct sift_site *function = function_of(finder, node);
	uint32_t *place = function ? sift_vec_slot(&side->by_site, function->index) : NULL;

	if (!place ||
	    (!*place && !sift_vec_push(side->list, (struct sift_neighbour){ .function = function })))
		return false;
	*place = *place ? *place : side->list->len;
	sift_weight_add(&side->list->at[*place - 1].weight, weight);
	return true;
}

static bool visit(struct finder *finder, uint32_t node, const struct sift_site *function)
{
	const struct sift_call_node *frame = &finder->forest->nodes.at[node];
	uint32_t above = finder->through.at[frame->caller];
	bool is_callee = above && function_of(finder, above) == function;

	if (function_of(finder, node) != function) {
		finder->through.at[node] = is_callee ? node : above;
		return !is_callee || add(finder, &finder->callees, node, frame->total);
	}
	finder->through.at[node] = node;
	if (above)
		return is_callee || add(finder, &finder->callees, above, negated(frame->total));
	sift_weight_add(&finder->neighbours->total, frame->total);
	return sift_forest_is_root(finder->forest, frame->caller) ||
	       add(finder, &finder->callers, frame->caller, frame->total);
}

static int compare(const void *left, const void *right)
{
	const struct sift_neighbour *a = left, *b = right;
	int rc = sift_compare(b->weight.period, a->weight.period);

	return rc ? rc : sift_compare(a->function->index, b->function->index);
}

bool sift_neighbours_find(struct sift_neighbours *neighbours, struct sift_sites *sites,
                          const struct sift_forest *forest, const struct sift_site *function)
{
	struct finder finder = { neighbours, sites, forest, .callers.list = &neighbours->callers,
		                 .callees.list = &neighbours->callees };
	bool ok = sift_vec_extend(&finder.through, forest->nodes.len);
	size_t kept = 0;

	neighbours->total = (struct sift_weight){ 0 };
	neighbours->callers.len = neighbours->callees.len = 0;
	for (uint32_t node = forest->root + 1; ok && node < forest->nodes.len; node++)
		ok = function_of(&finder, node) && visit(&finder, node, function);
	neighbours->self = neighbours->total;
	sift_vec_each(callee, &neighbours->callees) {
		sift_weight_add(&neighbours->self, negated(callee->weight));
		if (callee->weight.samples)
			neighbours->callees.at[kept++] = *callee;
	}
	neighbours->callees.len = kept;
	sift_vec_sort(&neighbours->callers, compare);
	sift_vec_sort(&neighbours->callees, compare);
	sift_vec_free(&finder.through);
	sift_vec_free(&finder.callers.by_site);
	sift_vec_free(&finder.callees.by_site);
	return ok;
}

void sift_neighbours_free(struct sift_neighbours *neighbours)
{
	sift_vec_free(&neighbours->callers);
	sift_vec_free(&neighbours->callees);
}
