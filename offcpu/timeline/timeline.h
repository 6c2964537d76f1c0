/*
 * A timeline: a track for each CPU, thread and disk, whose lanes hold slices of time. It keeps about `most`
 * slices. Beyond that it merges short neighbours at a grain that doubles, so memory is bounded and long
 * slices stay as they were.
 *
 * Calls that add report no failure: it sticks, and sift_timeline_finish() tells of it. After that the
 * timeline borrows nothing, and is ready for export/formats/timeline/.
 */
#pragma once

#include "decode/spans/spans.h"
#include "offcpu/longest.h"

/* Beside each kind is what its `detail` holds. */
enum sift_slice_kind {
	SIFT_SLICE_RUNNING,  /* the state that it left in; 0 if unknown */
	SIFT_SLICE_RUNNABLE, /* its cause, plus 4 times the kind of its waker */
	SIFT_SLICE_BLOCKED,  /* its state; 0 if unknown */
	SIFT_SLICE_OFF_CPU,  /* likewise. It is blocked and then runnable, but the wakeup was not recorded. */
	SIFT_SLICE_UNKNOWN,  /* switches are missing */
	SIFT_SLICE_SAMPLE,   /* the event's index */
	SIFT_SLICE_CALL,
	SIFT_SLICE_LOST,        /* how many records; 0 if unknown */
	SIFT_SLICE_UNDECODABLE, /* a record is */
	SIFT_SLICE_PARTIAL,     /* some CPUs' records are not in the file */
	SIFT_SLICE_TRACE_ERROR, /* an enum sift_pt_fault */
	SIFT_SLICE_MERGED,      /* how many slices */
	SIFT_SLICE_IDLE,        /* on a CPU's track */
	/* The rest are spans, in the order of their lanes. Each has the word that is its name; 0 if unknown.
	 */
	SIFT_SLICE_SYSCALL,
	SIFT_SLICE_VM_EXIT,
	SIFT_SLICE_WORK,
	SIFT_SLICE_INTERRUPT,
	SIFT_SLICE_SOFTIRQ,
	SIFT_SLICE_LOCK_WAIT,
	SIFT_SLICE_REQUEST,
	SIFT_SLICE_KINDS,
};

#define SIFT_FIRST_SPAN_KIND SIFT_SLICE_SYSCALL

struct sift_span_kind {
	const struct sift_span_family *family;
	const char *noun, *category;
};

/* Only those of spans are filled in. */
extern const struct sift_span_kind sift_span_kinds[SIFT_SLICE_KINDS];

/* The ends of a slice that the filter's window cut off. */
enum {
	SIFT_CLIPPED_START = 1,
	SIFT_CLIPPED_END = 2
};

/* Threads, frames and words are given by their numbers, which count from 1, so that 0 is none. */
struct sift_slice {
	uint64_t start_ns, end_ns;
	enum sift_slice_kind kind : 8;
	bool open : 1; /* an end of it lies outside the trace */
	unsigned clipped : 2;
	int cpu : 21; /* -1 if unknown */
	uint32_t detail;
	union {
		struct {
			uint32_t thread;    /* on a thread's track, the waker; on any other, its own */
			uint32_t frame;     /* the innermost of its stack; when runnable, of the waker's */
			uint64_t queued_ns; /* the first part of a block request, before its issue */
		};
		struct {                                  /* once merged */
			uint64_t running_ns, runnable_ns; /* calls and spans count as running */
		};
	};
};

enum sift_track_lane {
	SIFT_LANE_STATES,
	SIFT_LANE_SAMPLES,
	SIFT_LANE_GAPS,
	SIFT_LANE_CALLS, /* the outermost; each depth has the next */
};

/* Once finished, in order of their starts. */
typedef SIFT_VEC(struct sift_slice) sift_slices;

/* The index of the first that ends at @time or later. */
size_t sift_slices_reaching(const sift_slices *slices, uint64_t time);

/* Past this many of one kind in a track, spans that overlap are merged in the last. */
#define SIFT_MOST_SPAN_LANES 256

/* Spans that do not overlap. They are of the lane's kind, or of another in the same family. */
struct sift_span_lane {
	enum sift_slice_kind kind;
	sift_slices slices;
	SIFT_VEC(uint64_t) cells; /* for each slice: a bit for each own column that it has, and then those */
};

/* The columns that only this family's spans have: its labels, which are kept as words, and its figures. */
static inline size_t sift_own_column_count(const struct sift_span_family *family)
{
	return family->labels + family->figures;
}

/* How many cells each slice has. */
static inline size_t sift_span_lane_width(const struct sift_span_lane *lane)
{
	return 1 + sift_own_column_count(sift_span_kinds[lane->kind].family);
}

struct sift_track {
	const struct sift_task *task; /* of a thread, until the timeline is finished */
	const char *name;             /* from then on; and of a disk */
	uint64_t task_id;
	uint32_t number; /* of a thread; 0 for a CPU or a disk */
	int32_t pid, tid, cpu;
	SIFT_VEC(sift_slices) lanes;
	SIFT_VEC(struct sift_span_lane) span_lanes; /* by kind, and then outermost first; some may be empty */
	uint64_t running_ns, runnable_ns, samples, spans;
};

typedef SIFT_VEC(struct sift_track *) sift_tracks;

static inline bool sift_track_has_slices(const struct sift_track *track)
{
	return track->lanes.len || track->span_lanes.len;
}

struct sift_timeline_frame {
	const char *function, *file;
	uint32_t caller;
	bool in_kernel, is_nameless;
};

struct sift_timeline_delay {
	uint32_t thread;
	struct sift_slice slice; /* not clipped to the window */
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_timeline {
	const struct sift_filter *filter;
	uint64_t most;

	sift_tracks threads; /* also those that have no slices, but are mentioned */
	sift_tracks cpus;    /* by number, after one for "any CPU"; NULL where unused */
	sift_tracks disks;   /* once finished, by name */
	SIFT_VEC(struct sift_timeline_frame) frames;
	SIFT_VEC(const char *) words;               /* the names and labels of spans */
	SIFT_VEC(struct sift_timeline_delay) worst; /* once finished; the longest first */
	uint64_t delays, switches, samples, calls;
	uint64_t spans[SIFT_SLICE_KINDS], unmeasured[SIFT_SLICE_KINDS]; /* those drawn, and those not */
	uint64_t added, kept;                                           /* slices, before and after merging */
	uint64_t crowded;  /* how many of those that are gone were merged for lack of lanes */
	uint64_t grain_ns; /* no slice this long was merged; 0 if none was at all */

	/* Once finished: what times count from, and the part that is drawn. */
	uint64_t origin_ns, start_ns, end_ns;
	uint64_t active_threads, processes, running_ns; /* likewise: of the threads that have slices */

	struct sift_longest longest;
	sift_tracks tracks, threads_by_task, disks_by_name;
	SIFT_VEC(uint32_t) frames_by_path;
	struct sift_intern names, word_set;
	struct sift_arena arena;
	bool failed;
};

/* The tracks are made on first use. NULL, and 0, after a failure; the calls below take those too. */
struct sift_track *sift_timeline_thread(struct sift_timeline *timeline, const struct sift_task *task);
struct sift_track *sift_timeline_cpu(struct sift_timeline *timeline, int32_t cpu);
struct sift_track *sift_timeline_disk(struct sift_timeline *timeline, const char *name);
/* 0 for NULL. All paths must be of one set. */
uint32_t sift_timeline_frame(struct sift_timeline *timeline, const struct sift_path *path);

/* Whether the filter lets any of that time through. @task may be NULL. */
bool sift_timeline_selects(const struct sift_timeline *timeline, const struct sift_task *task, int32_t cpu,
                           uint64_t start_ns, uint64_t end_ns);
/* Adds the part of @slice that is in the window. */
void sift_timeline_add(struct sift_timeline *timeline, struct sift_track *track, uint32_t lane,
                       struct sift_slice slice);
/*
 * Likewise, with the name and own columns of @span. It goes in the first lane of @kind, from @depth on, whose
 * slices have all ended by its start.
 */
void sift_timeline_add_span(struct sift_timeline *timeline, struct sift_track *track,
                            enum sift_slice_kind kind, uint32_t depth, struct sift_slice slice,
                            const struct sift_span *span);
/* The runnable slice in which @wait ends. */
struct sift_slice sift_timeline_delay(struct sift_timeline *timeline, const struct sift_wait *wait);
/* Counts that delay, and keeps it if it is among the worst. */
void sift_timeline_rank(struct sift_timeline *timeline, const struct sift_wait *wait);

/* The tasks and the paths must still be there. */
int sift_timeline_finish(struct sift_timeline *timeline, const struct sift_health *health,
                         struct sift_error *err);
void sift_timeline_free(struct sift_timeline *timeline);
