#include "decode/unwind/arch.h"

#include <elf.h>

#define BITS(first, last) (SIFT_REGISTER_BIT((last) + 1) - SIFT_REGISTER_BIT(first))

const struct sift_arch sift_x86_64 = {
	.machine = EM_X86_64,
	.sp = 7,
	.fp = 6,
	.pc = 16,
	.return_address = 16,
	.preserved = BITS(3, 3) | BITS(6, 6) | BITS(12, 15),
	/* ax, bx, cx, dx, si, di, bp, sp and ip; then, after the flags and the segments, r8 to r15. */
	.of_sample = { 1, 4, 3, 2, 5, 6, 7, 8, 17, [16] = 9, 10, 11, 12, 13, 14, 15, 16 },
};

const struct sift_arch sift_aarch64 = {
	.machine = EM_AARCH64,
	.sp = 31,
	.fp = 29,
	.pc = SIFT_REGISTER_PC,
	.return_address = 30,
	.link = BITS(30, 30),
	.preserved = BITS(19, 29),
	.of_sample = { 1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16, 17,
	               18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33 },
};

/* The registers that perf asks for. Older pipes name no machine, but these give it away. */
#define X86_64_MASK (BITS(0, 11) | BITS(16, 23))
#define AARCH64_MASK BITS(0, 32)

const struct sift_arch *sift_arch_of(const struct sift_header *header, const struct sift_attr *attr)
{
	struct sift_text name = sift_header_text(header, SIFT_FEATURE_ARCH);

	if (sift_text_is(name, "x86_64") || sift_text_is(name, "amd64") ||
	    (!name.len && attr->sample_regs_user == X86_64_MASK))
		return &sift_x86_64;
	if (sift_text_skip(&name, "aarch64") || sift_text_is(name, "arm64") ||
	    (!name.len && (attr->sample_regs_user & AARCH64_MASK) == AARCH64_MASK))
		return &sift_aarch64;
	return NULL;
}
