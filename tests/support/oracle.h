/* Holds perfsift's results against what the simulator knows. */
#pragma once

#include "tests/gen/sim.h"
#include "tests/support/rows.h"

/* Runs the simulator into perf.data, which it replaces. The truth lasts until the end of the test. */
struct truth simulate(struct sim_options options);

/* @rows are those of `sched latency -p`. Percentiles may be 1% out, and nothing else at all. */
void assert_true_latency(struct rows rows, const struct truth *truth);
/* @database is from `export`: checks each delay, and the sum of the slices. */
void assert_true_export(const char *database, const struct truth *truth);
