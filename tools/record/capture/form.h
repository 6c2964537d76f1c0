/* Where the recorder's own events put the time. They all have the same fields up to it, and the same trailer.
 */
#pragma once

#include "reader/base/abi.h"
#include "reader/base/cursor.h"

/* Of a whole record of this machine's. */
static inline struct sift_bytes sift_record_at(const uint8_t *at)
{
	return (struct sift_bytes){ at, sift_load_u16(at + 6, false) };
}

static inline uint32_t sift_record_type(const uint8_t *at)
{
	return sift_load_u32(at, false);
}

/* These take the sample_type of any event. */

static inline size_t sift_trailer_size(uint64_t sample_type)
{
	return sizeof(uint64_t) *
	       __builtin_popcountll(sample_type & (SIFT_SAMPLE_TID | SIFT_SAMPLE_TIME | SIFT_SAMPLE_CPU |
	                                           SIFT_SAMPLE_IDENTIFIER));
}

/* After the header, any identifier, the ip, and the pid and tid. */
static inline size_t sift_sample_time_at(uint64_t sample_type)
{
	return sample_type & SIFT_SAMPLE_IDENTIFIER ? 32 : 24;
}

/* The place of the time in a record of @type and @size; past its end if it is too small to have one. */
static inline size_t sift_time_at(uint64_t sample_type, uint32_t type, size_t size)
{
	if (type == SIFT_RECORD_SAMPLE)
		return sift_sample_time_at(sample_type);
	return size > sift_trailer_size(sample_type) ? size - sift_trailer_size(sample_type) + 8 : size;
}

static inline uint64_t sift_record_time(const uint8_t *at, uint64_t sample_type)
{
	return sift_load_u64(at + sift_time_at(sample_type, sift_record_type(at), sift_record_at(at).len),
	                     false);
}
