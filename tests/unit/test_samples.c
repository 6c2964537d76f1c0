/* Every field that a sample can have, as `dump` shows it, in both byte orders. */
#include "tests/support/test.h"

/* Newer than some systems' linux/perf_event.h. */
enum {
	BRANCH_COUNTERS = 1 << 19,
	FORMAT_LOST = 1 << 4
};

enum {
	BRANCH_CYCLES = 300
};

/* In the order of the record. Those from BRANCH_STACK on are encoded by put_tail(). */
static const struct sample_field {
	uint64_t bit;
	const char *shown;
} sample_fields[] = {
	{ PERF_SAMPLE_IDENTIFIER, "fields.id=103" },
	{ PERF_SAMPLE_IP, "fields.ip=\"0xffffffff81000010\"" },
	{ PERF_SAMPLE_TID, "pid=100 tid=101" },
	{ PERF_SAMPLE_TIME, "time_ns=123456789012" },
	{ PERF_SAMPLE_ADDR, "fields.addr=\"0x7000\"" },
	{ PERF_SAMPLE_ID, "fields.id=103" },
	{ PERF_SAMPLE_STREAM_ID, "fields.stream_id=103" },
	{ PERF_SAMPLE_CPU, "cpu=3" },
	{ PERF_SAMPLE_PERIOD, "fields.period=777" },
	{ PERF_SAMPLE_READ, "fields.counters.0.value=5000" },
	{ PERF_SAMPLE_CALLCHAIN, "fields.callchain.1=\"0x401000\" fields.callchain.2=\"0x402000\"" },
	{ PERF_SAMPLE_RAW, "fields.raw=\"61626364\"" },
	{ PERF_SAMPLE_BRANCH_STACK,
	  "fields.hw_index=9 fields.branches.0.from=\"0x10\" fields.branches.0.to=\"0x20\" "
	  "fields.branches.0.mispredicted=true fields.branches.0.cycles=300 "
	  "fields.branches.0.counters=\"0x6\"" },
	{ PERF_SAMPLE_REGS_USER, "fields.user_regs.abi=2 fields.user_regs.values.1=\"0xb\"" },
	{ PERF_SAMPLE_STACK_USER, "fields.user_stack_size=8" },
	{ PERF_SAMPLE_WEIGHT, "fields.weight=41" },
	{ PERF_SAMPLE_WEIGHT_STRUCT, "fields.weight=1 fields.weight2=2 fields.weight3=3" },
	{ PERF_SAMPLE_DATA_SRC, "fields.data_src=\"0x42\"" },
	{ PERF_SAMPLE_TRANSACTION, "fields.transaction=\"0x43\"" },
	{ PERF_SAMPLE_REGS_INTR, "fields.interrupt_regs.values.2=\"0xe\"" },
	{ PERF_SAMPLE_PHYS_ADDR, "fields.phys_addr=\"0x44\"" },
	{ PERF_SAMPLE_CGROUP, "fields.cgroup=45" },
	{ PERF_SAMPLE_DATA_PAGE_SIZE, "fields.data_page_size=4096" },
	{ PERF_SAMPLE_CODE_PAGE_SIZE, "fields.code_page_size=2097152" },
	{ PERF_SAMPLE_AUX, "fields.aux_size=16" },
};

static void put_tail(struct bytes *b, uint64_t type)
{
	/* The flags are bit fields: `mispredicted` is the first, and 16 bits of `cycles` follow the fourth.
	 */
	uint64_t flags =
		b->big_endian ? UINT64_C(1) << 63 | (uint64_t)BRANCH_CYCLES << 44 : 1 | BRANCH_CYCLES << 4;

	if (type & PERF_SAMPLE_BRANCH_STACK)
		PUT_WORDS(b, 1, 9, 0x10, 0x20, flags, 0x6);
	if (type & PERF_SAMPLE_REGS_USER)
		PUT_WORDS(b, PERF_SAMPLE_REGS_ABI_64, 0xa, 0xb);
	if (type & PERF_SAMPLE_STACK_USER)
		PUT_WORDS(b, 16, 0, 0, 8);
	if (type & PERF_SAMPLE_WEIGHT)
		PUT_WORDS(b, 41);
	if (type & PERF_SAMPLE_WEIGHT_STRUCT)
		PUT_WORDS(b, 0x0003000200000001);
	if (type & PERF_SAMPLE_DATA_SRC)
		PUT_WORDS(b, 0x42);
	if (type & PERF_SAMPLE_TRANSACTION)
		PUT_WORDS(b, 0x43);
	if (type & PERF_SAMPLE_REGS_INTR)
		PUT_WORDS(b, PERF_SAMPLE_REGS_ABI_64, 0xc, 0xd, 0xe);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		PUT_WORDS(b, 0x44);
	if (type & PERF_SAMPLE_CGROUP)
		PUT_WORDS(b, 45);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		PUT_WORDS(b, 4096);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		PUT_WORDS(b, 2097152);
	if (type & PERF_SAMPLE_AUX)
		PUT_WORDS(b, 16, 0, 0);
}

static const char *dump_sample(struct event event, bool big_endian, const struct sample *sample)
{
	struct writer *w =
		writer_open("perf.data", &(struct writer_options){ .cpus = 4, .big_endian = big_endian });

	writer_add_event(w, &event);
	write_sample(w, 0, (struct origin){ 123456789012, 3, 100, 101 }, sample);
	writer_close(w);
	return only_row(sift_rows("dump --strict"));
}

static void check_fields(uint64_t type)
{
	static const uint64_t chain[] = { PERF_CONTEXT_USER, 0x401000, 0x402000 };
	struct event event = clock_event(type);

	event.attr.branch_sample_type =
		PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_HW_INDEX | BRANCH_COUNTERS;
	event.attr.sample_regs_user = 0x101;
	event.attr.sample_regs_intr = 0x8000000000000003;
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		struct bytes read = { .big_endian = big_endian }, raw = read, tail = read;
		struct sample sample = {
			0xffffffff81000010, 0x7000, 777, chain, COUNT(chain), &read, &raw, &tail, 0
		};
		const char *row;

		test_case("sample_type %#" PRIx64 ", big-endian %d", type, big_endian);
		put_u64(&read, 5000);
		put_text(&raw, "abcd");
		put_tail(&tail, type);
		row = dump_sample(event, big_endian, &sample);
		for (size_t i = 0; i < COUNT(sample_fields); i++)
			if (type & sample_fields[i].bit)
				assert_fields(row, "%s", sample_fields[i].shown);
		bytes_free(&read);
		bytes_free(&raw);
		bytes_free(&tail);
	}
}

TEST(each_field_alone)
{
	for (size_t i = 0; i < COUNT(sample_fields); i++)
		check_fields(sample_fields[i].bit);
}

/* The two kinds of weight share a place, so one of them is always left out. */
TEST(all_fields_but_each_in_turn)
{
	const uint64_t all = 2 * PERF_SAMPLE_WEIGHT_STRUCT - 1;

	for (size_t i = 0; i < COUNT(sample_fields); i++) {
		check_fields(all & ~sample_fields[i].bit & ~PERF_SAMPLE_WEIGHT);
		check_fields(all & ~sample_fields[i].bit & ~PERF_SAMPLE_WEIGHT_STRUCT);
	}
}

TEST(absent_fields_are_null)
{
	assert_fields(dump_sample(clock_event(PERF_SAMPLE_IP), false, &(struct sample){ .ip = 1 }),
	              "time_ns=null cpu=null pid=null tid=null");
}

TEST(a_kernel_thread_has_no_user_registers_or_stack)
{
	struct event event = clock_event(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CGROUP);
	struct bytes tail = { 0 };

	event.attr.sample_regs_user = 0xff;
	PUT_WORDS(&tail, PERF_SAMPLE_REGS_ABI_NONE, 0, 45);
	assert_fields(dump_sample(event, false, &(struct sample){ .tail = &tail }),
	              "fields.user_regs.values=[] fields.user_stack_size=0 fields.cgroup=45");
	bytes_free(&tail);
}

TEST(counters_alone_and_in_a_group)
{
	struct event event = clock_event(PERF_SAMPLE_READ);
	struct bytes read = { 0 };

	event.attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
	                         PERF_FORMAT_ID | FORMAT_LOST;
	PUT_WORDS(&read, 5000, 90, 80, 103, 7);
	assert_fields(dump_sample(event, false, &(struct sample){ .read = &read }),
	              "fields.time_enabled=90 fields.time_running=80 "
	              "fields.counters=[{\"value\":5000,\"id\":103,\"lost\":7}]");

	read.len = 0;
	event.attr.read_format |= PERF_FORMAT_GROUP;
	PUT_WORDS(&read, 2, 90, 80, 5000, 103, 7, 6000, 102, 8);
	assert_fields(dump_sample(event, false, &(struct sample){ .read = &read }),
	              "fields.time_enabled=90 fields.time_running=80 fields.counters.0.value=5000 "
	              "fields.counters.1={\"value\":6000,\"id\":102,\"lost\":8}");
	bytes_free(&read);
}
