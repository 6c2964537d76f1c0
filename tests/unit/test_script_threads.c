/* `script` on recordings that are big enough for the merge and the text to have threads. With --jobs 1 they
 * have none. */

#include "tests/support/named.h"

#define APP_START 0x400000
#define SAMPLES 24000
#define DEPTH 16

static void write_big_profile(void)
{
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN);
	struct writer *w = writer_open("perf.data", NULL);

	writer_add_event(w, &event);
	write_comm(w, AT(0, 0, 101), "alpha");
	map_kernel(w, KERNEL_START, KERNEL_START);
	map_at(w, 0, 101, APP_START, 0x1000, "/no/such/binary");
	for (uint64_t i = 1; i <= SAMPLES; i++) {
		uint64_t chain[DEPTH] = { PERF_CONTEXT_KERNEL };

		for (uint64_t j = 1; j < DEPTH; j++)
			chain[j] = j < 8 ? KERNEL_START + i * j % 500 * 0x1010 : APP_START + i * j % 0x2000;
		chain[8] = PERF_CONTEXT_USER;
		write_sample(w, 0, AT(i * 1000, 0, 101),
		             &(struct sample){ .ip = chain[1], .period = 1, .chain = chain, .depth = DEPTH });
	}
	writer_close(w);
}

TEST(lines_and_warnings_are_the_same_for_any_jobs)
{
	static const char *const options[] = { "", "--time ,0.001", "-G", "-F ip,dso,srcline --max-stack 2",
		                               "--show-mmap-events" };

	write_big_profile();
	for (size_t i = 0; i < COUNT(options); i++) {
		struct result alone = sift_ok("script --jobs 1 %s", options[i]);
		struct result helped = sift_ok("script --jobs 4 %s", options[i]);

		require(helped.peak_bytes != alone.peak_bytes, "the recording is too small for threads");
		require(!strcmp(helped.out, alone.out), "the lines differ");
		assert_text(helped.err, alone.err);
	}
}

TEST(a_write_that_fails_stops_the_other_thread)
{
	write_big_profile();
	assert_refused(sift("script --jobs 4 -o /dev/full"), 1, "No space left");
}

TEST(a_failed_allocation_loses_no_line_silently)
{
	static const char line[] = "script --jobs 4 --time ,0.002";
	struct result whole;

	write_big_profile();
	whole = sift_ok("%s", line);
	for (size_t failing = 1; failing <= whole.allocations; failing += whole.allocations / 12) {
		struct result result = sift_short_of_memory(failing, line);

		if (result.status)
			assert_contains(result.err, "memory");
		else
			require(!strcmp(result.out, whole.out), "the lines differ");
	}
}
