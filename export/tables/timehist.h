/* The tables of `sched timehist`: its listing, and its sums by task and by CPU. */
#pragma once

#include "decode/stack.h"
#include "export/table.h"
#include "sched/timehist_sums.h"

extern const struct sift_table sift_timehist_table, sift_timehist_tasks_table, sift_timehist_cpus_table;

/* @stack is NULL if the row has none. @tree is scratch space, which the caller frees at the end. */
int sift_timehist_put(struct sift_sink *sink, const struct sift_timehist_row *row,
                      const struct sift_stack *stack, struct sift_tree *tree, struct sift_error *err);
int sift_timehist_put_tasks(struct sift_sink *sink, const struct sift_timehist_sums *sums,
                            struct sift_error *err);
int sift_timehist_put_cpus(struct sift_sink *sink, const struct sift_timehist_sums *sums,
                           struct sift_error *err);
