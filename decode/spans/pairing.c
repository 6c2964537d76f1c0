#include "decode/spans/pairing.h"

#include "reader/header/command_line.h"
#include "reader/record/omission.h"

/* Past this, the ends of a lane's spans must be missing. It bounds the search for a tag. */
#define MOST_NESTED 1024

int sift_pairing_start(struct sift_pairing *pairing, const struct sift_attr *attr)
{
	const struct sift_header *header = pairing->pass->header;

	if (!header->is_pinned && sift_recorded_on_some_cpus(header, attr))
		pairing->gap_end = SIFT_TIME_RESERVED;
	pairing->wants_stacks &= sift_header_any_event(header, sift_attr_has_stacks);
	if (!pairing->wants_stacks)
		return 0;
	return sift_pass_use_symbols(pairing->pass) < 0 ? -1 : sift_pass_gather_user_stacks(pairing->pass);
}

static int note_gap(struct sift_pairing *pairing, int64_t cpu, uint64_t end_ns)
{
	pairing->gap_end = sift_max(pairing->gap_end, end_ns);
	if (cpu < 0 || cpu >= SIFT_MAX_CPUS) {
		pairing->blind_gap_end = sift_max(pairing->blind_gap_end, end_ns);
		return 0;
	}
	if (!sift_vec_extend(&pairing->cpu_gap_ends, (size_t)cpu + 1))
		return sift_no_memory(pairing->pass->err);
	pairing->cpu_gap_ends.at[cpu] = sift_max(pairing->cpu_gap_ends.at[cpu], end_ns);
	return 0;
}

static void doubt_lane(const struct sift_pairing *pairing, struct sift_lane lane)
{
	for (struct sift_open_span *open = sift_pairing_innermost(pairing, lane); open; open = open->outer)
		open->span.doubt = SIFT_SPAN_IN_GAP;
}

/* An event that has a key may have been in any task. */
static void note_omission(struct sift_pairing *pairing, int32_t tid, int32_t cpu)
{
	const struct sift_task *task = sift_tasks_find(&pairing->pass->tasks, tid);

	pairing->is_cut = true;
	if (task)
		doubt_lane(pairing, (struct sift_lane){ SIFT_LANE_TASK, task->index });
	doubt_lane(pairing, (struct sift_lane){ SIFT_LANE_CPU, cpu });
}

SIFT_COLD int sift_pairing_take_record(struct sift_pairing *pairing, const struct sift_event *event)
{
	struct sift_omission omission = sift_omission_of(&event->frame, event->swap);

	if (omission.kind == SIFT_OMITS_SAMPLES)
		note_omission(pairing, (int32_t)omission.value, event->cpu);
	if (event->frame.type != SIFT_RECORD_GAP)
		return 0;
	/* A record that cannot be decoded may have come after those that share its time. */
	if (event->gap.kind != SIFT_GAP_PARTIAL)
		return note_gap(pairing, event->cpu,
		                event->gap.end_ns + (event->gap.kind == SIFT_GAP_UNDECODABLE));
	/* The CPUs that are in the file are whole, but a task may have been on another. */
	if (!pairing->pass->header->is_pinned)
		pairing->gap_end = sift_max(pairing->gap_end, event->gap.end_ns);
	return 0;
}

struct sift_task *sift_pairing_task(const struct sift_pairing *pairing)
{
	struct sift_pass *pass = pairing->pass;
	const struct sift_event *event = &pass->recording->event;
	struct sift_task *task = event->tid ? sift_tasks_get(&pass->tasks, event->pid, event->tid)
	                                    : sift_tasks_get_unnumbered(&pass->tasks, event);

	return task ? task : sift_no_memory_null(pass->err);
}

static inline int set_innermost(struct sift_pairing *pairing, struct sift_lane lane,
                                struct sift_open_span *open)
{
	if (lane.kind != SIFT_LANE_KEY) {
		if (!sift_vec_extend(&pairing->lanes[lane.kind], lane.key + 1))
			return sift_no_memory(pairing->pass->err);
		pairing->lanes[lane.kind].at[lane.key] = open;
	} else if (!open) {
		sift_map_remove(&pairing->keyed_lanes, lane.key);
	} else if (!sift_map_put(&pairing->keyed_lanes, lane.key, open)) {
		return sift_no_memory(pairing->pass->err);
	}
	return 0;
}

static inline int push(struct sift_pairing *pairing, struct sift_lane lane, struct sift_open_span *open)
{
	open->outer = sift_pairing_innermost(pairing, lane);
	if (sift_unlikely(open->outer && open->outer->depth == MOST_NESTED)) {
		if (sift_pairing_abandon(pairing, lane, NULL) < 0)
			return -1;
		open->outer = NULL;
	}
	open->depth = open->outer ? open->outer->depth + 1 : 1;
	return set_innermost(pairing, lane, open);
}

static inline struct sift_open_span *new_span(struct sift_pairing *pairing, uint64_t tag,
                                              const struct sift_task *task)
{
	const struct sift_event *event = &pairing->pass->recording->event;
	struct sift_open_span *open = pairing->spare;
	static const struct sift_span blank;

	if (open)
		pairing->spare = open->outer;
	else if (!(open = sift_arena_new(&pairing->arena, *open)))
		return sift_no_memory_null(pairing->pass->err);
	/* Figures count only where they are known, so they need no clearing. */
	memcpy(&open->span, &blank, offsetof(struct sift_span, figures));
	open->span.task = task;
	open->span.start_ns = open->span.end_ns = event->time;
	open->span.cpu = event->cpu;
	open->tag = tag;
	return open;
}

static SIFT_COLD int read_stack(struct sift_pass *pass, const struct sift_path **path)
{
	struct sift_hit hit;

	if (sift_pass_read_hit(pass, &hit) < 0 || sift_stack_read(&pass->stack, &hit, pass->err) < 0)
		return -1;
	if (pass->stack.frames.len && !(*path = sift_paths_add(&pass->paths, &pass->stack)))
		return sift_no_memory(pass->err);
	return 0;
}

int sift_pairing_read_stack(const struct sift_pairing *pairing, const struct sift_path **path)
{
	return pairing->wants_stacks ? read_stack(pairing->pass, path) : 0;
}

struct sift_open_span *sift_pairing_begin(struct sift_pairing *pairing, struct sift_lane lane, uint64_t tag,
                                          const struct sift_task *task)
{
	struct sift_open_span *open = new_span(pairing, tag, task);

	if (!open || push(pairing, lane, open) < 0 || sift_pairing_read_stack(pairing, &open->span.path) < 0)
		return NULL;
	return open;
}

void sift_pairing_drop(struct sift_pairing *pairing, struct sift_open_span *open)
{
	open->outer = pairing->spare;
	pairing->spare = open;
}

int sift_pairing_emit(struct sift_pairing *pairing, struct sift_open_span *open)
{
	const struct sift_listener *listener = &pairing->listener;
	int rc = listener->take ? listener->take(listener->state, pairing->pass, &open->span) : 0;

	sift_pairing_drop(pairing, open);
	return rc;
}

static void give_up(const struct sift_pairing *pairing, struct sift_lane lane, struct sift_span *span,
                    enum sift_span_doubt doubt, uint64_t time)
{
	if (span->doubt != SIFT_SPAN_IN_GAP)
		span->doubt = sift_pairing_has_gap(pairing, lane, span->start_ns) ? SIFT_SPAN_IN_GAP : doubt;
	span->end_ns = sift_max(time, span->start_ns);
}

int sift_pairing_abandon(struct sift_pairing *pairing, struct sift_lane lane,
                         const struct sift_open_span *last)
{
	for (struct sift_open_span *open; (open = sift_pairing_innermost(pairing, lane));) {
		give_up(pairing, lane, &open->span, SIFT_SPAN_NO_END, pairing->pass->recording->event.time);
		if (set_innermost(pairing, lane, open->outer) < 0 || sift_pairing_emit(pairing, open) < 0)
			return -1;
		if (open == last)
			break;
	}
	return 0;
}

struct sift_open_span *sift_pairing_end(struct sift_pairing *pairing, struct sift_lane lane, uint64_t tag,
                                        const struct sift_task *task)
{
	struct sift_open_span *open = sift_pairing_find(pairing, lane, tag), *inner;
	uint64_t time = pairing->pass->recording->event.time;

	if (sift_unlikely(!open)) {
		if ((open = new_span(pairing, tag, task)))
			open->span.doubt = SIFT_SPAN_NO_START;
		return open;
	}
	while (sift_unlikely((inner = sift_pairing_innermost(pairing, lane)) != open))
		if (sift_pairing_abandon(pairing, lane, inner) < 0)
			return NULL;
	/* A live stream's record can be late. */
	if (sift_unlikely(sift_pairing_has_gap(pairing, lane, open->span.start_ns) ||
	                  time < open->span.start_ns))
		open->span.doubt = SIFT_SPAN_IN_GAP;
	open->span.end_ns = sift_max(time, open->span.start_ns);
	return set_innermost(pairing, lane, open->outer) < 0 ? NULL : open;
}

int sift_pairing_move(struct sift_pairing *pairing, struct sift_lane from, struct sift_lane to)
{
	struct sift_open_span *open = sift_pairing_innermost(pairing, from);

	return set_innermost(pairing, from, open->outer) < 0 ? -1 : push(pairing, to, open);
}

struct left_open {
	struct sift_open_span *open;
	struct sift_lane lane;
};

typedef SIFT_VEC(struct left_open) left_opens;

static bool gather(left_opens *all, struct sift_lane lane, struct sift_open_span *open)
{
	for (; open; open = open->outer)
		if (!sift_vec_push(all, (struct left_open){ open, lane }))
			return false;
	return true;
}

static int compare_left(const void *left, const void *right)
{
	const struct left_open *a = left, *b = right;
	int rc = sift_compare(a->open->span.start_ns, b->open->span.start_ns);

	rc = rc ? rc : sift_compare(a->lane.kind, b->lane.kind);
	rc = rc ? rc : sift_compare(a->lane.key, b->lane.key);
	return rc ? rc : sift_compare(a->open->depth, b->open->depth);
}

int sift_pairing_finish(struct sift_pairing *pairing)
{
	uint64_t end_ns = sift_health_last_ns(pairing->pass->header->health);
	left_opens all = { 0 };
	bool ok = true;
	int rc;

	for (enum sift_lane_kind kind = SIFT_LANE_TASK; kind < SIFT_LANE_KEY; kind++)
		for (size_t i = 0; i < pairing->lanes[kind].len; i++)
			ok = ok && gather(&all, (struct sift_lane){ kind, i }, pairing->lanes[kind].at[i]);
	sift_map_each(slot, &pairing->keyed_lanes)
		ok = ok && gather(&all, (struct sift_lane){ SIFT_LANE_KEY, slot->key }, slot->value);
	sift_vec_sort(&all, compare_left);
	rc = ok ? 0 : sift_no_memory(pairing->pass->err);
	for (size_t i = 0; !rc && i < all.len; i++) {
		struct sift_span *span = &all.at[i].open->span;
		bool has_died = all.at[i].lane.kind == SIFT_LANE_TASK && span->task->exited;
		/* In a file that was cut short, a CPU's records may stop before the others'. */
		bool may_have_ended = has_died || pairing->gap_end >= end_ns;

		give_up(pairing, all.at[i].lane, span,
		        may_have_ended ? SIFT_SPAN_NO_END : SIFT_SPAN_UNDER_WAY,
		        has_died ? span->task->exited_ns : end_ns);
		rc = sift_pairing_emit(pairing, all.at[i].open);
	}
	sift_vec_free(&all);
	return rc;
}

void sift_pairing_free(struct sift_pairing *pairing)
{
	sift_vec_free(&pairing->lanes[SIFT_LANE_TASK]);
	sift_vec_free(&pairing->lanes[SIFT_LANE_CPU]);
	sift_vec_free(&pairing->cpu_gap_ends);
	sift_map_free(&pairing->keyed_lanes);
	sift_arena_free(&pairing->arena);
}
