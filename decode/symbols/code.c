/* What lies behind a location: its bytes, its ELF files and its source. */
#include "decode/symbols/lines.h"
#include "decode/symbols/pclntab.h"
#include "decode/symbols/relocate.h"
#include "decode/symbols/state.h"

struct sift_elf_view sift_resolver_elf(struct sift_resolver *resolver, const struct sift_location *location)
{
	const struct sift_binary *binary = sift_binary_of(location->dso);
	const struct sift_files *files = binary ? &binary->files : NULL;
	const struct sift_segment *segment;
	uint64_t bias;

	(void)resolver;
	if (!files || !sift_files_layout(files))
		return (struct sift_elf_view){ 0 };
	bias = binary->elf_bias;
	if (!binary->dso.is_kernel) {
		segment = sift_image_segment_holding(sift_files_layout(files), location->offset);
		if (!segment)
			return (struct sift_elf_view){ 0 };
		bias = segment->address - segment->offset;
	}
	return (struct sift_elf_view){ files->code ? files->code->elf : NULL,
		                       files->debug ? files->debug->elf : NULL, location->offset + bias,
		                       files->debug ? files->debug->contents.modified
		                                    : (struct timespec){ 0 } };
}

static struct sift_bytes kcore_code(const struct sift_resolver *resolver,
                                    const struct sift_location *location)
{
	return sift_image_bytes_at(&resolver->kernel.kcore,
	                           sift_kernel_address(sift_binary_of(location->dso), location->offset));
}

struct sift_bytes sift_resolver_code(struct sift_resolver *resolver, const struct sift_location *location)
{
	const struct sift_binary *binary = sift_binary_of(location->dso);
	struct sift_elf_view view = sift_resolver_elf(resolver, location);
	const struct sift_jit_function *function = sift_jit_function_at(location);
	struct sift_bytes code = { 0 };

	if (function && function->body)
		return sift_bytes_from(function->body->code, location->offset - function->start);
	if (binary && binary->dso.is_kernel && !binary->dso.foreign_mode)
		code = kcore_code(resolver, location);
	if (code.len || !binary || !view.elf)
		return code;
	/* A module has no segments, and only its .text is at a known place. */
	if (binary->kind == SIFT_BINARY_MODULE)
		return sift_bytes_from(sift_image_bytes_of(binary->files.code, ".text"), view.address);
	return sift_image_bytes_at(binary->files.code, view.address);
}

static bool is_rewritten(const struct sift_binary *binary)
{
	if (binary->kind == SIFT_BINARY_MODULE)
		return true;
	return binary->kind == SIFT_BINARY_KERNEL && binary->files.code &&
	       sift_image_section(binary->files.code, ".altinstructions").handle;
}

struct sift_bytes sift_resolver_running_code(struct sift_resolver *resolver,
                                             const struct sift_location *location)
{
	if (location->dso && is_rewritten(sift_binary_of(location->dso)))
		return kcore_code(resolver, location);
	return sift_resolver_code(resolver, location);
}

bool sift_dso_jit_load(const struct sift_dso *dso, size_t index, struct sift_jit_load *load)
{
	const struct sift_jit *jit = sift_binary_of(dso)->jit;
	const struct sift_jit_function *function;

	if (!jit || index >= jit->functions.len)
		return false;
	function = jit->functions.at[index];
	*load = (struct sift_jit_load){ function->time, function->start, function->size };
	return true;
}

/* NULL when out of memory. */
static struct sift_lines *lines_of(struct sift_resolver *resolver, struct sift_binary *binary)
{
	if (binary->lines)
		return binary->lines;
	binary->lines = sift_arena_new(&resolver->catalog.arena, *binary->lines);
	if (!binary->lines || !sift_finder_fetch_debug(&resolver->finder, binary))
		return NULL;
	if (binary->files.debug &&
	    !sift_lines_open(binary->lines, binary, &resolver->finder, &resolver->demangler))
		return NULL;
	return binary->lines;
}

struct Dwarf *sift_resolver_lock_debug_frame(struct sift_resolver *resolver,
                                             const struct sift_location *location)
{
	struct sift_binary *binary = sift_binary_of(location->dso);
	const struct sift_image *debug = binary ? binary->files.debug : NULL;
	const struct sift_lines *lines;

	/* If there is no debug file here, a server may have one. */
	if (!binary || (debug && !sift_image_section(debug, ".debug_frame").handle &&
	                !sift_image_section(debug, ".zdebug_frame").handle))
		return NULL;
	lines = lines_of(resolver, binary);
	return lines ? sift_lines_lock(lines) : NULL;
}

void sift_location_unlock_debug_frame(const struct sift_location *location)
{
	sift_lines_unlock(sift_binary_of(location->dso)->lines);
}

/* There is one for each name in a binary, however many units have the function. */
static const struct sift_symbol *inlined_symbol(struct sift_resolver *resolver, struct sift_binary *binary,
                                                const char *name)
{
	const struct sift_interned *key = sift_intern(&resolver->catalog.keys, name, strlen(name));
	struct sift_symbol *symbol = key ? sift_map_get(&binary->lines->inlined, key->id) : NULL;

	if (!key || symbol)
		return symbol;
	symbol = sift_resolver_add_symbol(resolver,
	                                  (struct sift_symbol){ .dso = &binary->dso, .inlined = true },
	                                  sift_text_of(sift_demangle(&resolver->demangler, name)), "");
	return symbol && sift_map_put(&binary->lines->inlined, key->id, symbol) ? symbol : NULL;
}

/* Makes @source the @line in the inlined @function. Returns its caller, to be filled in; NULL when out of
 * memory. */
static struct sift_source *add_call(struct sift_resolver *resolver, struct sift_binary *binary,
                                    struct sift_source *source, const char *function,
                                    struct sift_source_line line)
{
	struct sift_source *caller = sift_arena_new(&resolver->arena, *caller);

	*source = (struct sift_source){ inlined_symbol(resolver, binary, function), line.path, line.number,
		                        caller };
	return source->symbol ? caller : NULL;
}

static bool read_go_source(struct sift_resolver *resolver, const struct sift_location *location,
                           uint64_t address, struct sift_source *source)
{
	struct sift_binary *binary = sift_binary_of(location->dso);
	struct sift_go_function function;
	struct sift_go_line line;

	if (!sift_pclntab_find(binary->go, address, &function))
		return true;
	for (; (line = sift_pclntab_line(binary->go, &function, address)).inlined; address = line.call)
		if (!(source = add_call(resolver, binary, source, line.inlined,
		                        (struct sift_source_line){ line.path, line.number })))
			return false;
	*source = (struct sift_source){ location->symbol, line.path, line.number, NULL };
	return true;
}

/* Fills in @source, which has the location's symbol, and appends a caller for each inlined call. */
static bool read_source(struct sift_resolver *resolver, const struct sift_location *location,
                        struct sift_source *source)
{
	struct sift_binary *binary = sift_binary_of(location->dso);
	struct sift_lines *lines = lines_of(resolver, binary);
	uint64_t text = binary->kind == SIFT_BINARY_MODULE ? SIFT_MODULE_TEXT : 0;
	uint64_t address = text + sift_resolver_elf(resolver, location).address;
	const struct sift_scope *scope;
	struct sift_source_line line;

	if (!lines || !sift_lines_find(lines, address, &line, &scope))
		return false;
	if (!scope && binary->go)
		return read_go_source(resolver, location, address, source);
	for (; scope && scope->function; line = scope->call, scope = scope->outer)
		if (!(source = add_call(resolver, binary, source, scope->function, line)))
			return false;
	*source = (struct sift_source){ location->symbol, line.path, line.number, NULL };
	return true;
}

const struct sift_source *sift_resolver_source(struct sift_resolver *resolver,
                                               const struct sift_location *location)
{
	struct sift_location_entry *entry = sift_resolver_entry(resolver, location);
	struct sift_source *source;

	if (!entry || entry->source)
		return entry ? entry->source : NULL;
	source = sift_arena_new(&resolver->arena, *source);
	if (!source)
		return NULL;
	source->symbol = location->symbol;
	if (entry->function)
		sift_jit_source(sift_binary_of(location->dso)->jit, entry->function, location->offset,
		                source);
	else if (location->dso && !read_source(resolver, location, source))
		return NULL;
	return entry->source = source;
}
