/* How much each thread ran on each CPU, and how often its trace broke off. All zeros is empty. */
#pragma once

#include "decode/pt/stream.h"

struct sift_pt_stat {
	const struct sift_task *task;
	int32_t cpu;
	uint64_t instructions, branches;
	uint64_t errors, overflows; /* the first includes the second */
	uint64_t start_ns, end_ns;  /* 0 if the trace has no time */
};

struct sift_pt_stats {
	SIFT_VEC(struct sift_pt_stat *) all;
	struct sift_map by_key;
	struct sift_arena arena;
};

struct sift_pt_packet_counts {
	uint64_t packets[SIFT_PT_PACKET_KINDS], bytes[SIFT_PT_PACKET_KINDS];
};

/* Bytes that make no whole packet count as bad ones. */
void sift_pt_count_packets(struct sift_pt_packet_counts *counts, struct sift_bytes trace);

/* False when out of memory. */
bool sift_pt_stats_feed(struct sift_pt_stats *stats, const struct sift_pt_item *item);
/* By pid, tid and CPU. */
void sift_pt_stats_sort(struct sift_pt_stats *stats);
void sift_pt_stats_free(struct sift_pt_stats *stats);
