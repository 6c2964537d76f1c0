#include "decode/symbols/lines.h"

#include <dwarf.h>

#include "decode/symbols/relocate.h"

/* Of namespaces, blocks and the like, within one scope. It bounds the recursion on a damaged file. */
#define MOST_DEPTH 200

/* What the scopes of one unit share. */
struct sift_line_unit {
	Dwarf_Die root; /* in the binary itself */
	Dwarf_Files *files;
	Dwarf_Lines *rows; /* in order of address */
	size_t row_count;
	struct sift_split_dwarf *split; /* NULL unless its functions are in another file */
	struct sift_line_unit *earlier;
};

static bool open_dwarf(struct sift_lines *lines, struct sift_dwarf *dwarf, struct sift_image *image)
{
	if (!sift_debug_sections_read(&dwarf->sections, image, SIFT_HALF_LINKED))
		return false;
	sift_dwarf_open(dwarf, image);
	if (dwarf->sections.damaged)
		lines->binary->dwarf_lack = SIFT_LACK_DWARF;
	return true;
}

bool sift_lines_stand_alone(const struct sift_lines *lines)
{
	return lines->own.handle && !lines->shared.elf && !lines->has_skeletons;
}

void sift_lines_lend(struct sift_lines *lines, struct sift_binary *binary, struct sift_finder *finder,
                     struct sift_demangler *demangler)
{
	lines->binary = binary;
	lines->splits = (struct sift_split_search){ .finder = finder, .binary = binary };
	lines->names.demangler = demangler;
}

bool sift_lines_open(struct sift_lines *lines, struct sift_binary *binary, struct sift_finder *finder,
                     struct sift_demangler *demangler)
{
	struct sift_image *debug = binary->files.debug, *shared;
	int rc = binary->kind == SIFT_BINARY_MODULE ? sift_relocate_dwarf(debug) : 1;

	sift_lines_lend(lines, binary, finder, demangler);
	if (rc <= 0) {
		binary->dwarf_lack = SIFT_LACK_DWARF;
		return !rc;
	}
	if (!sift_finder_shared_debug(finder, binary, &shared) || !open_dwarf(lines, &lines->own, debug) ||
	    (shared && !open_dwarf(lines, &lines->shared, shared)))
		return false;
	if (lines->own.handle && lines->shared.handle)
		dwarf_setalt(lines->own.handle, lines->shared.handle);
	if (!shared && sift_image_has(debug, ".gnu_debugaltlink"))
		binary->dwarf_lack = SIFT_LACK_DWZ;
	return true;
}

void sift_lines_close(struct sift_lines *lines)
{
	if (!lines)
		return;
	for (struct sift_line_unit *unit = lines->opened; unit; unit = unit->earlier)
		if (unit->split)
			sift_dwarf_close(&unit->split->dwarf);
	sift_dwarf_close(&lines->own);
	sift_dwarf_close(&lines->shared);
	sift_inlined_names_free(&lines->names);
	sift_map_free(&lines->paths);
	sift_map_free(&lines->inlined);
	sift_arena_free(&lines->pool.arena);
	sift_arena_free(&lines->arena);
}

static ptrdiff_t next_range(const struct sift_scope *outer, Dwarf_Die *die, ptrdiff_t next, Dwarf_Addr *base,
                            Dwarf_Addr *start, Dwarf_Addr *end)
{
	if (outer && outer->unit->split)
		return sift_split_dwarf_ranges(outer->unit->split, die, next, base, start, end);
	return dwarf_ranges(die, next, base, start, end);
}

static bool add_scope(struct sift_lines *lines, struct sift_scope *outer, Dwarf_Die *die)
{
	struct sift_scope *scope = NULL;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = next_range(outer, die, next, &base, &start, &end)) > 0;) {
		/* The linker leaves the code that it discarded at one of these. */
		if (start <= 1)
			continue;
		if (!scope && !(scope = sift_arena_new(&lines->arena, *scope)))
			return false;
		scope->die = *die;
		scope->outer = outer;
		scope->unit = outer ? outer->unit : NULL;
		if (!sift_space_put(&lines->pool, outer ? &outer->inner : &lines->units,
		                    (struct sift_range){ start, end, 0, scope }))
			return false;
	}
	return true;
}

static bool is_skeleton(Dwarf_Die *root)
{
	return dwarf_hasattr(root, DW_AT_dwo_name) || dwarf_hasattr(root, DW_AT_GNU_dwo_name);
}

/* .debug_aranges would do, but clang does not write it. */
static bool index_units(struct sift_lines *lines)
{
	Dwarf_CU *unit = NULL;
	uint8_t type;
	Dwarf_Die die;

	lines->indexed = true;
	while (lines->own.handle && !dwarf_get_units(lines->own.handle, unit, &unit, NULL, &type, &die, NULL))
		if ((type == DW_UT_compile || is_skeleton(&die)) && !add_scope(lines, NULL, &die))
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

static bool set_path(struct sift_lines *lines, Dwarf_Die *unit, const char *path,
                     struct sift_source_line *line)
{
	Dwarf_Attribute attribute;
	const char *folder;

	line->path = !path || path[0] == '/' ? path : sift_map_get(&lines->paths, (uintptr_t)path);
	if (!path || line->path)
		return true;
	folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	line->path =
		folder && folder[0] == '/' ? sift_arena_printf(&lines->arena, "%s/%s", folder, path) : path;
	return line->path && sift_map_put(&lines->paths, (uintptr_t)path, (void *)line->path);
}

static bool describe_call(struct sift_lines *lines, struct sift_scope *scope)
{
	struct sift_line_unit *unit = scope->unit;

	scope->function = sift_inlined_name(&lines->names, &scope->die);
	scope->call.number = number_of(&scope->die, DW_AT_call_line);
	if (!scope->function || !dwarf_hasattr(&scope->die, DW_AT_call_file))
		return scope->function;
	return set_path(lines, &unit->root,
	                dwarf_filesrc(unit->files, number_of(&scope->die, DW_AT_call_file), NULL, NULL),
	                &scope->call);
}

static void read_rows(struct sift_lines *lines, struct sift_line_unit *unit)
{
	Dwarf_CU *from = NULL;
	Dwarf_Off next;

	if (!dwarf_getsrclines(&unit->root, &unit->rows, &unit->row_count) &&
	    !dwarf_getsrcfiles(&unit->root, &unit->files, NULL))
		return;
	/* libdw takes a DWARF 4 skeleton with children (-fsplit-dwarf-inlining) for the half that has no
	 * lines. */
	if (!is_skeleton(&unit->root) || !dwarf_hasattr(&unit->root, DW_AT_stmt_list) ||
	    dwarf_next_lines(lines->own.handle, number_of(&unit->root, DW_AT_stmt_list), &next, &from,
	                     &unit->files, NULL, &unit->rows, &unit->row_count))
		unit->row_count = 0;
}

static bool open_unit(struct sift_lines *lines, struct sift_scope *scope)
{
	struct sift_line_unit *unit = sift_arena_new(&lines->arena, *unit);
	int rc;

	if (!unit)
		return false;
	*unit = (struct sift_line_unit){ .root = scope->die, .earlier = lines->opened };
	scope->unit = lines->opened = unit;
	read_rows(lines, unit);
	if (!is_skeleton(&unit->root))
		return true;
	lines->has_skeletons = true;
	unit->split = sift_arena_new(&lines->arena, *unit->split);
	if (!unit->split)
		return false;
	rc = sift_split_dwarf_open(unit->split, &lines->splits, &lines->own.sections, &unit->root);
	if (rc > 0) {
		scope->die = unit->split->root;
		return true;
	}
	sift_dwarf_close(&unit->split->dwarf);
	unit->split = NULL;
	/* A skeleton with children has the inlined calls too. */
	if (!dwarf_haschildren(&unit->root))
		lines->binary->dwarf_lack = SIFT_LACK_SPLIT_DWARF;
	return !rc;
}

static bool index_scope(struct sift_lines *lines, struct sift_scope *scope)
{
	scope->indexed = true;
	if (!scope->unit && !open_unit(lines, scope))
		return false;
	if (dwarf_tag(&scope->die) == DW_TAG_inlined_subroutine && !describe_call(lines, scope))
		return false;
	return add_children(lines, scope, &scope->die, 0);
}

/* The last row at or before @address; or NULL. */
static Dwarf_Line *row_at(const struct sift_line_unit *unit, uint64_t address)
{
	size_t low = 0, high = unit->row_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		Dwarf_Addr start = 0;

		dwarf_lineaddr(dwarf_onesrcline(unit->rows, middle), &start);
		if (start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? dwarf_onesrcline(unit->rows, low - 1) : NULL;
}

static bool find_line(struct sift_lines *lines, struct sift_line_unit *unit, uint64_t address,
                      struct sift_source_line *line)
{
	Dwarf_Line *row = row_at(unit, address);
	bool is_end;
	int number;

	if (dwarf_lineendsequence(row, &is_end) || is_end || dwarf_lineno(row, &number))
		return true;
	line->number = number;
	return set_path(lines, &unit->root, dwarf_linesrc(row, NULL, NULL), line);
}

bool sift_lines_find(struct sift_lines *lines, uint64_t address, struct sift_source_line *line,
                     const struct sift_scope **scope)
{
	struct sift_scope *inner;

	*line = (struct sift_source_line){ 0 };
	*scope = NULL;
	if (!lines->indexed && !index_units(lines))
		return false;
	for (inner = sift_space_target(&lines->units, address); inner;
	     inner = sift_space_target(&inner->inner, address)) {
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
	return !*scope || find_line(lines, (*scope)->unit, address, line);
}
