/*
 * Where the lines of `script` go. Most of a line has been seen before (a task, a frame, a state), so a page
 * remembers recent pieces of text by what they were made from, in a fixed amount of memory:
 *
 *	if (!sift_page_recall(page, key)) {
 *		sift_put_string(&page->draft, ...);
 *		sift_page_learn(page, key);
 *	}
 */
#pragma once

#include "export/formats/writer.h"

#define SIFT_PAGE_SLOT_BITS 12
/* Text is copied in whole chunks of this size, which is quicker than by its exact length. */
#define SIFT_CHUNK 32

/* All that a piece of text depends on. Its owner is never NULL, and keeps users' keys apart. */
struct sift_page_key {
	const void *owner;
	uint64_t a, b;
	uint32_t c;
};

struct sift_page_slot {
	const void *owner;
	uint64_t a, b;
	uint32_t c, len;
	char text[7 * SIFT_CHUNK];
};

struct sift_page {
	struct sift_writer *out;
	bool is_terminal;
	struct sift_writer draft;
	struct sift_page_slot *slots;
};

/* False when out of memory. Later failures stick in @out. */
bool sift_page_init(struct sift_page *page, struct sift_writer *out, bool is_terminal);
void sift_page_free(struct sift_page *page);

/* @len is at most SIFT_WRITER_ROOM, and @text is padded to a whole number of chunks, at least one. */
static inline void sift_put_chunks(struct sift_writer *w, const char *text, size_t len)
{
	char *room = sift_writer_room(w);

	w->len += len;
	memcpy(room, text, SIFT_CHUNK);
	for (size_t at = SIFT_CHUNK; at < len; at += SIFT_CHUNK) {
		memcpy(room + at, text + at, SIFT_CHUNK);
		/* Or else the compiler turns the loop back into one slow copy. */
		__asm__("" : "+r"(at));
	}
}

static inline struct sift_page_slot *sift_page_slot(const struct sift_page *page, struct sift_page_key key)
{
	uint64_t hash = ((uintptr_t)key.owner + (key.a << 7) + key.b) * UINT64_C(0x9e3779b97f4a7c15);

	return &page->slots[((hash >> (64 - SIFT_PAGE_SLOT_BITS)) ^ key.c) % (1 << SIFT_PAGE_SLOT_BITS)];
}

/* Puts the text for @key, if it is remembered. */
static inline bool sift_page_recall(struct sift_page *page, struct sift_page_key key)
{
	const struct sift_page_slot *slot = sift_page_slot(page, key);

	if (sift_unlikely(slot->owner != key.owner || slot->a != key.a || slot->b != key.b ||
	                  slot->c != key.c))
		return false;
	sift_put_chunks(page->out, slot->text, slot->len);
	return true;
}

/* Puts the draft, remembers it for @key, and empties it. */
void sift_page_learn(struct sift_page *page, struct sift_page_key key);

/*
 * Puts text from a recording to @w, with control characters escaped. Bytes that are merely not UTF-8 are
 * escaped only for a terminal: a program that reads the lines gets them as perf gives them.
 */
void sift_page_name(const struct sift_page *page, struct sift_writer *w, struct sift_text name);
/* The same, with spaces before it to make @width bytes. */
void sift_page_padded_name(const struct sift_page *page, struct sift_writer *w, struct sift_text name,
                           size_t width);
