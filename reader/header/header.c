#include "reader/header/header.h"

#include <inttypes.h>

#include "reader/base/limits.h"
#include "reader/header/feature.h"

/* Keeps what all attrs agree on. Ids can be used only if they are in the same place in every event. */
static void share_layout(struct sift_header *header, const struct sift_attr *attr)
{
	const struct sift_attr *first = header->attrs.at[0];
	const struct sift_stamp_layout *layout = &attr->in_sample;

	if (attr == first) {
		header->shared =
			layout->time ? (struct sift_shared_layout){ layout->size, layout->time, layout->cpu }
				     : SIFT_NOTHING_SHARED;
		return;
	}
	if (attr->index == 1) {
		header->sample_id_at = first->in_sample.id;
		header->trailer_id_at = first->in_trailer.id;
	}
	if (layout->id != header->sample_id_at)
		header->sample_id_at = 0;
	if (attr->in_trailer.id != header->trailer_id_at)
		header->trailer_id_at = 0;
	if (layout->time != first->in_sample.time || layout->cpu != first->in_sample.cpu)
		header->shared = SIFT_NOTHING_SHARED;
}

int sift_header_add_id(struct sift_header *header, const struct sift_attr *attr, uint64_t id,
                       uint32_t position, struct sift_error *err)
{
	struct sift_event_id *entry = sift_arena_new(&header->tree.arena, *entry);

	if (!entry || !sift_map_put(&header->ids, id, entry))
		return sift_no_memory(err);
	*entry = (struct sift_event_id){ attr, id, position, -1 };
	header->by_low_bits[id % SIFT_COUNT(header->by_low_bits)] = entry;
	header->attrs.at[attr->index]->counters++;
	return 0;
}

int sift_header_add_attr(struct sift_header *header, struct sift_cursor bytes, struct sift_cursor ids,
                         struct sift_error *err)
{
	struct sift_attr *attr;

	if (header->attrs.len == SIFT_MAX_EVENTS)
		return sift_fail(err, SIFT_BAD_INPUT, "%s has more than %d events, which is the limit",
		                 header->name, SIFT_MAX_EVENTS);
	attr = sift_arena_new(&header->tree.arena, *attr);
	if (!attr || !sift_vec_push(&header->attrs, attr))
		return sift_no_memory(err);
	sift_attr_read(attr, bytes);
	attr->index = header->attrs.len - 1;
	if (attr->flags & SIFT_ATTR_WRITE_BACKWARD)
		header->has_backward_events = true;
	share_layout(header, attr);
	for (uint32_t position = 0; ids.left >= 8; position++)
		if (sift_header_add_id(header, attr, sift_take_u64(&ids), position, err) < 0)
			return -1;
	return 0;
}

int sift_header_add_tracing(struct sift_header *header, struct sift_bytes data, uint64_t offset,
                            struct sift_error *err)
{
	int sound = sift_tracing_read(&header->tracing, data);

	header->stale = true;
	if (sound)
		return sound < 0 ? sift_no_memory(err) : 0;
	return sift_header_flaw(header, err, offset,
	                        "the tracing data at offset %" PRIu64
	                        " is damaged, so some tracepoints cannot be decoded",
	                        offset);
}

/* Reads an opaque feature if it holds symbols or stacks. */
static int add_tables(struct sift_header *header, uint64_t id, struct sift_cursor c, uint64_t offset,
                      struct sift_error *err)
{
	if (id == SIFT_FEATURE_HIPERF_STACKS) {
		header->stale = true;
		if (!sift_stack_table_read(&header->stack_table, &c))
			return sift_no_memory(err);
	}
	sift_embedded_add_feature(&header->embedded, id, &c);
	if (header->embedded.failed)
		return sift_no_memory(err);
	if (!c.overrun)
		return 0;
	return sift_header_flaw(header, err, offset,
	                        "the %s feature at offset %" PRIu64 " is damaged, so only its start was read",
	                        sift_feature_name(id), offset);
}

int sift_header_add_feature(struct sift_header *header, uint64_t id, struct sift_bytes bytes, uint64_t offset,
                            struct sift_error *err)
{
	struct sift_cursor c = sift_cursor_over(bytes, header->swap);
	uint64_t cpus = sift_member(sift_header_feature(header, SIFT_FEATURE_NRCPUS), "available").u;
	struct sift_value value;

	if (id < SIFT_FEATURE_LIMIT)
		header->features[id] = (struct sift_feature){ .present = true, .bytes = bytes };
	if (!sift_feature_name(id)) {
		header->health->unknown_features++;
		return 0;
	}
	/* perf leaves a feature empty when it has nothing to say. */
	if (!bytes.len)
		return 0;
	if (id == SIFT_FEATURE_TRACING_DATA)
		return sift_header_add_tracing(header, bytes, offset, err);
	if (sift_feature_is_opaque(id))
		return add_tables(header, id, c, offset, err);
	if (bytes.len > SIFT_MAX_FEATURE_MIB * SIFT_MIB)
		return sift_header_flaw(header, err, offset,
		                        "the %s feature is larger than the limit of %d MiB, and was left out",
		                        sift_feature_name(id), SIFT_MAX_FEATURE_MIB);

	value = sift_feature_read(id, &c, cpus, &header->tree);
	if (header->tree.failed)
		return sift_no_memory(err);
	if (c.overrun)
		return sift_header_flaw(header, err, offset,
		                        "the %s feature at offset %" PRIu64 " is damaged, and was left out",
		                        sift_feature_name(id), offset);
	header->features[id].value = value;
	if (id == SIFT_FEATURE_EVENT_DESC || id == SIFT_FEATURE_SIMPLEPERF_META_INFO)
		header->stale = true;
	return 0;
}

int sift_header_name_attr(struct sift_header *header, struct sift_attr *attr, struct sift_text name,
                          struct sift_error *err)
{
	const char *copy = sift_arena_text(&header->tree.arena, name);

	if (!copy)
		return sift_no_memory(err);
	attr->name = copy;
	attr->named = true;
	header->settled = sift_min(header->settled, attr->index);
	return 0;
}

void sift_header_free(struct sift_header *header)
{
	sift_aux_data_free(&header->aux);
	sift_embedded_free(&header->embedded);
	sift_map_free(&header->stack_table.nodes);
	sift_vec_free(&header->attrs);
	sift_vec_free(&header->pieces);
	sift_map_free(&header->ids);
	sift_map_free(&header->first_cgroups);
	sift_tracing_free(&header->tracing);
	sift_tracing_free(&header->lent);
	sift_tree_free(&header->tree);
}

bool sift_header_clock_offset(const struct sift_header *header, int64_t *offset_ns)
{
	struct sift_value clock = sift_header_feature(header, SIFT_FEATURE_CLOCK_DATA);

	*offset_ns = sift_member(clock, "wall_clock_ns").u - sift_member(clock, "time_ns").u;
	return clock.kind != SIFT_NULL;
}

const struct sift_attr *sift_header_find_event(const struct sift_header *header, const char *name)
{
	sift_vec_each(attr, &header->attrs) {
		struct sift_text rest = sift_text_of((*attr)->name);

		if (sift_text_skip(&rest, name) && (!rest.len || *rest.at == ':' || *rest.at == '/'))
			return *attr;
	}
	return NULL;
}

void sift_header_list_events(const struct sift_header *header, struct sift_error *err)
{
	size_t shown = sift_min(header->attrs.len, 6);

	if (!shown)
		sift_error_append(err, "no events");
	for (size_t i = 0; i < shown; i++)
		sift_error_append(err, "%s%.80s", i ? ", " : "", header->attrs.at[i]->name);
	if (shown < header->attrs.len)
		sift_error_append(err, " and %zu more", header->attrs.len - shown);
}

static uint64_t capability_in(struct sift_value caps, const char *name)
{
	uint64_t number = 0;

	for (uint32_t i = 0; caps.kind == SIFT_LIST && i < caps.len; i++) {
		struct sift_text value = sift_value_text(sift_member(caps.items[i], "value"));

		if (sift_text_is(sift_value_text(sift_member(caps.items[i], "name")), name))
			sift_text_number(&value, 10, &number);
	}
	return number;
}

/* A hybrid processor has no PMU called cpu, and lists the capabilities of each kind of core. */
uint64_t sift_header_capability(const struct sift_header *header, const char *name)
{
	struct sift_value pmus = sift_header_feature(header, SIFT_FEATURE_PMU_CAPS);
	uint64_t number = capability_in(sift_header_feature(header, SIFT_FEATURE_CPU_PMU_CAPS), name);

	for (uint32_t i = 0; !number && pmus.kind == SIFT_LIST && i < pmus.len; i++)
		number = capability_in(sift_member(pmus.items[i], "caps"), name);
	return number;
}
