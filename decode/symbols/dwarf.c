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

static void write_headers(struct sift_dwarf *dwarf, const GElf_Ehdr *model)
{
	__typeof__(dwarf->file) *file = &dwarf->file;
	unsigned encoding = model->e_ident[EI_DATA];

	file->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, encoding, EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = model->e_machine,
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(__typeof__(*file), sections),
		.e_ehsize = sizeof file->header,
		.e_shentsize = sizeof *file->sections,
		.e_shnum = SIFT_COUNT(file->sections),
		.e_shstrndx = NAMES_SECTION,
	};
	file->sections[NAMES_SECTION] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
		                                      .sh_offset = offsetof(__typeof__(*file), names),
		                                      .sh_size = sizeof file->names };
	for (size_t i = 0, at = 1; i < SHOWN; i++) {
		file->sections[FIRST_SECTION + i] = (Elf64_Shdr){ .sh_name = at, .sh_type = SHT_PROGBITS };
		at += 1 + snprintf(file->names + at, sizeof file->names - at, ".debug_%s",
		                   sift_debug_section_names[i]);
	}
	to_file_order(&file->header, sizeof file->header, ELF_T_EHDR, encoding);
	to_file_order(file->sections, sizeof file->sections, ELF_T_SHDR, encoding);
}

void sift_dwarf_open(struct sift_dwarf *dwarf, const struct sift_image *model)
{
	write_headers(dwarf, &model->header);
	dwarf->elf = elf_memory((char *)&dwarf->file, sizeof dwarf->file);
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
