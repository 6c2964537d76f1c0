/* --fail-above with figures, growth and several runs. test_baseline.c has the limit on a single delay. */
#include <stdio.h>

#include "tests/gen/stacks.h"
#include "tests/support/test.h"

#define PAIR "--begin sched_waking --end sched_switch --key pid,next_pid"

/* Alpha waits 99 times for @usual_ns and once for @longest_ns, and beta once for 500 ns. */
static void record(const char *path, uint64_t usual_ns, uint64_t longest_ns)
{
	static uint64_t start;
	struct writer *w = sched_scene(FORM_FILE);

	start++;
	for (uint64_t i = 1; i <= 100; i++)
		visit(w, start + i * 1000000, 0, ALPHA, i == 50 ? longest_ns : usual_ns, 1000);
	visit(w, 200000000, 0, BETA, 500, 1000);
	writer_close(w);
	require(!rename("perf.data", path), "cannot rename");
}

static void assert_passes(const char *line)
{
	assert_text(sift_ok("%s", line).err, "");
}

static void assert_breach(const char *line, const char *part)
{
	struct result result = sift("%s", line);

	assert_number(result.status, 4, "exit status");
	require(*result.out, "the result is not shown");
	assert_contains(result.err, part);
}

TEST(each_figure_may_reach_its_limit_but_not_pass_it)
{
	static const struct {
		const char *figure, *unit;
		unsigned value;
	} limits[] = { { "max", "ns", 11000 }, { "p99", "ns", 1000 },     { "p50", "ns", 1000 },
		       { "avg", "ns", 1100 },  { "total", "ns", 110000 }, { "count", "", 100 } };

	record("new.data", 1000, 11000);
	for (size_t i = 0; i < COUNT(limits); i++) {
		const char *line = text_of("sched latency -i new.data --fail-above %s:", limits[i].figure);

		assert_passes(text_of("%s%u%s", line, limits[i].value, limits[i].unit));
		assert_breach(text_of("%s%u%s", line, limits[i].value - 1, limits[i].unit), "alpha");
	}
	assert_breach(
		"sched latency -i new.data --fail-above 1s,p99:400ns",
		"the delays of alpha: p99 is 1.000 us, which is more than --fail-above p99:400ns; 2 rows");
	assert_passes("sched latency -i new.data --fail-above ' P99 : 1us' --fail-above Max:1ms");
}

TEST(growth_is_held_against_the_same_row_of_the_baseline)
{
	static const char *const commands[] = { "sched latency", "spans " PAIR " --by key" };

	record("old.data", 1000, 10000);
	record("new.data", 1200, 20000);
	for (size_t i = 0; i < COUNT(commands); i++) {
		const char *line = text_of("%s --baseline old.data -i new.data --fail-above", commands[i]);

		assert_passes(text_of("%s p99:+20%%,max:+100%%", line));
		assert_breach(text_of("%s p99:+19.9%%", line), "p99 grew to 1.200 us from 1.000 us (+20%)");
		assert_breach(text_of("%s +99%%", line), "max grew to 20.00 us");
		assert_passes(text_of("%s p99:+200ns,p50:+10%%+100ns,count:+0", line));
		assert_breach(text_of("%s p50:+10%%+99ns", line), "p50:+10%+99ns");
		assert_passes(
			text_of("%s --baseline new.data -i old.data --fail-above p99:+0%%", commands[i]));
	}
}

TEST(either_side_may_be_several_runs)
{
	static const char *const commands[] = { "sched latency", "spans " PAIR " --by key" };

	record("old1.data", 1000, 1000);
	record("old2.data", 2000, 2000);
	record("new1.data", 1500, 1500);
	record("new2.data", 1500, 1500);
	record("new3.data", 2400, 2400);
	for (size_t i = 0; i < COUNT(commands); i++) {
		const char *line =
			text_of("%s --baseline old1.data --baseline old2.data -i new?.data", commands[i]);
		const char *suffix = i ? "ns" : "delay_ns";

		assert_fields(sift_rows("%s", line).at[0],
		              "baseline_avg_%s=1500 avg_%s=1800 avg_change_ns=300", suffix, suffix);
		/* Sums count for each run. */
		assert_passes(text_of("%s --fail-above avg:+20%%,total:+20%%,count:+0%%,count:100", line));
		assert_breach(text_of("%s --fail-above total:+19%%", line),
		              "total grew to 180.0 us from 150.0 us");
	}
	assert_breach("sched latency -i new?.data --fail-above 2us", " in new3.data, which is more");
	assert_breach("sched latency -i new?.data --by recording --fail-above p50:2us",
	              "on testbox (new3.data): p50");
}

TEST(a_limit_on_growth_passes_only_what_it_has_compared)
{
	struct writer *w;

	record("old.data", 1000, 1000);
	w = sched_scene(FORM_FILE);
	visit(w, 1000, 0, GAMMA, 9000, 1000);
	visit(w, 90000, 0, BETA, 500, 1000);
	writer_close(w);
	assert_contains(sift_ok("sched latency --baseline old.data --fail-above p99:+1%%").err,
	                "cannot check the growth of 1 row");
	assert_refused(sift("sched latency --baseline old.data --comms gamma --fail-above p99:+1%%"), 1,
	               "no row has a measured delay both in old.data and in perf.data");
	/* It is enough that one of the recordings has each name. */
	assert_passes("sched latency -i old.data -i perf.data --comms alpha,gamma --fail-above 1s");
	assert_refused(sift("sched latency -i old.data -i perf.data --comms beta,gamna --fail-above 1s"), 1,
	               "nothing to check for --comms gamna");
}

TEST(diff_checks_each_item_of_a_list)
{
	static const char *const shares[] = { "", "--percentage absolute", "--percentage relative" };

	record_stacks("old.data", "101|app|100|parse\n102|cache|100|evict\n103|other|100|/libz.so\n");
	record_stacks("new.data", "101|shell|100|expand\n101|app|100|parse\n202|cache|100|evict\n");
	for (size_t i = 0; i < COUNT(shares); i++) {
		const char *plain = text_of("diff old.data new.data -q %s", shares[i]);
		const char *line = text_of("%s --fail-above 50%%", plain);

		assert_refused(
			sift("%s --comms app,cahce", line), 1,
			"nothing to check for --comms cahce: it matches no task in old.data; did you mean");
		assert_refused(sift("%s --comms app,zzzzz", line), 1,
		               "`perfsift report --sort comm` lists them");
		assert_refused(sift("%s --comms app,cache --tid 101", line), 1,
		               "--comms cache: the other filters leave out");
		assert_refused(sift("%s --tid 101,999", line), 1, "nothing to check for --tid 999");
		assert_refused(sift("%s -S parse,evcit", line), 1, "nothing to check for --symbols evcit");
		assert_refused(sift("%s -S parse,evict --comms app", line), 1, "for --symbols evict");
		assert_refused(sift("%s -d libz.so,libq.so", line), 1, "nothing to check for --dsos libq.so");
		/* One side is enough, and so is a name that a task had for a while. */
		sift_ok("%s --tid 102,202", line);
		sift_ok("%s -S pars*,expand", line);
		assert_text(sift_ok("%s --comms shell,app,other", line).out,
		            sift_ok("%s --comms shell,app,other", plain).out);
	}
	sift_ok("diff old.data new.data --comms app,cahce");
}

static void assert_unchecked(struct result result)
{
	assert_number(result.status, 1, "exit status");
	assert_contains(result.err, "cannot pass with 1 file left out");
}

TEST(a_gate_does_not_pass_with_a_file_left_out)
{
	static const char *const commands[] = { "sched latency", "spans " PAIR };

	record("old.data", 1000, 1000);
	record("new.data", 1000, 1000);
	write_text("bad.data", "no recording");
	for (size_t i = 0; i < COUNT(commands); i++) {
		const char *line = text_of("%s -i new.data -i bad.data --fail-above", commands[i]);

		assert_unchecked(sift("%s 1s", line));
		assert_number(sift("%s 1s --strict", line).status, 3, "exit status");
		assert_breach(text_of("%s 1ns", line), "more than --fail-above 1ns");
		sift_ok("%s -i new.data -i new.data --fail-above 1s", commands[i]);
	}
	assert_unchecked(sift("diff --baseline old.data --baseline bad.data -i new.data --fail-above 2%%"));
	sift_ok("diff --baseline old.data --baseline bad.data -i new.data");
}

TEST(a_run_on_both_sides_is_noticed)
{
	record("run1.data", 1000, 1000);
	record("run2.data", 2000, 2000);
	assert_contains(sift_ok("sched latency --baseline run?.data -i run2.data").err,
	                "run2.data is on both sides");
}

TEST(a_wait_that_never_ends_counts_against_the_maximum)
{
	struct writer *w;

	record("old.data", 1000, 1000);
	w = sched_scene(FORM_FILE);
	visit(w, 1000, 0, ALPHA, 1000, 1000);
	wake(w, 10000, 0, ALPHA);
	visit(w, 5000000, 0, BETA, 500, 1000);
	writer_close(w);
	assert_breach("sched latency --baseline old.data --fail-above max:+100%",
	              "alpha (tid 101) had not ended after");
	assert_passes("sched latency --baseline perf.data --fail-above max:+0%");
	assert_breach("syscalls -i fixtures/spans/syscalls-raw.data --name pause --fail-above 900ms",
	              "pause had not ended after 923.3 ms");
}

TEST(every_command_for_spans_has_a_gate)
{
	static const char *const lines[] = { "syscalls -i fixtures/spans/syscalls-raw.data",
		                             "irq -i fixtures/spans/irq.data", "io -i fixtures/spans/io.data",
		                             "lock contention -i fixtures/spans/locks.data",
		                             "kvm stat report -i fixtures/spans/kvm.data" };

	for (size_t i = 0; i < COUNT(lines); i++) {
		struct rows rows = sift_rows("%s --baseline %s --fail-above +0%%,p99:+0%%", lines[i],
		                             strrchr(lines[i], ' '));

		require(rows.count, "no rows");
		assert_number(rows_where(rows, "found_in=\"both\"").count, rows.count, "rows on both sides");
		assert_breach(text_of("%s --fail-above p50:1ns", lines[i]), "p50 is ");
	}
	assert_refused(sift("%s --name read,wirte --fail-above 9s", lines[0]), 1,
	               "nothing to check for --name wirte");
	assert_refused(sift("%s --comms nobody --fail-above 9s", lines[0]), 1,
	               "nothing to check for --comms nobody");
	assert_refused(sift("%s --baseline perf.data --by task", lines[0]), 2, "--by comm");
	assert_refused(sift("%s --baseline perf.data --list", lines[0]), 2, "--list");
}

TEST(malformed_limits_are_refused)
{
	static const char *const limits[] = { "5",      "p99:5",    "p99:",      "p99:20%", "p99:-5%",
		                              "p99:+%", "p99:+5%x", "count:5ms", "''" };

	for (size_t i = 0; i < COUNT(limits); i++)
		assert_refused(sift("sched latency --baseline a --fail-above %s", limits[i]), 2,
		               "such as p99:+20%");
	assert_refused(sift("io --fail-above p95:1ms"), 2, "max, p99, p50, avg, total or count");
	assert_refused(sift("io --fail-above p99:+5%%"), 2, "needs a --baseline");
	assert_refused(sift("diff --fail-above ratio:20%%"), 2, "ratio:+20%");
	assert_refused(sift("diff --fail-above 5ms"), 2, "ratio:+20%");
}
