/* One record, decoded. It borrows from the input, and lasts until the next one is asked for. */
#pragma once

#include "reader/header/header.h"
#include "reader/record/frame.h"
#include "reader/record/sample.h"

struct sift_comm {
	int32_t pid, tid;
	struct sift_text name;
};

/* FORK and EXIT. */
struct sift_lineage {
	int32_t pid, parent_pid, tid, parent_tid;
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

/* Records of the event's CPU, or of any if that is -1, are missing between the event's time and `end_ns`. */
struct sift_gap {
	uint64_t end_ns;
	uint64_t lost;    /* how many */
	bool undecodable; /* the one record is in the file, but makes no sense */
};

struct sift_event {
	struct sift_frame frame;      /* that of a gap has no bytes */
	const struct sift_attr *attr; /* NULL if the record belongs to no event */
	uint64_t time;         /* in ns; if it is not `timed`, that of the record before it in the file */
	int32_t pid, tid, cpu; /* where it was recorded; -1 if unknown */
	uint64_t id, stream_id;
	bool timed;
	bool swap;

	bool compressed;  /* then the offset is that of the compressed record in which it ended */
	const char *file; /* within a folder; else NULL */
	uint64_t offset;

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
 * Decodes event->frame into the rest of @event, apart from its time and its place in the input. An event must
 * be all zeros before its first use. Returns NULL, or what is wrong with the record.
 */
const char *sift_event_decode(struct sift_event *event, const struct sift_header *header);
