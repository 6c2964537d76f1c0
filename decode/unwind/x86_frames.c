#include "decode/unwind/x86_frames.h"

#include "decode/x86/x86.h"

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
	struct sift_x86_decoder decoder;
	struct sift_bytes code;
	uint64_t goal;
	bool visited[MOST_BYTES];
};

/* DWARF's number for the register that instructions encode as @encoding. No callee saves r16 to r31. */
static unsigned number_for(unsigned encoding)
{
	static const uint8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

	return encoding < SIFT_COUNT(numbers) ? numbers[encoding] : NO_REGISTER;
}

static unsigned number_of(const ZydisDecodedOperand *operand)
{
	ZydisRegister whole;

	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return NO_REGISTER;
	whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
	/* Zydis has them in the order of their encodings. */
	return whole >= ZYDIS_REGISTER_RAX ? number_for(whole - ZYDIS_REGISTER_RAX) : NO_REGISTER;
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

static void push(struct frame *frame, unsigned number)
{
	frame->sp = deeper(frame->sp, 8);
	if (frame->intact & SIFT_REGISTER_BIT(number) && !frame->slots[number])
		frame->slots[number] = frame->sp;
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
		push(frame, first);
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

/* An instruction of which only the shape is known may write any register that it names. */
static void execute_shape(struct frame *frame, const struct sift_x86_shape *shape)
{
	if (shape->form == SIFT_X86_PUSH2) {
		push(frame, number_for(shape->vvvv));
		push(frame, number_for(shape->rm));
	} else if (shape->form == SIFT_X86_POP2) {
		pop(frame, number_for(shape->vvvv));
		pop(frame, number_for(shape->rm));
	} else {
		overwrite(frame, number_for(shape->reg));
		overwrite(frame, number_for(shape->rm));
		overwrite(frame, number_for(shape->vvvv));
	}
}

static bool ends_path(const struct sift_x86_decoded *decoded)
{
	ZydisMnemonic name = decoded->op.mnemonic;
	enum sift_x86_form form = decoded->shape.form;

	return name == ZYDIS_MNEMONIC_JMP || name == ZYDIS_MNEMONIC_RET || name == ZYDIS_MNEMONIC_UD2 ||
	       name == ZYDIS_MNEMONIC_HLT || form == SIFT_X86_JMPABS || form == SIFT_X86_ERETS ||
	       form == SIFT_X86_ERETU;
}

/* Follows each path from @at. If one reaches the goal, leaves the frame there in @frame. */
static bool follow(struct search *s, uint64_t at, struct frame *frame, unsigned forks)
{
	while (at < s->code.len && !s->visited[at]) {
		ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
		struct sift_x86_decoded decoded;
		const ZydisDecodedInstruction *op = &decoded.op;
		struct frame taken = *frame;

		s->visited[at] = true;
		if (sift_x86_decode(&s->decoder, (struct sift_bytes){ s->code.at + at, s->code.len - at },
		                    &decoded) != SIFT_X86_VALID)
			return false;
		if (s->goal - at < op->length)
			return true;
		at += op->length;
		if (op->raw.imm[0].is_relative && op->mnemonic != ZYDIS_MNEMONIC_CALL && forks < MOST_FORKS &&
		    follow(s, at + op->raw.imm[0].value.s, &taken, forks + 1)) {
			*frame = taken;
			return true;
		}
		if (ends_path(&decoded))
			return false;
		sift_x86_operands(&s->decoder, &decoded, operands);
		if (decoded.shape.form >= SIFT_X86_REGULAR)
			execute_shape(frame, &decoded.shape);
		else
			execute(frame, op, operands);
	}
	return false;
}

void sift_rule_by_x86_code(struct sift_bytes code, uint64_t offset, struct sift_rule *rule)
{
	const struct sift_arch *arch = &sift_x86_64;
	struct search search = { .code = { code.at, sift_min(code.len, MOST_BYTES) }, .goal = offset };
	struct frame frame = { .sp = 8, .intact = arch->preserved };

	sift_x86_decoder_init(&search.decoder, 64);
	if (!follow(&search, 0, &frame, 0) || (!frame.sp && !frame.fp))
		return;
	sift_rule_begin(rule, arch, frame.fp ? arch->fp : arch->sp, frame.fp ? frame.fp : frame.sp);
	rule->unchanged = frame.intact;
	for (unsigned number = 0; number < SIFT_COUNT(frame.slots); number++)
		if (frame.slots[number])
			sift_rule_save(rule, number, -frame.slots[number]);
	sift_rule_save(rule, arch->return_address, -8);
}
