/* Bounds on what a file can make us do, each far above real use. doc/files.md lists them. */
#pragma once

#include "reader/base/util.h"

#define SIFT_MAX_CPUS 65536
#define SIFT_MAX_EVENTS 65536
/* Of a header feature that is decoded into values. */
#define SIFT_MAX_FEATURE_BYTES (16 * SIFT_MIB)
/* Of one record with its payload, where it must be held in memory: in a pipe or a compressed stream. */
#define SIFT_MAX_STREAM_RECORD (1024 * SIFT_MIB)
/* Compressed data may grow to this many times its size, plus the allowance. */
#define SIFT_MAX_EXPANSION 2048
#define SIFT_EXPANSION_ALLOWANCE (32 * SIFT_MIB)
