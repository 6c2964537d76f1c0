/* The calls of perfsift.h, against the program's tables and recordings whose contents are known. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "export/lib/perfsift.h"
#include "tests/support/alloc.h"
#include "tests/support/test.h"

static struct perfsift_error error;
static const struct perfsift_event *event;

static struct perfsift_recording *must_open(const char *path, struct perfsift_options options)
{
	struct perfsift_recording *recording;

	options.size = sizeof options;
	recording = perfsift_open(path, &options, &error);
	require(recording, "%s", error.text);
	return recording;
}

static bool next_of_kind(struct perfsift_recording *recording, enum perfsift_kind_of_event kind)
{
	int rc;

	while ((rc = perfsift_next(recording, &event, &error)) > 0 && perfsift_event_kind(event) != kind)
		continue;
	require(rc >= 0, "%s", error.text);
	return rc;
}

static uint64_t member(const struct perfsift_value *object, const char *key)
{
	uint64_t number = 0;

	require(perfsift_value_uint(perfsift_value_member(object, key), &number), "%s is no number", key);
	return number;
}

/* Closes the recording. */
static uint64_t count_in_order(struct perfsift_recording *recording)
{
	uint64_t count = 0, last_ns = 0;

	for (; next_of_kind(recording, PERFSIFT_EVENT_SAMPLE); count++) {
		assert_true(perfsift_event_time_ns(event) >= last_ns);
		last_ns = perfsift_event_time_ns(event);
	}
	assert_null(event);
	assert_int_equal(perfsift_next(recording, &event, NULL), 0);
	assert_number(member(perfsift_info(recording, NULL), "samples"), count, "samples");
	perfsift_close(recording);
	return count;
}

TEST(every_form_gives_its_samples_in_order)
{
	static const struct {
		const char *name;
		uint64_t samples;
	} files[] = {
		{ "sched-4cpu", 5409 },    { "sched-zstd", 2972 },   { "sched-pipe", 3194 },
		{ "sched-threads", 3863 }, { "sched-s390x", 11045 }, { "killed", 1642 },
	};

	for (size_t i = 0; i < 2 * COUNT(files); i++) {
		struct perfsift_options options = { .flags = i % 2 ? PERFSIFT_NO_MMAP : 0 };

		test_case("%s, with flags %u", files[i / 2].name, options.flags);
		assert_number(
			count_in_order(must_open(text_of("fixtures/%s.data", files[i / 2].name), options)),
			files[i / 2].samples, "samples");
	}
}

TEST(a_descriptor_stays_open)
{
	struct contents file = read_file("fixtures/late-wakeup.data");
	int fd = open("fixtures/sched-4cpu.data", O_RDONLY), ends[2];

	assert_number(count_in_order(perfsift_open_fd(fd, NULL, NULL)), 5409, "samples");
	assert_int_equal(close(fd), 0);

	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], file.at, file.len), file.len);
	close(ends[1]);
	assert_true(count_in_order(perfsift_open_fd(ends[0], NULL, NULL)));
	assert_int_equal(close(ends[0]), 0);
}

static void check_trace(const struct perfsift_value *trace, const char *row)
{
	for (size_t i = 0; i < perfsift_value_length(trace); i++) {
		const struct perfsift_value *item = perfsift_value_item(trace, i);
		const char *expected = field(row, text_of("trace.%s", perfsift_value_key(trace, i)));
		int64_t number;

		if (perfsift_value_int(item, &number))
			assert_text(text_of("%" PRId64, number), expected);
		else
			assert_text(text_of("\"%s\"", perfsift_value_text(item)), expected);
	}
}

TEST(samples_are_those_of_script)
{
	struct rows rows =
		sift_rows("script -F comm,pid,tid,cpu,time,period,event,trace -i fixtures/sched-zstd.data");
	struct perfsift_recording *recording =
		must_open("fixtures/sched-zstd.data", (struct perfsift_options){ 0 });

	for (size_t i = 0; i < rows.count; i++) {
		const char *comm;

		assert_true(next_of_kind(recording, PERFSIFT_EVENT_SAMPLE));
		if (i % 8 || perfsift_event_tid(event) < 0)
			continue;
		comm = perfsift_event_comm(event);
		assert_fields(rows.at[i],
		              "pid=%d tid=%d cpu=%d time_ns=%" PRIu64 " period=%" PRIu64 " event=\"%s\"",
		              perfsift_event_pid(event), perfsift_event_tid(event), perfsift_event_cpu(event),
		              perfsift_event_time_ns(event), perfsift_event_period(event),
		              perfsift_event_name(event));
		assert_true(perfsift_value_length(perfsift_event_trace(event, NULL)));
		/* JSON escapes the awkward names. */
		if (strchr(rows.at[i], '\\') || strstr(rows.at[i], "\xef\xbf\xbd"))
			continue;
		assert_text(comm ? text_of("\"%s\"", comm) : "null", field(rows.at[i], "comm"));
		check_trace(perfsift_event_trace(event, NULL), rows.at[i]);
	}
	assert_false(next_of_kind(recording, PERFSIFT_EVENT_SAMPLE));
	assert_true(perfsift_is_sound(recording));
	perfsift_close(recording);
}

static void check_frames(const struct perfsift_stack *stack, const char *row)
{
	const struct perfsift_frame *frame;

	assert_fields(row, "stack_cut_short=%s", perfsift_stack_is_cut_short(stack) ? "true" : "false");
	for (size_t i = 0; (frame = perfsift_stack_frame(stack, i)); i++) {
		const char *sym = perfsift_frame_sym(frame), *path;
		uint32_t line;

		assert_fields(row, "stack.%zu.ip=\"0x%" PRIx64 "\" stack.%zu.inlined=%s", i,
		              perfsift_frame_ip(frame), i,
		              perfsift_frame_is_inlined(frame) ? "true" : "false");
		assert_text(sym ? text_of("\"%s\"", sym) : "null", field(row, text_of("stack.%zu.sym", i)));
		assert_int_equal(perfsift_frame_is_kernel(frame), perfsift_frame_ip(frame) >> 63);
		if (!sym)
			continue;
		assert_fields(row, "stack.%zu.dso=\"%s\" stack.%zu.symoff=\"0x%" PRIx64 "\"", i,
		              perfsift_frame_dso(frame), i, perfsift_frame_symoff(frame));
		assert_text(perfsift_frame_source(frame, &path, &line, NULL)
		                    ? text_of("\"%s:%u\"", path, line)
		                    : "null",
		            field(row, text_of("stack.%zu.srcline", i)));
	}
}

TEST(the_archive_beside_a_recording_is_used)
{
	struct perfsift_recording *recording;

	assert_false(symlink("fixtures/archive-1/perf.data", "perf.data") ||
	             symlink("fixtures/archive-1/symbols.tar", "perf.data.symbols.tar"));
	recording = must_open("perf.data", (struct perfsift_options){ 0 });
	assert_true(next_of_kind(recording, PERFSIFT_EVENT_SAMPLE));
	assert_text(perfsift_frame_sym(perfsift_stack_frame(perfsift_event_stack(event, NULL), 0)), "outer");
	perfsift_close(recording);
}

TEST(stacks_are_those_of_script)
{
	struct rows rows = sift_rows("script -F ip,sym,symoff,dso,srcline -i fixtures/dwarf.data "
	                             "--symbol-path fixtures/load --kallsyms fixtures/kallsyms.zst");

	for (uint32_t flags = 0; flags <= PERFSIFT_NO_MMAP; flags++) {
		char path[] = "fixtures/load";
		struct perfsift_recording *recording =
			must_open("fixtures/dwarf.data",
		                  (struct perfsift_options){ .flags = flags,
		                                             .symbol_paths = (const char *[]){ path, NULL },
		                                             .kallsyms = "fixtures/kallsyms.zst" });

		*path = '\0';
		for (size_t i = 0; next_of_kind(recording, PERFSIFT_EVENT_SAMPLE); i++)
			check_frames(perfsift_event_stack(event, NULL), rows.at[i]);
		assert_true(!flags || !strstr(read_file("/proc/self/maps").at, "fixtures/"));
		perfsift_close(recording);
	}
}

TEST(a_frame_says_why_it_has_no_name)
{
	struct perfsift_recording *recording = must_open(
		"fixtures/switch-events.data", (struct perfsift_options){ .symfs = ".", .max_stack = 1 });
	size_t seen = 0;

	while (next_of_kind(recording, PERFSIFT_EVENT_SAMPLE)) {
		const struct perfsift_stack *stack = perfsift_event_stack(event, NULL);
		const struct perfsift_frame *frame = perfsift_stack_frame(stack, 0);

		assert_int_equal(perfsift_stack_depth(stack), 1);
		if (!perfsift_frame_dso(frame) || strcmp(perfsift_frame_dso(frame), "/data/load") != 0)
			continue;
		assert_null(perfsift_frame_sym(frame));
		assert_int_equal(perfsift_frame_symoff(frame), -1);
		assert_text(perfsift_frame_caveat(frame), "not found");
		seen++;
	}
	assert_true(seen);
	perfsift_close(recording);
}

/* Returns how many records they cost. */
static uint64_t check_gaps(const char *path)
{
	struct rows rows = sift_rows("sql -i %s 'SELECT * FROM trace_errors WHERE time_ns'", path);
	struct perfsift_recording *recording = must_open(path, (struct perfsift_options){ 0 });
	uint64_t records = 0;

	for (size_t i = 0; i < rows.count; i++) {
		const struct perfsift_value *fields;

		assert_true(next_of_kind(recording, PERFSIFT_EVENT_GAP));
		fields = perfsift_event_fields(event, NULL);
		assert_text(perfsift_event_name(event), "GAP");
		assert_fields(
			rows.at[i], "kind=\"%s\" time_ns=%" PRIu64 " dur_ns=%" PRIu64 " records=%" PRIu64,
			perfsift_value_text(perfsift_value_member(fields, "kind")),
			perfsift_event_time_ns(event), member(fields, "dur_ns"), member(fields, "records"));
		records += member(fields, "records");
	}
	assert_false(next_of_kind(recording, PERFSIFT_EVENT_GAP));
	assert_false(perfsift_is_sound(recording));
	perfsift_close(recording);
	return records;
}

TEST(gaps_are_those_of_sql)
{
	struct writer *w = clock_scene(NULL);

	tick(w, 1000, 0, 1);
	write_record(w, PERF_RECORD_SAMPLE, 0, NULL);
	tick(w, 2000, 0, 2);
	writer_close(w);
	assert_number(check_gaps("perf.data"), 1, "bad records");
	assert_number(check_gaps("fixtures/sched-lost.data"), 168, "lost records");
}

TEST(other_records_have_fields_but_no_stack)
{
	struct perfsift_recording *recording =
		must_open("fixtures/dwarf.data", (struct perfsift_options){ 0 });
	const struct perfsift_value *fields;
	const char *filename;

	do {
		assert_true(next_of_kind(recording, PERFSIFT_EVENT_RECORD));
		fields = perfsift_event_fields(event, NULL);
		filename = perfsift_value_text(perfsift_value_member(fields, "filename"));
	} while (!filename || strcmp(filename, "/data/load") != 0);
	assert_text(perfsift_event_name(event), "MMAP2");
	assert_text(perfsift_event_comm(event), "load");
	assert_int_equal(perfsift_value_kind(perfsift_value_member(fields, "addr")), PERFSIFT_VALUE_HEX);
	assert_int_equal(perfsift_value_kind(perfsift_event_trace(event, NULL)), PERFSIFT_VALUE_NULL);
	assert_int_equal(perfsift_stack_depth(perfsift_event_stack(event, NULL)), 0);
	assert_int_equal(perfsift_event_period(event), 0);
	perfsift_close(recording);
}

TEST(null_is_an_empty_stack_or_an_unknown_frame)
{
	const struct perfsift_frame *frame = perfsift_stack_frame(NULL, 0);
	const char *path;
	uint32_t line;

	assert_null(frame);
	assert_false(perfsift_stack_depth(NULL) || perfsift_stack_is_cut_short(NULL));
	assert_false(perfsift_frame_sym(frame) || perfsift_frame_dso(frame) || perfsift_frame_caveat(frame));
	assert_false(perfsift_frame_ip(frame) || perfsift_frame_is_inlined(frame) ||
	             perfsift_frame_is_kernel(frame));
	assert_int_equal(perfsift_frame_symoff(frame), -1);
	assert_int_equal(perfsift_frame_source(frame, &path, &line, NULL), 0);
}

TEST(a_value_gives_nothing_that_it_is_not)
{
	struct perfsift_recording *recording =
		must_open("fixtures/killed.data", (struct perfsift_options){ 0 });
	const struct perfsift_value *info = perfsift_info(recording, NULL),
				    *events = perfsift_value_member(info, "events");
	int64_t number = 7;
	double real;

	assert_int_equal(perfsift_value_kind(events), PERFSIFT_VALUE_LIST);
	assert_null(perfsift_value_item(events, perfsift_value_length(events)));
	assert_null(perfsift_value_key(events, 0));
	assert_null(perfsift_value_blob(perfsift_value_item(events, 0)));
	assert_null(perfsift_value_item(perfsift_value_item(events, 0), 0));
	assert_null(perfsift_value_text(perfsift_value_member(perfsift_value_member(info, "none"), "such")));
	assert_false(perfsift_value_real(events, &real) || perfsift_value_int(events, &number) ||
	             perfsift_value_int(NULL, &number));
	assert_int_equal(number, 7);

	assert_true(next_of_kind(recording, PERFSIFT_EVENT_SAMPLE));
	while (!(member(perfsift_event_fields(event, NULL), "ip") >> 63))
		assert_true(next_of_kind(recording, PERFSIFT_EVENT_SAMPLE));
	assert_false(
		perfsift_value_int(perfsift_value_member(perfsift_event_fields(event, NULL), "ip"), &number));
	perfsift_close(recording);
}

TEST(without_mmap_a_file_may_shrink)
{
	struct contents file = read_file("fixtures/sched-4cpu.data");
	struct perfsift_recording *recording;

	write_file("perf.data", file.at, file.len);
	recording = must_open("perf.data", (struct perfsift_options){ .flags = PERFSIFT_NO_MMAP });
	assert_int_equal(truncate("perf.data", 0), 0);
	assert_number(count_in_order(recording), 5409, "samples");
}

static void assert_not_opened(const char *path, const void *options, enum perfsift_code code,
                              const char *words)
{
	assert_null(perfsift_open(path, options, NULL));
	assert_null(perfsift_open(path, options, &error));
	assert_int_equal(error.code, code);
	assert_contains(error.text, words);
	assert_null(strstr(error.text, " -i "));
}

TEST(options_of_other_versions)
{
	struct {
		struct perfsift_options known;
		uint64_t newer;
	} options = { .known.size = sizeof options };
	const char *path = "fixtures/late-wakeup.data";

	assert_true(count_in_order(perfsift_open(path, &options.known, NULL)));
	options.newer = 1;
	assert_not_opened(path, &options, PERFSIFT_ERROR_ARGUMENT, "newer");
	options.known = (struct perfsift_options){ .size = sizeof options.known, .flags = 1u << 31 };
	assert_not_opened(path, &options, PERFSIFT_ERROR_ARGUMENT, "newer");
	options.known.size = 0;
	assert_not_opened(path, &options, PERFSIFT_ERROR_ARGUMENT, "size");
}

TEST(errors_have_a_code_and_a_cause)
{
	assert_not_opened(NULL, NULL, PERFSIFT_ERROR_ARGUMENT, "no path");
	assert_not_opened("nothing", NULL, PERFSIFT_ERROR_IO, "nothing");
	assert_not_opened("fixtures/load", NULL, PERFSIFT_ERROR_INPUT, "is a program");
	perfsift_close(NULL);
}

TEST(a_failed_system_call_leaves_its_errno)
{
	struct perfsift_options options = { .size = sizeof options, .kallsyms = "nothing" };

	assert_not_opened("nothing", NULL, PERFSIFT_ERROR_IO, "nothing");
	assert_int_equal(error.errnum, ENOENT);
	assert_not_opened("fixtures/load/x", NULL, PERFSIFT_ERROR_IO, "load/x");
	assert_int_equal(error.errnum, ENOTDIR);
	assert_not_opened("fixtures/dwarf.data", &options, PERFSIFT_ERROR_IO, "nothing");
	assert_int_equal(error.errnum, ENOENT);
	assert_not_opened("fixtures/load", NULL, PERFSIFT_ERROR_INPUT, "is a program");
	assert_int_equal(error.errnum, 0);
}

/* Asks for all there is of the first few samples. */
static bool use_everything(void)
{
	struct perfsift_options options = { .size = sizeof options,
		                            .flags = PERFSIFT_NO_MMAP,
		                            .symfs = ".",
		                            .symbol_paths = (const char *[]){ "fixtures/load", NULL } };
	struct perfsift_recording *recording = perfsift_open("fixtures/dwarf.data", &options, &error);
	bool ok = recording && perfsift_info(recording, &error);

	for (int samples = 0; ok && samples < 20;) {
		ok = perfsift_next(recording, &event, &error) > 0 && perfsift_event_fields(event, &error) &&
		     perfsift_event_trace(event, &error) && perfsift_event_stack(event, &error);
		samples += ok && perfsift_event_kind(event) == PERFSIFT_EVENT_SAMPLE;
	}
	perfsift_close(recording);
	return ok;
}

TEST(each_allocation_fails_in_turn)
{
	size_t blocks = alloc_counts().blocks, calls;

	alloc_restart(0);
	assert_true(use_everything());
	calls = alloc_counts().calls;
	for (size_t failing = 1; failing <= calls; failing++) {
		test_case("allocation %zu of %zu fails", failing, calls);
		alloc_restart(failing);
		assert_true(use_everything() || error.code == PERFSIFT_ERROR_MEMORY);
		assert_number(alloc_counts().blocks, blocks, "blocks");
	}
	alloc_restart(0);
}
