/*
 * Sums hits, or their branches, by a choice of keys. With stacks, it also sums what each function's callees
 * cost, and keeps enough to draw any entry's call tree. Memory follows the number of distinct entries and
 * stacks.
 */
#pragma once

#include "decode/profile/paths.h"

/* What tells contexts apart: a bit for each. */
enum sift_context_detail {
	SIFT_BY_COMM = 1,
	SIFT_BY_PID = 2,
	SIFT_BY_TID = 4,
	SIFT_BY_CPU = 8,
	SIFT_BY_CGROUP = 16,
	SIFT_BY_MISPREDICT = 32,
	SIFT_BY_CYCLES = 64,
};

/* What tells entries apart. Each sort key (keys.h) adds its part. */
struct sift_grouping {
	unsigned context;      /* enum sift_context_detail */
	unsigned site, target; /* enum sift_detail; for a branch, of its source and of its target */
};

struct sift_profile_options {
	struct sift_grouping by;
	/* What sift_profile_regroup() may ask for besides. Each part costs memory. */
	struct sift_grouping later;
	bool of_branches;
	bool children, trees;
	double tree_percent; /* entries below this get no tree */
};

/* What an entry's hits share besides their site. Numbers that the keys leave out are -1. No padding. */
struct sift_context {
	const struct sift_attr *attr;
	const char *comm, *cgroup;
	const struct sift_site *target; /* of a branch; else NULL */
	int32_t pid, tid, cpu;
	int32_t mispredicted, cycles;
	uint32_t nameless_task; /* in place of a comm that is not known yet, the task's index plus 1 */
};

struct sift_entry {
	const struct sift_context *context; /* equal ones are equal pointers, as are sites */
	const struct sift_site *site;
	const struct sift_task *task;      /* one of those in it */
	struct sift_weight self, children; /* the latter includes the former */
	uint32_t index;                    /* in order of arrival */
	uint32_t last_stack; /* that was credited to it, plus 1, so that recursion counts once */
	uint32_t shares_end; /* at first, how many stacks it has; then where they end among `shares`, or 0 */
	bool in_kernel, target_in_kernel;
};

struct sift_recent_entry {
	const struct sift_site *frame;
	struct sift_entry *entry;
};

typedef SIFT_VEC(struct sift_entry *) sift_entries;

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_profile {
	struct sift_profile_options options;
	struct sift_stack *stack; /* its resolver is used even if stacks are not */
	const struct sift_tasks *tasks;
	struct sift_paths *paths;

	sift_entries entries;                /* at the end: by event, and then largest first */
	SIFT_VEC(struct sift_weight) totals; /* by event */
	SIFT_VEC(uint32_t) shares; /* for each tree a 0, and then its stacks' places in `by_entry`, plus 1 */

	struct sift_grouping by; /* of `entries`; until the end, that includes `later` */
	/* If they have been regrouped: as the hits made them, each with its group's index. */
	sift_entries sampled;
	SIFT_VEC(uint32_t) frames; /* the sites of the stack being added */
	struct sift_hash_index entry_index;
	struct sift_recent_entry recent[1024]; /* a cache in front of entry_index, by frame */
	const struct sift_context *last_context;
	bool awaits_names;
	struct sift_intern contexts;
	struct sift_intern texts;
	struct sift_arena arena, sampled_arena;
};

/* @hit must have its location. */
int sift_profile_add(struct sift_profile *profile, const struct sift_hit *hit, struct sift_error *err);
/* Sorts the entries. */
int sift_profile_finish(struct sift_profile *profile, struct sift_error *err);
/*
 * After the end, if the options have a `later`: replaces the entries with those that a pass would give for
 * @by, which must lie within the options' `by` and `later`. Its time follows the distinct stacks, not the
 * samples.
 */
int sift_profile_regroup(struct sift_profile *profile, struct sift_grouping by, struct sift_error *err);
void sift_profile_free(struct sift_profile *profile);

static inline void sift_grouping_add(struct sift_grouping *by, struct sift_grouping more)
{
	by->context |= more.context;
	by->site |= more.site;
	by->target |= more.target;
}

/* Of all that the event of @entry weighs. */
static inline double sift_profile_percent(const struct sift_profile *profile, const struct sift_entry *entry,
                                          uint64_t period)
{
	uint64_t total = profile->totals.at[entry->context->attr->index].period;

	return total ? 100.0 * period / total : 0;
}

/* What an entry is sorted and limited by. */
static inline struct sift_weight sift_entry_weight(const struct sift_profile *profile,
                                                   const struct sift_entry *entry)
{
	return profile->options.children ? entry->children : entry->self;
}

/* Whether its entries or trees can show an address in memory, for want of a name. */
static inline bool sift_profile_has_addresses(const struct sift_profile *profile)
{
	return profile->paths->sites.has_addresses &&
	       (profile->options.trees || (profile->by.site | profile->by.target) & ~SIFT_BY_DSO);
}
