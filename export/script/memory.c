/* The parts of a line that tell of a memory access. The bits are those of union perf_mem_data_src. */
#include "export/script/line.h"

/* perf cuts the description to this. */
#define MOST_WIDTH 99

/* Every part of it says "not available". */
#define NO_SOURCE UINT64_C(0x1e05080021)

#define NAMES(...)                \
	(const char *const[])     \
	{                         \
		__VA_ARGS__, NULL \
	}

/* Joins the @names of the bits that are set. @count names precede them; returns how many there are now. */
static unsigned put_bits(struct sift_writer *w, uint64_t bits, const char *const *names, unsigned count)
{
	for (; *names; names++, bits >>= 1) {
		if (bits & 1) {
			sift_put_string(w, count++ ? " or " : "");
			sift_put_string(w, *names);
		}
	}
	return count;
}

/* The name of the lowest bit that is set, or "No". */
static void put_first_bit(struct sift_writer *w, uint64_t bits, const char *const *names)
{
	if (!put_bits(w, bits & -bits, names, 0))
		sift_put_string(w, "No");
}

static void put_numbered_level(struct sift_writer *w, uint64_t source, unsigned number)
{
	static const char *const levels[16] = { [1] = "L1",
		                                "L2",
		                                "L3",
		                                "L4",
		                                "L2 MHB",
		                                "Memory-side Cache",
		                                [8] = "Uncached",
		                                "CXL",
		                                "I/O",
		                                "Any cache",
		                                "LFB/MAB",
		                                "RAM",
		                                "PMEM" };
	static const char *const hops[8] = { NULL, "core, same node ", "node, same socket ",
		                             "socket, same board ", "board " };
	const char *distance = hops[source >> 43 & 7];

	sift_put_string(w, source >> 37 & 1 ? "Remote " : "");
	sift_put_string(w, distance ? distance : "");
	if (levels[number])
		sift_put_string(w, levels[number]);
	else
		sift_putf(w, "Unknown level %u", number);
}

/* Newer kernels give the level a number; older ones, a bit. */
static void put_level(struct sift_writer *w, uint64_t source)
{
	unsigned bits = source >> 5 & 0x3fff, number = source >> 33 & 15;

	if (number && number != 15) {
		put_numbered_level(w, source, number);
	} else if (!put_bits(w, bits >> 3,
	                     NAMES("L1", "LFB/MAB", "L2", "L3", "Local RAM", "Remote RAM (1 hop)",
	                           "Remote RAM (2 hops)", "Remote Cache (1 hop)", "Remote Cache (2 hops)",
	                           "I/O", "Uncached"),
	                     0)) {
		sift_put_string(w, "N/A");
		return;
	}
	sift_put_string(w, bits & 2 ? " hit" : bits & 4 ? " miss" : " ");
}

static void put_snoop(struct sift_writer *w, uint64_t source)
{
	unsigned count = put_bits(w, source >> 19, NAMES("N/A", "None", "Hit", "Miss", "HitM"), 0);

	if (!put_bits(w, source >> 38, NAMES("Fwd", "Peer"), count))
		sift_put_string(w, "N/A");
}

static void put_tlb(struct sift_writer *w, uint64_t bits)
{
	if (!put_bits(w, bits >> 3, NAMES("L1", "L2", "Walker", "Fault"), put_bits(w, bits, NAMES("N/A"), 0)))
		sift_put_string(w, "N/A");
	sift_put_string(w, bits & 2 ? " hit" : "");
	sift_put_string(w, bits & 4 ? " miss" : "");
}

static void put_source(struct sift_writer *w, uint64_t source)
{
	static const char *const blocks[] = { " N/A", " Data", " Addr", " Data Addr" };

	sift_put_hex(w, source, 16, ' ');
	sift_put_string(w, " |OP ");
	put_first_bit(w, source, NAMES("N/A", "LOAD", "STORE", "PFETCH", "EXEC"));
	sift_put_string(w, "|LVL ");
	put_level(w, source);
	sift_put_string(w, "|SNP ");
	put_snoop(w, source);
	sift_put_string(w, "|TLB ");
	put_tlb(w, source >> 26);
	sift_put_string(w, "|LCK ");
	put_first_bit(w, source >> 24, NAMES("N/A", "Yes"));
	sift_put_string(w, "|BLK ");
	sift_put_string(w, blocks[source >> 40 & 1 ? 0 : source >> 41 & 3]);
}

/* It is padded to the longest so far, which therefore belongs to the key. */
SIFT_PART(sift_part_data_src)
{
	struct sift_page *page = &script->page;
	bool recorded = hit->attr->sample_type & SIFT_SAMPLE_DATA_SRC;
	struct sift_page_key key = { &script->data_src_width,
		                     recorded ? hit->event->sample.data_src : NO_SOURCE,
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
