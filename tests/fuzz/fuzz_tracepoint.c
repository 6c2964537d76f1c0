/* A tracepoint's format, from its own fields to its print format; then perhaps a NUL, and a payload. */
#include "tests/fuzz/fuzz.h"

/* The scheduler's analyses look for fields in this one, and the others treat all alike. */
#define NAME "sched:sched_switch"

static const char *const commands[] = {
	"script", "script",        "script",         "script --format json",
	"dump",   "sched latency", "sched timehist", "export -o out.db",
};

static void write_recording(const char *format, struct sift_bytes payload, bool big_endian)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .big_endian = big_endian });
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
		                        .config = 1,
		                        .sample_type = SAMPLE_USUAL | PERF_SAMPLE_RAW };
	int event = writer_add_event(w, &(struct event){ .name = NAME, .attr = attr, .format = format });

	/* The payload as it is; with room for any usual fields; and all ones. */
	for (unsigned i = 0; i < 3; i++) {
		struct bytes *raw = tracepoint_begin(w, attr.config, IN_TASK, 101);

		put_data(raw, payload.at, i < 2 ? payload.len : 0);
		if (i)
			memset(bytes_extend(raw, 256), i == 1 ? 0 : 0xff, 256);
		write_sample(w, event, AT(1000 + i, 0, 101), &(struct sample){ .raw = raw });
	}
	writer_close(w);
}

void try_input(struct sift_bytes input)
{
	const char *format = keep(strndup((const char *)input.at, input.len));
	size_t used = sift_min(strlen(format) + 1, input.len);

	scratch_enter();
	write_recording(format, (struct sift_bytes){ input.at + used, input.len - used }, input.len % 4 == 3);
	try_command(DRAW(input, commands));
	scratch_leave();
}
