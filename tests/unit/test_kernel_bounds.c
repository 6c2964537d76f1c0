/* Mappings of the kernel and its modules that claim more than is theirs, as old recorders write them. */
#include "tests/support/named.h"

#define ARM_MODULE UINT64_C(0xffff000000a00000)
#define ARM_KERNEL UINT64_C(0xffff000008080000)

static void write_branches(uint64_t anchor)
{
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_BRANCH_STACK);
	struct writer *w = writer_open("perf.data", NULL);
	struct bytes *b;

	writer_add_event(w, &event);
	b = writer_scratch(w);
	put_u32(b, -1);
	put_u32(b, 0);
	PUT_WORDS(b, 0, 0xffffffff9fffffff, anchor);
	put_string(b, "[kernel.kallsyms]_text");
	write_kernel_record(w, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, AT(0, 0, 0), b);
	map_at(w, 1, 101, 0x400000, 0x1000, "/app");
	b = writer_scratch(w);
	PUT_WORDS(b, 2, 0x400010, KERNEL_START, 0, 0x500000, 0x400020, 0);
	write_sample(w, 0, AT(2, 0, 101), &(struct sample){ KERNEL_START, .period = 1, .tail = b });
	write_sample(w, 0, AT(3, 0, 101), &(struct sample){ 0x400020, .period = 1, .tail = b });
	writer_close(w);
}

TEST(a_kernel_that_is_mapped_from_0_gets_no_user_branches)
{
	for (int has_anchor = 0; has_anchor < 2; has_anchor++) {
		struct rows rows;

		write_branches(has_anchor ? KERNEL_START : 0);
		rows = sift_rows("report -b -s dso_from,dso_to");
		assert_row(rows, "dso_from=\"app\" dso_to=\"[kernel.kallsyms]\" samples=2");
		assert_row(rows, "dso_from=null dso_to=\"app\" samples=2");
	}
}

TEST(a_module_ends_where_the_kernel_begins)
{
	write_text("kallsyms",
	           "ffff000008080000 T _text\nffff000008080100 T schedule\nffff000008090000 T _etext\n"
	           "ffff000000a00000 t poll\t[last]\n");
	for (int has_anchor = 0; has_anchor < 2; has_anchor++) {
		struct writer *w = clock_scene(NULL);

		map_kernel(w, has_anchor ? ARM_KERNEL : UINT64_MAX, has_anchor ? ARM_KERNEL : 0);
		map_at(w, 0, 0, ARM_MODULE, UINT64_MAX - ARM_MODULE, "[last]");
		sample_at(w, 1, 101, ARM_MODULE + 8);
		sample_at(w, 2, 101, ARM_KERNEL + 0x108);
		sample_at(w, 3, 101, KERNEL_START);
		writer_close(w);
		assert_text(script_column("dso", "--kallsyms kallsyms"), "[last] [kernel.kallsyms] null");
		assert_text(script_column("sym", "--kallsyms kallsyms"), "poll schedule null");
	}
}
