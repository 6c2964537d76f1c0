/*
 * Spins in HOT(), under middle() and main(), for argv[1] ms of CPU time. It first prints a line, after moving
 * its text to anonymous memory if PADDING bytes make that large enough for huge pages.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#ifndef HOT
#define HOT hot
#endif

#define HUGE_PAGE ((uintptr_t)2 << 20)

static volatile long sink;

#ifdef PADDING
__asm__(".text\n.skip " PADDING);
#endif

__attribute__((noinline)) static void HOT(void)
{
	for (long i = 0; i < 1000000; i++)
		sink += i;
}

#ifdef PADDING
__asm__(".text\n.skip " PADDING);

/* This function and the stubs that it calls are outside the page. */
static void move_text(void)
{
	char *page = (char *)HOT - (uintptr_t)HOT % HUGE_PAGE, *copy = malloc(HUGE_PAGE);

	memcpy(copy, page, HUGE_PAGE);
	if (mmap(page, HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
	    page)
		abort();
	memcpy(page, copy, HUGE_PAGE);
	if (mprotect(page, HUGE_PAGE, PROT_READ | PROT_EXEC))
		abort();
	free(copy);
}
#endif

__attribute__((noinline)) static void middle(long ms)
{
	while (clock() < ms * (CLOCKS_PER_SEC / 1000))
		HOT();
}

int main(int argc, char **argv)
{
#ifdef PADDING
	move_text();
#endif
	puts("ready");
	fflush(stdout);
	middle(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
	return 0;
}
