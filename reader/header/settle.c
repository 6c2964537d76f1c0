/* Finds each event's name and tracepoint format among the several places that recorders keep them. */
#include "reader/header/header.h"

#define OFF_CPU "offcpu-time"

static int name_from_descriptions(struct sift_header *header, struct sift_error *err)
{
	struct sift_value events =
		sift_member(sift_header_feature(header, SIFT_FEATURE_EVENT_DESC), "events");

	for (uint32_t i = 0; i < events.len; i++) {
		struct sift_value ids = sift_member(events.items[i], "ids");
		struct sift_value name = sift_member(events.items[i], "name");
		const struct sift_event_id *id = ids.len ? sift_map_get(&header->ids, ids.items[0].u) : NULL;
		size_t index = id ? id->attr->index : i;

		if (index < header->attrs.len && !header->attrs.at[index]->named && name.len &&
		    sift_header_name_attr(header, header->attrs.at[index], sift_value_text(name), err) < 0)
			return -1;
	}
	return 0;
}

/* simpleperf has a line of "name,type,config" for each event. */
static int name_from_simpleperf(struct sift_header *header, struct sift_error *err)
{
	struct sift_value info = sift_header_feature(header, SIFT_FEATURE_SIMPLEPERF_META_INFO);
	struct sift_text lines = sift_value_text(sift_member(info, "event_type_info"));

	for (size_t budget = header->attrs.len; lines.len && budget; budget--) {
		struct sift_text line = sift_text_split(&lines, '\n');
		struct sift_text name = sift_text_split(&line, ',');
		uint64_t type, config;

		if (!sift_text_number(&line, 10, &type) || !sift_text_skip(&line, ",") ||
		    !sift_text_number(&line, 10, &config))
			continue;
		/* For a PMU's event it lists a config of 0, without the terms that were added to it. */
		sift_vec_each(attr, &header->attrs)
			if (!(*attr)->named && (*attr)->type == type &&
			    ((*attr)->config == config || type > SIFT_TYPE_BREAKPOINT) &&
			    sift_header_name_attr(header, *attr, name, err) < 0)
				return -1;
	}
	return 0;
}

/* A rewritten file has a name even for a tracepoint that had none, but that tells only its id. */
static bool has_own_name(const struct sift_attr *attr)
{
	return attr->named && !sift_starts_with(attr->name, "tracepoint-");
}

/* Ids differ between kernels, and between boots for modules, so a lent format goes by name, if any. */
static const struct sift_tracepoint *borrow_format(const struct sift_tracing *lent,
                                                   const struct sift_attr *attr)
{
	if (!has_own_name(attr))
		return sift_map_get(&lent->by_id, attr->config);
	sift_vec_each(tp, &lent->tracepoints) {
		struct sift_text name = sift_text_of(attr->name);

		if (sift_text_is(sift_text_split(&name, ':'), (*tp)->system) &&
		    sift_text_is(sift_text_split(&name, ':'), (*tp)->name))
			return *tp;
	}
	return NULL;
}

struct sift_text sift_header_pmu_name(const struct sift_header *header, uint64_t type)
{
	struct sift_value pmus = sift_header_feature(header, SIFT_FEATURE_PMU_MAPPINGS);

	for (uint32_t i = 0; i < pmus.len; i++)
		if (sift_member(pmus.items[i], "type").u == type)
			return sift_value_text(sift_member(pmus.items[i], "name"));
	return sift_text_of("");
}

struct sift_event_group sift_header_group(const struct sift_header *header, size_t event)
{
	struct sift_value groups = sift_header_feature(header, SIFT_FEATURE_GROUP_DESC);

	for (uint32_t i = 0; groups.kind == SIFT_LIST && i < groups.len; i++) {
		uint64_t leader = sift_member(groups.items[i], "leader").u;
		uint64_t end = leader + sift_member(groups.items[i], "members").u;

		if (event >= leader && event < end)
			return (struct sift_event_group){ leader, sift_min(end, header->attrs.len) };
	}
	return (struct sift_event_group){ event, event + 1 };
}

static bool group_counts_at_branches(const struct sift_header *header, const struct sift_attr *attr)
{
	struct sift_event_group group = sift_header_group(header, attr->index);

	for (size_t i = group.leader; i < group.end; i++)
		if (header->attrs.at[i]->branch_sample_type & SIFT_BRANCH_COUNTERS)
			return true;
	return false;
}

static void set_plain_type(const struct sift_header *header, struct sift_attr *attr)
{
	const uint64_t plain = ((2 * SIFT_SAMPLE_RAW - 1) & ~SIFT_SAMPLE_READ) | SIFT_SAMPLE_IDENTIFIER;
	bool is_plain = !(attr->sample_type & ~plain) && attr->in_sample.tid && !header->swap &&
	                !attr->is_off_cpu && !header->stack_table.nodes.len &&
	                !(attr->tracepoint && attr->format_is_lent);

	attr->plain_type = is_plain ? attr->sample_type : UINT64_MAX;
	attr->least_size = attr->in_sample.size + (attr->sample_type & SIFT_SAMPLE_CALLCHAIN ? 8 : 0) +
	                   (attr->sample_type & SIFT_SAMPLE_RAW ? 4 : 0);
	attr->least_raw =
		attr->tracepoint && attr->sample_type & SIFT_SAMPLE_RAW ? attr->tracepoint->fixed_size : 0;
}

static int settle_attr(struct sift_header *header, struct sift_attr *attr, struct sift_error *err)
{
	struct sift_arena *arena = &header->tree.arena;

	/* A format never changes once it is set, since analyses keep offsets from it. */
	if (attr->type == SIFT_TYPE_TRACEPOINT && !attr->tracepoint) {
		const struct sift_tracepoint *tp = sift_map_get(&header->tracing.by_id, attr->config);

		attr->format_is_lent = !tp;
		attr->tracepoint = tp = tp ? tp : borrow_format(&header->lent, attr);
		if (tp && !has_own_name(attr)) {
			attr->name = sift_arena_printf(arena, "%s:%s", tp->system, tp->name);
			return attr->name ? 0 : sift_no_memory(err);
		}
	}
	if (!attr->name)
		attr->name = sift_attr_generic_name(attr, sift_header_pmu_name(header, attr->type), arena);
	return attr->name ? 0 : sift_no_memory(err);
}

int sift_header_settle(struct sift_header *header, struct sift_error *err)
{
	if (header->stale) {
		if (name_from_descriptions(header, err) < 0 || name_from_simpleperf(header, err) < 0)
			return -1;
		header->stale = false;
		header->settled = 0;
	}
	for (; header->settled < header->attrs.len; header->settled++) {
		struct sift_attr *attr = header->attrs.at[header->settled];

		if (settle_attr(header, attr, err) < 0)
			return -1;
		attr->is_off_cpu = attr->type == SIFT_TYPE_SOFTWARE && sift_starts_with(attr->name, OFF_CPU);
		attr->has_branch_counters = attr->sample_type & SIFT_SAMPLE_BRANCH_STACK &&
		                            group_counts_at_branches(header, attr);
		set_plain_type(header, attr);
	}
	return 0;
}
