/* Packing archives. The right answer is what the analysis gave while the files were in their places. */
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/named.h"
#include "tools/program.h"

#define ID "0123456789abcdef0123456789abcdef01234567"
#define BASE 0x7f0000000000
#define MODULE 0xffffffffc0001000
#define JIT_PID 4200001
#define PACK "archive --symfs root --kallsyms kallsyms"

static void build(const char *path, const char *flags)
{
	write_text("app.c", "volatile int counter;\n"
	                    "static __attribute__((noinline)) void inner(void) { counter++; }\n"
	                    "void outer(void) { inner(); counter++; }\n");
	shell("gcc -g -O1 -fPIC -shared -nostdlib -fdebug-prefix-map=$PWD=/src -Wl,-z,noseparate-code %s "
	      "app.c "
	      "-o app.so && install -D app.so %s",
	      flags, path);
}

static uint64_t address_of(const char *name)
{
	return BASE + strtoull(shell("nm app.so | grep ' %s$'", name), NULL, 16);
}

static void write_jitdump(const char *path)
{
	struct bytes b = { 0 };

	put_u32(&b, 0x4a695444);
	put_u32(&b, 1);
	put_u32(&b, 40);
	put_zeros(&b, 28);
	put_u32(&b, 0);
	put_u32(&b, 56 + sizeof "from_dump" + 0x10);
	PUT_WORDS(&b, 1, 0, 0x1010, 0x1010, 0x10, 1);
	put_string(&b, "from_dump");
	put_zeros(&b, 0x10);
	write_file(path, keep(b.at), b.len);
}

/* A stripped library with its debug file, the kernel, a module and a JIT, all under root/. */
static void stage_everything(void)
{
	struct writer *w = clock_scene(NULL);

	build("root/opt/app.so", "-Wl,--build-id=0x" ID);
	shell("mkdir -p root/tmp root/usr/lib/debug/opt && cp app.so root/opt/unused.so && strip "
	      "root/opt/app.so && "
	      "objcopy --only-keep-debug app.so root/usr/lib/debug/opt/app.so.debug");
	write_text("kallsyms",
	           "ffffffff81000000 T _text\nffffffff81000200 T schedule\nffffffff81000300 T _etext\n"
	           "ffffffffc0001000 t hda_poll\t[snd_hda]\n");
	write_text("root/tmp/perf-4200001.map", "1000 10 from_map\n");
	write_jitdump("root/tmp/jit-4200001.dump");
	list_build_id(w, "/opt/app.so", ID);
	map_kernel(w, KERNEL_START, KERNEL_START);
	map_at(w, 0, 0, MODULE, 0x1000, "/lib/modules/snd-hda.ko");
	map_at(w, 1, 101, BASE, 0x1000, "/opt/app.so");
	map_at(w, 1, 101, BASE + 0x100000, 0x1000, "/opt/unused.so");
	map_at(w, 1, JIT_PID, 0x1000, 0x1000, "//anon");
	map_at(w, 1, JIT_PID, 0x9000, 0x1000, "/tmp/jit-4200001.dump");
	sample_at(w, 2, 101, address_of("outer"));
	sample_at(w, 3, 101, address_of("inner"));
	sample_at(w, 4, 101, KERNEL_START + 0x200);
	sample_at(w, 5, 101, MODULE + 8);
	sample_at(w, 6, JIT_PID, 0x1000);
	sample_at(w, 7, JIT_PID, 0x1010);
	writer_close(w);
}

static struct result pack(size_t failing, const char *line)
{
	struct result result;

	use_program(sift_recorder_main);
	result = sift_short_of_memory(failing, line);
	use_program(sift_main);
	return result;
}

static const char *pack_ok(const char *line)
{
	struct result result = pack(0, line);

	assert_number(result.status, 0, "exit status");
	return result.err;
}

static const char *members(void)
{
	return shell("tar tf perf.data.symbols.tar | sed 's,.*/,,' | xargs");
}

TEST(an_archive_gives_the_same_results_as_the_files)
{
	const char *line = "script -F ip,sym,dso,srcline", *expected;
	struct stat status;

	stage_everything();
	expected = sift_ok("%s --symfs root --kallsyms kallsyms", line).out;
	assert_contains(
		pack_ok(PACK),
		"perfsift: packed 5 files in 0.0 MB; keep perf.data.symbols.tar beside the recording");
	shell("rm -r root kallsyms app.so");
	assert_text(script_column("sym", "--symbol-path perf.data.symbols.tar"),
	            "outer inner schedule hda_poll from_map from_dump");
	assert_text(sift_ok("%s --symbol-path perf.data.symbols.tar", line).out, expected);
	assert_text(members(),
	            "index 1-kernel.kallsyms.zst 2-app.so.zst 3-app.so.debug.zst 4-perf-4200001.map.zst "
	            "5-perf-4200001.map.dump.zst\n");
	require(!stat("perf.data.symbols.tar", &status) && (status.st_mode & 0777) == 0600,
	        "it is not private");
}

#define NAMES "outer inner schedule hda_poll from_map from_dump"
#define NO_NAMES "null null null null null null"

static void pack_and_remove_the_files(void)
{
	stage_everything();
	pack_ok(PACK);
	shell("rm -r root kallsyms app.so app.c");
}

/* It has the same ids, host and pid, as after a reboot. Its JIT left no map. */
static void write_stranger(void)
{
	struct writer *w = clock_scene(NULL);

	map_at(w, 1, JIT_PID, 0x1000, 0x1000, "//anon");
	sample_at(w, 2, JIT_PID, 0x1000);
	writer_close(w);
}

TEST(an_archive_is_found_beside_its_recording_whatever_their_names)
{
	pack_and_remove_the_files();
	assert_text(script_column("sym", ""), NAMES);
	assert_text(script_warning(""), "");
	assert_contains(sift_ok("report").out, "from_map");
	assert_contains(sift_ok("sql 'SELECT name FROM symbols'").out, "hda_poll");
	script_short_of_memory("");
	shell("mkdir kept && mv perf.data* kept && mv kept/perf.data kept/monday && ln -s kept/monday "
	      "latest");
	assert_text(script_column("sym", "-i kept/monday"), NAMES);
	assert_text(script_column("sym", "-i latest"), NAMES);
}

TEST(an_archive_of_another_recording_is_neither_used_nor_destroyed)
{
	pack_and_remove_the_files();
	shell("mv perf.data first.data && cp perf.data.symbols.tar saved");
	write_stranger();
	assert_text(script_column("sym", ""), "null");
	assert_contains(pack_ok("archive"), "perf.data.1.symbols.tar");
	assert_text(members(), "index\n");
	assert_text(script_column("sym", "-i first.data"), NAMES);
	shell("cmp saved perf.data.1.symbols.tar && cp saved named.tar");
	pack_ok("archive -o named.tar");
	shell("cmp saved named.tar.1.symbols.tar");
}

TEST(packing_again_keeps_every_member)
{
	const char *names;

	pack_and_remove_the_files();
	shell("cp perf.data.symbols.tar first.tar");
	assert_text(pack_ok("archive -o first.tar"),
	            "perfsift: packed 5 files in 0.0 MB; to use it, add --symbol-path first.tar\n");
	shell("cmp first.tar perf.data.symbols.tar");
	build("root/opt/app.so", "-Douter=rebuilt");
	shell("mkdir root/tmp && echo '1000 10 same_pid' >root/tmp/perf-4200001.map");
	pack_ok("archive --symfs root");
	shell("cmp first.tar perf.data.symbols.tar");

	write_text("root/tmp/perf-4200001.map", "1000 10 from_map\n2000 10 later\n");
	pack_ok("archive --symfs root");
	names = members();
	assert_contains(names, " 4-perf-4200001.map.zst 5-perf-4200001.map.zst");
	pack_ok("archive --symfs root");
	assert_text(members(), names);
	assert_text(script_column("sym", ""), NAMES);
}

TEST(packing_again_without_memory_loses_nothing)
{
	size_t allocations;

	pack_and_remove_the_files();
	shell("cp perf.data.symbols.tar first.tar");
	allocations = pack(0, "archive --jobs 1").allocations;
	for (size_t failing = 1; failing <= allocations; failing++) {
		test_case("allocation %zu of %zu fails", failing, allocations);
		pack(failing, "archive --jobs 1");
		shell("cmp first.tar perf.data.symbols.tar");
	}
}

TEST(a_damaged_archive_stops_no_analysis_and_is_kept)
{
	pack_and_remove_the_files();
	shell("truncate -s -2000 perf.data.symbols.tar && cp perf.data.symbols.tar saved");
	assert_text(script_column("sym", ""), NO_NAMES);
	assert_contains(script_warning(""), "damaged in the archive");
	pack_ok("archive");
	shell("cmp saved perf.data.1.symbols.tar");
}

TEST(damage_to_the_index_beside_a_recording_gives_no_other_name)
{
	struct contents bytes;

	pack_and_remove_the_files();
	bytes = read_file("perf.data.symbols.tar");
	for (char *at = bytes.at + 512; strncmp(at, "kallsyms\t", 9) != 0; at++) {
		test_case("byte %td", at - bytes.at);
		*at ^= 1;
		write_file("perf.data.symbols.tar", bytes.at, bytes.len);
		*at ^= 1;
		assert_text(script_column("sym", ""), NO_NAMES);
	}
}

TEST(an_archive_of_the_first_release_is_found_and_carried_over)
{
	shell("cp fixtures/archive-1/perf.data . && cp fixtures/archive-1/symbols.tar perf.data.symbols.tar");
	assert_text(script_column("sym", ""), NAMES);
	pack_ok("archive");
	assert_text(script_column("sym", ""), NAMES);
	assert_text(shell("echo *.tar"), "perf.data.symbols.tar\n");
}

TEST(a_want_of_memory_leaves_no_archive_or_a_whole_one)
{
	size_t allocations;

	stage_everything();
	allocations = pack(0, PACK " --jobs 1 -o whole.tar").allocations;
	for (size_t failing = 1; failing <= allocations; failing++) {
		struct result result = pack(failing, PACK " --jobs 1 -o new.tar");

		test_case("allocation %zu of %zu fails", failing, allocations);
		if (result.status) {
			assert_contains(result.err, "memory");
			require(access("new.tar", F_OK), "it left an archive");
		} else {
			shell("cmp whole.tar new.tar && rm new.tar");
		}
	}
}

TEST(what_is_missing_is_named_and_a_link_is_no_jit_file)
{
	stage_everything();
	shell("rm -r root/usr root/opt root/tmp/* && ln -s $PWD/app.c root/tmp/perf-4200001.map");
	assert_contains(
		pack_ok("archive --symfs root"),
		"not in the archive: [kernel.kallsyms], [snd_hda], /opt/app.so, /tmp/perf-4200001.map;");
	assert_text(members(), "index\n");
	assert_text(script_column("sym", "--symbol-path perf.data.symbols.tar"),
	            "null null null null null null");
}

TEST(a_failure_harms_nothing)
{
	stage_everything();
	assert_refused(pack(0, PACK " -o perf.data"), 2, "is an input");
	assert_refused(pack(0, PACK " -o absent/new.tar"), 1, "cannot write absent/new.tar");
	assert_refused(pack(0, PACK " -o /dev/full"), 1, "No space left");
	assert_refused(pack(0, PACK " -i absent"), 1, "absent");
	assert_text(list_folder("."), "app.c app.so fixtures kallsyms perf.data root shell.out tmp");
}

/* It seems to have been recorded on this machine, and has no build ids. */
static struct writer *scene_at_home(uint64_t sample_type)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .at_home = true });
	struct event event = clock_event(sample_type);

	writer_add_event(w, &event);
	return w;
}

TEST(without_build_ids_files_go_by_their_whole_paths)
{
	struct writer *w = scene_at_home(SAMPLE_USUAL);

	build("root/a/app.so", "-Wl,--build-id=none -Douter=first");
	build("root/b\\ \\$\\(/app.so", "-Wl,--build-id=none -Douter=other");
	map_at(w, 1, JIT_PID, BASE, 0x1000, "/a/app.so");
	map_at(w, 1, JIT_PID + 1, BASE, 0x1000, "/b $(/app.so");
	sample_at(w, 2, JIT_PID, address_of("other"));
	sample_at(w, 3, JIT_PID + 1, address_of("other"));
	writer_close(w);
	pack_ok("archive --symfs root");
	assert_text(script_column("sym", "--symbol-path perf.data.symbols.tar"), "first other");
}

TEST(a_rebuilt_file_without_a_build_id_is_neither_used_nor_packed)
{
	struct writer *w = scene_at_home(SAMPLE_USUAL);
	char path[PATH_MAX];

	build("root/app.so", "");
	map_at(w, 1, JIT_PID, BASE, 0x1000, realpath("root/app.so", path));
	sample_at(w, 2, JIT_PID, address_of("outer"));
	writer_close(w);
	pack_ok("archive -o kept.tar");
	build("root/app.so", "-Douter=never_ran");
	assert_text(script_column("sym", ""), "null");
	assert_contains(script_warning(""), "the file has changed");
	assert_contains(pack_ok("archive -o new.tar"), "not in the archive");
	pack_ok("archive -o kept.tar");
	assert_text(script_column("sym", "--symbol-path kept.tar"), "outer");
}

TEST(the_file_of_a_split_unit_is_an_input)
{
	struct writer *w = clock_scene(NULL);

	build("unused", "");
	shell("gcc -g -gsplit-dwarf -fPIC -c app.c && gcc -shared -nostdlib -Wl,-z,noseparate-code app.o -o "
	      "app.so");
	map_at(w, 1, 101, BASE, 0x1000, "/app.so");
	sample_at(w, 2, 101, address_of("outer"));
	writer_close(w);
	assert_contains(sift("script -F ip,srcline --symfs . -o app.dwo").err, "app.dwo is an input");
}

TEST(a_file_is_not_guessed_on_another_machine)
{
	struct writer *w = clock_scene(NULL);
	char path[PATH_MAX];

	build("root/app.so", "");
	map_at(w, 1, 101, BASE, 0x1000, realpath("root/app.so", path));
	sample_at(w, 2, 101, address_of("outer"));
	writer_close(w);
	assert_contains(pack_ok("archive"), "/app.so; this is not the machine that recorded");
	assert_text(members(), "index\n");
	pack_ok("archive --symbol-path root");
	assert_text(script_column("sym", ""), "outer");
}

TEST(callers_are_packed_and_copies_only_once)
{
	struct writer *w = scene_at_home(SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN);
	uint64_t chain[3] = { PERF_CONTEXT_USER };

	build("root/leaf.so", "");
	shell("cp app.so root/caller.so && cp app.so root/idle.so");
	chain[1] = address_of("inner");
	chain[2] = address_of("outer") + 0x10004;
	map_at(w, 1, JIT_PID, BASE, 0x1000, "/leaf.so");
	map_at(w, 1, JIT_PID, BASE + 0x10000, 0x1000, "/caller.so");
	map_at(w, 1, JIT_PID, BASE + 0x20000, 0x1000, "/idle.so");
	write_fork(w, AT(2, 0, JIT_PID), JIT_PID + 1, JIT_PID + 1);
	write_sample(w, 0, AT(3, 0, JIT_PID + 1),
	             &(struct sample){ .ip = chain[1], .chain = chain, .depth = 3 });
	writer_close(w);
	pack_ok("archive --symfs root");
	assert_text(members(), "index 1-leaf.so.zst\n");
	assert_text(shell("tar xOf perf.data.symbols.tar perfsift-archive/index | cut -sf4 | xargs"),
	            "/leaf.so /caller.so\n");
}

TEST(a_module_is_found_by_its_name)
{
	struct writer *w = clock_scene(NULL);

	build("unused", "");
	shell("gcc -O1 -c app.c && ld -r --build-id=0x" ID " app.o -o app.so && M=root/lib/modules/6.1.0 && "
	      "mkdir -p $M/sound && zstd -q app.so -o $M/sound/snd-hda.ko.zst && "
	      "printf 'snd.ko:\\nsound/snd-hda.ko.zst: snd.ko\\n' >$M/modules.dep");
	list_build_id(w, "[snd_hda]", ID);
	map_at(w, 0, 0, MODULE, 0x1000, "[snd_hda]");
	sample_at(w, 1, 101, MODULE + address_of("outer") - BASE);
	writer_close(w);
	pack_ok("archive --symfs root");
	assert_text(script_column("sym", "--symbol-path perf.data.symbols.tar"), "outer");
}

TEST(vmlinux_is_packed_with_the_debug_file_that_it_shares)
{
	struct writer *w = clock_scene(NULL);

	build("root/usr/lib/debug/.dwz/common", "-Wl,--build-id=0x41424344");
	build("unused", "-Wl,--build-id=0x" ID " -Wl,--defsym=_text=0");
	shell("mkdir root/boot && printf '../common\\0ABCD' >link && "
	      "objcopy --add-section .gnu_debugaltlink=link app.so root/boot/vmlinux-6.1.0");
	list_build_id(w, "[kernel.kallsyms]", ID);
	map_kernel(w, KERNEL_START, KERNEL_START);
	sample_at(w, 1, 101, KERNEL_START + address_of("inner") - BASE);
	writer_close(w);
	pack_ok("archive --symfs root");
	assert_text(members(), "index 1-kernel.kallsyms.zst 2-shared.debug.zst\n");
	assert_text(script_column("sym", "--symbol-path perf.data.symbols.tar"), "inner");
}

TEST(a_real_recording_unwinds_from_its_archive)
{
	const char *files = "--symbol-path fixtures/load --kallsyms fixtures/kallsyms.zst";

	pack_ok(text_of("archive -i - -o dwarf.tar %s < fixtures/dwarf.data", files));
	assert_text(
		sift_ok("script -i fixtures/dwarf.data --no-inline --symfs tmp --symbol-path dwarf.tar").out,
		sift_ok("script -i fixtures/dwarf.data --no-inline %s", files).out);
}
