/* Each allocation of each command fails in turn. */
#include <stdio.h>

#include "tests/support/every_command.h"
#include "tests/support/oracle.h"
#include "tests/support/traced.h"

/* The function `spin` in fixtures/load. */
#define SPIN 0x1299

/* A command may do without the memory and give the same result, or else must say what it lacked. */
static void fail_each_allocation(const char *line)
{
	const char *files = list_folder(".");
	struct result whole = sift_ok("%s", line);

	require(whole.allocations, "nothing was allocated");
	for (size_t failing = 1; failing <= whole.allocations; failing++) {
		struct result result;

		test_case("allocation %zu of %zu fails", failing, whole.allocations);
		remove_outputs();
		result = sift_short_of_memory(failing, line);
		if (!result.status) {
			assert_text(result.out, whole.out);
			continue;
		}
		assert_number(result.status, 1, "exit status");
		assert_contains(result.err, "memory");
		assert_text(list_folder("."), files);
	}
	remove_outputs();
}

enum {
	ALL = -1,
	SHARES = 4
};

/* Commands read every form in much the same way, so each of the rarer forms gets just a @share of them. */
static void check_commands(struct writer_options file, const char *input, int share)
{
	file.cpus = 3;
	simulate((struct sim_options){ .samples = 120,
	                               .tasks = 5,
	                               .churn = 8,
	                               .loss = 20,
	                               .file = file,
	                               .recorder.round_bytes = 2000 });
	for (size_t i = 0; i < COUNT(every_command); i++)
		if (share == ALL || (int)i % SHARES == share)
			fail_each_allocation(command_on(every_command[i], input));
}

TEST(reading_a_file)
{
	check_commands((struct writer_options){ 0 }, "", ALL);
}

TEST(spooling_a_file_from_a_pipe)
{
	check_commands((struct writer_options){ 0 }, "-i - | perf.data", 0);
}

TEST(reading_a_compressed_stream)
{
	check_commands((struct writer_options){ .form = FORM_PIPE, .zstd = RECORD_COMPRESSED },
	               "-i - | perf.data", 1);
}

TEST(reading_a_directory)
{
	check_commands((struct writer_options){ .form = FORM_DIRECTORY, .parts = 2 }, "", 2);
}

TEST(borrowing_formats_for_an_unfinished_file)
{
	writer_close(sched_scene(FORM_FILE));
	assert_int_equal(rename("perf.data", "other.data"), 0);
	check_commands((struct writer_options){ .form = FORM_UNFINISHED }, "--tracing-data other.data", 3);
}

TEST(decoding_the_features_of_a_real_header)
{
	fail_each_allocation("info -i fixtures/sched-zstd.data");
	fail_each_allocation("sched latency --baseline fixtures/wake-chain.data -i fixtures/late-wakeup.data "
	                     "--fail-above 1s");
}

static void write_profile(void)
{
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK);
	const uint64_t chain[] = { PERF_CONTEXT_USER, SPIN, SPIN + 4, 0x99 };
	struct writer *w = writer_open("perf.data", NULL);
	struct bytes branches = { 0 };

	writer_add_event(w, &event);
	write_comm(w, AT(0, 0, 101), "alpha");
	write_mmap2(w, AT(0, 0, 101), &(struct mapping){ 0, 0x10000, 0, "/data/load" });
	PUT_WORDS(&branches, 1, SPIN, SPIN + 4, 0);
	for (uint64_t time = 1000; time < 4000; time += 1000) {
		write_sample(w, 0, AT(time, 0, 101),
		             &(struct sample){ SPIN, .period = 1, .chain = chain, .depth = COUNT(chain),
		                               .tail = &branches });
		write_switch(w, AT(time + 100, 0, 101), PERF_RECORD_MISC_SWITCH_OUT);
		write_switch(w, AT(time + 900, 0, 101), 0);
	}
	writer_close(w);
	bytes_free(&branches);
}

static void check_particular_commands(const char *only)
{
	use_program(either_program);
	for (size_t i = 0; i < COUNT(particular_commands); i++) {
		bool suits =
			strstr(particular_commands[i], only) && !sift("%s", particular_commands[i]).status;

		remove_outputs();
		if (suits)
			fail_each_allocation(particular_commands[i]);
	}
}

TEST(the_commands_for_profiles)
{
	write_profile();
	check_particular_commands("");
	fail_each_allocation("annotate spin --symbol-path fixtures/load");
}

TEST(the_commands_for_waits)
{
	struct contents chain = read_file("fixtures/wake-chain.data");

	write_file("perf.data", chain.at, chain.len);
	check_particular_commands("");
}

TEST(the_commands_for_a_hardware_trace)
{
	record_trace("program=tsx");
	check_particular_commands("pt ");
}

TEST(answering_in_sql)
{
	fail_each_allocation("sql --schema tasks -i fixtures/wake-chain.data");
	fail_each_allocation(
		"sql -i fixtures/offcpu-direct.data --attach b=fixtures/wake-chain.data "
		"'SELECT stack(call_path_id), s.dur_ns FROM offcpu, b.sched_slices s, b.sched_delays d "
		"WHERE s.task_id = d.task_id'");
}
