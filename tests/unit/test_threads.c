/* Recordings that are large enough for threads give the same results with them. `make check-threads` looks
 * for races. */
#include "tests/support/every_command.h"
#include "tests/support/oracle.h"
#include "tests/support/traced.h"

static void assert_same_with_threads(const char *command)
{
	struct result alone = sift_ok("%s --jobs 1", command), helped;

	remove_outputs();
	helped = sift_ok("%s --jobs 4", command);
	remove_outputs();
	require(!strcmp(helped.out, alone.out), "the results differ");
	assert_text(helped.err, alone.err);
}

/* The merge has a thread from 4 MiB on. */
static void write_large_trace(struct recorder_options recorder)
{
	simulate((struct sim_options){ .samples = 42000,
	                               .tasks = 40,
	                               .churn = 100,
	                               .loss = 5000,
	                               .file.cpus = 4,
	                               .recorder = recorder });
	require(read_file("perf.data").len > 4200 << 10, "the recording is too small for threads");
}

TEST(every_command_on_a_recording_of_the_scheduler)
{
	write_large_trace((struct recorder_options){ 0 });
	for (size_t i = 0; i < COUNT(every_command); i++)
		assert_same_with_threads(every_command[i]);
}

TEST(a_reader_that_stops_early_stops_its_threads)
{
	write_large_trace((struct recorder_options){ .no_markers = true });
	for (size_t i = 0; i < COUNT(every_command); i++)
		assert_number(sift_short_of_space(0, text_of("%s --jobs 4", every_command[i])).status, 1,
		              "exit status");
}

TEST(decoding_a_hardware_trace)
{
	record_trace("program=busy threads=3 cpus=2 mtc min_bytes=600000 count_only");
	assert_same_with_threads("pt stats");
	assert_same_with_threads("pt calls");
	assert_same_with_threads("script --itrace=i20000ig");
}
