#include "decode/pt/blocks.h"

#include "decode/pt/scan.h"

#define CACHE_SIZE (48 * SIFT_MIB)
/* What an entry costs in a map that is a third full. */
#define SLOT_COST (3 * sizeof(struct sift_map_slot))

struct sift_pt_block_table *sift_pt_code_table(const struct sift_pt_code *code, uint64_t address,
                                               uint8_t width)
{
	uint64_t key = (uintptr_t)code->views[sift_pt_in_kernel(address)] + width / 32;

	return sift_keyed_get(&code->cache->tables, &key, sizeof key, sizeof(struct sift_pt_block_table));
}

enum sift_pt_found sift_pt_code_bytes(const struct sift_pt_code *code, uint64_t address,
                                      struct sift_bytes *bytes)
{
	const struct sift_pt_view *view = code->views[sift_pt_in_kernel(address)];
	enum sift_pt_found found;

	*bytes = sift_pt_view_bytes(view, address);
	if (bytes->len)
		return SIFT_PT_FOUND;
	if (!code->code_map)
		return SIFT_PT_FOUND_NO_CODE_MAP;
	found = sift_pt_code_map_fetch(code->code_map, code->task, address, code->time);
	*bytes = sift_pt_view_bytes(view, address);
	return found == SIFT_PT_FOUND && !bytes->len ? SIFT_PT_FOUND_NOTHING : found;
}

static void *add_to_cache(struct sift_pt_cache *cache, struct sift_map *map, uint64_t address, size_t size)
{
	void *room = sift_arena_alloc(&cache->arena, 1, size);

	cache->size += size + SLOT_COST;
	return room && sift_map_put(map, address, room) ? room : NULL;
}

enum sift_pt_found sift_pt_code_block(const struct sift_pt_code *code, uint64_t address, uint8_t width,
                                      struct sift_pt_block **block)
{
	struct sift_pt_block_table *table = sift_pt_code_table(code, address, width);
	struct sift_pt_block model = { .start = address };
	uint8_t lengths[SIFT_PT_LONGEST_BLOCK];
	enum sift_pt_found found;

	*block = table ? sift_map_get(&table->blocks, address) : NULL;
	if (*block || !table)
		return table ? SIFT_PT_FOUND : SIFT_PT_FOUND_NO_MEMORY;
	found = sift_pt_scan_block(code, width, &model, lengths);
	if (found != SIFT_PT_FOUND)
		return found;
	*block = add_to_cache(code->cache, &table->blocks, address, sizeof model + model.branch.instructions);
	if (!*block)
		return SIFT_PT_FOUND_NO_MEMORY;
	**block = model;
	memcpy((*block)->lengths, lengths, model.branch.instructions);
	return SIFT_PT_FOUND;
}

enum sift_pt_found sift_pt_code_instruction(const struct sift_pt_code *code, uint64_t address, uint8_t width,
                                            struct sift_pt_instruction *instruction)
{
	struct sift_pt_block_table *table = sift_pt_code_table(code, address, width);
	struct sift_pt_instruction *known = table ? sift_map_get(&table->instructions, address) : NULL;
	enum sift_pt_found found;

	if (known)
		*instruction = *known;
	if (known || !table)
		return table ? SIFT_PT_FOUND : SIFT_PT_FOUND_NO_MEMORY;
	*instruction = (struct sift_pt_instruction){ 0 };
	found = sift_pt_scan_instruction(code, width, address, instruction);
	if (found != SIFT_PT_FOUND)
		return found;
	known = add_to_cache(code->cache, &table->instructions, address, sizeof *known);
	if (!known)
		return SIFT_PT_FOUND_NO_MEMORY;
	*known = *instruction;
	return SIFT_PT_FOUND;
}

void sift_pt_cache_trim(struct sift_pt_cache *cache)
{
	if (cache->size + cache->tables.all.len * SIFT_KIB > CACHE_SIZE)
		sift_pt_cache_free(cache);
}

void sift_pt_cache_free(struct sift_pt_cache *cache)
{
	sift_keyed_each(table, struct sift_pt_block_table, &cache->tables) {
		sift_map_free(&table->blocks);
		sift_map_free(&table->instructions);
	}
	sift_keyed_free(&cache->tables);
	sift_arena_free(&cache->arena);
	*cache = (struct sift_pt_cache){ .epoch = cache->epoch + 1 };
}
