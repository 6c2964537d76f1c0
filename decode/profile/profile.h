/*
 * Sums hits, or their branches, by a choice of keys. With stacks, it also sums what each function's callees
 * cost, and keeps enough to draw any entry's call tree. profile.c adds samples to the tallies, and grouping.c
 * makes entries of those, as often as it is asked to.
 */
#pragma once

#include <regex.h>

#include "decode/profile/block_cost.h"
#include "decode/profile/forest.h"
#include "decode/profile/site_filter.h"
#include "decode/profile/tallier.h"
#include "reader/base/keyed.h"

enum sift_shares {
	SIFT_SHARES_USUAL,    /* of the selected tasks' samples, whatever code they are in */
	SIFT_SHARES_RELATIVE, /* of those that count in some entry */
	SIFT_SHARES_ABSOLUTE, /* of all tasks' */
};

/* Which tallies and frames count. All zeros is all of them. It borrows what it points to. */
struct sift_focus {
	struct sift_site_filter sites;
	bool needs_parent;
	sift_id_set parallelism;
	enum sift_shares shares;

	/* These can select only by what the tallies tell apart. */
	const char *comm;
	sift_id_set pids, tids;
	uint64_t start_ns, end_ns; /* the first and last of whole slots; an end of 0 means no window */
};

struct sift_profile_options {
	/* These four may be changed for sift_profile_regroup(). */
	struct sift_grouping by;
	struct sift_focus focus;
	bool children;       /* only if it or `trees` was set at the start */
	double tree_percent; /* parts of trees below this are left out */

	struct sift_grouping later; /* what `by` may come to hold besides. Each part costs memory */
	bool keeps_times;           /* and offsets in functions, and the costs of blocks */
	bool trees;
	bool of_branches;
	bool of_memory;  /* a sample weighs what its access cost */
	bool of_latency; /* it weighs its period over the parallelism */
	bool hides_unresolved;
	bool is_part;                    /* only its tallies are wanted, to be merged with others */
	const regex_t *parent;           /* for that key */
	const struct sift_filter *tasks; /* applied here, so that shares can be absolute; or NULL */
};

struct sift_entry {
	const struct sift_context *context; /* equal ones are equal pointers, as are sites */
	const struct sift_site *site;
	const struct sift_task *task;      /* one of those in it, if its context has a pid */
	struct sift_weight self, children; /* the latter includes the former */
	uint64_t cpu_period;               /* in a profile of latency, what `self` would weigh otherwise */
	/* For its tree: with children a list of nodes in the forest, and else one of tallies plus 1. */
	uint32_t first;
	uint32_t open_node; /* while the forest is walked: the nearest above that is this entry's */
	bool in_kernel, target_in_kernel;
};

/* Where a frame of the forest belongs to an entry. */
struct sift_occurrence {
	uint32_t next;  /* that entry's next node */
	uint32_t outer; /* its nearest among the callers; 0 unless it is recursive */
};

struct sift_profiled_event {
	const struct sift_attr *attr; /* NULL if it has no samples */
	uint64_t cpu_period;          /* as in an entry */
	/* Where many recordings are kept apart, each host or recording has events of its own. */
	const struct sift_tag *tag;
	double oddness; /* the share of its samples that the others' profile does not account for; or NaN */
};

/* What a block cost one task within one slot of time, so that annotation can follow a focus. */
struct sift_block_tally {
	const struct sift_setting *setting;
	const struct sift_location *branch; /* it has a symbol */
	uint64_t time;                      /* as in a hit's tally */
	struct sift_block_cost cost;
};

typedef SIFT_VEC(struct sift_entry *) sift_entries;

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_profile {
	struct sift_profile_options options;
	struct sift_stack *stack; /* its resolver is used even if stacks are not */
	const struct sift_tasks *tasks;
	struct sift_paths *paths;
	struct sift_grouping sampled; /* what the tallies tell apart */
	const int32_t *parallelism;   /* as it is at each sample; NULL if they do not tell that apart */

	sift_entries entries;                        /* at the end: by event, and then largest first */
	SIFT_VEC(struct sift_weight) totals;         /* by event: what shares are taken of */
	SIFT_VEC(struct sift_profiled_event) events; /* likewise */
	struct sift_tallies tallies;
	struct sift_keyed blocks; /* their tallies */

	struct sift_forest forest;                    /* with children and trees: a tree for each context */
	SIFT_VEC(struct sift_occurrence) occurrences; /* by node */
	SIFT_VEC(uint32_t) next_tallies;              /* with trees alone: the entries' lists, by tally */
	struct sift_intern contexts;
	struct sift_arena arena; /* of the entries */

	struct sift_tallier tallier;
	SIFT_VEC(const char *) parents; /* by symbol: its name if it is one, "" if not, NULL if unknown */
	struct sift_intern block_settings;
	uint64_t block_slot_ns; /* the start of the slot of the latest block */
	struct sift_accesses accesses;
	struct sift_intern texts;
};

/* @hit must have its location, unless its task is outside. */
int sift_profile_add(struct sift_profile *profile, const struct sift_hit *hit, struct sift_error *err);

/* Time that a task spent in one stack, on a CPU or off it. */
struct sift_spent {
	const struct sift_attr *attr; /* what to call it */
	const struct sift_task *task;
	const char *comm;
	const struct sift_path *path; /* of frames; NULL if unknown */
	bool cut_short;
	const struct sift_symbol *marks[2]; /* innermost frames that are no code; or NULL */
	int32_t cpu;
	uint64_t time;
	struct sift_weight weight;
	bool lasts, counts_events; /* as in a setting */
};

int sift_profile_add_spent(struct sift_profile *profile, const struct sift_spent *spent,
                           struct sift_error *err);

/*
 * After the last sample: makes the entries that the options now ask for, in place of any others. Its time
 * follows the tallies and the distinct frames, not the samples.
 */
int sift_profile_regroup(struct sift_profile *profile, struct sift_error *err);
/*
 * Its last step: sorts them by event, and then largest first. Between equals a caller comes before its
 * callee, and any others stay in their order. False when out of memory.
 */
bool sift_rank_entries(struct sift_profile *profile);
void sift_profile_free(struct sift_profile *profile);

static inline bool sift_profile_leaves_out(const struct sift_profile *profile, const struct sift_task *task)
{
	return profile->options.tasks && !sift_filter_task(profile->options.tasks, task);
}

/* Of all that the event of @entry weighs. */
static inline double sift_profile_percent(const struct sift_profile *profile, const struct sift_entry *entry,
                                          uint64_t period)
{
	uint64_t total = profile->totals.at[entry->context->attr->index].period;

	return total ? 100.0 * period / total : 0;
}

static inline double sift_profile_cpu_percent(const struct sift_profile *profile,
                                              const struct sift_entry *entry)
{
	uint64_t total = profile->events.at[entry->context->attr->index].cpu_period;

	return total ? 100.0 * entry->cpu_period / total : 0;
}

/* What an entry is sorted and limited by. */
static inline struct sift_weight sift_entry_weight(const struct sift_profile *profile,
                                                   const struct sift_entry *entry)
{
	return profile->options.children ? entry->children : entry->self;
}

/* Whether its entries or trees can show an address in memory. */
static inline bool sift_profile_has_addresses(const struct sift_profile *profile)
{
	const struct sift_grouping *by = &profile->options.by;

	return by->access & (SIFT_BY_DATA_SYMBOL | SIFT_BY_CACHE_LINE | SIFT_BY_PHYSICAL_ADDRESS) ||
	       (profile->paths->sites.has_addresses &&
	        (profile->options.trees || (by->site | by->target) & ~SIFT_BY_DSO));
}
