/*
 * Times the waits that begin asleep. A task's stack is taken as it leaves the CPU, and kept with the task.
 * When it returns, the wait goes either to the recorder or into a sum.
 */
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "tools/record/offcpu/kernel.bpf.h"
#include "tools/record/offcpu/maps.h"

#define KERNEL_FRAMES 63
/* A direct sample that is older would come too late for its round of the recording. */
#define MOST_AGO_NS 10000000

/* The kernel lends its stack helpers only to programs whose licence allows the GPL. */
char terms[] SEC("license") = "Dual MIT/GPL";

/* That a task has one is what says that it is a target. */
struct watch {
	__u64 since_ns;   /* 0 unless it is in a wait */
	__u64 runtime_ns; /* its CPU time by then */
	struct sift_bpf_wait wait;
	__u64 slack[KERNEL_FRAMES]; /* lets the verifier see that both halves of a stack fit */
};

#define MAP(name, kind, key_type, value_type, entries, flags) \
	struct {                                              \
		__uint(type, BPF_MAP_TYPE_##kind);            \
		__type(key, key_type);                        \
		__type(value, value_type);                    \
		__uint(max_entries, entries);                 \
		__uint(map_flags, flags);                     \
	} name SEC(".maps") /* NOLINT(bugprone-macro-parentheses) */

/* The hash maps are allocated beforehand, since older kernels cannot do that safely within the scheduler. */
MAP(settings, ARRAY, __u32, struct sift_bpf_settings, 1, 0);
MAP(losses, ARRAY, __u32, struct sift_bpf_losses, 1, 0);
MAP(targets, HASH, __u32, __u8, SIFT_BPF_TARGETS, 0); /* the tids that have no watch yet */
MAP(watches, TASK_STORAGE, int, struct watch, 0, BPF_F_NO_PREALLOC);
MAP(rings, PERF_EVENT_ARRAY, __u32, __u32, 0, 0);
MAP(stacks, HASH, __u64, struct sift_bpf_stack, SIFT_BPF_STACKS, 0);
MAP(sums, HASH, struct sift_bpf_key, __u64, SIFT_BPF_SUMS, 0);
MAP(spare_sums, HASH, struct sift_bpf_key, __u64, SIFT_BPF_SPARE_SUMS, 0);

static __always_inline void *only_entry(void *map)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(map, &zero);
}

#define COUNT_LOSS(member, amount)                                     \
	do {                                                           \
		struct sift_bpf_losses *counts = only_entry(&losses);  \
		if (counts)                                            \
			__sync_fetch_and_add(&counts->member, amount); \
	} while (0)

/* The id of @task in the recorder's namespace; 0 if it has none there. */
static __always_inline __u32 tid_of(const struct sift_bpf_settings *set, struct task_struct *task)
{
	struct pid *pid;
	unsigned depth;

	if (!set->pid_namespace)
		return task->pid;
	pid = BPF_CORE_READ(task, thread_pid);
	depth = BPF_CORE_READ(pid, level);
	for (unsigned level = 0; level <= MAX_PID_NS_LEVEL && level <= depth; level++) {
		struct upid *id = (struct upid *)((char *)pid + bpf_core_field_offset(pid->numbers)) + level;

		if (BPF_CORE_READ(id, ns, ns.inum) == set->pid_namespace)
			return BPF_CORE_READ(id, nr);
	}
	return 0;
}

/* The one that the kernel puts in samples, under either version of cgroups. */
static __always_inline __u64 cgroup_of(struct task_struct *task)
{
	struct cgroup_subsys_state **states, *state;

	if (!bpf_core_enum_value_exists(enum cgroup_subsys_id, perf_event_cgrp_id))
		return 0;
	states =
		(void *)((char *)BPF_CORE_READ(task, cgroups) + bpf_core_field_offset(task->cgroups->subsys));
	bpf_probe_read_kernel(&state, sizeof state,
	                      states + bpf_core_enum_value(enum cgroup_subsys_id, perf_event_cgrp_id));
	return BPF_CORE_READ(state, cgroup, kn, id);
}

/* Another CPU may already have begun to wake it. */
static __always_inline bool is_asleep(struct task_struct *task)
{
	long state = bpf_core_field_exists(task->__state)
	                     ? BPF_CORE_READ(task, __state)
	                     : BPF_CORE_READ((struct task_struct___old *)task, state);

	return state & (TASK_INTERRUPTIBLE | TASK_UNINTERRUPTIBLE | TASK_WAKING);
}

static __always_inline struct watch *start_watching(struct task_struct *task)
{
	struct watch *watch = bpf_task_storage_get(&watches, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!watch)
		COUNT_LOSS(dropped, 1);
	return watch;
}

/* NULL unless @task is to be recorded. A target leaves the list, so that no later owner of its tid is taken
 * for it. */
static __always_inline struct watch *watch_of(const struct sift_bpf_settings *set, struct task_struct *task)
{
	struct watch *watch = bpf_task_storage_get(&watches, task, NULL, 0);
	__u32 tid;

	if (watch || task->flags & PF_KTHREAD || !(tid = tid_of(set, task)))
		return watch;
	/* Each of the recorder's own waits would wake it again. */
	if (set->everyone)
		return tid == set->own_pid ? NULL : start_watching(task);
	if (bpf_map_lookup_elem(&targets, &tid) && (watch = start_watching(task)))
		bpf_map_delete_elem(&targets, &tid);
	return watch;
}

static __always_inline __u64 take_frames(void *context, __u64 *ips, __u64 most, __u64 flags)
{
	long size = bpf_get_stack(context, ips, most * sizeof *ips, flags);
	__u64 count = size > 0 ? (__u64)size / sizeof *ips : 0;

	barrier_var(count);
	return count < most ? count : most;
}

static __always_inline void begin_wait(void *context, struct watch *watch, struct task_struct *task)
{
	struct sift_bpf_stack *stack = &watch->wait.stack;
	__u64 now = bpf_ktime_get_ns();
	__u64 kernel_depth = take_frames(context, stack->ips, KERNEL_FRAMES, 0);
	__u64 depth = kernel_depth +
	              take_frames(context, stack->ips + kernel_depth, SIFT_BPF_FRAMES, BPF_F_USER_STACK);

	stack->kernel_depth = kernel_depth;
	stack->depth = depth < SIFT_BPF_FRAMES ? depth : SIFT_BPF_FRAMES;
	watch->since_ns = now;
	watch->runtime_ns = task->se.sum_exec_runtime;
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

/* A key has the tid in it, and a task is on one CPU at a time, so nothing else adds to the same sum. */
static __always_inline bool add_to_old_sum(void *map, const struct sift_bpf_wait *wait)
{
	__u64 *sum = bpf_map_lookup_elem(map, &wait->key);

	if (sum)
		*sum += wait->ns;
	return sum;
}

static __always_inline bool keep_stack(const struct sift_bpf_wait *wait)
{
	bpf_map_update_elem(&stacks, &wait->key.stack, &wait->stack, BPF_NOEXIST);
	return bpf_map_lookup_elem(&stacks, &wait->key.stack);
}

static __always_inline void accumulate(struct sift_bpf_wait *wait)
{
	wait->key.stack = hash_of(&wait->stack);
	if (add_to_old_sum(&sums, wait) ||
	    (keep_stack(wait) && !bpf_map_update_elem(&sums, &wait->key, &wait->ns, BPF_NOEXIST)))
		return;
	wait->key.stack = 0;
	if (add_to_old_sum(&spare_sums, wait) ||
	    !bpf_map_update_elem(&spare_sums, &wait->key, &wait->ns, BPF_NOEXIST))
		COUNT_LOSS(stackless_ns, wait->ns);
	else
		COUNT_LOSS(dropped, 1);
}

static __always_inline bool send(void *context, struct sift_bpf_wait *wait)
{
	__u64 size = offsetof(struct sift_bpf_wait, stack.ips) + (__u64)wait->stack.depth * sizeof(__u64);

	barrier_var(size);
	if (size <= sizeof *wait && !bpf_perf_event_output(context, &rings, BPF_F_CURRENT_CPU, wait, size))
		return true;
	COUNT_LOSS(overflows, 1);
	return false;
}

static __always_inline void end_wait(void *context, const struct sift_bpf_settings *set, struct watch *watch,
                                     struct task_struct *task, __u64 ago_ns)
{
	struct sift_bpf_wait *wait = &watch->wait;
	__u64 ns = bpf_ktime_get_ns() - watch->since_ns;

	wait->ns = ns > ago_ns ? ns - ago_ns : 0;
	wait->ago_ns = ago_ns;
	watch->since_ns = 0;
	wait->key.pid = tid_of(set, task->group_leader);
	wait->key.tid = tid_of(set, task);
	wait->key.cgroup = set->cgroups ? cgroup_of(task) : 0;
	if (wait->key.tid && (wait->ns <= set->threshold_ns || ago_ns > MOST_AGO_NS || !send(context, wait)))
		accumulate(wait);
}

static __always_inline bool is_chosen_cpu(const struct sift_bpf_settings *set)
{
	__u32 cpu = bpf_get_smp_processor_id() % SIFT_BPF_CPUS;

	return set->cpus[cpu / 8] >> cpu % 8 & 1;
}

/* A task that is preempted on its way to sleep has the state of one that sleeps. */
SEC("tp_btf/sched_switch")
int on_switch(void **args)
{
	const struct sift_bpf_settings *set = only_entry(&settings);
	struct task_struct *prev = args[1], *next = args[2];
	bool preempted = args[0];
	struct watch *watch;

	if (!set || !set->enabled)
		return 0;
	watch = bpf_task_storage_get(&watches, next, NULL, 0);
	if (watch && watch->since_ns)
		end_wait(args, set, watch, next, 0);
	watch = watch_of(set, prev);
	if (!watch)
		return 0;
	/* Not every kernel reports every switch. The task has been back for as long as it has run since. */
	if (watch->since_ns) {
		COUNT_LOSS(estimates, 1);
		end_wait(args, set, watch, prev, prev->se.sum_exec_runtime - watch->runtime_ns);
	}
	if (!preempted && is_asleep(prev) && is_chosen_cpu(set))
		begin_wait(args, watch, prev);
	return 0;
}

/* It is at work before recording is enabled too, so that a task that starts during a delay is known. */
SEC("tp_btf/task_newtask")
int on_new_task(void **args)
{
	const struct sift_bpf_settings *set = only_entry(&settings);

	if (set && set->inherits && watch_of(set, bpf_get_current_task_btf()))
		start_watching(args[0]);
	return 0;
}
