/* What is mapped where, at each moment: in processes, in the kernel, and in the code that a JIT makes. */
#include "decode/symbols/space.h"
#include "tests/support/named.h"

#define MODULE UINT64_C(0xffffffffc0010000)
#define JIT_PID 4200001 /* above any real one, so that /tmp has no map for it */

static const char kallsyms[] = "0000000000000000 A fixed_percpu_data\n"
			       "ffffffff81000000 T _text\n"
			       "ffffffff81000000 T startup_64\n"
			       "ffffffff81000100 t idle\n"
			       "ffffffff81000180 r constant\n"
			       "ffffffff81000200 T schedule\n"
			       "ffffffff83000000 T start_kernel\n"
			       "ffffffffc0010080 t hda_poll\t[snd_hda]\n"
			       "ffffffffc0010000 T hda_probe\t[snd_hda]\n";

TEST(a_mapping_replaces_only_what_it_covers)
{
	struct writer *w = clock_scene(NULL);

	map_at(w, 1, 101, 0x1000, 0x3000, "/a");
	sample_at(w, 2, 101, 0x2000);
	map_at(w, 3, 101, 0x2000, 0x1000, "/b");
	for (uint64_t ip = 0xfff; ip < 0x5000; ip += 0x1000)
		sample_at(w, 4, 101, ip);
	sample_at(w, 4, 101, 0x2000);
	writer_close(w);
	assert_text(script_column("dso", ""), "/a null /a /b /a null /b");
}

TEST(a_child_has_a_copy_and_a_thread_has_the_same)
{
	struct writer *w = clock_scene(NULL);

	map_at(w, 1, 101, 0x1000, 0x1000, "/old");
	write_fork(w, AT(2, 0, 101), 102, 102);
	write_fork(w, AT(2, 0, 101), 101, 103);
	map_at(w, 3, 101, 0x1000, 0x1000, "/new");
	sample_at(w, 4, 102, 0x1000);
	write_sample(w, 0, (struct origin){ 5, 0, 101, 103 }, &(struct sample){ .ip = 0x1000 });
	write_exec(w, AT(6, 0, 102), "cc1");
	map_at(w, 7, 102, 0x1000, 0x1000, "/cc1");
	write_exit(w, AT(8, 0, 102));
	sample_at(w, 9, 102, 0x1000);
	sample_at(w, 9, 101, 0x1000);
	writer_close(w);
	assert_text(script_column("dso", ""), "/old /new /cc1 /new");
}

TEST(a_late_fork_keeps_what_the_child_mapped)
{
	struct writer *w = clock_scene(NULL);

	map_at(w, 1, 101, 0x1000, 0x2000, "/parent");
	map_at(w, 2, 102, 0x2000, 0x1000, "/child");
	write_fork(w, AT(3, 0, 101), 102, 102);
	sample_at(w, 4, 102, 0x1000);
	sample_at(w, 4, 102, 0x2000);
	writer_close(w);
	assert_text(script_column("dso", ""), "/parent /child");
}

TEST(a_reused_pid_and_a_made_up_fork_start_afresh)
{
	struct writer *w = clock_scene(NULL);
	struct bytes *fork;

	map_at(w, 1, 102, 0x1000, 0x1000, "/first");
	write_exit(w, AT(2, 0, 102));
	write_fork(w, AT(3, 0, 101), 102, 102);
	sample_at(w, 4, 102, 0x1000);
	map_at(w, 5, 101, 0x1000, 0x1000, "/parent");
	fork = writer_scratch(w);
	for (int i = 0; i < 4; i++)
		put_u32(fork, i % 2 ? 101 : 103);
	put_u64(fork, 0);
	write_kernel_record(w, PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, AT(6, 0, 101), fork);
	sample_at(w, 7, 103, 0x1000);
	writer_close(w);
	assert_text(script_column("dso", ""), "null null");
}

TEST(spaces_agree_with_plain_arrays)
{
	enum {
		SPACES = 5,
		SIZE = 200
	};
	struct sift_space spaces[SPACES] = { 0 };
	uint64_t truth[SPACES][SIZE] = { 0 }, seed = 1;
	struct sift_space_pool pool = { 0 };

	for (uint64_t step = 1; step <= 5000; step++) {
		uint64_t random = (seed = seed * 6364136223846793005 + 1442695040888963407) >> 24;
		size_t one = random % SPACES, other = (one + 1 + (random >> 8) % (SPACES - 1)) % SPACES;
		uint64_t start = (random >> 12) % SIZE, end = sift_min(start + (random >> 22) % 12, SIZE);
		bool unmaps = step % 7 == 0;

		if (step % 20) {
			assert_true(sift_space_put(
				&pool, &spaces[one],
				(struct sift_range){ start, end, step, unmaps ? NULL : &pool }));
			for (uint64_t at = start; at < end; at++)
				truth[one][at] = unmaps ? 0 : step;
		} else {
			assert_true(sift_space_inherit(&pool, &spaces[one], &spaces[other]));
			for (uint64_t at = 0; at < SIZE; at++)
				truth[one][at] = truth[one][at] ? truth[one][at] : truth[other][at];
		}
		for (uint64_t at = 0; at < SIZE; at++) {
			const struct sift_range *range = sift_space_find(&spaces[other], at);

			assert_number(range ? range->bias : 0, truth[other][at], "the step that mapped it");
		}
	}
	sift_arena_free(&pool.arena);
}

TEST(a_fork_does_not_copy_the_mappings)
{
	struct writer *w = clock_scene(NULL);
	struct result result;

	for (uint64_t i = 1; i <= 20000; i++)
		map_at(w, 1, 101, i << 12, 0x1000, "/many");
	for (uint32_t pid = 1000; pid < 3000; pid++) {
		write_fork(w, AT(pid, 0, 101), pid, pid);
		map_at(w, pid, pid, (uint64_t)pid << 12, 0x1000, "/own");
	}
	sample_at(w, 5000, 2000, 2001 << 12);
	writer_close(w);
	result = sift_ok("script -F ip,dso");
	assert_contains(result.out, "/many");
	require(result.peak_bytes < 20 << 20, "it took %zu bytes", result.peak_bytes);
}

static void write_kernel_samples(uint64_t slide, uint64_t module)
{
	struct writer *w = clock_scene(NULL);

	map_kernel(w, KERNEL_START + slide, KERNEL_START + slide);
	map_at(w, 0, 0, module, 0x4000, "/lib/modules/6.1/snd-hda.ko.xz");
	sample_at(w, 1, 101, KERNEL_START + slide);
	sample_at(w, 1, 101, KERNEL_START + slide + 0x1ff);
	sample_at(w, 1, 101, KERNEL_START + slide + 0x2000010);
	sample_at(w, 1, 101, module + 0x90);
	writer_close(w);
	write_text("kallsyms", kallsyms);
}

TEST(kallsyms_names_the_kernel_and_its_modules)
{
	write_kernel_samples(0, MODULE);
	shell("zstd -q kallsyms && sed 's/$/\\r/' kallsyms >crlf");
	assert_text(script_column("dso", "--kallsyms kallsyms"),
	            "[kernel.kallsyms] [kernel.kallsyms] [kernel.kallsyms] [snd_hda]");
	assert_text(script_column("sym", "--kallsyms kallsyms"), "startup_64 idle start_kernel hda_poll");
	assert_text(script_column("sym", "--kallsyms kallsyms.zst"), "startup_64 idle start_kernel hda_poll");
	assert_text(script_column("sym", "--kallsyms crlf"), "startup_64 idle start_kernel hda_poll");
	assert_text(script_warning("--kallsyms kallsyms"), "");
	script_short_of_memory("--kallsyms kallsyms.zst");
}

TEST(kallsyms_of_another_boot_names_the_kernel_but_no_module)
{
	write_kernel_samples(0x5000000, MODULE);
	assert_text(script_column("sym", "--kallsyms kallsyms"), "startup_64 idle start_kernel null");
	write_kernel_samples(0, MODULE + 0x40);
	assert_text(script_column("sym", "--kallsyms kallsyms"), "startup_64 idle start_kernel null");
	assert_contains(script_warning("--kallsyms kallsyms"), "[snd_hda] (25.0%");
}

TEST(the_kernel_of_the_host_is_not_taken_for_another)
{
	write_kernel_samples(0, MODULE);
	assert_text(script_column("sym", ""), "null null null null");
	assert_contains(script_warning(""), "[kernel.kallsyms] (50.0%, not found)");
	assert_contains(script_warning(""), "--kallsyms");
}

TEST(a_kcore_folder_brings_its_kallsyms)
{
	struct writer *w = clock_scene(&(struct writer_options){ .form = FORM_DIRECTORY, .parts = 1 });

	map_kernel(w, KERNEL_START, KERNEL_START);
	sample_at(w, 1, 101, KERNEL_START + 0x200);
	writer_close(w);
	shell("mkdir perf.data/kcore_dir");
	write_text("perf.data/kcore_dir/kallsyms", kallsyms);
	assert_text(script_column("sym", ""), "schedule");
}

TEST(options_that_name_no_usable_file_are_refused)
{
	write_kernel_samples(0, MODULE);
	assert_refused(sift("script --kallsyms absent"), 1, "--kallsyms absent");
	assert_refused(sift("script --kallsyms perf.data"), 1, "no list of symbols");
	assert_refused(sift("script --vmlinux kallsyms"), 1, "no ELF file");
	assert_refused(sift("script --symbol-path absent"), 1, "--symbol-path absent");
	assert_refused(sift("script --symfs absent"), 1, "--symfs absent");
}

static void write_ksymbol(struct writer *w, uint64_t time, const char *name, bool gone)
{
	struct bytes *b = writer_scratch(w);

	put_u64(b, MODULE);
	put_u32(b, 0x40);
	put_u16(b, PERF_RECORD_KSYMBOL_TYPE_BPF);
	put_u16(b, gone);
	put_string(b, name);
	write_kernel_record(w, PERF_RECORD_KSYMBOL, 0, AT(time, 0, 101), b);
	sample_at(w, time + 1, 101, MODULE + 8);
}

TEST(bpf_programs_come_and_go)
{
	struct writer *w = clock_scene(NULL);

	write_ksymbol(w, 10, "bpf_prog_a", false);
	write_ksymbol(w, 20, "bpf_prog_a", true);
	write_ksymbol(w, 30, "bpf_prog_b", false);
	writer_close(w);
	assert_text(script_column("sym", ""), "bpf_prog_a null bpf_prog_b");
}

TEST(a_map_file_need_not_be_clean)
{
	static const char *const forms[] = {
		"1000 10 stale\n1000 10 LazyCompile:*f a.js\n1010 20 g\n",
		"1000 10 LazyCompile:*f a.js\r\n\r\n1010 20 g\r\n",
		"\357\273\2770x1000 0x10 LazyCompile:*f a.js\n\nnonsense\n0x1010\t0x20\tg\n1030 1",
		"1000 10 LazyCompile:*f a.js\n1010 20 g\n1000 10 LazyCom",
		"1000 10 LazyCompile:*f a.js\n1010 20 g",
	};
	struct writer *w = clock_scene(NULL);

	map_at(w, 1, JIT_PID, 0x1000, 0x1000, "//anon");
	sample_at(w, 2, JIT_PID, 0x100f);
	sample_at(w, 2, JIT_PID, 0x1010);
	sample_at(w, 2, JIT_PID, 0x1030);
	writer_close(w);
	assert_contains(script_warning(""), "/tmp/perf-4200001.map (100.0%, not found)");
	for (size_t i = 0; i < COUNT(forms); i++) {
		test_case("form %zu", i);
		write_text("perf-4200001.map", forms[i]);
		assert_text(script_column("sym", "--symbol-path perf-4200001.map"),
		            "LazyCompile:*f a.js g null");
	}
	assert_contains(script_warning("--symbol-path perf-4200001.map"), "last line may be cut");
	assert_contains(script_warning("--symbol-path perf-4200001.map"), "symbols are in doubt");
}

/* Long functions are kept apart from the others, and those by stretches of 8 KiB. */
TEST(the_last_function_at_an_address_wins_whatever_its_length)
{
	static const uint64_t addresses[] = { 0x1000, 0x1ff0, 0x2008, 0x2010, 0x5000, 0x7000 };
	struct writer *w = clock_scene(NULL);

	map_at(w, 1, JIT_PID, 0x1000, 0x10000, "//anon");
	for (size_t i = 0; i < COUNT(addresses); i++)
		sample_at(w, 2, JIT_PID, addresses[i]);
	writer_close(w);
	write_text("perf-4200001.map", "5000 10 covered\n1000 6000 long\n1ff0 20 astride\n");
	assert_text(script_column("sym", "--symbol-path perf-4200001.map"),
	            "long astride astride long long null");
}

static void put_jit_record(struct bytes *b, uint32_t type, uint64_t time, size_t size)
{
	put_u32(b, type);
	put_u32(b, 16 + size);
	put_u64(b, time);
}

static void put_load(struct bytes *b, uint64_t time, uint64_t start, const char *name)
{
	put_jit_record(b, 0, time, 40 + strlen(name) + 1 + 0x20);
	PUT_WORDS(b, 0, start, start, 0x20, time);
	put_string(b, name);
	put_zeros(b, 0x20);
}

static struct bytes jitdump(bool big_endian)
{
	struct bytes b = { .big_endian = big_endian };

	put_u32(&b, 0x4a695444);
	put_u32(&b, 1);
	put_u32(&b, 40);
	put_zeros(&b, 28);
	put_load(&b, 100, 0x1000, "first");
	put_jit_record(&b, 2, 200, 32 + sizeof "app.js");
	PUT_WORDS(&b, 0x1010, 1, 0x1010);
	put_u32(&b, 42);
	put_u32(&b, 0);
	put_string(&b, "app.js");
	put_load(&b, 200, 0x1010, "second");
	put_jit_record(&b, 1, 300, 48);
	PUT_WORDS(&b, 0, 0x1800, 0x1010, 0x1800, 0x20, 200);
	keep(b.at);
	return b;
}

TEST(a_jitdump_goes_by_address_and_time)
{
	struct writer *w = clock_scene(NULL);
	struct bytes dump;

	map_at(w, 1, JIT_PID, 0x1000, 0x1000, "//anon");
	map_at(w, 1, JIT_PID, 0x9000, 0x1000, "/elsewhere/jit-4200001.dump");
	for (uint64_t time = 50; time < 300; time += 100)
		sample_at(w, time, JIT_PID, 0x1018);
	sample_at(w, 350, JIT_PID, 0x1804);
	writer_close(w);
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		dump = jitdump(big_endian);
		write_file("jit-4200001.dump", dump.at, dump.len);
		assert_text(script_column("sym", "--symbol-path jit-4200001.dump"),
		            "null first second second");
	}
	assert_contains(sift_ok("script -F ip,srcline --symbol-path jit-4200001.dump").out,
	                "1804\n  app.js:42");
	assert_contains(script_warning("--symbol-path jit-4200001.dump"), "-k mono");
	script_short_of_memory("--symbol-path jit-4200001.dump");
	for (size_t len = 0; len < dump.len; len++) {
		write_file("jit-4200001.dump", dump.at, len);
		sift_ok("script -F ip,sym,srcline --symbol-path jit-4200001.dump");
	}
}
