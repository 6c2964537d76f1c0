/* On simulated machines, `why` accounts for every nanosecond of any window, and all its views agree. */
#include "tests/gen/rng.h"
#include "tests/support/oracle.h"
#include "tests/support/test.h"

#define SEEDS 8

static struct truth simulate_machine(uint64_t seed, unsigned loss, uint64_t samples)
{
	struct sim_options o = { .seed = seed, .samples = samples, .loss = loss, .list_delays = true };

	o.file.cpus = 1 << seed % 4;
	o.tasks = 3 * o.file.cpus;
	o.churn = seed % 2 ? 200 : 0;
	test_case("seed %" PRIu64, seed);
	return simulate(o);
}

/* Long windows are made of sums that are remembered, and short ones are walked, so their halves check them.
 */
TEST(a_window_adds_up_and_is_the_sum_of_its_halves)
{
	write_text("q.sql",
	           "CREATE TEMP TABLE windows AS SELECT row_number() OVER () AS id, tid, start_ns, length"
	           " FROM (SELECT tid, min(start_ns) - 5000 AS start_ns FROM sched_slices GROUP BY task_id),"
	           " (SELECT column1 AS length FROM (VALUES (7), (100001), (30000001), (900000000001)));"
	           "CREATE TEMP TABLE parts AS"
	           " SELECT id, cause, why.tid, culprit_tid, dur_ns, 1 AS sign FROM windows, "
	           "why(windows.tid, start_ns, length)"
	           " UNION ALL SELECT id, cause, why.tid, culprit_tid, dur_ns, -1 FROM windows, "
	           "why(windows.tid, start_ns, length / 3)"
	           " UNION ALL SELECT id, cause, why.tid, culprit_tid, dur_ns, -1"
	           " FROM windows, why(windows.tid, start_ns + length / 3, length - length / 3);"
	           "SELECT count(*) AS windows, sum(length <> (SELECT sum(dur_ns) FROM parts WHERE parts.id "
	           "= windows.id AND sign = 1)) AS uneven,"
	           " (SELECT count(*) FROM (SELECT 1 FROM parts GROUP BY id, cause, tid, culprit_tid HAVING "
	           "sum(sign * dur_ns))) AS unlike"
	           " FROM windows");
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		const char *row;

		simulate_machine(seed, seed % 3 ? 0 : 500, 8000);
		row = only_row(sift_rows("sql -f q.sql"));
		require(number(row, "windows"), "there are no windows");
		assert_fields(row, "uneven=0");
		/* The second half of a window may fall to the next task with that tid. */
		if (seed % 2 == 0)
			assert_fields(row, "unlike=0");
	}
}

TEST(a_true_delay_has_only_the_causes_of_a_delay)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct truth truth = simulate_machine(seed, 0, 2000);
		const struct true_task *task = &truth.tasks[0];
		struct rows rows;

		for (size_t i = 1; i < truth.task_count; i++)
			task = truth.tasks[i].worst.dur_ns > task->worst.dur_ns ? &truth.tasks[i] : task;
		rows = sift_rows("sql 'SELECT * FROM why(%u, %" PRIu64 ", %" PRIu64 ")'", task->tid,
		                 task->worst.start_ns, task->worst.dur_ns);
		assert_number(rows_where(rows, "tid=%u via=null", task->tid).count, rows.count,
		              "its own rows");
		assert_number(rows_where(rows, "cause=\"running\"").count, 0, "rows of running");
		assert_number(column_sum(rows, "dur_ns"), task->worst.dur_ns, "their time");
	}
}

TEST(the_causes_of_offcpu_add_up_to_its_waits)
{
	static const char *const figures[] = { "total_ns", "runnable_ns", "at_least_ns" };

	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct rows whole, parts;

		simulate_machine(seed, seed % 3 ? 0 : 500, 3000);
		whole = sift_rows("offcpu");
		parts = sift_rows("offcpu --by task,cause");
		for (size_t i = 0; i < COUNT(figures); i++)
			assert_number(column_sum(parts, figures[i]), column_sum(whole, figures[i]),
			              figures[i]);
	}
}

TEST(the_worst_stalls_do_not_depend_on_how_many_are_asked_for)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct rows few, all;

		simulate_machine(seed, 0, 3000);
		few = sift_rows("why --table stalls --top 5");
		all = sift_rows("why --table stalls --top 100000");
		assert_number(few.count, 5, "stalls");
		for (size_t i = 0; i < few.count; i++)
			assert_text(few.at[i], all.at[i]);
	}
}
