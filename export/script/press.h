/*
 * Finishes the output of `script` on a thread of its own. Lines are put to `text` without the frames of their
 * stacks, which are most of the work; the thread sets those in their places, and writes the result.
 */
#pragma once

#include <pthread.h>

#include "decode/stack.h"
#include "export/script/fields.h"
#include "export/script/page.h"

/* So many are filled only while the kernel lists its symbols, or when the reader of the output is slow. */
#define SIFT_PRESS_BATCHES 24
#define SIFT_PRESS_FRAMES 4096
#define SIFT_PRESS_TEXT (128 * SIFT_KIB)

/* A frame that shows no source. Once its batch is released, nothing that it points to changes. */
struct sift_press_frame {
	uint32_t at; /* where it belongs in the text */
	enum __attribute__((packed)) sift_press_kind {
		SIFT_PRESS_KEPT,
		SIFT_PRESS_NAMED, /* this and the next are what is left of a fleeting location */
		SIFT_PRESS_UNNAMED,
	} kind;
	bool shows_symbol, shows_offset, shows_dso;
	uint64_t ip, offset;
	const void *place; /* by kind: the location, its symbol, or its dso if any */
};

struct sift_press_batch {
	struct sift_writer text;
	SIFT_VEC(struct sift_press_frame) frames;
};

struct sift_press {
	struct sift_press_batch open; /* that is being filled */
	struct sift_press_batch batches[SIFT_PRESS_BATCHES];
	struct sift_resolver *resolver;
	uint64_t sent, reused; /* batches so far */

	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	uint64_t released, printed; /* likewise; these and the next two are under the lock */
	bool stopping, failed;
	struct sift_page page; /* the thread's */
};

/*
 * Takes over the writer of @page, and gives the page another. Lets @resolver make promises, and holds
 * batches back while it owes any. Leaves NULL in @started if the system has no thread to give. Returns 0 or
 * -1.
 */
int sift_press_start(struct sift_press **started, struct sift_page *page, struct sift_resolver *resolver,
                     struct sift_error *err);
/* Hands the open batch to the thread. Returns 0, or -1 if output has been dropped. */
int sift_press_send(struct sift_press *press, struct sift_error *err);
/* Prints all that is left, and gives @page its writer back, with any failure in it. NULL is fine. */
void sift_press_stop(struct sift_press *press, struct sift_page *page);

/* Puts a line for @frame after the text so far. False when out of memory. */
static inline bool sift_press_add(struct sift_press *press, uint64_t fields,
                                  const struct sift_stack_frame *frame)
{
	struct sift_press_batch *open = &press->open;
	const struct sift_location *location = frame->location;
	bool fleeting = location->index == SIFT_FLEETING;
	const void *rest = location->symbol ? (const void *)location->symbol : location->dso;

	if (!sift_vec_reserve(&open->frames, open->frames.len + 1))
		return false;
	open->frames.at[open->frames.len++] = (struct sift_press_frame){
		.at = open->text.len,
		.kind = !fleeting          ? SIFT_PRESS_KEPT
		        : location->symbol ? SIFT_PRESS_NAMED
		                           : SIFT_PRESS_UNNAMED,
		.shows_symbol = fields & SIFT_F(SYM),
		.shows_offset = fields & SIFT_F(SYMOFF),
		.shows_dso = fields & SIFT_F(DSO),
		.ip = frame->ip,
		.offset = location->offset,
		.place = fleeting ? rest : location,
	};
	return true;
}

/* Call it between lines. Returns as sift_press_send(). */
static inline int sift_press_turn(struct sift_press *press, struct sift_error *err)
{
	return press->open.frames.len < SIFT_PRESS_FRAMES && press->open.text.len < SIFT_PRESS_TEXT
	               ? 0
	               : sift_press_send(press, err);
}
