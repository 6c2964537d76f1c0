/*
 * Sums hits, or their branches, by a choice of keys. With stacks, it also sums what each function's callees
 * cost, and keeps enough to draw any entry's call tree. Memory follows the number of distinct entries and
 * stacks.
 */
#pragma once

#include "decode/profile/paths.h"

enum sift_key {
	SIFT_KEY_COMM,
	SIFT_KEY_THREAD,
	SIFT_KEY_PROCESS,
	SIFT_KEY_CPU,
	SIFT_KEY_CGROUP,
	SIFT_KEY_DSO, /* of a branch, these three are its source's */
	SIFT_KEY_SYM,
	SIFT_KEY_SRCLINE,
	SIFT_KEY_DSO_TO,
	SIFT_KEY_SYM_TO,
	SIFT_KEY_SRCLINE_TO,
	SIFT_KEY_MISPREDICT,
	SIFT_KEY_CYCLES,
	SIFT_KEYS,
};

/* A place in the code, as finely as the keys tell places apart. What they leave out is NULL. */
struct sift_site {
	const char *dso; /* its short name; equal names are equal pointers */
	const struct sift_symbol *symbol;
	const struct sift_location *nameless; /* in place of a symbol that is unknown */
	const char *srcline;
};

/* What an entry's hits have in common. Numbers that the keys leave out are -1. It has no padding. */
struct sift_profile_key {
	const struct sift_attr *attr;
	const char *comm, *cgroup;
	int32_t pid, tid, cpu;
	int32_t mispredicted, cycles, unused;
	struct sift_site site, target;
};

struct sift_weight {
	uint64_t period, samples;
};

struct sift_entry {
	struct sift_profile_key key;
	const struct sift_task *task; /* one of those in it */
	bool in_kernel, target_in_kernel;
	struct sift_weight self, children; /* the latter includes the former */
	size_t last_stack;                 /* that was added to `children`, so that recursion counts once */
	SIFT_VEC(uint32_t) stacks;         /* for its tree */
	uint32_t index;
};

/* The hits of one entry that had one stack. */
struct sift_stack_sum {
	struct sift_entry *entry;
	const struct sift_path *path;
	struct sift_weight weight;
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_profile {
	struct sift_stack *stack; /* its resolver is used even if stacks are not */
	const struct sift_tasks *tasks;
	unsigned keys; /* a bit for each */
	bool of_branches;
	bool children, trees;
	double tree_percent; /* entries below this get no tree */

	SIFT_VEC(struct sift_entry *) entries; /* at the end: by event, and then largest first */
	SIFT_VEC(struct sift_weight) totals;   /* by event */

	struct sift_map by_key;
	struct sift_paths paths;
	SIFT_VEC(struct sift_stack_sum *) stack_sums;
	struct sift_map by_entry_and_path;
	SIFT_VEC(const char *) dso_names; /* by dso */
	SIFT_VEC(const char *) srclines;  /* by location */
	struct sift_intern texts;
	struct sift_arena arena;
};

/* Adds all hits of @sampler, and sorts the entries. */
int sift_profile_build(struct sift_profile *profile, struct sift_sampler *sampler, struct sift_error *err);
void sift_profile_free(struct sift_profile *profile);

/* Whether the frame @path is one of those that @entry stands for. It must have been seen by the profile. */
bool sift_profile_matches(struct sift_profile *profile, const struct sift_entry *entry,
                          const struct sift_path *path);

static inline bool sift_profile_has(const struct sift_profile *profile, enum sift_key key)
{
	return profile->keys >> key & 1;
}

/* Of all that the event of @entry weighs. */
static inline double sift_profile_percent(const struct sift_profile *profile, const struct sift_entry *entry,
                                          uint64_t period)
{
	uint64_t total = profile->totals.at[entry->key.attr->index].period;

	return total ? 100.0 * period / total : 0;
}

/* What an entry is sorted and limited by. */
static inline struct sift_weight sift_entry_weight(const struct sift_profile *profile,
                                                   const struct sift_entry *entry)
{
	return profile->children ? entry->children : entry->self;
}

static inline void sift_weight_add(struct sift_weight *sum, struct sift_weight more)
{
	sum->period += more.period;
	sum->samples += more.samples;
}
