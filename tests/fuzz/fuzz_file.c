/* A recording in file format, through every command. */
#include "tests/fuzz/fuzz.h"

void try_input(struct sift_bytes input)
{
	if (!is_pipe_format(input))
		try_any_command(input, "");
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	return mutate_words(data, size, room, seed);
}
