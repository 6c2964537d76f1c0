#include "decode/symbols/go.h"

#include "decode/symbols/relocate.h"

/* Words of the runtime's struct moduledata, which begins with the address of the table. */
enum {
	MODULE_NAMES = 1,
	MODULE_MAX_PC = 21,
	MODULE_TEXT = 22,
	/* Releases keep adding members before `gofunc`, so each of these is tried. */
	MODULE_FIRST_GOFUNC = 38,
	MODULE_WORDS = 48,
};

/* Contents that others may be reading are replaced by a copy. False when out of memory. */
static bool make_writable(struct sift_contents *contents, struct sift_arena *arena)
{
	if (contents->owner && contents->owner->stocked.holders > 1)
		*contents = (struct sift_contents){ sift_arena_copy(arena, contents->at, contents->len),
			                            .len = contents->len };
	return contents->at;
}

/* In position-independent code, some linkers leave each pointer 0 until the program is loaded. */
static bool fill_pointers(struct sift_image *image, const struct sift_section *relocations,
                          struct sift_arena *arena)
{
	Elf_Data *data = elf_getdata(relocations->handle, NULL);
	uint64_t relative = sift_relocation_types(image).relative;
	GElf_Rela entry;

	for (int i = 0; gelf_getrela(data, i, &entry); i++) {
		struct sift_bytes word = sift_image_bytes_at(image, entry.r_offset);
		uint64_t value = sift_load_u64(&entry.r_addend, sift_image_is_swapped(image));

		if (GELF_R_TYPE(entry.r_info) != relative || word.len < sizeof value ||
		    sift_load_u64(word.at, false) || !value)
			continue;
		if (!make_writable(&image->contents, arena))
			return false;
		memcpy((uint8_t *)sift_image_bytes_at(image, entry.r_offset).at, &value, sizeof value);
	}
	return true;
}

static uint64_t word_of(const struct sift_pclntab *table, const uint8_t *module, size_t index)
{
	return sift_load_uint(module + index * table->pointer_size, table->pointer_size, table->swap);
}

/* Takes @module for the moduledata, if it and the table that it points to bear each other out. */
static bool read_module(struct sift_pclntab *table, const struct sift_image *image, const uint8_t *module,
                        size_t word_size)
{
	bool swap = sift_image_is_swapped(image);
	uint64_t address = sift_load_uint(module, word_size, swap);
	uint64_t to_names = sift_load_uint(module + MODULE_NAMES * word_size, word_size, swap) - address;
	struct sift_bytes bytes;

	/* Only the table's header lies before the names. */
	if (!to_names || to_names > 256)
		return false;
	bytes = sift_image_bytes_at(image, address);
	if (!sift_pclntab_parse(table, bytes, swap) || table->pointer_size != word_size ||
	    (uint64_t)(table->names.at - bytes.at) != to_names)
		return false;
	if (table->version > 16)
		table->text = word_of(table, module, MODULE_TEXT);
	/* They differ if a linker moved functions, by putting its own code within a huge program. */
	return sift_pclntab_start(table, table->count) == word_of(table, module, MODULE_MAX_PC);
}

static void find_data(struct sift_pclntab *table, const struct sift_image *image, const uint8_t *module)
{
	static const char *const homes[] = { ".rodata", ".data.rel.ro" };

	for (size_t i = 0; table->version == 16 && i < SIFT_COUNT(homes); i++) {
		table->data_address = sift_image_section(image, homes[i]).header.sh_addr;
		table->data = sift_image_bytes_at(image, table->data_address);
		if (sift_pclntab_data_fits(table))
			return;
	}
	for (size_t i = MODULE_FIRST_GOFUNC; table->version > 16 && i < MODULE_WORDS; i++) {
		table->data = sift_image_bytes_at(image, word_of(table, module, i));
		if (sift_pclntab_data_fits(table))
			return;
	}
	table->data = (struct sift_bytes){ 0 };
}

/*
 * An external linker may merge the table into another section, but the moduledata always leads to it. Returns
 * 1, 0 if there is none, or -1 when out of memory.
 */
static int find_table(struct sift_pclntab *table, struct sift_image image, struct sift_arena *arena)
{
	size_t word_size = image.header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	struct sift_section section, home = sift_image_section(&image, ".go.module");
	struct sift_bytes bytes;

	if (!home.handle)
		home = sift_image_section(&image, ".noptrdata");
	for (size_t i = 1;
	     home.handle && word_size == 8 && (section = sift_image_section_at(&image, i)).handle; i++)
		if (section.header.sh_type == SHT_RELA && section.header.sh_flags & SHF_ALLOC &&
		    !fill_pointers(&image, &section, arena))
			return -1;
	bytes = sift_image_section_bytes(&image, &home);
	for (size_t at = 0; at + MODULE_WORDS * word_size <= bytes.len; at += word_size) {
		if (read_module(table, &image, bytes.at + at, word_size)) {
			find_data(table, &image, bytes.at + at);
			return 1;
		}
	}
	return 0;
}

static bool add_functions(struct sift_binary *binary)
{
	struct sift_go_function function;

	for (uint32_t i = 0; i < binary->go->count; i++) {
		const struct sift_segment *segment;

		if (!sift_pclntab_function(binary->go, i, &function) ||
		    !(segment = sift_image_segment_at(binary->files.code, function.start)))
			continue;
		if (!sift_symtab_add(&binary->table, function.start - segment->address + segment->offset,
		                     function.end - function.start, function.name, STB_GLOBAL,
		                     SIFT_FROM_SYMTAB))
			return false;
	}
	return true;
}

bool sift_go_load(struct sift_binary *binary, struct sift_arena *arena)
{
	const struct sift_files *files = &binary->files;
	struct sift_pclntab table;
	int rc = files->code ? find_table(&table, *files->code, arena) : 0;

	if (rc <= 0)
		return !rc;
	binary->go = sift_arena_new(arena, table);
	if (!binary->go)
		return false;
	*binary->go = table;
	return (files->symbols && !files->symbols_are_partial) || add_functions(binary);
}
