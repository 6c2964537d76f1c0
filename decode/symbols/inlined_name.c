#include "decode/symbols/inlined_name.h"

#include <dwarf.h>

/* Of scopes within scopes, and of references. It bounds the work on a damaged file. */
#define MOST_DEPTH 32
/* Types refer to each other, so a small file can stand for a huge name. Longer parts of one are cut. */
#define LONGEST_PART 16384

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *mangled_name(Dwarf_Die *die)
{
	const char *name = text_of(die, DW_AT_linkage_name);

	return name ? name : text_of(die, DW_AT_MIPS_linkage_name);
}

static bool is_cxx(Dwarf_Die *die)
{
	Dwarf_Die unit;

	switch (dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL))) {
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
		return true;
	default:
		return false;
	}
}

/* A call refers to a definition, and that to a declaration. Only the last stands in its scope. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die next;

	for (unsigned i = 0; i < MOST_DEPTH; i++, die = next)
		if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &next) &&
		    !dwarf_formref_die(dwarf_attr(&die, DW_AT_specification, &attribute), &next))
			break;
	return die;
}

/* Finds the nearest entry around @die that is not a mere block. Entries have no links to their parents. */
static bool find_scope(Dwarf_Die *die, Dwarf_Die *scope)
{
	Dwarf_Die at, next;
	bool found = false;

	if (!dwarf_diecu(die, &at, NULL, NULL))
		return false;
	while (!dwarf_child(&at, &next)) {
		do
			at = next;
		while (at.addr != die->addr && !dwarf_siblingof(&at, &next) && next.addr <= die->addr);
		if (at.addr == die->addr)
			return found;
		if (dwarf_tag(&at) != DW_TAG_lexical_block) {
			*scope = at;
			found = true;
		}
	}
	return false;
}

static bool is_lambda(Dwarf_Die *type)
{
	Dwarf_Die member;

	for (int rc = dwarf_child(type, &member); !rc; rc = dwarf_siblingof(&member, &member)) {
		const char *name = dwarf_diename(&member);

		if (name && !strncmp(name, "operator()", strlen("operator()")))
			return dwarf_hasattr(&member, DW_AT_artificial);
	}
	return false;
}

/* DWARF lacks the numbers that tell lambdas apart in mangled names, so their lines and columns do that. */
static const char *own_name(struct sift_inlined_names *names, Dwarf_Die *die)
{
	const char *name = text_of(die, DW_AT_name);
	int line = 0, column = 0;
	Dwarf_Attribute attribute;
	Dwarf_Die type;

	/* With -fdebug-types-section, a class may be only a reference to a unit of its own. */
	if (!name && dwarf_formref_die(dwarf_attr(die, DW_AT_signature, &attribute), &type))
		name = dwarf_diename(&type);
	if (name)
		return name;
	if (dwarf_tag(die) == DW_TAG_namespace)
		return "(anonymous namespace)";
	if (dwarf_tag(die) == DW_TAG_subprogram)
		return "??";
	dwarf_decl_line(die, &line);
	dwarf_decl_column(die, &column);
	return sift_arena_printf(&names->arena, "{%s@%d:%d}", is_lambda(die) ? "lambda" : "unnamed type",
	                         line, column);
}

/* Any text that is NULL, for lack of memory, makes the result so. */
static const char *join(struct sift_inlined_names *names, const char *left, const char *between,
                        const char *right)
{
	if (!left || !right)
		return NULL;
	return sift_arena_printf(&names->arena, "%.*s%s%.*s", LONGEST_PART, left, between, LONGEST_PART,
	                         right);
}

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

static const char *full_name(struct sift_inlined_names *names, Dwarf_Die *entry, unsigned depth);

static const char *type_name(struct sift_inlined_names *names, Dwarf_Die *die, unsigned depth)
{
	Dwarf_Die type;

	return type_of(die, &type) ? full_name(names, &type, depth + 1) : "void";
}

/* Appends those of @function to @list, but for `this`. */
static const char *add_parameters(struct sift_inlined_names *names, const char *list, Dwarf_Die *function,
                                  unsigned depth)
{
	Dwarf_Die child, type;

	for (int rc = dwarf_child(function, &child); !rc && list; rc = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack && depth < MOST_DEPTH)
			list = add_parameters(names, list, &child, depth + 1);
		if (dwarf_tag(&child) != DW_TAG_formal_parameter || dwarf_hasattr(&child, DW_AT_artificial))
			continue;
		/* A parameter's own const is no part of the function's type. */
		if (!type_of(&child, &type) || dwarf_tag(&type) != DW_TAG_const_type)
			type = child;
		list = join(names, list, *list ? ", " : "", type_name(names, &type, depth));
	}
	return list;
}

/* With -g1 no function has parameters, so an empty list proves nothing. */
static bool find_first_parameter(Dwarf_Die *function, Dwarf_Die *first)
{
	for (int rc = dwarf_child(function, first); !rc; rc = dwarf_siblingof(first, first))
		if (dwarf_tag(first) == DW_TAG_formal_parameter ||
		    dwarf_tag(first) == DW_TAG_GNU_formal_parameter_pack)
			return true;
	return false;
}

static bool is_const_this(Dwarf_Die *parameter)
{
	Dwarf_Die type;

	return dwarf_hasattr(parameter, DW_AT_artificial) && type_of(parameter, &type) &&
	       !dwarf_peel_type(&type, &type) && type_of(&type, &type) &&
	       dwarf_tag(&type) == DW_TAG_const_type;
}

static const char *scoped_name(struct sift_inlined_names *names, Dwarf_Die *die, unsigned depth)
{
	const char *name = own_name(names, die);
	Dwarf_Die scope, first;

	if (find_scope(die, &scope))
		name = join(names, full_name(names, &scope, depth + 1), "::", name);
	else if (dwarf_hasattr(die, DW_AT_external)) /* main(), or extern "C" */
		return name;
	if (dwarf_tag(die) != DW_TAG_subprogram || !find_first_parameter(die, &first))
		return name;
	name = join(names, name, "(", add_parameters(names, "", die, depth));
	return join(names, name, ")", is_const_this(&first) ? " const" : "");
}

/* g++ spells these otherwise in DWARF than in mangled names. */
static const char *base_type_name(const char *name)
{
	static const char *const spellings[][2] = {
		{ "short int", "short" },         { "short unsigned int", "unsigned short" },
		{ "long int", "long" },           { "long unsigned int", "unsigned long" },
		{ "long long int", "long long" }, { "long long unsigned int", "unsigned long long" },
	};

	for (size_t i = 0; name && i < SIFT_COUNT(spellings); i++)
		if (!strcmp(name, spellings[i][0]))
			return spellings[i][1];
	return name;
}

/* As the demangler would write it; but C's inside-out declarators are not imitated: "int(long)*". */
static const char *make_name(struct sift_inlined_names *names, Dwarf_Die *die, unsigned depth)
{
	static const char *const suffixes[] = {
		[DW_TAG_const_type] = " const",       [DW_TAG_volatile_type] = " volatile",
		[DW_TAG_restrict_type] = "",          [DW_TAG_pointer_type] = "*",
		[DW_TAG_ptr_to_member_type] = " ::*", [DW_TAG_array_type] = "[]",
		[DW_TAG_reference_type] = "&",        [DW_TAG_rvalue_reference_type] = "&&",
	};
	unsigned tag = dwarf_tag(die);
	Dwarf_Die type;

	if (tag < SIFT_COUNT(suffixes) && suffixes[tag])
		return join(names, type_name(names, die, depth), "", suffixes[tag]);
	switch (tag) {
	case DW_TAG_base_type:
		return base_type_name(own_name(names, die));
	case DW_TAG_subroutine_type:
		return join(names, type_name(names, die, depth), "(",
		            join(names, add_parameters(names, "", die, depth), "", ")"));
	case DW_TAG_typedef:
		/* In `typedef struct { ... } name`, it is the only name. */
		if (type_of(die, &type) && dwarf_hasattr(&type, DW_AT_decl_line) && !dwarf_diename(&type))
			return scoped_name(names, die, depth);
		return type_name(names, die, depth);
	default:
		return scoped_name(names, die, depth);
	}
}

static const char *full_name(struct sift_inlined_names *names, Dwarf_Die *entry, unsigned depth)
{
	Dwarf_Die die = declaration_of(*entry);
	const char *name = sift_map_get(&names->by_entry, (uintptr_t)die.addr);

	if (name)
		return name;
	if (depth >= MOST_DEPTH)
		return "...";
	if (dwarf_tag(&die) == DW_TAG_subprogram && (name = mangled_name(entry)))
		name = sift_arena_printf(&names->arena, "%s", sift_demangle(names->demangler, name));
	else
		name = make_name(names, &die, depth);
	return name && sift_map_put(&names->by_entry, (uintptr_t)die.addr, (void *)name) ? name : NULL;
}

const char *sift_inlined_name(struct sift_inlined_names *names, Dwarf_Die *call)
{
	const char *name = mangled_name(call);

	if (name)
		return name;
	name = text_of(call, DW_AT_name);
	if (!name)
		return "??";
	return is_cxx(call) ? full_name(names, call, 0) : name;
}

void sift_inlined_names_free(struct sift_inlined_names *names)
{
	sift_map_free(&names->by_entry);
	sift_arena_free(&names->arena);
}
