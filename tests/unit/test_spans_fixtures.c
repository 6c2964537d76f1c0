/* Real recordings, against what their workloads measured, and against what perf 6.12 printed for them. */
#include "tests/support/test.h"

#define CALLS "syscalls -i fixtures/spans/syscalls-raw.data"
#define IRQ "irq -i fixtures/spans/irq.data"
#define IO "io -i fixtures/spans/io.data"
#define LOCKS "lock contention -i fixtures/spans/locks.data"
#define KVM "kvm stat report -i fixtures/spans/kvm.data"

/* The value of @key in the first line of a .truth file that has @line. */
static uint64_t truth(const char *name, const char *line, const char *key)
{
	const char *at = strstr(read_file(text_of("fixtures/spans/%s.truth", name)).at, line);

	require(at && (at = strstr(at, text_of(" %s=", key))), "%s has no %s", line, key);
	return strtoull(at + strlen(key) + 2, NULL, 0);
}

static uint64_t of_calls(const char *line, const char *key)
{
	return truth("syscalls-raw", line, key);
}

/* The program's own clock was read just outside. */
static void assert_within(uint64_t ns, uint64_t outer_ns, unsigned percent)
{
	require(ns <= outer_ns && ns >= outer_ns / 100 * percent, "%" PRIu64 " ns, of %" PRIu64, ns,
	        outer_ns);
}

TEST(calls_and_errors_are_those_that_were_made)
{
	struct rows rows = sift_rows(CALLS " --by name,error");

	assert_row(rows, "name=\"getppid\" count=%" PRIu64, of_calls("getppid", "count"));
	assert_row(rows, "name=\"chdir\" error=\"ENOENT\" count=%" PRIu64, of_calls("chdir", "ENOENT"));
	assert_row(rows, "name=\"chdir\" error=\"ENOTDIR\" count=%" PRIu64, of_calls("chdir", "ENOTDIR"));
	assert_row(rows, "name=\"dup\" error=\"EBADF\" count=%" PRIu64, of_calls("dup", "EBADF"));
	assert_row(rows, "name=\"syscall_999\" error=\"ENOSYS\" count=1");
	assert_row(rows, "name=\"read\" error=\"ERESTARTSYS\" count=2 errors=0");
	assert_row(sift_rows(CALLS " --tid %" PRIu64, of_calls("thread", "tid")), "name=\"getsid\" count=10");
	assert_row(sift_rows(CALLS " --tid %" PRIu64, of_calls("execve tid", "tid")),
	           "name=\"execve\" count=2 errors=1");
	assert_row(sift_rows(CALLS " --tid %" PRIu64, of_calls("execve-from", "tid")),
	           "name=\"execve\" count=1 unmeasured=0");
	assert_row(sift_rows(CALLS " --tid %" PRIu64, of_calls("32-bit", "tid")), "name=\"getpid\" count=3");
	assert_row(sift_rows(CALLS " --tid %" PRIu64, of_calls("32-bit", "tid")), "name=\"close\" errors=1");
	assert_row(sift_rows(CALLS " --tid %" PRIu64, of_calls("pause", "tid")),
	           "name=\"pause\" count=0 unmeasured=1");
}

TEST(a_stopped_sleep_is_blocked_for_as_long_as_it_was_stopped)
{
	const char *row = assert_row(sift_rows(CALLS " --tid %" PRIu64, of_calls("+restart", "tid")),
	                             "name=\"nanosleep\" count=2 interrupted=1");

	assert_within(number(row, "total_ns") + 1000000 * of_calls("+restart", "stopped_ms"),
	              of_calls("+restart", "within_ns"), 97);
	assert_within(number(row, "blocked_ns"), number(row, "total_ns"), 97);
	assert_number(number(row, "runtime_ns") + number(row, "runnable_ns") + number(row, "blocked_ns"),
	              number(row, "total_ns"), "parts");
}

/* perf gives microseconds. */
static void assert_as_in_perf(const char *row, uint64_t count, uint64_t total_us, uint64_t max_us)
{
	assert_number(number(row, "count"), count, "count");
	assert_number((number(row, "total_ns") + 500) / 1000, total_us, "total");
	assert_number((number(row, "max_ns") + 500) / 1000, max_us, "max");
}

TEST(softirqs_are_those_of_perf_kwork)
{
	struct rows rows = sift_rows(IRQ " --by name,cpu");

	assert_as_in_perf(assert_row(rows, "name=\"NET_RX\""), truth("irq", "NET_RX", "count"), 4345, 3590);
	assert_as_in_perf(assert_row(rows, "name=\"SCHED\" cpu=3"), 51, 1558, 66);
	assert_as_in_perf(assert_row(rows, "name=\"RCU\" cpu=1"), 48, 1510, 117);
	assert_as_in_perf(assert_row(rows, "name=\"TIMER\" cpu=0"), 6, 381, 80);
}

TEST(requests_are_those_that_were_made_and_take_the_disk_s_5_ms)
{
	struct rows rows = sift_rows(IO " --list --top 100"),
		    direct = rows_where(rows, "op=\"read\" bytes=4096");

	assert_number(direct.count, truth("io", "direct-read", "count"), "reads");
	assert_within(column_sum(direct, "dur_ns") + column_sum(direct, "queue_ns"),
	              truth("io", "direct-read", "within_ns"), 88);
	assert_number(rows_where(rows, "op=\"read\" bytes=8192").count, truth("io", "parallel", "count"),
	              "parallel");
	assert_row(sift_rows(IO), "op=\"write\" bytes=%" PRIu64,
	           10 * truth("io", "direct-write", "bytes_each") + truth("io", "merged", "bytes") +
	                   2 * truth("io", "dsync", "bytes_each"));
	assert_row(sift_rows(IO), "op=\"read\" max_depth=2");
	assert_within(5000000, number(only_row(sift_rows(IO " --by device")), "min_ns"), 90);
}

TEST(a_mutex_is_kept_apart_from_a_condition_variable)
{
	struct rows rows = sift_rows(LOCKS " --list --top 100 -Y futex");
	const char *row = assert_row(rows, "tid=%" PRIu64, truth("locks", "mutex", "tid"));

	assert_fields(row, "purpose=\"lock\" name=\"%#" PRIx64 "\" releaser_tid=%" PRIu64,
	              truth("locks", "mutex", "address"), truth("locks", "mutex", "holder"));
	assert_within(number(row, "dur_ns"), truth("locks", "mutex", "within_ns"), 97);
	assert_number(rows_where(rows, "purpose=\"lock\"").count, 5, "waits for locks");
	row = assert_row(rows, "purpose=\"condition\" tid=%" PRIu64, truth("locks", "condition", "tid"));
	assert_within(number(row, "dur_ns"), truth("locks", "condition", "within_ns"), 99);
}

TEST(kernel_locks_are_those_of_perf_lock)
{
	static const uint64_t figures[][3] = { { 25, 36530, 11148 }, { 15, 18883, 2083 }, { 3, 3596, 1287 } };
	struct rows rows = sift_rows(LOCKS " -Y mutex,rwsem");

	assert_number(rows.count, COUNT(figures), "locks");
	for (size_t i = 0; i < COUNT(figures); i++) {
		assert_number(number(rows.at[i], "count"), figures[i][0], "count");
		assert_number((number(rows.at[i], "total_ns") + 5000) / 10000, figures[i][1], "total");
		assert_number((number(rows.at[i], "max_ns") + 5000) / 10000, figures[i][2], "max");
	}
}

TEST(exits_are_those_of_perf_kvm_stat)
{
	assert_text(column(sift_rows(KVM), "count"), "300 101 100 99 2");
	assert_text(column(sift_rows(KVM), "name"), "\"io\" \"npf\" \"cpuid\" \"hlt\" \"interrupt\"");
	assert_as_in_perf(only_row(sift_rows(KVM " --by vcpu")), 602, 164657, 3066);
	assert_as_in_perf(assert_row(sift_rows(KVM " --event mmio"), "name=\"0x8000:W\""), 100, 5030, 561);
	assert_as_in_perf(only_row(sift_rows(KVM " --event ioport --by vcpu")), 300, 11710, 999);
}
