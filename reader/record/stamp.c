#include "reader/record/stamp.h"

const struct sift_attr *sift_trailer_attr(const struct sift_header *header, const struct sift_frame *frame)
{
	size_t body = frame->size - SIFT_RECORD_HEADER_SIZE;
	const struct sift_event_id *known = NULL;
	const struct sift_attr *attr;

	if (frame->type >= SIFT_RECORD_FIRST_USER || !header->attrs.len)
		return NULL;
	if (header->trailer_id_at && body >= header->trailer_id_at)
		known = sift_map_get(
			&header->ids,
			sift_load_u64(frame->at + frame->size - header->trailer_id_at, header->swap));
	/* What perf makes up for tasks that already exist has an id of 0, and the first event's trailer. */
	attr = known ? known->attr : header->attrs.at[0];
	return attr->in_trailer.size && attr->in_trailer.size <= body ? attr : NULL;
}

/* Where a record has its time, CPU and id; NULL for each that it lacks. */
struct places {
	const uint8_t *time, *cpu, *id;
};

static struct places find_places(const struct sift_header *header, const struct sift_frame *frame)
{
	bool is_sample = frame->type == SIFT_RECORD_SAMPLE;
	const struct sift_attr *attr =
		is_sample ? sift_sample_attr(header, frame->at, frame->size, header->swap)
			  : sift_trailer_attr(header, frame);
	const uint8_t *base = is_sample ? frame->at : frame->at + frame->size;
	const struct sift_stamp_layout *layout;
	int step = is_sample ? 1 : -1;

	if (!attr || (is_sample && frame->size < attr->in_sample.size))
		return (struct places){ 0 };
	layout = is_sample ? &attr->in_sample : &attr->in_trailer;
	return (struct places){
		.time = layout->time ? base + step * layout->time : NULL,
		.cpu = layout->cpu ? base + step * layout->cpu : NULL,
		.id = layout->id ? base + step * layout->id : NULL,
	};
}

static struct sift_stamp read_stamp(const struct sift_header *header, struct places at)
{
	return (struct sift_stamp){ at.time ? sift_load_time(at.time, header->swap) : 0,
		                    at.cpu ? sift_load_cpu(at.cpu, header->swap) : -1,
		                    at.cpu && (int32_t)sift_load_u32(at.cpu, header->swap) >= SIFT_MAX_CPUS };
}

struct sift_stamp sift_stamp_of(const struct sift_header *header, const struct sift_frame *frame)
{
	return read_stamp(header, find_places(header, frame));
}

struct sift_stamp sift_ordering_stamp(const struct sift_header *header, const struct sift_frame *frame)
{
	const struct sift_shared_layout shared = header->shared;

	if (!sift_usual_size(shared, frame->at, header->swap))
		return sift_stamp_of(header, frame);
	return read_stamp(header, (struct places){ .time = frame->at + shared.time,
	                                           .cpu = shared.cpu ? frame->at + shared.cpu : NULL });
}

const struct sift_event_id *sift_record_id(const struct sift_header *header, const struct sift_frame *frame)
{
	const uint8_t *at = find_places(header, frame).id;

	return at ? sift_map_get(&header->ids, sift_load_u64(at, header->swap)) : NULL;
}

size_t sift_buffer_of(const struct sift_header *header, const struct sift_frame *frame, int32_t cpu)
{
	const struct sift_event_id *id;

	if (cpu >= 0)
		return cpu;
	id = frame->type == SIFT_RECORD_LOST
	             ? sift_map_get(&header->ids, sift_frame_word(frame, header->swap, 0))
	             : sift_record_id(header, frame);
	return id ? sift_min(id->position, SIFT_MAX_CPUS) : 0;
}

bool sift_is_written_backward(const struct sift_header *header, const struct sift_frame *frame)
{
	const struct sift_attr *attr;

	if (!header->has_backward_events)
		return false;
	attr = frame->type == SIFT_RECORD_SAMPLE
	               ? sift_sample_attr(header, frame->at, frame->size, header->swap)
	               : sift_trailer_attr(header, frame);
	return attr && attr->flags & SIFT_ATTR_WRITE_BACKWARD;
}
