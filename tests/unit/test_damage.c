/* Recordings that are cut, unfinished, garbled or of the wrong events; and --strict. */
#include <unistd.h>

#include "tests/support/test.h"

/* Alpha waits three times. Returns the offset of the third wakeup. */
static uint64_t write_three_visits(enum form form)
{
	struct writer *w = sched_scene(form);

	visit(w, 1000, 0, ALPHA, 10, 100);
	visit(w, 2000, 0, ALPHA, 20, 100);
	visit(w, 3000, 0, ALPHA, 40, 100);
	writer_close(w);
	return number(assert_row(sift_rows("dump"), "time_ns=3000"), "offset");
}

static void assert_mentions(const char *text, uint64_t offset)
{
	const char *decimal = text_of("%" PRIu64, offset);
	const char *grouped = text_of("%" PRIu64 ",%03" PRIu64, offset / 1000, offset % 1000);

	require(strstr(text, decimal) || strstr(text, grouped) || strstr(text, text_of("%#" PRIx64, offset)),
	        "no mention of byte %s", decimal);
}

/* The results are those of the first two visits, with a warning that gives @offset. */
static void assert_read_up_to(uint64_t offset, const char *input)
{
	struct result result = sift_ok("sched latency -p --format json %s", input);
	struct result strict = sift("sched latency -p --format json --strict %s", input);

	assert_row(parse_rows(result.out), "tid=101 switches=2 total_delay_ns=30");
	assert_mentions(result.err, offset);
	assert_number(strict.status, 3, "exit status");
	assert_text(strict.out, result.out);
	assert_row(sift_rows("info %s", input), "samples=6 truncated=true");
}

TEST(a_cut_stream_gives_every_whole_record)
{
	uint64_t offset = write_three_visits(FORM_PIPE);

	assert_int_equal(truncate("perf.data", offset + 20), 0);
	assert_read_up_to(offset, "");
	assert_read_up_to(offset, "-i - | perf.data");
}

TEST(a_cut_file_has_lost_its_formats_and_can_borrow_them)
{
	uint64_t offset = write_three_visits(FORM_FILE);

	write_file("other.data", read_file("perf.data").at, read_file("perf.data").len);
	assert_int_equal(truncate("perf.data", offset + 20), 0);
	assert_row(sift_rows("info"), "samples=6 truncated=true");
	assert_read_up_to(offset, "--tracing-data other.data");
	assert_read_up_to(offset, "--tracing-data other.data -i - | perf.data");
}

TEST(garbage_ends_the_reading_and_its_offset_is_given)
{
	static const uint8_t fillings[] = { 0x00, 0xff, 'x' };

	for (enum form form = FORM_FILE; form <= FORM_PIPE; form++) {
		uint64_t offset = write_three_visits(form);
		struct contents file = read_file("perf.data");

		for (size_t i = 0; i < COUNT(fillings); i++) {
			test_case("form %d, filled with %#x", form, fillings[i]);
			memset(file.at + offset, fillings[i], 64);
			write_file("perf.data", file.at, file.len);
			assert_read_up_to(offset, "");
			assert_read_up_to(offset, "-i - | perf.data");
		}
	}
}

TEST(an_unfinished_file_says_that_it_needs_tracing_data)
{
	struct result result;

	write_three_visits(FORM_UNFINISHED);
	assert_row(sift_rows("info"), "samples=9 truncated=true");
	result = sift("sched latency");
	assert_number(result.status, 1, "exit status");
	assert_contains(result.err, "--tracing-data");
}

TEST(an_unfinished_file_borrows_formats_from_a_file_or_a_stream)
{
	for (enum form form = FORM_FILE; form <= FORM_PIPE; form++) {
		struct result result;

		write_three_visits(form);
		write_file("other.data", read_file("perf.data").at, read_file("perf.data").len);
		write_three_visits(FORM_UNFINISHED);
		result = sift_ok("sched latency -p --format json --tracing-data other.data");
		assert_row(parse_rows(result.out), "tid=101 switches=3 total_delay_ns=70");
		assert_contains(result.err, "perf.data");
		assert_number(sift("sched latency --strict --tracing-data other.data").status, 3,
		              "exit status");
	}
}

TEST(a_lender_must_exist_and_have_formats)
{
	write_three_visits(FORM_UNFINISHED);
	assert_refused(sift("sched latency --tracing-data absent.data"), 1, "absent.data");
	assert_refused(sift("sched latency --tracing-data fixtures/dwarf.data"), 1, "dwarf.data");
}

TEST(damaged_compressed_data_keeps_what_came_before)
{
	struct writer *w = clock_scene(&(struct writer_options){ .zstd = RECORD_COMPRESSED });
	struct bytes *junk;

	tick(w, 1000, 0, 1);
	write_round(w);
	junk = writer_scratch(w);
	PUT_WORDS(junk, UINT64_MAX, UINT64_MAX);
	write_record(w, RECORD_COMPRESSED, 0, junk);
	writer_close(w);
	assert_row(sift_rows("info"), "samples=1 truncated=true");
	assert_number(sift("dump --strict").status, 3, "exit status");
}

TEST(a_cut_file_in_a_directory_spares_the_others)
{
	struct writer *w =
		clock_scene(&(struct writer_options){ .form = FORM_DIRECTORY, .cpus = 2, .parts = 2 });

	for (unsigned i = 0; i < 6; i++) {
		writer_select_part(w, i % 2);
		tick(w, 1000 + i, i % 2, 1);
	}
	writer_close(w);
	assert_int_equal(truncate("perf.data/data.0", read_file("perf.data/data.0").len / 2), 0);
	assert_row(sift_rows("info"), "samples=4 truncated=true");
	assert_contains(sift_ok("dump").err, "data.0");
}

TEST(a_count_that_outruns_its_record_is_not_believed)
{
	struct writer *w = writer_open("perf.data", NULL);
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_BRANCH_STACK);
	struct bytes *tail = writer_scratch(w);
	struct result result;

	writer_add_event(w, &event);
	/* Times the 24 bytes of an entry, this wraps round to 0. */
	put_u64(tail, UINT64_C(1) << 61);
	write_sample(w, 0, AT(1000, 0, 101), &(struct sample){ .period = 1, .tail = tail });
	bytes_set(tail, 0, 0, 8);
	write_sample(w, 0, AT(2000, 0, 101), &(struct sample){ .period = 2, .tail = tail });
	writer_close(w);
	result = sift("dump --sorted --strict --format json");
	assert_number(result.status, 3, "exit status");
	assert_row(parse_rows(result.out), "time_ns=2000 fields.period=2");
	assert_contains(result.err, "perf.data");
}

TEST(a_file_of_other_events_says_what_it_holds_and_what_to_record)
{
	struct result result = sift("sched latency -i fixtures/dwarf.data");

	assert_refused(result, 1, "sched_switch");
	assert_contains(result.err, "dwarf.data");
	assert_contains(result.err, "cpu-clock");
	assert_contains(result.err, "record");
}

TEST(strict_passes_a_sound_file_and_fails_one_that_lost_records)
{
	static const char *const commands[] = { "info", "dump", "dump --sorted", "sched latency",
		                                "export -o trace.db" };

	for (size_t i = 0; i < COUNT(commands); i++) {
		assert_text(sift_ok("%s --strict -i fixtures/late-wakeup.data", commands[i]).err, "");
		sift_ok("%s -i fixtures/lost-inside-delay.data", commands[i]);
		assert_number(sift("%s --strict -i fixtures/lost-inside-delay.data", commands[i]).status, 3,
		              "exit status");
	}
}
