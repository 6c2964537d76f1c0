/* A stripped program has an entry for nearly every address, and qsort() would keep the browser waiting. */
#include "decode/profile/profile.h"

#define DIGIT_BITS 11
#define DIGITS (1 << DIGIT_BITS)

/* Least significant first. */
enum {
	BY_SELF,
	BY_WEIGHT,
	BY_EVENT,
	KEYS
};

struct ranked {
	uint64_t key;
	struct sift_entry *entry;
};

static uint64_t key_of(const struct sift_profile *profile, const struct sift_entry *entry, int key)
{
	if (key == BY_EVENT)
		return entry->context->attr->index;
	return key == BY_SELF ? entry->self.period : ~sift_entry_weight(profile, entry).period;
}

/* One stable pass of a radix sort. */
static void sort_by_digit(const struct ranked *from, struct ranked *to, size_t count, unsigned shift)
{
	uint32_t starts[DIGITS + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		starts[(from[i].key >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
}

bool sift_rank_entries(struct sift_profile *profile)
{
	size_t count = profile->entries.len;
	struct ranked *room = sift_alloc(2 * count + 1, sizeof *room), *sorted = room, *spare;

	if (!room)
		return false;
	spare = room + count;
	for (size_t i = 0; i < count; i++)
		sorted[i].entry = profile->entries.at[i];
	for (int key = profile->options.children ? BY_SELF : BY_WEIGHT; key < KEYS; key++) {
		uint64_t varying = 0;

		if (key == BY_EVENT && profile->events.len == 1)
			break;
		for (size_t i = 0; i < count; i++) {
			sorted[i].key = key_of(profile, sorted[i].entry, key);
			varying |= sorted[i].key ^ sorted[0].key;
		}
		while (varying) {
			unsigned shift = __builtin_ctzll(varying);
			struct ranked *from = sorted;

			sort_by_digit(from, spare, count, shift);
			sorted = spare;
			spare = from;
			varying &= ~((uint64_t)(DIGITS - 1) << shift);
		}
	}
	for (size_t i = 0; i < count; i++)
		profile->entries.at[i] = sorted[i].entry;
	sift_free(room);
	return true;
}
