#include "reader/header/stack_table.h"

/*
 * From its lowest bit up, a node has part of an address, the index of its caller's node, and a bit that
 * stands for all ones in the rest of the address. A stack's id has the index of its first node, and then its
 * length.
 */
#define ADDRESS_BITS 40
#define INDEX_BITS 23
#define LOW(bits) ((UINT64_C(1) << (bits)) - 1)
/* No record could have held a longer chain. */
#define MOST_ENTRIES (UINT16_MAX / 8)

static uint64_t key_of(uint32_t pid, uint32_t index)
{
	return (uint64_t)pid << 32 | index;
}

bool sift_stack_table_read(struct sift_stack_table *table, struct sift_cursor *c)
{
	table->swap = c->swap;
	for (uint32_t processes = sift_take_u32(c); processes && !c->overrun; processes--) {
		uint32_t pid = sift_take_u32(c);

		sift_take_u32(c); /* the size of hiperf's own hash table */
		for (uint32_t nodes = sift_take_u32(c); nodes && !c->overrun; nodes--) {
			uint32_t index = sift_take_u32(c);
			struct sift_bytes node = sift_take(c, 8);

			if (node.len && !sift_map_put(&table->nodes, key_of(pid, index), (void *)node.at))
				return false;
		}
	}
	return true;
}

bool sift_stack_table_expand(const struct sift_stack_table *table, uint32_t pid, uint64_t stack_id,
                             sift_chain *chain)
{
	uint64_t index = stack_id & LOW(INDEX_BITS), length = sift_min(stack_id >> INDEX_BITS, MOST_ENTRIES);

	for (chain->len = 0; index && chain->len < length;) {
		const void *at = sift_map_get(&table->nodes, key_of(pid, index));
		uint64_t node;

		if (!at)
			break;
		node = sift_load_u64(at, table->swap);
		if (!sift_vec_push(chain, node >> 63 ? node | ~LOW(ADDRESS_BITS) : node & LOW(ADDRESS_BITS)))
			return false;
		index = node >> ADDRESS_BITS & LOW(INDEX_BITS);
	}
	return true;
}
