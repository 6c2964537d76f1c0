/* The tables of `pt stats` and `pt calls`. The calls return 0 or -1. */
#pragma once

#include "decode/pt/synth/functions.h"
#include "decode/pt/synth/stats.h"
#include "export/table.h"

extern const struct sift_table sift_pt_threads_table, sift_pt_packets_table, sift_pt_functions_table;

int sift_pt_stat_put(struct sift_sink *sink, const struct sift_pt_stat *stat, struct sift_error *err);
/* A row for each kind that occurs. */
int sift_pt_packet_counts_put(struct sift_sink *sink, const struct sift_pt_packet_counts *counts,
                              struct sift_error *err);
/* Its times are null unless the trace is @timed. */
int sift_function_put(struct sift_sink *sink, const struct sift_function *function, bool timed,
                      struct sift_error *err);
