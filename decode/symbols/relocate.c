#include "decode/symbols/relocate.h"

/* How many bytes a relocation of @type sets to a symbol plus an addend; 0 if it does anything else. */
static size_t width_of(uint16_t machine, uint32_t type)
{
	static const struct {
		uint16_t machine, narrow, wide;
	} absolute[] = {
		{ EM_X86_64, R_X86_64_32, R_X86_64_64 },
		{ EM_AARCH64, R_AARCH64_ABS32, R_AARCH64_ABS64 },
		{ EM_PPC64, R_PPC64_ADDR32, R_PPC64_ADDR64 },
		{ EM_S390, R_390_32, R_390_64 },
	};

	for (size_t i = 0; i < SIFT_COUNT(absolute); i++)
		if (absolute[i].machine == machine)
			return type == absolute[i].narrow ? 4 : type == absolute[i].wide ? 8 : 0;
	return 0;
}

static uint64_t place_of(const struct sift_image *image, size_t index, size_t text)
{
	if (index == text)
		return SIFT_MODULE_TEXT;
	return sift_image_section_at(image, index).header.sh_flags & SHF_ALLOC ? (uint64_t)index << 32 : 0;
}

static bool apply(const struct sift_image *image, const struct sift_section *list, Elf_Data *target,
                  size_t text)
{
	Elf_Data *entries = elf_getdata(list->handle, NULL);
	Elf_Data *symbols = elf_getdata(elf_getscn(image->elf, list->header.sh_link), NULL);
	bool big_endian = image->header.e_ident[EI_DATA] == ELFDATA2MSB;
	GElf_Rela entry;
	GElf_Sym symbol;

	for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
		size_t width = width_of(image->header.e_machine, GELF_R_TYPE(entry.r_info));
		uint64_t value;

		if (!width || entry.r_offset > target->d_size || width > target->d_size - entry.r_offset ||
		    !gelf_getsym(symbols, GELF_R_SYM(entry.r_info), &symbol))
			return false;
		value = place_of(image, symbol.st_shndx, text) + symbol.st_value + entry.r_addend;
		for (size_t byte = 0; byte < width; byte++, value >>= 8)
			((uint8_t *)target->d_buf)[entry.r_offset + (big_endian ? width - 1 - byte : byte)] =
				value;
	}
	return entries;
}

bool sift_relocate_dwarf(struct sift_image *image)
{
	size_t text = elf_ndxscn(sift_image_section(image, ".text").handle);
	struct sift_section list;

	for (size_t i = 1; (list = sift_image_section_at(image, i)).handle; i++) {
		struct sift_section target = sift_image_section_at(image, list.header.sh_info);
		Elf_Data *data;

		if ((list.header.sh_type != SHT_RELA && list.header.sh_type != SHT_REL) ||
		    strncmp(sift_image_section_name(image, &target), ".debug_", strlen(".debug_")) != 0)
			continue;
		if (list.header.sh_type == SHT_REL ||
		    (target.header.sh_flags & SHF_COMPRESSED && elf_compress(target.handle, 0, 0) < 0))
			return false;
		data = elf_getdata(target.handle, NULL);
		if (!data || !data->d_buf || !apply(image, &list, data, text))
			return false;
	}
	return true;
}
