/* Small recordings, cut or spoilt at every byte, never bring a command down. */
#include "tests/gen/rng.h"
#include "tests/support/every_command.h"
#include "tests/support/traced.h"
#include "tools/cli/command.h"

/* Far more than a few kilobytes of input can justify, and far less than a spoilt count would ask for. */
#define MEMORY_BOUND (32 << 20)
/* So many commands see each cut, and so every command sees one within any word. */
#define TURNS (COMMAND_COUNT / 8 + 1)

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

static struct result try(const char *command, const char *input)
{
	return survive(command_on(command, input), MEMORY_BOUND);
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
		info = try("info --format json", input);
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
		/* One cut is much like the next, so the commands take turns, and more so within the features.
		 */
		for (size_t i = 0; i < (len <= features_at ? TURNS : 1); i++)
			try(command_number(len <= features_at ? TURNS * len + i : len),
			    "--tracing-data whole.data");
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
		try(command_number(at), input);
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

/* Each command reads @whole so many @times, with other bits flipped each time. */
static void check_flipped_bits(struct contents whole, unsigned times, const char *only)
{
	struct rng rng = { whole.len };

	for (size_t turn = 0; turn < times * COMMAND_COUNT; turn++) {
		char *spoilt;

		if (!strstr(command_number(turn), only))
			continue;
		test_case("turn %zu", turn);
		spoilt = memcpy(keep(malloc(whole.len)), whole.at, whole.len);
		for (unsigned flips = 0; flips <= turn % 5; flips++)
			((uint8_t *)spoilt)[rng_below(&rng, whole.len)] ^= 1 << rng_below(&rng, 8);
		write_file("perf.data", spoilt, whole.len);
		try(command_number(turn), "");
	}
}

TEST(every_command_survives_fixtures_with_bits_flipped)
{
	static const char *const names[] = { "wake-chain.data", "offcpu-two-sources.data",
		                             "offcpu-direct.data", "archive-1/perf.data" };

	for (size_t i = 0; i < COUNT(names); i++)
		check_flipped_bits(read_file(text_of("fixtures/%s", names[i])), 6, "");
}

TEST(every_command_survives_a_hardware_trace_with_bits_flipped)
{
	struct contents whole;

	record_trace("threads=2 cpus=2 mtc cyc psb_bytes=200");
	whole = read_file("perf.data");
	check_flipped_bits(whole, 1, "");
	check_flipped_bits(whole, 20, "pt ");
}

static bool is_listed(const char *name)
{
	for (size_t i = 0; i < COMMAND_COUNT; i++)
		if (!strncmp(text_of("%s ", command_number(i)), text_of("%s ", name), strlen(name) + 1))
			return true;
	return false;
}

/* The recorder's commands, but for `archive`, read no recording. */
TEST(no_command_is_missing_from_the_list)
{
	for (const struct sift_command *const *command = sift_commands; *command; command++)
		require((*command)->forwarded || is_listed((*command)->name), "every_command.h lacks %s",
		        (*command)->name);
}
