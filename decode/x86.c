#include "decode/x86.h"

void sift_x86_init(struct sift_x86 *x86, bool is_64_bit, bool intel_syntax)
{
	/* Numbers as objdump writes them: in lower case, and with no padding. */
	static const ZydisFormatterProperty turned_off[] = {
		ZYDIS_FORMATTER_PROP_HEX_UPPERCASE,
		ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
		ZYDIS_FORMATTER_PROP_DISP_PADDING,
		ZYDIS_FORMATTER_PROP_IMM_PADDING,
	};

	/* These fail only if their arguments are invalid. */
	ZydisDecoderInit(&x86->decoder,
	                 is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
	                 is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	ZydisFormatterInit(&x86->formatter,
	                   intel_syntax ? ZYDIS_FORMATTER_STYLE_INTEL : ZYDIS_FORMATTER_STYLE_ATT);
	for (size_t i = 0; i < SIFT_COUNT(turned_off); i++)
		ZydisFormatterSetProperty(&x86->formatter, turned_off[i], 0);
	/* Or else an operand would show an absolute address that it does not hold. */
	ZydisFormatterSetProperty(&x86->formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
}

bool sift_x86_disassemble(const struct sift_x86 *x86, struct sift_bytes code, uint64_t address,
                          struct sift_x86_instruction *instruction)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZyanU64 target = 0;

	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&x86->decoder, code.at, code.len, &decoded, operands)))
		return false;
	instruction->len = decoded.length;
	instruction->has_target =
		decoded.raw.imm[0].is_relative &&
		ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded, operands, address, &target));
	instruction->target = target;
	return ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&x86->formatter, &decoded, operands,
	                                                    decoded.operand_count_visible, instruction->text,
	                                                    sizeof instruction->text, address, NULL));
}
