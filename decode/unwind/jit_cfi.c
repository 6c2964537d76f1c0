#include "decode/unwind/jit_cfi.h"

#include <libelf.h>

#define SECTION_NAMES "\0.eh_frame\0.shstrtab"
/* The CFI finds its code by a relative address, as if it lay right after that, at a multiple of this. */
#define EH_FRAME_ALIGNMENT 8

enum {
	EH_FRAME_SECTION = 1,
	NAMES_SECTION,
	SECTIONS
};

/* libdw reads CFI only from an ELF file. This is the least that will do. */
struct wrapper {
	Elf64_Ehdr header;
	Elf64_Shdr sections[SECTIONS];
	char names[sizeof SECTION_NAMES];
	_Alignas(EH_FRAME_ALIGNMENT) uint8_t eh_frame[];
};

/* Both processors that can be unwound are little-endian, but this one need not be. */
static void make_little_endian(void *bytes, size_t size, Elf_Type type)
{
	Elf_Data data = { .d_buf = bytes, .d_type = type, .d_version = EV_CURRENT, .d_size = size };

	elf64_xlatetof(&data, &data, ELFDATA2LSB);
}

/* The function is at address 0 in it. */
static void wrap(struct wrapper *file, const struct sift_jit_function *function, uint16_t machine)
{
	struct sift_bytes eh_frame = function->body->eh_frame;

	file->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = machine,
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct wrapper, sections),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = SECTIONS,
		.e_shstrndx = NAMES_SECTION,
	};
	file->sections[EH_FRAME_SECTION] = (Elf64_Shdr){
		.sh_name = 1,
		.sh_type = SHT_PROGBITS,
		.sh_addr = ((uint64_t)function->size + EH_FRAME_ALIGNMENT - 1) / EH_FRAME_ALIGNMENT *
		           EH_FRAME_ALIGNMENT,
		.sh_offset = offsetof(struct wrapper, eh_frame),
		.sh_size = eh_frame.len,
	};
	file->sections[NAMES_SECTION] = (Elf64_Shdr){
		.sh_name = 1 + sizeof ".eh_frame",
		.sh_type = SHT_STRTAB,
		.sh_offset = offsetof(struct wrapper, names),
		.sh_size = sizeof file->names,
	};
	memcpy(file->names, SECTION_NAMES, sizeof file->names);
	memcpy(file->eh_frame, eh_frame.at, eh_frame.len);
	make_little_endian(&file->header, sizeof file->header, ELF_T_EHDR);
	make_little_endian(file->sections, sizeof file->sections, ELF_T_SHDR);
}

bool sift_jit_cfi_compile(const struct sift_jit_function *function, uint64_t address,
                          const struct sift_arch *arch, struct sift_intern *parts, struct sift_rule *rule)
{
	struct wrapper *file;
	Dwarf_CFI *cfi;
	size_t size;
	Elf *elf;
	bool ok;

	if (!function->body || !function->body->eh_frame.len)
		return true;
	size = sizeof *file + function->body->eh_frame.len;
	file = sift_zalloc(1, size);
	if (!file)
		return false;
	elf_version(EV_CURRENT);
	wrap(file, function, arch->machine);
	elf = elf_memory((char *)file, size);
	cfi = elf ? dwarf_getcfi_elf(elf) : NULL;
	ok = sift_cfi_compile(cfi, address - function->start, arch, parts, rule);
	dwarf_cfi_end(cfi);
	elf_end(elf);
	sift_free(file);
	return ok;
}
