/* All commands, and SQL, give the same ids and the same figures. */
#include "tests/support/test.h"

#define TRACE "-i fixtures/sched-4cpu.data"

static struct rows sql(const char *input, const char *query)
{
	return sift_rows("sql %s '%s'", input, query);
}

static void assert_ids_agree(const char *input)
{
	static const char *const commands[] = {
		"sched latency -p",       "sched hist --by task --table groups",
		"sched timehist -s",      "offcpu",
		"offcpu --list --top 50",
	};
	struct rows tasks = sql(input, "SELECT task_id, tid, comm FROM tasks");

	for (size_t i = 0; i < COUNT(commands); i++) {
		struct rows rows = sift_rows("%s %s", commands[i], input);

		test_case("%s %s", commands[i], input);
		assert_true(rows.count);
		for (size_t row = 0; row < rows.count; row++)
			assert_row(tasks, "task_id=%s tid=%s", field(rows.at[row], "task_id"),
			           field(rows.at[row], "tid"));
	}
}

TEST(a_task_has_one_id_in_every_command)
{
	assert_ids_agree(TRACE);
	assert_ids_agree("-i fixtures/sched-lost.data");
	assert_ids_agree("-i fixtures/sched-cgroups.data");
	assert_row(sift_rows("sched latency -p " TRACE), "task_id=164 comm=\"hog 1\"");
	assert_row(sql(TRACE, "SELECT * FROM tasks"), "task_id=164 comm=\"hog 1\"");
}

TEST(tasks_that_share_a_tid_have_their_own_ids_and_lives)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ 0 });
	const struct thread again = { BETA.tid, "again", 120 };
	struct rows tasks, latency;

	writer_add_sched_events(w, SCHED_USUAL);
	write_comm(w, AT(0, 0, ALPHA.tid), ALPHA.comm);
	write_comm(w, AT(0, 0, BETA.tid), BETA.comm);
	visit(w, 1000, 0, BETA, 10, 100);
	write_exit(w, AT(2000, 0, BETA.tid));
	write_fork(w, AT(3000, 0, ALPHA.tid), BETA.tid, BETA.tid);
	visit(w, 4000, 0, again, 20, 100);
	writer_close(w);

	tasks = sift_rows("table tasks");
	latency = sift_rows("sched latency -p");
	assert_row(tasks, "task_id=%d comm=\"beta\" parent_task_id=null forked_ns=null exited_ns=2000",
	           BETA.tid);
	assert_row(tasks,
	           "task_id=100000000%d comm=\"again\" parent_task_id=%d forked_ns=3000 exited_ns=null",
	           BETA.tid, ALPHA.tid);
	assert_row(latency, "task_id=%d max_delay_ns=10", BETA.tid);
	assert_row(latency, "task_id=100000000%d max_delay_ns=20", BETA.tid);
}

TEST(a_summary_is_the_same_as_a_table)
{
	static const char *const pairs[][2] = {
		{ "sched_latency", "sched latency -p" },
		{ "sched_hist", "sched hist --by task" },
		{ "sched_hist_groups", "sched hist --by task --table groups" },
		{ "sched_tasks", "sched timehist -s" },
		{ "sched_cpus", "sched timehist --table cpus" },
		{ "offcpu_sums", "offcpu" },
		{ "profile", "report" },
		{ "recorded_events", "info --table events" },
		{ "record_types", "info --table records" },
	};
	const char *options = "-i fixtures/sched-8cpu-callchains.data --format csv";

	sift_ok("export -i fixtures/sched-8cpu-callchains.data --tables * -o out.db");
	for (size_t i = 0; i < COUNT(pairs); i++) {
		const char *expected = sift_ok("%s %s", pairs[i][1], options).out;
		const char *selected = sift_ok("sql %s 'SELECT * FROM %s'", options, pairs[i][0]).out;

		test_case("%s", pairs[i][0]);
		assert_text(sift_ok("table %s %s", pairs[i][0], options).out, expected);
		assert_text(sift_ok("sql -i out.db --format csv 'SELECT * FROM %s'", pairs[i][0]).out,
		            selected);
		assert_number(query("out.db", "SELECT * FROM %s", pairs[i][0]).count,
		              sift_rows("table %s -i fixtures/sched-8cpu-callchains.data", pairs[i][0]).count,
		              "rows");
	}
	assert_text(sift_ok("sql " TRACE " --format csv 'SELECT * FROM sched_latency'").out,
	            sift_ok("sched latency -p --format csv " TRACE).out);
}

TEST(a_query_tells_containers_apart_as_sched_latency_does)
{
	const char *input = "-i fixtures/sched-cgroups.data";
	struct rows groups = sift_rows("sched latency --by cgroup %s", input);
	struct rows sums = sql(
		input, "SELECT cgroup, count(*) AS n, sum(dur_ns) AS ns FROM sched_delays GROUP BY cgroup");

	assert_number(groups.count, 3, "cgroups");
	for (size_t i = 0; i < groups.count; i++)
		assert_row(sums, "cgroup=%s n=%s ns=%s", field(groups.at[i], "cgroup"),
		           field(groups.at[i], "switches"), field(groups.at[i], "total_delay_ns"));
	assert_text(column(sql(input, "SELECT DISTINCT cgroup FROM tasks WHERE cgroup NOT NULL ORDER BY 1"),
	                   "cgroup"),
	            "\"/\" \"/batch\" \"/web/api\"");
}

TEST(a_table_that_the_recording_cannot_fill_says_what_to_record)
{
	struct result result =
		sift_ok("sql -i fixtures/dwarf.data --format csv 'SELECT count(*) AS n FROM sched_latency'");

	assert_text(result.out, "n\n0\n");
	assert_contains(result.err, "record --sched");
	assert_refused(sift("table sched_latency -i fixtures/dwarf.data"), 1, "record --sched");
	assert_refused(sift("table sched_latancy " TRACE), 2, "did you mean sched_latency?");
	assert_refused(sift("table " TRACE), 2, "takes the name of one table");
}
