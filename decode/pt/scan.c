#include "decode/pt/scan.h"

#include "decode/x86/x86.h"

/* An instruction may run on into another page, which is read only if it does. */
static enum sift_pt_found decode(const struct sift_pt_code *code, const struct sift_x86_decoder *decoder,
                                 uint64_t address, struct sift_pt_instruction *raw,
                                 struct sift_x86_decoded *decoded)
{
	enum sift_x86_status status = SIFT_X86_CUT;

	for (size_t have = 0; status == SIFT_X86_CUT && have < sizeof raw->bytes;) {
		struct sift_bytes bytes;
		enum sift_pt_found found = sift_pt_code_bytes(code, address + have, &bytes);

		if (found != SIFT_PT_FOUND)
			return found;
		bytes.len = sift_min(bytes.len, sizeof raw->bytes - have);
		memcpy(raw->bytes + have, bytes.at, bytes.len);
		have += bytes.len;
		status = sift_x86_decode(decoder, (struct sift_bytes){ raw->bytes, have }, decoded);
	}
	if (status != SIFT_X86_VALID)
		return SIFT_PT_FOUND_NOTHING;
	raw->len = decoded->op.length;
	return SIFT_PT_FOUND;
}

/* 0 if it is no branch. Those of transactions and hypercalls show in the trace as asynchronous events. */
static uint16_t flags_of(const struct sift_x86_decoded *decoded)
{
	/* JMPABS holds its target, but the trace gives that as for an indirect jump. */
	if (decoded->shape.form == SIFT_X86_JMPABS)
		return SIFT_IP_BRANCH;
	if (decoded->shape.form == SIFT_X86_ERETS || decoded->shape.form == SIFT_X86_ERETU)
		return SIFT_IP_BRANCH | SIFT_IP_RETURN | SIFT_IP_INTERRUPT;
	switch (decoded->op.mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return SIFT_IP_BRANCH;
	case ZYDIS_MNEMONIC_CALL:
		return SIFT_IP_BRANCH | SIFT_IP_CALL;
	case ZYDIS_MNEMONIC_RET:
		return SIFT_IP_BRANCH | SIFT_IP_RETURN;
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
		return SIFT_IP_BRANCH | SIFT_IP_CALL | SIFT_IP_INTERRUPT;
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_UIRET:
		return SIFT_IP_BRANCH | SIFT_IP_RETURN | SIFT_IP_INTERRUPT;
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
		return SIFT_IP_BRANCH | SIFT_IP_CALL | SIFT_IP_SYSCALL;
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_SYSEXIT:
		return SIFT_IP_BRANCH | SIFT_IP_RETURN | SIFT_IP_SYSCALL;
	case ZYDIS_MNEMONIC_VMLAUNCH:
	case ZYDIS_MNEMONIC_VMRESUME:
		return SIFT_IP_BRANCH | SIFT_IP_CALL | SIFT_IP_VM_ENTRY;
	case ZYDIS_MNEMONIC_XBEGIN:
	case ZYDIS_MNEMONIC_XEND:
		return 0;
	default:
		return decoded->op.meta.category == ZYDIS_CATEGORY_COND_BR
		               ? SIFT_IP_BRANCH | SIFT_IP_CONDITIONAL
		               : 0;
	}
}

static enum sift_pt_ending ending_of(const ZydisDecodedInstruction *decoded, uint16_t flags)
{
	bool is_near = decoded->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR;

	if (flags & SIFT_IP_CONDITIONAL)
		return SIFT_PT_END_CONDITIONAL;
	/* A call of the next instruction only fetches its address, and the hardware expects no return. */
	if (decoded->raw.imm[0].is_relative)
		return flags & SIFT_IP_CALL && decoded->raw.imm[0].value.s ? SIFT_PT_END_CALL
		                                                           : SIFT_PT_END_JUMP;
	if (is_near && decoded->mnemonic == ZYDIS_MNEMONIC_CALL)
		return SIFT_PT_END_INDIRECT_CALL;
	return is_near && decoded->mnemonic == ZYDIS_MNEMONIC_RET ? SIFT_PT_END_RETURN : SIFT_PT_END_INDIRECT;
}

enum sift_pt_found sift_pt_scan_block(const struct sift_pt_code *code, uint8_t width,
                                      struct sift_pt_block *block, uint8_t *lengths)
{
	struct sift_pt_branch *last = &block->branch;
	struct sift_x86_decoded decoded;
	struct sift_x86_decoder decoder;

	sift_x86_decoder_init(&decoder, width);
	*last = (struct sift_pt_branch){ .from = block->start };
	while (!last->flags && last->instructions < SIFT_PT_LONGEST_BLOCK) {
		struct sift_pt_instruction raw;
		enum sift_pt_found found = decode(code, &decoder, sift_pt_block_end(block), &raw, &decoded);

		if (found != SIFT_PT_FOUND)
			return last->instructions && found != SIFT_PT_FOUND_NO_MEMORY ? SIFT_PT_FOUND : found;
		last->from += last->len;
		last->len = lengths[last->instructions++] = raw.len;
		last->flags = flags_of(&decoded);
	}
	if (last->flags)
		block->ending = ending_of(&decoded.op, last->flags);
	if (last->flags && decoded.op.raw.imm[0].is_relative)
		last->to = (sift_pt_block_end(block) + decoded.op.raw.imm[0].value.s) &
		           (width == 64 ? UINT64_MAX : UINT32_MAX);
	return SIFT_PT_FOUND;
}

enum sift_pt_found sift_pt_scan_instruction(const struct sift_pt_code *code, uint8_t width, uint64_t address,
                                            struct sift_pt_instruction *instruction)
{
	struct sift_x86_decoded decoded;
	struct sift_x86_decoder decoder;

	sift_x86_decoder_init(&decoder, width);
	return decode(code, &decoder, address, instruction, &decoded);
}
