/* Watches CPU quotas throttle cgroups, for which the kernel has no tracepoint. It takes BPF, BTF and root. */
#pragma once

#include <linux/perf_event.h>

#include "reader/base/util.h"
#include "tools/record/throttle/change.h"

/* Starts with the first two members set. It must not move. */
struct sift_throttle_watch {
	void (*take)(void *context, const struct sift_bpf_throttle *change, uint64_t time);
	void *context;

	struct bpf_object *object;
	struct bpf_link *links[2];
	struct perf_buffer *rings;
};

/* Times will be on the clock of @model. A failure shows when the watch is started. */
void sift_throttle_watch_load(struct sift_throttle_watch *watch, const struct perf_event_attr *model);
/* False if it was not loaded, or this kernel does not allow it. */
bool sift_throttle_watch_start(struct sift_throttle_watch *watch);
/* Passes the changes so far to `take`. False if any was missed, after which none come. */
bool sift_throttle_watch_drain(struct sift_throttle_watch *watch);
/* Has them come again. */
void sift_throttle_watch_forgive(struct sift_throttle_watch *watch);
void sift_throttle_watch_free(struct sift_throttle_watch *watch);
