/* What user tasks do: system calls, and the waits for locks within them. */
#include <inttypes.h>

#include "tests/gen/spans/machine.h"

/* On x86-64. */
enum {
	READ = 0,
	NANOSLEEP = 35,
	CLONE = 56,
	EXECVE = 59,
	EXIT = 60,
	FUTEX = 202,
	RESTART = 219
};
enum {
	FUTEX_WAIT = 0x80,
	FUTEX_WAKE = 0x81,
	FUTEX_WAIT_BITSET = 0x189
};
enum {
	SPINS = 1,
	READS = 2,
	WRITES = 4,
	MUTEX = 32
};

#define FIRST_FUTEX 0x601000
#define FIRST_LOCK UINT64_C(0xffff888000100000)
#define ETIMEDOUT_RET (-110)

/* The first frames are the lock's own. */
#define STACK_OF(caller)                                                                                 \
	CHAIN(PERF_CONTEXT_KERNEL, KERNEL_TEXT + 0x110, KERNEL_TEXT + 0x210, KERNEL_TEXT + 0x310,        \
	      KERNEL_TEXT + 0x410, KERNEL_TEXT + 0x1010 + 0x100 * ((caller) % 16), KERNEL_TEXT + 0x2010, \
	      PERF_CONTEXT_USER, 0x401010, 0x401100 + 0x10 * ((caller) % 16))

static void enter(struct span_machine *m, struct sim_task *task, unsigned number, const char *name)
{
	TRACE(m, SPANS_OF_CALLS, "raw_syscalls:sys_enter", SET("id", number), STACK_OF(number));
	machine_begin(m, &task->call, SPANS_OF_CALLS, name, number);
	task->runnable_ns = task->blocked_ns = 0;
	task->has_slept = false;
}

static void leave(struct span_machine *m, struct sim_task *task, int64_t ret, const char *error)
{
	struct true_span *span = &task->call.span;

	TRACE(m, SPANS_OF_CALLS, "raw_syscalls:sys_exit", SET("id", task->call.number), SET("ret", ret));
	span->labels[0] = error;
	span->figures[0] = ret;
	/* The switches of a thread that has changed its tid are those of two tasks. */
	if (m->options->has_switches && span->tid == task->thread.tid) {
		span->figures[1] = m->now - span->start_ns - task->runnable_ns - task->blocked_ns;
		span->figures[2] = task->runnable_ns;
		span->figures[3] = task->blocked_ns;
	}
	machine_end(m, &task->call);
}

static void sleep_in_call(struct span_machine *m, struct sim_task *task, enum task_state state)
{
	task->has_slept = true;
	machine_switch(m, state);
}

static void begin_wait(struct span_machine *m, struct activity *wait, uint64_t address, const char *kind,
                       const char *purpose)
{
	char name[sizeof wait->span.name];

	snprintf(name, sizeof name, "%#" PRIx64, address);
	machine_begin(m, wait, SPANS_OF_LOCKS, name, address);
	wait->span.labels[0] = kind;
	wait->span.labels[1] = purpose;
}

/* Even ones are mutexes, and odd ones condition variables. */
static void wait_for_futex(struct span_machine *m, struct sim_task *task)
{
	unsigned which = any_below(m, 4), address = FIRST_FUTEX + 64 * which;

	enter(m, task, FUTEX, "futex");
	TRACE(m, SPANS_OF_LOCKS, "syscalls:sys_enter_futex", SET("uaddr", address),
	      SET("op", which % 2 ? FUTEX_WAIT_BITSET : FUTEX_WAIT), SET("val", which % 2 ? 0 : 2),
	      STACK_OF(which));
	begin_wait(m, &task->lock, address, "futex", which % 2 ? "condition" : "lock");
	sleep_in_call(m, task, STATE_SLEEPING);
}

/* Unless a task woke it, it has timed out. */
static void return_from_futex(struct span_machine *m, struct sim_task *task)
{
	int64_t ret = task->lock.is_on && task->lock.span.figures[0] == NO_FIGURE ? ETIMEDOUT_RET : 0;

	TRACE(m, SPANS_OF_LOCKS, "syscalls:sys_exit_futex", SET("ret", ret));
	if (task->lock.is_on)
		machine_end(m, &task->lock);
	leave(m, task, ret, ret ? "ETIMEDOUT" : NULL);
}

static void release_lock(struct span_machine *m, struct sim_task *task)
{
	struct sim_task *waiter = &m->tasks[any_below(m, m->task_count)];
	bool is_futex = waiter->call.number == FUTEX;

	if (waiter->state != ASLEEP || !waiter->lock.is_on || (is_futex && waiter->pid != task->pid))
		return;
	if (is_futex) {
		enter(m, task, FUTEX, "futex");
		TRACE(m, SPANS_OF_LOCKS, "syscalls:sys_enter_futex", SET("uaddr", waiter->lock.number),
		      SET("op", FUTEX_WAKE), SET("val", 1));
	}
	machine_wake(m, waiter, IN_TASK);
	if (is_futex || m->options->has_switches)
		waiter->lock.span.figures[0] = task->thread.tid;
	if (is_futex)
		return_from_futex(m, task);
}

static void trace_contention(struct span_machine *m, uint64_t address, unsigned flags)
{
	TRACE(m, SPANS_OF_LOCKS, "lock:contention_begin", SET("lock_addr", address), SET("flags", flags),
	      STACK_OF(address / 64));
}

static void take_lock(struct span_machine *m, struct activity *wait)
{
	TRACE(m, SPANS_OF_LOCKS, "lock:contention_end", SET("lock_addr", wait->number),
	      STACK_OF(wait->number / 64));
	machine_end(m, wait);
}

/* On its way to sleep, a waiter may spin for the lock of the queue. */
static void contend(struct span_machine *m, struct sim_task *task)
{
	static const struct {
		unsigned flags;
		const char *kind;
	} kinds[] = { { SPINS, "spinlock" },
		      { SPINS | READS, "rwlock" },
		      { SPINS | MUTEX, "mutex" },
		      { WRITES, "rwsem" } };
	unsigned which = any_below(m, 16), flags = kinds[which % COUNT(kinds)].flags;
	uint64_t address = FIRST_LOCK + 64 * which;
	struct activity inner;

	trace_contention(m, address, flags);
	begin_wait(m, &task->lock, address, kinds[which % COUNT(kinds)].kind, "lock");
	if ((flags & (SPINS | MUTEX)) == SPINS || one_in(m, 2)) {
		take_lock(m, &task->lock);
		return;
	}
	if (one_in(m, 2)) {
		trace_contention(m, address + 8, SPINS);
		begin_wait(m, &inner, address + 8, "spinlock", "lock");
		take_lock(m, &inner);
	}
	if (flags & MUTEX)
		trace_contention(m, address, MUTEX);
	sleep_in_call(m, task, STATE_UNINTERRUPTIBLE);
}

static struct sim_task *sibling_of(const struct span_machine *m, const struct sim_task *task)
{
	for (struct sim_task *other = m->tasks; other < m->tasks + m->task_count; other++)
		if (other != task && other->state != FREE && other->pid == task->pid)
			return other;
	return NULL;
}

static void die(struct span_machine *m)
{
	machine_tick(m, true);
	write_exit(m->writer, machine_here(m));
	machine_switch(m, STATE_DEAD);
}

/* A thread waits for its leader to die, and takes its tid. */
static void finish_exec(struct span_machine *m, struct sim_task *task)
{
	if (sibling_of(m, task) || !machine_is_whole(m)) {
		sleep_in_call(m, task, STATE_UNINTERRUPTIBLE);
		return;
	}
	task->thread.tid = task->pid;
	machine_tick(m, true);
	write_exec(m->writer, machine_here(m), task->thread.comm);
	leave(m, task, 0, NULL);
}

/* A process has at most two threads, and its leader outlives the other unless that execs. */
static void churn(struct span_machine *m, struct sim_task *task)
{
	struct sim_task *sibling = sibling_of(m, task), *child;
	unsigned free = 0;

	for (unsigned i = 0; i < m->task_count; i++)
		free += m->tasks[i].state == FREE;
	if (sibling && task->pid == task->thread.tid)
		return;
	if (one_in(m, 3)) {
		enter(m, task, EXECVE, "execve");
		if (sibling)
			sibling->is_doomed = true;
	} else if (free >= m->options->file.cpus) {
		enter(m, task, CLONE, "clone");
		child = machine_fork(m, !sibling && one_in(m, 2));
		leave(m, task, child->thread.tid, NULL);
	} else {
		enter(m, task, EXIT, "exit");
		die(m);
	}
}

static void begin_call(struct span_machine *m, struct sim_task *task)
{
	static const struct {
		unsigned number;
		const char *name;
	} calls[] = { { READ, "read" },           { 1, "write" },    { 3, "close" },        { 9, "mmap" },
		      { NANOSLEEP, "nanosleep" }, { 257, "openat" }, { 999, "syscall_999" } };
	unsigned which = any_below(m, COUNT(calls));

	if (task->interrupted_ns) {
		enter(m, task, RESTART, "nanosleep");
		task->call.span.lacks_past = machine_hides(m, task->interrupted_ns);
		task->interrupted_ns = 0;
	} else if (task->is_doomed && machine_is_whole(m)) {
		die(m);
	} else if (one_in(m, m->options->churn) && machine_is_whole(m)) {
		churn(m, task);
	} else if (has_family(m, SPANS_OF_LOCKS) && !one_in(m, 4)) {
		(one_in(m, 8) ? wait_for_futex : release_lock)(m, task);
	} else {
		enter(m, task, calls[which].number, calls[which].name);
	}
}

static void continue_call(struct span_machine *m, struct sim_task *task)
{
	bool may_sleep =
		task->call.number == READ || task->call.number == NANOSLEEP || task->call.number == RESTART;

	if (task->lock.is_on) {
		take_lock(m, &task->lock);
	} else if (has_family(m, SPANS_OF_LOCKS) && one_in(m, 2)) {
		contend(m, task);
	} else if (has_family(m, SPANS_OF_REQUESTS) && one_in(m, 2)) {
		submit_request(m);
	} else if (may_sleep && (!task->has_slept || one_in(m, 4))) {
		sleep_in_call(m, task, STATE_SLEEPING);
	} else if (task->call.number == NANOSLEEP && one_in(m, 3)) {
		leave(m, task, -516, "ERESTART_RESTARTBLOCK");
		task->interrupted_ns = task->call.span.start_ns;
	} else if (one_in(m, 8)) {
		leave(m, task, -2, "ENOENT");
	} else {
		leave(m, task, any_below(m, 5000), NULL);
	}
}

void step_user(struct span_machine *m, struct sim_task *task)
{
	if (task->is_new) {
		TRACE(m, SPANS_OF_CALLS, "raw_syscalls:sys_exit", SET("id", CLONE));
		task->is_new = false;
	} else if (!task->call.is_on) {
		begin_call(m, task);
	} else if (task->call.number == FUTEX) {
		return_from_futex(m, task);
	} else if (task->call.number == EXECVE) {
		finish_exec(m, task);
	} else {
		continue_call(m, task);
	}
}
