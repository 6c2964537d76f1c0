/* What is mapped where, at each moment: in processes and in the kernel. */
#include "decode/symbols/space.h"
#include "tests/support/named.h"

#define MODULE UINT64_C(0xffffffffc0010000)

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
