/*
 * What the form of an x86 instruction tells without a table of opcodes. New instructions get their opcodes in
 * spaces where all lengths follow one rule, so this knows the length of those that Zydis has never heard of.
 */
#pragma once

#include "reader/base/util.h"

#define SIFT_X86_LONGEST 15
#define SIFT_X86_NO_REGISTER UINT8_MAX

enum sift_x86_form {
	SIFT_X86_OLD,     /* only a table of opcodes can tell its length */
	SIFT_X86_REX2,    /* likewise, but it has APX's prefix for 32 registers */
	SIFT_X86_REGULAR, /* if it is an instruction at all, it has this length, and is no branch */
	/* The new instructions that move the instruction pointer or the stack pointer. */
	SIFT_X86_JMPABS,
	SIFT_X86_ERETS,
	SIFT_X86_ERETU,
	SIFT_X86_PUSH2,
	SIFT_X86_POP2,
};

struct sift_x86_shape {
	enum sift_x86_form form;
	bool is_cut;        /* the code ends too soon, and the rest means nothing */
	uint8_t prefix_len; /* of its legacy prefixes */
	uint8_t len;        /* from SIFT_X86_REGULAR on */
	/*
	 * The numbers in its register fields, or SIFT_X86_NO_REGISTER. Of a REX2 instruction, only bit 4 of
	 * `reg` and `rm` is known.
	 */
	uint8_t reg, rm, vvvv;
	uint64_t target; /* of a JMPABS */
};

/* For the instruction that starts @code, which runs in a mode of @width bits. */
struct sift_x86_shape sift_x86_shape_of(struct sift_bytes code, uint8_t width);
