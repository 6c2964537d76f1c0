/* The fixtures give their known answers. */
#include "tests/support/test.h"

static struct rows latency_of(const char *name)
{
	return sift_rows("sched latency -p -i fixtures/%s.data", name);
}

TEST(a_wakeup_stored_after_its_switches_is_put_back_before_them)
{
	assert_row(latency_of("cross-cpu-order"),
	           "tid=4569 switches=2 total_delay_ns=2140411 max_delay_ns=2100546 "
	           "max_start_ns=1504098252756 max_end_ns=1504100353302");
}

TEST(a_wakeup_three_rounds_late_still_counts)
{
	assert_row(latency_of("late-wakeup"), "tid=101 switches=1 total_delay_ns=3000");
}

TEST(a_wakeup_older_than_the_switch_out_starts_no_delay)
{
	assert_row(latency_of("stale-wakeup"), "tid=101 switches=1 unmeasured=1 total_delay_ns=700");
}

TEST(of_waking_and_wakeup_the_first_starts_the_delay)
{
	assert_row(latency_of("waking-and-wakeup"), "tid=101 switches=1 total_delay_ns=1500");
}

TEST(when_waking_races_the_switch_out_wakeup_starts_the_delay)
{
	assert_row(latency_of("racing-wakeup"), "tid=101 switches=1 total_delay_ns=1100");
}

TEST(a_preempted_task_is_runnable_whichever_bit_says_so)
{
	static const char *const names[] = { "preempted-6.1", "preempted-4.4" };

	for (size_t i = 0; i < COUNT(names); i++) {
		struct rows rows = latency_of(names[i]);

		assert_row(rows, "tid=101 switches=1 total_delay_ns=8000");
		assert_row(rows, "tid=102 total_delay_ns=400");
	}
}

TEST(a_delay_with_a_gap_inside_is_unmeasured)
{
	assert_row(latency_of("lost-inside-delay"), "tid=101 switches=1 unmeasured=1 max_delay_ns=600");
}

TEST(a_delay_that_ends_in_the_gap_of_another_cpu_is_unmeasured)
{
	assert_row(latency_of("lost-around-delay"), "tid=101 switches=1 unmeasured=1 max_delay_ns=800");
}

static const struct recording {
	const char *name;
	uint64_t samples;
	uint64_t delays; /* perf 6.12's count, less the delays of zero that it invents; 0 if it has none */
} recordings[] = {
	{ "sched-4cpu", 5409, 1389 },   { "sched-8cpu-callchains", 5180, 1117 },
	{ "sched-zstd", 2972, 751 },    { "sched-threads", 3863, 936 },
	{ "sched-s390x", 11045, 2542 }, { "sched-lost", 4474, 0 },
	{ "sched-pipe", 3194, 0 },      { "killed", 1642, 0 },
	{ "switch-events", 982, 0 },    { "dwarf", 282, 0 },
	{ "offcpu-bpf", 545, 0 },       { "cpu-clock-s390x-pipe", 3995, 0 },
};

TEST(info_counts_the_samples_of_each_recording)
{
	for (const struct recording *r = recordings; r < recordings + COUNT(recordings); r++)
		assert_row(sift_rows("info -i fixtures/%s.data", r->name),
		           "samples=%" PRIu64 " late_records=0 lost_records=%d truncated=%s", r->samples,
		           strcmp(r->name, "sched-lost") ? 0 : 168,
		           strcmp(r->name, "killed") ? "false" : "true");
}

TEST(dump_shows_each_sample_of_each_recording)
{
	for (const struct recording *r = recordings; r < recordings + COUNT(recordings); r++) {
		struct rows rows = sift_rows("dump -i fixtures/%s.data", r->name);

		assert_number(rows_where(rows, "type=\"SAMPLE\"").count, r->samples, "samples");
	}
}

TEST(latency_finds_the_delays_that_perf_does)
{
	for (const struct recording *r = recordings; r < recordings + COUNT(recordings); r++) {
		if (!r->delays)
			continue;
		assert_number(column_sum(latency_of(r->name), "switches"), r->delays, "delays by task");
		assert_number(column_sum(sift_rows("sched latency -i fixtures/%s.data", r->name), "switches"),
		              r->delays, "delays by name");
	}
}

/* perf finds 1,060 there, by measuring across the gaps. */
TEST(lost_records_leave_delays_unmeasured)
{
	struct rows rows = latency_of("sched-lost");
	uint64_t measured = column_sum(rows, "switches");

	assert_in_range(measured, 900, 1059);
	assert_true(measured + column_sum(rows, "unmeasured") >= 1060);
}

TEST(standard_input_gives_what_the_file_does)
{
	static const char *const names[] = { "sched-4cpu", "sched-zstd", "sched-pipe", "sched-s390x",
		                             "sched-lost" };

	for (size_t i = 0; i < COUNT(names); i++) {
		const char *direct =
			sift_ok("sched latency -p --format csv -i fixtures/%s.data", names[i]).out;

		assert_text(sift_ok("sched latency -p --format csv -i - < fixtures/%s.data", names[i]).out,
		            direct);
		assert_text(sift_ok("sched latency -p --format csv -i - | fixtures/%s.data", names[i]).out,
		            direct);
	}
}

TEST(an_accumulated_off_cpu_sample_does_not_stretch_the_trace)
{
	const char *info = only_row(sift_rows("info -i fixtures/offcpu-bpf.data"));

	assert_in_range(number(info, "dur_ns"), 1, 60 * UINT64_C(1000000000));
}
