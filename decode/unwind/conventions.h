/* Rules for code that has no call frame information, where the ABI leaves no doubt. */
#pragma once

#include "decode/unwind/rule.h"

/* Each fills in a @rule that is all zeros, or leaves it so if it does not apply. */

/* For the first instruction of a function, or a stub that only jumps on. */
void sift_rule_by_link_register(const struct sift_arch *arch, struct sift_rule *rule);
/* For code that keeps a frame pointer. */
void sift_rule_by_frame_pointer(const struct sift_arch *arch, struct sift_rule *rule);
/* For either instruction of @code, if that is the aarch64 stub to which signal handlers return. */
void sift_rule_for_sigreturn(struct sift_bytes code, struct sift_rule *rule);
