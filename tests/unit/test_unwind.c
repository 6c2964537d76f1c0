/* DWARF unwinding, on stacks that were taken from a running program whose calls are known. */
#include <dwarf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode/unwind/expression.h"
#include "decode/unwind/x86_frames.h"
#include "tests/gen/rng.h"
#include "tests/support/stacks.h"
#include "tests/support/test.h"
#include "tests/support/tower.h"

#define REGISTERS 33
#define TRUE_STACK "leaf handler stub clobbers bare realigned debug_only sized run _start"
#define STACK 0x7ffd00001000
#define JIT 0x7f0000000000

struct arch {
	const char *name;
	uint64_t mask;
	unsigned fp, sp, pc;
};

static const struct arch arches[] = { { "x86_64", 0xff0fff, 6, 7, 8 },
	                              { "aarch64", 0x1ffffffff, 29, 31, 32 } };
static const struct arch *const x86_64 = &arches[0], *const aarch64 = &arches[1];

#define EACH_ARCH(arch) for (const struct arch *(arch) = arches; (arch) < arches + COUNT(arches); (arch)++)

struct snapshot {
	uint64_t registers[REGISTERS], size;
	uint64_t words[1024];
	bool is_32_bit;
};

/* The fixtures are little-endian. */
static uint64_t take_word(struct contents *file)
{
	uint64_t word = 0;

	for (int i = 8; i--;)
		word = word << 8 | (uint8_t)file->at[i];
	file->at += 8;
	file->len -= 8;
	return word;
}

static bool next_snapshot(struct contents *file, struct snapshot *s)
{
	if (!file->len)
		return false;
	*s = (struct snapshot){ 0 };
	for (size_t i = 0; i < REGISTERS; i++)
		s->registers[i] = take_word(file);
	s->size = take_word(file);
	for (size_t i = 0; i < s->size / 8; i++)
		s->words[i] = take_word(file);
	return true;
}

static struct contents snapshots(const struct arch *arch)
{
	return read_file(text_of("fixtures/tower/%s.stacks", arch->name));
}

/* One that was taken at the top of the tower. */
static struct snapshot in_leaf(const struct arch *arch)
{
	uint64_t leaf = tower_address(arch->name, "leaf");
	struct contents file = snapshots(arch);
	struct snapshot s;

	while (next_snapshot(&file, &s))
		if (s.registers[arch->pc] - leaf < 12)
			return s;
	test_fail("no snapshot is in the leaf");
}

static struct writer *scene_with(const struct arch *arch, const char *machine, const char *binary)
{
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
	                                 PERF_SAMPLE_STACK_USER);
	struct writer *w;

	event.attr.sample_regs_user = arch->mask;
	w = tower_scene(machine, &event);
	tower_map(w, binary);
	write_mmap2(w, AT(0, 0, ALPHA.tid), &(struct mapping){ JIT, 0x1000, 0, "//anon" });
	return w;
}

static struct writer *scene(const struct arch *arch)
{
	return scene_with(arch, arch->name, tower_path(arch->name));
}

static void write_with_chain(struct writer *w, const struct arch *arch, const struct snapshot *s,
                             const uint64_t *chain, size_t depth)
{
	struct bytes *tail = writer_scratch(w);
	size_t words = (s->size + 7) / 8;

	put_u64(tail, s->is_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64);
	for (size_t i = 0; i < REGISTERS; i++)
		if (arch->mask >> i & 1)
			put_u64(tail, s->registers[i]);
	put_u64(tail, 8 * words);
	put_words(tail, s->words, words);
	if (words)
		put_u64(tail, s->size);
	write_sample(w, 0, AT(1000, 0, ALPHA.tid),
	             &(struct sample){ depth ? chain[1] : s->registers[arch->pc], .period = 1, .chain = chain,
	                               .depth = depth, .tail = tail });
}

static void write_snapshot(struct writer *w, const struct arch *arch, const struct snapshot *s)
{
	write_with_chain(w, arch, s, NULL, 0);
}

static struct rows finish(struct writer *w)
{
	writer_close(w);
	return read_stacks((struct stack_request){ 0 });
}

static const char *unwind(const struct arch *arch, const struct snapshot *s)
{
	struct writer *w = scene(arch);

	write_snapshot(w, arch, s);
	return only_row(finish(w));
}

static bool ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

static const char *build_id_of(struct contents file)
{
	static const char header[] = "\4\0\0\0\24\0\0\0\3\0\0\0GNU";
	const uint8_t *note = memmem(file.at, file.len, header, sizeof header);
	const char *hex = "";

	require(note, "it has no build id");
	for (size_t i = 0; i < 20; i++)
		hex = text_of("%s%02x", hex, note[sizeof header + i]);
	return hex;
}

TEST(a_debug_frame_that_only_a_server_has)
{
	struct contents file = read_file(tower_path("aarch64"));
	const char *folder = text_of("buildid/%s", build_id_of(file)), *here = keep(getcwd(NULL, 0)), *served;
	struct snapshot s = in_leaf(aarch64);
	struct writer *w = scene_with(aarch64, "aarch64", text_of("%s/stripped", here));

	require(!mkdir("buildid", 0700) && !mkdir(folder, 0700), "cannot make the server's folders");
	write_file(text_of("%s/debuginfo", folder), file.at, file.len);
	for (char *name; (name = memmem(file.at, file.len, ".debug_", strlen(".debug_")));)
		name[1] = 'x';
	write_file("stripped", file.at, file.len);
	write_snapshot(w, aarch64, &s);
	writer_close(w);
	require(!strstr(sift_ok("script --no-inline").out, "_start"), "it needs no server");
	setenv("DEBUGINFOD_URLS", text_of("file://%s", here), true);
	setenv("DEBUGINFOD_CACHE_PATH", "cache", true);
	served = sift_ok("script --no-inline").out;
	unsetenv("DEBUGINFOD_URLS");
	assert_contains(served, "_start");
}

/* Through prologues and epilogues, alloca, realignment, .debug_frame, a signal and signed return addresses.
 */
TEST(every_instruction_unwinds_to_the_start)
{
	EACH_ARCH(arch)
	{
		struct contents file = snapshots(arch);
		struct writer *w = scene(arch);
		struct snapshot s;
		struct rows stacks;

		while (next_snapshot(&file, &s))
			write_snapshot(w, arch, &s);
		stacks = finish(w);
		require(stacks.count > 60, "only %zu snapshots", stacks.count);
		for (size_t i = 0; i < stacks.count; i++)
			require(ends_with(" " TRUE_STACK, text_of(" %s", stacks.at[i])),
			        "%s snapshot %zu: %s", arch->name, i, stacks.at[i]);
	}
}

TEST(a_short_copy_gives_the_inner_frames_and_says_so)
{
	EACH_ARCH(arch)
	{
		struct snapshot s = in_leaf(arch);
		struct writer *w = scene(arch);
		struct rows stacks;

		for (; s.size; s.size -= 4)
			write_snapshot(w, arch, &s);
		write_snapshot(w, arch, &s);
		stacks = finish(w);
		assert_text(stacks.at[0], TRUE_STACK);
		assert_text(stacks.at[stacks.count - 1], "...");
		for (size_t i = 0; i < stacks.count; i++)
			require(!strcmp(stacks.at[i], TRUE_STACK) ||
			                (ends_with(stacks.at[i], "...") &&
			                 !strncmp(stacks.at[i], TRUE_STACK, strlen(stacks.at[i]) - 3)),
			        "%s cut %zu: %s", arch->name, i, stacks.at[i]);
	}
}

TEST(the_kernel_half_comes_from_the_chain_and_each_half_has_the_limit)
{
	static const uint64_t chain[] = { PERF_CONTEXT_KERNEL, 0xffffffff81000010, 0xffffffff81000020 };
	struct snapshot s = in_leaf(x86_64);
	struct writer *w = scene(x86_64);

	write_with_chain(w, x86_64, &s, chain, COUNT(chain));
	assert_text(only_row(finish(w)), "ffffffff81000010 ffffffff81000020 " TRUE_STACK);
	assert_text(only_row(read_stacks((struct stack_request){ .max_depth = 10 })),
	            "ffffffff81000010 ffffffff81000020 " TRUE_STACK);
	assert_text(only_row(read_stacks((struct stack_request){ .max_depth = 2 })),
	            "ffffffff81000010 ffffffff81000020 leaf handler ...");
}

TEST(a_stack_that_simpleperf_has_unwound_is_not_unwound_again)
{
	uint64_t chain[] = { PERF_CONTEXT_USER, tower_address("aarch64", "leaf"),
		             tower_address("aarch64", "run") };
	struct snapshot s = in_leaf(aarch64);
	struct writer *w = scene(aarch64);

	write_with_chain(w, aarch64, &s, chain, COUNT(chain));
	assert_text(only_row(finish(w)), "leaf run");
}

TEST(inlined_functions_are_frames_that_the_limit_does_not_count)
{
	EACH_ARCH(arch)
	{
		struct snapshot s = in_leaf(arch);

		unwind(arch, &s);
		assert_text(only_row(read_stacks((struct stack_request){ .max_depth = 2, .inlines = true })),
		            "inlined leaf handler ...");
	}
}

TEST(the_mask_of_registers_stands_in_for_the_name_of_the_machine)
{
	EACH_ARCH(arch)
	{
		struct snapshot s = in_leaf(arch);
		struct writer *w = scene_with(arch, "", tower_path(arch->name));

		write_snapshot(w, arch, &s);
		assert_text(only_row(finish(w)), TRUE_STACK);
	}
}

TEST(what_cannot_be_unwound_keeps_its_innermost_frame)
{
	struct snapshot s = in_leaf(x86_64);
	const char *cases[][2] = { { "x86_64", "/no/such/binary" },
		                   { "x86_64", tower_path("aarch64") },
		                   { "riscv64", tower_path("x86_64") } };

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct writer *w = scene_with(x86_64, cases[i][0], cases[i][1]);

		test_case("%s on %s", cases[i][1], cases[i][0]);
		write_snapshot(w, x86_64, &s);
		assert_text(strchr(only_row(finish(w)), ' '), " ...");
	}
	s.is_32_bit = true;
	assert_text(unwind(x86_64, &s), "leaf ...");
}

static struct snapshot by_hand(const struct arch *arch, uint64_t pc)
{
	struct snapshot s = { .size = 256 };

	s.registers[arch->pc] = pc;
	s.registers[arch->sp] = s.registers[arch->fp] = STACK;
	return s;
}

TEST(jit_code_is_passed_by_its_frame_pointers)
{
	EACH_ARCH(arch)
	{
		struct snapshot s = by_hand(arch, JIT + 0x10);

		memcpy(s.words,
		       (uint64_t[]){ STACK + 32, JIT + 0x21, 0, 0, 0,
		                     tower_address(arch->name, "_start") + 8 },
		       48);
		assert_text(unwind(arch, &s), "7f0000000010 7f0000000020 _start");
		s.words[5] = 0x1234;
		assert_text(unwind(arch, &s), "7f0000000010 7f0000000020 ...");
		s.words[0] = STACK;
		assert_text(unwind(arch, &s), "7f0000000010 7f0000000020 ...");
	}
}

/* The fixture's thunk is: sub $8,%rsp; call *%rdi; add $8,%rsp; ret. The function after it has no CFI. */
TEST(jit_code_is_passed_by_the_cfi_in_its_jitdump)
{
	static const struct {
		uint64_t offset, return_word;
	} places[] = { { 0, 0 }, { 4, 1 }, { 6, 1 }, { 10, 0 }, { 0x40, 5 } };
	const struct stack_request request = { .symbol_path = "fixtures/jit-101.dump" };
	struct writer *w = scene(x86_64);
	struct rows rows;

	write_mmap2(w, AT(0, 0, ALPHA.tid),
	            &(struct mapping){ JIT + 0x1000, 0x1000, 0, "/app/jit-101.dump" });
	for (size_t i = 0; i < COUNT(places); i++) {
		struct snapshot s = by_hand(x86_64, JIT + places[i].offset);

		s.registers[x86_64->fp] = STACK + 32;
		s.words[places[i].return_word] = tower_address("x86_64", "_start") + 8;
		write_snapshot(w, x86_64, &s);
	}
	writer_close(w);
	rows = read_stacks(request);
	assert_number(rows.count, COUNT(places), "stacks");
	for (size_t i = 0; i < rows.count; i++)
		assert_text(rows.at[i], places[i].offset < 0x40 ? "thunk _start" : "framed _start");
	read_stacks_short_of_memory(request);
}

/* The pair that its frame pointer leads to does not tell where an aarch64 frame ends. */
TEST(after_jit_code_the_stack_pointer_is_found_again)
{
	struct snapshot s = by_hand(aarch64, JIT);

	s.words[0] = STACK + 80;
	s.words[1] = tower_address("aarch64", "realigned") + 12;
	s.words[11] = tower_address("aarch64", "_start") + 8;
	assert_text(unwind(aarch64, &s), "7f0000000000 realigned _start");
}

/* An entry pushes a word in its second instruction, which one expression describes for them all. */
TEST(plt_entries)
{
	static const uint64_t base = 0x550000000000, entry = 0x1030, start = 0x11b0;

	for (unsigned pushed = 0; pushed < 2; pushed++) {
		struct snapshot s = by_hand(x86_64, base + entry + (pushed ? 11 : 6));
		struct writer *w = scene(x86_64);

		write_mmap2(w, AT(0, 0, ALPHA.tid),
		            &(struct mapping){ base, 0x2000, 0, keep(realpath("fixtures/load", NULL)) });
		s.words[pushed] = base + start + 0x21;
		write_snapshot(w, x86_64, &s);
		assert_text(strchr(only_row(finish(w)), ' '), " _start");
	}
}

static const char *rule_at(const char *code, size_t len, uint64_t offset)
{
	struct sift_rule rule = { 0 };
	const char *text;

	sift_rule_by_x86_code((struct sift_bytes){ (const uint8_t *)code, len }, offset, &rule);
	if (rule.kind == SIFT_RULE_UNKNOWN)
		return "unknown";
	text = text_of("r%d+%d", rule.cfa_register, rule.cfa_offset);
	for (int i = 0; i + 1 < rule.saved_count; i++)
		text = text_of("%s r%u@%d", text, rule.saved[i].number, rule.saved[i].offset);
	return text;
}

TEST(x86_code_without_cfi_is_followed_from_its_start)
{
	static const char code[] = "\x75\x0a"         /*  0: jne 12 */
				   "\x53"             /*  2: push %rbx */
				   "\x48\x83\xec\x18" /*  3: sub $24, %rsp */
				   "\x48\x29\xfc"     /*  7: sub %rdi, %rsp */
				   "\xeb\xfe"         /* 10: jmp 10 */
				   "\x55"             /* 12: push %rbp */
				   "\x48\x89\xe5"     /* 13: mov %rsp, %rbp */
				   "\x48\x29\xfc"     /* 16: sub %rdi, %rsp */
				   "\xff\xd0"         /* 19: call *%rax */
				   "\xc9\xc3"         /* 21: leave; ret */
				   "\x90";            /* 23: nop, which nothing leads to */
	static const struct {
		uint64_t offset;
		const char *rule;
	} cases[] = { { 0, "r7+8" },     { 3, "r7+16 r3@-16" },  { 7, "r7+40 r3@-16" },  { 10, "unknown" },
		      { 12, "r7+8" },    { 13, "r7+16 r6@-16" }, { 20, "r6+16 r6@-16" }, { 22, "r7+8" },
		      { 23, "unknown" }, { 99, "unknown" } };

	for (size_t i = 0; i < COUNT(cases); i++) {
		test_case("offset %" PRIu64, cases[i].offset);
		assert_text(rule_at(code, sizeof code - 1, cases[i].offset), cases[i].rule);
	}
}

TEST(spoilt_stacks_end_and_stay_in_mapped_code)
{
	struct rng rng = { 1 };

	EACH_ARCH(arch)
	{
		struct contents file = snapshots(arch);
		struct writer *w = scene(arch);
		struct rows stacks;

		for (struct snapshot s; next_snapshot(&file, &s);) {
			for (int round = 0; round < 10; round++) {
				for (size_t i = 0; i < s.size / 8; i++)
					if (!rng_below(&rng, 4))
						s.words[i] =
							rng_below(&rng, 2)
								? TOWER_START + 0x180 + rng_below(&rng, 0x300)
								: s.registers[arch->sp] +
									  8 * rng_below(&rng, 64) - 64;
				write_snapshot(w, arch, &s);
			}
		}
		writer_close(w);
		stacks = read_stacks((struct stack_request){ .max_depth = 65535, .addresses = true });
		for (size_t i = 0; i < stacks.count; i++) {
			require(strlen(stacks.at[i]) < 7000, "stack %zu has more frames than words", i);
			for (const char *at = stacks.at[i]; (at = strchr(at, ' ')); at++)
				require(at[1] == '.' || !strncmp(at, " 400", 4), "stack %zu: %s", i,
				        stacks.at[i]);
		}
	}
}

TEST(spoilt_cfi_does_no_harm)
{
	struct contents binary = read_file(tower_path("x86_64"));
	struct snapshot s = in_leaf(x86_64);
	struct writer *w;

	write_file("binary", binary.at, binary.len);
	w = scene_with(x86_64, "x86_64", keep(realpath("binary", NULL)));
	write_snapshot(w, x86_64, &s);
	writer_close(w);
	/* .eh_frame_hdr and .eh_frame lie within these bytes. */
	for (size_t i = 0x440; i < 0x640; i++) {
		test_case("byte %zu", i);
		binary.at[i] ^= 0x55;
		write_file("binary", binary.at, binary.len);
		read_stacks((struct stack_request){ 0 });
		binary.at[i] ^= 0x55;
	}
}

TEST(each_allocation_fails_in_turn)
{
	EACH_ARCH(arch)
	{
		struct snapshot s = in_leaf(arch);

		unwind(arch, &s);
		read_stacks_short_of_memory((struct stack_request){ .inlines = true });
	}
}

/* The C library of this machine may not be the recorded one, so only the program's own frames are sure. */
TEST(a_real_recording_unwinds_into_a_binary_that_has_moved)
{
	struct rows stacks = read_stacks(
		(struct stack_request){ .path = "fixtures/dwarf.data", .symbol_path = "fixtures/load" });
	size_t found = 0;

	for (size_t i = 0; i < stacks.count; i++)
		found += strstr(stacks.at[i], "spin hog start") != NULL;
	assert_number(stacks.count, 282, "stacks");
	assert_number(found, 81, "stacks from spin to start, by perf");
}

/* The answers follow from section 2.5 of DWARF 5. Each expression starts with -6 and then 3 on the stack. */
TEST(each_operation_of_an_expression)
{
	static const struct {
		uint8_t first, second;
		int64_t result;
	} cases[] = {
		{ DW_OP_minus, DW_OP_nop, -9 },
		{ DW_OP_mul, DW_OP_nop, -18 },
		{ DW_OP_or, DW_OP_nop, -5 },
		{ DW_OP_xor, DW_OP_nop, -7 },
		{ DW_OP_shr, DW_OP_nop, INT64_MAX >> 2 },
		{ DW_OP_shra, DW_OP_nop, -1 },
		{ DW_OP_eq, DW_OP_nop, 0 },
		{ DW_OP_ne, DW_OP_nop, 1 },
		{ DW_OP_lt, DW_OP_nop, 1 },
		{ DW_OP_le, DW_OP_nop, 1 },
		{ DW_OP_gt, DW_OP_nop, 0 },
		{ DW_OP_neg, DW_OP_nop, -3 },
		{ DW_OP_not, DW_OP_nop, -4 },
		{ DW_OP_dup, DW_OP_mul, 9 },
		{ DW_OP_over, DW_OP_plus, -3 },
		{ DW_OP_drop, DW_OP_nop, -6 },
		{ DW_OP_swap, DW_OP_minus, 9 },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		const Dwarf_Op ops[] = { { DW_OP_consts, .number = -6 },
			                 { .atom = DW_OP_lit3 },
			                 { .atom = cases[i].first },
			                 { .atom = cases[i].second } };
		uint64_t result;

		test_case("operation %#x", cases[i].first);
		require(sift_expression_evaluate((struct sift_expression){ ops, COUNT(ops) },
		                                 &(struct sift_thread_state){ 0 }, NULL, &result),
		        "it failed");
		assert_number(result, cases[i].result, "the result");
	}
}

TEST(self_time_goes_to_the_function_that_holds_an_inlined_one_in_every_command)
{
	struct snapshot s = in_leaf(x86_64);

	unwind(x86_64, &s);
	assert_contains(only_row(read_stacks((struct stack_request){ .inlines = true })), "inlined leaf ");
	assert_row(sift_rows("report"), "sym=\"leaf\" samples=1");
	assert_row(sift_rows("report"), "sym=\"inlined\" samples=0 children_samples=1");
	assert_text(column(sift_rows("diff perf.data perf.data"), "sym"), "\"leaf\"");
	assert_contains(sift_ok("flamegraph").out, ";handler;leaf 1\n");
	assert_text(column(sift_rows("sql 'SELECT sym FROM profile WHERE samples'"), "sym"), "\"leaf\"");
	assert_text(
		column(sift_rows("sql 'SELECT name FROM samples s JOIN call_paths p ON p.id = call_path_id "
	                         "JOIN symbols y ON y.id = p.symbol_id AND y.id = s.symbol_id WHERE s.id'"),
	               "name"),
		"\"leaf\"");
	sift_ok("timeline -o out.json");
	assert_contains(read_file("out.json").at, "\"leaf\"");
	assert_null(strstr(read_file("out.json").at, "\"inlined\""));
}
