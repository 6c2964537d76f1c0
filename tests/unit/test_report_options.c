/* The options that narrow and lay out a profile, on recordings that are small enough to sum by hand. */
#include <time.h>

#include "tests/support/lettered.h"
#include "tests/support/named.h"
#include "tests/support/test.h"

#define STACKS (SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN)
#define FILES "--kallsyms fixtures/kallsyms.zst --symbol-path fixtures/load --symfs fixtures"
#define NOWHERE 0x7000

static struct writer *begin(struct writer *w)
{
	write_lettered_kernel(w);
	write_comm(w, AT(0, 0, 101), "alpha");
	write_comm(w, AT(0, 0, 102), "be,ta");
	return w;
}

static struct writer *scene(const char *path, struct event event)
{
	struct writer *w =
		writer_open(path, &(struct writer_options){ .cpus = 2, .epoch_ns = 86400000000000 });

	writer_add_event(w, &event);
	return begin(w);
}

static void add(struct writer *w, int event, uint64_t time, uint32_t tid, const char *stack, uint64_t period)
{
	struct sample sample = lettered_sample(stack, period);

	write_sample(w, event, AT(time, 0, tid), &sample);
}

/* The periods add up to 100, of which 10 have no symbol. */
static void write_profile(const char *path, uint64_t period_of_c)
{
	struct writer *w = scene(path, clock_event(STACKS));

	add(w, 0, 1000, 101, "mab", 40);
	add(w, 0, 3000, 101, "mcb", 20);
	add(w, 0, 4000, 102, "maaa", 18);
	add(w, 0, 8000, 102, "mc", period_of_c);
	write_sample(w, 0, AT(9000, 0, 102), &(struct sample){ .ip = NOWHERE, .period = 10 });
	writer_close(w);
}

static const char *shares(const char *options, const char *key, const char *figure)
{
	struct rows rows = sift_rows("report " LETTERS " %s", options);

	return text_of("%s / %s", column(rows, key), column(rows, figure));
}

static const char *text(const char *options)
{
	return sift_ok("report " LETTERS " -q %s", options).out;
}

TEST(symbols_and_binaries_choose_entries_and_keep_their_shares)
{
	write_profile("perf.data", 12);
	assert_text(shares("--no-children -s sym -S a,c", "sym", "percent"), "\"a\" \"c\" / 18 12");
	assert_text(shares("-s sym -S '[ac]'", "sym", "children_percent"), "\"a\" \"c\" / 58 32");
	assert_text(shares("-s sym --symbol-filter m", "sym", "children_percent"), "\"m\" / 90");
	assert_text(shares("-s comm -S c", "children_percent", "percent"), "20 12 / 0 12");
	assert_text(shares("-s comm -d [kernel.kallsyms]", "comm", "percent"), "\"alpha\" \"be,ta\" / 60 30");
	assert_text(shares("-s dso -d [unknown]", "dso", "percent"), "null / 10");
	assert_contains(sift_ok("report -S nonesuch").err, "none of the samples");
	assert_refused(sift("report -S file://names"), 2, "paste");
}

TEST(percentages_are_relative_or_absolute_on_request)
{
	write_profile("perf.data", 12);
	assert_text(shares("--no-children -s sym -S a,c --percentage relative", "sym", "percent"),
	            "\"a\" \"c\" / 60 40");
	assert_text(shares("-s sym -S c --percentage relative", "children_percent", "percent"), "100 / 37.5");
	assert_text(shares("-s comm --tid 102", "comm", "percent"), "\"be,ta\" / 100");
	assert_text(shares("-s comm --tid 102 --percentage absolute", "comm", "percent"), "\"be,ta\" / 40");
	assert_refused(sift("report --percentage half"), 2, "relative or absolute");
}

TEST(unresolved_samples_can_be_left_out)
{
	write_profile("perf.data", 32);
	assert_text(shares("-U --no-children -s sym --tid 102", "sym", "percent"), "\"c\" \"a\" / 64 36");
}

TEST(the_parent_is_the_innermost_function_that_fits)
{
	write_profile("perf.data", 12);
	assert_text(shares("--no-children -s parent -p '^[am]$'", "parent", "percent"),
	            "\"a\" \"m\" null / 58 32 10");
	assert_text(shares("--no-children -s sym -p c -x", "sym", "percent"), "\"b\" \"c\" / 20 12");
	assert_refused(sift("report -p '('"), 2, "regular expression");
}

TEST(a_separator_takes_the_place_of_padding)
{
	write_profile("perf.data", 12);
	write_profile("later.data", 112);
	assert_text(text("-t, -n -g none --no-children -s pid -S a,b"),
	            "60.00%,2,101:alpha\n18.00%,1,102:be.ta\n");
	assert_contains(sift_ok("report -t; -s pid").out, "# Children;Self;Pid:Command\n");
	assert_text(sift_ok("diff " LETTERS " -q -t, -p -s sym -S c perf.data later.data").out,
	            "12.00%,12,+44.00%,112,[k] c\n");
	assert_refused(sift("report -t."), 2, "dot");
	assert_refused(sift("report -t, --format csv"), 2, "--format");
}

TEST(fields_choose_the_columns)
{
	write_profile("perf.data", 12);
	assert_text(text("-t, -g none -F period,comm"), "60,alpha\n40,be.ta\n");
	assert_text(text("-t, -g none -F +sample -S m --tid 101"),
	            "100.00%,0.00%,0,alpha,[kernel.kallsyms],[k] m\n");
	assert_text(text("-t, -g none --no-children -s overhead,comm"), "60.00%,alpha\n40.00%,be.ta\n");
}

TEST(a_hierarchy_divides_each_key_by_the_next)
{
	write_profile("perf.data", 12);
	assert_text(text("--hierarchy -g none -s comm,sym --percent-limit 11"), "    60.00%     alpha\n"
	                                                                        "       60.00%     [k] b\n"
	                                                                        "    40.00%     be,ta\n"
	                                                                        "       18.00%     [k] a\n"
	                                                                        "       12.00%     [k] c\n");
	assert_contains(text("-H -s comm,sym"), "[k] c\n               |\n               ---c\n");
	assert_refused(sift("report -H --children"), 2, "self time");
}

static void write_three_events(bool has_group)
{
	struct writer *w = writer_open("perf.data", NULL);
	struct event event = clock_event(STACKS);
	const char *const names[] = { "one", "two", "three" };

	for (size_t i = 0; i < COUNT(names); i++) {
		event.name = names[i];
		writer_add_event(w, &event);
	}
	if (has_group) {
		struct bytes *groups = writer_add_feature(w, FEATURE_GROUP_DESC);

		put_u32(groups, 1);
		put_feature_text(groups, "{anon_group}");
		put_u32(groups, 0);
		put_u32(groups, 2);
	}
	begin(w);
	add(w, 0, 1000, 101, "a", 3);
	add(w, 0, 2000, 101, "b", 1);
	add(w, 1, 3000, 101, "b", 4);
	add(w, 1, 4000, 101, "c", 1);
	add(w, 2, 5000, 101, "a", 1);
	writer_close(w);
}

TEST(a_group_shows_its_events_side_by_side)
{
	const char *options = "-t, -g none --no-children -s sym";

	write_three_events(true);
	assert_text(text(text_of("%s --group", options)),
	            "75.00%,0.00%,[k] a\n25.00%,80.00%,[k] b\n0.00%,20.00%,[k] c\n\n100.00%,[k] a\n");
	assert_contains(text(text_of("%s --group-sort-idx 1", options)),
	                "80.00%,[k] b\n0.00%,20.00%,[k] c\n75.00%");
	assert_contains(sift_ok("report --group").out, "# Samples: 4 of events 'one, two'\n");
	write_three_events(false);
	assert_contains(text(text_of("%s --group", options)), "75.00%,0.00%,100.00%,[k] a\n");
}

TEST(the_header_comes_first_or_alone)
{
	const char *header;

	write_profile("perf.data", 12);
	header = sift_ok("script --header-only").out;
	assert_text(sift_ok("report --header-only").out, header);
	assert_text(sift_ok("report --header").out, text_of("%s%s", header, sift_ok("report").out));
}

/* One thread runs a alone for 60, and then two run b for 40 each; the second exits, and the first runs c
 * for 20. */
TEST(latency_is_the_period_over_the_tasks_that_ran)
{
	struct writer *w = scene("perf.data", clock_event(STACKS));

	add(w, 0, 1000, 101, "ma", 60);
	write_switch(w, AT(2000, 1, 102), 0);
	add(w, 0, 3000, 101, "mb", 40);
	add(w, 0, 3001, 102, "mb", 40);
	write_switch(w, AT(4000, 1, 102), PERF_RECORD_MISC_SWITCH_OUT);
	add(w, 0, 5000, 101, "mc", 0);
	write_switch(w, AT(6000, 1, 102), 0);
	write_exit(w, AT(7000, 1, 102));
	add(w, 0, 8000, 101, "mc", 20);
	writer_close(w);
	assert_text(shares("--latency --no-children -s sym", "period", "cpu_percent"),
	            "60 40 20 / 37.5 50 12.5");
	assert_text(text("-t, -g none --no-children -s latency,parallelism"),
	            "66.67%,50.00%,1\n33.33%,50.00%,2\n");
	assert_text(shares("--parallelism 2-8 --no-children -s sym", "sym", "percent"), "\"b\" / 50");
	write_profile("perf.data", 12);
	assert_refused(sift("report --latency"), 1, "--switch-events");
}

static void access_at(struct writer *w, uint64_t address, uint64_t weight, uint64_t source)
{
	struct bytes *tail = writer_scratch(w);

	PUT_WORDS(tail, weight, source);
	write_sample(
		w, 0, AT(1000, 0, 101),
		&(struct sample){ .ip = letter_address('a'), .addr = address, .period = 7, .tail = tail });
}

TEST(memory_accesses_weigh_what_they_cost)
{
	uint64_t near =
		PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, L1) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(SNOOP, NONE);
	uint64_t far = PERF_MEM_S(OP, STORE) | PERF_MEM_S(LVLNUM, L3) | PERF_MEM_S(LVL, MISS) |
	               PERF_MEM_S(SNOOP, HITM) | PERF_MEM_S(LOCK, LOCKED) | PERF_MEM_S(TLB, WK) |
	               PERF_MEM_S(TLB, MISS) | PERF_MEM_S(BLK, DATA);
	struct writer *w = scene("perf.data", clock_event(SAMPLE_USUAL | PERF_SAMPLE_ADDR |
	                                                  PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC));

	map_at(w, 1, 101, 0x10000, 0x1000, "/data/table");
	access_at(w, 0x10008, 10, near);
	access_at(w, 0x10038, 10, near);
	access_at(w, 0x20040, 80, far);
	writer_close(w);
	assert_text(shares("--mem-mode -s mem", "mem_level", "percent"), "\"L3 miss\" \"L1 hit\" / 80 20");
	assert_text(shares("--mem-mode -s dcacheline", "dcacheline", "samples"),
	            "\"0x20040\" \"0x10000\" / 1 2");
	assert_text(shares("--mem-mode -s dso_daddr", "dso_daddr", "period"), "null \"table\" / 80 20");
	assert_contains(text("--mem-mode -t,"),
	                "80.00%,80,L3 miss,[k] a,[kernel.kallsyms],0x0000000000020040,[unknown],HitM,Walker "
	                "miss,Yes,Data,0\n");
	assert_fields(only_row(sift_rows(
			      "sql 'SELECT mem_op(data_src) o, mem_level(data_src) l, mem_snoop(data_src) s, "
			      "mem_tlb(data_src) t, mem_locked(data_src) k, mem_blocked(data_src) b, "
			      "mem_level(0) z FROM samples WHERE weight = 80'")),
	              "o=\"STORE\" l=\"L3 miss\" s=\"HitM\" t=\"Walker miss\" k=\"Yes\" b=\"Data\" z=null");
	assert_refused(sift("report -s tlb"), 2, "add --mem-mode");
	assert_refused(sift("report --mem-mode -i fixtures/wake-chain.data"), 1, "no memory accesses");
}

TEST(waits_add_up_as_in_their_flame_graph)
{
	const char *const files[] = { "offcpu-bpf", "sched-8cpu-callchains", "switch-events" };
	const char *const modes[] = { "--off-cpu", "--wall", "--off-cpu --min 1ms --time +0.5s,+1s",
		                      "--wall --comms 'hog*'" };

	for (size_t i = 0; i < COUNT(files) * COUNT(modes); i++) {
		const char *line = text_of("%s -i fixtures/%s.data " FILES, modes[i % COUNT(modes)],
		                           files[i / COUNT(modes)]);

		test_case("%s", line);
		assert_number(column_sum(sift_rows("report -s sym %s", line), "period"),
		              column_sum(sift_rows("flamegraph %s", line), "period"), "nanoseconds");
	}
	assert_refused(sift("report --min 1ms -i fixtures/offcpu-bpf.data"), 2, "--off-cpu");
}

TEST(script_selects_by_symbol_and_shows_other_times)
{
	write_profile("perf.data", 12);
	assert_false(setenv("TZ", "XXX-2", 1));
	tzset();
	assert_text(sift_ok("script " LETTERS " -S c -F tid,cpu,tod").out,
	            "    102 [000] 1970-01-02 02:00:00.000008 \n");
	assert_text(field(only_row(sift_rows("script " LETTERS " -S c -F tod")), "tod"),
	            "\"1970-01-02T00:00:00.000008000Z\"");
	assert_text(sift_ok("script " LETTERS " -S a,b -F time --reltime").out,
	            "    0.000000: \n    0.000002: \n    0.000003: \n");
	assert_text(sift_ok("script " LETTERS " -S a,b -F time --deltatime").out,
	            "    0.000000: \n    0.000002: \n    0.000001: \n");
	assert_number(sift_rows("script --dsos [kernel.kallsyms]").count, 4, "samples");
	assert_refused(sift("script -F tod -i fixtures/wake-chain.data"), 1, "no clock data");
}

TEST(the_format_of_a_flame_graph_can_be_named)
{
	write_profile("perf.data", 12);
	assert_text(sift_ok("flamegraph --format folded").out, sift_ok("flamegraph").out);
	assert_contains(sift_ok("flamegraph --format svg").out, "<svg");
	assert_contains(sift_ok("flamegraph --format html").out, "<script");
}

TEST(a_coresight_trace_gets_no_advice_for_intel_pt)
{
	struct writer *w = scene("perf.data", clock_event(SAMPLE_USUAL));
	struct bytes *info = writer_scratch(w);
	struct result result;

	PUT_WORDS(info, 3, 0);
	write_record(w, RECORD_AUXTRACE_INFO, 0, info);
	writer_close(w);
	result = sift("report");
	assert_contains(result.err, "CoreSight");
	assert_contains(result.err, "perf inject");
	assert_null(strstr(result.err, "Intel PT"));
}
