#include "decode/symbols/recorded.h"

/* What simpleperf gives as the protection of the mappings that it makes up for compiled Java methods. */
#define JIT_SYMFILE_PROT (1 << 14)

bool sift_recorded_has_symbols(const struct sift_header *header, const struct sift_mmap *map)
{
	const struct sift_embedded_table *table = sift_embedded_find(&header->embedded, map->path);

	return table && table->symbols.len;
}

bool sift_recorded_by_address(const struct sift_header *header, const struct sift_mmap *map)
{
	const struct sift_embedded_table *table = sift_embedded_find(&header->embedded, map->path);

	return map->prot == JIT_SYMFILE_PROT || (table && table->terms == SIFT_EMBEDDED_ADDRESSES);
}

uint64_t sift_recorded_base(const struct sift_header *header, const struct sift_mmap *map)
{
	const struct sift_embedded_table *table = sift_embedded_find(&header->embedded, map->path);

	return table && table->symbols.len && table->code_offset == SIFT_NO_CODE_OFFSET ? map->pgoff : 0;
}

int32_t sift_recorded_map_pid(const struct sift_embedded_table *table)
{
	struct sift_text name = sift_text_of(table->path);
	uint64_t pid;

	if (table->terms != SIFT_EMBEDDED_ADDRESSES || !sift_text_skip(&name, "perf-") ||
	    !sift_text_number(&name, 10, &pid) || !sift_text_is(name, ".map"))
		return 0;
	return pid <= INT32_MAX ? pid : 0;
}

static const struct sift_embedded_table *table_of(const struct sift_header *header,
                                                  const struct sift_binary *binary)
{
	const char *path = binary->kind == SIFT_BINARY_JIT ? sift_base_name(binary->path) : binary->path;

	if (binary->kind == SIFT_BINARY_KERNEL)
		return header->embedded.kernel;
	return sift_embedded_find(&header->embedded, sift_text_of(path));
}

/* Sets *@bias to what leads from a symbol's start to a location's offset. False if nothing does. */
static bool find_bias(const struct sift_embedded_table *table, const struct sift_binary *binary,
                      uint64_t *bias)
{
	bool has_offset = table->code_offset != SIFT_NO_CODE_OFFSET;

	*bias = 0;
	if (binary->kind == SIFT_BINARY_MEMORY || binary->kind == SIFT_BINARY_JIT)
		return table->terms != SIFT_EMBEDDED_UNKNOWN;
	switch (table->terms) {
	case SIFT_EMBEDDED_KERNEL:
		*bias = binary->shift - binary->base;
		return binary->dso.is_kernel;
	case SIFT_EMBEDDED_MODULE:
		*bias = binary->shift + (has_offset ? table->code_offset : 0) - table->code_address;
		return binary->kind == SIFT_BINARY_MODULE;
	case SIFT_EMBEDDED_ELF:
		*bias = (has_offset ? table->code_offset : binary->base) - table->code_address;
		return !binary->dso.is_kernel;
	case SIFT_EMBEDDED_OFFSETS:
		return binary->kind == SIFT_BINARY_FILE;
	default:
		return false;
	}
}

void sift_recorded_identify(const struct sift_header *header, struct sift_binary *binary)
{
	const struct sift_embedded_table *table = table_of(header, binary);

	if (table && !binary->dso.build_id.len)
		binary->dso.build_id = table->build_id;
}

/* Adds the symbols of @table, if there is one, that start at @least or above. */
static bool add_symbols(struct sift_binary *binary, const struct sift_embedded_table *table, uint64_t least)
{
	uint64_t bias;

	if (!table || !find_bias(table, binary, &bias))
		return true;
	sift_vec_each(symbol, &table->symbols) {
		uint64_t start = symbol->start + bias, size = sift_min(symbol->size, UINT64_MAX - start);

		if (symbol->start >= least && *symbol->name &&
		    !sift_symtab_add(&binary->recorded, start, size, symbol->name, STB_GLOBAL,
		                     SIFT_FROM_SYMTAB))
			return false;
	}
	return true;
}

bool sift_recorded_load(const struct sift_header *header, struct sift_binary *binary)
{
	if (!add_symbols(binary, table_of(header, binary), 0))
		return false;
	/* What the recorder found in kallsyms is in the kernel's table, even if it is a module's. */
	if (binary->kind == SIFT_BINARY_MODULE && !add_symbols(binary, header->embedded.kernel, binary->base))
		return false;
	return sift_symtab_finish(&binary->recorded);
}
