/* A record's event, time and CPU, found without decoding the rest of it. Ordering needs nothing more. */
#pragma once

#include "reader/base/frame.h"
#include "reader/base/limits.h"
#include "reader/header/header.h"

struct sift_stamp {
	uint64_t time; /* 0 if it has none */
	int32_t cpu;   /* -1 if it has none */
	bool past_cpu_limit;
};

/* Some recorders write all ones for "no time". The value below that is kept free for ordering. */
static inline uint64_t sift_load_time(const uint8_t *at, bool swap)
{
	uint64_t time = sift_load_u64(at, swap);

	return time >= UINT64_MAX - 1 ? 0 : time;
}

static inline int32_t sift_load_cpu(const uint8_t *at, bool swap)
{
	uint32_t cpu = sift_load_u32(at, swap);

	return cpu < SIFT_MAX_CPUS ? (int32_t)cpu : -1;
}

/* The event of a sample; NULL if its id is not the recording's. Where ids cannot tell, it is the first. */
static inline const struct sift_attr *sift_sample_attr(const struct sift_header *header, const uint8_t *at,
                                                       size_t size, bool swap)
{
	if (header->sample_id_at && size >= header->sample_id_at + 8u) {
		uint64_t id = sift_load_u64(at + header->sample_id_at, swap);
		const struct sift_event_id *known = sift_map_get(&header->ids, id);

		if (known)
			return known->attr;
		if (id && header->ids.len)
			return NULL;
	}
	return header->attrs.len ? header->attrs.at[0] : NULL;
}

/* The same for a usual sample (see below), which is long enough to have its id. */
static inline const struct sift_attr *sift_usual_attr(const struct sift_header *header, const uint8_t *at,
                                                      size_t size, bool swap)
{
	if (header->sample_id_at) {
		uint64_t id = sift_load_u64(at + header->sample_id_at, swap);
		const struct sift_event_id *known = header->by_low_bits[id % SIFT_COUNT(header->by_low_bits)];

		if (known && known->id == id)
			return known->attr;
	}
	return sift_sample_attr(header, at, size, swap);
}

/* The event whose trailer ends any other kernel record; NULL if it has no trailer. */
const struct sift_attr *sift_trailer_attr(const struct sift_header *header, const struct sift_frame *frame);

struct sift_stamp sift_stamp_of(const struct sift_header *header, const struct sift_frame *frame);

/*
 * Nearly all records are samples that keep their time and CPU in the same places. Ordering looks at each
 * record several times, so it tries this first: it gives the size of such a sample at @at, and 0 for any
 * other record. The record's header must be there, but the rest need not be.
 */
static inline size_t sift_usual_size(struct sift_shared_layout shared, const uint8_t *at, bool swap)
{
	size_t size = sift_load_u16(at + 6, swap);

	return sift_load_u32(at, swap) == SIFT_RECORD_SAMPLE && size >= shared.size ? size : 0;
}

/* As sift_stamp_of(), but takes a usual sample at its word even if its id is wrong, as the short paths do. */
struct sift_stamp sift_ordering_stamp(const struct sift_header *header, const struct sift_frame *frame);

/* The counter that wrote a kernel record; NULL if the record does not say. */
const struct sift_event_id *sift_record_id(const struct sift_header *header, const struct sift_frame *frame);

/* The ring buffer that a record came through: @cpu's or, if that is -1, the one that its id shows. */
size_t sift_buffer_of(const struct sift_header *header, const struct sift_frame *frame, int32_t cpu);
/* Whether a record is from a buffer that was filled from its end, so that the newest comes first. */
bool sift_is_written_backward(const struct sift_header *header, const struct sift_frame *frame);
