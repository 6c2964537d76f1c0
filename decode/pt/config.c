#include "decode/pt/config.h"

#include "decode/pt/errata.h"
#include "decode/pt/filters.h"

/* The words of AUXTRACE_INFO. A mask says where a setting is in the event's config. */
enum {
	PMU_TYPE,
	TIME_SHIFT,
	TIME_MULTIPLIER,
	TIME_ZERO,
	HAS_TIME_ZERO,
	TSC_MASK,
	NO_RETURN_COMPRESSION_MASK,
	SWITCH_SOURCE,
	SNAPSHOTS,
	PER_CPU,
	MTC_MASK,
	MTC_PERIOD_MASK,
	TSC_TICKS,
	CRYSTAL_TICKS,
	CYC_MASK,
	NOMINAL_RATIO,
};

/* As the SWITCH_SOURCE. */
#define SCHED_SWITCH_SAMPLES 1

/* The settings for which it has no mask. */
#define BRANCHES_ARE_OPTIONAL (UINT64_C(1) << 0)
#define POWER_EVENTS (UINT64_C(1) << 4)
#define BRANCHES (UINT64_C(1) << 13)
#define EVENT_TRACE (UINT64_C(1) << 31)
#define NO_TNT (UINT64_C(1) << 55)

bool sift_pt_present(const struct sift_header *header, const char **other)
{
	static const char *const names[] = {
		[SIFT_AUX_INTEL_BTS] = "Intel BTS",    [SIFT_AUX_CORESIGHT] = "Arm CoreSight",
		[SIFT_AUX_ARM_SPE] = "Arm SPE",        [SIFT_AUX_S390_CPUMSF] = "s390 CPU-MF",
		[SIFT_AUX_HISI_PTT] = "HiSilicon PTT",
	};
	uint32_t format = header->aux.format;

	*other = NULL;
	if (header->aux.present && format != SIFT_AUX_INTEL_PT)
		*other = format < SIFT_COUNT(names) && names[format] ? names[format] : "an unknown format";
	return format == SIFT_AUX_INTEL_PT;
}

struct sift_pt_config sift_pt_config_read(const struct sift_header *header)
{
	const uint64_t *words = header->aux.settings;
	struct sift_pt_config config = {
		.per_cpu = words[PER_CPU],
		.snapshots = words[SNAPSHOTS],
		.timed = words[HAS_TIME_ZERO] && words[TIME_MULTIPLIER] && words[TIME_SHIFT] < 64,
		.time_shift = words[TIME_SHIFT] & 63,
		.time_multiplier = words[TIME_MULTIPLIER],
		.time_zero = words[TIME_ZERO],
		.tsc_ticks = words[TSC_TICKS],
		.crystal_ticks = words[CRYSTAL_TICKS],
		.nominal_ratio = words[NOMINAL_RATIO],
		.has_switches = words[SWITCH_SOURCE],
		.switches_are_samples = words[SWITCH_SOURCE] == SCHED_SWITCH_SAMPLES,
		.errata = sift_pt_errata_of(sift_header_text(header, SIFT_FEATURE_CPUID)),
		.filters = sift_pt_filters_parse(
			(struct sift_text){ header->aux.filters.at, header->aux.filters.len }),
	};
	uint64_t bits;

	sift_vec_each(attr, &header->attrs) {
		if ((*attr)->type == words[PMU_TYPE] && !config.attr)
			config.attr = *attr;
		if ((*attr)->flags & SIFT_ATTR_CONTEXT_SWITCH)
			config.has_switches = true;
		if (!((*attr)->sample_type & SIFT_SAMPLE_TIME))
			config.timed = false;
	}
	bits = config.attr ? config.attr->config : words[TSC_MASK];
	if (!(bits & words[TSC_MASK]))
		config.timed = false;
	config.has_branches = !(bits & BRANCHES_ARE_OPTIONAL) || bits & BRANCHES;
	config.has_tnt = !(bits & NO_TNT);
	config.has_cyc = bits & words[CYC_MASK];
	config.has_power_events = bits & POWER_EVENTS;
	config.has_event_trace = bits & EVENT_TRACE;
	if (words[MTC_PERIOD_MASK])
		config.mtc_shift =
			(bits & words[MTC_PERIOD_MASK]) >> __builtin_ctzll(words[MTC_PERIOD_MASK]) & 15;
	return config;
}

uint64_t sift_pt_tsc_near(const struct sift_pt_config *config, uint64_t ns)
{
	return config->timed ? (ns - config->time_zero) / config->time_multiplier << config->time_shift : 0;
}

bool sift_has_trace(const struct sift_header *header)
{
	return header->aux.format == SIFT_AUX_INTEL_PT;
}

int sift_require_trace(const struct sift_header *header, struct sift_error *err)
{
	const char *other;

	if (sift_pt_present(header, &other))
		return 0;
	if (other)
		return sift_fail(err, SIFT_WRONG_INPUT,
		                 "%s has a trace from %s, which is unsupported; only Intel PT is decoded",
		                 header->name, other);
	sift_error_set(err, SIFT_WRONG_INPUT, "no Intel PT trace in %s (it holds ", header->name);
	sift_header_list_events(header, err);
	sift_error_append(err, "); record with `perfsift record -e intel_pt//u`");
	return -1;
}
