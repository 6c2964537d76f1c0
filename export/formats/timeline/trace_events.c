#include "export/formats/timeline/trace_events.h"

#include <stdio.h>

#include "decode/pt/stream.h"
#include "decode/spans/block.h"
#include "decode/spans/tables.h"
#include "export/formats/json.h"

/* The format has only processes and threads, so other tracks get ids above any that Linux gives out. */
enum {
	CPUS_ID = 5000000,   /* the process of the CPUs; each one's tid follows */
	DISKS_ID = 6000000,  /* the process of the disks */
	SPARE_ID = 10000000, /* plus its number: a thread whose own tid is taken or unknown */
	SIDE_ID =
		100000000, /* times the lane, plus the track's tid: calls, and gaps that may overlap slices */
	SPANS_ID = 1000000000 /* tracks of spans are numbered from here, as they come */
};

struct place {
	int64_t pid, tid;
};

struct events {
	struct sift_writer *w;
	const struct sift_timeline *timeline;
	const struct sift_header *header;
	struct place *places;     /* by thread number */
	struct sift_writer draft; /* of a name or a stack */
	uint64_t count, wakeups, span_tracks;
	unsigned args; /* of the current event */
};

static void put_microseconds(struct sift_writer *w, const char *before, uint64_t ns)
{
	sift_put_string(w, before);
	sift_put_uint(w, ns / SIFT_US);
	sift_put_char(w, '.');
	sift_put_decimal(w, ns % SIFT_US, 3, '0');
}

static void begin_event(struct events *events, char phase, struct place place, struct sift_text name)
{
	struct sift_writer *w = events->w;

	sift_put_string(w, events->count++ ? ",\n{\"ph\":\"" : "{\"ph\":\"");
	sift_put_char(w, phase);
	sift_put_string(w, "\",\"pid\":");
	sift_put_signed(w, place.pid, 0);
	sift_put_string(w, ",\"tid\":");
	sift_put_signed(w, place.tid, 0);
	sift_put_string(w, ",\"name\":");
	sift_put_json_string(w, name);
	events->args = 0;
}

/* Leaves out a null. */
static void put_arg(struct events *events, const char *name, struct sift_value value)
{
	if (value.kind == SIFT_NULL)
		return;
	sift_put_string(events->w, events->args++ ? ",\"" : ",\"args\":{\"");
	sift_put_string(events->w, name);
	sift_put_string(events->w, "\":");
	sift_put_json(events->w, value);
}

static void end_event(struct events *events)
{
	sift_put_string(events->w, events->args ? "}}" : "}");
}

static void put_name(struct events *events, const char *kind, struct place place, const char *name,
                     const char *suffix)
{
	events->draft.len = 0;
	sift_put_string(&events->draft, name);
	sift_put_string(&events->draft, suffix);
	begin_event(events, 'M', place, sift_text_of(kind));
	put_arg(events, "name", sift_text_value(sift_writer_text(&events->draft)));
	end_event(events);
}

/* Innermost first, since a viewer shows the start of a long value. */
static struct sift_value stack_text(struct events *events, uint32_t frame)
{
	const struct sift_timeline_frame *frames = events->timeline->frames.at;

	events->draft.len = 0;
	for (uint32_t at = frame; at; at = frames[at - 1].caller) {
		sift_put_string(&events->draft, at == frame ? "" : " < ");
		sift_put_string(&events->draft, frames[at - 1].function);
	}
	return sift_if(frame, sift_text_value(sift_writer_text(&events->draft)));
}

static const char *name_of(const struct events *events, const struct sift_track *track,
                           const struct sift_slice *slice)
{
	static const char *const names[] = {
		[SIFT_SLICE_RUNNING] = "running",         [SIFT_SLICE_RUNNABLE] = "runnable",
		[SIFT_SLICE_BLOCKED] = "blocked",         [SIFT_SLICE_OFF_CPU] = "off CPU",
		[SIFT_SLICE_UNKNOWN] = "unknown",         [SIFT_SLICE_LOST] = "lost records",
		[SIFT_SLICE_UNDECODABLE] = "bad record",  [SIFT_SLICE_PARTIAL] = "missing CPUs",
		[SIFT_SLICE_TRACE_ERROR] = "trace error", [SIFT_SLICE_MERGED] = "merged",
	};

	if (slice->kind == SIFT_SLICE_SAMPLE || slice->kind == SIFT_SLICE_CALL)
		return events->timeline->frames.at[slice->frame - 1].function;
	if (slice->kind == SIFT_SLICE_RUNNING && !track->number)
		return events->timeline->threads.at[slice->thread - 1]->name;
	return names[slice->kind];
}

static void put_details(struct events *events, const struct sift_track *track, const struct sift_slice *slice)
{
	const struct sift_timeline *timeline = events->timeline;
	const struct sift_track *other = slice->thread ? timeline->threads.at[slice->thread - 1] : NULL;
	char state[] = { (char)slice->detail, 0 };

	put_arg(events, "cpu", sift_if(track->number, sift_id(slice->cpu)));
	put_arg(events, track->number ? "waker_tid" : "tid", sift_if(other, sift_id(other->tid)));
	put_arg(events, "open", sift_if(slice->open, sift_bool(true)));
	if (slice->kind == SIFT_SLICE_RUNNABLE) {
		put_arg(events, "cause", sift_string(sift_cause_name(slice->detail & 3)));
		put_arg(events, "waker_kind", sift_string(sift_waker_kind_name(slice->detail >> 2)));
	} else if (slice->kind <= SIFT_SLICE_OFF_CPU) {
		put_arg(events, slice->kind == SIFT_SLICE_RUNNING ? "end_state" : "state",
		        sift_if(*state, sift_string(state)));
	} else if (slice->kind == SIFT_SLICE_SAMPLE) {
		put_arg(events, "event", sift_string(events->header->attrs.at[slice->detail]->name));
	} else if (slice->kind == SIFT_SLICE_LOST) {
		put_arg(events, "lost_records", sift_if(slice->detail, sift_uint(slice->detail)));
	} else if (slice->kind == SIFT_SLICE_TRACE_ERROR) {
		put_arg(events, "error", sift_string(sift_fault_words(slice->detail).name));
	}
	if (slice->kind == SIFT_SLICE_SAMPLE || slice->kind == SIFT_SLICE_CALL)
		put_arg(events, "dso", sift_string(timeline->frames.at[slice->frame - 1].file));
	if (slice->kind != SIFT_SLICE_CALL)
		put_arg(events, slice->kind == SIFT_SLICE_RUNNABLE ? "waker_stack" : "stack",
		        stack_text(events, slice->frame));
}

static void begin_slice(struct events *events, struct place place, const char *name, const char *category,
                        const struct sift_slice *slice, bool is_instant)
{
	struct sift_writer *w = events->w;

	begin_event(events, is_instant ? 'i' : 'X', place, sift_text_of(name));
	sift_put_string(w, ",\"cat\":\"");
	sift_put_string(w, category);
	put_microseconds(w, "\",\"ts\":", slice->start_ns - events->timeline->origin_ns);
	if (is_instant)
		sift_put_string(w, ",\"s\":\"t\"");
	else
		put_microseconds(w, ",\"dur\":", slice->end_ns - slice->start_ns);
}

static void end_slice(struct events *events, const struct sift_slice *slice)
{
	static const char *const clipped_ends[] = { NULL, "start", "end", "both" };

	put_arg(events, "clipped", sift_string(clipped_ends[slice->clipped]));
	end_event(events);
}

static void put_slice(struct events *events, const struct sift_track *track, struct place place,
                      enum sift_track_lane lane, const struct sift_slice *slice)
{
	static const char *const categories[] = { "sched", "sample", "gap", "call" };

	if (slice->kind == SIFT_SLICE_IDLE)
		return;
	begin_slice(events, place, name_of(events, track, slice), categories[lane], slice,
	            lane == SIFT_LANE_SAMPLES);
	if (slice->kind == SIFT_SLICE_MERGED) {
		put_arg(events, "slices", sift_uint(slice->detail));
		put_arg(events, "running_ns",
		        sift_if(lane == SIFT_LANE_STATES, sift_uint(slice->running_ns)));
		put_arg(events, "runnable_ns",
		        sift_if(lane == SIFT_LANE_STATES, sift_uint(slice->runnable_ns)));
	} else {
		put_details(events, track, slice);
	}
	end_slice(events, slice);
}

static const char *word(const struct events *events, uint64_t number)
{
	return number ? events->timeline->words.at[number - 1] : NULL;
}

static void put_own_columns(struct events *events, const struct sift_span_family *family,
                            const uint64_t *cells)
{
	const struct sift_column *columns = sift_span_own_columns(family);

	for (size_t i = 0; i < sift_own_column_count(family); i++) {
		struct sift_value cell = { .kind = columns[i].kind, .u = cells[1 + i] };

		if (i < family->labels)
			cell = sift_span_label_cell(&columns[i], word(events, cells[1 + i]));
		put_arg(events, columns[i].name, sift_if(cells[0] >> i & 1, cell));
	}
}

/* A request is two slices: its time in the queue, and then its span. --time may have cut off either. */
static void put_span(struct events *events, struct place place, const struct sift_span_lane *lane,
                     size_t index)
{
	const struct sift_span_kind *kind = &sift_span_kinds[lane->kind];
	const uint64_t *cells = &lane->cells.at[index * sift_span_lane_width(lane)];
	struct sift_slice slice = lane->slices.at[index], queued = slice;
	const char *name;

	if (slice.kind == SIFT_SLICE_MERGED) {
		begin_slice(events, place, "merged", kind->category, &slice, false);
		put_arg(events, "slices", sift_uint(slice.detail));
		end_slice(events, &slice);
		return;
	}
	if (slice.queued_ns) {
		bool is_only_queued =
			slice.clipped & SIFT_CLIPPED_END && slice.start_ns + slice.queued_ns == slice.end_ns;

		queued.end_ns = slice.start_ns += slice.queued_ns;
		queued.clipped &= is_only_queued ? ~0U : SIFT_CLIPPED_START;
		slice.clipped &= SIFT_CLIPPED_END;
		begin_slice(events, place, "queued", "queue", &queued, false);
		end_slice(events, &queued);
		if (is_only_queued)
			return;
	}
	name = word(events, slice.kind == SIFT_SLICE_REQUEST ? cells[1 + SIFT_BLOCK_OP] : slice.detail);
	begin_slice(events, place, name ? name : sift_span_kinds[slice.kind].noun, kind->category, &slice,
	            false);
	put_arg(events, "cpu", sift_id(slice.cpu));
	put_arg(events, "tid",
	        sift_if(slice.thread, sift_id(events->timeline->threads.at[slice.thread - 1]->tid)));
	put_arg(events, "open", sift_if(slice.open, sift_bool(true)));
	put_own_columns(events, kind->family, cells);
	put_arg(events, "stack", stack_text(events, slice.frame));
	end_slice(events, &slice);
}

/* Whether each of @inner is within one of @outer, or apart from them all. */
static bool nests(const sift_slices *inner, const sift_slices *outer)
{
	sift_vec_each(slice, inner) {
		size_t i = sift_slices_reaching(outer, slice->start_ns + 1);

		if (i < outer->len && outer->at[i].start_ns < slice->end_ns &&
		    (outer->at[i].start_ns > slice->start_ns || outer->at[i].end_ns < slice->end_ns))
			return false;
	}
	return true;
}

/* The slices of one track must nest. Requests never do, and merged spans may not. */
static bool can_share_track(const struct sift_span_lane *first, const struct sift_span_lane *lane)
{
	if (!first || first->kind != lane->kind || lane->kind == SIFT_SLICE_REQUEST)
		return false;
	for (const struct sift_span_lane *outer = first; outer < lane; outer++)
		if (!nests(&lane->slices, &outer->slices))
			return false;
	return true;
}

static void put_span_lanes(struct events *events, const struct sift_track *track, int64_t pid,
                           const char *name)
{
	const struct sift_span_lane *first = NULL;
	struct place place = { pid, 0 };

	sift_vec_each(lane, &track->span_lanes) {
		char suffix[32];

		if (lane->slices.len && !can_share_track(first, lane)) {
			first = lane;
			place.tid = SPANS_ID + ++events->span_tracks;
			snprintf(suffix, sizeof suffix, " %ss", sift_span_kinds[lane->kind].noun);
			put_name(events, "thread_name", place, name, suffix);
		}
		for (size_t i = 0; i < lane->slices.len; i++)
			put_span(events, place, lane, i);
	}
}

/* Each end of a flow holds on to the slice that it lies in. */
static void put_flow(struct events *events, char phase, struct place place, uint64_t time)
{
	begin_event(events, phase, place, sift_text_of("wakeup"));
	sift_put_string(events->w, ",\"cat\":\"wakeup\",\"bp\":\"e\",\"id\":");
	sift_put_uint(events->w, events->wakeups);
	put_microseconds(events->w, ",\"ts\":", time - events->timeline->origin_ns);
	end_event(events);
}

static bool has_slice_at(const struct sift_track *track, uint64_t time)
{
	const sift_slices *slices = track->lanes.len ? &track->lanes.at[SIFT_LANE_STATES] : NULL;
	size_t i = slices ? sift_slices_reaching(slices, time) : 0;

	return slices && i < slices->len && slices->at[i].start_ns <= time;
}

static void put_wakeup(struct events *events, struct place place, const struct sift_slice *slice)
{
	const struct sift_timeline *timeline = events->timeline;

	/* The waker's slice may not be selected, and a slice that the window cuts no longer starts at its
	 * wakeup. */
	if (slice->kind != SIFT_SLICE_RUNNABLE || !slice->thread ||
	    !has_slice_at(timeline->threads.at[slice->thread - 1], slice->start_ns) ||
	    slice->clipped & SIFT_CLIPPED_START)
		return;
	events->wakeups++;
	put_flow(events, 's', events->places[slice->thread], slice->start_ns);
	put_flow(events, 'f', place, slice->start_ns);
}

static void put_track(struct events *events, const struct sift_track *track, struct place place,
                      const char *name)
{
	put_name(events, "thread_name", place, name, "");
	for (size_t i = 0; i < track->lanes.len; i++) {
		enum sift_track_lane lane = sift_min(i, SIFT_LANE_CALLS);
		struct place side = { place.pid,
			              place.tid + (lane >= SIFT_LANE_GAPS) * (int64_t)lane * SIDE_ID };

		if (i == SIFT_LANE_CALLS || (i == SIFT_LANE_GAPS && track->lanes.at[i].len))
			put_name(events, "thread_name", side, name, i == SIFT_LANE_GAPS ? " gaps" : " calls");
		sift_vec_each(slice, &track->lanes.at[i]) {
			put_slice(events, track, side, lane, slice);
			put_wakeup(events, side, slice);
		}
	}
	put_span_lanes(events, track, place.pid, name);
}

static void put_cpus(struct events *events)
{
	if (events->timeline->cpus.len)
		put_name(events, "process_name", (struct place){ CPUS_ID, CPUS_ID }, "CPUs", "");
	sift_vec_each(each, &events->timeline->cpus) {
		const struct sift_track *track = *each;
		char name[32] = "any CPU";

		if (!track)
			continue;
		if (track->cpu >= 0)
			snprintf(name, sizeof name, "CPU %d", track->cpu);
		put_track(events, track, (struct place){ CPUS_ID, CPUS_ID + 1 + track->cpu }, name);
	}
}

static void put_disks(struct events *events)
{
	if (events->timeline->disks.len)
		put_name(events, "process_name", (struct place){ DISKS_ID, DISKS_ID }, "Disks", "");
	sift_vec_each(track, &events->timeline->disks)
		put_span_lanes(events, *track, DISKS_ID, (*track)->name);
}

static bool place_threads(struct events *events)
{
	struct sift_map taken = { 0 };
	bool ok = (events->places = sift_alloc(events->timeline->threads.len + 1, sizeof *events->places));

	for (size_t i = 0; ok && i < events->timeline->threads.len; i++) {
		struct sift_track *track = events->timeline->threads.at[i];
		bool is_free = track->tid > 0 && track->tid < CPUS_ID && !sift_map_get(&taken, track->tid);
		int64_t tid = is_free ? track->tid : SPARE_ID + (int64_t)track->number;

		events->places[track->number] =
			(struct place){ track->pid > 0 && track->pid != track->tid ? track->pid : tid, tid };
		ok = !is_free || sift_map_put(&taken, track->tid, track);
	}
	sift_map_free(&taken);
	return ok;
}

static void put_threads(struct events *events)
{
	sift_vec_each(each, &events->timeline->threads) {
		const struct sift_track *track = *each;
		struct place place = events->places[track->number];

		if (sift_track_has_slices(track) && place.pid == place.tid)
			put_name(events, "process_name", place, track->name, "");
		if (sift_track_has_slices(track))
			put_track(events, track, place, track->name);
	}
}

/* The start is a string, since a reader in JavaScript would round it. */
static void put_metadata(struct events *events, struct sift_text warnings)
{
	struct sift_writer *w = events->w;

	sift_put_string(w, "\"displayTimeUnit\":\"ns\",\"metadata\":{\"file\":");
	sift_put_json_string(w, sift_text_of(events->header->name));
	sift_put_string(w, ",\"start_ns\":\"");
	sift_put_uint(w, events->timeline->origin_ns);
	sift_put_string(w, "\",\"warnings\":[");
	while (warnings.len) {
		sift_put_json_string(w, sift_text_split(&warnings, '\n'));
		sift_put_string(w, warnings.len ? "," : "");
	}
	sift_put_string(w, "]}");
}

int sift_timeline_put_trace_events(struct sift_writer *w, const struct sift_timeline *timeline,
                                   const struct sift_header *header, struct sift_text warnings,
                                   struct sift_error *err)
{
	struct events events = { .w = w, .timeline = timeline, .header = header };
	bool ok = place_threads(&events);

	if (ok) {
		sift_put_string(w, "{\"traceEvents\":[\n");
		put_cpus(&events);
		put_disks(&events);
		put_threads(&events);
		sift_put_string(w, "\n],");
		put_metadata(&events, warnings);
		sift_put_string(w, "}\n");
	}
	ok &= !events.draft.error;
	sift_writer_free(&events.draft);
	sift_free(events.places);
	return ok ? 0 : sift_no_memory(err);
}
