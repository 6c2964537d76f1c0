#include "export/formats/parquet/dictionary.h"

#include <endian.h>

#include "export/formats/parquet/batch.h"
#include "export/formats/parquet/encodings.h"
#include "export/formats/unicode.h"

/* With more, the map would not stay in the cache, and an index would be no shorter than a difference. */
#define MOST_NUMBERS 4096

/* NULL when out of memory. */
static SIFT_COLD const uint32_t *add_number(struct sift_parquet_dictionary *dictionary, uint64_t value)
{
	uint32_t *index = sift_arena_new(&dictionary->arena, *index);

	sift_parquet_put_plain(&dictionary->page, value, sizeof value);
	if (!index || dictionary->page.error || !sift_map_put(&dictionary->numbers, value, index))
		return NULL;
	*index = dictionary->count++;
	return index;
}

int sift_parquet_look_up_numbers(struct sift_parquet_dictionary *dictionary, const uint64_t *values,
                                 size_t count, uint64_t *indexes)
{
	size_t before = dictionary->count, most = sift_min(before + 1 + count / 2, MOST_NUMBERS);

	for (size_t i = 0; i < count; i++) {
		const uint32_t *index = sift_map_get(&dictionary->numbers, values[i]);

		if (!index && dictionary->count == most) {
			dictionary->count = before;
			dictionary->page.len = before * sizeof *values;
			return 0;
		}
		if (!index && !(index = add_number(dictionary, values[i])))
			return -1;
		indexes[i] = *index;
	}
	return 1;
}

/* Its length comes first, and is known only once it has been repaired. */
static bool add_bytes(struct sift_parquet_dictionary *dictionary, struct sift_text bytes, bool is_text)
{
	struct sift_writer *page = &dictionary->page;
	size_t start = page->len;
	uint32_t len = 0;

	sift_put(page, &len, sizeof len);
	if (is_text)
		sift_put_utf8(page, bytes);
	else
		sift_put_text(page, bytes);
	if (page->error)
		return false;
	len = htole32(page->len - start - sizeof len);
	memcpy(page->at + start, &len, sizeof len);
	dictionary->count++;
	return true;
}

int sift_parquet_look_up_bytes(struct sift_parquet_dictionary *dictionary, const char *bytes, bool is_text,
                               const uint64_t *ranges, size_t count, uint64_t *indexes)
{
	for (size_t i = 0; i < count; i++) {
		struct sift_text text = { bytes + sift_range_first(ranges[i]), sift_range_count(ranges[i]) };
		const struct sift_interned *entry = sift_intern(&dictionary->texts, text.at, text.len);

		if (!entry || (entry->id == dictionary->count && !add_bytes(dictionary, text, is_text)))
			return -1;
		indexes[i] = entry->id;
	}
	return 1;
}

static bool precedes(struct sift_text a, struct sift_text b)
{
	int order = memcmp(a.at, b.at, sift_min(a.len, b.len));

	return order ? order < 0 : a.len < b.len;
}

void sift_parquet_dictionary_bounds(const struct sift_parquet_dictionary *dictionary, struct sift_text *least,
                                    struct sift_text *most)
{
	const char *at = dictionary->page.at;

	for (size_t i = 0; i < dictionary->count; i++) {
		struct sift_text text;
		uint32_t len;

		memcpy(&len, at, sizeof len);
		text = (struct sift_text){ at + sizeof len, le32toh(len) };
		if (!i || precedes(text, *least))
			*least = text;
		if (!i || precedes(*most, text))
			*most = text;
		at = text.at + text.len;
	}
}

size_t sift_parquet_dictionary_size(const struct sift_parquet_dictionary *dictionary)
{
	return dictionary->page.cap +
	       2 * (dictionary->arena.block_size + dictionary->texts.arena.block_size) +
	       dictionary->page.len + dictionary->texts.count * sizeof(struct sift_interned) +
	       (dictionary->numbers.cap + dictionary->texts.by_hash.cap) * sizeof(struct sift_map_slot);
}

void sift_parquet_dictionary_free(struct sift_parquet_dictionary *dictionary)
{
	sift_writer_free(&dictionary->page);
	sift_map_free(&dictionary->numbers);
	sift_arena_free(&dictionary->arena);
	sift_intern_free(&dictionary->texts);
	*dictionary = (struct sift_parquet_dictionary){ 0 };
}
