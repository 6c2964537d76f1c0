#include "decode/symbols/relocate.h"

#include "decode/symbols/debug_sections.h"

struct sift_relocation_types sift_relocation_types(const struct sift_image *image)
{
	static const struct sift_relocation_types known[] = {
		{ EM_X86_64, R_X86_64_32, R_X86_64_64, R_X86_64_RELATIVE, R_X86_64_IRELATIVE },
		{ EM_AARCH64, R_AARCH64_ABS32, R_AARCH64_ABS64, R_AARCH64_RELATIVE, R_AARCH64_IRELATIVE },
		{ EM_S390, R_390_32, R_390_64, R_390_RELATIVE, R_390_IRELATIVE },
		{ EM_PPC64, R_PPC64_ADDR32, R_PPC64_ADDR64, R_PPC64_RELATIVE, -1 },
		{ EM_RISCV, -1, -1, R_RISCV_RELATIVE, R_RISCV_IRELATIVE },
		{ EM_386, -1, -1, -1, R_386_IRELATIVE },
		{ EM_ARM, -1, -1, -1, R_ARM_IRELATIVE },
	};

	for (size_t i = 0; i < SIFT_COUNT(known); i++)
		if (known[i].machine == image->header.e_machine)
			return known[i];
	return (struct sift_relocation_types){ EM_NONE, -1, -1, -1, -1 };
}

static uint64_t place_of(const struct sift_image *image, size_t index, size_t text)
{
	if (index == text)
		return SIFT_MODULE_TEXT;
	return sift_image_section_at(image, index).header.sh_flags & SHF_ALLOC ? (uint64_t)index << 32 : 0;
}

static bool apply(const struct sift_image *image, const struct sift_section *list, struct sift_bytes target,
                  size_t text)
{
	Elf_Data *entries = elf_getdata(list->handle, NULL);
	Elf_Data *symbols = elf_getdata(elf_getscn(image->elf, list->header.sh_link), NULL);
	bool big_endian = image->header.e_ident[EI_DATA] == ELFDATA2MSB;
	struct sift_relocation_types types = sift_relocation_types(image);
	GElf_Rela entry;
	GElf_Sym symbol;

	for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
		uint64_t type = GELF_R_TYPE(entry.r_info), value;
		size_t width = type == types.absolute32 ? 4 : type == types.absolute64 ? 8 : 0;

		if (!width || entry.r_offset > target.len || width > target.len - entry.r_offset ||
		    !gelf_getsym(symbols, GELF_R_SYM(entry.r_info), &symbol))
			return false;
		value = place_of(image, symbol.st_shndx, text) + symbol.st_value + entry.r_addend;
		for (size_t byte = 0; byte < width; byte++, value >>= 8)
			((uint8_t *)target.at)[entry.r_offset + (big_endian ? width - 1 - byte : byte)] =
				value;
	}
	return entries;
}

int sift_relocate_dwarf(struct sift_image *image)
{
	size_t text = elf_ndxscn(sift_image_section(image, ".text").handle);
	struct sift_section list;

	if (image->header.e_type != ET_REL)
		return 1;
	for (size_t i = 1; (list = sift_image_section_at(image, i)).handle; i++) {
		struct sift_section target = sift_image_section_at(image, list.header.sh_info);
		struct sift_bytes bytes;
		int rc;

		if ((list.header.sh_type != SHT_RELA && list.header.sh_type != SHT_REL) ||
		    sift_debug_section_kind(image, &target, SIFT_HALF_LINKED) == SIFT_DEBUG_COUNT)
			continue;
		rc = sift_debug_section_unpack(image, &target, &bytes);
		if (rc <= 0)
			return rc;
		if (list.header.sh_type == SHT_REL || !apply(image, &list, bytes, text))
			return 0;
	}
	return 1;
}
