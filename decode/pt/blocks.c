#include "decode/pt/blocks.h"

#include "decode/pt/scan.h"

#define CACHE_SIZE (48 * SIFT_MIB)
/* What an entry costs in a map that is a third full. */
#define SLOT_COST (3 * sizeof(struct sift_map_slot))

struct sift_pt_shelf *sift_pt_code_shelf(const struct sift_pt_code *code, uint64_t address, uint8_t width)
{
	struct sift_pt_cache *cache = code->cache;
	uint64_t key = (uintptr_t)code->views[sift_pt_in_kernel(address)] + width / 32;
	struct sift_pt_shelf *shelf = sift_map_get(&cache->shelves, key);

	if (shelf)
		return shelf;
	shelf = sift_arena_new(&cache->arena, *shelf);
	cache->size += SIFT_KIB;
	return shelf && sift_map_put(&cache->shelves, key, shelf) ? shelf : NULL;
}

enum sift_pt_found sift_pt_code_bytes(const struct sift_pt_code *code, uint64_t address,
                                      struct sift_bytes *bytes)
{
	const struct sift_pt_view *view = code->views[sift_pt_in_kernel(address)];
	enum sift_pt_found found;

	*bytes = sift_pt_view_bytes(view, address);
	if (bytes->len)
		return SIFT_PT_FOUND;
	if (!code->atlas)
		return SIFT_PT_FOUND_NO_ATLAS;
	found = sift_pt_atlas_fetch(code->atlas, code->task, address, code->time);
	*bytes = sift_pt_view_bytes(view, address);
	return found == SIFT_PT_FOUND && !bytes->len ? SIFT_PT_FOUND_NOTHING : found;
}

static void *shelve(struct sift_pt_cache *cache, struct sift_map *map, uint64_t address, size_t size)
{
	void *room = sift_arena_alloc(&cache->arena, 1, size);

	cache->size += size + SLOT_COST;
	return room && sift_map_put(map, address, room) ? room : NULL;
}

enum sift_pt_found sift_pt_code_block(const struct sift_pt_code *code, uint64_t address, uint8_t width,
                                      struct sift_pt_block **block)
{
	struct sift_pt_shelf *shelf = sift_pt_code_shelf(code, address, width);
	struct sift_pt_block model = { .start = address };
	uint8_t lengths[SIFT_PT_LONGEST_BLOCK];
	enum sift_pt_found found;

	*block = shelf ? sift_map_get(&shelf->blocks, address) : NULL;
	if (*block || !shelf)
		return shelf ? SIFT_PT_FOUND : SIFT_PT_FOUND_NO_MEMORY;
	found = sift_pt_scan_block(code, width, &model, lengths);
	if (found != SIFT_PT_FOUND)
		return found;
	*block = shelve(code->cache, &shelf->blocks, address, sizeof model + model.branch.instructions);
	if (!*block)
		return SIFT_PT_FOUND_NO_MEMORY;
	**block = model;
	memcpy((*block)->lengths, lengths, model.branch.instructions);
	return SIFT_PT_FOUND;
}

enum sift_pt_found sift_pt_code_instruction(const struct sift_pt_code *code, uint64_t address, uint8_t width,
                                            struct sift_pt_instruction *instruction)
{
	struct sift_pt_shelf *shelf = sift_pt_code_shelf(code, address, width);
	struct sift_pt_instruction *known = shelf ? sift_map_get(&shelf->instructions, address) : NULL;
	enum sift_pt_found found;

	if (known)
		*instruction = *known;
	if (known || !shelf)
		return shelf ? SIFT_PT_FOUND : SIFT_PT_FOUND_NO_MEMORY;
	*instruction = (struct sift_pt_instruction){ 0 };
	found = sift_pt_scan_instruction(code, width, address, instruction);
	if (found != SIFT_PT_FOUND)
		return found;
	known = shelve(code->cache, &shelf->instructions, address, sizeof *known);
	if (!known)
		return SIFT_PT_FOUND_NO_MEMORY;
	*known = *instruction;
	return SIFT_PT_FOUND;
}

void sift_pt_cache_trim(struct sift_pt_cache *cache)
{
	if (cache->size > CACHE_SIZE)
		sift_pt_cache_free(cache);
}

void sift_pt_cache_free(struct sift_pt_cache *cache)
{
	sift_map_each(slot, &cache->shelves) {
		struct sift_pt_shelf *shelf = slot->value;

		sift_map_free(&shelf->blocks);
		sift_map_free(&shelf->instructions);
	}
	sift_map_free(&cache->shelves);
	sift_arena_free(&cache->arena);
	*cache = (struct sift_pt_cache){ .epoch = cache->epoch + 1 };
}
