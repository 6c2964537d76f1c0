/* System calls and locks, in traces that are small enough to work out by eye. */
#include "tests/gen/tracepoints.h"
#include "tests/support/lettered.h"
#include "tests/support/test.h"

#define LOCK UINT64_C(0xffff888000001000)

static struct writer *scene(const char *arch, const char *events, uint64_t more)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .cpus = 2 });

	put_feature_text(writer_add_feature(w, FEATURE_ARCH), arch);
	writer_add_tracepoints(w, events, more);
	return w;
}

static void enter(struct writer *w, struct origin at, int64_t number)
{
	FIRE(w, "raw_syscalls:sys_enter", at, SET("id", number));
}

static void leave(struct writer *w, struct origin at, int64_t number, int64_t ret)
{
	FIRE(w, "raw_syscalls:sys_exit", at, SET("id", number), SET("ret", ret));
}

static void call(struct writer *w, uint64_t time, uint32_t tid, int64_t number, int64_t ret)
{
	enter(w, AT(time, 0, tid), number);
	leave(w, AT(time + 10, 0, tid), number, ret);
}

/* The numbers are those of the kernel's tables. */
TEST(calls_are_named_by_the_architecture_and_the_abi)
{
	static const struct {
		const char *arch;
		bool is_compat;
		unsigned openat, futex;
	} cases[] = {
		{ "x86_64", false, 257, 202 }, { "x86_64", true, 295, 240 },   { "i686", false, 295, 240 },
		{ "aarch64", false, 56, 98 },  { "aarch64", true, 322, 240 },  { "armv7l", false, 322, 240 },
		{ "s390x", false, 288, 238 },  { "ppc64le", false, 286, 221 }, { "ppc64", true, 286, 221 },
		{ "riscv64", false, 56, 98 },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct writer *w = scene(cases[i].arch, "raw_syscalls:*", 0);

		test_case("%s, %d", cases[i].arch, cases[i].is_compat);
		write_mmap2(w, AT(0, 0, 101),
		            &(struct mapping){ cases[i].is_compat ? 0xf7f00000 : 0x7fff00000000, 4096, 0,
		                               "[vdso]" });
		write_fork(w, AT(500, 0, 101), 102, 102);
		call(w, 1000, 101, cases[i].openat, cases[i].is_compat ? UINT32_MAX - 1 : -INT64_C(2));
		call(w, 2000, 102, cases[i].futex, 0);
		call(w, 3000, 101, 9999, -38);
		writer_close(w);
		assert_text(column(sift_rows("syscalls --list"), "name"),
		            "\"openat\" \"futex\" \"syscall_9999\"");
		assert_text(column(sift_rows("syscalls --list"), "error"), "\"ENOENT\" null \"ENOSYS\"");
	}
}

TEST(an_unknown_architecture_has_only_numbers)
{
	struct writer *w = scene("sparc64", "raw_syscalls:*", 0);

	call(w, 1000, 101, 3, 0);
	writer_close(w);
	assert_row(sift_rows("syscalls"), "name=\"syscall_3\" count=1");
}

/* Until Linux 4.6 the number was called nr. */
TEST(named_events_serve_in_old_and_new_layouts)
{
	struct writer *w = scene("x86_64", "syscalls:*_newfstat", 0);

	writer_add_tracepoint(
		w, &(struct layout){ "syscalls:sys_enter_close", .fields = "int nr; unsigned int fd:8" }, 0);
	writer_add_tracepoint(w, &(struct layout){ "syscalls:sys_exit_close", .fields = "int nr; long ret" },
	                      0);
	FIRE(w, "syscalls:sys_enter_newfstat", AT(1000, 0, 101), SET("__syscall_nr", 5));
	FIRE(w, "syscalls:sys_exit_newfstat", AT(1020, 0, 101), SET("__syscall_nr", 5));
	FIRE(w, "syscalls:sys_enter_close", AT(2000, 0, 101), SET("nr", 3));
	FIRE(w, "syscalls:sys_exit_close", AT(2030, 0, 101), SET("nr", 3), SET("ret", -9));
	writer_close(w);
	assert_row(sift_rows("syscalls --list"), "name=\"fstat\" number=5 dur_ns=20");
	assert_row(sift_rows("syscalls --list"), "name=\"close\" number=3 dur_ns=30 error=\"EBADF\"");
	assert_contains(sift_ok("syscalls").err, "has only the system calls whose own events were chosen");
}

TEST(the_named_events_of_powerpc_do_not_tell_errors)
{
	struct writer *w = scene("ppc64le", "syscalls:*_read", 0);

	FIRE(w, "syscalls:sys_enter_read", AT(1000, 0, 101), SET("fd", 99));
	FIRE(w, "syscalls:sys_exit_read", AT(1020, 0, 101), SET("ret", 9));
	writer_close(w);
	assert_row(sift_rows("syscalls"), "name=\"read\" count=1 errors=null");
}

TEST(on_arm64_a_thread_s_exec_returns_under_no_number)
{
	struct writer *w = scene("aarch64", "raw_syscalls:*", 0);

	enter(w, (struct origin){ 1000, 0, 101, 102 }, 221);
	write_exit(w, AT(1100, 1, 101));
	write_exec(w, AT(1200, 0, 101), "new");
	leave(w, AT(1300, 0, 101), -1, 0);
	enter(w, AT(2000, 0, 101), 139);
	leave(w, AT(2050, 0, 101), -1, -4);
	writer_close(w);
	assert_text(column(sift_rows("syscalls"), "name"), "\"execve\" \"rt_sigreturn\"");
	assert_row(sift_rows("syscalls"), "count=1 unmeasured=0 total_ns=300 tid=102");
	assert_row(sift_rows("syscalls"), "total_ns=50 errors=0");
}

TEST(a_restart_is_not_named_for_a_call_that_a_handler_has_ended)
{
	struct writer *w = scene("x86_64", "raw_syscalls:*", 0);

	call(w, 1000, 101, 35, -516);
	call(w, 2000, 101, 219, -516);
	call(w, 3000, 101, 15, 0);
	call(w, 4000, 101, 219, 0);
	writer_close(w);
	assert_row(sift_rows("syscalls"), "name=\"nanosleep\" count=2 errors=0 interrupted=2");
	assert_row(sift_rows("syscalls"), "name=\"restart_syscall\" count=1");
}

TEST(calls_at_the_ends_are_counted_and_the_longest_is_named)
{
	struct writer *w = scene("x86_64", "raw_syscalls:*", 0);

	leave(w, AT(1000, 0, 101), 0, 1);
	enter(w, AT(2000, 0, 101), 34);
	call(w, 5000000, 102, 1, 1);
	writer_close(w);
	assert_row(sift_rows("syscalls"), "name=\"read\" count=0 unmeasured=1 avg_ns=null");
	assert_row(sift_rows("syscalls"), "name=\"pause\" count=0 unmeasured=1");
	assert_contains(sift_ok("syscalls").out, "Under way:  pause in ");
	assert_text(column(sift_rows("syscalls --time 0.001,0.0025 --interval 1ms"), "period_start_ns"),
	            "2000000");
}

/* Samples call the task 7, and the scheduler's fields call it 101. */
TEST(time_is_split_in_a_pid_namespace)
{
	struct writer *w = scene("x86_64", "raw_syscalls:*", 0);

	writer_add_sched_events(w, SCHED_USUAL);
	for (uint64_t time = 1000; time < 3000; time += 1000) {
		FIRE(w, "raw_syscalls:sys_enter", AT(time, 0, 7), SET("common_pid", 101));
		write_sched_switch(w, AT(time + 10, 0, 7), ALPHA, STATE_SLEEPING, IDLE_THREAD);
		wake(w, time + 110, 0, ALPHA);
		switch_tasks(w, time + 130, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
		FIRE(w, "raw_syscalls:sys_exit", AT(time + 135, 0, 7), SET("common_pid", 101));
	}
	writer_close(w);
	assert_row(sift_rows("syscalls"), "count=2 runtime_ns=30 runnable_ns=40 blocked_ns=200");
}

static uint64_t cgroup_of(uint32_t tid)
{
	return 1 + tid % 2;
}

TEST(calls_are_summed_by_process_and_by_cgroup)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .cgroup_of = cgroup_of });

	writer_add_tracepoints(w, "raw_syscalls:*", 0);
	write_cgroup(w, 1, "/even");
	write_cgroup(w, 2, "/odd");
	write_comm(w, AT(0, 0, 101), "main");
	write_comm(w, (struct origin){ 0, 0, 101, 102 }, "helper");
	call(w, 1000, 101, 0, 0);
	call(w, 2000, 103, 0, 0);
	enter(w, (struct origin){ 3000, 0, 101, 102 }, 0);
	leave(w, (struct origin){ 3005, 0, 101, 102 }, 0, 0);
	writer_close(w);
	assert_row(sift_rows("syscalls --by process"), "comm=\"main\" pid=101 tid=null count=2 total_ns=15");
	assert_row(sift_rows("syscalls --by cgroup"), "cgroup=\"/odd\" count=2 total_ns=20");
	assert_row(sift_rows("syscalls --cgroup even"), "tid=102 count=1");
}

TEST(a_deferred_user_stack_joins_its_call)
{
	const uint64_t deferred = (uint64_t)-640, cookie = 77;
	struct writer *w = scene("x86_64", "raw_syscalls:sys_exit", 0);
	struct event *event = writer_add_tracepoint(
		w, &(struct layout){ "raw_syscalls:sys_enter", .fields = "long id" }, PERF_SAMPLE_CALLCHAIN);
	struct bytes *body;

	((uint64_t *)&event->attr.read_format)[1] |= UINT64_C(1) << (HOST_IS_BIG_ENDIAN ? 63 - 38 : 38);
	write_lettered_kernel(w);
	FIRE(w, "raw_syscalls:sys_enter", AT(1000, 0, 101),
	     CHAIN(PERF_CONTEXT_KERNEL, letter_address('a'), deferred, cookie));
	leave(w, AT(2000, 0, 101), 0, 0);
	body = writer_scratch(w);
	PUT_WORDS(body, cookie, 2, 0x1000, 0x2000);
	write_kernel_record(w, RECORD_CALLCHAIN_DEFERRED, PERF_RECORD_MISC_USER, AT(2001, 0, 101), body);
	writer_close(w);
	assert_row(sift_rows("syscalls --list " LETTERS), "stack.0.sym=\"a\" stack.2.ip=\"0x2000\"");
}

static void contend(struct writer *w, uint64_t time, uint64_t address, unsigned flags)
{
	FIRE(w, "lock:contention_begin", AT(time, 0, 101), SET("lock_addr", address), SET("flags", flags));
}

static void acquire(struct writer *w, uint64_t time, uint64_t address, int ret)
{
	FIRE(w, "lock:contention_end", AT(time, 0, 101), SET("lock_addr", address), SET("ret", ret));
}

TEST(each_kind_of_kernel_lock_is_told_by_its_flags)
{
	static const unsigned flags[] = { 0, 1, 3, 5, 2, 4, 8, 10, 18, 33 };
	struct writer *w = scene("x86_64", "lock:*", 0);

	for (size_t i = 0; i < COUNT(flags); i++) {
		contend(w, 1000 + 100 * i, LOCK + 64 * i, flags[i]);
		acquire(w, 1010 + 100 * i, LOCK + 64 * i, i ? 0 : -4);
	}
	writer_close(w);
	assert_text(column(sift_rows("lock contention --list"), "kind"),
	            "\"semaphore\" \"spinlock\" \"rwlock\" \"rwlock\" \"rwsem\" \"rwsem\" \"rt-mutex\" "
	            "\"rwlock-rt\" \"pcpu-sem\" \"mutex\"");
	assert_row(sift_rows("lock contention -Y rwsem --by mode"), "mode=\"write\" count=1");
	assert_row(sift_rows("lock contention"), "kind=\"semaphore\" errors=1");
}

TEST(a_mutex_is_one_wait_from_its_first_spin)
{
	struct writer *w = scene("x86_64", "lock:*", 0);

	contend(w, 500, LOCK, 32);
	acquire(w, 600, LOCK, 0);
	for (unsigned i = 0; i < 4; i++)
		contend(w, 1000 + 100 * i, LOCK, i % 2 ? 32 : 33);
	acquire(w, 2000, LOCK, 0);
	writer_close(w);
	assert_row(sift_rows("lock contention"), "count=1 unmeasured=1 total_ns=1000");
}

TEST(a_kernel_lock_s_caller_is_past_the_lock_s_own_code)
{
	const uint64_t text = 0xffffffff81000000;
	struct writer *w = scene("x86_64", "lock:*", PERF_SAMPLE_CALLCHAIN);

	write_lettered_kernel(w);
	write_text("symbols", "ffffffff81000000 T _text\nffffffff81000100 t perf_trace_contention_begin\n"
	                      "ffffffff81000200 T pipe_write\nffffffff81000300 T __sched_text_start\n"
	                      "ffffffff81000340 t __mutex_lock\nffffffff81000400 T __sched_text_end\n");
	FIRE(w, "lock:contention_begin", AT(1000, 0, 101), SET("lock_addr", LOCK), SET("flags", 33),
	     CHAIN(PERF_CONTEXT_KERNEL, text + 0x110, text + 0x350, text + 0x247));
	acquire(w, 2000, LOCK, 0);
	writer_close(w);
	assert_row(sift_rows("lock contention --kallsyms symbols"), "caller=\"pipe_write+0x47\"");
	assert_row(sift_rows("lock contention"), "caller=null");
}

static void futex(struct writer *w, uint64_t time, uint32_t tid, uint64_t address, unsigned op,
                  unsigned value)
{
	FIRE(w, "raw_syscalls:sys_enter", ((struct origin){ time, 0, 101, tid }), SET("id", 202),
	     SET_ITEMS("args", address, op, value));
}

TEST(a_futex_has_a_releaser_only_if_one_task_called_for_that)
{
	struct writer *w = scene("x86_64", "raw_syscalls:*", 0);

	for (uint64_t i = 1; i <= 2; i++) {
		futex(w, 1000 * i, 101, 0x1000 * i, 0x80, i + 1);
		futex(w, 1000 * i + 100, 102, 0x1000 * i, 0x81, 1);
		futex(w, 1000 * i + 200, 101 + i, 0x1000 * i, 0x81, 1);
		leave(w, AT(1000 * i + 300, 0, 101), 202, 0);
	}
	writer_close(w);
	assert_row(sift_rows("lock contention --list"),
	           "name=\"0x1000\" purpose=\"lock\" releaser_tid=102 dur_ns=300");
	assert_row(sift_rows("lock contention --list"), "name=\"0x2000\" purpose=null releaser_tid=null");
}
