/* A jit-PID.dump file. */
#include "decode/unwind/sources.h"
#include "tests/fuzz/jit.h"

/* At the start, the middle and the end of each function. */
static void compile_rules(const struct sift_jit *jit, const struct sift_arch *arch)
{
	struct sift_intern parts = { 0 };

	sift_vec_each(each, &jit->functions) {
		for (uint64_t half = 0; half <= 2; half++) {
			uint64_t address = (*each)->start + ((*each)->size - 1) * half / 2;
			struct sift_rule rule = { 0 };

			require(sift_jit_cfi_compile(*each, address, arch, &parts, &rule), "out of memory");
		}
	}
	sift_intern_free(&parts);
}

void try_input(struct sift_bytes input)
{
	struct sift_jit_clock clock = {
		.kind = input.len % 3, .shift = input.len, .multiplier = 3, .zero = 1000
	};
	struct sift_jit jit = { 0 };

	require(sift_contents_copy(&jit.dump, input) >= 0 && sift_jit_read_dump(&jit, &clock),
	        "out of memory");
	find_each_function(&jit);
	compile_rules(&jit, input.len % 2 ? &sift_aarch64 : &sift_x86_64);
	sift_jitdump_began_at(input, &clock, 1000);
	sift_jit_free(&jit);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	return mutate_words(data, size, room, seed);
}
