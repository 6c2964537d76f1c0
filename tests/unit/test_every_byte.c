/* Small recordings, cut or spoilt at every byte, never bring a command down. */
#include "tests/support/every_command.h"
#include "tests/support/test.h"

/* Far more than a few kilobytes of input can justify, and far less than a spoilt count would ask for. */
#define MEMORY_BOUND (32 << 20)

static struct contents write_small_trace(struct writer_options options)
{
	struct writer *w;

	options.cpus = 2;
	w = writer_open("whole.data", &options);
	writer_add_sched_events(w, SCHED_SWITCH | SCHED_WAKING);
	write_comm(w, AT(0, 0, 101), "alpha");
	visit(w, 2000, 0, ALPHA, 10, 100);
	write_round(w);
	write_fork(w, AT(1000, 1, 101), 102, 102);
	write_lost(w, AT(1500, 1, 0), 3);
	writer_close(w);
	return read_file("whole.data");
}

/* A result, or a failure that says why and leaves nothing behind. */
static struct result survive(const char *command, const char *input)
{
	struct result result = sift("%s %s", command, input);

	require(result.status == 0 || (result.status == 1 && *result.err), "exit status %d", result.status);
	require(result.peak_bytes < MEMORY_BOUND, "it took %zu bytes", result.peak_bytes);
	if (!result.status)
		remove_tree("out.db");
	assert_text(list_folder("."), "fixtures perf.data tmp whole.data");
	return result;
}

static size_t samples_within(struct rows samples, size_t len)
{
	size_t count = 0;

	for (size_t i = 0; i < samples.count; i++)
		count += number(samples.at[i], "offset") + number(samples.at[i], "size") <= len;
	return count;
}

/* Nothing shows that a stream was cut between two records, but a file always knows. */
static void check_each_cut(struct contents whole, const char *input, bool is_file)
{
	struct rows samples = rows_where(sift_rows("dump -i whole.data"), "type=\"SAMPLE\"");

	for (size_t len = 0; len < whole.len; len++) {
		size_t expected = samples_within(samples, len);
		struct result info;

		test_case("cut to %zu of %zu bytes", len, whole.len);
		write_file("perf.data", whole.at, len);
		info = survive("info --format json", input);
		if (expected || !info.status)
			assert_row(parse_rows(info.out), "samples=%zu%s", expected,
			           is_file ? " truncated=true" : "");
	}
}

TEST(a_file_cut_anywhere_gives_its_whole_samples)
{
	check_each_cut(write_small_trace((struct writer_options){ 0 }), "", true);
}

TEST(a_stream_cut_anywhere_gives_its_whole_samples)
{
	check_each_cut(write_small_trace((struct writer_options){ .form = FORM_PIPE }), "-i - | perf.data",
	               false);
}

/* Formats are lent, or most cuts would leave the commands nothing to do. */
TEST(every_command_survives_a_fixture_cut_anywhere)
{
	struct contents whole = read_file("fixtures/cross-cpu-order.data");
	struct rows records = sift_rows("dump -i fixtures/cross-cpu-order.data");
	size_t features_at = number(records.at[0], "offset") + column_sum(records, "size");

	write_file("whole.data", whole.at, whole.len);
	for (size_t len = 0; len < whole.len; len++) {
		test_case("cut to %zu bytes", len);
		write_file("perf.data", whole.at, len);
		/* Within the features one cut is much like the next, so the commands take turns there. */
		for (size_t i = 0; i < COUNT(every_command); i++)
			if (len <= features_at || i == len % COUNT(every_command))
				survive(every_command[i], "--tracing-data whole.data");
	}
}

/* The commands take turns, so that each meets every field of more than a few bytes. */
static void check_each_spoilt_byte(struct contents whole, const char *input)
{
	for (size_t at = 0; at < whole.len; at++) {
		test_case("byte %zu inverted", at);
		whole.at[at] ^= 0xff;
		write_file("perf.data", whole.at, whole.len);
		whole.at[at] ^= 0xff;
		survive(every_command[at % COUNT(every_command)], input);
	}
}

TEST(a_file_may_have_any_byte_spoilt)
{
	check_each_spoilt_byte(write_small_trace((struct writer_options){ 0 }), "");
}

TEST(a_compressed_big_endian_stream_may_have_any_byte_spoilt)
{
	struct contents stream = write_small_trace((struct writer_options){ .form = FORM_PIPE,
	                                                                    .big_endian = true,
	                                                                    .bare = true,
	                                                                    .zstd = RECORD_COMPRESSED2,
	                                                                    .zstd_cut = 100 });

	write_small_trace((struct writer_options){ .big_endian = true });
	check_each_spoilt_byte(stream, "--tracing-data whole.data");
}
