/*
 * Megabytes of code, all of it hot, for a benchmark in which the decoder's blocks do not fit the caches. Each
 * pass calls every function once, in no order, and a random number decides their branches.
 */
#include "tests/traced/traced.h"

#define FUNCTIONS 32768
#define FUNCTION_SIZE 64
#define TEXT_OF(value) #value
#define TEXT(macro) TEXT_OF(macro)

/* clang-format off */
FUNCTION(functions,
	".rept " TEXT(FUNCTIONS) "\n"
	"0: test $0x10000, %edi\n"
	"jz 1f\n"
	"movabs $0x123456789abc, %rax\n"
	"1: test $0x300000, %edi\n"
	"jz 2f\n"
	"movabs $0x23456789abcd, %rcx\n"
	"2: movabs $0x3456789abcde, %rdx\n"
	"ret\n"
	".org 0b + " TEXT(FUNCTION_SIZE) ", 0xcc\n"
	".endr");
/* clang-format on */

extern char functions[];

static APART void pass(void)
{
	unsigned random = 1;

	/* This generator has the full period, whatever power of two it is taken modulo. */
	for (unsigned i = 0; i < FUNCTIONS; i++) {
		random = random * 1664525 + 1013904223;
		((void (*)(unsigned))(functions + (unsigned long)(random % FUNCTIONS) * FUNCTION_SIZE))(
			random);
	}
}

REPEAT(pass);
