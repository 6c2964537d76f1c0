#include "reader/input/scan_stats.h"

#include <stdio.h>

#include "reader/header/header_records.h"
#include "reader/record/describe.h"
#include "reader/record/memo.h"

static void widen(struct sift_time_range *range, uint64_t time)
{
	if (!time || time >= SIFT_TIME_RESERVED)
		return;
	range->first = range->first ? sift_min(range->first, time) : time;
	range->last = sift_max(range->last, time);
}

/* A count from a file can be anything, and a sum that wrapped would hide the loss. */
static void add_count(uint64_t *sum, uint64_t count)
{
	*sum = sift_min(*sum + sift_min(count, INT64_MAX), INT64_MAX);
}

int sift_scan_stats_finish(struct sift_scan_stats *stats, struct sift_error *err)
{
	bool has_untold_losses = stats->lost_in_total > stats->header->health->lost_records;

	if (sift_gap_finder_finish(&stats->gaps, has_untold_losses, err) < 0)
		return -1;
	return sift_aux_data_finish(&stats->header->aux, err);
}

static void read_id_index(struct sift_scan_stats *stats, struct sift_cursor index)
{
	enum {
		ID,
		BUFFER,
		CPU,
		TID,
		ENTRY_WORDS
	};

	for (uint64_t count = sift_take_u64(&index); count && index.left >= 8 * ENTRY_WORDS; count--) {
		struct sift_words entry = sift_take_words(&index, ENTRY_WORDS);
		struct sift_event_id *id = sift_map_get(&stats->header->ids, sift_word(entry, ID));

		stats->gaps.buffers = sift_max(stats->gaps.buffers, sift_word(entry, BUFFER) + 1);
		if (!id || stats->header_is_final)
			continue;
		id->cpu = sift_word(entry, CPU) < SIFT_MAX_CPUS ? (int32_t)sift_word(entry, CPU) : -1;
		stats->header->attrs.at[id->attr->index]->follows_tasks = (int32_t)sift_word(entry, TID) > 0;
	}
}

static void count(struct sift_scan_stats *stats, const struct sift_frame *frame, struct sift_stamp stamp)
{
	const struct sift_header *header = stats->header;
	struct sift_health *health = header->health;

	switch (frame->type) {
	case SIFT_RECORD_SAMPLE:
		health->samples++;
		widen(&stats->activity, stamp.time);
		return;
	case SIFT_RECORD_SWITCH:
	case SIFT_RECORD_SWITCH_CPU_WIDE:
		if (frame->type == SIFT_RECORD_SWITCH)
			health->task_switches++;
		else
			health->cpu_switches++;
		widen(&stats->activity, stamp.time);
		return;
	case SIFT_RECORD_LOST:
		health->gaps++;
		add_count(&health->lost_records, sift_frame_word(frame, header->swap, 1));
		break;
	case SIFT_RECORD_LOST_SAMPLES:
		if (!(frame->misc & SIFT_MISC_LOST_BY_FILTER))
			add_count(stamp.time ? &stats->lost_in_pmu : &stats->lost_in_total,
			          sift_frame_word(frame, header->swap, 0));
		break;
	case SIFT_RECORD_FINISHED_ROUND:
		sift_gap_finder_end_round(&stats->gaps, stats->activity.last);
		break;
	case SIFT_RECORD_ID_INDEX:
		read_id_index(stats, sift_frame_body(frame, header->swap));
		break;
	case SIFT_RECORD_CALLCHAIN_DEFERRED:
		health->deferred_chains++;
		break;
	case SIFT_RECORD_THROTTLE:
		health->throttles++;
		break;
	default:
		if (!sift_record_name(frame->type))
			health->unknown_records++;
	}
	widen(&stats->sideband, stamp.time);
}

static bool take_aux(struct sift_header *header, const struct sift_frame *frame)
{
	struct sift_event event = { .frame = *frame };

	if (!(sift_frame_word(frame, header->swap, 2) & SIFT_AUX_TRUNCATED))
		return true;
	header->health->lost_aux++;
	return sift_event_decode(&event, header) ||
	       sift_vec_push(&header->aux.losses,
	                     (struct sift_aux_loss){ sift_frame_word(frame, header->swap, 0) +
	                                                     sift_frame_word(frame, header->swap, 1),
	                                             event.tid, event.cpu });
}

/* False when out of memory. */
static bool note_cgroup(struct sift_header *header, const struct sift_frame *frame, uint64_t time)
{
	struct sift_event event = { .frame = *frame };
	struct sift_first_cgroup *first;

	if (sift_event_decode(&event, header) || !event.sample.cgroup)
		return true;
	first = sift_map_get(&header->first_cgroups, (uint32_t)event.tid);
	if (first && first->time <= time)
		return true;
	if (!first && (!(first = sift_arena_new(&header->tree.arena, *first)) ||
	               !sift_map_put(&header->first_cgroups, (uint32_t)event.tid, first)))
		return false;
	*first = (struct sift_first_cgroup){ event.sample.cgroup, time };
	return true;
}

static SIFT_COLD int note_cpu_limit(struct sift_scan_stats *stats, uint64_t offset, struct sift_error *err)
{
	stats->passed_cpu_limit = true;
	return sift_health_note(stats->header->health, err, SIFT_FLAW_HEADER, offset,
	                        "%s has samples from past the limit of %d CPUs; their CPU counts as unknown",
	                        stats->header->name, SIFT_MAX_CPUS);
}

static void note_trigger(const struct sift_header *header, const struct sift_frame *frame,
                         const struct sift_memo *memo)
{
	struct sift_trigger *trigger = &header->health->trigger;
	struct sift_event event = { .frame = *frame };

	if (sift_event_decode(&event, header) || memo->longest_ns >= SIFT_TIME_RESERVED - memo->moment_ns)
		return;
	*trigger = (struct sift_trigger){ .tid = event.tid,
		                          .start_ns = memo->moment_ns,
		                          .end_ns = memo->moment_ns + memo->longest_ns,
		                          .others = memo->number,
		                          .is_unended = memo->flags & SIFT_MEMO_FINAL,
		                          .is_call = memo->flags & SIFT_MEMO_IN_CALL };
	snprintf(trigger->condition, sizeof trigger->condition, "%.*s", SIFT_TEXT_ARGS(memo->name));
	snprintf(trigger->comm, sizeof trigger->comm, "%.*s", SIFT_TEXT_ARGS(memo->comm));
}

/* False when out of memory. */
static bool note_rings(struct sift_health *health, struct sift_words pairs)
{
	for (uint32_t i = 0; i < pairs.count && sift_word(pairs, i) < SIFT_MAX_CPUS; i += 2) {
		size_t cpu = sift_word(pairs, i);

		if (!sift_vec_extend(&health->whole_from_ns, cpu + 1))
			return false;
		health->whole_from_ns.at[cpu] = sift_word(pairs, i + 1);
	}
	return true;
}

/* A memo came through no buffer, so it says nothing of any gap. */
static int take_memo(struct sift_scan_stats *stats, const struct sift_frame *frame,
                     const struct sift_memo *memo, struct sift_error *err)
{
	struct sift_health *health = stats->header->health;

	if (memo->kind == SIFT_MEMO_TRIGGER)
		note_trigger(stats->header, frame, memo);
	if (memo->kind == SIFT_MEMO_RINGS && !note_rings(health, memo->pairs))
		return sift_no_memory(err);
	if (!sift_memo_is_mark(memo))
		return 0;
	if (memo->kind == SIFT_MEMO_STARTED)
		health->started_ns = memo->moment_ns;
	health->stopped_ns = sift_max(health->stopped_ns, memo->moment_ns);
	widen(&stats->sideband, memo->moment_ns);
	return 0;
}

int sift_scan_stats_add(struct sift_scan_stats *stats, const struct sift_frame *frame,
                        struct sift_stamp stamp, uint64_t offset, struct sift_error *err)
{
	struct sift_memo memo;

	stats->header->health->records++;
	if (frame->type == SIFT_RECORD_BPF_EVENT &&
	    sift_memo_parse(&memo, sift_frame_body(frame, stats->header->swap)))
		return take_memo(stats, frame, &memo, err);
	count(stats, frame, stamp);
	if (frame->type >= SIFT_RECORD_FIRST_USER && stats->header_is_final) {
		if (frame->type != SIFT_RECORD_FINISHED_ROUND && !sift_frame_is_compressed(frame))
			stats->missed_header = true;
		return 0;
	}
	if (frame->type >= SIFT_RECORD_FIRST_USER)
		return sift_header_add_record(stats->header, frame, offset, err);
	if (stamp.past_cpu_limit && frame->type == SIFT_RECORD_SAMPLE && !stats->passed_cpu_limit &&
	    note_cpu_limit(stats, offset, err) < 0)
		return -1;
	if ((frame->type == SIFT_RECORD_AUX && !take_aux(stats->header, frame)) ||
	    (frame->type == SIFT_RECORD_SAMPLE && stats->header->wants_first_cgroups &&
	     !note_cgroup(stats->header, frame, stamp.time)))
		return sift_no_memory(err);
	return sift_gap_finder_add(&stats->gaps, frame, stamp, err);
}

void sift_scan_stats_add_samples(struct sift_scan_stats *stats, uint64_t count, uint64_t first_ns,
                                 uint64_t last_ns)
{
	stats->header->health->records += count;
	stats->header->health->samples += count;
	widen(&stats->activity, first_ns);
	widen(&stats->activity, last_ns);
}

int sift_scan_stats_settle(struct sift_scan_stats *stats, struct sift_error *err)
{
	struct sift_health *health = stats->header->health;
	struct sift_time_range range = stats->activity.last ? stats->activity : stats->sideband;

	/* Another thread may be reading it, so it is left alone once it is right. */
	if (health->start_ns != range.first)
		health->start_ns = range.first;
	health->end_ns = range.last;
	/* The recorder's closing totals repeat what LOST records told. Only an excess is news. */
	health->lost_samples = stats->lost_in_pmu;
	add_count(&health->lost_samples,
	          stats->lost_in_total - sift_min(stats->lost_in_total, health->lost_records));
	return sift_header_settle(stats->header, err);
}
