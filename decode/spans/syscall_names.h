/* What a system call's number means, which depends on the recorded architecture and on the process's ABI. */
#pragma once

#include "decode/pass/pass.h"

struct sift_syscall {
	const char *name;
	enum sift_syscall_role {
		SIFT_SYSCALL_PLAIN,
		SIFT_SYSCALL_FORK,      /* it returns in the child too */
		SIFT_SYSCALL_EXEC,      /* it may return under another number, and in another thread */
		SIFT_SYSCALL_SIGRETURN, /* it returns under no number, and with a register for its result */
		SIFT_SYSCALL_EXIT,
		SIFT_SYSCALL_RESTART, /* it goes on with the call that a signal interrupted */
		SIFT_SYSCALL_FUTEX,
	} role;
};

struct sift_syscall_names;

/* Its state is a struct sift_syscall_names. */
extern const struct sift_analysis sift_syscall_names_analysis;

/* Calls of one name are equal pointers. These two give NULL when out of memory. */

const struct sift_syscall *sift_syscall_numbered(struct sift_syscall_names *names,
                                                 const struct sift_task *task, int64_t number);
/* For one of the tracepoints syscalls:sys_enter_NAME and sys_exit_NAME. */
const struct sift_syscall *sift_syscall_traced(struct sift_syscall_names *names,
                                               const struct sift_tracepoint *tracepoint);

/* Whether it runs a 32-bit program on a 64-bit kernel. */
bool sift_task_is_compat(const struct sift_syscall_names *names, const struct sift_task *task);
