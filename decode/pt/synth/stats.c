#include "decode/pt/synth/stats.h"

bool sift_pt_stats_feed(struct sift_pt_stats *stats, const struct sift_pt_item *item)
{
	uint64_t key = (uint64_t)item->task->index << 32 | (uint32_t)item->cpu;
	struct sift_pt_stat *stat = sift_map_get(&stats->by_key, key);

	if (item->kind > SIFT_PT_GAP || (item->kind == SIFT_PT_GAP && !item->instructions))
		return true;
	if (!stat) {
		stat = sift_arena_new(&stats->arena, *stat);
		if (!stat || !sift_vec_push(&stats->all, stat) || !sift_map_put(&stats->by_key, key, stat))
			return false;
		stat->task = item->task;
		stat->cpu = item->cpu;
	}
	stat->instructions += item->instructions;
	stat->branches += item->kind == SIFT_PT_BRANCHES ? item->count : 0;
	stat->errors += item->kind == SIFT_PT_ERROR;
	stat->overflows += item->kind == SIFT_PT_ERROR && item->detail == SIFT_PT_OVERFLOW;
	stat->start_ns = stat->start_ns ? stat->start_ns : item->time;
	stat->end_ns = sift_max(stat->end_ns, item->time);
	return true;
}

static int compare_stats(const void *left, const void *right)
{
	const struct sift_pt_stat *a = *(struct sift_pt_stat *const *)left,
				  *b = *(struct sift_pt_stat *const *)right;
	int rc = sift_compare(a->task->pid, b->task->pid);

	rc = rc ? rc : sift_compare(a->task->tid, b->task->tid);
	rc = rc ? rc : sift_compare(a->task->index, b->task->index);
	return rc ? rc : sift_compare(a->cpu, b->cpu);
}

void sift_pt_stats_sort(struct sift_pt_stats *stats)
{
	sift_vec_sort(&stats->all, compare_stats);
}

void sift_pt_stats_free(struct sift_pt_stats *stats)
{
	sift_vec_free(&stats->all);
	sift_map_free(&stats->by_key);
	sift_arena_free(&stats->arena);
}

void sift_pt_count_packets(struct sift_pt_packet_counts *counts, struct sift_bytes trace)
{
	struct sift_pt_packets packets = { trace.at, trace.len ? trace.at + trace.len : trace.at, 0 };

	for (struct sift_pt_packet packet; sift_pt_packet_next(&packets, &packet);) {
		enum sift_pt_packet_kind kind =
			packet.kind == SIFT_PT_PACKET_CUT ? SIFT_PT_PACKET_BAD : packet.kind;

		counts->packets[kind]++;
		counts->bytes[kind] += packet.size;
	}
}
