#include "decode/unwind/sources.h"

#include <dwarf.h>
#include <stdlib.h>

/* Far more than any compiler writes, and few enough that a frame is always quick. */
#define MOST_OPS 64

struct compiler {
	const struct sift_arch *arch;
	struct sift_intern *parts;
	struct sift_rule *rule;
	struct sift_computed_register computed[SIFT_DWARF_REGISTERS];
	bool out_of_memory;
};

static const void *keep(struct compiler *c, const void *bytes, size_t len)
{
	const struct sift_interned *kept = sift_intern(c->parts, bytes, len);

	c->out_of_memory |= !kept;
	return kept ? kept->bytes : NULL;
}

static struct sift_expression keep_expression(struct compiler *c, const Dwarf_Op *ops, size_t count)
{
	return (struct sift_expression){ keep(c, ops, count * sizeof *ops), count };
}

static bool fits(uint64_t offset)
{
	return (int64_t)offset == (int32_t)offset;
}

static bool compile_cfa(struct compiler *c, Dwarf_Frame *frame)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) || !count || count > MOST_OPS)
		return false;
	if (count == 1 && ops->atom == DW_OP_bregx && ops->number < SIFT_DWARF_REGISTERS &&
	    fits(ops->number2)) {
		c->rule->cfa_register = ops->number;
		c->rule->cfa_offset = (int32_t)ops->number2;
	} else {
		c->rule->cfa_expression = keep_expression(c, ops, count);
	}
	return true;
}

/* Whether @ops are the CFA and perhaps an offset. */
static bool is_near_cfa(const Dwarf_Op *ops, size_t count, int32_t *offset)
{
	*offset = count == 2 ? (int32_t)ops[1].number : 0;
	return count && ops[0].atom == DW_OP_call_frame_cfa &&
	       (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst && fits(ops[1].number)));
}

static void compile_register(struct compiler *c, Dwarf_Frame *frame, unsigned number)
{
	struct sift_rule *rule = c->rule;
	Dwarf_Op room[3], *ops;
	size_t count;
	int32_t offset;
	bool is_value;

	if (dwarf_frame_register(frame, (int)number, room, &ops, &count) || count > MOST_OPS)
		return;
	if (!count) {
		/* libdw calls some preserved registers undefined when the CFI merely leaves them out. */
		if (ops && number == rule->return_address)
			rule->kind = SIFT_RULE_OUTERMOST;
		rule->unchanged |= SIFT_REGISTER_BIT(number) & (c->arch->preserved | c->arch->link);
		return;
	}
	if (is_near_cfa(ops, count, &offset)) {
		sift_rule_save(rule, number, offset);
		return;
	}
	is_value = ops[count - 1].atom == DW_OP_stack_value || ops[count - 1].atom == DW_OP_regx;
	/* That the stack pointer was the CFA goes without saying. */
	if (number == c->arch->sp && is_value && is_near_cfa(ops, count - 1, &offset) && !offset)
		return;
	c->computed[rule->computed_count].expression = keep_expression(c, ops, count);
	c->computed[rule->computed_count].number = number;
	c->computed[rule->computed_count++].in_memory = !is_value;
}

static void compile_frame(struct compiler *c, Dwarf_Frame *frame)
{
	struct sift_rule *rule = c->rule;
	bool is_signal;
	int return_address = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	uint64_t wanted = c->arch->preserved | SIFT_REGISTER_BIT(c->arch->sp);

	if (return_address < 0 || return_address >= SIFT_DWARF_REGISTERS || !compile_cfa(c, frame))
		return;
	rule->kind = is_signal ? SIFT_RULE_SIGNAL : SIFT_RULE_CALL;
	rule->return_address = return_address;
	for (unsigned number = 0; number < SIFT_DWARF_REGISTERS; number++)
		if (is_signal || number == rule->return_address || wanted & SIFT_REGISTER_BIT(number))
			compile_register(c, frame, number);
	if (rule->computed_count)
		rule->computed = keep(c, c->computed, rule->computed_count * sizeof *c->computed);
}

bool sift_cfi_compile(Dwarf_CFI *cfi, uint64_t address, const struct sift_arch *arch,
                      struct sift_intern *parts, struct sift_rule *rule)
{
	struct compiler c = { .arch = arch, .parts = parts, .rule = rule };
	Dwarf_Frame *frame;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame))
		return true;
	compile_frame(&c, frame);
	free(frame);
	return !c.out_of_memory;
}
