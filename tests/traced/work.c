/* Every kind of control flow that a compiler emits, driven by pseudo-random data. */
#include "tests/traced/traced.h"

#ifndef ROUNDS
#define ROUNDS 2
#endif

enum {
	ITEMS = 24,
	DEEPER_THAN_THE_RETURN_STACK = 70
};

static unsigned seed = 1, items[ITEMS], copy[ITEMS];
static void *landing[5];
static volatile unsigned sink;

APART static unsigned draw(void)
{
	seed = seed * 1103515245 + 12345;
	return seed >> 16;
}

APART static int ascending(unsigned a, unsigned b)
{
	return a < b;
}

APART static int descending(unsigned a, unsigned b)
{
	return a > b;
}

APART static void sort(unsigned *v, int count, int (*before)(unsigned, unsigned))
{
	int low = 0;

	if (count < 2)
		return;
	for (int i = 0; i < count; i++) {
		if (i == count - 1 || before(v[i], v[count - 1])) {
			unsigned held = v[i];

			v[i] = v[low];
			v[low++] = held;
		}
	}
	sort(v, low - 1, before);
	sort(v + low, count - low, before);
}

APART static unsigned fibonacci(unsigned n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

APART static unsigned collatz(unsigned n)
{
	unsigned steps = 0;

	for (; n > 1; steps++) {
		if (n & 1)
			sink = n = 3 * n + 1;
		else
			n /= 2;
	}
	return steps;
}

/* A jump table. */
APART static unsigned interpret(unsigned value)
{
	for (int i = 0; i < ITEMS; i++) {
		/* clang-format off */
		switch (items[i] % 7) {
		case 0: value += 3; break;
		case 1: value ^= value >> 3; break;
		case 2: value += draw(); break;
		case 3: value *= 5; break;
		case 4: sink = value; break;
		case 5: value += collatz(value % 16); break;
		default: value--;
		}
		/* clang-format on */
	}
	return value;
}

/* These two call each other in tail position. */
static int is_odd(unsigned n);

APART static int is_even(unsigned n)
{
	return n ? is_odd(n - 1) : 1;
}

APART static int is_odd(unsigned n)
{
	return n ? is_even(n - 1) : 0;
}

APART static void descend(int depth, int leap)
{
	if (depth)
		descend(depth - 1, leap);
	else if (leap)
		__builtin_longjmp(landing, 1);
	sink++;
}

APART static void leap_out(void)
{
	if (!__builtin_setjmp(landing))
		descend(5, 1);
}

APART static void copy_items(void)
{
	void *to = copy, *from = items;
	unsigned long count = ITEMS;

	__asm__ volatile("rep movsl" : "+D"(to), "+S"(from), "+c"(count)::"memory");
}

/* The tracer steps over PTWRITE, which few processors have. */
APART static void log_value(unsigned long value)
{
	__asm__ volatile("ptwrite %k0\nptwrite %0" ::"a"(value));
}

/* A call to the next instruction, which is never returned from; LOOP; and a return to where no call was. */
void oddities(void);
#ifdef __x86_64__
FUNCTION(oddities,
         "call 1f\n1: pop %rax\nmov $3,%ecx\n2: loop 2b\njrcxz 3f\nnop\n3: push $4f\nret\nnop\n4: ret");
#else
FUNCTION(oddities,
         "call 1f\n1: pop %eax\nmov $3,%ecx\n2: loop 2b\njecxz 3f\nnop\n3: push $4f\nret\nnop\n4: ret");
#endif

APART static void one_round(int round)
{
	for (int i = 0; i < ITEMS; i++)
		items[i] = draw();
	sink = interpret(round);
	copy_items();
	sort(copy, ITEMS, round & 1 ? ascending : descending);
	enter_kernel();
	sink = fibonacci(5 + draw() % 4) + collatz(draw() % 64) + is_even(draw() % 16);
}

APART static void pass(void)
{
	for (int round = 0; round < ROUNDS; round++)
		one_round(round);
	descend(DEEPER_THAN_THE_RETURN_STACK, 0);
	leap_out();
	log_value(0x1234);
	oddities();
	enter_kernel();
}

REPEAT(pass);
