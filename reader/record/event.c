#include "reader/record/event.h"

#include "reader/record/stamp.h"

#define TOO_SHORT "it is too short for its fields"

/* @step is 1 for the offsets of a sample, which count from @base up, and -1 for those of a trailer. */
static void read_stamp(struct sift_event *event, const struct sift_stamp_layout *layout, const uint8_t *base,
                       int step)
{
	bool swap = event->swap;
	const uint8_t *ids =
		layout->tid ? base + step * layout->tid : (const uint8_t *)(const int32_t[]){ -1, -1 };

	event->pid = sift_load_u32(ids, swap);
	event->tid = sift_load_u32(ids + 4, swap);
	event->timed = layout->time && sift_load_time(base + step * layout->time, swap);
	event->cpu = layout->cpu ? sift_load_cpu(base + step * layout->cpu, swap) : -1;
}

/* The kernel pads a payload, with its u32 size, to 8 bytes. Much more than that is another event's. */
static bool lent_format_fits(const struct sift_tracepoint *tracepoint, size_t payload_size)
{
	return tracepoint->varies || payload_size < tracepoint->fixed_size + 16;
}

/* Ids, period and call chain. */
static bool holds_off_cpu_fields(struct sift_bytes raw, bool swap)
{
	struct sift_cursor c = sift_cursor_over(raw, swap);

	sift_take_words(&c, 2);
	sift_take_words(&c, sift_take_u64(&c));
	return !c.overrun;
}

static const char *decode_sample(struct sift_event *event, const struct sift_header *header)
{
	bool swap = event->swap;
	const struct sift_attr *attr = sift_sample_attr(header, event->frame.at, event->frame.size, swap);
	struct sift_sample *sample = &event->sample;
	const uint8_t *at = event->frame.at;
	struct sift_cursor c;

	event->attr = attr;
	if (!attr)
		return "it belongs to none of the recording's events";
	if (event->frame.size < attr->in_sample.size)
		return TOO_SHORT;
	if (sift_unlikely(event->sample_type != attr->sample_type)) {
		*sample = (struct sift_sample){ 0 };
		event->sample_type = attr->sample_type & INT64_MAX;
	}
	read_stamp(event, &attr->in_sample, at, 1);
	c = (struct sift_cursor){ at + attr->in_sample.size, event->frame.size - attr->in_sample.size, swap,
		                  false };
	sift_sample_read_tail(sample, &c, attr);
	if (c.overrun)
		return TOO_SHORT;
	if (sift_unlikely(header->stack_table.nodes.len))
		sample->stack_id =
			attr->sample_type & SIFT_SAMPLE_CALLCHAIN && !sample->callchain.count && c.left == 8
				? sift_take_u64(&c)
				: 0;
	if (attr->is_off_cpu && sample->raw.len && !holds_off_cpu_fields(sample->raw, swap))
		return TOO_SHORT;
	if (attr->tracepoint && attr->sample_type & SIFT_SAMPLE_RAW &&
	    sift_unlikely(sample->raw.len < attr->tracepoint->fixed_size ||
	                  (attr->format_is_lent && !lent_format_fits(attr->tracepoint, sample->raw.len))))
		return attr->format_is_lent
		               ? "it does not fit the lent format, which must be from another kernel"
		               : "it is shorter than its tracepoint's format";
	return NULL;
}

static void take_mmap(struct sift_mmap *map, struct sift_cursor *c, const struct sift_frame *frame)
{
	*map = (struct sift_mmap){ 0 };
	map->pid = sift_take_u32(c);
	map->tid = sift_take_u32(c);
	map->start = sift_take_u64(c);
	map->len = sift_take_u64(c);
	map->pgoff = sift_take_u64(c);
	if (frame->type == SIFT_RECORD_MMAP2) {
		if (frame->misc & SIFT_MISC_MMAP_BUILD_ID) {
			uint8_t size = sift_take_u8(c);

			sift_take(c, 3);
			map->build_id = sift_take(c, 20);
			map->build_id.len = sift_min(map->build_id.len, size);
		} else {
			map->major = sift_take_u32(c);
			map->minor = sift_take_u32(c);
			map->inode = sift_take_u64(c);
			map->inode_generation = sift_take_u64(c);
		}
		map->prot = sift_take_u32(c);
		map->flags = sift_take_u32(c);
	}
	map->path = sift_take_text(c, c->left);
}

static void take_body(struct sift_event *event, struct sift_cursor *c)
{
	uint32_t type = event->frame.type;

	switch (type) {
	case SIFT_RECORD_COMM:
		event->comm.pid = sift_take_u32(c);
		event->comm.tid = sift_take_u32(c);
		event->comm.name = sift_take_text(c, c->left);
		break;
	case SIFT_RECORD_FORK:
	case SIFT_RECORD_EXIT:
		event->lineage.pid = sift_take_u32(c);
		event->lineage.parent_pid = sift_take_u32(c);
		event->lineage.tid = sift_take_u32(c);
		event->lineage.parent_tid = sift_take_u32(c);
		event->lineage.time = c->left >= 8 ? sift_take_u64(c) : 0;
		break;
	case SIFT_RECORD_MMAP:
	case SIFT_RECORD_MMAP2:
		take_mmap(&event->mmap, c, &event->frame);
		break;
	case SIFT_RECORD_SWITCH:
	case SIFT_RECORD_SWITCH_CPU_WIDE:
		event->context_switch.out = event->frame.misc & SIFT_MISC_SWITCH_OUT;
		event->context_switch.preempted = event->frame.misc & SIFT_MISC_SWITCH_PREEMPT;
		event->context_switch.other_pid = type == SIFT_RECORD_SWITCH ? -1 : (int32_t)sift_take_u32(c);
		event->context_switch.other_tid = type == SIFT_RECORD_SWITCH ? -1 : (int32_t)sift_take_u32(c);
		break;
	default:
		event->body = *c;
	}
}

static const char *decode_other(struct sift_event *event, const struct sift_header *header)
{
	static const struct sift_stamp_layout no_trailer;
	const struct sift_attr *attr = sift_trailer_attr(header, &event->frame);
	const struct sift_stamp_layout *layout = attr ? &attr->in_trailer : &no_trailer;
	struct sift_cursor c = sift_frame_body(&event->frame, event->swap);

	event->attr = attr;
	read_stamp(event, layout, event->frame.at + event->frame.size, -1);
	/* A record that the recorder made up has a trailer of zeros: not CPU 0 and the idle task. */
	if (layout->time && !event->timed)
		event->pid = event->tid = event->cpu = -1;
	c.left -= layout->size;
	take_body(event, &c);
	return c.overrun ? TOO_SHORT : NULL;
}

const char *sift_event_decode(struct sift_event *event, const struct sift_header *header)
{
	event->swap = header->swap;
	return event->frame.type == SIFT_RECORD_SAMPLE ? decode_sample(event, header)
	                                               : decode_other(event, header);
}
