#include "decode/pt/blocks.h"

#include <Zydis/Zydis.h>

#define LONGEST_BLOCK 255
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

static void init_decoder(ZydisDecoder *decoder, uint8_t width)
{
	if (width == 64)
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	else if (width == 32)
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32);
	else
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LONG_COMPAT_16, ZYDIS_STACK_WIDTH_16);
}

/* An instruction may run on into another page, which is read only if it does. */
static enum sift_pt_found decode(const struct sift_pt_code *code, const ZydisDecoder *decoder,
                                 uint64_t address, struct sift_pt_instruction *raw,
                                 ZydisDecodedInstruction *decoded)
{
	ZyanStatus status = ZYDIS_STATUS_NO_MORE_DATA;

	for (size_t have = 0; status == ZYDIS_STATUS_NO_MORE_DATA && have < sizeof raw->bytes;) {
		struct sift_bytes bytes;
		enum sift_pt_found found = sift_pt_code_bytes(code, address + have, &bytes);

		if (found != SIFT_PT_FOUND)
			return found;
		bytes.len = sift_min(bytes.len, sizeof raw->bytes - have);
		memcpy(raw->bytes + have, bytes.at, bytes.len);
		have += bytes.len;
		status = ZydisDecoderDecodeInstruction(decoder, NULL, raw->bytes, have, decoded);
	}
	if (!ZYAN_SUCCESS(status))
		return SIFT_PT_FOUND_NOTHING;
	raw->len = decoded->length;
	return SIFT_PT_FOUND;
}

/* 0 if it is no branch. Those of transactions and hypercalls show in the trace as asynchronous events. */
static uint16_t flags_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return SIFT_IP_BRANCH;
	case ZYDIS_MNEMONIC_CALL:
		return SIFT_IP_BRANCH | SIFT_IP_CALL;
	case ZYDIS_MNEMONIC_RET:
		return SIFT_IP_BRANCH | SIFT_IP_RETURN;
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
		return SIFT_IP_BRANCH | SIFT_IP_CALL | SIFT_IP_INTERRUPT;
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_UIRET:
		return SIFT_IP_BRANCH | SIFT_IP_RETURN | SIFT_IP_INTERRUPT;
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
		return SIFT_IP_BRANCH | SIFT_IP_CALL | SIFT_IP_SYSCALL;
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_SYSEXIT:
		return SIFT_IP_BRANCH | SIFT_IP_RETURN | SIFT_IP_SYSCALL;
	case ZYDIS_MNEMONIC_VMLAUNCH:
	case ZYDIS_MNEMONIC_VMRESUME:
		return SIFT_IP_BRANCH | SIFT_IP_CALL | SIFT_IP_VM_ENTRY;
	case ZYDIS_MNEMONIC_XBEGIN:
	case ZYDIS_MNEMONIC_XEND:
		return 0;
	default:
		return decoded->meta.category == ZYDIS_CATEGORY_COND_BR ? SIFT_IP_BRANCH | SIFT_IP_CONDITIONAL
		                                                        : 0;
	}
}

static enum sift_pt_ending ending_of(const ZydisDecodedInstruction *decoded, uint16_t flags)
{
	bool is_near = decoded->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR;

	if (flags & SIFT_IP_CONDITIONAL)
		return SIFT_PT_END_CONDITIONAL;
	/* A call of the next instruction only fetches its address, and the hardware expects no return. */
	if (decoded->raw.imm[0].is_relative)
		return flags & SIFT_IP_CALL && decoded->raw.imm[0].value.s ? SIFT_PT_END_CALL
		                                                           : SIFT_PT_END_JUMP;
	if (is_near && decoded->mnemonic == ZYDIS_MNEMONIC_CALL)
		return SIFT_PT_END_INDIRECT_CALL;
	return is_near && decoded->mnemonic == ZYDIS_MNEMONIC_RET ? SIFT_PT_END_RETURN : SIFT_PT_END_INDIRECT;
}

/* Fills in @block and @lengths. A block ends before what cannot be read, which may never be reached. */
static enum sift_pt_found scan(const struct sift_pt_code *code, uint8_t width, struct sift_pt_block *block,
                               uint8_t *lengths)
{
	struct sift_pt_branch *last = &block->branch;
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	init_decoder(&decoder, width);
	last->from = block->start;
	while (!last->flags && last->instructions < LONGEST_BLOCK) {
		struct sift_pt_instruction raw;
		enum sift_pt_found found = decode(code, &decoder, sift_pt_block_end(block), &raw, &decoded);

		if (found != SIFT_PT_FOUND)
			return last->instructions && found != SIFT_PT_FOUND_NO_MEMORY ? SIFT_PT_FOUND : found;
		last->from += last->len;
		last->len = lengths[last->instructions++] = raw.len;
		last->flags = flags_of(&decoded);
	}
	if (last->flags)
		block->ending = ending_of(&decoded, last->flags);
	if (last->flags && decoded.raw.imm[0].is_relative)
		last->to = (sift_pt_block_end(block) + decoded.raw.imm[0].value.s) &
		           (width == 64 ? UINT64_MAX : UINT32_MAX);
	return SIFT_PT_FOUND;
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
	uint8_t lengths[LONGEST_BLOCK];
	enum sift_pt_found found;

	*block = shelf ? sift_map_get(&shelf->blocks, address) : NULL;
	if (*block || !shelf)
		return shelf ? SIFT_PT_FOUND : SIFT_PT_FOUND_NO_MEMORY;
	found = scan(code, width, &model, lengths);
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
	ZydisDecodedInstruction decoded;
	enum sift_pt_found found;
	ZydisDecoder decoder;

	if (known)
		*instruction = *known;
	if (known || !shelf)
		return shelf ? SIFT_PT_FOUND : SIFT_PT_FOUND_NO_MEMORY;
	init_decoder(&decoder, width);
	*instruction = (struct sift_pt_instruction){ 0 };
	found = decode(code, &decoder, address, instruction, &decoded);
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
