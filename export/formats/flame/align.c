#include "export/formats/flame/align.h"

#include <math.h>

/* Of the thread names that only one side has, so many of the heaviest are compared. */
#define MOST_COMPARED 32
/* How much two of them must have in common to be taken for one. */
#define LEAST_LIKENESS 0.5
/* A frame is an extra one if its share on the other side is less than this part of that on its own. */
#define RARE 0.1

struct frame_use {
	uint64_t weight[SIFT_FLAME_SIDES]; /* of the stacks that have it */
	size_t last_stack;                 /* that counted, plus 1 */
	uint32_t renamed; /* the index of what the base's is called on the main side, plus 1 */
	uint32_t thread;  /* one of those that have it */
};

/* The frames of a stack as far as its anchor, which is the outermost function that both sides have. */
struct stem {
	const uint32_t *frames;
	uint32_t anchor;
	uint64_t weight[SIFT_FLAME_SIDES];
};

struct aligner {
	struct sift_flame *flame;
	uint32_t thread; /* the depth of the thread's name */
	size_t count;    /* of the stacks at the start */
	SIFT_VEC(struct frame_use) uses;
	SIFT_VEC(struct sift_weight) amounts; /* that the base had in each of those */
	struct sift_intern stem_keys, anchor_keys;
	SIFT_VEC(struct stem) stems;
	SIFT_VEC(struct stem) by_anchor; /* the heaviest on the main side, for each thread name and anchor */
};

/* Those that give a bool give false when out of memory. */

static const struct sift_flame_frame *frame_at(const struct aligner *aligner, uint32_t index)
{
	return aligner->flame->frames.at[index];
}

/* Such as "[libc.so.6]" or "[truncated]". */
static bool is_nameless(const struct aligner *aligner, uint32_t frame)
{
	return *frame_at(aligner, frame)->name == '[';
}

static bool is_kernel(const struct aligner *aligner, uint32_t frame)
{
	return frame_at(aligner, frame)->kind == SIFT_FRAME_KERNEL ||
	       frame_at(aligner, frame)->kind == SIFT_FRAME_WAITING_KERNEL;
}

static void weigh_frames(struct aligner *aligner)
{
	for (size_t i = 0; aligner->uses.at && i < aligner->count; i++) {
		const struct sift_flame_stack *stack = &aligner->flame->stacks.at[i];

		for (uint32_t depth = aligner->thread; depth <= stack->depth; depth++) {
			struct frame_use *use = &aligner->uses.at[stack->frames[depth]];

			for (int side = 0; side < SIFT_FLAME_SIDES && use->last_stack != i + 1; side++)
				use->weight[side] += stack->amount[side].period;
			use->last_stack = i + 1;
			use->thread = stack->thread;
		}
	}
}

/* Whether the other side has next to nothing of what @side has. */
static bool has_dwindled(const struct sift_flame *flame, const uint64_t *weight, enum sift_flame_side side)
{
	return sift_flame_share(flame, !side, weight[!side]) <
	       RARE * sift_flame_share(flame, side, weight[side]);
}

static bool is_extra(const struct aligner *aligner, uint32_t frame, enum sift_flame_side side)
{
	return has_dwindled(aligner->flame, aligner->uses.at[frame].weight, side);
}

/* Thread names, and how often each function is in their stacks. */
struct strangers {
	size_t count;
	uint32_t frames[MOST_COMPARED];
	struct sift_map shares[MOST_COMPARED]; /* by frame: a double, of which a thread's add up to 1 */
};

static void find_strangers(const struct aligner *aligner, enum sift_flame_side side, struct strangers *found)
{
	for (uint32_t frame = 0; frame < aligner->uses.len; frame++) {
		uint64_t weight = aligner->uses.at[frame].weight[side];
		size_t at;

		if (frame_at(aligner, frame)->kind != SIFT_FRAME_THREAD || !is_extra(aligner, frame, side))
			continue;
		at = found->count < MOST_COMPARED ? found->count++ : MOST_COMPARED;
		for (; at && aligner->uses.at[found->frames[at - 1]].weight[side] < weight; at--)
			if (at < MOST_COMPARED)
				found->frames[at] = found->frames[at - 1];
		if (at < MOST_COMPARED)
			found->frames[at] = frame;
	}
}

/* "[app]" stands for the functions without names of the program that a thread called "app" runs. */
static bool is_own_binary(const struct aligner *aligner, uint32_t frame, uint32_t thread)
{
	const char *name = frame_at(aligner, frame)->name, *comm = frame_at(aligner, thread)->name;
	size_t len = strlen(comm);

	return *name == '[' && !strncmp(name + 1, comm, len) &&
	       (len == SIFT_COMM_SIZE - 1 || !strcmp(name + 1 + len, "]"));
}

/* All programs use the same kernel, so its frames count only in a stack that has no others. */
static bool add_shares(struct aligner *aligner, const struct sift_flame_stack *stack, double share,
                       struct sift_map *shares)
{
	uint32_t first = aligner->thread + 1, last = stack->depth;

	while (last > first && !is_kernel(aligner, stack->frames[first]) &&
	       is_kernel(aligner, stack->frames[last]))
		last--;
	for (uint32_t depth = first; depth <= last; depth++) {
		uint32_t frame = stack->frames[depth];
		uint64_t key =
			is_own_binary(aligner, frame, stack->frames[aligner->thread]) ? UINT64_MAX : frame;
		double *sum = sift_map_get(shares, key);

		if (!sum && (!(sum = sift_arena_new(&aligner->flame->arena, *sum)) ||
		             !sift_map_put(shares, key, sum)))
			return false;
		*sum += share / (last - first + 1);
	}
	return true;
}

static bool profile_strangers(struct aligner *aligner, enum sift_flame_side side, struct strangers *strangers)
{
	sift_vec_each(stack, &aligner->flame->stacks) {
		for (size_t i = 0; i < strangers->count && stack->amount[side].period; i++) {
			uint32_t thread = strangers->frames[i];
			double share =
				(double)stack->amount[side].period / aligner->uses.at[thread].weight[side];

			if (stack->frames[aligner->thread] == thread &&
			    !add_shares(aligner, stack, share, &strangers->shares[i]))
				return false;
		}
	}
	return true;
}

/* How much of @a is in functions that @b has too. It is rounded, since a map has no fixed order. */
static double overlap(const struct sift_map *a, const struct sift_map *b)
{
	double sum = 0;

	sift_map_each(slot, a)
		sum += sift_map_get(b, slot->key) ? *(const double *)slot->value : 0;
	return round(sum * 1e6) / 1e6;
}

static void rename_binaries(struct aligner *aligner, uint32_t old_thread, uint32_t new_thread)
{
	for (uint32_t old = 0; old < aligner->uses.len; old++) {
		if (!is_own_binary(aligner, old, old_thread) || !is_extra(aligner, old, SIFT_FLAME_BASE))
			continue;
		for (uint32_t newer = 0; newer < aligner->uses.len; newer++)
			if (is_own_binary(aligner, newer, new_thread) &&
			    frame_at(aligner, newer)->kind == frame_at(aligner, old)->kind)
				aligner->uses.at[old].renamed = newer + 1;
	}
}

/* The heavier choose first. */
static void pair_strangers(struct aligner *aligner, const struct strangers *old,
                           const struct strangers *newer)
{
	bool is_taken[MOST_COMPARED] = { 0 };

	for (size_t i = 0; i < old->count; i++) {
		size_t best = MOST_COMPARED;
		double most = LEAST_LIKENESS;

		for (size_t j = 0; j < newer->count; j++) {
			double likeness = (overlap(&old->shares[i], &newer->shares[j]) +
			                   overlap(&newer->shares[j], &old->shares[i])) /
			                  2;

			if (!is_taken[j] && likeness > most) {
				most = likeness;
				best = j;
			}
		}
		if (best == MOST_COMPARED)
			continue;
		is_taken[best] = true;
		aligner->uses.at[old->frames[i]].renamed = newer->frames[best] + 1;
		rename_binaries(aligner, old->frames[i], newer->frames[best]);
	}
}

static bool find_renamed_threads(struct aligner *aligner)
{
	struct strangers strangers[SIFT_FLAME_SIDES] = { 0 };
	bool ok = true;

	for (int side = 0; side < SIFT_FLAME_SIDES; side++) {
		find_strangers(aligner, side, &strangers[side]);
		ok = ok && profile_strangers(aligner, side, &strangers[side]);
	}
	if (ok)
		pair_strangers(aligner, &strangers[SIFT_FLAME_BASE], &strangers[SIFT_FLAME_MAIN]);
	for (int side = 0; side < SIFT_FLAME_SIDES; side++)
		for (size_t i = 0; i < MOST_COMPARED; i++)
			sift_map_free(&strangers[side].shares[i]);
	return ok;
}

static bool is_main(const struct aligner *aligner, uint32_t frame)
{
	return !strcmp(frame_at(aligner, frame)->name, "main");
}

/* The depth of the anchor; 0 if there is none. All that calls main() is start-up code, whatever it is called.
 */
static uint32_t find_anchor(const struct aligner *aligner, const uint32_t *frames, uint32_t last,
                            enum sift_flame_side side)
{
	for (uint32_t depth = aligner->thread + 1; depth <= last; depth++)
		if (is_main(aligner, frames[depth]))
			return depth;
	for (uint32_t depth = aligner->thread + 1; depth <= last; depth++) {
		/* Any user code enters the kernel at the same few functions. */
		if (is_kernel(aligner, frames[depth]) && !is_kernel(aligner, frames[aligner->thread + 1]))
			break;
		if (is_own_binary(aligner, frames[depth], frames[aligner->thread]) ||
		    (!is_nameless(aligner, frames[depth]) && !is_extra(aligner, frames[depth], side)))
			return depth;
	}
	return 0;
}

/* NULL when out of memory. */
static struct stem *stem_of(struct aligner *aligner, const uint32_t *frames, uint32_t anchor)
{
	const struct sift_interned *key =
		sift_intern(&aligner->stem_keys, frames, (anchor + 1) * sizeof *frames);

	if (!key || (key->id == aligner->stems.len &&
	             !sift_vec_push(&aligner->stems,
	                            (struct stem){ (const uint32_t *)key->bytes, .anchor = anchor })))
		return NULL;
	return &aligner->stems.at[key->id];
}

/* NULL when out of memory. */
static struct stem *heaviest_stem(struct aligner *aligner, const uint32_t *frames, uint32_t anchor)
{
	uint32_t parts[] = { frames[1], frames[aligner->thread], frames[anchor] };
	const struct sift_interned *key = sift_intern(&aligner->anchor_keys, parts, sizeof parts);

	return key ? sift_vec_slot(&aligner->by_anchor, key->id) : NULL;
}

/* Puts @stack in `adding`, with the names that the main side has. */
static bool begin_renamed(struct aligner *aligner, const struct sift_flame_stack *stack)
{
	struct sift_flame *flame = aligner->flame;
	uint32_t renamed = aligner->uses.at[stack->frames[aligner->thread]].renamed;

	flame->adding.len = 0;
	if (!sift_vec_extend(&flame->adding, stack->depth + (size_t)2))
		return false;
	flame->adding.at[0] = renamed ? aligner->uses.at[renamed - 1].thread : stack->thread;
	for (uint32_t depth = 0; depth <= stack->depth; depth++) {
		renamed = aligner->uses.at[stack->frames[depth]].renamed;
		flame->adding.at[depth + 1] = renamed ? renamed - 1 : stack->frames[depth];
	}
	return true;
}

static bool weigh_stem(struct aligner *aligner, const uint32_t *frames, uint32_t last,
                       enum sift_flame_side side, uint64_t weight)
{
	uint32_t anchor = weight ? find_anchor(aligner, frames, last, side) : 0;
	struct stem *stem, *heaviest;

	if (!anchor)
		return true;
	if (!(stem = stem_of(aligner, frames, anchor)) ||
	    !(heaviest = heaviest_stem(aligner, frames, anchor)))
		return false;
	stem->weight[side] += weight;
	if (stem->weight[SIFT_FLAME_MAIN] > heaviest->weight[SIFT_FLAME_MAIN])
		*heaviest = *stem;
	return true;
}

static bool weigh_stems(struct aligner *aligner)
{
	sift_vec_each(stack, &aligner->flame->stacks)
		if (!weigh_stem(aligner, stack->frames, stack->depth, SIFT_FLAME_MAIN,
		                stack->amount[SIFT_FLAME_MAIN].period) ||
		    !begin_renamed(aligner, stack) ||
		    !weigh_stem(aligner, aligner->flame->adding.at + 1, stack->depth, SIFT_FLAME_BASE,
		                stack->amount[SIFT_FLAME_BASE].period))
			return false;
	return true;
}

static bool has_named_callers(const struct aligner *aligner, const uint32_t *frames, uint32_t anchor)
{
	for (uint32_t depth = aligner->thread + 1; depth < anchor; depth++)
		if (!is_nameless(aligner, frames[depth]))
			return true;
	return false;
}

/* Gives the stack in `adding` the outer frames that the main side has. */
static bool graft(struct aligner *aligner)
{
	struct sift_flame *flame = aligner->flame;
	uint32_t *frames = flame->adding.at + 1, last = flame->adding.len - 2;
	uint32_t anchor = find_anchor(aligner, frames, last, SIFT_FLAME_BASE);
	const struct stem *own, *stem;

	if (!anchor)
		return true;
	if (!(own = stem_of(aligner, frames, anchor)) || !(stem = heaviest_stem(aligner, frames, anchor)))
		return false;
	if (!stem->frames || !has_dwindled(flame, own->weight, SIFT_FLAME_BASE))
		return true;
	/* Where both have callers of their own, the code has changed. */
	if (!is_main(aligner, frames[anchor]) && has_named_callers(aligner, frames, anchor) &&
	    has_named_callers(aligner, stem->frames, stem->anchor))
		return true;
	if (!sift_vec_reserve(&flame->adding, flame->adding.len + stem->anchor))
		return false;
	frames = flame->adding.at + 1;
	memmove(frames + stem->anchor, frames + anchor, (last - anchor + 1) * sizeof *frames);
	memcpy(frames, stem->frames, stem->anchor * sizeof *frames);
	flame->adding.len = flame->adding.len + stem->anchor - anchor;
	return true;
}

static bool move_stack(struct aligner *aligner, size_t index)
{
	struct sift_flame *flame = aligner->flame;
	struct sift_weight amount = aligner->amounts.at[index];
	struct sift_flame_stack *newer;

	if (!amount.samples)
		return true;
	if (!begin_renamed(aligner, &flame->stacks.at[index]) || !graft(aligner) ||
	    !(newer = sift_flame_stack(flame)))
		return false;
	sift_weight_add(&newer->amount[SIFT_FLAME_BASE], amount);
	flame->realigned += newer == &flame->stacks.at[index] ? 0 : amount.period;
	return true;
}

static bool move_stacks(struct aligner *aligner)
{
	struct sift_flame *flame = aligner->flame;
	size_t kept = 0;

	if (!sift_vec_extend(&aligner->amounts, aligner->count))
		return false;
	for (size_t i = 0; i < aligner->count; i++) {
		aligner->amounts.at[i] = flame->stacks.at[i].amount[SIFT_FLAME_BASE];
		flame->stacks.at[i].amount[SIFT_FLAME_BASE] = (struct sift_weight){ 0 };
	}
	for (size_t i = 0; i < aligner->count; i++)
		if (!move_stack(aligner, i))
			return false;
	sift_vec_each(stack, &flame->stacks)
		if (stack->amount[SIFT_FLAME_MAIN].samples || stack->amount[SIFT_FLAME_BASE].samples)
			flame->stacks.at[kept++] = *stack;
	flame->stacks.len = kept;
	return true;
}

int sift_flame_align(struct sift_flame *flame, struct sift_error *err)
{
	struct aligner aligner = { flame, sift_flame_thread_depth(flame), .count = flame->stacks.len };
	bool ok = sift_vec_extend(&aligner.uses, flame->frames.len);

	if (ok)
		weigh_frames(&aligner);
	ok = ok && find_renamed_threads(&aligner) && weigh_stems(&aligner) && move_stacks(&aligner);
	sift_vec_free(&aligner.uses);
	sift_vec_free(&aligner.amounts);
	sift_vec_free(&aligner.stems);
	sift_vec_free(&aligner.by_anchor);
	sift_intern_free(&aligner.stem_keys);
	sift_intern_free(&aligner.anchor_keys);
	return ok ? 0 : sift_no_memory(err);
}
