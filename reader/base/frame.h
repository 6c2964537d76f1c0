/* Where one record ends and the next begins. */
#pragma once

#include "reader/base/abi.h"
#include "reader/base/cursor.h"

struct sift_frame {
	const uint8_t *at;
	uint32_t type, size;   /* the size includes the header */
	uint64_t payload_size; /* of the bytes that follow some records, outside their size */
	uint16_t misc;
};

enum sift_frame_state {
	SIFT_FRAME_WHOLE,
	SIFT_FRAME_PARTIAL, /* the bytes end before the record does */
	SIFT_FRAME_GARBAGE, /* no recorder, present or future, would write this */
};

/* The rest of sift_frame_read(), for records that are not the kernel's. */
enum sift_frame_state sift_frame_finish(struct sift_frame *frame, size_t left, bool swap);

static inline enum sift_frame_state sift_frame_read(struct sift_bytes bytes, bool swap,
                                                    struct sift_frame *frame)
{
	if (sift_unlikely(bytes.len < SIFT_RECORD_HEADER_SIZE))
		return SIFT_FRAME_PARTIAL;
	frame->at = bytes.at;
	frame->type = sift_load_u32(bytes.at, swap);
	frame->misc = sift_load_u16(bytes.at + 4, swap);
	frame->size = sift_load_u16(bytes.at + 6, swap);
	frame->payload_size = 0;
	if (sift_unlikely(!frame->type || frame->type >= SIFT_RECORD_FIRST_USER ||
	                  frame->size < SIFT_RECORD_HEADER_SIZE))
		return sift_frame_finish(frame, bytes.len, swap);
	return frame->size <= bytes.len ? SIFT_FRAME_WHOLE : SIFT_FRAME_PARTIAL;
}

/* These are for whole records. */

static inline size_t sift_frame_length(const struct sift_frame *frame)
{
	return frame->size + frame->payload_size;
}

static inline struct sift_cursor sift_frame_body(const struct sift_frame *frame, bool swap)
{
	struct sift_bytes body = { frame->at + SIFT_RECORD_HEADER_SIZE,
		                   frame->size - SIFT_RECORD_HEADER_SIZE };

	return sift_cursor_over(body, swap);
}

static inline struct sift_bytes sift_frame_payload(const struct sift_frame *frame)
{
	return (struct sift_bytes){ frame->at + frame->size, frame->payload_size };
}

/* The 64-bit word of the body at @index; 0 past its end. */
static inline uint64_t sift_frame_word(const struct sift_frame *frame, bool swap, unsigned index)
{
	struct sift_cursor body = sift_frame_body(frame, swap);

	sift_take_words(&body, index);
	return sift_take_u64(&body);
}

static inline bool sift_frame_is_compressed(const struct sift_frame *frame)
{
	return frame->type == SIFT_RECORD_COMPRESSED || frame->type == SIFT_RECORD_COMPRESSED2;
}
