#include "export/formats/flame/flame.h"

static const struct sift_flame_frame *get_frame(struct sift_flame *flame, struct sift_text text,
                                                enum sift_frame_kind kind)
{
	const struct sift_interned *name = sift_intern(&flame->names, text.at, text.len);
	struct sift_flame_frame *frame;
	uint64_t key;

	if (!name)
		return NULL;
	key = (uint64_t)name->id * SIFT_FRAME_KINDS + kind;
	if ((frame = sift_map_get(&flame->frames_by_key, key)))
		return frame;
	if (!(frame = sift_arena_new(&flame->arena, *frame)))
		return NULL;
	*frame = (struct sift_flame_frame){ name->bytes, kind, flame->frames.len };
	return sift_vec_push(&flame->frames, frame) && sift_map_put(&flame->frames_by_key, key, frame) ? frame
	                                                                                               : NULL;
}

static struct sift_flame_node *add_node(struct sift_flame *flame, struct sift_flame_node *parent,
                                        const struct sift_flame_frame *frame)
{
	struct sift_flame_node *node = frame ? sift_arena_new(&flame->arena, *node) : NULL;

	if (!node)
		return NULL;
	node->parent = parent;
	node->frame = frame;
	node->index = flame->nodes.len;
	node->depth = parent ? parent->depth + 1 : 0;
	return sift_vec_push(&flame->nodes, node) ? node : NULL;
}

static struct sift_flame_node *get_root(struct sift_flame *flame)
{
	return flame->nodes.len
	               ? flame->nodes.at[0]
	               : add_node(flame, NULL, get_frame(flame, sift_text_of("all"), SIFT_FRAME_THREAD));
}

/* NULL if @parent or @frame is, so that calls can be chained. */
static struct sift_flame_node *get_child(struct sift_flame *flame, struct sift_flame_node *parent,
                                         const struct sift_flame_frame *frame)
{
	struct sift_flame_node *node;
	uint64_t key;

	if (!parent || !frame)
		return NULL;
	key = (uint64_t)parent->index << 32 | frame->index;
	if ((node = sift_map_get(&flame->nodes_by_key, key)))
		return node;
	node = add_node(flame, parent, frame);
	return node && sift_map_put(&flame->nodes_by_key, key, node) ? node : NULL;
}

static bool choose_thread(struct sift_flame *flame, struct sift_flame_thread thread)
{
	const struct sift_interned *key =
		sift_intern(&flame->thread_keys, (int64_t[]){ (intptr_t)thread.name, thread.pid, thread.tid },
	                    sizeof(int64_t[3]));

	if (!key)
		return false;
	flame->thread = key->id;
	return key->id < flame->threads.len || sift_vec_push(&flame->threads, thread);
}

void sift_flame_begin(struct sift_flame *flame, const char *comm, int32_t pid, int32_t tid)
{
	flame->top = get_root(flame);
	sift_flame_push(flame, comm, SIFT_FRAME_THREAD);
	if (flame->top &&
	    !choose_thread(flame, (struct sift_flame_thread){ flame->top->frame->name, pid, tid }))
		flame->top = NULL;
}

void sift_flame_push(struct sift_flame *flame, const char *name, enum sift_frame_kind kind)
{
	flame->top = get_child(flame, flame->top, get_frame(flame, sift_text_of(name), kind));
}

static struct sift_flame_stack *get_stack(struct sift_flame *flame)
{
	uint64_t key = (uint64_t)flame->top->index << 32 | flame->thread;
	struct sift_flame_stack *stack = sift_map_get(&flame->stacks_by_key, key);

	if (stack || !(stack = sift_arena_new(&flame->arena, *stack)))
		return stack;
	stack->node = flame->top;
	stack->thread = flame->thread;
	return sift_vec_push(&flame->stacks, stack) && sift_map_put(&flame->stacks_by_key, key, stack) ? stack
	                                                                                               : NULL;
}

static void add_amount(struct sift_amount *sum, struct sift_amount amount)
{
	sum->samples += amount.samples;
	sum->weight += amount.weight;
}

static void add_sides(struct sift_amount *sums, const struct sift_amount *amounts)
{
	for (int side = 0; side < SIFT_FLAME_SIDES; side++)
		add_amount(&sums[side], amounts[side]);
}

int sift_flame_end(struct sift_flame *flame, enum sift_flame_side side, struct sift_amount amount,
                   struct sift_error *err)
{
	struct sift_flame_stack *stack = flame->top ? get_stack(flame) : NULL;

	if (!stack)
		return sift_no_memory(err);
	/* No other sum can be greater. */
	if (amount.weight > UINT64_MAX - flame->total[side].weight)
		return sift_flame_too_heavy(err);
	add_amount(&flame->total[side], amount);
	add_amount(&flame->top->self[side], amount);
	add_amount(&stack->amount[side], amount);
	return 0;
}

static int by_name(const void *left, const void *right)
{
	const struct sift_flame_frame *a = *(struct sift_flame_frame *const *)left,
				      *b = *(struct sift_flame_frame *const *)right;

	return a->name != b->name ? strcmp(a->name, b->name) : sift_compare(a->kind, b->kind);
}

static int by_depth_and_frame(const void *left, const void *right)
{
	const struct sift_flame_node *a = *(struct sift_flame_node *const *)left,
				     *b = *(struct sift_flame_node *const *)right;

	return a->depth != b->depth ? sift_compare(a->depth, b->depth)
	                            : sift_compare(a->frame->index, b->frame->index);
}

static int by_node(const void *left, const void *right)
{
	const struct sift_flame_stack *a = *(struct sift_flame_stack *const *)left,
				      *b = *(struct sift_flame_stack *const *)right;

	return a->node != b->node ? sift_compare(a->node->index, b->node->index)
	                          : sift_compare(a->thread, b->thread);
}

/* Parents come before their children, so a walk backwards has finished each node when it gets there. */
static void sum_subtrees(struct sift_flame *flame)
{
	for (size_t i = flame->nodes.len; i--;) {
		struct sift_flame_node *node = flame->nodes.at[i];

		node->size++;
		add_sides(node->total, node->self);
		if (node->parent) {
			node->parent->size += node->size;
			add_sides(node->parent->total, node->total);
		}
	}
}

/* A stack may be too deep for recursion, so each node takes the next free run within its parent's. */
static bool order_depth_first(struct sift_flame *flame)
{
	struct sift_flame_node **nodes = flame->nodes.at;
	uint32_t *next_free = sift_alloc(flame->nodes.len, sizeof *next_free);

	if (!next_free)
		return false;
	sift_vec_sort(&flame->nodes, by_depth_and_frame);
	next_free[0] = 1;
	for (size_t i = 1; i < flame->nodes.len; i++) {
		struct sift_flame_node *node = nodes[i];

		node->index = next_free[node->parent->index];
		next_free[node->parent->index] += node->size;
		next_free[node->index] = node->index + 1;
	}
	sift_free(next_free);
	for (size_t i = 0; i < flame->nodes.len; i++) {
		while (nodes[i]->index != i) {
			struct sift_flame_node *stray = nodes[i];

			nodes[i] = nodes[stray->index];
			nodes[stray->index] = stray;
		}
	}
	return true;
}

int sift_flame_finish(struct sift_flame *flame, struct sift_error *err)
{
	if (!get_root(flame))
		return sift_no_memory(err);
	sift_vec_sort(&flame->frames, by_name);
	for (size_t i = 0; i < flame->frames.len; i++)
		flame->frames.at[i]->index = i;
	sum_subtrees(flame);
	if (!order_depth_first(flame))
		return sift_no_memory(err);
	sift_vec_sort(&flame->stacks, by_node);
	return 0;
}

/* Fills @frames with the counterpart in @to of each frame of @from. */
static bool respell_frames(struct sift_flame *to, const struct sift_flame *from, sift_flame_speller *spell,
                           const struct sift_flame_frame **frames)
{
	struct sift_writer name = { 0 };
	bool ok = true;

	for (size_t i = 0; ok && i < from->frames.len; i++) {
		name.len = 0;
		spell(&name, from->frames.at[i]);
		ok = !name.error && (frames[i] = get_frame(to, sift_writer_text(&name), SIFT_FRAME_USER));
	}
	sift_writer_free(&name);
	return ok;
}

int sift_flame_respell(struct sift_flame *to, const struct sift_flame *from, sift_flame_speller *spell,
                       struct sift_error *err)
{
	const struct sift_flame_frame **frames = sift_zalloc(from->frames.len, sizeof *frames);
	struct sift_flame_node *top = frames && respell_frames(to, from, spell, frames) ? get_root(to) : NULL;

	for (size_t i = 1; top && i < from->nodes.len; i++) {
		const struct sift_flame_node *node = from->nodes.at[i];

		while (top->parent && top->depth >= node->depth)
			top = top->parent;
		if ((top = get_child(to, top, frames[node->frame->index])))
			add_sides(top->self, node->self);
	}
	sift_free(frames);
	return top ? sift_flame_finish(to, err) : sift_no_memory(err);
}

void sift_flame_free(struct sift_flame *flame)
{
	sift_vec_free(&flame->frames);
	sift_vec_free(&flame->nodes);
	sift_vec_free(&flame->stacks);
	sift_vec_free(&flame->threads);
	sift_intern_free(&flame->names);
	sift_intern_free(&flame->thread_keys);
	sift_map_free(&flame->frames_by_key);
	sift_map_free(&flame->nodes_by_key);
	sift_map_free(&flame->stacks_by_key);
	sift_arena_free(&flame->arena);
}
