/* The frame of an x86-64 function that has no CFI, from what its instructions do on the way to an address. */
#pragma once

#include "decode/unwind/rule.h"

#ifndef SIFT_NO_ZYDIS
/*
 * For @offset bytes into the function whose @code this is. Leaves @rule all zeros if no path from the start
 * is seen to lead there, or if the path loses track of the stack.
 */
void sift_rule_by_x86_code(struct sift_bytes code, uint64_t offset, struct sift_rule *rule);
#else
static inline void sift_rule_by_x86_code(struct sift_bytes code, uint64_t offset, struct sift_rule *rule)
{
	(void)code;
	(void)offset;
	*rule = (struct sift_rule){ 0 };
}
#endif
