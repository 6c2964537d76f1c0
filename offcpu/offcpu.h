/* The selected waits: their sums, the hangs among them, and on request the longest. */
#pragma once

#include "offcpu/longest.h"
#include "offcpu/summary.h"
#include "offcpu/waits.h"

/* The default is sums by task. */
struct sift_offcpu_options {
	unsigned keys; /* a bit for each enum sift_wait_key */
	size_t listed; /* how many single waits to keep; 0 for none */
	bool lists_stacks;
	bool tells_cgroups;               /* they are a key too, if the recording has any */
	struct sift_cause_source *causes; /* if they are among the keys */
};

struct sift_offcpu {
	struct sift_waits *waits; /* NULL if it is merged */
	enum sift_source_kind source;
	struct sift_wait_summary summary;
	struct sift_longest longest, hangs; /* in order, at the end */
	sift_listeners listeners;           /* are given each selected wait, as far as it is in the window */
	struct sift_tree tree;              /* scratch space for rows */
};

/* Its state is a struct sift_offcpu. */
extern const struct sift_analysis sift_offcpu_analysis;
extern const struct sift_table sift_wait_sums_table, sift_waits_table;

/*
 * Adds the finished @part, of @pass, to @all, which starts as zeros. Sort that after the last, and free it.
 * It fails with SIFT_WRONG_INPUT if the waits are of another source than those before.
 */
int sift_offcpu_merge(struct sift_offcpu *all, const struct sift_offcpu *part, struct sift_pass *pass,
                      struct sift_pool *pool);
void sift_offcpu_sort(struct sift_offcpu *all);
void sift_offcpu_free(struct sift_offcpu *offcpu);
/* Fails unless the waits of @part can be added to those from @source. */
int sift_offcpu_require_source(const struct sift_offcpu *part, enum sift_source_kind source,
                               struct sift_pass *pass);

/* @label takes the place of the name, for a row of totals; otherwise it is NULL. */
int sift_wait_sums_put(struct sift_sink *sink, struct sift_offcpu *offcpu, struct sift_wait_group group,
                       const char *label, struct sift_error *err);
int sift_waits_put(struct sift_sink *sink, struct sift_offcpu *offcpu, const struct sift_ranked_wait *ranked,
                   struct sift_error *err);

/* Warns where the sums lack what their keys ask for, and unless the output is @footnoted, of waits set apart.
 */
void sift_offcpu_warn(const struct sift_offcpu *offcpu, struct sift_pass *pass, bool footnoted);
