#include "reader/input/overwriting.h"

#include "reader/header/command_line.h"

/* A record that interrupts another can be stamped after it, yet be written first. A larger rise is a new
 * ring. */
#define MOST_DISORDER_NS SIFT_MS
/* A ring that wrapped is full, but for the record that was half overwritten. These are its usual and largest
 * size. */
#define USUAL_RECORD_SIZE 512
#define LARGE_RECORD_SIZE (4 * SIFT_KIB)

static void start(struct sift_overwriting *rings, const struct sift_header *header)
{
	rings->ring_size = sift_recorded_ring_size(header);
	rings->is_per_thread = sift_recorded_per_thread(header);
	sift_vec_each(attr, &header->attrs)
		rings->user_stack_size = sift_max(rings->user_stack_size, (*attr)->sample_stack_user);
}

static void end_ring(struct sift_overwriting *rings)
{
	uint64_t overwritten = sift_max(rings->largest, LARGE_RECORD_SIZE + rings->user_stack_size);

	if (rings->size && rings->size + overwritten > rings->ring_size)
		rings->whole_from_ns = sift_max(rings->whole_from_ns, rings->first_ring_ns);
	rings->size = 0;
}

void sift_overwriting_add(struct sift_overwriting *rings, const struct sift_header *header,
                          const struct sift_frame *frame, struct sift_stamp stamp)
{
	int32_t cpu;

	if (!rings->ring_size)
		start(rings, header);
	cpu = rings->is_per_thread ? -1 : stamp.cpu;
	if (cpu != rings->cpu || (cpu < 0 && stamp.time > rings->last_ns + MOST_DISORDER_NS))
		end_ring(rings);
	rings->largest = sift_max(rings->largest, frame->size);
	/* With no CPU to go by, a ring whose records are all older looks like more of this one. */
	if (!rings->size || cpu >= 0 ||
	    rings->size + frame->size + sift_max(rings->largest, USUAL_RECORD_SIZE) <= rings->ring_size)
		rings->first_ring_ns = stamp.time;
	rings->size += frame->size;
	rings->last_ns = stamp.time;
	rings->cpu = cpu;
}

uint64_t sift_overwriting_finish(struct sift_overwriting *rings)
{
	end_ring(rings);
	return rings->whole_from_ns;
}
