/* What the BPF program sends to the recorder. */
#pragma once

#include <linux/types.h>

struct sift_bpf_throttle {
	__u64 cgroup;
	__u32 cpu, is_throttled;
};
