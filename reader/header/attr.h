/* One recorded event: its perf_event_attr, its name, and where its records keep their common fields. */
#pragma once

#include "reader/base/abi.h"
#include "reader/base/cursor.h"
#include "reader/base/tree.h"

#define SIFT_ATTR_MIN_SIZE 64
#define SIFT_ATTR_MOST_SIZE 144 /* with all the fields that we know */

/*
 * Where the fields that identify a record are, or 0 for one that is absent. In a sample the offsets count
 * from the record's start. Other records keep these fields in a trailer, and the offsets count back from
 * their end.
 */
struct sift_stamp_layout {
	uint8_t tid, time, id, stream_id, cpu;
	uint8_t size; /* of the trailer; or of a sample, up to its first field of varying size */
};

struct sift_attr {
	uint64_t sample_type;
	struct sift_stamp_layout in_sample, in_trailer;
	uint8_t ip_at, addr_at, period_at; /* as in_sample */

	/* The sample_type if its samples suit sift_event_decode_plain(), and else all ones. */
	uint64_t plain_type;
	uint32_t least_size; /* of such a sample, with no frames and an empty payload */
	uint32_t least_raw;  /* the size that its tracepoint's format needs */

	uint32_t index;     /* among the recording's events */
	uint32_t counters;  /* how many ids it has */
	bool follows_tasks; /* its counters are known to be of chosen tasks, rather than of whole CPUs */
	const char *name;
	bool named; /* by the recording, rather than by us from the type and config */
	const struct sift_tracepoint *tracepoint; /* NULL unless it is one and its format is known */
	bool format_is_lent;
	bool has_branch_counters; /* in its samples, as it has if any event of its group is counted */
	bool is_off_cpu;          /* its samples are waits, from a BPF program */
	uint64_t added_type;      /* more fields that its samples get from a hardware trace */

	/* As in the kernel's struct, with zeros for fields newer than the file. */
	uint64_t type, size, config, sample_period, read_format, flags;
	uint64_t wakeup_events, bp_type, config1, config2, branch_sample_type;
	uint64_t sample_regs_user, sample_stack_user, clockid, sample_regs_intr;
	uint64_t aux_watermark, sample_max_stack, aux_sample_size, aux_action, sig_data, config3, config4;
};

/* Whether its period is in nanoseconds on a CPU. */
static inline bool sift_attr_is_clock(const struct sift_attr *attr)
{
	return attr->type == SIFT_TYPE_SOFTWARE && attr->config <= SIFT_SOFTWARE_TASK_CLOCK;
}

/* Whether its period is in nanoseconds of any kind. */
static inline bool sift_attr_counts_time(const struct sift_attr *attr)
{
	return sift_attr_is_clock(attr) || attr->is_off_cpu ||
	       (attr->name && sift_starts_with(attr->name, "sched:sched_stat_"));
}

/* Whether it samples every branch, with the target as the address. */
static inline bool sift_attr_is_of_branches(const struct sift_attr *attr)
{
	return attr->type == SIFT_TYPE_HARDWARE && attr->config == SIFT_HARDWARE_BRANCHES &&
	       attr->sample_period == 1;
}

/* Whether two recordings mean one event by them. It has several spellings, and a tracepoint's config differs
 * between boots. */
bool sift_attr_is_same_event(const struct sift_attr *a, const struct sift_attr *b);

/* Reads an attr that fills the cursor, and works out its layouts. */
void sift_attr_read(struct sift_attr *attr, struct sift_cursor c);
/* The reverse. */
void sift_attr_write(const struct sift_attr *attr, uint8_t bytes[static SIFT_ATTR_MOST_SIZE], bool swap);

/* The attr's fields that are not zero, as an object, with bit masks spelt out. */
struct sift_value sift_attr_describe(const struct sift_attr *attr, struct sift_tree *tree);

/* The name that perf gives an event of this type and config, such as "cycles:u". @pmu may be empty. */
const char *sift_attr_generic_name(const struct sift_attr *attr, struct sift_text pmu,
                                   struct sift_arena *arena);
