/* Each limit of doc/limits.md is named when it is passed, and small files stay cheap. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include "reader/base/file.h"
#include "reader/base/intern.h"
#include "reader/base/limits.h"
#include "reader/recording.h"
#include "tests/gen/extremes.h"
#include "tests/support/every_command.h"

#define MEMORY_BOUND (128 << 20)

static void assert_warns(const char *command, const char *warning)
{
	struct result result = sift("%s --strict", command);

	assert_number(result.status, 3, "exit status");
	assert_contains(result.err, warning);
}

/* `make bench` has every command read every one, and takes the time too. */
TEST(extreme_recordings_take_little_memory)
{
	for (const struct extreme *extreme = extremes; extreme->name; extreme++) {
		test_case("%s", extreme->name);
		write_extreme("perf.data", extreme);
		require(read_file("perf.data").len < 16384, "the file is not small");
		if (extreme->repeats)
			assert_contains(survive("sched latency", MEMORY_BOUND).err,
			                "expands past the limit of");
		for (size_t i = 0; !extreme->repeats && i < COMMAND_COUNT; i++)
			survive(command_number(i), MEMORY_BOUND);
	}
}

/* As when `perf record -z --call-graph dwarf,65528` watches a tight loop. */
TEST(copies_of_a_stack_may_expand_further_than_other_data)
{
	enum {
		SAMPLES = 1500,
		STACK = 65000
	};
	struct writer *w = writer_open(
		"perf.data",
		&(struct writer_options){ .zstd = RECORD_COMPRESSED, .zstd_cut = 8 << 20, .zstd_level = 5 });
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_STACK_USER);
	struct bytes stack = { 0 };

	event.attr.sample_stack_user = STACK;
	writer_add_event(w, &event);
	put_u64(&stack, STACK);
	put_zeros(&stack, STACK);
	put_u64(&stack, STACK);
	for (unsigned i = 0; i < SAMPLES; i++)
		write_sample(w, 0, AT(1000 + 250 * i, 0, 101), &(struct sample){ .tail = &stack });
	writer_close(w);
	bytes_free(&stack);
	require(sift_most_expanded(read_file("perf.data").len, SIFT_MAX_EXPANSION) <
	                (uint64_t)SAMPLES * STACK,
	        "the file does not expand enough");
	assert_row(sift_rows("info --strict"), "samples=%d", SAMPLES);
}

TEST(too_many_cpus)
{
	struct writer *w = clock_scene(NULL);

	tick(w, 1000, SIFT_MAX_CPUS - 1, 1);
	tick(w, 2000, SIFT_MAX_CPUS, 2);
	writer_close(w);
	assert_warns("script", "limit of 65536 CPUs");
	assert_text(column(sift_rows("script"), "cpu"), "65535 null");
}

TEST(too_many_events)
{
	struct writer *w = clock_scene(&(struct writer_options){ .form = FORM_PIPE });
	struct bytes attr = { 0 };

	put_zeros(&attr, PERF_ATTR_SIZE_VER0);
	for (unsigned i = 0; i < SIFT_MAX_EVENTS; i++)
		write_record(w, RECORD_ATTR, 0, &attr);
	writer_close(w);
	bytes_free(&attr);
	assert_refused(sift("evlist"), 1, "more than 65536 events, which is the limit");
}

/* Each run starts at the first time, and ends at the second. The window hides the samples. */
TEST(too_many_runs_that_overlap)
{
	struct writer *w = writer_open("perf.data", NULL);
	struct event event = clock_event(PERF_SAMPLE_TIME);

	writer_add_event(w, &event);
	for (unsigned i = 0; i < 2 * ((1 << SIFT_LEAF_BITS) + 1); i++)
		write_sample(w, 0, AT(1000 + i % 2, 0, 101), &(struct sample){ 0 });
	writer_close(w);
	assert_refused(sift("script -F time --time 1,"), 1, "more than 1048576 runs of records overlap");
}

TEST(too_large_a_feature)
{
	struct writer *w = clock_scene(NULL);

	put_zeros(writer_add_feature(w, FEATURE_CMDLINE), SIFT_MAX_FEATURE_MIB * SIFT_MIB + 8);
	tick(w, 1000, 0, 1);
	writer_close(w);
	assert_warns("script", "limit of 16 MiB");
}

/* The gigabyte is put straight into the stream's buffer, where it is never touched. */
TEST(too_long_a_record_in_a_stream)
{
	struct writer *w = clock_scene(&(struct writer_options){ .form = FORM_PIPE });
	size_t most = SIFT_MAX_STREAM_RECORD_MIB * SIFT_MIB;
	struct sift_recording *recording;
	struct bytes aux = { 0 };
	struct contents file;
	struct sift_error err;
	int ends[2], rc;

	/* These let the recording open before the stream has ended. */
	for (unsigned i = 0; i < 4; i++) {
		tick(w, 1000 + i, 0, 1);
		write_round(w);
	}
	put_u64(&aux, most + 4096);
	put_zeros(&aux, 32);
	write_record(w, RECORD_AUXTRACE, 0, &aux);
	writer_close(w);
	bytes_free(&aux);
	file = read_file("perf.data");
	require(!pipe(ends) && sift_write_all(ends[1], file.at, file.len) && !close(ends[1]), "pipe");
	recording = sift_recording_open(&(struct sift_open_options){ .path = "-",
	                                                             .streaming = SIFT_STREAM_LIVE,
	                                                             .stdin_fd = ends[0] },
	                                &err);
	require(recording, "%s", err.text);
	require(sift_window_room(&recording->input.stream, most), "out of memory");
	recording->input.stream.buffer.len += most;
	do
		rc = sift_recording_next(recording, &err);
	while (rc > 0);
	require(!rc && recording->health.flaws.len, "there is no warning");
	assert_contains(recording->health.flaws.at->text, "longer than the limit of 1024 MiB");
	assert_number(recording->health.samples, 4, "samples");
	sift_recording_close(recording);
	close(ends[0]);
}

TEST(too_much_to_spill)
{
	uint64_t most = (uint64_t)SIFT_MAX_SPILL_GIB << 30;
	struct sift_store store = { .held = SIZE_MAX / 2, .spilled = most - 1500 };
	struct sift_block block = { .bytes = { keep(calloc(1000, 1)), 1000 } };
	struct sift_error err;
	struct sift_kept_block *kept = sift_store_keep(&store, &block, &err);

	require(kept && !sift_store_keep(&store, &block, &err), "not just the second block was refused");
	assert_contains(err.text, "limit of 256 GiB");
	sift_store_drop(&store, kept);
	sift_store_free(&store);
}

TEST(a_symbol_table_that_expands_too_far)
{
	size_t len = 64 << 20;
	char packed[4096];
	size_t packed_len = ZSTD_compress(packed, sizeof packed, keep(calloc(len, 1)), len, 1);
	struct result result;

	require(!ZSTD_isError(packed_len), "zstd failed");
	write_file("kallsyms", packed, packed_len);
	result = sift("report -i fixtures/dwarf.data --kallsyms kallsyms");
	assert_refused(result, 1, "2048 times");
	require(result.peak_bytes < len / 2, "it took %zu bytes", result.peak_bytes);
}

static size_t longest_run(const struct sift_map *map)
{
	size_t longest = 0;

	for (size_t i = 0, run = 0; i < map->cap; i++) {
		run = map->slots[i].value ? run + 1 : 0;
		longest = sift_max(longest, run);
	}
	return longest;
}

TEST(keys_that_were_chosen_to_collide_do_not)
{
	/* Times the multiplier of sift_map_probe(), this is 1. */
	const uint64_t inverse = UINT64_C(0xf1de83e19937733d);
	struct sift_map map = { 0 };

	for (uint64_t i = 0; i < 20000; i++)
		require(sift_map_put(&map, i * inverse, &map), "out of memory");
	require(longest_run(&map) < 1000, "%zu keys collide", longest_run(&map));
	sift_map_free(&map);
}

/* With sift_hash_mix() alone, these two changes undo each other. */
TEST(names_that_were_chosen_to_collide_do_not)
{
	uint64_t plain[2] = { 0 }, changed[2] = { UINT64_C(1) << 63, UINT64_C(1) << 63 | UINT64_C(1) << 31 };

	require(sift_hash_bytes(plain, sizeof plain) != sift_hash_bytes(changed, sizeof changed),
	        "they collide");
}

/* Opens a recording of 20 samples, lets @change have the file, and reads on to the end or an error. */
static const char *outcome_of(void (*change)(int fd, off_t size))
{
	struct writer *w = clock_scene(&(struct writer_options){ .form = FORM_PIPE });
	struct sift_recording *recording;
	struct sift_error err;
	const char *outcome;
	int fd, rc, events = 0;

	for (unsigned i = 0; i < 20; i++)
		tick(w, 1000 + i, 0, i);
	writer_close(w);
	recording = sift_recording_open(&(struct sift_open_options){ .path = "perf.data" }, &err);
	require(recording, "%s", err.text);
	fd = open("perf.data", O_WRONLY | O_CLOEXEC);
	change(fd, lseek(fd, 0, SEEK_END));
	close(fd);
	errno = EPERM;
	while ((rc = sift_recording_next(recording, &err)) > 0)
		require(++events < 100, "it goes on for ever");
	require(!rc || !err.errnum, "the error has a stale errno");
	outcome = text_of("%s", rc                            ? err.text
	                        : recording->health.flaws.len ? recording->health.flaws.at->text
	                                                      : "");
	sift_recording_close(recording);
	return outcome;
}

static void grow(int fd, off_t size)
{
	require(!ftruncate(fd, size + 100), "ftruncate");
}

/* No page is lost, so there is no SIGBUS: the last records turn into zeros. */
static void shrink(int fd, off_t size)
{
	require(size < 4096 && !ftruncate(fd, size - 200), "ftruncate");
}

static void lengthen_last_record(int fd, off_t size)
{
	const off_t sample_size = 56;

	require(pwrite(fd, "\xff\xff", 2, size - sample_size + 6) == 2, "pwrite");
}

static void replace(int fd __attribute__((unused)), off_t size __attribute__((unused)))
{
	write_file("perf.data", "other", 5);
}

TEST(a_file_that_changes_under_its_mapping_gives_a_message)
{
	assert_contains(outcome_of(grow), "perf.data grew from");
	assert_contains(outcome_of(shrink), "perf.data shrank");
	assert_contains(outcome_of(lengthen_last_record), "was rewritten");
	assert_text(outcome_of(replace), "");
}
