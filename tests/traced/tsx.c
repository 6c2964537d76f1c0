/* Transactions that commit and abort. The tracer stands in for XBEGIN, XEND and XABORT. */
#include "tests/traced/traced.h"

static volatile unsigned sink;

APART static void add_up(unsigned turns)
{
	while (turns--)
		sink++;
}

APART static void give_up(void)
{
	__asm__ volatile("xabort $2");
}

/* So that an abort follows an indirect branch too. */
static void (*volatile quitter)(void) = give_up;

APART static void transact(unsigned turns)
{
	__asm__ goto("xbegin %l0" ::: "memory" : aborted);
	add_up(turns);
	if (turns % 3 == 1)
		__asm__ volatile("xabort $1");
	if (turns == 5)
		quitter();
	__asm__ volatile("xend");
	return;
aborted:
	sink = 0;
}

APART static void pass(void)
{
	for (unsigned turns = 0; turns < 12; turns++)
		transact(turns);
}

REPEAT(pass);
