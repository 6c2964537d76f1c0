/* The container: what comes before and after the records in each form. */
#include <assert.h>
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/gen/writer_private.h"

#define MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" when little-endian */

enum {
	PIPE_HEADER_SIZE = 16,
	FILE_HEADER_SIZE = 104,
	SECTION_SIZE = 16,
	FIRST_ID = 100
};

static void open_directory(struct writer *w, const char *path)
{
	char name[PATH_MAX];

	if (mkdir(path, 0777) && errno != EEXIST)
		err(1, "%s", path);
	snprintf(name, sizeof name, "%s/data", path);
	output_open(&w->main, name, &w->options);
	w->parts = must_calloc(w->options.parts, sizeof *w->parts);
	for (unsigned i = 0; i < w->options.parts; i++) {
		snprintf(name, sizeof name, "%s/data.%u", path, i);
		output_open(&w->parts[i], name, &w->options);
	}
}

struct writer *writer_open(const char *path, const struct writer_options *options)
{
	struct writer *w = must_calloc(1, sizeof *w);
	struct writer_options *o = &w->options;

	if (options)
		*o = *options;
	o->cpus = o->cpus ?: 1;
	o->attr_size = o->attr_size ?: 128;
	o->zstd_cut = o->zstd_cut ?: 60000;
	o->zstd_piece = o->zstd_piece ?: MAX_ZSTD_PIECE;
	assert(o->form == FORM_DIRECTORY || !o->parts);

	w->record = w->scratch = empty_bytes(w);
	w->selected = &w->main;
	if (o->form == FORM_DIRECTORY)
		open_directory(w, path);
	else
		output_open(&w->main, path, o);
	return w;
}

int writer_add_event(struct writer *w, const struct event *event)
{
	assert(!w->started);
	w->events = must_realloc(w->events, w->event_count + 1, sizeof *w->events);
	w->events[w->event_count] = *event;
	return w->event_count++;
}

int writer_find_event(const struct writer *w, const char *name)
{
	for (int i = 0; i < w->event_count; i++)
		if (!strcmp(w->events[i].name, name))
			return i;
	errx(1, "the event %s was not added", name);
}

uint64_t writer_id(const struct writer *w, int event, unsigned cpu)
{
	return FIRST_ID + event * w->options.cpus + cpu % w->options.cpus;
}

struct bytes *writer_add_feature(struct writer *w, unsigned feature)
{
	assert(!w->started && feature < FEATURE_LIMIT && !w->features[feature]);
	w->features[feature] = must_calloc(1, sizeof(struct bytes));
	*w->features[feature] = empty_bytes(w);
	return w->features[feature];
}

struct bytes *writer_scratch(struct writer *w)
{
	w->scratch.len = 0;
	return &w->scratch;
}

void writer_select_part(struct writer *w, int part)
{
	assert(part < (int)w->options.parts);
	w->selected = part < 0 ? &w->main : &w->parts[part];
}

void writer_divert(struct writer *w, writer_tap *tap, void *context)
{
	w->tap = tap;
	w->tap_context = context;
}

static void write_pipe_feature(struct writer *w, unsigned feature, struct bytes *b)
{
	struct bytes *section = w->features[feature];

	b->len = 0;
	if (feature == FEATURE_TRACING_DATA) {
		/* It can outgrow a record, so it follows one. */
		put_padding(section, 8);
		put_u32(b, section->len);
		output_record(&w->main, RECORD_TRACING_DATA, 0, b);
		output_plain(&w->main, section);
	} else {
		put_u64(b, feature);
		put_data(b, section->at, section->len);
		output_record(&w->main, RECORD_FEATURE, 0, b);
	}
}

static void start_pipe(struct writer *w, struct bytes *b)
{
	put_u64(b, MAGIC);
	put_u64(b, PIPE_HEADER_SIZE);
	output_plain(&w->main, b);
	for (int i = 0; i < w->event_count; i++) {
		b->len = 0;
		put_attr(b, w, i);
		put_ids(b, w, i);
		output_record(&w->main, RECORD_ATTR, 0, b);
	}
	for (unsigned i = 0; i < FEATURE_LIMIT; i++)
		if (w->features[i] && i != FEATURE_TRACING_DATA)
			write_pipe_feature(w, i, b);
	if (w->features[FEATURE_TRACING_DATA])
		write_pipe_feature(w, FEATURE_TRACING_DATA, b);
}

static void put_section(struct bytes *b, uint64_t offset, uint64_t size)
{
	put_u64(b, offset);
	put_u64(b, size);
}

static void put_file_header(struct bytes *b, const struct writer *w, uint64_t data_size)
{
	put_u64(b, MAGIC);
	put_u64(b, FILE_HEADER_SIZE);
	put_u64(b, w->options.attr_size + SECTION_SIZE);
	put_section(b, w->attrs_offset, w->data_offset - w->attrs_offset);
	put_section(b, w->data_offset, data_size);
	put_section(b, 0, 0); /* event types, long obsolete */
	for (unsigned first = 0; first < FEATURE_LIMIT; first += 64) {
		uint64_t bits = 0;

		for (unsigned i = 0; i < 64; i++)
			bits |= (uint64_t)(w->features[first + i] != NULL) << i;
		put_u64(b, bits);
	}
}

static void start_file(struct writer *w, struct bytes *b)
{
	uint64_t ids_offset = FILE_HEADER_SIZE;

	w->attrs_offset = ids_offset;
	for (int i = 0; i < w->event_count; i++)
		w->attrs_offset += 8 * id_count(w, i);
	w->data_offset = w->attrs_offset + w->event_count * (w->options.attr_size + SECTION_SIZE);

	put_file_header(b, w, 0);
	for (int i = 0; i < w->event_count; i++)
		put_ids(b, w, i);
	for (int i = 0; i < w->event_count; i++) {
		put_attr(b, w, i);
		put_section(b, ids_offset, 8 * id_count(w, i));
		ids_offset += 8 * id_count(w, i);
	}
	output_plain(&w->main, b);
}

static void start(struct writer *w)
{
	struct bytes b = empty_bytes(w);

	if (w->started)
		return;
	add_usual_features(w);
	w->started = true;
	if (w->options.form == FORM_PIPE)
		start_pipe(w, &b);
	else
		start_file(w, &b);
	bytes_free(&b);
}

void write_data(struct writer *w, const void *data, size_t len)
{
	start(w);
	output_data(w->selected, data, len);
}

void write_record(struct writer *w, uint32_t type, uint16_t misc, const struct bytes *body)
{
	start(w);
	output_record(w->selected, type, misc, body);
}

static void finish_file(struct writer *w)
{
	struct bytes *b = writer_scratch(w);
	uint64_t data_end, offset;

	output_flush(&w->main);
	offset = data_end = w->main.size;
	for (unsigned i = 0; i < FEATURE_LIMIT; i++)
		offset += w->features[i] ? SECTION_SIZE : 0;
	for (unsigned i = 0; i < FEATURE_LIMIT; i++) {
		if (w->features[i]) {
			put_section(b, offset, w->features[i]->len);
			offset += w->features[i]->len;
		}
	}
	for (unsigned i = 0; i < FEATURE_LIMIT; i++)
		if (w->features[i])
			put_data(b, w->features[i]->at, w->features[i]->len);
	output_plain(&w->main, b);

	b->len = 0;
	put_file_header(b, w, data_end - w->data_offset);
	output_rewrite(&w->main, b);
}

void writer_close(struct writer *w)
{
	start(w);
	if (w->options.form == FORM_FILE || w->options.form == FORM_DIRECTORY)
		finish_file(w);
	output_close(&w->main);
	for (unsigned i = 0; i < w->options.parts; i++)
		output_close(&w->parts[i]);
	for (unsigned i = 0; i < FEATURE_LIMIT; i++) {
		if (w->features[i])
			bytes_free(w->features[i]);
		free(w->features[i]);
	}
	bytes_free(&w->record);
	bytes_free(&w->scratch);
	free(w->parts);
	for (int i = 0; i < w->event_count; i++)
		free(w->events[i].layout);
	free(w->events);
	free(w);
}
