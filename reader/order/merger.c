#include "reader/order/merger.h"

/* A gap begins after the records that share its start time. */
#define GAP_RANK (UINT64_C(1) << 63)
#define PREFETCH_DISTANCE 384

struct run {
	enum {
		RUN_SORTED,
		RUN_UNOPENED,
		RUN_GAP
	} kind;
	struct sift_kept_block *kept; /* NULL for a gap */
	union {
		struct {
			struct sift_frame frame; /* of its next record */
			uint64_t time;
			const uint8_t *end;
		};
		struct sift_found_gap found;
		struct run *next_spare;
	};
};

static struct sift_header *header_of(const struct sift_merger *merger)
{
	return merger->scanner->census.header;
}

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

/* Moves @run on to the record at @at. The scanner has seen that it is whole. */
static inline void step_to(struct run *run, const uint8_t *at, const struct sift_header *header)
{
	struct sift_frame frame = { 0 };
	uint64_t time;

	sift_frame_read((struct sift_bytes){ at, run->end - at }, header->swap, &frame);
	time = sift_stamp_of(header, &frame).time;
	run->time = time ? time : run->time;
	run->frame = frame;
}

static inline const uint8_t *after(const struct run *run)
{
	return run->frame.at + sift_frame_length(&run->frame);
}

static int add_run(struct sift_merger *merger, struct run run, struct sift_error *err)
{
	const struct sift_block *block = &run.kept->block;

	return add_waiting(merger, run, run.time, block->rank + (run.frame.at - block->bytes.at), err);
}

static int split_into_runs(struct sift_merger *merger, struct sift_kept_block *kept, struct sift_error *err)
{
	const struct sift_header *header = header_of(merger);
	const struct sift_block *block = &kept->block;
	struct run first = { .kind = RUN_SORTED, .kept = kept, .time = block->first_time }, probe;

	if (sift_store_load(&merger->store, kept, err) < 0)
		return -1;
	merger->delivered += block->mapped ? block->bytes.len : 0;
	first.end = block->bytes.at + block->bytes.len;
	step_to(&first, block->bytes.at, header);
	for (probe = first; !block->sorted && merger->time_mask && after(&probe) < probe.end;) {
		uint64_t time = probe.time;

		__builtin_prefetch(probe.frame.at + 4 * PREFETCH_DISTANCE);
		step_to(&probe, after(&probe), header);
		if (probe.time >= time)
			continue;
		first.end = probe.frame.at;
		if (add_run(merger, first, err) < 0)
			return -1;
		first = probe;
	}
	return add_run(merger, first, err);
}

static void report_progress(const struct sift_merger *merger)
{
	const struct sift_scanner *scanner = merger->scanner;
	const struct sift_watcher *watcher = &scanner->input->watcher;

	/* Scanning is the lesser part of the work. */
	if (watcher->progress && scanner->total)
		watcher->progress(watcher->context, scanner->done + 7 * merger->delivered,
		                  8 * scanner->total);
}

static int add_gaps(struct sift_merger *merger, uint64_t rank, struct sift_error *err)
{
	struct sift_census *census = &merger->scanner->census;

	for (size_t i = 0; i < census->gaps.len && merger->time_mask; i++) {
		struct run run = { .kind = RUN_GAP, .found = census->gaps.at[i] };

		if (add_waiting(merger, run, run.found.start_ns, GAP_RANK + rank + i, err) < 0)
			return -1;
	}
	census->gaps.len = 0;
	return 0;
}

static int scan_block(struct sift_merger *merger, struct sift_error *err)
{
	const struct sift_census *census = &merger->scanner->census;
	struct sift_kept_block *kept;
	struct sift_block block;
	int rc = sift_scanner_next(merger->scanner, &block, err);

	if (rc <= 0) {
		merger->scanned_all = true;
		merger->watermark = UINT64_MAX;
		return rc;
	}
	/* A marker promises only that nothing later is older than the newest record of the round before. */
	if (block.ends_round) {
		merger->watermark = merger->round_newest;
		merger->round_newest = sift_max(census->activity.last, census->sideband.last);
	}
	report_progress(merger);
	kept = sift_store_keep(&merger->store, &block, err);
	if (!kept)
		return -1;
	rc = add_waiting(merger, (struct run){ .kind = RUN_UNOPENED, .kept = kept }, block.min_time,
	                 block.rank, err);
	if (rc < 0)
		sift_store_drop(&merger->store, kept);
	else
		kept->users--;
	return rc < 0 ? -1 : add_gaps(merger, block.rank, err);
}

int sift_merger_start(struct sift_merger *merger, struct sift_scanner *scanner, bool file_order,
                      struct sift_error *err)
{
	const struct sift_time_range *activity = &scanner->census.activity;

	*merger = (struct sift_merger){ .scanner = scanner, .store.input = scanner->input };
	merger->time_mask = file_order ? 0 : UINT64_MAX;
	while (!merger->scanned_all && (!activity->first || merger->watermark < activity->first))
		if (scan_block(merger, err) < 0)
			return -1;
	return 0;
}

static void announce_gap(struct sift_merger *merger, const struct sift_found_gap *found,
                         struct sift_event *event)
{
	struct sift_health *health = header_of(merger)->health;
	uint64_t start_ns = sift_min(sift_max(found->start_ns, health->start_ns), found->gap.end_ns);

	health->late_gaps += start_ns < merger->now;
	*event = (struct sift_event){ .frame.type = SIFT_RECORD_GAP,
		                      .time = start_ns,
		                      .timed = true,
		                      .pid = -1,
		                      .tid = -1,
		                      .cpu = found->cpu,
		                      .gap = found->gap };
}

/* Opens or activates the first of the waiting; or, if it is a gap, makes that the event and returns 1. */
static int admit(struct sift_merger *merger, struct sift_event *event, struct sift_error *err)
{
	struct sift_heap_entry entry = sift_heap_pop(&merger->waiting);
	struct run *run = entry.item;
	int rc = 1;

	if (run->kind == RUN_GAP) {
		announce_gap(merger, &run->found, event);
	} else if (run->kind == RUN_UNOPENED) {
		rc = split_into_runs(merger, run->kept, err);
		report_progress(merger);
	} else if (sift_heap_push(&merger->active, entry)) {
		return 0;
	} else {
		rc = sift_no_memory(err);
	}
	free_run(merger, run);
	return rc;
}

enum turn {
	TURN_FAILED = -1,
	TURN_END,
	TURN_GAP,
	TURN_RECORD
};

/* Does whatever must be done before the next record can be taken from the first active run. */
static __attribute__((noinline)) enum turn prepare(struct sift_merger *merger, struct sift_event *event,
                                                   struct sift_error *err)
{
	if (merger->spent)
		free_run(merger, merger->spent);
	merger->spent = NULL;
	merger->horizon = 0;
	for (;;) {
		const struct sift_heap_entry *active = merger->active.len ? merger->active.at : NULL;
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
			rc = admit(merger, event, err);
		} else if (merger->scanned_all) {
			return TURN_END;
		} else {
			rc = scan_block(merger, err);
		}
		if (rc)
			return rc < 0 ? TURN_FAILED : TURN_GAP;
	}
}

int sift_merger_next(struct sift_merger *merger, struct sift_event *event, struct sift_error *err)
{
	const struct sift_header *header = header_of(merger);
	const struct sift_block *block;
	const uint8_t *next;
	struct run *run;

	if (sift_unlikely(!merger->horizon || merger->active.at[0].time >= merger->horizon)) {
		enum turn turn = prepare(merger, event, err);

		if (turn != TURN_RECORD)
			return turn;
	}
	run = merger->active.at[0].item;
	block = &run->kept->block;
	event->frame = run->frame;
	event->time = run->time;
	event->compressed = block->inflated;
	event->file = block->part->file;
	event->offset = block->offset + (block->inflated ? 0 : run->frame.at - block->bytes.at);
	if (sift_unlikely(run->time < merger->now))
		header->health->late_records += merger->time_mask && sift_stamp_of(header, &run->frame).time;
	else
		merger->now = run->time;

	next = after(run);
	if (sift_unlikely(next == run->end)) {
		merger->spent = sift_heap_pop(&merger->active).item;
		merger->horizon = 0;
		return 1;
	}
	__builtin_prefetch(next + PREFETCH_DISTANCE);
	__builtin_prefetch(next + PREFETCH_DISTANCE + 64);
	step_to(run, next, header);
	sift_heap_replace(&merger->active,
	                  (struct sift_heap_entry){ run->time & merger->time_mask,
	                                            block->rank + (next - block->bytes.at), run });
	return 1;
}

void sift_merger_free(struct sift_merger *merger)
{
	if (merger->spent)
		free_run(merger, merger->spent);
	sift_vec_each(entry, &merger->active)
		free_run(merger, entry->item);
	sift_vec_each(entry, &merger->waiting)
		free_run(merger, entry->item);
	sift_vec_free(&merger->active);
	sift_vec_free(&merger->waiting);
	sift_arena_free(&merger->runs);
	sift_store_free(&merger->store);
}
