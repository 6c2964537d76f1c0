/*
 * x86 instructions, by way of Zydis, and by their shape where they are newer than that. Not every machine has
 * Zydis, and then no instruction is valid.
 */
#pragma once

#include "decode/x86/x86_shape.h"

struct sift_x86_instruction {
	uint8_t len;
	bool is_call;
	bool has_target; /* it is a call or jump whose destination is in the instruction itself */
	uint64_t target;
	char text[128];
};

#ifndef SIFT_NO_ZYDIS
#include <Zydis/Zydis.h>

#define SIFT_HAS_ZYDIS true

struct sift_x86_decoder {
	ZydisDecoder zydis;
	uint8_t width;
};

struct sift_x86_decoded {
	/* Its form is SIFT_X86_OLD if Zydis knows the instruction as it is. */
	struct sift_x86_shape shape;
	/* With REX2, as if that were REX. From SIFT_X86_REGULAR on, it has the length and nothing else. */
	ZydisDecodedInstruction op;
	ZydisDecoderContext context;
};

enum sift_x86_status {
	SIFT_X86_VALID,
	SIFT_X86_CUT, /* more bytes may complete it */
	SIFT_X86_INVALID,
};

/* For code of @width bits: 16, 32 or 64. */
void sift_x86_decoder_init(struct sift_x86_decoder *decoder, uint8_t width);

/* The instruction that starts @code. */
enum sift_x86_status sift_x86_decode(const struct sift_x86_decoder *decoder, struct sift_bytes code,
                                     struct sift_x86_decoded *decoded);

/* Fills in op.operand_count of them. A register operand from r16 to r31 is ZYDIS_REGISTER_NONE. */
void sift_x86_operands(const struct sift_x86_decoder *decoder, const struct sift_x86_decoded *decoded,
                       ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]);

struct sift_x86 {
	struct sift_x86_decoder decoder;
	ZydisFormatter formatter;
};

void sift_x86_init(struct sift_x86 *x86, bool is_64_bit, bool intel_syntax);

/*
 * The instruction that starts @code, which is at @address. False if there is no whole, valid one. The text of
 * one that Zydis cannot spell is a .byte directive.
 */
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
