/* A kernel module is not linked, so its DWARF lacks all addresses and references between sections. */
#pragma once

#include "decode/symbols/image.h"

/* Not 0, which in DWARF marks code that was discarded. */
#define SIFT_MODULE_TEXT 0x1000

/*
 * Fills those in, with .text at SIFT_MODULE_TEXT and all other code far above it. False if the file is
 * damaged, or of an architecture whose relocations are not known: then its DWARF must not be used.
 */
bool sift_relocate_dwarf(struct sift_image *image);
