#include "reader/base/frame.h"

/* Types are handed out one at a time, so each range will stay below this for decades. */
#define TYPES_PER_RANGE 1024

/* perf's record is 12 or 16 bytes. In a longer one, old simpleperf has put the data inside. */
#define TRACING_DATA_RECORD_SIZE 16

enum sift_frame_state sift_frame_finish(struct sift_frame *frame, size_t left, bool swap)
{
	struct sift_cursor body;

	if (frame->type - SIFT_RECORD_FIRST_SIMPLEPERF < TYPES_PER_RANGE) {
		frame->size |= (uint32_t)frame->misc << 16;
		frame->misc = 0;
	} else if (!frame->type || frame->type >= TYPES_PER_RANGE) {
		return SIFT_FRAME_GARBAGE;
	}
	if (frame->size < SIFT_RECORD_HEADER_SIZE)
		return SIFT_FRAME_GARBAGE;
	if (frame->size > left)
		return SIFT_FRAME_PARTIAL;

	body = sift_frame_body(frame, swap);
	if (frame->type == SIFT_RECORD_AUXTRACE)
		frame->payload_size = sift_take_u64(&body);
	else if (frame->type == SIFT_RECORD_TRACING_DATA && frame->size <= TRACING_DATA_RECORD_SIZE)
		frame->payload_size = sift_take_u32(&body);
	if (body.overrun)
		return SIFT_FRAME_GARBAGE;
	return frame->payload_size <= left - frame->size ? SIFT_FRAME_WHOLE : SIFT_FRAME_PARTIAL;
}
