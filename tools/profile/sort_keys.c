#include "tools/profile/sort_keys.h"

#include <stdio.h>

#include "tools/cli/numbers.h"

/* False if @word names none. */
static bool add_figure(struct sift_sort_keys *keys, struct sift_text word)
{
	static const struct {
		const char *name;
		enum sift_figure figure;
	} names[] = { { "overhead_children", SIFT_FIGURE_CHILDREN },
		      { "latency", SIFT_FIGURE_SELF },
		      { "overhead", SIFT_FIGURE_CPU },
		      { "sample", SIFT_FIGURE_SAMPLES },
		      { "period", SIFT_FIGURE_PERIOD } };

	for (size_t i = 0; keys->of_report && i < SIFT_COUNT(names); i++) {
		if (sift_text_is_any_case(word, names[i].name)) {
			keys->figures |= 1U << names[i].figure;
			keys->names_latency |= names[i].figure == SIFT_FIGURE_SELF;
			return true;
		}
	}
	return false;
}

static bool is_offered(const struct sift_sort_keys *keys, const struct sift_key *key)
{
	return (!key->needs_branches || keys->columns->of_branches) &&
	       (!key->reads.access || keys->of_memory) &&
	       (!(key->reads.context & SIFT_BY_PARALLELISM) || keys->of_report);
}

/* NULL if @word names none. */
static const struct sift_key *choose(const struct sift_sort_keys *keys, const char *option,
                                     struct sift_text word, struct sift_error *err)
{
	const struct sift_key *meanings[3 * SIFT_KEYS];
	char choices[SIFT_COUNT(meanings) * 20];
	int count = 0, len = 0, index;

	for (const struct sift_key *key = sift_keys; key < sift_keys + SIFT_KEYS; key++) {
		const char *names[] = { key->name, key->alias,
			                keys->columns->of_branches ? key->branch_alias : NULL };

		if (keys->of_report && key->reads.access && !keys->of_memory &&
		    sift_text_is_any_case(word, key->name)) {
			sift_error_set(err, SIFT_USAGE, "the key %s is of memory accesses; add --mem-mode",
			               key->name);
			return NULL;
		}
		for (size_t i = 0; i < SIFT_COUNT(names); i++) {
			if (!names[i] || !is_offered(keys, key))
				continue;
			len += snprintf(choices + len, sizeof choices - len, " %.18s", names[i]);
			meanings[count++] = key;
		}
	}
	index = sift_choose(option, word, choices + 1, err);
	return index < 0 ? NULL : meanings[index];
}

int sift_sort_keys_add(struct sift_sort_keys *keys, const char *option, struct sift_text list,
                       struct sift_error *err)
{
	struct sift_key_columns *columns = keys->columns;

	sift_text_skip(&list, "+");
	do {
		struct sift_text word = sift_text_trim(sift_text_split(&list, ','));
		const struct sift_key *key;
		size_t at = 0;

		if (add_figure(keys, word))
			continue;
		if (!(key = choose(keys, option, word, err)))
			return -1;
		while (at < columns->count && columns->keys[at] != key)
			at++;
		if (at == columns->count)
			columns->keys[columns->count++] = key;
	} while (list.len);
	return 0;
}

struct sift_grouping sift_sort_keys_grouping(const struct sift_key_columns *columns)
{
	struct sift_grouping by = { 0 };

	for (size_t i = 0; i < columns->count; i++)
		sift_grouping_add(&by, columns->keys[i]->reads);
	return by;
}
