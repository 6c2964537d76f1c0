/* System calls as spans, with how each one's time was spent. */
#pragma once

#include "decode/spans/spans.h"

enum sift_syscall_label {
	SIFT_SYSCALL_ERROR,
};

enum sift_syscall_figure {
	SIFT_SYSCALL_NUMBER,
	SIFT_SYSCALL_RET,
	SIFT_SYSCALL_RUNTIME_NS,
	SIFT_SYSCALL_RUNNABLE_NS,
	SIFT_SYSCALL_BLOCKED_NS,
	SIFT_SYSCALL_UNSPLIT_NS,
	SIFT_SYSCALL_ERRORS,
	SIFT_SYSCALL_INTERRUPTED,
};

extern const struct sift_span_family sift_syscall_family;
extern const struct sift_table sift_syscall_tables[SIFT_SPAN_TABLES];
extern const struct sift_analysis sift_syscalls_analysis;
