#include "reader/base/layout.h"

#include <stdio.h>

#define TO_THE_END UINT64_MAX

static struct sift_value read_item(struct sift_cursor *c, struct sift_tree *tree,
                                   const struct sift_item *item)
{
	struct sift_bytes bytes;
	uint64_t count;

	switch (item->op) {
	case SIFT_ITEM_UINT:
		return sift_uint(sift_take_uint(c, item->size));
	case SIFT_ITEM_HEX:
		return sift_hex(sift_take_uint(c, item->size));
	case SIFT_ITEM_INT:
		bytes = sift_take(c, item->size);
		return sift_if(bytes.len, sift_int(sift_load_int(bytes.at, bytes.len, c->swap)));
	case SIFT_ITEM_TEXT:
		return sift_text_value(sift_take_text(c, item->size ? item->size : c->left));
	case SIFT_ITEM_STRING:
		return sift_text_value(sift_take_text(c, sift_take_u32(c)));
	default:
		count = item->size ? sift_min(sift_take_uint(c, item->size), TO_THE_END - 1) : TO_THE_END;
		return sift_layout_repeat(c, tree, item->inner, count);
	}
}

void sift_layout_add(struct sift_cursor *c, struct sift_tree *tree, const struct sift_item *layout)
{
	for (const struct sift_item *item = layout; item->op != SIFT_ITEM_END; item++) {
		if (item->op == SIFT_ITEM_OPTIONAL && !c->left)
			return;
		if (item->op == SIFT_ITEM_SKIP)
			sift_take(c, item->size);
		else if (item->op == SIFT_ITEM_CUSTOM)
			item->custom(c, tree);
		else if (item->op != SIFT_ITEM_OPTIONAL)
			sift_tree_add(tree, item->name, read_item(c, tree, item));
	}
}

struct sift_value sift_layout_read(struct sift_cursor *c, struct sift_tree *tree,
                                   const struct sift_item *layout)
{
	size_t begin = sift_tree_begin(tree);

	if (!layout->name && layout->op != SIFT_ITEM_CUSTOM && layout[1].op == SIFT_ITEM_END)
		return read_item(c, tree, layout);
	sift_layout_add(c, tree, layout);
	return sift_tree_object(tree, begin);
}

struct sift_value sift_layout_repeat(struct sift_cursor *c, struct sift_tree *tree,
                                     const struct sift_item *layout, uint64_t count)
{
	size_t begin = sift_tree_begin(tree);
	uint64_t done = 0;

	/* Every layout takes at least a byte, so the bytes bound the loop, whatever the count claims. */
	for (; done < count && c->left; done++)
		sift_tree_add(tree, NULL, sift_layout_read(c, tree, layout));
	if (done < count && count != TO_THE_END)
		c->overrun = true;
	return sift_tree_list(tree, begin);
}

static bool bit_is_set(struct sift_bytes bitmap, size_t word_size, bool swap, size_t bit)
{
	size_t width = 8 * word_size;

	return bit < 8 * bitmap.len &&
	       sift_load_uint(bitmap.at + bit / width * word_size, word_size, swap) >> bit % width & 1;
}

struct sift_value sift_layout_bitmap(struct sift_cursor *c, struct sift_tree *tree, uint64_t words,
                                     size_t word_size)
{
	struct sift_bytes bitmap = sift_take_array(c, words, word_size);
	SIFT_VEC(char) text = { 0 };
	struct sift_value value;

	for (size_t first = 0; first < 8 * bitmap.len; first++) {
		size_t last = first;

		if (!bit_is_set(bitmap, word_size, c->swap, first))
			continue;
		while (bit_is_set(bitmap, word_size, c->swap, last + 1))
			last++;
		if (!sift_vec_reserve(&text, text.len + 48)) {
			tree->failed = true;
			break;
		}
		text.len += sprintf(text.at + text.len, "%s%zu", text.len ? "," : "", first);
		if (last > first)
			text.len += sprintf(text.at + text.len, "-%zu", last);
		first = last;
	}
	value = sift_string(sift_tree_keep(tree, (struct sift_text){ text.at, text.len }));
	sift_vec_free(&text);
	return value;
}
