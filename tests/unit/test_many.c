/* Many recordings in one command. Sums are held against the simulators, or against each recording by itself.
 */
#include <stdio.h>
#include <unistd.h>

#include "tests/gen/spans/sim.h"
#include "tests/gen/stacks.h"
#include "tests/support/oracle.h"
#include "tests/support/test.h"

#define RECORDINGS 6
#define EPOCH_NS UINT64_C(1700000000000000000)
#define ALL "-i 'r*.data'"

static const char *path_of(unsigned number)
{
	return text_of("r%u.data", number);
}

/* Each host has two recordings. */
static const char *host_of(unsigned number)
{
	return text_of("web%u", number / 2);
}

static struct truth *simulate_fleet(void)
{
	struct truth *truths = keep(must_calloc(RECORDINGS, sizeof *truths));

	for (unsigned i = 0; i < RECORDINGS; i++) {
		truths[i] =
			simulate((struct sim_options){ .seed = 1 + i,
		                                       .samples = 1000 + 500 * i,
		                                       .churn = 50,
		                                       .list_delays = true,
		                                       .file = { .cpus = 1 + i % 3, .host = host_of(i) } });
		require(!rename("perf.data", path_of(i)), "cannot rename");
	}
	return truths;
}

struct lengths {
	uint64_t at[20000];
	size_t count;
};

static int ascending(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* @comm is NULL for any. */
static void add_delays(struct lengths *lengths, const struct truth *truth, const char *comm)
{
	for (const struct true_task *task = truth->tasks; task < truth->tasks + truth->task_count; task++)
		for (uint64_t i = 0; i < task->switches && (!comm || !strcmp(comm, task->comm)); i++)
			lengths->at[lengths->count++] = task->delays[i].dur_ns;
}

/* @suffix ends the names of the figures. */
static void assert_lengths(const char *row, struct lengths *lengths, const char *count, const char *suffix)
{
	uint64_t total = 0;

	qsort(lengths->at, lengths->count, sizeof *lengths->at, ascending);
	for (size_t i = 0; i < lengths->count; i++)
		total += lengths->at[i];
	assert_fields(row, "%s=%zu total%s=%" PRIu64, count, lengths->count, suffix, total);
	if (!lengths->count)
		return;
	assert_fields(row, "max%s=%" PRIu64, suffix, lengths->at[lengths->count - 1]);
	for (unsigned percent = 50; percent < 100; percent += 49) {
		uint64_t truth = lengths->at[(lengths->count * percent + 99) / 100 - 1];
		uint64_t given = number(row, text_of("p%u%s", percent, suffix));

		require(100 * given >= 99 * truth && 100 * given <= 101 * truth,
		        "p%u is %" PRIu64 ", not %" PRIu64, percent, given, truth);
	}
}

static const char *unquoted(const char *text)
{
	return text_of("%.*s", (int)strlen(text) - 2, text + 1);
}

TEST(delays_add_up_by_name_with_the_percentiles_of_all)
{
	struct truth *truths = simulate_fleet();
	struct rows rows = sift_rows("sched latency " ALL);
	struct lengths *lengths = keep(must_calloc(1, sizeof *lengths));
	size_t all = 0;

	for (size_t row = 0; row < rows.count; row++) {
		lengths->count = 0;
		for (unsigned i = 0; i < RECORDINGS; i++)
			add_delays(lengths, &truths[i], unquoted(field(rows.at[row], "comm")));
		assert_lengths(rows.at[row], lengths, "switches", "_delay_ns");
		assert_fields(rows.at[row], "tid=null pid=null task_id=null");
		all += lengths->count;
	}
	lengths->count = 0;
	for (unsigned i = 0; i < RECORDINGS; i++)
		add_delays(lengths, &truths[i], NULL);
	assert_number(all, lengths->count, "delays");
	assert_lengths(only_row(sift_rows("sched latency --by all " ALL)), lengths, "switches", "_delay_ns");
	assert_number(column_sum(sift_rows("sched hist " ALL), "switches"), all, "delays in buckets");
}

TEST(hosts_and_recordings_are_kept_apart_with_the_worst_first)
{
	struct truth *truths = simulate_fleet();
	struct rows hosts = sift_rows("sched latency --by host " ALL),
		    tasks = sift_rows("sched latency -p " ALL);
	struct lengths *lengths = keep(must_calloc(1, sizeof *lengths));

	assert_number(hosts.count, RECORDINGS / 2, "hosts");
	require(number(hosts.at[0], "max_delay_ns") >= number(hosts.at[1], "max_delay_ns"), "not in order");
	for (unsigned i = 0; i < RECORDINGS; i++) {
		lengths->count = i % 2 ? lengths->count : 0;
		add_delays(lengths, &truths[i], NULL);
		if (i % 2)
			assert_lengths(assert_row(hosts, "host=\"%s\"", host_of(i)), lengths, "switches",
			               "_delay_ns");
		assert_true_latency(rows_where(tasks, "file=\"%s\" host=\"%s\"", path_of(i), host_of(i)),
		                    &truths[i]);
	}
}

TEST(a_row_says_which_recording_has_its_longest)
{
	struct rows rows;

	simulate_fleet();
	rows = sift_rows("sched latency " ALL);
	for (size_t i = 0; i < 5; i++)
		assert_row(sift_rows("sched latency -i %s", unquoted(field(rows.at[i], "max_file"))),
		           "max_start_ns=%s max_tid=%s", field(rows.at[i], "max_start_ns"),
		           field(rows.at[i], "max_tid"));
}

/* Each of @figures, in the rows that agree in @key, must add up to what the recordings give one by one. */
static void assert_adds_up(const char *command, const char *key, const char *figures)
{
	struct rows merged = sift_rows("%s " ALL, command), parts[RECORDINGS];
	char *names = (char *)text_of("%s", figures);

	test_case("%s", command);
	require(merged.count, "no rows");
	for (unsigned i = 0; i < RECORDINGS; i++)
		parts[i] = sift_rows("%s -i %s", command, path_of(i));
	for (const char *name; (name = strsep(&names, " "));) {
		uint64_t all = 0;

		for (unsigned i = 0; i < RECORDINGS; i++)
			all += column_sum(parts[i], name);
		require(all, "no %s", name);
		assert_number(column_sum(merged, name), all, name);
		for (size_t row = 0; row < merged.count && row < 5; row++) {
			const char *pattern = text_of("%s=%s", key, field(merged.at[row], key));
			uint64_t sum = 0;

			for (unsigned i = 0; i < RECORDINGS; i++)
				sum += column_sum(rows_where(parts[i], "%s", pattern), name);
			assert_number(column_sum(rows_where(merged, "%s", pattern), name), sum, pattern);
		}
	}
}

TEST(waits_add_up)
{
	simulate_fleet();
	assert_adds_up("offcpu --by comm", "comm", "total_ns blocked_ns runnable_ns waits");
	assert_adds_up("offcpu --by comm,waker", "waker_comm", "total_ns waits");
	assert_adds_up("offcpu --by state,cause", "cause", "total_ns");
	assert_adds_up("offcpu --by task", "tid", "total_ns open_ns");
	assert_adds_up("why --by cause", "cause", "dur_ns");
	assert_adds_up("why --by task", "tid", "dur_ns");
	assert_refused(sift("why " ALL), 2, "give --by");
	assert_adds_up("sched hist --by cpu", "cpu", "switches");
	assert_adds_up("flamegraph --wall", "comm", "period");
	assert_adds_up("report --wall --sort comm", "comm", "period");
	assert_text(sift_ok("offcpu " ALL).out, sift_ok("offcpu --by comm " ALL).out);
}

/* Stacks that differ only in addresses without names are merged, and with them their tasks' waits. */
TEST(a_merged_stack_names_a_thread_only_if_all_its_waits_are_that_threads)
{
	const char *input = "-i fixtures/sched-8cpu-callchains.data";
	struct rows tasks = sift_rows("offcpu --by task %s", input);
	struct rows stacks = sift_rows("offcpu --by stack,recording %s", input);
	uint64_t named = 0;

	for (size_t i = 0; i < tasks.count; i++) {
		const char *tid = field(tasks.at[i], "tid");
		uint64_t waits = column_sum(rows_where(stacks, "tid=%s", tid), "waits");

		require(waits <= number(tasks.at[i], "waits"), "%s is given the waits of others", tid);
		named += waits;
	}
	require(named, "no stack names a thread");
}

/* The first rows of @command are the longest of any recording, and say which that is. */
static void assert_lists_longest(const char *command, const char *length)
{
	struct rows all = sift_rows("%s --list --top 7 " ALL, command);
	size_t found = 0;

	assert_number(all.count, 7, "rows");
	for (unsigned i = 0; i < RECORDINGS; i++) {
		struct rows own = sift_rows("%s --list --top 7 -i %s", command, path_of(i));

		for (size_t row = 0; row < own.count; row++) {
			if (number(own.at[row], length) < number(all.at[6], length))
				continue;
			assert_row(all, "file=\"%s\" tid=%s start_ns=%s", path_of(i),
			           field(own.at[row], "tid"), field(own.at[row], "start_ns"));
			found++;
		}
	}
	assert_number(found, 7, "longest");
}

static void take_span(void *context, const struct true_span *span)
{
	struct lengths *reads = context;

	if (span->family == SPANS_OF_CALLS && !span->is_hidden && !strcmp(span->name, "read"))
		reads->at[reads->count++] = span->end_ns - span->start_ns;
}

static struct lengths *simulate_spans(void)
{
	struct lengths *reads = keep(must_calloc(1, sizeof *reads));

	for (unsigned i = 0; i < RECORDINGS; i++)
		span_sim_run(path_of(i),
		             &(struct span_sim_options){ .seed = 1 + i,
		                                         .samples = 8000,
		                                         .families = ALL_SPANS,
		                                         .has_switches = true,
		                                         .has_stacks = true,
		                                         .file = { .cpus = 2, .host = host_of(i) },
		                                         .take = take_span,
		                                         .context = reads });
	return reads;
}

TEST(spans_add_up)
{
	struct lengths *reads = simulate_spans();

	require(reads->count > 128, "too few reads to need a histogram");
	assert_lengths(assert_row(sift_rows("syscalls " ALL), "name=\"read\" tid=null"), reads, "count",
	               "_ns");
	assert_adds_up("syscalls --by name,stack", "name", "count unmeasured errors blocked_ns");
	assert_adds_up("syscalls --by task", "tid", "count total_ns");
	assert_adds_up("syscalls --hist", "from_ns", "count");
	assert_adds_up("irq", "name", "count self_ns");
	assert_adds_up("io --by op", "op", "count bytes");
	assert_adds_up("lock contention", "kind", "count total_ns");
	assert_adds_up("kvm stat report", "name", "count total_ns");
	assert_number(sift_rows("io --by host " ALL).count, RECORDINGS / 2, "hosts");
	assert_lists_longest("io", "dur_ns");
}

TEST(the_longest_waits_are_those_of_all)
{
	simulate_fleet();
	assert_lists_longest("offcpu --states R", "at_least_ns");
}

TEST(results_and_warnings_do_not_depend_on_the_threads)
{
	static const char *const commands[] = { "sched latency --by comm,host",
		                                "sched hist --by process",
		                                "offcpu --by stack,waker",
		                                "syscalls",
		                                "irq --by recording",
		                                "lock contention --list",
		                                "why --by host",
		                                "report --by host",
		                                "sql 'SELECT * FROM syscalls'",
		                                "flamegraph --off-cpu --by host" };

	simulate_spans();
	write_text("r2b.data", "no recording");
	for (size_t i = 0; i < COUNT(commands); i++) {
		struct result one = sift_ok("%s --jobs 1 " ALL, commands[i]);

		for (unsigned jobs = 2; jobs < 20; jobs *= 3) {
			struct result many = sift_ok("%s --jobs %u " ALL, commands[i], jobs);

			assert_text(many.out, one.out);
			assert_text(many.err, one.err);
		}
	}
}

TEST(a_damaged_or_unsuitable_file_is_named_and_left_out)
{
	const char *sound;
	struct contents whole;
	struct result result;

	simulate_fleet();
	sound = sift_ok("sched latency --strict --format csv " ALL).out;
	simulate((struct sim_options){ .seed = 99, .samples = 2000, .file.form = FORM_PIPE });
	whole = read_file("perf.data");
	write_file("r1-cut.data", whole.at, whole.len - 1001);
	write_text("r3-empty.data", "");
	record_stacks("r4-profile.data", "101|alpha|1|main\n");
	require(!symlink("nowhere", "r5-gone.data"), "cannot link");
	result = sift_ok("sched latency --format csv " ALL);
	assert_text(result.out, sound);
	assert_contains(result.err, "left out r1-cut.data: ");
	assert_contains(result.err, "left out r3-empty.data: ");
	assert_contains(result.err, "left out r4-profile.data: no sched_switch events");
	assert_contains(result.err, "left out r5-gone.data: ");
	assert_contains(sift_ok("sched latency " ALL).out, "6 recordings; left out: 4");
	result = sift("sched latency --strict --format csv " ALL);
	assert_number(result.status, 3, "exit status");
	assert_text(result.out, sound);
	result = sift("sched latency -i 'r*-*.data'");
	assert_number(result.status, 1, "exit status");
	assert_contains(result.err, "every recording was left out");
}

TEST(a_recording_that_comes_twice_counts_once)
{
	struct contents copy;
	struct result result;

	simulate_fleet();
	copy = read_file("r3.data");
	write_file("copy", copy.at, copy.len);
	result = sift_ok("sched latency --strict --format csv " ALL " -i copy -i r0.data -i - | r1.data");
	assert_text(result.out, sift_ok("sched latency --format csv " ALL).out);
	assert_contains(result.err, "left out copy: it is the same recording as r3.data");
	assert_contains(result.err, "left out r0.data: it is the same");
	assert_contains(result.err, "left out -: it is the same recording as r1.data");
}

TEST(mistakes_in_the_names_are_refused)
{
	simulate_fleet();
	assert_refused(sift("sched latency -i 's*.data'"), 1, "no file matches s*.data");
	assert_refused(sift("sched latency -i r0.data -i r9.data"), 1, "cannot open r9.data");
	assert_refused(sift("sched latency -i r0.data r1.data"), 2, "put the glob in quotes");
	assert_refused(sift("sched latency -i - -i -"), 2, "only one");
	assert_refused(sift("sched latency -o r3.data " ALL), 2, "r3.data");
	assert_refused(sift("sched latency --by comm,cgroup " ALL), 2, "one choice");
	/* A file may have such a name itself. */
	require(!rename("r0.data", "r[0].data"), "cannot rename");
	require(!strstr(sift_ok("sched latency -i r[0].data").out, "Read:"), "it was taken for a glob");
}

TEST(a_warning_that_many_share_is_said_of_a_few)
{
	struct result result;

	for (unsigned i = 0; i < 9; i++) {
		simulate((struct sim_options){ .seed = 1 + i, .samples = 1000, .loss = 100 });
		require(!rename("perf.data", path_of(i)), "cannot rename");
	}
	result = sift_ok("sched latency " ALL);
	assert_contains(result.err, "r2.data lost");
	assert_contains(result.err, "6 more warnings like this (--strict shows all): r3.data lost");
	require(!strstr(result.err, "r4.data"), "it names all");
	result = sift("sched latency --strict " ALL);
	assert_number(result.status, 3, "exit status");
	assert_contains(result.err, "r8.data lost");
}

/* Alpha waits once, at @time_ns on a machine that started @boot_ns after a round time of day. */
static void record_at(unsigned number, uint64_t boot_ns, uint64_t time_ns, uint64_t delay_ns)
{
	struct writer *w =
		writer_open(path_of(number), &(struct writer_options){ .host = host_of(2 * number),
	                                                               .epoch_ns = EPOCH_NS + boot_ns });

	writer_add_sched_events(w, SCHED_USUAL);
	visit(w, time_ns, 0, ALPHA, delay_ns, 1000);
	writer_close(w);
}

TEST(periods_meet_at_times_of_day)
{
	struct rows rows;

	record_at(0, 0, 7500000000, 100);
	record_at(1, 5000000000, 2600000000, 300);
	record_at(2, 5000000000, 7500000000, 50);
	assert_refused(sift("sched latency --interval 1s " ALL), 2, "--utc or --by recording");
	rows = sift_rows("sched latency --interval 1s --utc " ALL);
	assert_text(column(rows, "switches"), "2 1");
	assert_fields(rows.at[0], "period_start_utc=\"2023-11-14T22:13:27.000000000Z\" "
	                          "max_start_utc=\"2023-11-14T22:13:27.600000000Z\" max_start_ns=2600000000");
	assert_number(sift_rows("sched latency --interval 1s --by recording " ALL).count, 3, "rows");
}

TEST(stacks_merge_by_name_and_can_be_kept_apart)
{
	record_stacks("r0.data", "101|app|5|main|parse\n102|app|1|main\n");
	record_stacks("r1.data", "201|app|2|other\n201|app|3|main|parse\n");
	assert_text(sift_ok("flamegraph " ALL).out, "app;main 1\napp;main;parse 8\napp;other 2\n");
	assert_contains(sift_ok("flamegraph --by recording " ALL).out,
	                "testbox (r1.data);app;main;parse 3\n");
	assert_row(sift_rows("flamegraph --by recording " ALL),
	           "file=\"r1.data\" comm=\"app\" stack.0.sym=\"other\" period=2");
}

TEST(a_profile_of_many_is_that_of_all_their_samples)
{
	static const char *const options[] = { "",
		                               "--no-children -g callee",
		                               "--sort sym --percent-limit 9",
		                               "--hierarchy",
		                               "--comms app --percentage absolute",
		                               "-S lex",
		                               "--parent ^p" };
	static const char *const parts[] = {
		"101|app|50|main|parse|lex\n102|db|7|main|walk|walk\n",
		"201|app|21|main|print\n201|app|3|main|parse\n202|app|11|main|parse|lex\n"
	};

	/* Functions are loaded as they are met, so each has another address in the second. */
	record_stacks("r0.data", parts[0]);
	record_stacks("r1.data", parts[1]);
	record_stacks("perf.data", text_of("%s%s", parts[0], parts[1]));
	for (size_t i = 0; i < COUNT(options); i++)
		assert_text(sift_ok("report %s " ALL, options[i]).out,
		            text_of("# Read: 2 recordings\n%s", sift_ok("report %s", options[i]).out));
	assert_row(sift_rows("report --sort pid " ALL), "file=\"r1.data\" tid=201 period=24");
}

TEST(real_profiles_add_up)
{
	const char *report =
		"report --sort dso,sym --kallsyms fixtures/kallsyms.zst --symbol-path fixtures/load";
	struct rows one = sift_rows("%s -i fixtures/dwarf.data", report),
		    two = sift_rows("%s -i fixtures/switch-events.data", report),
		    both = sift_rows("%s -i fixtures/{dwarf,switch-events}.data", report);

	assert_number(column_sum(both, "samples"), 282 + 982, "samples");
	for (size_t i = 0; i < 20; i++) {
		const char *pattern = text_of("dso=%s sym=%s addr=%s inlined=%s", field(both.at[i], "dso"),
		                              field(both.at[i], "sym"), field(both.at[i], "addr"),
		                              field(both.at[i], "inlined"));

		assert_number(number(both.at[i], "children_period"),
		              column_sum(rows_where(one, "%s", pattern), "children_period") +
		                      column_sum(rows_where(two, "%s", pattern), "children_period"),
		              pattern);
	}
}

TEST(the_oddest_profile_comes_first)
{
	for (unsigned i = 0; i < 5; i++)
		record_stacks(path_of(i), text_of("%u|app|60|main|serve\n1|app|40|main|%s\n", 100 + i,
		                                  i == 3 ? "spin" : "log"));
	assert_contains(sift_ok("report --by recording " ALL).out,
	                "# Read: 5 recordings\n# Recording: testbox (r3.data), 40.0% unlike the others\n");
	assert_contains(sift_ok("report --by recording " ALL).out, "(r0.data), 10.0% unlike");
	assert_fields(sift_rows("report --no-children --by recording " ALL).at[1],
	              "file=\"r3.data\" sym=\"spin\" percent=40");
}

TEST(memory_does_not_follow_the_number_of_files)
{
	static const char *const commands[] = { "sched latency", "offcpu --by waker",
		                                "flamegraph --off-cpu" };

	for (unsigned i = 0; i < 100; i++)
		record_at(100 + i, 0, 1000 + i, 100 + i);
	for (size_t i = 0; i < COUNT(commands); i++) {
		size_t few = sift_ok("%s --jobs 1 -i r10?.data", commands[i]).peak_bytes;
		size_t many = sift_ok("%s --jobs 1 " ALL, commands[i]).peak_bytes;

		require(many < few + 90 * 1024, "%s takes %zu bytes for 10, and %zu for 100", commands[i],
		        few, many);
	}
}

TEST(each_allocation_may_fail)
{
	static const char *const commands[] = { "sched latency --fail-above 1s --comms alpha",
		                                "offcpu --list", "flamegraph --off-cpu --by host" };

	for (unsigned i = 0; i < 2; i++)
		record_at(i, 0, 1000, 100 + i);
	for (size_t i = 0; i < COUNT(commands); i++) {
		const char *line = text_of("%s --jobs 2 -i r0.data " ALL, commands[i]);
		struct result whole = sift_ok("%s", line);

		for (size_t failing = 1; failing <= whole.allocations; failing++) {
			struct result result = sift_short_of_memory(failing, line);

			if (result.status)
				assert_contains(result.err, "memory");
			else
				assert_text(result.out, whole.out);
		}
		/* The gate, which comes first, would not pass with this. */
		write_text("r2.data", "no recording");
	}
}
