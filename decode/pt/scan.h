/* Reads the traced code, for blocks.c to keep. */
#pragma once

#include "decode/pt/blocks.h"

#define SIFT_PT_LONGEST_BLOCK 255

#ifndef SIFT_NO_ZYDIS
/* Fills in @block and @lengths. A block ends before what cannot be read, which may never be reached. */
enum sift_pt_found sift_pt_scan_block(const struct sift_pt_code *code, uint8_t width,
                                      struct sift_pt_block *block, uint8_t *lengths);
enum sift_pt_found sift_pt_scan_instruction(const struct sift_pt_code *code, uint8_t width, uint64_t address,
                                            struct sift_pt_instruction *instruction);
#else
/* sift_synth_open() refuses, so these are not reached. */
#define sift_pt_scan_block(code, width, block, lengths) SIFT_PT_FOUND_NOTHING
#define sift_pt_scan_instruction(code, width, address, instruction) SIFT_PT_FOUND_NOTHING
#endif
