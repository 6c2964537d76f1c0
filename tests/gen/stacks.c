#include "tests/gen/stacks.h"

#include <assert.h>
#include <search.h>
#include <stdlib.h>

#include "tests/gen/writer.h"

#define MOST_FRAMES 127
#define CODE_SIZE 0x1000
#define KERNEL_START UINT64_C(0xffff800000000000)
#define NOWHERE 0x10

struct scribe {
	struct writer *w;
	struct origin at;
	uint64_t next_address;
	const char *text;
	struct hsearch_data functions; /* where in the text each was first named, which gives its address */
};

static uint64_t place_function(struct scribe *scribe, char *name)
{
	struct bytes *body = writer_scratch(scribe->w);
	ENTRY *entry;

	if (!hsearch_r((ENTRY){ name, NULL }, ENTER, &entry, &scribe->functions))
		abort();
	if (!entry->data) {
		entry->data = name;
		put_u64(body, KERNEL_START + (name - scribe->text));
		put_u32(body, 1);
		put_u16(body, PERF_RECORD_KSYMBOL_TYPE_BPF);
		put_u16(body, 0);
		put_string(body, name);
		write_kernel_record(scribe->w, PERF_RECORD_KSYMBOL, 0, scribe->at, body);
	}
	return KERNEL_START + ((char *)entry->data - scribe->text);
}

static uint64_t place_frame(struct scribe *scribe, char *frame)
{
	if (*frame != '/')
		return strcmp(frame, "?") ? place_function(scribe, frame) : NOWHERE;
	scribe->next_address += CODE_SIZE;
	write_mmap2(scribe->w, scribe->at, &(struct mapping){ scribe->next_address, CODE_SIZE, 0, frame });
	return scribe->next_address;
}

static void write_line(struct scribe *scribe, char *line)
{
	uint64_t chain[2 * MOST_FRAMES], *end = chain + COUNT(chain), *start = end, period;
	uint32_t tid = strtoul(strsep(&line, "|"), NULL, 10);

	scribe->at = AT(scribe->at.time + 1000, 0, tid);
	write_comm(scribe->w, scribe->at, strsep(&line, "|"));
	period = strtoull(strsep(&line, "|"), NULL, 10);
	do {
		uint64_t ip = place_frame(scribe, strsep(&line, "|"));

		assert(start > chain);
		*--start = ip;
		*--start = ip >= KERNEL_START ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
	} while (line);
	write_sample(
		scribe->w, 0, scribe->at,
		&(struct sample){ .ip = start[1], .period = period, .chain = start, .depth = end - start });
}

void record_stacks(const char *path, const char *text)
{
	size_t size = strlen(text) + 1;
	char *copy = memcpy(must_calloc(size, 1), text, size), *rest = copy, *line;
	struct scribe scribe = { .w = writer_open(path, NULL), .text = copy };

	if (!hcreate_r(size, &scribe.functions))
		abort();
	writer_add_event(scribe.w, &(struct event){ .name = "cycles",
	                                            .attr.sample_type = SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN,
	                                            .attr.sample_id_all = 1 });
	while ((line = strsep(&rest, "\n")) && *line)
		write_line(&scribe, line);
	writer_close(scribe.w);
	hdestroy_r(&scribe.functions);
	free(copy);
}
