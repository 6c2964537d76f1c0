#include "decode/symbols/dwarf.h"

#include <stdio.h>

#define NAMES_SECTION 1
#define FIRST_SECTION 2
/* A package's index is left out, since libdw is shown one unit's part of it. */
#define SHOWN SIFT_DEBUG_CU_INDEX

static void to_file_order(void *at, size_t size, Elf_Type type, unsigned encoding)
{
	Elf_Data data = { .d_buf = at, .d_type = type, .d_version = EV_CURRENT, .d_size = size };

	elf64_xlatetof(&data, &data, encoding);
}

Elf64_Shdr *sift_elf_wrapper_add(struct sift_elf_wrapper *file, const char *prefix, const char *name)
{
	Elf64_Shdr *section = &file->sections[FIRST_SECTION + file->count++];
	size_t at = file->names_len + 1;

	*section = (Elf64_Shdr){ .sh_name = at, .sh_type = SHT_PROGBITS };
	file->names_len = at + snprintf(file->names + at, sizeof file->names - at, "%s%s", prefix, name);
	return section;
}

Elf *sift_elf_wrapper_open(struct sift_elf_wrapper *file, size_t size, unsigned machine, unsigned encoding)
{
	file->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, encoding, EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = machine,
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct sift_elf_wrapper, sections),
		.e_ehsize = sizeof file->header,
		.e_shentsize = sizeof *file->sections,
		.e_shnum = FIRST_SECTION + file->count,
		.e_shstrndx = NAMES_SECTION,
	};
	file->sections[NAMES_SECTION] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
		                                      .sh_offset = offsetof(struct sift_elf_wrapper, names),
		                                      .sh_size = sizeof file->names };
	elf_version(EV_CURRENT);
	to_file_order(&file->header, sizeof file->header, ELF_T_EHDR, encoding);
	to_file_order(file->sections, sizeof file->sections, ELF_T_SHDR, encoding);
	return elf_memory((char *)file, size);
}

void sift_dwarf_open(struct sift_dwarf *dwarf, const struct sift_image *model)
{
	for (size_t i = 0; i < SHOWN; i++)
		sift_elf_wrapper_add(&dwarf->file, ".debug_", sift_debug_section_names[i]);
	dwarf->elf = sift_elf_wrapper_open(&dwarf->file, sizeof dwarf->file, model->header.e_machine,
	                                   model->header.e_ident[EI_DATA]);
	for (size_t i = 0; i < SHOWN; i++) {
		Elf_Data *data = elf_getdata(elf_getscn(dwarf->elf, FIRST_SECTION + i), NULL);

		if (!data)
			return;
		data->d_buf = (void *)dwarf->sections.of[i].at;
		data->d_size = dwarf->sections.of[i].len;
	}
	dwarf->handle = dwarf_begin_elf(dwarf->elf, DWARF_C_READ, NULL);
}

void sift_dwarf_close(struct sift_dwarf *dwarf)
{
	dwarf_end(dwarf->handle);
	elf_end(dwarf->elf);
}
