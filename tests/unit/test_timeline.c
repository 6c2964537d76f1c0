/* `timeline`, by its Trace Events. The page is tested in a browser. */
#include <stdio.h>
#include <string.h>

#include "tests/support/json.h"
#include "tests/support/oracle.h"
#include "tests/support/test.h"
#include "tests/support/traced.h"

#define CPUS_PID 5000000

struct trace {
	struct rows events;
	const char *metadata, *warnings;
	uint64_t origin_ns;
};

/* The whole must be valid JSON, with an event on each line. */
static struct trace timeline(const char *options)
{
	struct result result = sift_ok("timeline %s", options);
	size_t size = strlen(result.out) + 1, whole_len = 0, lines_len = 0;
	char *whole = keep(calloc(size, 1)), *lines = keep(calloc(size, 1));

	for (const char *line = result.out, *end; (end = strchr(line, '\n')); line = end + 1) {
		whole_len += sprintf(whole + whole_len, "%.*s", (int)(end - line), line);
		if (!strncmp(line, "{\"ph\"", 5))
			lines_len += sprintf(lines + lines_len, "%.*s\n",
			                     (int)(end - line) - (end[-1] == ','), line);
	}
	require(json_end(whole) == whole + whole_len, "the output is not one JSON value");
	return (struct trace){ parse_rows(lines), json_find(whole, "metadata"), result.err,
		               strtoull(json_find(whole, "metadata.start_ns") + 1, NULL, 10) };
}

static uint64_t ns_of(const char *event, const char *path)
{
	char *fraction;
	uint64_t us = strtoull(field(event, path), &fraction, 10);

	return 1000 * us + strtoull(fraction + 1, NULL, 10);
}

static bool is(const char *event, const char *path, const char *value)
{
	return json_find(event, path) && !strcmp(field(event, path), value);
}

/* One thread's slices as "name start+length", in nanoseconds, with a * if it is open, and any clipped end. */
static const char *slices_of(struct trace trace, unsigned tid)
{
	struct rows slices = rows_where(trace.events, "ph=\"X\" tid=%u", tid);
	const char *text = "";

	for (size_t i = 0; i < slices.count; i++)
		text = text_of("%s%s%s %" PRIu64 "+%" PRIu64 "%s%s", text, i ? ", " : "",
		               field(slices.at[i], "name"), ns_of(slices.at[i], "ts"),
		               ns_of(slices.at[i], "dur"), json_find(slices.at[i], "args.open") ? "*" : "",
		               json_find(slices.at[i], "args.clipped") ? field(slices.at[i], "args.clipped")
		                                                       : "");
	return text;
}

/* Beta holds CPU 0 from before the start, and wakes alpha, which preempts it for a while. */
static void write_scene(uint64_t base)
{
	struct writer *w = sched_scene(FORM_FILE);

	switch_tasks(w, base, 1, ALPHA, STATE_UNINTERRUPTIBLE, IDLE_THREAD);
	write_sched_waking(w, (struct origin){ base + 100, 0, 102, 102 }, IN_TASK, ALPHA, 0);
	switch_tasks(w, base + 130, 0, BETA, STATE_PREEMPTED, ALPHA);
	switch_tasks(w, base + 200, 0, ALPHA, STATE_SLEEPING, BETA);
	wake(w, base + 270, 1, ALPHA);
	wake(w, base + 300, 2, GAMMA);
	writer_close(w);
}

TEST(a_thread_is_blocked_then_runnable_then_running)
{
	struct trace trace;

	write_scene(1000);
	trace = timeline("");
	assert_text(slices_of(trace, 101), "\"blocked\" 0+100, \"runnable\" 100+30, \"running\" 130+70, "
	                                   "\"blocked\" 200+70, \"runnable\" 270+30*");
	assert_text(slices_of(trace, 102), "\"running\" 0+130*, \"runnable\" 130+70, \"running\" 200+100*");
	assert_text(slices_of(trace, CPUS_PID + 1), "\"beta\" 0+130*, \"alpha\" 130+70, \"beta\" 200+100*");
	assert_row(trace.events, "name=\"blocked\" ts=0.000 args.state=\"D\"");
	assert_row(trace.events,
	           "name=\"runnable\" tid=101 args.cause=\"wakeup\" args.waker_tid=102 args.cpu=0");
	assert_row(trace.events, "ph=\"s\" tid=102 ts=0.100 id=1");
	assert_row(trace.events, "ph=\"f\" tid=101 ts=0.100 id=1");
	assert_row(trace.events, "name=\"thread_name\" tid=101 args.name=\"alpha\"");
}

TEST(times_count_from_the_start_so_that_doubles_hold_them)
{
	struct trace trace;

	write_scene((UINT64_C(1) << 60) + 1);
	trace = timeline("");
	assert_number(trace.origin_ns, (UINT64_C(1) << 60) + 1, "start");
	assert_contains(slices_of(trace, 101), "\"runnable\" 100+30, \"running\" 130+70");
}

TEST(filters_clip_and_select)
{
	write_scene(1000);
	assert_text(slices_of(timeline("--time +110ns,+150ns"), 101),
	            "\"runnable\" 110+20\"start\", \"running\" 130+20\"end\"");
	assert_text(slices_of(timeline("--time +110ns,+120ns"), 101), "\"runnable\" 110+10\"both\"");
	assert_text(slices_of(timeline("--time +100ns,+130ns"), 101), "\"runnable\" 100+30");
	assert_row(timeline("--time +100ns,+130ns").events, "ph=\"s\" tid=102 ts=0.100");
	assert_row(timeline("--time +110ns,+150ns --max-slices 1").events,
	           "name=\"merged\" tid=101 args.clipped=\"both\"");
	assert_number(rows_where(timeline("--time +110ns,+150ns").events, "ph=\"s\"").count, 0, "arrows");
	assert_text(slices_of(timeline("--tid 101"), CPUS_PID + 1), slices_of(timeline(""), CPUS_PID + 1));
	assert_text(slices_of(timeline("--comms alpha"), 102), "");
	assert_text(slices_of(timeline("--cpu 1"), CPUS_PID + 1), "");
	assert_contains(timeline("--tid 7").warnings, "the timeline is empty");
}

/* Samples alone do not tell who else had a CPU, so its track would look idle. */
TEST(a_profile_of_chosen_tasks_has_no_samples_on_cpus)
{
	const char *input = "-i fixtures/killed.data";

	assert_true(rows_where(timeline(input).events, "cat=\"sample\" pid=%u", CPUS_PID).count);
	input = text_of("%s --tid 1-99999", input);
	assert_true(rows_where(timeline(input).events, "cat=\"sample\"").count);
	assert_number(rows_where(timeline(input).events, "cat=\"sample\" pid=%u", CPUS_PID).count, 0,
	              "CPUs' samples");
}

/* Beta wakes alpha for CPU 0. It is moved to CPU 1, which gamma then holds for good. */
TEST(every_command_knows_how_an_unended_wait_became_runnable)
{
	struct writer *w = sched_scene(FORM_FILE);
	const uint64_t ms = 1000000;
	struct rows holders;

	switch_tasks(w, 1000 * ms, 0, ALPHA, STATE_SLEEPING, BETA);
	switch_tasks(w, 1000 * ms, 1, IDLE_THREAD, STATE_RUNNING, GAMMA);
	write_sched_waking(w, (struct origin){ 1100 * ms, 0, 102, 102 }, IN_TASK, ALPHA, 0);
	write_sched_migrate_task(w, (struct origin){ 1150 * ms, 1, 103, 103 }, ALPHA, 0, 1);
	write_sched_stat_runtime(w, (struct origin){ 1400 * ms, 1, 103, 103 }, GAMMA, 1);
	writer_close(w);
	assert_row(timeline("").events,
	           "name=\"runnable\" tid=101 dur=300000.000 args.open=true args.waker_tid=102");
	assert_row(sift_rows("offcpu --list"),
	           "tid=101 runnable_ns=300000000 waker_tid=102 concern=\"stuck\"");
	assert_row(sift_rows("sched why"),
	           "tid=101 kind=\"wait\" runnable_ns=300000000 waker_tid=102 migrations=1");
	assert_number(sift_rows("sched why").count, 1, "stories");
	holders = sift_rows("sched why --table holders");
	assert_row(holders, "tid=102 cpu=0 dur_ns=50000000");
	assert_row(holders, "tid=103 cpu=1 dur_ns=250000000");
	assert_contains(sift_ok("sched why").out, "Then it waited at least 300.0 ms");
}

TEST(an_arrow_starts_only_in_a_slice_that_is_drawn)
{
	struct writer *w = sched_scene(FORM_FILE);

	switch_tasks(w, 1000, 1, ALPHA, STATE_SLEEPING, BETA);
	switch_tasks(w, 1100, 1, BETA, STATE_SLEEPING, IDLE_THREAD);
	switch_tasks(w, 1200, 0, IDLE_THREAD, STATE_PREEMPTED, BETA);
	write_sched_waking(w, (struct origin){ 1300, 0, 102, 102 }, IN_TASK, ALPHA, 1);
	switch_tasks(w, 1400, 1, IDLE_THREAD, STATE_PREEMPTED, ALPHA);
	writer_close(w);
	assert_row(timeline("").events, "ph=\"s\" tid=102 ts=0.300");
	assert_row(timeline("--cpu 1").events, "name=\"runnable\" tid=101 args.waker_tid=102");
	assert_number(rows_where(timeline("--cpu 1").events, "cat=\"wakeup\"").count, 0, "ends of arrows");
}

struct sums {
	uint64_t slices, slice_ns, delays, delay_ns, blocked_ns, cpu_ns, merged_running_ns,
		merged_runnable_ns;
};

/* Also requires that no two slices of a track overlap. */
static struct sums sum_up(struct trace trace)
{
	uint64_t tid = 0, end_ns = 0, blocked_ns = 0; /* by the slice before */
	struct sums sums = { 0 };

	for (size_t i = 0; i < trace.events.count; i++) {
		const char *event = trace.events.at[i];
		uint64_t length;

		if (!is(event, "cat", "\"sched\""))
			continue;
		length = ns_of(event, "dur");
		require(number(event, "tid") != tid || ns_of(event, "ts") >= end_ns, "overlap: %s", event);
		tid = number(event, "tid");
		end_ns = ns_of(event, "ts") + length;
		if (number(event, "pid") == CPUS_PID) {
			sums.cpu_ns += json_find(event, "args.open") ? 0 : length;
		} else if (is(event, "name", "\"merged\"")) {
			sums.merged_running_ns += number(event, "args.running_ns");
			sums.merged_runnable_ns += number(event, "args.runnable_ns");
		} else if (is(event, "name", "\"running\"")) {
			sums.merged_running_ns += length;
			sums.slices += !json_find(event, "args.open");
			sums.slice_ns += json_find(event, "args.open") ? 0 : length;
		} else if (is(event, "name", "\"runnable\"")) {
			sums.merged_runnable_ns += length;
			sums.delays += !json_find(event, "args.open");
			sums.delay_ns += json_find(event, "args.open") ? 0 : length;
			sums.blocked_ns += json_find(event, "args.open") ? 0 : blocked_ns;
		}
		blocked_ns = is(event, "name", "\"blocked\"") && !json_find(event, "args.open") ? length : 0;
	}
	return sums;
}

static void assert_true_slices(struct sim_options options)
{
	struct truth truth = simulate(options);
	struct trace trace = timeline("");
	struct sums sums = sum_up(trace), wanted = { 0 };
	struct rows delays = rows_where(trace.events, "name=\"runnable\"");

	for (const struct true_task *task = truth.tasks; task < truth.tasks + truth.task_count; task++) {
		wanted.slices += task->slices;
		wanted.slice_ns += task->slice_ns;
		wanted.delays += task->switches;
		wanted.delay_ns += task->delay_ns;
		wanted.blocked_ns += task->blocked_ns;
		if (task->switches) {
			uint64_t start_ns = task->worst.start_ns - trace.origin_ns;

			assert_row(delays,
			           "ts=%" PRIu64 ".%03" PRIu64 " dur=%" PRIu64 ".%03" PRIu64 " args.cpu=%u",
			           start_ns / 1000, start_ns % 1000, task->worst.dur_ns / 1000,
			           task->worst.dur_ns % 1000, task->worst.cpu);
		}
	}
	assert_number(sums.slices, wanted.slices, "slices");
	assert_number(sums.slice_ns, wanted.slice_ns, "running time");
	assert_number(sums.cpu_ns, wanted.slice_ns, "the CPUs' time");
	assert_number(sums.delays, wanted.delays, "delays");
	assert_number(sums.delay_ns, wanted.delay_ns, "runnable time");
	assert_number(column_sum(rows_where(trace.events, "name=\"lost records\""), "args.lost_records"),
	              truth.lost_records, "lost records");
	if (!options.loss)
		assert_number(sums.blocked_ns, wanted.blocked_ns, "blocked time");
}

TEST(slices_are_the_simulators)
{
	for (unsigned seed = 0; seed < 8; seed++) {
		test_case("seed %u", seed);
		assert_true_slices((struct sim_options){ .seed = seed,
		                                         .samples = 2000,
		                                         .churn = 40,
		                                         .loss = seed & 1 ? 200 : 0,
		                                         .quirks = seed & 2,
		                                         .file.cpus = 1 + seed });
	}
}

TEST(slices_are_those_of_the_database)
{
	static const char *const names[] = { "sched-4cpu", "sched-lost", "sched-s390x", "switch-events" };

	for (size_t i = 0; i < COUNT(names); i++) {
		struct sums sums = sum_up(timeline(text_of("-i fixtures/%s.data", names[i])));

		sift_ok("export -o x.db -i fixtures/%s.data", names[i]);
		assert_row(query("x.db", "SELECT count(*) AS n, sum(dur_ns) AS ns FROM sched_slices"),
		           "n=%" PRIu64 " ns=%" PRIu64, sums.slices, sums.slice_ns);
		assert_row(query("x.db", "SELECT count(*) AS n, sum(dur_ns) AS ns FROM sched_delays"),
		           "n=%" PRIu64 " ns=%" PRIu64, sums.delays, sums.delay_ns);
	}
}

TEST(merging_keeps_the_sums_and_says_so)
{
	struct trace whole, merged;

	simulate((struct sim_options){ .samples = 5000, .tasks = 6, .file.cpus = 2 });
	whole = timeline("");
	merged = timeline("--max-slices 500");
	assert_text(whole.warnings, "");
	assert_contains(merged.warnings, "more than the limit of 500");
	assert_contains(merged.metadata, "choose a part with --time");
	assert_in_range(rows_where(merged.events, "ph=\"X\"").count, 200, 500);
	assert_number(sum_up(merged).merged_running_ns, sum_up(whole).merged_running_ns, "running time");
	assert_number(sum_up(merged).merged_runnable_ns, sum_up(whole).merged_runnable_ns, "runnable time");
	write_scene(1000);
	assert_contains(timeline("--max-slices 1").warnings, "shorter than 301 ns were merged");
}

TEST(samples_have_their_functions_and_stacks)
{
	struct trace trace = timeline("-i fixtures/dwarf.data --symbol-path fixtures/load");

	assert_number(rows_where(trace.events, "ph=\"i\" args.event=\"cpu-clock\"").count, 282, "samples");
	assert_contains(column(rows_where(trace.events, "name=\"spin\""), "args.stack"),
	                "\"spin < hog < start");
}

TEST(code_without_a_symbol_has_its_name_in_the_flame_graph)
{
	const char *input = "-i fixtures/dwarf.data";

	assert_contains(sift_ok("flamegraph %s", input).out, ";[[kernel.kallsyms]]");
	assert_true(rows_where(timeline(input).events, "name=\"[[kernel.kallsyms]]\"").count);
}

TEST(an_accumulated_wait_is_not_on_the_timeline)
{
	assert_number(
		rows_where(timeline("-i fixtures/offcpu-accumulated-old.data").events, "ph=\"X\"").count, 0,
		"slices");
	require(rows_where(timeline("-i fixtures/offcpu-direct.data").events, "name=\"off CPU\"").count,
	        "a direct sample is missing");
}

TEST(the_file_carries_its_warnings)
{
	assert_contains(timeline("-i fixtures/sched-lost.data").metadata, "lost 168 records in 10 gaps");
}

TEST(calls_are_the_generators)
{
	struct pt_truth truth = record_trace("program=work-O0 cyc mtc threads=2 cpus=2");
	struct rows calls = rows_where(timeline("").events, "cat=\"call\"");

	for (const struct true_function *function = functions_of("work-O0"); function->name; function++) {
		struct rows own = rows_where(calls, "name=\"%s\"", function->name);
		uint64_t count = 0, seen = 0;

		for (size_t i = 0; i < truth.branch_count; i++)
			count += truth.branches[i].kind == TRUE_CALL &&
			         truth.branches[i].to == function->start;
		for (size_t i = 0; i < own.count; i++)
			seen += ns_of(own.at[i], "ts") + ns_of(own.at[i], "dur") > 0;
		if (!strcmp(function->name, "sort") || !strcmp(function->name, "one_round"))
			assert_number(seen, count, function->name);
	}
	require(calls.count > 100, "only %zu calls", calls.count);
	assert_number(rows_where(timeline("--no-itrace").events, "cat=\"call\"").count, 0, "calls");
	record_trace("mtc overflow_every=3000");
	require(rows_where(timeline("").events, "args.error=\"overflow\"").count, "no overflow is shown");
}

TEST(a_merged_call_stays_within_its_caller)
{
	unsigned all;

	record_trace("program=work-O0 cyc mtc");
	all = rows_where(timeline("").events, "cat=\"call\"").count;
	for (unsigned most = all / 2; most < all; most += all / 8) {
		struct rows calls =
			rows_where(timeline(text_of("--max-slices %u", most)).events, "cat=\"call\"");

		test_case("at most %u slices", most);
		assert_true(rows_where(calls, "name=\"merged\"").count);
		assert_in_range(calls.count, most / 8, most);
		/* Callers are written first, so a later call is inside an earlier one, or apart from it. */
		for (size_t i = 0; i < calls.count; i++) {
			uint64_t start = ns_of(calls.at[i], "ts"), end = start + ns_of(calls.at[i], "dur");

			for (size_t j = i + 1; j < calls.count; j++) {
				uint64_t from = ns_of(calls.at[j], "ts"),
					 to = from + ns_of(calls.at[j], "dur");

				require(to <= start || from >= end || (from >= start && to <= end),
				        "%s crosses %s", calls.at[j], calls.at[i]);
			}
		}
	}
}

TEST(the_name_chooses_the_form)
{
	write_scene(1000);
	assert_refused(sift("timeline -o out.svg"), 2, ".html or .json");
	sift_ok("timeline -o out.HTML");
	sift_ok("timeline -o out.json");
	assert_contains(read_file("out.HTML").at, "<!DOCTYPE html>");
	assert_text(read_file("out.json").at, sift_ok("timeline --jobs 1").out);
}

static void run_short_of_memory(void)
{
	const char *line = "timeline -o out.html --max-slices 50 -i perf.data";
	const char *files;
	size_t count;

	remove_tree("out.html");
	files = list_folder(".");
	count = sift_ok("%s", line).allocations;
	for (size_t failing = 1; failing <= count; failing += 1 + failing / 100) {
		struct result result;

		test_case("allocation %zu of %zu fails", failing, count);
		remove_tree("out.html");
		result = sift_short_of_memory(failing, line);
		if (result.status) {
			assert_contains(result.err, "memory");
			assert_text(list_folder("."), files);
		}
	}
}

TEST(a_page_that_runs_out_of_memory_leaves_no_file)
{
	record_trace("mtc sample_every=3000");
	run_short_of_memory();
	write_scene(1000);
	run_short_of_memory();
}
