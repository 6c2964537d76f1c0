/* Names a binary's code by the symbols that simpleperf or hiperf embedded in the recording. */
#pragma once

#include "decode/symbols/binary.h"

bool sift_recorded_has_symbols(const struct sift_header *header, const struct sift_mmap *map);

/* Whether @map is of code that is named by its address, although it has a path, as a JIT's on Android. */
bool sift_recorded_by_address(const struct sift_header *header, const struct sift_mmap *map);

/*
 * What sets the binary of @map apart from others of its path: 0, or else the mapping's offset, if its table
 * counts from the start of whichever mapping an address is in.
 */
uint64_t sift_recorded_base(const struct sift_header *header, const struct sift_mmap *map);

/* The process whose perf-PID.map @table was read from, or 0. */
int32_t sift_recorded_map_pid(const struct sift_embedded_table *table);

/* Gives @binary the build id of its table, unless it has one. */
void sift_recorded_identify(const struct sift_header *header, struct sift_binary *binary);

/* Fills binary->recorded, once any files have been loaded. False when out of memory. */
bool sift_recorded_load(const struct sift_header *header, struct sift_binary *binary);
