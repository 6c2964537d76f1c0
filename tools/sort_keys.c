#include "tools/sort_keys.h"

#include <stdio.h>

/* NULL if @word names none. */
static const struct sift_key *choose(struct sift_text word, bool of_branches, struct sift_error *err)
{
	const struct sift_key *meanings[3 * SIFT_KEYS];
	char choices[SIFT_COUNT(meanings) * 16];
	int count = 0, len = 0, index;

	for (const struct sift_key *key = sift_keys; key < sift_keys + SIFT_KEYS; key++) {
		const char *names[] = { key->name, key->alias, of_branches ? key->branch_alias : NULL };

		for (size_t i = 0; i < SIFT_COUNT(names); i++) {
			if (!names[i] || (key->needs_branches && !of_branches))
				continue;
			len += snprintf(choices + len, sizeof choices - len, " %.14s", names[i]);
			meanings[count++] = key;
		}
	}
	index = sift_choose("sort", word, choices + 1, err);
	return index < 0 ? NULL : meanings[index];
}

int sift_sort_keys_parse(struct sift_key_columns *columns, struct sift_grouping *by,
                         const struct sift_values *values, const char *otherwise, struct sift_error *err)
{
	const char *given = values->all.len ? values->all.at[values->all.len - 1] : NULL;
	/* As in perf, a leading + adds to the usual keys. */
	struct sift_items items = { values, .rest = sift_text_of(!given || *given == '+' ? otherwise : "") };
	bool is_chosen[SIFT_KEYS] = { 0 };

	for (struct sift_text item; sift_items_next(&items, &item);) {
		const struct sift_key *key;

		sift_text_skip(&item, "+");
		if (!(key = choose(item, columns->of_branches, err)))
			return -1;
		if (!is_chosen[key - sift_keys])
			columns->keys[columns->count++] = key;
		is_chosen[key - sift_keys] = true;
		sift_grouping_add(by, key->reads);
	}
	return 0;
}
