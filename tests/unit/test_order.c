/* The order in which records come out. Each sample is labelled with its right place. */
#include "tests/support/oracle.h"
#include "tests/support/test.h"

static const struct writer_options file = { .cpus = 4 }, stream = { .cpus = 4, .form = FORM_PIPE };

static const char *labels(const char *options)
{
	return column(rows_where(sift_rows("dump %s", options), "type=\"SAMPLE\""), "fields.period");
}

static void assert_sorted(const char *expected)
{
	assert_text(labels("--sorted"), expected);
	assert_text(labels("--sorted -i - | perf.data"), expected);
}

/* Runs @write_scene for a file, a stream and a compressed file, which must all come out as @expected. */
static void assert_sorted_in_any_form(void (*write_scene)(struct writer *w), const char *expected)
{
	const struct writer_options forms[] = { file, stream, { .cpus = 4, .zstd = RECORD_COMPRESSED } };

	for (size_t i = 0; i < COUNT(forms); i++) {
		struct writer *w = clock_scene(&forms[i]);

		test_case("form %zu", i);
		write_scene(w);
		writer_close(w);
		assert_sorted(expected);
		assert_row(sift_rows("info --strict"), "late_records=0");
	}
}

static void write_overlapping_rounds(struct writer *w)
{
	tick(w, 10, 0, 1);
	tick(w, 12, 0, 3);
	write_round(w);
	tick(w, 11, 1, 2);
	tick(w, 14, 0, 5);
	write_round(w);
	tick(w, 13, 1, 4);
}

TEST(a_round_may_reach_back_into_the_one_before)
{
	assert_sorted_in_any_form(write_overlapping_rounds, "1 2 3 4 5");
	assert_text(labels(""), "1 3 2 5 4");
}

static void write_equal_times(struct writer *w)
{
	tick(w, 20, 3, 2);
	tick(w, 20, 3, 3);
	tick(w, 30, 3, 7);
	tick(w, 10, 1, 1);
	tick(w, 20, 1, 4);
	tick(w, 30, 1, 8);
	write_round(w);
	tick(w, 20, 0, 5);
	tick(w, 20, 2, 6);
	tick(w, 30, 0, 9);
}

TEST(equal_times_keep_file_order)
{
	assert_sorted_in_any_form(write_equal_times, "1 2 3 4 5 6 7 8 9");
}

static void write_newest_first(struct writer *w)
{
	for (unsigned cpu = 0; cpu < 2; cpu++)
		for (unsigned time = 7 + cpu; time > 2; time -= 2)
			tick(w, time, cpu, time - 2);
	write_round(w);
}

TEST(overwritten_buffers_come_out_oldest_first)
{
	assert_sorted_in_any_form(write_newest_first, "1 2 3 4 5 6");
}

TEST(a_long_overwritten_buffer_is_turned_round)
{
	enum {
		SAMPLES = 20000
	};
	struct writer *w = clock_scene(&file);
	struct rows rows;

	for (unsigned time = SAMPLES; time; time--)
		tick(w, time, 0, 1);
	writer_close(w);
	rows = rows_where(sift_rows("dump --sorted"), "type=\"SAMPLE\"");
	assert_number(rows.count, SAMPLES, "samples");
	for (size_t i = 0; i < rows.count; i++)
		assert_number(number(rows.at[i], "time_ns"), i + 1, "time");
}

static void write_timeless(struct writer *w)
{
	struct event timeless = clock_event(SAMPLE_USUAL & ~PERF_SAMPLE_TIME);
	int event = writer_add_event(w, &timeless);

	write_sample(w, event, AT(0, 0, 101), &(struct sample){ .period = 1 });
	tick(w, 30, 0, 5);
	write_sample(w, event, AT(0, 0, 101), &(struct sample){ .period = 6 });
	tick(w, 10, 1, 2);
	write_sample(w, event, AT(0, 1, 101), &(struct sample){ .period = 3 });
	tick(w, 20, 1, 4);
	tick(w, 40, 1, 7);
}

TEST(a_record_with_no_time_stays_behind_the_one_before_it)
{
	assert_sorted_in_any_form(write_timeless, "1 2 3 4 5 6 7");
}

static void write_broken_promise(const struct writer_options *options)
{
	struct writer *w = clock_scene(options);

	for (unsigned label = 2; label < 6; label++) {
		tick(w, 10 * label, 0, label);
		write_round(w);
	}
	tick(w, 10, 1, 1);
	writer_close(w);
}

TEST(a_file_is_in_exact_order_whatever_its_markers_claim)
{
	const struct writer_options forms[] = { file, stream, { .cpus = 4, .zstd = RECORD_COMPRESSED } };

	for (size_t i = 0; i < COUNT(forms); i++) {
		test_case("form %zu", i);
		write_broken_promise(&forms[i]);
		assert_text(labels("--sorted"), "1 2 3 4 5");
		assert_row(sift_rows("info --strict"), "late_records=0");
	}
}

TEST(a_pipe_is_in_exact_order_for_what_shows_only_at_the_end)
{
	write_broken_promise(&stream);
	assert_row(sift_rows("info --strict -i - | perf.data"), "samples=5 late_records=0");
	sift_ok("script --strict -F period --format json -o out.json -i - | perf.data");
	assert_text(column(parse_rows(read_file("out.json").at), "period"), "1 2 3 4 5");
}

TEST(a_live_listing_shows_a_late_record_and_counts_it)
{
	const char *order;

	write_broken_promise(&stream);
	order = labels("--sorted -i - | perf.data");
	require(strlen(order) == strlen("1 2 3 4 5") && strchr(order, '1') && *order == '2',
	        "the order is %s", order);
	assert_contains(sift_ok("dump --sorted -i - | perf.data").err, "1 record came too late");
	assert_number(sift("dump --sorted --strict -i - | perf.data").status, 3, "exit status");
}

TEST(the_files_of_a_directory_are_merged)
{
	struct writer *w =
		clock_scene(&(struct writer_options){ .form = FORM_DIRECTORY, .cpus = 12, .parts = 12 });

	tick(w, 40, 0, 4);
	writer_select_part(w, 2);
	tick(w, 20, 2, 2);
	tick(w, 50, 2, 5);
	writer_select_part(w, 11);
	tick(w, 30, 11, 3);
	tick(w, 10, 10, 1);
	writer_close(w);
	assert_text(labels("--sorted"), "1 2 3 4 5");
	assert_text(labels(""), "4 2 5 3 1");
}

TEST(a_stream_with_no_markers_spills_to_tmpdir)
{
	struct sim_options options = {
		.samples = 800000, .churn = 5000, .file = stream, .recorder.no_markers = true
	};
	struct truth truth = simulate(options);
	struct result result = sift_ok("sched latency -p --format json -i - | perf.data");

	assert_true_latency(parse_rows(result.out), &truth);
	/* The stream is over 80 MB. */
	assert_in_range(result.peak_bytes, 0, 64 << 20);

	result = sift_ok("script --tid 1 -i - | perf.data");
	assert_in_range(result.peak_bytes, 0, 64 << 20);

	setenv("TMPDIR", "nowhere", 1);
	assert_refused(sift("sched latency -i - | perf.data"), 1, "nowhere");
	assert_refused(sift("script --tid 1 -i - | perf.data"), 1, "nowhere");
}

/* With --overwrite, the kernel fills a buffer from its end. There are enough ties to span several blocks. */
TEST(equal_times_in_a_backward_buffer_keep_the_order_in_which_they_were_written)
{
	struct writer *w = writer_open("perf.data", &file);
	struct event event = clock_event(SAMPLE_USUAL);
	struct rows samples;

	event.attr.write_backward = 1;
	writer_add_event(w, &event);
	write_comm(w, AT(0, 0, ALPHA.tid), "first");
	write_comm(w, AT(0, 0, ALPHA.tid), "second");
	for (unsigned label = 3000; label; label--)
		tick(w, 10 + label / 1300, 0, label);
	writer_close(w);
	samples = rows_where(sift_rows("script"), "comm=\"second\"");
	assert_number(samples.count, 3000, "samples");
	for (size_t i = 0; i < samples.count; i++)
		assert_number(number(samples.at[i], "period"), i + 1, "label");
}
