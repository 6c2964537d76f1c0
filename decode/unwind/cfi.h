/* Compiles a row of call frame information, as libdw reads it from .eh_frame or .debug_frame, into a rule. */
#pragma once

#include "decode/unwind/rule.h"
#include "reader/base/intern.h"

/*
 * Fills in @rule, which is all zeros, for the ELF @address. Its kind stays unknown if @cfi, which may be
 * NULL, does not cover that. What it points to is kept in @parts. False when out of memory.
 */
bool sift_cfi_compile(Dwarf_CFI *cfi, uint64_t address, const struct sift_arch *arch,
                      struct sift_intern *parts, struct sift_rule *rule);
