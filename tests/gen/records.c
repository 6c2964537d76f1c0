/* Samples and the kernel's other records, laid out as linux/perf_event.h describes them. */
#include <assert.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/gen/writer_private.h"

static void put_if(struct bytes *b, uint64_t wanted, uint64_t value)
{
	if (wanted)
		put_u64(b, value);
}

static void put_pair_if(struct bytes *b, uint64_t wanted, uint32_t first, uint32_t second)
{
	if (wanted) {
		put_u32(b, first);
		put_u32(b, second);
	}
}

static void put_encoded(struct bytes *b, const struct bytes *encoded)
{
	if (encoded)
		put_data(b, encoded->at, encoded->len);
}

/* The size counts the padding, which aligns the end of the field. */
static void put_raw(struct bytes *b, const struct bytes *raw)
{
	size_t len = raw ? raw->len : 0;

	put_u32(b, (len + 4 + 7) / 8 * 8 - 4);
	put_encoded(b, raw);
	put_padding(b, 8);
}

static void send_record(struct writer *w, struct origin at)
{
	record_end(&w->record);
	if (w->tap)
		w->tap(w->tap_context, at, &w->record);
	else
		write_data(w, w->record.at, w->record.len);
}

void write_sample(struct writer *w, int event, struct origin at, const struct sample *sample)
{
	uint16_t mode = sample->ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	uint64_t type = w->events[event].attr.sample_type, id = writer_id(w, event, at.cpu);
	struct bytes *b = &w->record;

	record_begin(b, PERF_RECORD_SAMPLE, sample->mode ? sample->mode : mode);
	put_if(b, type & PERF_SAMPLE_IDENTIFIER, id);
	put_if(b, type & PERF_SAMPLE_IP, sample->ip);
	put_pair_if(b, type & PERF_SAMPLE_TID, at.pid, at.tid);
	put_if(b, type & PERF_SAMPLE_TIME, at.time);
	put_if(b, type & PERF_SAMPLE_ADDR, sample->addr);
	put_if(b, type & PERF_SAMPLE_ID, id);
	put_if(b, type & PERF_SAMPLE_STREAM_ID, id);
	put_pair_if(b, type & PERF_SAMPLE_CPU, at.cpu, 0);
	put_if(b, type & PERF_SAMPLE_PERIOD, sample->period);
	if (type & PERF_SAMPLE_READ)
		put_encoded(b, sample->read);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		put_u64(b, sample->depth);
		put_words(b, sample->chain, sample->depth);
	}
	if (type & PERF_SAMPLE_RAW)
		put_raw(b, sample->raw);
	put_encoded(b, sample->tail);
	if (type & PERF_SAMPLE_CGROUP && w->options.cgroup_of)
		put_u64(b, w->options.cgroup_of(at.tid));
	send_record(w, at);
}

static struct bytes *begin(struct writer *w, uint32_t type, uint16_t misc)
{
	record_begin(&w->record, type, misc);
	return &w->record;
}

static void finish(struct writer *w, struct origin at)
{
	struct bytes *b = &w->record;
	uint64_t type, id;

	assert(w->event_count);
	type = w->events[0].attr.sample_id_all ? w->events[0].attr.sample_type : 0;
	id = at.time ? writer_id(w, 0, at.cpu) : 0;

	put_padding(b, 8);
	put_pair_if(b, type & PERF_SAMPLE_TID, at.pid, at.tid);
	put_if(b, type & PERF_SAMPLE_TIME, at.time);
	put_if(b, type & PERF_SAMPLE_ID, id);
	put_if(b, type & PERF_SAMPLE_STREAM_ID, id);
	put_pair_if(b, type & PERF_SAMPLE_CPU, at.cpu, 0);
	put_if(b, type & PERF_SAMPLE_IDENTIFIER, id);
	send_record(w, at);
}

void write_kernel_record(struct writer *w, uint32_t type, uint16_t misc, struct origin at,
                         const struct bytes *body)
{
	put_encoded(begin(w, type, misc), body);
	finish(w, at);
}

static void write_name(struct writer *w, uint16_t misc, struct origin at, const char *comm)
{
	struct bytes *b = begin(w, PERF_RECORD_COMM, misc);

	put_u32(b, at.pid);
	put_u32(b, at.tid);
	put_string(b, comm);
	finish(w, at);
}

void write_comm(struct writer *w, struct origin at, const char *comm)
{
	write_name(w, 0, at, comm);
}

void write_exec(struct writer *w, struct origin at, const char *comm)
{
	write_name(w, PERF_RECORD_MISC_COMM_EXEC, at, comm);
}

static void write_task(struct writer *w, uint32_t type, struct origin at, uint32_t pid, uint32_t tid)
{
	struct bytes *b = begin(w, type, 0);

	put_u32(b, pid);
	put_u32(b, at.pid);
	put_u32(b, tid);
	put_u32(b, at.tid);
	put_u64(b, at.time);
	finish(w, at);
}

void write_fork(struct writer *w, struct origin at, uint32_t child_pid, uint32_t child_tid)
{
	write_task(w, PERF_RECORD_FORK, at, child_pid, child_tid);
}

void write_exit(struct writer *w, struct origin at)
{
	write_task(w, PERF_RECORD_EXIT, at, at.pid, at.tid);
}

void write_mmap2(struct writer *w, struct origin at, const struct mapping *mapping)
{
	struct bytes *b = begin(w, PERF_RECORD_MMAP2,
	                        mapping->start >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);

	put_u32(b, at.pid);
	put_u32(b, at.tid);
	put_u64(b, mapping->start);
	put_u64(b, mapping->len);
	put_u64(b, mapping->pgoff);
	put_zeros(b, 24); /* device, inode and generation */
	put_u32(b, PROT_READ | PROT_EXEC);
	put_u32(b, MAP_PRIVATE);
	put_string(b, mapping->path);
	finish(w, at);
}

void write_kernel_map(struct writer *w, uint64_t start, uint64_t len)
{
	struct bytes *b = begin(w, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL);

	put_u32(b, UINT32_MAX);
	put_u32(b, 0);
	PUT_WORDS(b, start, len, start);
	put_string(b, "[kernel.kallsyms]_text");
	finish(w, AT(0, 0, 0));
}

void write_cgroup(struct writer *w, uint64_t id, const char *path)
{
	struct bytes *b = begin(w, PERF_RECORD_CGROUP, 0);

	put_u64(b, id);
	put_data(b, path, strlen(path) + 1);
	finish(w, AT(0, 0, 0));
}

void write_lost(struct writer *w, struct origin at, uint64_t count)
{
	struct bytes *b = begin(w, PERF_RECORD_LOST, 0);

	put_u64(b, writer_id(w, 0, at.cpu));
	put_u64(b, count);
	finish(w, at);
}

void write_switch(struct writer *w, struct origin at, uint16_t misc)
{
	write_kernel_record(w, PERF_RECORD_SWITCH, misc, at, NULL);
}

void write_switch_cpu_wide(struct writer *w, struct origin at, uint16_t misc, uint32_t other_pid,
                           uint32_t other_tid)
{
	struct bytes *b = begin(w, PERF_RECORD_SWITCH_CPU_WIDE, misc);

	put_u32(b, other_pid);
	put_u32(b, other_tid);
	finish(w, at);
}

void write_round(struct writer *w)
{
	write_record(w, RECORD_FINISHED_ROUND, 0, NULL);
}
