/* How lines and tables both name a kind of branch. */
#pragma once

#include "reader/base/util.h"

struct sift_branch_words {
	char kind[24]; /* such as "call" or "tr end  syscall"; or else a letter for each flag */
	char state[8]; /* such as "(x)" within a transaction; often empty */
};

struct sift_branch_words sift_branch_words(uint32_t flags);
