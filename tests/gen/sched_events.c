#include "tests/gen/sched_events.h"

#include "tests/gen/writer_private.h"

#define FIELD(declaration, offset, size, is_signed) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"

/* clang-format off */
static const char switch_format[] =
	FIELD("char prev_comm[16]", 8, 16, 1)
	FIELD("pid_t prev_pid", 24, 4, 1)
	FIELD("int prev_prio", 28, 4, 1)
	FIELD("long prev_state", 32, 8, 1)
	FIELD("char next_comm[16]", 40, 16, 1)
	FIELD("pid_t next_pid", 56, 4, 1)
	FIELD("int next_prio", 60, 4, 1)
	"\nprint fmt: \"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s%s ==> next_comm=%s next_pid=%d "
	"next_prio=%d\", REC->prev_comm, REC->prev_pid, REC->prev_prio, (REC->prev_state & (((0x0080) << 1) - 1)) ? "
	"__print_flags(REC->prev_state & (((0x0080) << 1) - 1), \"|\", { 0x0001, \"S\" }, { 0x0002, \"D\" }, "
	"{ 0x0004, \"T\" }, { 0x0008, \"t\" }, { 0x0010, \"X\" }, { 0x0020, \"Z\" }, { 0x0040, \"P\" }, "
	"{ 0x0080, \"I\" }) : \"R\", REC->prev_state & ((0x0080) << 1) ? \"+\" : \"\", "
	"REC->next_comm, REC->next_pid, REC->next_prio\n";

static const char runtime_format[] =
	FIELD("char comm[16]", 8, 16, 1)
	FIELD("pid_t pid", 24, 4, 1)
	FIELD("u64 runtime", 32, 8, 0)
	FIELD("u64 vruntime", 40, 8, 0)
	"\nprint fmt: \"comm=%s pid=%d runtime=%Lu [ns] vruntime=%Lu [ns]\", REC->comm, REC->pid, "
	"(unsigned long long)REC->runtime, (unsigned long long)REC->vruntime\n";

static const char wakeup_format[] =
	FIELD("char comm[16]", 8, 16, 1)
	FIELD("pid_t pid", 24, 4, 1)
	FIELD("int prio", 28, 4, 1)
	FIELD("int target_cpu", 32, 4, 1)
	"\nprint fmt: \"comm=%s pid=%d prio=%d target_cpu=%03d\", REC->comm, REC->pid, REC->prio, "
	"REC->target_cpu\n";

static const char migrate_format[] =
	FIELD("char comm[16]", 8, 16, 1)
	FIELD("pid_t pid", 24, 4, 1)
	FIELD("int prio", 28, 4, 1)
	FIELD("int orig_cpu", 32, 4, 1)
	FIELD("int dest_cpu", 36, 4, 1)
	"\nprint fmt: \"comm=%s pid=%d prio=%d orig_cpu=%d dest_cpu=%d\", REC->comm, REC->pid, REC->prio, "
	"REC->orig_cpu, REC->dest_cpu\n";

static const char fork_format[] =
	FIELD("char parent_comm[16]", 8, 16, 1)
	FIELD("pid_t parent_pid", 24, 4, 1)
	FIELD("char child_comm[16]", 28, 16, 1)
	FIELD("pid_t child_pid", 44, 4, 1)
	"\nprint fmt: \"comm=%s pid=%d child_comm=%s child_pid=%d\", REC->parent_comm, REC->parent_pid, "
	"REC->child_comm, REC->child_pid\n";
/* clang-format on */

/* In the order of the bits of enum sched_event. */
static const struct tracepoint {
	const char *name, *format;
	uint16_t id;
} tracepoints[] = {
	{ "sched:sched_switch", switch_format, 319 },     { "sched:sched_stat_runtime", runtime_format, 307 },
	{ "sched:sched_waking", wakeup_format, 322 },     { "sched:sched_wakeup", wakeup_format, 321 },
	{ "sched:sched_wakeup_new", wakeup_format, 320 }, { "sched:sched_migrate_task", migrate_format, 318 },
	{ "sched:sched_process_fork", fork_format, 313 },
};

static const struct tracepoint *tracepoint(enum sched_event event)
{
	return &tracepoints[__builtin_ctz(event)];
}

void writer_add_sched_events(struct writer *w, unsigned events)
{
	for (; events; events &= events - 1) {
		const struct tracepoint *tp = tracepoint(events);
		struct event event = { .name = tp->name, .format = tp->format };

		event.attr.type = PERF_TYPE_TRACEPOINT;
		event.attr.config = tp->id;
		event.attr.sample_period = 1;
		event.attr.sample_type =
			SAMPLE_USUAL | PERF_SAMPLE_RAW | (w->options.cgroup_of ? PERF_SAMPLE_CGROUP : 0);
		event.attr.sample_id_all = 1;
		event.attr.write_backward = w->options.backward;
		writer_add_event(w, &event);
	}
}

struct bytes *tracepoint_begin(struct writer *w, uint16_t id, enum context context, uint32_t tid)
{
	struct bytes *raw = writer_scratch(w);

	put_u16(raw, id);
	put_u8(raw, context);
	put_u8(raw, 0); /* preempt count */
	put_u32(raw, tid);
	return raw;
}

/* Each tracepoint has a made-up address. */
static void fire(struct writer *w, enum sched_event event, struct origin at, const struct bytes *raw,
                 uint64_t period)
{
	const struct tracepoint *tp = tracepoint(event);
	uint64_t ip = UINT64_C(0xffffffff81000000) + 0x100 * tp->id;
	struct sample sample = { .ip = ip, .period = period, .raw = raw };

	write_sample(w, writer_find_event(w, tp->name), at, &sample);
}

static void put_name(struct bytes *raw, const struct thread *task)
{
	put_chars(raw, task->comm, sizeof task->comm);
	put_u32(raw, task->tid);
}

/* All of these events start with the name and tid of the task that they are about. */
static struct bytes *begin(struct writer *w, enum sched_event event, struct origin at, enum context context,
                           const struct thread *task)
{
	struct bytes *raw = tracepoint_begin(w, tracepoint(event)->id, context, at.tid);

	put_name(raw, task);
	return raw;
}

void write_sched_switch(struct writer *w, struct origin at, struct thread prev, uint64_t prev_state,
                        struct thread next)
{
	struct bytes *raw = begin(w, SCHED_SWITCH, at, IN_TASK, &prev);

	put_u32(raw, prev.prio);
	put_u64(raw, prev_state);
	put_name(raw, &next);
	put_u32(raw, next.prio);
	fire(w, SCHED_SWITCH, at, raw, 1);
}

static void write_wakeup(struct writer *w, enum sched_event event, struct origin at, enum context context,
                         const struct thread *task, unsigned target_cpu)
{
	struct bytes *raw = begin(w, event, at, context, task);

	put_u32(raw, task->prio);
	put_u32(raw, target_cpu);
	fire(w, event, at, raw, 1);
}

void write_sched_waking(struct writer *w, struct origin at, enum context context, struct thread task,
                        unsigned target_cpu)
{
	write_wakeup(w, SCHED_WAKING, at, context, &task, target_cpu);
}

void write_sched_wakeup(struct writer *w, struct origin at, enum context context, struct thread task,
                        unsigned target_cpu)
{
	write_wakeup(w, SCHED_WAKEUP, at, context, &task, target_cpu);
}

void write_sched_wakeup_new(struct writer *w, struct origin at, struct thread task, unsigned target_cpu)
{
	write_wakeup(w, SCHED_WAKEUP_NEW, at, IN_TASK, &task, target_cpu);
}

void write_sched_stat_runtime(struct writer *w, struct origin at, struct thread task, uint64_t runtime_ns)
{
	struct bytes *raw = begin(w, SCHED_STAT_RUNTIME, at, IN_TASK, &task);

	put_padding(raw, 8);
	put_u64(raw, runtime_ns);
	put_u64(raw, at.time); /* vruntime */
	fire(w, SCHED_STAT_RUNTIME, at, raw, runtime_ns);
}

void write_sched_migrate_task(struct writer *w, struct origin at, struct thread task, unsigned from_cpu,
                              unsigned to_cpu)
{
	struct bytes *raw = begin(w, SCHED_MIGRATE_TASK, at, IN_TASK, &task);

	put_u32(raw, task.prio);
	put_u32(raw, from_cpu);
	put_u32(raw, to_cpu);
	fire(w, SCHED_MIGRATE_TASK, at, raw, 1);
}

void write_sched_process_fork(struct writer *w, struct origin at, struct thread parent, struct thread child)
{
	struct bytes *raw = begin(w, SCHED_PROCESS_FORK, at, IN_TASK, &parent);

	put_name(raw, &child);
	fire(w, SCHED_PROCESS_FORK, at, raw, 1);
}
