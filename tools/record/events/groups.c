/* The kernel schedules a group as a whole, so all of its hardware events must belong to one PMU. */
#include "tools/record/events/parse.h"
#include "tools/record/events/pt_terms.h"

#define ANY_PMU UINT64_MAX

/* The type of the PMU whose counters the event needs, with raw standing for the only kind of core. */
static uint64_t counters_of(const struct sift_event_list *list, const struct sift_event_spec *spec)
{
	uint32_t type = spec->wide.attr.type;

	if (spec->pmu && (spec->pmu->is_uncore || (spec->pmu->is_core && sift_pmus_are_hybrid(list))))
		return spec->pmu->type;
	if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW ||
	    (spec->pmu && spec->pmu->is_core))
		return PERF_TYPE_RAW;
	return ANY_PMU;
}

static void join(struct sift_event_spec *leader, struct sift_event_spec *member)
{
	struct sift_event_spec joined = *member, *place = leader + 1 + leader->members++;

	memmove(place + 1, place, (member - place) * sizeof *place);
	joined.is_member = true;
	joined.wide.attr.pinned = joined.wide.attr.exclusive = 0;
	joined.is_uncore |= leader->is_uncore;
	if (!joined.cpus)
		joined.cpus = leader->cpus;
	*place = joined;
}

void sift_form_groups(struct sift_event_list *list, size_t first, const char *name)
{
	struct sift_event_spec *end = list->specs.at + list->specs.len;

	for (struct sift_event_spec *leader = list->specs.at + first; leader < end;
	     leader += 1 + leader->members) {
		uint64_t wanted = counters_of(list, leader);

		leader->group_name = name;
		for (struct sift_event_spec *spec = leader + 1; spec < end; spec++) {
			uint64_t counters = counters_of(list, spec);

			if (wanted == ANY_PMU)
				wanted = counters;
			/* A trace leads the events that sample it, on whichever kind of core. */
			if (counters == wanted || counters == ANY_PMU || sift_event_is_pt(leader))
				join(leader, spec);
		}
	}
}
