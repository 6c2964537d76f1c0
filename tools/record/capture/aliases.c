#include "tools/record/capture/aliases.h"

#include <unistd.h>

/* The fields of a sample that come before its counts. Each is one word. */
#define BEFORE_COUNTS                                                                                      \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | \
	 PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

struct alias {
	uint64_t id;
	uint64_t base; /* what was counted under that id before; readers take the counts of :S for running
	                  totals */
	const struct perf_event_attr *attr;
};

/* The kernel has broken up its group, so it is read alone. */
static uint64_t last_count(const struct sift_counter_fd *ended, const struct perf_event_attr *attr)
{
	uint64_t words[3];

	if (read(ended->fd, words, sizeof words) <= 0)
		return 0;
	return attr->read_format & PERF_FORMAT_GROUP ? words[1] : words[0];
}

bool sift_aliases_add(struct sift_aliases *aliases, const struct sift_counter_set *counters,
                      const struct sift_counter_fd *late)
{
	struct alias *alias = sift_arena_new(&aliases->arena, struct alias);

	if (!alias)
		return false;
	aliases->events = counters->list;
	*alias = (struct alias){ .id = late->id, .attr = &aliases->events->specs.at[late->event].wide.attr };
	if (alias->attr->sample_type & PERF_SAMPLE_READ)
		for (const struct sift_counter_fd *earlier = counters->open.at; earlier < late; earlier++)
			if (earlier->id == late->id && earlier->fd >= 0)
				alias->base += last_count(earlier, alias->attr);
	return sift_map_put(&aliases->by_own_id, late->own_id, alias);
}

/* NULL if the id is one that the recording knows. */
static const struct alias *replace(const struct sift_aliases *aliases, uint64_t *id)
{
	const struct alias *alias = sift_map_get(&aliases->by_own_id, *id);

	if (alias)
		*id = alias->id;
	return alias;
}

/* They are pairs of a count and an id. */
static void apply_to_counts(const struct sift_aliases *aliases, const struct perf_event_attr *attr,
                            uint64_t *fields)
{
	uint64_t *at = fields + __builtin_popcountll(attr->sample_type & BEFORE_COUNTS);

	for (uint64_t left = attr->read_format & PERF_FORMAT_GROUP ? *at++ : 1; left; left--, at += 2) {
		const struct alias *alias = replace(aliases, &at[1]);

		at[0] += alias ? alias->base : 0;
	}
}

/* The recorder gives an identifier to every event or, if there is only one, to none. */
void sift_aliases_apply(const struct sift_aliases *aliases, uint64_t *record)
{
	const struct perf_event_attr *attr = &aliases->events->specs.at[0].wide.attr;
	bool has_identifier = attr->sample_type & PERF_SAMPLE_IDENTIFIER;
	struct perf_event_header header;

	memcpy(&header, record, sizeof header);
	if (header.type == PERF_RECORD_SAMPLE) {
		if (has_identifier) {
			const struct alias *alias = replace(aliases, &record[1]);

			attr = alias ? alias->attr : NULL;
		}
		if (attr && attr->sample_type & PERF_SAMPLE_READ)
			apply_to_counts(aliases, attr, &record[1]);
		return;
	}
	if (has_identifier)
		replace(aliases, &record[header.size / 8 - 1]);
	if (header.type == PERF_RECORD_LOST)
		replace(aliases, &record[1]);
	if (header.type == PERF_RECORD_THROTTLE || header.type == PERF_RECORD_UNTHROTTLE) {
		replace(aliases, &record[2]);
		replace(aliases, &record[3]);
	}
}

void sift_aliases_free(struct sift_aliases *aliases)
{
	sift_map_free(&aliases->by_own_id);
	sift_arena_free(&aliases->arena);
}
