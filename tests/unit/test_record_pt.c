/*
 * `record -e intel_pt`, without the hardware. The attrs come from a made-up sysfs. For whole recordings, that
 * sysfs leads to the kernel's dummy event, and mmap() is replaced so that each AUX buffer is plain memory.
 */
#include <elf.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode/symbols/image.h"
#include "tests/support/sysfs.h"
#include "tests/support/test.h"
#include "tools/record/pt/kcore.h"
#include "tools/record/recorder/destination.h"

#define FIRST_BYTES 5000

static struct {
	bool is_on;
	struct perf_event_mmap_page *controls[4096]; /* by descriptor */
	unsigned rings, writable;
	size_t size;
} hardware;

void *__real_mmap64(void *at, size_t size, int prot, int flags, int fd, off_t offset); /* NOLINT */
void *__wrap_mmap64(void *at, size_t size, int prot, int flags, int fd, off_t offset); /* NOLINT */

/* Each AUX buffer starts with some trace in it, which is all padding but for its last byte. */
void *__wrap_mmap64(void *at, size_t size, int prot, int flags, int fd, off_t offset) /* NOLINT */
{
	struct perf_event_mmap_page *control;
	uint8_t *data;

	if (!hardware.is_on || !(flags & MAP_SHARED) || fd < 0 || (size_t)fd >= COUNT(hardware.controls))
		return __real_mmap64(at, size, prot, flags, fd, offset);
	if (!offset)
		return hardware.controls[fd] = __real_mmap64(at, size, prot, flags, fd, offset);
	control = hardware.controls[fd];
	assert_number(offset, control->data_offset + control->data_size, "the AUX buffer's offset");
	assert_number(control->aux_offset, offset, "aux_offset");
	assert_number(control->aux_size, size, "aux_size");
	data = __real_mmap64(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	data[FIRST_BYTES - 1] = 4;
	control->aux_head = FIRST_BYTES;
	hardware.rings++;
	hardware.writable += !!(prot & PROT_WRITE);
	hardware.size = size;
	return data;
}

static struct rows attrs(const char *options)
{
	use_program(sift_recorder_main);
	return parse_rows(sift_ok("record --dry-run --format json %s", options).out);
}

TEST(the_trace_comes_first_and_brings_its_sideband)
{
	struct rows rows;

	fake_machine("server");
	rows = attrs("-g -F 99 -m ,1M -e cs:u,intel_pt//u true");
	assert_text(column(rows, "event"), "\"intel_pt//u\" \"cs:u\" \"dummy:u\"");
	assert_fields(
		rows.at[0],
		"sample_period=1 attr.aux_watermark=262144 attr.sample_type=\"IP|TID|TIME|CPU|IDENTIFIER\"");
	assert_fields(rows.at[2], "attr.mmap2=1 attr.comm=1 attr.task=1 attr.context_switch=1");
	require(!strstr(rows.at[0], "clockid") && !strstr(rows.at[0], "exclude_guest"), "%s", rows.at[0]);
	require(!strstr(attrs("--per-thread -e intel_pt//u true").at[1], "context_switch"),
	        "switches of a thread");
	assert_number(rows_where(attrs("--switch-events -e intel_pt//u true"), "attr.context_switch=1").count,
	              1, "events with switches");
}

TEST(kernel_code_needs_every_switch_and_patch)
{
	if (geteuid())
		skip();
	fake_machine("server");
	assert_fields(attrs("-e intel_pt// true").at[2], "attr.context_switch=1 attr.text_poke=1");
	assert_fields(attrs("-C 0 -e intel_pt//").at[1],
	              "attr.context_switch=1 attr.text_poke=1 attr.mmap2=1");
}

TEST(samples_of_the_trace)
{
	struct rows rows;

	fake_machine("server");
	rows = attrs("--aux-sample -e cs,{intel_pt//,cycles,branches/aux-sample-size=8192/}:u true");
	assert_fields(rows.at[0], "config=\"0xe601\"");
	assert_fields(rows.at[1], "event=\"cycles\" attr.aux_sample_size=4096");
	assert_fields(rows.at[2], "leader=\"intel_pt//\" attr.aux_sample_size=8192");
	assert_contains(field(rows.at[1], "attr.sample_type"), "AUX");
	require(!strstr(rows.at[3], "AUX") && !strstr(rows.at[0], "aux_watermark"),
	        "AUX where none was asked for");
	assert_fields(attrs("--aux-sample=16K -e {intel_pt/psb_period=1/,cycles} true").at[0],
	              "config=\"0x100e601\"");
	assert_fields(attrs("-e cs,cycles/aux-sample-size=4096/,intel_pt// true").at[1],
	              "event=\"cycles/aux-sample-size=4096/\" leader=\"intel_pt//\"");
}

TEST(what_cannot_work_is_refused)
{
	static const char *const cases[][2] = {
		{ "-S -e cs", "needs a trace" },
		{ "--aux-sample -e intel_pt//,cycles", "in intel_pt's group" },
		{ "--aux-sample=61441 -e {intel_pt//,cycles}", "the maximum is 61440" },
		{ "--aux-sample -S -e {intel_pt//,cycles}", "leave out -S" },
		{ "-e cycles/aux-sample-size=4096/", "follow intel_pt in a group" },
		{ "-e {cycles,intel_pt//}", "first of its group" },
		{ "-e intel_pt//,intel_pt//u", "only one" },
		{ "-e {intel_pt//,cycles}:S", "leave out :S" },
		{ "-k mono -e intel_pt//", "leave out -k" },
		{ "-m ,4K -e intel_pt//", "larger second size" },
		{ "-m ,64K -S1M -e intel_pt//", "larger second size" },
		{ "-Sx -e intel_pt//", "takes a size" },
		{ "-e intel_bts//", "only perf" },
	};

	fake_machine("server");
	fake_pmu_file("intel_bts/type", "9");
	use_program(sift_recorder_main);
	for (size_t i = 0; i < COUNT(cases); i++)
		assert_refused(sift("record --dry-run %s true", cases[i][0]), 2, cases[i][1]);
	assert_refused(sift("stat -e intel_pt// true"), 2, "pt stats");
}

TEST(what_will_not_do_as_expected_is_warned_of)
{
	fake_machine("server");
	assert_fields(attrs("-e intel_pt/pt=0,branch=0/ true").at[0], "config=\"0x300c601\"");
	assert_contains(sift_ok("record --dry-run -e intel_pt/pt=0,branch=0/").err, "pt=1");
	assert_contains(sift_ok("record --dry-run -S8K -e intel_pt//").err, "every 16384");
	assert_contains(sift_ok("record --dry-run -e intel_pt/tsc=0/").err, "--per-thread");
	assert_contains(sift_ok("record --dry-run -e intel_pt/fup_on_ptw/").err, "only with ptw");
	unlink("sys/bus/event_source/devices/intel_pt/format/pt");
	assert_contains(sift_ok("record --dry-run -e intel_pt/branch=0/").err, "branch=0 has no effect");
}

/* With nothing but `tsc` in config1, intel_pt/config=9/ is the dummy event. */
static struct result record_with_buffers(const char *options)
{
	struct result result;

	fake_machine("hybrid");
	fake_pmu_file("intel_pt/type", "1");
	fake_pmu_file("intel_pt/format/tsc", "config1:10");
	use_program(sift_recorder_main);
	if (sift("record -e dummy:u true").status)
		skip();
	memset(&hardware, 0, sizeof hardware);
	hardware.is_on = true;
	result = sift("record -e intel_pt/config=9/u %s", options);
	hardware.is_on = false;
	assert_number(result.status, 0, "exit status");
	use_program(sift_main);
	return result;
}

static uint64_t count_records(const char *type)
{
	return column_sum(rows_where(sift_rows("info --table records"), "type=\"%s\"", type), "records");
}

TEST(each_cpu_has_a_buffer_that_is_drained)
{
	assert_contains(record_with_buffers("-m ,16 true").err,
	                "0 gaps in the trace; next: perfsift pt stats");
	assert_number(hardware.rings, sysconf(_SC_NPROCESSORS_ONLN), "buffers");
	assert_number(hardware.writable, hardware.rings, "buffers that the kernel must not overwrite");
	assert_number(hardware.size, 16 * sysconf(_SC_PAGESIZE), "the size of a buffer");
	assert_number(count_records("AUXTRACE_INFO"), 1, "AUXTRACE_INFO records");
	assert_number(count_records("AUXTRACE"), hardware.rings, "AUXTRACE records");
	require(count_records("MMAP2"), "no sideband");
	record_with_buffers("--per-thread -z true");
	assert_number(count_records("AUXTRACE"), 1, "AUXTRACE records");
}

TEST(a_snapshot_is_taken_at_a_signal_or_at_the_end)
{
	assert_contains(record_with_buffers("--per-thread -S true").err, "no snapshot was taken");
	assert_number(hardware.writable, 0, "buffers that the kernel must not overwrite");
	assert_number(count_records("AUXTRACE"), 0, "AUXTRACE records");
	assert_contains(record_with_buffers("--per-thread -Se100K true").err, "1 snapshot;");
	assert_number(hardware.size, 128 << 10, "the size of a buffer");
	assert_number(count_records("AUXTRACE"), 1, "AUXTRACE records");
	assert_contains(record_with_buffers("--per-thread -S sh -c 'kill -USR2 $PPID; sleep 0.2'").err,
	                "1 snapshot;");
	assert_number(count_records("AUXTRACE"), 1, "AUXTRACE records");
}

#define KERNEL UINT64_C(0xffffffff81000000)
#define MODULES UINT64_C(0xffffffffc0000000)

/* Each word of its memory holds its own address, but for a hole among the modules. */
static void fake_proc(const char *kallsyms)
{
	struct {
		Elf64_Ehdr header;
		Elf64_Phdr segments[3];
		uint64_t kernel[0x8000 / 8], modules[0x40000 / 8];
	} *core = keep(calloc(1, sizeof *core));
	const char *modules = "ext4 12288 1 - Live 0xffffffffc0030000\n";

	core->header = (Elf64_Ehdr){ { 0x7f, 'E', 'L', 'F', ELFCLASS64,
		                       htole16(1) == 1 ? ELFDATA2LSB : ELFDATA2MSB, 1 },
		                     ET_CORE,
		                     EM_X86_64,
		                     EV_CURRENT,
		                     .e_phoff = sizeof core->header,
		                     .e_ehsize = sizeof core->header,
		                     .e_phentsize = sizeof(Elf64_Phdr),
		                     .e_phnum = 3 };
	core->segments[0] = (Elf64_Phdr){ PT_NOTE, .p_vaddr = KERNEL, .p_filesz = 0x2000 };
	core->segments[1] =
		(Elf64_Phdr){ PT_LOAD, 7, (char *)core->kernel - (char *)core, KERNEL, .p_filesz = 0x8000 };
	core->segments[2] = (Elf64_Phdr){ PT_LOAD, 7, (char *)core->modules - (char *)core, MODULES,
		                          .p_filesz = 0x40000 };
	for (size_t i = 0; i < COUNT(core->kernel); i++)
		core->kernel[i] = KERNEL + 8 * i;
	for (size_t i = 0; i < COUNT(core->modules); i++)
		core->modules[i] = 8 * i < 0x2000 || 8 * i >= 0x30000 ? MODULES + 8 * i : 0;
	mkdir("proc", 0700);
	write_file("proc/kcore", core, sizeof *core);
	write_text("proc/kallsyms", kallsyms);
	write_text("proc/modules", modules);
}

static uint64_t word_in(const struct sift_image *image, uint64_t address)
{
	struct sift_bytes bytes = sift_image_bytes_at(image, address);
	uint64_t word = UINT64_MAX;

	if (bytes.len >= sizeof word)
		memcpy(&word, bytes.at, sizeof word);
	return word;
}

/* Makes the recording `out`, unless the kernel cannot be copied. */
static int record_kcore(struct sift_error *err)
{
	struct sift_destination destination = { .name = "out", .fd = -1 };
	int fds[SIFT_KCORE_FILES], rc;

	assert_false(sift_output_open_private(&destination.file, "out", err) ||
	             sift_destination_make_folder(&destination, fds, err));
	rc = sift_kcore_copy("proc", fds, err);
	require(!strstr(list_folder("."), "perfsift"), "SIGKILL would leave a file behind");
	if (!rc)
		assert_false(sift_destination_publish(&destination, err));
	sift_destination_close(&destination);
	return rc;
}

TEST(kcore_keeps_the_code_and_nothing_else)
{
	const uint64_t kept[] = { KERNEL + 0x1000, KERNEL + 0x4ff8, MODULES + 0x1100, MODULES + 0x32ff8 };
	const uint64_t dropped[] = { KERNEL + 0xff8, KERNEL + 0x5000, MODULES, MODULES + 0x33000 };
	struct sift_image image = { 0 };
	struct sift_error err;

	assert_true(record_kcore(&err));
	assert_contains(err.text, "CONFIG_PROC_KCORE");
	fake_proc("0000000000000000 T _stext\n0000000000000000 T _etext\n");
	assert_true(record_kcore(&err));
	assert_contains(err.text, "kptr_restrict");

	fake_proc("ffffffff81001000 T _stext\nffffffff81004010 T _etext\nffffffff81006000 D secret\n"
	          "ffffffffc0001100 t bpf_prog_1\t[bpf]\nffffffffc0030000 t ext4_sync\t[ext4]\n");
	assert_false(record_kcore(&err));
	assert_text(list_folder("out/kcore_dir"), "kallsyms kcore modules");
	assert_text(read_file("out/kcore_dir/kallsyms").at, read_file("proc/kallsyms").at);
	require(sift_image_open(&image, "out/kcore_dir/kcore", (struct sift_reading){ 0 }) > 0,
	        "the copy is no ELF file");
	for (size_t i = 0; i < COUNT(kept); i++) {
		assert_number(word_in(&image, kept[i]), kept[i], "a word of code");
		assert_number(word_in(&image, dropped[i]), UINT64_MAX, "a word that is no code");
	}
	assert_number(word_in(&image, MODULES + 0x20000), 0, "a word between modules");
	sift_image_close(&image);
}

static void write_recording(const char *contents, bool as_folder, bool is_published)
{
	struct sift_session session = { .io = &(struct sift_io){ .out = STDOUT_FILENO },
		                        .args.command = sift_recorder_commands[0] };
	struct sift_destination destination = { 0 };
	int fds[SIFT_KCORE_FILES];

	assert_false(sift_destination_open(&destination, &session, "perf.data"));
	assert_true(write(destination.fd, contents, strlen(contents)) > 0);
	if (as_folder)
		assert_false(sift_destination_make_folder(&destination, fds, &session.err) ||
		             sift_kcore_copy("proc", fds, &session.err));
	if (is_published)
		assert_false(sift_destination_publish(&destination, &session.err));
	sift_destination_close(&destination);
}

TEST(files_and_folders_replace_each_other)
{
	static const bool is_folder[] = { false, true, true, true, false, false, true };

	fake_proc("ffffffff81001000 T _stext\nffffffff81004010 T _etext\n");
	for (size_t i = 0; i < COUNT(is_folder); i++) {
		write_recording(text_of("%zu", i), is_folder[i], true);
		write_recording("never published", true, false);
		assert_text(read_file(is_folder[i] ? "perf.data/data" : "perf.data").at, text_of("%zu", i));
		if (!i)
			continue;
		assert_text(read_file(is_folder[i - 1] ? "perf.data.old/data" : "perf.data.old").at,
		            text_of("%zu", i - 1));
		assert_text(list_folder("."), "fixtures perf.data perf.data.old proc tmp");
	}
}
