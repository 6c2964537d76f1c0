/* Transactions that commit and abort. The tracer stands in for XBEGIN, XEND and XABORT. */
#include "tests/traced/traced.h"

static volatile unsigned sink;

APART static void add_up(unsigned turns)
{
	while (turns--)
		sink++;
}

APART static void transact(unsigned turns)
{
	__asm__ goto("xbegin %l0" ::: "memory" : aborted);
	add_up(turns);
	if (turns % 3 == 1)
		__asm__ volatile("xabort $1");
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
