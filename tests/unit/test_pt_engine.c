/* The parts of the fast engine that ordinary traces do not reach: lost bets, coarse time and rare packets. */
#include <elf.h>

#include "decode/pt/errata.h"
#include "decode/pt/flow.h"
#include "tests/gen/pt/sideband.h"
#include "tests/gen/pt/unit.h"
#include "tests/gen/rng.h"
#include "tests/support/named.h"
#include "tests/support/test.h"

#define CODE 0x400000
#define START_NS tsc_to_ns(FIRST_TSC)

struct digest {
	uint64_t hash, branches, instructions, errors;
};

static void add_item(struct digest *digest, const struct sift_pt_item *item)
{
	uint64_t where = sift_hash_mix(sift_hash_mix(item->task->tid, item->time), item->cycles);

	digest->branches += item->count;
	digest->instructions += item->instructions;
	digest->errors += item->kind == SIFT_PT_ERROR;
	if (item->kind != SIFT_PT_BRANCHES)
		digest->hash = sift_hash_mix(sift_hash_mix(digest->hash, where), item->ip + item->kind);
	for (const struct sift_pt_branch *b = item->branches; b && b < item->branches + item->count; b++)
		digest->hash = sift_hash_mix(sift_hash_mix(digest->hash, where + b->instructions),
		                             b->from + 3 * b->to + b->flags);
}

/* All that the stream says of perf.data, in a few numbers. */
static struct digest digest_of(unsigned jobs)
{
	struct sift_symbol_options symbols = { .vmlinux = keep(traced_path("vmlinux")) };
	struct sift_pt_options options = { .jobs = jobs, .wants_events = true };
	struct sift_tasks *tasks = keep(calloc(1, sizeof *tasks));
	struct sift_error err;
	struct sift_recording *recording =
		sift_recording_open(&(struct sift_open_options){ .path = "perf.data" }, &err);
	struct sift_resolver *resolver =
		recording ? sift_resolver_create(&recording->header, &symbols, &err) : NULL;
	struct sift_pt *pt = resolver ? sift_pt_open(recording, tasks, resolver, &options, &err) : NULL;
	const struct sift_event *event;
	const struct sift_pt_item *item;
	struct digest digest = { 0 };

	require(pt, "%s", err.text);
	do {
		event = sift_recording_next(recording, &err) > 0 ? &recording->event : NULL;
		while (sift_pt_next(pt, event, &item, &err) > 0)
			add_item(&digest, item);
		require(!event || (sift_tasks_feed(tasks, event) &&
		                   !sift_resolver_feed(resolver, tasks, event, &err) &&
		                   !sift_pt_feed(pt, event, &err)),
		        "an event was refused");
	} while (event);
	sift_pt_close(pt);
	sift_resolver_free(resolver);
	sift_tasks_free(tasks);
	sift_recording_close(recording);
	return digest;
}

static struct pt_truth generate(const char *mode)
{
	struct pt_options options = { .count_only = true, .min_bytes = 150000 };
	struct pt_truth truth;

	test_case("%s", mode);
	pt_parse_options(&options, keep(strdup(mode)));
	if (!pt_generate("perf.data", &options, &truth))
		skip();
	pt_truth_free(&(struct pt_truth){ .branches = truth.branches, .samples = truth.samples });
	return truth;
}

/* In each of these, the code changes within chunks that workers have decoded. */
TEST(workers_change_nothing_when_the_code_changes)
{
	static const char *const modes[] = {
		"threads=4 cpus=2 other_program=work-32 slice=9000 mtc cyc",
		"kernel cpu_wide cpus=1 threads=3 other_program=work-O0 slice=100000",
		"threads=3 cpus=2 other_program=work-O0 slice=150000 mtc min_bytes=600000",
		"program=remap mtc",
		"program=jit",
		"kernel interrupt_every=5000 overflow_every=30000",
	};

	for (size_t i = 0; i < COUNT(modes); i++) {
		struct pt_truth truth = generate(modes[i]);
		struct digest alone = digest_of(1);

		assert_number(alone.branches, truth.branch_count, "branches");
		assert_number(alone.instructions, truth.instructions, "instructions");
		assert_number(alone.errors, truth.overflows, "errors");
		for (unsigned jobs = 2; jobs <= 4; jobs += 2)
			assert_number(digest_of(jobs).hash, alone.hash, "the hash of all items");
	}
}

TEST(workers_change_nothing_in_a_damaged_trace)
{
	struct rng rng = { 1 };
	struct contents file;

	generate("pipe mtc cyc psb_bytes=500 interrupt_every=3000 ptwrite power");
	file = read_file("perf.data");
	for (int round = 0; round < 8; round++) {
		for (int i = 0; i < 200; i++) {
			char *at = &file.at[file.len / 8 + rng_below(&rng, file.len * 3 / 4)];

			/* Records are full of zeros, and a trace has few. */
			if (!memmem(at - 32, 64, "\0\0\0\0\0", 5))
				*at = rng_next(&rng);
		}
		test_case("round %d", round);
		write_file("perf.data", file.at, file.len);
		assert_number(digest_of(3).hash, digest_of(1).hash, "the hash of all items");
	}
}

static void write_program(const char *code, size_t len)
{
	struct {
		Elf64_Ehdr header;
		Elf64_Phdr segment;
		_Alignas(4096) char text[4096];
	} file = {
		.header = { .e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS64,
		                         SIFT_HOST_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT },
		            .e_type = ET_EXEC,
		            .e_machine = EM_X86_64,
		            .e_version = EV_CURRENT,
		            .e_phoff = sizeof file.header,
		            .e_ehsize = sizeof file.header,
		            .e_phentsize = sizeof file.segment,
		            .e_phnum = 1 },
		.segment = { PT_LOAD, PF_R | PF_X, 4096, CODE, CODE, len, len, 4096 },
	};

	memcpy(file.text, code, len);
	write_file("code", &file, sizeof file);
}

/* One thread, whose file is mapped at @mapped_ns, and whose trace is a PSB+ and then @packets. */
static const char *decode(const char *code, size_t code_len, uint64_t mapped_ns, const char *packets,
                          size_t len)
{
	struct pt_options options = { .threads = 1, .at_home = true };
	struct run run = { .text_start = CODE, .text_length = 4096, .text_offset = 4096 };
	struct sideband file;
	struct unit unit;

	write_program(code, code_len);
	run.path = keep(realpath("code", NULL));
	unit_init(&unit, &options);
	unit.tsc = FIRST_TSC + 1000;
	unit_synchronize(&unit, 0, 64);
	unit_enable(&unit, CODE, 64);
	put_data(&unit.out, packets, len);
	sideband_open(&file, "perf.data", &options);
	sideband_process(&file, AT(mapped_ns, 0, PT_FIRST_TID), &run);
	sideband_trace(&file, 0, unit.tsc, 0, unit.out.at, unit.out.len);
	sideband_close(&file);
	unit_free(&unit);
	return sift_ok("script --itrace=be -F flags,ip,addr").out;
}

#define DECODE(code, mapped_ns, packets) \
	decode(code, sizeof(code) - 1, mapped_ns, packets, sizeof(packets) - 1)

/* je +1; nop; jmp *%rax */
#define SHORT_CODE "\x74\x01\x90\xff\xe0"

TEST(code_may_be_mapped_after_the_last_timing_packet)
{
	const char *out = DECODE(SHORT_CODE, START_NS + 9000, "\x06\x01");

	assert_contains(out, "400000 =>           400003");
	require(!strstr(out, "error"), "%s", out);
}

TEST(code_that_is_never_mapped_is_an_error_in_the_end)
{
	/* The jump leads to 0x500000, where a branch is taken. */
	assert_contains(DECODE("\xff\xe0", START_NS, "\x4d\x00\x00\x50\x00\x06"), "ip 0x500000 code 5");
}

TEST(a_direct_branch_may_leave_an_address_filter)
{
	/* nop; jmp 0x400080, and TIP.PGD with the low 16 bits of that */
	const char *out = DECODE("\x90\xeb\x7d", START_NS, "\x21\x80\x00");

	assert_contains(out, "400001 =>           400080");
	assert_contains(out, "tr end");
}

TEST(newer_instructions_are_followed)
{
	/* push2 %rbx,%rbp; add %r16,%r17; wrmsrns; call *%r16; jmpabs 0x400020; 4 nops; eretu; erets */
	const char *out = DECODE("\x62\xf4\x54\x18\xff\xf3\xd5\x58\x01\xc1\x0f\x01\xc6\xd5\x10\xff\xd0"
	                         "\xd5\x00\xa1\x20\x00\x40\x00\x00\x00\x00\x00\x90\x90\x90\x90"
	                         "\xf3\x0f\x01\xca\xf2\x0f\x01\xca",
	                         START_NS, "\x2d\x11\x00\x2d\x20\x00\x2d\x24\x00\x01");
	struct rows rows = sift_rows("script --itrace=be -F flags,ip,addr");

	require(!strstr(out, "error"), "%s", out);
	assert_fields(rows.at[1], "ip=\"0x40000d\" addr=\"0x400011\" flags=\"call\"");
	assert_fields(rows.at[2], "ip=\"0x400011\" addr=\"0x400020\" flags=\"jmp\"");
	assert_fields(rows.at[3], "ip=\"0x400020\" addr=\"0x400024\" flags=\"iret\"");
	assert_contains(out, "400024 =>                0");
	assert_number(digest_of(1).instructions, 7, "instructions");
}

/* Erratum SKD010, in the forms from which libipt does not recover. */
TEST(a_later_fup_does_not_stand_in_for_that_of_an_overflow)
{
	/* OVF, a TNT or an abort, FUP at the jump, TIP to the start, TNT, TIP.PGD */
	const char *outs[] = {
		DECODE(SHORT_CODE, START_NS, "\x02\xf3\x06\x5d\x03\x00\x40\x00\x2d\x00\x00\x06\x01"),
		DECODE(SHORT_CODE, START_NS, "\x02\xf3\x99\x22\x5d\x03\x00\x40\x00\x2d\x00\x00\x06\x01"),
	};

	for (size_t i = 0; i < COUNT(outs); i++) {
		require(!strstr(outs[i], "400003 =>           400000"), "a jump is invented in %s", outs[i]);
		assert_contains(outs[i], "400000 =>           400003");
	}
}

/* In the file, its call seems to lead to the next instruction. */
TEST(the_file_of_a_module_is_not_followed)
{
	const uint64_t module = 0xffffffffc0001000;
	struct pt_options options = { .threads = 1, .kernel = true };
	struct sideband file;
	struct unit unit;
	struct bytes *b;

	shell("echo 'f: call g; ret' | as -o m.ko");
	unit_init(&unit, &options);
	unit.tsc = FIRST_TSC + 1000;
	unit_synchronize(&unit, 0, 64);
	unit_enable(&unit, module, 64);
	unit_far(&unit, 0, 0);
	sideband_open(&file, "perf.data", &options);
	b = writer_scratch(file.writer);
	put_u32(b, -1);
	put_u32(b, 0);
	PUT_WORDS(b, module, 4096, 0);
	put_string(b, keep(realpath("m.ko", NULL)));
	write_kernel_record(file.writer, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, (struct origin){ 0 }, b);
	sideband_trace(&file, 0, unit.tsc, 0, unit.out.at, unit.out.len);
	sideband_close(&file);
	unit_free(&unit);
	assert_contains(sift_ok("script --itrace=e").out, "ip 0xffffffffc0001000 code 5");
	assert_contains(sift_ok("pt stats").err, "record with --kcore");
}

TEST(a_pebs_block_is_passed_over)
{
	/* BBP, an item that starts like a TNT, BEP, and then the flow */
	const char *out = DECODE(SHORT_CODE, START_NS, "\x02\x63\x81\x0c\x06\x06\x06\x06\x02\x33\x06\x01");

	assert_contains(out, "400003 =>                0");
	require(!strstr(out, "error"), "%s", out);
}

TEST(an_interrupt_may_stop_a_jump_to_itself)
{
	/* FUP at the jump, and TIP.PGD */
	const char *out = DECODE("\x90\xeb\xfe", START_NS, "\x3d\x01\x00\x01");

	assert_contains(out, "400001 =>                0");
	require(!strstr(out, "error"), "%s", out);
}

TEST(a_block_may_be_longer_than_any_that_is_kept)
{
	char code[1002];

	memset(code, 0x90, sizeof code);
	code[1000] = '\xff';
	code[1001] = '\xe0';
	assert_contains(decode(code, sizeof code, START_NS, "\x01", 1), "4003e8 =>                0");
	assert_number(digest_of(1).instructions, 1001, "instructions");
}

TEST(the_top_byte_of_the_tsc_comes_from_the_reference)
{
	static const struct {
		uint64_t reference, low, tsc;
	} cases[] = {
		{ 0, 0xf0000000000000, 0xf0000000000000 },
		{ 0x0300000000000010, 0x08, 0x0300000000000008 },
		{ 0x0300000000000010, 0xfffffffffffff0, 0x02fffffffffffff0 },
		{ 0x02fffffffffffff0, 0x10, 0x0300000000000010 },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct sift_pt_clock clock = { .config = &(struct sift_pt_config){ 0 },
			                       .reference = cases[i].reference };
		struct sift_pt_packet packet = { .kind = SIFT_PT_PACKET_TSC, .payload = cases[i].low };

		sift_pt_clock_take(&clock, &packet, &(struct sift_pt_packets){ .at = (const uint8_t *)"" },
		                   false);
		assert_number(clock.now, cases[i].tsc, "the TSC");
	}
}

/* A tick is a nanosecond here. Less than rounding may lose leaves a negative time, which no integer holds. */
TEST(no_cycle_is_sure_to_fit_in_the_last_few_nanoseconds)
{
	struct sift_pt_config config = { .timed = true, .time_multiplier = 1 };
	struct sift_pt_clock clock = { .config = &config, .ticks_per_cycle = 0.25 };

	assert_number(sift_pt_clock_cycles_within(&clock, 3), 0, "cycles");
	assert_number(sift_pt_clock_cycles_within(&clock, 104), 400, "cycles");
	assert_number(sift_pt_clock_cycles_within(&clock, UINT64_MAX), UINT64_C(1) << 56, "cycles");
}

/* Erratum SKL168. A cycle is a tick here, and the CYC for the 900 before the second TSC is missing. */
TEST(a_dropped_cyc_does_not_hold_the_clock_back)
{
	static const uint8_t trace[] = {
		0x02, 0x03, 20,   0,             /* CBR */
		0x19, 0xe8, 0x03, 0, 0, 0, 0, 0, /* TSC 1000 */
		0x19, 0x6c, 0x07, 0, 0, 0, 0, 0, /* TSC 1900 */
		0xa3, 0x06, 0xa3,                /* CYC 20, TNT, CYC 20 */
	};
	struct sift_pt_config config = { .has_cyc = true,
		                         .nominal_ratio = 20,
		                         .errata = sift_pt_errata_of(sift_text_of("GenuineIntel,6,94,3")) };
	struct sift_pt_packets packets = { trace, trace + sizeof trace, 0 };
	struct sift_pt_clock clock = { .config = &config };

	for (struct sift_pt_packet packet; sift_pt_packet_next(&packets, &packet);)
		if (packet.kind != SIFT_PT_PACKET_TNT)
			sift_pt_clock_take(&clock, &packet, &packets, true);
	assert_number(clock.now, 1940, "the TSC");
	assert_number(clock.cycles, 940, "cycles");
}
