#include "decode/profile/hash_index.h"

static void chain(struct sift_hash_index *index, uint32_t item)
{
	uint32_t *head = &index->heads.at[index->links.at[item].hash & (index->heads.len - 1)];

	index->links.at[item].next = *head;
	*head = item + 1;
}

static bool grow(struct sift_hash_index *index)
{
	size_t count = sift_max(2 * index->heads.len, 16);

	if (!sift_vec_extend(&index->heads, count))
		return false;
	memset(index->heads.at, 0, count * sizeof *index->heads.at);
	for (size_t item = 0; item < index->links.len; item++)
		chain(index, item);
	return true;
}

bool sift_hash_index_add(struct sift_hash_index *index, uint32_t hash)
{
	if ((index->links.len == index->heads.len && !grow(index)) ||
	    !sift_vec_push(&index->links, (struct sift_hash_link){ .hash = hash }))
		return false;
	chain(index, index->links.len - 1);
	return true;
}

void sift_hash_index_free(struct sift_hash_index *index)
{
	sift_vec_free(&index->heads);
	sift_vec_free(&index->links);
}
