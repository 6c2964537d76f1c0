/* Reads the instructions of a PLT stub, as GNU ld, gold, lld and mold write them, to see where it jumps. */
#pragma once

#include "reader/base/util.h"

struct sift_stub_jump {
	uint64_t slot;     /* the address of the word that holds the target */
	size_t len;        /* of the instructions that showed it; 0 if they are no stub */
	bool is_from_base; /* the slot counts from the GOT, whose address the caller has in a register */
};

/* For the stub that would begin at @address, with @code, on the ELF @machine. */
struct sift_stub_jump sift_stub_jump(unsigned machine, struct sift_bytes code, uint64_t address);
