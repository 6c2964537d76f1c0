/* The bits are those of union perf_mem_data_src. */
#include "decode/tasks/data_source.h"

#define NAMES(...)                \
	(const char *const[])     \
	{                         \
		__VA_ARGS__, NULL \
	}

static void put(struct sift_access_words *w, const char *text)
{
	strncat(w->text, text, sizeof w->text - 1 - strlen(w->text));
}

/* Joins the @names of the bits that are set. @count names precede them; returns how many there are now. */
static unsigned put_bits(struct sift_access_words *w, uint64_t bits, const char *const *names, unsigned count)
{
	for (; *names; names++, bits >>= 1) {
		if (bits & 1) {
			put(w, count++ ? " or " : "");
			put(w, *names);
		}
	}
	return count;
}

/* The name of the lowest bit that is set, or "No". */
static void put_first_bit(struct sift_access_words *w, uint64_t bits, const char *const *names)
{
	if (!put_bits(w, bits & -bits, names, 0))
		put(w, "No");
}

static void put_numbered_level(struct sift_access_words *w, uint64_t source, unsigned number)
{
	static const char *const levels[16] = { [1] = "L1",
		                                "L2",
		                                "L3",
		                                "L4",
		                                "L2 MHB",
		                                "Memory-side Cache",
		                                "Unknown level 7",
		                                "Uncached",
		                                "CXL",
		                                "I/O",
		                                "Any cache",
		                                "LFB/MAB",
		                                "RAM",
		                                "PMEM" };
	static const char *const hops[8] = { NULL, "core, same node ", "node, same socket ",
		                             "socket, same board ", "board " };
	const char *distance = hops[source >> 43 & 7];

	put(w, source >> 37 & 1 ? "Remote " : "");
	put(w, distance ? distance : "");
	put(w, levels[number]);
}

/* Newer kernels give the level a number; older ones, a bit. */
static void put_level(struct sift_access_words *w, uint64_t source)
{
	unsigned bits = source >> 5 & 0x3fff, number = source >> 33 & 15;

	if (number && number != 15) {
		put_numbered_level(w, source, number);
	} else if (!put_bits(w, bits >> 3,
	                     NAMES("L1", "LFB/MAB", "L2", "L3", "Local RAM", "Remote RAM (1 hop)",
	                           "Remote RAM (2 hops)", "Remote Cache (1 hop)", "Remote Cache (2 hops)",
	                           "I/O", "Uncached"),
	                     0)) {
		put(w, "N/A");
		return;
	}
	put(w, bits & 2 ? " hit" : bits & 4 ? " miss" : " ");
}

static void put_snoop(struct sift_access_words *w, uint64_t source)
{
	unsigned count = put_bits(w, source >> 19, NAMES("N/A", "None", "Hit", "Miss", "HitM"), 0);

	if (!put_bits(w, source >> 38, NAMES("Fwd", "Peer"), count))
		put(w, "N/A");
}

static void put_tlb(struct sift_access_words *w, uint64_t bits)
{
	if (!put_bits(w, bits >> 3, NAMES("L1", "L2", "Walker", "Fault"), put_bits(w, bits, NAMES("N/A"), 0)))
		put(w, "N/A");
	put(w, bits & 2 ? " hit" : "");
	put(w, bits & 4 ? " miss" : "");
}

struct sift_access_words sift_data_source_words(uint64_t source, enum sift_access_part part)
{
	static const char *const blocks[] = { "N/A", "Data", "Addr", "Data Addr" };
	struct sift_access_words words = { "" };

	switch (part) {
	case SIFT_ACCESS_OP:
		put_first_bit(&words, source, NAMES("N/A", "LOAD", "STORE", "PFETCH", "EXEC"));
		break;
	case SIFT_ACCESS_LEVEL:
		put_level(&words, source);
		break;
	case SIFT_ACCESS_SNOOP:
		put_snoop(&words, source);
		break;
	case SIFT_ACCESS_TLB:
		put_tlb(&words, source >> 26);
		break;
	case SIFT_ACCESS_LOCKED:
		put_first_bit(&words, source >> 24, NAMES("N/A", "Yes"));
		break;
	default:
		put(&words, blocks[source >> 40 & 1 ? 0 : source >> 41 & 3]);
	}
	return words;
}
