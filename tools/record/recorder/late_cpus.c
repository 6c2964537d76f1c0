#include "tools/record/recorder/late_cpus.h"

#include "tools/record/recorder/gaps.h"
#include "tools/record/recorder/recorder.h"

static int equip(void *recorder, int32_t cpu)
{
	struct sift_recorder *r = recorder;

	if (sift_rings_extend(&r->rings, &r->run, cpu) < 0 ||
	    sift_tracer_extend(&r->tracer, &r->run, &r->rings, cpu) < 0)
		return -1;
	sift_off_cpu_extend(r, cpu);
	return 0;
}

static void begin_gap(void *recorder, int32_t cpu, uint64_t ns)
{
	sift_gap_begin(recorder, cpu, ns);
}

static void end_gap(void *recorder, int32_t cpu, uint64_t ns)
{
	sift_gap_end(recorder, cpu, ns);
}

struct sift_hotplug_client sift_late_cpus_client(struct sift_recorder *r)
{
	return (struct sift_hotplug_client){ r, r->settings.has_made_event, equip, begin_gap, end_gap };
}
