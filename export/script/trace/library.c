#include "export/script/trace/library.h"

#include <traceevent/event-parse.h>

#include "export/formats/writer.h"
#include "export/script/trace/guard.h"

struct sift_library_format {
	struct tep_handle *tep;
	struct tep_event *event;
	struct trace_seq text;
};

static char *name_function(void *context, unsigned long long *address, char **module)
{
	struct sift_library *library = context;
	const struct sift_location *location = sift_resolver_locate(library->resolver, library->hit->task,
	                                                            true, *address, library->hit->time);

	library->out_of_memory |= !location;
	if (!location || !location->symbol)
		return NULL;
	*address -= location->offset - location->symbol->start;
	*module = NULL;
	return (char *)location->symbol->name;
}

/* The library's view of a field must be the reader's, which has checked it: so we write the description. */
static void describe_field(struct sift_writer *w, const struct sift_field *field)
{
	static const char *const places[] = {
		[SIFT_FIELD_DATA_LOC] = "__data_loc", [SIFT_FIELD_REL_LOC] = "__rel_loc"
	};
	bool is_scalar = field->shape == SIFT_FIELD_NUMBER || field->shape == SIFT_FIELD_POINTER;
	unsigned item_size = is_scalar                            ? field->size
	                     : field->shape == SIFT_FIELD_NUMBERS ? field->item_size
	                                                          : 1;

	sift_put_string(w, "\tfield:");
	if (places[field->place])
		sift_putf(w, "%s ", places[field->place]);
	if (field->shape == SIFT_FIELD_TEXT)
		sift_put_string(w, "char");
	else
		sift_putf(w, "u%u", 8 * item_size);
	if (places[field->place])
		sift_putf(w, "[] %s", field->name);
	else if (is_scalar)
		sift_putf(w, " %s%s", field->shape == SIFT_FIELD_POINTER ? "* " : "", field->name);
	else
		sift_putf(w, " %s[%u]", field->name, field->size / item_size);
	sift_putf(w, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", field->offset, field->size, field->is_signed);
}

/* The library finds a payload's event by this field. It lies among the zeros, and so always gives id 0. */
static void describe(struct sift_writer *w, const struct sift_tracepoint *tracepoint,
                     struct sift_text print_format)
{
	sift_putf(
		w,
		"name: event\nID: 0\nformat:\n\tfield:u16 common_type;\toffset:%zu;\tsize:2;\tsigned:0;\n\n",
		SIFT_GUARD_SIZE - 2);
	for (uint32_t i = 0; i < tracepoint->field_count; i++)
		if (sift_guard_name(tracepoint->fields[i].name))
			describe_field(w, &tracepoint->fields[i]);
	sift_put_string(w, "\nprint fmt: ");
	sift_put_text(w, print_format);
	sift_put_char(w, '\n');
}

static int parse(struct sift_library *library, struct sift_library_format *format, struct sift_text text)
{
	enum tep_errno failure;

	format->tep = tep_alloc();
	if (!format->tep || tep_set_function_resolver(format->tep, name_function, library) < 0)
		return -1;
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(format->tep, library->tracepoint->long_size);
	tep_set_file_bigendian(format->tep,
	                       library->swap != SIFT_HOST_BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	failure = tep_parse_format(format->tep, &format->event, text.at, text.len, "system");
	if (failure == TEP_ERRNO__MEM_ALLOC_FAILED)
		return -1;
	return !failure && !(format->event->flags & TEP_EVENT_FL_FAILED);
}

int sift_library_parse(struct sift_library *library, struct sift_text print_format,
                       struct sift_library_format **format)
{
	struct sift_writer description = { 0 };
	int rc;

	if (library->tracepoint->fixed_size > SIFT_MOST_PAYLOAD ||
	    !sift_guard_format(library->tracepoint, print_format))
		return 0;
	if (!library->payload && !(library->payload = sift_zalloc(SIFT_GUARD_SIZE, 1)))
		return -1;
	*format = sift_zalloc(1, sizeof **format);
	if (!*format)
		return -1;
	trace_seq_init(&(*format)->text);
	describe(&description, library->tracepoint, print_format);
	rc = description.error ? -1 : parse(library, *format, sift_writer_text(&description));
	sift_writer_free(&description);
	return rc;
}

int sift_library_print(struct sift_library *library, struct sift_library_format *format,
                       const struct sift_hit *hit, struct sift_text *text)
{
	struct sift_bytes payload = hit->event->sample.raw;
	struct tep_record record = { .data = library->payload, .size = payload.len, .cpu = hit->cpu };

	if (payload.len > SIFT_MOST_PAYLOAD || !sift_guard_payload(format->event, payload, library->swap))
		return 0;
	if (payload.len)
		memcpy(library->payload, payload.at, payload.len);
	library->hit = hit;
	trace_seq_reset(&format->text);
	tep_print_event(format->tep, &format->text, &record, "%s", TEP_PRINT_INFO);
	memset(library->payload, 0, payload.len);
	/* It gives up on a format for good once one payload has troubled it. */
	format->event->flags &= ~TEP_EVENT_FL_FAILED;
	*text = (struct sift_text){ format->text.buffer, format->text.len };
	return library->out_of_memory || format->text.state != TRACE_SEQ__GOOD ? -1 : 1;
}

void sift_library_format_free(struct sift_library_format *format)
{
	if (!format)
		return;
	trace_seq_destroy(&format->text);
	tep_free(format->tep);
	sift_free(format);
}
