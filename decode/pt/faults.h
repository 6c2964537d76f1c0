/* The words for what can go wrong in a trace. */
#pragma once

#include "decode/pt/stream.h"

struct sift_fault_words {
	const char *name;    /* for tables */
	const char *message; /* perf's */
};

struct sift_fault_words sift_fault_words(enum sift_pt_fault fault);
