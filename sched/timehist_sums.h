/* Sums the rows of a listing by task and by CPU. Only what was measured is added. */
#pragma once

#include "sched/timehist.h"

struct sift_task_sums {
	const struct sift_task *task; /* NULL until it has left a CPU */
	uint64_t switch_outs, slices; /* the latter are those with a run time */
	uint64_t run_ns, min_run_ns, max_run_ns;
	double mean_ns, squares; /* of run times: their running mean, and their squared distances from it */
	uint64_t sleep_ns, iowait_ns, preempt_ns, delay_ns;
	uint64_t migrations;
};

struct sift_cpu_sums {
	uint64_t switches, idle_ns, busy_ns;
};

struct sift_timehist_sums {
	const struct sift_filter *filter;
	bool has_migrations, has_idle; /* whether the recording tells of these */

	/* At the end: those that ran and pass the filter by their last names, in tid order. */
	SIFT_VEC(struct sift_task_sums) tasks;
	SIFT_VEC(struct sift_cpu_sums) cpus;
	uint64_t start_ns, end_ns; /* from the first slice or switch to the last */
	uint64_t broken;           /* rows with a figure that missing records spoil */
};

/* Its state is a struct sift_timehist_sums. */
extern const struct sift_analysis sift_timehist_sums_analysis;
extern const struct sift_table sift_timehist_tasks_table, sift_timehist_cpus_table;

/* The analysis's put(). */
int sift_timehist_put_sums(void *sums, struct sift_pass *pass, struct sift_sink *sink);

/* The sample standard deviation of the run times; 0 for fewer than two. */
double sift_run_deviation(const struct sift_task_sums *task);
