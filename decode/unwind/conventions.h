/* Rules for code that has no call frame information, where the ABI or the code itself leaves no doubt. */
#pragma once

#include "decode/unwind/rule.h"

/* Each fills in a @rule that is all zeros, or leaves it so if it does not apply. */

/* For the innermost frame at the first instruction of a function, or in a stub that only jumps on. */
void sift_rule_at_entry(const struct sift_arch *arch, struct sift_rule *rule);
/* For code that keeps a frame pointer. */
void sift_rule_by_frame_pointer(const struct sift_arch *arch, struct sift_rule *rule);
/* For @offset bytes into the function whose @code this is, if it is seen to set up a frame pointer. */
void sift_rule_by_prologue(const struct sift_arch *arch, struct sift_bytes code, uint64_t offset,
                           struct sift_rule *rule);
/* For either instruction of @code, if that is the aarch64 stub to which signal handlers return. */
void sift_rule_for_sigreturn(struct sift_bytes code, struct sift_rule *rule);
