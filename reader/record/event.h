/* One record, decoded. It borrows from the input, and lasts until the next one is asked for. */
#pragma once

#include "reader/header/binding.h"
#include "reader/record/sample.h"
#include "reader/record/stamp.h"

struct sift_comm {
	int32_t pid, tid;
	struct sift_text name;
};

/* FORK and EXIT. */
struct sift_lineage {
	int32_t pid, parent_pid, tid, parent_tid;
	uint64_t time; /* 0 if the recorder made the record up */
};

/* MMAP and MMAP2. The latter has either a build id or a device and inode. */
struct sift_mmap {
	int32_t pid, tid;
	uint64_t start, len, pgoff;
	uint32_t major, minor, prot, flags;
	uint64_t inode, inode_generation;
	struct sift_bytes build_id;
	struct sift_text path;
};

/* SWITCH and SWITCH_CPU_WIDE. The event's own pid and tid are those of the task that it happened to. */
struct sift_switch {
	bool out, preempted;
	int32_t other_pid, other_tid; /* the next task if `out`, else the previous; -1 if not recorded */
};

#define SIFT_NO_BUFFER (SIFT_MAX_CPUS + 1)

/* Records of the event's CPU, or of any if that is -1, are missing between the event's time and `end_ns`. */
struct sift_gap {
	uint64_t end_ns;
	uint32_t lost; /* how many, saturated; 0 if unknown */
	enum {
		SIFT_GAP_LOST,        /* a buffer was full */
		SIFT_GAP_UNDECODABLE, /* the one record is in the file, but makes no sense */
		SIFT_GAP_PARTIAL,     /* the file has only some of the CPUs' records of this time */
	} kind : 8;
	bool buffer_is_cpu : 1;
	unsigned buffer : 23; /* that was full, as sift_buffer_of() numbers them; or SIFT_NO_BUFFER */
};

/* Where a record is stored. */
struct sift_place {
	const char *file; /* within a folder; else NULL */
	uint64_t offset;
	bool compressed; /* then the offset is that of the compressed record in which it ends */
};

struct sift_event {
	struct sift_frame frame;      /* a gap's has bytes only if it is undecodable */
	const struct sift_attr *attr; /* NULL if the record belongs to no event */
	uint64_t time;         /* in ns; if it is not `timed`, that of the record before it in the file */
	int32_t pid, tid, cpu; /* where it was recorded; -1 if unknown */

	bool timed;
	bool swap;

	union {
		struct sift_comm comm;
		struct sift_lineage lineage;
		struct sift_mmap mmap;
		struct sift_switch context_switch;
		struct sift_gap gap;
		struct sift_cursor body; /* of any other type but a sample, without the trailer */
	};
	struct sift_sample sample;
	uint64_t sample_type; /* which of the sample's fields were last filled in */
};

/*
 * Decodes event->frame into the rest of @event, apart from its time. An event must be all zeros before its
 * first use. Returns NULL, or what is wrong with the record.
 */
const char *sift_event_decode(struct sift_event *event, const struct sift_header *header);

/*
 * The same for the commonest case: a sample at @at with a time, which is laid out like the one before it.
 * Returns false for any other, and for one that is damaged.
 */
static inline bool sift_event_decode_plain(struct sift_event *event, const uint8_t *at, size_t size,
                                           const struct sift_attr *attr)
{
	const struct sift_stamp_layout layout = attr->in_sample;
	size_t used = layout.size;

	if (event->sample_type != attr->plain_type || size < attr->least_size)
		return false;
	event->frame = (struct sift_frame){ at, SIFT_RECORD_SAMPLE, size, 0, sift_load_u16(at + 4, false) };
	event->attr = attr;
	event->timed = true;
	event->swap = false;
	event->pid = sift_load_u32(at + layout.tid, false);
	event->tid = sift_load_u32(at + layout.tid + 4, false);
	event->cpu = layout.cpu ? sift_load_cpu(at + layout.cpu, false) : -1;
	if (attr->plain_type & SIFT_SAMPLE_CALLCHAIN) {
		uint64_t count = sift_load_u64(at + used, false);

		if (count > (size - attr->least_size) / 8)
			return false;
		event->sample.callchain = (struct sift_words){ at + used + 8, count, false };
		used += 8 + 8 * count;
	}
	if (!(attr->plain_type & SIFT_SAMPLE_RAW))
		return true;
	event->sample.raw = (struct sift_bytes){ at + used + 4, sift_load_u32(at + used, false) };
	return event->sample.raw.len <= size - used - 4 && event->sample.raw.len >= attr->least_raw;
}

static inline bool sift_event_is_switch(const struct sift_event *event)
{
	return event->frame.type == SIFT_RECORD_SWITCH || event->frame.type == SIFT_RECORD_SWITCH_CPU_WIDE;
}

/* The word at @offset in a sample, which is one of its attr's layout; 0 for a field that is absent. */
static inline uint64_t sift_sample_word(const struct sift_event *event, uint8_t offset)
{
	return offset ? sift_load_u64(event->frame.at + offset, event->swap) : 0;
}

static inline uint64_t sift_sample_ip(const struct sift_event *event)
{
	return sift_sample_word(event, event->attr->ip_at);
}

static inline uint64_t sift_sample_addr(const struct sift_event *event)
{
	return sift_sample_word(event, event->attr->addr_at);
}

/* The attr's, if the sample has none. */
static inline uint64_t sift_sample_period(const struct sift_event *event)
{
	return event->attr->period_at ? sift_sample_word(event, event->attr->period_at)
	                              : event->attr->sample_period;
}

/* Of a tracepoint's sample. */
static inline struct sift_payload sift_payload_of(const struct sift_event *event)
{
	return (struct sift_payload){ event->sample.raw, event->swap };
}

/* The AUX data in an AUXTRACE record or a sample. It is empty in any other record. */
static inline struct sift_bytes sift_aux_data(const struct sift_event *event)
{
	if (event->frame.type == SIFT_RECORD_AUXTRACE)
		return sift_frame_payload(&event->frame);
	return event->frame.type == SIFT_RECORD_SAMPLE ? event->sample.aux : (struct sift_bytes){ 0 };
}
