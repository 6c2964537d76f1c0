#include "export/formats/page.h"

#include <errno.h>

#include "export/formats/digits.h"
#include "export/formats/unicode.h"
#include "reader/base/alloc.h"

bool sift_page_init(struct sift_page *page, struct sift_writer *out, bool is_terminal)
{
	*page = (struct sift_page){ .out = out, .is_terminal = is_terminal };
	page->slots = sift_zalloc(1 << SIFT_PAGE_SLOT_BITS, sizeof *page->slots);
	return page->slots;
}

void sift_page_free(struct sift_page *page)
{
	sift_writer_free(&page->draft);
	sift_free(page->slots);
}

void sift_page_learn(struct sift_page *page, struct sift_page_key key)
{
	struct sift_text text = sift_writer_text(&page->draft);
	struct sift_page_slot *slot = sift_page_slot(page, key);

	if (page->draft.error && !page->out->error)
		page->out->error = ENOMEM;
	sift_put_text(page->out, text);
	if (text.len <= sizeof slot->text) {
		if (slot->owner)
			*sift_page_second_slot(page, slot) = *slot;
		slot->owner = key.owner;
		slot->a = key.a;
		slot->b = key.b;
		slot->c = key.c;
		slot->len = text.len;
		memcpy(slot->text, text.at, text.len);
	}
	page->draft.len = 0;
}

static bool is_plain_ascii(struct sift_text text)
{
	uint64_t word, odd = 0;
	size_t at = 0;

	for (; at + sizeof word <= text.len; at += sizeof word) {
		memcpy(&word, text.at + at, sizeof word);
		odd |= word | (word - SIFT_EACH_BYTE(' ')) | (word + SIFT_EACH_BYTE(1));
	}
	for (; at < text.len; at++)
		odd |= (uint8_t)(text.at[at] - ' ') > '~' - ' ' ? 0x80 : 0;
	return !(odd & SIFT_EACH_BYTE(0x80));
}

void sift_page_name(const struct sift_page *page, struct sift_writer *w, struct sift_text name)
{
	if (is_plain_ascii(name)) {
		sift_put_text(w, name);
		return;
	}
	while (name.len) {
		uint32_t code;
		size_t len = sift_utf8_decode(name, &code);
		struct sift_text one = { name.at, sift_max(len, 1) };

		if (len || page->is_terminal)
			sift_put_printable(w, one);
		else
			sift_put_text(w, one);
		name = (struct sift_text){ name.at + one.len, name.len - one.len };
	}
}

void sift_page_padded_name(const struct sift_page *page, struct sift_writer *w, struct sift_text name,
                           size_t width)
{
	sift_put_repeat(w, ' ', width - sift_min(width, name.len));
	sift_page_name(page, w, name);
}
