/* The bits that describe a branch. They are perf's, since its exported databases hold them. */
#pragma once

enum {
	SIFT_IP_BRANCH = 1 << 0,
	SIFT_IP_CALL = 1 << 1,
	SIFT_IP_RETURN = 1 << 2,
	SIFT_IP_CONDITIONAL = 1 << 3,
	SIFT_IP_SYSCALL = 1 << 4,
	SIFT_IP_ASYNC = 1 << 5,
	SIFT_IP_INTERRUPT = 1 << 6,
	SIFT_IP_TX_ABORT = 1 << 7,
	SIFT_IP_TRACE_BEGIN = 1 << 8,
	SIFT_IP_TRACE_END = 1 << 9,
	SIFT_IP_IN_TX = 1 << 10,
	SIFT_IP_VM_ENTRY = 1 << 11,
	SIFT_IP_VM_EXIT = 1 << 12,
	SIFT_IP_INTR_DISABLE = 1 << 13,
	SIFT_IP_INTR_TOGGLE = 1 << 14,

	/* These tell of the CPU, and not of the kind of branch. */
	SIFT_IP_STATE = SIFT_IP_IN_TX | SIFT_IP_INTR_DISABLE | SIFT_IP_INTR_TOGGLE,
};
