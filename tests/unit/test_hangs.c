/* Waits that are under way at either end of a recording, and the recorder's memos that tell of them. */
#include "tests/gen/memos.h"
#include "tests/gen/off_cpu.h"
#include "tests/support/lettered.h"
#include "tests/support/test.h"

#define OUT PERF_RECORD_MISC_SWITCH_OUT
#define MS UINT64_C(1000000)
#define START (1000 * MS)
#define STOP (4000 * MS)

static void write_lettered_memo(struct writer *w, struct origin at, struct memo memo, const char *stack)
{
	struct sample sample = lettered_sample(stack, 1);

	memo.chain = sample.chain;
	memo.depth = sample.depth;
	write_memo(w, at, &memo);
}

static void find_asleep(struct writer *w, uint64_t time, uint32_t tid, const char *stack, uint32_t flags)
{
	write_lettered_memo(w, AT(time, 0, tid), (struct memo){ MEMO_ASLEEP, flags, time - 1, .state = 'S' },
	                    stack);
}

static struct writer *open_server(struct writer_options options, bool with_bpf)
{
	struct writer *w = writer_open("perf.data", &options);
	struct event clock = clock_event(SAMPLE_USUAL);
	uint32_t flags = with_bpf ? 0 : MEMO_FOLLOWED;

	clock.attr.context_switch = !with_bpf;
	writer_add_event(w, &clock);
	if (with_bpf)
		writer_add_off_cpu_event(w);
	write_lettered_kernel(w);
	write_comm(w, AT(0, 0, 101), "alpha");
	write_comm(w, AT(0, 0, 102), "beta");
	write_comm(w, AT(0, 0, 103), "gamma");
	write_mark(w, MEMO_STARTED, 0, START);
	find_asleep(w, START + 10, 101, "mn", flags);
	find_asleep(w, START + 20, 102, "md", flags);
	find_asleep(w, START + 30, 103, "ms", flags);
	return w;
}

/*
 * alpha wakes at 1.5 s, naps 20 times for 10 ms, and blocks at 2 s. beta never runs. gamma wakes at 1.6 s and
 * runs from then on.
 */
static void write_server(struct writer_options options, bool with_loss)
{
	struct writer *w = open_server(options, false);

	write_switch(w, AT(1500 * MS, 0, 101), 0);
	write_switch(w, AT(1600 * MS, 0, 103), 0);
	for (uint64_t i = 0; i < 20; i++) {
		write_switch(w, AT((1700 + 11 * i) * MS, 0, 101), OUT);
		write_switch(w, AT((1710 + 11 * i) * MS, 0, 101), 0);
	}
	write_switch(w, AT(2000 * MS, 0, 101), OUT);
	if (with_loss)
		write_lost(w, AT(2500 * MS, 0, 103), 3);
	find_asleep(w, STOP - 20, 101, "mh", MEMO_FOLLOWED);
	find_asleep(w, STOP - 10, 102, "md", MEMO_FOLLOWED);
	write_mark(w, MEMO_STOPPED, 0, STOP);
	writer_close(w);
}

static void assert_server(const char *input)
{
	struct rows sums = sift_rows("offcpu " LETTERS " %s", input),
		    list = sift_rows("offcpu --list " LETTERS " %s", input);

	assert_text(column(sums, "tid"), "101 102 103");
	assert_fields(sums.at[0], "total_ns=200000000 open_waits=2 open_ns=2500000000 at_least_ns=2700000000 "
	                          "open=\"open_at_end\" concern=\"halted\" open_stack.0.sym=\"h\"");
	assert_fields(sums.at[1],
	              "total_ns=0 at_least_ns=3000000000 open=\"open_throughout\" open_stack.0.sym=\"d\"");
	assert_fields(sums.at[2], "at_least_ns=600000000 open=\"open_at_start\" open_stack.0.sym=\"s\"");
	assert_fields(list.at[0], "tid=101 start_ns=2000000000 total_ns=null at_least_ns=2000000000");
	assert_number(column_sum(list, "total_ns"), 200 * MS, "the whole waits");
}

TEST(waits_at_either_end_are_bounds_in_every_form)
{
	const struct writer_options forms[] = {
		{ 0 }, { .big_endian = true }, { .zstd = RECORD_COMPRESSED }, { .form = FORM_PIPE }
	};

	for (size_t i = 0; i < COUNT(forms); i++) {
		test_case("form %zu", i);
		write_server(forms[i], false);
		assert_server("-i perf.data");
		assert_fields(only_row(sift_rows("info")),
		              "started_ns=1000000000 stopped_ns=4000000000 start_ns=1500000000");
	}
	assert_server("-i - | perf.data");
}

TEST(a_hang_leads_each_default_output)
{
	static const char *const commands[] = { "offcpu", "offcpu --list", "offcpu --by state", "sched why",
		                                "sched why --blocked" };
	const char *out;

	write_server((struct writer_options){ 0 }, false);
	for (size_t i = 0; i < COUNT(commands); i++) {
		out = sift_ok("%s " LETTERS, commands[i]).out;
		require(strstr(out, "alpha (101) was off the CPU for at least 2.000 s in state S") ==
		                strstr(out, "alpha"),
		        "%s", out);
		assert_contains(out, "in h < m\n");
	}
	out = sift_ok("offcpu --by stack " LETTERS).out;
	require(strstr(out,
	               "at least 2.000 s (31.7%) in 1 wait, 1 not ended, by alpha (101)\n    h\n    m\n") ==
	                out,
	        "%s", out);
	assert_fields(sift_rows("sched why").at[0],
	              "tid=101 kind=\"wait\" doubt=\"open_at_end\" blocked_ns=null");
	assert_fields(only_row(sift_rows("sched why --tid 102 --at 3.9")),
	              "doubt=\"open_throughout\" dur_ns=3000000000");
}

TEST(flame_graphs_mark_bounds)
{
	write_server((struct writer_options){ 0 }, false);
	assert_text(sift_ok("flamegraph --off-cpu " LETTERS).out,
	            "alpha;[off-CPU] 200000000\n"
	            "alpha;m;h;[at least: not ended] 2000000000\n"
	            "alpha;m;n;[at least: began earlier] 500000000\n"
	            "beta;m;d;[at least: not ended] 3000000000\n"
	            "gamma;m;s;[at least: began earlier] 600000000\n");
	assert_contains(sift_ok("flamegraph --wall " LETTERS).out,
	                "alpha;m;h;[at least: not ended];[off-CPU] 2000000000\n");
	sift_ok("flamegraph --off-cpu -o waits.svg " LETTERS);
	assert_contains(read_file("waits.svg").at, "alpha (101) was off the CPU for at least 2.000 s");
}

TEST(no_open_wait_passes_for_a_whole_one)
{
	write_server((struct writer_options){ 0 }, false);
	assert_fields(only_row(sift_rows("sql 'select count(*) n, sum(total_ns) ns from offcpu'")),
	              "n=20 ns=200000000");
	assert_number(sift_rows("script").count, 0, "samples");
}

TEST(relative_times_count_from_the_first_event)
{
	write_server((struct writer_options){ 0 }, false);
	assert_row(sift_rows("offcpu --time +1s,"), "tid=101 at_least_ns=1500000000");
	assert_text(sift_ok("offcpu --time +1s, " LETTERS).err, "");
}

TEST(a_loss_shortens_a_hang_but_does_not_hide_it)
{
	write_server((struct writer_options){ 0 }, true);
	assert_fields(sift_rows("offcpu --list " LETTERS).at[0],
	              "tid=101 start_ns=2500000000 at_least_ns=1500000000 stack.0.sym=\"h\"");
	assert_row(sift_rows("offcpu"), "tid=101 gap_waits=1 gap_ns=500000000");
}

TEST(a_copy_keeps_the_span_and_a_cut_narrows_it)
{
	struct rows rows;

	write_server((struct writer_options){ 0 }, false);
	sift_ok("inject -o copy.data");
	assert_server("-i copy.data");

	sift_ok("inject -o cut.data --time 1.95,3");
	assert_fields(only_row(sift_rows("info -i cut.data")), "started_ns=1950000000 stopped_ns=3000000000");
	rows = sift_rows("offcpu --list -i cut.data " LETTERS);
	assert_text(column(rows, "tid"), "101 102");
	assert_text(column(rows, "at_least_ns"), "1000000000 1050000000");
	assert_fields(rows.at[0], "stack.0.sym=\"h\"");

	/* alpha ran throughout, although it was found asleep before and after. */
	sift_ok("inject -o cut.data --time 1.61,1.69");
	assert_text(column(sift_rows("offcpu --list -i cut.data"), "tid"), "102");

	sift_ok("inject -o cut.data --tid 101");
	assert_text(column(sift_rows("offcpu -i cut.data"), "tid"), "101");
}

/* The same story, as the BPF program tells it. */
static void write_timed_server(bool is_killed)
{
	struct writer *w = open_server((struct writer_options){ 0 }, true);
	struct memo hang = { MEMO_WAITING, 0, 2000 * MS, 'S', .number = 20, .longest_ns = 10 * MS };

	write_memo(w, AT(1500 * MS, 0, 101), &(struct memo){ MEMO_RESUMED, .moment_ns = 1500 * MS });
	write_memo(w, AT(1600 * MS, 0, 103), &(struct memo){ MEMO_RESUMED, .moment_ns = 1600 * MS });
	write_lettered_memo(w, AT(1710 * MS, 0, 101), (struct memo){ MEMO_SUM, .number = 7 }, "mn");
	write_memo(w, AT(2999 * MS, 0, -1),
	           &(struct memo){ MEMO_TOTALS, .pairs = (uint64_t[]){ 7, 200 * MS }, .pair_count = 1 });
	write_lettered_memo(w, AT(2999 * MS, 0, 101), hang, "mh");
	write_memo(w, AT(2999 * MS, 0, 102), &(struct memo){ .kind = MEMO_WAITING });
	write_mark(w, MEMO_ALIVE, 0, 3000 * MS);
	if (!is_killed) {
		hang.flags = MEMO_FINAL;
		write_lettered_memo(w, AT(STOP, 0, 101), hang, "mh");
		write_memo(w, AT(STOP, 0, 102), &(struct memo){ MEMO_WAITING, .flags = MEMO_FINAL });
		write_mark(w, MEMO_STOPPED, 0, STOP);
		write_off_cpu(w, AT(OFF_CPU_SUMS_TIME + 7, 0, 101),
		              &(struct off_cpu){ 101, 101, .ns = 200 * MS });
	}
	writer_close(w);
}

TEST(bpf_has_the_same_bounds)
{
	struct rows rows;

	write_timed_server(false);
	rows = sift_rows("offcpu " LETTERS);
	assert_text(column(rows, "at_least_ns"), "2700000000 3000000000 600000000");
	assert_text(column(rows, "open_stack.0.sym"), "\"h\" \"d\" \"s\"");
	assert_text(column(rows, "total_ns"), "200000000 0 0");
	assert_fields(sift_rows("sched why").at[0], "tid=101 dur_ns=2000000000");

	sift_ok("inject -o cut.data --time 2.5,3.5");
	rows = sift_rows("offcpu -i cut.data " LETTERS);
	assert_text(column(rows, "at_least_ns"), "1000000000 1000000000");
	assert_text(column(rows, "open_stack.0.sym"), "\"h\" \"d\"");
}

TEST(a_killed_recorder_leaves_its_sums_and_its_hangs)
{
	write_timed_server(true);
	assert_fields(sift_rows("offcpu").at[0], "tid=101 accumulated_ns=200000000 at_least_ns=1700000000");
	assert_row(sift_rows("offcpu --by stack " LETTERS), "stack.0.sym=\"n\" total_ns=200000000");
	assert_fields(only_row(sift_rows("sql 'select sum(total_ns) ns from offcpu'")), "ns=200000000");
	sift_ok("inject -o cut.data --time 2.5,");
	assert_number(column_sum(sift_rows("offcpu -i cut.data"), "total_ns"), 0, "sums in a window");
}

TEST(a_sum_belongs_to_the_task_that_had_its_tid_then)
{
	struct writer *w = open_server((struct writer_options){ 0 }, true);

	write_memo(w, AT(1100 * MS, 0, 101), &(struct memo){ MEMO_SUM, .number = 0 });
	write_exit(w, AT(1200 * MS, 0, 101));
	write_fork(w, AT(1300 * MS, 0, 103), 101, 101);
	write_memo(w, AT(1400 * MS, 0, 101), &(struct memo){ MEMO_SUM, .number = 1 });
	write_mark(w, MEMO_STOPPED, 0, STOP);
	write_off_cpu(w, AT(OFF_CPU_SUMS_TIME, 0, 101), &(struct off_cpu){ 101, 101, .ns = 50 });
	write_off_cpu(w, AT(OFF_CPU_SUMS_TIME + 1, 0, 101), &(struct off_cpu){ 101, 101, .ns = 30 });
	writer_close(w);
	assert_text(column(sift_rows("offcpu"), "comm"), "\"alpha\" \"gamma\"");
	assert_text(column(sift_rows("script"), "comm"), "\"alpha\" \"gamma\"");
}

/* As perf records a machine: a daemon and a kernel thread wake once, alpha is busy for a while, beta goes on.
 */
static void write_machine(void)
{
	const struct thread worker = { 7, "kworker", 120 };
	struct writer *w = sched_scene(FORM_FILE);

	write_comm(w, AT(0, 0, 2), "kthreadd");
	write_fork(w, AT(0, 0, 2), 7, 7);
	visit(w, START, 1, worker, 10, 10);
	visit(w, START + 100, 2, GAMMA, 10, 10);
	for (uint64_t i = 0; i < 300; i++) {
		if (i < 200)
			visit(w, START + 1000 + i * 10 * MS, 0, ALPHA, 10, 10);
		visit(w, START + 2000 + i * 10 * MS, 3, BETA, 20, 10);
	}
	writer_close(w);
}

TEST(idle_tasks_do_not_bury_a_hang_in_a_recording_by_perf)
{
	struct rows rows;

	write_machine();
	rows = sift_rows("offcpu");
	assert_fields(rows.at[0], "tid=101 concern=\"halted\"");
	assert_row(rows, "tid=103 concern=null");
	assert_row(rows, "tid=7 at_least_ns=0 open_waits=2");
	assert_text(column(sift_rows("sched why --top 2"), "kind"), "\"wait\" \"delay\"");
	require(!strstr(sift_ok("flamegraph --off-cpu").out, "kworker"), "an idle kernel thread is drawn");
	assert_contains(sift_ok("flamegraph --off-cpu --tid 7").out, "kworker;[at least: not ended]");
}

TEST(a_damaged_memo_is_passed_over)
{
	struct writer *w = open_server((struct writer_options){ 0 }, false);
	struct bytes *body;

	write_memo(w, AT(START + 40, 0, 104),
	           &(struct memo){ MEMO_ASLEEP, MEMO_FOLLOWED, START + 39, 'S', .pc = 0x1000,
	                           .pairs = (uint64_t[]){ UINT64_MAX, 1 }, .pair_count = 1 });
	write_memo(w, AT(START + 50, 0, 105), &(struct memo){ 99, MEMO_FOLLOWED, START + 49, .state = 'S' });
	body = writer_scratch(w);
	put_u16(body, 0);
	put_u16(body, MEMO_ASLEEP);
	put_u32(body, MEMO_FOLLOWED);
	put_data(body, "perfsift", 8);
	write_kernel_record(w, PERF_RECORD_BPF_EVENT, 0, AT(START + 60, 0, 106), body);
	write_mark(w, MEMO_STOPPED, 0, STOP);
	writer_close(w);
	assert_text(column(sift_rows("offcpu"), "tid"), "101 102 103 104");
}
