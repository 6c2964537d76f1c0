#include "reader/order/store.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "reader/base/file.h"

#define BUDGET (24 * SIFT_MIB)
/* Small blocks cost more to spill than to keep: mostly they are markers between the large ones. */
#define LEAST_SPILLED 256

static int spill(struct sift_store *store, struct sift_kept_block *kept, struct sift_error *err)
{
	struct sift_bytes bytes = kept->block.bytes;

	store->spilled += bytes.len;
	if (sift_temp_allow(store->spilled, err) < 0)
		return -1;
	if (!store->spill_size)
		store->spill_fd = sift_temp_open(err);
	if (store->spill_fd < 0)
		return -1;
	kept->block.bytes.at = NULL;
	kept->spilled_at = store->spill_size;
	store->spill_size += bytes.len;
	return sift_temp_write(store->spill_fd, bytes.at, bytes.len, err);
}

static uint8_t *make_room(struct sift_store *store, struct sift_kept_block *kept, struct sift_error *err)
{
	uint8_t *room = sift_alloc(kept->block.bytes.len, 1);

	kept->block.bytes.at = room;
	if (!room)
		return sift_no_memory_null(err);
	store->held += kept->block.bytes.len;
	return room;
}

bool sift_store_would_spill(const struct sift_store *store, const struct sift_block *block)
{
	return !block->mapped && store->held + block->bytes.len > BUDGET && block->bytes.len >= LEAST_SPILLED;
}

struct sift_kept_block *sift_store_keep(struct sift_store *store, const struct sift_block *block,
                                        struct sift_error *err)
{
	struct sift_kept_block *kept = sift_alloc(1, sizeof *kept);
	uint8_t *room;

	if (!kept)
		return sift_no_memory_null(err);
	*kept = (struct sift_kept_block){ .block = *block, .users = 1 };
	if (block->mapped)
		return kept;
	if (sift_store_would_spill(store, block)) {
		if (spill(store, kept, err) == 0)
			return kept;
	} else if ((room = make_room(store, kept, err))) {
		memcpy(room, block->bytes.at, block->bytes.len);
		return kept;
	}
	sift_free(kept);
	return NULL;
}

int sift_store_load(struct sift_store *store, struct sift_kept_block *kept, struct sift_error *err)
{
	size_t len = kept->block.bytes.len;
	uint8_t *room;

	if (kept->block.bytes.at)
		return 0;
	room = make_room(store, kept, err);
	if (!room)
		return -1;
	if (!sift_read_at(store->spill_fd, room, len, kept->spilled_at))
		return sift_fail(err, SIFT_IO, "cannot read back a temporary file: %s", strerror(errno));
	store->spilled -= len;
	/* An endless stream must not fill the disk. Without support for holes, it only takes more room. */
	(void)!fallocate(store->spill_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, kept->spilled_at, len);
	return 0;
}

void sift_store_drop(struct sift_store *store, struct sift_kept_block *kept)
{
	struct sift_block *block = &kept->block;

	if (--kept->users)
		return;
	if (block->mapped) {
		sift_input_pass(store->input, block->part, block->bytes);
	} else if (block->bytes.at) {
		store->held -= block->bytes.len;
		sift_free((void *)block->bytes.at);
	}
	sift_free(kept);
}

void sift_store_free(struct sift_store *store)
{
	if (store->spill_size)
		close(store->spill_fd);
}
