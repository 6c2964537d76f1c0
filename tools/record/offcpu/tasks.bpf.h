/* Which tasks the program follows, and what it reads of them. */
#pragma once

#include "tools/record/bpf/kernel.bpf.h"
#include "tools/record/bpf/program.bpf.h"
#include "tools/record/offcpu/maps.h"

/* The hash maps are allocated beforehand, since older kernels cannot do that safely within the scheduler. */
MAP(settings, ARRAY, __u32, struct sift_bpf_settings, 1, 0);
MAP(losses, ARRAY, __u32, struct sift_bpf_losses, 1, 0);
MAP(targets, HASH, __u32, __u8, SIFT_BPF_TARGETS, 0); /* the tids that have no watch yet */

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

/* Of the cgroup that the kernel puts in samples, under either version of cgroups; or NULL. */
static __always_inline struct cgroup_subsys_state *cgroup_state_of(struct task_struct *task)
{
	struct cgroup_subsys_state **states, *state;

	if (!bpf_core_enum_value_exists(enum cgroup_subsys_id, perf_event_cgrp_id))
		return NULL;
	states =
		(void *)((char *)BPF_CORE_READ(task, cgroups) + bpf_core_field_offset(task->cgroups->subsys));
	bpf_probe_read_kernel(&state, sizeof state,
	                      states + bpf_core_enum_value(enum cgroup_subsys_id, perf_event_cgrp_id));
	return state;
}

static __always_inline __u64 cgroup_of(struct task_struct *task)
{
	struct cgroup_subsys_state *state = cgroup_state_of(task);

	return BPF_CORE_READ(state, cgroup, kn, id);
}

static __always_inline long state_of(struct task_struct *task)
{
	return bpf_core_field_exists(task->__state) ? task->__state
	                                            : BPF_CORE_READ((struct task_struct___old *)task, state);
}

/* For how long @task, which is leaving, has had its CPU; 0 if the kernel keeps no record of that. */
static __always_inline __u64 time_on_cpu(struct task_struct *task)
{
	__u64 arrival;

	if (!bpf_core_field_exists(task->sched_info.last_arrival) || !bpf_core_field_exists(task->se.cfs_rq))
		return 0;
	arrival = BPF_CORE_READ(task, sched_info.last_arrival);
	return arrival ? BPF_CORE_READ(task, se.cfs_rq, rq, clock) - arrival + 1 : 0;
}

static __always_inline bool is_chosen_cpu(const struct sift_bpf_settings *set)
{
	__u32 cpu = bpf_get_smp_processor_id() % SIFT_BPF_CPUS;

	return set->cpus[cpu / 8] >> cpu % 8 & 1;
}

/* A task is followed if it has an entry, its watch, in the task storage @map. */
static __always_inline void *start_watching(void *map, struct task_struct *task)
{
	void *watch = bpf_task_storage_get(map, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!watch)
		COUNT_LOSS(dropped, 1);
	return watch;
}

/* NULL unless @task is a target. One leaves the list, so that no later owner of its tid is taken for it. */
static __always_inline void *watch_in(void *map, const struct sift_bpf_settings *set,
                                      struct task_struct *task)
{
	void *watch = bpf_task_storage_get(map, task, NULL, 0);
	__u32 tid;

	if (watch || !(tid = tid_of(set, task)))
		return watch;
	/* Each of the recorder's own waits would wake it again. */
	if (set->everyone)
		return tid == set->own_pid ? NULL : start_watching(map, task);
	if (bpf_map_lookup_elem(&targets, &tid) && (watch = start_watching(map, task)))
		bpf_map_delete_elem(&targets, &tid);
	return watch;
}
