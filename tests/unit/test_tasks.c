/* Who a tid is at each moment: names, forks, execs, exits and reuse. */
#include "tests/support/test.h"

#define NAMED(tid, name) ((struct thread){ tid, name, 120 })

static struct rows tasks(void)
{
	sift_ok("export -o trace.db");
	return query("trace.db", "SELECT * FROM tasks WHERE tid > 0");
}

TEST(a_child_starts_with_the_name_of_its_parent)
{
	struct writer *w = clock_scene(NULL);
	struct rows rows;

	write_comm(w, AT(0, 0, 101), "make");
	write_fork(w, AT(1000, 0, 101), 102, 102);
	write_fork(w, AT(2000, 0, 101), 101, 103);
	write_comm(w, AT(3000, 0, 101), "renamed");
	writer_close(w);
	rows = tasks();
	assert_row(rows, "tid=101 pid=101 comm=\"renamed\"");
	assert_row(rows, "tid=102 pid=102 comm=\"make\"");
	assert_row(rows, "tid=103 pid=101 comm=\"make\"");
}

TEST(an_exec_renames_a_task_and_makes_no_new_one)
{
	struct writer *w = sched_scene(FORM_FILE);

	visit(w, 1000, 0, NAMED(101, "sh"), 10, 100);
	write_exec(w, AT(1500, 0, 101), "cc1");
	visit(w, 2000, 0, NAMED(101, "cc1"), 20, 100);
	writer_close(w);
	assert_fields(only_row(sift_rows("sched latency")),
	              "tid=101 comm=\"cc1\" switches=2 total_delay_ns=30");
}

TEST(a_sample_has_the_name_of_its_time)
{
	struct writer *w = clock_scene(&(struct writer_options){ .cpus = 2 });

	write_comm(w, AT(0, 0, 101), "sh");
	tick(w, 1000, 0, 1);
	tick(w, 3000, 0, 1);
	write_exec(w, AT(2000, 1, 101), "cc1");
	writer_close(w);
	sift_ok("export -o trace.db");
	assert_text(column(query("trace.db", "SELECT command FROM samples_view WHERE id ORDER BY time"),
	                   "command"),
	            "\"sh\" \"cc1\"");
}

TEST(tracepoint_fields_name_a_task_that_no_record_does)
{
	struct writer *w = sched_scene(FORM_FILE);

	visit(w, 1000, 0, NAMED(101, "before"), 10, 100);
	visit(w, 2000, 0, NAMED(101, "after"), 10, 100);
	writer_close(w);
	assert_fields(only_row(sift_rows("sched latency -p")), "tid=101 comm=\"after\" switches=2");
}

TEST(a_reused_tid_is_a_new_task)
{
	struct writer *w = sched_scene(FORM_FILE);
	struct rows rows;

	write_comm(w, AT(0, 0, 101), "alpha");
	write_comm(w, AT(0, 0, 102), "beta");
	wake(w, 1000, 0, ALPHA);
	switch_tasks(w, 1010, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	write_exit(w, AT(1100, 0, 101));
	switch_tasks(w, 1200, 0, ALPHA, STATE_ZOMBIE, BETA);
	write_fork(w, AT(2000, 0, 102), 102, 101);
	write_sched_process_fork(w, AT(2001, 0, 102), BETA, NAMED(101, "beta"));
	write_sched_wakeup_new(w, AT(2002, 0, 102), NAMED(101, "beta"), 1);
	switch_tasks(w, 2072, 1, IDLE_THREAD, STATE_RUNNING, NAMED(101, "beta"));
	writer_close(w);

	rows = rows_where(sift_rows("sched latency -p"), "tid=101");
	assert_number(rows.count, 2, "tasks with the tid");
	assert_row(rows, "pid=101 comm=\"alpha\" switches=1 total_delay_ns=10 runtime_ns=190");
	assert_row(rows, "pid=102 comm=\"beta\" switches=1 total_delay_ns=70");
	assert_number(rows_where(tasks(), "tid=101").count, 2, "tasks with the tid");
	assert_row(query("trace.db", "SELECT count(DISTINCT task_id) tasks FROM sched_delays"), "tasks=2");
}

TEST(a_tid_is_known_to_be_reused_from_tracepoints_alone)
{
	struct writer *w = sched_scene(FORM_FILE);
	struct rows rows;

	wake(w, 1000, 0, ALPHA);
	switch_tasks(w, 1010, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	switch_tasks(w, 1200, 0, ALPHA, STATE_DEAD, BETA);
	write_sched_process_fork(w, AT(2001, 0, 102), BETA, NAMED(101, "beta"));
	write_sched_wakeup_new(w, AT(2002, 0, 102), NAMED(101, "beta"), 1);
	switch_tasks(w, 2072, 1, IDLE_THREAD, STATE_RUNNING, NAMED(101, "beta"));
	writer_close(w);
	rows = sift_rows("sched latency -p");
	assert_row(rows, "tid=101 comm=\"alpha\" total_delay_ns=10");
	assert_row(rows, "tid=101 comm=\"beta\" total_delay_ns=70");
}

TEST(a_task_can_still_wait_after_its_exit_record)
{
	struct writer *w = sched_scene(FORM_FILE);

	write_comm(w, AT(0, 0, 101), "alpha");
	write_exit(w, AT(1000, 0, 101));
	switch_tasks(w, 1100, 0, ALPHA, STATE_PREEMPTED, BETA);
	switch_tasks(w, 1400, 0, BETA, STATE_SLEEPING, ALPHA);
	write_sched_switch(w, AT(1500, 0, UINT32_MAX), ALPHA, STATE_DEAD, IDLE_THREAD);
	writer_close(w);
	assert_fields(assert_row(sift_rows("sched latency -p"), "tid=101"),
	              "pid=101 total_delay_ns=300 runtime_ns=100");
}

TEST(samples_before_the_first_name_go_to_that_name_in_sums)
{
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN);
	struct writer *w = writer_open("perf.data", NULL);
	struct sample sample = { 0x1000, .period = 1, .chain = (uint64_t[]){ 0x1000, 0x2000 }, .depth = 2 };
	struct rows rows;

	writer_add_event(w, &event);
	write_sample(w, 0, AT(1000, 0, 101), &sample);
	write_sample(w, 0, AT(1500, 0, 102), &sample);
	write_comm(w, AT(2000, 0, 101), "first");
	write_sample(w, 0, AT(3000, 0, 101), &sample);
	write_comm(w, AT(4000, 0, 101), "second");
	write_sample(w, 0, AT(5000, 0, 101), &sample);
	writer_close(w);
	rows = sift_rows("report -s comm");
	assert_text(column(rows, "comm"), "\"first\" \":102\" \"second\"");
	assert_text(column(rows, "samples"), "2 1 1");
	assert_text(column(rows, "children_samples"), "2 1 1");
	assert_contains(sift_ok("flamegraph").out, "first;[unknown];[unknown] 2\n");
	assert_text(
		column(sift_rows("sql 'SELECT command FROM samples_view WHERE id ORDER BY time'"), "command"),
		"\"first\" \":102\" \"first\" \"second\"");
	assert_contains(sift_ok("script -F comm").out, ":101");
}

TEST(tasks_outside_the_pid_namespace_are_not_the_idle_task)
{
	const uint64_t in_kernel = 0xffffffff81000000;
	const uint64_t called[] = { PERF_CONTEXT_KERNEL, in_kernel, PERF_CONTEXT_USER, 0x1000 };
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN);
	struct writer *w = writer_open("perf.data", NULL);
	struct rows rows;

	writer_add_event(w, &event);
	write_sample(w, 0, AT(1, 0, 0), &(struct sample){ in_kernel, .period = 1 });
	write_sample(w, 0, AT(2, 0, 0),
	             &(struct sample){ in_kernel, .period = 1, .chain = called, .depth = 4 });
	write_exec(w, AT(3, 0, 0), "stranger");
	write_mmap2(w, AT(4, 0, 0), &(struct mapping){ 0x1000, 0x1000, 0, "/stranger" });
	write_sample(w, 0, AT(5, 0, 0), &(struct sample){ 0x1000, .period = 1 });
	write_sample(w, 0, AT(6, 0, 0), &(struct sample){ in_kernel, .period = 1 });
	write_fork(w, AT(7, 0, 0), 101, 101);
	write_sample(w, 0, AT(8, 0, 101), &(struct sample){ 0x1000, .period = 1 });
	writer_close(w);
	rows = sift_rows("script -G -F comm,ip,dso");
	assert_text(column(rows, "comm"),
	            "\"swapper\" \"[outside]\" \"[outside]\" \"[swapper-or-outside]\" null");
	assert_text(column(rows, "dso"), "null null null null null");
}
