/* The recorder's memos about the machine: block devices, the command, steal time and throttling. */
#include "tests/gen/memos.h"
#include "tests/support/lettered.h"
#include "tests/support/test.h"

#define NVME (259 << 20 | 1)

static void write_machine(struct writer_options options)
{
	const struct memo memos[] = {
		{ MEMO_COMMAND, .number = 101 },
		{ MEMO_DEVICE, .number = NVME, .name = "nvme0n1p1" },
		{ MEMO_DEVICE, .number = 8 << 20 }, /* it lacks its name */
		{ MEMO_STEAL, .pairs = (uint64_t[]){ 3, 20000000 }, .pair_count = 1 },
		{ MEMO_THROTTLE, MEMO_ON, 14, .number = 3, .cgroup = 77 },
	};
	struct writer *w = writer_open("perf.data", &options);
	struct event clock = clock_event(SAMPLE_USUAL);
	int event = writer_add_event(w, &clock);

	write_comm(w, AT(0, 0, 101), "alpha");
	for (size_t i = 0; i < COUNT(memos); i++)
		write_memo(w, AT(10 + i, 0, UINT32_MAX), &memos[i]);
	write_sample(w, event, AT(1000, 0, 101), &(struct sample){ .ip = 0x401000, .period = 1 });
	writer_close(w);
}

static void assert_memos(const char *path)
{
	struct rows rows = rows_where(sift_rows("dump -i %s", path), "fields.type=0");

	assert_fields(only_row(rows_where(rows, "fields.flags=\"0xa\"")), "fields.number=101");
	assert_contains(only_row(rows_where(rows, "fields.flags=\"0xb\"")), "[3,20000000]");
	assert_fields(only_row(rows_where(rows, "fields.flags=\"0xd\"")),
	              "fields.id=8 fields.moment_ns=14 fields.cgroup=77 fields.number=3");
	assert_fields(only_row(rows_where(rows, "fields.name=\"nvme0n1p1\"")), "fields.number=271581185");
}

TEST(they_are_read_in_either_byte_order)
{
	write_machine((struct writer_options){ 0 });
	assert_memos("perf.data");
	write_machine((struct writer_options){ .big_endian = true });
	assert_memos("perf.data");
}

TEST(a_filtered_copy_keeps_them)
{
	write_machine((struct writer_options){ 0 });
	sift_ok("inject --comms alpha --time 0.0000005, -o copy.data");
	assert_memos("copy.data");
}
