#include "offcpu/timeline/timeline.h"

#include "decode/profile/frame_name.h"
#include "decode/spans/block.h"
#include "decode/spans/interrupts.h"
#include "decode/spans/vm_exits.h"
#include "offcpu/locks/locks.h"
#include "sched/syscalls.h"

#define WORST_DELAYS 100
#define COARSEST_GRAIN (UINT64_C(1) << 62)

const struct sift_span_kind sift_span_kinds[] = {
	[SIFT_SLICE_SYSCALL] = { &sift_syscall_family, "system call", "syscall" },
	[SIFT_SLICE_VM_EXIT] = { &sift_vm_exit_family, "VM exit", "kvm" },
	[SIFT_SLICE_WORK] = { &sift_interrupt_family, "work item", "irq" },
	[SIFT_SLICE_INTERRUPT] = { &sift_interrupt_family, "interrupt", "irq" },
	[SIFT_SLICE_SOFTIRQ] = { &sift_interrupt_family, "softirq", "irq" },
	[SIFT_SLICE_LOCK_WAIT] = { &sift_lock_family, "lock wait", "lock" },
	[SIFT_SLICE_REQUEST] = { &sift_block_family, "block request", "io" },
};

static const char *keep(struct sift_timeline *timeline, const char *name)
{
	const char *kept = sift_intern_text(&timeline->names, sift_text_of(name));

	timeline->failed |= !kept;
	return kept;
}

/* The track in @slot, which is NULL after a failure. A new one is a copy of @model, and joins any @list. */
static struct sift_track *track_in(struct sift_timeline *timeline, struct sift_track **slot,
                                   sift_tracks *list, struct sift_track model)
{
	struct sift_track *track;

	if (slot && *slot)
		return *slot;
	track = slot ? sift_arena_copy(&timeline->arena, &model, sizeof model) : NULL;
	if (!track || !sift_vec_push(&timeline->tracks, track) || (list && !sift_vec_push(list, track))) {
		timeline->failed = true;
		return NULL;
	}
	return *slot = track;
}

struct sift_track *sift_timeline_thread(struct sift_timeline *timeline, const struct sift_task *task)
{
	return track_in(timeline, sift_vec_slot(&timeline->threads_by_task, task->index), &timeline->threads,
	                (struct sift_track){ task, .number = timeline->threads.len + 1, .cpu = -1 });
}

struct sift_track *sift_timeline_cpu(struct sift_timeline *timeline, int32_t cpu)
{
	return track_in(timeline, sift_vec_slot(&timeline->cpus, cpu + 1), NULL,
	                (struct sift_track){ .cpu = cpu });
}

struct sift_track *sift_timeline_disk(struct sift_timeline *timeline, const char *name)
{
	if (!(name = keep(timeline, name)))
		return NULL;
	return track_in(timeline, sift_vec_slot(&timeline->disks_by_name, sift_interned_id(name)),
	                &timeline->disks, (struct sift_track){ .name = name, .cpu = -1 });
}

/* 0 for NULL. */
static uint32_t word_of(struct sift_timeline *timeline, const char *text)
{
	const char *word = text ? sift_intern_text(&timeline->word_set, sift_text_of(text)) : NULL;

	if (!word ||
	    (sift_interned_id(word) == timeline->words.len && !sift_vec_push(&timeline->words, word))) {
		timeline->failed |= text != NULL;
		return 0;
	}
	return sift_interned_id(word) + 1;
}

static struct sift_timeline_frame describe_frame(struct sift_timeline *timeline,
                                                 const struct sift_stack_frame *frame)
{
	const struct sift_location *location = frame->location;
	const char *file = location->dso ? location->dso->short_name : "unknown";
	struct sift_frame_name name;

	return (struct sift_timeline_frame){
		.function = keep(timeline, sift_frame_name(&name, frame, file)),
		.file = keep(timeline, file),
		.in_kernel = sift_location_in_kernel(location),
		.is_nameless = !frame->symbol,
	};
}

uint32_t sift_timeline_frame(struct sift_timeline *timeline, const struct sift_path *path)
{
	uint32_t *numbers;

	if (!path)
		return 0;
	if (!sift_vec_extend(&timeline->frames_by_path, path->id + (size_t)1)) {
		timeline->failed = true;
		return 0;
	}
	numbers = timeline->frames_by_path.at;
	/* A caller that is new too gets the next number. */
	for (const struct sift_path *at = path; at && !numbers[at->id]; at = sift_path_caller(at)) {
		struct sift_timeline_frame frame = describe_frame(timeline, sift_path_frame(at));

		if (at->caller)
			frame.caller = numbers[at->caller] ?: timeline->frames.len + 2;
		timeline->failed |= !sift_vec_push(&timeline->frames, frame);
		numbers[at->id] = timeline->frames.len;
	}
	return numbers[path->id];
}

static struct sift_slice as_merged(struct sift_slice slice)
{
	uint64_t length = slice.end_ns - slice.start_ns;
	bool is_busy = slice.kind == SIFT_SLICE_RUNNING || slice.kind == SIFT_SLICE_CALL ||
	               slice.kind >= SIFT_FIRST_SPAN_KIND;

	if (slice.kind == SIFT_SLICE_MERGED)
		return slice;
	return (struct sift_slice){
		slice.start_ns,
		slice.end_ns,
		SIFT_SLICE_MERGED,
		.clipped = slice.clipped,
		.cpu = -1,
		.detail = 1,
		.running_ns = is_busy ? length : 0,
		.runnable_ns = slice.kind == SIFT_SLICE_RUNNABLE ? length : 0,
	};
}

static void merge(struct sift_slice *last, const struct sift_slice *next)
{
	struct sift_slice more = as_merged(*next);

	*last = as_merged(*last);
	last->start_ns = sift_min(last->start_ns, more.start_ns);
	last->end_ns = sift_max(last->end_ns, more.end_ns);
	last->detail = sift_min((uint64_t)last->detail + more.detail, UINT32_MAX);
	last->clipped |= more.clipped;
	last->running_ns += more.running_ns;
	last->runnable_ns += more.runnable_ns;
}

static bool is_short(const struct sift_slice *slice, uint64_t grain_ns)
{
	return slice->kind == SIFT_SLICE_MERGED || slice->end_ns - slice->start_ns < grain_ns;
}

size_t sift_slices_reaching(const sift_slices *slices, uint64_t time)
{
	size_t low = 0, high = slices->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (slices->at[middle].end_ns >= time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/*
 * Short neighbours merge if they start in the same grain. A coarser one then merges all that a finer did.
 * Calls must also lie within one slice of their @callers, which is NULL for other lanes.
 */
static bool absorb(struct sift_slice *last, const struct sift_slice *next, const sift_slices *callers,
                   uint64_t grain_ns)
{
	if ((last->start_ns ^ next->start_ns) >= grain_ns || !is_short(last, grain_ns) ||
	    !is_short(next, grain_ns))
		return false;
	if (callers &&
	    sift_slices_reaching(callers, last->start_ns) < sift_slices_reaching(callers, next->end_ns))
		return false;
	merge(last, next);
	return true;
}

/* Merges the slices from @first on into those before them, where it can. Returns whether any were. */
static bool merge_lane(struct sift_timeline *timeline, struct sift_track *track, size_t lane, size_t first)
{
	sift_slices *slices = &track->lanes.at[lane];
	const sift_slices *callers = lane > SIFT_LANE_CALLS ? slices - 1 : NULL;
	size_t count = slices->len;

	slices->len = first;
	for (size_t i = first; i < count; i++)
		if (!slices->len ||
		    !absorb(&slices->at[slices->len - 1], &slices->at[i], callers, timeline->grain_ns))
			slices->at[slices->len++] = slices->at[i];
	timeline->kept -= count - slices->len;
	return slices->len < count;
}

/* Likewise. A merged slice keeps the place of its first span's cells, which nothing reads. */
static void merge_span_lane(struct sift_timeline *timeline, struct sift_span_lane *lane, size_t first)
{
	sift_slices *slices = &lane->slices;
	size_t count = slices->len, width = sift_span_lane_width(lane);

	slices->len = first;
	for (size_t i = first; i < count; i++) {
		if (slices->len &&
		    absorb(&slices->at[slices->len - 1], &slices->at[i], NULL, timeline->grain_ns))
			continue;
		memmove(&lane->cells.at[slices->len * width], &lane->cells.at[i * width],
		        width * sizeof *lane->cells.at);
		slices->at[slices->len++] = slices->at[i];
	}
	lane->cells.len = slices->len * width;
	timeline->kept -= count - slices->len;
}

static void coarsen_track(struct sift_timeline *timeline, struct sift_track *track)
{
	for (size_t lane = 0; lane < track->lanes.len; lane++)
		merge_lane(timeline, track, lane, 0);
	sift_vec_each(lane, &track->span_lanes)
		merge_span_lane(timeline, lane, 0);
}

static void coarsen(struct sift_timeline *timeline)
{
	while (timeline->kept > timeline->most && timeline->grain_ns < COARSEST_GRAIN) {
		timeline->grain_ns = sift_max(2 * timeline->grain_ns, 1);
		sift_vec_each(track, &timeline->tracks)
			coarsen_track(timeline, *track);
	}
}

bool sift_timeline_selects(const struct sift_timeline *timeline, const struct sift_task *task, int32_t cpu,
                           uint64_t start_ns, uint64_t end_ns)
{
	const struct sift_filter *filter = timeline->filter;

	return sift_filter_clip(filter, &start_ns, &end_ns) && sift_id_set_has(&filter->cpus, cpu) &&
	       (task ? sift_filter_task(filter, task) : !sift_filter_picks_tasks(filter));
}

/* Returns whether any of @slice is left. */
static bool clip(const struct sift_timeline *timeline, struct sift_slice *slice)
{
	const struct sift_slice whole = *slice;

	if (slice->start_ns > slice->end_ns ||
	    !sift_filter_clip(timeline->filter, &slice->start_ns, &slice->end_ns))
		return false;
	slice->clipped = (slice->start_ns > whole.start_ns ? SIFT_CLIPPED_START : 0) |
	                 (slice->end_ns < whole.end_ns ? SIFT_CLIPPED_END : 0);
	return true;
}

void sift_timeline_add(struct sift_timeline *timeline, struct sift_track *track, uint32_t lane,
                       struct sift_slice slice)
{
	bool has_merged;

	if (!track || !clip(timeline, &slice))
		return;
	if (!sift_vec_extend(&track->lanes, lane + (size_t)1) ||
	    !sift_vec_push(&track->lanes.at[lane], slice)) {
		timeline->failed = true;
		return;
	}
	track->running_ns += slice.kind == SIFT_SLICE_RUNNING ? slice.end_ns - slice.start_ns : 0;
	track->runnable_ns += slice.kind == SIFT_SLICE_RUNNABLE ? slice.end_ns - slice.start_ns : 0;
	track->samples += slice.kind == SIFT_SLICE_SAMPLE;
	timeline->added++;
	timeline->kept++;
	has_merged = merge_lane(timeline, track, lane, track->lanes.at[lane].len - 1);
	/* A call comes after its callees, which may now join those of the call before. */
	while (has_merged && lane >= SIFT_LANE_CALLS && ++lane < track->lanes.len)
		has_merged = merge_lane(timeline, track, lane,
		                        sift_slices_reaching(&track->lanes.at[lane], slice.start_ns));
	coarsen(timeline);
}

static bool is_free_at(const struct sift_span_lane *lane, uint64_t time)
{
	return !lane->slices.len || lane->slices.at[lane->slices.len - 1].end_ns <= time;
}

/* Adds lanes as they are needed, up to the limit. The last may not be free. NULL when out of memory. */
static struct sift_span_lane *find_lane(struct sift_track *track, enum sift_slice_kind kind, uint32_t depth,
                                        uint64_t time)
{
	size_t i = 0;

	while (i < track->span_lanes.len && track->span_lanes.at[i].kind < kind)
		i++;
	for (uint32_t row = 0;; row++, i++) {
		if (i == track->span_lanes.len || track->span_lanes.at[i].kind != kind) {
			if (!sift_vec_reserve(&track->span_lanes, track->span_lanes.len + 1))
				return NULL;
			memmove(&track->span_lanes.at[i + 1], &track->span_lanes.at[i],
			        (track->span_lanes.len++ - i) * sizeof *track->span_lanes.at);
			track->span_lanes.at[i] = (struct sift_span_lane){ .kind = kind };
		}
		if (row == SIFT_MOST_SPAN_LANES - 1 ||
		    (row >= depth && is_free_at(&track->span_lanes.at[i], time)))
			return &track->span_lanes.at[i];
	}
}

static bool push_span(struct sift_timeline *timeline, struct sift_span_lane *lane, struct sift_slice slice,
                      const struct sift_span *span)
{
	const struct sift_span_family *family = sift_span_kinds[lane->kind].family;
	size_t width = sift_span_lane_width(lane);
	uint64_t *cells;

	if (!sift_vec_reserve(&lane->cells, (lane->slices.len + 1) * width) ||
	    !sift_vec_push(&lane->slices, slice))
		return false;
	lane->cells.len = lane->slices.len * width;
	cells = &lane->cells.at[lane->cells.len - width];
	cells[0] = (span->known & ((1U << family->figures) - 1)) << family->labels;
	for (unsigned i = 0; i < family->labels; i++) {
		cells[1 + i] = word_of(timeline, span->labels[i]);
		cells[0] |= span->labels[i] ? 1U << i : 0;
	}
	for (unsigned i = 0; i < family->figures; i++)
		cells[1 + family->labels + i] = sift_span_knows(span, i) ? span->figures[i] : 0;
	return true;
}

void sift_timeline_add_span(struct sift_timeline *timeline, struct sift_track *track,
                            enum sift_slice_kind kind, uint32_t depth, struct sift_slice slice,
                            const struct sift_span *span)
{
	uint64_t issued_ns = slice.start_ns + slice.queued_ns;
	struct sift_span_lane *lane;

	if (!track || !clip(timeline, &slice))
		return;
	slice.queued_ns = sift_min(sift_max(issued_ns, slice.start_ns), slice.end_ns) - slice.start_ns;
	slice.detail = word_of(timeline, span->name);
	timeline->spans[slice.kind]++;
	timeline->added++;
	timeline->kept++;
	track->spans++;
	lane = find_lane(track, kind, depth, slice.start_ns);
	for (; lane && !is_free_at(lane, slice.start_ns); timeline->kept--, timeline->crowded++)
		merge(&slice, &lane->slices.at[--lane->slices.len]);
	if (!lane || !push_span(timeline, lane, slice, span)) {
		timeline->failed = true;
		return;
	}
	merge_span_lane(timeline, lane, lane->slices.len - 1);
	coarsen(timeline);
}

struct sift_slice sift_timeline_delay(struct sift_timeline *timeline, const struct sift_wait *wait)
{
	const struct sift_readying *readying = &wait->readying;
	const struct sift_track *waker =
		readying->waker ? sift_timeline_thread(timeline, readying->waker) : NULL;

	return (struct sift_slice){
		readying->time,
		wait->end_ns,
		SIFT_SLICE_RUNNABLE,
		.cpu = wait->cpu,
		.detail = readying->cause | readying->waker_kind << 2,
		.thread = waker ? waker->number : 0,
		.frame = sift_timeline_frame(timeline, wait->waker_stack.path),
	};
}

void sift_timeline_rank(struct sift_timeline *timeline, const struct sift_wait *wait)
{
	timeline->delays++;
	timeline->longest.most = WORST_DELAYS;
	timeline->failed |= !sift_longest_offer(&timeline->longest, wait, wait->end_ns - wait->readying.time);
}

static void list_worst(struct sift_timeline *timeline)
{
	if (!timeline->delays)
		return;
	sift_longest_sort(&timeline->longest);
	sift_vec_each(ranked, &timeline->longest.waits) {
		const struct sift_track *track = sift_timeline_thread(timeline, ranked->wait.task);

		if (!track || !sift_vec_push(&timeline->worst,
		                             (struct sift_timeline_delay){
						     track->number,
						     .slice = sift_timeline_delay(timeline, &ranked->wait) }))
			timeline->failed = true;
	}
}

static void finish_threads(struct sift_timeline *timeline)
{
	struct sift_map processes = { 0 };
	struct sift_frame_name room;

	sift_vec_each(each, &timeline->threads) {
		struct sift_track *track = *each;

		track->name = keep(timeline, sift_thread_name(&room, track->task, track->task->comm));
		track->task_id = track->task->id;
		track->pid = track->task->pid;
		track->tid = track->task->tid;
		track->task = NULL;
		timeline->running_ns += track->running_ns;
		timeline->active_threads += sift_track_has_slices(track);
		if (sift_track_has_slices(track) && track->pid >= 0)
			timeline->failed |= !sift_map_put(&processes, track->pid, track);
	}
	timeline->processes = processes.len;
	sift_map_free(&processes);
}

static int compare_disks(const void *left, const void *right)
{
	const struct sift_track *const *a = left, *const *b = right;

	return strcmp((*a)->name, (*b)->name);
}

static int compare_slices(const void *left, const void *right)
{
	const struct sift_slice *a = left, *b = right;
	int rc = sift_compare(a->start_ns, b->start_ns);

	rc = rc ? rc : sift_compare(a->end_ns, b->end_ns);
	return rc ? rc : sift_compare(a->detail, b->detail);
}

/* Late records, and samples that waited for their stacks, come out of turn. */
static void sort_track(struct sift_timeline *timeline, struct sift_track *track)
{
	sift_vec_each(lane, &track->lanes) {
		bool is_sorted = true;

		sift_vec_each(slice, lane) {
			is_sorted &= slice == lane->at || slice[-1].start_ns <= slice->start_ns;
			if (lane - track->lanes.at == SIFT_LANE_GAPS)
				continue;
			timeline->origin_ns = sift_min(timeline->origin_ns, slice->start_ns);
			timeline->end_ns = sift_max(timeline->end_ns, slice->end_ns);
		}
		if (!is_sorted)
			sift_vec_sort(lane, compare_slices);
	}
	sift_vec_each(lane, &track->span_lanes)
		if (lane->slices.len)
			timeline->origin_ns = sift_min(timeline->origin_ns, lane->slices.at[0].start_ns);
}

/* A gap may have no known start or end. */
static void confine_gaps(struct sift_timeline *timeline, struct sift_track *track)
{
	if (track->lanes.len <= SIFT_LANE_GAPS)
		return;
	sift_vec_each(gap, &track->lanes.at[SIFT_LANE_GAPS]) {
		gap->start_ns = sift_min(sift_max(gap->start_ns, timeline->start_ns), timeline->end_ns);
		gap->end_ns = sift_min(sift_max(gap->end_ns, timeline->start_ns), timeline->end_ns);
	}
}

int sift_timeline_finish(struct sift_timeline *timeline, const struct sift_health *health,
                         struct sift_error *err)
{
	const struct sift_filter *filter = timeline->filter;

	list_worst(timeline);
	finish_threads(timeline);
	sift_vec_sort(&timeline->disks, compare_disks);
	timeline->origin_ns = health->start_ns ? health->start_ns : UINT64_MAX;
	timeline->end_ns = sift_health_last_ns(health);
	sift_vec_each(track, &timeline->tracks)
		sort_track(timeline, *track);
	timeline->origin_ns = sift_min(timeline->origin_ns, timeline->end_ns);
	timeline->start_ns = sift_min(sift_max(timeline->origin_ns, filter->start_ns), timeline->end_ns);
	if (filter->end_ns)
		timeline->end_ns = sift_max(sift_min(timeline->end_ns, filter->end_ns), timeline->start_ns);
	sift_vec_each(track, &timeline->tracks)
		confine_gaps(timeline, *track);
	/* With more lanes than the limit, it has doubled to no avail. */
	timeline->grain_ns = sift_min(timeline->grain_ns, timeline->end_ns - timeline->start_ns + 1);
	return timeline->failed ? sift_no_memory(err) : 0;
}

static void free_track(struct sift_track *track)
{
	sift_vec_each(lane, &track->lanes)
		sift_vec_free(lane);
	sift_vec_free(&track->lanes);
	sift_vec_each(lane, &track->span_lanes) {
		sift_vec_free(&lane->slices);
		sift_vec_free(&lane->cells);
	}
	sift_vec_free(&track->span_lanes);
}

void sift_timeline_free(struct sift_timeline *timeline)
{
	sift_vec_each(track, &timeline->tracks)
		free_track(*track);
	sift_vec_free(&timeline->tracks);
	sift_vec_free(&timeline->threads);
	sift_vec_free(&timeline->cpus);
	sift_vec_free(&timeline->disks);
	sift_vec_free(&timeline->frames);
	sift_vec_free(&timeline->words);
	sift_vec_free(&timeline->worst);
	sift_vec_free(&timeline->threads_by_task);
	sift_vec_free(&timeline->frames_by_path);
	sift_vec_free(&timeline->longest.waits);
	sift_intern_free(&timeline->names);
	sift_intern_free(&timeline->word_set);
	sift_vec_free(&timeline->disks_by_name);
	sift_arena_free(&timeline->arena);
}
