#include "tools/browser/folds.h"

/* Of its entry. A limit in percent of everything would leave small entries without a tree. */
#define LEAST_SHARE 0.005

static bool list_shown(struct sift_folds *folds)
{
	uint32_t closed_depth = UINT32_MAX;

	folds->shown.len = 0;
	if (!sift_vec_reserve(&folds->shown, folds->all.len))
		return false;
	for (size_t i = 0; i < folds->all.len; i++) {
		const struct sift_fold *fold = &folds->all.at[i];

		if (fold->depth > closed_depth)
			continue;
		folds->shown.at[folds->shown.len++] = i;
		closed_depth = fold->can_open && !fold->is_open ? fold->depth : UINT32_MAX;
	}
	return true;
}

bool sift_folds_reset(struct sift_folds *folds)
{
	const struct sift_outline *outline = folds->outline;

	folds->all.len = 0;
	folds->tree.least_share = outline->percent_limit ? 0 : LEAST_SHARE;
	if (!sift_vec_reserve(&folds->all, outline->rows.len))
		return false;
	for (uint32_t i = 0; i < outline->rows.len; i++) {
		uint32_t depth = outline->rows.at[i].depth;
		bool is_last_level = depth + 1 >= outline->level_count;
		bool has_tree = is_last_level && folds->profile->options.trees;

		folds->all.at[folds->all.len++] = (struct sift_fold){ .row = i,
			                                              .depth = depth,
			                                              .indent = depth,
			                                              .can_open = has_tree || !is_last_level,
			                                              .awaits_tree = has_tree };
	}
	return list_shown(folds);
}

/* Turns the nodes of the tree into the lines after @row. */
static void lay_out(const struct sift_call_tree *tree, struct sift_fold *row)
{
	const struct sift_tree_node *nodes = tree->nodes.at;
	struct sift_fold *lines = row + 1, *head = row;

	for (size_t i = 0; i < tree->nodes.len; i++) {
		bool is_first_child = i && nodes[i - 1].depth < nodes[i].depth;
		bool continues = is_first_child && nodes[i - 1].weight.period == nodes[i].weight.period;
		struct sift_fold *above = &lines[i] - 1;

		lines[i] = (struct sift_fold){ nodes[i].function, nodes[i].weight.period, row->row,
			                       .depth = row->depth + 1 + nodes[i].depth };
		while (above->depth > lines[i].depth)
			above--;
		lines[i].indent = above->indent + (above->depth < lines[i].depth && !continues);
		/* A run of such functions opens and closes as one, at its first. */
		if (is_first_child)
			head->can_open = true;
		if (!continues)
			head = &lines[i];
	}
}

static bool grow_tree(struct sift_folds *folds, size_t index)
{
	struct sift_fold *row = &folds->all.at[index];
	size_t count;

	row->awaits_tree = false;
	if (!sift_call_tree_grow(&folds->tree, folds->profile, folds->outline->rows.at[row->row].entry,
	                         folds->callers_first))
		return false;
	count = folds->tree.nodes.len;
	if (!sift_vec_reserve(&folds->all, folds->all.len + count))
		return false;
	row = &folds->all.at[index];
	memmove(row + 1 + count, row + 1, (folds->all.len - index - 1) * sizeof *row);
	folds->all.len += count;
	row->can_open = count;
	lay_out(&folds->tree, row);
	/* There is nothing to choose among until the first fork. */
	if (count && folds->tree.nodes.at[0].is_last)
		row[1].is_open = true;
	return true;
}

bool sift_folds_set(struct sift_folds *folds, size_t line, bool is_open, bool all)
{
	size_t index = folds->shown.at[line];

	if (is_open && folds->all.at[index].awaits_tree && !grow_tree(folds, index))
		return false;
	folds->all.at[index].is_open = is_open;
	for (size_t i = index + 1;
	     all && i < folds->all.len && folds->all.at[i].depth > folds->all.at[index].depth; i++)
		folds->all.at[i].is_open = is_open;
	return list_shown(folds);
}

bool sift_folds_set_all(struct sift_folds *folds, bool is_open)
{
	sift_vec_each(fold, &folds->all)
		fold->is_open = is_open;
	return list_shown(folds);
}

void sift_folds_free(struct sift_folds *folds)
{
	sift_vec_free(&folds->all);
	sift_vec_free(&folds->shown);
	sift_call_tree_free(&folds->tree);
}
