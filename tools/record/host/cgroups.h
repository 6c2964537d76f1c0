/* The cgroups that perf events know: those of the hierarchy with the perf_event controller. */
#pragma once

#include <limits.h>

#include "reader/base/error.h"
#include "reader/base/text.h"

/* Where it is mounted. False if nowhere. */
bool sift_cgroup_root(char root[static PATH_MAX]);
/*
 * The folder of the cgroup @name, which may or may not begin with a slash or with the root's own path. It
 * need not exist. Returns 0, or -1 if no hierarchy is mounted.
 */
int sift_cgroup_folder(char folder[static PATH_MAX], struct sift_text name, struct sift_error *err);
/* As samples have it; 0 unless @folder is one. */
uint64_t sift_cgroup_id(const char *folder);
