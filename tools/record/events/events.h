/*
 * From the text of -e to attrs for perf_event_open(). doc/events.md gives the syntax. Parsing reads sysfs and
 * tracefs, and does nothing else: it opens no event, and leaves the sampling settings to the command.
 */
#pragma once

#include <linux/perf_event.h>

#include "reader/base/arena.h"
#include "reader/base/error.h"
#include "reader/base/vec.h"

/* The kernel's attr, with room for config3 and config4 even where the system's header lacks them. */
union sift_wide_attr {
	struct perf_event_attr attr; /* `size` bytes count, which may be more than this struct has */
	uint64_t words[18];
};

#define SIFT_FLAGS_WORD 5
#define SIFT_CONFIG3_WORD 16
#define SIFT_CONFIG4_WORD 17
/* Flags that are newer than that header too. Bit fields count from the other end on a big-endian machine. */
#define SIFT_WIDE_FLAG(bit) (UINT64_C(1) << (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 63 - (bit) : (bit)))
#define SIFT_DEFER_CALLCHAIN SIFT_WIDE_FLAG(38)
#define SIFT_DEFER_OUTPUT SIFT_WIDE_FLAG(39)
/* A record has at most 64 KiB, and the rest of the sample needs room too. */
#define SIFT_MOST_AUX_SAMPLE (60 * SIFT_KIB)
#define SIFT_MOST_STACK_SIZE 65528

/* Bits for what the event's own terms have set, and the command's options must leave alone. */
enum {
	SIFT_FIXED_PERIOD = 1 << 0,     /* freq, and sample_period or sample_freq */
	SIFT_FIXED_CALL_GRAPH = 1 << 1, /* call_graph */
	SIFT_FIXED_STACK_SIZE = 1 << 2, /* sample_stack_user, which counts only with DWARF call graphs */
	SIFT_FIXED_MAX_STACK = 1 << 3,  /* sample_max_stack */
	SIFT_FIXED_BRANCHES = 1 << 4,   /* branch_sample_type; 0 for no branch stack */
	SIFT_FIXED_TIME = 1 << 5,       /* the TIME bit of sample_type */
	SIFT_FIXED_INHERIT = 1 << 6,    /* inherit */
	SIFT_FIXED_AUX_SAMPLE = 1 << 7, /* aux_sample_size */
	SIFT_FIXED_LEVELS = 1 << 8,     /* exclude_user, exclude_kernel and exclude_hv */
	SIFT_FIXED_MACHINES = 1 << 9,   /* exclude_host and exclude_guest */
};

enum sift_call_graph {
	SIFT_CALL_GRAPH_NONE,
	SIFT_CALL_GRAPH_FP,
	SIFT_CALL_GRAPH_DWARF,
	SIFT_CALL_GRAPH_LBR,
};
#define SIFT_CALL_GRAPHS "no fp dwarf lbr"

/* One event to open. Its strings and its PMU belong to the list. */
struct sift_event_spec {
	union sift_wide_attr wide; /* type, size, the configs, the modifiers' bits, and all that is `fixed` */
	const char *name;          /* as in a recording; the units of an uncore PMU share it */
	struct sift_pmu *pmu;      /* NULL if its type is one of the kernel's fixed ones */
	const char *system, *tracepoint; /* such as "sched" and "sched_switch"; NULL for other events */

	/* A group is a leader and the members that follow it in the list. */
	bool is_member;
	uint32_t members;       /* how many follow; 0 for a member, and for an event on its own */
	const char *group_name; /* of a leader; NULL if it was given none */

	unsigned fixed;
	enum sift_call_graph call_graph;
	uint64_t given_config; /* the bits of config that its terms named, rather than defaults */
	bool most_precise;     /* :P; open it with the highest precise_ip that the kernel takes */
	bool reads_group;      /* :S; the leader's samples carry the counts of the group */
	bool weak;             /* :W; if the group cannot be opened, open its events one by one */

	const char *cpus; /* such as "0-3,8" if its PMU serves only those; see sift_event_runs_on() */
	bool is_uncore;   /* it counts for a part of the machine, and cannot follow a task */
	double scale;     /* a count times this is in `unit`; 1 for most events */
	const char *unit; /* NULL for a plain count */

	/* For the command to set. */
	bool is_sideband;       /* it runs from the start in spite of -D, and on every CPU in spite of -C */
	bool for_all_tasks;     /* it is opened on every CPU for all that runs there, whatever the target */
	bool needs_stack;       /* it has one even without -g */
	bool excludes_recorder; /* a tracepoint leaves out what the recorder itself does */
	const char *filter;     /* of a tracepoint or a hardware trace, in the kernel's syntax; may be NULL */
	const char *cgroup;     /* the folder of the one in which alone it counts; may be NULL */
};

/* All zeros is empty. */
struct sift_event_list {
	SIFT_VEC(struct sift_event_spec) specs;

	/* Where to look. While NULL, they are taken from SYSFS_PATH and TRACEFS_PATH or the usual places. */
	const char *sysfs, *tracefs;

	struct sift_text culprit; /* after a failure, the part of the text that is wrong; `at` may be NULL */

	struct sift_arena arena;
	SIFT_VEC(struct sift_pmu *) pmus; /* filled by sift_pmus_load() */
	bool has_pmus;
};

/*
 * Appends the events of @text, such as "{cycles,instructions}:u,sched:*". One name may give several: a
 * wildcard, or an event that several PMUs have. Text that is wrong gives SIFT_USAGE. A failure adds nothing.
 */
int sift_events_parse(struct sift_event_list *list, const char *text, struct sift_error *err);
void sift_events_free(struct sift_event_list *list);

/* The folder that holds events/. NULL, and an error with the fix, if it is not mounted or not readable. */
const char *sift_events_tracefs(struct sift_event_list *list, struct sift_error *err);
/* The folder that stands for /sys. */
const char *sift_events_sysfs(struct sift_event_list *list);

/* Whether the event can be opened on @cpu. With -1, for a task on any CPU, only uncore events cannot. */
bool sift_event_runs_on(const struct sift_event_spec *spec, int cpu);
