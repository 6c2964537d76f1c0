#include "tools/record/events/pt_terms.h"

#include <inttypes.h>

/* An MTC packet every 8 ticks of the crystal clock, and a PSB every 16 KiB. */
#define USUAL_PERIOD 3

/* A term other than 0 needs a feature of the CPU, and some must be among the bits of a mask too. */
static const struct need {
	const char *term, *feature, *values;
} needs[] = {
	{ "mtc", "mtc", NULL },
	{ "mtc_period", "mtc", "mtc_periods" },
	{ "cyc", "psb_cyc", NULL },
	{ "cyc_thresh", "psb_cyc", "cycle_thresholds" },
	{ "psb_period", "psb_cyc", "psb_periods" },
	{ "ptw", "ptwrite", NULL },
	{ "fup_on_ptw", "ptwrite", NULL },
	{ "pwr_evt", "power_event_trace", NULL },
	{ "notnt", "tnt_disable", NULL },
	{ "event", "event_trace", NULL },
};

bool sift_event_is_pt(const struct sift_event_spec *spec)
{
	return spec->pmu && !strcmp(spec->pmu->name, SIFT_PT_PMU);
}

uint64_t sift_pt_term(const struct sift_event_spec *spec, const char *term)
{
	return sift_field_get(sift_pmu_field(spec->pmu, term), &spec->wide);
}

void sift_pt_set_term(struct sift_event_spec *spec, const char *term, uint64_t value)
{
	sift_field_set(sift_pmu_field(spec->pmu, term), &spec->wide, value);
}

/* A kernel that does not speak of a feature is left to judge for itself. */
static bool has_feature(const struct sift_pmu *pmu, const char *feature)
{
	return sift_pmu_cap(pmu, feature, 10, 1);
}

/* Of the bits of @allowed, the highest up to the usual one, or else the lowest. */
static unsigned nearest_period(uint64_t allowed)
{
	uint64_t shorter = allowed & ((2 << USUAL_PERIOD) - 1);

	return shorter ? 63 - __builtin_clzll(shorter) : __builtin_ctzll(allowed);
}

void sift_pt_set_defaults(struct sift_event_spec *spec)
{
	const struct sift_pmu *pmu = spec->pmu;
	uint64_t mtc_periods = has_feature(pmu, "mtc") ? sift_pmu_cap(pmu, "mtc_periods", 16, 0) : 0;
	uint64_t psb_periods = has_feature(pmu, "psb_cyc") ? sift_pmu_cap(pmu, "psb_periods", 16, 0) : 0;

	sift_pt_set_term(spec, "tsc", 1);
	if (mtc_periods) {
		sift_pt_set_term(spec, "mtc", 1);
		sift_pt_set_term(spec, "mtc_period", nearest_period(mtc_periods));
	}
	/* Without MTC packets, only the PSBs tell the time, so they stay as frequent as can be. */
	if (mtc_periods && psb_periods)
		sift_pt_set_term(spec, "psb_period", nearest_period(psb_periods));
	if (sift_pmu_field(pmu, "pt").mask) {
		sift_pt_set_term(spec, "pt", 1);
		sift_pt_set_term(spec, "branch", 1);
	}
}

/* The term as the user wrote it, or all the terms if it came in by way of config=. */
static struct sift_text place_of(const char *name, const struct sift_phrase *phrase)
{
	struct sift_text rest = phrase->terms, place = phrase->terms;
	struct sift_term term;

	while (sift_take_term(&rest, &term))
		if (sift_text_is_any_case(term.name, name))
			place = term.value.at ? term.value : term.name;
	return place;
}

/* As "0,3,6-9". */
static void append_values(uint64_t mask, struct sift_error *err)
{
	const char *separator = "";

	for (unsigned first = 0, last; first < 64; first = last + 1) {
		last = first;
		if (!(mask >> first & 1))
			continue;
		while (last < 63 && mask >> (last + 1) & 1)
			last++;
		sift_error_append(err, "%s%u", separator, first);
		if (last > first)
			sift_error_append(err, "%c%u", last > first + 1 ? '-' : ',', last);
		separator = ",";
	}
}

int sift_pt_check_caps(struct sift_parser *p, const struct sift_event_spec *spec,
                       const struct sift_phrase *phrase)
{
	for (const struct need *need = needs; need < needs + SIFT_COUNT(needs); need++) {
		uint64_t value = sift_pt_term(spec, need->term), allowed;

		if (value && !has_feature(spec->pmu, need->feature))
			return sift_reject(
				p, place_of(need->term, phrase),
				"this CPU's intel_pt does not support %s (caps/%s is 0); valid values: 0",
				need->term, need->feature);
		if (!value || !need->values)
			continue;
		allowed = sift_pmu_cap(spec->pmu, need->values, 16, 0) | 1;
		if (value < 64 && allowed >> value & 1)
			continue;
		p->list->culprit = place_of(need->term, phrase);
		sift_error_set(p->err, SIFT_USAGE,
		               "this CPU's intel_pt does not support %s=%" PRIu64
		               " (see caps/%s); valid values: ",
		               need->term, value, need->values);
		append_values(allowed, p->err);
		return -1;
	}
	return 0;
}
