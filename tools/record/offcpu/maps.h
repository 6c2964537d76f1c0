/* What the BPF program and the recorder tell each other. Both compile this. */
#pragma once

#include <linux/types.h>

/* As the kernel allows a sample by default. */
#define SIFT_BPF_FRAMES 127
#define SIFT_BPF_CPUS 8192
#define SIFT_BPF_TARGETS 65536
#define SIFT_BPF_STACKS 32768
#define SIFT_BPF_SUMS 131072
/* For the tasks whose waits found no room among the others. */
#define SIFT_BPF_SPARE_SUMS 32768

struct sift_bpf_settings {
	__u64 threshold_ns;
	__u32 pid_namespace; /* the inode of the recorder's; 0 for the initial one */
	__u32 own_pid;
	__u8 enabled;
	__u8 stopped;  /* it was enabled, and no longer is */
	__u8 everyone; /* else only the targets */
	__u8 inherits;
	__u8 cgroups;
	__u8 cpus[SIFT_BPF_CPUS / 8]; /* those on which a wait may begin */
};

struct sift_bpf_losses {
	__u64 overflows;    /* direct samples that were summed for want of room */
	__u64 stackless_ns; /* summed without a stack, likewise */
	__u64 latecomers;   /* likewise, since their end was learnt too late */
	__u64 dropped;      /* waits, or tasks, that could not be recorded at all */
};

/* Innermost first: the kernel's frames, and then the user's. */
struct sift_bpf_stack {
	__u32 depth, kernel_depth;
	__u64 ips[SIFT_BPF_FRAMES];
};

/* Ids are those of the recorder's pid namespace. */
struct sift_bpf_key {
	__u32 pid, tid;
	__u64 life; /* tells the owners of a tid apart, and the programs that each runs */
	__u64 cgroup;
	__u64 stack; /* its hash, by which the map of stacks has it; 0 for none */
};

struct sift_bpf_sum {
	__u64 ns;
	__u64 is_announced;
};

/* A task's waits so far. */
struct sift_bpf_past {
	__u64 since_ns; /* of the one that it is in, on CLOCK_MONOTONIC; 0 if none began in the recording */
	__u64 state;    /* of that one, as a letter */
	__u64 waits, longest_ns; /* of those that have ended */
};

enum sift_bpf_message {
	SIFT_BPF_ENDED,     /* a direct sample */
	SIFT_BPF_SUMMED,    /* a sum has begun */
	SIFT_BPF_RESUMED,   /* a task got a CPU for the first time */
	SIFT_BPF_OUTLASTED, /* a wait ended after the recording did */
};

/* In a buffer, it ends after the last frame. */
struct sift_bpf_wait {
	struct sift_bpf_key key;
	struct sift_bpf_past past;
	__u64 news;
	__u64 ns;
	__u64 ago_ns; /* since it ended */
	struct sift_bpf_stack stack;
};

/* A wait that is under way. */
struct sift_bpf_open_wait {
	struct sift_bpf_stack stack;
	struct sift_bpf_waiter {
		struct sift_bpf_key key; /* all zeros if the wait ended while its stack was being copied */
		struct sift_bpf_past past;
	} waiter;
};

/* The rest is for --dump-on. A set of conditions is a mask, and they are numbered by rising threshold. */

#define SIFT_BPF_CONDITIONS 32
#define SIFT_BPF_LIMITS 1024
#define SIFT_BPF_SLOTS 32768
#define SIFT_NO_DEADLINE (~0ULL)

enum sift_stall_kind {
	SIFT_STALL_DELAY,
	SIFT_STALL_BLOCKED,
	SIFT_STALL_SYSCALL,
	SIFT_STALL_KINDS
};

enum sift_limit_kind {
	SIFT_LIMIT_COMM,
	SIFT_LIMIT_CGROUP,
	SIFT_LIMIT_PID,
	SIFT_LIMIT_TID, /* in `limited_by`, it counts as the one before */
};

/* A name padded with zeros, or an id and a zero. */
struct sift_bpf_limit {
	__u64 kind;
	__u64 value[2];
};

/* Both sides map it. */
struct sift_bpf_alarm {
	__u64 threshold_ns[SIFT_BPF_CONDITIONS];
	__u32 of_kind[SIFT_STALL_KINDS], limited_by[SIFT_LIMIT_TID];
	__u32 version; /* of the limits, from 1 */
	__u32 is_muted, lacks_slots;
	_Alignas(64) __u64 passed_over; /* the stalls that ended while it was muted */
};

/*
 * When a task's wait and its system call will have become stalls. Each has a cache line to itself. Slots are
 * taken lowest first, and one that never was is all zeros.
 */
struct sift_bpf_deadlines {
	_Alignas(64) __u64 wait_ns;
	__u64 call_ns;
};

struct sift_bpf_stall {
	__u64 start_ns, end_ns; /* on CLOCK_MONOTONIC; the second is 0 while it goes on */
	__u32 pid, tid;
	__u32 condition;
	__u32 was_listed; /* this is the end of one that was told of while it went on */
	char comm[16];
	__u64 cgroup;
};
