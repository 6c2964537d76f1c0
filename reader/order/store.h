/*
 * Keeps blocks from when they are scanned until their records have been delivered. A mapped block costs only
 * its description. Others are copied, to memory up to a budget, and beyond it to a temporary file.
 */
#pragma once

#include "reader/input/scanner.h"

struct sift_kept_block {
	struct sift_block block; /* bytes.at is NULL while it is spilled */
	uint64_t spilled_at;
	size_t users;
};

struct sift_store {
	struct sift_input *input;
	size_t held; /* bytes of copies in memory */
	int spill_fd;
	uint64_t spill_size; /* 0 until the file is opened */
	uint64_t spilled;    /* bytes that wait there now */
};

bool sift_store_would_spill(const struct sift_store *store, const struct sift_block *block);
/* The result has one user. NULL on failure. */
struct sift_kept_block *sift_store_keep(struct sift_store *store, const struct sift_block *block,
                                        struct sift_error *err);
/* Brings a block back into memory, if it was spilled. */
int sift_store_load(struct sift_store *store, struct sift_kept_block *kept, struct sift_error *err);
/* Takes away one user, and frees the block after the last. */
void sift_store_drop(struct sift_store *store, struct sift_kept_block *kept);
/* All blocks must have been dropped. */
void sift_store_free(struct sift_store *store);
