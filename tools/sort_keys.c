#include "tools/sort_keys.h"

#define SAMPLE_NAMES "comm pid tgid cpu cgroup dso sym srcline symbol tid"
#define BRANCH_NAMES " dso_from symbol_from srcline_from dso_to symbol_to srcline_to mispredict cycles"

/* In the order of the names. */
static const enum sift_key meanings[] = {
	SIFT_KEY_COMM,       SIFT_KEY_THREAD,     SIFT_KEY_PROCESS, SIFT_KEY_CPU,    SIFT_KEY_CGROUP,
	SIFT_KEY_DSO,        SIFT_KEY_SYM,        SIFT_KEY_SRCLINE, SIFT_KEY_SYM,    SIFT_KEY_THREAD,
	SIFT_KEY_DSO,        SIFT_KEY_SYM,        SIFT_KEY_SRCLINE, SIFT_KEY_DSO_TO, SIFT_KEY_SYM_TO,
	SIFT_KEY_SRCLINE_TO, SIFT_KEY_MISPREDICT, SIFT_KEY_CYCLES,
};

int sift_sort_keys_parse(struct sift_key_columns *columns, const struct sift_values *values,
                         const char *otherwise, struct sift_error *err)
{
	const char *given = values->all.len ? values->all.at[values->all.len - 1] : NULL;
	/* As in perf, a leading + adds to the usual keys. */
	struct sift_items items = { values, .rest = sift_text_of(!given || *given == '+' ? otherwise : "") };
	int bits = 0;

	for (struct sift_text item; sift_items_next(&items, &item);) {
		int index;

		sift_text_skip(&item, "+");
		index = sift_choose("sort", item,
		                    columns->of_branches ? SAMPLE_NAMES BRANCH_NAMES : SAMPLE_NAMES, err);
		if (index < 0)
			return -1;
		if (!(bits >> meanings[index] & 1))
			columns->keys[columns->count++] = meanings[index];
		bits |= 1 << meanings[index];
	}
	return bits;
}
