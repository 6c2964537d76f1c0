/* `sql` on a recording, held against SQLite on its export and against the other commands. */
#include <stdio.h>
#include <string.h>
#include <zstd.h>

#include "tests/support/oracle.h"
#include "tests/support/test.h"
#include "tests/support/traced.h"

#define SYMBOLS "--symbol-path fixtures/load"

static struct result run_script(const char *options, const char *script)
{
	write_file("script.sql", script, strlen(script));
	return sift_ok("sql -f script.sql %s", options);
}

static struct rows ask(const char *options, const char *script)
{
	return parse_rows(run_script(text_of("%s --format json", options), script).out);
}

/* The script must give the same on the recording that @options name as on trace.db. Returns that. */
static const char *assert_same(const char *options, const char *script)
{
	const char *expected = run_script("-i trace.db", script).out;

	assert_text(run_script(options, script).out, expected);
	return expected;
}

static const char *unquoted(const char *json)
{
	return text_of("%.*s", (int)strlen(json) - 2, json + 1);
}

/* Each long table has a pass of its own, which looks up symbols only if that table needs them. */
static void compare_tables(const char *options)
{
	const char *script = "";
	struct rows tables;

	sift_ok("export -o trace.db %s", options);
	tables = query("trace.db", "SELECT name FROM sqlite_master WHERE type = 'table'");
	for (size_t i = 0; i < tables.count; i++) {
		const char *name = unquoted(field(tables.at[i], "name"));

		script = text_of("%sSELECT rowid AS n, * FROM %s%s;", script, name,
		                 strcmp(name, "calls") ? "" : " ORDER BY id");
	}
	assert_same(options, script);
}

TEST(each_table_of_each_fixture_has_the_rows_of_its_export)
{
	char *names = (char *)list_folder("fixtures/"), *name;
	size_t count = 0;

	while ((name = strsep(&names, " "))) {
		if (strstr(name, ".data")) {
			test_case("%s", name);
			compare_tables(text_of("-i fixtures/%s " SYMBOLS, name));
			count++;
		}
	}
	assert_true(count > 25);
}

TEST(so_has_each_with_filters)
{
	compare_tables(
		"-i fixtures/sched-8cpu-callchains.data --time +0.1s,+0.3s --cpu 1-4 --comms load,perf");
}

TEST(so_has_each_of_a_hardware_trace)
{
	record_trace("threads=3 cpus=2 mtc ptwrite power sample_every=900 overflow_every=3000");
	compare_tables("--itrace=crwpeL4");
	assert_same("--itrace=crwpeL4", "SELECT id, thread_id, time FROM samples; SELECT * FROM comms");
}

static void reproduce_latency(const char *input)
{
	struct rows expected = sift_rows("sched latency -p %s", input);
	struct rows rows =
		ask(input, "SELECT t.*, count(dur_ns) AS switches, coalesce(sum(dur_ns), 0) AS total, "
	                   "max(dur_ns) AS worst, start_ns, percentile(dur_ns, 99) AS p99 "
	                   "FROM tasks t LEFT JOIN sched_delays USING (task_id) GROUP BY task_id");

	assert_number(column_sum(rows, "switches"), column_sum(expected, "switches"), "delays");
	assert_number(column_sum(rows, "runtime_ns"), column_sum(expected, "runtime_ns"), "run time");
	for (size_t i = 0; i < expected.count; i++) {
		const char *want = expected.at[i];
		const char *row =
			assert_row(rows, "tid=%s unmeasured=%s switches=%s total=%" PRIu64 " worst=%s",
		                   field(want, "tid"), field(want, "unmeasured"), field(want, "switches"),
		                   number(want, "total_delay_ns"), field(want, "max_delay_ns"));

		assert_text(field(row, "comm"), field(want, "comm"));
		assert_number(number(row, "runtime_ns"), number(want, "runtime_ns"), "run time");
		assert_in_range(number(want, "p99_delay_ns"), number(row, "p99") * 99 / 100,
		                number(row, "p99") * 101 / 100);
	}
}

static void reproduce_offcpu(const char *input)
{
	struct rows expected = sift_rows("offcpu --by task %s", input);
	struct rows rows =
		ask(input, "SELECT t.*, sum(total_ns) AS total_ns FROM offcpu JOIN tasks t USING (task_id) "
	                   "GROUP BY task_id");

	assert_number(column_sum(rows, "total_ns"), column_sum(expected, "total_ns"), "time off the CPU");
	for (size_t i = 0; i < rows.count; i++)
		assert_row(expected, "tid=%s total_ns=%s", field(rows.at[i], "tid"),
		           field(rows.at[i], "total_ns"));
}

TEST(queries_reproduce_sched_latency_and_offcpu_on_each_fixture)
{
	char *names = (char *)list_folder("fixtures/"), *name;

	while ((name = strsep(&names, " "))) {
		const char *input = text_of("-i fixtures/%s", name);

		test_case("%s", name);
		if (strstr(name, ".data") && !sift("sched latency %s", input).status)
			reproduce_latency(input);
		if (strstr(name, ".data") && !sift("offcpu --by task %s", input).status)
			reproduce_offcpu(input);
	}
}

TEST(constraints_and_joins_give_what_real_tables_give)
{
	static const char *const queries[] = {
		"count(*), sum(dur_ns) FROM sched_slices WHERE start_ns < 33700000000 AND cpu = 2",
		"count(*), sum(dur_ns) FROM sched_delays WHERE start_ns BETWEEN 33.6e9 AND 33.8e9 + 0.5",
		"count(*) FROM offcpu WHERE start_ns <= 33600000000",
		"count(*), max(id) FROM samples WHERE time <= 33600000000 AND cpu > '1'",
		"count(*) FROM samples WHERE cpu < 1e30 AND ip < 0 AND period <> 0 AND rowid < 2000",
		"* FROM tp_sched_switch WHERE sample_id < 2000 AND sample_id > 1980",
		"count(*) FROM sched_delays WHERE cpu IN (0, 3) AND waker_tid > 0 AND cause = 'wakeup'",
		"count(*) FROM sched_delays WHERE cpu = 0 OR dur_ns > 1000000 OR tid = NULL",
		"count(*) FROM tasks WHERE comm = 'LOAD' COLLATE NOCASE",
		"count(*) FROM tasks WHERE comm > 5 AND task_id IN (SELECT task_id FROM offcpu WHERE state = "
		"'D')",
		"count(*) FROM metadata JOIN samples ON time = value",
		"count(*), sum(s.dur_ns) FROM sched_delays d JOIN sched_slices s "
		"ON s.task_id = d.task_id AND s.start_ns = d.start_ns + d.dur_ns",
		"count(*), count(b.tid) FROM sched_slices a LEFT JOIN sched_slices b "
		"ON b.cpu = a.cpu AND b.start_ns = a.start_ns + a.dur_ns",
		"sum((SELECT max(start_ns) FROM sched_slices s WHERE s.cpu = d.cpu AND s.start_ns < "
		"d.start_ns)) "
		"FROM sched_delays d",
		"sum((SELECT tid FROM sched_slices s WHERE s.cpu = d.cpu AND s.start_ns > d.start_ns "
		"ORDER BY start_ns LIMIT 1)) FROM sched_delays d",
		"count(*), max(next_comm), sum(period) FROM tp_sched_switch JOIN samples ON id = sample_id",
		"count(*) FROM tp_sched_waking w JOIN tasks t ON t.comm = w.comm",
		"event, command, count(*) FROM samples_view GROUP BY 1, 2",
	};
	const char *script = "";

	sift_ok("export -i fixtures/sched-4cpu.data -o trace.db");
	for (size_t i = 0; i < COUNT(queries); i++) {
		test_case("%s", queries[i]);
		assert_same("-i fixtures/sched-4cpu.data", text_of("SELECT %s", queries[i]));
		script = text_of("%sSELECT %s;", script, queries[i]);
	}
	test_case("all in one script, which stores tables again with more columns");
	assert_same("-i fixtures/sched-4cpu.data", script);
}

TEST(so_do_orders_and_equalities_that_sqlite_leaves_to_us)
{
	static const char *const queries[] = {
		"comm, count(*), sum(dur_ns) FROM sched_delays JOIN tasks USING (task_id) GROUP BY comm",
		"comm, pid, count(*) FROM tasks JOIN offcpu USING (task_id) GROUP BY 1, 2 ORDER BY 1 DESC, 2",
		"comm, exited_ns FROM sched_delays JOIN tasks USING (task_id) ORDER BY exited_ns DESC, comm",
		"task_id FROM tasks ORDER BY parent_task_id, comm DESC, task_id",
		"task_id FROM tasks ORDER BY exited_ns NULLS LAST, task_id",
		"task_id FROM tasks ORDER BY comm COLLATE NOCASE DESC, task_id",
		"min(exited_ns) FROM sched_delays JOIN tasks USING (task_id)",
		"max(comm) FROM sched_delays JOIN tasks USING (task_id)",
		"DISTINCT comm FROM tasks",
		"count(*) FROM sched_delays WHERE cpu = 1.5",
		"count(*) FROM sched_delays WHERE cpu = 'one'",
		"count(*) FROM sched_delays WHERE cpu = ' 1.0' AND tid < 'a' AND dur_ns > 20000.5",
		"count(*), count(cpu) FROM tasks t LEFT JOIN sched_delays d ON d.cpu = t.tid % 8 / 2.0",
		"count(*) FROM metadata CROSS JOIN sched_slices ON cpu = value",
	};

	sift_ok("export -i fixtures/sched-4cpu.data -o trace.db");
	for (size_t i = 0; i < COUNT(queries); i++) {
		test_case("%s", queries[i]);
		assert_same("-i fixtures/sched-4cpu.data", text_of("SELECT %s", queries[i]));
	}
}

TEST(a_join_of_tables_that_spill_to_a_file_gives_what_real_tables_give)
{
	simulate((struct sim_options){ .seed = 3, .samples = 150000, .churn = 500, .file.cpus = 4 });
	sift_ok("export -o trace.db --tables tasks,sched_delays,sched_slices,tp_sched_switch");
	assert_same(
		"",
		"SELECT comm, count(*), sum(s.dur_ns), max(cause) FROM sched_delays d JOIN tasks "
		"USING (task_id) "
		"JOIN sched_slices s ON s.task_id = d.task_id AND s.start_ns = d.start_ns + d.dur_ns "
		"GROUP BY 1;"
		"SELECT count(*), max(prev_comm) FROM tasks JOIN tp_sched_switch ON next_comm = tasks.comm "
		"AND next_pid = '' || tasks.tid");
}

/* The first statement stores enough columns for both tables to go to files, and so to be clustered. */
TEST(so_does_a_join_of_clustered_tables)
{
	static const char *const joins[] = {
		"s.task_id = d.task_id AND s.start_ns = d.start_ns + d.dur_ns",
		"s.start_ns = d.start_ns + d.dur_ns + 0.0 AND s.cpu = d.cpu AND s.tid = '' || d.tid",
		"s.task_id = d.task_id AND s.start_ns BETWEEN d.start_ns - 2e6 AND d.start_ns + 2000000",
		"s.cpu = d.cpu AND s.dur_ns = d.dur_ns AND d.rowid % 200 = 0",
		"s.task_id = d.waker_tid AND s.start_ns + s.dur_ns > d.start_ns AND d.rowid % 500 = 0",
		"s.end_state = upper(substr(d.cause, 2, 1)) AND s.tid = d.tid AND d.rowid % 200 = 0",
	};
	const char *script =
		"SELECT max(comm), sum(d.rowid), max(cause), sum(waker_tid + d.cpu + d.tid + d.dur_ns), "
		"max(end_state), sum(s.cpu + s.tid + s.dur_ns) FROM sched_delays d JOIN tasks USING "
		"(task_id) "
		"JOIN sched_slices s USING (task_id, start_ns);"
		"SELECT comm, sum(d.rowid) FROM sched_delays d JOIN tasks USING (task_id) GROUP BY 1;"
		"SELECT comm, count(*) FROM sched_delays JOIN tasks t ON t.tid = waker_tid GROUP BY 1;"
		"SELECT sum((SELECT tid FROM sched_slices s WHERE s.cpu = d.cpu AND s.start_ns < d.start_ns "
		"ORDER BY start_ns DESC LIMIT 1)) FROM sched_delays d;"
		"SELECT sum((SELECT start_ns FROM sched_delays d WHERE d.cpu = s.cpu AND d.start_ns > "
		"s.start_ns "
		"ORDER BY start_ns LIMIT 1)) FROM sched_slices s WHERE s.rowid % 200 = 0;";

	simulate((struct sim_options){ .seed = 4, .samples = 100000, .churn = 50, .file.cpus = 4 });
	sift_ok("export -o trace.db --tables tasks,sched_delays,sched_slices");
	for (size_t i = 0; i < COUNT(joins); i++)
		script = text_of("%sSELECT count(*), sum(s.rowid) FROM sched_delays d CROSS JOIN "
		                 "sched_slices s ON %s;",
		                 script, joins[i]);
	assert_same("", script);
}

TEST(a_join_that_is_grouped_by_a_short_table_sorts_nothing)
{
	struct rows plan =
		ask("-i fixtures/sched-4cpu.data", "EXPLAIN QUERY PLAN SELECT comm, count(*) FROM "
	                                           "sched_delays JOIN tasks USING (task_id) GROUP BY comm");

	assert_number(plan.count, 2, "steps");
	assert_contains(plan.at[0], "tasks");
}

/* Each pass allocates much the same, so the count tells how many there were. */
TEST(a_join_takes_a_few_passes_and_not_one_for_each_row)
{
	size_t one =
		run_script("-i fixtures/sched-4cpu.data", "SELECT count(*) FROM sched_delays").allocations;
	struct result joined =
		run_script("-i fixtures/sched-4cpu.data",
	                   "SELECT count(*), max(comm) FROM sched_delays JOIN tasks USING (task_id) "
	                   "JOIN sched_slices s USING (task_id, cpu)");

	assert_in_range(joined.allocations, one, 5 * one);
}

/* The damage is at the end, so only a query that reads so far warns of it. */
TEST(reading_stops_at_a_limit_or_past_a_bound)
{
	static const char *const early[] = { "* FROM sched_delays LIMIT 3",
		                             "count(*) FROM samples WHERE time < 5000",
		                             "count(*) FROM sched_slices WHERE start_ns < 5000",
		                             "* FROM tp_sched_switch WHERE sample_id = 7" };
	struct writer *w = sched_scene(FORM_FILE);

	for (uint64_t i = 1; i <= 2000; i++)
		visit(w, 1000 * i, 0, ALPHA, 10, 100);
	write_sample(w, 0, AT(9000000, 0, 101), &(struct sample){ .raw = &(struct bytes){ 0 } });
	writer_close(w);
	assert_contains(run_script("", "SELECT count(*) FROM sched_delays").err, "skipped");
	assert_contains(run_script("", "SELECT * FROM sched_delays LIMIT 1; SELECT * FROM tasks").err,
	                "skipped");
	for (size_t i = 0; i < COUNT(early); i++)
		assert_text(run_script("", text_of("SELECT %s", early[i])).err, "");
}

TEST(symbols_are_looked_for_only_if_they_are_used)
{
	assert_text(run_script("-i fixtures/dwarf.data",
	                       "SELECT command, tid, count(*) FROM samples_view GROUP BY 2")
	                    .err,
	            "");
	assert_contains(run_script("-i fixtures/dwarf.data", "SELECT max(symbol) FROM samples_view").err,
	                "symbols are missing");
}

/* SQLite tells of the use of only the first 63 columns one by one. */
TEST(a_wide_tracepoint_can_be_joined)
{
	struct writer *w = writer_open("perf.data", NULL);
	struct event event = { .name = "wide:wide",
		               .attr = clock_event(SAMPLE_USUAL | PERF_SAMPLE_RAW).attr,
		               .format = "" };

	event.attr.type = PERF_TYPE_TRACEPOINT;
	event.attr.config = 900;
	for (int i = 0; i < 70; i++)
		event.format = text_of("%s\tfield:int f%d;\toffset:%d;\tsize:4;\tsigned:1;\n", event.format,
		                       i, 8 + 4 * i);
	event.format = text_of("%s\nprint fmt: \"\"\n", event.format);
	writer_add_event(w, &event);
	for (int row = 0; row < 3; row++) {
		struct bytes *raw = tracepoint_begin(w, 900, IN_TASK, 101);

		for (int i = 0; i < 70; i++)
			put_u32(raw, i + row);
		write_sample(w, 0, AT(1000 + row, 0, 101), &(struct sample){ .raw = raw });
	}
	writer_close(w);
	assert_text(column(ask("", "SELECT b.f5 + 100 * b.f69 AS n FROM tp_wide a CROSS JOIN tp_wide b ON "
	                           "b.f66 = a.f67 ORDER BY 1"),
	                   "n"),
	            "7006 7107");
}

#define SMALL "-i fixtures/wake-chain.data"

TEST(percentile_is_by_nearest_rank)
{
	assert_row(ask(SMALL,
	               "WITH RECURSIVE n(x) AS (SELECT 1000 UNION ALL SELECT x - 1 FROM n WHERE x > 1) "
	               "SELECT percentile(x, 0) a, percentile(x, 50) b, percentile(x, 99.9) c, percentile(x, "
	               "99.91) d, "
	               "percentile(x + 9007199254740992, 0.1) e, percentile(x / 4.0, 0.1) f, "
	               "percentile(NULL, 5) g, "
	               "percentile(iif(x > 4, NULL, x), 50) h FROM n"),
	           "a=1 b=500 c=999 d=1000 e=9007199254740993 f=0.25 g=null h=2");
	assert_refused(sift("sql " SMALL " 'SELECT percentile(1, 101)'"), 1, "0 to 100");
	assert_refused(sift("sql " SMALL " 'SELECT percentile(1, task_id) FROM tasks'"), 1, "the same");
	assert_refused(sift("sql " SMALL " 'SELECT percentile(comm, 5) FROM tasks'"), 1, "number");
}

TEST(median_and_stddev_are_those_of_a_textbook)
{
	assert_row(ask(SMALL,
	               "WITH n(x) AS (VALUES (9), (4), (NULL), (4), (2), (5), (4), (7), (5)) "
	               "SELECT median(x) a, median(nullif(x, 9)) b, median(2 * x + 9007199254740992) c, "
	               "median(NULL) d, round(stddev(x) * stddev(x) * 7, 9) = 32 e, "
	               "stddev(x + 4611686018427387904) = stddev(x) f, stddev(iif(x = 9, x, NULL)) g FROM n"),
	           "a=4.5 b=4 c=9007199254741001 d=null e=1 f=1 g=null");
	assert_refused(sift("sql " SMALL " 'SELECT median(comm) FROM tasks'"), 1, "number");
	assert_refused(sift("sql " SMALL " 'SELECT stddev(comm) FROM tasks'"), 1, "number");
}

TEST(regexp_matches_characters_and_refuses_other_dialects)
{
	assert_row(ask(SMALL, "SELECT 'kworker/3:1' REGEXP '^kw.*/[0-9]+:\\w$' a, 'alpha' REGEXP '^l' b, "
	                      "NULL REGEXP 'a' c, "
	                      "'\xc3\xa9t\xc3\xa9' REGEXP '^.t.$' d, 'a\\d' REGEXP '[[:alpha:]]\\\\d' e, 123 "
	                      "REGEXP '2|5' f"),
	           "a=1 b=0 c=null d=1 e=1 f=1");
	assert_row(ask(SMALL, "SELECT sum(a.comm REGEXP '^' || b.comm || '$') = count(DISTINCT a.comm) same "
	                      "FROM tasks a, tasks b"),
	           "same=1");
	write_text("digit.sql", "SELECT 'd' REGEXP '\\d'");
	write_text("set.sql", "SELECT 'w' REGEXP '[][:digit:]\\w]'");
	write_text("open.sql", "SELECT 'a' REGEXP '(a'");
	assert_refused(sift("sql " SMALL " -f digit.sql"), 1, "[0-9]");
	assert_refused(sift("sql " SMALL " -f set.sql"), 1, "[0-9]");
	assert_refused(sift("sql " SMALL " -f open.sql"), 1, "this is none");
}

static void write_at_epoch(const char *path, uint64_t epoch_ns)
{
	struct writer *w = writer_open(path, &(struct writer_options){ .epoch_ns = epoch_ns });
	int cycles =
		writer_add_event(w, &(struct event){ .name = "cycles", .attr.sample_type = SAMPLE_USUAL });

	write_sample(w, cycles, AT(1000000007, 0, 101), &(struct sample){ .ip = 0x401000, .period = 1 });
	writer_close(w);
}

TEST(utc_gives_the_time_of_day_in_each_input)
{
	write_at_epoch("perf.data", UINT64_C(1772373604012345678));
	write_at_epoch("old.data", UINT64_C(86400000000000));
	sift_ok("export -i old.data -o old.db");
	assert_row(
		ask("--attach old=old.db",
	            "SELECT utc(time) a, time(utc(time + 60e9)) b, utc(time, 'old') c, utc(NULL) d, utc(0) e "
	            "FROM samples WHERE id"),
		"a=\"2026-03-01T14:00:05.012345685Z\" b=\"14:01:05\" c=\"1970-01-02T00:00:01.000000007Z\" "
		"d=null e=null");
	write_at_epoch("none.data", 0);
	assert_text(column(ask("-i perf.data -i old.data -i none.data",
	                       "SELECT date(utc(time, recording_id)) day FROM samples WHERE id ORDER BY day"),
	                   "day"),
	            "null \"1970-01-02\" \"2026-03-01\"");
	assert_refused(sift("sql -i perf.data -i old.data 'SELECT utc(5)'"), 1, "recording_id");
	assert_refused(sift("sql " SMALL " 'SELECT utc(5)'"), 1, "-k CLOCK_MONOTONIC");
	assert_refused(sift("sql 'SELECT utc(key) FROM metadata'"), 1, "trace time");
}

TEST(overlap_is_the_length_that_two_intervals_share)
{
	assert_row(
		ask(SMALL,
	            "SELECT overlap(10, 10, 15, 100) a, overlap(15, 2, 10, 10) b, overlap(10, 10, 20, 5) c, "
	            "overlap(0, 5, 50, 5) d, overlap(NULL, 1, 1, 1) e, overlap(1e9, 1e9, 0, 1.5e9) f, "
	            "overlap(5, 9223372036854775807, 0, 10) g, overlap(5, -3, 0, 10) h"),
		"a=5 b=2 c=0 d=0 e=null f=500000000 g=5 h=0");
}

TEST(stack_gives_the_lines_of_a_folded_flame_graph)
{
	struct rows rows = ask("-i fixtures/wake-chain.data --attach cpu=fixtures/dwarf.data " SYMBOLS,
	                       "SELECT stack(call_path_id, 'cpu') s FROM cpu.samples "
	                       "WHERE s LIKE '%;hog;spin' GROUP BY 1");

	sift_ok("flamegraph -i fixtures/dwarf.data -o out.folded " SYMBOLS);
	assert_contains(read_file("out.folded").at, text_of(";%s ", unquoted(field(only_row(rows), "s"))));
	assert_row(ask(SMALL, "SELECT stack(0) a, stack(NULL) b, stack(12345) c"), "a=null b=null c=null");
}

TEST(a_result_keeps_its_addresses_and_all_its_columns)
{
	assert_row(ask("-i fixtures/sched-4cpu.data",
	               "SELECT ip, ip + 0 AS n, 1 AS n, x'00ff' AS b FROM samples WHERE id = 1"),
	           "ip=\"0xffffffff810ec81a\" n=-2129737702 n_=1 b=\"00ff\"");
}

static void unpack(const char *from, const char *to)
{
	struct contents packed = read_file(from);
	size_t size = 16 << 20;
	void *bytes = keep(malloc(size));

	size = ZSTD_decompress(bytes, size, packed.at, packed.len);
	assert_false(ZSTD_isError(size));
	write_file(to, bytes, size);
}

/* Nothing that an earlier version has exported may go missing or change its type. */
TEST(a_database_of_schema_version_1_opens_whole)
{
	struct rows old, relations;

	unpack("fixtures/schema-1.db.zst", "old.db");
	assert_row(ask("-i old.db", "PRAGMA user_version"), "user_version=1");
	assert_row(ask("-i old.db", "PRAGMA integrity_check"), "integrity_check=\"ok\"");
	relations = query("old.db", "SELECT name FROM sqlite_master WHERE type <> 'index'");
	for (size_t i = 0; i < relations.count; i++) {
		const char *select = text_of("SELECT * FROM %s", field(relations.at[i], "name"));

		assert_number(ask("-i old.db", select).count, query("old.db", "%s", select).count, select);
	}
	assert_contains(run_script("-i old.db", "SELECT stack(call_path_id) FROM offcpu").out, ";schedule;");
	old = sift_rows("sql --schema -i old.db");
	relations = sift_rows("sql --schema -i fixtures/sched-8cpu-callchains.data");
	for (size_t i = 0; i < old.count; i++) {
		size_t at = 0;
		const char *pattern = text_of("%s %s %s", field(old.at[i], "table"),
		                              field(old.at[i], "column"), field(old.at[i], "type"));

		while (at < relations.count &&
		       strcmp(pattern, text_of("%s %s %s", field(relations.at[at], "table"),
		                               field(relations.at[at], "column"),
		                               field(relations.at[at], "type"))) != 0)
			at++;
		require(at < relations.count, "the column %s is gone", pattern);
	}
}

/* Runs the questions of the manual that are for such a @recording. Each must find something. */
static void ask_manual(const char *recording, const char *options, const char *more, size_t expected)
{
	const char *start = text_of("```sql\n-- %s\n", recording);
	size_t count = 0;

	sift_ok("export -o trace.db %s", options);
	for (const char *at = read_file("fixtures/../../doc/sql.md").at; (at = strstr(at, start)); count++) {
		const char *end = strstr(at += strlen(start), "```");
		const char *question = text_of("%.*s", (int)(end - at), at);

		test_case("%s", question);
		assert_true(ask(text_of("%s %s", options, more), question).count);
		assert_text(run_script(text_of("%s %s", options, more), question).out,
		            run_script(text_of("-i trace.db %s", more), question).out);
	}
	assert_number(count, expected, "questions");
}

TEST(the_questions_of_the_manual_have_answers)
{
	unpack("fixtures/kallsyms.zst", "kallsyms");
	ask_manual("perf sched record -a", "-i fixtures/sched-4cpu.data", "", 7);
	ask_manual("perf sched record -a, twice", "-i fixtures/sched-4cpu.data",
	           "--attach old=fixtures/sched-zstd.data", 1);
	ask_manual("perf sched record -a -g",
	           "-i fixtures/sched-8cpu-callchains.data --kallsyms kallsyms " SYMBOLS, "", 2);
	ask_manual("perf record -g", "-i fixtures/switch-events.data " SYMBOLS, "", 2);
}

TEST(so_have_those_about_a_hardware_trace)
{
	record_trace("mtc cyc sample_every=500");
	ask_manual("perf record -b", "--itrace=L", "", 1);
	ask_manual("perf record -e intel_pt/cyc/u", "", "", 1);
}

TEST(a_large_export_is_the_same_on_one_thread_as_on_two)
{
	simulate((struct sim_options){ .samples = 20000, .tasks = 20, .file.cpus = 4 });
	sift_ok("export --jobs 1 -o one.db");
	sift_ok("export --jobs 2 -o two.db");
	assert_number(read_file("one.db").len, read_file("two.db").len, "size");
	assert_memory_equal(read_file("one.db").at, read_file("two.db").at, read_file("one.db").len);
}
