/* The parts of a line that tell of a memory access. */
#include "decode/tasks/data_source.h"
#include "export/script/line.h"

/* perf cuts the description to this. */
#define MOST_WIDTH 99

static void put_source(struct sift_writer *w, uint64_t source)
{
	static const char *const leads[SIFT_ACCESS_PARTS] = { " |OP ", "|LVL ", "|SNP ",
		                                              "|TLB ", "|LCK ", "|BLK  " };

	sift_put_hex(w, source, 16, ' ');
	for (int part = 0; part < SIFT_ACCESS_PARTS; part++)
		sift_putf(w, "%s%s", leads[part], sift_data_source_words(source, part).text);
}

/* It is padded to the longest so far, which therefore belongs to the key. */
SIFT_PART(sift_part_data_src)
{
	struct sift_page *page = &script->page;
	bool recorded = hit->attr->sample_type & SIFT_SAMPLE_DATA_SRC;
	struct sift_page_key key = { &script->data_src_width,
		                     recorded ? hit->event->sample.data_src : SIFT_NO_DATA_SOURCE,
		                     script->data_src_width, 0 };

	if (sift_page_recall(page, key))
		return 0;
	put_source(&page->draft, key.a);
	page->draft.len = sift_min(page->draft.len, MOST_WIDTH);
	script->data_src_width = sift_max(script->data_src_width, page->draft.len);
	sift_put_repeat(&page->draft, ' ', script->data_src_width - page->draft.len);
	sift_page_learn(page, key);
	return 0;
}

SIFT_PART(sift_part_phys_addr)
{
	sift_put_hex(script->page.out, hit->event->sample.phys_addr, 16, ' ');
	return 0;
}

static int put_page_size(struct sift_writer *w, uint64_t size)
{
	const char *unit = "BKMG";

	if (!size) {
		sift_put_string(w, " N/A");
		return 0;
	}
	for (; size >= 2 * SIFT_KIB && unit[1]; unit++)
		size /= SIFT_KIB;
	sift_put_char(w, ' ');
	sift_put_uint(w, size);
	sift_put_char(w, *unit);
	return 0;
}

SIFT_PART(sift_part_data_page_size)
{
	return put_page_size(script->page.out, hit->event->sample.data_page_size);
}

SIFT_PART(sift_part_code_page_size)
{
	return put_page_size(script->page.out, hit->event->sample.code_page_size);
}
