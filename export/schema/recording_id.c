#include "export/schema/recording_id.h"

#include <endian.h>
#include <inttypes.h>

#define END_BYTES (64 * SIFT_KIB)

/* FNV-1a. Ids are kept in other people's databases, so this must not follow the hash of our maps. */
static uint64_t hash_bytes(uint64_t hash, const uint8_t *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++)
		hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
	return hash;
}

static uint64_t hash_number(uint64_t hash, uint64_t number)
{
	number = htole64(number);
	return hash_bytes(hash, (const uint8_t *)&number, sizeof number);
}

const char *sift_recording_id(const struct sift_recording *recording, struct sift_arena *arena)
{
	const struct sift_header *header = &recording->header;
	struct sift_text host = sift_header_text(header, SIFT_FEATURE_HOSTNAME);
	uint64_t hash = hash_number(UINT64_C(0xcbf29ce484222325), recording->health.start_ns);

	sift_vec_each(attr, &header->attrs)
		hash = hash_number(hash_number(hash, (*attr)->type), (*attr)->config);
	sift_vec_each(part, &recording->input.parts) {
		size_t len = sift_min(part->map.len, END_BYTES);

		/* A file has its length in its header, but a pipe does not. */
		if (header->is_pipe)
			hash = hash_number(hash, part->map.len);
		if (len)
			hash = hash_bytes(hash_bytes(hash, part->map.at, len),
			                  part->map.at + part->map.len - len, len);
	}
	return sift_arena_printf(arena, "%.*s-%016" PRIx64,
	                         SIFT_TEXT_ARGS(host.len ? host : sift_text_of("unknown")), hash);
}
