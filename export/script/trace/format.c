/* Runs the steps of a print format on a payload. */
#include "export/formats/plain.h"
#include "export/script/trace/steps.h"
#include "reader/record/describe.h"

static inline uint64_t number_of(const struct sift_step *step, struct sift_bytes payload, bool swap)
{
	return sift_load_uint(payload.at + step->field.offset, step->field.size, swap);
}

/* As libtraceevent does, this extends no field's sign: only the conversion's type has one. */
static inline void put_number(struct sift_writer *w, const struct sift_step *step, uint64_t number)
{
	uint64_t top = (number & step->mask) << step->spare_bits, value = top >> step->spare_bits;

	if (step->op == SIFT_STEP_HEX) {
		sift_put_hex(w, value, step->width, step->pad);
	} else if (step->op == SIFT_STEP_UNSIGNED || (int64_t)top >= 0) {
		sift_put_decimal(w, value, step->width, step->pad);
	} else if (step->pad == ' ') {
		sift_put_signed(w, (int64_t)top >> step->spare_bits, step->width);
	} else {
		sift_put_char(w, '-');
		sift_put_decimal(w, -top >> step->spare_bits, step->width - !!step->width, '0');
	}
}

static inline void put_comm(struct sift_page *page, const uint8_t *at)
{
	static const char owner;
	struct sift_page_key key = { &owner, sift_load_u64(at, false), sift_load_u64(at + 8, false), 0 };

	if (!sift_page_recall(page, key)) {
		sift_page_name(page, &page->draft, sift_text_in((struct sift_bytes){ at, SIFT_COMM_SIZE }));
		sift_page_learn(page, key);
	}
}

/* A conversion that would take the library outside the payload is shown as a question mark. */
static SIFT_APART bool ask_library(struct sift_trace_format *format, const struct sift_step *step,
                                   struct sift_page *page, const struct sift_hit *hit)
{
	struct sift_writer *w = step->op == SIFT_STEP_REMEMBERED ? &page->draft : page->out;
	struct sift_text text;
	int rc = sift_library_print(&format->library, step->library, hit, &text);

	if (rc >= 0)
		sift_page_name(page, w, rc ? text : sift_text_of("?"));
	return rc >= 0;
}

static inline bool put_remembered(struct sift_trace_format *format, const struct sift_step *step,
                                  struct sift_page *page, const struct sift_hit *hit, uint64_t number)
{
	struct sift_page_key key = { step, 0, number, 0 };

	if (sift_page_recall(page, key))
		return true;
	if (!ask_library(format, step, page, hit))
		return false;
	sift_page_learn(page, key);
	return true;
}

static SIFT_COLD int put_unparsed(struct sift_trace_format *format, struct sift_writer *w,
                                  const struct sift_event *event, struct sift_error *err)
{
	struct sift_value fields;

	sift_tree_reset(&format->tree);
	fields = sift_event_trace_fields(event, &format->tree);
	if (format->tree.failed)
		return sift_no_memory(err);
	sift_put_string(w, fields.len ? "[FAILED TO PARSE] " : "[FAILED TO PARSE]");
	if (fields.len)
		sift_put_plain(w, fields);
	return 0;
}

SIFT_HOT_LOOP int sift_trace_format_put(struct sift_trace_format *format, struct sift_page *page,
                                        const struct sift_hit *hit, struct sift_error *err)
{
	struct sift_bytes payload = hit->event->sample.raw;
	struct sift_writer *w = page->out;
	bool swap = format->swap;

	if (payload.len < format->tracepoint->fixed_size)
		return 0;
	if (format->unparsed)
		return put_unparsed(format, w, hit->event, err);
	for (const struct sift_step *step = format->steps.at, *end = step + format->steps.len; step != end;
	     step++) {
		sift_put_chunks(w, step->literal, sift_min(step->literal_len, SIFT_CHUNK));
		switch (step->op) {
		case SIFT_STEP_NOTHING:
			break;
		case SIFT_STEP_SIGNED:
		case SIFT_STEP_UNSIGNED:
		case SIFT_STEP_HEX:
			put_number(w, step, number_of(step, payload, swap));
			break;
		case SIFT_STEP_COMM:
			put_comm(page, payload.at + step->field.offset);
			break;
		case SIFT_STEP_TEXT:
			sift_page_name(page, w, sift_text_in(sift_field_bytes(&step->field, payload, swap)));
			break;
		case SIFT_STEP_REMEMBERED:
			if (!put_remembered(format, step, page, hit, number_of(step, payload, swap)))
				return sift_no_memory(err);
			break;
		case SIFT_STEP_LIBRARY:
			if (!ask_library(format, step, page, hit))
				return sift_no_memory(err);
			break;
		}
	}
	return 0;
}
