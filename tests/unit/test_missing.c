/* Records that are not in the file must not turn into delays that never happened. */
#include "tests/support/oracle.h"
#include "tests/support/test.h"

#define WHOLE "fixtures/sched-4cpu.data"

static uint64_t longest_delay(const char *options)
{
	return number(sift_rows("sched latency %s", options).at[0], "max_delay_ns");
}

TEST(a_cut_amid_a_round_invents_no_long_delay)
{
	struct contents whole = read_file(WHOLE);
	uint64_t longest = longest_delay("-i " WHOLE);

	for (size_t len = 100000; len < whole.len; len += 50000) {
		test_case("cut at %zu", len);
		write_file("perf.data", whole.at, len);
		assert_in_range(longest_delay("--tracing-data " WHOLE), 1, longest);
	}
	write_file("perf.data", whole.at, whole.len / 2);
	assert_contains(sift_ok("sched latency --tracing-data " WHOLE).err, "some CPUs' records are missing");
}

TEST(a_folder_without_its_last_file_is_not_complete)
{
	static const char *const kept[] = { "data", "data.0", "data.1", "data.2" };

	for (size_t i = 0; i < COUNT(kept); i++) {
		struct contents part = read_file(text_of("fixtures/sched-threads.data/%s", kept[i]));

		write_file(kept[i], part.at, part.len);
	}
	assert_fields(only_row(sift_rows("info -i .")), "truncated=true");
	assert_in_range(longest_delay("-i ."), 1, longest_delay("-i fixtures/sched-threads.data"));
}

TEST(a_task_that_is_seen_to_run_is_no_longer_waiting)
{
	struct writer *w = sched_scene(FORM_FILE);

	wake(w, 1000, 0, ALPHA);
	write_sched_stat_runtime(w, AT(2000, 1, ALPHA.tid), ALPHA, 10);
	visit(w, 9000, 0, ALPHA, 100, 50);
	writer_close(w);
	assert_row(sift_rows("sched latency -p"), "tid=101 switches=1 max_delay_ns=100");
}

TEST(reported_run_time_is_clipped_to_the_window)
{
	struct writer *w = sched_scene(FORM_FILE);

	write_sched_stat_runtime(w, AT(9000, 0, ALPHA.tid), ALPHA, 8000);
	writer_close(w);
	assert_row(sift_rows("sched latency --time 2us,3us"), "tid=101 runtime_ns=1000");
}

TEST(a_birth_ends_the_task_that_was_only_woken)
{
	struct writer *w = sched_scene(FORM_FILE);

	wake(w, 1000, 0, ALPHA);
	write_sched_wakeup_new(w, AT(9000, 1, BETA.tid), ALPHA, 0);
	switch_tasks(w, 9100, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	writer_close(w);
	assert_row(sift_rows("sched latency -p"), "tid=101 total_delay_ns=100");
}

TEST(a_filtered_export_has_the_task_of_each_row)
{
	sift_ok("export -i " WHOLE " --comms load -o out.db");
	assert_fields(only_row(query("out.db", "SELECT count(*) AS n FROM sched_delays WHERE task_id NOT IN "
	                                       "(SELECT task_id FROM tasks)")),
	              "n=0");
}

TEST(a_missing_or_foreign_format_is_named)
{
	assert_contains(sift_ok("export -i fixtures/killed.data -o out.db").err, "--tracing-data");
	assert_contains(
		sift("sched latency -i fixtures/killed.data --tracing-data fixtures/sched-s390x.data").err,
		"another kernel");
}
