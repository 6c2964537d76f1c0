#include "tools/record/capture/late_cpus.h"

#include "tools/record/capture/recorder.h"
#include "tools/record/memos/clock.h"

static int equip(void *recorder, int32_t cpu)
{
	struct sift_recorder *r = recorder;

	if (sift_rings_extend(&r->rings, &r->run, cpu) < 0 ||
	    sift_tracer_extend(&r->tracer, &r->run, &r->rings, cpu) < 0)
		return -1;
	sift_off_cpu_extend(r, cpu);
	return 0;
}

/* The recording's time for one on CLOCK_MONOTONIC, or 0 if its clock cannot be read. */
static uint64_t recorded_time(const struct perf_event_attr *attr, uint64_t ns)
{
	struct sift_trace_clock clock = { 0 };
	uint64_t time = 0;

	if (sift_trace_clock_open(&clock, attr)) {
		time = sift_trace_clock_now(&clock);
		time -= sift_clock_ns(CLOCK_MONOTONIC) - ns;
	}
	sift_trace_clock_close(&clock);
	return time;
}

/* A LOST or LOST_SAMPLES record with a count of 0, as if it had come through the buffer of @cpu. */
static void put_mark(struct sift_recorder *r, uint32_t type, int32_t cpu, uint64_t ns)
{
	const struct sift_ring *ring = sift_ring_on(&r->rings, cpu);
	const struct sift_counter_fd *counter = ring ? &ring->owner : r->run.counters.open.at;
	const struct perf_event_attr *attr = &r->run.events.specs.at[counter->event].wide.attr;
	struct sift_packer p = { 0 };

	sift_pack_begin(&p, type, 0);
	if (type == SIFT_RECORD_LOST)
		sift_pack_u64(&p, counter->id);
	sift_pack_u64(&p, 0);
	sift_pack_u64(&p, 0); /* the pid and tid */
	if (attr->sample_type & PERF_SAMPLE_TIME)
		sift_pack_u64(&p, recorded_time(attr, ns));
	if (attr->sample_type & PERF_SAMPLE_CPU) {
		sift_pack_u32(&p, cpu);
		sift_pack_u32(&p, 0);
	}
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		sift_pack_u64(&p, counter->id);
	sift_pack_end(&p);
	sift_perf_put_packed(&r->writer, &p);
	sift_packer_free(&p);
}

/*
 * A reader takes a gap to begin at the record before it on its CPU. One that was offline gets a record that
 * says nothing, so that the gap does not cover all that time.
 */
static void begin_gap(void *recorder, int32_t cpu, uint64_t ns)
{
	struct sift_recorder *r = recorder;
	struct sift_ring *ring = sift_ring_on(&r->rings, cpu);

	if (ring)
		sift_ring_drain(ring, &r->writer, &r->ledger);
	if (ns)
		put_mark(r, SIFT_RECORD_LOST_SAMPLES, cpu, ns);
}

static void end_gap(void *recorder, int32_t cpu, uint64_t ns)
{
	put_mark(recorder, SIFT_RECORD_LOST, cpu, ns);
}

struct sift_hotplug_client sift_late_cpus_client(struct sift_recorder *r)
{
	return (struct sift_hotplug_client){ r, r->settings.has_made_event, equip, begin_gap, end_gap };
}
