#include "tools/record/capture/event_sets.h"

#include <sys/syscall.h>

#include "tools/record/events/tracepoints.h"
#include "tools/record/options.h"

/* Each tick also fires the tracepoints of timers and interrupts, so the rate is low. */
#define WHY_FREQUENCY 99

enum {
	SCHED = SIFT_SET_SCHED,
	SYSCALLS = SIFT_SET_SYSCALLS,
	IRQ = SIFT_SET_IRQ,
	IO = SIFT_SET_IO,
	LOCKS = SIFT_SET_LOCKS,
	KVM = SIFT_SET_KVM,
	WHY = SIFT_SET_WHY,
};

/* The closing line names the reader of the first that was chosen. */
static const struct set {
	unsigned bit;
	const char *reader;
	const char *lack; /* follows "this kernel has no tracepoints for " */
} sets[] = {
	{ WHY, "why", "the scheduler" },
	{ KVM, "kvm stat report", "KVM; load its module, such as kvm_intel or kvm_amd" },
	{ LOCKS, "lock contention", "lock contention (Linux 5.19) or system calls" },
	{ IO, "io", "block requests" },
	{ IRQ, "irq", "interrupts" },
	{ SYSCALLS, "syscalls", "system calls" },
	{ SCHED, "sched latency", "the scheduler" },
};

enum filter {
	UNFILTERED,
	ONLY_FUTEX, /* unless --syscalls wants all calls */
	ONLY_STOPS,
};

/* No tracepoint matches two rows. Each mask is of sets. */
static const struct row {
	const char *system, *pattern;
	unsigned in;
	unsigned key;           /* these are useful if the kernel has any one of their keys */
	unsigned stack;         /* these give it a stack by default */
	unsigned stack_with_g;  /* and these if stacks are asked for */
	unsigned for_all_tasks; /* these record it everywhere, whatever the target */
	enum filter filter;
} rows[] = {
	{ "sched", "sched_switch", SCHED | SYSCALLS | LOCKS | WHY, .key = SCHED | WHY, .stack = WHY,
	  .stack_with_g = SCHED | SYSCALLS | LOCKS },
	{ "sched", "sched_wakeup", SCHED | WHY, .stack_with_g = SCHED },
	{ "sched", "sched_wakeup_new", SCHED | SYSCALLS | WHY, .stack_with_g = SCHED },
	{ "sched", "sched_stat_runtime", SCHED | WHY, .stack_with_g = SCHED },
	{ "sched", "sched_migrate_task", SCHED | WHY, .stack_with_g = SCHED },
	{ "sched", "sched_process_fork", SCHED | WHY, .stack_with_g = SCHED },
	/* It fires in the waker, which is often an interrupt or a task outside the target. */
	{ "sched", "sched_waking", SCHED | SYSCALLS | LOCKS | WHY, .stack = WHY,
	  .stack_with_g = SCHED | LOCKS, .for_all_tasks = SYSCALLS | LOCKS },

	{ "lock", "contention_begin", LOCKS | WHY, .key = LOCKS, .stack = LOCKS, .stack_with_g = WHY },
	{ "lock", "contention_end", .in = LOCKS | WHY },
	{ "syscalls", "sys_enter_futex", LOCKS | WHY, .key = LOCKS, .stack = LOCKS },
	{ "syscalls", "sys_exit_futex", .in = LOCKS | WHY },
	{ "raw_syscalls", "sys_enter", SYSCALLS | LOCKS | WHY, .key = SYSCALLS | LOCKS, .stack = LOCKS,
	  .stack_with_g = SYSCALLS, .filter = ONLY_FUTEX },
	{ "raw_syscalls", "sys_exit", SYSCALLS | LOCKS | WHY, .filter = ONLY_FUTEX },

	{ "irq", "irq_handler_entry", IRQ | WHY, .key = IRQ, .stack_with_g = IRQ },
	{ "irq", "irq_handler_exit", .in = IRQ | WHY },
	{ "irq", "softirq_raise", IRQ | WHY, .stack_with_g = IRQ },
	{ "irq", "softirq_entry", IRQ | WHY, .key = IRQ, .stack_with_g = IRQ },
	{ "irq", "softirq_exit", .in = IRQ | WHY },
	{ "irq_vectors", "*_entry", IRQ | WHY, .stack_with_g = IRQ },
	{ "irq_vectors", "*_exit", .in = IRQ | WHY },
	{ "ipi", "ipi_entry", IRQ | WHY, .stack_with_g = IRQ },
	{ "ipi", "ipi_exit", .in = IRQ | WHY },
	{ "workqueue", "workqueue_queue_work", IRQ, .stack_with_g = IRQ },
	{ "workqueue", "workqueue_execute_start", IRQ, .key = IRQ },
	{ "workqueue", "workqueue_execute_end", .in = IRQ },

	/* Kernel threads issue many requests, and interrupts complete them, whatever task is running. */
	{ "block", "block_rq_insert", IO | WHY, .stack_with_g = IO, .for_all_tasks = IO },
	{ "block", "block_rq_issue", IO | WHY, .key = IO, .stack_with_g = IO, .for_all_tasks = IO },
	{ "block", "block_rq_requeue", IO | WHY, .for_all_tasks = IO },
	{ "block", "block_rq_complete", IO | WHY, .for_all_tasks = IO },

	{ "kvm", "kvm_entry", .in = KVM },
	{ "kvm", "kvm_exit", KVM, .key = KVM, .stack_with_g = KVM },
	{ "kvm", "kvm_mmio", .in = KVM },
	{ "kvm", "kvm_pio", .in = KVM },

	{ "timer", "hrtimer_expire_*", .in = WHY },
	{ "timer", "timer_expire_*", .in = WHY },
	{ "vmscan", "mm_vmscan_direct_reclaim_*", .in = WHY },
	{ "vmscan", "mm_vmscan_memcg_reclaim_*", .in = WHY },
	{ "compaction", "mm_compaction_begin", .in = WHY },
	{ "compaction", "mm_compaction_end", .in = WHY },
	{ "signal", "signal_generate", WHY, .filter = ONLY_STOPS },
};

struct chooser {
	struct sift_event_list *list;
	const struct sift_record_settings *settings;
	struct sift_error *err;
	unsigned useful;
	bool has_futex; /* in a tracepoint of its own */
};

unsigned sift_event_sets_given(const struct sift_session *session)
{
	const struct sift_recorder_options *o = sift_recorder_options(session);

	return (o->sched ? SCHED : 0) | (o->syscalls ? SYSCALLS : 0) | (o->irq ? IRQ : 0) | (o->io ? IO : 0) |
	       (o->locks ? LOCKS : 0) | (o->kvm ? KVM : 0) | (o->why ? WHY : 0);
}

const char *sift_event_sets_reader(unsigned chosen)
{
	for (size_t i = 0; i < SIFT_COUNT(sets); i++)
		if (chosen & sets[i].bit)
			return sets[i].reader;
	return NULL;
}

/* False when out of memory. */
static bool set_filter(struct sift_event_spec *spec, struct sift_arena *arena, enum filter filter,
                       unsigned wanting)
{
	if (filter == ONLY_STOPS)
		spec->filter = sift_arena_printf(
			arena, "sig == %d || sig == %d || sig == %d || sig == %d || sig == %d", SIGCONT,
			SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU);
	else if (filter == ONLY_FUTEX && !(wanting & SYSCALLS))
		spec->filter = sift_arena_printf(arena, "id == %d", SYS_futex);
	else
		return true;
	return spec->filter;
}

static int add_tracepoint(struct chooser *c, const struct row *row, const char *name, unsigned wanting)
{
	const char *text = sift_arena_printf(&c->list->arena, "%s:%s", row->system, name);
	struct sift_event_spec *spec;

	if (!text)
		return sift_no_memory(c->err);
	if (sift_events_parse(c->list, text, c->err) < 0)
		return -1;
	spec = &c->list->specs.at[c->list->specs.len - 1];
	spec->wide.attr.sample_period = 1;
	spec->fixed |= SIFT_FIXED_PERIOD;
	spec->for_all_tasks = wanting & row->for_all_tasks;
	spec->needs_stack = wanting & row->stack;
	if (!(wanting & (row->stack | row->stack_with_g)))
		spec->fixed |= SIFT_FIXED_CALL_GRAPH;
	c->useful |= wanting & row->key;
	c->has_futex |= !strcmp(name, "sys_enter_futex");
	return set_filter(spec, &c->list->arena, row->filter, wanting) ? 0 : sift_no_memory(c->err);
}

static int add_row(struct chooser *c, const struct row *row)
{
	unsigned wanting = c->settings->sets & row->in;
	sift_tracepoint_ids found = { 0 };
	int rc;

	if (row->filter == ONLY_FUTEX && c->has_futex)
		wanting &= SYSCALLS;
	if (!wanting)
		return 0;
	rc = sift_tracepoints_find(c->list, row->system, row->pattern, &found, c->err);
	/* The kernel refuses to sample irq_work_exit, since a sample raises that very interrupt. */
	for (size_t i = 0; !rc && i < found.len; i++)
		if (strncmp(found.at[i].name, "irq_work_", strlen("irq_work_")) != 0)
			rc = add_tracepoint(c, row, found.at[i].name, wanting);
	sift_vec_free(&found);
	return rc;
}

static int add_clock(struct chooser *c)
{
	struct sift_event_spec *spec;

	if (sift_events_parse(c->list, "cpu-clock", c->err) < 0)
		return -1;
	spec = &c->list->specs.at[c->list->specs.len - 1];
	spec->needs_stack = true;
	if (!c->settings->frequency && !c->settings->period) {
		spec->wide.attr.freq = true;
		spec->wide.attr.sample_freq = WHY_FREQUENCY;
		spec->fixed |= SIFT_FIXED_PERIOD;
	}
	return 0;
}

int sift_event_sets_add(struct sift_run *run, const struct sift_record_settings *settings)
{
	struct chooser c = { .list = &run->events, .settings = settings, .err = &run->session->err };

	for (size_t i = 0; i < SIFT_COUNT(rows); i++)
		if (add_row(&c, &rows[i]) < 0)
			return -1;
	for (size_t i = 0; i < SIFT_COUNT(sets); i++)
		if (settings->sets & ~c.useful & sets[i].bit)
			return sift_fail(c.err, SIFT_IO, "this kernel has no tracepoints for %s",
			                 sets[i].lack);
	return settings->sets & WHY ? add_clock(&c) : 0;
}

static struct sift_event_spec *find_repeat(struct sift_event_list *list, size_t from,
                                           const struct perf_event_attr *attr)
{
	for (struct sift_event_spec *spec = list->specs.at + from; spec < list->specs.at + list->specs.len;
	     spec++)
		if (spec->wide.attr.type == attr->type && spec->wide.attr.config == attr->config)
			return spec;
	return NULL;
}

static void hand_over(const struct sift_event_spec *from, struct sift_event_spec *to)
{
	to->needs_stack = from->needs_stack;
	/* A group is opened in one place. */
	to->for_all_tasks = from->for_all_tasks && !to->is_member && !to->members;
	if (from->tracepoint && !(to->fixed & SIFT_FIXED_PERIOD)) {
		to->wide.attr.sample_period = 1;
		to->fixed |= SIFT_FIXED_PERIOD;
	}
}

void sift_event_sets_merge(struct sift_event_list *list, size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->specs.len; i++) {
		const struct sift_event_spec *spec = &list->specs.at[i];
		struct sift_event_spec *repeat =
			i < count ? find_repeat(list, count, &spec->wide.attr) : NULL;

		if (repeat)
			hand_over(spec, repeat);
		else
			list->specs.at[kept++] = *spec;
	}
	list->specs.len = kept;
}
