#include "offcpu/timeline/timeline.h"

#include <stdio.h>

#include "decode/profile/frame_name.h"

#define WORST_DELAYS 100
#define COARSEST_GRAIN (UINT64_C(1) << 62)

static struct sift_track *new_track(struct sift_timeline *timeline, struct sift_track model)
{
	struct sift_track *track = sift_arena_new(&timeline->arena, *track);

	if (track)
		*track = model;
	timeline->failed |= !track;
	return track;
}

struct sift_track *sift_timeline_thread(struct sift_timeline *timeline, const struct sift_task *task)
{
	struct sift_track *track;
	uint32_t *number;

	if (!sift_vec_extend(&timeline->threads_by_task, task->index + (size_t)1) ||
	    !sift_vec_reserve(&timeline->threads, timeline->threads.len + 1)) {
		timeline->failed = true;
		return NULL;
	}
	number = &timeline->threads_by_task.at[task->index];
	if (*number)
		return timeline->threads.at[*number - 1];
	track = new_track(timeline,
	                  (struct sift_track){ task, .number = timeline->threads.len + 1, .cpu = -1 });
	if (track) {
		timeline->threads.at[timeline->threads.len++] = track;
		*number = track->number;
	}
	return track;
}

struct sift_track *sift_timeline_cpu(struct sift_timeline *timeline, int32_t cpu)
{
	size_t index = cpu + 1;

	if (!sift_vec_extend(&timeline->cpus, index + 1)) {
		timeline->failed = true;
		return NULL;
	}
	if (!timeline->cpus.at[index])
		timeline->cpus.at[index] = new_track(timeline, (struct sift_track){ .cpu = cpu });
	return timeline->cpus.at[index];
}

static const char *keep(struct sift_timeline *timeline, const char *name)
{
	const char *kept = sift_intern_text(&timeline->names, sift_text_of(name));

	timeline->failed |= !kept;
	return kept;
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

	if (slice.kind == SIFT_SLICE_MERGED)
		return slice;
	return (struct sift_slice){
		slice.start_ns,
		slice.end_ns,
		SIFT_SLICE_MERGED,
		.clipped = slice.clipped,
		.cpu = -1,
		.detail = 1,
		.running_ns = slice.kind == SIFT_SLICE_RUNNING || slice.kind == SIFT_SLICE_CALL ? length : 0,
		.runnable_ns = slice.kind == SIFT_SLICE_RUNNABLE ? length : 0,
	};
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
	struct sift_slice more;

	if ((last->start_ns ^ next->start_ns) >= grain_ns || !is_short(last, grain_ns) ||
	    !is_short(next, grain_ns))
		return false;
	if (callers &&
	    sift_slices_reaching(callers, last->start_ns) < sift_slices_reaching(callers, next->end_ns))
		return false;
	*last = as_merged(*last);
	more = as_merged(*next);
	last->start_ns = sift_min(last->start_ns, more.start_ns);
	last->end_ns = sift_max(last->end_ns, more.end_ns);
	last->detail = sift_min((uint64_t)last->detail + more.detail, UINT32_MAX);
	last->clipped |= more.clipped;
	last->running_ns += more.running_ns;
	last->runnable_ns += more.runnable_ns;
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

static void coarsen_track(struct sift_timeline *timeline, struct sift_track *track)
{
	for (size_t lane = 0; lane < track->lanes.len; lane++)
		merge_lane(timeline, track, lane, 0);
}

static void each_track(struct sift_timeline *timeline,
                       void (*visit)(struct sift_timeline *timeline, struct sift_track *track))
{
	sift_vec_each(track, &timeline->cpus)
		if (*track)
			visit(timeline, *track);
	sift_vec_each(track, &timeline->threads)
		visit(timeline, *track);
}

void sift_timeline_add(struct sift_timeline *timeline, struct sift_track *track, uint32_t lane,
                       struct sift_slice slice)
{
	const struct sift_slice whole = slice;
	bool has_merged;

	if (!track || slice.start_ns > slice.end_ns ||
	    !sift_filter_clip(timeline->filter, &slice.start_ns, &slice.end_ns))
		return;
	slice.clipped = (slice.start_ns > whole.start_ns ? SIFT_CLIPPED_START : 0) |
	                (slice.end_ns < whole.end_ns ? SIFT_CLIPPED_END : 0);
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
	while (timeline->kept > timeline->most && timeline->grain_ns < COARSEST_GRAIN) {
		timeline->grain_ns = sift_max(2 * timeline->grain_ns, 1);
		each_track(timeline, coarsen_track);
	}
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

const char *sift_timeline_name(struct sift_timeline *timeline, const struct sift_task *task)
{
	char number[16];

	snprintf(number, sizeof number, ":%d", task->tid);
	return keep(timeline, task->comm ? task->comm : number);
}

static void finish_threads(struct sift_timeline *timeline)
{
	struct sift_map processes = { 0 };

	sift_vec_each(each, &timeline->threads) {
		struct sift_track *track = *each;

		track->name = sift_timeline_name(timeline, track->task);
		track->task_id = track->task->id;
		track->pid = track->task->pid;
		track->tid = track->task->tid;
		track->task = NULL;
		timeline->running_ns += track->running_ns;
		timeline->active_threads += track->lanes.len > 0;
		if (track->lanes.len && track->pid >= 0 && !sift_map_get(&processes, track->pid)) {
			timeline->processes++;
			timeline->failed |= !sift_map_put(&processes, track->pid, track);
		}
	}
	sift_map_free(&processes);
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
	timeline->origin_ns = health->start_ns ? health->start_ns : UINT64_MAX;
	timeline->end_ns = sift_health_last_ns(health);
	each_track(timeline, sort_track);
	timeline->origin_ns = sift_min(timeline->origin_ns, timeline->end_ns);
	timeline->start_ns = sift_min(sift_max(timeline->origin_ns, filter->start_ns), timeline->end_ns);
	if (filter->end_ns)
		timeline->end_ns = sift_max(sift_min(timeline->end_ns, filter->end_ns), timeline->start_ns);
	each_track(timeline, confine_gaps);
	/* With more lanes than the limit, it has doubled to no avail. */
	timeline->grain_ns = sift_min(timeline->grain_ns, timeline->end_ns - timeline->start_ns + 1);
	return timeline->failed ? sift_no_memory(err) : 0;
}

static void free_track(struct sift_timeline *timeline SIFT_UNUSED, struct sift_track *track)
{
	sift_vec_each(lane, &track->lanes)
		sift_vec_free(lane);
	sift_vec_free(&track->lanes);
}

void sift_timeline_free(struct sift_timeline *timeline)
{
	each_track(timeline, free_track);
	sift_vec_free(&timeline->threads);
	sift_vec_free(&timeline->cpus);
	sift_vec_free(&timeline->frames);
	sift_vec_free(&timeline->worst);
	sift_vec_free(&timeline->threads_by_task);
	sift_vec_free(&timeline->frames_by_path);
	sift_vec_free(&timeline->longest.waits);
	sift_intern_free(&timeline->names);
	sift_arena_free(&timeline->arena);
}
