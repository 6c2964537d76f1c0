/*
 * Tells the recorder when a cgroup is throttled on a CPU, and when it is let go. The kernel calls the two
 * functions below for the cgroup whose quota is spent and for each descendant. It does so through pointers,
 * so they are never inlined, and unlike throttle_cfs_rq() only once the decision is final.
 */
#include "tools/record/bpf/kernel.bpf.h"
#include "tools/record/bpf/program.bpf.h"
#include "tools/record/throttle/change.h"

MAP(rings, PERF_EVENT_ARRAY, __u32, __u32, 0, 0);
MAP(missed, ARRAY, __u32, __u32, 1, 0);

/* Returns whether the recorder knows all that it should. */
static __always_inline bool tell(__u64 *arguments, bool is_throttled)
{
	struct task_group *group = (void *)arguments[0]; /* NOLINT(performance-no-int-to-ptr) */
	struct rq *rq = (void *)arguments[1];            /* NOLINT(performance-no-int-to-ptr) */
	struct sift_bpf_throttle change = { BPF_CORE_READ(group, css.cgroup, kn, id), BPF_CORE_READ(rq, cpu),
		                            is_throttled };
	struct cfs_rq **queues = BPF_CORE_READ(group, cfs_rq), *queue = 0;

	bpf_probe_read_kernel(&queue, sizeof(void *), queues + change.cpu);
	/* A kernel that keeps its queues otherwise must give no evidence rather than a wrong one. */
	if (BPF_CORE_READ(queue, tg) != group)
		return false;
	/* The count is of the spent quotas, its own and its ancestors', before this call. */
	if (BPF_CORE_READ(queue, throttle_count) != (is_throttled ? 0 : 1))
		return true;
	return !bpf_perf_event_output(arguments, &rings, BPF_F_CURRENT_CPU, &change, sizeof change);
}

static __always_inline int take(__u64 *arguments, bool is_throttled)
{
	__u32 *has_missed = only_entry(&missed);

	if (has_missed && !*has_missed && !tell(arguments, is_throttled))
		*has_missed = true;
	return 0;
}

SEC("fentry/tg_throttle_down")
int on_throttle(__u64 *arguments)
{
	return take(arguments, true);
}

SEC("fentry/tg_unthrottle_up")
int on_unthrottle(__u64 *arguments)
{
	return take(arguments, false);
}
