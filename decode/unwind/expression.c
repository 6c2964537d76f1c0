#include "decode/unwind/expression.h"

#include <dwarf.h>

/* Failure sticks, as in a cursor. */
struct machine {
	uint64_t values[16];
	size_t depth;
	bool failed;
};

static void push(struct machine *m, uint64_t value)
{
	if (m->depth < SIFT_COUNT(m->values))
		m->values[m->depth++] = value;
	else
		m->failed = true;
}

static uint64_t peek(struct machine *m, uint64_t from_top)
{
	m->failed |= from_top >= m->depth;
	return m->failed ? 0 : m->values[m->depth - 1 - from_top];
}

static uint64_t pop(struct machine *m)
{
	uint64_t value = peek(m, 0);

	m->depth -= !m->failed;
	return value;
}

static void push_register(struct machine *m, const struct sift_thread_state *state, uint64_t number,
                          uint64_t offset)
{
	uint64_t value = 0;

	m->failed |= number >= SIFT_DWARF_REGISTERS || !sift_state_get(state, number, &value);
	push(m, value + offset);
}

static uint64_t combine(struct machine *m, uint8_t atom, uint64_t a, uint64_t b)
{
	/* clang-format off */
	switch (atom) {
	case DW_OP_plus:  return a + b;
	case DW_OP_minus: return a - b;
	case DW_OP_mul:   return a * b;
	case DW_OP_and:   return a & b;
	case DW_OP_or:    return a | b;
	case DW_OP_xor:   return a ^ b;
	case DW_OP_shl:   return b < 64 ? a << b : 0;
	case DW_OP_shr:   return b < 64 ? a >> b : 0;
	case DW_OP_shra:  return (int64_t)a >> sift_min(b, 63);
	case DW_OP_eq:    return a == b;
	case DW_OP_ne:    return a != b;
	case DW_OP_lt:    return (int64_t)a < (int64_t)b;
	case DW_OP_le:    return (int64_t)a <= (int64_t)b;
	case DW_OP_gt:    return (int64_t)a > (int64_t)b;
	case DW_OP_ge:    return (int64_t)a >= (int64_t)b;
	default:          m->failed = true; return 0;
	}
	/* clang-format on */
}

static void execute(struct machine *m, const Dwarf_Op *op, const struct sift_thread_state *state,
                    const uint64_t *cfa)
{
	uint64_t a = 0, b;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(m, op->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(m, op->number);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(m, state, op->atom - DW_OP_breg0, op->number);
		break;
	case DW_OP_bregx:
	case DW_OP_regx:
		push_register(m, state, op->number, op->atom == DW_OP_bregx ? op->number2 : 0);
		break;
	case DW_OP_call_frame_cfa:
		m->failed |= !cfa;
		push(m, cfa ? *cfa : 0);
		break;
	case DW_OP_deref:
		b = pop(m);
		m->failed |= !sift_state_load(state, b, &a);
		push(m, a);
		break;
	case DW_OP_plus_uconst:
		push(m, pop(m) + op->number);
		break;
	case DW_OP_neg:
	case DW_OP_not:
		push(m, ~pop(m) + (op->atom == DW_OP_neg));
		break;
	case DW_OP_dup:
	case DW_OP_over:
	case DW_OP_pick:
		push(m, peek(m, op->atom == DW_OP_pick ? op->number : op->atom == DW_OP_over));
		break;
	case DW_OP_drop:
		pop(m);
		break;
	case DW_OP_swap:
		b = pop(m);
		a = pop(m);
		push(m, b);
		push(m, a);
		break;
	case DW_OP_nop:
	case DW_OP_stack_value:
		break;
	default:
		b = pop(m);
		a = pop(m);
		push(m, combine(m, op->atom, a, b));
	}
}

bool sift_expression_evaluate(struct sift_expression expression, const struct sift_thread_state *state,
                              const uint64_t *cfa, uint64_t *result)
{
	struct machine m = { 0 };

	for (size_t i = 0; i < expression.count && !m.failed; i++)
		execute(&m, &expression.ops[i], state, cfa);
	*result = pop(&m);
	return !m.failed;
}
