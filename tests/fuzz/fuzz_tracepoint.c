/* A tracepoint's format, from its own fields to its print format; then perhaps a NUL, and a payload. */
#include "tests/fuzz/fuzz.h"

/* Each analysis looks for fields in its own events, which all get the format. The other commands treat all
 * alike. */
static const struct use {
	const char *command, *events[4];
} uses[] = {
	{ "script", { "sched:sched_switch" } },
	{ "script", { "sched:sched_switch" } },
	{ "script --format json", { "sched:sched_switch" } },
	{ "dump", { "sched:sched_switch" } },
	{ "sched latency", { "sched:sched_switch" } },
	{ "sched timehist", { "sched:sched_switch" } },
	{ "export -o out.db", { "sched:sched_switch" } },
	{ "kvm stat report", { "kvm:kvm_exit", "kvm:kvm_pio", "kvm:kvm_entry" } },
	{ "kvm stat report", { "kvm:kvm_exit", "kvm:kvm_mmio", "kvm:kvm_entry" } },
	{ "irq", { "irq:softirq_raise", "irq:softirq_entry", "irq:softirq_exit" } },
	{ "io",
	  { "block:block_rq_insert", "block:block_rq_issue", "block:block_rq_complete",
	    "block:block_rq_requeue" } },
	{ "syscalls", { "raw_syscalls:sys_enter", "raw_syscalls:sys_exit" } },
	{ "lock contention",
	  { "raw_syscalls:sys_enter", "raw_syscalls:sys_exit", "lock:contention_begin",
	    "lock:contention_end" } },
};

static void write_recording(const struct use *use, const char *format, struct sift_bytes payload,
                            bool big_endian)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .big_endian = big_endian });
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
		                        .sample_type = SAMPLE_USUAL | PERF_SAMPLE_RAW };
	unsigned count = 0;

	for (; count < COUNT(use->events) && use->events[count]; count++) {
		attr.config = 1 + count;
		writer_add_event(
			w, &(struct event){ .name = use->events[count], .attr = attr, .format = format });
	}
	/* The payload as it is; with room for any usual fields; and all ones. */
	for (unsigned i = 0; i < 3 * count; i++) {
		struct bytes *raw = tracepoint_begin(w, 1 + i % count, IN_TASK, 101);
		unsigned round = i / count;

		put_data(raw, payload.at, round < 2 ? payload.len : 0);
		if (round)
			memset(bytes_extend(raw, 256), round == 1 ? 0 : 0xff, 256);
		write_sample(w, (int)(i % count), AT(1000 + i, 0, 101), &(struct sample){ .raw = raw });
	}
	writer_close(w);
}

void try_input(struct sift_bytes input)
{
	const char *format = keep(strndup((const char *)input.at, input.len));
	size_t used = sift_min(strlen(format) + 1, input.len);
	const struct use *use = &DRAW(input, uses);

	scratch_enter();
	write_recording(use, format, (struct sift_bytes){ input.at + used, input.len - used },
	                input.len % 4 == 3);
	try_command(use->command);
	scratch_leave();
}
