/* The names of the registers that a sample can hold. */
#pragma once

#include "reader/header/header.h"

/* By the bit of the attr's mask, on the recorded architecture. NULL if it is not known. */
const char *sift_register_name(const struct sift_header *header, unsigned bit);
