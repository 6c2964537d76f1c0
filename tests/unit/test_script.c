/* `script` on traces small enough to check by eye. The expected lines are laid out as perf 6.12's are. */

#include "export/formats/digits.h"
#include "tests/support/test.h"
#include "tests/support/tower.h"

#define SECOND UINT64_C(1000000000)
#define APP_START 0x400000

static struct writer *open_with(const struct event *event, enum form form)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .form = form, .cpus = 4 });

	writer_add_event(w, event);
	write_comm(w, AT(0, 0, 101), "alpha");
	return w;
}

/* One sample in `app`, whose functions a map file names, under the root `.`. */
static void write_profile(uint64_t sample_type)
{
	static const char map[] = "400100 40 leaf\n400200 80 main\n";
	static const uint64_t chain[] = { PERF_CONTEXT_USER, 0x400110, 0x400234, 0x900000 };
	struct event event = clock_event(SAMPLE_USUAL | sample_type);
	struct writer *w = open_with(&event, FORM_FILE);

	write_text("perf-101.map", map);
	write_mmap2(w, AT(SECOND, 2, 101), &(struct mapping){ APP_START, 0x1000, 0, "//anon" });
	write_sample(
		w, 0, AT(12 * SECOND + 345678901, 2, 101),
		&(struct sample){ .ip = 0x400110, .period = 250, .chain = chain, .depth = COUNT(chain) });
	writer_close(w);
}

static const char *script(const char *arguments)
{
	return sift_ok("script %s", arguments).out;
}

static const char *with_symbols(const char *arguments)
{
	return sift_ok("script --symbol-path . %s", arguments).out;
}

TEST(the_default_line)
{
	write_profile(0);
	assert_text(with_symbols(""), "           alpha     101 [002]    12.345678:        250 cpu-clock: "
	                              "           400110 leaf+0x10 (/tmp/perf-101.map)\n");
}

TEST(a_stack_has_a_line_for_each_frame)
{
	write_profile(PERF_SAMPLE_CALLCHAIN);
	assert_text(with_symbols(""), "alpha     101 [002]    12.345678:        250 cpu-clock: \n"
	                              "\t          400110 leaf+0x10 (/tmp/perf-101.map)\n"
	                              "\t          400234 main+0x34 (/tmp/perf-101.map)\n"
	                              "\t          900000 [unknown] ([unknown])\n\n");
	assert_text(with_symbols("-F ip,sym --max-stack 1"), "\n\t          400110 leaf\n\n");
	assert_text(with_symbols("-G -F comm,ip,sym"), "           alpha            400110 leaf\n");
}

TEST(a_stack_is_an_array_in_a_table)
{
	write_profile(PERF_SAMPLE_CALLCHAIN);
	assert_fields(
		only_row(sift_rows("script --symbol-path .")),
		"comm=\"alpha\" pid=101 tid=101 cpu=2 time_ns=12345678901 period=250 event=\"cpu-clock\" "
		"sym=\"leaf\" trace=null stack.1.ip=\"0x400234\" stack.1.sym=\"main\" "
		"stack.1.symoff=\"0x34\" "
		"stack.2.sym=null stack.2.dso=null stack_cut_short=false");
	assert_fields(only_row(sift_rows("script --max-stack 2")), "stack_cut_short=true");
	assert_text(script("--format csv -G -F tid,time,ip"), "tid,time_ns,ip\n101,12345678901,0x400110\n");
}

TEST(fields_are_named_added_and_removed)
{
	write_profile(0);
	assert_text(script("-F time,pid,tid --ns"), "    101/101        12.345678901: \n");
	assert_text(script("-F -comm,-ip,-time -F -tid,+pid"), "    101 [002]        250 cpu-clock: \n");
	assert_text(script("-F comm -F sw:cpu -F hw:time"), "[002] \n");
	assert_text(script("-F sw:"), "");
}

TEST(wrong_fields_are_refused)
{
	write_profile(0);
	assert_refused(sift("script -F comm,tiem"), 2, "did you mean time?");
	assert_refused(sift("script -F comm,+pid"), 2, "every field");
	assert_refused(sift("script -F soft:comm"), 2, "hw, sw, trace");
	assert_refused(sift("script -F +addr"), 1, "record with -d");
	assert_refused(sift("script --header --format json"), 2, "perfsift info");
	assert_refused(sift("script -s mine.py"), 2, "--format json");
}

TEST(other_records_have_lines_on_request)
{
	struct event event = clock_event(SAMPLE_USUAL);
	struct writer *w = open_with(&event, FORM_FILE);

	write_fork(w, AT(1 * SECOND, 0, 101), 102, 102);
	write_exec(w, AT(2 * SECOND, 1, 102), "beta");
	write_switch_cpu_wide(w, AT(3 * SECOND, 1, 102), PERF_RECORD_MISC_SWITCH_OUT, 0, 0);
	write_switch(w, AT(4 * SECOND, 1, 0), 0);
	write_lost(w, AT(5 * SECOND, 1, 102), 7);
	write_exit(w, AT(6 * SECOND, 1, 102));
	write_sample(w, 0, AT(7 * SECOND, 1, 102), &(struct sample){ .period = 1 });
	writer_close(w);
	assert_contains(script("-F comm,tid --show-task-events"),
	                "           alpha     101 PERF_RECORD_FORK(102:102):(101:101)\n"
	                "            beta     102 PERF_RECORD_COMM exec: beta:102/102\n"
	                "            beta     102 PERF_RECORD_EXIT(102:102):");
	assert_text(script("-F comm --show-switch-events --show-lost-events"),
	            "            beta PERF_RECORD_SWITCH_CPU_WIDE OUT          next pid/tid:     0/0    \n"
	            "         swapper PERF_RECORD_SWITCH IN         \n"
	            "            beta PERF_RECORD_LOST lost 7\n"
	            "            :102 \n");
	assert_text(script("-F comm --show-switch-events --cpu 0"), "");
	assert_fields(only_row(sift_rows("script")), "comm=\"beta\"");
	assert_text(script("-D"), sift_ok("dump").out);
}

TEST(names_lose_only_their_control_characters)
{
	struct event event = clock_event(SAMPLE_USUAL);
	struct writer *w = open_with(&event, FORM_PIPE);

	write_comm(w, AT(1, 0, 101), "\033[2J\n\xff\xc3\xa9\xc2\x9b");
	tick(w, 2, 0, 1);
	writer_close(w);
	assert_text(script("-F comm -i - | perf.data"), "      \\x1b[2J\\x0a\xff\xc3\xa9\\xc2\\x9b \n");
}

TEST(a_group_read_has_a_line_for_each_counter_that_moved)
{
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_READ);
	struct writer *w = writer_open("perf.data", NULL);

	event.attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	writer_add_event(w, &event);
	event.name = "faults";
	event.attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	writer_add_event(w, &event);
	for (uint64_t i = 1; i <= 2; i++) {
		struct bytes *read = writer_scratch(w);

		PUT_WORDS(read, 2, 100 * i, writer_id(w, 0, 0), 7, writer_id(w, 1, 0));
		write_sample(w, 0, AT(i, 0, 101), &(struct sample){ .read = read });
	}
	writer_close(w);
	assert_text(script("-F period,event"),
	            "       100 cpu-clock: \n         7    faults: \n       100 cpu-clock: \n");
}

TEST(branches_registers_and_memory)
{
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_ADDR | PERF_SAMPLE_BRANCH_STACK |
	                                 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC |
	                                 PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_DATA_PAGE_SIZE);
	const uint64_t source = PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, L3) |
	                        PERF_MEM_S(SNOOP, HITM) | PERF_MEM_S(TLB, MISS) | PERF_MEM_S(TLB, L2);
	struct writer *w;
	struct bytes *tail;

	event.attr.sample_regs_user = 1 << 0 | 1 << 7;
	event.attr.sample_regs_intr = 1 << 23;
	w = open_with(&event, FORM_FILE);
	tail = writer_scratch(w);
	PUT_WORDS(tail, 1, 0x10, 0x20, 1 | 9 << 4 | PERF_BR_CALL << 20);
	PUT_WORDS(tail, 2, 0xa, 0xb, 33, source, 2, 0xc, 2 << 20);
	write_sample(w, 0, AT(1, 0, 101), &(struct sample){ .addr = 0xbeef, .tail = tail });
	writer_close(w);
	assert_text(script("-F brstack"), " 0x10/0x20/M/-/-/9/CALL/- \n");
	assert_text(script("-F brstacksym,dso"),
	            "[unknown] ([unknown])/[unknown] ([unknown])/M/-/-/9/CALL/- \n");
	assert_text(script("-F iregs,uregs"), " ABI:2   R15:0xc  ABI:2    AX:0xa    SP:0xb \n");
	assert_text(script("-F addr,weight,data_page_size"), "            beef              33 2M\n");
	assert_text(script("-F data_src"),
	            "        50800842 |OP LOAD|LVL L3 hit|SNP HitM|TLB L2 miss|LCK No|BLK  N/A\n");
	assert_fields(only_row(sift_rows("script -F addr,weight,uregs,brstack,brstacksym")),
	              "addr=\"0xbeef\" weight=33 uregs.SP=\"0xb\" brstack.0.to=\"0x20\" "
	              "brstack.0.mispredicted=true "
	              "brstack.0.type=\"CALL\" brstacksym.0.from.ip=\"0x10\"");
}

/* The bits are those of each architecture's asm/perf_regs.h. */
TEST(registers_have_the_names_of_the_recorded_machine)
{
	static const struct {
		const char *arch;
		unsigned bits[3];
		const char *line;
	} machines[] = {
		{ "aarch64", { 30, 31, 32 }, " ABI:2    lr:0x1    sp:0x2    pc:0x3 \n" },
		{ "armv7l", { 13, 14, 15 }, " ABI:2    sp:0x1    lr:0x2    pc:0x3 \n" },
		{ "s390x", { 15, 32, 33 }, " ABI:2   R15:0x1  MASK:0x2    PC:0x3 \n" },
		{ "ppc64le", { 31, 32, 36 }, " ABI:2   r31:0x1   nip:0x2  link:0x3 \n" },
		{ "riscv64", { 0, 2, 31 }, " ABI:2    pc:0x1    sp:0x2    t6:0x3 \n" },
	};

	for (size_t i = 0; i < COUNT(machines); i++) {
		struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_REGS_USER);
		struct writer *w;
		struct bytes *tail;

		test_case("%s", machines[i].arch);
		for (size_t j = 0; j < COUNT(machines[i].bits); j++)
			event.attr.sample_regs_user |= UINT64_C(1) << machines[i].bits[j];
		w = tower_scene(machines[i].arch, &event);
		tail = writer_scratch(w);
		PUT_WORDS(tail, 2, 1, 2, 3);
		write_sample(w, 0, AT(1, 0, 101), &(struct sample){ .tail = tail });
		writer_close(w);
		assert_text(script("-F uregs"), machines[i].line);
	}
}

TEST(numbers_are_written_as_printf_writes_them)
{
	for (uint64_t base = 10; base <= 16; base += 6) {
		for (uint64_t power = 1, i = 0; i < 21; i++, power *= base) {
			const uint64_t values[] = { power - 1, power, power / 7 * 5,
				                    UINT64_MAX / (power | 1) };

			for (size_t j = 0; j < COUNT(values); j++) {
				char text[32];

				*sift_write_decimal(text, values[j], 1 + i % 8) = 0;
				assert_text(text, text_of("%0*" PRIu64, (int)(1 + i % 8), values[j]));
				*sift_write_hex(text, values[j]) = 0;
				assert_text(text, text_of("%" PRIx64, values[j]));
			}
		}
	}
}

TEST(what_a_bpf_program_wrote_is_shown_as_bytes_and_as_a_string)
{
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_RAW);
	struct writer *w = writer_open("perf.data", NULL);
	struct bytes *raw = writer_scratch(w);

	event.name = "bpf-output";
	event.attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	writer_add_event(w, &event);
	put_chars(raw, "hello, you", 12);
	write_sample(w, 0, AT(1000, 0, 101), &(struct sample){ .raw = raw });
	writer_close(w);
	assert_contains(sift_ok("script").out, "\n      BPF output: 0000: 68 65 6c 6c 6f 2c 20 79  hello, y\n"
	                                       "                  0008: 6f 75 00 00              ou..    \n"
	                                       "      BPF string: \"hello, you\"\n");
}

static void put_feature_string(struct bytes *b, const char *text)
{
	put_u32(b, 64);
	put_chars(b, text, 64);
}

TEST(the_header_shows_groups_capabilities_and_the_clock)
{
	enum {
		GROUP_DESC = 17,
		CPU_PMU_CAPS = 28
	};
	struct writer *w = clock_scene(&(struct writer_options){ .epoch_ns = UINT64_C(86400000000000) });
	struct event second = clock_event(SAMPLE_USUAL);
	struct bytes *b = writer_add_feature(w, GROUP_DESC);
	const char *out;

	second.name = "second";
	writer_add_event(w, &second);
	put_u32(b, 1);
	put_feature_string(b, "pair");
	put_u32(b, 0);
	put_u32(b, 2);
	b = writer_add_feature(w, CPU_PMU_CAPS);
	put_u32(b, 1);
	put_feature_string(b, "branches");
	put_feature_string(b, "32");
	tick(w, 1000, 0, 1);
	writer_close(w);
	out = sift_ok("script --header-only").out;
	assert_contains(out, "# group: pair{cpu-clock,second}\n");
	assert_contains(out, "# cpu pmu capabilities: branches=32\n");
	assert_contains(out, "# reference time: 1970-01-02 ");
}
