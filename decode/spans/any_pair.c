#include "decode/spans/any_pair.h"

#include <inttypes.h>

#include "decode/spans/tables.h"

enum {
	KEY
};

/* clang-format off */
#define NONE()

const struct sift_table sift_any_pair_tables[] = SIFT_SPAN_TABLES_OF(
	"spans", "span_sums", "a span",
	SIFT_COLUMN("name", TEXT, "the begin event", .title = "Name"),
	SIFT_COLUMN("key", TEXT, "the value of the field that --key names; in sums, only with --by key", .title = "Key"),
	NONE, NONE);
/* clang-format on */

struct side {
	const struct sift_attr *attr;
	const struct sift_field *key; /* or NULL */
};

struct any_pair {
	struct sift_spans spans;
	struct side begin, end;
	bool shows_keys;
};

static int find_key(struct side *side, const char *name, const struct sift_header *header,
                    struct sift_error *err)
{
	const struct sift_tracepoint *tp =
		side->attr->sample_type & SIFT_SAMPLE_RAW ? side->attr->tracepoint : NULL;

	if (!tp)
		return sift_fail(err, SIFT_WRONG_INPUT, "the %s events in %s have no fields for --key",
		                 side->attr->name, header->name);
	for (side->key = tp->fields; side->key < tp->fields + tp->field_count; side->key++)
		if (!strcmp(side->key->name, name) && side->key->shape <= SIFT_FIELD_TEXT)
			return 0;
	sift_error_set(err, SIFT_WRONG_INPUT, "%s has no field '%s' with a number or text; it has",
	               side->attr->name, name);
	for (const struct sift_field *field = tp->fields; field < tp->fields + tp->field_count; field++)
		sift_error_append(err, "%s %s", field == tp->fields ? "" : ",", field->name);
	return -1;
}

/* The system may be left out of a tracepoint's name. */
static const struct sift_attr *find_event(const struct sift_header *header, const char *name)
{
	const struct sift_attr *found = sift_header_find_event(header, name);

	sift_vec_each(attr, &header->attrs)
		if (!found && (*attr)->tracepoint && !strcmp((*attr)->tracepoint->name, name))
			found = *attr;
	return found;
}

static int find_side(struct side *side, const char *name, const char *key, const struct sift_header *header,
                     struct sift_error *err)
{
	const uint64_t needed = SIFT_SAMPLE_TIME | SIFT_SAMPLE_TID;

	if (!(side->attr = find_event(header, name))) {
		sift_error_set(err, SIFT_WRONG_INPUT, "no %s events in %s (it holds ", name, header->name);
		sift_header_list_events(header, err);
		sift_error_append(err, "); record with `perfsift record -e %s`, and the other event too",
		                  name);
		return -1;
	}
	if ((side->attr->sample_type & needed) != needed)
		return sift_fail(err, SIFT_WRONG_INPUT,
		                 "the %s events in %s were recorded without their time or task", name,
		                 header->name);
	return sift_require_every_hit(side->attr, header, err) < 0 ? -1
	       : key                                               ? find_key(side, key, header, err)
	                                                           : 0;
}

/* Sets the lane of the event's key, and its text if that is wanted. */
static int read_key(struct any_pair *pair, const struct sift_field *field, const struct sift_event *event,
                    struct sift_lane *lane, const char **text)
{
	struct sift_spans *spans = &pair->spans;

	if (field->shape == SIFT_FIELD_TEXT) {
		if (!(*text = sift_intern_text(
			      &spans->texts,
			      sift_text_in(sift_field_bytes(field, event->sample.raw, event->swap)))))
			return sift_no_memory(spans->pairing.pass->err);
		*lane = (struct sift_lane){ SIFT_LANE_KEY, sift_interned_id(*text) };
		return 0;
	}
	*lane = (struct sift_lane){ SIFT_LANE_KEY, sift_field_int(field, event->sample.raw, event->swap) };
	if (!pair->shows_keys)
		return 0;
	if (field->shape == SIFT_FIELD_POINTER)
		*text = sift_spans_text(spans, "%#" PRIx64, lane->key);
	else
		*text = field->is_signed ? sift_spans_text(spans, "%" PRId64, (int64_t)lane->key)
		                         : sift_spans_text(spans, "%" PRIu64, lane->key);
	return *text ? 0 : -1;
}

static int take_event(void *state, struct sift_pass *pass SIFT_UNUSED, const struct sift_event *event)
{
	struct any_pair *pair = state;
	struct sift_pairing *pairing = &pair->spans.pairing;
	bool begins = event->attr == pair->begin.attr;
	const struct side *side = begins ? &pair->begin : &pair->end;
	struct sift_open_span *open;
	const struct sift_task *task;
	const char *key = NULL;
	struct sift_lane lane;

	if (event->frame.type != SIFT_RECORD_SAMPLE)
		return sift_pairing_take_record(pairing, event);
	if (event->attr != side->attr)
		return 0;
	if (!(task = sift_pairing_task(pairing)))
		return -1;
	lane = sift_lane_of(task, event);
	/* A key is of one thing at a time. */
	if (side->key && (read_key(pair, side->key, event, &lane, &key) < 0 ||
	                  (begins && sift_pairing_abandon(pairing, lane, NULL) < 0)))
		return -1;
	if (!(open = (begins ? sift_pairing_begin : sift_pairing_end)(pairing, lane, 0, task)))
		return -1;
	open->span.name = pair->begin.attr->name;
	open->span.labels[KEY] = key;
	return begins ? 0 : sift_pairing_emit(pairing, open);
}

static int start(void *state, struct sift_pass *pass, const void *options)
{
	const struct sift_span_options *given = options;
	const struct sift_any_pair *names = given->own;
	struct any_pair *pair = state;

	if (find_side(&pair->begin, names->begin, names->begin_key, pass->header, pass->err) < 0 ||
	    find_side(&pair->end, names->end, names->end_key, pass->header, pass->err) < 0)
		return -1;
	if (pair->begin.attr == pair->end.attr)
		return sift_fail(pass->err, SIFT_USAGE, "--begin and --end name the same event, %s",
		                 pair->begin.attr->name);
	if (pair->begin.key &&
	    (pair->begin.key->shape == SIFT_FIELD_TEXT) != (pair->end.key->shape == SIFT_FIELD_TEXT))
		return sift_fail(pass->err, SIFT_USAGE,
		                 "--key names text in one event and a number in the other");
	pair->shows_keys = given->listed || given->keys & SIFT_BY_LABEL(KEY);
	return sift_spans_start(&pair->spans, pass, &sift_any_pair_family, NULL, pair->begin.attr, options);
}

static const struct sift_analysis analysis = {
	.size = sizeof(struct any_pair),
	SIFT_NEEDS(&sift_code_analysis),
	.is_restartable = true,
	.start = start,
	.take_event = take_event,
	.finish = sift_spans_finish,
	.review = sift_spans_review,
	.free = sift_spans_free,
};

const struct sift_span_family sift_any_pair_family = {
	.analysis = &analysis,
	.noun = "span",
	.tables = sift_any_pair_tables,
	.labels = 1,
};
