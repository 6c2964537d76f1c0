/* Runs the steps of a print format on a payload. */
#include "export/formats/digits.h"
#include "export/formats/plain.h"
#include "export/script/trace/steps.h"
#include "reader/record/describe.h"

static inline uint64_t number_of(const struct sift_step *step, struct sift_bytes payload, bool swap)
{
	return sift_load_uint(payload.at + step->field.offset, step->field.size, swap);
}

/* As libtraceevent does, this extends no field's sign: only the conversion's type has one. */
static void put_number(struct sift_writer *w, const struct sift_step *step, uint64_t number)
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

/* For the steps whose text is remembered. All arrays of a name's size share theirs. */
static inline struct sift_page_key key_of(const struct sift_step *step, struct sift_bytes payload, bool swap)
{
	static const char any_comm;
	const uint8_t *at = payload.at + step->field.offset;

	if (step->op == SIFT_STEP_COMM)
		return (struct sift_page_key){ &any_comm, sift_load_u64(at, false),
			                       sift_load_u64(at + 8, false), 0 };
	return (struct sift_page_key){ step, 0, number_of(step, payload, swap), 0 };
}

/* Any conversion, the long way. False when out of memory. */
static bool put_conversion(struct sift_trace_format *format, const struct sift_step *step,
                           struct sift_page *page, const struct sift_hit *hit)
{
	struct sift_bytes payload = hit->event->sample.raw;
	bool remembered = step->op == SIFT_STEP_COMM || step->op == SIFT_STEP_REMEMBERED;
	/* This stays if the conversion would take the library outside the payload. */
	struct sift_text text = sift_text_of("?");

	if (step->op == SIFT_STEP_COMM || step->op == SIFT_STEP_TEXT) {
		text = sift_text_in(sift_field_bytes(&step->field, payload, format->swap));
	} else if (!step->library) {
		put_number(page->out, step, number_of(step, payload, format->swap));
		return true;
	} else if (sift_library_print(&format->library, step->library, hit, &text) < 0) {
		return false;
	}
	sift_page_name(page, remembered ? &page->draft : page->out, text);
	if (remembered)
		sift_page_learn(page, key_of(step, payload, format->swap));
	return true;
}

/* The commonest conversions, written at @at. Returns their end, or NULL for any other. */
static inline char *write_conversion(const struct sift_step *step, const struct sift_page *page,
                                     struct sift_bytes payload, bool swap, char *at)
{
	if (step->quick_below) {
		uint64_t number = number_of(step, payload, swap);

		return number < step->quick_below ? sift_write_decimal(at, number, step->width + !step->width)
		                                  : NULL;
	}
	if (step->op == SIFT_STEP_COMM || step->op == SIFT_STEP_REMEMBERED)
		return sift_page_copy(page, key_of(step, payload, swap), at);
	return step->op == SIFT_STEP_NOTHING ? at : NULL;
}

static SIFT_INLINE bool put_steps(struct sift_trace_format *format, struct sift_page *page,
                                  const struct sift_hit *hit, bool swap)
{
	struct sift_bytes payload = hit->event->sample.raw;
	struct sift_writer *w = page->out;
	const struct sift_step *step = format->steps.at;

	for (size_t left = format->steps.len; left; left--, step++) {
		char *at = sift_writer_room(w), *end;

		memcpy(at, step->literal, sizeof step->literal);
		at += step->literal_len;
		end = write_conversion(step, page, payload, swap, at);
		sift_writer_done(w, end ? end : at);
		if (sift_unlikely(!end) && !put_conversion(format, step, page, hit))
			return false;
	}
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

int sift_trace_format_put(struct sift_trace_format *format, struct sift_page *page,
                          const struct sift_hit *hit, struct sift_error *err)
{
	if (hit->event->sample.raw.len < format->tracepoint->fixed_size)
		return 0;
	if (format->unparsed)
		return put_unparsed(format, page->out, hit->event, err);
	return (format->swap ? put_steps(format, page, hit, true) : put_steps(format, page, hit, false))
	               ? 0
	               : sift_no_memory(err);
}
