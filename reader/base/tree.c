#include "reader/base/tree.h"

void sift_tree_add(struct sift_tree *tree, const char *name, struct sift_value value)
{
	if (!sift_vec_push(&tree->open, (struct sift_member){ name, value }))
		tree->failed = true;
}

/* Takes the members since @begin off the stack, and returns room for as many items of @size. */
static void *close_level(struct sift_tree *tree, size_t begin, size_t size, size_t *count)
{
	void *room = sift_arena_alloc(&tree->arena, tree->open.len - begin, size);

	*count = room ? tree->open.len - begin : 0;
	tree->open.len = begin;
	if (!room)
		tree->failed = true;
	return room;
}

struct sift_value sift_tree_list(struct sift_tree *tree, size_t begin)
{
	size_t count;
	struct sift_value *items = close_level(tree, begin, sizeof *items, &count);

	for (size_t i = 0; i < count; i++)
		items[i] = tree->open.at[begin + i].value;
	return sift_list(items, count);
}

struct sift_value sift_tree_object(struct sift_tree *tree, size_t begin)
{
	size_t count;
	struct sift_member *members = close_level(tree, begin, sizeof *members, &count);

	for (size_t i = 0; i < count; i++)
		members[i] = tree->open.at[begin + i];
	return sift_object(members, count);
}

const char *sift_tree_keep(struct sift_tree *tree, struct sift_text text)
{
	const char *copy = sift_arena_text(&tree->arena, text);

	if (!copy)
		tree->failed = true;
	return copy ? copy : "";
}

void sift_tree_reset(struct sift_tree *tree)
{
	tree->open.len = 0;
	sift_arena_reset(&tree->arena);
}

void sift_tree_free(struct sift_tree *tree)
{
	sift_vec_free(&tree->open);
	sift_arena_free(&tree->arena);
}
