#include "decode/symbols/lines.h"

#include <dwarf.h>

#include "decode/symbols/relocate.h"

/* Of namespaces, blocks and the like, within one scope. It bounds the recursion on a damaged file. */
#define MOST_DEPTH 200
/* About what libdw keeps of a row of the line table, which is most of what it keeps. */
#define ROW_BYTES 48

/* What the scopes of one unit share. */
struct sift_line_unit {
	Dwarf_Die root; /* in the binary itself */
	Dwarf_Files *files;
	Dwarf_Lines *rows; /* in order of address */
	size_t row_count;
	struct sift_split_dwarf *split; /* NULL unless its functions are in another file */
	struct sift_scope half;         /* and then their scope, once that file has been found */
	struct sift_line_unit *earlier;
};

/* It must not move. */
struct sift_scope_tree {
	struct sift_stocked stocked;
	struct sift_dwarf own, shared; /* the latter is dwz's file */
	bool is_damaged;
	bool indexed;
	bool failed; /* it ran out of memory, and may be half made; this sticks */
	struct sift_inlined_names names;
	struct sift_space units;
	struct sift_line_unit *opened; /* the last of a list */
	struct sift_space_pool pool;
	struct sift_map paths; /* made absolute, by the address of libdw's own */
	struct sift_arena arena;
};

static void free_tree(void *item)
{
	struct sift_scope_tree *tree = item;

	for (struct sift_line_unit *unit = tree->opened; unit; unit = unit->earlier)
		if (unit->split)
			sift_dwarf_close(&unit->split->dwarf);
	sift_dwarf_close(&tree->own);
	sift_dwarf_close(&tree->shared);
	sift_inlined_names_free(&tree->names);
	sift_map_free(&tree->paths);
	sift_arena_free(&tree->pool.arena);
	sift_arena_free(&tree->arena);
}

static bool open_dwarf(struct sift_scope_tree *tree, struct sift_dwarf *dwarf, struct sift_image *image)
{
	if (!sift_image_hold(image, &tree->stocked.needs) ||
	    !sift_debug_sections_read(&dwarf->sections, image, SIFT_HALF_LINKED))
		return false;
	sift_dwarf_open(dwarf, image);
	tree->is_damaged |= dwarf->sections.damaged;
	return true;
}

static bool open_tree(struct sift_scope_tree *tree, const struct sift_binary *binary,
                      struct sift_image *shared)
{
	int rc = binary->kind == SIFT_BINARY_MODULE ? sift_relocate_dwarf(binary->files.debug) : 1;

	if (rc <= 0) {
		tree->is_damaged = true;
		return !rc;
	}
	if (!open_dwarf(tree, &tree->own, binary->files.debug) ||
	    (shared && !open_dwarf(tree, &tree->shared, shared)))
		return false;
	if (tree->own.handle && tree->shared.handle)
		dwarf_setalt(tree->own.handle, tree->shared.handle);
	return true;
}

bool sift_lines_open(struct sift_lines *lines, struct sift_binary *binary, struct sift_finder *finder,
                     struct sift_demangler *demangler)
{
	struct sift_image *debug = binary->files.debug, *shared;
	struct sift_scope_tree *tree;
	uint64_t key;
	bool ok;

	if (!sift_finder_shared_debug(finder, binary, &shared))
		return false;
	key = sift_stock_key("DWARF", sift_image_key(debug), sift_image_key(shared), binary->kind);
	if (!(tree = sift_finder_take(finder, key, sizeof *tree, free_tree)))
		return false;
	if (!tree->stocked.is_loaded)
		tree->failed = !open_tree(tree, binary, shared);
	tree->stocked.is_loaded = true;
	ok = !tree->failed;
	sift_stocked_unlock(&tree->stocked);
	*lines = (struct sift_lines){ tree, binary, demangler,
		                      .splits = { .finder = finder, .binary = binary } };
	if (tree->is_damaged)
		binary->dwarf_lack = SIFT_LACK_DWARF;
	if (!shared && sift_image_has(debug, ".gnu_debugaltlink"))
		binary->dwarf_lack = SIFT_LACK_DWZ;
	return ok;
}

void sift_lines_close(struct sift_lines *lines)
{
	if (!lines)
		return;
	sift_map_free(&lines->halves);
	sift_map_free(&lines->inlined);
}

Dwarf *sift_lines_lock(const struct sift_lines *lines)
{
	if (!lines->tree || !lines->tree->own.handle)
		return NULL;
	sift_stocked_lock(&lines->tree->stocked);
	return lines->tree->own.handle;
}

void sift_lines_unlock(const struct sift_lines *lines)
{
	sift_stocked_unlock(&lines->tree->stocked);
}

static ptrdiff_t next_range(const struct sift_scope *outer, Dwarf_Die *die, ptrdiff_t next, Dwarf_Addr *base,
                            Dwarf_Addr *start, Dwarf_Addr *end)
{
	if (outer && outer->is_split)
		return sift_split_dwarf_ranges(outer->unit->split, die, next, base, start, end);
	return dwarf_ranges(die, next, base, start, end);
}

static bool add_scope(struct sift_scope_tree *tree, struct sift_scope *outer, Dwarf_Die *die)
{
	struct sift_scope *scope = NULL;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = next_range(outer, die, next, &base, &start, &end)) > 0;) {
		/* The linker leaves the code that it discarded at one of these. */
		if (start <= 1)
			continue;
		if (!scope && !(scope = sift_arena_new(&tree->arena, *scope)))
			return false;
		scope->die = *die;
		scope->outer = outer;
		scope->unit = outer ? outer->unit : NULL;
		scope->is_split = outer && outer->is_split;
		if (!sift_space_put(&tree->pool, outer ? &outer->inner : &tree->units,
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
static bool index_units(struct sift_scope_tree *tree)
{
	Dwarf_CU *unit = NULL;
	uint8_t type;
	Dwarf_Die die;

	tree->indexed = true;
	while (!dwarf_get_units(tree->own.handle, unit, &unit, NULL, &type, &die, NULL))
		if ((type == DW_UT_compile || is_skeleton(&die)) && !add_scope(tree, NULL, &die))
			return false;
	return true;
}

/* Adds the scopes below @parent. */
static bool add_children(struct sift_scope_tree *tree, struct sift_scope *scope, Dwarf_Die *parent,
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

		if (tag == wanted && !add_scope(tree, scope, &die))
			return false;
		if ((is_block || scope->is_thorough) && !add_children(tree, scope, &die, depth + 1))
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

static bool set_path(struct sift_scope_tree *tree, Dwarf_Die *unit, const char *path,
                     struct sift_source_line *line)
{
	Dwarf_Attribute attribute;
	const char *folder;

	line->path = !path || path[0] == '/' ? path : sift_map_get(&tree->paths, (uintptr_t)path);
	if (!path || line->path)
		return true;
	folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	line->path =
		folder && folder[0] == '/' ? sift_arena_printf(&tree->arena, "%s/%s", folder, path) : path;
	return line->path && sift_map_put(&tree->paths, (uintptr_t)path, (void *)line->path);
}

static bool describe_call(struct sift_scope_tree *tree, struct sift_scope *scope)
{
	struct sift_line_unit *unit = scope->unit;

	scope->function = sift_inlined_name(&tree->names, &scope->die);
	scope->call.number = number_of(&scope->die, DW_AT_call_line);
	if (!scope->function || !dwarf_hasattr(&scope->die, DW_AT_call_file))
		return scope->function;
	return set_path(tree, &unit->root,
	                dwarf_filesrc(unit->files, number_of(&scope->die, DW_AT_call_file), NULL, NULL),
	                &scope->call);
}

static void read_rows(struct sift_scope_tree *tree, struct sift_line_unit *unit)
{
	Dwarf_CU *from = NULL;
	Dwarf_Off next;

	if (!dwarf_getsrclines(&unit->root, &unit->rows, &unit->row_count) &&
	    !dwarf_getsrcfiles(&unit->root, &unit->files, NULL))
		return;
	/* libdw takes a DWARF 4 skeleton with children (-fsplit-dwarf-inlining) for the half that has no
	 * lines. */
	if (!is_skeleton(&unit->root) || !dwarf_hasattr(&unit->root, DW_AT_stmt_list) ||
	    dwarf_next_lines(tree->own.handle, number_of(&unit->root, DW_AT_stmt_list), &next, &from,
	                     &unit->files, NULL, &unit->rows, &unit->row_count))
		unit->row_count = 0;
}

static bool open_unit(struct sift_scope_tree *tree, struct sift_scope *scope)
{
	struct sift_line_unit *unit = sift_arena_new(&tree->arena, *unit);

	if (!unit)
		return false;
	*unit = (struct sift_line_unit){ .root = scope->die, .earlier = tree->opened };
	scope->unit = tree->opened = unit;
	read_rows(tree, unit);
	tree->stocked.bytes += unit->row_count * ROW_BYTES;
	return !is_skeleton(&unit->root) || (unit->split = sift_arena_new(&tree->arena, *unit->split));
}

static bool index_scope(struct sift_scope_tree *tree, struct sift_scope *scope)
{
	scope->indexed = true;
	if (dwarf_tag(&scope->die) == DW_TAG_inlined_subroutine && !describe_call(tree, scope))
		return false;
	return add_children(tree, scope, &scope->die, 0);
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

static bool find_line(struct sift_scope_tree *tree, struct sift_line_unit *unit, uint64_t address,
                      struct sift_source_line *line)
{
	Dwarf_Line *row = row_at(unit, address);
	bool is_end;
	int number;

	if (dwarf_lineendsequence(row, &is_end) || is_end || dwarf_lineno(row, &number))
		return true;
	line->number = number;
	return set_path(tree, &unit->root, dwarf_linesrc(row, NULL, NULL), line);
}

/* Each resolver looks for the other half itself, since only some may have it. NULL when out of memory. */
static struct sift_scope *other_half(struct sift_lines *lines, struct sift_scope *skeleton)
{
	struct sift_scope *half = sift_map_get(&lines->halves, (uintptr_t)skeleton);
	struct sift_scope_tree *tree = lines->tree;
	struct sift_line_unit *unit = skeleton->unit;
	int rc;

	if (half)
		return half;
	rc = sift_split_dwarf_open(unit->split, &lines->splits, &tree->own.sections, &unit->root,
	                           &tree->stocked.needs);
	if (rc > 0 && !unit->half.unit)
		unit->half = (struct sift_scope){ unit->split->root, .unit = unit, .is_split = true };
	/* A skeleton with children has the inlined calls too. */
	if (!rc && !dwarf_haschildren(&unit->root))
		lines->binary->dwarf_lack = SIFT_LACK_SPLIT_DWARF;
	half = rc > 0 ? &unit->half : skeleton;
	return rc >= 0 && sift_map_put(&lines->halves, (uintptr_t)skeleton, half) ? half : NULL;
}

/* The scope that has a unit's functions, and that at @address among them. NULL when out of memory. */
static struct sift_scope *enter_unit(struct sift_lines *lines, struct sift_scope *scope, uint64_t address)
{
	struct sift_scope_tree *tree = lines->tree;

	if (!scope->unit && !open_unit(tree, scope))
		return NULL;
	if (scope->unit->split && !(scope = other_half(lines, scope)))
		return NULL;
	if (!scope->indexed && !index_scope(tree, scope))
		return NULL;
	if (sift_space_find(&scope->inner, address))
		return scope;
	/* Lambdas and nested functions can be anywhere in their unit. */
	if (!scope->thorough && (scope->thorough = sift_arena_new(&tree->arena, *scope)))
		*scope->thorough = (struct sift_scope){ scope->die, .unit = scope->unit, .is_thorough = true,
			                                .is_split = scope->is_split };
	return scope->thorough;
}

static bool find_scope(struct sift_lines *lines, uint64_t address, const struct sift_scope **scope)
{
	struct sift_scope_tree *tree = lines->tree;
	struct sift_scope *inner;

	if (!tree->indexed && !index_units(tree))
		return false;
	inner = sift_space_target(&tree->units, address);
	if (inner && !(inner = enter_unit(lines, inner, address)))
		return false;
	for (; inner; inner = sift_space_target(&inner->inner, address)) {
		*scope = inner;
		if (!inner->indexed && !index_scope(tree, inner))
			return false;
	}
	return true;
}

bool sift_lines_find(struct sift_lines *lines, uint64_t address, struct sift_source_line *line,
                     const struct sift_scope **scope)
{
	struct sift_scope_tree *tree = lines->tree;
	bool ok;

	*line = (struct sift_source_line){ 0 };
	*scope = NULL;
	if (!sift_lines_lock(lines))
		return true;
	tree->names.demangler = lines->demangler;
	ok = !tree->failed && find_scope(lines, address, scope) &&
	     (!*scope || find_line(tree, (*scope)->unit, address, line));
	tree->failed = !ok || lines->demangler->failed;
	sift_lines_unlock(lines);
	return ok;
}
