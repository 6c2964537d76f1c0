/* `sched timehist` and `sched hist`, on traces that can be worked out by eye and against the simulator. */
#include <string.h>

#include "tests/support/oracle.h"
#include "tests/support/test.h"

#define US UINT64_C(1000)

/* Alpha sleeps, is woken by beta on another CPU, is moved there, and is preempted by gamma. */
static void write_story(void)
{
	struct writer *w = sched_scene(FORM_FILE);

	switch_tasks(w, 1000 * US, 0, ALPHA, STATE_UNINTERRUPTIBLE, IDLE_THREAD);
	visit(w, 1100 * US, 0, GAMMA, 10 * US, 40 * US);
	switch_tasks(w, 1200 * US, 1, IDLE_THREAD, STATE_RUNNING, BETA);
	write_sched_waking(w, AT(1500 * US, 1, BETA.tid), IN_TASK, ALPHA, 0);
	write_sched_migrate_task(w, AT(1510 * US, 1, BETA.tid), ALPHA, 0, 1);
	switch_tasks(w, 1600 * US, 1, BETA, STATE_SLEEPING, ALPHA);
	write_sched_waking(w, AT(1800 * US, 1, ALPHA.tid), IN_HARDIRQ, GAMMA, 1);
	switch_tasks(w, 1900 * US, 1, ALPHA, STATE_PREEMPTED, GAMMA);
	switch_tasks(w, 1950 * US, 1, GAMMA, STATE_SLEEPING, ALPHA);
	switch_tasks(w, 2050 * US, 1, ALPHA, STATE_SLEEPING, IDLE_THREAD);
	switch_tasks(w, 3000 * US, 1, IDLE_THREAD, STATE_RUNNING, BETA);
	writer_close(w);
}

TEST(a_row_has_the_wait_and_the_delay_before_its_stay)
{
	struct rows rows;

	write_story();
	rows = sift_rows("sched timehist");
	assert_text(column(rows, "tid"), "101 0 103 0 102 101 103 101 0");
	assert_row(rows, "time_ns=1000000 wait_ns=null delay_ns=null run_ns=null state=\"D\" next_tid=0");
	assert_row(rows, "time_ns=1900000 cpu=1 comm=\"alpha\" wait_ns=600000 delay_ns=100000 run_ns=300000 "
	                 "state=\"R\" prio=120 next_comm=\"gamma\" stack=null");
	assert_row(rows, "time_ns=2050000 wait_ns=50000 delay_ns=50000 run_ns=100000");
	assert_row(rows, "time_ns=3000000 tid=0 wait_ns=850000 delay_ns=null run_ns=950000 state=null");
}

TEST(the_text_is_laid_out_as_perf_does)
{
	const char *text;

	write_story();
	text = sift_ok("sched timehist -Mn --state").out;
	assert_contains(text,
	                "\n       0.001000 [0000]  alpha[101]                              -          -      "
	                "    -      D  next: swapper/0[0]   ");
	assert_contains(text,
	                "\n       0.001900 [0001]  alpha[101]                          0.600      0.100      "
	                "0.300      R  next: gamma[103]   ");
	assert_contains(text, " migrated: alpha[101] cpu 0 => 1\n");
}

TEST(long_times_widen_their_columns)
{
	struct writer *w = sched_scene(FORM_FILE);

	visit(w, UINT64_C(1700000000000000000), 0, ALPHA, UINT64_C(99999999999), UINT64_C(1234567890123));
	writer_close(w);
	assert_contains(sift_ok("sched timehist").out,
	                "\n1700001334.567890 [0000]  alpha[101]                      "
	                "        -  99999.999 1234567.890 \n");
}

TEST(wakeups_and_migrations_pass_a_filter_by_either_task)
{
	struct rows rows;

	write_story();
	rows = sift_rows("sched timehist -wM -t 101");
	assert_row(rows, "kind=\"wakeup\" tid=101 waker_kind=\"task\" waker_tid=102 to_cpu=0 run_ns=null");
	assert_row(rows, "kind=\"wakeup\" tid=103 waker_kind=\"irq\" waker_tid=null");
	assert_row(rows, "kind=\"migration\" tid=101 from_cpu=0 to_cpu=1 waker_kind=null");
	assert_number(rows.count, 6, "rows");
}

TEST(the_summaries_add_up_the_rows)
{
	struct rows cpus;

	write_story();
	assert_row(sift_rows("sched timehist -s"),
	           "tid=101 switch_outs=3 slices=2 run_ns=400000 min_run_ns=100000 avg_run_ns=200000 "
	           "max_run_ns=300000 stddev_run_ns=141421 sleep_ns=0 iowait_ns=600000 preempt_ns=50000 "
	           "total_delay_ns=150000 migrations=1");
	cpus = sift_rows("sched timehist --table cpus");
	assert_row(cpus, "cpu=0 switch_outs=3 run_ns=40000 idle_ns=110000 unknown_ns=1850000");
	assert_row(cpus, "cpu=1 switch_outs=6 run_ns=850000 idle_ns=950000 unknown_ns=200000");
	assert_contains(sift_ok("sched timehist -s").out, "CPU  1 idle for      0.950  msec  ( 47.50%)");
}

TEST(a_window_cuts_stays_and_the_sums_of_waits)
{
	write_story();
	assert_fields(only_row(sift_rows("sched timehist -t 101 --time 0.0017,0.0018")),
	              "time_ns=1800000 wait_ns=600000 delay_ns=100000 run_ns=100000");
	assert_row(sift_rows("sched timehist -s --time 0.0017,0.0018"),
	           "tid=101 iowait_ns=0 total_delay_ns=0");
	assert_row(sift_rows("sched timehist -s --time 0.00155,0.0018"),
	           "tid=101 iowait_ns=50000 total_delay_ns=100000 run_ns=200000");
}

TEST(nothing_is_measured_across_a_gap)
{
	struct writer *w = sched_scene(FORM_FILE);
	struct rows rows;

	visit(w, 1000 * US, 0, ALPHA, 10 * US, 90 * US);
	switch_tasks(w, 1200 * US, 1, IDLE_THREAD, STATE_RUNNING, BETA);
	write_lost(w, AT(1300 * US, 1, BETA.tid), 7);
	switch_tasks(w, 1400 * US, 1, BETA, STATE_SLEEPING, IDLE_THREAD);
	visit(w, 2000 * US, 0, ALPHA, 20 * US, 80 * US);
	writer_close(w);
	rows = sift_rows("sched timehist");
	assert_row(rows, "tid=102 run_ns=null");
	assert_row(rows, "time_ns=2100000 wait_ns=null delay_ns=20000 run_ns=80000");
	assert_contains(sift_ok("sched timehist").out, "0.001300 lost 7 events on cpu 1\n");
	assert_contains(sift_ok("sched timehist").out, "          -      0.020      0.080 \n");
	assert_contains(sift_ok("sched timehist -s").out, "missing records spoil in 2 rows");
}

TEST(stacks_come_with_the_rows_unless_refused)
{
	const char *input = "-i fixtures/sched-8cpu-callchains.data --time 15.1,15.11 -p 177";
	const char *row = sift_rows("sched timehist --max-stack 1 %s", input).at[0];

	assert_fields(row, "stack.0.dso=\"[kernel.kallsyms]\" stack_cut_short=true");
	assert_fields(sift_rows("sched timehist --no-call-graph %s", input).at[0], "stack=null");
	assert_contains(sift_ok("sched timehist %s", input).out, " <- ");
}

TEST(options_that_contradict_are_refused)
{
	write_story();
	assert_refused(sift("sched timehist -sw"), 2, "use -S");
	assert_refused(sift("sched timehist -S --format csv"), 2, "--table tasks");
	assert_refused(sift("sched timehist --table cpus -t 101"), 2, "all tasks");
	assert_refused(sift("sched hist --by color"), 2, "all, task, cpu, process");
	assert_refused(sift("sched timehist -i fixtures/dwarf.data"), 1, "no sched_switch");
	assert_refused(sift("sched hist -i fixtures/dwarf.data"), 1, "no sched_switch");
}

TEST(a_bucket_holds_a_power_of_two_and_what_is_below_the_next)
{
	static const uint64_t delays[] = { 0, 1, 4, 7, 8 };
	struct writer *w = sched_scene(FORM_FILE);
	struct rows rows;

	for (size_t i = 0; i < COUNT(delays); i++)
		visit(w, 1000 + 100 * i, i % 2, i < 4 ? ALPHA : BETA, delays[i], 10);
	switch_tasks(w, 2000, 0, IDLE_THREAD, STATE_RUNNING, GAMMA);
	writer_close(w);
	rows = sift_rows("sched hist");
	assert_text(column(rows, "from_ns"), "0 1 2 4 8");
	assert_text(column(rows, "to_ns"), "0 1 3 7 15");
	assert_text(column(rows, "switches"), "1 1 0 2 1");
	assert_text(column(sift_rows("sched hist --by task --table groups"), "tid"), "102 101 103");
	assert_text(column(sift_rows("sched hist --by cpu --table groups -c alpha,gamma"), "unmeasured"),
	            "1 0");
	assert_contains(sift_ok("sched hist").out, "2       80.0%  ##############################\n");
	assert_contains(sift_ok("sched hist").out, "Unmeasured: 1 switch-in with no wakeup");
}

static void assert_true_buckets(const struct truth *truth, unsigned cpu)
{
	struct rows rows = rows_where(sift_rows("sched hist --by cpu"), "cpu=%u", cpu);
	uint64_t counts[65] = { 0 }, all = 0;

	for (const struct true_task *task = truth->tasks; task < truth->tasks + truth->task_count; task++) {
		for (const struct true_delay *delay = task->delays;
		     delay && delay < task->delays + task->switches; delay++) {
			for (size_t i = 0; i < rows.count && delay->cpu == cpu; i++)
				counts[i] += delay->dur_ns >= number(rows.at[i], "from_ns") &&
				             delay->dur_ns <= number(rows.at[i], "to_ns");
			all += delay->cpu == cpu;
		}
	}
	for (size_t i = 0; i < rows.count; i++)
		assert_number(number(rows.at[i], "switches"), counts[i], "delays in a bucket");
	assert_number(column_sum(rows, "switches"), all, "delays");
}

static bool is_true_delay(const struct truth *truth, const char *row)
{
	uint64_t tid = number(row, "tid"), ns = number(row, "delay_ns");
	uint64_t start_ns = number(row, "time_ns") - number(row, "run_ns") - ns;

	for (const struct true_task *task = truth->tasks; task < truth->tasks + truth->task_count; task++)
		for (uint64_t i = 0; task->tid == tid && i < task->switches; i++)
			if (task->delays[i].start_ns == start_ns && task->delays[i].dur_ns == ns)
				return true;
	return false;
}

TEST(both_agree_with_the_simulator)
{
	for (uint64_t seed = 0; seed < 6; seed++) {
		struct truth truth = simulate((struct sim_options){ .seed = seed,
		                                                    .samples = 2000,
		                                                    .churn = 50,
		                                                    .loss = seed % 2 * 300,
		                                                    .file.cpus = 1 + seed });
		struct rows rows = sift_rows("sched timehist"), tasks = sift_rows("sched timehist -s");
		uint64_t slices = 0, slice_ns = 0;

		test_case("seed %" PRIu64, seed);
		for (size_t i = 0; i < truth.task_count; i++) {
			slices += truth.tasks[i].slices;
			slice_ns += truth.tasks[i].slice_ns;
		}
		assert_number(column_sum(tasks, "slices"), slices, "slices");
		assert_number(column_sum(tasks, "run_ns"), slice_ns, "run time");
		for (size_t i = 0; i < rows.count; i++)
			require(!strcmp(field(rows.at[i], "delay_ns"), "null") ||
			                is_true_delay(&truth, rows.at[i]),
			        "no such delay: %s", rows.at[i]);
		assert_true_buckets(&truth, seed / 2);
	}
}

TEST(memory_does_not_follow_the_length_of_the_trace)
{
	size_t peak[2];

	for (int i = 0; i < 2; i++) {
		simulate((struct sim_options){ .samples = i ? 80000 : 20000, .file.cpus = 2 });
		peak[i] = sift_ok("sched timehist -SwM --jobs 1 -o listing").peak_bytes;
	}
	assert_true(peak[1] < peak[0] + 65536);
}
