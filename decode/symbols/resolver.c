#include "decode/symbols/resolver.h"

#include "decode/symbols/jit_files.h"
#include "decode/symbols/lines.h"
#include "decode/symbols/recorded.h"
#include "decode/symbols/same_path.h"
#include "decode/symbols/state.h"
#include "decode/symbols/stocked_symbols.h"

/* Marks the version of the kernel's space, so that an empty one differs from a process's. */
#define IN_KERNEL (UINT64_C(1) << 63)

struct sift_resolver *sift_resolver_create(const struct sift_header *header,
                                           const struct sift_symbol_options *options, struct sift_error *err)
{
	struct sift_resolver *resolver = sift_zalloc(1, sizeof *resolver);

	if (!resolver)
		return sift_no_memory_null(err);
	resolver->finder.header = header;
	resolver->finder.options = *options;
	resolver->finder.fetch = sift_remote_fetch;
	resolver->demangler.off = options->mangled;
	if (sift_finder_open(&resolver->finder, err) < 0 ||
	    sift_kernel_open(&resolver->kernel, options, false, err) < 0 ||
	    sift_kernel_open(&resolver->foreign.guest, options, true, err) < 0) {
		sift_resolver_free(resolver);
		return NULL;
	}
	return resolver;
}

const struct sift_header *sift_resolver_header(const struct sift_resolver *resolver)
{
	return resolver->finder.header;
}

void sift_resolver_free(struct sift_resolver *resolver)
{
	if (!resolver)
		return;
	sift_symbols_give_back(&resolver->finder);
	sift_vec_each(binary, &resolver->catalog.binaries) {
		sift_jit_free((*binary)->jit);
		sift_lines_close((*binary)->lines);
	}
	sift_kernel_free(&resolver->foreign.guest);
	sift_remote_free(&resolver->finder.remote);
	sift_demangler_free(&resolver->demangler);
	sift_vec_free(&resolver->symbols);
	sift_map_free(&resolver->unmapped);
	sift_resolver_free_mappings(resolver);
	/* One that located nothing says nothing of what is still of use. */
	if (resolver->finder.options.reading.stock && resolver->location_count)
		sift_stock_end_turn(resolver->finder.options.reading.stock);
	sift_free(resolver);
}

static bool find_jit_file(struct sift_resolver *resolver, struct sift_binary *binary, enum sift_role role,
                          struct sift_contents *contents)
{
	struct sift_containers containers = { 0 };
	bool ok = sift_finder_unpack(&resolver->finder, binary, role, contents) &&
	          (contents->len || sift_jit_file_find(resolver, &containers, binary, role,
	                                               resolver->finder.options.reading, contents));

	sift_containers_free(&containers);
	return ok;
}

static bool load_elf(struct sift_resolver *resolver, struct sift_binary *binary)
{
	return sift_symbols_load_once(&resolver->finder, binary, &resolver->demangler);
}

static bool load_files(struct sift_resolver *resolver, struct sift_binary *binary)
{
	switch (binary->kind) {
	case SIFT_BINARY_FILE:
		return sift_same_path_search(&resolver->finder, binary) &&
		       (binary->same || load_elf(resolver, binary));
	case SIFT_BINARY_VDSO:
		return sift_finder_search(&resolver->finder, binary) && load_elf(resolver, binary);
	case SIFT_BINARY_JIT:
		return (binary->jit = sift_arena_new(&resolver->catalog.arena, *binary->jit)) &&
		       find_jit_file(resolver, binary, SIFT_ROLE_JIT_MAP, &binary->jit->map) &&
		       sift_jit_read_map(binary->jit);
	case SIFT_BINARY_KERNEL:
	case SIFT_BINARY_MODULE:
		return sift_kernel_load(&resolver->kernel, &resolver->finder, binary);
	case SIFT_BINARY_KSYMBOL:
		return sift_symtab_add(&binary->table, 0, binary->size, binary->path, STB_LOCAL,
		                       SIFT_FROM_SYMTAB);
	default:
		return true;
	}
}

static bool load(struct sift_resolver *resolver, struct sift_binary *binary)
{
	const struct sift_header *header = resolver->finder.header;

	if (!binary || binary->loaded || binary->same)
		return true;
	binary->loaded = true;
	if (!sift_same_path_identify(&resolver->catalog, &resolver->finder, binary))
		return false;
	sift_recorded_identify(header, binary);
	return load_files(resolver, binary) && (binary->same || sift_recorded_load(header, binary));
}

struct sift_symbol *sift_resolver_add_symbol(struct sift_resolver *resolver, struct sift_symbol model,
                                             struct sift_text name, const char *suffix)
{
	struct sift_symbol *symbol = sift_arena_new(&resolver->arena, *symbol);

	model.index = resolver->symbols.len;
	model.name = *suffix ? sift_arena_printf(&resolver->arena, "%.*s%s", SIFT_TEXT_ARGS(name), suffix)
	                     : sift_arena_text(&resolver->arena, name);
	if (!symbol || !model.name || resolver->demangler.failed ||
	    !sift_vec_push(&resolver->symbols, symbol))
		return NULL;
	*symbol = model;
	symbol->plain_len = sift_plain_length(model.name);
	return symbol;
}

/* @bias leads from the entry's addresses to the binary's offsets. */
static SIFT_COLD const struct sift_symbol *make_symbol(struct sift_resolver *resolver,
                                                       const struct sift_binary *binary,
                                                       struct sift_symtab_entry *entry, uint64_t bias)
{
	struct sift_symbol model = { &binary->dso, NULL, entry->start + bias, entry->end + bias,
		                     .binding = entry->binding };
	const struct sift_symbol *symbol = sift_resolver_add_symbol(
		resolver, model,
		entry->origin == SIFT_FROM_KALLSYMS
			? sift_kallsyms_name(entry)
			: sift_text_of(sift_demangle(&resolver->demangler, entry->name)),
		entry->origin == SIFT_FROM_PLT ? "@plt" : "");

	entry->symbol = symbol ? symbol->index + 1 : 0;
	return symbol;
}

static const struct sift_symbol *symbol_of(struct sift_resolver *resolver, const struct sift_binary *binary,
                                           struct sift_symtab_entry *entry, uint64_t bias)
{
	/* Only kallsyms serves several binaries, and a look at the symbol is likely to miss the cache. */
	if (entry->symbol && (entry->origin != SIFT_FROM_KALLSYMS ||
	                      resolver->symbols.at[entry->symbol - 1]->dso == &binary->dso))
		return resolver->symbols.at[entry->symbol - 1];
	return make_symbol(resolver, binary, entry, bias);
}

static SIFT_INLINE bool find_symbol(struct sift_resolver *resolver, struct sift_binary *binary,
                                    struct sift_location *location)
{
	struct sift_symtab_entry *entry = NULL;
	uint64_t bias = 0;

	/* A thread that prints reads the name beside it, and each store would take that from its cache. */
	if (!binary->searched)
		binary->searched = true;
	if (binary->kind == SIFT_BINARY_KERNEL || binary->kind == SIFT_BINARY_MODULE)
		entry = sift_kernel_find(&resolver->kernel, binary, location->offset);
	if (entry)
		bias = -(sift_kernel_address(binary, 0) + resolver->kernel.kallsyms.slide);
	else
		entry = sift_symtab_find(&binary->stubs, location->offset, &resolver->demangler);
	if (!entry)
		entry = sift_symtab_find(&binary->table, location->offset, &resolver->demangler);
	if (!entry && binary->recorded.entries.len)
		entry = sift_symtab_find(&binary->recorded, location->offset, &resolver->demangler);
	return !entry || (location->symbol = symbol_of(resolver, binary, entry, bias));
}

static struct sift_location_entry *add_entry(struct sift_resolver *resolver, struct sift_map *locations,
                                             uint64_t key, struct sift_location location)
{
	struct sift_location_entry *entry = sift_arena_new(&resolver->arena, *entry);

	if (!entry || !sift_map_put(locations, key, entry))
		return NULL;
	entry->location = location;
	entry->location.index = resolver->location_count++;
	return entry;
}

/* @binary is loaded, or NULL for an address at which nothing is mapped. */
static const struct sift_location *location_in(struct sift_resolver *resolver, struct sift_binary *binary,
                                               uint64_t offset)
{
	struct sift_map *locations = binary ? &binary->locations : &resolver->unmapped;
	struct sift_location location = { .dso = binary ? &binary->dso : NULL, .offset = offset };
	struct sift_location_entry *entry = sift_map_get(locations, offset);

	if (!entry && (!binary || find_symbol(resolver, binary, &location)))
		entry = add_entry(resolver, locations, offset, location);
	return entry ? &entry->location : NULL;
}

struct sift_location_entry *sift_resolver_entry(struct sift_resolver *resolver,
                                                const struct sift_location *location)
{
	if (location->index == SIFT_TRANSIENT_INDEX)
		location = location_in(resolver, sift_binary_of(location->dso), location->offset);
	return location ? sift_container(location, struct sift_location_entry, location) : NULL;
}

static const struct sift_location *location_in_function(struct sift_resolver *resolver,
                                                        struct sift_binary *binary,
                                                        struct sift_jit_function *function, uint64_t address)
{
	uint64_t key = (uint64_t)function->index << 32 | (address - function->start);
	struct sift_location_entry *entry = sift_map_get(&binary->jit->locations, key);
	struct sift_symbol model = { &binary->dso, NULL, function->start, function->start + function->size,
		                     .binding = STB_GLOBAL };
	const char *name;

	if (entry)
		return &entry->location;
	/* In a map file, no NUL follows the name. */
	if (!function->symbol && (name = sift_arena_text(&binary->jit->arena, function->name)))
		function->symbol = sift_resolver_add_symbol(
			resolver, model, sift_text_of(sift_demangle(&resolver->demangler, name)), "");
	if (!function->symbol)
		return NULL;
	entry = add_entry(resolver, &binary->jit->locations, key,
	                  (struct sift_location){ &binary->dso, function->symbol, address, 0 });
	if (!entry)
		return NULL;
	entry->function = function;
	return &entry->location;
}

static const struct sift_location *location_in_jit(struct sift_resolver *resolver, struct sift_binary *binary,
                                                   uint64_t address, uint64_t time)
{
	struct sift_jit_function *function;
	struct sift_jit *jit = binary->jit;

	if (binary->process.dump_path && !jit->dump.len &&
	    (!find_jit_file(resolver, binary, SIFT_ROLE_JITDUMP, &jit->dump) ||
	     !sift_jit_read_dump(jit, &resolver->jit_clock)))
		return NULL;
	binary->process.dump_path = NULL;
	if (!sift_jit_find(jit, address, time, &function))
		return NULL;
	return function ? location_in_function(resolver, binary, function, address)
	                : location_in(resolver, binary, address);
}

/* What is in the code of a jitdump depends on the time, so that cannot be remembered by address. */
static bool is_lasting(const struct sift_location *location)
{
	const struct sift_binary *binary = sift_binary_of(location->dso);

	return !binary || !binary->jit || !binary->jit->dump.len;
}

static const struct sift_location *location_in_kernel(struct sift_resolver *resolver,
                                                      const struct sift_range *range, uint64_t address)
{
	const struct sift_kernel *kernel = &resolver->kernel;
	struct sift_binary *binary = kernel->binary;

	if (!load(resolver, binary))
		return NULL;
	if (range && !sift_kernel_is_past_module(kernel, range, address)) {
		binary = range->target;
		address += range->bias;
	} else if (!binary || address < kernel->start || address >= kernel->end) {
		return location_in(resolver, NULL, address);
	}
	return load(resolver, binary) ? location_in(resolver, binary, address + binary->shift) : NULL;
}

static __attribute__((noinline)) const struct sift_location *
locate_slowly(struct sift_resolver *resolver, const struct sift_space *space, uint64_t address, uint64_t time)
{
	const struct sift_range *range = sift_space_find(space, address);
	struct sift_binary *binary = range ? range->target : NULL;

	if (space == &resolver->kernel.extras)
		return location_in_kernel(resolver, range, address);
	if (!load(resolver, binary))
		return NULL;
	if (binary && binary->same)
		binary = binary->same;
	if (binary && binary->jit)
		return location_in_jit(resolver, binary, address, time);
	return location_in(resolver, binary,
	                   address + (range ? range->bias : 0) + (binary ? binary->shift : 0));
}

static SIFT_INLINE const struct sift_location *locate(struct sift_resolver *resolver,
                                                      const struct sift_task *task, bool in_kernel,
                                                      uint64_t address, uint64_t time)
{
	const struct sift_space *space =
		in_kernel ? &resolver->kernel.extras : sift_user_space(resolver, task);
	const struct sift_location *location;
	struct sift_recent *recent;
	uint64_t version;

	/* The one is added so that no version matches a slot that was never filled. */
	version = space->version + (in_kernel ? IN_KERNEL : 1);
	recent = &resolver->recent[(address + (version << 20)) * UINT64_C(0x9e3779b97f4a7c15) >>
	                           (64 - SIFT_RECENT_BITS)];
	if (recent->address == address && recent->version == version)
		return recent->location;
	location = locate_slowly(resolver, space, address, time);
	if (location && is_lasting(location))
		*recent = (struct sift_recent){ address, version, location };
	return location;
}

const struct sift_location *sift_resolver_locate(struct sift_resolver *resolver, const struct sift_task *task,
                                                 bool in_kernel, uint64_t address, uint64_t time)
{
	return locate(resolver, task, in_kernel, address, time);
}

const struct sift_location *sift_resolver_locate_foreign(struct sift_resolver *resolver, unsigned cpumode,
                                                         uint64_t address)
{
	struct sift_binary *binary =
		sift_foreign_binary(&resolver->foreign, &resolver->catalog, &resolver->finder, cpumode);

	return binary ? location_in(resolver, binary, address) : NULL;
}

bool sift_resolver_is_kernel_address(const struct sift_resolver *resolver, uint64_t address)
{
	const struct sift_kernel *kernel = &resolver->kernel;

	return address >> 63 || (kernel->text_start && address >= kernel->text_start) ||
	       sift_space_find(&kernel->extras, address);
}

/* Most addresses are near one that came lately, even the stray words that bad frame pointers lead to. */
static const struct sift_range *find_range(struct sift_resolver *resolver, const struct sift_space *space,
                                           uint64_t address)
{
	struct sift_recent_range *recent =
		&resolver->recent_ranges[sift_hash_mix(0, address / SIFT_MIB) % SIFT_RECENT_RANGES];
	const struct sift_range *range = &recent->range;

	if (recent->version != space->version || address - range->start >= range->end - range->start)
		*recent = (struct sift_recent_range){ sift_space_around(space, address), space->version };
	return range;
}

const struct sift_location *sift_resolver_locate_transient(struct sift_resolver *resolver,
                                                           const struct sift_task *task, bool in_kernel,
                                                           uint64_t address, uint64_t time,
                                                           struct sift_location *scratch)
{
	const struct sift_range *range;
	struct sift_binary *binary;

	/* The kernel's addresses recur in every process, so they are worth keeping. */
	if (in_kernel)
		return locate(resolver, task, true, address, time);
	if (!scratch)
		return sift_resolver_locate(resolver, task, false, address, time);
	*scratch = (struct sift_location){ .offset = address, .index = SIFT_TRANSIENT_INDEX };
	range = find_range(resolver, sift_user_space(resolver, task), address);
	binary = range->target;
	if (!binary)
		return scratch;
	if (binary->same)
		binary = binary->same;
	if (!binary->loaded || binary->jit)
		return sift_resolver_locate(resolver, task, false, address, time);
	scratch->dso = &binary->dso;
	scratch->offset += range->bias;
	if (!find_symbol(resolver, binary, scratch))
		return NULL;
	/* Its name follows it in the arena, and will be wanted soon. */
	__builtin_prefetch(scratch->symbol);
	if (scratch->symbol)
		__builtin_prefetch(scratch->symbol + 2);
	return scratch;
}

const struct sift_location *sift_resolver_step(struct sift_resolver *resolver,
                                               const struct sift_location *location, int64_t distance)
{
	struct sift_jit_function *function = sift_jit_function_at(location);
	struct sift_binary *binary = sift_binary_of(location->dso);
	uint64_t offset = location->offset + distance;

	if (!function)
		return location_in(resolver, binary, offset);
	if (offset - function->start < function->size)
		return location_in_function(resolver, binary, function, offset);
	return location_in_jit(resolver, binary, offset, function->time);
}
