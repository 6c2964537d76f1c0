/* What the options of `record` make of attrs, and what it does when memory runs out. */
#include <unistd.h>

#include "tests/support/test.h"
#include "tools/program.h"

static struct rows attrs(const char *options)
{
	use_program(sift_recorder_main);
	return sift_rows("record --dry-run %s", options);
}

TEST(a_command_needs_one_event_that_waits_for_its_exec)
{
	assert_fields(
		only_row(attrs("-e cpu-clock")),
		"sample_freq=4000 attr.sample_type=\"IP|TID|TIME|PERIOD\" attr.disabled=1 attr.inherit=1 "
		"attr.enable_on_exec=1 attr.mmap2=1 attr.build_id=1 attr.clockid=1");
	assert_text(list_folder("."), "fixtures tmp");
}

TEST(terms_win_over_options)
{
	struct rows rows =
		attrs("-c 7 --call-graph dwarf,100 -e cpu-clock,task-clock/freq=99,call-graph=fp/");

	assert_fields(
		rows.at[0],
		"sample_period=7 attr.sample_stack_user=104 attr.exclude_callchain_user=1 attr.mmap_data=1");
#ifdef __aarch64__
	/* The link register, which has the caller of a leaf. */
	assert_contains(field(rows.at[1], "attr.sample_type"), "REGS_USER");
	assert_contains(field(rows.at[1], "attr.sample_regs_user"), "40000000");
#else
	assert_fields(rows.at[1],
	              "sample_freq=99 attr.sample_type=\"IP|TID|TIME|CALLCHAIN|PERIOD|IDENTIFIER\"");
#endif
}

TEST(frame_pointer_stacks_take_a_depth)
{
	assert_fields(only_row(attrs("-e cpu-clock --call-graph fp,20")), "attr.sample_max_stack=20");
}

TEST(branches_and_lbr_stacks_ask_the_hardware)
{
	assert_fields(only_row(attrs("-e r3c -b")), "attr.branch_sample_type=\"ANY\"");
	assert_fields(only_row(attrs("-e r3c --call-graph lbr")),
	              "attr.branch_sample_type=\"USER|CALL_STACK|NO_FLAGS|NO_CYCLES\"");
	assert_refused(sift("record --dry-run -e r3c -b --call-graph lbr"), 2, "only one");
}

TEST(with_a_delay_only_a_dummy_starts_at_the_exec)
{
	struct rows rows = attrs("-e cpu-clock -D 5 --switch-events");

	assert_text(column(rows, "event"), "\"cpu-clock\" \"dummy:u\"");
	assert_fields(rows.at[0], "attr.context_switch=1");
	assert_null(strstr(rows.at[0], "enable_on_exec"));
	assert_fields(rows.at[1], "attr.enable_on_exec=1 attr.mmap2=1");
}

TEST(per_thread_is_ignored_beside_whole_cpus)
{
	assert_null(strstr(only_row(attrs("-e cpu-clock --per-thread")), "inherit"));
	assert_contains(sift_ok("record --dry-run --per-thread -a").err, "warning: --per-thread is ignored");
	assert_contains(sift_ok("record --dry-run --per-thread -C 0").err,
	                "warning: --per-thread is ignored");
}

TEST(a_rate_above_the_kernel_s_limit_is_lowered)
{
	if (access("/proc/sys/kernel/perf_event_max_sample_rate", R_OK))
		skip();
	assert_text(field(only_row(attrs("-e cpu-clock -F 2000000000")), "sample_freq"),
	            field(only_row(attrs("-e cpu-clock -F max")), "sample_freq"));
	assert_contains(sift_ok("record --dry-run -F 2000000000").err, "perf_event_max_sample_rate");
}

/* The number of allocations varies with what the kernel writes, so it goes on until none was refused. */
static void fail_each_allocation(const char *line)
{
	use_program(sift_recorder_main);
	if (sift("%s", line).status)
		skip();
	for (size_t failing = 1;; failing++) {
		struct result result;

		test_case("allocation %zu fails", failing);
		result = sift_short_of_memory(failing, line);
		if (result.allocations < failing)
			break;
		if (result.status) {
			assert_number(result.status, 1, "exit status");
			assert_contains(result.err, "memory");
		}
		assert_null(strstr(list_folder("."), ".perfsift"));
	}
}

TEST(recording_a_command_without_memory)
{
	fail_each_allocation("record -e cpu-clock:u -g -z true");
}

TEST(recording_a_process_to_a_pipe_without_memory)
{
	fail_each_allocation(text_of("record -e dummy:u -p %d -o /dev/null true", getpid()));
}
