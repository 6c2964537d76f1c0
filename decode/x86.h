/* x86 instructions, by way of Zydis. */
#pragma once

#include <Zydis/Zydis.h>

#include "reader/base/util.h"

struct sift_x86 {
	ZydisDecoder decoder;
	ZydisFormatter formatter;
};

struct sift_x86_instruction {
	uint8_t len;
	bool has_target; /* it is a call or jump whose destination is in the instruction itself */
	uint64_t target;
	char text[128];
};

void sift_x86_init(struct sift_x86 *x86, bool is_64_bit, bool intel_syntax);

/* The instruction that starts @code, which is at @address. False if there is no whole, valid one. */
bool sift_x86_disassemble(const struct sift_x86 *x86, struct sift_bytes code, uint64_t address,
                          struct sift_x86_instruction *instruction);
