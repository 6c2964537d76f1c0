/* Recordings that are large enough for threads give the same results with them. `make check-threads` looks
 * for races. */
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>

#include "reader/base/workers.h"
#include "tests/support/every_command.h"
#include "tests/support/oracle.h"
#include "tests/support/traced.h"

static void assert_same_bytes(const char *name, struct contents got, struct contents expected)
{
	size_t at = 0;

	while (at < got.len && at < expected.len && got.at[at] == expected.at[at])
		at++;
	require(at == got.len && at == expected.len, "with threads, %s differs from byte %zu on", name, at);
}

static struct contents contents_of(const char *text)
{
	return (struct contents){ (char *)text, strlen(text) };
}

/* An output is a file, or a directory of outputs. */
static void assert_same_output(const char *path, const char *expected_path)
{
	struct stat st;
	char *names;

	require(!stat(path, &st), "%s was not written", path);
	if (!S_ISDIR(st.st_mode)) {
		assert_same_bytes(path, read_file(path), read_file(expected_path));
		return;
	}
	names = (char *)text_of("%s", list_folder(path));
	assert_text(names, list_folder(expected_path));
	for (const char *name; (name = strsep(&names, " "));)
		assert_same_output(text_of("%s/%s", path, name), text_of("%s/%s", expected_path, name));
}

static void assert_same_with_threads(const char *command)
{
	const char *option = strstr(command, " -o ");
	const char *output = option ? text_of("%.*s", (int)strcspn(option + 4, " "), option + 4) : NULL;
	struct result alone = sift_ok("%s --jobs 1", command), helped;

	if (output)
		require(!rename(output, "out.alone"), "%s was not written", output);
	/* With two, the stages of a listing or a profile share a thread. */
	for (int jobs = output ? 4 : 2; jobs <= 4; jobs += 2) {
		helped = sift_ok("%s --jobs %d", command, jobs);
		assert_same_bytes("standard output", contents_of(helped.out), contents_of(alone.out));
		assert_text(helped.err, alone.err);
	}
	if (output)
		assert_same_output(output, "out.alone");
	remove_outputs();
}

/* The merge has a thread from 4 MiB on. */
static void write_large_trace(struct recorder_options recorder)
{
	simulate((struct sim_options){ .samples = 42000,
	                               .tasks = 40,
	                               .churn = 100,
	                               .loss = 5000,
	                               .file.cpus = 4,
	                               .recorder = recorder });
	require(read_file("perf.data").len > 4200 << 10, "the recording is too small for threads");
}

TEST(every_command_on_a_recording_of_the_scheduler)
{
	write_large_trace((struct recorder_options){ 0 });
	for (size_t i = 0; i < COUNT(every_command); i++)
		assert_same_with_threads(every_command[i]);
}

TEST(a_reader_that_stops_early_stops_its_threads)
{
	write_large_trace((struct recorder_options){ .no_markers = true });
	for (size_t i = 0; i < COUNT(every_command); i++)
		assert_number(sift_short_of_space(0, text_of("%s --jobs 4", every_command[i])).status, 1,
		              "exit status");
}

TEST(a_profile_whose_samples_are_tallied_on_a_second_thread)
{
	record_trace("program=busy min_bytes=100000 count_only");
	assert_same_with_threads("report --itrace=i100ig --format csv --table tree");
	assert_same_with_threads("report --itrace=i100ig -n");
}

TEST(decoding_a_hardware_trace)
{
	record_trace("program=busy threads=3 cpus=2 mtc min_bytes=600000 count_only");
	assert_same_with_threads("pt stats");
	assert_same_with_threads("pt calls");
	assert_same_with_threads("script --itrace=i20000ig");
}

/* From 256 KiB on, a thread inflates ahead. It must stop where the reader alone would. */
TEST(a_compressed_recording_whole_cut_or_damaged)
{
	struct contents whole;

	simulate((struct sim_options){
		.seed = 5, .samples = 60000, .file = { .cpus = 4, .zstd = RECORD_COMPRESSED2 } });
	whole = read_file("perf.data");
	require(whole.len > 512 << 10, "it has only %zu bytes", whole.len);
	assert_same_with_threads("sched latency -p");
	assert_same_with_threads("info");
	memset(whole.at + whole.len / 2, 0xa5, 2000);
	write_file("perf.data", whole.at, whole.len);
	assert_contains(sift_ok("sched latency").err, "damaged");
	assert_same_with_threads("sched latency -p");
	write_file("perf.data", whole.at, whole.len / 2 - 1000);
	assert_same_with_threads("info");
}

/* This comes last, since a failure would leave the default in place for other tests. */
TEST(the_work_is_done_when_no_thread_can_start)
{
	pthread_attr_t usual, impossible;
	struct sift_workers workers;

	write_large_trace((struct recorder_options){ 0 });
	pthread_getattr_default_np(&usual);
	pthread_attr_init(&impossible);
	pthread_attr_setstacksize(&impossible, SIZE_MAX / 4);
	pthread_setattr_default_np(&impossible);
	require(!sift_workers_start(&workers, 1, 1), "a thread started all the same");
	assert_same_with_threads("sched latency");
	assert_same_with_threads("export -o out.db");
	remove_tree("perf.data");
	record_trace("program=busy min_bytes=100000 count_only");
	assert_same_with_threads("pt stats");
	pthread_setattr_default_np(&usual);
	pthread_attr_destroy(&impossible);
	pthread_attr_destroy(&usual);
}

TEST(many_recordings_side_by_side)
{
	static const char *const commands[] = {
		"report --sort sym,srcline",
		"flamegraph --by recording",
		"sched latency",
		"offcpu",
		"why --by cause",
		"sql 'SELECT * FROM samples_view'",
		"export --format parquet -o out.parquet",
		"export --format pprof -o out.pb.gz",
	};

	for (unsigned i = 0; i < 5; i++) {
		sift_ok("inject -i fixtures/dwarf.data --time +%ums, -o a%u.data", 10 + 100 * i, i);
		sift_ok("inject -i fixtures/sched-zstd.data --time +%ums, -o b%u.data", 10 + 100 * i, i);
	}
	for (size_t i = 0; i < COUNT(commands); i++)
		assert_same_with_threads(
			text_of("%s -i [ab]?.data%s", commands[i],
		                strstr(commands[i], "sched")
		                        ? ""
		                        : " --kallsyms fixtures/kallsyms.zst --symbol-path fixtures/load"));
}
