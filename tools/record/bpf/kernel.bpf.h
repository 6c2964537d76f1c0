/*
 * The few members of the kernel's structs that the programs read. libbpf finds their offsets in the BTF of
 * the kernel that runs them, so only their names and kinds matter.
 */
#pragma once

#include <linux/types.h>

#define PF_KTHREAD 0x00200000
#define TASK_INTERRUPTIBLE 0x1
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_DEAD 0x80
#define TASK_NOLOAD 0x400
#define TASK_WAKING 0x200
#define MAX_PID_NS_LEVEL 32

#define RELOCATED __attribute__((preserve_access_index))

enum cgroup_subsys_id {
	perf_event_cgrp_id
};

struct ns_common {
	unsigned inum;
} RELOCATED;

struct pid_namespace {
	struct ns_common ns;
} RELOCATED;

/* Its size matters too, and has never changed. */
struct upid {
	int nr;
	struct pid_namespace *ns;
} RELOCATED;

struct pid {
	unsigned level;
	struct upid numbers[];
} RELOCATED;

struct kernfs_node {
	__u64 id;
} RELOCATED;

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
} RELOCATED;

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
	struct cgroup_root *root;
} RELOCATED;

struct css_set {
	struct cgroup *dfl_cgrp;
	struct cgroup_subsys_state *subsys[1];
} RELOCATED;

struct rq {
	__u64 clock;
	int cpu;
} RELOCATED;

struct cfs_rq {
	struct rq *rq;
	struct task_group *tg;
	int throttle_count;
} RELOCATED;

struct task_group {
	struct cgroup_subsys_state css;
	struct cfs_rq **cfs_rq; /* by CPU */
} RELOCATED;

struct sched_info {
	__u64 last_arrival;
} RELOCATED;

struct sched_entity {
	struct cfs_rq *cfs_rq;
	__u64 sum_exec_runtime;
} RELOCATED;

struct task_struct {
	unsigned __state, flags;
	int pid, tgid;
	char comm[16];
	__u64 start_time, self_exec_id;
	unsigned long nvcsw, nivcsw;
	struct sched_entity se;
	struct sched_info sched_info;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct css_set *cgroups;
} RELOCATED;

struct bpf_iter_meta {
	struct seq_file *seq;
} RELOCATED;

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
} RELOCATED;

/* Before Linux 5.14. libbpf ignores a name from the three underscores on. */
struct task_struct___old {
	long state;
} RELOCATED;
