/* The symbols and stacks that simpleperf and hiperf keep in their recordings. */
#include "tests/support/named.h"

#define MODULE UINT64_C(0xffffffffc0010000)
#define JIT_SYMFILE_PROT 0x4000
#define JIT_PID 4200001

enum {
	FEATURE_FILE = 128,
	FEATURE_FILE2 = 132,
	FEATURE_HIPERF_SYMBOLS = 192,
	FEATURE_HIPERF_STACKS = 197
};
enum {
	RECORD_KERNEL_SYMBOL = 32769,
	RECORD_DSO,
	RECORD_SYMBOL,
	RECORD_SPLIT,
	RECORD_SPLIT_END
};
enum {
	KERNEL_TYPE,
	MODULE_TYPE,
	ELF_TYPE,
	DEX_TYPE,
	MAP_TYPE
};

/* A table with one symbol of 16 bytes. */
struct table {
	const char *path;
	unsigned type;
	uint64_t code_address, code_offset, start;
	const char *name;
};

static const struct table tables[] = {
	{ "[kernel.kallsyms]", KERNEL_TYPE, 0, 0, KERNEL_START + 0x100, "schedule" },
	{ "/lib/snd.ko", MODULE_TYPE, 0x20, 0x40, 0x30, "snd_poll" },
	{ "/system/libc.so", ELF_TYPE, 0x3400, 0x1400, 0x3800, "_ZN3art4MainEv" },
	{ "/app/base.vdex", DEX_TYPE, 0, 0, 0x2010, "java.lang.String.length" },
	{ "jit_app_cache:0-800", ELF_TYPE, 0, 0, 0x90000, "com.example.Hot.run" },
	{ "perf-4200001.map", MAP_TYPE, 0, 0, 0xa0000, "lua_loop" },
};

static void put_file(struct bytes *b, const struct table *table, bool has_offset)
{
	size_t begin = b->len;

	put_u32(b, 0);
	put_string(b, table->path);
	put_u32(b, table->type);
	put_u64(b, table->code_address);
	put_u32(b, 1);
	put_u64(b, table->start);
	put_u32(b, 16);
	put_string(b, table->name);
	if (table->type == DEX_TYPE)
		put_u32(b, 0);
	else if (has_offset && (table->type == ELF_TYPE || table->type == MODULE_TYPE))
		put_u64(b, table->code_offset);
	bytes_set(b, begin, b->len - begin - 4, 4);
}

static void put_number_field(struct bytes *b, unsigned number, uint64_t value)
{
	if (!value)
		return;
	put_u8(b, number << 3);
	for (; value > 0x7f; value >>= 7)
		put_u8(b, 0x80 | (value & 0x7f));
	put_u8(b, value);
}

static void put_sized_field(struct bytes *b, unsigned number, const void *data, size_t len)
{
	put_u8(b, number << 3 | 2);
	put_u8(b, len);
	put_data(b, data, len);
}

static void put_file2(struct bytes *b, const struct table *table)
{
	struct bytes inner = { 0 };
	size_t begin = b->len;

	put_u32(b, 0);
	put_sized_field(b, 1, table->path, strlen(table->path));
	put_number_field(b, 2, table->type);
	put_number_field(b, 3, table->code_address);
	put_number_field(&inner, 1, table->start);
	put_number_field(&inner, 2, 16);
	put_sized_field(&inner, 3, table->name, strlen(table->name));
	put_sized_field(b, 4, inner.at, inner.len);
	put_number_field(b, 15, 1); /* of a later version */
	inner.len = 0;
	put_number_field(&inner, 1, table->code_offset);
	if (table->type == ELF_TYPE || table->type == MODULE_TYPE)
		put_sized_field(b, table->type == ELF_TYPE ? 6 : 7, inner.at, inner.len);
	bytes_set(b, begin, b->len - begin - 4, 4);
	bytes_free(&inner);
}

static void map_compiled_method(struct writer *w, uint64_t start, const char *path)
{
	struct bytes *b = writer_scratch(w);

	put_u32(b, JIT_PID);
	put_u32(b, JIT_PID);
	PUT_WORDS(b, start, 16, 0x777, 0, 0, 0);
	put_u32(b, JIT_SYMFILE_PROT);
	put_u32(b, 0);
	put_string(b, path);
	write_kernel_record(w, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, AT(1, 0, JIT_PID), b);
}

static void write_android(unsigned feature, size_t cut)
{
	const uint64_t ips[] = {
		KERNEL_START + 0x10f, MODULE + 0x50, 0x70800, 0x70810, 0x80010, 0x90004, 0xa0004
	};
	struct writer *w = clock_scene(NULL);
	struct bytes *b = writer_add_feature(w, feature);

	for (size_t i = 0; i < COUNT(tables); i++) {
		if (feature == FEATURE_FILE)
			put_file(b, &tables[i], true);
		else
			put_file2(b, &tables[i]);
	}
	b->len -= cut;
	map_kernel(w, KERNEL_START, 0);
	map_at(w, 0, 0, MODULE, 0x1000, "/lib/snd.ko");
	write_mmap2(w, AT(1, 0, JIT_PID), &(struct mapping){ 0x70000, 0x1000, 0x1000, "/system/libc.so" });
	write_mmap2(w, AT(1, 0, JIT_PID), &(struct mapping){ 0x80000, 0x1000, 0x2000, "/app/base.vdex" });
	map_compiled_method(w, 0x90000, "jit_app_cache:0-800");
	for (size_t i = 0; i < COUNT(ips); i++)
		sample_at(w, 2, JIT_PID, ips[i]);
	writer_close(w);
}

#define BEFORE_THE_LAST "schedule snd_poll art::Main() null java.lang.String.length com.example.Hot.run"

TEST(simpleperf_names_every_kind_of_code_in_both_layouts)
{
	for (unsigned feature = FEATURE_FILE; feature <= FEATURE_FILE2;
	     feature += FEATURE_FILE2 - FEATURE_FILE) {
		test_case("feature %u", feature);
		write_android(feature, 0);
		assert_text(script_column("sym", ""), BEFORE_THE_LAST " lua_loop");
		require(!strstr(script_warning(""), "kernel"), "it asks for the kernel's symbols");
		sift_ok("inject -o copy.data");
		assert_text(script_column("sym", "-i copy.data"), BEFORE_THE_LAST " lua_loop");
		script_short_of_memory("");
		write_android(feature, 3);
		assert_text(script_column("sym", ""), BEFORE_THE_LAST " null");
		assert_contains(script_warning(""), "is damaged, so only its start was read");
	}
}

TEST(an_old_table_counts_from_the_mapping_that_was_hit)
{
	struct writer *w = clock_scene(NULL);

	put_file(writer_add_feature(w, FEATURE_FILE),
	         &(struct table){ "/boot.oat", ELF_TYPE, 0x5000, 0, 0x5100, "run" }, false);
	write_mmap2(w, AT(1, 0, 101), &(struct mapping){ 0x70000, 0x2000, 0, "/boot.oat" });
	write_mmap2(w, AT(1, 0, 101), &(struct mapping){ 0x72000, 0x1000, 0x2000, "/boot.oat" });
	sample_at(w, 2, 101, 0x72100);
	writer_close(w);
	assert_text(script_column("sym", ""), "run");
	assert_text(script_warning(""), "");
}

TEST(mappings_of_an_old_table_stay_apart_despite_a_build_id)
{
	struct writer *w = clock_scene(NULL);

	put_file(writer_add_feature(w, FEATURE_FILE),
	         &(struct table){ "/boot.oat", ELF_TYPE, 0x5000, 0, 0x5100, "run" }, false);
	list_build_id(w, "/boot.oat", "0123456789abcdef0123456789abcdef01234567");
	write_mmap2(w, AT(1, 0, 101), &(struct mapping){ 0x70000, 0x2000, 0, "/boot.oat" });
	write_mmap2(w, AT(1, 0, 101), &(struct mapping){ 0x72000, 0x1000, 0x2000, "/boot.oat" });
	sample_at(w, 2, 101, 0x70800);
	sample_at(w, 3, 101, 0x72100);
	writer_close(w);
	assert_text(script_column("sym", ""), "null run");
}

TEST(the_oldest_simpleperf_has_records_for_symbols)
{
	struct writer *w = clock_scene(NULL);
	struct bytes *b = writer_scratch(w);

	PUT_WORDS(b, KERNEL_TYPE, 2);
	put_chars(b, "[kernel.kallsyms]", 24);
	write_record(w, RECORD_DSO, 0, b);
	b = writer_scratch(w);
	PUT_WORDS(b, ELF_TYPE, 3, 0x400000);
	put_chars(b, "/t2", 8);
	write_record(w, RECORD_DSO, 0, b);
	map_kernel(w, KERNEL_START, 0);
	map_at(w, 1, 101, 0x70000, 0x1000, "/t2");
	for (uint64_t id = 2; id <= 3; id++) {
		b = writer_scratch(w);
		PUT_WORDS(b, id == 2 ? KERNEL_START : 0x400010, 16, id);
		put_chars(b, id == 2 ? "idle" : "main", 8);
		write_record(w, RECORD_SYMBOL, 0, b);
		sample_at(w, id, 101, id == 2 ? KERNEL_START : 0x70010);
	}
	writer_close(w);
	assert_text(script_column("sym", ""), "idle main");
	assert_contains(sift_ok("dump").out, "[kernel.kallsyms]");
	script_short_of_memory("");
}

TEST(simpleperf_may_hold_all_of_kallsyms_in_pieces)
{
	static const char kallsyms[] = "ffffffff81000000 T _text\nffffffff81000200 T schedule\n";
	struct writer *w = clock_scene(NULL);
	struct bytes *b = writer_scratch(w);

	put_u32(b, RECORD_KERNEL_SYMBOL);
	put_u16(b, 0);
	put_u16(b, 8 + 4 + 60);
	put_u32(b, strlen(kallsyms));
	put_data(b, kallsyms, 20);
	write_record(w, RECORD_SPLIT, 0, b);
	b = writer_scratch(w);
	put_chars(b, kallsyms + 20, 40);
	write_record(w, RECORD_SPLIT, 0, b);
	write_record(w, RECORD_SPLIT_END, 0, NULL);
	map_kernel(w, KERNEL_START, 0);
	sample_at(w, 1, 101, KERNEL_START + 0x208);
	writer_close(w);
	assert_text(script_column("sym", ""), "schedule");
}

static void put_hiperf_text(struct bytes *b, const char *text)
{
	put_u32(b, strlen(text) + 1);
	put_string(b, text);
}

static void put_hiperf_file(struct bytes *b, const struct table *table, uint32_t size)
{
	put_hiperf_text(b, table->path);
	put_u32(b, table->type);
	PUT_WORDS(b, table->code_address, table->code_offset);
	put_hiperf_text(b, "0123abcd");
	put_u32(b, 1);
	put_u64(b, table->start);
	put_u32(b, size);
	put_hiperf_text(b, table->name);
}

/* Its nodes are numbered from 1, and each is called by the next. The last calls itself, which is damage. */
static void put_hiperf_stack(struct bytes *b, uint32_t pid, const uint64_t *chain, uint64_t depth)
{
	put_u32(b, 1);
	put_u32(b, pid);
	put_u32(b, 4 << 20);
	put_u32(b, depth);
	for (uint64_t i = 1; i <= depth; i++) {
		uint64_t ip = chain[i - 1], caller = i < depth ? i + 1 : i;

		put_u32(b, i);
		put_u64(b, (ip & 0x800000ffffffffff) | caller << 40);
	}
}

TEST(hiperf_has_symbols_stacks_and_a_command_line_of_its_own)
{
	const uint64_t chain[] = { PERF_CONTEXT_KERNEL, KERNEL_START + 0x180, PERF_CONTEXT_USER, 0x70800,
		                   0x80004 };
	const char *folded = "ui;onClick;art::Main;schedule 1\n";
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN);
	struct writer *w = writer_open("perf.data", NULL);
	struct bytes *b = writer_add_feature(w, FEATURE_HIPERF_SYMBOLS);

	put_u32(b, 3);
	put_hiperf_file(b, &(struct table){ "[kernel.kallsyms]", 0, -1, 0, KERNEL_START + 0x100, "schedule" },
	                0);
	put_hiperf_file(b, &(struct table){ "/system/libc.so", 3, 0x3400, 0x1400, 0x3800, "art::Main()" },
	                16);
	put_hiperf_file(b, &(struct table){ "/entry.hap", 6, -1, 0, 0x80004, "onClick" }, 0);
	put_hiperf_stack(writer_add_feature(w, FEATURE_HIPERF_STACKS), 101, chain, COUNT(chain));
	put_hiperf_text(writer_add_feature(w, FEATURE_CMDLINE), "hiperf record --dedup_stack");
	writer_add_event(w, &event);
	map_kernel(w, UINT64_MAX, 0);
	write_comm(w, AT(0, 0, 101), "ui");
	write_mmap2(w, AT(1, 0, 101), &(struct mapping){ 0x70000, 0x1000, 0x1000, "/system/libc.so" });
	write_mmap2(w, AT(1, 0, 101), &(struct mapping){ 0x80000, 0x1000, 0x9000, "/entry.hap" });
	b = writer_scratch(w);
	put_u64(b, 1 | COUNT(chain) << 23);
	write_sample(w, 0, AT(2, 0, 101), &(struct sample){ chain[1], .period = 1, .tail = b });
	writer_close(w);
	assert_text(sift_ok("flamegraph --strict").out, folded);
	assert_text(script_warning(""), "");
	assert_fields(only_row(sift_rows("info")), "command_line.2=\"--dedup_stack\" unknown_features=0");
	sift_ok("inject -o copy.data");
	assert_text(sift_ok("flamegraph --strict -i copy.data").out, folded);
	script_short_of_memory("");
}
