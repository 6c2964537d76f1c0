/* What unwinding needs to know of a processor. Registers go by their DWARF numbers. */
#pragma once

#include "reader/header/header.h"

/* DWARF's general registers, and then one that stands for the program counter where that has no number. */
#define SIFT_DWARF_REGISTERS 32
#define SIFT_REGISTER_PC SIFT_DWARF_REGISTERS
#define SIFT_REGISTERS (SIFT_REGISTER_PC + 1)
#define SIFT_REGISTER_BIT(number) (UINT64_C(1) << (number))

struct sift_arch {
	uint16_t machine; /* as in ELF */
	uint8_t sp, fp, pc;
	uint8_t return_address; /* the register that CFI uses for it */
	uint64_t link;          /* the bit of the register in which a call leaves that address; or 0 */
	uint64_t preserved;     /* the bits of those that a function must give back as it found them */
	/* One more than the number of the register for each bit of a sample's mask; 0 if it is of no use. */
	uint8_t of_sample[64];
};

extern const struct sift_arch sift_x86_64, sift_aarch64;

/* That of the recorded machine, in whose terms @attr samples registers. NULL if it is neither of the two. */
const struct sift_arch *sift_arch_of(const struct sift_header *header, const struct sift_attr *attr);
