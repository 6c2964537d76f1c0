/*
 * Times the waits that begin asleep. A task's stack is taken as it leaves the CPU, and kept with the task.
 * When it returns, the wait goes either to the recorder or into a sum. The recorder asks for those that go
 * on.
 */
#pragma once

#include "tools/record/offcpu/tasks.bpf.h"

#define KERNEL_FRAMES 63
/* A direct sample that is older would come too late for its round of the recording. */
#define MOST_AGO_NS 10000000

struct watch {
	__u64 runtime_ns;  /* its CPU time when its wait began */
	__u64 switches;    /* and how often it had left a CPU */
	bool has_switched; /* during the recording */
	bool is_listed;    /* the recorder knows of the wait that it is in */
	bool outlasted;    /* it got a CPU after the recording */
	struct sift_bpf_wait wait;
	__u64 slack[KERNEL_FRAMES]; /* lets the verifier see that both halves of a stack fit */
};

MAP(watches, TASK_STORAGE, int, struct watch, 0, BPF_F_NO_PREALLOC);
MAP(rings, PERF_EVENT_ARRAY, __u32, __u32, 0, 0);
MAP(stacks, HASH, __u64, struct sift_bpf_stack, SIFT_BPF_STACKS, 0);
MAP(sums, HASH, struct sift_bpf_key, struct sift_bpf_sum, SIFT_BPF_SUMS, 0);
MAP(spare_sums, HASH, struct sift_bpf_key, struct sift_bpf_sum, SIFT_BPF_SPARE_SUMS, 0);

/* A letter as in ps, or 0 unless it is asleep. Another CPU may already have begun to wake it. */
static __always_inline char sleep_of(struct task_struct *task)
{
	long state = state_of(task);

	if (state & TASK_UNINTERRUPTIBLE)
		return state & TASK_NOLOAD ? 'I' : 'D';
	return state & (TASK_INTERRUPTIBLE | TASK_WAKING) ? 'S' : 0;
}

static __always_inline struct watch *watch_of(const struct sift_bpf_settings *set, struct task_struct *task)
{
	return task->flags & PF_KTHREAD ? NULL : watch_in(&watches, set, task);
}

static __always_inline __u64 take_frames(void *context, __u64 *ips, __u64 most, __u64 flags)
{
	long size = bpf_get_stack(context, ips, most * sizeof *ips, flags);
	__u64 count = size > 0 ? (__u64)size / sizeof *ips : 0;

	barrier_var(count);
	return count < most ? count : most;
}

static __always_inline void begin_wait(void *context, struct watch *watch, struct task_struct *task,
                                       char state)
{
	struct sift_bpf_stack *stack = &watch->wait.stack;
	__u64 now = bpf_ktime_get_ns();
	__u64 kernel_depth = take_frames(context, stack->ips, KERNEL_FRAMES, 0);
	__u64 depth = kernel_depth +
	              take_frames(context, stack->ips + kernel_depth, SIFT_BPF_FRAMES, BPF_F_USER_STACK);

	stack->kernel_depth = kernel_depth;
	stack->depth = depth < SIFT_BPF_FRAMES ? depth : SIFT_BPF_FRAMES;
	watch->wait.past.state = (__u8)state;
	watch->is_listed = false;
	watch->wait.past.since_ns = now;
	watch->runtime_ns = task->se.sum_exec_runtime;
	watch->switches = task->nvcsw + task->nivcsw;
}

/* The kernel's own maps of stacks lose one whenever two share a bucket. 64 bits are never shared, in
 * practice. */
static __always_inline __u64 hash_of(const struct sift_bpf_stack *stack)
{
	__u64 hash = stack->kernel_depth;

	for (__u32 i = 0; i < SIFT_BPF_FRAMES && i < stack->depth; i++) {
		hash = (hash ^ stack->ips[i]) * 0xff51afd7ed558ccdULL;
		hash ^= hash >> 32;
	}
	return hash ? hash : 1;
}

static __always_inline bool send(void *context, struct sift_bpf_wait *wait, enum sift_bpf_message news)
{
	__u64 size = offsetof(struct sift_bpf_wait, stack.ips) + (__u64)wait->stack.depth * sizeof(__u64);

	wait->news = news;
	barrier_var(size);
	return size <= sizeof *wait && !bpf_perf_event_output(context, &rings, BPF_F_CURRENT_CPU, wait, size);
}

static __always_inline struct sift_bpf_sum *begin_sum(void *map, const struct sift_bpf_key *key)
{
	const struct sift_bpf_sum nothing = { 0 };

	bpf_map_update_elem(map, key, &nothing, BPF_NOEXIST);
	return bpf_map_lookup_elem(map, key);
}

static __always_inline bool keep_stack(const struct sift_bpf_wait *wait)
{
	bpf_map_update_elem(&stacks, &wait->key.stack, &wait->stack, BPF_NOEXIST);
	return bpf_map_lookup_elem(&stacks, &wait->key.stack);
}

/* A key has the tid in it, and a task is on one CPU at a time, so nothing else adds to the same sum. */
static __always_inline void accumulate(void *context, struct sift_bpf_wait *wait)
{
	struct sift_bpf_sum *sum;

	wait->key.stack = hash_of(&wait->stack);
	sum = bpf_map_lookup_elem(&sums, &wait->key);
	if (!sum && keep_stack(wait))
		sum = begin_sum(&sums, &wait->key);
	if (!sum) {
		wait->key.stack = wait->stack.depth = wait->stack.kernel_depth = 0;
		sum = begin_sum(&spare_sums, &wait->key);
		if (!sum) {
			COUNT_LOSS(dropped, 1);
			return;
		}
		COUNT_LOSS(stackless_ns, wait->ns);
	}
	sum->ns += wait->ns;
	if (!sum->is_announced)
		sum->is_announced = send(context, wait, SIFT_BPF_SUMMED);
}

static __always_inline void identify(struct sift_bpf_key *key, const struct sift_bpf_settings *set,
                                     struct task_struct *task)
{
	key->pid = tid_of(set, task->group_leader);
	key->tid = tid_of(set, task);
	key->life = task->start_time + task->self_exec_id;
	key->cgroup = set->cgroups ? cgroup_of(task) : 0;
}

static __always_inline void end_wait(void *context, const struct sift_bpf_settings *set, struct watch *watch,
                                     struct task_struct *task, __u64 ago_ns)
{
	struct sift_bpf_wait *wait = &watch->wait;
	__u64 ns = bpf_ktime_get_ns() - watch->wait.past.since_ns;

	wait->ns = ns > ago_ns ? ns - ago_ns : 0;
	wait->ago_ns = ago_ns;
	watch->wait.past.since_ns = 0;
	watch->wait.past.waits++;
	if (wait->ns > watch->wait.past.longest_ns)
		watch->wait.past.longest_ns = wait->ns;
	identify(&wait->key, set, task);
	if (!wait->key.tid)
		return;
	if (wait->ns > set->threshold_ns && ago_ns > MOST_AGO_NS) {
		COUNT_LOSS(latecomers, 1);
	} else if (wait->ns > set->threshold_ns) {
		if (send(context, wait, SIFT_BPF_ENDED))
			return;
		COUNT_LOSS(overflows, 1);
	}
	accumulate(context, wait);
}

/* Its first turn on a CPU ends any wait that began before the recording. A new task has had none. */
static __always_inline void arrive(void *context, const struct sift_bpf_settings *set, struct watch *watch,
                                   struct task_struct *task, __u64 ago_ns)
{
	if (watch->wait.past.since_ns) {
		end_wait(context, set, watch, task, ago_ns);
	} else if (!watch->has_switched && task->se.sum_exec_runtime) {
		identify(&watch->wait.key, set, task);
		watch->wait.ago_ns = ago_ns;
		if (!send(context, &watch->wait, SIFT_BPF_RESUMED))
			COUNT_LOSS(dropped, 1);
	}
	watch->has_switched = true;
}

/* Not every kernel reports every switch. The scheduler's own record is good if just the one is missing. */
static __always_inline void catch_up(void *context, const struct sift_bpf_settings *set, struct watch *watch,
                                     struct task_struct *task)
{
	__u64 ago_ns = time_on_cpu(task);

	if (watch->wait.past.since_ns && (!ago_ns || task->nvcsw + task->nivcsw != watch->switches + 1)) {
		COUNT_LOSS(dropped, 1);
		watch->wait.past.since_ns = 0;
	} else if (ago_ns) {
		arrive(context, set, watch, task, ago_ns);
	}
	watch->has_switched = true;
}

/* The task may be gone before the open waits are listed, as when Ctrl-C ends it along with the recorder. */
static __always_inline void outlast(void *context, const struct sift_bpf_settings *set, struct watch *watch,
                                    struct task_struct *task)
{
	if (watch->outlasted || (watch->has_switched && !watch->wait.past.since_ns))
		return;
	watch->outlasted = true;
	identify(&watch->wait.key, set, task);
	send(context, &watch->wait, SIFT_BPF_OUTLASTED);
}

/* A task that is preempted on its way to sleep has the state of one that sleeps. */
SEC("tp_btf/sched_switch")
int on_switch(void **args)
{
	const struct sift_bpf_settings *set = only_entry(&settings);
	struct task_struct *prev = args[1], *next = args[2];
	bool preempted = args[0];
	struct watch *watch;
	char state;

	if (!set || !(set->enabled || set->stopped))
		return 0;
	watch = watch_of(set, next);
	if (set->stopped) {
		if (watch)
			outlast(args, set, watch, next);
		return 0;
	}
	if (watch)
		arrive(args, set, watch, next, 0);
	watch = watch_of(set, prev);
	if (!watch)
		return 0;
	if (watch->wait.past.since_ns || !watch->has_switched)
		catch_up(args, set, watch, prev);
	state = sleep_of(prev);
	if (!preempted && state && is_chosen_cpu(set))
		begin_wait(args, watch, prev, state);
	return 0;
}

/* It is at work before recording is enabled too, so that a task that starts during a delay is known. */
SEC("tp_btf/task_newtask")
int on_new_task(void **args)
{
	const struct sift_bpf_settings *set = only_entry(&settings);

	if (set && set->inherits && watch_of(set, bpf_get_current_task_btf()))
		start_watching(&watches, args[0]);
	return 0;
}

static __always_inline bool is_waiting(const struct watch *watch, struct task_struct *task)
{
	if (watch->wait.past.since_ns)
		return watch->outlasted || task->se.sum_exec_runtime == watch->runtime_ns;
	return !watch->has_switched && (watch->outlasted || sleep_of(task));
}

/*
 * Lists the waits that are under way: all once it has stopped, and until then each that has grown too long to
 * go into a sum. A task that finds the listing's buffer full gets another turn.
 */
SEC("iter/task")
int list_open_waits(struct bpf_iter__task *context)
{
	const struct sift_bpf_settings *set = only_entry(&settings);
	struct seq_file *out = context->meta->seq;
	struct task_struct *task = context->task;
	struct sift_bpf_waiter waiter = { 0 };
	struct watch *watch;

	if (!set || !task || !(watch = watch_of(set, task)))
		return 0;
	waiter.past = watch->wait.past;
	if (!is_waiting(watch, task) ||
	    (!set->stopped &&
	     (watch->is_listed || bpf_ktime_get_ns() - waiter.past.since_ns <= set->threshold_ns)))
		return 0;
	bpf_seq_write(out, &watch->wait.stack, sizeof watch->wait.stack);
	if (waiter.past.since_ns == *(volatile __u64 *)&watch->wait.past.since_ns &&
	    (waiter.past.since_ns || !watch->has_switched))
		identify(&waiter.key, set, task);
	if (!bpf_seq_write(out, &waiter, sizeof waiter) && waiter.key.tid)
		watch->is_listed = true;
	return 0;
}
