/*
 * Binary layouts written as data. Header features and the rarer records are described once, in a line or two,
 * and decoded into values that any output format can show.
 */
#pragma once

#include "reader/base/cursor.h"
#include "reader/base/tree.h"

enum sift_item_op {
	SIFT_ITEM_END,
	SIFT_ITEM_UINT,
	SIFT_ITEM_INT,
	SIFT_ITEM_HEX,
	SIFT_ITEM_TEXT,     /* padded with NULs to `size`, or to the end if that is 0 */
	SIFT_ITEM_STRING,   /* a u32 size, then text padded to it */
	SIFT_ITEM_SKIP,     /* `size` bytes of padding */
	SIFT_ITEM_LIST,     /* a count of `size` bytes, then that many of `inner`; with size 0, to the end */
	SIFT_ITEM_OPTIONAL, /* older writers stop here */
	SIFT_ITEM_CUSTOM,
};

struct sift_item {
	const char *name;
	enum sift_item_op op;
	unsigned size;
	const struct sift_item *inner;
	/* Takes bytes, and adds any number of members to the object being built. */
	void (*custom)(struct sift_cursor *c, struct sift_tree *tree);
};

/* clang-format off */
#define SIFT_LAYOUT(...) (const struct sift_item[]){ __VA_ARGS__, { .op = SIFT_ITEM_END } }
#define SIFT_ITEM(name_, op_, size_) { .name = (name_), .op = SIFT_ITEM_##op_, .size = (size_) }
#define ITEM_U8(name)		SIFT_ITEM(name, UINT, 1)
#define ITEM_U16(name)		SIFT_ITEM(name, UINT, 2)
#define ITEM_U32(name)		SIFT_ITEM(name, UINT, 4)
#define ITEM_U64(name)		SIFT_ITEM(name, UINT, 8)
#define ITEM_S32(name)		SIFT_ITEM(name, INT, 4)
#define ITEM_S64(name)		SIFT_ITEM(name, INT, 8)
#define ITEM_HEX(name, size)	SIFT_ITEM(name, HEX, size)
#define ITEM_TEXT(name, size)	SIFT_ITEM(name, TEXT, size)
#define ITEM_STRING(name)	SIFT_ITEM(name, STRING, 0)
#define ITEM_SKIP(size)		SIFT_ITEM(NULL, SKIP, size)
#define ITEM_OPTIONAL		SIFT_ITEM(NULL, OPTIONAL, 0)
#define ITEM_CUSTOM(function)	{ .op = SIFT_ITEM_CUSTOM, .custom = (function) }
#define ITEM_LIST(name_, count_size, ...) \
	{ .name = (name_), .op = SIFT_ITEM_LIST, .size = (count_size), .inner = SIFT_LAYOUT(__VA_ARGS__) }
/* clang-format on */

/* Adds the items of @layout to the object being built. Text is borrowed from the cursor's bytes. */
void sift_layout_add(struct sift_cursor *c, struct sift_tree *tree, const struct sift_item *layout);
/* The items of @layout as an object; or, if it is one item with no name, that item's value. */
struct sift_value sift_layout_read(struct sift_cursor *c, struct sift_tree *tree,
                                   const struct sift_item *layout);
/* A list of @count such values. It stops, and the cursor overruns, where the bytes do. */
struct sift_value sift_layout_repeat(struct sift_cursor *c, struct sift_tree *tree,
                                     const struct sift_item *layout, uint64_t count);

/* The numbers of the bits set in a bitmap of @word_size-byte words, as text such as "0-3,8". */
struct sift_value sift_layout_bitmap(struct sift_cursor *c, struct sift_tree *tree, uint64_t words,
                                     size_t word_size);
