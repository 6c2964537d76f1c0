/* Finds what the name of an event stands for. */
#include <linux/hw_breakpoint.h>

#include "reader/base/nearest.h"
#include "reader/header/generic.h"
#include "tools/record/events/parse.h"
#include "tools/record/events/pt_terms.h"
#include "tools/record/events/tracepoints.h"

#define PMU_TYPE_SHIFT 32

static struct sift_event_spec new_spec(const struct sift_phrase *phrase, struct sift_pmu *pmu, uint32_t type,
                                       uint64_t config)
{
	struct sift_event_spec spec = {
		.wide.words = { 0 }, .name = phrase->default_name, .pmu = pmu, .scale = 1
	};

	spec.wide.attr.size = PERF_ATTR_SIZE_VER7;
	spec.wide.attr.type = type;
	spec.wide.attr.config = config;
	/* Most PMUs outside the core cannot tell guests from the host, and refuse to be asked. */
	spec.wide.attr.exclude_guest = !pmu || pmu->is_core;
	if (pmu) {
		spec.cpus = pmu->cpus;
		spec.is_uncore = pmu->is_uncore;
	}
	return spec;
}

void sift_spec_set_generic(const struct sift_event_list *list, struct sift_event_spec *spec, uint32_t type,
                           uint64_t config)
{
	spec->wide.attr.type = type;
	spec->wide.attr.config = config;
	if (sift_pmus_are_hybrid(list))
		spec->wide.attr.config |= (uint64_t)spec->pmu->type << PMU_TYPE_SHIFT;
}

static int add(struct sift_parser *p, const struct sift_phrase *phrase, struct sift_event_spec *spec,
               struct sift_text alias)
{
	if (sift_event_is_pt(spec))
		sift_pt_set_defaults(spec);
	if (sift_apply_terms(p, spec, alias, phrase->terms) < 0 ||
	    (sift_event_is_pt(spec) && sift_pt_check_caps(p, spec, phrase) < 0))
		return -1;
	return sift_vec_push(&p->list->specs, *spec) ? 0 : sift_no_memory(p->err);
}

/* Where there are several kinds of core, "cycles:u" becomes "cpu_atom/cycles/u" and so on. */
static int add_for_pmu(struct sift_parser *p, const struct sift_phrase *phrase, struct sift_event_spec *spec,
                       struct sift_text alias)
{
	if (spec->pmu->is_core && sift_pmus_are_hybrid(p->list)) {
		spec->name =
			sift_arena_printf(&p->list->arena, "%s/%.*s%s%.*s/%.*s", spec->pmu->name,
		                          SIFT_TEXT_ARGS(phrase->name), phrase->terms.len ? "," : "",
		                          SIFT_TEXT_ARGS(phrase->terms), SIFT_TEXT_ARGS(phrase->modifiers));
		if (!spec->name)
			return sift_no_memory(p->err);
	}
	return add(p, phrase, spec, alias);
}

static int add_generic(struct sift_parser *p, const struct sift_phrase *phrase,
                       const struct sift_generic_event *generic)
{
	struct sift_event_spec spec = new_spec(phrase, NULL, generic->type, generic->config);

	if (generic->type != PERF_TYPE_SOFTWARE && sift_pmus_load(p->list, p->err) < 0)
		return -1;
	if (generic->type == PERF_TYPE_SOFTWARE || !sift_pmus_are_hybrid(p->list))
		return add(p, phrase, &spec, (struct sift_text){ 0 });
	sift_vec_each(pmu, &p->list->pmus) {
		if (!(*pmu)->is_core)
			continue;
		spec = new_spec(phrase, *pmu, 0, 0);
		sift_spec_set_generic(p->list, &spec, generic->type, generic->config);
		if (add_for_pmu(p, phrase, &spec, (struct sift_text){ 0 }) < 0)
			return -1;
	}
	return 0;
}

static int add_raw(struct sift_parser *p, const struct sift_phrase *phrase, uint64_t config)
{
	struct sift_pmu *owner = NULL;
	struct sift_event_spec spec;

	sift_vec_each(pmu, &p->list->pmus)
		if ((*pmu)->type == PERF_TYPE_RAW)
			owner = *pmu;
	spec = new_spec(phrase, owner, PERF_TYPE_RAW, config);
	return add(p, phrase, &spec, (struct sift_text){ 0 });
}

static int add_breakpoint(struct sift_parser *p, const struct sift_phrase *phrase)
{
	struct sift_event_spec spec = new_spec(phrase, NULL, PERF_TYPE_BREAKPOINT, 0);
	struct perf_event_attr *attr = &spec.wide.attr;
	uint64_t address, size;

	if (!sift_text_is_number(phrase->name, 10, &address))
		return sift_reject(p, phrase->name, "'%.*s' is not an address", SIFT_TEXT_ARGS(phrase->name));
	for (size_t i = 0; i < phrase->access.len; i++) {
		const char *kinds = "rwx", *kind = strchr(kinds, phrase->access.at[i]);

		if (!kind)
			return sift_reject(p, phrase->access, "'%.*s' is not an access; use r, w, rw or x",
			                   SIFT_TEXT_ARGS(phrase->access));
		attr->bp_type |= 1 << (kind - kinds);
	}
	if (!attr->bp_type)
		attr->bp_type = HW_BREAKPOINT_RW;
	size = attr->bp_type == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	if (phrase->size.at &&
	    (!sift_text_is_number(phrase->size, 10, &size) || !size || size > HW_BREAKPOINT_LEN_8))
		return sift_reject(p, phrase->size, "a breakpoint covers 1 to 8 bytes, not '%.*s'",
		                   SIFT_TEXT_ARGS(phrase->size));
	attr->bp_addr = address;
	attr->bp_len = size;
	attr->sample_period = 1;
	return add(p, phrase, &spec, (struct sift_text){ 0 });
}

static int add_tracepoint(struct sift_parser *p, const struct sift_phrase *phrase,
                          const struct sift_tracepoint_id *tracepoint)
{
	struct sift_event_spec spec = new_spec(phrase, NULL, PERF_TYPE_TRACEPOINT, tracepoint->id);

	spec.system = tracepoint->system;
	spec.tracepoint = tracepoint->name;
	spec.name = sift_arena_printf(&p->list->arena, "%s:%s", spec.system, spec.tracepoint);
	return spec.name ? add(p, phrase, &spec, (struct sift_text){ 0 }) : sift_no_memory(p->err);
}

static int add_tracepoints(struct sift_parser *p, const struct sift_phrase *phrase)
{
	const char *system = sift_arena_text(&p->list->arena, phrase->name);
	const char *name = sift_arena_text(&p->list->arena, phrase->tracepoint);
	sift_tracepoint_ids found = { 0 };
	int rc = system && name ? sift_tracepoints_find(p->list, system, name, &found, p->err)
	                        : sift_no_memory(p->err);

	if (!rc && !found.len) {
		p->list->culprit = (struct sift_text){ phrase->name.at, phrase->name.len + 1 + strlen(name) };
		rc = sift_tracepoints_explain(p->list, system, name, p->err);
	}
	for (size_t i = 0; !rc && i < found.len; i++)
		rc = add_tracepoint(p, phrase, &found.at[i]);
	sift_vec_free(&found);
	return rc;
}

/*
 * The following two give 1 if the name is of their kind, and else 0. Of several PMUs that match a pattern,
 * those without the terms are passed over, as long as one has them.
 */
static int add_from_pmus(struct sift_parser *p, const struct sift_phrase *phrase, bool exactly)
{
	const char *pattern = sift_arena_text(&p->list->arena, phrase->name);
	size_t before = p->list->specs.len;
	bool matched = false;

	if (!pattern)
		return sift_no_memory(p->err);
	sift_vec_each(pmu, &p->list->pmus) {
		struct sift_event_spec spec = new_spec(phrase, *pmu, (*pmu)->type, 0);

		if (exactly ? strcmp((*pmu)->name, pattern) != 0 : !sift_pmu_matches(*pmu, pattern))
			continue;
		matched = true;
		if (add(p, phrase, &spec, (struct sift_text){ 0 }) < 0 && p->err->code != SIFT_USAGE)
			return -1;
	}
	if (p->list->specs.len == before)
		return matched ? -1 : 0;
	*p->err = (struct sift_error){ 0 };
	return 1;
}

static int add_aliases(struct sift_parser *p, const struct sift_phrase *phrase)
{
	int found = 0;

	sift_vec_each(pmu, &p->list->pmus) {
		struct sift_event_spec spec = new_spec(phrase, *pmu, (*pmu)->type, 0);

		if (sift_pmu_read_names(p->list, *pmu, p->err) < 0)
			return -1;
		if (!sift_names_find(&(*pmu)->aliases, phrase->name))
			continue;
		if (add_for_pmu(p, phrase, &spec, phrase->name) < 0)
			return -1;
		found = 1;
	}
	return found;
}

static int unknown_event(struct sift_parser *p, const struct sift_phrase *phrase)
{
	struct sift_nearest nearest = { .typed = phrase->name };
	struct sift_generic_event generic, best;
	const char *separator = "; the PMUs here are ";

	for (size_t place = 0; sift_generic_next(&place, &generic);) {
		if (generic.synonym)
			sift_nearest_offer(&nearest, generic.synonym);
		sift_nearest_offer(&nearest, generic.name);
		if (nearest.best == generic.name) {
			best = generic;
			nearest.best = best.name;
		}
	}
	sift_vec_each(pmu, &p->list->pmus) {
		if (phrase->has_slashes)
			sift_nearest_offer(&nearest, (*pmu)->name);
		for (size_t i = 0; i < (*pmu)->aliases.len; i++)
			sift_nearest_offer(&nearest, (*pmu)->aliases.at[i]);
	}
	p->list->culprit = phrase->name;
	sift_error_set(p->err, SIFT_USAGE, "unknown event %s'%.*s'", phrase->has_slashes ? "or PMU " : "",
	               SIFT_TEXT_ARGS(phrase->name));
	if (sift_text_is(phrase->name, SIFT_PT_PMU))
		sift_error_append(p->err, ": this CPU, or the hypervisor above it, does not offer Intel PT");
	sift_error_append(p->err, "%s `perfsift list` shows the valid events",
	                  sift_nearest_suggest(&nearest, "", p->err) ? "" : ";");
	for (size_t i = 0; phrase->has_slashes && i < p->list->pmus.len; i++, separator = ", ")
		sift_error_append(p->err, "%s%s", separator, p->list->pmus.at[i]->name);
	return -1;
}

int sift_resolve(struct sift_parser *p, struct sift_phrase *phrase)
{
	struct sift_generic_event generic;
	uint64_t config;
	int rc;

	phrase->default_name = sift_arena_text(&p->list->arena, phrase->whole);
	if (!phrase->default_name)
		return sift_no_memory(p->err);
	if (phrase->is_breakpoint)
		return add_breakpoint(p, phrase);
	if (phrase->tracepoint.at)
		return add_tracepoints(p, phrase);
	if (sift_generic_find(phrase->name, &generic))
		return add_generic(p, phrase, &generic);
	rc = sift_pmus_load(p->list, p->err);
	if (!rc && phrase->has_slashes)
		rc = add_from_pmus(p, phrase, true);
	if (!rc && phrase->has_slashes)
		rc = add_from_pmus(p, phrase, false);
	if (!rc)
		rc = add_aliases(p, phrase);
	if (rc)
		return rc < 0 ? -1 : 0;
	return sift_raw_code(phrase->name, &config) ? add_raw(p, phrase, config) : unknown_event(p, phrase);
}
