/* Records other than samples, as `dump` shows them. */
#include "tests/support/test.h"

#define RECORD_SIMPLEPERF 32768
#define HERE ((struct origin){ 5000, 1, 100, 101 })

static void write_side_band(struct writer *w)
{
	write_exec(w, HERE, "cc1");
	write_fork(w, HERE, 200, 201);
	write_exit(w, HERE);
	write_mmap2(w, HERE, &(struct mapping){ 0x400000, 0x2000, 0x1000, "/usr/bin/cc1" });
	write_lost(w, HERE, 17);
	write_switch(w, HERE, PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	write_switch_cpu_wide(w, HERE, 0, 300, 301);
}

TEST(side_band_records_have_their_fields_and_their_trailer)
{
	static const char *const shown[] = {
		"type=\"COMM\" fields.pid=100 fields.tid=101 fields.comm=\"cc1\" fields.exec=true",
		"type=\"FORK\" fields.pid=200 fields.tid=201 fields.ppid=100 fields.ptid=101",
		"type=\"EXIT\" fields.pid=100 fields.tid=101",
		("type=\"MMAP2\" fields.addr=\"0x400000\" fields.len=\"0x2000\" fields.pgoff=\"0x1000\" "
		 "fields.filename=\"/usr/bin/cc1\""),
		"type=\"LOST\" fields.lost=17",
		"type=\"SWITCH\" fields.out=true fields.preempted=true",
		"type=\"SWITCH_CPU_WIDE\" fields.out=false fields.prev_pid=300 fields.prev_tid=301",
	};

	for (int big_endian = 0; big_endian < 2; big_endian++) {
		struct writer *w =
			clock_scene(&(struct writer_options){ .cpus = 2, .big_endian = big_endian });
		struct rows rows;

		write_side_band(w);
		writer_close(w);
		rows = sift_rows("dump");
		assert_number(rows.count, COUNT(shown), "records");
		for (size_t i = 0; i < COUNT(shown); i++)
			assert_fields(rows.at[i], "time_ns=5000 cpu=1 pid=100 tid=101 %s", shown[i]);
	}
}

TEST(offsets_and_sizes_lead_to_the_records)
{
	struct writer *w = clock_scene(&(struct writer_options){ .cpus = 2 });
	struct contents file;
	struct rows rows;

	write_side_band(w);
	writer_close(w);
	file = read_file("perf.data");
	rows = sift_rows("dump");
	assert_int_equal(file.at[number(rows.at[0], "offset")], PERF_RECORD_COMM);
	for (size_t i = 1; i < rows.count; i++)
		assert_number(number(rows.at[i], "offset"),
		              number(rows.at[i - 1], "offset") + number(rows.at[i - 1], "size"), "offset");
}

TEST(the_rarer_kernel_records_are_decoded)
{
	static const struct {
		uint32_t type;
		uint64_t words[5];
		size_t count;
		const char *shown;
	} records[] = {
		{ PERF_RECORD_THROTTLE,
		  { 5000, 101, 7 },
		  3,
		  "type=\"THROTTLE\" fields.id=101 fields.stream_id=7" },
		{ PERF_RECORD_UNTHROTTLE, { 5000, 101, 7 }, 3, "type=\"UNTHROTTLE\" fields.time=5000" },
		{ PERF_RECORD_READ, { 0, 99 }, 2, "type=\"READ\" fields.counters.0.value=99" },
		{ PERF_RECORD_AUX,
		  { 0x80, 64, 0 },
		  3,
		  "type=\"AUX\" fields.aux_offset=\"0x80\" fields.aux_size=64" },
		{ PERF_RECORD_ITRACE_START,
		  { 0x700000006 },
		  1,
		  "type=\"ITRACE_START\" fields.pid=6 fields.tid=7" },
		{ PERF_RECORD_LOST_SAMPLES, { 3 }, 1, "type=\"LOST_SAMPLES\" fields.lost=3" },
		{ PERF_RECORD_NAMESPACES,
		  { 0, 1, 4, 5 },
		  4,
		  "type=\"NAMESPACES\" fields.namespaces.0.inode=5" },
		{ PERF_RECORD_KSYMBOL,
		  { 0xc0, 32, 'f' },
		  3,
		  "type=\"KSYMBOL\" fields.len=32 fields.name=\"f\"" },
		{ PERF_RECORD_BPF_EVENT,
		  { 0x900000001, 0 },
		  2,
		  "type=\"BPF_EVENT\" fields.type=1 fields.id=9" },
		{ PERF_RECORD_CGROUP, { 12, '/' }, 2, "type=\"CGROUP\" fields.id=12 fields.path=\"/\"" },
		{ PERF_RECORD_TEXT_POKE,
		  { 0xc0, 0xcc9000010001 },
		  2,
		  "type=\"TEXT_POKE\" fields.old=\"90\" fields.new=\"cc\"" },
		{ PERF_RECORD_AUX_OUTPUT_HW_ID, { 2 }, 1, "type=\"AUX_OUTPUT_HW_ID\" fields.hw_id=\"0x2\"" },
		{ RECORD_CALLCHAIN_DEFERRED,
		  { 0x77, 1, 0x40 },
		  3,
		  "fields.cookie=\"0x77\" fields.callchain=[\"0x40\"]" },
	};
	struct writer *w = clock_scene(&(struct writer_options){ .cpus = 2 });
	struct rows rows;

	for (size_t i = 0; i < COUNT(records); i++) {
		struct bytes *body = writer_scratch(w);

		put_words(body, records[i].words, records[i].count);
		write_kernel_record(w, records[i].type, 0, HERE, body);
	}
	writer_close(w);
	rows = sift_rows("dump");
	assert_number(rows.count, COUNT(records), "records");
	for (size_t i = 0; i < COUNT(records); i++)
		assert_fields(rows.at[i], "time_ns=5000 cpu=1 %s", records[i].shown);
}

/* Whatever @write_odd puts between two samples, the second is found. Returns what `info` says. */
static const char *step_over(void (*write_odd)(struct writer *w))
{
	const char *info = NULL;

	for (enum form form = FORM_FILE; form <= FORM_PIPE; form++) {
		struct writer *w = clock_scene(&(struct writer_options){ .form = form });

		tick(w, 1000, 0, 1);
		write_odd(w);
		tick(w, 9000, 0, 2);
		writer_close(w);
		assert_text(column(rows_where(sift_rows("dump --sorted --strict"), "type=\"SAMPLE\""),
		                   "fields.period"),
		            "1 2");
		info = assert_row(sift_rows("info --strict -i - | perf.data"), "samples=2 truncated=false");
	}
	return info;
}

static void write_unknown_records(struct writer *w)
{
	struct bytes *body = writer_scratch(w);

	PUT_WORDS(body, 1, 2, 3);
	write_kernel_record(w, 50, 0, AT(2000, 0, 101), body);
	write_record(w, 120, 0, body);
}

TEST(unknown_records_are_skipped_and_counted)
{
	assert_fields(step_over(write_unknown_records), "unknown_records=2");
}

static void write_aux_trace(struct writer *w)
{
	enum {
		PAYLOAD = 100000
	};
	struct bytes *body = writer_scratch(w);

	PUT_WORDS(body, PAYLOAD, 0, 0, 0, 0);
	write_record(w, RECORD_AUXTRACE, 0, body);
	write_data(w, keep(calloc(PAYLOAD, 1)), PAYLOAD);
}

TEST(an_aux_trace_has_its_payload_outside_the_record)
{
	assert_fields(step_over(write_aux_trace), "unknown_records=0");
	assert_row(sift_rows("dump"), "type=\"AUXTRACE\" fields.data_size=100000");
}

/* The upper half of its size is in `misc`. */
static void write_large_private_record(struct writer *w)
{
	enum {
		SIZE = 0x20010
	};
	struct bytes *record = writer_scratch(w);

	put_u32(record, RECORD_SIMPLEPERF + 100);
	put_u16(record, SIZE >> 16);
	put_u16(record, SIZE & 0xffff);
	put_zeros(record, SIZE - record->len);
	write_data(w, record->at, record->len);
}

TEST(a_private_record_of_simpleperf_can_exceed_64_kib)
{
	assert_fields(step_over(write_large_private_record), "unknown_records=1");
}

static void write_both_time_conversions(struct writer *w)
{
	struct bytes *body = writer_scratch(w);

	PUT_WORDS(body, 31, 1000, 5);
	write_record(w, RECORD_TIME_CONV, 0, body);
	PUT_WORDS(body, 6, 0xff, 1);
	write_record(w, RECORD_TIME_CONV, 0, body);
}

TEST(a_record_that_has_grown_is_read_at_either_size)
{
	struct rows rows;

	step_over(write_both_time_conversions);
	rows = sift_rows("dump");
	assert_number(rows_where(rows, "type=\"TIME_CONV\" fields.time_zero=5").count, 2, "records");
	assert_row(rows, "fields.time_cycles=6");
}

TEST(lost_samples_that_repeat_lost_records_are_not_added)
{
	enum {
		FILTERED = 1 << 15
	};
	struct writer *w = clock_scene(NULL);
	struct bytes *count = writer_scratch(w);

	put_u64(count, 5);
	tick(w, 1000, 0, 1);
	write_lost(w, AT(2000, 0, 101), 5);
	write_kernel_record(w, PERF_RECORD_LOST_SAMPLES, 0, AT(3000, 0, 101), count);
	write_kernel_record(w, PERF_RECORD_LOST_SAMPLES, FILTERED, AT(0, 0, 0), count);
	write_kernel_record(w, PERF_RECORD_LOST_SAMPLES, 0, AT(0, 0, 0), count);
	writer_close(w);
	assert_row(sift_rows("info"), "lost_records=5 lost_samples=5");
}

TEST(a_record_that_cannot_be_decoded_has_one_name)
{
	struct writer *w = clock_scene(NULL);

	write_record(w, PERF_RECORD_SAMPLE, 0, NULL);
	writer_close(w);
	assert_row(sift_rows("info"), "bad_records=1");
	assert_row(sift_rows("dump"), "type=\"BAD_RECORD\"");
	assert_row(sift_rows("sql 'SELECT kind FROM trace_errors'"), "kind=\"bad_record\"");
}
