/*
 * A stand-in for the kernel. It is linked twice: low, to be single-stepped, and at the kernel's address, as
 * vmlinux. The tracer steps over SYSRET, IRET and VMRESUME, so a run is a series of system calls and
 * interrupts.
 */
#include "tests/traced/traced.h"

static volatile unsigned calls, ticks, sink;

/* A static key: it starts with a NOP that is patched into a jump and back. */
__attribute__((visibility("hidden"))) void static_key(void);
FUNCTION(static_key, ".byte 0x0f,0x1f,0x44,0,0\nret\nnop\njmp 1f\nnop\n1: ret");

APART static void text_poke(const char *bytes)
{
	NOTE(NOTE_POKE, static_key, 5L, bytes);
}

APART static void account(unsigned turns)
{
	while (turns--)
		sink++;
}

APART static void do_syscall(void)
{
	static_key();
	account(calls % 5);
	if (++calls % 2)
		text_poke(calls % 4 == 1 ? "\xe9\x01\0\0\0" : "\x0f\x1f\x44\0\0");
	sink++;
}

APART static void do_interrupt(void)
{
	account(++ticks % 3);
	sink++;
}

FUNCTION(entry_SYSCALL_64, "_start: .globl _start\ncall do_syscall\nsysretq");
FUNCTION(asm_interrupt, "call do_interrupt\niretq");
/* The kernel's one indirect jump is where the thread changes. */
FUNCTION(asm_reschedule, "call do_interrupt\nlea __switch_to(%rip),%rax\njmp *%rax");
FUNCTION(__switch_to, "call do_interrupt\niretq");
/* The guest's exit leads to the next instruction. */
FUNCTION(run_guest, "vmresume\niretq");
FUNCTION(next_turn, "cmpl $4,calls(%rip)\njne _start\n" END_NOTE "jmp _start");
