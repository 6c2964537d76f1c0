#include "tests/support/lettered.h"

#include "tests/support/test.h"

#define KERNEL_START UINT64_C(0xffffffff81000000)
#define FUNCTION_SIZE 0x100

uint64_t letter_address(char letter)
{
	return KERNEL_START + (letter - 'a' + 1) * FUNCTION_SIZE + 0x10;
}

void write_lettered_kernel(struct writer *w)
{
	const char *symbols = text_of("%" PRIx64 " T _text\n", KERNEL_START);

	for (int letter = 'a'; letter <= 'z'; letter++)
		symbols = text_of("%s%" PRIx64 " T %c\n", symbols, letter_address(letter) - 0x10, letter);
	write_text("letters", symbols);
	write_kernel_map(w, KERNEL_START, 32 * FUNCTION_SIZE);
}

struct sample lettered_sample(const char *stack, uint64_t period)
{
	size_t depth = strlen(stack);
	uint64_t *chain = keep(must_calloc(depth + 1, sizeof *chain));

	chain[0] = PERF_CONTEXT_KERNEL;
	for (size_t i = 0; i < depth; i++)
		chain[depth - i] = letter_address(stack[i]);
	return (struct sample){ .ip = chain[1], .period = period, .chain = chain, .depth = depth + 1 };
}
