#include "decode/unwind/rule_cache.h"

#include <gelf.h>

#include "decode/symbols/state.h"
#include "decode/unwind/sources.h"
#include "decode/unwind/x86_frames.h"

/* The dynamic linker starts with a few instructions that have no CFI, and often no symbol. */
#define START_UP_BYTES 64

struct sift_eh_frame {
	Dwarf_CFI *cfi; /* NULL if the binary has none */
	bool opened;
};

/* The helpers give false when out of memory. They leave the rule unknown if they do not apply. */

static bool by_cfi(struct sift_rule_cache *rules, const struct sift_location *location,
                   struct sift_elf_view view, struct sift_rule *rule)
{
	struct sift_eh_frame *eh_frame = sift_vec_slot(&rules->by_dso, location->dso->index);
	Dwarf *dwarf;
	bool ok;

	if (!eh_frame)
		return false;
	if (!eh_frame->opened)
		*eh_frame = (struct sift_eh_frame){ view.elf ? dwarf_getcfi_elf(view.elf) : NULL, true };
	if (!sift_cfi_compile(eh_frame->cfi, view.address, rules->arch, &rules->kept, rule))
		return false;
	if (rule->kind != SIFT_RULE_UNKNOWN)
		return true;
	dwarf = sift_resolver_lock_debug_frame(rules->resolver, location);
	if (!dwarf)
		return true;
	ok = sift_cfi_compile(dwarf_getcfi(dwarf), view.address, rules->arch, &rules->kept, rule);
	sift_location_unlock_debug_frame(location);
	return ok;
}

/* This goes before CFI, since where the stub has any, that leaves out the interrupted function. */
static bool by_sigreturn(struct sift_rule_cache *rules, const struct sift_location *location,
                         struct sift_rule *rule)
{
	/* A return address is looked up a byte early. Else this may be the first or second instruction. */
	for (int distance = 1; distance >= -4 && rule->kind == SIFT_RULE_UNKNOWN; distance--) {
		const struct sift_location *start;

		if ((location->offset + distance) % 4 || (distance < 0 && location->offset % 4))
			continue;
		start = sift_resolver_step(rules->resolver, location, distance);
		if (!start)
			return false;
		sift_rule_for_sigreturn(sift_resolver_code(rules->resolver, start), rule);
	}
	return true;
}

static bool is_start_up_code(const struct sift_location *location, uint64_t past_entry)
{
	const struct sift_symbol *symbol = location->symbol;

	if (!symbol)
		return past_entry < START_UP_BYTES;
	return !strcmp(symbol->name, "_start") || !strcmp(symbol->name, "_dl_start_user");
}

static bool by_symbol(struct sift_rule_cache *rules, const struct sift_location *location,
                      struct sift_rule *rule)
{
	const struct sift_symbol *symbol = location->symbol;
	uint64_t offset = location->offset - symbol->start;
	const struct sift_location *start = sift_resolver_step(rules->resolver, location, -(int64_t)offset);

	if (!start)
		return false;
	if (rules->arch == &sift_x86_64)
		sift_rule_by_x86_code(sift_resolver_code(rules->resolver, start), offset, rule);
	else if (!offset || sift_text_contains(sift_text_of(symbol->name), "@plt"))
		sift_rule_by_link_register(rules->arch, rule);
	return true;
}

static bool by_jit(struct sift_rule_cache *rules, const struct sift_location *location,
                   struct sift_rule *rule)
{
	const struct sift_jit_function *function = sift_jit_function_at(location);

	if (function && !sift_jit_cfi_compile(function, location->offset, rules->arch, &rules->kept, rule))
		return false;
	if (rule->kind == SIFT_RULE_UNKNOWN)
		sift_rule_by_frame_pointer(rules->arch, rule);
	return true;
}

static bool compile(struct sift_rule_cache *rules, const struct sift_location *location,
                    struct sift_rule *rule)
{
	struct sift_elf_view view = sift_resolver_elf(rules->resolver, location);
	GElf_Ehdr header;

	if (location->dso && sift_binary_of(location->dso)->kind == SIFT_BINARY_JIT)
		return by_jit(rules, location, rule);
	if (!location->dso || !gelf_getehdr(view.elf ? view.elf : view.debug_elf, &header) ||
	    header.e_machine != rules->arch->machine)
		return true;
	if (rules->arch == &sift_aarch64 && !by_sigreturn(rules, location, rule))
		return false;
	/* Go's own CFI does not say where a function switches stacks. */
	if (rule->kind == SIFT_RULE_UNKNOWN &&
	    sift_rule_by_go_table(sift_binary_of(location->dso)->go, view.address, rules->arch, rule))
		return true;
	if (rule->kind == SIFT_RULE_UNKNOWN && !by_cfi(rules, location, view, rule))
		return false;
	if (rule->kind == SIFT_RULE_UNKNOWN && is_start_up_code(location, view.address - header.e_entry))
		rule->kind = SIFT_RULE_OUTERMOST;
	return rule->kind != SIFT_RULE_UNKNOWN || !location->symbol || by_symbol(rules, location, rule);
}

SIFT_COLD const struct sift_rule *sift_rule_cache_add(struct sift_rule_cache *rules,
                                                      const struct sift_location *location)
{
	const struct sift_interned *kept;
	struct sift_rule rule;

	memset(&rule, 0, sizeof rule);
	if (!compile(rules, location, &rule) ||
	    !sift_vec_extend(&rules->by_location, location->index + (size_t)1))
		return NULL;
	kept = sift_intern(&rules->kept, &rule,
	                   offsetof(struct sift_rule, saved) + rule.saved_count * sizeof *rule.saved);
	return rules->by_location.at[location->index] = kept ? (const struct sift_rule *)kept->bytes : NULL;
}

void sift_rule_cache_free(struct sift_rule_cache *rules)
{
	sift_vec_each(eh_frame, &rules->by_dso)
		dwarf_cfi_end(eh_frame->cfi);
	sift_vec_free(&rules->by_dso);
	sift_vec_free(&rules->by_location);
	sift_intern_free(&rules->kept);
}
