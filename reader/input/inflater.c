#include "reader/input/inflater.h"

#include "reader/base/limits.h"

#define STEP_SIZE (128 * SIFT_KIB)
#define LEAST_WEIGHT 128

void sift_inflater_feed(struct sift_inflater *inflater, const struct sift_frame *record, bool swap)
{
	struct sift_cursor body = sift_frame_body(record, swap);
	uint64_t size = record->type == SIFT_RECORD_COMPRESSED2 ? sift_take_u64(&body) : body.left;

	inflater->in = (ZSTD_inBuffer){ .src = body.at, .size = sift_min(size, body.left) };
	inflater->taken += inflater->in.size;
	inflater->busy = inflater->in.size;
}

int sift_inflater_step(struct sift_inflater *inflater, const char **damage, struct sift_error *err)
{
	ZSTD_outBuffer out = { .dst = sift_window_room(&inflater->out, STEP_SIZE), .size = STEP_SIZE };
	size_t rc;

	if (!inflater->zstd)
		inflater->zstd = ZSTD_createDStream();
	if (!out.dst || !inflater->zstd)
		return sift_no_memory(err);
	rc = ZSTD_decompressStream(inflater->zstd, &out, &inflater->in);
	inflater->out.buffer.len += out.pos;
	inflater->given += out.pos;
	inflater->busy = inflater->in.pos < inflater->in.size || out.pos == out.size;
	if (ZSTD_isError(rc))
		*damage = ZSTD_getErrorName(rc);
	return 0;
}

static size_t size_without_stack(const struct sift_frame *frame, const struct sift_header *header)
{
	struct sift_event event = { .frame = *frame };
	const struct sift_sample *sample = &event.sample;

	if (sift_event_decode(&event, header))
		return frame->size;
	return sample->raw.len + sample->aux.len * LEAST_WEIGHT +
	       8 * (sample->callchain.count + sample->counters.words.count + sample->branches.words.count);
}

/* Any record makes work, however small. So does each byte of a header or of a hardware trace. */
static uint64_t weight_of(const struct sift_frame *frame, const struct sift_header *header)
{
	const struct sift_attr *attr =
		frame->type == SIFT_RECORD_SAMPLE
			? sift_sample_attr(header, frame->at, frame->size, header->swap)
			: NULL;

	if (frame->type >= SIFT_RECORD_FIRST_USER)
		return sift_frame_length(frame) * LEAST_WEIGHT;
	if (attr && attr->sample_type & (SIFT_SAMPLE_STACK_USER | SIFT_SAMPLE_AUX))
		return LEAST_WEIGHT + size_without_stack(frame, header);
	return sift_max(frame->size, LEAST_WEIGHT);
}

void sift_inflater_take(struct sift_inflater *inflater, size_t len, const struct sift_header *header)
{
	for (size_t end = inflater->out.used + len; inflater->out.used < end;) {
		struct sift_frame frame = { 0 };

		sift_frame_read(sift_window_bytes(&inflater->out), header->swap, &frame);
		inflater->weight += weight_of(&frame, header);
		inflater->out.used += sift_frame_length(&frame);
	}
}

unsigned sift_inflater_excess(const struct sift_inflater *inflater)
{
	if (inflater->weight > sift_most_expanded(inflater->taken, SIFT_MAX_EXPANSION))
		return SIFT_MAX_EXPANSION;
	return inflater->given > sift_most_expanded(inflater->taken, SIFT_MAX_EXPANSION_WITH_STACKS)
	               ? SIFT_MAX_EXPANSION_WITH_STACKS
	               : 0;
}

void sift_inflater_free(struct sift_inflater *inflater)
{
	ZSTD_freeDStream(inflater->zstd);
	sift_vec_free(&inflater->out.buffer);
	*inflater = (struct sift_inflater){ 0 };
}
