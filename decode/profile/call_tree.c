#include "decode/profile/call_tree.h"

#include "decode/profile/focus.h"

/* A frame of the forest that a node of the tree stands for. A node may merge many. */
struct sift_tree_twig {
	struct sift_weight weight; /* it may have wrapped below zero, to cancel a part of another's */
	uint32_t node;
	uint32_t only_callee; /* 0 to follow all */
	uint32_t next;        /* of the same fork, plus 1 */
};

/* The twigs of one function, at one level. */
struct sift_tree_fork {
	const struct sift_site *function;
	struct sift_weight weight;
	uint32_t first; /* plus 1 */
};

struct grower {
	struct sift_call_tree *tree;
	struct sift_sites *sites;
	const struct sift_forest *forest;
	bool callers_first;
	double least_period;
	bool merges_nameless;
	const struct sift_site *const *trunk;
	size_t trunk_length;
};

/* The helpers give false when out of memory. */

static bool add_twig(const struct grower *grower, uint32_t node, struct sift_weight weight,
                     uint32_t only_callee)
{
	return sift_forest_is_root(grower->forest, node) ||
	       (grower->tree->twigs.len < UINT32_MAX &&
	        sift_vec_push(&grower->tree->twigs, (struct sift_tree_twig){ weight, node, only_callee, 0 }));
}

static bool add_callees(const struct grower *grower, uint32_t node)
{
	const struct sift_call_node *nodes = grower->forest->nodes.at;

	for (uint32_t callee = nodes[node].first_callee; callee; callee = nodes[callee].next_sibling)
		if (!add_twig(grower, callee, nodes[callee].total, 0))
			return false;
	return true;
}

/* Adds what comes after @twig, on the next level. */
static bool follow(const struct grower *grower, struct sift_tree_twig twig)
{
	if (!grower->callers_first)
		return add_twig(grower, grower->forest->nodes.at[twig.node].caller, twig.weight, 0);
	return twig.only_callee ? add_twig(grower, twig.only_callee, twig.weight, 0)
	                        : add_callees(grower, twig.node);
}

static int compare_forks(const void *left, const void *right)
{
	const struct sift_tree_fork *a = left, *b = right;
	int rc = sift_compare(b->weight.period, a->weight.period);

	return rc ? rc : sift_compare(a->function->index, b->function->index);
}

static bool is_kept(const struct grower *grower, const struct sift_tree_fork *fork, uint32_t depth)
{
	if (depth < grower->trunk_length)
		return fork->function == grower->trunk[depth];
	return fork->weight.samples && fork->weight.period >= grower->least_period;
}

/* Appends a fork for each function among the twigs from @first_twig that weighs enough, the heaviest first.
 */
static bool gather(const struct grower *grower, size_t first_twig, uint32_t depth)
{
	struct sift_call_tree *tree = grower->tree;
	size_t first = tree->forks.len, kept = first;

	for (size_t i = first_twig; i < tree->twigs.len; i++) {
		struct sift_tree_twig *twig = &tree->twigs.at[i];
		const struct sift_site *site = sift_forest_site(grower->forest, twig->node);
		const struct sift_site *function = sift_site_widen(
			grower->sites, site,
			site->nameless && grower->merges_nameless ? SIFT_BY_DSO : SIFT_BY_FUNCTION);
		uint32_t *at;

		if (!function || !sift_vec_extend(&tree->fork_by_site, grower->sites->all.len))
			return false;
		at = &tree->fork_by_site.at[function->index];
		/* What an earlier level left there leads to no fork of this function. */
		if (*at < first || *at >= tree->forks.len || tree->forks.at[*at].function != function) {
			*at = tree->forks.len;
			if (!sift_vec_push(&tree->forks, (struct sift_tree_fork){ .function = function }))
				return false;
		}
		sift_weight_add(&tree->forks.at[*at].weight, twig->weight);
		twig->next = tree->forks.at[*at].first;
		tree->forks.at[*at].first = i + 1;
	}
	for (size_t i = first; i < tree->forks.len; i++)
		if (is_kept(grower, &tree->forks.at[i], depth))
			tree->forks.at[kept++] = tree->forks.at[i];
	tree->forks.len = kept;
	if (kept > first + 1)
		qsort(tree->forks.at + first, kept - first, sizeof *tree->forks.at, compare_forks);
	return true;
}

/* Makes nodes of the twigs from @first_twig on, and then drops those. */
static bool grow(struct grower *grower, size_t first_twig, uint32_t depth)
{
	struct sift_call_tree *tree = grower->tree;
	size_t first = tree->forks.len, end_of_twigs = tree->twigs.len;

	if (tree->least_share && depth == grower->trunk_length) {
		uint64_t period = 0;

		for (size_t i = first_twig; i < end_of_twigs; i++)
			period += tree->twigs.at[i].weight.period;
		grower->least_period = tree->least_share * period;
	}
	if (!gather(grower, first_twig, depth))
		return false;
	for (size_t i = first; i < tree->forks.len; i++) {
		struct sift_tree_fork fork = tree->forks.at[i];

		if (!sift_vec_push(&tree->nodes, (struct sift_tree_node){ fork.function, fork.weight, depth,
		                                                          i + 1 == tree->forks.len }))
			return false;
		for (uint32_t twig = fork.first; twig; twig = tree->twigs.at[twig - 1].next)
			if (!follow(grower, tree->twigs.at[twig - 1]))
				return false;
		if (!grow(grower, end_of_twigs, depth + 1))
			return false;
	}
	tree->forks.len = first;
	tree->twigs.len = first_twig;
	return true;
}

/*
 * Starts the tree at @node, whose nearest caller of the same kind is @outer. Each stack must count once: for
 * callees at its outermost such frame, and for callers at its innermost.
 */
static bool start_at(const struct grower *grower, uint32_t node, uint32_t outer)
{
	struct sift_weight total = grower->forest->nodes.at[node].total;

	if (!outer)
		return add_twig(grower, node, total, 0);
	return grower->callers_first ||
	       (add_twig(grower, node, total, 0) &&
	        add_twig(grower, outer, (struct sift_weight){ -total.period, -total.samples }, 0));
}

static bool start_at_entry(const struct grower *grower, const struct sift_profile *profile,
                           const struct sift_entry *entry)
{
	const struct sift_forest *forest = grower->forest;

	for (uint32_t node = entry->first; node; node = profile->occurrences.at[node].next) {
		uint32_t caller = forest->nodes.at[node].caller;
		/* A tree that would start at the outermost frame starts at the mark above it. */
		bool is_marked = grower->callers_first && !sift_forest_is_root(forest, caller) &&
		                 sift_forest_site(forest, caller)->is_truncation;

		if (!(is_marked ? add_twig(grower, caller, forest->nodes.at[node].total, node)
		                : start_at(grower, node, profile->occurrences.at[node].outer)))
			return false;
	}
	return true;
}

static bool start_at_own_stacks(const struct grower *grower, const struct sift_profile *profile,
                                const struct sift_entry *entry)
{
	struct sift_forest *forest = &grower->tree->own_stacks;

	forest->paths = profile->paths;
	if (!sift_forest_begin(forest, false))
		return false;
	for (uint32_t next = entry->first; next; next = profile->next_tallies.at[next - 1]) {
		const struct sift_hit_tally *tally = &profile->tallies.all.at[next - 1];

		if (!sift_forest_add(forest, tally->path, sift_focus_weigh(profile, tally)))
			return false;
	}
	if (grower->callers_first) {
		sift_forest_end(forest);
		return add_callees(grower, forest->root);
	}
	/* Until its end, the tree has weights only where stacks end. */
	for (uint32_t node = forest->root; node < forest->nodes.len; node++)
		if (forest->nodes.at[node].total.samples &&
		    !add_twig(grower, node, forest->nodes.at[node].total, 0))
			return false;
	return true;
}

bool sift_call_tree_grow(struct sift_call_tree *tree, struct sift_profile *profile,
                         const struct sift_entry *entry, bool callers_first)
{
	const struct sift_profile_options *options = &profile->options;
	struct grower grower = { tree, &profile->paths->sites,
		                 options->children ? &profile->forest : &tree->own_stacks, callers_first,
		                 .least_period = options->tree_percent / 100 *
		                                 profile->totals.at[entry->context->attr->index].period };

	tree->nodes.len = tree->twigs.len = tree->forks.len = 0;
	if (!options->trees ||
	    (!tree->least_share && sift_entry_weight(profile, entry).period < grower.least_period))
		return true;
	return (options->children ? start_at_entry : start_at_own_stacks)(&grower, profile, entry) &&
	       grow(&grower, 0, 0);
}

bool sift_call_tree_of_forest(struct sift_call_tree *tree, struct sift_profile *profile,
                              const struct sift_forest *forest, const struct sift_site *const *trunk,
                              size_t count)
{
	struct grower grower = { tree,
		                 &profile->paths->sites,
		                 forest,
		                 .callers_first = true,
		                 .merges_nameless = true,
		                 .trunk = trunk,
		                 .trunk_length = count };

	tree->nodes.len = tree->twigs.len = tree->forks.len = 0;
	return add_callees(&grower, forest->root) && grow(&grower, 0, 0);
}

void sift_call_tree_free(struct sift_call_tree *tree)
{
	sift_vec_free(&tree->nodes);
	sift_vec_free(&tree->twigs);
	sift_vec_free(&tree->forks);
	sift_vec_free(&tree->fork_by_site);
	sift_forest_free(&tree->own_stacks);
}
