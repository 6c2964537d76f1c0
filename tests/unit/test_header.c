/* Attrs, ids, features and tracepoint formats, through `info`, `evlist` and `dump`. */
#include "tests/support/test.h"

static struct rows dumped_samples(void)
{
	return rows_where(sift_rows("dump --strict"), "type=\"SAMPLE\"");
}

static void check_attr_size(const struct writer_options *options)
{
	struct writer *w = writer_open("perf.data", options);
	struct event event = clock_event(SAMPLE_USUAL);

	test_case("size %u, form %d, big-endian %d", options->attr_size, options->form, options->big_endian);
	event.attr.exclude_kernel = 1;
	event.attr.precise_ip = 2;
	writer_add_event(w, &event);
	tick(w, 1000, 0, 7);
	writer_close(w);
	assert_row(sift_rows("evlist -v"),
	           "event=\"cpu-clock\" attr.size=%u attr.sample_period=250000 attr.exclude_kernel=1 "
	           "attr.precise_ip=2 "
	           "attr.sample_id_all=1",
	           options->attr_size);
	assert_row(dumped_samples(), "time_ns=1000 fields.period=7");
}

TEST(attrs_of_every_size_so_far_and_of_one_to_come)
{
	static const unsigned sizes[] = { 64, 72, 80, 96, 104, 112, 120, 128, 136, 144, 200 };

	for (size_t i = 0; i < COUNT(sizes); i++)
		for (int variant = 0; variant < 4; variant++)
			check_attr_size(
				&(struct writer_options){ .attr_size = sizes[i],
			                                  .big_endian = variant & 1,
			                                  .form = variant & 2 ? FORM_PIPE : FORM_FILE });
}

static void check_two_events(uint64_t first_type, uint64_t second_type)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .cpus = 2 });
	struct event first = clock_event(first_type), second = clock_event(second_type);
	struct rows rows;

	second.name = "page-faults";
	second.attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	writer_add_event(w, &first);
	writer_add_event(w, &second);
	write_sample(w, 1, AT(1000, 1, 101), &(struct sample){ .period = 1 });
	write_sample(w, 0, AT(2000, 1, 101), &(struct sample){ .period = 2 });
	write_sample(w, 1, AT(3000, 0, 101), &(struct sample){ .period = 3 });
	writer_close(w);

	rows = dumped_samples();
	assert_text(column(rows, "event"), "\"page-faults\" \"cpu-clock\" \"page-faults\"");
	assert_text(column(rows, "fields.period"), "1 2 3");
	rows = sift_rows("info --table events");
	assert_row(rows, "event=\"cpu-clock\" samples=1");
	assert_row(rows, "event=\"page-faults\" samples=2");
}

TEST(events_with_different_layouts_are_told_apart_by_identifier)
{
	check_two_events(SAMPLE_USUAL,
	                 (SAMPLE_USUAL & ~PERF_SAMPLE_IP) | PERF_SAMPLE_ADDR | PERF_SAMPLE_STREAM_ID);
}

TEST(events_are_told_apart_by_an_id_in_a_shared_place)
{
	uint64_t type = (SAMPLE_USUAL & ~PERF_SAMPLE_IDENTIFIER) | PERF_SAMPLE_ID;

	check_two_events(type, type | PERF_SAMPLE_CALLCHAIN);
}

TEST(a_lone_event_needs_no_ids_and_no_name)
{
	struct writer *w =
		writer_open("perf.data", &(struct writer_options){ .form = FORM_PIPE, .bare = true });
	struct event event = clock_event(SAMPLE_USUAL);

	event.no_ids = true;
	event.attr.exclude_guest = 1;
	writer_add_event(w, &event);
	tick(w, 1000, 0, 7);
	writer_close(w);
	assert_row(dumped_samples(), "event=\"cpu-clock\" fields.period=7");
	assert_row(sift_rows("info"), "samples=1 hostname=null");
}

TEST(info_describes_the_machine_and_the_recording)
{
	for (int variant = 0; variant < 4; variant++) {
		struct writer_options options = { .cpus = 6,
			                          .big_endian = variant & 1,
			                          .form = variant & 2 ? FORM_PIPE : FORM_FILE };
		struct writer *w = clock_scene(&options);

		tick(w, 1000, 0, 1);
		tick(w, 4500, 5, 1);
		writer_close(w);
		assert_row(sift_rows("info"),
		           "hostname=\"testbox\" os_release=\"6.1.0\" arch=\"%s\" cpus=6 "
		           "command_line=[\"perf\",\"record\",\"-e\",\"cpu-clock\"] dur_ns=3500",
		           options.big_endian ? "s390x" : "x86_64");
	}
}

TEST(info_suggests_only_commands_that_suit_the_file)
{
	assert_contains(sift_ok("info -i fixtures/sched-4cpu.data").out, "sched latency");
	assert_null(strstr(sift_ok("info -i fixtures/dwarf.data").out, "sched latency"));
}

TEST(unknown_features_are_skipped_and_counted)
{
	for (enum form form = FORM_FILE; form <= FORM_PIPE; form++) {
		struct writer *w = clock_scene(&(struct writer_options){ .form = form });

		put_text(writer_add_feature(w, 60), "odd length");
		put_text(writer_add_feature(w, 255), "from the future");
		tick(w, 1000, 0, 1);
		writer_close(w);
		assert_row(sift_rows("info --strict"), "samples=1 unknown_features=2 hostname=\"testbox\"");
	}
}

TEST(tracepoint_fields_are_read_by_the_format_in_the_file)
{
	struct event event = { .name = "demo:mixed",
		               .attr = clock_event(SAMPLE_USUAL | PERF_SAMPLE_RAW).attr };

	event.attr.type = PERF_TYPE_TRACEPOINT;
	event.attr.config = 900;
	event.format = "\tfield:short small;\toffset:8;\tsize:2;\tsigned:1;\n"
		       "\tfield:u16 pair[2];\toffset:10;\tsize:4;\tsigned:0;\n"
		       "\tfield:u64 large;\toffset:16;\tsize:8;\tsigned:0;\n"
		       "\tfield:__data_loc char[] name;\toffset:24;\tsize:4;\tsigned:1;\n"
		       "\tfield:__rel_loc char[] path;\toffset:28;\tsize:4;\tsigned:1;\n"
		       "\nprint fmt: \"%d\", REC->small\n";
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		struct writer *w =
			writer_open("perf.data", &(struct writer_options){ .big_endian = big_endian });
		struct bytes *raw = tracepoint_begin(w, 900, IN_TASK, 101);

		writer_add_event(w, &event);
		put_u16(raw, -2);
		put_u16(raw, 7);
		put_u16(raw, 65535);
		put_padding(raw, 8);
		put_u64(raw, UINT64_MAX);
		put_u32(raw, 4 << 16 | 32); /* length and offset */
		put_u32(raw, 5 << 16 | 4);  /* the same, but from the end of this field */
		put_string(raw, "sda");
		put_string(raw, "/mnt");
		write_sample(w, 0, AT(1000, 0, 101), &(struct sample){ .raw = raw });
		writer_close(w);
		assert_text(field(only_row(dumped_samples()), "fields.trace"),
		            "{\"small\":-2,\"pair\":[7,65535],\"large\":18446744073709551615,\"name\":"
		            "\"sda\",\"path\":\"/mnt\"}");
	}
}

enum {
	SIMPLEPERF_SPLIT = 32772,
	SIMPLEPERF_SPLIT_END,
	SIMPLEPERF_EVENT_ID,
	SIMPLEPERF_TRACING_DATA = 32777,
	SIMPLEPERF_META_INFO = 129,
};

TEST(simpleperf_has_its_own_places_for_names_and_ids)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .bare = true });
	struct event event = clock_event(SAMPLE_USUAL);
	struct bytes *b = writer_add_feature(w, SIMPLEPERF_META_INFO);

	put_string(b, "event_type_info");
	put_string(b, "second,1,1\nfirst,1,0");
	event.no_ids = true;
	writer_add_event(w, &event);
	event.attr.config = PERF_COUNT_SW_TASK_CLOCK;
	writer_add_event(w, &event);
	b = writer_scratch(w);
	PUT_WORDS(b, 2, 0, writer_id(w, 0, 0), 1, writer_id(w, 1, 0));
	write_record(w, SIMPLEPERF_EVENT_ID, 0, b);
	write_sample(w, 1, AT(1000, 0, 101), &(struct sample){ 0 });
	write_sample(w, 0, AT(2000, 0, 101), &(struct sample){ 0 });
	writer_close(w);
	assert_text(column(sift_rows("script --strict"), "event"), "\"second\" \"first\"");
}

/* From its magic to the end of the file, since a reader stops where the data does. */
static struct contents tracing_data_of(const char *path)
{
	struct contents file = read_file(path);
	char *start = memmem(file.at, file.len, "\027\010Dtracing", 10);

	require(start, "%s has no tracing data", path);
	return (struct contents){ start, file.at + file.len - start };
}

TEST(simpleperf_may_split_its_tracing_data)
{
	struct writer *w = sched_scene(FORM_PIPE);
	struct bytes whole = { 0 };
	struct contents formats;

	visit(w, 1000, 0, ALPHA, 10, 100);
	writer_close(w);
	formats = tracing_data_of("perf.data");
	put_u32(&whole, SIMPLEPERF_TRACING_DATA);
	put_u16(&whole, 0);
	put_u16(&whole, 12 + formats.len);
	put_u32(&whole, formats.len);
	put_data(&whole, formats.at, formats.len);

	w = writer_open("perf.data", &(struct writer_options){ .bare = true });
	writer_add_sched_events(w, SCHED_USUAL);
	write_record(w, SIMPLEPERF_SPLIT, 0, &(struct bytes){ whole.at, .len = 1000 });
	write_record(w, SIMPLEPERF_SPLIT, 0, &(struct bytes){ whole.at + 1000, .len = whole.len - 1000 });
	write_record(w, SIMPLEPERF_SPLIT_END, 0, NULL);
	visit(w, 1000, 0, ALPHA, 10, 100);
	writer_close(w);
	bytes_free(&whole);
	assert_row(sift_rows("sched latency -p --strict"), "tid=101 total_delay_ns=10");
}
