/* A perf-PID.map file. */
#include "tests/fuzz/jit.h"

void try_input(struct sift_bytes input)
{
	struct sift_jit jit = { 0 };

	require(sift_contents_copy(&jit.map, input) >= 0 && sift_jit_read_map(&jit), "out of memory");
	find_each_function(&jit);
	sift_jit_free(&jit);
}
