/*
 * Writes perf.data files of any length, in every form, with constant memory.
 *
 *	struct writer *w = writer_open(path, &(struct writer_options){ .form = FORM_PIPE });
 *	struct event event = { .name = "cycles", .attr.sample_type = SAMPLE_USUAL };
 *	int cycles = writer_add_event(w, &event);
 *
 *	write_comm(w, AT(0, 0, 101), "alpha");
 *	write_sample(w, cycles, AT(1000, 0, 101), &(struct sample){ .ip = 0x401000, .period = 7 });
 *	write_round(w);
 *	writer_close(w);
 *
 * Add all events and features before the first record. Records go out in the order of the calls, sensible
 * or not. sched_events.h adds the scheduler's tracepoints, and tracepoints.h any others.
 */
#pragma once

#include <linux/perf_event.h>

#include "tests/gen/bytes.h"

enum form {
	FORM_FILE,
	FORM_PIPE,
	FORM_DIRECTORY,
	FORM_UNFINISHED
};

/* Record types that linux/perf_event.h may lack: the newest of the kernel's, and the recorder's own. */
enum {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

enum {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUID = 9,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_GROUP_DESC = 17,
	FEATURE_AUXTRACE = 18,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CPU_PMU_CAPS = 28,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_PMU_CAPS = 31,
	FEATURE_LIMIT = 256,
};

/* Zero gives the default. */
struct writer_options {
	enum form form;
	bool big_endian;
	unsigned cpus;       /* default 1; each event has an id per CPU */
	unsigned attr_size;  /* default 128 */
	unsigned parts;      /* how many data.N files a directory has */
	unsigned zstd;       /* RECORD_COMPRESSED or RECORD_COMPRESSED2 */
	unsigned zstd_cut;   /* the stream is flushed after this many bytes, in mid-record; default 60,000 */
	int zstd_level;      /* default 1 */
	unsigned zstd_piece; /* small pieces cut zstd's own blocks across records, which perf cannot read */
	bool bare;           /* none of the usual features: no machine, event names or tracing data */
	bool at_home;        /* it has the name and the kernel release of this machine */
	bool backward;       /* the scheduler's events are marked as written backward, as by --overwrite */
	const char *host;    /* default "testbox" */
	const char *const *words; /* more for the recorder's command line; ends with NULL */
	uint64_t epoch_ns;        /* if set, clock data that puts trace time 0 this long after 1970 */
	uint64_t (*cgroup_of)(uint32_t tid); /* if set, the scheduler's samples end with the id of a cgroup */
};

/* The strings must outlive the writer. */
struct event {
	const char *name; /* "system:name" for a tracepoint */
	struct perf_event_attr attr;
	/* Of a tracepoint: its format text after the common fields. attr.config is its ID. */
	const char *format;
	struct compiled_layout *layout; /* of tracepoints.c; the writer frees it */
	bool no_ids;                    /* the header lists no ids for it */
};

#define SAMPLE_USUAL                                                                                      \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_PERIOD)

/* When, where and in which task a record was written. */
struct origin {
	uint64_t time;
	uint32_t cpu, pid, tid;
};

/* The origin of a record from a single-threaded process. */
#define AT(time, cpu, tid) ((struct origin){ (time), (cpu), (tid), (tid) })

/* Only what the event's sample_type asks for is written. Pointers may be NULL. */
struct sample {
	uint64_t ip, addr, period;
	const uint64_t *chain;
	size_t depth;
	const struct bytes *read; /* the encoded PERF_SAMPLE_READ field */
	const struct bytes *raw;  /* is given its size and padding */
	const struct bytes *tail; /* the encoded fields that follow PERF_SAMPLE_RAW */
	uint16_t mode;            /* PERF_RECORD_MISC_KERNEL or the like; by default, the ip tells */
};

struct mapping {
	uint64_t start, len, pgoff;
	const char *path;
};

struct writer;

/* @options may be NULL. */
struct writer *writer_open(const char *path, const struct writer_options *options);
void writer_close(struct writer *w);

/* Returns the event's index. The first event's attr decides the sample_id trailer of all other records. */
int writer_add_event(struct writer *w, const struct event *event);
/* The index of the event called @name, which must exist. */
int writer_find_event(const struct writer *w, const char *name);
/* The id in the samples of @event on @cpu. */
uint64_t writer_id(const struct writer *w, int event, unsigned cpu);
/* An empty feature section for the caller to fill. It replaces the usual one of that number. */
struct bytes *writer_add_feature(struct writer *w, unsigned feature);
/* A string as features hold it. */
void put_feature_text(struct bytes *b, const char *text);

/* An empty buffer in the file's byte order, for one payload at a time. The writer owns it. */
struct bytes *writer_scratch(struct writer *w);
/* Sends the next records to data.@part of a directory, or with -1, as at first, to its main file. */
void writer_select_part(struct writer *w, int part);

void write_sample(struct writer *w, int event, struct origin at, const struct sample *sample);
/* These describe the task in @at. With time 0 they look synthesised, and so carry id 0. */
void write_comm(struct writer *w, struct origin at, const char *comm);
void write_exec(struct writer *w, struct origin at, const char *comm);
void write_fork(struct writer *w, struct origin at, uint32_t child_pid, uint32_t child_tid);
void write_exit(struct writer *w, struct origin at);
void write_mmap2(struct writer *w, struct origin at, const struct mapping *mapping);
/* The kernel's text, as an MMAP record, which is the only kind that some of perf's commands take. */
void write_kernel_map(struct writer *w, uint64_t start, uint64_t len);
void write_cgroup(struct writer *w, uint64_t id, const char *path);
void write_lost(struct writer *w, struct origin at, uint64_t count);
/* @misc is 0 for a switch-in, or PERF_RECORD_MISC_SWITCH_OUT and perhaps ..._PREEMPT. */
void write_switch(struct writer *w, struct origin at, uint16_t misc);
void write_switch_cpu_wide(struct writer *w, struct origin at, uint16_t misc, uint32_t other_pid,
                           uint32_t other_tid);
void write_round(struct writer *w);

/* Any kernel record: @body (NULL if none), padding and the sample_id trailer. */
void write_kernel_record(struct writer *w, uint32_t type, uint16_t misc, struct origin at,
                         const struct bytes *body);
/* Any record: a header and exactly @body (NULL if none). Like perf's own records, it is never compressed. */
void write_record(struct writer *w, uint32_t type, uint16_t misc, const struct bytes *body);
/* Bytes as they are: encoded records, a payload that follows its record, or garbage. Compressed if asked. */
void write_data(struct writer *w, const void *data, size_t len);

/* From now on samples and kernel records go to @tap, which may pass them to write_data() when it likes. */
typedef void writer_tap(void *context, struct origin at, const struct bytes *record);
void writer_divert(struct writer *w, writer_tap *tap, void *context);
