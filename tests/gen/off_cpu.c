#include "tests/gen/off_cpu.h"

#define NAME "offcpu-time"

void writer_add_off_cpu_event(struct writer *w)
{
	struct event event = { .name = NAME };

	event.attr.type = PERF_TYPE_SOFTWARE;
	event.attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	event.attr.sample_period = 1;
	event.attr.sample_type = SAMPLE_USUAL | PERF_SAMPLE_RAW;
	event.attr.sample_id_all = 1;
	writer_add_event(w, &event);
}

void write_off_cpu(struct writer *w, struct origin at, const struct off_cpu *wait)
{
	struct bytes *raw = writer_scratch(w);

	put_u32(raw, wait->pid);
	put_u32(raw, wait->tid);
	PUT_WORDS(raw, wait->ns, wait->depth);
	put_words(raw, wait->chain, wait->depth);
	put_u64(raw, 0);
	write_sample(w, writer_find_event(w, NAME), at, &(struct sample){ .raw = raw });
}
