/* The tracing data: a trace.dat header (version 0.6) that holds the tracepoints' formats. */
#include "tests/gen/writer_private.h"

static const char header_page[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				  "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				  "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n";

static const char common_fields[] =
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n";

static void put_sized(struct bytes *b, const void *data, size_t len)
{
	put_u64(b, len);
	put_data(b, data, len);
}

static size_t system_len(const struct event *event)
{
	return strcspn(event->name, ":");
}

static bool same_system(const struct event *a, const struct event *b)
{
	return a->format && b->format && !strncmp(a->name, b->name, system_len(a) + 1);
}

static bool first_of_its_system(const struct writer *w, const struct event *event)
{
	for (const struct event *earlier = w->events; earlier < event; earlier++)
		if (same_system(earlier, event))
			return false;
	return event->format != NULL;
}

static void put_format(struct bytes *b, const struct event *event)
{
	struct bytes text = { 0 };

	put_text(&text, "name: %s\nID: %u\nformat:\n%s\n%s", event->name + system_len(event) + 1,
	         (unsigned)event->attr.config, common_fields, event->format);
	put_sized(b, text.at, text.len);
	bytes_free(&text);
}

static void put_system(struct bytes *b, const struct writer *w, const struct event *first)
{
	unsigned count = 0;

	for (int i = 0; i < w->event_count; i++)
		count += same_system(first, &w->events[i]);
	put_chars(b, first->name, system_len(first) + 1);
	put_u32(b, count);
	for (int i = 0; i < w->event_count; i++)
		if (same_system(first, &w->events[i]))
			put_format(b, &w->events[i]);
}

void put_tracing_data(struct bytes *b, const struct writer *w)
{
	unsigned systems = 0;

	put_string(b, "\027\010\104tracing0.6");
	put_u8(b, b->big_endian);
	put_u8(b, 8);     /* the size of a long */
	put_u32(b, 4096); /* the size of a page */
	put_string(b, "header_page");
	put_sized(b, header_page, strlen(header_page));
	put_string(b, "header_event");
	put_sized(b, NULL, 0);
	put_u32(b, 0); /* ftrace's own formats */

	for (int i = 0; i < w->event_count; i++)
		systems += first_of_its_system(w, &w->events[i]);
	put_u32(b, systems);
	for (int i = 0; i < w->event_count; i++)
		if (first_of_its_system(w, &w->events[i]))
			put_system(b, w, &w->events[i]);

	put_u32(b, 0); /* kallsyms */
	put_u32(b, 0); /* printk formats */
	put_u64(b, 0); /* saved command lines */
}
