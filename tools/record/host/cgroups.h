/* The cgroups that perf events know: those of the hierarchy with the perf_event controller. */
#pragma once

#include <limits.h>

#include "tools/record/host/probe.h"

/* Where it is mounted, until the probe is next used; empty if nowhere. */
struct sift_text sift_cgroup_root(struct sift_probe *probe);
/*
 * The folder of the cgroup @name, which may or may not begin with a slash or with the root's own path. It
 * need not exist. Returns 0, or -1 if no hierarchy is mounted.
 */
int sift_cgroup_folder(char folder[static PATH_MAX], struct sift_text name, struct sift_error *err);
/* As samples have it; 0 unless @folder is one. */
uint64_t sift_cgroup_id(const char *folder);
