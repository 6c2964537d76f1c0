/* Fills a binary's table from its ELF files. */
#pragma once

#include "decode/symbols/binary.h"

/* A section of symbols, with their names. All zeros has none. */
struct sift_elf_symbols {
	Elf_Data *symbols;
	struct sift_bytes names;
};

struct sift_elf_symbols sift_elf_symbols_in(const struct sift_image *image, struct sift_section section);
/* The name of the symbol at @index, which may be empty; NULL past the last. */
const char *sift_elf_symbol_at(const struct sift_elf_symbols *list, size_t index, GElf_Sym *symbol);
/* Looks through .symtab for a name. */
bool sift_elf_symbol_address(const struct sift_image *image, const char *name, uint64_t *address);

/* Adds the symbols of .symtab and .dynsym, and puts the table in order. False when out of memory. */
bool sift_elf_symbols_load(struct sift_binary *binary);
