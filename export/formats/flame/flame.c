#include "export/formats/flame/flame.h"

#include "export/formats/plain.h"

static struct sift_flame_frame *get_frame(struct sift_flame *flame, struct sift_text text,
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
	*frame = (struct sift_flame_frame){ name->bytes, kind, flame->frames.len, NULL };
	return sift_vec_push(&flame->frames, frame) && sift_map_put(&flame->frames_by_key, key, frame) ? frame
	                                                                                               : NULL;
}

const struct sift_flame_frame *sift_flame_push(struct sift_flame *flame, const char *name,
                                               enum sift_frame_kind kind)
{
	const struct sift_flame_frame *frame = get_frame(flame, sift_text_of(name), kind);

	flame->failed |= !frame || !sift_vec_push(&flame->adding, frame->index);
	return frame;
}

static void push_root(struct sift_flame *flame)
{
	flame->adding.len = 0;
	flame->failed |= !sift_vec_push(&flame->adding, 0);
	sift_flame_push(flame, "all", SIFT_FRAME_THREAD);
}

static void push_tag(struct sift_flame *flame)
{
	struct sift_writer name = { 0 };
	struct sift_flame_frame *frame;

	if (!flame->tag_frame || flame->tag_frame->tag != flame->tag) {
		sift_put_tag(&name, flame->tag);
		if ((frame = name.error ? NULL : get_frame(flame, sift_writer_text(&name), SIFT_FRAME_MARK)))
			frame->tag = flame->tag;
		flame->tag_frame = frame;
		sift_writer_free(&name);
	}
	flame->failed |= !flame->tag_frame || !sift_vec_push(&flame->adding, flame->tag_frame->index);
}

void sift_flame_begin(struct sift_flame *flame, const char *comm, int32_t pid, int32_t tid)
{
	const struct sift_flame_frame *frame;
	const struct sift_interned *key;

	push_root(flame);
	if (flame->tag)
		push_tag(flame);
	if (flame->is_merged)
		pid = tid = -1;
	frame = sift_flame_push(flame, comm, SIFT_FRAME_THREAD);
	if (flame->failed)
		return;
	key = sift_intern(&flame->thread_keys, (int64_t[]){ frame->index, pid, tid }, sizeof(int64_t[3]));
	if (key && (key->id < flame->threads.len ||
	            sift_vec_push(&flame->threads, (struct sift_flame_thread){ frame->name, pid, tid })))
		flame->adding.at[0] = key->id;
	else
		flame->failed = true;
}

struct sift_flame_stack *sift_flame_stack(struct sift_flame *flame)
{
	const struct sift_interned *key;
	struct sift_flame_stack stack;

	if (flame->failed ||
	    !(key = sift_intern(&flame->stack_keys, flame->adding.at, flame->adding.len * sizeof(uint32_t))))
		return NULL;
	stack = (struct sift_flame_stack){ (uint32_t *)key->bytes + 1, flame->adding.len - 2,
		                           .thread = flame->adding.at[0] };
	return key->id < flame->stacks.len || sift_vec_push(&flame->stacks, stack)
	               ? &flame->stacks.at[key->id]
	               : NULL;
}

static void add_sides(struct sift_weight *sums, const struct sift_weight *amounts)
{
	for (int side = 0; side < SIFT_FLAME_SIDES; side++)
		sift_weight_add(&sums[side], amounts[side]);
}

int sift_flame_end(struct sift_flame *flame, enum sift_flame_side side, struct sift_weight amount,
                   struct sift_error *err)
{
	struct sift_flame_stack *stack = sift_flame_stack(flame);

	if (!stack)
		return sift_no_memory(err);
	/* No other sum can be greater. */
	if (amount.period > UINT64_MAX - flame->total[side].period)
		return sift_too_heavy(err);
	sift_weight_add(&flame->total[side], amount);
	sift_weight_add(&stack->amount[side], amount);
	return 0;
}

static int by_name(const void *left, const void *right)
{
	const struct sift_flame_frame *a = *(struct sift_flame_frame *const *)left,
				      *b = *(struct sift_flame_frame *const *)right;

	return a->name != b->name ? strcmp(a->name, b->name) : sift_compare(a->kind, b->kind);
}

static uint32_t shared_depth(const struct sift_flame_stack *a, const struct sift_flame_stack *b)
{
	uint32_t depth = 0;

	while (depth < a->depth && depth < b->depth && a->frames[depth + 1] == b->frames[depth + 1])
		depth++;
	return depth;
}

static int by_frames(const void *left, const void *right)
{
	const struct sift_flame_stack *a = left, *b = right;
	uint32_t next = shared_depth(a, b) + 1;

	if (next <= a->depth && next <= b->depth)
		return sift_compare(a->frames[next], b->frames[next]);
	return a->depth != b->depth ? sift_compare(a->depth, b->depth) : sift_compare(a->thread, b->thread);
}

int sift_flame_finish(struct sift_flame *flame, struct sift_error *err)
{
	uint32_t *ranks;

	push_root(flame);
	if (flame->failed || !(ranks = sift_alloc(flame->frames.len, sizeof *ranks)))
		return sift_no_memory(err);
	flame->root = flame->frames.at[flame->adding.at[1]];
	sift_vec_sort(&flame->frames, by_name);
	for (size_t i = 0; i < flame->frames.len; i++) {
		ranks[flame->frames.at[i]->index] = i;
		flame->frames.at[i]->index = i;
	}
	sift_vec_each(stack, &flame->stacks)
		for (uint32_t depth = 0; depth <= stack->depth; depth++)
			stack->frames[depth] = ranks[stack->frames[depth]];
	sift_free(ranks);
	sift_vec_sort(&flame->stacks, by_frames);
	flame->node_count = 1;
	sift_vec_each(stack, &flame->stacks) {
		stack->shared = stack > flame->stacks.at ? shared_depth(stack - 1, stack) : 0;
		flame->node_count += stack->depth - stack->shared;
		stack->node = flame->node_count - 1;
	}
	return 0;
}

/* A stack is summed once for each of its frames, so a whole walk takes time in proportion to those. */
bool sift_flame_next(const struct sift_flame *flame, struct sift_flame_node *node)
{
	const struct sift_flame_stack *stacks = flame->stacks.at;
	size_t first = node->stack, count = flame->stacks.len;
	uint32_t depth = node->frame ? node->depth + 1 : 0;

	while (first < count && depth > stacks[first].depth)
		if (++first < count)
			depth = stacks[first].shared + 1;
	if (depth && first == count)
		return false;
	*node = (struct sift_flame_node){ depth ? flame->frames.at[stacks[first].frames[depth]] : flame->root,
		                          depth, .stack = first };
	for (size_t i = first; i < count && (i == first || stacks[i].shared >= depth); i++) {
		add_sides(node->total, stacks[i].amount);
		if (stacks[i].depth == depth)
			add_sides(node->self, stacks[i].amount);
	}
	return true;
}

/* Fills @frames with the counterpart in @to of each frame of @from. */
static bool respell_frames(struct sift_flame *to, const struct sift_flame *from, sift_flame_speller *spell,
                           struct sift_flame_frame **frames)
{
	struct sift_writer name = { 0 };
	bool ok = true;

	for (size_t i = 0; ok && i < from->frames.len; i++) {
		name.len = 0;
		spell(&name, from->frames.at[i]);
		ok = !name.error && (frames[i] = get_frame(to, sift_writer_text(&name), SIFT_FRAME_USER));
		if (ok && from->frames.at[i]->tag)
			frames[i]->tag = from->frames.at[i]->tag;
	}
	sift_writer_free(&name);
	return ok;
}

int sift_flame_respell(struct sift_flame *to, const struct sift_flame *from, sift_flame_speller *spell,
                       struct sift_error *err)
{
	struct sift_flame_frame **frames = sift_zalloc(from->frames.len, sizeof *frames);
	bool ok = frames && respell_frames(to, from, spell, frames);

	to->tag = from->tag;
	for (size_t i = 0; ok && i < from->stacks.len; i++) {
		const struct sift_flame_stack *old = &from->stacks.at[i];
		struct sift_flame_stack *stack;

		push_root(to);
		for (uint32_t depth = 1; depth <= old->depth; depth++)
			to->failed |= !sift_vec_push(&to->adding, frames[old->frames[depth]]->index);
		if ((ok = (stack = sift_flame_stack(to))))
			add_sides(stack->amount, old->amount);
	}
	sift_free(frames);
	return ok ? sift_flame_finish(to, err) : sift_no_memory(err);
}

void sift_flame_free(struct sift_flame *flame)
{
	sift_vec_free(&flame->frames);
	sift_vec_free(&flame->adding);
	sift_vec_free(&flame->stacks);
	sift_vec_free(&flame->threads);
	sift_intern_free(&flame->names);
	sift_intern_free(&flame->thread_keys);
	sift_map_free(&flame->frames_by_key);
	sift_intern_free(&flame->stack_keys);
	sift_arena_free(&flame->arena);
}
