#include "decode/unwind/frame_pointers.h"

#include "decode/symbols/binary.h"
#include "decode/unwind/sources.h"
#include "decode/unwind/stack.h"
#include "reader/header/command_line.h"

/* It looks at each of this many stacks, then at every second of as many more, and so on. */
#define ROUND 256
#define FEWEST_CHAINS 20
/* A return address, and one register: all that is pushed before a frame pointer is set. */
#define PROLOGUE_BYTES 16

static bool follows_frame_pointers(const struct sift_attr *attr)
{
	return (attr->sample_type & SIFT_SAMPLE_CALLCHAIN || attr->is_off_cpu) &&
	       !sift_attr_has_stack_dumps(attr) && !sift_attr_has_lbr_stacks(attr);
}

/*
 * Sets *@size to that of the function's frame if it is on x86-64, in a program, and found by the stack
 * pointer; or else to 0. Libraries do not count, since those of most systems lack frame pointers whatever
 * their user does.
 */
static bool measure_frame(struct sift_chain_check *check, struct sift_resolver *resolver,
                          const struct sift_location *location, int32_t *size)
{
	const struct sift_binary *binary = sift_binary_of(location->dso);
	struct sift_elf_view view = sift_resolver_elf(resolver, location);
	struct sift_rule rule = { 0 };

	*size = 0;
	if (!binary->is_program || !view.elf || binary->files.code->header.e_machine != EM_X86_64)
		return true;
	if (check->elf != view.elf) {
		dwarf_cfi_end(check->cfi);
		check->cfi = dwarf_getcfi_elf(view.elf);
		check->elf = view.elf;
	}
	if (!sift_cfi_compile(check->cfi, view.address, &sift_x86_64, &check->rule_parts, &rule))
		return false;
	if (rule.kind == SIFT_RULE_CALL && rule.cfa_register == sift_x86_64.sp)
		*size = rule.cfa_offset;
	return true;
}

/* A static program has the C library's code that calls main() and the threads' functions. */
static bool may_be_start_up(const struct sift_symbol *symbol)
{
	return !symbol || !strncmp(symbol->name, "__libc_start", strlen("__libc_start")) ||
	       !strcmp(symbol->name, "start_thread");
}

/*
 * Sets *@culprit to the frame at which a chain loses its callers at once, or to NULL. A chain that breaks
 * further out has told what matters most, and a leaf that needs no stack may do without a frame in any build.
 */
static bool find_break(struct sift_chain_check *check, const struct sift_stack *stack, size_t leaf,
                       const struct sift_location **culprit)
{
	const struct sift_location *first = stack->frames.at[leaf].location, *second;
	int32_t size;

	*culprit = first;
	if (leaf + 1 == stack->frames.len ||
	    !sift_location_is_code(second = stack->frames.at[leaf + 1].location))
		return true;
	if (!measure_frame(check, stack->resolver, first, &size))
		return false;
	if (size > PROLOGUE_BYTES)
		return true;
	if (!measure_frame(check, stack->resolver, second, &size))
		return false;
	*culprit = size && !may_be_start_up(second->symbol) ? second : NULL;
	return true;
}

bool sift_chain_check_add(struct sift_chain_check *check, const struct sift_stack *stack,
                          const struct sift_hit *hit)
{
	const struct sift_location *culprit;
	uint64_t weight = 1 + check->stacks / ROUND;
	size_t leaf = 0;

	check->stacks += weight;
	check->skip = weight - 1;
	while (leaf < stack->frames.len && sift_location_in_kernel(stack->frames.at[leaf].location))
		leaf++;
	if (!follows_frame_pointers(hit->attr) || sift_mode_is_foreign(hit->cpumode) ||
	    leaf == stack->frames.len || !sift_location_is_code(stack->frames.at[leaf].location))
		return true;
	check->chains += weight;
	if (stack->cut_short && leaf + 1 == stack->frames.len)
		return true;
	if (!find_break(check, stack, leaf, &culprit))
		return false;
	if (!culprit)
		return true;
	if (!sift_vec_extend(&check->by_dso, culprit->dso->index + (size_t)1))
		return false;
	check->by_dso.at[culprit->dso->index].dso = culprit->dso;
	check->by_dso.at[culprit->dso->index].count += weight;
	check->broken += weight;
	check->has_off_cpu |= hit->attr->is_off_cpu;
	return true;
}

const struct sift_dso *sift_chain_check_culprit(const struct sift_chain_check *check,
                                                const struct sift_header *header)
{
	struct sift_broken_chains worst = { 0 };

	if (check->chains < FEWEST_CHAINS || check->broken <= check->chains / 2 ||
	    sift_recorded_derived_chains(header))
		return NULL;
	sift_vec_each(each, &check->by_dso)
		if (each->count > worst.count)
			worst = *each;
	return worst.dso;
}

void sift_chain_check_free(struct sift_chain_check *check)
{
	dwarf_cfi_end(check->cfi);
	sift_intern_free(&check->rule_parts);
	sift_vec_free(&check->by_dso);
	*check = (struct sift_chain_check){ 0 };
}
