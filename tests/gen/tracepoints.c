#include "tests/gen/tracepoints.h"

#include <assert.h>
#include <err.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/gen/writer_private.h"

#define FIRST_ID 1000
#define COMMON_SIZE 8
#define MOST_FIELDS 24

struct field {
	char name[32];
	unsigned offset, size, item_size;
	bool is_dynamic;
};

/* One allocation, which the writer frees. */
struct compiled_layout {
	struct field fields[MOST_FIELDS];
	unsigned count, size;
	char format[];
};

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static unsigned size_of(const char *declaration, bool *is_signed)
{
	static const struct {
		const char *type;
		unsigned size;
		bool is_signed;
	} types[] = {
		{ "__data_loc ", 4, true },    { "char ", 1, true },
		{ "bool ", 1, false },         { "unsigned short ", 2, false },
		{ "int ", 4, true },           { "pid_t ", 4, true },
		{ "unsigned int ", 4, false }, { "u32 ", 4, false },
		{ "dev_t ", 4, false },        { "long ", 8, true },
		{ "s64 ", 8, true },           { "unsigned long ", 8, false },
		{ "u64 ", 8, false },          { "sector_t ", 8, false },
		{ "size_t ", 8, false },
	};

	*is_signed = false;
	if (strchr(declaration, '*'))
		return 8;
	for (size_t i = 0; i < COUNT(types); i++) {
		*is_signed = types[i].is_signed;
		if (starts_with(declaration, types[i].type))
			return types[i].size;
	}
	errx(1, "the type of '%s' is unknown", declaration);
}

static void add_field(struct compiled_layout *layout, char *declaration, struct bytes *format)
{
	struct field *field = &layout->fields[layout->count++];
	char *name = strrchr(declaration, ' ') + 1, *size = strchr(name, ':'), *items = strchr(name, '[');
	bool is_signed;

	assert(layout->count <= MOST_FIELDS);
	field->item_size = size_of(declaration, &is_signed);
	if (size) {
		*size = '\0';
		field->item_size = strtoul(size + 1, NULL, 10);
		is_signed = false;
	}
	snprintf(field->name, sizeof field->name, "%.*s", (int)strcspn(name, "["), name);
	field->is_dynamic = starts_with(declaration, "__data_loc ");
	field->size = field->item_size * (items ? strtoul(items + 1, NULL, 10) : 1);
	field->offset = (layout->size + field->item_size - 1) / field->item_size * field->item_size;
	layout->size = field->offset + field->size;
	put_text(format, "\tfield:%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n", declaration, field->offset,
	         field->size, is_signed);
}

static struct compiled_layout *compile(const struct layout *source)
{
	struct compiled_layout *layout = must_calloc(1, sizeof *layout);
	struct bytes format = { 0 }, fields = { 0 };
	char *rest;

	layout->fields[layout->count++] = (struct field){ "common_flags", 2, 1, 1, false };
	layout->fields[layout->count++] = (struct field){ "common_pid", 4, 4, 4, false };
	layout->size = COMMON_SIZE;
	put_string(&fields, source->fields);
	for (char *each = strtok_r((char *)fields.at, ";", &rest); each; each = strtok_r(NULL, ";", &rest))
		add_field(layout, each + strspn(each, " "), &format);
	put_text(&format, "\nprint fmt: %s\n", source->print ? source->print : "\"\"");
	put_u8(&format, 0);
	layout = must_realloc(layout, 1, sizeof *layout + format.len);
	memcpy(layout->format, format.at, format.len);
	bytes_free(&format);
	bytes_free(&fields);
	return layout;
}

struct event *writer_add_tracepoint(struct writer *w, const struct layout *layout, uint64_t more)
{
	struct event event = { .name = layout->name, .layout = compile(layout) };
	int index;

	event.format = event.layout->format;
	event.attr.type = PERF_TYPE_TRACEPOINT;
	event.attr.config = FIRST_ID + w->event_count;
	event.attr.sample_period = 1;
	event.attr.sample_type =
		SAMPLE_USUAL | PERF_SAMPLE_RAW | more | (w->options.cgroup_of ? PERF_SAMPLE_CGROUP : 0);
	event.attr.sample_id_all = 1;
	event.attr.write_backward = w->options.backward;
	index = writer_add_event(w, &event);
	return &w->events[index];
}

static bool is_added(const struct writer *w, const char *name)
{
	for (int i = 0; i < w->event_count; i++)
		if (!strcmp(w->events[i].name, name))
			return true;
	return false;
}

void writer_add_tracepoints(struct writer *w, const char *patterns, uint64_t more)
{
	char pattern[64];

	for (int used; sscanf(patterns, "%63s%n", pattern, &used) == 1; patterns += used) {
		bool fits_any = false;

		for (const struct layout *layout = kernel_events; layout->name; layout++) {
			bool fits = !fnmatch(pattern, layout->name, 0);

			fits_any |= fits;
			if (fits && !is_added(w, layout->name))
				writer_add_tracepoint(w, layout, more);
		}
		if (!fits_any)
			errx(1, "no tracepoint fits %s", pattern);
	}
}

static void set_field(struct bytes *raw, const struct field *field, const struct value *value)
{
	if (field->is_dynamic) {
		bytes_set(raw, field->offset, (strlen(value->text) + 1) << 16 | raw->len, 4);
		put_string(raw, value->text);
	} else if (value->text) {
		memcpy(raw->at + field->offset, value->text, strnlen(value->text, field->size - 1));
	} else if (value->items) {
		assert(value->number * field->item_size <= field->size);
		for (size_t i = 0; i < value->number; i++)
			bytes_set(raw, field->offset + i * field->item_size, value->items[i],
			          field->item_size);
	} else {
		bytes_set(raw, field->offset, value->number, field->size);
	}
}

void write_tracepoint(struct writer *w, const char *name, struct origin at, const struct value *values,
                      size_t count)
{
	int index = writer_find_event(w, name);
	const struct event *event = &w->events[index];
	const struct field *fields = event->layout->fields, *end = fields + event->layout->count;
	struct bytes *raw = tracepoint_begin(w, event->attr.config, IN_TASK, at.tid);
	struct sample sample = { .ip = UINT64_C(0xffffffff81000000) + 0x100 * event->attr.config,
		                 .period = 1,
		                 .raw = raw };
	uint32_t given = 0;

	put_zeros(raw, event->layout->size - COMMON_SIZE);
	for (const struct value *value = values; value < values + count; value++) {
		const struct field *field = fields;

		if (!value->field) {
			sample.chain = value->items;
			sample.depth = value->number;
			continue;
		}
		while (field < end && strcmp(field->name, value->field) != 0)
			field++;
		if (field == end && !value->is_optional)
			errx(1, "%s has no field %s", name, value->field);
		if (field < end)
			set_field(raw, field, value);
		given |= 1U << (field - fields);
	}
	for (const struct field *field = fields; field < end; field++)
		if (field->is_dynamic && !(given >> (field - fields) & 1))
			set_field(raw, field, &(struct value){ .text = "" });
	write_sample(w, index, at, &sample);
}
