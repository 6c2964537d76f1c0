#include "export/formats/perf_data/preface.h"

#include "reader/base/cursor.h"

#define MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" in little-endian order */
#define PIPE_HEADER_SIZE 16
#define SECTION_SIZE 16
/* perf 6.1 takes no larger attr from a file, and no other from a pipe. */
#define USUAL_ATTR_SIZE 128
/* Of a record that has one word after its header. */
#define MOST_IN_RECORD (UINT16_MAX / 8 * 8 - SIFT_RECORD_HEADER_SIZE - 8)
#define EVENT_UPDATE_NAME 2
/* perf takes an empty feature of this number for the end of a pipe's features. */
#define END_OF_FEATURES 32

#define each_feature(id, preface)                               \
	for (size_t(id) = 0; (id) < SIFT_FEATURE_LIMIT; (id)++) \
		if ((preface)->features[id].at)

int sift_preface_add_event(struct sift_preface *preface, struct sift_bytes attr, const char *name,
                           struct sift_error *err)
{
	struct sift_preface_event event = {
		.attr = { sift_arena_copy(&preface->arena, attr.at, attr.len), attr.len },
		.name = sift_arena_text(&preface->arena, sift_text_of(name)),
	};

	return event.attr.at && event.name && sift_vec_push(&preface->events, event) ? 0
	                                                                             : sift_no_memory(err);
}

int sift_preface_add_id(struct sift_preface *preface, uint64_t id, struct sift_error *err)
{
	return sift_vec_push(&preface->events.at[preface->events.len - 1].ids, id) ? 0 : sift_no_memory(err);
}

int sift_preface_set(struct sift_preface *preface, enum sift_feature_id id, struct sift_bytes bytes,
                     struct sift_error *err)
{
	bytes.at = sift_arena_copy(&preface->arena, bytes.len ? bytes.at : (const uint8_t *)"", bytes.len);
	preface->features[id] = bytes;
	return bytes.at ? 0 : sift_no_memory(err);
}

int sift_preface_set_packed(struct sift_preface *preface, enum sift_feature_id id, struct sift_packer *p,
                            struct sift_error *err)
{
	return sift_writer_check(&p->out, err) < 0 ? -1
	                                           : sift_preface_set(preface, id, sift_packer_take(p), err);
}

void sift_preface_free(struct sift_preface *preface)
{
	sift_vec_each(event, &preface->events)
		sift_vec_free(&event->ids);
	sift_vec_free(&preface->events);
	sift_arena_free(&preface->arena);
}

static size_t attr_size(const struct sift_preface *preface)
{
	size_t size = USUAL_ATTR_SIZE;

	sift_vec_each(event, &preface->events)
		for (size_t at = size; at < event->attr.len; at++)
			size = event->attr.at[at] ? at / 8 * 8 + 8 : size;
	return size;
}

static void pack_attr(struct sift_packer *p, const struct sift_preface_event *event, size_t size)
{
	size_t size_at = p->out.len + sizeof(uint32_t);

	sift_pack_fixed(p, event->attr, size);
	sift_pack_settle(p, size_at, size);
}

static void pack_ids(struct sift_packer *p, const struct sift_preface_event *event)
{
	sift_vec_each(id, &event->ids)
		sift_pack_u64(p, *id);
}

int sift_preface_describe_events(struct sift_preface *preface, struct sift_packer *p, struct sift_error *err)
{
	size_t size = attr_size(preface);

	sift_pack_u32(p, preface->events.len);
	sift_pack_u32(p, size);
	sift_vec_each(event, &preface->events) {
		pack_attr(p, event, size);
		sift_pack_u32(p, event->ids.len);
		sift_pack_string(p, sift_text_of(event->name));
		pack_ids(p, event);
	}
	return sift_preface_set_packed(preface, SIFT_FEATURE_EVENT_DESC, p, err);
}

static void pack_feature_record(struct sift_packer *p, uint64_t id, struct sift_bytes bytes)
{
	sift_pack_begin(p, SIFT_RECORD_FEATURE, 0);
	sift_pack_u64(p, id);
	sift_pack_bytes(p, bytes);
	sift_pack_end(p);
}

static void pack_tracing_record(struct sift_packer *p, struct sift_bytes data)
{
	size_t padded = data.len + -data.len % 8;

	sift_pack_begin(p, SIFT_RECORD_TRACING_DATA, 0);
	sift_pack_u32(p, padded);
	sift_pack_end(p);
	sift_pack_fixed(p, data, padded);
}

/* A name travels by itself too, since the description of many events is too large for a record. */
static void pack_name_record(struct sift_packer *p, const struct sift_preface_event *event)
{
	sift_pack_begin(p, SIFT_RECORD_EVENT_UPDATE, 0);
	sift_pack_u64(p, EVENT_UPDATE_NAME);
	sift_pack_u64(p, event->ids.at[0]);
	sift_pack_text(p, (struct sift_text){ event->name, strnlen(event->name, MOST_IN_RECORD / 2) });
	sift_pack_end(p);
}

static bool suits_a_record(const struct sift_preface *preface, size_t id)
{
	return id < SIFT_FEATURE_SIMPLEPERF_FILE && id != SIFT_FEATURE_TRACING_DATA &&
	       id != SIFT_FEATURE_BUILD_ID && id != SIFT_FEATURE_AUXTRACE && id != SIFT_FEATURE_DIR_FORMAT &&
	       preface->features[id].len - 1 < MOST_IN_RECORD;
}

/* The features and names as a pipe has them. */
static void pack_as_records(const struct sift_preface *preface, struct sift_packer *p)
{
	each_feature(id, preface)
		if (suits_a_record(preface, id))
			pack_feature_record(p, id, preface->features[id]);
	pack_feature_record(p, END_OF_FEATURES, (struct sift_bytes){ 0 });
	if (preface->features[SIFT_FEATURE_TRACING_DATA].len)
		pack_tracing_record(p, preface->features[SIFT_FEATURE_TRACING_DATA]);
	sift_vec_each(event, &preface->events)
		if (event->ids.len)
			pack_name_record(p, event);
}

/* The entries of the feature are records, except that perf leaves their type at 0. */
static void pack_build_id_records(struct sift_packer *p, const struct sift_preface *preface)
{
	struct sift_cursor c = sift_cursor_over(preface->features[SIFT_FEATURE_BUILD_ID], preface->swap);

	while (c.left >= SIFT_RECORD_HEADER_SIZE && !c.overrun) {
		struct sift_bytes body;

		sift_take_u32(&c);
		sift_pack_begin(p, SIFT_RECORD_BUILD_ID, sift_take_u16(&c));
		body = sift_take(&c, (uint64_t)sift_take_u16(&c) - SIFT_RECORD_HEADER_SIZE);
		sift_pack_fixed(p, body, sift_min(body.len, MOST_IN_RECORD));
		sift_pack_end(p);
	}
}

int sift_preface_pack_pipe(const struct sift_preface *preface, struct sift_packer *p, struct sift_error *err)
{
	size_t size = attr_size(preface);

	sift_pack_u64(p, MAGIC);
	sift_pack_u64(p, PIPE_HEADER_SIZE);
	sift_vec_each(event, &preface->events) {
		if (size + 8 * event->ids.len > MOST_IN_RECORD)
			return sift_fail(err, SIFT_USAGE,
			                 "%s has %zu counters, which is more than a pipe can describe; "
			                 "write to a file",
			                 event->name, event->ids.len);
		sift_pack_begin(p, SIFT_RECORD_ATTR, 0);
		pack_attr(p, event, size);
		pack_ids(p, event);
		sift_pack_end(p);
	}
	pack_as_records(preface, p);
	pack_build_id_records(p, preface);
	return 0;
}

static void pack_section(struct sift_packer *p, uint64_t offset, uint64_t size)
{
	sift_pack_u64(p, offset);
	sift_pack_u64(p, size);
}

/*
 * The ids, the attrs, and then a spare copy of the features. No section covers that, so perf never sees it;
 * our reader turns to it when the end of the file is missing.
 */
void sift_preface_pack_front(const struct sift_preface *preface, struct sift_packer *p)
{
	uint64_t ids_at = SIFT_FILE_HEADER_SIZE;
	size_t size = attr_size(preface);

	sift_vec_each(event, &preface->events)
		pack_ids(p, event);
	sift_vec_each(event, &preface->events) {
		pack_attr(p, event, size);
		pack_section(p, ids_at, 8 * event->ids.len);
		ids_at += 8 * event->ids.len;
	}
	if (preface->features[SIFT_FEATURE_BUILD_ID].len - 1 < MOST_IN_RECORD)
		pack_feature_record(p, SIFT_FEATURE_BUILD_ID, preface->features[SIFT_FEATURE_BUILD_ID]);
	pack_as_records(preface, p);
}

void sift_preface_pack_header(const struct sift_preface *preface, struct sift_packer *p, uint64_t data_at,
                              uint64_t data_size)
{
	uint64_t entry_size = attr_size(preface) + SECTION_SIZE, attrs_at = SIFT_FILE_HEADER_SIZE;
	uint64_t bitmap[SIFT_FEATURE_LIMIT / 64] = { 0 };

	sift_vec_each(event, &preface->events)
		attrs_at += 8 * event->ids.len;
	/* Even an unfinished file has to say that it belongs to a folder. */
	each_feature(id, preface)
		if (data_size || id == SIFT_FEATURE_DIR_FORMAT)
			bitmap[id / 64] |= UINT64_C(1) << id % 64;
	sift_pack_u64(p, MAGIC);
	sift_pack_u64(p, SIFT_FILE_HEADER_SIZE);
	sift_pack_u64(p, entry_size);
	pack_section(p, attrs_at, entry_size * preface->events.len);
	pack_section(p, data_at, data_size);
	pack_section(p, 0, 0); /* the event types of old */
	for (size_t i = 0; i < SIFT_COUNT(bitmap); i++)
		sift_pack_u64(p, bitmap[i]);
}

void sift_preface_pack_back(const struct sift_preface *preface, struct sift_packer *p, uint64_t offset)
{
	each_feature(id, preface)
		offset += SECTION_SIZE;
	each_feature(id, preface) {
		pack_section(p, offset, preface->features[id].len);
		offset += preface->features[id].len;
	}
	each_feature(id, preface)
		sift_pack_bytes(p, preface->features[id]);
}
