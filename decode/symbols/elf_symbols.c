#include "decode/symbols/elf_symbols.h"

struct sift_elf_symbols sift_elf_symbols_in(const struct sift_image *image, struct sift_section section)
{
	struct sift_section strings = sift_image_section_at(image, section.header.sh_link);
	struct sift_bytes names = sift_image_section_bytes(image, &strings);

	if ((section.header.sh_type != SHT_SYMTAB && section.header.sh_type != SHT_DYNSYM) || !names.len ||
	    names.at[names.len - 1])
		return (struct sift_elf_symbols){ 0 };
	return (struct sift_elf_symbols){ elf_getdata(section.handle, NULL), names };
}

const char *sift_elf_symbol_at(const struct sift_elf_symbols *list, size_t index, GElf_Sym *symbol)
{
	if (!list->symbols || index > INT32_MAX || !gelf_getsym(list->symbols, (int)index, symbol))
		return NULL;
	return symbol->st_name && symbol->st_name < list->names.len
	               ? (const char *)list->names.at + symbol->st_name
	               : "";
}

bool sift_elf_symbol_address(const struct sift_image *image, const char *name, uint64_t *address)
{
	struct sift_elf_symbols list = sift_elf_symbols_in(image, sift_image_section(image, ".symtab"));
	const char *found;
	GElf_Sym symbol;

	for (size_t i = 0; (found = sift_elf_symbol_at(&list, i, &symbol)); i++) {
		if (!strcmp(found, name)) {
			*address = symbol.st_value;
			return true;
		}
	}
	return false;
}

/* What the symbols of one section have in common. Neighbours mostly share it. */
struct section_info {
	size_t index;
	bool wanted, has_labels;
	uint64_t bias; /* from a symbol's value to a location's offset */
};

static struct section_info section_info_of(const struct sift_binary *binary, const struct sift_image *image,
                                           size_t index)
{
	struct sift_section section = sift_image_section_at(image, index < SHN_LORESERVE ? index : 0);
	const char *name = sift_image_section_name(image, &section);
	struct section_info info = { index, section.header.sh_flags & SHF_ALLOC,
		                     strstr(name, "text") || strstr(name, "data"), -binary->elf_bias };
	const struct sift_segment *segment;

	/* A recording does not say where a module's other sections went. */
	if (binary->kind == SIFT_BINARY_MODULE)
		info.wanted = !strcmp(name, ".text");
	if (binary->dso.is_kernel)
		return info;
	segment = sift_image_segment_at(sift_files_layout(&binary->files), section.header.sh_addr);
	info.bias = segment ? segment->offset - segment->address
	                    : section.header.sh_offset - section.header.sh_addr;
	return info;
}

/* Arm and RISC-V mark with "$x", "$d" and the like where code and data begin. */
static bool is_marker(unsigned machine, const char *name)
{
	return (machine == EM_ARM || machine == EM_AARCH64 || machine == EM_RISCV) && name[0] == '$';
}

static bool is_wanted(const GElf_Sym *symbol, const struct section_info *info)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info), visibility = GELF_ST_VISIBILITY(symbol->st_other);

	if (!info->wanted || !symbol->st_name)
		return false;
	if (type == STT_NOTYPE)
		return info->has_labels && visibility != STV_HIDDEN && visibility != STV_INTERNAL;
	return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
}

static bool add_symbols(struct sift_binary *binary, const struct sift_image *image,
                        enum sift_symbol_origin origin)
{
	struct sift_elf_symbols list;
	struct section_info info = { 0 };
	const char *name;
	GElf_Sym symbol;

	if (!image)
		return true;
	list = sift_elf_symbols_in(
		image, sift_image_section(image, origin == SIFT_FROM_SYMTAB ? ".symtab" : ".dynsym"));
	if (list.symbols &&
	    !sift_vec_reserve(&binary->table.entries,
	                      binary->table.entries.len + list.symbols->d_size / sizeof(Elf64_Sym)))
		return false;
	for (size_t i = 0; (name = sift_elf_symbol_at(&list, i, &symbol)); i++) {
		if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS)
			continue;
		if (symbol.st_shndx != info.index)
			info = section_info_of(binary, image, symbol.st_shndx);
		if (!is_wanted(&symbol, &info) || is_marker(image->header.e_machine, name))
			continue;
		/* The low bit says that a function is Thumb code. */
		if (image->header.e_machine == EM_ARM && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			symbol.st_value &= ~UINT64_C(1);
		if (!sift_symtab_add(&binary->table, symbol.st_value + info.bias, symbol.st_size, name,
		                     GELF_ST_BIND(symbol.st_info), origin))
			return false;
	}
	return true;
}

bool sift_elf_symbols_load(struct sift_binary *binary)
{
	const struct sift_files *files = &binary->files;

	return add_symbols(binary, files->symbols, SIFT_FROM_SYMTAB) &&
	       add_symbols(binary,
	                   files->symbols && !files->symbols_are_partial ? files->symbols : files->code,
	                   SIFT_FROM_DYNSYM) &&
	       sift_symtab_finish(&binary->table);
}
