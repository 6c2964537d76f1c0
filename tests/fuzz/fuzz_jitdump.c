/* A jit-PID.dump file. */
#include "tests/fuzz/jit.h"

void try_input(struct sift_bytes input)
{
	struct sift_cycle_clock clock = { .shift = input.len, .multiplier = 3, .zero = 1000 };
	struct sift_jit jit = { 0 };

	require(sift_contents_copy(&jit.dump, input) >= 0 && sift_jit_read_dump(&jit, &clock),
	        "out of memory");
	find_each_function(&jit);
	sift_jit_free(&jit);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	return mutate_words(data, size, room, seed);
}
