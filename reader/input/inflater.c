#include "reader/input/inflater.h"

#include "reader/base/limits.h"

#define LEAST_WEIGHT 128

void sift_inflater_feed(struct sift_inflater *inflater, const struct sift_frame *record, bool swap)
{
	size_t size = sift_unzstd_feed(&inflater->unzstd, record, swap);

	inflater->taken += size;
	inflater->busy = size;
}

int sift_inflater_step(struct sift_inflater *inflater, const char **damage, struct sift_error *err)
{
	uint8_t *room = sift_window_room(&inflater->out, SIFT_UNZSTD_STEP);
	struct sift_unzstd_step step;

	if (!room || !sift_unzstd_step(&inflater->unzstd, room, &step))
		return sift_no_memory(err);
	inflater->out.buffer.len += step.len;
	inflater->given += step.len;
	inflater->busy = step.has_more;
	*damage = step.damage;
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
	sift_unzstd_free(&inflater->unzstd);
	sift_vec_free(&inflater->out.buffer);
	*inflater = (struct sift_inflater){ 0 };
}
