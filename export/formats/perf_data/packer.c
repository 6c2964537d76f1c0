#include "export/formats/perf_data/packer.h"

#include <assert.h>

#include "reader/base/notes.h"

#define DEFINE_PACK(bits)                                                   \
	void sift_pack_u##bits(struct sift_packer *p, uint##bits##_t value) \
	{                                                                   \
		value = sift_load_u##bits(&value, p->swap);                 \
		sift_put(&p->out, &value, sizeof value);                    \
	}

DEFINE_PACK(16)
DEFINE_PACK(32)
DEFINE_PACK(64)

void sift_pack_if(struct sift_packer *p, bool wanted, uint64_t word)
{
	if (wanted)
		sift_pack_u64(p, word);
}

void sift_pack_pair_if(struct sift_packer *p, bool wanted, uint32_t first, uint32_t second)
{
	if (!wanted)
		return;
	sift_pack_u32(p, first);
	sift_pack_u32(p, second);
}

void sift_pack_fixed(struct sift_packer *p, struct sift_bytes bytes, size_t size)
{
	bytes.len = sift_min(bytes.len, size);
	sift_pack_bytes(p, bytes);
	sift_put_repeat(&p->out, 0, size - bytes.len);
}

void sift_pack_text(struct sift_packer *p, struct sift_text text)
{
	sift_pack_fixed(p, (struct sift_bytes){ (const uint8_t *)text.at, text.len },
	                text.len + 8 - text.len % 8);
}

void sift_pack_string(struct sift_packer *p, struct sift_text text)
{
	size_t size = text.len + 64 - text.len % 64;

	sift_pack_u32(p, size);
	sift_pack_fixed(p, (struct sift_bytes){ (const uint8_t *)text.at, text.len }, size);
}

size_t sift_pack_later(struct sift_packer *p)
{
	size_t place = p->out.len;

	sift_pack_u32(p, 0);
	return place;
}

void sift_pack_settle(struct sift_packer *p, size_t place, uint32_t value)
{
	value = sift_load_u32(&value, p->swap);
	if (!p->out.error)
		memcpy(p->out.at + place, &value, sizeof value);
}

void sift_pack_begin(struct sift_packer *p, uint32_t type, uint16_t misc)
{
	p->record_at = p->out.len;
	sift_pack_u32(p, type);
	sift_pack_u16(p, misc);
	sift_pack_u16(p, 0);
}

void sift_pack_end(struct sift_packer *p)
{
	uint16_t size;

	sift_put_repeat(&p->out, 0, -(p->out.len - p->record_at) % 8);
	if (p->out.error)
		return;
	assert(p->out.len - p->record_at <= UINT16_MAX);
	size = p->out.len - p->record_at;
	size = sift_load_u16(&size, p->swap);
	memcpy(p->out.at + p->record_at + SIFT_RECORD_HEADER_SIZE - sizeof size, &size, sizeof size);
}

void sift_pack_trailer(struct sift_packer *p, uint64_t sample_type, struct sift_trailer trailer)
{
	sift_pack_pair_if(p, sample_type & SIFT_SAMPLE_TID, trailer.pid, trailer.tid);
	sift_pack_if(p, sample_type & SIFT_SAMPLE_TIME, trailer.time);
	sift_pack_if(p, sample_type & SIFT_SAMPLE_ID, trailer.id);
	sift_pack_if(p, sample_type & SIFT_SAMPLE_STREAM_ID, trailer.id);
	sift_pack_pair_if(p, sample_type & SIFT_SAMPLE_CPU, trailer.cpu, 0);
	sift_pack_if(p, sample_type & SIFT_SAMPLE_IDENTIFIER, trailer.id);
	sift_pack_end(p);
}

void sift_pack_lost(struct sift_packer *p, uint32_t type, uint64_t count, uint64_t sample_type,
                    struct sift_trailer trailer)
{
	sift_pack_begin(p, type, 0);
	if (type == SIFT_RECORD_LOST)
		sift_pack_u64(p, trailer.id);
	sift_pack_u64(p, count);
	sift_pack_trailer(p, sample_type, trailer);
}

void sift_pack_omission(struct sift_packer *p, struct sift_omission omission, uint64_t sample_type,
                        struct sift_trailer trailer)
{
	sift_pack_begin(p, SIFT_RECORD_LOST_SAMPLES, SIFT_MISC_LOST_BY_FILTER);
	sift_pack_u64(p, 0);
	sift_pack_u64(p, SIFT_OMISSION_TAG | omission.kind);
	sift_pack_u64(p, omission.value);
	sift_pack_trailer(p, sample_type, trailer);
}

void sift_pack_build_id(struct sift_packer *p, uint16_t cpumode, struct sift_bytes id, struct sift_text path)
{
	const uint32_t host = -1; /* a guest has the pid of its hypervisor here */
	uint8_t size = sift_min(id.len, SIFT_BUILD_ID_SIZE);

	sift_pack_begin(p, SIFT_RECORD_BUILD_ID, cpumode | SIFT_MISC_BUILD_ID_SIZE);
	sift_pack_u32(p, host);
	sift_pack_fixed(p, id, SIFT_BUILD_ID_SIZE);
	sift_pack_fixed(p, (struct sift_bytes){ &size, 1 }, 4);
	sift_pack_text(p, path);
	sift_pack_end(p);
}
