#include "reader/header/command_line.h"

#include <ctype.h>

#define LEAST_PAGE_SIZE (4 * SIFT_KIB)
#define PERF_RING_SIZE (512 * SIFT_KIB)
#define LARGEST_RING_SIZE (UINT64_C(1) << 40)

/* The words before any "--". */
static struct sift_value recorder_words(const struct sift_header *header)
{
	struct sift_value words = sift_header_feature(header, SIFT_FEATURE_CMDLINE);
	uint32_t count = 0;

	while (words.kind == SIFT_LIST && count < words.len &&
	       !sift_text_is(sift_value_text(words.items[count]), "--"))
		count++;
	return sift_list(words.items, count);
}

/*
 * Whether *@word is an option that takes a number: @letter, perhaps behind other letters, or a long name that
 * begins with @name. Leaves what the word has of the value.
 */
static bool skip_option(struct sift_text *word, char letter, const char *name)
{
	char last = 0;

	if (sift_text_skip(word, name)) {
		sift_text_split(word, '=');
		return true;
	}
	if (!sift_text_skip(word, "-"))
		return false;
	for (; word->len && isalpha((unsigned char)*word->at); word->len--)
		last = *word->at++;
	return last == letter;
}

/* perf takes pages, or a size with its unit, and rounds up to a power of two. 0 if it is neither. */
static uint64_t parse_ring_size(struct sift_text text)
{
	static const char units[] = "BKMG";
	uint64_t count, size = LEAST_PAGE_SIZE;
	const char *unit;

	if (!sift_text_number(&text, 10, &count) || count > UINT32_MAX)
		return 0;
	unit = text.len && *text.at ? strchr(units, toupper((unsigned char)*text.at)) : NULL;
	count = unit ? count << 10 * (unit - units) : count * LEAST_PAGE_SIZE;
	while (size < sift_min(count, LARGEST_RING_SIZE))
		size *= 2;
	return size;
}

uint64_t sift_recorded_ring_size(const struct sift_header *header)
{
	struct sift_value words = recorder_words(header);
	uint64_t least = 0;
	bool overwrites = false;

	for (uint32_t i = 0; i < words.len; i++) {
		struct sift_text word = sift_value_text(words.items[i]);
		uint64_t size;

		overwrites |= sift_text_contains(word, "overwrite");
		if (!skip_option(&word, 'm', "--mmap-p"))
			continue;
		size = parse_ring_size(word.len || i + 1 == words.len ? word
		                                                      : sift_value_text(words.items[i + 1]));
		if (size && (!least || size < least))
			least = size;
	}
	if (least)
		return least;
	/* A line that does not ask for overwriting is not the one that made such rings. */
	return overwrites ? PERF_RING_SIZE : LEAST_PAGE_SIZE;
}

bool sift_recorded_per_thread(const struct sift_header *header)
{
	struct sift_value words = recorder_words(header);

	for (uint32_t i = 0; i < words.len; i++)
		if (sift_text_is(sift_value_text(words.items[i]), "--per-thread"))
			return true;
	return false;
}

bool sift_recorded_derived_chains(const struct sift_header *header)
{
	static const char *const signs[] = { "simpleperf", "hiperf", "=dwarf",
		                             "intel_pt",   "cs_etm", "--itrace" };
	struct sift_value words = recorder_words(header);

	for (uint32_t i = 0; i < words.len; i++) {
		struct sift_text word = sift_value_text(words.items[i]);

		for (size_t k = 0; k < SIFT_COUNT(signs); k++)
			if (sift_text_contains(word, signs[k]))
				return true;
		if (sift_text_is(sift_text_split(&word, ','), "dwarf"))
			return true;
	}
	return header->aux.present;
}

bool sift_recorded_on_some_cpus(const struct sift_header *header, const struct sift_attr *attr)
{
	struct sift_value words = recorder_words(header);

	/* The option alone proves nothing: it may list all CPUs, or be the workload's. */
	if (attr->counters >= sift_member(sift_header_feature(header, SIFT_FEATURE_NRCPUS), "online").u)
		return false;
	for (uint32_t i = 0; i < words.len; i++) {
		struct sift_text word = sift_value_text(words.items[i]);

		if (skip_option(&word, 'C', "--cpu"))
			return true;
	}
	return false;
}
