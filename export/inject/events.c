#include "export/inject/events.h"

#include "reader/header/feature.h"

/* perf 6.12 refuses an attr with any later flag, or any later field that is not zero. */
#define KNOWN_FLAGS ((UINT64_C(1) << 38) - 1)
#define BRANCH_ANY (1 << 3)

struct listed_id {
	uint64_t id;
	uint32_t event, position;
};

typedef SIFT_VEC(struct listed_id) id_list;

static int compare_ids(const void *left, const void *right)
{
	const struct listed_id *a = left, *b = right;
	int rc = sift_compare(a->event, b->event);

	rc = rc ? rc : sift_compare(a->position, b->position);
	return rc ? rc : sift_compare(a->id, b->id);
}

/* An event that has no id gets one, where it will need one. */
static bool list_ids(const struct sift_new_events *events, id_list *ids)
{
	const struct sift_header *header = events->header;
	uint64_t fresh = 1;

	sift_map_each(slot, &header->ids) {
		const struct sift_event_id *known = slot->value;
		struct sift_new_event *event = &events->all.at[known->attr->index];

		event->id = event->id ? sift_min(event->id, slot->key) : slot->key;
		if (!sift_vec_push(ids, (struct listed_id){ slot->key, known->attr->index, known->position }))
			return false;
	}
	for (size_t i = 0; i < events->all.len; i++) {
		if (events->all.at[i].id || (!events->adds_ids && i < events->own))
			continue;
		while (sift_map_get(&header->ids, fresh))
			fresh++;
		events->all.at[i].id = fresh++;
		if (!sift_vec_push(ids, (struct listed_id){ events->all.at[i].id, i, 0 }))
			return false;
	}
	sift_vec_sort(ids, compare_ids);
	return true;
}

/* Made events have layouts of their own, and only an IDENTIFIER is in the same place in all. */
static bool needs_ids(const struct sift_new_events *events)
{
	const struct sift_header *header = events->header;

	for (size_t i = 0; i < events->own; i++)
		if (!(header->attrs.at[i]->sample_type & SIFT_SAMPLE_IDENTIFIER) &&
		    events->own < header->attrs.len)
			return true;
	return false;
}

static bool becomes_dummy(const struct sift_new_events *events, const struct sift_attr *attr)
{
	/* The first of a trace's settings is the type of its event. */
	return events->replaces_trace && (events->strips || attr->type == events->header->aux.settings[0]);
}

/* A file has room for one set of formats. */
static const struct sift_tracing *tracing_of(const struct sift_header *header)
{
	return header->tracing.data.len ? &header->tracing : &header->lent;
}

static bool keeps_format(const struct sift_header *header, const struct sift_attr *attr)
{
	const struct sift_tracing *tracing = tracing_of(header);

	return attr->tracepoint && tracing->data.len &&
	       sift_map_get(&tracing->by_id, attr->tracepoint->id) == attr->tracepoint;
}

static struct sift_attr renew(const struct sift_new_events *events, const struct sift_attr *old)
{
	const struct sift_attr *first = events->header->attrs.at[0];
	struct sift_attr attr = *old;

	attr.flags &= KNOWN_FLAGS & ~(uint64_t)SIFT_ATTR_WRITE_BACKWARD;
	attr.aux_action = attr.config4 = 0;
	if (attr.type == SIFT_TYPE_TRACEPOINT && keeps_format(events->header, old))
		attr.config = attr.tracepoint->id;
	else if (attr.type == SIFT_TYPE_TRACEPOINT)
		attr.type = SIFT_TYPE_BARE_TRACEPOINT;
	attr.sample_type |= events->adds_ids ? SIFT_SAMPLE_IDENTIFIER : 0;
	if (old->index >= events->own) {
		attr.sample_type |=
			SIFT_SAMPLE_IDENTIFIER | (attr.type == SIFT_TYPE_SYNTH ? SIFT_SAMPLE_RAW : 0);
		attr.flags |= first->flags & SIFT_ATTR_SAMPLE_ID_ALL;
		attr.read_format = first->read_format;
	} else if (becomes_dummy(events, old)) {
		/* It stays, since the other records end in its fields. */
		attr.type = SIFT_TYPE_SOFTWARE;
		attr.config = SIFT_SOFTWARE_DUMMY;
		attr.name = "dummy";
		attr.added_type = 0;
	}
	if (events->replaces_trace) {
		attr.sample_type = (attr.sample_type | attr.added_type) & ~(uint64_t)SIFT_SAMPLE_AUX;
		attr.aux_sample_size = 0;
	}
	if (attr.sample_type & SIFT_SAMPLE_BRANCH_STACK && !attr.branch_sample_type)
		attr.branch_sample_type = BRANCH_ANY;
	return attr;
}

static int add_events(struct sift_new_events *events, struct sift_preface *preface, const id_list *ids,
                      struct sift_error *err)
{
	size_t next = 0;

	for (size_t i = 0; i < events->all.len; i++) {
		struct sift_attr renewed = renew(events, events->header->attrs.at[i]);
		uint8_t bytes[SIFT_ATTR_MOST_SIZE];
		struct sift_bytes written = { bytes, sizeof bytes };

		sift_attr_write(&renewed, bytes, preface->swap);
		sift_attr_read(&events->all.at[i].attr, sift_cursor_over(written, preface->swap));
		if (sift_preface_add_event(preface, written, renewed.name, err) < 0 ||
		    (renewed.sample_type & SIFT_SAMPLE_BRANCH_STACK && events->replaces_trace &&
		     sift_preface_set(preface, SIFT_FEATURE_BRANCH_STACK, (struct sift_bytes){ 0 }, err) < 0))
			return -1;
		for (; next < ids->len && ids->at[next].event == i; next++)
			if (sift_preface_add_id(preface, ids->at[next].id, err) < 0)
				return -1;
	}
	return 0;
}

static bool is_copied(const struct sift_feature *feature, enum sift_feature_id id)
{
	switch (id) {
	case SIFT_FEATURE_BRANCH_STACK:
	case SIFT_FEATURE_STAT:
		return feature->present;
	case SIFT_FEATURE_TRACING_DATA:
	case SIFT_FEATURE_CMDLINE:
	case SIFT_FEATURE_EVENT_DESC:
	case SIFT_FEATURE_AUXTRACE:
	case SIFT_FEATURE_SAMPLE_TIME:
	case SIFT_FEATURE_DIR_FORMAT:
	case SIFT_FEATURE_COMPRESSED:
		return false;
	default:
		return feature->bytes.len && (feature->value.kind != SIFT_NULL || sift_feature_is_opaque(id));
	}
}

/* It is written anew, since hiperf's is not laid out as perf expects. */
static int add_command_line(const struct sift_header *header, struct sift_preface *preface,
                            struct sift_error *err)
{
	struct sift_value words = sift_header_feature(header, SIFT_FEATURE_CMDLINE);
	struct sift_packer p = { .swap = header->swap };
	int rc;

	if (words.kind != SIFT_LIST)
		return 0;
	sift_pack_u32(&p, words.len);
	for (uint32_t i = 0; i < words.len; i++)
		sift_pack_string(&p, sift_value_text(words.items[i]));
	rc = sift_preface_set_packed(preface, SIFT_FEATURE_CMDLINE, &p, err);
	sift_packer_free(&p);
	return rc;
}

/* perf passes over these in a file, and without them nothing would name the device's code. */
static bool holds_symbols(unsigned id)
{
	return id == SIFT_FEATURE_SIMPLEPERF_FILE || id == SIFT_FEATURE_SIMPLEPERF_FILE2 ||
	       id == SIFT_FEATURE_HIPERF_SYMBOLS;
}

static int add_features(const struct sift_new_events *events, struct sift_preface *preface,
                        struct sift_error *err)
{
	const struct sift_header *header = events->header;
	struct sift_bytes tracing = tracing_of(header)->data;

	for (unsigned id = SIFT_FEATURE_TRACING_DATA; id < SIFT_FEATURE_LIMIT; id++)
		if ((id <= SIFT_FEATURE_PMU_CAPS || holds_symbols(id)) &&
		    is_copied(&header->features[id], id) &&
		    sift_preface_set(preface, id, header->features[id].bytes, err) < 0)
			return -1;
	if (add_command_line(header, preface, err) < 0)
		return -1;
	if (header->aux.present && !events->replaces_trace &&
	    sift_preface_set(preface, SIFT_FEATURE_AUXTRACE, (struct sift_bytes){ 0 }, err) < 0)
		return -1;
	return tracing.len ? sift_preface_set(preface, SIFT_FEATURE_TRACING_DATA, tracing, err) : 0;
}

int sift_new_events_describe(struct sift_new_events *events, struct sift_preface *preface,
                             struct sift_error *err)
{
	id_list ids = { 0 };
	int rc;

	preface->swap = events->header->swap;
	events->adds_ids = needs_ids(events);
	rc = sift_vec_extend(&events->all, events->header->attrs.len) && list_ids(events, &ids)
	             ? add_events(events, preface, &ids, err)
	             : sift_no_memory(err);
	sift_vec_free(&ids);
	return rc < 0 ? -1 : add_features(events, preface, err);
}

uint64_t sift_new_events_id(const struct sift_new_events *events, const struct sift_attr *attr,
                            const uint8_t *id_at)
{
	uint64_t id = id_at ? sift_load_u64(id_at, events->header->swap) : 0;

	return id && sift_map_get(&events->header->ids, id) ? id : events->all.at[attr->index].id;
}
