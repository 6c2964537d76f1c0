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
#define SIFT_PRESS_BATCHES 80
#define SIFT_PRESS_FRAMES 2048
#define SIFT_PRESS_TEXT (128 * SIFT_KIB)

/* A frame that shows no source. Once its batch is released, nothing that it points to changes. */
struct sift_press_frame {
	uint32_t at; /* where it belongs in the text */
	bool is_kept, shows_symbol, shows_offset, shows_dso;
	uint64_t ip;
	const struct sift_symbol *symbol; /* as far as it was known */
	union {
		const struct sift_location *kept;
		const struct sift_dso *dso; /* of a location that was fleeting */
	};
	uint64_t offset; /* likewise */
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
	struct sift_press_frame *row;

	if (!sift_vec_reserve(&open->frames, open->frames.len + 1))
		return false;
	row = &open->frames.at[open->frames.len++];
	row->at = open->text.len;
	row->shows_symbol = fields & SIFT_F(SYM);
	row->shows_offset = fields & SIFT_F(SYMOFF);
	row->shows_dso = fields & SIFT_F(DSO);
	row->ip = frame->ip;
	row->symbol = frame->symbol;
	row->offset = frame->location->offset;
	row->is_kept = frame->location->index != SIFT_FLEETING;
	if (row->is_kept)
		row->kept = frame->location;
	else
		row->dso = frame->location->dso;
	return true;
}

/* Call it between lines. Returns as sift_press_send(). */
static inline int sift_press_turn(struct sift_press *press, struct sift_error *err)
{
	return press->open.frames.len < SIFT_PRESS_FRAMES && press->open.text.len < SIFT_PRESS_TEXT
	               ? 0
	               : sift_press_send(press, err);
}
