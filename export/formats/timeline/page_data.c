/*
 * A lane is a string of numbers in base 64: five bits to a digit, the lowest first, and 32 added to all but a
 * number's last. That takes about nine bytes a slice, and needs no step between the text and the arrays.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "decode/pt/stream.h"
#include "decode/spans/tables.h"
#include "export/formats/flame/page.h"
#include "export/formats/timeline/explanations.h"
#include "export/formats/timeline/page.h"

#define MOST_FUNCTIONS 50

struct data {
	struct sift_writer *out;
	const struct sift_timeline *timeline;
	struct sift_draft draft;
};

static char *put_number(char *at, uint64_t number)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (; number >= 32; number >>= 5)
		*at++ = digits[32 | (number & 31)];
	*at++ = digits[number];
	return at;
}

/* Rounded up, so that what there is stays visible. */
static uint32_t share_of(const struct sift_slice *slice, uint64_t ns)
{
	return ns ? sift_min(SIFT_WHOLE_SHARE, 1 + (double)ns * SIFT_WHOLE_SHARE /
	                                                       sift_max(slice->end_ns - slice->start_ns, ns))
	          : 0;
}

/*
 * The kind, the clipped ends and whether it is open; a bit for each of the numbers that may be left out as 0;
 * the length; and those numbers. The first is the time since @last_ns, doubled, plus 1 if it is negative.
 */
static void put_slice(struct sift_writer *w, const struct sift_slice *slice, uint64_t last_ns)
{
	bool is_merged = slice->kind == SIFT_SLICE_MERGED;
	uint64_t optional[] = {
		slice->start_ns >= last_ns ? 2 * (slice->start_ns - last_ns)
					   : 2 * (last_ns - slice->start_ns) + 1,
		slice->cpu + 1,
		slice->detail,
		is_merged ? share_of(slice, slice->running_ns) : slice->thread,
		is_merged ? share_of(slice, slice->runnable_ns) : slice->frame,
		is_merged ? 0 : slice->queued_ns,
	};
	char *at = put_number(sift_writer_room(w), slice->kind << 3 | slice->clipped << 1 | slice->open);
	unsigned present = 0;

	for (size_t i = 0; i < SIFT_COUNT(optional); i++)
		present |= !!optional[i] << i;
	at = put_number(put_number(at, present), slice->end_ns - slice->start_ns);
	for (size_t i = 0; i < SIFT_COUNT(optional); i++)
		if (optional[i])
			at = put_number(at, optional[i]);
	sift_writer_done(w, at);
}

static void put_slices(const struct data *data, const struct sift_slice *slices, size_t count)
{
	sift_putf(data->out, "{\"count\":%zu,\"code\":\"", count);
	for (size_t i = 0; i < count; i++)
		put_slice(data->out, &slices[i], i ? slices[i - 1].end_ns : data->timeline->origin_ns);
	sift_put_string(data->out, "\"}");
}

/* The cells are, for each span that is not merged, the bits of the columns that it has, and then those. */
static void put_span_lane(const struct data *data, const struct sift_span_lane *lane)
{
	struct sift_writer *w = data->out;

	sift_putf(w, "{\"kind\":%d,\"slices\":", lane->kind);
	put_slices(data, lane->slices.at, lane->slices.len);
	sift_put_string(w, ",\"cells\":\"");
	for (size_t i = 0; i < lane->slices.len; i++) {
		const uint64_t *cells = &lane->cells.at[i * sift_span_lane_width(lane)];
		char *at;

		if (lane->slices.at[i].kind == SIFT_SLICE_MERGED)
			continue;
		at = put_number(sift_writer_room(w), cells[0]);
		for (size_t column = 0; cells[0] >> column; column++)
			if (cells[0] >> column & 1)
				at = put_number(at, cells[1 + column]);
		sift_writer_done(w, at);
	}
	sift_put_string(w, "\"}");
}

static void put_track(struct data *data, const struct sift_track *track)
{
	struct sift_writer *w = data->out;

	if (!track) {
		sift_put_string(w, "null");
		return;
	}
	sift_draft_put_json(&data->draft, "{\"name\":", track->name ? track->name : "");
	sift_put_char(w, ',');
	SIFT_PUT_LIST(w, "lanes", track->lanes.len,
	              put_slices(data, track->lanes.at[i].at, track->lanes.at[i].len));
	SIFT_PUT_LIST(w, "spanLanes", track->span_lanes.len, put_span_lane(data, &track->span_lanes.at[i]));
	sift_putf(w, "\"spans\":%" PRIu64 ",", track->spans);
	sift_putf(w,
	          "\"pid\":%d,\"tid\":%d,\"cpu\":%d,\"running\":%" PRIu64 ",\"runnable\":%" PRIu64
	          ",\"samples\":%" PRIu64 "}",
	          track->pid, track->tid, track->cpu, track->running_ns, track->runnable_ns, track->samples);
}

static void put_delay(struct data *data, const struct sift_timeline_delay *delay)
{
	sift_putf(data->out, "{\"thread\":%u,\"slice\":", delay->thread);
	put_slices(data, &delay->slice, 1);
	sift_put_char(data->out, '}');
}

/* How the page shows a column's values. */
static const char *form_of(const struct sift_column *column, bool is_label)
{
	if (column->look == SIFT_LOOK_HIDDEN)
		return "hidden";
	if (is_label)
		return column->kind == SIFT_TEXT ? "word" : "numeral";
	if (column->look == SIFT_LOOK_DURATION || column->look == SIFT_LOOK_DELAY)
		return "duration";
	return column->kind == SIFT_INT ? "signed" : "unsigned";
}

static void put_span_kind(struct data *data, enum sift_slice_kind number)
{
	const struct sift_span_kind *kind = &sift_span_kinds[number];
	struct sift_writer *w = data->out;
	const struct sift_column *columns;

	if (!kind->family) {
		sift_put_string(w, "null");
		return;
	}
	columns = sift_span_own_columns(kind->family);
	sift_put_char(w, '{');
	SIFT_PUT_LIST(w, "columns", sift_own_column_count(kind->family),
	              sift_putf(w, "{\"title\":\"%s\",\"form\":\"%s\"}", columns[i].title ?: columns[i].name,
	                        form_of(&columns[i], i < kind->family->labels)));
	sift_putf(w, "\"noun\":\"%s\",\"drawn\":%" PRIu64 ",\"unmeasured\":%" PRIu64 "}", kind->noun,
	          data->timeline->spans[number], data->timeline->unmeasured[number]);
}

struct function {
	uint32_t frame;
	struct sift_weight self;
};

static int heaviest_first(const void *left, const void *right)
{
	const struct function *a = left, *b = right;
	int rc = sift_compare(b->self.period, a->self.period);

	return rc ? rc : sift_compare(a->frame, b->frame);
}

/* The frames that have the most self weight. */
static int put_hottest(struct sift_writer *w, const struct sift_flame *flame, struct sift_error *err)
{
	struct function *all = sift_zalloc(flame->frames.len + 1, sizeof *all);
	size_t count = 0;

	if (!all)
		return sift_no_memory(err);
	sift_vec_each(stack, &flame->stacks) {
		uint32_t frame = stack->frames[stack->depth];

		all[frame].frame = frame;
		sift_weight_add(&all[frame].self, stack->amount[SIFT_FLAME_MAIN]);
	}
	qsort(all, flame->frames.len, sizeof *all, heaviest_first);
	while (count < MOST_FUNCTIONS && all[count].self.period)
		count++;
	SIFT_PUT_LIST(w, "hottest", count,
	              sift_putf(w, "{\"frame\":%u,\"samples\":%" PRIu64 ",\"share\":%.17g}", all[i].frame,
	                        all[i].self.samples,
	                        sift_flame_share(flame, SIFT_FLAME_MAIN, all[i].self.period)));
	sift_free(all);
	return 0;
}

/* Many frames share a name, so each is listed once, by its number among the timeline's names. */
static int put_frames(struct data *data, struct sift_error *err)
{
	const struct sift_timeline *timeline = data->timeline;
	const struct sift_timeline_frame *frames = timeline->frames.at;
	const char **names = sift_zalloc(timeline->names.count + (size_t)1, sizeof *names);
	struct sift_writer *w = data->out;
	size_t count = timeline->frames.len;

	if (!names)
		return sift_no_memory(err);
	sift_vec_each(frame, &timeline->frames) {
		names[sift_interned_id(frame->function)] = frame->function;
		names[sift_interned_id(frame->file)] = frame->file;
	}
	SIFT_PUT_LIST(w, "names", timeline->names.count,
	              sift_draft_put_json(&data->draft, "", names[i] ? names[i] : ""));
	SIFT_PUT_LIST(w, "frameFunctions", count, sift_put_uint(w, sift_interned_id(frames[i].function)));
	SIFT_PUT_LIST(w, "frameFiles", count, sift_put_uint(w, sift_interned_id(frames[i].file)));
	SIFT_PUT_LIST(w, "frameCallers", count, sift_put_uint(w, frames[i].caller));
	SIFT_PUT_LIST(w, "frameInKernel", count, sift_put_uint(w, frames[i].in_kernel));
	SIFT_PUT_LIST(w, "frameIsNameless", count, sift_put_uint(w, frames[i].is_nameless));
	sift_free(names);
	return 0;
}

static void put_words(struct data *data, const struct sift_timeline_page *page)
{
	const struct sift_header *header = page->header;
	struct sift_writer *w = data->out;

	sift_draft_put_json(&data->draft, "\"title\":", page->title);
	sift_put_string(w, ",\"caveats\":");
	sift_draft_put_lines(&data->draft, page->caveats);
	sift_put_string(w, ",\n");
	SIFT_PUT_LIST(w, "events", header->attrs.len,
	              sift_draft_put_json(&data->draft, "", header->attrs.at[i]->name));
	SIFT_PUT_LIST(w, "faults", SIFT_PT_ENDLESS_LOOP + 1,
	              sift_draft_put_json(&data->draft, "", sift_fault_words(i).message ?: ""));
	sift_put_string(w, "\"summary\":");
	sift_draft_put_value(&data->draft, page->summary);
	sift_put_string(w, ",\n");
}

static void put_figures(const struct data *data, const struct sift_health *health)
{
	const struct sift_timeline *timeline = data->timeline;

	sift_putf(data->out, "\"origin\":\"%" PRIu64 "\",\"start\":%" PRIu64 ",\"end\":%" PRIu64 ",",
	          timeline->origin_ns, timeline->start_ns - timeline->origin_ns,
	          timeline->end_ns - timeline->origin_ns);
	sift_putf(data->out,
	          "\"switches\":%" PRIu64 ",\"delays\":%" PRIu64 ",\"samples\":%" PRIu64 ",\"calls\":%" PRIu64
	          ",",
	          timeline->switches, timeline->delays, timeline->samples, timeline->calls);
	sift_putf(data->out,
	          "\"activeThreads\":%" PRIu64 ",\"processes\":%" PRIu64 ",\"running\":%" PRIu64 ",",
	          timeline->active_threads, timeline->processes, timeline->running_ns);
	sift_putf(data->out, "\"grain\":%" PRIu64 ",", timeline->grain_ns);
	sift_putf(data->out, "\"isSound\":%s,\"isFiltered\":%s,\"version\":\"" SIFT_VERSION "\"",
	          sift_health_is_sound(health) ? "true" : "false",
	          sift_filter_is_set(timeline->filter) ? "true" : "false");
}

int sift_timeline_put_data(struct sift_writer *w, const struct sift_timeline_page *page,
                           struct sift_error *err)
{
	const struct sift_timeline *timeline = page->timeline;
	struct data data = { .out = w, .timeline = timeline, .draft.out = w };
	int rc;

	sift_put_char(w, '{');
	put_words(&data, page);
	SIFT_PUT_LIST(w, "cpus", timeline->cpus.len, put_track(&data, timeline->cpus.at[i]));
	SIFT_PUT_LIST(w, "disks", timeline->disks.len, put_track(&data, timeline->disks.at[i]));
	SIFT_PUT_LIST(w, "spanKinds", SIFT_SLICE_KINDS, put_span_kind(&data, i));
	SIFT_PUT_LIST(w, "words", timeline->words.len,
	              sift_draft_put_json(&data.draft, "", timeline->words.at[i]));
	SIFT_PUT_LIST(w, "threads", timeline->threads.len, put_track(&data, timeline->threads.at[i]));
	SIFT_PUT_LIST(w, "worst", timeline->worst.len, put_delay(&data, &timeline->worst.at[i]));
	rc = sift_timeline_put_explanations(&data.draft, timeline, page->explainer, err);
	rc = rc ? rc : put_frames(&data, err);
	SIFT_PUT_LIST(w, "flames", page->flame_count,
	              rc = rc ? rc : sift_flame_put_data(w, &page->flames[i], err));
	if (!rc && page->flame_count)
		rc = put_hottest(w, page->flames, err);
	put_figures(&data, page->header->health);
	sift_put_char(w, '}');
	return sift_draft_close(&data.draft, err) < 0 ? -1 : rc;
}
