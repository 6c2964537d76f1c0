#include "decode/analyses/annotation_listing.h"

#include <gelf.h>
#include <stdlib.h>

#include "decode/symbols/binary.h"
#include "decode/x86/x86.h"

/* No other processor has shorter instructions, so steps of this size meet every line. */
#define LEAST_INSTRUCTION 2

struct walk {
	struct sift_listing *listing;
	const struct sift_location *start;
	struct sift_bytes code; /* from there on */
	uint64_t address;       /* likewise */
	struct sift_x86 x86;
};

/* The helpers give false when out of memory. */

/* JIT code and a copy of the kernel's memory have no ELF file to ask. */
static unsigned machine_of(const struct sift_listing *listing, struct sift_elf_view view)
{
	struct sift_text arch = sift_header_text(sift_resolver_header(listing->resolver), SIFT_FEATURE_ARCH);
	GElf_Ehdr header;

	if (gelf_getehdr(view.elf ? view.elf : view.debug_elf, &header))
		return header.e_machine;
	if (sift_text_is(arch, "x86_64"))
		return EM_X86_64;
	return sift_text_is(arch, "i686") || sift_text_is(arch, "i386") ? EM_386 : EM_NONE;
}

static bool name_target(struct walk *walk, struct sift_listed_instruction *listed,
                        const struct sift_x86_instruction *decoded)
{
	const struct sift_location *target;

	/* A module's calls are not yet relocated, and so seem to lead to the next instruction. */
	if (sift_binary_of(walk->start->dso)->kind == SIFT_BINARY_MODULE &&
	    decoded->target == listed->address + decoded->len)
		return true;
	target = sift_resolver_step(walk->listing->resolver, walk->start,
	                            (int64_t)(decoded->target - walk->address));
	if (target && target->symbol) {
		listed->target = target->symbol;
		listed->target_offset = target->offset - target->symbol->start;
	}
	return target;
}

/* Takes the instruction that lies within *@len bytes, and leaves its length there. */
static bool disassemble(struct walk *walk, struct sift_listed_instruction *listed, uint64_t *len)
{
	struct sift_arena *arena = &walk->listing->arena;
	struct sift_bytes code = { walk->code.at + listed->offset, *len };
	struct sift_x86_instruction decoded;

	if (!sift_x86_disassemble(&walk->x86, code, listed->address, &decoded)) {
		*len = 1;
		return (listed->text = sift_arena_printf(arena, ".byte 0x%02x", *code.at));
	}
	*len = decoded.len;
	listed->is_call = decoded.is_call;
	listed->text = sift_arena_text(arena, sift_text_of(decoded.text));
	return listed->text && (!decoded.has_target || name_target(walk, listed, &decoded));
}

static int compare_lines(const void *left, const void *right)
{
	const struct sift_listed_line *a = left, *b = right;
	int order = a->path && b->path ? strcmp(a->path, b->path) : !a->path - !b->path;

	return order ? order : sift_compare(a->line, b->line);
}

static bool add_line(struct sift_listing *listing, const struct sift_listed_instruction *listed)
{
	const struct sift_source *source = listed->source;
	struct sift_listed_line line = { source->path, source->path ? source->line : 0, listed->tally };

	return (!line.path && !line.tally.samples) || sift_vec_push(&listing->lines, line);
}

static void merge_lines(struct sift_listing *listing)
{
	size_t kept = 0;

	sift_vec_sort(&listing->lines, compare_lines);
	sift_vec_each(line, &listing->lines)
		if (kept && !compare_lines(line, &listing->lines.at[kept - 1]))
			sift_weight_add(&listing->lines.at[kept - 1].tally, line->tally);
		else
			listing->lines.at[kept++] = *line;
	listing->lines.len = kept;
}

static int compare_heat(const void *left, const void *right)
{
	const struct sift_listed_line *a = *(const struct sift_listed_line *const *)left,
				      *b = *(const struct sift_listed_line *const *)right;
	int order = sift_compare(b->tally.period, a->tally.period);

	order = order ? order : sift_compare(b->tally.samples, a->tally.samples);
	return order ? order : sift_compare(a, b);
}

static bool rank_lines(struct sift_listing *listing)
{
	listing->hottest_lines.len = 0;
	sift_vec_each(line, &listing->lines)
		if (!sift_vec_push(&listing->hottest_lines, line))
			return false;
	sift_vec_sort(&listing->hottest_lines, compare_heat);
	return true;
}

static int compare_offset(const void *offset, const void *listed)
{
	return sift_compare(*(const uint64_t *)offset,
	                    ((const struct sift_listed_instruction *)listed)->offset);
}

static void count_jumps(struct sift_listing *listing)
{
	sift_vec_each(at, &listing->instructions) {
		struct sift_listed_instruction *target;

		if (at->target != listing->function->symbol || at->is_call)
			continue;
		target = bsearch(&at->target_offset, listing->instructions.at, listing->instructions.len,
		                 sizeof *at, compare_offset);
		if (target)
			target->jumps++;
	}
}

/* A sample shows where an instruction starts, so no step skips one, even if data misled the decoder. */
static bool list(struct walk *walk, uint64_t size)
{
	struct sift_listing *listing = walk->listing;
	struct sift_hot_spot **spot = listing->function->spots.at,
			     **end = spot + listing->function->spots.len;

	for (uint64_t offset = 0, len; offset < size; offset += len) {
		const struct sift_location *location =
			sift_resolver_step(listing->resolver, walk->start, (int64_t)offset);
		struct sift_listed_instruction listed = { .address = walk->address + offset,
			                                  .offset = offset };

		if (!location || !(listed.source = sift_resolver_source(listing->resolver, location)))
			return false;
		for (; spot < end && (*spot)->location->offset == location->offset; spot++) {
			sift_weight_add(&listed.tally, (*spot)->tally);
			if ((*spot)->block.runs)
				listed.block = &(*spot)->block;
		}
		len = spot < end ? (*spot)->location->offset - location->offset : size - offset;
		if (listing->disassembled && !disassemble(walk, &listed, &len))
			return false;
		if (!listing->disassembled && offset < walk->code.len)
			len = sift_min(len, LEAST_INSTRUCTION);
		if (!add_line(listing, &listed) ||
		    ((listing->disassembled || listed.tally.samples || listed.block) &&
		     !sift_vec_push(&listing->instructions, listed)))
			return false;
	}
	count_jumps(listing);
	merge_lines(listing);
	return rank_lines(listing);
}

int sift_listing_make(struct sift_listing *listing, const struct sift_annotated *function,
                      struct sift_error *err)
{
	const struct sift_symbol *symbol = function->symbol;
	const struct sift_location *last = function->spots.at[function->spots.len - 1]->location;
	uint64_t sampled = last->offset - symbol->start + 1;
	struct walk walk = { .listing = listing };
	struct sift_elf_view view;
	unsigned machine;

	walk.start = sift_resolver_step(listing->resolver, last, (int64_t)(symbol->start - last->offset));
	if (!walk.start)
		return sift_no_memory(err);
	view = sift_resolver_elf(listing->resolver, walk.start);
	walk.code = sift_resolver_code(listing->resolver, walk.start);
	walk.address = view.elf || view.debug_elf ? view.address : walk.start->offset;
	machine = machine_of(listing, view);
	/* With debug information alone there are still lines to show. */
	if (walk.code.len < sampled && !view.debug_elf)
		return 0;
	listing->function = function;
	listing->counters = sift_branch_counters_of(sift_resolver_header(listing->resolver), function->attr);
	listing->disassembled =
		SIFT_HAS_ZYDIS && walk.code.len >= sampled && (machine == EM_X86_64 || machine == EM_386);
	listing->instructions.len = listing->lines.len = 0;
	sift_arena_reset(&listing->arena);
	sift_x86_init(&walk.x86, machine == EM_X86_64, listing->intel_syntax);
	return list(&walk, sift_max(sampled, sift_min(symbol->end - symbol->start, walk.code.len)))
	               ? 1
	               : sift_no_memory(err);
}

void sift_listing_free(struct sift_listing *listing)
{
	sift_vec_free(&listing->instructions);
	sift_vec_free(&listing->lines);
	sift_vec_free(&listing->hottest_lines);
	sift_arena_free(&listing->arena);
}
