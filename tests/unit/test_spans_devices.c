/* Interrupts, block requests, VM exits and any two events, in the layouts of many kernels; and refusals. */
#include "tests/gen/memos.h"
#include "tests/gen/tracepoints.h"
#include "tests/support/test.h"

static struct writer *scene(const char *events)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .cpus = 2 });

	writer_add_tracepoints(w, events, 0);
	return w;
}

static struct event *add(struct writer *w, const char *name, const char *fields, const char *print)
{
	return writer_add_tracepoint(w, &(struct layout){ name, fields, print }, 0);
}

static void request(struct writer *w, const char *step, uint64_t time, const char *rwbs, uint64_t sector,
                    unsigned sectors)
{
	FIRE(w, text_of("block:block_rq_%s", step), AT(time, 0, 101), SET("dev", 8 << 20),
	     SET_TEXT("rwbs", rwbs), SET("sector", sector), SET("nr_sector", sectors));
}

TEST(two_requests_for_one_sector_are_unmeasured)
{
	struct writer *w = scene("block:*");

	request(w, "issue", 1000, "R", 64, 8);
	request(w, "issue", 1100, "R", 64, 8);
	request(w, "complete", 1200, "R", 64, 8);
	request(w, "complete", 1300, "R", 64, 8);
	request(w, "issue", 2000, "R", 64, 8);
	request(w, "complete", 2050, "R", 64, 8);
	writer_close(w);
	assert_row(sift_rows("io"), "count=1 unmeasured=2 total_ns=50 max_depth=1");
}

TEST(a_device_has_the_name_that_a_memo_gave_it)
{
	struct writer *w = scene("block:*");

	write_memo(w, AT(10, 0, UINT32_MAX), &(struct memo){ MEMO_DEVICE, .number = 8 << 20, .name = "sda" });
	write_memo(w, AT(11, 0, UINT32_MAX), &(struct memo){ MEMO_DEVICE, .number = 8 << 20 }); /* nameless */
	request(w, "issue", 1000, "R", 64, 8);
	request(w, "complete", 1200, "R", 64, 8);
	writer_close(w);
	assert_row(sift_rows("io"), "name=\"sda\" count=1");
}

TEST(a_command_that_is_passed_through_does_not_complete_a_flush)
{
	struct writer *w = scene("block:*");

	request(w, "issue", 1000, "FF", 0, 0);
	request(w, "issue", 1100, "N", 0, 0);
	request(w, "complete", 1200, "N", UINT64_MAX, 8);
	request(w, "complete", 1500, "FF", UINT64_MAX, 0);
	writer_close(w);
	assert_row(sift_rows("io"), "op=\"flush\" count=1 total_ns=500");
	assert_row(sift_rows("io"), "op=\"other\" count=1 total_ns=100");
}

TEST(a_request_that_fails_in_the_queue_leaves_it)
{
	struct writer *w = scene("block:*");

	request(w, "insert", 1000, "W", 64, 8);
	request(w, "complete", 1100, "W", 64, 8);
	request(w, "insert", 9000, "W", 64, 8);
	request(w, "issue", 9010, "W", 64, 8);
	request(w, "complete", 9100, "W", 64, 8);
	writer_close(w);
	assert_row(sift_rows("io"), "count=1 unmeasured=1 queue_ns=10");
}

TEST(depth_counts_requests_from_before_the_trace_and_none_that_a_gap_ended)
{
	struct writer *w = scene("block:*");

	request(w, "issue", 1000, "R", 64, 8);
	request(w, "complete", 1100, "R", 800, 8);
	request(w, "complete", 1200, "R", 64, 8);
	FIRE(w, "block:block_rq_insert", AT(2000, 1, 101), SET("dev", 1));
	request(w, "issue", 2100, "R", 128, 8);
	write_lost(w, AT(2200, 1, 0), 5);
	request(w, "issue", 3000, "R", 256, 8);
	request(w, "complete", 3100, "R", 256, 8);
	writer_close(w);
	assert_text(column(sift_rows("io --list"), "depth"), "2 1");
}

/* Linux 4.4 flushes by an empty write, and has a driver's status in `errors`. The newest have more fields. */
TEST(old_and_new_block_layouts_serve)
{
	static const char *const completions[] = {
		"dev_t dev; sector_t sector; unsigned int nr_sector; int errors; char rwbs[8]; __data_loc "
		"char[] cmd",
		"dev_t dev; sector_t sector; unsigned int nr_sector; int error; unsigned short ioprio; char "
		"rwbs[10]",
	};

	for (size_t i = 0; i < COUNT(completions); i++) {
		struct writer *w = scene("block:block_rq_issue");

		add(w, "block:block_rq_complete", completions[i], NULL);
		request(w, "issue", 1000, i ? "FF" : "FWS", 0, 0);
		FIRE(w, "block:block_rq_complete", AT(1400, 0, 0), SET("dev", 8 << 20),
		     SET_TEXT("rwbs", i ? "FF" : "FWS"), SET(i ? "error" : "errors", i ? -5 : 2));
		writer_close(w);
		assert_row(sift_rows("io --list"), "op=\"flush\" dur_ns=400 queue_ns=null error=\"%s\"",
		           i ? "EIO" : "status 0x2");
	}
}

/* Until Linux 5.6, the end of a work item did not name its function. */
TEST(old_work_items_and_arm_s_interrupts_are_paired)
{
	struct writer *w = scene("irq:irq_handler_* workqueue:workqueue_activate_work workqueue:*_start");

	add(w, "workqueue:workqueue_execute_end", "void * work", NULL);
	add(w, "ipi:ipi_entry", "const char * reason", NULL);
	add(w, "ipi:ipi_exit", "const char * reason", NULL);
	FIRE(w, "workqueue:workqueue_activate_work", AT(900, 1, 0), SET("work", 0x5000));
	FIRE(w, "workqueue:workqueue_execute_start", AT(1000, 0, 101), SET("work", 0x5000),
	     SET("function", 0xffffffff81000100));
	FIRE(w, "irq:irq_handler_entry", AT(1100, 0, 101), SET("irq", 1), SET_TEXT("name", "IPI"));
	FIRE(w, "ipi:ipi_entry", AT(1110, 0, 101), SET("reason", 0xffffffff82000000));
	FIRE(w, "ipi:ipi_exit", AT(1140, 0, 101), SET("reason", 0xffffffff82000000));
	FIRE(w, "irq:irq_handler_exit", AT(1150, 0, 101), SET("irq", 1));
	FIRE(w, "workqueue:workqueue_execute_end", AT(2000, 1, 101), SET("work", 0x5000));
	writer_close(w);
	assert_text(column(sift_rows("irq"), "self_ns"), "950 20 30");
	assert_row(sift_rows("irq --kind work"), "name=\"0xffffffff81000100\" wait_ns=100");
	assert_text(column(sift_rows("irq --kind 'Work, VECTOR , irq'"), "self_ns"), "950 20 30");
}

TEST(a_softirq_that_ended_in_a_gap_takes_no_later_interrupts)
{
	struct writer *w = scene("irq:* workqueue:*");

	FIRE(w, "irq:softirq_entry", AT(1000, 0, 101), SET("vec", 3));
	write_lost(w, AT(2000, 0, 101), 1);
	FIRE(w, "workqueue:workqueue_execute_start", AT(3000, 0, 101), SET("work", 0x5000),
	     SET("function", 1));
	FIRE(w, "irq:irq_handler_entry", AT(3100, 0, 101), SET("irq", 1));
	FIRE(w, "irq:irq_handler_exit", AT(3200, 0, 101), SET("irq", 1));
	FIRE(w, "workqueue:workqueue_execute_end", AT(4000, 0, 101), SET("work", 0x5000));
	writer_close(w);
	assert_row(sift_rows("irq"), "kind=\"work\" total_ns=1000 self_ns=900");
}

#define X86_OF_4_4 "unsigned int exit_reason; unsigned long guest_rip; u32 isa; u64 info1; u64 info2"
#define X86_TABLES(second)                                                                                \
	"\"reason %s\", (REC->isa == 1) ? __print_symbolic(REC->exit_reason, { 12, \"HLT\" }, { 33, "     \
	"\"INVALID_STATE\" }) : " second "(REC->exit_reason, { 0x00cull, \"read_cr12\" }, { 0x040 + 14, " \
	"\"PF excp\" }, { -1ull, \"invalid_guest_state\" })"
#define ARM_TABLES(type, types, class)                                                            \
	"\"%s: HSR_EC: 0x%04x (%s)\", __print_symbolic(REC->" type ", " types                     \
	"), REC->" class ", "                                                                     \
			 "__print_symbolic(REC->" class ", { (0x01), \"WFx\" }, { (((0x24UL))), " \
							"\"DABT_LOW\" })"

TEST(reasons_come_from_each_kernel_s_own_tables)
{
	static const struct {
		const char *fields, *print, *selector, *reason;
		uint64_t values[4][2];
		const char *names;
	} cases[] = {
		{ X86_OF_4_4,
		  X86_TABLES("__print_symbolic"),
		  "isa",
		  "exit_reason",
		  { { 1, 12 }, { 1, 0x80000021 }, { 2, 12 }, { 2, UINT32_MAX } },
		  "\"HLT\" \"INVALID_STATE\" \"read_cr12\" \"invalid_guest_state\"" },
		{ X86_OF_4_4 "; unsigned int vcpu_id; u64 requests",
		  X86_TABLES("__print_symbolic_u64"),
		  "isa",
		  "exit_reason",
		  { { 2, 0x4e }, { 2, 0x999 }, { 1, 0x4e }, { 3, 12 } },
		  "\"PF excp\" \"0x999\" \"0x4e\" \"0xc\"" },
		{ "int ret; unsigned int esr_ec; unsigned long vcpu_pc",
		  ARM_TABLES("ret",
		             "{0, \"IRQ\" }, {1, \"SERROR\" }, {2, \"TRAP\" }, {0xbadca11, \"HYP_GONE\" }",
		             "esr_ec"),
		  "ret",
		  "esr_ec",
		  { { 2, 1 }, { 2, 0x24 }, { 0, 0 }, { 1, 0 } },
		  "\"WFx\" \"DABT_LOW\" \"IRQ\" \"SERROR\"" },
		{ "int idx; unsigned int exit_reason; unsigned long vcpu_pc",
		  ARM_TABLES("idx", "{0, \"IRQ\" }, {1, \"TRAP\" }", "exit_reason"),
		  "idx",
		  "exit_reason",
		  { { 2, 1 }, { 1, 0x24 }, { 0, 0x24 }, { 2, 0x3f } },
		  "\"WFx\" \"DABT_LOW\" \"IRQ\" \"0x3f\"" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct writer *w = scene("");

		test_case("%s", cases[i].fields);
		add(w, "kvm:kvm_exit", cases[i].fields, cases[i].print);
		add(w, "kvm:kvm_entry", i < 2 ? "unsigned int vcpu_id" : "unsigned long vcpu_pc", NULL);
		for (size_t j = 0; j < COUNT(cases[i].values); j++) {
			FIRE(w, "kvm:kvm_exit", AT(1000 + 100 * j, 0, 101),
			     SET(cases[i].selector, cases[i].values[j][0]),
			     SET(cases[i].reason, cases[i].values[j][1]));
			FIRE(w, "kvm:kvm_entry", AT(1010 + 100 * j, 0, 101),
			     SET(i < 2 ? "vcpu_id" : "vcpu_pc", 3));
		}
		writer_close(w);
		assert_text(column(sift_rows("kvm stat report --list"), "name"), cases[i].names);
		assert_row(sift_rows("kvm stat report --by vcpu"), "count=4 vcpu=%s", i < 2 ? "3" : "null");
	}
}

TEST(a_device_s_read_ends_with_the_access_and_its_write_begins_there)
{
	struct writer *w = scene("kvm:*");

	/* The first exit has lost its entry, and is no access. */
	FIRE(w, "kvm:kvm_exit", AT(500, 0, 101), SET("isa", 1));
	for (uint64_t type = 1; type <= 2; type++) {
		FIRE(w, "kvm:kvm_exit", AT(1000 * type, 0, 101), SET("isa", 1), SET("exit_reason", 49),
		     SET("vcpu_id", type));
		FIRE(w, "kvm:kvm_mmio", AT(1000 * type + 30, 0, 101), SET("type", type), SET("gpa", 0x8000));
		FIRE(w, "kvm:kvm_entry", AT(1000 * type + 100, 0, 101), SET("vcpu_id", type));
	}
	writer_close(w);
	assert_text(column(sift_rows("kvm stat report --event mmio --key time"), "name"),
	            "\"0x8000:W\" \"0x8000:R\"");
	assert_text(column(sift_rows("kvm stat report --event mmio --key time"), "total_ns"), "70 30");
	assert_row(sift_rows("kvm stat report --vcpu 2"), "count=1 access=\"0x8000:W\"");
}

TEST(any_two_events_nest_in_a_task_or_pair_by_a_key)
{
	struct writer *w = scene("");

	add(w, "app:open", "u64 id; char path[8]", NULL);
	add(w, "app:done", "u64 request", NULL);
	FIRE(w, "app:open", AT(1000, 0, 101), SET("id", 7));
	FIRE(w, "app:open", AT(1100, 0, 101), SET("id", 8));
	FIRE(w, "app:done", AT(1300, 0, 101), SET("request", 7));
	FIRE(w, "app:done", AT(1700, 1, 102), SET("request", 8));
	writer_close(w);
	assert_row(sift_rows("spans --begin app:open --end done"), "count=1 unmeasured=2 total_ns=200");
	assert_text(
		column(sift_rows("spans --begin open --end done --key 'id , request' --by key"), "total_ns"),
		"600 300");
	assert_refused(sift("spans --begin open --end done --key id"), 1, "app:done has no field 'id'");
	assert_refused(sift("spans --begin open --end done --key path,request"), 2, "text in one event");
	assert_refused(sift("spans --begin open --end open"), 2, "the same event");
	assert_refused(sift("spans --begin open --end shut"), 1, "perfsift record -e shut");
	sift_ok("inject -o copy.data --tid 101");
	assert_contains(sift_ok("spans --begin open --end done --key id,request -i copy.data").err,
	                "read the original");
}

static const struct {
	const char *command, *recorder, *begin, *end, *lacking;
} commands[] = {
	{ "syscalls", "syscalls record", "raw_syscalls:sys_enter", "raw_syscalls:sys_exit", "id" },
	{ "irq", "irq record", "irq:softirq_entry", "irq:softirq_exit", "vec" },
	{ "io", "io record", "block:block_rq_issue", "block:block_rq_complete", "dev" },
	{ "lock contention", "lock record", "lock:contention_begin", "lock:contention_end", "lock_addr" },
	{ "kvm stat report", "kvm stat record", "kvm:kvm_entry", "kvm:kvm_exit", "exit_reason" },
};

static void assert_advised(struct writer *w, size_t i, const char *cause)
{
	write_comm(w, AT(1000, 0, 101), "alpha");
	writer_close(w);
	assert_refused(sift("%s", commands[i].command), 1, cause);
}

TEST(a_refusal_says_what_is_missing_and_what_to_record)
{
	for (size_t i = 0; i < COUNT(commands); i++) {
		const char *lacking = text_of("no usable field '%s'", commands[i].lacking);
		struct writer *w;

		test_case("%s", commands[i].command);
		assert_advised(clock_scene(NULL), i,
		               text_of("record with `perfsift %s`", commands[i].recorder));
		assert_advised(scene(commands[i].begin), i, text_of("no %s events", commands[i].end));
		add(w = scene(commands[i].begin), commands[i].end, "int other", NULL);
		assert_advised(w, i, lacking);
		add(w = scene(commands[i].begin), commands[i].end,
		    text_of("char %s[16]", commands[i].lacking), NULL);
		assert_advised(w, i, lacking);
		for (const struct layout *layout = kernel_events; layout->name; layout++) {
			if (strcmp(layout->name, commands[i].end) != 0)
				continue;
			writer_add_tracepoint(w = scene(commands[i].begin), layout, 0)->attr.sample_period =
				100;
			assert_advised(w, i, "without -F or -c");
			writer_add_tracepoint(w = scene(commands[i].begin), layout, 0)->attr.sample_type &=
				~PERF_SAMPLE_RAW;
			assert_advised(w, i, "without their fields");
		}
	}
}

TEST(options_that_cannot_be_met_are_refused)
{
	assert_refused(sift("irq --kind hard -i fixtures/spans/irq.data"), 2, "softirq");
	assert_refused(sift("io --op trim -i fixtures/spans/io.data"), 2, "discard");
	assert_refused(sift("lock contention -Y rwsem:W -i fixtures/spans/locks.data"), 2, "rwsem");
	assert_refused(sift("io --list --interval 1s -i fixtures/spans/io.data"), 2, "--list");
	assert_refused(sift("io --by cgroup -i fixtures/spans/io.data"), 1, "--all-cgroups");
	assert_refused(sift("io --utc -i fixtures/spans/io.data"), 1, "no clock data");
}
