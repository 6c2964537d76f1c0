/* A kernel module is not linked, so its DWARF lacks all addresses and references between sections. */
#pragma once

#include "decode/symbols/image.h"

/* The numbers of one machine's relocations; -1 for those that are not read there. */
struct sift_relocation_types {
	uint16_t machine;
	uint64_t absolute32, absolute64, relative, irelative;
};

struct sift_relocation_types sift_relocation_types(const struct sift_image *image);

/* Not 0, which in DWARF marks code that was discarded. */
#define SIFT_MODULE_TEXT 0x1000

/*
 * Fills those in, with .text at SIFT_MODULE_TEXT and all other code far above it. Returns 1; 0 if the file
 * is damaged, or of an architecture whose relocations are not known, so that its DWARF must not be used; or
 * -1 when out of memory.
 */
int sift_relocate_dwarf(struct sift_image *image);
