/* Many recordings load each binary once. This program stands before the libraries, and counts its calls to
 * them. */
#include <dlfcn.h>
#include <elfutils/libdw.h>
#include <libdeflate.h>
#include <sys/inotify.h>
#include <unistd.h>
#include <zstd.h>

#include "decode/symbols/stock.h"
#include "tests/support/named.h"

#define ID "0123456789abcdef0123456789abcdef01234567"
#define BASE UINT64_C(0x7f0000000000)
#define MODULE_START UINT64_C(0xffffffffc0000000)
#define RECORDINGS 6
#define REPORT "report --no-children --sort dso,sym,srcline --format csv --by recording"

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static atomic_uint files_inflated, sections_inflated, tables_read, dwarfs_opened;

ZSTD_DCtx *ZSTD_createDCtx(void)
{
	files_inflated++;
	return REAL(ZSTD_createDCtx)();
}

struct libdeflate_decompressor *libdeflate_alloc_decompressor(void)
{
	sections_inflated++;
	return REAL(libdeflate_alloc_decompressor)();
}

/* Each walk over a table of symbols ends with an index that is past it. */
GElf_Sym *gelf_getsym(Elf_Data *data, int ndx, GElf_Sym *dst)
{
	GElf_Sym *found = REAL(gelf_getsym)(data, ndx, dst);

	tables_read += !found;
	return found;
}

Dwarf *dwarf_begin_elf(Elf *elf, Dwarf_Cmd cmd, Elf_Scn *scngrp)
{
	dwarfs_opened++;
	return REAL(dwarf_begin_elf)(elf, cmd, scngrp);
}

/* Runs a command, and says how much it loaded. What it opened counts if it is in bin/. */
static const char *loads_of(const char *command)
{
	int watch = inotify_init1(IN_NONBLOCK);
	_Alignas(struct inotify_event) char events[1 << 16];
	const struct inotify_event *event;
	unsigned opens = 0, listings = 0;
	ssize_t len;

	/* Without the closes between them, the kernel would merge the opens. */
	require(inotify_add_watch(watch, "bin", IN_OPEN | IN_CLOSE) >= 0, "bin/ cannot be watched");
	files_inflated = sections_inflated = tables_read = dwarfs_opened = 0;
	sift_ok("%s", command);
	len = read(watch, events, sizeof events);
	close(watch);
	for (ssize_t at = 0; at < len; at += (ssize_t)sizeof *event + event->len) {
		event = (const void *)(events + at);
		opens += event->mask == IN_OPEN;
		listings += event->mask == (IN_OPEN | IN_ISDIR);
	}
	return text_of("opens=%u files=%u sections=%u tables=%u DWARF=%u listings=%u", opens, files_inflated,
	               sections_inflated, tables_read, dwarfs_opened, listings);
}

/* With any number of threads, the rows of each of r?.data are those that it has alone. */
static void assert_as_alone(const char *options)
{
	for (unsigned jobs = 1; jobs <= 4; jobs += 3) {
		const char *all = sift_ok(REPORT " %s --jobs %u -i r?.data", options, jobs).out;

		for (unsigned i = 0; i < RECORDINGS; i++)
			assert_contains(all, strchr(sift_ok(REPORT " %s -i r%u.data", options, i).out, '\n'));
	}
}

/* All of r?.data take as many loads as one does, whose rows hold @name, and whose loads hold @some_loads. */
static void assert_loaded_once(const char *options, const char *name, const char *some_loads)
{
	const char *one = text_of(REPORT " %s -i r0.data", options), *loads = loads_of(one);

	assert_contains(sift_ok("%s", one).out, name);
	assert_contains(loads, some_loads);
	assert_text(loads_of(text_of(REPORT " %s --jobs 1 -i r?.data", options)), loads);
	assert_text(loads_of(text_of(REPORT " %s --jobs 4 -i r?.data", options)), loads);
	assert_as_alone(options);
}

/* Makes bin/app, whose symbol `mark` is within an inlined call. Returns its address. */
static uint64_t build(const char *flags)
{
	write_text("app.c", "static inline __attribute__((always_inline)) void leaf(void) {\n"
	                    "  __asm__ volatile(\"nop; .hidden mark; mark: nop\");\n"
	                    "}\n"
	                    "void outer(void) { leaf(); }\n");
	/* The header's types make the DWARF worth compressing. */
	shell("mkdir -p bin && gcc -g -gz -include stdio.h -fno-eliminate-unused-debug-types -O1 -nostdlib "
	      "%s "
	      "app.c -o bin/app",
	      flags);
	return strtoull(shell("nm bin/app | grep ' mark$'"), NULL, 16);
}

/* Makes r@index.data, with samples at @offset of @path. */
static void record(unsigned index, uint32_t pid, const char *path, uint64_t start, uint64_t offset)
{
	struct writer *w = clock_scene(NULL);

	if (pid)
		list_build_id(w, path, ID);
	map_at(w, 0, pid, start, 1 << 20, path);
	for (unsigned i = 0; i <= index; i++)
		sample_at(w, 1 + i, 101, start + offset);
	writer_close(w);
	shell("mv perf.data r%u.data", index);
}

#define LIBRARY "-fPIC -shared -Wl,--build-id=0x" ID

static const char *path_of(const char *name)
{
	return text_of("%s/%s", (char *)keep(get_current_dir_name()), name);
}

TEST(a_library_with_its_debug_file_and_split_units)
{
	uint64_t mark = build(LIBRARY " -gsplit-dwarf");

	shell("cd bin && objcopy --only-keep-debug app app.debug && strip app && "
	      "objcopy --add-gnu-debuglink=app.debug app");
	for (unsigned i = 0; i < RECORDINGS; i++)
		record(i, 101, path_of("bin/app"), BASE + (i << 20), mark);
	assert_loaded_once("", "app.c:2", "tables=1 DWARF=2");
}

TEST(a_compressed_module_at_another_address_in_each)
{
	uint64_t mark = build("-c");

	shell("zstd -q --rm bin/app -o bin/app.ko.zst");
	for (unsigned i = 0; i < RECORDINGS; i++)
		record(i, 0, "/bin/app.ko.zst", MODULE_START + (i << 20), mark);
	assert_loaded_once("--symfs .", "app.c:2", "opens=1 files=1");
	require(sections_inflated, "no section was compressed");
}

TEST(an_archive_that_all_share_or_each_has_a_copy_of)
{
	const char *shared = "--symbol-path symbols.tar";

	shell("mkdir bin && cp fixtures/archive-1/symbols.tar .");
	for (unsigned i = 0; i < RECORDINGS; i++)
		record(i, 101, "/opt/app.so", BASE, 0x288);
	assert_loaded_once(shared, "inner", "files=2");
	shell("for name in r?.data; do cp symbols.tar $name.symbols.tar; done");
	assert_loaded_once("", "inner", "files=2");

	/* A sound copy does not stand in for a damaged one, whichever is read first. */
	shell("for i in 0 3; do tar=r$i.data.symbols.tar; "
	      "block=$(tar tRf $tar | sed -n 's/^block \\([0-9]*\\).*debug.zst$/\\1/p'); "
	      "printf xxxx | dd of=$tar conv=notrunc bs=1 seek=$((block * 512 + 600)); done");
	assert_contains(sift_ok(REPORT " -i r3.data").err, "damaged in the archive");
	assert_as_alone("");
}

TEST(a_folder_of_recordings_is_searched_for_archives_once)
{
	for (unsigned i = 0; i < RECORDINGS; i++)
		record(i, 101, "/opt/app.so", BASE, 0x288);
	shell("mkdir bin && mv r?.data bin && ln -s bin/* . && cp fixtures/archive-1/symbols.tar "
	      "bin/x.symbols.tar");
	assert_contains(loads_of(REPORT " --jobs 4 -i r?.data"), "listings=1");
}

TEST(a_split_unit_serves_only_the_recordings_that_can_find_it)
{
	uint64_t mark = build(LIBRARY " -gsplit-dwarf");

	shell("mkdir near far && cp bin/app far && mv bin/app bin/*.dwo near");
	for (unsigned i = 0; i < RECORDINGS; i++)
		record(i, 101, path_of(i % 2 ? "near/app" : "far/app"), BASE, mark);
	for (unsigned jobs = 1; jobs <= 4; jobs += 3) {
		const char *warnings = sift_ok(REPORT " --jobs %u -i r?.data", jobs).err;

		assert_contains(warnings, "need its .dwo");
		for (unsigned i = 0; i < RECORDINGS; i++)
			assert_number(!strstr(warnings, text_of("r%u.data", i)), i % 2,
			              "whether it was found");
	}
	assert_as_alone("");
	assert_contains(loads_of(REPORT " --jobs 4 -i r?.data"), "tables=2 DWARF=2");
}

TEST(the_kernels_symbols_and_a_program_that_is_unwound)
{
	shell("mkdir bin && cp fixtures/kallsyms.zst fixtures/load bin");
	for (unsigned i = 0; i < RECORDINGS; i++)
		sift_ok("inject -i fixtures/dwarf.data --time +%ums, -o r%u.data", 10 + 50 * i, i);
	assert_loaded_once("--kallsyms bin/kallsyms.zst --symbol-path bin --symfs bin", "load.c:", "files=1");
}

/* Uses an item of 1 MiB for a turn. Returns whether the stock had it. */
static bool use(struct sift_stock *stock, uint64_t key)
{
	struct sift_stocked *item = sift_stock_take(stock, key, sizeof *item, NULL);
	bool was_loaded = item->is_loaded;

	item->is_loaded = true;
	item->bytes = SIFT_MIB;
	sift_stocked_unlock(item);
	sift_stocked_drop(item);
	sift_stock_end_turn(stock);
	return was_loaded;
}

TEST(many_builds_may_take_turns_but_not_all_stay)
{
	struct sift_stock stock = { 0 };

	for (uint64_t turn = 0; turn < 150; turn++)
		assert_number(use(&stock, turn % 50), turn >= 50, "whether it was kept");
	for (uint64_t key = 50; key < 400; key++)
		use(&stock, key);
	require(stock.items.len < 80, "%zu stay", stock.items.len);
	require(use(&stock, 399) && !use(&stock, 50), "the oldest did not go first");
	sift_stock_free(&stock);
}
