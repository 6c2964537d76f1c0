#include "decode/unwind/sources.h"

#include "decode/symbols/dwarf.h"

/* The CFI finds its code by a relative address, as if it lay right after that, at a multiple of this. */
#define EH_FRAME_ALIGNMENT 8

struct wrapper {
	struct sift_elf_wrapper headers;
	_Alignas(EH_FRAME_ALIGNMENT) uint8_t eh_frame[];
};

/* The function is at address 0 in it. Both processors that can be unwound are little-endian. */
static Elf *wrap(struct wrapper *file, const struct sift_jit_function *function, uint16_t machine)
{
	Elf64_Shdr *section = sift_elf_wrapper_add(&file->headers, "", ".eh_frame");
	struct sift_bytes eh_frame = function->body->eh_frame;

	section->sh_addr =
		((uint64_t)function->size + EH_FRAME_ALIGNMENT - 1) / EH_FRAME_ALIGNMENT * EH_FRAME_ALIGNMENT;
	section->sh_offset = offsetof(struct wrapper, eh_frame);
	section->sh_size = eh_frame.len;
	memcpy(file->eh_frame, eh_frame.at, eh_frame.len);
	return sift_elf_wrapper_open(&file->headers, sizeof *file + eh_frame.len, machine, ELFDATA2LSB);
}

bool sift_jit_cfi_compile(const struct sift_jit_function *function, uint64_t address,
                          const struct sift_arch *arch, struct sift_intern *parts, struct sift_rule *rule)
{
	struct wrapper *file;
	Dwarf_CFI *cfi;
	Elf *elf;
	bool ok;

	if (!function->body || !function->body->eh_frame.len)
		return true;
	file = sift_zalloc(1, sizeof *file + function->body->eh_frame.len);
	if (!file)
		return false;
	elf = wrap(file, function, arch->machine);
	cfi = elf ? dwarf_getcfi_elf(elf) : NULL;
	ok = sift_cfi_compile(cfi, address - function->start, arch, parts, rule);
	dwarf_cfi_end(cfi);
	elf_end(elf);
	sift_free(file);
	return ok;
}
