/* How long tasks waited for a CPU, by whatever group is asked for. */
#pragma once

#include "decode/pass/pool.h"
#include "sched/task_delays.h"

struct sift_latency_row {
	struct sift_latency_row_key {
		uint64_t group, period_ns;
		const struct sift_tag *tag; /* if many recordings are kept apart */
	} key;
	const char *name;                     /* that the group shares: a comm or a cgroup; NULL if unknown */
	const struct sift_task *last;         /* that was added */
	const struct sift_task *task, *worst; /* the first of the group, and the one with the longest delay */
	const struct sift_tag *worst_tag;     /* among many, the recording of that one */
	uint64_t tasks;
	int32_t pid; /* -1 if unknown, or not the same throughout */
	uint64_t runtime_ns, p50_ns, p99_ns;
	struct sift_latency_sums sums;
	bool knows_throttling;
	bool lacks_ids; /* it may be of several recordings */
};

enum sift_latency_group {
	SIFT_GROUP_COMM,
	SIFT_GROUP_TASK,
	SIFT_GROUP_CGROUP,
	SIFT_GROUP_PROCESS,
	SIFT_GROUP_ALL,
};

/* Those before SIFT_BY_TID are figures. */
enum sift_latency_key {
	SIFT_BY_MAX,
	SIFT_BY_AVG,
	SIFT_BY_TOTAL,
	SIFT_BY_P99,
	SIFT_BY_SWITCHES,
	SIFT_BY_RUNTIME,
	SIFT_BY_TID,
	SIFT_BY_COMM,
	SIFT_LATENCY_KEYS,
};

/* Each key puts the worst first; tids and names ascend. */
struct sift_latency_order {
	enum sift_latency_key keys[SIFT_LATENCY_KEYS];
	size_t count;
};

/* The default is by task, and the longest delay first. */
struct sift_latency_options {
	enum sift_latency_group by;
	struct sift_latency_order order;
};
struct sift_latency {
	struct sift_task_delays *delays; /* NULL if it is merged */
	enum sift_latency_group by;
	struct sift_latency_order order;
	bool keeps_histograms; /* for a merge */
	SIFT_VEC(struct sift_latency_row) rows;
	struct sift_latency_row total;
	uint64_t mismatches;     /* as in struct sift_sched */
	struct sift_intern keys; /* of the rows, until those are ranked */
};

/* Its state is a struct sift_latency. Tasks are selected and grouped by their last names. */
extern const struct sift_analysis sift_latency_analysis;
/* By task or by name, and by cgroup. */
extern const struct sift_table sift_latency_table, sift_cgroup_latency_table;

/* Adds the finished @part to @all, which starts as zeros. Rank that after the last, and free it. */
void sift_latency_merge(struct sift_latency *all, const struct sift_latency *part, struct sift_pool *pool);
int sift_latency_rank(struct sift_latency *latency, struct sift_error *err);
void sift_latency_free(void *state);

/* @label takes the place of the name, for a row of totals; otherwise it is NULL. */
int sift_latency_put(struct sift_sink *sink, const struct sift_latency_row *row, const char *label,
                     struct sift_error *err);

uint64_t sift_latency_figure(const struct sift_latency_row *row, enum sift_latency_key key);
