#include "tools/record/archive/bundle.h"

#include <inttypes.h>
#include <lzma.h>
#include <stdio.h>
#include <zstd.h>

#include "decode/symbols/binary.h"
#include "decode/symbols/tar.h"

/* A reader unpacks only so much, for fear of bombs. What is larger is stored as it is. */
#define MOST_TO_COMPRESS (512 * SIFT_MIB)
/* With this much of a file's own name, a member's always fits the header. */
#define MOST_OF_NAME 20

struct sift_bundle_member {
	const char *name;
	struct sift_bytes bytes;
};

static void spell_build_id(struct sift_bytes id, char text[static 2 * SIFT_BUILD_ID_SIZE + 1])
{
	memcpy(text, "-", 2);
	for (size_t i = 0; i < sift_min(id.len, SIFT_BUILD_ID_SIZE); i++)
		snprintf(text + 2 * i, 3, "%02x", id.at[i]);
}

/* Paths come from a recording, so only harmless characters of them go into what tar would make a file of. */
static const char *name_member(struct sift_bundle *bundle, const struct sift_bundled *file, const char *id)
{
	char base[MOST_OF_NAME + 1];
	size_t len = 0;

	for (const char *at = sift_base_name(file->path); *at && len < MOST_OF_NAME; at++)
		if (sift_is_digit(*at) || ((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z') || strchr("._+-", *at))
			base[len++] = *at;
	return sift_arena_printf(&bundle->arena, SIFT_ARCHIVE_FOLDER "%s/%zu-%.*s%s%s",
	                         file->build_id.len ? id : "no-build-id", bundle->members.len + 1, (int)len,
	                         base, file->suffix, file->bytes.len > MOST_TO_COMPRESS ? "" : ".zst");
}

/* One library is often mapped under several paths, and is stored once. NULL when out of memory. */
static const char *member_for(struct sift_bundle *bundle, const struct sift_bundled *file, const char *id)
{
	uint64_t key = sift_hash_mix(sift_hash_bytes(id, strlen(id)),
	                             lzma_crc32(file->bytes.at, file->bytes.len, 0));
	struct sift_bundle_member *member = sift_map_get(&bundle->by_content, key);

	if (member && member->bytes.len == file->bytes.len &&
	    !memcmp(member->bytes.at, file->bytes.at, file->bytes.len))
		return member->name;
	member = sift_arena_new(&bundle->arena, *member);
	if (!member)
		return NULL;
	*member = (struct sift_bundle_member){ name_member(bundle, file, id), file->bytes };
	return sift_vec_push(&bundle->members, member) && sift_map_put(&bundle->by_content, key, member)
	               ? member->name
	               : NULL;
}

/* The last field of a line. One that would not stay on its line is left empty. */
static void put_last_field(struct sift_writer *w, struct sift_text text)
{
	if (!sift_text_contains(text, "\n"))
		sift_put_text(w, text);
	sift_put_char(w, '\n');
}

bool sift_bundle_add(struct sift_bundle *bundle, const struct sift_bundled *file)
{
	char id[2 * SIFT_BUILD_ID_SIZE + 1];
	size_t start = bundle->lines.len, known = bundle->listed.count;
	const char *member;

	spell_build_id(file->build_id, id);
	member = member_for(bundle, file, id);
	if (!member)
		return false;
	sift_putf(&bundle->lines, "%s\t%s\t%s\t", sift_role_names[file->role], id, member);
	put_last_field(&bundle->lines, sift_text_of(file->path));
	if (bundle->lines.error ||
	    !sift_intern(&bundle->listed, bundle->lines.at + start, bundle->lines.len - start))
		return false;
	if (bundle->listed.count == known)
		bundle->lines.len = start;
	return true;
}

/* With no owner and no time, equal files make equal archives. */
static void put_member(struct sift_bundle *bundle, struct sift_writer *out, const char *name,
                       struct sift_bytes bytes)
{
	struct sift_tar_header tar = { .mode = "0000600",
		                       .uid = "0000000",
		                       .gid = "0000000",
		                       .time = "00000000000",
		                       .type = SIFT_TAR_REGULAR,
		                       .magic = "ustar",
		                       .version = { '0', '0' } };

	memcpy(tar.name, name, strnlen(name, sizeof tar.name));
	snprintf(tar.size, sizeof tar.size, "%011" PRIo64, bytes.len & SIFT_TAR_MOST_BYTES);
	snprintf(tar.checksum, sizeof tar.checksum, "%06o", sift_tar_checksum(tar) & 0777777);
	sift_put(out, &tar, sizeof tar);
	sift_put(out, bytes.at, bytes.len);
	sift_put_repeat(out, '\0', sift_tar_padding(bytes.len));
	bundle->written += sizeof tar + bytes.len + sift_tar_padding(bytes.len);
}

static bool put_index(struct sift_bundle *bundle, const struct sift_recording *recording,
                      struct sift_writer *out)
{
	const struct sift_header *header = &recording->header;
	struct sift_bytes first = sift_first_records(header, &recording->input);
	struct sift_writer index = { 0 };
	bool ok;

	sift_putf(&index, SIFT_ARCHIVE_MAGIC "%d\nrecording\t%" PRIu64 "\t", SIFT_ARCHIVE_VERSION,
	          sift_least_event_id(header));
	put_last_field(&index, sift_header_text(header, SIFT_FEATURE_HOSTNAME));
	if (first.len)
		sift_putf(&index, "records\t%zu\t%08" PRIx32 "\n", first.len,
		          lzma_crc32(first.at, first.len, 0));
	sift_put_text(&index, sift_writer_text(&bundle->lines));
	sift_putf(&index, "check\t%08" PRIx32 "\n", lzma_crc32((uint8_t *)index.at, index.len, 0));
	ok = !index.error;
	if (ok)
		put_member(bundle, out, SIFT_ARCHIVE_INDEX,
		           (struct sift_bytes){ (uint8_t *)index.at, index.len });
	sift_writer_free(&index);
	return ok;
}

static bool put_compressed(struct sift_bundle *bundle, ZSTD_CCtx *context, struct sift_writer *out,
                           const struct sift_bundle_member *member)
{
	size_t room = ZSTD_compressBound(member->bytes.len), len;
	uint8_t *packed = sift_alloc(room, 1);

	if (!packed)
		return false;
	len = ZSTD_compress2(context, packed, room, member->bytes.at, member->bytes.len);
	if (!ZSTD_isError(len))
		put_member(bundle, out, member->name, (struct sift_bytes){ packed, len });
	sift_free(packed);
	return !ZSTD_isError(len);
}

int sift_bundle_write(struct sift_bundle *bundle, const struct sift_recording *recording,
                      struct sift_writer *out, struct sift_error *err)
{
	ZSTD_CCtx *context = ZSTD_createCCtx();
	bool ok = context && !ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1)) &&
	          put_index(bundle, recording, out);

	for (size_t i = 0; ok && !out->error && i < bundle->members.len; i++) {
		const struct sift_bundle_member *member = bundle->members.at[i];

		if (member->bytes.len > MOST_TO_COMPRESS)
			put_member(bundle, out, member->name, member->bytes);
		else
			ok = put_compressed(bundle, context, out, member);
	}
	ZSTD_freeCCtx(context);
	if (!ok)
		return sift_no_memory(err);
	sift_put_repeat(out, '\0', 2 * SIFT_TAR_BLOCK);
	bundle->written += 2 * SIFT_TAR_BLOCK;
	sift_writer_flush(out);
	return sift_writer_check(out, err);
}

void sift_bundle_free(struct sift_bundle *bundle)
{
	sift_vec_free(&bundle->members);
	sift_map_free(&bundle->by_content);
	sift_writer_free(&bundle->lines);
	sift_intern_free(&bundle->listed);
	sift_arena_free(&bundle->arena);
}
