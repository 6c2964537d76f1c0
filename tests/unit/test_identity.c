/* Which file a mapping is of, and what to do when names or callers are missing. */
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "tests/support/named.h"

#define ID "0123456789abcdef0123456789abcdef01234567"
#define OTHER_ID "ff23456789abcdef0123456789abcdef01234567"
#define BASE UINT64_C(0x7f0000000000)
#define HUGE UINT64_C(0x200000)
/* No process has it. */
#define PID 4200001

/* Makes @file, whose addresses are its offsets. Its function @name is local, and has 8 MB if @is_large. */
static void build(const char *file, const char *name, const char *id, bool is_large)
{
	write_text("app.s", text_of(".text\n.type %s, %%function\n%s: .skip %d\n.size %s, . - %s\n", name,
	                            name, is_large ? 8 << 20 : 2048, name, name));
	shell("gcc -shared -nostdlib -Wl,-z,noseparate-code,--build-id=%s%s app.s -o %s", id ? "0x" : "none",
	      id ? id : "", file);
}

static const char *here(const char *file)
{
	char folder[PATH_MAX];

	return text_of("%s/%s", realpath(".", folder), file);
}

static uint64_t inode_of(const char *file)
{
	struct stat status;

	assert_int_equal(stat(file, &status), 0);
	return status.st_ino;
}

/* Maps and samples @len bytes of @path, as /proc lists them, with the build id @hex or else @inode. */
static void run(struct writer *w, uint32_t pid, const char *path, uint64_t len, const char *hex,
                uint64_t inode)
{
	struct bytes *b = writer_scratch(w);

	put_u32(b, pid);
	put_u32(b, pid);
	put_u64(b, BASE);
	put_u64(b, len);
	put_u64(b, 0);
	if (hex) {
		put_u32(b, 0x14141414);
		for (const char *pair = hex; *pair; pair += 2)
			put_u8(b, strtoul(text_of("%.2s", pair), NULL, 16));
	} else {
		put_u64(b, 0);
		put_u64(b, inode);
		put_u64(b, 0);
	}
	put_u32(b, PROT_READ | PROT_EXEC);
	put_u32(b, MAP_PRIVATE);
	put_chars(b, path, (strlen(path) + 8) / 8 * 8);
	write_kernel_record(w, PERF_RECORD_MMAP2,
	                    PERF_RECORD_MISC_USER | (hex ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0), AT(0, 0, pid),
	                    b);
	sample_at(w, pid, pid, BASE + 0x800);
}

static size_t count_binaries(const char *options)
{
	return number(only_row(sift_rows("sql %s 'SELECT count(*) AS n FROM dsos WHERE id'", options)), "n");
}

TEST(a_file_of_the_same_path_on_another_machine_gives_no_names)
{
	struct writer *w = clock_scene(NULL);

	build("app.so", "hot", ID, false);
	run(w, PID, here("app.so"), 0x1000, NULL, inode_of("app.so"));
	writer_close(w);
	assert_text(script_column("sym", ""), "null");
	assert_contains(script_warning(""), "app.so (100.0%, recorded on another machine, with no build id)");
	assert_text(script_column("sym", "--symfs /"), "hot");
	assert_text(script_column("sym", "--symbol-path app.so"), "hot");
}

TEST(at_home_the_inode_and_the_size_must_agree)
{
	static const struct {
		uint64_t len, inode_error;
		const char *name;
	} cases[] = { { 0x1000, 0, "hot" }, { 0x1000, 1, "null" }, { 0x101000, 0, "null" } };

	build("app.so", "hot", NULL, false);
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct writer *w = clock_scene(&(struct writer_options){ .at_home = true });

		test_case("case %zu", i);
		run(w, PID, here("app.so"), cases[i].len, NULL, inode_of("app.so") + cases[i].inode_error);
		writer_close(w);
		assert_text(script_column("sym", ""), cases[i].name);
		assert_text(script_column("sym", "--symfs /"), "hot");
	}
}

TEST(of_two_supplied_files_the_one_that_fits_is_taken)
{
	struct writer *w = clock_scene(NULL);

	shell("mkdir a b");
	build("a/app.so", "small", NULL, false);
	build("b/app.so", "large", NULL, true);
	run(w, PID, "/opt/app.so", 4 * HUGE + 0x1000, NULL, 7);
	writer_close(w);
	assert_text(script_column("sym", "--symbol-path ."), "large");
}

TEST(a_debug_file_must_have_the_checksum_in_the_link)
{
	struct writer *w = clock_scene(NULL);

	shell("mkdir opt whole");
	build("whole/app.so", "hot", NULL, false);
	build("stale.so", "never_ran", NULL, false);
	shell("objcopy --only-keep-debug whole/app.so opt/app.debug && "
	      "objcopy -S --add-gnu-debuglink=opt/app.debug whole/app.so opt/app.so");
	run(w, PID, "/opt/app.so", 0x1000, NULL, 7);
	writer_close(w);
	assert_text(script_column("sym", "--symfs ."), "hot");
	shell("objcopy --only-keep-debug stale.so opt/app.debug");
	assert_text(script_column("sym", "--symfs ."), "null");
	assert_text(script_column("sym", "--symbol-path opt"), "null");
	assert_contains(script_warning("--symfs ."), "its debug file is of another build");
	assert_text(script_column("sym", "--symbol-path opt --symbol-path whole"), "hot");
}

TEST(mappings_with_a_build_id_and_with_an_inode_are_of_one_binary)
{
	build("renamed", "hot", ID, false);
	shell("cp renamed app.so");
	for (int is_listed = 0; is_listed < 2; is_listed++) {
		for (int id_first = 0; id_first < 2; id_first++) {
			/* Until an id has come, only its name can lead to the file. */
			const char *options =
				is_listed || id_first ? "--symbol-path renamed" : "--symbol-path app.so";
			struct writer *w = clock_scene(NULL);

			test_case("listed %d, id first %d", is_listed, id_first);
			if (is_listed)
				list_build_id(w, "/opt/app.so", ID);
			run(w, PID, "/opt/app.so", 0x1000, id_first ? ID : NULL, 7);
			run(w, PID + 1, "/opt/app.so", 0x1000, id_first ? NULL : ID, 7);
			writer_close(w);
			assert_text(script_column("sym", options), "hot hot");
			assert_int_equal(count_binaries(options), 1);
			assert_int_equal(count_binaries(""), 1);
		}
	}
	script_short_of_memory("--symbol-path renamed");
}

TEST(another_build_at_the_same_path_stays_apart)
{
	struct writer *w = clock_scene(NULL);

	build("first", "first", ID, false);
	build("second", "second", OTHER_ID, false);
	run(w, PID, "/opt/app.so", 0x1000, ID, 0);
	run(w, PID + 1, "/opt/app.so", 0x2000, NULL, 7);
	run(w, PID + 2, "/opt/app.so", 0x1000, OTHER_ID, 0);
	run(w, PID + 3, "/opt/app.so", 0x1000, NULL, 8);
	writer_close(w);
	assert_text(script_column("sym", "--symbol-path ."), "first null second null");
}

TEST(a_deleted_file_is_found_by_its_build_id)
{
	struct writer *w = clock_scene(&(struct writer_options){ .at_home = true });

	build("app.so", "hot", ID, false);
	run(w, PID, here("app.so (deleted)"), 0x1000, ID, 0);
	run(w, PID + 1, here("app.so"), 0x1000, ID, 0);
	run(w, PID + 2, here("app.so (deleted)"), 0x1000, OTHER_ID, 0);
	run(w, PID + 3, here("app.so (deleted)"), 0x1000, NULL, 0);
	writer_close(w);
	assert_text(script_column("sym", ""), "hot hot null null");
	assert_row(sift_rows("report -s dso,sym"), "sym=\"hot\" samples=2");
}

struct piece {
	uint64_t start, end; /* from BASE */
	const char *path;
};

/* The name at BASE + HUGE after these mappings, up to a NULL path. Time 0 is for a running process. */
static const char *name_after(uint64_t time, const struct piece *pieces)
{
	struct writer *w = clock_scene(NULL);

	for (; pieces->path; pieces++) {
		if (!strcmp(pieces->path, "exec"))
			write_exec(w, AT(time, 0, PID), "next");
		else
			write_mmap2(w, AT(time, 0, PID),
			            &(struct mapping){ BASE + pieces->start, pieces->end - pieces->start,
			                               pieces->start, pieces->path });
	}
	sample_at(w, 9, PID, BASE + HUGE);
	writer_close(w);
	return script_column("sym", "--symbol-path app.so");
}

#define NAME_AFTER(time, ...) name_after(time, (const struct piece[]){ __VA_ARGS__, { 0 } })

TEST(text_that_moved_to_huge_pages_keeps_its_names)
{
	const struct piece text = { 0x1000, 4 * HUGE + 0x1000, "/app.so" },
			   program = { 9 * HUGE, 10 * HUGE, "/main" };
	const struct piece head = { 0x1000, HUGE, "/app.so" }, tail = { 4 * HUGE, text.end, "/app.so" };
	const struct piece inner = { HUGE, 4 * HUGE, "//anon" }, part = { HUGE, 2 * HUGE, "//anon" };
	const struct piece small = { HUGE, HUGE + 0x1000, "//anon" }, exec = { 0, 0, "exec" };

	build("app.so", "hot", NULL, true);
	assert_text(NAME_AFTER(1, text, inner), "hot");
	assert_text(NAME_AFTER(1, text, part), "hot");
	assert_text(NAME_AFTER(1, text, small), "hot");
	assert_text(NAME_AFTER(1, text, { 0, 5 * HUGE, "/anon_hugepage (deleted)" }), "hot");
	assert_text(NAME_AFTER(1, program, text, inner), "hot");
	assert_text(NAME_AFTER(0, head, inner, tail), "hot");
	assert_text(NAME_AFTER(0, inner, tail), "hot");
	/* These may be a JIT's, in the place of an unloaded library or of the program before an exec. */
	assert_text(NAME_AFTER(1, program, text, part), "null");
	assert_text(NAME_AFTER(1, program, text, small), "null");
	assert_text(NAME_AFTER(1, text, exec, program, part), "null");
	assert_text(NAME_AFTER(0, program, head, inner), "null");
}

/* What `report` says of 100 stacks, of which @broken have no caller, when recorded with @words. */
static const char *advice_on_stacks(unsigned broken, const char *const *words)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .words = words });
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN);
	const char *said;

	writer_add_event(w, &event);
	map_at(w, 1, PID, BASE, 0x1000, "/absent");
	for (unsigned i = 0; i < 100; i++) {
		uint64_t chain[] = { PERF_CONTEXT_USER, BASE, i < broken ? 0x1234 : BASE + 8 };

		write_sample(w, 0, AT(2, 0, PID),
		             &(struct sample){ .ip = BASE, .period = 1, .chain = chain, .depth = 3 });
	}
	writer_close(w);
	said = strstr(sift_ok("report").err, "about ");
	return said ? said : "";
}

#define ADVICE(broken, ...) advice_on_stacks(broken, (const char *[]){ __VA_ARGS__, NULL })

TEST(mostly_broken_stacks_get_the_recorded_command_with_dwarf)
{
	assert_text(ADVICE(50, "-g"), "");
	assert_text(ADVICE(90, "--call-graph", "dwarf,512"), "");
	assert_contains(ADVICE(90, "-g"), "about 90% of the user stacks");
	assert_contains(ADVICE(90, "-g", "cc", "-g", "it's.c"),
	                " --call-graph dwarf cc -g 'it'\\''s.c' -e cpu-clock\n");
	assert_contains(ADVICE(90, "-ag", "true"), " -ag --call-graph dwarf true -e cpu-clock\n");
	assert_contains(ADVICE(90, "-a", "--call-graph", "fp", "true"),
	                " -a --call-graph dwarf true -e cpu-clock\n");
	assert_contains(ADVICE(90, "--", "cc", "-g"), "with: perfsift record --call-graph dwarf COMMAND\n");
}

TEST(the_warning_lists_the_binaries_that_matter_line_by_line)
{
	static const unsigned samples[] = { 500, 300, 150, 46, 2, 1, 1 };
	struct writer *w = clock_scene(NULL);

	for (size_t i = 0; i < COUNT(samples); i++) {
		map_at(w, 1, PID, BASE + i * HUGE, 0x1000, text_of("/absent/%zu", i));
		for (unsigned n = 0; n < samples[i]; n++)
			sample_at(w, 2, PID, BASE + i * HUGE);
	}
	writer_close(w);
	assert_text(sift_ok("report").err,
	            "perfsift: warning: perf.data: symbols are missing for 100.0% of the samples:\n"
	            "perfsift:   /absent/0 (50.0%, not found)\n"
	            "perfsift:   /absent/1 (30.0%, not found)\n"
	            "perfsift:   /absent/2 (15.0%, not found)\n"
	            "perfsift:   /absent/3 (4.6%, not found)\n"
	            "perfsift:   and 3 more\n"
	            "perfsift:   supply binaries with --symbol-path, --symfs or DEBUGINFOD_URLS\n");
}
