#include "decode/profile/call_tree.h"

/* The part of one stack that is in the tree, and is yet to be grown. */
struct sift_tree_stack {
	uint64_t group_period; /* for sorting, at the level being grown */
	uint32_t function;     /* likewise: the index of its site */
	uint32_t sum;          /* its place in `by_entry` */
	uint32_t next;         /* among the tree's frames, where NO_FUNCTION parts the stacks */
};

#define NO_FUNCTION UINT32_MAX

struct builder {
	struct sift_call_tree *tree;
	struct sift_profile *profile;
	int step; /* from one frame to the next */
	double least_period;
};

/* Copies out the part of a stack that is in the tree, as a path cannot be followed towards its callees. */
static bool add_stack(const struct builder *builder, const struct sift_entry *entry, uint32_t sum)
{
	const struct sift_profile *profile = builder->profile;
	struct sift_paths *paths = profile->paths;
	struct sift_call_tree *tree = builder->tree;
	size_t root = 0;

	for (uint32_t id = paths->by_entry.all.at[sum].path; id; id = sift_paths_at(paths, id)->caller) {
		const struct sift_site *site = sift_path_site(paths, sift_paths_at(paths, id));

		if (!sift_vec_push(&tree->frames, site->index))
			return false;
		if (site->is_truncation) {
			/* A tree that would start at the outermost frame starts at the mark above it. */
			if (builder->step < 0 && root == tree->frames.len - 2)
				root++;
			break;
		}
		if (profile->options.children &&
		    !(site = sift_site_widen(&paths->sites, site, profile->by.site)))
			return false;
		if ((!profile->options.children || site == entry->site) && (!root || builder->step < 0))
			root = tree->frames.len - 1;
	}
	if (root && builder->step < 0)
		tree->frames.len = root + 1;
	return tree->frames.len < UINT32_MAX && sift_vec_push(&tree->frames, NO_FUNCTION) &&
	       sift_vec_push(&tree->stacks, (struct sift_tree_stack){ .sum = sum, .next = root });
}

static int by_function(const void *a, const void *b)
{
	return sift_compare(((const struct sift_tree_stack *)a)->function,
	                    ((const struct sift_tree_stack *)b)->function);
}

static int by_group(const void *a, const void *b)
{
	int rc = sift_compare(((const struct sift_tree_stack *)b)->group_period,
	                      ((const struct sift_tree_stack *)a)->group_period);

	return rc ? rc : by_function(a, b);
}

/* The end of the stacks from @first that go on to the same function. */
static struct sift_tree_stack *group_end(const struct builder *builder, struct sift_tree_stack *first,
                                         const struct sift_tree_stack *end, struct sift_weight *weight)
{
	struct sift_tree_stack *stack = first;

	*weight = (struct sift_weight){ 0 };
	for (; stack < end && stack->function == first->function; stack++)
		sift_weight_add(weight, builder->profile->paths->by_entry.all.at[stack->sum].weight);
	return stack;
}

/* Brings together those that go on to the same function: the heaviest first, and those that end here last. */
static bool sort_stacks(const struct builder *builder, struct sift_tree_stack *first,
                        struct sift_tree_stack *end)
{
	struct sift_sites *sites = &builder->profile->paths->sites;
	struct sift_weight weight;
	bool all_same = true;

	for (struct sift_tree_stack *stack = first; stack < end; stack++) {
		uint32_t frame = builder->tree->frames.at[stack->next];
		const struct sift_site *site = NULL;

		if (frame != NO_FUNCTION &&
		    !(site = sift_site_widen(sites, sites->all.at[frame], SIFT_BY_FUNCTION)))
			return false;
		stack->function = site ? site->index : NO_FUNCTION;
		all_same &= stack->function == first->function;
	}
	if (all_same)
		return true;
	qsort(first, end - first, sizeof *first, by_function);
	for (struct sift_tree_stack *stack = first; stack < end;)
		for (const struct sift_tree_stack *last = group_end(builder, stack, end, &weight);
		     stack < last; stack++)
			stack->group_period = stack->function == NO_FUNCTION ? 0 : weight.period;
	qsort(first, end - first, sizeof *first, by_group);
	return true;
}

static bool add_children(const struct builder *builder, struct sift_tree_stack *first,
                         struct sift_tree_stack *end, uint32_t depth)
{
	struct sift_call_tree *tree = builder->tree;
	size_t last_child = SIZE_MAX;

	if (!sort_stacks(builder, first, end))
		return false;
	while (first < end && first->function != NO_FUNCTION) {
		struct sift_tree_node node = { builder->profile->paths->sites.all.at[first->function],
			                       .depth = depth };
		struct sift_tree_stack *next = group_end(builder, first, end, &node.weight);

		if (node.weight.period < builder->least_period)
			break;
		last_child = tree->nodes.len;
		for (struct sift_tree_stack *stack = first; stack < next; stack++)
			stack->next += builder->step;
		if (!sift_vec_push(&tree->nodes, node) || !add_children(builder, first, next, depth + 1))
			return false;
		first = next;
	}
	if (last_child != SIZE_MAX)
		tree->nodes.at[last_child].is_last = true;
	return true;
}

bool sift_call_tree_grow(struct sift_call_tree *tree, struct sift_profile *profile,
                         const struct sift_entry *entry, bool callers_first)
{
	struct builder builder = { tree, profile, callers_first ? -1 : 1,
		                   profile->options.tree_percent / 100 *
		                           profile->totals.at[entry->context->attr->index].period };

	tree->nodes.len = tree->stacks.len = tree->frames.len = 0;
	if (!sift_vec_push(&tree->frames, NO_FUNCTION))
		return false;
	for (uint32_t end = entry->shares_end; end && profile->shares.at[end - 1]; end--)
		if (!add_stack(&builder, entry, profile->shares.at[end - 1] - 1))
			return false;
	return !tree->stacks.len ||
	       add_children(&builder, tree->stacks.at, tree->stacks.at + tree->stacks.len, 0);
}

void sift_call_tree_free(struct sift_call_tree *tree)
{
	sift_vec_free(&tree->nodes);
	sift_vec_free(&tree->stacks);
	sift_vec_free(&tree->frames);
}
