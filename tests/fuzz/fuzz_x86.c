/* x86 code: the length and text of each instruction, and the frame that it builds. */
#include "decode/unwind/x86_frames.h"
#include "decode/x86/x86.h"
#include "tests/fuzz/fuzz.h"

static void decode_first(struct sift_bytes code, uint8_t width)
{
	struct sift_x86_decoder decoder;
	struct sift_x86_decoded decoded;
	size_t len;

	sift_x86_decoder_init(&decoder, width);
	if (sift_x86_decode(&decoder, code, &decoded) != SIFT_X86_VALID)
		return;
	len = decoded.op.length;
	require(len && len <= sift_min(code.len, SIFT_X86_LONGEST), "an instruction of %zu bytes", len);
	code.len = len - 1;
	require(sift_x86_decode(&decoder, code, &decoded) == SIFT_X86_CUT, "its last byte is not needed");
}

void try_input(struct sift_bytes input)
{
	struct sift_x86_instruction instruction;
	struct sift_rule rule = { 0 };
	struct sift_x86 x86;

	for (uint8_t width = 16; width <= 64; width *= 2)
		decode_first(input, width);
	sift_x86_init(&x86, true, false);
	if (sift_x86_disassemble(&x86, input, 0x1000, &instruction))
		require(instruction.text[0], "an instruction has no text");
	sift_rule_by_x86_code(input, input.len - 1, &rule);
}
