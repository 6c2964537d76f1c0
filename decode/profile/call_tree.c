#include "decode/profile/call_tree.h"

/* The part of one stack that is in the tree, in the tree's order. */
struct sift_strand {
	size_t next, end; /* in `frames` */
	struct sift_weight weight;
	uint64_t function, group_period; /* for sorting, at the level being grown */
};

#define NO_FUNCTION UINT64_MAX

static bool add_strand(struct sift_call_tree *tree, struct sift_profile *profile,
                       const struct sift_entry *entry, const struct sift_stack_sum *sum, bool callers_first)
{
	struct sift_strand strand = { .next = tree->frames.len, .weight = sum->weight };
	size_t depth = sum->path->depth, at = 0;
	const struct sift_path **frames;

	if (!sift_vec_reserve(&tree->frames, strand.next + depth))
		return false;
	frames = tree->frames.at + strand.next;
	for (const struct sift_path *path = sum->path; path; path = path->caller, at++)
		frames[callers_first ? depth - 1 - at : at] = path;
	strand.end = tree->frames.len += depth;
	for (at = 0; profile->children && at < depth && !sift_profile_matches(profile, entry, frames[at]);
	     at++)
		continue;
	strand.next += at;
	return sift_vec_push(&tree->strands, strand);
}

static int by_function(const void *a, const void *b)
{
	return sift_compare(((const struct sift_strand *)a)->function,
	                    ((const struct sift_strand *)b)->function);
}

static int by_group(const void *a, const void *b)
{
	int rc = sift_compare(((const struct sift_strand *)b)->group_period,
	                      ((const struct sift_strand *)a)->group_period);

	return rc ? rc : by_function(a, b);
}

/* The end of the strands from @first that go on to the same function. */
static struct sift_strand *group_end(struct sift_strand *first, const struct sift_strand *end,
                                     struct sift_weight *weight)
{
	struct sift_strand *strand = first;

	*weight = (struct sift_weight){ 0 };
	for (; strand < end && strand->function == first->function; strand++)
		sift_weight_add(weight, strand->weight);
	return strand;
}

/* Brings together those that go on to the same function: the heaviest first, and those that end here last. */
static void sort_strands(const struct sift_call_tree *tree, struct sift_strand *first,
                         struct sift_strand *end)
{
	struct sift_weight weight;
	bool all_same = true;

	for (struct sift_strand *strand = first; strand < end; strand++) {
		strand->function = strand->next < strand->end
		                           ? sift_frame_function(&tree->frames.at[strand->next]->frame)
		                           : NO_FUNCTION;
		all_same &= strand->function == first->function;
	}
	if (all_same)
		return;
	qsort(first, end - first, sizeof *first, by_function);
	for (struct sift_strand *strand = first; strand < end;)
		for (const struct sift_strand *last = group_end(strand, end, &weight); strand < last;
		     strand++)
			strand->group_period = strand->function == NO_FUNCTION ? 0 : weight.period;
	qsort(first, end - first, sizeof *first, by_group);
}

static bool branch_out(struct sift_call_tree *tree, struct sift_strand *first, struct sift_strand *end,
                       uint32_t depth, double least_period)
{
	size_t last_child = SIZE_MAX;
	struct sift_weight weight;

	sort_strands(tree, first, end);
	while (first < end && first->function != NO_FUNCTION) {
		struct sift_strand *next = group_end(first, end, &weight);

		if (weight.period < least_period)
			break;
		last_child = tree->nodes.len;
		if (!sift_vec_push(&tree->nodes, (struct sift_tree_node){ tree->frames.at[first->next],
		                                                          weight, depth, false }))
			return false;
		for (struct sift_strand *strand = first; strand < next; strand++)
			strand->next++;
		if (!branch_out(tree, first, next, depth + 1, least_period))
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
	tree->nodes.len = tree->frames.len = tree->strands.len = 0;
	sift_vec_each(stack, &entry->stacks)
		if (!add_strand(tree, profile, entry, profile->stack_sums.at[*stack], callers_first))
			return false;
	return !tree->strands.len ||
	       branch_out(tree, tree->strands.at, tree->strands.at + tree->strands.len, 0,
	                  profile->tree_percent / 100 * profile->totals.at[entry->key.attr->index].period);
}

void sift_call_tree_free(struct sift_call_tree *tree)
{
	sift_vec_free(&tree->nodes);
	sift_vec_free(&tree->frames);
	sift_vec_free(&tree->strands);
}
