/*
 * Shows libdw sections that we chose and unpacked, through an ELF file that is nothing but headers. So every
 * release of libdw reads the same files, and none opens another by itself.
 */
#pragma once

#include <elfutils/libdw.h>

#include "decode/symbols/debug_sections.h"

/* The headers of a made-up ELF file, since libdw reads nothing else. It starts as all zeros. */
struct sift_elf_wrapper {
	Elf64_Ehdr header;
	Elf64_Shdr sections[2 + SIFT_DEBUG_CU_INDEX];
	char names[24 * SIFT_DEBUG_CU_INDEX];
	size_t count, names_len;
};

/* Adds an empty section. */
Elf64_Shdr *sift_elf_wrapper_add(struct sift_elf_wrapper *file, const char *prefix, const char *name);
/* Finishes the headers, and opens the @size bytes that begin with them. NULL on failure. */
Elf *sift_elf_wrapper_open(struct sift_elf_wrapper *file, size_t size, unsigned machine, unsigned encoding);

/* All zeros is closed. It must not move while it is open. */
struct sift_dwarf {
	Dwarf *handle; /* NULL if libdw finds nothing to read */
	struct sift_debug_sections sections;

	Elf *elf;
	struct sift_elf_wrapper file;
};

/* Opens `sections`, which the caller has set, as those of a file like @model. */
void sift_dwarf_open(struct sift_dwarf *dwarf, const struct sift_image *model);
void sift_dwarf_close(struct sift_dwarf *dwarf);
