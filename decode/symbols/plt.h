/* Names for the stubs through which a binary calls into others, which no symbol table has. */
#pragma once

#include "decode/symbols/binary.h"

/* Fills binary->stubs, once its table is loaded. False when out of memory. */
bool sift_plt_load(struct sift_binary *binary, struct sift_demangler *demangler, struct sift_arena *arena);
