#include "offcpu/why/tally.h"

#define FEW_ROWS 8

static uint32_t hash_of(const struct sift_blame *blame)
{
	uint64_t hash = sift_hash_mix((uintptr_t)blame->task, (uintptr_t)blame->culprit << 16);

	return sift_hash_mix(hash,
	                     (uintptr_t)blame->detail + blame->cause + ((uint64_t)blame->evidence << 56));
}

static struct sift_tally_row *find(const struct sift_tally *tally, const struct sift_blame *blame)
{
	uint32_t hash;

	if (tally->rows.len <= FEW_ROWS) {
		sift_vec_each(row, &tally->rows)
			if (row->blame.cause == blame->cause && !memcmp(&row->blame, blame, sizeof *blame))
				return row;
		return NULL;
	}
	hash = hash_of(blame);
	sift_hash_index_each(i, &tally->index, hash)
		if (!memcmp(&tally->rows.at[i].blame, blame, sizeof *blame))
			return &tally->rows.at[i];
	return NULL;
}

static bool append(struct sift_tally *tally, const struct sift_tally_row *row)
{
	if (!sift_vec_push(&tally->rows, *row))
		return false;
	while (tally->rows.len > FEW_ROWS && tally->index.links.len < tally->rows.len)
		if (!sift_hash_index_add(&tally->index,
		                         hash_of(&tally->rows.at[tally->index.links.len].blame)))
			return false;
	return true;
}

bool sift_tally_add(struct sift_tally *tally, const struct sift_tally_row *row)
{
	struct sift_tally_row *sum = find(tally, &row->blame);

	if (!sum)
		return append(tally, row);
	sum->ns += row->ns;
	sum->count += row->count;
	sum->cpu = sum->cpu == row->cpu ? sum->cpu : -1;
	if (row->longest_ns > sum->longest_ns) {
		sum->longest_ns = row->longest_ns;
		sum->longest_start_ns = row->longest_start_ns;
		sum->longest_cpu = row->longest_cpu;
	}
	return true;
}

void sift_tally_clear(struct sift_tally *tally)
{
	tally->rows.len = 0;
	if (tally->index.links.len)
		sift_hash_index_free(&tally->index);
}

void sift_tally_free(struct sift_tally *tally)
{
	sift_vec_free(&tally->rows);
	sift_hash_index_free(&tally->index);
}
