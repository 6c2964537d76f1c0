/* x86 instructions, by way of Zydis. Not every machine has that, and then no instruction is valid. */
#pragma once

#include "reader/base/util.h"

struct sift_x86_instruction {
	uint8_t len;
	bool has_target; /* it is a call or jump whose destination is in the instruction itself */
	uint64_t target;
	char text[128];
};

#ifndef SIFT_NO_ZYDIS
#include <Zydis/Zydis.h>

#define SIFT_HAS_ZYDIS true

struct sift_x86 {
	ZydisDecoder decoder;
	ZydisFormatter formatter;
};

void sift_x86_init(struct sift_x86 *x86, bool is_64_bit, bool intel_syntax);

/* The instruction that starts @code, which is at @address. False if there is no whole, valid one. */
bool sift_x86_disassemble(const struct sift_x86 *x86, struct sift_bytes code, uint64_t address,
                          struct sift_x86_instruction *instruction);

#else
#define SIFT_HAS_ZYDIS false

struct sift_x86 {
	char unused;
};

#define sift_x86_init(x86, is_64_bit, intel_syntax) ((void)(x86))
#define sift_x86_disassemble(x86, code, address, instruction) false
#endif
