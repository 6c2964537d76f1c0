#include "reader/order/merger.h"

/* A gap begins after the records that share its start time. */
#define GAP_RANK (UINT64_C(1) << 63)
#define LAST_RANK (UINT64_MAX >> SIFT_LEAF_BITS)
#define PREFETCH_DISTANCE 2048
/* What all the active runs together may fetch ahead, and still find in the L2 cache; but at least a record.
 */
#define PREFETCH_BUDGET (256 * SIFT_KIB)
#define LEAST_PREFETCH_DISTANCE 192

struct run {
	enum {
		RUN_SORTED,
		RUN_UNOPENED,
		RUN_GAP
	} kind;
	struct sift_kept_block *kept; /* NULL for a gap */
	union {
		struct {
			const uint8_t *at, *end; /* `at` is its next record */
			size_t length;
			uint64_t time;
			const struct sift_attr *attr; /* if it is a usual sample; else NULL */
		};
		struct sift_found_gap found;
		struct run *next_spare;
	};
};

static void free_run(struct sift_merger *merger, struct run *run)
{
	if (run->kept)
		sift_store_drop(&merger->store, run->kept);
	run->next_spare = merger->spare;
	merger->spare = run;
}

/* Adds a copy of @model to the waiting heap, as one more user of its block. */
static int add_waiting(struct sift_merger *merger, struct run model, uint64_t time, uint64_t rank,
                       struct sift_error *err)
{
	struct run *run = merger->spare;

	if (run)
		merger->spare = run->next_spare;
	else
		run = sift_arena_new(&merger->runs, *run);
	if (!run || !sift_heap_push(&merger->waiting,
	                            (struct sift_heap_entry){ time & merger->time_mask, rank, run }))
		return sift_no_memory(err);
	*run = model;
	if (run->kept)
		run->kept->users++;
	return 0;
}

static SIFT_APART void step_to_any(struct run *run, const struct sift_header *header)
{
	struct sift_frame frame = { 0 };
	uint64_t time;

	run->attr = NULL;
	/* The file has changed under its mapping. The rest goes as one record, which will not decode. */
	run->length = run->end - run->at;
	if (sift_frame_read((struct sift_bytes){ run->at, run->length }, header->swap, &frame) !=
	    SIFT_FRAME_WHOLE)
		return;
	time = sift_stamp_of(header, &frame).time;
	if (time)
		run->time = time;
	run->length = sift_frame_length(&frame);
}

/*
 * Moves @run on to the record at @at, which the scanner has seen to be whole. A sample's event is looked up
 * now, so that the answer is there by the time that a branch depends on it.
 */
static SIFT_INLINE void step_to(struct run *run, const uint8_t *at, const struct sift_header *header,
                                bool swap)
{
	size_t size = sift_usual_size(header->shared, at, swap);
	uint64_t time =
		size && size <= (size_t)(run->end - at) ? sift_load_u64(at + header->shared.time, swap) : 0;

	run->at = at;
	if (sift_unlikely(!time || time >= SIFT_NEVER)) {
		step_to_any(run, header);
		return;
	}
	run->time = time;
	run->length = size;
	run->attr = sift_usual_attr(header, at, size, swap);
}

static inline const uint8_t *after(const struct run *run)
{
	return run->at + run->length;
}

/* Whether the next record of @run has a time, and was written backward. */
static bool is_backward(const struct sift_merger *merger, const struct run *run)
{
	const struct sift_header *header = merger->header;
	struct sift_frame frame = { 0 };

	return header->has_backward_events && merger->time_mask &&
	       sift_frame_read((struct sift_bytes){ run->at, run->length }, header->swap, &frame) ==
	               SIFT_FRAME_WHOLE &&
	       sift_is_written_backward(header, &frame) && sift_stamp_of(header, &frame).time;
}

static int add_run(struct sift_merger *merger, struct run run, struct sift_error *err)
{
	const struct sift_block *block = &run.kept->block;
	uint64_t rank = block->rank + (run.at - block->bytes.at);

	return add_waiting(merger, run, run.time, is_backward(merger, &run) ? LAST_RANK - rank : rank, err);
}

static int split_into_runs(struct sift_merger *merger, struct sift_kept_block *kept, struct sift_error *err)
{
	const struct sift_header *header = merger->header;
	const struct sift_block *block = &kept->block;
	struct run first = { .kind = RUN_SORTED, .kept = kept, .time = block->first_time }, probe;
	bool is_one_run = !merger->time_mask || (block->sorted && !header->has_backward_events);

	if (sift_store_load(&merger->store, kept, err) < 0)
		return -1;
	if (block->mapped)
		merger->delivered += block->bytes.len;
	first.end = block->bytes.at + block->bytes.len;
	for (size_t ahead = 0; ahead < PREFETCH_DISTANCE; ahead += 64)
		__builtin_prefetch(block->bytes.at + ahead);
	step_to(&first, block->bytes.at, header, header->swap);
	for (probe = first; !is_one_run && after(&probe) < probe.end;) {
		uint64_t time = probe.time;

		sift_prefetch_two_lines(probe.at + PREFETCH_DISTANCE);
		step_to(&probe, after(&probe), header, header->swap);
		if (probe.time >= time && !(header->has_backward_events &&
		                            (is_backward(merger, &first) || is_backward(merger, &probe))))
			continue;
		first.end = probe.at;
		if (add_run(merger, first, err) < 0)
			return -1;
		first = probe;
	}
	return add_run(merger, first, err);
}

static int add_gaps(struct sift_merger *merger, struct sift_error *err)
{
	struct sift_gap_finder *gaps = &merger->scanner->stats.gaps;

	for (size_t i = 0; i < gaps->found.len && merger->time_mask; i++) {
		struct run run = { .kind = RUN_GAP, .found = gaps->found.at[i] };

		if (add_waiting(merger, run, run.found.start_ns, GAP_RANK + merger->gaps++, err) < 0)
			return -1;
	}
	gaps->found.len = 0;
	return 0;
}

static int keep_block(struct sift_merger *merger, const struct sift_block *block, struct sift_error *err)
{
	struct sift_kept_block *kept = sift_store_keep(&merger->store, block, err);
	int rc;

	if (!kept)
		return -1;
	rc = add_waiting(merger, (struct run){ .kind = RUN_UNOPENED, .kept = kept }, block->min_time,
	                 block->rank, err);
	if (rc < 0)
		sift_store_drop(&merger->store, kept);
	else
		kept->users--;
	return rc;
}

static void drop_waiting(struct sift_merger *merger)
{
	sift_vec_each(entry, &merger->waiting)
		free_run(merger, entry->item);
	merger->waiting.len = 0;
}

static int next_block(struct sift_merger *merger, struct sift_block *block, struct sift_error *err)
{
	int rc = sift_scanner_next(merger->scanner, block, err);

	sift_scanner_report(merger->scanner, &merger->watcher, merger->scanner->done, merger->delivered);
	if (rc <= 0) {
		merger->scanned_all = true;
		merger->watermark = UINT64_MAX;
	}
	return rc;
}

static int scan_block(struct sift_merger *merger, struct sift_error *err)
{
	const struct sift_scanner *scanner = merger->scanner;
	struct sift_block block;
	int rc = next_block(merger, &block, err);

	if (rc <= 0)
		return rc < 0 ? -1 : add_gaps(merger, err);
	if (scanner->is_rescan) {
		merger->watermark = merger->time_mask ? sift_watermark_at(&merger->watermarks, scanner->rank)
		                                      : UINT64_MAX;
	} else if (block.ends_round) {
		/* A marker promises only that nothing later is older than the newest record of the round
		 * before. */
		merger->watermark = merger->round_newest;
		merger->round_newest = sift_max(scanner->stats.activity.last, scanner->stats.sideband.last);
	}
	return keep_block(merger, &block, err) < 0 ? -1 : add_gaps(merger, err);
}

/*
 * Looks through all of one mapped file. What is inflated from it may be too much to keep. Then only its times
 * and gaps are noted, and it is scanned again as its records fall due.
 */
static int scan_file(struct sift_merger *merger, struct sift_error *err)
{
	bool keeps_all = true;
	struct sift_block block;
	int rc;

	while ((rc = next_block(merger, &block, err)) > 0) {
		if (keeps_all && sift_store_would_spill(&merger->store, &block)) {
			keeps_all = false;
			drop_waiting(merger);
		}
		if (!sift_watermarks_add(&merger->watermarks, block.rank, block.min_time))
			return sift_no_memory(err);
		if (keeps_all && keep_block(merger, &block, err) < 0)
			return -1;
	}
	if (rc < 0)
		return -1;
	if (!keeps_all) {
		sift_watermarks_finish(&merger->watermarks);
		sift_scanner_rewind(merger->scanner);
		merger->scanned_all = false;
		merger->watermark = 0;
		if (scan_block(merger, err) < 0)
			return -1;
	}
	return add_gaps(merger, err);
}

int sift_merger_start(struct sift_merger *merger, struct sift_scanner *scanner, bool file_order,
                      struct sift_error *err)
{
	const struct sift_time_range *activity = &scanner->stats.activity;

	*merger = (struct sift_merger){ .scanner = scanner,
		                        .header = scanner->stats.header,
		                        .store.input = scanner->input };
	merger->watcher = scanner->input->watcher;
	merger->time_mask = file_order ? 0 : UINT64_MAX;
	if (scanner->input->parts.len == 1 && scanner->input->fd < 0 && !scanner->single_pass)
		return scan_file(merger, err);
	while (!merger->scanned_all && (!activity->first || merger->watermark < activity->first))
		if (scan_block(merger, err) < 0)
			return -1;
	scanner->stats.header_is_final = scanner->single_pass;
	return 0;
}

static void announce_gap(struct sift_merger *merger, const struct sift_found_gap *found,
                         struct sift_record_ref *ref)
{
	struct sift_health *health = merger->header->health;
	uint64_t start_ns = sift_min(sift_max(found->start_ns, health->start_ns), found->gap.end_ns);

	if (start_ns < merger->now && (found->gap.kind == SIFT_GAP_LOST || merger->scanner->single_pass))
		health->late_gaps++;
	*ref = (struct sift_record_ref){ .time = start_ns, .gap = found->gap };
}

/* Opens or activates the first of the waiting; or, if it is a gap, puts that in @ref and returns 1. */
static int admit(struct sift_merger *merger, struct sift_record_ref *ref, struct sift_error *err)
{
	struct sift_heap_entry entry = sift_heap_pop(&merger->waiting);
	struct run *run = entry.item;
	int rc = 1;

	if (run->kind == RUN_GAP) {
		announce_gap(merger, &run->found, ref);
	} else if (run->kind == RUN_UNOPENED) {
		rc = split_into_runs(merger, run->kept, err);
		sift_scanner_report(merger->scanner, &merger->watcher, merger->scanner->done,
		                    merger->delivered);
	} else if (sift_tournament_push(&merger->active, entry.time, entry.rank, run)) {
		merger->ahead =
			sift_min(sift_max(PREFETCH_BUDGET / merger->active.leaves, LEAST_PREFETCH_DISTANCE),
		                 PREFETCH_DISTANCE);
		return 0;
	} else if (merger->active.leaves >> SIFT_LEAF_BITS) {
		rc = sift_fail(err, SIFT_BAD_INPUT,
		               "%s is in such disorder that more than %d runs of records overlap, which is "
		               "the limit",
		               merger->header->name, 1 << SIFT_LEAF_BITS);
	} else {
		rc = sift_no_memory(err);
	}
	free_run(merger, run);
	return rc;
}

static const struct sift_heap_entry *first_active(const struct sift_merger *merger,
                                                  struct sift_heap_entry *entry)
{
	if (sift_tournament_is_empty(&merger->active))
		return NULL;
	*entry = (struct sift_heap_entry){ merger->active.times[1], merger->active.tags[1] >> SIFT_LEAF_BITS,
		                           NULL };
	return entry;
}

static bool is_spoilt(const struct sift_merger *merger)
{
	const struct sift_health *health = merger->header->health;

	return merger->scanner->single_pass &&
	       (health->late_records || health->late_gaps || (merger->runs_ahead && health->compressed) ||
	        merger->scanner->stats.missed_header);
}

enum turn {
	TURN_FAILED = -1,
	TURN_END,
	TURN_GAP,
	TURN_RECORD
};

/* Does whatever must be done before the next record can be taken from the first active run. */
static SIFT_APART enum turn prepare(struct sift_merger *merger, struct sift_record_ref *ref,
                                    struct sift_error *err)
{
	if (merger->spent)
		free_run(merger, merger->spent);
	merger->spent = NULL;
	merger->horizon = 0;
	while (!is_spoilt(merger)) {
		struct sift_heap_entry winner;
		const struct sift_heap_entry *active = first_active(merger, &winner);
		const struct sift_heap_entry *waiting = merger->waiting.len ? merger->waiting.at : NULL;
		bool waiting_first = waiting && (!active || sift_heap_before(waiting, active));
		const struct sift_heap_entry *first = waiting_first ? waiting : active;
		int rc;

		if (first && first->time <= merger->watermark) {
			if (!waiting_first) {
				merger->horizon =
					sift_min(merger->watermark, waiting ? waiting->time : UINT64_MAX);
				return TURN_RECORD;
			}
			rc = admit(merger, ref, err);
		} else if (merger->scanned_all) {
			return TURN_END;
		} else {
			rc = scan_block(merger, err);
		}
		if (rc)
			return rc < 0 ? TURN_FAILED : TURN_GAP;
	}
	return sift_fail(err, SIFT_OUT_OF_ORDER, "%s cannot be read in one pass", merger->header->name);
}

/* A record with no time of its own is only as late as the one before it. */
static SIFT_COLD void count_late(struct sift_merger *merger, const struct run *run)
{
	struct sift_frame frame = { 0 };

	if (merger->time_mask &&
	    sift_frame_read((struct sift_bytes){ run->at, run->length }, merger->header->swap, &frame) ==
	            SIFT_FRAME_WHOLE &&
	    sift_stamp_of(merger->header, &frame).time)
		merger->header->health->late_records++;
}

/* Takes records from the active runs until the horizon, the end of a run, or @last. */
static SIFT_INLINE struct sift_record_ref *deliver(struct sift_merger *merger, struct sift_record_ref *ref,
                                                   const struct sift_record_ref *last, bool swap)
{
	const struct sift_header *header = merger->header;
	const struct sift_tournament active = merger->active;
	struct sift_player winner = sift_tournament_winner(&active);
	uint64_t now = merger->now;
	struct run *run;

	do {
		const uint8_t *next;

		run = active.items[sift_tournament_leaf(winner.tag)];
		next = after(run);
		/* As in a channel, another core has read these. */
		sift_prefetch_for_writing((uintptr_t)ref + PREFETCH_DISTANCE / 2);
		*ref++ = (struct sift_record_ref){ run->at, run->time, { { run->attr, run->length } } };
		if (sift_unlikely(run->time < now))
			count_late(merger, run);
		else
			now = run->time;
		if (sift_unlikely(next == run->end)) {
			merger->spent = sift_tournament_pop(&merger->active);
			break;
		}
		sift_prefetch_two_lines(next + merger->ahead);
		step_to(run, next, header, swap);
		winner.time = run->time & merger->time_mask;
		winner = sift_tournament_update(&active, winner);
	} while (ref <= last && winner.time < merger->horizon);
	merger->last = run;
	merger->now = now;
	return ref;
}

SIFT_APART int sift_merger_next(struct sift_merger *merger, struct sift_record_ref *refs, size_t room,
                                struct sift_error *err)
{
	const struct sift_record_ref *last = refs;

	if (merger->spent || !merger->horizon || merger->active.times[1] >= merger->horizon) {
		enum turn turn = prepare(merger, refs, err);

		if (turn != TURN_RECORD)
			return turn;
	}
	if (merger->scanner->input->fd < 0 && !merger->header->health->compressed)
		last += room - 1;
	return (merger->header->swap ? deliver(merger, refs, last, true)
	                             : deliver(merger, refs, last, false)) -
	       refs;
}

struct sift_place sift_merger_place(const struct sift_merger *merger, const uint8_t *at)
{
	const struct sift_block *block;

	sift_vec_each(part, &merger->scanner->input->parts)
		if ((uintptr_t)at - (uintptr_t)part->map.at < part->map.len)
			return (struct sift_place){ part->file, at - part->map.at, false };
	block = &merger->last->kept->block;
	return (struct sift_place){ block->part->file,
		                    block->offset + (block->inflated ? 0 : at - block->bytes.at),
		                    block->inflated };
}

void sift_merger_free(struct sift_merger *merger)
{
	if (merger->spent)
		free_run(merger, merger->spent);
	while (!sift_tournament_is_empty(&merger->active))
		free_run(merger, sift_tournament_pop(&merger->active));
	drop_waiting(merger);
	sift_vec_free(&merger->watermarks);
	sift_tournament_free(&merger->active);
	sift_vec_free(&merger->waiting);
	sift_arena_free(&merger->runs);
	sift_store_free(&merger->store);
}
