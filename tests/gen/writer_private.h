/* What the writer's own files share. */
#pragma once

#include "tests/gen/output.h"
#include "tests/gen/writer.h"

struct writer {
	struct writer_options options;
	struct event *events;
	int event_count;
	struct bytes *features[FEATURE_LIMIT];

	struct output main, *parts, *selected;
	bool started; /* the header is out */
	uint64_t attrs_offset, data_offset;

	struct bytes record, scratch;
	writer_tap *tap;
	void *tap_context;
};

static inline struct bytes empty_bytes(const struct writer *w)
{
	return (struct bytes){ .big_endian = w->options.big_endian };
}

static inline unsigned id_count(const struct writer *w, int event)
{
	return w->events[event].no_ids ? 0 : w->options.cpus;
}

/* describe.c */
void put_attr(struct bytes *b, const struct writer *w, int event);
void put_ids(struct bytes *b, const struct writer *w, int event);
/* Adds each feature that suits the options and that the caller has not added. */
void add_usual_features(struct writer *w);

/* tracing_data.c */
void put_tracing_data(struct bytes *b, const struct writer *w);
