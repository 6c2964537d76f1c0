/*
 * What the programs that tests/gen/pt single-steps have in common. They are freestanding, so each instruction
 * that they run is in their own file and is the same on every run.
 */
#pragma once

/* A program tells the tracer something with a NOP that has one of these as its displacement. */
enum note {
	NOTE_END = 0x7e570001, /* the next instruction leads back to the first */
	NOTE_MAP,              /* address, length, offset: a part of the program's file was mapped again */
	NOTE_JIT,              /* address, length, name: code was generated */
	NOTE_POKE,             /* address, length, bytes: the tracer is to patch the code */
};

#if !__STDC_HOSTED__

#define APART __attribute__((noinline, noipa, used))

#define NOTE(note, a, b, c) __asm__ volatile("nopl %c0(%1)" ::"i"(note), "D"(a), "S"(b), "d"(c) : "memory")
#define END_NOTE "nopl 0x7e570001(%eax)\n"

/* Assembly with a symbol of its own. */
#define FUNCTION(name, body)                                                                         \
	__asm__(".pushsection .text\n.globl " #name "\n.type " #name ",@function\n" #name ":\n" body \
	        "\n.size " #name ",.-" #name "\n.popsection")

/* The program is a loop, so that a trace can repeat one pass of it without a seam. */
#define REPEAT(pass) FUNCTION(_start, "call " #pass "\n" END_NOTE "jmp _start")

static inline void enter_kernel(void)
{
	long result;

	/* getpid */
#ifdef __x86_64__
	__asm__ volatile("syscall" : "=a"(result) : "a"(39) : "rcx", "r11", "memory");
#else
	__asm__ volatile("int $0x80" : "=a"(result) : "a"(20) : "memory");
#endif
}

#endif
