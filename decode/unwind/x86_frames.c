#include "decode/unwind/x86_frames.h"

#include "decode/x86.h"

/* Such functions are start-up code and small routines in assembly. */
#define MOST_BYTES 4096
#define MOST_FORKS 64
#define LARGEST_FRAME (1 << 20)

#define NO_REGISTER SIFT_REGISTER_PC

/* Depths are in bytes below the CFA, and 0 if unknown. */
struct frame {
	int32_t sp, fp;
	int32_t slots[16]; /* where each register was pushed */
	uint64_t intact;   /* the registers that still have the caller's values */
};

struct search {
	struct sift_x86 x86;
	struct sift_bytes code;
	uint64_t goal;
	bool visited[MOST_BYTES];
};

static unsigned number_of(const ZydisDecodedOperand *operand)
{
	/* Zydis has them in the order of their encodings. */
	static const uint8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	ZydisRegister whole;

	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return NO_REGISTER;
	whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
	return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
	               ? numbers[whole - ZYDIS_REGISTER_RAX]
	               : NO_REGISTER;
}

static int32_t deeper(int32_t depth, int64_t bytes)
{
	return depth && depth + bytes >= 8 && depth + bytes <= LARGEST_FRAME ? (int32_t)(depth + bytes) : 0;
}

static void overwrite(struct frame *frame, unsigned number)
{
	frame->intact &= ~SIFT_REGISTER_BIT(number);
	frame->sp = number == sift_x86_64.sp ? 0 : frame->sp;
	frame->fp = number == sift_x86_64.fp ? 0 : frame->fp;
}

static void pop(struct frame *frame, unsigned number)
{
	overwrite(frame, number);
	if (number != NO_REGISTER && frame->sp && frame->slots[number] == frame->sp) {
		frame->slots[number] = 0;
		frame->intact |= SIFT_REGISTER_BIT(number);
	}
	frame->sp = deeper(frame->sp, -8);
}

static void execute(struct frame *frame, const ZydisDecodedInstruction *op,
                    const ZydisDecodedOperand *operands)
{
	unsigned sp = sift_x86_64.sp, fp = sift_x86_64.fp, first = number_of(&operands[0]);
	ZydisMnemonic name = op->operand_width == 64 ? op->mnemonic : ZYDIS_MNEMONIC_INVALID;

	if (name == ZYDIS_MNEMONIC_PUSH) {
		frame->sp = deeper(frame->sp, 8);
		if (frame->intact & SIFT_REGISTER_BIT(first) && !frame->slots[first])
			frame->slots[first] = frame->sp;
	} else if (name == ZYDIS_MNEMONIC_POP) {
		pop(frame, first);
	} else if (name == ZYDIS_MNEMONIC_LEAVE) {
		frame->sp = frame->fp;
		pop(frame, fp);
	} else if (name == ZYDIS_MNEMONIC_MOV && first == fp && number_of(&operands[1]) == sp) {
		overwrite(frame, fp);
		frame->fp = frame->sp;
	} else if ((name == ZYDIS_MNEMONIC_SUB || name == ZYDIS_MNEMONIC_ADD) && first == sp &&
	           operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		frame->sp =
			deeper(frame->sp, operands[1].imm.value.s * (name == ZYDIS_MNEMONIC_SUB ? 1 : -1));
	} else if (name != ZYDIS_MNEMONIC_CALL) {
		for (unsigned i = 0; i < op->operand_count; i++)
			if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
				overwrite(frame, number_of(&operands[i]));
	}
}

/* Follows each path from @at. If one reaches the goal, leaves the frame there in @frame. */
static bool follow(struct search *s, uint64_t at, struct frame *frame, unsigned forks)
{
	while (at < s->code.len && !s->visited[at]) {
		ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
		ZydisDecodedInstruction op;
		struct frame taken = *frame;

		s->visited[at] = true;
		if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&s->x86.decoder, s->code.at + at, s->code.len - at,
		                                         &op, operands)))
			return false;
		if (s->goal - at < op.length)
			return true;
		at += op.length;
		if (op.raw.imm[0].is_relative && op.mnemonic != ZYDIS_MNEMONIC_CALL && forks < MOST_FORKS &&
		    follow(s, at + op.raw.imm[0].value.s, &taken, forks + 1)) {
			*frame = taken;
			return true;
		}
		if (op.mnemonic == ZYDIS_MNEMONIC_JMP || op.mnemonic == ZYDIS_MNEMONIC_RET ||
		    op.mnemonic == ZYDIS_MNEMONIC_UD2 || op.mnemonic == ZYDIS_MNEMONIC_HLT)
			return false;
		execute(frame, &op, operands);
	}
	return false;
}

void sift_rule_by_x86_code(struct sift_bytes code, uint64_t offset, struct sift_rule *rule)
{
	const struct sift_arch *arch = &sift_x86_64;
	struct search search = { .code = { code.at, sift_min(code.len, MOST_BYTES) }, .goal = offset };
	struct frame frame = { .sp = 8, .intact = arch->preserved };

	sift_x86_init(&search.x86, true, false);
	if (!follow(&search, 0, &frame, 0) || (!frame.sp && !frame.fp))
		return;
	rule->kind = SIFT_RULE_CALL;
	rule->cfa_register = frame.fp ? arch->fp : arch->sp;
	rule->cfa_offset = frame.fp ? frame.fp : frame.sp;
	rule->return_address = arch->return_address;
	rule->unchanged = frame.intact;
	for (unsigned number = 0; number < SIFT_COUNT(frame.slots); number++)
		if (frame.slots[number])
			sift_rule_save(rule, number, -frame.slots[number]);
	sift_rule_save(rule, arch->return_address, -8);
}
