/* The fields are those of Linux 6.1 on x86-64. The print formats are shorter, and so are their tables. */
#include "tests/gen/tracepoints.h"

/* clang-format off */
#define SOFTIRQ "unsigned int vec", \
	"\"vec=%u [action=%s]\", REC->vec, __print_symbolic(REC->vec, { 0, \"HI\" }, { 1, \"TIMER\" }, " \
	"{ 2, \"NET_TX\" }, { 3, \"NET_RX\" }, { 4, \"BLOCK\" }, { 5, \"IRQ_POLL\" }, { 6, \"TASKLET\" }, " \
	"{ 7, \"SCHED\" }, { 8, \"HRTIMER\" }, { 9, \"RCU\" })"
#define VECTOR(name) \
	{ "irq_vectors:" name "_entry", "int vector", "\"vector=%d\", REC->vector" }, \
	{ "irq_vectors:" name "_exit", "int vector", "\"vector=%d\", REC->vector" }
#define WORK(more) "void * work; void * function" more, "\"work=%p function=%ps\", REC->work, REC->function"
#define REQUEST(more) "dev_t dev; sector_t sector; unsigned int nr_sector; " more "; __data_loc char[] cmd", \
	"\"%d,%d %s %llu + %u\", REC->dev >> 20, REC->dev & 0xfffff, REC->rwbs, REC->sector, REC->nr_sector"
#define NEW_REQUEST REQUEST("unsigned int bytes; char rwbs[8]; char comm[16]")
#define SYSCALL(name, arguments) \
	{ "syscalls:sys_enter_" name, "int __syscall_nr; " arguments, "\"NR %d\", REC->__syscall_nr" }, \
	{ "syscalls:sys_exit_" name, "int __syscall_nr; long ret", "\"0x%lx\", REC->ret" }

const struct layout kernel_events[] = {
	{ "irq:irq_handler_entry", "int irq; __data_loc char[] name", "\"irq=%d name=%s\", REC->irq, __get_str(name)" },
	{ "irq:irq_handler_exit", "int irq; int ret", "\"irq=%d ret=%d\", REC->irq, REC->ret" },
	{ "irq:softirq_raise", SOFTIRQ },
	{ "irq:softirq_entry", SOFTIRQ },
	{ "irq:softirq_exit", SOFTIRQ },
	VECTOR("local_timer"),
	VECTOR("reschedule"),
	VECTOR("call_function_single"),

	{ "workqueue:workqueue_queue_work", WORK("; __data_loc char[] workqueue; int req_cpu; int cpu") },
	{ "workqueue:workqueue_activate_work", "void * work", "\"work=%p\", REC->work" },
	{ "workqueue:workqueue_execute_start", WORK("") },
	{ "workqueue:workqueue_execute_end", WORK("") },

	{ "timer:hrtimer_expire_entry", "void * hrtimer; s64 now; void * function",
	  "\"hrtimer=%p function=%ps\", REC->hrtimer, REC->function" },
	{ "timer:hrtimer_expire_exit", "void * hrtimer", "\"hrtimer=%p\", REC->hrtimer" },
	{ "timer:timer_expire_entry", "void * timer; unsigned long now; void * function; unsigned long baseclk",
	  "\"timer=%p function=%ps\", REC->timer, REC->function" },
	{ "timer:timer_expire_exit", "void * timer", "\"timer=%p\", REC->timer" },

	{ "block:block_rq_insert", NEW_REQUEST },
	{ "block:block_rq_issue", NEW_REQUEST },
	{ "block:block_rq_requeue", REQUEST("char rwbs[8]") },
	{ "block:block_rq_complete", REQUEST("int error; char rwbs[8]") },

	{ "raw_syscalls:sys_enter", "long id; unsigned long args[6]",
	  "\"NR %ld (%lx, %lx, %lx)\", REC->id, REC->args[0], REC->args[1], REC->args[2]" },
	{ "raw_syscalls:sys_exit", "long id; long ret", "\"NR %ld = %ld\", REC->id, REC->ret" },
	SYSCALL("read", "unsigned int fd:8; char * buf; size_t count"),
	SYSCALL("newfstat", "unsigned int fd:8; struct stat * statbuf"),
	SYSCALL("futex", "u32 * uaddr; int op:8; u32 val:8; const struct __kernel_timespec * utime; u32 * uaddr2; u32 val3:8"),

	{ "lock:contention_begin", "void * lock_addr; unsigned int flags", "\"%p (flags=%x)\", REC->lock_addr, REC->flags" },
	{ "lock:contention_end", "void * lock_addr; int ret", "\"%p (ret=%d)\", REC->lock_addr, REC->ret" },

	{ "kvm:kvm_entry", "unsigned int vcpu_id; unsigned long rip; bool immediate_exit", "\"vcpu %u\", REC->vcpu_id" },
	{ "kvm:kvm_exit",
	  "unsigned int exit_reason; unsigned long guest_rip; u32 isa; u64 info1; u64 info2; u32 intr_info; "
	  "u32 error_code; unsigned int vcpu_id",
	  "\"vcpu %u reason %s\", REC->vcpu_id, (REC->isa == 1) ? __print_symbolic(REC->exit_reason & 0xffff, "
	  "{ 0, \"EXCEPTION_NMI\" }, { 1, \"EXTERNAL_INTERRUPT\" }, { 10, \"CPUID\" }, { 12, \"HLT\" }, "
	  "{ 30, \"IO_INSTRUCTION\" }, { 33, \"INVALID_STATE\" }, { 48, \"EPT_VIOLATION\" }, { 49, \"EPT_MISCONFIG\" }) : "
	  "__print_symbolic(REC->exit_reason, { 0x000, \"read_cr0\" }, { 0x040 + 14, \"PF excp\" }, "
	  "{ 0x060, \"interrupt\" }, { 0x072, \"cpuid\" }, { 0x078, \"hlt\" }, { 0x07b, \"io\" }, { 0x400, \"npf\" }, "
	  "{ -1, \"invalid_guest_state\" })" },
	{ "kvm:kvm_mmio", "u32 type; u32 len; u64 gpa; u64 val", "\"type %u gpa 0x%llx\", REC->type, REC->gpa" },
	{ "kvm:kvm_pio", "unsigned int rw; unsigned int port; unsigned int size; unsigned int count; unsigned int val",
	  "\"rw %u port 0x%x\", REC->rw, REC->port" },
	{ 0 },
};
/* clang-format on */
