/*
 * The tasks of a recording through time. Feed it every event, and ask it who a tid is at that moment. Tasks
 * live as long as the set, so a pointer to one stays good after its tid has been reused. All zeros is empty.
 */
#pragma once

#include "decode/tasks/tid_table.h"
#include "reader/base/intern.h"
#include "reader/record/event.h"

#define SIFT_COMM_SIZE 16
#define SIFT_LATELY_TRACED 2048
#define SIFT_OUTSIDER_NAME "[outside]"
#define SIFT_IDLE_OR_OUTSIDER_NAME "[swapper-or-outside]"

/* A name that a task took by a COMM record, or inherited by a FORK. */
struct sift_name {
	const char *text;
	uint64_t since_ns;
	uint32_t index; /* among all names */
	bool by_exec;
};

/* The events that tell of a new task. One birth may be told in all these ways, in any order. */
enum sift_birth {
	SIFT_BIRTH_RECORD = 1,
	SIFT_BIRTH_FORK_EVENT = 2,
	SIFT_BIRTH_FIRST_WAKEUP = 4,
};

/* A recording can have millions, so it is packed. */
struct sift_task {
	uint64_t id;          /* the same in every pass over the recording; never 0 */
	uint32_t index;       /* dense, in order of first mention in this pass */
	int32_t tid, pid;     /* -1 if unknown */
	uint32_t slot;        /* only for the state machine and the resolver: it is reused; 0 once retired */
	int32_t parent_tid;   /* as its FORK record has it; -1 if there is none */
	bool active;          /* it has been seen to run, or to be woken from sleep */
	bool dead;            /* it has left the CPU for the last time */
	bool exited : 1;      /* it may still run a little, but its tid is about to be free */
	bool seen_on_cpu : 1; /* a sample, a wakeup that it made or its run time shows it on a CPU */
	bool found : 1;       /* the recorder found it waiting */
	bool is_kernel : 1;   /* it is known to be a kernel thread */
	bool selected : 1;    /* the filter has let one of its rows through */
	bool has_threads : 1; /* it is the leader of others */
	bool has_traced_comm : 1; /* its latest name is from a tracepoint */
	uint8_t births : 3;       /* how its birth has been told */

	/* The latest name from any source; NULL if unknown. Equal names are equal pointers. */
	const char *comm;
	const struct sift_name *name;    /* the latest from a record; NULL if none */
	const struct sift_name *first;   /* the first from a record, which goes for the time before it too */
	const struct sift_name *program; /* from its last exec, or else the first that was its own */

	const char *cgroup;             /* its path, as of the task's latest sample; NULL if unknown */
	uint64_t born_ns, exited_ns;    /* 0 unless its FORK, or its EXIT, is in the trace */
	const struct sift_task *parent; /* that started it; NULL if unknown */
	struct sift_task *leader;       /* of its process, perhaps itself; NULL while the pid is unknown */
};

/* What a tracepoint last gave for a task. */
struct sift_lately_traced {
	char comm[SIFT_COMM_SIZE];
	int32_t tid; /* 0 if this is unused */
	struct sift_task *task;
};

struct sift_tasks {
	SIFT_VEC(struct sift_task *) all;
	struct sift_tid_table by_tid;
	/* Used only once the recorder turns out to have run in a pid namespace. Tracepoints ignore those. */
	struct sift_tid_table by_kernel_tid;
	SIFT_VEC(int32_t) kernel_tids; /* by index: the tids that tasks have outside it; or 0 */
	bool namespaced;
	/* Records give tid 0 to all tasks outside that namespace, as they do to the idle task. */
	bool has_outsiders;
	struct sift_task *outsider, *idle_or_outsider; /* placeholders for them; NULL until needed */
	struct sift_lately_traced lately_traced[SIFT_LATELY_TRACED]; /* by the low bits of their tids */
	uint32_t last_slot;
	SIFT_VEC(uint32_t) spare_slots; /* it has room for all */

	struct sift_map sum_owners; /* by the time of the sample that will bring the sum of their waits */
	struct sift_map cgroups;    /* their paths, by id */
	struct sift_intern texts;
	uint32_t name_count;
	struct sift_arena arena;
};

/* All calls give NULL or false when out of memory. */

bool sift_tasks_feed_record(struct sift_tasks *tasks, const struct sift_event *event);

/* Follows COMM, FORK, EXIT and CGROUP records, memos, and the cgroups of samples. */
static inline bool sift_tasks_feed(struct sift_tasks *tasks, const struct sift_event *event)
{
	return (event->frame.type == SIFT_RECORD_SAMPLE && !event->sample.cgroup) ||
	       sift_tasks_feed_record(tasks, event);
}

/* The task that a record's @pid and @tid mean now. It is added if it is new. */
struct sift_task *sift_tasks_get(struct sift_tasks *tasks, int32_t pid, int32_t tid);
/* The same, but NULL if no such task has been seen. */
struct sift_task *sift_tasks_find(const struct sift_tasks *tasks, int32_t tid);

/* A tracepoint's payload has the tid that its task has outside all namespaces. -1 if there is none. */
int32_t sift_traced_tid(const struct sift_event *sample);
/* The task of @sample as the fields of tracepoints name it: @task, unless the recorder had a pid namespace.
 */
static inline const struct sift_task *sift_tasks_as_traced(const struct sift_tasks *tasks,
                                                           const struct sift_task *task,
                                                           const struct sift_event *sample)
{
	const struct sift_task *traced =
		tasks->namespaced ? sift_tid_table_get(&tasks->by_kernel_tid, -1, sift_traced_tid(sample))
				  : NULL;

	return traced ? traced : task;
}

/* The task of a sample whose tid is 0: the idle task, or a stand-in. */
struct sift_task *sift_tasks_get_unnumbered(struct sift_tasks *tasks, const struct sift_event *sample);

/* NULL if the recording does not name it. */
static inline const char *sift_tasks_cgroup(const struct sift_tasks *tasks, uint64_t id)
{
	return sift_map_get(&tasks->cgroups, id);
}

/* The calls for tracepoints, whose fields give a tid above 0 and the bytes of a name. */

struct sift_task *sift_tasks_get_traced_slowly(struct sift_tasks *tasks, int32_t tid, struct sift_bytes comm);

static SIFT_INLINE struct sift_task *sift_tasks_get_traced(struct sift_tasks *tasks, int32_t tid,
                                                           struct sift_bytes comm)
{
	const struct sift_lately_traced *lately = &tasks->lately_traced[tid & (SIFT_LATELY_TRACED - 1)];

	if (lately->tid == tid && !lately->task->dead && comm.len == SIFT_COMM_SIZE &&
	    !memcmp(lately->comm, comm.at, SIFT_COMM_SIZE))
		return lately->task;
	return sift_tasks_get_traced_slowly(tasks, tid, comm);
}

/* The same for a tracepoint that tells of a birth. */
struct sift_task *sift_tasks_get_born(struct sift_tasks *tasks, int32_t tid, struct sift_bytes comm,
                                      enum sift_birth birth);

/* Says that @task, from a tracepoint's field, is the one that the sample calls @pid and @tid. */
bool sift_tasks_identify(struct sift_tasks *tasks, struct sift_task *task, int32_t pid, int32_t tid);

/* Takes the slot of a dead task, for a later one. All state in that slot must be zeros again. */
void sift_tasks_retire(struct sift_tasks *tasks, struct sift_task *task);
/* Gives a slot to a task that has none. */
bool sift_tasks_give_slot(struct sift_tasks *tasks, struct sift_task *task);

void sift_tasks_free(struct sift_tasks *tasks);
