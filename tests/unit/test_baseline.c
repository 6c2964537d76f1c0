/* `sched latency --baseline` and `--fail-above`. */
#include <stdio.h>

#include "tests/support/test.h"

#define DELTA ((struct thread){ 104, "delta", 120 })

/* Alpha gets worse under another tid, beta better, gamma goes and delta comes. */
static void write_both(void)
{
	struct writer *w = sched_scene(FORM_FILE);

	visit(w, 1000, 0, ALPHA, 100, 10);
	visit(w, 2000, 0, BETA, 500, 10);
	visit(w, 3000, 0, GAMMA, 900, 10);
	writer_close(w);
	assert_int_equal(rename("perf.data", "old.data"), 0);
	w = sched_scene(FORM_FILE);
	visit(w, 51000, 0, (struct thread){ 201, "alpha", 120 }, 300, 10);
	visit(w, 52000, 0, BETA, 400, 10);
	visit(w, 53000, 0, BETA, 200, 10);
	visit(w, 54000, 0, DELTA, 700, 10);
	writer_close(w);
}

TEST(names_are_paired_with_the_worst_regression_first)
{
	struct rows rows;

	write_both();
	rows = sift_rows("sched latency --baseline old.data");
	assert_text(column(rows, "comm"), "\"alpha\" \"beta\" \"delta\" \"gamma\"");
	assert_fields(rows.at[0],
	              "found_in=\"both\" baseline_max_delay_ns=100 max_delay_ns=300 max_change_ns=200");
	assert_fields(rows.at[1], "baseline_switches=1 switches=2 avg_change_ns=-200 max_change_ns=-100");
	assert_fields(rows.at[2],
	              "found_in=\"input\" baseline_switches=null max_delay_ns=700 max_change_ns=null");
	assert_fields(rows.at[3], "found_in=\"baseline\" baseline_max_delay_ns=900 switches=null");
	assert_fields(sift_rows("sched latency --baseline old.data --sort switch").at[0], "comm=\"beta\"");
	assert_contains(sift_ok("sched latency --baseline old.data").out, "100 ns   300 ns  +200 ns\n");
}

TEST(a_relative_window_counts_from_the_start_of_each)
{
	write_both();
	assert_fields(only_row(sift_rows("sched latency --baseline old.data --time ,+500ns")),
	              "comm=\"alpha\" max_change_ns=200");
}

TEST(a_delay_above_the_limit_exits_with_4)
{
	struct result result;

	write_both();
	result = sift("sched latency --fail-above 699ns");
	assert_int_equal(result.status, 4);
	assert_text(result.out, sift_ok("sched latency --fail-above 700ns").out);
	assert_text(result.err,
	            "perfsift: delta (tid 104) waited 700 ns for a CPU from 0.000054000, which is more "
	            "than --fail-above 699ns\n");
	sift_ok("sched latency --fail-above 699ns --comms alpha,beta");
	sift_ok("sched latency --fail-above 700ns --baseline old.data");
}

TEST(a_limit_that_checked_nothing_is_a_failure)
{
	static const char *const cases[][2] = {
		{ "--comms nobody", "for --comms nobody: it matches no task in perf.data" },
		{ "--comms alpha,betta", "did you mean beta?" },
		{ "--comms alpha --comms gamma --baseline old.data",
		  "for --comms gamma: it matches no task" },
		{ "--comms alpha,beta --tid 201", "for --comms beta: the other filters leave out" },
		{ "--comms alpha,beta --time ,+500ns",
		  "for --comms beta: none of its tasks has a measured delay" },
		{ "--pid 7-9", "for --pid 7-9: it matches no task" },
		{ "--tid 201,104 --time ,+500ns", "for --tid 104: none of its tasks" },
		{ "--cpu 0,77", "for --cpu 77: perf.data has no events there" },
		{ "--time +1s,", "no delay was measured in perf.data that the filters select" },
	};
	struct result result;
	struct writer *w;

	write_both();
	for (size_t i = 0; i < COUNT(cases); i++) {
		result = sift("sched latency --fail-above 1s %s", cases[i][0]);
		assert_int_equal(result.status, 1);
		assert_contains(result.err, cases[i][1]);
		sift_ok("sched latency %s", cases[i][0]);
	}
	sift_ok("sched latency --fail-above 1s --comms delta --baseline old.data");
	w = sched_scene(FORM_FILE);
	switch_tasks(w, 1000, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	writer_close(w);
	result = sift("sched latency --fail-above 1s --baseline old.data");
	assert_int_equal(result.status, 1);
	assert_contains(result.err, "nothing to check: no delay was measured");
}

TEST(strict_wins_over_the_limit)
{
	assert_int_equal(sift("sched latency --fail-above 1us -i fixtures/sched-lost.data").status, 4);
	assert_int_equal(sift("sched latency --fail-above 1us --strict -i fixtures/sched-lost.data").status,
	                 3);
}

TEST(wrong_questions_are_refused)
{
	write_both();
	assert_refused(sift("sched latency --fail-above 10"), 2, "with its unit");
	assert_refused(sift("sched latency --fail-above 0.5"), 2, "with its unit");
	assert_refused(sift("sched latency --baseline old.data -p"), 2, "by name");
	assert_refused(sift("sched latency --baseline - -i -"), 2, "standard input");
	assert_refused(sift("sched latency -p --by cgroup"), 2, "--by task");
	assert_refused(sift("sched latency --baseline old.data -o old.data"), 2, "is an input");
	assert_refused(sift("sched latency --baseline absent.data"), 1, "absent.data");
	assert_refused(sift("sched latency --baseline fixtures/dwarf.data"), 1, "no sched_switch");
}

TEST(a_task_that_starves_to_the_end_fails_the_limit)
{
	struct writer *w = sched_scene(FORM_FILE);
	struct result result;

	visit(w, 1000, 0, GAMMA, 10, 10);
	switch_tasks(w, 2000, 1, ALPHA, STATE_PREEMPTED, BETA);
	write_sched_stat_runtime(w, AT(9000, 1, BETA.tid), BETA, 7000);
	visit(w, 20000, 0, GAMMA, 10, 10);
	writer_close(w);
	result = sift("sched latency --fail-above 5us");
	assert_number(result.status, 4, "exit status");
	assert_contains(result.err, "alpha (tid 101) waited at least 7.000 us");
	sift_ok("sched latency --fail-above 8us");
	sift_ok("sched latency --fail-above 5us --tid 103");
}
