/* `--cgroup` in every analysis, and `sched latency --by cgroup`. */
#include "tests/support/test.h"

static uint64_t cgroup_of(uint32_t tid)
{
	return tid ? tid : 1;
}

/* Each task has two delays: alpha of 10 ns, beta of 20 and gamma of 30. */
static void write_containers(void)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .cgroup_of = cgroup_of });
	const struct thread tasks[] = { ALPHA, BETA, GAMMA };
	const char *const paths[] = { "/web", "/web/api", "/website" };

	writer_add_sched_events(w, SCHED_USUAL);
	write_cgroup(w, 1, "/");
	for (size_t i = 0; i < 3; i++) {
		write_cgroup(w, tasks[i].tid, paths[i]);
		write_comm(w, AT(0, 0, tasks[i].tid), tasks[i].comm);
	}
	/* Nothing says where a task is until it has a sample of its own. */
	for (size_t i = 0; i < 3; i++)
		write_sched_stat_runtime(w, AT(500 + i, 0, tasks[i].tid), tasks[i], 1);
	for (size_t i = 0; i < 6; i++)
		visit(w, 1000 + 1000 * i, 0, tasks[i % 3], 10 + 10 * (i % 3), 100);
	writer_close(w);
}

TEST(a_cgroup_takes_those_below_it_however_it_is_spelled)
{
	static const char *const cases[][2] = {
		{ "web", "102 101" }, { "/web/", "102 101" }, { "/sys/fs/cgroup/web", "102 101" },
		{ "web/api", "102" }, { "/", "103 102 101" }, { "web/api,website", "103 102" },
		{ "api", "" },
	};

	write_containers();
	for (size_t i = 0; i < COUNT(cases); i++)
		assert_text(column(sift_rows("sched latency -p --cgroup %s", cases[i][0]), "tid"),
		            cases[i][1]);
}

TEST(a_limit_needs_every_cgroup_that_is_listed)
{
	write_containers();
	sift_ok("sched latency --fail-above 1s --cgroup web,website");
	sift_ok("sched latency --fail-above 1s --cgroup 'web , website'");
	assert_refused(sift("sched latency --fail-above 1s --cgroup web,webiste"), 1,
	               "for --cgroup webiste: it matches no task in perf.data; did you mean website?");
}

TEST(latency_is_summed_by_cgroup)
{
	struct rows rows;

	write_containers();
	rows = sift_rows("sched latency --by cgroup");
	assert_text(column(rows, "cgroup"), "\"/website\" \"/web/api\" \"/web\"");
	assert_text(column(rows, "total_delay_ns"), "60 40 20");
	assert_row(sift_rows("sched latency --by cgroup --baseline perf.data"),
	           "cgroup=\"/web\" max_change_ns=0");
}

TEST(every_analysis_selects_what_the_tid_would)
{
	static const char *const commands[] = {
		"script",
		"report --sort comm -n",
		"flamegraph",
		"flamegraph --off-cpu",
		"sched latency",
		"sched timehist",
		"sched timehist -s",
		"sched hist",
		"sched hist --by cpu",
		"sched why",
		"offcpu",
		"offcpu --list",
	};

	write_containers();
	for (size_t i = 0; i < COUNT(commands); i++) {
		const char *selected = sift_ok("%s --cgroup web/api", commands[i]).out;

		assert_text(selected, sift_ok("%s --tid 102", commands[i]).out);
		assert_string_not_equal(selected, sift_ok("%s", commands[i]).out);
	}
	sift_ok("export -o trace.db --cgroup web/api");
	assert_text(column(query("trace.db", "SELECT tid FROM sched_slices"), "tid"), "102 102");
	assert_text(column(query("trace.db", "SELECT tid FROM sched_delays"), "tid"), "102 102");
}

TEST(a_recording_without_cgroups_is_refused)
{
	assert_refused(sift("sched latency --by cgroup -i fixtures/late-wakeup.data"), 1, "--all-cgroups");
	assert_refused(sift("sched timehist --cgroup web -i fixtures/late-wakeup.data"), 1, "--all-cgroups");
}

TEST(a_real_recording_is_split_among_its_cgroups)
{
	const char *input = "-i fixtures/sched-cgroups.data";
	struct rows rows = sift_rows("sched latency --by cgroup %s", input);

	/* Each shell forks six times, and there are two in /batch. */
	assert_row(rows, "cgroup=\"/web/api\" tasks=7");
	assert_number(column_sum(sift_rows("sched hist --cgroup batch %s", input), "switches"),
	              number(assert_row(rows, "cgroup=\"/batch\" tasks=14"), "switches"), "delays");
}

static uint64_t alphas_cgroup;

static uint64_t moving_cgroup_of(uint32_t tid)
{
	return tid == ALPHA.tid ? alphas_cgroup : 1;
}

/* Alpha has delays of 10 and 20 ns in /web, the first before any sample of its own; then it has 300 in
 * /batch. */
TEST(a_task_counts_under_the_cgroup_that_it_was_in)
{
	struct writer *w =
		writer_open("perf.data", &(struct writer_options){ .cgroup_of = moving_cgroup_of });
	struct rows rows;

	writer_add_sched_events(w, SCHED_USUAL);
	write_cgroup(w, 1, "/");
	write_cgroup(w, 2, "/web");
	write_cgroup(w, 3, "/batch");
	alphas_cgroup = 2;
	visit(w, 1000, 0, ALPHA, 10, 100);
	wake(w, 2000, 0, ALPHA);
	switch_tasks(w, 2020, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	alphas_cgroup = 3;
	switch_tasks(w, 2500, 0, ALPHA, STATE_SLEEPING, IDLE_THREAD);
	visit(w, 3000, 0, ALPHA, 300, 100);
	writer_close(w);
	rows = sift_rows("sched latency --by cgroup");
	assert_row(rows, "cgroup=\"/web\" tasks=1 total_delay_ns=30");
	assert_row(rows, "cgroup=\"/batch\" tasks=1 total_delay_ns=300");
	assert_row(sift_rows("sched latency --cgroup web --fail-above 100ns"), "tid=101 total_delay_ns=30");
	assert_row(sift_rows("sched hist --cgroup web --table groups"), "total_delay_ns=30");
	assert_text(column(sift_rows("sql --cgroup web 'SELECT dur_ns FROM sched_delays'"), "dur_ns"),
	            "10 20");
	assert_text(column(sift_rows("sched why --cgroup web"), "dur_ns"), "20 10");
}
