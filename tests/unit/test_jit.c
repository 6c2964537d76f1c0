/* The code that a JIT makes: its map file and jitdump, whose they are, and how its functions add up. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

#include "tests/support/named.h"

#define JIT_PID 4200001 /* above any real one, so that /tmp has no map for it */
#define MAP "perf-4200001.map"
#define DUMP "jit-4200001.dump"
#define SECOND INT64_C(1000000000)
#define V8 0xdeadbeef
#define CODE_SIZE 0x80

static const char *names(void)
{
	return script_column("sym", "--symbol-path .");
}

static const char *warning(void)
{
	return script_warning("--symbol-path .");
}

static void write_three_samples(void)
{
	struct writer *w = clock_scene(NULL);

	map_at(w, 1, JIT_PID, 0x1000, 0x1000, "//anon");
	sample_at(w, 2, JIT_PID, 0x100f);
	sample_at(w, 2, JIT_PID, 0x1010);
	sample_at(w, 2, JIT_PID, 0x1030);
	writer_close(w);
}

TEST(a_map_file_need_not_be_clean)
{
	static const char *const forms[] = {
		"1000 8 LazyCompile:*f a.js\n1000 10 LazyCompile:*f a.js\n1010 20 g\n",
		"1000 10 LazyCompile:*f a.js\r\n\r\n1010 20 g\r\n",
		"\357\273\2770x1000 0x10 LazyCompile:*f a.js\n\n0x1010\t0x20\tg\n ",
	};

	write_three_samples();
	assert_contains(script_warning(""), "not found");
	for (size_t i = 0; i < COUNT(forms); i++) {
		test_case("form %zu", i);
		write_text(MAP, forms[i]);
		assert_text(names(), "LazyCompile:*f a.js g null");
		assert_text(warning(), "");
	}
}

TEST(a_bad_line_is_named_and_costs_only_itself)
{
	write_three_samples();
	write_text(MAP, "1000 10 f\n\n1010:20 g\n1030 10 h\n");
	assert_text(names(), "f null h");
	assert_contains(warning(), MAP ": line 3 is not `START SIZE NAME`");
	write_text(MAP, "address size name\n1000 10\n1010 2x g\n");
	assert_text(names(), "null null null");
	assert_contains(warning(), MAP ": line 1 and 2 more are not");
}

TEST(a_line_that_may_be_cut_gives_neither_its_name_nor_the_one_before)
{
	write_three_samples();
	write_text(MAP, "1000 10 f\n1010 20 old\n1010 20 ne");
	assert_text(names(), "f null null");
	assert_contains(warning(), MAP ": line 3 may be cut");
	write_text(MAP, "1000 10 f\n1010 20 g\n1030 1");
	assert_text(names(), "f g null");
	assert_contains(warning(), MAP ": line 3 may be cut");
}

TEST(an_address_that_a_map_file_gives_to_two_functions_has_no_name)
{
	static const char *const cases[][2] = {
		{ "1000 10 freed\n1010 20 g\n1000 10 f\n", "null g null" },
		{ "1010 8 f\n1000 40 g\n", "g null g" },
		{ "1000 40 f\n1001 1 g\n1008 30 f\n", "f f f" },
		{ "1000 40 f\n1001 10 g\n1008 30 f\n", "null null f" },
		{ "1000 10 f\n1008 40 g\n1009 30 g\n", "null g g" },
	};

	write_three_samples();
	for (size_t i = 0; i < COUNT(cases); i++) {
		test_case("case %zu", i);
		write_text(MAP, cases[i][0]);
		assert_text(names(), cases[i][1]);
	}
	assert_contains(warning(), "reused addresses need a jitdump");
}

/* Long functions are kept apart from the others, and those by stretches of 8 KiB. */
TEST(functions_overlap_whatever_their_length)
{
	static const uint64_t addresses[] = { 0x1000, 0x1ff0, 0x2008, 0x2010, 0x5000, 0x7000 };
	struct writer *w = clock_scene(NULL);

	map_at(w, 1, JIT_PID, 0x1000, 0x10000, "//anon");
	for (size_t i = 0; i < COUNT(addresses); i++)
		sample_at(w, 2, JIT_PID, addresses[i]);
	writer_close(w);
	write_text("perf-4200001.map", "5000 10 covered\n2010 4ff0 long\n1ff0 20 astride\n");
	assert_text(script_column("sym", "--symbol-path perf-4200001.map"),
	            "null astride astride long null null");
}

TEST(code_in_a_shared_nameless_file_is_a_jits)
{
	static const struct {
		const char *path;
		uint32_t flags;
		const char *name;
	} cases[] = {
		{ "/memfd:doublemapper (deleted)", MAP_SHARED, "f" },
		{ "/dev/shm/shm-dotnet-7 (deleted)", MAP_SHARED, "f" },
		{ "[anon:v8]", MAP_PRIVATE, "f" },
		{ "/memfd:program (deleted)", MAP_PRIVATE, "null" },
		{ "/opt/library.so (deleted)", MAP_PRIVATE, "null" },
		{ "/opt/library.so", MAP_SHARED, "null" },
	};

	write_text(MAP, "1000 10 f\n");
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct writer *w = clock_scene(NULL);
		struct bytes *b = writer_scratch(w);

		test_case("%s", cases[i].path);
		put_u32(b, JIT_PID);
		put_u32(b, JIT_PID);
		PUT_WORDS(b, 0x1000, 0x1000, 0x5000, 0, 0, 0);
		put_u32(b, PROT_READ | PROT_EXEC);
		put_u32(b, cases[i].flags);
		put_string(b, cases[i].path);
		write_kernel_record(w, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, AT(1, 0, JIT_PID), b);
		sample_at(w, 2, JIT_PID, 0x1004);
		writer_close(w);
		assert_text(names(), cases[i].name);
	}
}

static void put_header(struct bytes *b, uint32_t padding, uint64_t time)
{
	const uint32_t fields[] = { 0x4a695444, 1, 40, 62, padding, JIT_PID };

	for (size_t i = 0; i < COUNT(fields); i++)
		put_u32(b, fields[i]);
	PUT_WORDS(b, time, 0);
}

static void put_jit_record(struct bytes *b, uint32_t type, uint64_t time, size_t size)
{
	put_u32(b, type);
	put_u32(b, 16 + size);
	put_u64(b, time);
}

/* Its time serves as its index. */
static void put_load(struct bytes *b, uint64_t time, uint64_t start, const char *name)
{
	put_jit_record(b, 0, time, 40 + strlen(name) + 1 + CODE_SIZE);
	PUT_WORDS(b, 0, start, start, CODE_SIZE, time);
	put_string(b, name);
	put_zeros(b, CODE_SIZE);
}

static void put_move(struct bytes *b, uint64_t time, uint64_t index, uint64_t to)
{
	put_jit_record(b, 1, time, 48);
	PUT_WORDS(b, 0, to, 0, to, CODE_SIZE, index);
}

/* Lines 42 and 43 of the code at @start. */
static void put_lines(struct bytes *b, uint64_t start, uint64_t first, uint64_t second, const char path[7])
{
	put_jit_record(b, 2, 0, 16 + 2 * (16 + 7));
	PUT_WORDS(b, start, 2);
	for (int i = 0; i < 2; i++) {
		put_u64(b, start + (i ? second : first));
		put_u32(b, 42 + i);
		put_u32(b, 0);
		put_data(b, path, 7);
	}
}

static void save(struct bytes *dump)
{
	write_file(DUMP, dump->at, dump->len);
	bytes_free(dump);
}

/* With a @clock of -1, the samples are on perf's own. */
static struct writer *open_scene(int clock, const struct writer_options *options)
{
	struct writer *w = writer_open("perf.data", options);
	struct event event = clock_event(SAMPLE_USUAL);

	event.attr.use_clockid = clock >= 0;
	event.attr.clockid = clock >= 0 ? clock : 0;
	writer_add_event(w, &event);
	return w;
}

static struct writer *dump_scene(int clock)
{
	struct writer *w = open_scene(clock, NULL);

	map_at(w, 1, JIT_PID, 0x1000, 0x1000, "//anon");
	map_at(w, 1, JIT_PID, 0x9000, 0x1000, "/elsewhere/" DUMP);
	return w;
}

static void write_replaced_code(int clock, bool big_endian)
{
	struct writer *w = dump_scene(clock);
	struct bytes b = { .big_endian = big_endian };

	for (uint64_t time = 50; time < 300; time += 100)
		sample_at(w, time, JIT_PID, 0x1018);
	sample_at(w, 300, JIT_PID, 0x1004);
	sample_at(w, 350, JIT_PID, 0x1804);
	writer_close(w);
	put_header(&b, 0, 0);
	put_load(&b, 100, 0x1000, "first");
	put_lines(&b, 0x1010, 0, 8, "app.js");
	put_load(&b, 200, 0x1010, "second");
	put_move(&b, 300, 200, 0x1800);
	save(&b);
}

TEST(a_jitdump_goes_by_address_and_time)
{
	struct contents dump;

	for (int big_endian = 0; big_endian < 2; big_endian++) {
		write_replaced_code(CLOCK_MONOTONIC, big_endian);
		assert_text(names(), "null first second first second");
	}
	assert_contains(sift_ok("script -F ip,srcline --symbol-path " DUMP).out, "1804\n  app.js:42");
	assert_text(warning(), "");
	script_short_of_memory("--symbol-path " DUMP);
	dump = read_file(DUMP);
	for (size_t len = 0; len < dump.len; len++) {
		write_file(DUMP, dump.at, len);
		sift_ok("script -F ip,sym,srcline --symbol-path " DUMP);
	}
}

TEST(on_another_clock_only_addresses_with_one_function_are_named)
{
	static const int clocks[] = { -1, CLOCK_BOOTTIME };

	for (size_t i = 0; i < COUNT(clocks); i++) {
		write_replaced_code(clocks[i], false);
		assert_text(names(), "null null null first second");
		assert_contains(warning(), "-k mono");
	}
	script_short_of_memory("--symbol-path " DUMP);
}

TEST(code_that_is_listed_twice_needs_no_clock)
{
	struct writer *w = dump_scene(-1);
	struct bytes b = { 0 };

	sample_at(w, 2, JIT_PID, 0x1000);
	writer_close(w);
	put_header(&b, 0, 0);
	put_load(&b, 100, 0x1000, "f");
	put_load(&b, 200, 0x1000, "f");
	save(&b);
	assert_text(names(), "f");
	assert_text(warning(), "");
}

TEST(lines_are_right_whether_or_not_an_elf_header_was_added_to_them)
{
	static const struct {
		const char *writer;
		uint32_t padding;
		uint64_t first, second;
		const char *path, *lines;
	} cases[] = {
		{ "by the specification", 0, 0, 0x50, "app.js", "42 42 43" },
		{ "with a prologue", 0, 0x48, 0x50, "app.js", "- 42 43" },
		{ "V8", V8, 64, 64 + 0x50, "app.js", "42 42 43" },
		{ "V8, with a prologue", V8, 64 + 8, 64 + 0x50, "app.js", "- 42 43" },
		{ "LLVM", 0, 64, 64 + 0x50, "app.js", "42 42 43" },
		{ "V8, with stray memory for a path", V8, 64, 64 + 0x50, "Q\0\0\1\2\3", "42 42 43" },
		{ "another, with that", 0, 0, 0x50, "Q\0\0\1\2\3", "- - -" },
	};
	struct writer *w = dump_scene(CLOCK_MONOTONIC);

	sample_at(w, 200, JIT_PID, 0x1000);
	sample_at(w, 200, JIT_PID, 0x104f);
	sample_at(w, 200, JIT_PID, 0x1050);
	writer_close(w);
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct bytes b = { 0 };

		test_case("%s", cases[i].writer);
		put_header(&b, cases[i].padding, 0);
		put_lines(&b, 0x1000, cases[i].first, cases[i].second, cases[i].path);
		put_load(&b, 100, 0x1000, "JS:*get size app.js:1:13");
		save(&b);
		write_text("out", sift_ok("script -F ip,srcline --symbol-path " DUMP).out);
		assert_text(shell("sed -n '2~2 { s/^ *app.js:\\(4.\\)$/\\1/p; t; s/.*/-/p }' out | xargs"),
		            text_of("%s\n", cases[i].lines));
	}
}

TEST(the_copies_of_a_function_are_one_row)
{
	struct writer *w = dump_scene(CLOCK_MONOTONIC);
	struct bytes b = { 0 };
	struct rows rows;

	for (uint64_t i = 0; i < 4; i++)
		sample_at(w, 500, JIT_PID, 0x1004 + 0x100 * i);
	writer_close(w);
	put_header(&b, 0, 0);
	put_load(&b, 100, 0x1000, "f");
	put_move(&b, 200, 100, 0x1100);
	put_load(&b, 300, 0x1200, "f");
	put_load(&b, 400, 0x1300, "g");
	save(&b);
	rows = sift_rows("report --symbol-path .");
	assert_text(column(rows, "sym"), "\"f\" \"g\"");
	assert_text(column(rows, "samples"), "3 1");
	assert_contains(sift_ok("script -F ip,sym,symoff --symbol-path .").out, "1204 f+0x4");
}

/* Two samples in a lambda, and one in code with no name. */
static void write_run(const char *path, uint32_t pid)
{
	struct writer *w = writer_open(path, NULL);
	struct event event = clock_event(SAMPLE_USUAL);

	writer_add_event(w, &event);
	write_comm(w, AT(0, 0, pid), "java");
	map_at(w, 1, pid, 0x1000, 0x1000, "//anon");
	sample_at(w, 2, pid, 0x1000);
	sample_at(w, 2, pid, 0x1000);
	sample_at(w, 2, pid, 0x1800);
	writer_close(w);
	write_text(text_of("perf-%u.map", pid), text_of("1000 10 Main$$Lambda$1/0x%016x.run\n", pid));
}

TEST(runs_are_compared_whatever_their_pids_and_addresses)
{
	struct rows rows;

	write_run("old.data", JIT_PID);
	write_run("new.data", JIT_PID + 1);
	rows = sift_rows("diff old.data new.data --symbol-path .");
	assert_text(column(rows, "delta"), "0 0");
	assert_row(rows, "sym=\"Main$$Lambda$1.run\" dso=\"[JIT]\" samples=2");
	assert_fields(only_row(sift_rows("diff old.data new.data --symbol-path . -s dso")), "delta=0");
	assert_text(sift_ok("flamegraph -i new.data --diff old.data --symbol-path .").out,
	            "java;Main$$Lambda$1.run 2 2\njava;[JIT] 1 1\n");
}

TEST(by_symbol_alone_a_renamed_binary_is_matched)
{
	static const char *const programs[] = { "before", "after" };

	for (size_t i = 0; i < COUNT(programs); i++) {
		struct writer *w = clock_scene(NULL);

		shell("cp fixtures/load %s", programs[i]);
		map_at(w, 1, 101, 0, 1 << 20, text_of("/opt/%s", programs[i]));
		sample_at(w, 2, 101, strtoull(shell("nm fixtures/load | grep ' main$'"), NULL, 16));
		writer_close(w);
		shell("mv perf.data %s.data", programs[i]);
	}
	assert_fields(only_row(sift_rows("diff before.data after.data --symbol-path . -s sym")),
	              "sym=\"main\" dso=null delta=0");
	assert_text(column(sift_rows("diff before.data after.data --symbol-path ."), "delta"), "-100 100");
}

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

static void set_date(const char *path, int64_t date)
{
	struct timespec time = { date / SECOND, date % SECOND };

	require(!utimensat(AT_FDCWD, path, (struct timespec[]){ time, time }, 0), "cannot date %s", path);
}

struct history {
	bool elsewhere, attached;
	int64_t began, ended; /* the recording; and unless it was attached, the process began with it */
	int64_t written;      /* the jitdump, which lies where the process mapped it */
	uint64_t header_time;
};

static const char *name_after(struct history history)
{
	struct writer *w = open_scene(CLOCK_MONOTONIC, &(struct writer_options){ .epoch_ns = history.began });
	struct bytes b = { 0 };
	struct utsname host;

	put_header(&b, 0, history.header_time);
	put_load(&b, 1, 0x1000, "f");
	save(&b);
	uname(&host);
	put_feature_text(writer_add_feature(w, FEATURE_HOSTNAME),
	                 history.elsewhere ? "another" : host.nodename);
	put_feature_text(writer_add_feature(w, FEATURE_OSRELEASE), host.release);
	if (!history.attached)
		write_exec(w, AT(1, 0, JIT_PID), "node");
	map_at(w, 2, JIT_PID, 0x1000, 0x1000, "//anon");
	map_at(w, 2, JIT_PID, 0x9000, 0x1000, keep(realpath(DUMP, NULL)));
	sample_at(w, 3, JIT_PID, 0x1000);
	writer_close(w);
	set_date("perf.data", history.ended);
	set_date(DUMP, history.written);
	assert_text(names(), "f");
	return script_column("sym", "");
}

TEST(a_file_that_was_not_supplied_must_be_from_the_life_of_the_process)
{
	const int64_t t = now() - 3 * SECOND, half = SECOND / 2, long_ago = SECOND * SECOND;

	assert_text(name_after((struct history){ .began = t, t + SECOND, t + half }), "f");
	test_case("an earlier process");
	assert_text(name_after((struct history){ .began = t, t + SECOND, t - 2 * SECOND }), "null");
	assert_contains(script_warning(""), "may be another process's");
	test_case("a later process");
	assert_text(name_after((struct history){ .began = t, t + SECOND, t + 2 * SECOND }), "null");
	assert_text(name_after((struct history){ .attached = true, t, t + SECOND, t + 2 * SECOND }), "null");
	test_case("a copy of a recording of an earlier boot");
	assert_text(name_after((struct history){ .attached = true, long_ago, t + SECOND, t }), "null");
	assert_text(name_after((struct history){ .began = long_ago, t, long_ago + SECOND }), "f");
	test_case("a file of an earlier boot");
	assert_text(name_after((struct history){ .attached = true, t, t + SECOND, long_ago }), "null");
	test_case("another machine");
	assert_text(name_after((struct history){ .elsewhere = true, .began = t, t + SECOND, t + half }),
	            "null");
}

TEST(a_jitdump_that_was_begun_as_it_was_mapped_is_the_one)
{
	struct history history = { .elsewhere = true, .began = SECOND, SECOND, now(), .header_time = 1000 };

	assert_text(name_after(history), "f");
	history.header_time = SECOND;
	assert_text(name_after(history), "null");
}
