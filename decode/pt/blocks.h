/* Basic blocks, each decoded once by each thread that meets it, and linked to those that follow it. */
#pragma once

#include "decode/pt/code_map.h"
#include "reader/base/keyed.h"

/* How a block ends. Those from SIFT_PT_END_CONDITIONAL on need a packet to say where they lead. */
enum sift_pt_ending {
	SIFT_PT_END_NOWHERE, /* it is merely long, or the next instruction cannot be read */
	SIFT_PT_END_JUMP,
	SIFT_PT_END_CALL,
	SIFT_PT_END_CONDITIONAL,
	SIFT_PT_END_RETURN,
	SIFT_PT_END_INDIRECT_CALL,
	SIFT_PT_END_INDIRECT, /* or any far transfer */
};

struct sift_pt_block {
	/* What follows it in memory, and its target; NULL until they are needed. */
	struct sift_pt_block *next[2];
	/* Its last instruction, counted over the whole block. `to` is 0 unless the instruction gives it. */
	struct sift_pt_branch branch;
	uint64_t start;
	uint8_t ending;
	uint8_t lengths[]; /* of each instruction */
};

/* The address after its last instruction. */
static inline uint64_t sift_pt_block_end(const struct sift_pt_block *block)
{
	return block->branch.from + block->branch.len;
}

/* All that one thread has decoded. All zeros is empty. */
struct sift_pt_cache {
	struct sift_keyed tables; /* by view and width */
	size_t size;
	uint64_t epoch; /* it changes when all is thrown out */
	struct sift_arena arena;
};

/* What has been decoded in one view and width, by address. */
struct sift_pt_block_table {
	uint64_t key;
	struct sift_map blocks, instructions;
};

/* The code that one task sees for a while. */
struct sift_pt_code {
	struct sift_pt_cache *cache;
	const struct sift_pt_view *views[2]; /* the process's and the kernel's */

	uint64_t switch_ip; /* of __switch_to(), if its calls are to be marked; else 0 */

	/* For what the views do not hold yet. A worker has no code_map. */
	struct sift_pt_code_map *code_map;
	const struct sift_task *task;
	const struct sift_pt_process *process;
	uint64_t time;
};

/* NULL when out of memory. */
struct sift_pt_block_table *sift_pt_code_table(const struct sift_pt_code *code, uint64_t address,
                                               uint8_t width);
/* The bytes from @address on; at least one if they are found. */
enum sift_pt_found sift_pt_code_bytes(const struct sift_pt_code *code, uint64_t address,
                                      struct sift_bytes *bytes);
enum sift_pt_found sift_pt_code_block(const struct sift_pt_code *code, uint64_t address, uint8_t width,
                                      struct sift_pt_block **block);
enum sift_pt_found sift_pt_code_instruction(const struct sift_pt_code *code, uint64_t address, uint8_t width,
                                            struct sift_pt_instruction *instruction);

/* Empties the cache if it has grown too large. */
void sift_pt_cache_trim(struct sift_pt_cache *cache);
void sift_pt_cache_free(struct sift_pt_cache *cache);
