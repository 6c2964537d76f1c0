/* Which events --sched and its like choose, on made-up kernels. */
#include <signal.h>
#include <sys/syscall.h>

#include "tests/support/sysfs.h"
#include "tests/support/test.h"
#include "tools/program.h"

#define SCHED "sched/sched_switch sched/sched_waking sched/sched_wakeup sched/sched_process_exec "
#define RAW_SYSCALLS "raw_syscalls/sys_enter raw_syscalls/sys_exit "
#define LOCKS "lock/contention_begin lock/contention_end syscalls/sys_enter_futex syscalls/sys_exit_futex "
#define IRQ                                                                                        \
	"irq/softirq_entry irq/softirq_exit irq_vectors/irq_work_entry irq_vectors/irq_work_exit " \
	"irq_vectors/local_timer_entry irq_vectors/local_timer_exit irq_vectors/vector_alloc "
#define OTHERS \
	"block/block_rq_issue block/block_rq_complete kvm/kvm_entry kvm/kvm_exit signal/signal_generate"
#define EVERYTHING SCHED RAW_SYSCALLS LOCKS IRQ OTHERS

static struct rows attrs(const char *kernel, const char *line)
{
	fake_tracepoints(kernel);
	use_program(sift_recorder_main);
	return sift_rows("%s --dry-run", line);
}

/* The names of the events whose rows hold @text, without their systems. */
static const char *having(struct rows rows, const char *text)
{
	const char *names = "";

	for (size_t i = 0; i < rows.count; i++) {
		const char *name = field(rows.at[i], "event"), *colon = strchr(name, ':');

		name = colon ? colon + 1 : name + 1;
		if (strstr(rows.at[i], text))
			names = text_of("%s%s%.*s", names, *names ? " " : "", (int)strlen(name) - 1, name);
	}
	return names;
}

TEST(each_command_takes_what_the_kernel_has_of_its_set)
{
	assert_text(having(attrs(EVERYTHING, "sched record"), "RAW"),
	            "sched_switch sched_wakeup sched_waking");
	assert_text(having(attrs(EVERYTHING, "syscalls record"), "RAW"),
	            "sched_switch sched_waking sys_enter sys_exit");
	assert_text(having(attrs(EVERYTHING, "irq record"), "RAW"),
	            "softirq_entry softirq_exit local_timer_entry local_timer_exit");
	assert_text(having(attrs(EVERYTHING, "io record"), "RAW"), "block_rq_issue block_rq_complete");
	assert_text(
		having(attrs(EVERYTHING, "lock record"), "RAW"),
		"sched_switch sched_waking contention_begin contention_end sys_enter_futex sys_exit_futex");
	assert_text(having(attrs(EVERYTHING, "kvm stat rec"), "RAW"), "kvm_entry kvm_exit");
}

TEST(a_set_without_its_key_events_is_refused)
{
	attrs(SCHED "kvm/kvm_entry", "sched record");
	assert_refused(sift("kvm stat record --dry-run"), 1, "no tracepoints for KVM");
	assert_refused(sift("record --sched --locks --dry-run"), 1, "no tracepoints for lock contention");
	assert_refused(sift("kvm stat"), 2, "kvm stat needs a subcommand: record");
	assert_refused(sift("kvm stat recrod"), 2, "did you mean kvm stat record?");
}

TEST(no_event_comes_twice_and_the_user_s_terms_win)
{
	struct rows rows =
		attrs(EVERYTHING, "record --sched --syscalls -F 10 -e sched:sched_switch/call-graph=fp/");

	assert_text(having(rows, "RAW"), "sched_wakeup sched_waking sys_enter sys_exit sched_switch");
	assert_text(having(rows, "CALLCHAIN"), "sched_switch");
	assert_text(column(rows, "sample_freq"), "null null null null null null");
}

TEST(a_command_s_system_calls_come_with_its_context_switches)
{
	struct rows rows = attrs(EVERYTHING, "syscalls record");

	assert_text(having(rows, "enable_on_exec"), "sched_switch sys_enter sys_exit");
	assert_text(having(rows, "context_switch"), "sched_switch");
	assert_text(column(rows, "filter"), "null null null null");
}

TEST(block_events_are_of_all_tasks_whatever_the_target)
{
	assert_text(having(attrs(EVERYTHING, "record --io --kvm -p 1"), "inherit"), "kvm_entry kvm_exit u");
}

TEST(the_recorder_s_own_system_calls_are_filtered_out)
{
	assert_text(having(attrs(EVERYTHING, "syscalls record -a"), " != "), "sys_enter sys_exit");
	assert_text(having(attrs(EVERYTHING, "record -a -e syscalls:*,kvm:*"), " != "),
	            "sys_enter_futex sys_exit_futex");
}

TEST(futex_calls_are_filtered_from_all_calls_where_they_have_no_tracepoint)
{
	const char *only_futex = text_of("id == %d", SYS_futex);
	struct rows rows = attrs(SCHED RAW_SYSCALLS, "lock record -a");

	assert_text(having(rows, text_of("(%s) && ", only_futex)), "sys_enter sys_exit");
	assert_text(having(rows, "CALLCHAIN"), "sys_enter");
	assert_text(having(attrs(SCHED RAW_SYSCALLS, "lock record --syscalls"), only_futex), "");
}

TEST(stacks_go_where_they_tell_something)
{
	assert_text(having(attrs(EVERYTHING, "lock record"), "CALLCHAIN"),
	            "contention_begin sys_enter_futex");
	assert_text(having(attrs(EVERYTHING, "lock record --call-graph no"), "CALLCHAIN"), "");
	assert_text(having(attrs(EVERYTHING, "syscalls record"), "CALLCHAIN"), "");
	assert_text(having(attrs(EVERYTHING, "syscalls record -g"), "CALLCHAIN"), "sched_switch sys_enter");
	assert_text(having(attrs(EVERYTHING, "record --why"), "CALLCHAIN"),
	            "sched_switch sched_waking cpu-clock");
	assert_text(having(attrs(EVERYTHING, "record --why --call-graph dwarf"), "STACK_USER"),
	            "sched_switch sched_waking contention_begin cpu-clock");
}

TEST(why_records_the_whole_machine)
{
	struct rows rows = attrs(EVERYTHING, "record --why");

	assert_text(having(rows, "inherit"), "");
	assert_text(having(rows, "CGROUP"), having(rows, "TIME"));
	assert_text(having(rows, text_of("sig == %d ", SIGSTOP)), "signal_generate");
	assert_fields(only_row(rows_where(rows, "event=\"cpu-clock\"")), "sample_freq=99");
	assert_text(having(attrs(SCHED "timer/timer_start", "record --why -F 500"), "TIME"),
	            "sched_switch sched_wakeup sched_waking cpu-clock u");
	assert_refused(sift("record --why -p 1"), 2, "whole machine");
}

TEST(why_records_futex_calls_once_and_without_stacks)
{
	struct rows rows = attrs(SCHED RAW_SYSCALLS LOCKS, "record --why -g");

	assert_text(having(rows, " != "), "sys_enter_futex sys_exit_futex");
	assert_text(having(rows, "CALLCHAIN"), "sched_switch sched_waking contention_begin cpu-clock");
}

TEST(why_filters_futex_calls_from_all_calls_where_they_have_no_tracepoint)
{
	const char *only_futex = text_of("(id == %d) && ", SYS_futex);
	struct rows rows = attrs(SCHED RAW_SYSCALLS, "record --why -g");

	assert_text(having(rows, only_futex), "sys_enter sys_exit");
	assert_text(having(rows, "CALLCHAIN"), "sched_switch sched_waking cpu-clock");
	assert_text(having(attrs(SCHED RAW_SYSCALLS, "record --why --syscalls"), only_futex), "");
}

TEST(each_allocation_fails_in_turn)
{
	const char *line = "record --why --locks --dry-run";

	attrs(SCHED RAW_SYSCALLS "signal/signal_generate", "record --why");
	for (size_t failing = sift("%s", line).allocations; failing; failing--) {
		struct result result = sift_short_of_memory(failing, line);

		assert_number(result.status, 1, "exit status");
		assert_contains(result.err, "memory");
	}
}
