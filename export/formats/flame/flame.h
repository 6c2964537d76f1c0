/*
 * A flame graph, whatever its weights mean: a tree of named frames, and what each thread spent in them.
 *
 *	sift_flame_begin(&flame, "alpha", 101, 101);
 *	sift_flame_push(&flame, "main", SIFT_FRAME_USER);
 *	sift_flame_push(&flame, "do_exit", SIFT_FRAME_KERNEL);
 *	sift_flame_end(&flame, SIFT_FLAME_MAIN, (struct sift_amount){ .samples = 1, .weight = 250000 }, err);
 *
 * After the last stack, sift_flame_finish() makes it ready for folded.h, svg.h and page.h.
 */
#pragma once

#include "export/formats/writer.h"
#include "reader/base/intern.h"
#include "reader/base/vec.h"

/* It decides the colour; see palette.c. Frames that differ in kind stay apart, even if they share a name. */
enum sift_frame_kind {
	SIFT_FRAME_THREAD,
	SIFT_FRAME_USER,
	SIFT_FRAME_INLINED,
	SIFT_FRAME_JIT,
	SIFT_FRAME_KERNEL,
	SIFT_FRAME_WAITING,
	SIFT_FRAME_WAITING_KERNEL,
	SIFT_FRAME_WAKER,
	SIFT_FRAME_UNKNOWN,
	SIFT_FRAME_MARK, /* no code, but a remark: the stack was cut here, or another begins */
	SIFT_FRAME_OPEN, /* the remark that the waits below went on outside the recording */
	SIFT_FRAME_KINDS
};

enum sift_flame_side {
	SIFT_FLAME_MAIN,
	SIFT_FLAME_BASE, /* what the main one is compared with */
	SIFT_FLAME_SIDES
};

enum sift_flame_unit {
	SIFT_FLAME_EVENTS,
	SIFT_FLAME_NANOSECONDS
};

struct sift_amount {
	uint64_t samples;
	uint64_t weight; /* which widths follow */
};

struct sift_flame_frame {
	const char *name;
	enum sift_frame_kind kind;
	uint32_t index;
};

struct sift_flame_node {
	struct sift_flame_node *parent; /* NULL for the root, whose children are the threads' names */
	const struct sift_flame_frame *frame;
	uint32_t index, depth;
	uint32_t size; /* of its subtree, itself included */
	struct sift_amount self[SIFT_FLAME_SIDES], total[SIFT_FLAME_SIDES];
};

struct sift_flame_thread {
	const char *name;
	int32_t pid, tid;
};

/* One thread's part of a node's `self`. */
struct sift_flame_stack {
	const struct sift_flame_node *node;
	uint32_t thread;
	struct sift_amount amount[SIFT_FLAME_SIDES];
};

/* Set the members before the first blank line, and leave the rest zero. Their strings must outlive it. */
struct sift_flame {
	const char *title;
	const char *event;       /* what was measured */
	const char *sample_noun; /* what one sample is, in the singular */
	enum sift_flame_unit unit;
	const char *lead;      /* a sentence on what matters most; or NULL */
	bool is_bound;         /* some of the main side's weights are lower bounds */
	const char *base_name; /* NULL unless it has two sides */

	/* Once finished: frames go by name, nodes depth first from the root, and stacks by node. */
	SIFT_VEC(struct sift_flame_frame *) frames;
	SIFT_VEC(struct sift_flame_node *) nodes;
	SIFT_VEC(struct sift_flame_stack *) stacks;
	SIFT_VEC(struct sift_flame_thread) threads;
	struct sift_amount total[SIFT_FLAME_SIDES];

	struct sift_flame_node *top; /* of the stack being added; NULL once memory has run out */
	uint32_t thread;
	struct sift_intern names, thread_keys;
	struct sift_map frames_by_key, nodes_by_key, stacks_by_key;
	struct sift_arena arena;
};

/* Names are copied, and may hold any bytes. A failure of the first two calls is reported by the third. */
void sift_flame_begin(struct sift_flame *flame, const char *comm, int32_t pid, int32_t tid);
void sift_flame_push(struct sift_flame *flame, const char *name, enum sift_frame_kind kind);
int sift_flame_end(struct sift_flame *flame, enum sift_flame_side side, struct sift_amount amount,
                   struct sift_error *err);

#define sift_flame_too_heavy(err)      \
	sift_fail(err, SIFT_BAD_INPUT, \
	          "the weights add up to more than 64 bits can hold; narrow it down with --time or --tid")

int sift_flame_finish(struct sift_flame *flame, struct sift_error *err);
void sift_flame_free(struct sift_flame *flame);

typedef void sift_flame_speller(struct sift_writer *w, const struct sift_flame_frame *frame);

/*
 * For formats that have only names: fills the empty @to with the nodes of @from, named by @spell and merged
 * where they then read the same. Both are finished, but @to has no threads or stacks.
 */
int sift_flame_respell(struct sift_flame *to, const struct sift_flame *from, sift_flame_speller *spell,
                       struct sift_error *err);

/* Whether any stack ends in @node. */
static inline bool sift_flame_is_top(const struct sift_flame_node *node)
{
	return node->self[SIFT_FLAME_MAIN].samples || node->self[SIFT_FLAME_BASE].samples;
}

/* @weight as a fraction of its side; 0 if that is empty. */
static inline double sift_flame_share(const struct sift_flame *flame, enum sift_flame_side side,
                                      uint64_t weight)
{
	return weight ? (double)weight / flame->total[side].weight : 0;
}
