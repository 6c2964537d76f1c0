/* Filters and --sort, through `sched latency`. */
#include "tests/support/test.h"

#define MS UINT64_C(1000000)

/*
 *		cpu	woken	in	out (ms)
 *	alpha	0	10000	10010	10110
 *	beta	1	11000	11020	11320		beta and gamma are threads of process 102
 *	gamma	1	12000	12090	12100
 *	alpha	1	13000	13050	13100
 *	alpha	0	14000	14045	14050
 *
 * Trace time 0 is 2024-01-01 00:00:00 UTC.
 */
static void write_scene(void)
{
	struct writer_options options = { .cpus = 2, .epoch_ns = 1704067200 * (1000 * MS) };
	struct writer *w = writer_open("perf.data", &options);

	writer_add_sched_events(w, SCHED_USUAL);
	write_comm(w, (struct origin){ 0, 0, 102, GAMMA.tid }, "gamma");
	visit(w, 10000 * MS, 0, ALPHA, 10 * MS, 100 * MS);
	visit(w, 11000 * MS, 1, BETA, 20 * MS, 300 * MS);
	wake(w, 12000 * MS, 1, GAMMA);
	switch_tasks(w, 12090 * MS, 1, IDLE_THREAD, STATE_RUNNING, GAMMA);
	write_sched_switch(w, (struct origin){ 12100 * MS, 1, 102, GAMMA.tid }, GAMMA, STATE_SLEEPING,
	                   IDLE_THREAD);
	visit(w, 13000 * MS, 1, ALPHA, 50 * MS, 50 * MS);
	visit(w, 14000 * MS, 0, ALPHA, 45 * MS, 5 * MS);
	writer_close(w);
}

/* Each task as tid:delay:run time, in ms. */
static const char *selected(const char *filters)
{
	struct rows rows = sift_rows("sched latency -p --sort pid %s", filters);
	const char *text = "";

	for (size_t i = 0; i < rows.count; i++)
		text = text_of("%s%s%s:%" PRIu64 ":%" PRIu64, text, i ? " " : "", field(rows.at[i], "tid"),
		               number(rows.at[i], "total_delay_ns") / MS,
		               number(rows.at[i], "runtime_ns") / MS);
	return text;
}

TEST(by_cpu)
{
	write_scene();
	assert_text(selected("--cpu 0"), "101:55:105");
	assert_text(selected("--cpu 1"), "101:50:50 102:20:300 103:90:10");
	assert_text(selected("--cpu 0-1"), "101:105:155 102:20:300 103:90:10");
	assert_text(selected("-C 0,2-5"), "101:55:105");
}

TEST(by_task)
{
	write_scene();
	assert_text(selected("--tid 101,103"), "101:105:155 103:90:10");
	assert_text(selected("--pid 102"), "102:20:300 103:90:10");
	assert_text(selected("--comms beta,gamma"), "102:20:300 103:90:10");
	assert_text(selected("--comms bet"), "");
}

static const char *const about_threads[] = { "sched latency", "sched hist", "sched timehist --format json",
	                                     "sched why",     "offcpu",     "flamegraph --off-cpu" };

TEST(a_thread_that_never_ran_is_an_error)
{
	write_scene();
	for (size_t i = 0; i < COUNT(about_threads); i++) {
		assert_refused(sift("%s --tid 7", about_threads[i]), 1,
		               "thread 7 never ran in perf.data; these did: ");
		assert_number(sift("%s --tid 101,7", about_threads[i]).status, 1, "exit status");
		sift_ok("%s --tid 7-101", about_threads[i]);
		sift_ok("%s --tid 0", about_threads[i]);
	}
}

TEST(a_compared_recording_needs_only_one_of_the_threads)
{
	write_scene();
	sift_ok("sched latency --baseline fixtures/sched-4cpu.data --tid 101,159");
	sift_ok("flamegraph --off-cpu --diff fixtures/sched-4cpu.data --tid 101,159");
	assert_refused(sift("sched latency --baseline fixtures/sched-4cpu.data --tid 101"), 1,
	               "never ran in fixtures/sched-4cpu.data");
}

TEST(a_thread_that_never_left_its_cpu_did_run)
{
	struct writer *w = sched_scene(FORM_FILE);

	write_comm(w, AT(0, 0, 104), "sleeper");
	write_sched_stat_runtime(w, AT(900, 1, BETA.tid), BETA, 500);
	write_sched_waking(w, AT(1000, 2, GAMMA.tid), IN_TASK, ALPHA, 0);
	switch_tasks(w, 1700, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	writer_close(w);
	for (size_t i = 0; i < COUNT(about_threads); i++) {
		sift_ok("%s --tid 102,103", about_threads[i]);
		assert_refused(sift("%s --tid 104", about_threads[i]), 1, "never ran");
	}
}

TEST(filters_narrow_one_another)
{
	write_scene();
	assert_text(selected("--cpu 1 --comms alpha,beta --time 12,"), "101:50:50");
}

TEST(a_delay_belongs_whole_to_the_window_in_which_it_ends)
{
	write_scene();
	assert_text(selected("--time 12.08,12.5"), "103:90:10");
	assert_text(selected("--time 11.5,12.08"), "");
}

TEST(a_slice_is_clipped_to_the_window)
{
	write_scene();
	assert_text(selected("--time 10.06,11.1"), "101:0:50 102:20:80");
}

TEST(a_window_may_be_open_relative_or_by_the_clock)
{
	write_scene();
	assert_text(selected("--time ,10.5"), "101:10:100");
	assert_text(selected("--time 13.5,"), "101:45:5");
	assert_text(selected("--time +0.5s,+1500ms"), "102:20:300");
	assert_text(selected("--time 2024-01-01T00:00:10.5,2024-01-01T00:00:11.5"), "102:20:300");
}

TEST(a_window_outside_the_recording_is_told_what_is_there)
{
	struct result result = sift("sched latency -i fixtures/late-wakeup.data --time +5s,+6s");

	assert_contains(result.err, "--time selects nothing");
	assert_contains(result.err, "from +0s to +0.0");
}

TEST(a_date_needs_clock_data)
{
	struct result result = sift("sched latency -i fixtures/late-wakeup.data --time 2024-01-01T00:00:10,");

	assert_in_range(result.status, 1, 2);
	assert_contains(result.err, "clock");
}

TEST(a_filter_hides_no_event_from_the_state_machine)
{
	struct writer *w = sched_scene(FORM_FILE);

	write_sched_waking(w, AT(1000, 3, BETA.tid), IN_TASK, ALPHA, 0);
	switch_tasks(w, 1700, 0, GAMMA, STATE_SLEEPING, ALPHA);
	writer_close(w);
	assert_fields(only_row(sift_rows("sched latency -p --cpu 0 --tid 101 --time 0.0000015,")),
	              "tid=101 switches=1 total_delay_ns=700");
}

static const char *order(const char *options)
{
	return column(sift_rows("sched latency -p %s", options), "tid");
}

TEST(the_worst_comes_first_by_each_key)
{
	write_scene();
	assert_text(order(""), "103 101 102");
	assert_text(order("--sort max"), "103 101 102");
	assert_text(order("--sort avg"), "103 101 102");
	assert_text(order("--sort runtime"), "102 101 103");
	assert_text(order("--sort switch,runtime"), "101 102 103");
	assert_text(order("-s switch,max"), "101 103 102");
}

TEST(lists_and_exports_warn_once_if_nothing_is_selected)
{
	static const char *const commands[] = {
		"script",
		"script --format csv",
		"export -o out.db",
		"export -o out.db --tables sched_slices",
		"sql 'SELECT count(*) FROM samples'",
		"sql 'SELECT count(*) FROM sched_slices UNION ALL SELECT count(*) FROM sched_delays'",
	};
	static const char *const filters[] = { "--tid 7", "--pid 7", "--comms nobody", "--cpu 5" };

	write_scene();
	for (size_t i = 0; i < COUNT(commands); i++) {
		assert_text(sift_ok("%s --tid 102", commands[i]).err, "");
		for (size_t k = 0; k < COUNT(filters); k++) {
			const char *err = sift_ok("%s %s", commands[i], filters[k]).err;
			bool is_of_tasks =
				strstr(commands[i], "sched_slices") || strstr(commands[i], "export");

			assert_contains(err, is_of_tasks ? "no task that ran" : "none of the samples");
			assert_text(strchr(err, '\n'), "\n");
		}
	}
	assert_contains(sift_ok("script --time 10.5,10.6").err, "none of the samples");
	assert_text(sift_ok("script --header-only --tid 7").err, "");
	assert_text(sift_ok("export -o out.db --tables sched_slices --time 10.05,10.06").err, "");
}

TEST(a_filter_or_key_that_makes_no_sense_is_wrong_usage)
{
	static const char *const options[] = { "--cpu x",     "--cpu 3-1",    "--tid 1,,x",   "--pid -",
		                               "--time soon", "--time 12,11", "--sort height" };

	write_scene();
	for (size_t i = 0; i < COUNT(options); i++) {
		struct result result = sift("sched latency %s", options[i]);

		assert_number(result.status, 2, "exit status");
		assert_text(result.out, "");
		assert_contains(result.err, text_of("%.*s", (int)strcspn(options[i], " "), options[i]));
	}
}
