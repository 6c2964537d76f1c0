/* Runs different code at one address: with -DJIT generated code, or else pages of its own file. */
#include "tests/traced/traced.h"

enum {
	PLACE = 0x10000000,
	PAGE = 4096,
	SYS_OPEN = 2,
	SYS_MMAP = 9,
	READ_EXECUTE = 5,
	READ_WRITE_EXECUTE = 7,
	PRIVATE_FIXED = 0x12,
	ANONYMOUS = 0x20,
};

typedef void plugin(int turns, void (*callback)(void));
extern const char first[], first_end[], second[], second_end[], __executable_start[];

/* They run anywhere, and branch at different offsets. */
__asm__(".pushsection .text\n.balign 4096\n.popsection");
FUNCTION(first, "1: dec %edi\njnz 1b\ncall *%rsi\nret\nfirst_end:");
__asm__(".pushsection .text\n.balign 4096\n.popsection");
FUNCTION(second, "jmp 2f\n1: nop\ntest $1,%edi\njz 2f\nnop\n2: dec %edi\njnz 1b\njmp *%rsi\nsecond_end:");

APART static long system_call(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
	                 : "+a"(number)
	                 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
	                 : "rcx", "r11", "memory");
	return number;
}

#ifdef JIT
APART static void install(const char *code, const char *end)
{
	for (long i = 0; i < end - code; i++)
		((volatile char *)PLACE)[i] = code[i];
	NOTE(NOTE_JIT, (long)PLACE, end - code, code == first ? "jitted_first" : "jitted_second");
}
#else
APART static void install(const char *code, const char *end)
{
	long fd = system_call(SYS_OPEN, (long)"/proc/self/exe", 0, 0, 0, 0, 0);

	system_call(SYS_MMAP, PLACE, end - code, READ_EXECUTE, PRIVATE_FIXED, fd, code - __executable_start);
	NOTE(NOTE_MAP, (long)PLACE, (long)PAGE, code - __executable_start);
}
#endif

APART static void callback(void)
{
	enter_kernel();
}

APART static void pass(void)
{
	plugin *volatile run = (plugin *)PLACE; /* NOLINT(performance-no-int-to-ptr) */

	system_call(SYS_MMAP, PLACE, PAGE, READ_WRITE_EXECUTE, PRIVATE_FIXED | ANONYMOUS, -1, 0);
	for (int turns = 5; turns < 8; turns++) {
		install(first, first_end);
		run(turns, callback);
		install(second, second_end);
		run(turns, callback);
	}
}

REPEAT(pass);
