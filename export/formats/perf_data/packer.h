/* Lays out records and header features in memory: the counterpart of a cursor. Failure sticks. */
#pragma once

#include "export/formats/writer.h"
#include "reader/record/omission.h"

/* All zeros is empty, and has this machine's byte order. */
struct sift_packer {
	struct sift_writer out;
	bool swap;
	size_t record_at; /* of the record that is open */
};

void sift_pack_u16(struct sift_packer *p, uint16_t value);
void sift_pack_u32(struct sift_packer *p, uint32_t value);
void sift_pack_u64(struct sift_packer *p, uint64_t value);
/* A word, or its two halves, that a record has only if it is @wanted. */
void sift_pack_if(struct sift_packer *p, bool wanted, uint64_t word);
void sift_pack_pair_if(struct sift_packer *p, bool wanted, uint32_t first, uint32_t second);
/* As many of @bytes as fit in @size, and then zeros. */
void sift_pack_fixed(struct sift_packer *p, struct sift_bytes bytes, size_t size);
/* As in a record: with 1 to 8 NULs, so that it fills whole words. */
void sift_pack_text(struct sift_packer *p, struct sift_text text);
/* As in a feature: behind its size, and padded to 64 bytes, which perf relies on. */
void sift_pack_string(struct sift_packer *p, struct sift_text text);

/* For a count that is known only after its items: leaves room for a u32, and returns its place. */
size_t sift_pack_later(struct sift_packer *p);
void sift_pack_settle(struct sift_packer *p, size_t place, uint32_t value);

/* A record is what is packed between the two. The second pads it to whole words; it must fit in 64 KiB. */
void sift_pack_begin(struct sift_packer *p, uint32_t type, uint16_t misc);
void sift_pack_end(struct sift_packer *p);

struct sift_trailer {
	int32_t pid, tid;
	uint64_t time;
	int32_t cpu;
	uint64_t id;
};

/* Ends the open record with the fields of @trailer that @sample_type asks for. */
void sift_pack_trailer(struct sift_packer *p, uint64_t sample_type, struct sift_trailer trailer);
/* A whole LOST or LOST_SAMPLES record. */
void sift_pack_lost(struct sift_packer *p, uint32_t type, uint64_t count, uint64_t sample_type,
                    struct sift_trailer trailer);
void sift_pack_omission(struct sift_packer *p, struct sift_omission omission, uint64_t sample_type,
                        struct sift_trailer trailer);
/* A BUILD_ID record, which is also an entry of the feature of that name. */
void sift_pack_build_id(struct sift_packer *p, uint16_t cpumode, struct sift_bytes id, struct sift_text path);

static inline void sift_pack_bytes(struct sift_packer *p, struct sift_bytes bytes)
{
	if (bytes.len)
		sift_put(&p->out, bytes.at, bytes.len);
}

/* What was packed, until the packer is next used. That leaves it empty. */
static inline struct sift_bytes sift_packer_take(struct sift_packer *p)
{
	struct sift_bytes bytes = { (const uint8_t *)p->out.at, p->out.error ? 0 : p->out.len };

	p->out.len = 0;
	return bytes;
}

static inline void sift_packer_free(struct sift_packer *p)
{
	sift_writer_free(&p->out);
}
