/* The conditions of --dump-on, from their text. */
#pragma once

#include "reader/base/arena.h"
#include "reader/base/error.h"
#include "tools/cli/options.h"
#include "tools/record/offcpu/maps.h"

struct sift_limit {
	struct sift_bpf_limit key; /* a cgroup's has the id that it had when last looked up; 0 for none */
	const char *folder;        /* of a cgroup */
};

/* A task meets it if it has one of its names, one of its ids and one of its cgroups, as far as it has any. */
struct sift_condition {
	const char *name; /* such as "delay>100ms" */
	enum sift_stall_kind kind;
	uint64_t threshold_ns;
	size_t first_limit, limit_count;
};

/* All zeros is none. */
struct sift_conditions {
	SIFT_VEC(struct sift_condition) all; /* by rising threshold */
	SIFT_VEC(struct sift_limit) limits;
	struct sift_arena arena;
};

/* Returns 0 or -1. */
int sift_conditions_parse(struct sift_conditions *conditions, const struct sift_values *texts,
                          struct sift_error *err);
void sift_conditions_free(struct sift_conditions *conditions);
