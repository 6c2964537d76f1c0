#include "tools/record/pt/info.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#define HAS_TSC 1
#endif

#include "reader/base/abi.h"
#include "reader/header/aux_data.h"
#include "tools/record/events/pmu.h"

#define CPUID_CRYSTAL_CLOCK 0x15

uint64_t sift_tsc(void)
{
#ifdef HAS_TSC
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

void sift_pt_info_read_crystal(struct sift_pt_info *info)
{
	info->tsc_ticks = info->crystal_ticks = 0;
#ifdef HAS_TSC
	unsigned ecx, edx;

	__get_cpuid(CPUID_CRYSTAL_CLOCK, &info->crystal_ticks, &info->tsc_ticks, &ecx, &edx);
#endif
}

static uint64_t nominal_ratio(const struct sift_pmu *pmu)
{
	uint64_t ratio = 0;

	sift_small_file_number(&ratio, 10, "%s/max_nonturbo_ratio", pmu->folder);
	return ratio;
}

void sift_pt_info_pack(const struct sift_pt_info *info, struct sift_packer *p)
{
	const struct sift_pmu *pmu = info->spec->pmu;
	const uint64_t settings[] = {
		SIFT_AUX_INTEL_PT,
		pmu->type,
		info->time.shift,
		info->time.multiplier,
		info->time.zero,
		info->time.known,
		sift_pmu_field(pmu, "tsc").mask,
		sift_pmu_field(pmu, "noretcomp").mask,
		info->switches,
		info->snapshots,
		info->per_cpu,
		sift_pmu_field(pmu, "mtc").mask,
		sift_pmu_field(pmu, "mtc_period").mask,
		info->tsc_ticks,
		info->crystal_ticks,
		sift_pmu_field(pmu, "cyc").mask,
		nominal_ratio(pmu),
		0, /* the length of an address filter */
		sift_pmu_cap(pmu, "event_trace", 10, 0),
	};

	sift_pack_begin(p, SIFT_RECORD_AUXTRACE_INFO, 0);
	for (size_t i = 0; i < SIFT_COUNT(settings); i++)
		sift_pack_u64(p, settings[i]);
	sift_pack_end(p);
}
