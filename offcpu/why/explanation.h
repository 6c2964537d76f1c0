/* The causes of one window, largest first, each with the chain of tasks that leads to it. */
#pragma once

#include "offcpu/why/account.h"

#define SIFT_HOTTEST_STACKS 3

struct sift_finding {
	struct sift_tally_row row;
	/* Of a task that was running: its commonest stacks, and how many samples it has in all. */
	struct sift_hot_stack {
		const struct sift_path *path;
		uint64_t samples;
	} hottest[SIFT_HOTTEST_STACKS];
	uint64_t samples;
};

/* What more there is to say of a finding, going by its longest stretch. */
struct sift_circumstances {
	sift_critical_path
		chain;     /* the links, and then the task at the end; empty for a thread that is not known */
	bool is_inversion; /* a task on the chain outranks the culprit, which outranks the one at its end */
	int32_t idle_cpu;  /* another CPU that sat idle for most of it; or -1 */
	uint64_t stolen_ns;            /* from its CPU, between the two readings around it */
	const char *detail, *via;      /* as in the table; either may be NULL */
	const struct sift_path *stack; /* of the task at the end; or NULL */
};

struct sift_explainer {
	struct sift_history *history;
	struct sift_accountant coarse, fine;
	struct sift_cause_source source; /* for other passes over the same recording */

	/* The latest explanation. */
	struct sift_stretch window; /* its task is NULL for a thread that is not known */
	SIFT_VEC(struct sift_finding) findings;
	struct sift_circumstances circumstances; /* of the finding that was last looked into */
	struct sift_arena texts;
};

/* Its state is a struct sift_explainer, to be used after the pass. */
extern const struct sift_analysis sift_explainer_analysis;

/* Runs a pass for nothing else. NULL on failure. Close @pass in either case. */
struct sift_explainer *sift_explainer_open(struct sift_pass *pass, struct sift_origin *origin,
                                           struct sift_error *err);

/* These return 0 or -1. */
/* As sift_pass_run(), for a @pass that wants causes: *@source is set first, and lasts until it has run. */
int sift_pass_run_with_causes(struct sift_pass *pass, struct sift_cause_source **source);
int sift_explain(struct sift_explainer *explainer, struct sift_stretch window);
/* Sets the circumstances for one of the findings. */
int sift_look_into(struct sift_explainer *explainer, const struct sift_finding *finding);

extern const struct sift_table sift_causes_table;

#define SIFT_CAUSE_CELLS 13

/* The row of a finding, whose window is number @rank. It lasts until the next call, as does @tree's part. */
int sift_finding_cells(struct sift_explainer *explainer, const struct sift_finding *finding, uint64_t rank,
                       struct sift_tree *tree, struct sift_value cells[static SIFT_CAUSE_CELLS]);
