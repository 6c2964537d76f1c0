/*
 * Judges the conditions of --dump-on. A stall is judged when it ends. For those that go on, each task keeps
 * its deadlines in a table that the recorder can poll, and that asks for a listing only if one has
 * passed.
 */
#pragma once

#include "tools/record/offcpu/tasks.bpf.h"

#define MOST_CGROUP_DEPTH 32

/* What the limits of conditions go by. */
struct identity {
	__u64 comm[2], process_comm[2];
	__u64 cgroups, version;
};

struct timing {
	__u64 left_ns, woken_ns, call_ns; /* 0 while it is on a CPU, has not been woken, or is in no call */
	__u64 runtime_ns, switches;       /* as they were when it left */
	bool is_asleep, is_idle;          /* likewise */
	bool is_ours;
	__u32 slot; /* among the deadlines, plus 1; or 0 */

	struct identity identity;
	/* By kind: the least threshold that is for this task, or 0; whose it is; and the last listed start.
	 */
	__u64 limit_ns[SIFT_STALL_KINDS], listed_ns[SIFT_STALL_KINDS];
	__u32 condition[SIFT_STALL_KINDS];
};

MAP(timings, TASK_STORAGE, int, struct timing, 0, BPF_F_NO_PREALLOC);
MAP(alarm, ARRAY, __u32, struct sift_bpf_alarm, 1, BPF_F_MMAPABLE);
MAP(limits, HASH, struct sift_bpf_limit, __u32, SIFT_BPF_LIMITS, 0); /* to the conditions that have it */
MAP(deadlines, ARRAY, __u32, struct sift_bpf_deadlines, SIFT_BPF_SLOTS, BPF_F_MMAPABLE);

struct {
	__uint(type, BPF_MAP_TYPE_STACK);
	__type(value, __u32);
	__uint(max_entries, SIFT_BPF_SLOTS);
} free_slots SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 256 * 1024);
} stalls SEC(".maps");

static __always_inline __u32 naming(enum sift_limit_kind kind, __u64 first, __u64 second)
{
	struct sift_bpf_limit limit = { kind, { first, second } };
	__u32 *conditions = bpf_map_lookup_elem(&limits, &limit);

	return conditions ? *conditions : 0;
}

/* With cgroup v2, the perf_event controller stays at the root until any other has been enabled. */
static __always_inline __u32 naming_cgroup_of(struct task_struct *task)
{
	struct cgroup_subsys_state *state = cgroup_state_of(task);
	struct cgroup *cgroup = BPF_CORE_READ(state, cgroup),
		      *unified = BPF_CORE_READ(task, cgroups, dfl_cgrp);
	__u32 found = 0;

	if (!cgroup || BPF_CORE_READ(cgroup, root) == BPF_CORE_READ(unified, root))
		cgroup = unified;
	for (int depth = 0; cgroup && depth < MOST_CGROUP_DEPTH; depth++) {
		found |= naming(SIFT_LIMIT_CGROUP, BPF_CORE_READ(cgroup, kn, id), 0);
		cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
	}
	return found;
}

/* A name is followed by whatever the last one left there, on older kernels. */
static __always_inline __u32 naming_comm(const __u64 *comm)
{
	__u64 name[2] = { 0 };

	bpf_probe_read_kernel_str(name, sizeof name, comm);
	return naming(SIFT_LIMIT_COMM, name[0], name[1]);
}

/* It is global, so that the verifier goes through it once, and not for each way to reach it. */
__noinline int strictest_of(__u32 conditions)
{
	for (int i = 0; i < SIFT_BPF_CONDITIONS; i++)
		if (conditions >> i & 1)
			return i;
	return 0;
}

static __always_inline void select_conditions(const struct sift_bpf_settings *set,
                                              const struct sift_bpf_alarm *shared, struct timing *timing,
                                              struct task_struct *task)
{
	__u32 met = ~shared->limited_by[SIFT_LIMIT_COMM] | naming_comm(timing->identity.comm) |
	            naming_comm(timing->identity.process_comm);

	if (shared->limited_by[SIFT_LIMIT_PID])
		met &= ~shared->limited_by[SIFT_LIMIT_PID] |
		       naming(SIFT_LIMIT_PID, tid_of(set, task->group_leader), 0) |
		       naming(SIFT_LIMIT_TID, tid_of(set, task), 0);
	if (shared->limited_by[SIFT_LIMIT_CGROUP])
		met &= ~shared->limited_by[SIFT_LIMIT_CGROUP] | naming_cgroup_of(task);
	for (int kind = 0; kind < SIFT_STALL_KINDS; kind++) {
		__u32 conditions = met & shared->of_kind[kind];
		__u32 strictest = strictest_of(conditions) % (__u32)SIFT_BPF_CONDITIONS;

		timing->condition[kind] = strictest;
		timing->limit_ns[kind] = conditions ? shared->threshold_ns[strictest] : 0;
	}
}

/* NULL unless @task is followed. Its thresholds are brought up to date. */
static __always_inline struct timing *timing_of(const struct sift_bpf_settings *set, struct task_struct *task)
{
	const struct sift_bpf_alarm *shared = only_entry(&alarm);
	struct timing *timing = watch_in(&timings, set, task);
	struct identity now = { 0 }, *known;

	if (!shared || !timing || timing->is_ours)
		return NULL;
	known = &timing->identity;
	now.version = shared->version;
	if (shared->limited_by[SIFT_LIMIT_COMM]) {
		bpf_core_read(now.comm, sizeof now.comm, &task->comm);
		bpf_core_read(now.process_comm, sizeof now.process_comm, &task->group_leader->comm);
	}
	if (shared->limited_by[SIFT_LIMIT_CGROUP])
		now.cgroups = (__u64)BPF_CORE_READ(task, cgroups);
	if (now.version != known->version || now.cgroups != known->cgroups ||
	    ((now.comm[0] ^ known->comm[0]) | (now.comm[1] ^ known->comm[1]) |
	     (now.process_comm[0] ^ known->process_comm[0]) |
	     (now.process_comm[1] ^ known->process_comm[1]))) {
		*known = now;
		select_conditions(set, shared, timing, task);
	}
	return timing;
}

/* NULL if it has no slot. */
static __always_inline struct sift_bpf_deadlines *deadlines_of(const struct timing *timing)
{
	__u32 index = timing->slot - 1;

	return bpf_map_lookup_elem(&deadlines, &index);
}

static __always_inline void take_slot(struct timing *timing)
{
	struct sift_bpf_alarm *shared = only_entry(&alarm);
	struct sift_bpf_deadlines *due;

	if (timing->slot || !shared)
		return;
	if (bpf_map_pop_elem(&free_slots, &timing->slot))
		shared->lacks_slots = true;
	else if ((due = deadlines_of(timing)))
		due->wait_ns = due->call_ns = SIFT_NO_DEADLINE;
}

/* For a stall that begins at @start_ns, or with 0 for none. */
static __always_inline void set_deadline(const struct timing *timing, enum sift_stall_kind kind,
                                         __u64 start_ns)
{
	struct sift_bpf_deadlines *due = deadlines_of(timing);
	__u64 ns = start_ns && timing->limit_ns[kind] ? start_ns + timing->limit_ns[kind] : SIFT_NO_DEADLINE;

	if (due && kind == SIFT_STALL_SYSCALL)
		due->call_ns = ns;
	else if (due)
		due->wait_ns = ns;
}

static __always_inline bool is_over_limit(const struct timing *timing, enum sift_stall_kind kind,
                                          __u64 start_ns, __u64 end_ns)
{
	return timing->limit_ns[kind] && end_ns > start_ns + timing->limit_ns[kind];
}

static __always_inline bool tell(const struct sift_bpf_settings *set, const struct timing *timing,
                                 struct task_struct *task, enum sift_stall_kind kind, __u64 start_ns,
                                 __u64 end_ns)
{
	struct sift_bpf_stall stall = { start_ns,
		                        end_ns,
		                        tid_of(set, task->group_leader),
		                        tid_of(set, task),
		                        timing->condition[kind],
		                        .was_listed = timing->listed_ns[kind] == start_ns,
		                        .comm = "" };

	stall.cgroup = cgroup_of(task);
	BPF_CORE_READ_STR_INTO(&stall.comm, task, comm);
	return !bpf_ringbuf_output(&stalls, &stall, sizeof stall, 0);
}

/* The first stall mutes the rest, so that a storm of them wakes the recorder once. */
static __always_inline void end_stall(const struct sift_bpf_settings *set, const struct timing *timing,
                                      struct task_struct *task, enum sift_stall_kind kind, __u64 start_ns,
                                      __u64 end_ns)
{
	struct sift_bpf_alarm *shared = only_entry(&alarm);

	if (!shared)
		return;
	if (timing->listed_ns[kind] != start_ns) {
		if (shared->is_muted) {
			__sync_fetch_and_add(&shared->passed_over, 1);
			return;
		}
		shared->is_muted = true;
	}
	tell(set, timing, task, kind, start_ns, end_ns);
}

/* A task can be woken before it has quite left its CPU. 0 if it still sleeps. */
static __always_inline __u64 runnable_since(const struct timing *timing)
{
	__u64 left_ns = timing->left_ns, woken_ns = timing->woken_ns;

	return !timing->is_asleep || (woken_ns && woken_ns < left_ns) ? left_ns : woken_ns;
}

static __always_inline void end_absence(const struct sift_bpf_settings *set, const struct timing *timing,
                                        struct task_struct *task, __u64 end_ns)
{
	__u64 since_ns = runnable_since(timing);

	if (!timing->is_idle &&
	    is_over_limit(timing, SIFT_STALL_BLOCKED, timing->left_ns, since_ns ? since_ns : end_ns))
		end_stall(set, timing, task, SIFT_STALL_BLOCKED, timing->left_ns, end_ns);
	if (since_ns && is_over_limit(timing, SIFT_STALL_DELAY, since_ns, end_ns))
		end_stall(set, timing, task, SIFT_STALL_DELAY, since_ns, end_ns);
}

static __always_inline void end_call(const struct sift_bpf_settings *set, struct timing *timing,
                                     struct task_struct *task)
{
	__u64 now;

	if (!timing->call_ns)
		return;
	now = bpf_ktime_get_ns();
	if (is_over_limit(timing, SIFT_STALL_SYSCALL, timing->call_ns, now))
		end_stall(set, timing, task, SIFT_STALL_SYSCALL, timing->call_ns, now);
	timing->call_ns = 0;
	set_deadline(timing, SIFT_STALL_SYSCALL, 0);
}

static __always_inline void begin_absence(struct timing *timing, struct task_struct *task, long state,
                                          __u64 now)
{
	timing->is_asleep = state;
	/* A kernel thread sleeps whenever it has no work. */
	timing->is_idle = task->flags & PF_KTHREAD &&
	                  (state & (TASK_UNINTERRUPTIBLE | TASK_NOLOAD)) != TASK_UNINTERRUPTIBLE;
	timing->runtime_ns = task->se.sum_exec_runtime;
	timing->switches = task->nvcsw + task->nivcsw;
	timing->left_ns = now;
	take_slot(timing);
	if (!state || state & TASK_WAKING)
		set_deadline(timing, SIFT_STALL_DELAY, timing->left_ns);
	else
		set_deadline(timing, SIFT_STALL_BLOCKED, timing->is_idle ? 0 : timing->left_ns);
}

static __always_inline bool has_wait_limits(const struct timing *timing)
{
	return timing->limit_ns[SIFT_STALL_DELAY] || timing->limit_ns[SIFT_STALL_BLOCKED];
}

static __always_inline void clear_absence(struct timing *timing)
{
	timing->left_ns = timing->woken_ns = 0;
	set_deadline(timing, SIFT_STALL_DELAY, 0);
}

static __always_inline void time_arrival(const struct sift_bpf_settings *set, struct task_struct *task,
                                         __u64 now)
{
	struct timing *timing = bpf_task_storage_get(&timings, task, NULL, 0);

	if (timing && timing->left_ns) {
		end_absence(set, timing, task, now);
		clear_absence(timing);
	}
}

/* Not every kernel reports every switch. The scheduler's own record is good if just the one is missing. */
static __always_inline void arrive_late(const struct sift_bpf_settings *set, struct timing *timing,
                                        struct task_struct *task)
{
	__u64 ago_ns = time_on_cpu(task);

	if (ago_ns && task->nvcsw + task->nivcsw == timing->switches + 1)
		end_absence(set, timing, task, bpf_ktime_get_ns() - ago_ns);
	clear_absence(timing);
}

static __always_inline void time_departure(const struct sift_bpf_settings *set, struct task_struct *task,
                                           long state, __u64 now)
{
	struct timing *timing = timing_of(set, task);

	if (!timing)
		return;
	if (timing->left_ns)
		arrive_late(set, timing, task);
	if (!(state & TASK_DEAD)) {
		if (has_wait_limits(timing) && is_chosen_cpu(set))
			begin_absence(timing, task, state, now);
	} else if (timing->slot) {
		end_call(set, timing, task);
		bpf_map_push_elem(&free_slots, &timing->slot, 0);
		timing->slot = 0;
	}
}

/* A task that is preempted on its way to sleep has the state of one that sleeps. */
SEC("tp_btf/sched_switch")
int time_switch(void **args)
{
	const struct sift_bpf_settings *set = only_entry(&settings);
	struct task_struct *prev = args[1], *next = args[2];
	bool preempted = args[0];
	__u64 now;

	if (!set || !set->enabled)
		return 0;
	now = bpf_ktime_get_ns();
	if (next->pid)
		time_arrival(set, next, now);
	if (prev->pid)
		time_departure(set, prev, preempted ? 0 : state_of(prev), now);
	return 0;
}

SEC("tp_btf/sched_waking")
int time_waking(void **args)
{
	struct timing *timing = bpf_task_storage_get(&timings, args[0], NULL, 0);

	if (!timing || !has_wait_limits(timing))
		return 0;
	timing->woken_ns = bpf_ktime_get_ns();
	if (timing->left_ns && timing->is_asleep)
		set_deadline(timing, SIFT_STALL_DELAY, timing->woken_ns);
	return 0;
}

SEC("tp_btf/sched_wakeup_new")
int time_birth(void **args)
{
	const struct sift_bpf_settings *set = only_entry(&settings);
	struct task_struct *parent = bpf_get_current_task_btf(), *child = args[0];
	struct timing *timing;

	if (!set)
		return 0;
	/* The processes that write dumps must not set off more. */
	timing = bpf_task_storage_get(&timings, parent, NULL, 0);
	if ((timing && timing->is_ours) || (set->enabled && tid_of(set, parent) == set->own_pid)) {
		if ((timing = start_watching(&timings, child)))
			timing->is_ours = true;
		return 0;
	}
	if (set->inherits && watch_in(&timings, set, parent))
		start_watching(&timings, child);
	if (set->enabled && (timing = timing_of(set, child)) && has_wait_limits(timing) && is_chosen_cpu(set))
		begin_absence(timing, child, 0, bpf_ktime_get_ns());
	return 0;
}

SEC("tp_btf/sys_enter")
int time_call(void **args __attribute__((unused)))
{
	const struct sift_bpf_settings *set = only_entry(&settings);
	struct timing *timing;

	if (!set || !set->enabled || !(timing = timing_of(set, bpf_get_current_task_btf())) ||
	    !timing->limit_ns[SIFT_STALL_SYSCALL] || !is_chosen_cpu(set))
		return 0;
	timing->call_ns = bpf_ktime_get_ns();
	take_slot(timing);
	set_deadline(timing, SIFT_STALL_SYSCALL, timing->call_ns);
	return 0;
}

SEC("tp_btf/sys_exit")
int time_return(void **args __attribute__((unused)))
{
	const struct sift_bpf_settings *set = only_entry(&settings);
	struct task_struct *task = bpf_get_current_task_btf();
	struct timing *timing = bpf_task_storage_get(&timings, task, NULL, 0);

	if (set && set->enabled && timing)
		end_call(set, timing, task);
	return 0;
}

static __always_inline void list_stall(const struct sift_bpf_settings *set, struct timing *timing,
                                       struct task_struct *task, enum sift_stall_kind kind, __u64 start_ns,
                                       __u64 now)
{
	if (start_ns && start_ns != timing->listed_ns[kind] && is_over_limit(timing, kind, start_ns, now) &&
	    tell(set, timing, task, kind, start_ns, 0))
		timing->listed_ns[kind] = start_ns;
}

/* The time is read first, so that a stall which is found to go on did at least until then. */
SEC("iter/task")
int list_stalls(struct bpf_iter__task *context)
{
	const struct sift_bpf_settings *set = only_entry(&settings);
	struct task_struct *task = context->task;
	__u64 now = bpf_ktime_get_ns();
	struct timing *timing;

	if (!set || !task || !(timing = bpf_task_storage_get(&timings, task, NULL, 0)))
		return 0;
	list_stall(set, timing, task, SIFT_STALL_SYSCALL, timing->call_ns, now);
	if (!timing->left_ns || task->se.sum_exec_runtime != timing->runtime_ns)
		return 0;
	if (!timing->is_asleep || !(state_of(task) & ~TASK_WAKING))
		list_stall(set, timing, task, SIFT_STALL_DELAY, runnable_since(timing), now);
	else if (!timing->is_idle)
		list_stall(set, timing, task, SIFT_STALL_BLOCKED, timing->left_ns, now);
	return 0;
}
