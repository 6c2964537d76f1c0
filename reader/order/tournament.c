#include "reader/order/tournament.h"

static void vacate(struct sift_tournament *t, size_t leaf)
{
	sift_tournament_update(t, (struct sift_player){ SIFT_NEVER, leaf });
	t->free_leaves.at[t->free_leaves.len++] = leaf;
}

static void seat(struct sift_tournament *t, uint64_t time, uint64_t rank, void *item)
{
	size_t leaf = t->free_leaves.at[--t->free_leaves.len];

	t->items[leaf] = item;
	sift_tournament_update(t, (struct sift_player){ time, rank << SIFT_LEAF_BITS | leaf });
}

static bool resize(struct sift_tournament *t, size_t leaves)
{
	struct sift_tournament fresh = {
		.times = sift_zalloc(2 * leaves, sizeof *fresh.times),
		.tags = sift_zalloc(2 * leaves, sizeof *fresh.tags),
		.items = sift_alloc(leaves, sizeof *fresh.items),
		.leaves = leaves,
	};

	if (!fresh.times || !fresh.tags || !fresh.items || !sift_vec_reserve(&fresh.free_leaves, leaves)) {
		sift_tournament_free(&fresh);
		return false;
	}
	for (size_t leaf = 0; leaf < leaves; leaf++)
		vacate(&fresh, leaf);
	for (size_t node = t->leaves; node < 2 * t->leaves; node++)
		if (t->times[node] != SIFT_NEVER)
			seat(&fresh, t->times[node], t->tags[node] >> SIFT_LEAF_BITS,
			     t->items[node - t->leaves]);
	sift_tournament_free(t);
	*t = fresh;
	return true;
}

bool sift_tournament_push(struct sift_tournament *t, uint64_t time, uint64_t rank, void *item)
{
	/* Each level costs every record a match, so one that a passing crowd added is given up again. */
	if (++t->pushes > t->leaves && t->free_leaves.len > t->leaves / 2 && t->leaves > 1 &&
	    !resize(t, t->leaves / 2))
		return false;
	if (!t->free_leaves.len && (t->leaves >> SIFT_LEAF_BITS || !resize(t, sift_max(2 * t->leaves, 1))))
		return false;
	seat(t, time, rank, item);
	return true;
}

void *sift_tournament_pop(struct sift_tournament *t)
{
	size_t leaf = sift_tournament_leaf(t->tags[1]);

	vacate(t, leaf);
	return t->items[leaf];
}

void sift_tournament_free(struct sift_tournament *t)
{
	sift_free(t->times);
	sift_free(t->tags);
	sift_free(t->items);
	sift_vec_free(&t->free_leaves);
	*t = (struct sift_tournament){ 0 };
}
