/* Records that are not in the file must not turn into delays that never happened. */
#include "tests/support/oracle.h"
#include "tests/support/test.h"

#define MS 1000000
#define WHOLE "fixtures/sched-4cpu.data"

static uint64_t longest_delay(const char *options)
{
	return number(sift_rows("sched latency %s", options).at[0], "max_delay_ns");
}

TEST(a_cut_amid_a_round_invents_no_long_delay)
{
	struct contents whole = read_file(WHOLE);
	uint64_t longest = longest_delay("-i " WHOLE);

	for (size_t len = 100000; len < whole.len; len += 50000) {
		test_case("cut at %zu", len);
		write_file("perf.data", whole.at, len);
		assert_in_range(longest_delay("--tracing-data " WHOLE), 1, longest);
	}
	write_file("perf.data", whole.at, whole.len / 2);
	assert_contains(sift_ok("sched latency --tracing-data " WHOLE).err, "some CPUs' records are missing");
}

TEST(a_folder_without_its_last_file_is_not_complete)
{
	static const char *const kept[] = { "data", "data.0", "data.1", "data.2" };

	for (size_t i = 0; i < COUNT(kept); i++) {
		struct contents part = read_file(text_of("fixtures/sched-threads.data/%s", kept[i]));

		write_file(kept[i], part.at, part.len);
	}
	assert_fields(only_row(sift_rows("info -i .")), "truncated=true");
	assert_in_range(longest_delay("-i ."), 1, longest_delay("-i fixtures/sched-threads.data"));
}

TEST(a_task_that_is_seen_to_run_is_no_longer_waiting)
{
	struct writer *w = sched_scene(FORM_FILE);

	wake(w, 1000, 0, ALPHA);
	write_sched_stat_runtime(w, AT(2000, 1, ALPHA.tid), ALPHA, 10);
	visit(w, 9000, 0, ALPHA, 100, 50);
	writer_close(w);
	assert_row(sift_rows("sched latency -p"), "tid=101 switches=1 max_delay_ns=100");
}

TEST(reported_run_time_is_clipped_to_the_window)
{
	struct writer *w = sched_scene(FORM_FILE);

	write_sched_stat_runtime(w, AT(9000, 0, ALPHA.tid), ALPHA, 8000);
	writer_close(w);
	assert_row(sift_rows("sched latency --time 2us,3us"), "tid=101 runtime_ns=1000");
}

TEST(a_birth_ends_the_task_that_was_only_woken)
{
	struct writer *w = sched_scene(FORM_FILE);

	wake(w, 1000, 0, ALPHA);
	write_sched_wakeup_new(w, AT(9000, 1, BETA.tid), ALPHA, 0);
	switch_tasks(w, 9100, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	writer_close(w);
	assert_row(sift_rows("sched latency -p"), "tid=101 total_delay_ns=100");
}

TEST(a_filtered_export_has_the_task_of_each_row)
{
	sift_ok("export -i " WHOLE " --comms load -o out.db");
	assert_fields(only_row(query("out.db", "SELECT count(*) AS n FROM sched_delays WHERE task_id NOT IN "
	                                       "(SELECT task_id FROM tasks)")),
	              "n=0");
}

TEST(a_missing_or_foreign_format_is_named)
{
	assert_contains(sift_ok("export -i fixtures/killed.data -o out.db").err, "--tracing-data");
	assert_contains(
		sift("sched latency -i fixtures/killed.data --tracing-data fixtures/sched-s390x.data").err,
		"another kernel");
}

static struct writer *switch_scene(const char *const *words, uint64_t sample_type, bool backward)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .cpus = 2, .words = words });
	struct event event = clock_event(sample_type);

	event.attr.context_switch = 1;
	event.attr.write_backward = backward;
	writer_add_event(w, &event);
	return w;
}

/* Alpha runs for 1 ms and sleeps for 1 ms, @count times from @start_ms on. The newest record comes first. */
static void write_ring(struct writer *w, unsigned cpu, uint64_t start_ms, unsigned count)
{
	for (uint64_t ms = start_ms + 2 * count; ms-- > start_ms;)
		write_switch(w, AT(ms * MS, cpu, ALPHA.tid),
		             (ms - start_ms) % 2 ? PERF_RECORD_MISC_SWITCH_OUT : 0);
}

/* Alpha moved from CPU 1 to CPU 0, whose ring has overwritten its first second there. */
TEST(no_wait_is_measured_across_what_a_ring_has_overwritten)
{
	static const char *const one_page[] = { "--overwrite", "-m1", NULL };
	static const uint64_t types[] = { SAMPLE_USUAL, PERF_SAMPLE_TID | PERF_SAMPLE_TIME };

	for (size_t i = 0; i < COUNT(types); i++) {
		struct writer *w = switch_scene(one_page, types[i], true);

		test_case("layout %zu", i);
		write_ring(w, 0, 2000, 4096 / (i ? 24 : 40) / 2);
		write_ring(w, 1, 1000, 3);
		writer_close(w);
		assert_fields(only_row(sift_rows("offcpu")), "max_ns=%d", MS);
		sift_ok("inject -o copy.data");
		assert_text(sift_ok("offcpu -i copy.data --format csv").out,
		            sift_ok("offcpu --format csv").out);
	}
}

TEST(few_records_prove_nothing_unless_the_size_of_the_rings_is_known)
{
	static const char *const sizes[][4] = {
		{ NULL }, { "--overwrite" }, { "-gm", "16" }, { "--mmap-pages=64K" }
	};

	for (size_t i = 0; i < COUNT(sizes); i++) {
		struct writer *w = switch_scene(sizes[i], SAMPLE_USUAL, true);

		test_case("command line %zu", i);
		write_ring(w, 0, 2000, 3);
		write_ring(w, 1, 1000, 3);
		writer_close(w);
		assert_fields(only_row(sift_rows("offcpu")), "max_ns=%d", i ? 995 * MS : MS);
	}
}

/* The record before the LOST record in the file is of another buffer, but nothing in it says so. */
TEST(a_gap_is_not_cut_short_by_a_record_that_names_no_buffer)
{
	struct writer *w = switch_scene(NULL, PERF_SAMPLE_TID | PERF_SAMPLE_TIME, false);

	write_switch(w, AT(1 * MS, 0, ALPHA.tid), PERF_RECORD_MISC_SWITCH_OUT);
	write_switch(w, AT(500 * MS, 1, ALPHA.tid), 0);
	write_switch(w, AT(501 * MS, 1, ALPHA.tid), PERF_RECORD_MISC_SWITCH_OUT);
	write_lost(w, AT(502 * MS, 0, ALPHA.tid), 40);
	write_switch(w, AT(502 * MS, 0, ALPHA.tid), 0);
	write_switch(w, AT(503 * MS, 0, ALPHA.tid), PERF_RECORD_MISC_SWITCH_OUT);
	write_switch(w, AT(505 * MS, 0, ALPHA.tid), 0);
	writer_close(w);
	assert_fields(only_row(sift_rows("offcpu")), "waits=1 max_ns=%d", 2 * MS);
}

TEST(a_loss_that_only_the_closing_totals_tell_of_is_a_gap)
{
	struct writer *w = switch_scene(NULL, SAMPLE_USUAL, false);
	struct bytes *body;

	write_switch(w, AT(1 * MS, 1, ALPHA.tid), PERF_RECORD_MISC_SWITCH_OUT);
	write_switch(w, AT(3 * MS, 1, ALPHA.tid), 0);
	write_switch(w, AT(4 * MS, 1, ALPHA.tid), PERF_RECORD_MISC_SWITCH_OUT);
	write_switch(w, AT(500 * MS, 0, ALPHA.tid), 0);
	body = writer_scratch(w);
	put_u64(body, 40);
	write_kernel_record(w, PERF_RECORD_LOST_SAMPLES, 0, AT(0, 0, 0), body);
	writer_close(w);
	assert_fields(only_row(sift_rows("offcpu")), "waits=1 max_ns=%d", 2 * MS);
}

/* Of 4 CPUs, only CPU 0 is recorded. Alpha may have run on another while beta had it. */
TEST(a_recording_of_some_cpus_measures_only_what_they_prove)
{
	static const char *const words[] = { "-C", "0", NULL };
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .words = words });
	struct bytes *cpus = writer_add_feature(w, FEATURE_NRCPUS);

	put_u32(cpus, 4);
	put_u32(cpus, 4);
	writer_add_sched_events(w, SCHED_USUAL);
	switch_tasks(w, 500, 0, GAMMA, STATE_SLEEPING, IDLE_THREAD);
	wake(w, 1000, 0, ALPHA);
	switch_tasks(w, 1030, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	switch_tasks(w, 2000, 0, ALPHA, STATE_PREEMPTED, BETA);
	switch_tasks(w, 9000, 0, BETA, STATE_SLEEPING, ALPHA);
	writer_close(w);
	assert_row(sift_rows("sched latency -p"), "tid=101 switches=1 unmeasured=1 max_delay_ns=30");
	assert_contains(sift_ok("sched latency").err, "--pinned");
	assert_row(sift_rows("sched latency -p --pinned"), "tid=101 switches=2 max_delay_ns=7000");
}

/* Only alpha is recorded. It wakes beta, which runs and sleeps unseen, and much later hands beta its CPU. */
TEST(a_task_that_was_not_recorded_has_no_delays)
{
	struct writer *w = sched_scene(FORM_FILE);

	switch_tasks(w, 500, 0, ALPHA, STATE_SLEEPING, IDLE_THREAD);
	write_sched_waking(w, AT(1000, 0, ALPHA.tid), IN_TASK, BETA, 0);
	switch_tasks(w, 9000, 0, ALPHA, STATE_SLEEPING, BETA);
	writer_close(w);
	assert_row(sift_rows("sched latency -p"), "tid=102 switches=0 unmeasured=1");
}

/* As rcu_preempt is at the start of sched-4cpu.data. The kernel wakes no task twice unless it has slept
 * between. */
TEST(a_task_that_was_woken_for_a_cpu_that_was_not_yet_recorded_can_be_woken_again)
{
	struct writer *w = sched_scene(FORM_FILE);

	write_sched_waking(w, AT(1000, 0, 0), IN_HARDIRQ, ALPHA, 3);
	visit(w, 9000, 3, ALPHA, 40, 10);
	writer_close(w);
	assert_row(sift_rows("sched latency -p"), "tid=101 switches=1 max_delay_ns=40");
}

TEST(a_last_slice_ends_at_the_exit_record)
{
	struct writer *w = switch_scene(NULL, SAMPLE_USUAL, false);

	write_switch(w, AT(1000, 0, ALPHA.tid), 0);
	write_switch(w, AT(1100, 0, ALPHA.tid), PERF_RECORD_MISC_SWITCH_OUT);
	write_switch(w, AT(2000, 0, ALPHA.tid), 0);
	write_switch(w, AT(2100, 1, BETA.tid), 0);
	write_switch(w, AT(2200, 1, BETA.tid), PERF_RECORD_MISC_SWITCH_OUT);
	write_switch(w, AT(2300, 0, ALPHA.tid), PERF_RECORD_MISC_SWITCH_OUT);
	write_switch(w, AT(2400, 0, ALPHA.tid), 0);
	write_exit(w, AT(7400, 0, ALPHA.tid));
	writer_close(w);
	assert_row(sift_rows("sql 'SELECT * FROM tasks'"), "tid=101 runtime_ns=5400");
	sift_ok("inject -o copy.data --time 0.000001,0.00000225");
	assert_row(sift_rows("sql -i copy.data 'SELECT * FROM tasks'"), "tid=101 runtime_ns=100");
}

/* The records of a whole CPU go on past an EXIT, but a dead thread has no tid. */
TEST(a_last_slice_on_a_whole_cpu_ends_at_its_nameless_switch_out)
{
	struct writer *w = switch_scene(NULL, SAMPLE_USUAL, false);

	write_switch_cpu_wide(w, AT(2000, 0, ALPHA.tid), 0, 0, 0);
	write_exit(w, AT(7000, 0, ALPHA.tid));
	write_switch_cpu_wide(w, AT(7300, 0, UINT32_MAX), PERF_RECORD_MISC_SWITCH_OUT, 0, 0);
	writer_close(w);
	assert_row(sift_rows("sql 'SELECT * FROM tasks'"), "tid=101 runtime_ns=5300");
}
