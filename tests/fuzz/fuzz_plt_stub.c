/* The instructions of a PLT stub, for each processor. */
#include <elf.h>

#include "decode/symbols/stub.h"
#include "tests/fuzz/fuzz.h"

void try_input(struct sift_bytes input)
{
	static const unsigned machines[] = { EM_X86_64, EM_386, EM_AARCH64, EM_ARM, EM_RISCV, EM_S390 };
	static const uint64_t addresses[] = { 0, 0x1000, INT64_MAX, UINT64_MAX - 3 };
	uint64_t address = DRAW(input, addresses);

	for (size_t i = 0; i < COUNT(machines); i++) {
		struct sift_stub_jump jump = sift_stub_jump(machines[i], input, address), alone;

		require(jump.len <= input.len, "a stub of %zu bytes", jump.len);
		alone = sift_stub_jump(machines[i], (struct sift_bytes){ input.at, jump.len }, address);
		require(!jump.len || (alone.len == jump.len && alone.slot == jump.slot),
		        "the jump depends on what follows it");
	}
}
