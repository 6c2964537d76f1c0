/* The generator's tracepoints are laid out as the kernel's are. */
#include "tests/gen/tracepoints.h"
#include "tests/support/test.h"

TEST(fields_are_read_back_in_either_byte_order)
{
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		struct writer *w =
			writer_open("perf.data", &(struct writer_options){ .big_endian = big_endian });
		const char *out;

		writer_add_tracepoints(w, "*", PERF_SAMPLE_CALLCHAIN);
		FIRE(w, "irq:irq_handler_entry", AT(1000, 0, 101), SET("irq", 24), SET_TEXT("name", "eth0"),
		     CHAIN(PERF_CONTEXT_KERNEL, 0xffffffff81234567));
		FIRE(w, "raw_syscalls:sys_enter", AT(2000, 0, 101), SET("id", 7), SET_ITEMS("args", 1, 2, 3));
		FIRE(w, "block:block_rq_issue", AT(3000, 0, 101), SET("dev", 8 << 20 | 16), SET("sector", 64),
		     SET("nr_sector", 8), SET_TEXT("rwbs", "WS"));
		writer_close(w);
		out = sift_ok("script").out;
		assert_contains(out, "irq=24 name=eth0");
		assert_contains(out, "ffffffff81234567");
		assert_contains(out, "NR 7 (1, 2, 3)");
		assert_contains(out, "8,16 WS 64 + 8");
	}
}
