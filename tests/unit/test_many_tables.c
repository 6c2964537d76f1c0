/* Many recordings in `sql` and `export`, and the binaries that they share. */
#include <stdio.h>
#include <zlib.h>

#include "tests/gen/stacks.h"
#include "tests/gen/tracepoints.h"
#include "tests/support/named.h"
#include "tests/support/oracle.h"

#define SYMBOLS "--kallsyms fixtures/kallsyms.zst --symbol-path fixtures/load"
#define MANY "-i fixtures/dwarf.data -i fixtures/sched-zstd.data -i fixtures/offcpu-bpf.data " SYMBOLS

static const char *const paths[] = { "fixtures/dwarf.data", "fixtures/sched-zstd.data",
	                             "fixtures/offcpu-bpf.data" };

static const char *id_of(const char *path)
{
	const char *id = field(
		only_row(sift_rows("sql -i %s -i %s 'SELECT DISTINCT recording_id FROM tasks'", path, path)),
		"recording_id");

	return text_of("%.*s", (int)strlen(id) - 2, id + 1);
}

/* The lines of CSV after its heading, each with @id in front. */
static const char *labelled(const char *id, const char *csv)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (const char *line = strchr(csv, '\n') + 1; *line; line = strchr(line, '\n') + 1)
		fprintf(out, "%s,%.*s", id, (int)(strchr(line, '\n') + 1 - line), line);
	fclose(out);
	return keep(text);
}

/* SQL promises no order. */
static void assert_lines(const char *text, const char *expected)
{
	write_text("found", text);
	write_text("expected", expected);
	assert_text(shell("LC_ALL=C sort found"), shell("LC_ALL=C sort expected"));
}

TEST(every_table_and_view_has_the_rows_of_all)
{
	static const char *const names[] = {
		"tasks",        "sched_delays", "sched_latency", "samples",         "samples_view",
		"symbols_view", "dsos_view",    "threads_view",  "call_paths_view", "comm_threads_view"
	};

	sift_ok("export " MANY " -o all.db");
	sift_ok("export " MANY " -o all --format csv --tables tasks");
	for (size_t i = 0; i < COUNT(names); i++) {
		const char *query = text_of("--format csv 'SELECT * FROM %s'", names[i]), *expected = "",
			   *all;

		test_case("%s", names[i]);
		for (size_t j = 0; j < COUNT(paths); j++)
			expected =
				text_of("%s%s", expected,
			                labelled(id_of(paths[j]),
			                         sift_ok("sql -i %s " SYMBOLS " %s", paths[j], query).out));
		all = sift_ok("sql " MANY " %s", query).out;
		require(!strncmp(all, "recording_id,", 13) && *expected, "no rows, or no ids");
		assert_lines(strchr(all, '\n') + 1, expected);
		if (!strstr(names[i], "latency"))
			assert_lines(sift_ok("sql -i all.db %s", query).out, all);
		if (!i)
			assert_lines(read_file("all/tasks.csv").at, all);
	}
}

#define STACKS                                                                                               \
	"--format csv 'SELECT %s stack(call_path_id%s) s, count(*) n FROM samples WHERE call_path_id GROUP " \
	"BY %s s'"
#define CAUSES                                                                                          \
	"'SELECT sum(w.dur_ns) ns FROM (SELECT * FROM sched_delays LIMIT 9) d, why(d.tid, d.start_ns, " \
	"d.dur_ns%s) w'"

TEST(joins_stacks_and_causes_go_by_the_recording)
{
	const char *by_id = text_of(STACKS, "recording_id,", ", recording_id", "recording_id,"), *all;

	sift_ok("export " MANY " -o all.db");
	all = sift_ok("sql " MANY " %s", by_id).out;
	assert_text(sift_ok("sql -i all.db %s", by_id).out, all);
	for (size_t i = 0; i < COUNT(paths); i += 2)
		assert_contains(all, labelled(id_of(paths[i]), sift_ok("sql -i %s " SYMBOLS " %s", paths[i],
		                                                       text_of(STACKS, "", "", ""))
		                                                       .out));
	assert_contains(sift("sql " MANY " %s", text_of(STACKS, "", "", "")).err,
	                "stack(call_path_id, recording_id)");
	assert_fields(only_row(sift_rows("sql -i fixtures/sched-{zstd,4cpu}.data 'SELECT count(*) n FROM "
	                                 "sched_delays JOIN tasks USING (recording_id, task_id)'")),
	              "n=%d", 751 + 1389);
	assert_text(sift_ok("sql " MANY " %s", text_of(CAUSES, ", d.recording_id")).out,
	            sift_ok("sql -i %s %s", paths[1], text_of(CAUSES, "")).out);
	assert_contains(sift("sql " MANY " %s", text_of(CAUSES, "")).err, "is a recording_id");
	assert_refused(sift("sql -i all.db -i %s 'SELECT 1'", paths[0]), 2, "all.db is a database");
}

TEST(ids_without_their_recording_are_noticed)
{
	const char *line =
		"sql -i fixtures/sched-{zstd,4cpu}.data 'SELECT count(*) FROM sched_delays JOIN tasks";

	assert_contains(sift_ok("%s USING (task_id)'", line).err, "by recording_id too");
	assert_text(sift_ok("%s USING (recording_id, task_id)'", line).err, "");
	assert_contains(sift("sql " MANY " %s", text_of(STACKS, "", ", comm_id", "")).err,
	                "no such call_path_id with that recording_id");
}

static void record_probe(const char *path, const char *format, uint32_t first, uint32_t second)
{
	struct writer *w = writer_open(path, NULL);
	struct bytes *raw;

	writer_add_event(w, &(struct event){ .name = "app:step",
	                                     .format = format,
	                                     .attr = { .type = PERF_TYPE_TRACEPOINT,
	                                               .config = 700,
	                                               .sample_type = SAMPLE_USUAL | PERF_SAMPLE_RAW } });
	raw = tracepoint_begin(w, 700, IN_TASK, 101);
	put_u32(raw, first);
	put_u32(raw, second);
	write_sample(w, 0, AT(1000, 0, 101), &(struct sample){ .raw = raw });
	writer_close(w);
}

#define FIELD(name, offset) "\tfield:int " name ";\toffset:" offset ";\tsize:4;\tsigned:1;\n"
#define PRINT "\nprint fmt: \"step\"\n"

TEST(a_tracepoint_has_the_fields_of_every_kernel)
{
	struct rows rows;

	record_stacks("r0.data", "101|app|1|main\n");
	record_probe("r1.data", FIELD("old", "8") FIELD("kept", "12") PRINT, 1, 2);
	record_probe("r2.data", FIELD("kept", "8") FIELD("fresh", "12") PRINT, 3, 4);
	rows = sift_rows("sql -i r?.data 'SELECT * FROM tp_app_step'");
	assert_text(text_of("%s / %s / %s", column(rows, "old"), column(rows, "kept"), column(rows, "fresh")),
	            "1 null / 2 3 / null 4");
}

TEST(rows_beyond_a_megabyte_wait_in_a_file)
{
	const char *sums = "'SELECT count(*) n, sum(time_ns) t, sum(length(prev_comm || next_comm)) c, "
			   "sum(prev_pid + next_pid + prev_prio + next_prio + prev_state + cpu + tid + "
			   "sample_id) p FROM tp_sched_switch'";

	simulate((struct sim_options){ .seed = 1, .samples = 100000, .file.cpus = 2 });
	assert_text(sift_ok("sql -i perf.dat? %s", sums).out, sift_ok("sql %s", sums).out);
}

TEST(parquet_files_are_those_of_each_recording_alone)
{
	const char *files;

	write_text("bad.data", "no recording");
	assert_number(
		sift("export " MANY " -i bad.data -i %s --strict --format parquet -o all", paths[0]).status,
		3, "exit status");
	for (size_t i = 0; i < COUNT(paths); i++)
		sift_ok("export -i %s " SYMBOLS " --format parquet -o each", paths[i]);
	files = shell("cd each; find . -type f | sort | xargs cksum");
	assert_contains(files, text_of("flat_samples/%s.parquet", id_of(paths[2])));
	assert_text(shell("cd all; find . -type f | sort | xargs cksum"), files);
	assert_refused(sift("export " MANY " --format parquet -o all --recording-id x"), 2,
	               "cannot go with many");
}

static bool profile_holds(const char *path, const char *text)
{
	static char bytes[1 << 16];
	gzFile file = gzopen(path, "r");
	int len = gzread(file, bytes, sizeof bytes);

	gzclose(file);
	return len > 0 && memmem(bytes, len, text, strlen(text));
}

TEST(a_profile_for_pprof_has_all_of_one_event)
{
	record_stacks("r0.data", "101|app|1|main|parse\n");
	record_stacks("r1.data", "101|app|1|main|print\n");
	assert_contains(sift_ok("export --format pprof -i r?.data -i %s -o all.pb.gz", paths[0]).err,
	                "left out fixtures/dwarf.data: its event is cpu-clock");
	require(profile_holds("all.pb.gz", "parse") && profile_holds("all.pb.gz", "print") &&
	                !profile_holds("all.pb.gz", "spin"),
	        "it has other functions");
}

/* Cuts of one recording, so that all have the same binaries. */
static void cut_copies(unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		sift_ok("inject -i fixtures/dwarf.data --time +%ums, -o r%u.data", 10 + 100 * i, i);
}

TEST(binaries_are_loaded_once_and_name_the_same)
{
	const char *report = "report --sort sym,srcline --format csv " SYMBOLS;
	struct result alone, many;

	cut_copies(4);
	alone = sift_ok("%s --jobs 1 --by recording -i r0.data", report);
	for (unsigned jobs = 1; jobs < 4; jobs++) {
		many = sift_ok("%s --jobs %u --by recording -i r?.data", report, jobs);
		for (unsigned i = 0; i < 4; i++) {
			const char *own = sift_ok("%s --by recording -i r%u.data", report, i).out;

			assert_contains(own, "load.c:");
			assert_contains(many.out, strchr(own, '\n') + 1);
		}
	}
	many = sift_ok("%s --jobs 1 -i r?.data", report);
	require(many.allocations < 3 * alone.allocations, "%zu allocations for four, and %zu for one",
	        many.allocations, alone.allocations);
}

TEST(allocations_may_fail)
{
	static const char *const commands[] = {
		"report --sort srcline --symbol-path fixtures/load --time ,+500ms",
		"sql 'SELECT count(*) FROM samples JOIN threads t ON t.id = thread_id'",
		"export --tables tasks --format parquet -o out"
	};

	cut_copies(2);
	for (size_t i = 0; i < COUNT(commands); i++) {
		const char *line = text_of("%s --jobs %zu -i r?.data", commands[i], 1 + i % 2);
		struct result whole = sift_ok("%s", line);

		for (size_t failing = 1; failing <= whole.allocations;
		     failing += 1 + whole.allocations / 50) {
			struct result result = sift_short_of_memory(failing, line);

			if (result.status)
				assert_contains(result.err, "memory");
			else
				assert_text(result.out, whole.out);
		}
	}
}
