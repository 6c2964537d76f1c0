/* One pass of a program from tests/traced, as ptrace saw it: the facts behind every generated trace. */
#pragma once

#include "tests/gen/bytes.h"
#include "tests/traced/traced.h"

enum step_kind {
	STEP_PLAIN,
	STEP_NOT_TAKEN,
	STEP_TAKEN,
	STEP_JUMP,
	STEP_INDIRECT_JUMP,
	STEP_CALL,
	STEP_INDIRECT_CALL,
	STEP_RETURN,
	STEP_SYSCALL,
	STEP_INT,
	/* The tracer steps over the rest. */
	STEP_SYSRET,
	STEP_IRET,
	STEP_VM_ENTRY,
	STEP_PTWRITE_4,
	STEP_PTWRITE_8,
	STEP_XBEGIN,
	STEP_XEND,
	STEP_XABORT,
	STEP_NOTE,
};

/* An instruction that ran, once however often it repeated. The next step is where it led. */
struct step {
	uint64_t ip;
	uint32_t value; /* what PTWRITE wrote, or the index of a note */
	uint8_t kind, length;
	uint8_t plain; /* how many STEP_PLAIN start here, at least */
};

/* The program's code changed. */
struct change {
	enum note note;
	uint64_t address, length, offset;
	uint8_t before[32], after[32];
	char name[32];
};

struct run {
	char *path;
	unsigned bits;      /* 32 or 64 */
	struct step *steps; /* steps[count] is the first again */
	size_t count;
	struct change *changes;
	size_t change_count;
	uint64_t text_start, text_length, text_offset;
	uint8_t build_id[20];
};

#define KERNEL_TEXT UINT64_C(0xffffffff81000000)

/* The path of a program that the Makefile built from tests/traced. The caller frees it. */
char *traced_path(const char *program);

/*
 * Single-steps @program. Returns false if this machine cannot: it is not x86-64, forbids ptrace, or does not
 * run such programs. "kernel" comes back with the path and the addresses of vmlinux.
 */
bool run_record(struct run *run, const char *program);
void run_free(struct run *run);
