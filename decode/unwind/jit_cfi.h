/* Unwind rules from the call frame information that a jitdump has for a function. */
#pragma once

#include "decode/symbols/jit.h"
#include "decode/unwind/cfi.h"

/* As sift_cfi_compile(), for an @address in @function. */
bool sift_jit_cfi_compile(const struct sift_jit_function *function, uint64_t address,
                          const struct sift_arch *arch, struct sift_intern *parts, struct sift_rule *rule);
