#include "decode/symbols/space.h"

#include "reader/base/map.h"

struct sift_space_node {
	struct sift_range range;
	struct sift_space_node *low, *high;
	uint64_t owner : 40, priority : 24;
};

/* One change to one space. Running out of memory sticks. */
struct edit {
	struct sift_space_pool *pool;
	uint64_t owner;
	bool failed;
};

static struct sift_space_node *copy_node(struct edit *edit, const struct sift_space_node *model)
{
	struct sift_space_node *node = edit->pool->spare;

	if (node)
		edit->pool->spare = node->high;
	else
		node = sift_arena_new(&edit->pool->arena, *node);
	if (!node) {
		edit->failed = true;
		return NULL;
	}
	*node = *model;
	node->owner = edit->owner;
	return node;
}

static struct sift_space_node *writable(struct edit *edit, struct sift_space_node *node)
{
	return !node || node->owner == edit->owner ? node : copy_node(edit, node);
}

/* Parts a tree at @address. A range that spans it loses its upper part. */
static void split(struct edit *edit, struct sift_space_node *node, uint64_t address,
                  struct sift_space_node **low, struct sift_space_node **high)
{
	while ((node = writable(edit, node))) {
		if (node->range.start < address) {
			node->range.end = sift_min(node->range.end, address);
			*low = node;
			low = &node->high;
			node = node->high;
		} else {
			*high = node;
			high = &node->low;
			node = node->low;
		}
	}
	*low = *high = NULL;
}

static struct sift_space_node *join(struct edit *edit, struct sift_space_node *low,
                                    struct sift_space_node *high)
{
	struct sift_space_node *root, **link = &root;

	while ((low = writable(edit, low)) && (high = writable(edit, high))) {
		if (low->priority > high->priority) {
			*link = low;
			link = &low->high;
			low = low->high;
		} else {
			*link = high;
			link = &high->low;
			high = high->low;
		}
	}
	*link = low ? low : high;
	return root;
}

/* Keeps for reuse the nodes that no other space has. Below a shared node, all are shared. */
static void recycle(struct edit *edit, struct sift_space_node *node)
{
	while (node && node->owner == edit->owner) {
		struct sift_space_node *next = node->low;

		if (next && next->owner == edit->owner) {
			node->low = next->high;
			next->high = node;
		} else {
			next = node->high;
			node->high = edit->pool->spare;
			edit->pool->spare = node;
		}
		node = next;
	}
}

const struct sift_range *sift_space_after(const struct sift_space *space, uint64_t address)
{
	const struct sift_space_node *node = space->root;
	const struct sift_range *first = NULL;

	while (node) {
		if (address >= node->range.end) {
			node = node->high;
		} else {
			first = &node->range;
			node = address < first->start ? node->low : NULL;
		}
	}
	return first;
}

const struct sift_range *sift_space_find(const struct sift_space *space, uint64_t address)
{
	const struct sift_range *range = sift_space_after(space, address);

	return range && range->start <= address ? range : NULL;
}

struct sift_range sift_space_around(const struct sift_space *space, uint64_t address)
{
	struct sift_range hole = { .end = UINT64_MAX };

	for (const struct sift_space_node *node = space->root; node;) {
		if (address >= node->range.end) {
			hole.start = node->range.end;
			node = node->high;
		} else if (address < node->range.start) {
			hole.end = node->range.start;
			node = node->low;
		} else {
			return node->range;
		}
	}
	return hole;
}

/* Adds a range that overlaps no other. */
static void insert(struct edit *edit, struct sift_space_node **link, struct sift_range range)
{
	uint64_t random = sift_hash_mix(sift_hash_mix(sift_hash_salt(), ++edit->pool->stamps), 0);
	struct sift_space_node *node =
		copy_node(edit, &(struct sift_space_node){ .range = range, .priority = random >> 40 });

	if (!node)
		return;
	while ((*link = writable(edit, *link)) && (*link)->priority > node->priority)
		link = range.start < (*link)->range.start ? &(*link)->low : &(*link)->high;
	split(edit, *link, range.start, &node->low, &node->high);
	*link = node;
}

static void unmap(struct edit *edit, struct sift_space *space, uint64_t start, uint64_t end)
{
	const struct sift_range *last = sift_space_find(space, end);
	struct sift_space_node *low, *covered, *high;
	struct sift_range rest = { 0 };

	if (last && last->start < end)
		rest = (struct sift_range){ end, last->end, last->bias, last->target };
	split(edit, space->root, end, &low, &high);
	split(edit, low, start, &low, &covered);
	recycle(edit, covered);
	space->root = join(edit, low, high);
	if (rest.target)
		insert(edit, &space->root, rest);
}

bool sift_space_put(struct sift_space_pool *pool, struct sift_space *space, struct sift_range range)
{
	const struct sift_range *next = sift_space_after(space, range.start);
	struct edit edit;

	if (range.start >= range.end)
		return true;
	space->version = ++pool->stamps;
	if (!space->owner)
		space->owner = space->version;
	edit = (struct edit){ pool, space->owner, false };
	if (next && next->start < range.end)
		unmap(&edit, space, range.start, range.end);
	if (range.target)
		insert(&edit, &space->root, range);
	return !edit.failed;
}

bool sift_space_inherit(struct sift_space_pool *pool, struct sift_space *child, struct sift_space *parent)
{
	const struct sift_space own = *child;

	parent->owner = 0;
	*child = *parent;
	for (const struct sift_range *range = sift_space_after(&own, 0); range;
	     range = sift_space_after(&own, range->end))
		if (!sift_space_put(pool, child, *range))
			return false;
	return true;
}

void sift_space_clear(struct sift_space_pool *pool, struct sift_space *space)
{
	recycle(&(struct edit){ pool, space->owner, false }, space->root);
	*space = (struct sift_space){ 0 };
}
