#include "decode/profile/forest.h"

bool sift_forest_begin(struct sift_forest *forest, bool keeps_others)
{
	sift_vec_each(path, &forest->planted)
		forest->by_path.at[*path] = 0;
	forest->planted.len = 0;
	if (!keeps_others)
		forest->nodes.len = 0;
	forest->root = sift_max(forest->nodes.len, 1);
	if (!sift_vec_extend(&forest->nodes, forest->root + (size_t)1) ||
	    !sift_vec_extend(&forest->by_path, forest->paths->count + (size_t)1))
		return false;
	forest->by_path.at[0] = forest->root;
	return true;
}

/* Gives nodes to @path and to its callers, as far as they lack them. False when out of memory. */
static bool plant(struct sift_forest *forest, uint32_t path)
{
	size_t first = forest->planted.len;

	for (uint32_t id = path; !forest->by_path.at[id]; id = sift_paths_at(forest->paths, id)->caller)
		if (!sift_vec_push(&forest->planted, id))
			return false;
	for (size_t i = forest->planted.len; i-- > first;) {
		const struct sift_path *frame = sift_paths_at(forest->paths, forest->planted.at[i]);
		uint32_t caller = forest->by_path.at[frame->caller];
		struct sift_call_node node = { .site = frame->frame - SIFT_PATH_OF_SITES,
			                       .caller = caller,
			                       .next_sibling = forest->nodes.at[caller].first_callee };

		if (forest->nodes.len == UINT32_MAX || !sift_vec_push(&forest->nodes, node))
			return false;
		forest->nodes.at[caller].first_callee = forest->by_path.at[frame->id] = forest->nodes.len - 1;
	}
	return true;
}

uint32_t sift_forest_add(struct sift_forest *forest, uint32_t path, struct sift_weight weight)
{
	if (!forest->by_path.at[path] && !plant(forest, path))
		return 0;
	sift_weight_add(&forest->nodes.at[forest->by_path.at[path]].total, weight);
	return forest->by_path.at[path];
}

void sift_forest_end(struct sift_forest *forest)
{
	struct sift_call_node *nodes = forest->nodes.at;

	for (size_t i = forest->nodes.len; --i > forest->root;)
		sift_weight_add(&nodes[nodes[i].caller].total, nodes[i].total);
}

void sift_forest_free(struct sift_forest *forest)
{
	sift_vec_free(&forest->nodes);
	sift_vec_free(&forest->by_path);
	sift_vec_free(&forest->planted);
}
