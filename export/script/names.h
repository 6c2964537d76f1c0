/* The names that lines and tables both give to kinds of branch and to registers. */
#pragma once

#include "decode/unwind/stack.h"

struct sift_branch_words {
	char kind[24]; /* such as "call" or "tr end  syscall"; or else a letter for each flag */
	char state[8]; /* such as "(x)" within a transaction; often empty */
};

struct sift_branch_words sift_branch_words(uint32_t flags);
/* Of an entry in a branch stack. NULL if the type is not known. */
const char *sift_branch_type_name(struct sift_branch branch);
/* By the bit of the attr's mask, on the recorded architecture. NULL if it is not known. */
const char *sift_register_name(const struct sift_header *header, unsigned bit);
