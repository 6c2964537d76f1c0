#include "decode/profile/block_tally.h"

#include "decode/symbols/hits.h"

/* Only what a focus selects by is kept, so that more blocks are summed. NULL when out of memory. */
static const struct sift_interned *keep_setting(struct sift_block_tallies *blocks,
                                                const struct sift_setting *setting)
{
	const struct sift_context *context = &setting->context;
	struct sift_setting kept = { { context->attr, context->comm, .parent = context->parent,
		                       .pid = context->pid, .tid = context->tid,
		                       .parallelism = context->parallelism },
		                     .task = setting->task };

	return sift_intern(&blocks->settings, &kept, sizeof kept);
}

static void open_slot(struct sift_block_tallies *blocks, uint64_t start_ns)
{
	if (start_ns == blocks->open_ns)
		return;
	sift_hash_index_free(&blocks->index);
	blocks->first_open = blocks->all.len;
	blocks->open_ns = start_ns;
}

static bool add(struct sift_block_tallies *blocks, const struct sift_block_tally *tally, uint32_t hash)
{
	sift_hash_index_each(i, &blocks->index, hash) {
		struct sift_block_tally *known = &blocks->all.at[blocks->first_open + i];

		if (known->branch == tally->branch && known->setting == tally->setting) {
			sift_block_cost_add(&known->cost, &tally->cost);
			return true;
		}
	}
	return sift_vec_push(&blocks->all, *tally) && sift_hash_index_add(&blocks->index, hash);
}

bool sift_block_tallies_add(struct sift_block_tallies *blocks, const struct sift_hit *hit,
                            struct sift_resolver *resolver, const struct sift_setting *setting, uint64_t time,
                            unsigned slot_bits)
{
	struct sift_block_cursor cursor = { sift_resolver_header(resolver), .hit = hit };
	const struct sift_interned *kept = keep_setting(blocks, setting);
	struct sift_block_tally tally = { .time = time };

	if (!kept)
		return false;
	tally.setting = (const struct sift_setting *)kept->bytes;
	open_slot(blocks, time >> slot_bits << slot_bits);
	for (uint64_t address; sift_block_next(&cursor, &address, &tally.cost);) {
		if (!(tally.branch = sift_hit_locate(hit, resolver, address)))
			return false;
		if (tally.branch->symbol &&
		    !add(blocks, &tally, sift_hash_mix(0, (uint64_t)kept->id << 32 | tally.branch->index)))
			return false;
	}
	return true;
}

void sift_block_tallies_free(struct sift_block_tallies *blocks)
{
	sift_vec_free(&blocks->all);
	sift_intern_free(&blocks->settings);
	sift_hash_index_free(&blocks->index);
}
