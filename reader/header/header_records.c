#include "reader/header/header_records.h"

#include <inttypes.h>

#include "reader/base/limits.h"

#define EVENT_UPDATE_NAME 2

struct sift_cursor sift_take_attr(struct sift_cursor *body)
{
	struct sift_cursor peek = *body;
	uint32_t size;

	sift_take_u32(&peek);
	size = sift_take_u32(&peek);
	return sift_take_cursor(body, sift_max(size, SIFT_ATTR_MIN_SIZE));
}

static int add_attr(struct sift_header *header, struct sift_cursor body, uint64_t offset,
                    struct sift_error *err)
{
	struct sift_cursor attr = sift_take_attr(&body);

	if (attr.overrun)
		return sift_header_flaw(
			header, err, offset,
			"the event described at offset %" PRIu64 " is damaged, and was left out", offset);
	return sift_header_add_attr(header, attr, body, err);
}

int sift_header_add_event_type(struct sift_header *header, struct sift_cursor entry, struct sift_error *err)
{
	uint64_t config = sift_take_u64(&entry);
	struct sift_text name = sift_take_text(&entry, entry.left);

	sift_vec_each(attr, &header->attrs)
		if ((*attr)->type == SIFT_TYPE_TRACEPOINT && (*attr)->config == config && !(*attr)->named &&
		    name.len)
			return sift_header_name_attr(header, *attr, name, err);
	return 0;
}

static int update_event(struct sift_header *header, struct sift_cursor body, struct sift_error *err)
{
	uint64_t what = sift_take_u64(&body);
	const struct sift_event_id *id = sift_map_get(&header->ids, sift_take_u64(&body));
	struct sift_text name = sift_take_text(&body, body.left);

	if (what != EVENT_UPDATE_NAME || !id || !name.len)
		return 0;
	return sift_header_name_attr(header, header->attrs.at[id->attr->index], name, err);
}

static int add_feature(struct sift_header *header, struct sift_cursor body, uint64_t offset,
                       struct sift_error *err)
{
	uint64_t id = sift_take_u64(&body);
	const uint8_t *copy;

	/* perf ends its features with an empty one, numbered one past the last that it knows. */
	if (!body.left)
		return 0;
	copy = sift_arena_copy(&header->tree.arena, body.at, body.left);
	if (!copy)
		return sift_no_memory(err);
	return sift_header_add_feature(header, id, (struct sift_bytes){ copy, body.left }, offset, err);
}

static int add_simpleperf_ids(struct sift_header *header, struct sift_cursor body, struct sift_error *err)
{
	for (uint64_t count = sift_take_u64(&body); count && body.left >= 16; count--) {
		uint64_t index = sift_take_u64(&body), id = sift_take_u64(&body);

		if (index < header->attrs.len &&
		    sift_header_add_id(header, header->attrs.at[index], id, 0, err) < 0)
			return -1;
	}
	return 0;
}

/* perf sends tracing data after the record. simpleperf has it inside, behind its size. */
static int add_tracing(struct sift_header *header, const struct sift_frame *record, uint64_t offset,
                       struct sift_error *err)
{
	struct sift_cursor body = sift_frame_body(record, header->swap);
	struct sift_bytes inside = sift_take(&body, sift_take_u32(&body));

	return sift_header_add_tracing(header, record->payload_size ? sift_frame_payload(record) : inside,
	                               offset, err);
}

static int add_symbols(struct sift_header *header, const struct sift_frame *record, uint64_t offset,
                       struct sift_error *err)
{
	struct sift_cursor body = sift_frame_body(record, header->swap);

	sift_embedded_add_record(&header->embedded, record->type, &body);
	if (header->embedded.failed)
		return sift_no_memory(err);
	if (!body.overrun || header->embedded.has_bad_record)
		return 0;
	header->embedded.has_bad_record = true;
	return sift_header_flaw(header, err, offset,
	                        "the symbols at offset %" PRIu64 " are damaged, and were left out", offset);
}

static int add_piece(struct sift_header *header, struct sift_cursor piece, struct sift_error *err)
{
	if (header->pieces.len > SIFT_MAX_FEATURE_MIB * SIFT_MIB)
		return 0;
	return sift_vec_append(&header->pieces, piece.at, piece.left) ? 0 : sift_no_memory(err);
}

/* simpleperf splits a record that is over 64 KiB. Two kinds of those concern the header. */
static int join_pieces(struct sift_header *header, uint64_t offset, struct sift_error *err)
{
	struct sift_bytes bytes = { header->pieces.at, header->pieces.len };
	struct sift_frame record;

	header->pieces.len = 0;
	if (sift_frame_read(bytes, header->swap, &record) != SIFT_FRAME_WHOLE)
		return 0;
	if (record.type == SIFT_RECORD_SIMPLEPERF_KERNEL_SYMBOL)
		return add_symbols(header, &record, offset, err);
	return record.type == SIFT_RECORD_SIMPLEPERF_TRACING_DATA ? add_tracing(header, &record, offset, err)
	                                                          : 0;
}

int sift_header_add_record(struct sift_header *header, const struct sift_frame *record, uint64_t offset,
                           struct sift_error *err)
{
	struct sift_cursor body = sift_frame_body(record, header->swap);

	switch (record->type) {
	case SIFT_RECORD_ATTR:
		return add_attr(header, body, offset, err);
	case SIFT_RECORD_EVENT_TYPE:
		return sift_header_add_event_type(header, body, err);
	case SIFT_RECORD_EVENT_UPDATE:
		return update_event(header, body, err);
	case SIFT_RECORD_FEATURE:
		return add_feature(header, body, offset, err);
	case SIFT_RECORD_TRACING_DATA:
	case SIFT_RECORD_SIMPLEPERF_TRACING_DATA:
		return add_tracing(header, record, offset, err);
	case SIFT_RECORD_SIMPLEPERF_EVENT_ID:
		return add_simpleperf_ids(header, body, err);
	case SIFT_RECORD_SIMPLEPERF_KERNEL_SYMBOL:
	case SIFT_RECORD_SIMPLEPERF_DSO:
	case SIFT_RECORD_SIMPLEPERF_SYMBOL:
		return add_symbols(header, record, offset, err);
	case SIFT_RECORD_SIMPLEPERF_SPLIT:
		return add_piece(header, body, err);
	case SIFT_RECORD_SIMPLEPERF_SPLIT_END:
		return join_pieces(header, offset, err);
	default:
		return 0;
	}
}
