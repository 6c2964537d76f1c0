/* Finds the table of a Go program, which names its functions when its symbols have been stripped. */
#pragma once

#include "decode/symbols/binary.h"
#include "decode/symbols/pclntab.h"

/*
 * Sets binary->go if its code has a table. If it has no full .symtab, adds the functions to binary->table,
 * which is yet to be put in order. False when out of memory.
 */
bool sift_go_load(struct sift_binary *binary, struct sift_arena *arena);
