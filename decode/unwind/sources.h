/* The sources of unwind rules. Each fills in a @rule that is all zeros, or leaves it so if it does not apply.
 */
#pragma once

#include "decode/symbols/jit.h"
#include "decode/symbols/pclntab.h"
#include "decode/unwind/rule.h"
#include "reader/base/intern.h"

/*
 * cfi.c: a row of call frame information, as libdw reads it from .eh_frame or .debug_frame, for the ELF
 * @address. @cfi may be NULL. What the rule points to is kept in @parts. False when out of memory.
 */
bool sift_cfi_compile(Dwarf_CFI *cfi, uint64_t address, const struct sift_arch *arch,
                      struct sift_intern *parts, struct sift_rule *rule);
/* jit_cfi.c: the same from a jitdump, for an @address in @function. */
bool sift_jit_cfi_compile(const struct sift_jit_function *function, uint64_t address,
                          const struct sift_arch *arch, struct sift_intern *parts, struct sift_rule *rule);

/*
 * go_frames.c: the table that Go's runtime unwinds by. False if @table, which may be NULL, does not cover the
 * ELF @address. If it does and the rule stays unknown, the function switches stacks, and no other source
 * knows better.
 */
bool sift_rule_by_go_table(const struct sift_pclntab *table, uint64_t address, const struct sift_arch *arch,
                           struct sift_rule *rule);

/* conventions.c: code that has no call frame information, where the ABI leaves no doubt. */

/* For the first instruction of a function, or a stub that only jumps on. */
void sift_rule_by_link_register(const struct sift_arch *arch, struct sift_rule *rule);
/* For code that keeps a frame pointer. */
void sift_rule_by_frame_pointer(const struct sift_arch *arch, struct sift_rule *rule);
/* For either instruction of @code, if that is the aarch64 stub to which signal handlers return. */
void sift_rule_for_sigreturn(struct sift_bytes code, struct sift_rule *rule);
