/*
 * A flame graph, whatever its weights mean: stacks of named frames, and what each thread spent in them. It
 * outlives the passes that fill it. Its tree is never built, but read off the sorted stacks.
 *
 *	sift_flame_begin(&flame, "alpha", 101, 101);
 *	sift_flame_push(&flame, "main", SIFT_FRAME_USER);
 *	sift_flame_push(&flame, "do_exit", SIFT_FRAME_KERNEL);
 *	sift_flame_end(&flame, SIFT_FLAME_MAIN, (struct sift_weight){ .period = 250000, .samples = 1 }, err);
 *
 * After the last stack, sift_flame_finish() makes it ready for folded.h, svg.h and page.h.
 */
#pragma once

#include "decode/pass/tag.h"
#include "decode/profile/paths.h"
#include "export/formats/writer.h"
#include "offcpu/cause.h"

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
	SIFT_FRAME_MARK,  /* no code, but a remark: the stack was cut here, or another begins */
	SIFT_FRAME_OPEN,  /* the remark that the waits below went on outside the recording */
	SIFT_FRAME_CAUSE, /* the first of those that wait, one for each enum sift_why but none */
	SIFT_FRAME_KINDS = SIFT_FRAME_CAUSE + SIFT_WHYS - 1
};

#define SIFT_FRAME_OF_CAUSE(cause) (SIFT_FRAME_CAUSE + (cause)-SIFT_WHY_RUNNING)

/* One runaway stack would push a graph off the screen. So only a frame this wide may make more rows than
 * these. */
#define SIFT_FLAME_SURE_ROWS 48
#define SIFT_FLAME_TOWER_PERCENT 2

enum sift_flame_side {
	SIFT_FLAME_MAIN,
	SIFT_FLAME_BASE, /* what the main one is compared with */
	SIFT_FLAME_SIDES
};

enum sift_flame_unit {
	SIFT_FLAME_EVENTS,
	SIFT_FLAME_NANOSECONDS
};

struct sift_flame_frame {
	const char *name;
	enum sift_frame_kind kind;
	uint32_t index;
	const struct sift_tag *tag; /* if it stands for a host or a recording */
};

struct sift_flame_thread {
	const char *name;
	int32_t pid, tid;
};

/* What one thread spent in one stack. */
struct sift_flame_stack {
	uint32_t *frames; /* their indexes: the root, any tag, the thread's name, and then outermost first */
	uint32_t depth;   /* of the last frame; the root's is 0 */
	uint32_t thread;
	uint32_t shared; /* once finished: the depth to which it agrees with the stack before */
	uint32_t node;   /* likewise: the number of the node where it ends, depth first from the root */
	struct sift_weight amount[SIFT_FLAME_SIDES];
};

/* A frame of the graph, as sift_flame_next() gives it. */
struct sift_flame_node {
	const struct sift_flame_frame *frame;
	uint32_t depth;
	size_t stack; /* the first that passes through it */
	struct sift_weight self[SIFT_FLAME_SIDES], total[SIFT_FLAME_SIDES];
};

/* Set the members before the first blank line, and leave the rest zero. Their strings must outlive it. */
struct sift_flame {
	const char *title;
	const char *event;       /* what was measured */
	const char *sample_noun; /* what one sample is, in the singular */
	enum sift_flame_unit unit;
	const char *lead;         /* a sentence on what matters most; or NULL */
	struct sift_text caveats; /* a line each: the filters, and what was lost or left out */
	uint64_t uncounted_ns;    /* of the main side's waits: idle ones at the ends, and those across gaps */
	bool is_bound;            /* some of the main side's weights are lower bounds */
	const char *base_name;    /* NULL unless it has two sides */
	bool is_merged;           /* of many recordings, whose threads go by name alone */
	bool is_sampled;          /* its samples were taken at random, so their numbers have noise */
	const struct sift_tag *tag; /* if they are kept apart, that of the stacks being added */

	/* Once finished, frames go by name, and stacks by their frames and then by thread. */
	SIFT_VEC(struct sift_flame_frame *) frames;
	SIFT_VEC(struct sift_flame_stack) stacks;
	const struct sift_flame_frame *root;
	size_t node_count;
	SIFT_VEC(struct sift_flame_thread) threads;
	struct sift_weight total[SIFT_FLAME_SIDES];
	uint64_t realigned; /* how much of the base was moved to match the main side */

	const struct sift_flame_frame *tag_frame;
	SIFT_VEC(uint32_t) adding; /* the thread, and then the frames so far */
	bool failed;               /* memory has run out */
	struct sift_intern names, thread_keys, stack_keys;
	struct sift_map frames_by_key;
	struct sift_arena arena;
};

/* Names are copied, and may hold any bytes. A failure of the first two calls is reported by the third.
 * Widths follow the period. */
void sift_flame_begin(struct sift_flame *flame, const char *comm, int32_t pid, int32_t tid);
const struct sift_flame_frame *sift_flame_push(struct sift_flame *flame, const char *name,
                                               enum sift_frame_kind kind);
int sift_flame_end(struct sift_flame *flame, enum sift_flame_side side, struct sift_weight amount,
                   struct sift_error *err);

/* The stack of `adding`, which is made if it is new. It lasts until the next call. NULL when out of memory.
 */
struct sift_flame_stack *sift_flame_stack(struct sift_flame *flame);

int sift_flame_finish(struct sift_flame *flame, struct sift_error *err);
/* Moves @node, which starts as zeros, to the next of a finished graph, depth first. False at the end. */
bool sift_flame_next(const struct sift_flame *flame, struct sift_flame_node *node);
void sift_flame_free(struct sift_flame *flame);

typedef void sift_flame_speller(struct sift_writer *w, const struct sift_flame_frame *frame);

/*
 * For formats that have only names: fills the empty @to with the stacks of @from, named by @spell and merged
 * where they then read the same. Both are finished, but @to has no threads.
 */
int sift_flame_respell(struct sift_flame *to, const struct sift_flame *from, sift_flame_speller *spell,
                       struct sift_error *err);

/* Where a stack has its thread's name. */
static inline uint32_t sift_flame_thread_depth(const struct sift_flame *flame)
{
	return flame->tag ? 2 : 1;
}

/* @weight as a fraction of its side; 0 if that is empty. */
static inline double sift_flame_share(const struct sift_flame *flame, enum sift_flame_side side,
                                      uint64_t weight)
{
	return weight ? (double)weight / flame->total[side].period : 0;
}
