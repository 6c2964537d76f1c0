#include "reader/order/tournament.h"

static void vacate(struct sift_tournament *t, size_t leaf)
{
	sift_tournament_update(t, (struct sift_tournament_node){ SIFT_NEVER, leaf });
	t->free_leaves.at[t->free_leaves.len++] = leaf;
}

static bool double_leaves(struct sift_tournament *t)
{
	size_t before = t->leaves, leaves = before ? 2 * before : 1;
	struct sift_tournament_node *old = t->nodes, *nodes;
	void **items;

	if (leaves >> SIFT_LEAF_BITS > 1 || !sift_vec_reserve(&t->free_leaves, leaves) ||
	    !(items = sift_realloc(t->items, leaves, sizeof *items)))
		return false;
	t->items = items;
	nodes = sift_zalloc(2 * leaves, sizeof *nodes);
	if (!nodes)
		return false;
	t->nodes = nodes;
	t->leaves = leaves;
	for (size_t leaf = 0; leaf < before; leaf++)
		sift_tournament_update(t, old[before + leaf]);
	for (size_t leaf = before; leaf < leaves; leaf++)
		vacate(t, leaf);
	sift_free(old);
	return true;
}

bool sift_tournament_push(struct sift_tournament *t, uint64_t time, uint64_t rank, void *item)
{
	size_t leaf;

	if (!t->free_leaves.len && !double_leaves(t))
		return false;
	leaf = t->free_leaves.at[--t->free_leaves.len];
	t->items[leaf] = item;
	sift_tournament_update(t, (struct sift_tournament_node){ time, rank << SIFT_LEAF_BITS | leaf });
	return true;
}

void *sift_tournament_pop(struct sift_tournament *t)
{
	size_t leaf = sift_tournament_leaf(t->nodes[1]);

	vacate(t, leaf);
	return t->items[leaf];
}

void sift_tournament_free(struct sift_tournament *t)
{
	sift_free(t->nodes);
	sift_free(t->items);
	sift_vec_free(&t->free_leaves);
	*t = (struct sift_tournament){ 0 };
}
