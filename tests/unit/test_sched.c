/* The scheduler's definitions, one at a time, and how `sched latency` sums them. */
#include "tests/support/test.h"

static struct rows by_task(struct writer *w)
{
	writer_close(w);
	return sift_rows("sched latency -p");
}

TEST(a_delay_runs_from_the_wakeup_to_the_switch_in)
{
	struct writer *w = sched_scene(FORM_FILE);

	visit(w, 1000, 0, ALPHA, 30, 500);
	visit(w, 2000, 1, ALPHA, 70, 200);
	visit(w, 3000, 0, ALPHA, 20, 100);
	assert_fields(
		only_row(by_task(w)),
		"tid=101 pid=101 comm=\"alpha\" runtime_ns=800 switches=3 unmeasured=0 total_delay_ns=120 "
		"avg_delay_ns=40 p50_delay_ns=30 p99_delay_ns=70 max_delay_ns=70 max_start_ns=2000 "
		"max_end_ns=2070");
}

TEST(yielding_and_preemption_start_delays_and_sleep_does_not)
{
	struct writer *w = sched_scene(FORM_FILE);
	struct rows rows;

	switch_tasks(w, 1000, 0, ALPHA, STATE_RUNNING, BETA);
	switch_tasks(w, 1100, 0, BETA, STATE_PREEMPTED, GAMMA);
	switch_tasks(w, 1300, 0, GAMMA, STATE_UNINTERRUPTIBLE, ALPHA);
	switch_tasks(w, 1700, 0, ALPHA, STATE_SLEEPING, BETA);
	switch_tasks(w, 2500, 0, BETA, STATE_SLEEPING, GAMMA);
	rows = by_task(w);
	assert_row(rows, "tid=101 switches=1 unmeasured=0 total_delay_ns=300");
	assert_row(rows, "tid=102 switches=1 unmeasured=1 total_delay_ns=600");
	assert_row(rows, "tid=103 switches=0 unmeasured=2");
}

TEST(waking_a_runnable_or_running_task_starts_nothing)
{
	struct writer *w = sched_scene(FORM_FILE);

	wake(w, 1000, 0, ALPHA);
	wake(w, 1200, 1, ALPHA);
	switch_tasks(w, 1500, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	wake(w, 1600, 1, ALPHA);
	switch_tasks(w, 1700, 0, ALPHA, STATE_SLEEPING, IDLE_THREAD);
	switch_tasks(w, 9000, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	assert_row(by_task(w), "tid=101 switches=1 unmeasured=1 total_delay_ns=500");
}

TEST(what_was_never_measured_is_null)
{
	struct writer *w = sched_scene(FORM_FILE);

	switch_tasks(w, 1000, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	assert_row(by_task(w), "tid=101 pid=null switches=0 unmeasured=1 avg_delay_ns=null p50_delay_ns=null "
	                       "p99_delay_ns=null max_delay_ns=null max_start_ns=null max_end_ns=null");
}

TEST(reported_run_time_wins_over_slices_and_may_be_of_another_task)
{
	struct writer *w = sched_scene(FORM_FILE);
	struct rows rows;

	visit(w, 1000, 0, ALPHA, 10, 500);
	visit(w, 2000, 0, BETA, 10, 700);
	write_sched_stat_runtime(w, AT(2800, 1, GAMMA.tid), ALPHA, 430);
	rows = by_task(w);
	assert_row(rows, "tid=101 runtime_ns=430");
	assert_row(rows, "tid=102 runtime_ns=700");
}

TEST(a_switch_from_an_unexpected_task_invents_no_slice)
{
	struct writer *w = sched_scene(FORM_FILE);

	switch_tasks(w, 1000, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	switch_tasks(w, 5000, 0, BETA, STATE_SLEEPING, GAMMA);
	switch_tasks(w, 5300, 0, GAMMA, STATE_SLEEPING, IDLE_THREAD);
	writer_close(w);
	sift_ok("export -o trace.db");
	assert_fields(only_row(query("trace.db", "SELECT * FROM sched_slices")),
	              "tid=103 start_ns=5000 dur_ns=300");
}

TEST(a_gap_reaches_from_the_previous_record_of_its_cpu)
{
	struct writer *w = sched_scene(FORM_FILE);
	struct rows rows;

	visit(w, 1000, 0, ALPHA, 10, 10);
	write_sched_stat_runtime(w, AT(2000, 1, GAMMA.tid), GAMMA, 1);
	visit(w, 3000, 0, BETA, 20, 10);
	write_lost(w, AT(4000, 1, GAMMA.tid), 5);
	visit(w, 5000, 0, ALPHA, 30, 10);
	rows = by_task(w);
	assert_row(rows, "tid=101 switches=2 unmeasured=0 total_delay_ns=40");
	assert_row(rows, "tid=102 switches=0 unmeasured=1");
}

TEST(after_a_gap_a_waiting_task_can_be_woken_anew)
{
	struct writer *w = sched_scene(FORM_FILE);

	wake(w, 1000, 0, ALPHA);
	write_lost(w, AT(2000, 0, 0), 2);
	visit(w, 3000, 0, ALPHA, 40, 10);
	assert_row(by_task(w), "tid=101 switches=1 unmeasured=0 max_delay_ns=40");
}

TEST(a_stream_learns_of_a_gap_within_the_round)
{
	struct writer *w = sched_scene(FORM_PIPE);

	write_sched_stat_runtime(w, AT(500, 1, GAMMA.tid), GAMMA, 1);
	visit(w, 1000, 0, ALPHA, 10, 10);
	write_lost(w, AT(2000, 1, GAMMA.tid), 5);
	write_round(w);
	visit(w, 3000, 0, ALPHA, 30, 10);
	writer_close(w);
	assert_row(sift_rows("sched latency -p -i - | perf.data"),
	           "tid=101 switches=1 unmeasured=1 total_delay_ns=30");
}

TEST(tids_come_from_the_fields_and_not_from_the_sample)
{
	struct writer *w = sched_scene(FORM_FILE);

	/* As seen from a pid namespace, in which alpha is 7. */
	wake(w, 1000, 0, ALPHA);
	switch_tasks(w, 1100, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	write_sched_switch(w, AT(1500, 0, 7), ALPHA, STATE_SLEEPING, IDLE_THREAD);
	assert_fields(only_row(by_task(w)), "tid=101 runtime_ns=400 total_delay_ns=100");
}

TEST(tasks_of_one_name_are_summed_and_what_differs_is_null)
{
	struct writer *w = sched_scene(FORM_FILE);
	struct rows rows;

	write_comm(w, (struct origin){ 0, 0, 200, 201 }, "worker");
	write_comm(w, (struct origin){ 0, 0, 200, 202 }, "worker");
	wake(w, 1000, 0, (struct thread){ 201, "worker", 120 });
	wake(w, 1010, 0, (struct thread){ 202, "worker", 120 });
	switch_tasks(w, 1020, 0, IDLE_THREAD, STATE_RUNNING, (struct thread){ 201, "worker", 120 });
	switch_tasks(w, 1090, 1, IDLE_THREAD, STATE_RUNNING, (struct thread){ 202, "worker", 120 });
	visit(w, 2000, 2, ALPHA, 5, 5);
	writer_close(w);
	rows = sift_rows("sched latency");
	assert_number(rows.count, 2, "rows");
	assert_row(rows, "comm=\"worker\" tid=null pid=200 switches=2 total_delay_ns=100 p50_delay_ns=20 "
	                 "max_delay_ns=80 max_start_ns=1010");
	assert_row(rows, "comm=\"alpha\" tid=101 pid=101");
}

TEST(delays_of_no_time_and_of_days_are_measured)
{
	const uint64_t week_ns = UINT64_C(7) * 86400 * 1000000000;
	struct writer *w = sched_scene(FORM_FILE);
	struct rows rows;

	visit(w, 1000, 0, ALPHA, 0, 10);
	visit(w, 2000, 0, BETA, week_ns, 10);
	rows = by_task(w);
	assert_row(rows, "tid=101 switches=1 max_delay_ns=0 p99_delay_ns=0");
	assert_in_range(number(assert_row(rows, "tid=102 max_delay_ns=%" PRIu64, week_ns), "p50_delay_ns"),
	                week_ns / 100 * 99, week_ns);
}

TEST(the_text_has_totals_and_owns_up_to_what_is_missing)
{
	struct result result = sift_ok("sched latency -i fixtures/sched-lost.data");

	assert_contains(result.out, "\nTotal ");
	assert_contains(result.out, "Unmeasured");
	assert_contains(result.out, "168");
}
