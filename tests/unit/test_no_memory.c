/* Each allocation of each command fails in turn. */
#include <stdio.h>

#include "tests/support/every_command.h"
#include "tests/support/oracle.h"
#include "tests/support/test.h"

/* A command may do without the memory and give the same result, or else must say what it lacked. */
static void fail_each_allocation(const char *line)
{
	const char *files = list_folder(".");
	struct result whole = sift_ok("%s", line);

	require(whole.allocations, "nothing was allocated");
	for (size_t failing = 1; failing <= whole.allocations; failing++) {
		struct result result;

		test_case("allocation %zu of %zu fails", failing, whole.allocations);
		remove_tree("out.db");
		result = sift_short_of_memory(failing, line);
		if (!result.status) {
			assert_text(result.out, whole.out);
			continue;
		}
		assert_number(result.status, 1, "exit status");
		assert_contains(result.err, "memory");
		assert_text(list_folder("."), files);
	}
	remove_tree("out.db");
}

static void check_commands(struct writer_options file, const char *input)
{
	file.cpus = 3;
	simulate((struct sim_options){ .samples = 120,
	                               .tasks = 5,
	                               .churn = 8,
	                               .loss = 20,
	                               .file = file,
	                               .recorder.round_bytes = 2000 });
	for (size_t i = 0; i < COUNT(every_command); i++)
		fail_each_allocation(text_of("%s %s", every_command[i], input));
}

TEST(reading_a_file)
{
	check_commands((struct writer_options){ 0 }, "");
}

TEST(spooling_a_file_from_a_pipe)
{
	check_commands((struct writer_options){ 0 }, "-i - | perf.data");
}

TEST(reading_a_compressed_stream)
{
	check_commands((struct writer_options){ .form = FORM_PIPE, .zstd = RECORD_COMPRESSED },
	               "-i - | perf.data");
}

TEST(reading_a_directory)
{
	check_commands((struct writer_options){ .form = FORM_DIRECTORY, .parts = 2 }, "");
}

TEST(borrowing_formats_for_an_unfinished_file)
{
	writer_close(sched_scene(FORM_FILE));
	assert_int_equal(rename("perf.data", "other.data"), 0);
	check_commands((struct writer_options){ .form = FORM_UNFINISHED }, "--tracing-data other.data");
}

TEST(decoding_the_features_of_a_real_header)
{
	fail_each_allocation("info -i fixtures/sched-zstd.data");
	fail_each_allocation("sched latency --baseline fixtures/wake-chain.data -i fixtures/late-wakeup.data "
	                     "--fail-above 1s");
}
