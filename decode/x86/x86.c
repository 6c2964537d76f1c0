#include "decode/x86/x86.h"

#include <stdio.h>
#include <string.h>

void sift_x86_decoder_init(struct sift_x86_decoder *decoder, uint8_t width)
{
	decoder->width = width;
	if (width == 64)
		ZydisDecoderInit(&decoder->zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	else if (width == 32)
		ZydisDecoderInit(&decoder->zydis, ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32);
	else
		ZydisDecoderInit(&decoder->zydis, ZYDIS_MACHINE_MODE_LONG_COMPAT_16, ZYDIS_STACK_WIDTH_16);
}

static enum sift_x86_status ask_zydis(const struct sift_x86_decoder *decoder, struct sift_bytes code,
                                      struct sift_x86_decoded *decoded)
{
	ZyanStatus status = ZydisDecoderDecodeInstruction(&decoder->zydis, &decoded->context, code.at,
	                                                  code.len, &decoded->op);

	if (status == ZYDIS_STATUS_NO_MORE_DATA)
		return SIFT_X86_CUT;
	/* APX has a new use for the bit that marked the instructions of the first Xeon Phi. */
	return ZYAN_SUCCESS(status) && decoded->op.encoding != ZYDIS_INSTRUCTION_ENCODING_MVEX
	               ? SIFT_X86_VALID
	               : SIFT_X86_INVALID;
}

/* The rows of the opcode maps that have no use for more registers. */
static bool refuses_rex2(bool is_escaped, uint8_t opcode)
{
	uint8_t row = opcode >> 4;

	if (is_escaped)
		return row == 0x3 || row == 0x8;
	return row == 0x4 || row == 0x7 || row == 0xa || row == 0xe || opcode == 0x0f;
}

/* REX2 is REX with three more register bits, and a bit that stands for 0x0f. */
static enum sift_x86_status decode_rex2(const struct sift_x86_decoder *decoder, struct sift_bytes code,
                                        struct sift_x86_decoded *decoded)
{
	size_t len = sift_min(code.len, SIFT_X86_LONGEST), at = decoded->shape.prefix_len;
	uint8_t payload = code.at[at + 1], plain[SIFT_X86_LONGEST];
	bool is_escaped = payload >> 7;
	size_t saved = is_escaped ? 0 : 1;
	enum sift_x86_status status;

	if (refuses_rex2(is_escaped, code.at[at + 2]))
		return SIFT_X86_INVALID;
	memcpy(plain, code.at, at);
	plain[at] = 0x40 | (payload & 15);
	plain[at + 1] = 0x0f;
	memcpy(plain + at + 2 - saved, code.at + at + 2, len - at - 2);
	status = ask_zydis(decoder, (struct sift_bytes){ plain, len - saved }, decoded);
	if (status == SIFT_X86_VALID)
		decoded->op.length += saved;
	return status;
}

enum sift_x86_status sift_x86_decode(const struct sift_x86_decoder *decoder, struct sift_bytes code,
                                     struct sift_x86_decoded *decoded)
{
	struct sift_x86_shape *shape = &decoded->shape;

	*shape = sift_x86_shape_of(code, decoder->width);
	if (shape->is_cut)
		return SIFT_X86_CUT;
	if (shape->form == SIFT_X86_OLD)
		return ask_zydis(decoder, code, decoded);
	if (shape->form == SIFT_X86_REX2)
		return decode_rex2(decoder, code, decoded);
	if (shape->form == SIFT_X86_REGULAR && ask_zydis(decoder, code, decoded) == SIFT_X86_VALID)
		shape->form = SIFT_X86_OLD;
	else
		decoded->op = (ZydisDecodedInstruction){ .length = shape->len };
	return SIFT_X86_VALID;
}

static bool is_extended(const struct sift_x86_shape *shape, const ZydisDecodedOperand *operand)
{
	if (shape->form != SIFT_X86_REX2 || operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return false;
	if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG)
		return shape->reg;
	return shape->rm && (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM ||
	                     operand->encoding == ZYDIS_OPERAND_ENCODING_OPCODE);
}

void sift_x86_operands(const struct sift_x86_decoder *decoder, const struct sift_x86_decoded *decoded,
                       ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT])
{
	memset(operands, 0, ZYDIS_MAX_OPERAND_COUNT * sizeof *operands);
	if (!decoded->op.operand_count)
		return;
	ZydisDecoderDecodeOperands(&decoder->zydis, &decoded->context, &decoded->op, operands,
	                           decoded->op.operand_count);
	for (unsigned i = 0; i < decoded->op.operand_count; i++)
		if (is_extended(&decoded->shape, &operands[i]))
			operands[i].reg.value = ZYDIS_REGISTER_NONE;
}

void sift_x86_init(struct sift_x86 *x86, bool is_64_bit, bool intel_syntax)
{
	/* Numbers as objdump writes them: in lower case, and with no padding. */
	static const ZydisFormatterProperty turned_off[] = {
		ZYDIS_FORMATTER_PROP_HEX_UPPERCASE,
		ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
		ZYDIS_FORMATTER_PROP_DISP_PADDING,
		ZYDIS_FORMATTER_PROP_IMM_PADDING,
	};

	sift_x86_decoder_init(&x86->decoder, is_64_bit ? 64 : 32);
	/* These fail only if their arguments are invalid. */
	ZydisFormatterInit(&x86->formatter,
	                   intel_syntax ? ZYDIS_FORMATTER_STYLE_INTEL : ZYDIS_FORMATTER_STYLE_ATT);
	for (size_t i = 0; i < SIFT_COUNT(turned_off); i++)
		ZydisFormatterSetProperty(&x86->formatter, turned_off[i], 0);
	/* Or else an operand would show an absolute address that it does not hold. */
	ZydisFormatterSetProperty(&x86->formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
}

/* All its bytes, and its name if that is known. */
static void spell_bytes(const struct sift_x86_decoded *decoded, const uint8_t *code,
                        struct sift_x86_instruction *instruction)
{
	static const char *const names[] = {
		[SIFT_X86_JMPABS] = "jmpabs", [SIFT_X86_ERETS] = "erets", [SIFT_X86_ERETU] = "eretu",
		[SIFT_X86_PUSH2] = "push2",   [SIFT_X86_POP2] = "pop2",
	};
	const char *name = decoded->shape.form == SIFT_X86_REX2 ? ZydisMnemonicGetString(decoded->op.mnemonic)
	                                                        : names[decoded->shape.form];
	char *at = instruction->text, *end = at + sizeof instruction->text;

	for (unsigned i = 0; i < instruction->len; i++)
		at += snprintf(at, end - at, "%s0x%02x", i ? "," : ".byte ", code[i]);
	if (name)
		snprintf(at, end - at, " # %s", name);
}

bool sift_x86_disassemble(const struct sift_x86 *x86, struct sift_bytes code, uint64_t address,
                          struct sift_x86_instruction *instruction)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	struct sift_x86_decoded decoded;
	const ZydisDecodedInstruction *op = &decoded.op;
	ZyanU64 target = 0;

	if (sift_x86_decode(&x86->decoder, code, &decoded) != SIFT_X86_VALID)
		return false;
	instruction->len = op->length;
	instruction->is_call = op->mnemonic == ZYDIS_MNEMONIC_CALL;
	if (decoded.shape.form != SIFT_X86_OLD) {
		instruction->has_target = decoded.shape.form == SIFT_X86_JMPABS;
		instruction->target = decoded.shape.target;
		spell_bytes(&decoded, code.at, instruction);
		return true;
	}
	sift_x86_operands(&x86->decoder, &decoded, operands);
	instruction->has_target = op->raw.imm[0].is_relative &&
	                          ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(op, operands, address, &target));
	instruction->target = target;
	return ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&x86->formatter, op, operands,
	                                                    op->operand_count_visible, instruction->text,
	                                                    sizeof instruction->text, address, NULL));
}
