/* Bounds on what a file can make us do, each far above real use. doc/limits.md lists them. */
#pragma once

#include "reader/base/util.h"

#define SIFT_MAX_CPUS 65536
#define SIFT_MAX_EVENTS 65536
/* Of a header feature that is decoded into values. */
#define SIFT_MAX_FEATURE_MIB 16
/* Of one record with its payload, where it must be held in memory: in a pipe or a compressed stream. */
#define SIFT_MAX_STREAM_RECORD_MIB 1024
/* Of a symbol table or a binary that is unpacked, or read from a pipe. */
#define SIFT_MAX_UNPACKED_MIB 1024
/* Of a temporary file that holds input until its turn comes. */
#define SIFT_MAX_SPILL_GIB 256

/*
 * Compressed data may grow to so many times its size, plus the allowance. Copies of a user stack repeat the
 * most, and have been seen to grow 2,500 times, but cost little to pass over. So they have a limit of their
 * own.
 */
#define SIFT_MAX_EXPANSION 2048
#define SIFT_MAX_EXPANSION_WITH_STACKS 8192
#define SIFT_EXPANSION_ALLOWANCE (4 * SIFT_MIB)

static inline uint64_t sift_most_expanded(uint64_t compressed_bytes, uint64_t times)
{
	return compressed_bytes * times + SIFT_EXPANSION_ALLOWANCE;
}
