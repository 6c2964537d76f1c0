/* Tracepoints' print formats in `script`, held against libtraceevent itself, and then abused. */
#include <traceevent/event-parse.h>

#include "tests/gen/rng.h"
#include "tests/support/test.h"

#define ID 7
#define FIELD(declaration, offset, size, is_signed) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"

/* clang-format off */
static const char fields[] =
	FIELD("char comm[16]", 8, 16, 1)
	FIELD("long wide", 24, 8, 1)
	FIELD("void * ptr", 32, 8, 0)
	FIELD("int num", 40, 4, 1)
	FIELD("short half", 44, 2, 1)
	FIELD("u8 small", 46, 1, 0)
	FIELD("bool flag", 47, 1, 0)
	FIELD("__data_loc char[] name", 48, 4, 1)
	FIELD("__rel_loc char[] near", 52, 4, 1)
	FIELD("u8 mac[6]", 56, 6, 0)
	FIELD("char tag[6]", 62, 6, 1)
	FIELD("u32 pair[2]", 68, 8, 0);

static const char *const formats[] = {
	"\"nothing to convert, in more than one chunk of literal text: 100%% \\\"sure\\\" %d\", REC->num",
	"\"%d %i %u %x %03d %8d %08x\", REC->num, REC->num, REC->num, REC->num, REC->num, REC->num, REC->num",
	"\"%ld %lu %lld %Lu %llx %zu %d\", REC->wide, REC->wide, REC->wide, REC->wide, REC->wide, REC->wide, REC->wide",
	"\"%d %hd %hu %hhd %hhx %ld\", REC->half, REC->half, REC->num, REC->num, REC->num, REC->num",
	"\"%llu %lld 0x%08lx\", (unsigned long long)REC->num, (int)REC->wide, ((unsigned long)(REC->ptr))",
	"\"%s|%s|%s|%s\", REC->comm, __get_str(name), __get_rel_str(near), REC->tag",
	"\"%-20s|%.3s|%-5d|%#x|%X|%o|%p\", REC->comm, REC->comm, REC->num, REC->num, REC->num, REC->num, REC->ptr",
	("\"%s%s\", REC->small & 7 ? __print_flags(REC->small & 7, \"|\", { 1, \"S\" }, { 2, \"D\" }) : \"R\", "
		"REC->small & (1 << 3) ? \"+\" : \"\""),
	"\"%s %s\", __print_symbolic(REC->flag, { 0, \"a, b\" }, { 1, \"(c\" }), REC->flag ? REC->comm : \"-\"",
	"\"%d,%d %lu\", ((unsigned int) ((REC->num) >> 20)), REC->small + REC->half, REC->wide / 1000",
	"\"%pM %s %s %u\", REC->mac, __print_hex(REC->mac, 6), __print_array(REC->pair, 2, 4), REC->pair[1]",
	"\"%.*s|%*d|%u\", REC->flag, REC->comm, REC->small, REC->num, (u8)REC->num",
	"\"the kernel leaves a line feed\nas it is %d\", REC->num",
	"\"in two\" \" parts %d\", REC->num",
};
/* clang-format on */

static const uint64_t numbers[] = { 0,   1,          9,         10,        0x8c,       999,
	                            -1,  -42,        0x8000,    INT32_MAX, 0x80000000, 0x100000000,
	                            140, 1234567890, INT64_MAX, INT64_MIN };

static struct bytes *payload(struct writer *w, uint64_t number)
{
	struct bytes *b = writer_scratch(w);

	put_u16(b, ID);
	put_zeros(b, 6);
	put_chars(b, number & 1 ? "kworker/u8:1 x" : "sh", 16);
	put_u64(b, number);
	put_u64(b, number);
	put_u32(b, number);
	put_u16(b, number);
	put_u8(b, number);
	put_u8(b, number & 1);
	put_u32(b, 8 << 16 | 76);
	put_u32(b, 8 << 16 | (84 - 56));
	put_data(b,
	         "\1\2\3\4\5\xff"
	         "abcdef",
	         12);
	put_u32(b, 5);
	put_u32(b, number);
	put_chars(b, "/bin/ls", 8);
	put_chars(b, "near", 8);
	return b;
}

static struct writer *open_trace(const char *print_format, bool big_endian)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .big_endian = big_endian });

	writer_add_event(w,
	                 &(struct event){ .name = "test:event",
	                                  .attr = { .type = PERF_TYPE_TRACEPOINT,
	                                            .config = ID,
	                                            .sample_type = SAMPLE_USUAL | PERF_SAMPLE_RAW },
	                                  .format = text_of("%s\nprint fmt: %s\n", fields, print_format) });
	return w;
}

static void write_payload(struct writer *w, const struct bytes *raw)
{
	write_sample(w, 0, AT(1000, 0, 101), &(struct sample){ .raw = raw });
}

static void check_against_library(const char *print_format, bool big_endian)
{
	const char *text = text_of("name: event\nID: %d\nformat:\n" FIELD("unsigned short common_type", 0, 2,
	                                                                  0) "\n%s\nprint fmt: %s\n",
	                           ID, fields, print_format);
	struct writer *w = open_trace(print_format, big_endian);
	struct tep_handle *tep = tep_alloc();
	struct trace_seq expected;

	tep_set_long_size(tep, 8);
	tep_set_file_bigendian(tep, big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	assert_int_equal(tep_parse_event(tep, text, strlen(text), "test"), 0);
	trace_seq_init(&expected);
	/* Twice, so that what is remembered is checked too. */
	for (size_t i = 0; i < 2 * COUNT(numbers); i++) {
		struct bytes *raw = payload(w, numbers[i % COUNT(numbers)]);

		tep_print_event(tep, &expected, &(struct tep_record){ .data = raw->at, .size = raw->len },
		                "%s\n", TEP_PRINT_INFO);
		write_payload(w, raw);
	}
	writer_close(w);
	trace_seq_terminate(&expected);
	assert_text(sift_ok("script -F trace").out, expected.buffer);
	trace_seq_destroy(&expected);
	tep_free(tep);
}

TEST(formats_print_as_libtraceevent_prints_them)
{
	for (size_t i = 0; i < 2 * COUNT(formats); i++) {
		test_case("%s", formats[i / 2]);
		check_against_library(formats[i / 2], i % 2);
	}
}

static const char *printed(const char *print_format, uint64_t number)
{
	struct writer *w = open_trace(print_format, false);

	write_payload(w, payload(w, number));
	writer_close(w);
	return sift_ok("script -F trace").out;
}

TEST(a_format_that_cannot_be_parsed_shows_the_fields)
{
	assert_contains(printed("\"%d\", jiffies_to_msecs(REC->num)", 5),
	                "[FAILED TO PARSE] comm=kworker/u8:1 x wide=5 ");
	assert_contains(printed("\"%d\", ({ int x = REC->num; x; })", 5), "[FAILED TO PARSE] ");
	assert_contains(printed("\"%99999999d\", REC->num", 5), "[FAILED TO PARSE] ");
	assert_contains(printed("", 5), "[FAILED TO PARSE] ");
}

TEST(a_conversion_that_would_crash_costs_only_itself)
{
	assert_text(printed("\"%d %d\", 100 / REC->num, REC->small", 5), "20 5\n");
	assert_text(printed("\"%d %d\", 100 / REC->num, REC->small", 0), "? 0\n");
	assert_text(printed("\"%d\", REC->pair[REC->num]", INT32_MAX), "?\n");
	assert_text(printed("\"%s\", __print_hex(REC->mac, REC->num)", INT32_MAX), "?\n");
	assert_text(printed("\"%s\", __print_array(REC->pair, REC->num, 4)", INT32_MAX), "?\n");
	assert_text(printed("\"%*d\", REC->num, REC->num", INT32_MAX), "?\n");
}

TEST(a_length_is_worked_out_before_it_is_used)
{
	static const char *const four_at_two[] = {
		"REC->num + 2",
		"6 - REC->num",
		"REC->num * 2",
		"REC->num << 1",
		"(unsigned long)REC->num + 2",
		"__get_dynamic_array_len(name) / 4 + REC->num",
	};

	for (size_t i = 0; i < COUNT(four_at_two); i++) {
		const char *format = text_of("\"%%s\", __print_hex(REC->mac, %s)", four_at_two[i]);

		test_case("%s", four_at_two[i]);
		assert_text(printed(format, 2), "01 02 03 04\n");
		assert_text(printed(format, 1 << 29), "?\n");
	}
}

TEST(text_in_a_payload_is_escaped)
{
	struct writer *w = open_trace("\"%s\\t%s %5s\", REC->comm, __get_str(name), REC->comm", false);
	struct bytes *raw = payload(w, 0);

	raw->at[8] = '\033';
	raw->at[76] = '\n';
	write_payload(w, raw);
	writer_close(w);
	assert_text(sift_ok("script -F trace").out, "\\x1bh\t\\x0abin/ls    \\x1bh\n");
}

TEST(short_payloads_and_wild_offsets_are_survived)
{
	for (size_t i = 0; i < COUNT(formats); i++) {
		struct writer *w = open_trace(formats[i], false);

		for (size_t len = 0; len <= 92; len++) {
			struct bytes *raw = payload(w, -1);

			memset(raw->at + 48, len % 2 ? 0xff : len, 8);
			raw->len = len;
			write_payload(w, raw);
		}
		writer_close(w);
		sift_ok("script");
	}
}

TEST(fields_are_typed_in_a_table)
{
	printed(formats[0], -42);
	assert_fields(only_row(sift_rows("script")),
	              "trace.comm=\"sh\" trace.num=-42 trace.half=-42 trace.small=214 trace.name=\"/bin/ls\" "
	              "trace.ptr=\"0xffffffffffffffd6\" trace.pair.0=5 stack=null");
}

/* Puts a piece of one format in place of a piece of another. */
static const char *mutate(struct rng *rng, const char *format)
{
	static const char *const words[] = {
		"(",
		")",
		",",
		"\"",
		"0",
		"-1",
		"/",
		"%",
		"?",
		":",
		"[",
		"]",
		"{",
		"}",
		"sizeof(int)",
		"REC->name",
		"__get_dynamic_array(name)",
		"__get_dynamic_array_len(mac)",
		"__get_bitmask(name)",
		"__get_str(num)",
		"%s",
		"%pI6",
		"%pU",
		"%ph",
		"%pISpc",
		"%pS",
		"%n",
		"*",
		"(void *)",
		"REC->pair",
		"\\",
		" / 0",
		" % (1 << 2)",
		"4 / 2",
		" - 2",
		"'a'",
		"x",
	};
	const char *other = formats[rng_below(rng, COUNT(formats))],
		   *piece = other + rng_below(rng, strlen(other));
	size_t len = strlen(format), start = rng_below(rng, len + 1), end, piece_len = rng_below(rng, 30);

	if (rng_below(rng, 2))
		start += strcspn(format + start, " ,(%");
	end = start + (rng_below(rng, 2) ? 0 : strcspn(format + start, ",)"));
	if (rng_below(rng, 3))
		piece = words[rng_below(rng, COUNT(words))];
	return text_of("%.*s%.*s%s", (int)start, format, (int)piece_len, piece, format + end);
}

TEST(damaged_formats_are_survived)
{
	const char *seeds = getenv("SEEDS");

	for (uint64_t seed = 0; seed < 50 * (seeds ? strtoul(seeds, NULL, 10) : 8); seed++) {
		struct rng rng = { seed };
		const char *format = formats[seed % COUNT(formats)];

		for (uint64_t i = rng_below(&rng, 3); i < 3; i++)
			format = mutate(&rng, format);
		test_case("%s", format);
		printed(format, numbers[rng_below(&rng, COUNT(numbers))]);
	}
}
