/* The listing of Intel PT packets. The expected words are those of perf 6.12. */
#include "decode/pt/reference.h"
#include "decode/x86/x86.h"
#include "tests/gen/pt/sideband.h"
#include "tests/gen/rng.h"
#include "tests/support/test.h"

static const struct spelling {
	const char *bytes, *text;
} spellings[] = {
	{ "00", "PAD" },
	{ "02820282028202820282028202820282", "PSB" },
	{ "0223", "PSBEND" },
	{ "06", "TNT T (1)" },
	{ "d200", "TNT TNTNNT (6)" },
	{ "02a3010f00000080", "TNT NNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNTTTTNNNNNNNT (47)" },
	{ "0d", "TIP no ip" },
	{ "2d3412", "TIP 0x1234" },
	{ "5178563412", "TIP.PGE 0x12345678" },
	{ "61bc9a785634ff", "TIP.PGD 0xff3456789abc" },
	{ "9dbc9a78563412", "FUP 0x123456789abc" },
	{ "cd00000081ffffffff", "TIP 0xffffffff81000000" },
	{ "1901020304050607", "TSC 0x7060504030201" },
	{ "02733412002101", "TMA CTC 0x1234 FC 0x121" },
	{ "59ab000000000000", "MTC 0xab" },
	{ "00", "PAD" },
	{ "fb", "CYC 0x1f" },
	{ "0f0302", "CYC 0x1021" },
	{ "02031400", "CBR 0x14" },
	{ "9901", "MODE.Exec IF:0 64" },
	{ "9906", "MODE.Exec IF:1 32" },
	{ "9921", "MODE.TSX TXAbort:0 InTX:1" },
	{ "9922", "MODE.TSX TXAbort:1 InTX:0" },
	{ "0243012000000000", "PIP 0x1000 (NR=1)" },
	{ "02c80102030405", "VMCS 0x504030201" },
	{ "02f3", "OVF" },
	{ "0283", "TraceSTOP" },
	{ "02c3880102030405060708", "MNT 0x807060504030201" },
	{ "021201020304", "PTWRITE 0x4030201 IP:0" },
	{ "02b20102030405060708", "PTWRITE 0x807060504030201 IP:1" },
	{ "02e2", "EXSTOP IP:1" },
	{ "02c22000000001000000", "MWAIT 0x100000020 Hints 0x20 Extensions 0x1" },
	{ "02228021", "PWRE 0x2180 HW:1 CState:2 Sub-CState:1" },
	{ "02a21204000000", "PWRX 0x412 Last CState:1 Deepest CState:2 Wake Reason 0x4" },
	{ "026381", "BBP SZ 4-byte Type 0x1" },
	{ "0c01020304", "BIP ID 0x01 Value 0x4030201" },
	{ "026304", "BBP SZ 8-byte Type 0x4" },
	{ "5901", "MTC 0x1" },
	{ "840102030405060708", "BIP ID 0x10 Value 0x807060504030201" },
	{ "02b3", "BEP IP:1" },
	{ "0c", "TNT TN (2)" },
	{ "0253010102030405060708", "EVD Type 0x01 Payload 0x807060504030201" },
	{ "021381ec", "CFE IP:1 Type 0x01 Vector 0xec" },
	/* Errata SKD007 and SKZ84, which perf does not know. */
	{ "f702f3", "OVF" },
	{ "027355aa00774206", "TMA corrupt" },
	{ "05", "Bad packet!" },
	/* The trace ends inside a TSC. */
	{ "19", "Bad packet!" },
	{ "06", "TNT T (1)" },
};

static void write_trace(const struct bytes *trace, struct pt_options options)
{
	struct sideband file;

	options.threads = 1;
	sideband_open(&file, "perf.data", &options);
	if (options.aux_samples)
		sideband_sample(&file, AT(1000, 0, PT_FIRST_TID), 0x401000, trace->at, trace->len);
	else
		sideband_trace(&file, 0, FIRST_TSC, 0, trace->at, trace->len);
	sideband_close(&file);
}

static void write_spellings(struct pt_options options)
{
	struct bytes trace = { 0 };

	for (size_t i = 0; i < COUNT(spellings); i++)
		for (const char *hex = spellings[i].bytes; *hex; hex += 2)
			put_u8(&trace, strtoul(text_of("%.2s", hex), NULL, 16));
	write_trace(&trace, options);
	bytes_free(&trace);
}

TEST(each_kind_of_packet_is_spelt_as_in_perf)
{
	struct rows rows;
	size_t position = 0;

	write_spellings((struct pt_options){ 0 });
	rows = sift_rows("dump --table packets");
	assert_number(rows.count, COUNT(spellings), "packets");
	for (size_t i = 0; i < rows.count; i++) {
		assert_text(field(rows.at[i], "text"), text_of("\"%s\"", spellings[i].text));
		assert_fields(rows.at[i], "tid=101 cpu=null position=%zu bytes=\"%s\"", position,
		              spellings[i].bytes);
		position += strlen(spellings[i].bytes) / 2;
	}
	assert_row(rows, "kind=\"TIP.PGE\"");
}

TEST(lines_follow_their_record)
{
	const char *out;

	write_spellings((struct pt_options){ .cpus = 1, .pipe = true });
	out = sift_ok("script -D -i - | perf.data").out;
	assert_contains(strstr(out, " AUXTRACE "),
	                " bytes\n"
	                ".  00000000:  00                                              PAD\n"
	                ".  00000001:  02 82 02 82 02 82 02 82 02 82 02 82 02 82 02 82 PSB\n");
	assert_text(sift_ok("dump").out, out);
	assert_fields(sift_rows("dump --table packets").at[0], "tid=null cpu=0");
	/* A table of records holds nothing else. */
	assert_row(sift_rows("dump"), "type=\"AUXTRACE\"");
}

static void assert_needs(const char *line, bool is_built_in, const char *library)
{
	if (is_built_in)
		sift_ok("%s", line);
	else
		assert_refused(sift("%s", line), 1, library);
}

TEST(a_build_without_a_library_names_it_where_it_is_needed)
{
	write_spellings((struct pt_options){ 0 });
	assert_needs("script --pt-engine libipt", SIFT_HAS_LIBIPT, "needs libipt");
	assert_needs("script", SIFT_HAS_ZYDIS, "without Zydis");
	assert_needs("pt stats", SIFT_HAS_ZYDIS, "without Zydis");
	sift_ok("script --no-itrace");
	sift_ok("pt stats --table packets");
}

TEST(a_sample_may_hold_packets)
{
	struct bytes trace = { .at = (uint8_t[]){ 0x59, 1, 0x2d, 0x34, 0x12, 6, 0, 0 }, .len = 8 };

	write_trace(&trace, (struct pt_options){ .aux_samples = true, .sample_every = 1, .window = 8 });
	assert_text(column(sift_rows("dump --table packets"), "kind"), "\"MTC\" \"TIP\" \"TNT\"");
	assert_contains(sift_ok("script -D").out, ". ... Intel Processor Trace data: size 8 bytes\n");
}

TEST(each_byte_of_noise_is_listed_once)
{
	struct bytes trace = { 0 };
	struct rng rng = { 1 };
	struct rows rows;
	size_t position = 0;

	while (trace.len < 8192)
		put_u8(&trace, rng_one_in(&rng, 4) ? 2 : rng_next(&rng));
	write_trace(&trace, (struct pt_options){ 0 });
	bytes_free(&trace);
	rows = sift_rows("dump --table packets");
	for (size_t i = 0; i < rows.count; i++) {
		assert_number(number(rows.at[i], "position"), position, "position");
		position += strlen(field(rows.at[i], "bytes")) / 2 - 1;
	}
	assert_number(position, 8192, "bytes");
}

TEST(other_kinds_of_trace_are_named_and_not_listed)
{
	static const char *const names[] = { [3] = "CoreSight", [4] = "SPE" };

	for (size_t type = 3; type < COUNT(names); type++) {
		struct writer *w = writer_open("perf.data", NULL);
		struct bytes *b;
		struct result result;

		writer_add_event(w, &(struct event){ .name = "cycles", .attr.sample_type = SAMPLE_USUAL });
		put_u64(writer_add_feature(w, FEATURE_AUXTRACE), 0);
		PUT_WORDS(b = writer_scratch(w), type, 0, 0);
		write_record(w, RECORD_AUXTRACE_INFO, 0, b);
		PUT_WORDS(b = writer_scratch(w), 8, 0, 0, 0, 0);
		write_record(w, RECORD_AUXTRACE, 0, b);
		write_data(w, "whatever", 8);
		write_sample(w, 0, AT(1000, 0, 101), &(struct sample){ .ip = 0x401000, .period = 1 });
		writer_close(w);

		result = sift_ok("dump");
		assert_contains(result.err, names[type]);
		assert_contains(result.out, "SAMPLE");
		require(!strstr(result.out, "Intel"), "packets were listed");
	}
}

TEST(a_recording_with_no_trace_has_no_packets)
{
	assert_contains(sift_ok("dump --table packets -i fixtures/wake-chain.data").err, "no Intel PT");
}
