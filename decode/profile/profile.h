/*
 * Sums hits, or their branches, by a choice of keys. With stacks, it also sums what each function's callees
 * cost, and keeps enough to draw any entry's call tree. Memory follows the number of distinct entries and
 * stacks.
 */
#pragma once

#include "decode/profile/sites.h"

enum sift_key {
	SIFT_KEY_COMM,
	SIFT_KEY_THREAD,
	SIFT_KEY_PROCESS,
	SIFT_KEY_CPU,
	SIFT_KEY_CGROUP,
	SIFT_KEY_DSO, /* of a branch, these three are its source's; in the order of enum sift_detail */
	SIFT_KEY_SYM,
	SIFT_KEY_SRCLINE,
	SIFT_KEY_DSO_TO,
	SIFT_KEY_SYM_TO,
	SIFT_KEY_SRCLINE_TO,
	SIFT_KEY_MISPREDICT,
	SIFT_KEY_CYCLES,
	SIFT_KEYS,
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

struct sift_weight {
	uint64_t period, samples;
};

struct sift_entry {
	const struct sift_context *context; /* equal ones are equal pointers, as are sites */
	const struct sift_site *site;
	const struct sift_task *task;      /* one of those in it */
	struct sift_weight self, children; /* the latter includes the former */
	uint32_t index;                    /* in order of arrival */
	uint32_t last_stack; /* that was credited to it, plus 1, so that recursion counts once */
	uint32_t last_share; /* of those that make its tree, plus 1 */
	bool in_kernel, target_in_kernel;
};

/* The hits of one entry that had one stack. */
struct sift_stack_sum {
	struct sift_weight weight;
	uint32_t entry; /* its index */
	uint32_t start; /* of its frames, which end where those of the next start */
};

/* A stack that is part of an entry's tree. */
struct sift_share {
	uint32_t stack;
	uint32_t previous; /* of the same entry, plus 1 */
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

	struct sift_sites sites;
	SIFT_VEC(struct sift_stack_sum) stacks;
	SIFT_VEC(uint32_t) frames; /* the index of each one's site; innermost first */
	SIFT_VEC(struct sift_share) shares;
	struct sift_hash_index entry_index, stack_index;
	const struct sift_context *last_context;
	bool awaits_names;
	struct sift_intern contexts;
	struct sift_intern texts;
	struct sift_arena arena;
};

/* @hit must have its location. */
int sift_profile_add(struct sift_profile *profile, const struct sift_hit *hit, struct sift_error *err);
/* Sorts the entries. */
int sift_profile_finish(struct sift_profile *profile, struct sift_error *err);
void sift_profile_free(struct sift_profile *profile);

/* Where the frames of a stack end. */
static inline size_t sift_profile_stack_end(const struct sift_profile *profile, size_t stack)
{
	return stack + 1 < profile->stacks.len ? profile->stacks.at[stack + 1].start : profile->frames.len;
}

static inline const struct sift_site *sift_profile_frame(const struct sift_profile *profile, size_t frame)
{
	return profile->sites.all.at[profile->frames.at[frame]];
}

/* The detail of entries' sites; or with SIFT_KEY_DSO_TO for @first, of their targets. */
static inline unsigned sift_profile_detail(const struct sift_profile *profile, enum sift_key first)
{
	return profile->keys >> first & (SIFT_BY_DSO | SIFT_BY_FUNCTION | SIFT_BY_SRCLINE);
}

static inline bool sift_profile_has(const struct sift_profile *profile, enum sift_key key)
{
	return profile->keys >> key & 1;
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
	return profile->children ? entry->children : entry->self;
}

static inline void sift_weight_add(struct sift_weight *sum, struct sift_weight more)
{
	sum->period += more.period;
	sum->samples += more.samples;
}

/* Whether its entries or trees can show an address in memory, for want of a name. */
static inline bool sift_profile_has_addresses(const struct sift_profile *profile)
{
	unsigned detail =
		sift_profile_detail(profile, SIFT_KEY_DSO) | sift_profile_detail(profile, SIFT_KEY_DSO_TO);

	return profile->sites.has_addresses && (profile->trees || detail & ~SIFT_BY_DSO);
}
