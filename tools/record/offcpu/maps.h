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
