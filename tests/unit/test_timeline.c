/* `timeline`, by its Trace Events. The page is tested in a browser. */
#include <stdio.h>
#include <string.h>

#include "tests/gen/tracepoints.h"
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

/* "name start+length", in nanoseconds, with a * if it is open, and any clipped end. */
static const char *slice_text(const char *slice)
{
	return text_of("%s %" PRIu64 "+%" PRIu64 "%s%s", field(slice, "name"), ns_of(slice, "ts"),
	               ns_of(slice, "dur"), json_find(slice, "args.open") ? "*" : "",
	               json_find(slice, "args.clipped") ? field(slice, "args.clipped") : "");
}

static const char *list_slices(struct rows slices)
{
	const char *text = "";

	for (size_t i = 0; i < slices.count; i++)
		text = text_of("%s%s%s", text, i ? ", " : "", slice_text(slices.at[i]));
	return text;
}

static const char *slices_of(struct trace trace, unsigned tid)
{
	return list_slices(rows_where(trace.events, "ph=\"X\" tid=%u", tid));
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

	assert_contains(sift_ok("flamegraph %s", input).out, ";[kernel.kallsyms]");
	assert_true(rows_where(timeline(input).events, "name=\"[kernel.kallsyms]\"").count);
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

/* As Perfetto requires: a later slice of a track is inside an earlier one, or apart from it. */
static void assert_nested(struct trace trace)
{
	struct rows slices = rows_where(trace.events, "ph=\"X\"");
	struct {
		uint64_t track, start, end;
	} *all = keep(calloc(slices.count + 1, sizeof *all));

	for (size_t i = 0; i < slices.count; i++) {
		all[i].track = number(slices.at[i], "tid");
		all[i].start = ns_of(slices.at[i], "ts");
		all[i].end = all[i].start + ns_of(slices.at[i], "dur");
		for (size_t j = 0; j < i; j++)
			require(all[j].track != all[i].track || all[i].end <= all[j].start ||
			                all[i].start >= all[j].end ||
			                (all[i].start >= all[j].start && all[i].end <= all[j].end),
			        "%s crosses %s", slices.at[i], slices.at[j]);
	}
}

TEST(a_merged_call_stays_within_its_caller)
{
	unsigned all;

	record_trace("program=work-O0 cyc mtc");
	all = rows_where(timeline("").events, "cat=\"call\"").count;
	for (unsigned most = all / 2; most < all; most += all / 8) {
		struct trace trace = timeline(text_of("--max-slices %u", most));
		struct rows calls = rows_where(trace.events, "cat=\"call\"");

		test_case("at most %u slices", most);
		assert_true(rows_where(calls, "name=\"merged\"").count);
		assert_in_range(calls.count, most / 8, most);
		assert_nested(trace);
	}
}

static const char *spans_of(struct trace trace, const char *category)
{
	return list_slices(rows_where(trace.events, "cat=\"%s\"", category));
}

/* The name of the track that a slice is on. */
static const char *track_of(struct trace trace, const char *slice)
{
	return field(assert_row(trace.events, "name=\"thread_name\" tid=%s", field(slice, "tid")),
	             "args.name");
}

static const struct family {
	const char *fixture, *category, *table, *name, *own[4];
} families[] = {
	{ "syscalls-raw", "syscall", "syscalls", "name", { "error", "ret", "runtime_ns", "blocked_ns" } },
	{ "irq", "irq", "interrupts", "name", { "kind", "self_ns", "wait_ns", "number" } },
	{ "io", "io", "block_requests", "op", { "bytes", "sector", "queue_ns", "depth" } },
	{ "locks", "lock", "lock_waits", "name", { "kind", "purpose", "releaser_comm", "releaser_tid" } },
	{ "kvm", "kvm", "vm_exits", "name", { "vcpu", "access", "cpu" } },
};

static int compare_texts(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static const char *with_own(const char *text, const struct family *family, const char *row,
                            const char *prefix)
{
	for (size_t i = 0; i < COUNT(family->own) && family->own[i]; i++) {
		const char *path = text_of("%s%s", prefix, family->own[i]);

		text = text_of("%s %s", text, json_find(row, path) ? field(row, path) : "null");
	}
	return text;
}

static void assert_spans_are_rows(const struct family *family, const char *filter)
{
	const char *input = text_of("-i fixtures/spans/%s.data %s", family->fixture, filter);
	struct trace trace = timeline(input);
	struct rows slices = rows_where(trace.events, "cat=\"%s\"", family->category);
	struct rows rows = sift_rows("table %s %s", family->table, input);
	size_t count = 0;

	test_case("%s", input);
	for (size_t i = 0; i < slices.count; i++) {
		const char *slice = slices.at[i];

		if (!json_find(slice, "args.open"))
			slices.at[count++] = with_own(text_of("%" PRIu64 " %" PRIu64 " %s",
			                                      trace.origin_ns + ns_of(slice, "ts"),
			                                      ns_of(slice, "dur"), field(slice, "name")),
			                              family, slice, "args.");
	}
	assert_number(count, rows.count, "spans");
	assert_true(count || *filter);
	for (size_t i = 0; i < count; i++)
		rows.at[i] = with_own(text_of("%s %s %s", field(rows.at[i], "start_ns"),
		                              field(rows.at[i], "dur_ns"), field(rows.at[i], family->name)),
		                      family, rows.at[i], "");
	if (count) {
		qsort(slices.at, count, sizeof *slices.at, compare_texts);
		qsort(rows.at, count, sizeof *rows.at, compare_texts);
	}
	for (size_t i = 0; i < count; i++)
		assert_text(slices.at[i], rows.at[i]);
	assert_nested(trace);
	assert_number(rows_where(trace.events, "cat=\"sample\"").count, 0, "marks of samples");
}

TEST(spans_are_the_rows_of_their_tables)
{
	for (size_t i = 0; i < COUNT(families); i++) {
		assert_spans_are_rows(&families[i], "");
		assert_spans_are_rows(&families[i], "--cpu 1");
		assert_spans_are_rows(&families[i], "--comms spans-load");
	}
}

TEST(merged_spans_keep_their_count_and_nest_and_the_rest_their_columns)
{
	for (size_t i = 0; i < COUNT(families); i++) {
		const char *input = text_of("-i fixtures/spans/%s.data", families[i].fixture);
		struct trace whole = timeline(input);
		struct rows all = rows_where(whole.events, "cat=\"%s\"", families[i].category);
		struct trace trace = timeline(text_of("%s --max-slices %zu", input,
		                                      rows_where(whole.events, "ph=\"X\"").count / 4));
		struct rows kept = rows_where(trace.events, "cat=\"%s\"", families[i].category);
		struct rows merged = rows_where(kept, "name=\"merged\"");

		test_case("%s", input);
		assert_true(merged.count);
		assert_number(kept.count - merged.count + column_sum(merged, "args.slices"), all.count,
		              "spans");
		assert_nested(trace);
		for (size_t j = 0; j < kept.count; j++)
			if (!is(kept.at[j], "name", "\"merged\""))
				assert_text(field(kept.at[j], "args"),
				            field(assert_row(all, "ts=%s dur=%s", field(kept.at[j], "ts"),
				                             field(kept.at[j], "dur")),
				                  "args"));
	}
}

static struct writer *span_scene(const char *events)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .cpus = 2 });

	writer_add_tracepoints(w, events, 0);
	write_comm(w, AT(0, 0, 101), "alpha");
	write_comm(w, AT(0, 0, 102), "beta");
	return w;
}

static void call_read(struct writer *w, uint64_t time, unsigned tid)
{
	FIRE(w, "raw_syscalls:sys_enter", AT(time, 0, tid), SET("id", 0));
}

static void end_read(struct writer *w, uint64_t time, unsigned tid)
{
	FIRE(w, "raw_syscalls:sys_exit", AT(time, 0, tid), SET("id", 0), SET("ret", -11));
}

TEST(a_span_at_an_end_of_the_trace_is_open_and_other_unmeasured_ones_are_not_drawn)
{
	struct writer *w = span_scene("raw_syscalls:*");
	struct trace trace;

	call_read(w, 1000, 102);
	end_read(w, 1010, 102);
	end_read(w, 1100, 101); /* since before the trace */
	end_read(w, 1200, 101); /* its entry is missing */
	write_fork(w, AT(1210, 0, 101), 103, 103);
	end_read(w, 1220, 103); /* likewise, as the task is new */
	call_read(w, 1300, 101);
	write_lost(w, AT(1400, 0, 101), 5);
	end_read(w, 1500, 101);
	end_read(w, 1510, 104); /* its entry may have been lost */
	call_read(w, 1600, 101);
	call_read(w, 1650, 102);
	end_read(w, 1700, 102);
	writer_close(w);
	trace = timeline("");
	assert_text(spans_of(trace, "syscall"),
	            "\"read\" 0+10, \"read\" 650+50, \"read\" 0+100*, \"read\" 600+100*");
	assert_text(track_of(trace, assert_row(trace.events, "ts=0.650 args.error=\"EAGAIN\" args.ret=-11")),
	            "\"beta system calls\"");
	assert_contains(trace.metadata, "spans that are not drawn (1)");
	assert_text(spans_of(timeline("--tid 102 --time +660ns,+690ns"), "syscall"),
	            "\"read\" 660+30\"both\"");
}

TEST(an_exit_whose_entry_was_never_recorded_is_no_open_span)
{
	struct writer *w = span_scene("syscalls:*_newfstat syscalls:sys_exit_read");

	FIRE(w, "syscalls:sys_enter_newfstat", AT(1000, 0, 102), SET("__syscall_nr", 5));
	FIRE(w, "syscalls:sys_exit_newfstat", AT(1010, 0, 102), SET("__syscall_nr", 5));
	FIRE(w, "syscalls:sys_exit_read", AT(9000, 0, 101), SET("ret", 1));
	writer_close(w);
	assert_fields(only_row(rows_where(timeline("").events, "cat=\"syscall\"")), "dur=0.010");
}

TEST(interrupts_nest_on_their_cpu_and_work_is_on_its_worker)
{
	struct writer *w = span_scene("irq:* workqueue:* timer:hr* kvm:kvm_pio");
	struct trace trace;

	FIRE(w, "workqueue:workqueue_execute_start", AT(1000, 1, 102), SET("work", 0x9000),
	     SET("function", 0xabc));
	FIRE(w, "irq:softirq_raise", AT(1050, 1, 102), SET("vec", 3));
	FIRE(w, "irq:softirq_entry", AT(1100, 1, 102), SET("vec", 3));
	FIRE(w, "irq:irq_handler_entry", AT(1120, 1, 102), SET("irq", 9), SET_TEXT("name", "eth0"));
	FIRE(w, "timer:hrtimer_expire_entry", AT(1125, 1, 102), SET("now", 1));
	FIRE(w, "irq:irq_handler_exit", AT(1150, 1, 102), SET("irq", 9));
	FIRE(w, "irq:softirq_exit", AT(1200, 1, 102), SET("vec", 3));
	FIRE(w, "workqueue:workqueue_execute_end", AT(1300, 1, 102), SET("work", 0x9000),
	     SET("function", 0xabc));
	FIRE(w, "kvm:kvm_pio", AT(1400, 1, 102), SET("port", 1));
	writer_close(w);
	trace = timeline("");
	assert_text(spans_of(trace, "irq"), "\"NET_RX\" 100+100, \"eth0\" 120+30, \"0xabc\" 0+300");
	assert_text(track_of(trace, assert_row(trace.events, "name=\"0xabc\"")), "\"beta work items\"");
	assert_text(track_of(trace, assert_row(trace.events, "name=\"eth0\" args.tid=102")),
	            "\"CPU 1 interrupts\"");
	assert_row(trace.events, "name=\"NET_RX\" args.wait_ns=50 args.self_ns=70 tid=%s",
	           field(assert_row(trace.events, "name=\"eth0\""), "tid"));
	/* No spans of KVM were recorded, so its event is a sample: on the CPU, and on the thread. */
	assert_text(column(rows_where(trace.events, "cat=\"sample\""), "args.event"),
	            "\"kvm:kvm_pio\" \"kvm:kvm_pio\"");
}

static void request(struct writer *w, const char *event, uint64_t time, uint64_t sector)
{
	FIRE(w, event, AT(time, 0, 101), SET("dev", 8 << 20), SET("sector", sector), SET("nr_sector", 8),
	     SET_TEXT("rwbs", "R"));
}

static void write_requests(void)
{
	struct writer *w = span_scene("block:*");

	request(w, "block:block_rq_insert", 1000, 8);
	request(w, "block:block_rq_insert", 1010, 80);
	request(w, "block:block_rq_issue", 1020, 8);
	request(w, "block:block_rq_issue", 1050, 80);
	request(w, "block:block_rq_complete", 1100, 8);
	request(w, "block:block_rq_issue", 1110, 800);
	request(w, "block:block_rq_complete", 1120, 80);
	request(w, "block:block_rq_complete", 1200, 800);
	writer_close(w);
}

TEST(requests_that_overlap_have_lanes_of_their_own_and_their_queue_time)
{
	struct trace trace;

	write_requests();
	trace = timeline("");
	assert_text(spans_of(trace, "io"), "\"read\" 20+80, \"read\" 110+90, \"read\" 50+70");
	assert_text(spans_of(trace, "queue"), "\"queued\" 0+20, \"queued\" 10+40");
	assert_number(rows_where(trace.events, "args.name=\"8:0 block requests\"").count, 2, "lanes");
	assert_nested(trace);
	trace = timeline("--time +15ns,+40ns");
	assert_text(spans_of(trace, "io"), "\"read\" 20+20\"end\"");
	assert_text(spans_of(trace, "queue"), "\"queued\" 15+5\"start\", \"queued\" 15+25\"both\"");
}

TEST(a_disk_has_a_limited_number_of_lanes)
{
	struct writer *w = span_scene("block:*");
	struct trace trace;

	for (unsigned i = 0; i < 600; i++)
		request(w, i < 300 ? "block:block_rq_issue" : "block:block_rq_complete", 1000 + i,
		        UINT64_C(80) * (i % 300));
	writer_close(w);
	trace = timeline("");
	assert_number(rows_where(trace.events, "cat=\"io\"").count, 256, "slices");
	assert_row(trace.events, "name=\"merged\" args.slices=45 ts=0.255 dur=0.344");
	assert_contains(trace.warnings, "more than 256 spans overlap");
	assert_true(!strstr(trace.warnings, "--max-slices"));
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
	write_requests();
	run_short_of_memory();
}
