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
#define SIFT_CHUNK ((size_t)32)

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
	char text[5 * SIFT_CHUNK];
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

static inline struct sift_page_slot *sift_page_slot(const struct sift_page *page, struct sift_page_key key)
{
	uint64_t hash = ((uintptr_t)key.owner + key.a * 129 + key.b) * UINT64_C(0x9e3779b97f4a7c15);

	return &page->slots[((hash >> (64 - SIFT_PAGE_SLOT_BITS)) ^ key.c) % (1 << SIFT_PAGE_SLOT_BITS)];
}

/* Where a slot's text goes when another takes its place, so that two common keys do not drive each other out.
 */
static inline struct sift_page_slot *sift_page_second_slot(const struct sift_page *page,
                                                           const struct sift_page_slot *slot)
{
	return &page->slots[(slot - page->slots) ^ 1 << (SIFT_PAGE_SLOT_BITS - 1)];
}

static inline bool sift_page_holds(const struct sift_page_slot *slot, struct sift_page_key key)
{
	return slot->owner == key.owner && slot->a == key.a && slot->b == key.b && slot->c == key.c;
}

/* Writes the text for @key at @at, where there must be room for a slot's. Returns its end, or NULL. */
static inline char *sift_page_copy(const struct sift_page *page, struct sift_page_key key, char *at)
{
	const struct sift_page_slot *slot = sift_page_slot(page, key);
	size_t len;

	if (sift_unlikely(!sift_page_holds(slot, key)) &&
	    !sift_page_holds(slot = sift_page_second_slot(page, slot), key))
		return NULL;
	len = slot->len;
	memcpy(at, slot->text, SIFT_CHUNK);
	if (len > SIFT_CHUNK)
		memcpy(at + SIFT_CHUNK, slot->text + SIFT_CHUNK, SIFT_CHUNK);
	if (len > 2 * SIFT_CHUNK)
		memcpy(at + 2 * SIFT_CHUNK, slot->text + 2 * SIFT_CHUNK, sizeof slot->text - 2 * SIFT_CHUNK);
	return at + len;
}

/* Puts the text for @key, if it is remembered. */
static inline bool sift_page_recall(struct sift_page *page, struct sift_page_key key)
{
	char *end = sift_page_copy(page, key, sift_writer_room(page->out));

	if (end)
		sift_writer_done(page->out, end);
	return end;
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
