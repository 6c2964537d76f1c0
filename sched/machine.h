/*
 * The scheduler state machine: what each task and each CPU was doing. After each event, its `step` says what
 * that meant. Every scheduler analysis needs it, and reads those steps. doc/sched.md has the rules.
 *
 * Times are 0 where they are unknown. The idle task appears as NULL.
 */
#pragma once

#include "decode/pass/pass.h"
#include "sched/events.h"

#define SIFT_ASLEEP '?'

enum sift_cause {
	SIFT_CAUSE_WAKEUP,
	SIFT_CAUSE_PREEMPT,
	SIFT_CAUSE_NEW
};
enum sift_waker_kind {
	SIFT_WAKER_NONE, /* or unknown */
	SIFT_WAKER_TASK,
	SIFT_WAKER_IRQ,
	SIFT_WAKER_SOFTIRQ
};

/* Whether a switch-in has a delay, and if not, why. */
enum sift_verdict {
	SIFT_MEASURED,
	SIFT_NO_START, /* nothing in the trace made the task runnable */
	SIFT_ACROSS_GAP,
	SIFT_VERDICTS,
};

/* How a task became runnable. */
struct sift_readying {
	uint64_t time;
	struct sift_task *waker; /* NULL unless the kind is SIFT_WAKER_TASK */
	enum sift_cause cause;
	enum sift_waker_kind waker_kind;
};

/* A switch-out. It ends a slice if the switch-in was seen, with nothing lost since. */
struct sift_departure {
	struct sift_task *task;
	uint64_t arrived_ns;
	int32_t prio;
	char state;    /* as in struct sift_state; SIFT_ASLEEP if it is not known how it sleeps */
	bool outdated; /* the task's next switch-in came first */
};

/* A switch-in. It ends a delay if it is SIFT_MEASURED. */
struct sift_arrival {
	struct sift_task *task;
	int32_t prio;
	enum sift_verdict verdict;
	struct sift_readying readying;
};

struct sift_open_delay {
	uint64_t start_ns, seen_until_ns;
	int32_t cpu; /* that the task waits for */
};

struct sift_sched_step {
	enum sift_sched_event kind;
	const struct sift_event *event;
	union {
		struct { /* SIFT_SCHED_SWITCH */
			struct sift_departure out;
			struct sift_arrival in;
			/* The CPU was last seen to switch to it, yet another leaves. */
			struct sift_task *vanished;
		};
		struct { /* the other kinds */
			struct sift_task *task;
			uint64_t runtime_ns;
			/* Of a wakeup. The one that shows the waker may come before the one that starts the
			 * delay. */
			bool starts_delay;
			enum sift_waker_kind woken_by;
			const struct sift_task *waker; /* if that is a task */
			/* Where the task ran; or, for a wakeup or a migration, where it is to run. */
			int32_t cpu;
			int32_t from_cpu; /* of a migration; -1 if unknown */
		};
	};
};

struct sift_sched {
	struct sift_sched_step step;                /* of the latest event */
	sift_listeners listeners[SIFT_SCHED_KINDS]; /* each is given the steps of one kind */
	struct sift_pass *pass;
	struct sift_tasks *tasks;
	const struct sift_header *header;
	/* Switches come from context-switch records, each with one of the two tasks, not sched_switch. */
	bool by_records;
	/* sched_switch was recorded only where chosen tasks left, and perhaps their children. */
	bool of_chosen_tasks, follows_children;
	bool has_waking, has_migrations, has_handler_exits, has_one_cpu;
	bool idle_has_left, foresees_cgroups;

	struct sift_binder binder;
	struct sift_states states;
	SIFT_VEC(struct sift_task_state) task_states; /* by slot */
	struct sift_task *last_dead;
	SIFT_VEC(struct sift_cpu_state) cpus;
	uint64_t gap_end;       /* of the latest gap on any CPU */
	uint64_t blind_gap_end; /* of the latest whose CPU is unknown */
	uint64_t partial_end;   /* of the time for which some CPUs' records are not in the file */
	uint64_t timeless;      /* scheduler events that had no time or no CPU, and were ignored */
	uint64_t mismatches;    /* places where a CPU's switch does not follow from its last */
};

/* Its state is a struct sift_sched. It takes switches from whichever source suits the recording. */
extern const struct sift_analysis sift_sched_analysis;

static inline void sift_sched_listen(struct sift_pass *pass, enum sift_sched_event kind, sift_take_item *take,
                                     void *state)
{
	struct sift_sched *sched = sift_pass_state(pass, &sift_sched_analysis);

	sift_listen(&sched->listeners[kind], take, state);
}

/*
 * For a wakeup or a migration that has just been fed: the task that its CPU was running, with tid 0 if it was
 * idle, and whether that task or an interrupt did it, if that is known. NULL when out of memory.
 */
struct sift_task *sift_sched_context(struct sift_sched *sched, const struct sift_event *event,
                                     enum sift_waker_kind *kind);
/* How a task that is waiting for a CPU became runnable; all zeros if it is not known to be waiting. */
struct sift_readying sift_sched_readying(const struct sift_sched *sched, const struct sift_task *task);
/* What the trace shows of a delay that outlasts it; all zeros if it proves none. Ask after the last event. */
struct sift_open_delay sift_sched_open_delay(const struct sift_sched *sched, const struct sift_task *task);
/* Whether the recording has switches of the kind that the machine takes. */
static inline bool sift_sched_sees_switches(const struct sift_sched *sched)
{
	const struct sift_health *health = sched->header->health;

	return !sched->by_records || health->task_switches || health->cpu_switches;
}

/* The end of the latest time, so far, of which records are missing; 0 if none are. */
static inline uint64_t sift_sched_missing_until(const struct sift_sched *sched)
{
	return sift_max(sched->gap_end, sched->partial_end);
}

/* Whether a task can have come back to a CPU unseen. */
static inline bool sift_sched_hides_arrivals(const struct sift_sched *sched)
{
	return sched->of_chosen_tasks && !sched->by_records;
}

const char *sift_cause_name(enum sift_cause cause);
/* NULL for SIFT_WAKER_NONE. */
const char *sift_waker_kind_name(enum sift_waker_kind kind);
