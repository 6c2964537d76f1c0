#include "decode/symbols/lines.h"

#include <dwarf.h>
#include <limits.h>
#include <stdio.h>

/* Of namespaces, blocks and the like, within one scope. It bounds the recursion on a damaged file. */
#define MOST_DEPTH 200

/* libdw decompresses every section that it knows, and these are a third of the work. */
static void hide_unused_sections(struct sift_image *image)
{
	static const char *const unused[] = { ".debug_loc",     ".debug_loclists", ".debug_macro",
		                              ".debug_macinfo", ".debug_pubnames", ".debug_aranges" };

	for (size_t i = 0; i < SIFT_COUNT(unused); i++) {
		struct sift_section section = sift_image_section(image, unused[i]);

		section.header.sh_type = SHT_NOBITS;
		if (section.header.sh_flags & SHF_COMPRESSED)
			gelf_update_shdr(section.handle, &section.header);
	}
}

static Dwarf *begin(struct sift_image *image)
{
	if (!image)
		return NULL;
	hide_unused_sections(image);
	return dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
}

void sift_lines_open(struct sift_lines *lines, struct sift_image *debug, struct sift_image *shared)
{
	lines->dwarf = begin(debug);
	lines->shared_dwarf = lines->dwarf ? begin(shared) : NULL;
	if (lines->shared_dwarf)
		dwarf_setalt(lines->dwarf, lines->shared_dwarf);
}

void sift_lines_close(struct sift_lines *lines)
{
	if (!lines)
		return;
	dwarf_end(lines->dwarf);
	dwarf_end(lines->shared_dwarf);
	sift_map_free(&lines->paths);
	sift_map_free(&lines->inlined);
	sift_arena_free(&lines->pool.arena);
	sift_arena_free(&lines->arena);
}

static bool add_scope(struct sift_lines *lines, struct sift_scope *outer, Dwarf_Die *die)
{
	struct sift_scope *scope = NULL;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
		/* The linker leaves the code that it discarded at one of these. */
		if (start <= 1)
			continue;
		if (!scope && !(scope = sift_arena_new(&lines->arena, *scope)))
			return false;
		scope->die = *die;
		scope->outer = outer;
		if (!sift_space_put(&lines->pool, outer ? &outer->inner : &lines->units,
		                    (struct sift_range){ start, end, 0, scope }))
			return false;
	}
	return true;
}

/* .debug_aranges would do, but clang does not write it. */
static bool index_units(struct sift_lines *lines)
{
	Dwarf_CU *unit = NULL;
	uint8_t type;
	Dwarf_Die die;

	lines->indexed = true;
	while (lines->dwarf && !dwarf_get_units(lines->dwarf, unit, &unit, NULL, &type, &die, NULL))
		if ((type == DW_UT_compile || type == DW_UT_skeleton) && !add_scope(lines, NULL, &die))
			return false;
	return true;
}

/* Adds the scopes below @parent. Only a thorough search looks in types and functions for more functions. */
static bool add_children(struct sift_lines *lines, struct sift_scope *scope, Dwarf_Die *parent,
                         unsigned depth)
{
	int wanted = scope->outer ? DW_TAG_inlined_subroutine : DW_TAG_subprogram;
	Dwarf_Die die;

	if (depth > MOST_DEPTH || dwarf_child(parent, &die))
		return true;
	do {
		int tag = dwarf_tag(&die);
		bool is_block = tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
		                tag == DW_TAG_catch_block || tag == DW_TAG_namespace || tag == DW_TAG_module;

		if (tag == wanted && !add_scope(lines, scope, &die))
			return false;
		if ((is_block || scope->searched) && !add_children(lines, scope, &die, depth + 1))
			return false;
	} while (!dwarf_siblingof(&die, &die));
	return true;
}

static uint64_t number_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? 0 : value;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool set_path(struct sift_lines *lines, Dwarf_Die *unit, const char *path,
                     struct sift_source_line *line)
{
	const char *folder;

	line->path = !path || path[0] == '/' ? path : sift_map_get(&lines->paths, (uintptr_t)path);
	if (!path || line->path)
		return true;
	folder = text_of(unit, DW_AT_comp_dir);
	line->path =
		folder && folder[0] == '/' ? sift_arena_printf(&lines->arena, "%s/%s", folder, path) : path;
	return line->path && sift_map_put(&lines->paths, (uintptr_t)path, (void *)line->path);
}

static bool describe_call(struct sift_lines *lines, struct sift_scope *scope)
{
	static const unsigned names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	Dwarf_Files *files;
	Dwarf_Die unit;

	for (size_t i = 0; i < SIFT_COUNT(names) && !scope->function; i++)
		scope->function = text_of(&scope->die, names[i]);
	if (!scope->function)
		scope->function = "??";
	scope->call.number = number_of(&scope->die, DW_AT_call_line);
	if (!dwarf_hasattr(&scope->die, DW_AT_call_file) || !dwarf_diecu(&scope->die, &unit, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return true;
	return set_path(lines, &unit,
	                dwarf_filesrc(files, number_of(&scope->die, DW_AT_call_file), NULL, NULL),
	                &scope->call);
}

/* libdw opens the file of a split unit by itself. */
static void note_split_file(struct sift_lines *lines, Dwarf_Die *skeleton)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
	const char *name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute));
	char path[PATH_MAX];

	if (!name)
		name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
	if (name &&
	    snprintf(path, sizeof path, "%s/%s", folder && *name != '/' ? folder : "", name) < PATH_MAX)
		sift_reads_note_path(lines->reads, path);
}

static bool index_scope(struct sift_lines *lines, struct sift_scope *scope)
{
	Dwarf_Die die = scope->die, split;
	uint8_t type;

	scope->indexed = true;
	/* With -gsplit-dwarf, the functions are in a file of their own. */
	if (!scope->outer && !dwarf_cu_info(die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) &&
	    type == DW_UT_skeleton && split.addr) {
		note_split_file(lines, &die);
		die = split;
	}
	if (dwarf_tag(&die) == DW_TAG_inlined_subroutine && !describe_call(lines, scope))
		return false;
	return add_children(lines, scope, &die, 0);
}

static bool find_line(struct sift_lines *lines, Dwarf_Die *unit, uint64_t address,
                      struct sift_source_line *line)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int number;

	if (dwarf_lineno(row, &number))
		return true;
	line->number = number;
	return set_path(lines, unit, dwarf_linesrc(row, NULL, NULL), line);
}

bool sift_lines_find(struct sift_lines *lines, uint64_t address, struct sift_source_line *line,
                     const struct sift_scope **scope)
{
	struct sift_scope *inner;

	*line = (struct sift_source_line){ 0 };
	*scope = NULL;
	if (!lines->indexed && !index_units(lines))
		return false;
	inner = sift_space_target(&lines->units, address);
	if (inner && !find_line(lines, &inner->die, address, line))
		return false;
	for (; inner; inner = sift_space_target(&inner->inner, address)) {
		*scope = inner;
		if (!inner->indexed && !index_scope(lines, inner))
			return false;
		/* Lambdas and nested functions can be anywhere in their unit. */
		if (!inner->outer && !inner->searched && !sift_space_find(&inner->inner, address)) {
			inner->searched = true;
			if (!index_scope(lines, inner))
				return false;
		}
	}
	return true;
}
