/* --by, --interval, --utc and patterns for --comms, in the summaries of the scheduler and of waits. */
#include "tests/support/oracle.h"
#include "tests/support/test.h"

#define CGROUPS "-i fixtures/sched-cgroups.data"

static const struct summary {
	const char *command, *sums[3];
} summaries[] = {
	{ "sched latency", { "switches", "total_delay_ns", "runtime_ns" } },
	{ "sched hist --table groups", { "switches", "total_delay_ns", "unmeasured" } },
	{ "offcpu", { "total_ns", "blocked_ns", "runnable_ns" } },
};

#define EACH_SUMMARY(s) for (const struct summary *(s) = summaries; (s) < summaries + COUNT(summaries); (s)++)

static void assert_same_sums(const struct summary *s, struct rows a, struct rows b)
{
	for (size_t i = 0; i < COUNT(s->sums); i++)
		assert_number(column_sum(a, s->sums[i]), column_sum(b, s->sums[i]), s->sums[i]);
}

TEST(groups_are_the_sums_of_their_tasks)
{
	static const char *const keys[][2] = { { "process", "pid" }, { "comm", "comm" } };

	simulate((struct sim_options){ 3, 4000, .churn = 60, .file.cpus = 3 });
	EACH_SUMMARY(s)
	{
		struct rows tasks = sift_rows("%s --by task", s->command);

		for (size_t i = 0; i < COUNT(keys); i++) {
			struct rows groups = sift_rows("%s --by %s", s->command, keys[i][0]);

			require(groups.count > 1 && groups.count < tasks.count, "%zu groups of %zu",
			        groups.count, tasks.count);
			for (size_t j = 0; j < groups.count; j++) {
				const char *pattern =
					text_of("%s=%s", keys[i][1], field(groups.at[j], keys[i][1]));

				assert_same_sums(s, rows_where(groups, "%s", pattern),
				                 rows_where(tasks, "%s", pattern));
			}
		}
	}
}

TEST(a_cgroup_s_row_is_what_its_filter_gives)
{
	EACH_SUMMARY(s)
	{
		struct rows row = rows_where(sift_rows("%s --by cgroup --comms * " CGROUPS, s->command),
		                             "cgroup=\"/web/api\"");

		assert_number(row.count, 1, "rows");
		assert_same_sums(s, row, sift_rows("%s --cgroup web/api " CGROUPS, s->command));
	}
}

TEST(periods_add_up_to_the_whole_and_each_is_a_window)
{
	simulate((struct sim_options){ 5, 4000, .churn = 100, .loss = 900, .file.cpus = 2 });
	EACH_SUMMARY(s)
	{
		const char *info = only_row(sift_rows("info"));
		uint64_t length = (number(info, "end_ns") - number(info, "start_ns")) / 5;
		struct rows periods = sift_rows("%s --interval %" PRIu64 "ns --by comm", s->command, length);
		uint64_t from = number(periods.at[periods.count / 2], "period_start_ns"),
			 to = from + length - 1;
		struct rows window =
			sift_rows("%s --time %" PRIu64 ".%09" PRIu64 ",%" PRIu64 ".%09" PRIu64, s->command,
		                  from / 1000000000, from % 1000000000, to / 1000000000, to % 1000000000);
		struct rows period = rows_where(periods, "period_start_ns=%" PRIu64, from);

		assert_same_sums(s, periods, sift_rows("%s", s->command));
		/* A window lacks the last nanosecond of whatever it clips. */
		for (size_t i = 0; i < COUNT(s->sums); i++)
			require(column_sum(period, s->sums[i]) - column_sum(window, s->sums[i]) <=
			                (strstr(s->sums[i], "_ns") ? 20 : 0),
			        "%s differs", s->sums[i]);
	}
}

TEST(times_of_day_follow_the_recording_s_clock)
{
	struct writer *w = writer_open("perf.data",
	                               &(struct writer_options){ .epoch_ns = UINT64_C(1700000000250000000) });

	writer_add_sched_events(w, SCHED_USUAL);
	visit(w, 1000000000, 0, ALPHA, 30, 100);
	visit(w, 1900000000, 0, ALPHA, 50, 100);
	writer_close(w);
	EACH_SUMMARY(s)
	assert_text(column(sift_rows("%s --interval 1s --utc", s->command), "period_start_utc"),
	            "\"2023-11-14T22:13:21.000000000Z\" \"2023-11-14T22:13:22.000000000Z\"");
	assert_row(sift_rows("sched latency --utc"), "max_start_utc=\"2023-11-14T22:13:22.150000000Z\"");
	assert_contains(sift_ok("offcpu --list --utc").out, "2023-11-14 22:13:21.250000");
}

TEST(names_may_be_patterns)
{
	struct writer *w = sched_scene(FORM_FILE);
	const struct thread tasks[] = { ALPHA, BETA, GAMMA, { 104, "[g]amma", 120 } };

	for (size_t i = 0; i < 2 * COUNT(tasks); i++)
		visit(w, 1000 + 1000 * i, 0, tasks[i % COUNT(tasks)], 10, 100);
	writer_close(w);
	EACH_SUMMARY(s)
	{
		assert_same_sums(s, sift_rows("%s --comms *t?,a*", s->command),
		                 sift_rows("%s --tid 101,102", s->command));
		assert_same_sums(s, sift_rows("%s --comms [g]amma", s->command),
		                 sift_rows("%s --tid 103,104", s->command));
	}
}
