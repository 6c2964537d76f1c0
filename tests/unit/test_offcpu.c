/* `offcpu`, and flame graphs of waits. */
#include "tests/gen/off_cpu.h"
#include "tests/support/lettered.h"
#include "tests/support/test.h"

#define OUT PERF_RECORD_MISC_SWITCH_OUT

TEST(the_cases_with_known_answers)
{
	static const char *const cases[][3] = {
		{ "offcpu-direct", "task", "tid=102 pid=101 total_ns=2500100000" },
		{ "offcpu-direct-swapped", "task", "tid=102 pid=101 total_ns=2500100000" },
		{ "offcpu-accumulated-old", "task", "tid=102 pid=101 total_ns=340" },
		{ "offcpu-two-sources", "task", "tid=101 total_ns=1000000000" },
		{ "interrupt-wakeup", "waker", "tid=101 waker_kind=\"irq\" waker_tid=null blocked_ns=7000" },
		{ "wake-chain", "waker", "tid=101 waker_tid=102 blocked_ns=60000 total_ns=61000" },
		{ "wake-chain", "waker", "tid=102 waker_tid=103 blocked_ns=49000 total_ns=51000" },
	};

	for (size_t i = 0; i < COUNT(cases); i++)
		assert_row(sift_rows("offcpu -i fixtures/%s.data --by %s", cases[i][0], cases[i][1]), "%s",
		           cases[i][2]);
}

/* The figures are those of perf 6.12's report. */
TEST(a_real_bpf_recording)
{
	struct rows rows = sift_rows("offcpu -i fixtures/offcpu-bpf.data");

	assert_number(column_sum(rows, "total_ns"), 10400595386, "the total");
	assert_row(rows, "tid=145 total_ns=1085269865 waits=0 source=\"bpf\"");
	assert_contains(sift_ok("offcpu -i fixtures/offcpu-bpf.data").out, "only waits that began asleep");
}

TEST(script_and_report_show_both_kinds_of_sample)
{
	assert_text(sift_ok("script -i fixtures/offcpu-direct-swapped.data -F tid,time,period").out,
	            "    102  1003.000000: 2000100000 \n    102 18446744069.414584:  500000000 \n");
	assert_row(sift_rows("report -i fixtures/offcpu-direct.data -s comm"),
	           "comm=\"beta\" period=2500100000");
}

TEST(sums_are_left_out_where_a_time_or_a_length_matters)
{
	static const char *const options[] = { "--time 1002,1004", "--min 1s", "--list" };

	for (size_t i = 0; i < COUNT(options); i++) {
		struct result result =
			sift_ok("offcpu -i fixtures/offcpu-direct.data --format json %s", options[i]);

		assert_number(number(only_row(parse_rows(result.out)), "total_ns"),
		              i ? 2000100000 : 1000000000, options[i]);
		assert_contains(result.err, "left out 0.5 s of accumulated");
	}
}

TEST(a_source_or_a_thread_that_is_not_there)
{
	assert_refused(sift("offcpu -i fixtures/wake-chain.data --source bpf"), 1, "--source sched");
	assert_refused(sift("offcpu -i fixtures/dwarf.data"), 1, "it holds cpu-clock");
	assert_refused(sift("offcpu -i fixtures/wake-chain.data --tid 7"), 1, "101 (alpha)");
	assert_refused(sift("offcpu --min 5"), 2, "10ms");
	assert_refused(sift("offcpu --min 0.5"), 2, "10ms");
	assert_refused(sift("offcpu --min '5 '"), 2, "10ms");
	assert_refused(sift("offcpu --min 5."), 2, "10ms");
	assert_refused(sift("offcpu --states sleep"), 2, "S,D");
}

TEST(options_that_would_be_ignored_are_refused)
{
	assert_refused(sift("offcpu --list --table sums"), 2, "--table waits");
	assert_refused(sift("flamegraph --wall --itrace=i100i"), 2, "--itrace");
	assert_refused(sift("flamegraph --off-cpu --pt-engine fast"), 2, "--pt-engine");
}

/* alpha sleeps from 2000 to 5000 (woken at 4000), is in D from 6000 to 16000 (at 15000), and then stays away.
 */
static void write_waits(bool with_gap)
{
	struct writer *w = sched_scene(FORM_FILE);

	switch_tasks(w, 1000, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	switch_tasks(w, 2000, 0, ALPHA, STATE_SLEEPING, IDLE_THREAD);
	wake(w, 4000, 0, ALPHA);
	switch_tasks(w, 5000, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	switch_tasks(w, 6000, 0, ALPHA, STATE_UNINTERRUPTIBLE, IDLE_THREAD);
	wake(w, 7000, 1, GAMMA);
	if (with_gap)
		write_lost(w, AT(8000, 1, 0), 3);
	wake(w, 15000, 0, ALPHA);
	switch_tasks(w, 16000, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	switch_tasks(w, 17000, 0, ALPHA, STATE_SLEEPING, IDLE_THREAD);
	wake(w, 19000, 0, BETA);
	writer_close(w);
}

TEST(waits_are_selected_and_clipped)
{
	write_waits(false);
	assert_row(sift_rows("offcpu"),
	           "tid=101 total_ns=13000 blocked_ns=11000 waits=2 max_ns=10000 open_waits=2 open_ns=2000");
	assert_row(sift_rows("offcpu --states D"), "total_ns=10000");
	assert_row(sift_rows("offcpu --min 3001ns"), "total_ns=10000");
	assert_row(sift_rows("offcpu --time 4500ns,7us"), "total_ns=1500 blocked_ns=1000 runnable_ns=500");
	assert_text(column(sift_rows("offcpu --by state"), "state"), "\"D\" \"S\" null");
	assert_text(column(rows_where(sift_rows("offcpu --list"), "open=null"), "start_ns"), "6000 2000");
	assert_text(column(sift_rows("offcpu --list --top 1"), "total_ns"), "10000");
}

TEST(a_wait_across_a_gap_is_reported_apart)
{
	write_waits(true);
	assert_row(sift_rows("offcpu"), "tid=101 total_ns=3000 gap_waits=1 gap_ns=10000");
}

/* As simpleperf records one process: records for both ways, and a sched_switch with a stack but no fields. */
static void write_process(void)
{
	struct event clock = clock_event(SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN), leaving = clock;
	struct writer *w = writer_open("perf.data", NULL);
	struct sample running = lettered_sample("ma", 250), sleeping = lettered_sample("mb", 1);

	leaving.name = "sched:sched_switch";
	leaving.attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	writer_add_event(w, &clock);
	writer_add_event(w, &leaving);
	write_lettered_kernel(w);
	write_comm(w, AT(0, 0, 101), "alpha");
	write_sample(w, 0, AT(1000, 0, 101), &running);
	write_sample(w, 1, AT(1999, 0, 101), &sleeping);
	write_switch(w, AT(2000, 0, 101), OUT);
	write_switch(w, AT(9000, 0, 101), 0);
	write_switch(w, AT(9500, 0, 101), OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	write_switch(w, AT(9800, 0, 101), 0);
	writer_close(w);
}

TEST(switch_records_take_their_stacks_from_sched_switch)
{
	struct rows rows;

	write_process();
	rows = sift_rows("offcpu --by stack,state " LETTERS);
	assert_row(rows, "total_ns=7000 state=null blocked_ns=null stack.0.sym=\"b\" stack.1.sym=\"m\" "
	                 "source=\"switch\"");
	assert_row(rows, "total_ns=300 state=\"R\" runnable_ns=300 stack=null");
	assert_contains(sift_ok("offcpu --states D").err, "does not tell S from D");
	assert_contains(sift_ok("offcpu --states D --time 3us,4us").err, "left out 1e-06 s of sleep");
}

TEST(a_task_that_slept_is_not_said_to_have_been_blocked_for_no_time)
{
	write_process();
	assert_fields(only_row(sift_rows("offcpu")), "total_ns=7300 blocked_ns=null runnable_ns=300");
	assert_fields(only_row(sift_rows("offcpu --states R")), "total_ns=300 blocked_ns=0");
	require(!strstr(sift_ok("offcpu").out, "Blocked"), "a column with nothing in it is shown");
}

TEST(flame_graphs_of_waits)
{
	write_process();
	assert_text(sift_ok("flamegraph --off-cpu " LETTERS).out, "alpha;[off-CPU] 300\nalpha;m;b 7000\n");
	assert_text(sift_ok("flamegraph --wall " LETTERS).out,
	            "alpha;[off-CPU] 300\nalpha;m;a 250\nalpha;m;b;[off-CPU] 7000\n");
	assert_contains(sift_ok("flamegraph --wakers -i fixtures/wake-chain.data").out,
	                "alpha;[off-CPU];--;beta 61000\n");
	assert_contains(sift_ok("flamegraph --wall -i fixtures/wake-chain.data").out,
	                "beta;[on-CPU] 10000\n");
	assert_refused(sift("flamegraph --wall -i fixtures/offcpu-direct.data"), 1, "cpu-clock");
}

TEST(an_off_cpu_sample_that_is_too_short_is_skipped)
{
	struct writer *w = writer_open("perf.data", NULL);
	struct bytes raw = { 0 };

	writer_add_off_cpu_event(w);
	write_off_cpu(w, AT(5000, 0, 0), &(struct off_cpu){ .pid = 101, .tid = 101, .ns = 700 });
	PUT_WORDS(&raw, 0, 900, 1000);
	write_sample(w, 0, AT(6000, 0, 0), &(struct sample){ .raw = &raw });
	bytes_free(&raw);
	writer_close(w);
	assert_fields(only_row(sift_rows("offcpu")), "total_ns=700");
	assert_number(sift("offcpu --strict").status, 3, "exit status");
}

TEST(a_wall_graph_goes_by_the_name_at_the_time_and_keeps_the_outer_slices)
{
	struct writer *w = sched_scene(FORM_FILE);
	struct thread renamed = { ALPHA.tid, "later", 120 };

	wake(w, 1000, 1, GAMMA);
	switch_tasks(w, 2000, 0, ALPHA, STATE_SLEEPING, IDLE_THREAD);
	switch_tasks(w, 5000, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	write_comm(w, AT(5001, 0, ALPHA.tid), renamed.comm);
	wake(w, 5500, 1, BETA);
	writer_close(w);
	assert_text(sift_ok("flamegraph --wall").out,
	            "alpha;[off-CPU] 3000\nalpha;[on-CPU] 1000\nlater;[on-CPU] 500\n");
}

TEST(a_wall_graph_shares_the_run_time_among_samples_of_cycles)
{
	struct writer *w = sched_scene(FORM_FILE);
	struct event event = { .name = "cycles",
		               .attr = { .sample_type = SAMPLE_USUAL, .freq = 1, .sample_freq = 1000 } };
	int cycles = writer_add_event(w, &event);

	switch_tasks(w, 1000, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	write_sample(w, cycles, AT(2000, 0, ALPHA.tid), &(struct sample){ .ip = 0x1000, .period = 10 });
	write_comm(w, AT(2001, 0, ALPHA.tid), "later");
	write_sample(w, cycles, AT(4000, 0, ALPHA.tid), &(struct sample){ .ip = 0x1000, .period = 30 });
	switch_tasks(w, 5000, 0, ALPHA, STATE_SLEEPING, BETA);
	switch_tasks(w, 5500, 0, BETA, STATE_SLEEPING, IDLE_THREAD);
	writer_close(w);
	assert_contains(sift_ok("flamegraph --wall").out, "alpha;[unknown] 1000\n");
	assert_contains(sift_ok("flamegraph --wall").out, "later;[unknown] 3000\n");
	assert_contains(sift_ok("flamegraph --wall").out, "beta;[on-CPU] 500\n");
}

/* What `record --off-cpu` makes where there are hardware counters: alpha runs for 250 ns and sleeps for 700.
 */
static void write_cycles_and_sleep(bool with_clock)
{
	struct writer *w = writer_open("perf.data", NULL);
	struct event clock = clock_event(SAMPLE_USUAL);
	struct event event = { .name = "cycles",
		               .attr = { .sample_type = SAMPLE_USUAL, .freq = 1, .sample_freq = 1000 } };
	int cycles, cpu_clock;

	writer_add_off_cpu_event(w);
	cycles = writer_add_event(w, &event);
	cpu_clock = with_clock ? writer_add_event(w, &clock) : -1;
	write_comm(w, AT(0, 0, 101), "alpha");
	write_sample(w, cycles, AT(4000, 0, 101), &(struct sample){ .ip = 0x1000, .period = 10 });
	if (with_clock)
		write_sample(w, cpu_clock, AT(4200, 0, 101), &(struct sample){ .ip = 0x1000, .period = 250 });
	write_off_cpu(w, AT(5000, 0, 0), &(struct off_cpu){ .pid = 101, .tid = 101, .ns = 700 });
	writer_close(w);
}

TEST(a_wall_graph_never_takes_samples_of_cycles_for_time)
{
	write_cycles_and_sleep(false);
	assert_refused(sift("flamegraph --wall"), 1, "perfsift record --off-cpu -g -e cpu-clock");
	assert_contains(sift_ok("flamegraph --off-cpu").out, " 700\n");
	write_cycles_and_sleep(true);
	assert_contains(sift_ok("flamegraph --wall").out, "alpha;[unknown] 250\n");
	assert_refused(sift("flamegraph --wall -e cycles"), 1, "-e cpu-clock");
}

/* alpha does as a recorder that turns its events on, and at the end off, on one CPU after another. */
TEST(no_task_holds_two_cpus_at_either_end_of_a_trace)
{
	struct writer *w = sched_scene(FORM_FILE);

	wake(w, 1000, 1, BETA);
	switch_tasks(w, 2000, 0, ALPHA, STATE_PREEMPTED, IDLE_THREAD);
	switch_tasks(w, 5000, 1, ALPHA, STATE_SLEEPING, BETA);
	switch_tasks(w, 6000, 1, BETA, STATE_SLEEPING, IDLE_THREAD);
	switch_tasks(w, 7000, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	switch_tasks(w, 8000, 1, IDLE_THREAD, STATE_RUNNING, ALPHA);
	wake(w, 8500, 2, GAMMA);
	writer_close(w);
	assert_contains(sift_ok("flamegraph --wall").out, "alpha;[on-CPU] 1500\n");
	assert_text(column(sift_rows("sched why --tid 102 --table holders"), "tid"), "null");
}

TEST(an_interrupts_stack_stops_before_the_bystander)
{
	const char *folded = sift_ok("flamegraph --wakers -i fixtures/sched-8cpu-callchains.data --kallsyms "
	                             "fixtures/kallsyms.zst --symbol-path fixtures/load")
	                             .out;

	assert_contains(folded, ";asm_sysvec_apic_timer_interrupt;[irq] ");
	for (const char *top = folded; (top = strstr(top + 1, "irq] "));)
		require(strncmp(top - strlen("_thread;["), "_thread;[", strlen("_thread;[")) != 0,
		        "a bystander is in %.80s", top - 60);
}

TEST(a_deferred_user_stack_joins_its_wait)
{
	const uint64_t deferred = (uint64_t)-640, cookie = 77;
	uint64_t chain[] = { PERF_CONTEXT_KERNEL, letter_address('a'), deferred, cookie };
	struct event leaving = clock_event(SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN);
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .form = FORM_PIPE });
	uint64_t *flags = (uint64_t *)&leaving.attr.read_format + 1;
	struct bytes *body;

	leaving.name = "context-switches";
	leaving.attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	*flags |= UINT64_C(1) << (HOST_IS_BIG_ENDIAN ? 63 - 38 : 38); /* defer_callchain */
	writer_add_event(w, &leaving);
	write_lettered_kernel(w);
	write_sample(w, 0, AT(999, 0, 101), &(struct sample){ .chain = chain, .depth = COUNT(chain) });
	write_switch(w, AT(1000, 0, 101), OUT);
	write_switch(w, AT(5000, 0, 101), 0);
	body = writer_scratch(w);
	PUT_WORDS(body, cookie, 2, 0x1000, 0x2000);
	write_kernel_record(w, RECORD_CALLCHAIN_DEFERRED, PERF_RECORD_MISC_USER, AT(5001, 0, 101), body);
	writer_close(w);
	assert_text(sift_ok("flamegraph --off-cpu " LETTERS " -i - | perf.data").out,
	            ":101;[unknown];[unknown];a 4000\n");
}
