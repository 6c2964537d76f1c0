#include "tools/record/recorder/recorder.h"

/* A LOST or LOST_SAMPLES record, as if @counter had written it. */
static void put_loss(struct sift_recorder *r, uint32_t type, struct sift_counter_fd counter, uint64_t count,
                     uint64_t ns)
{
	const struct perf_event_attr *attr = &r->run.events.specs.at[counter.event].wide.attr;
	uint64_t time = r->memos.has_clock ? sift_trace_clock_at(&r->memos.clock, ns) : 0;
	struct sift_trailer trailer = { .time = time, .cpu = counter.cpu, .id = counter.id };

	sift_pack_lost(&r->packer, type, count, attr->sample_type, trailer);
	sift_recorder_put(r);
}

/* A CPU that has no counter borrows one. */
static struct sift_counter_fd counter_on(const struct sift_recorder *r, int32_t cpu)
{
	const struct sift_ring *ring = sift_ring_on(&r->rings, cpu);
	struct sift_counter_fd counter = ring ? ring->owner : r->run.counters.open.at[0];

	counter.cpu = cpu;
	return counter;
}

/*
 * A reader takes a gap to begin at the record before it on its CPU. One that was offline gets a record that
 * says nothing, so that the gap does not cover all that time.
 */
void sift_gap_begin(void *recorder, int32_t cpu, uint64_t ns)
{
	struct sift_recorder *r = recorder;
	struct sift_ring *ring = sift_ring_on(&r->rings, cpu);

	if (ring)
		sift_ring_drain(ring, sift_recorder_file(r), &r->ledger);
	if (ns)
		put_loss(r, SIFT_RECORD_LOST_SAMPLES, counter_on(r, cpu), 0, ns);
}

void sift_gap_end(void *recorder, int32_t cpu, uint64_t ns)
{
	struct sift_recorder *r = recorder;

	put_loss(r, SIFT_RECORD_LOST, counter_on(r, cpu), 0, ns);
	r->chronicle.has_lost = true;
}

void sift_gaps_put_partial(struct sift_recorder *r, uint64_t start_ns, uint64_t end_ns)
{
	struct sift_omission omission = { SIFT_OMITS_SOME_CPUS, end_ns };
	struct sift_trailer trailer = { -1, -1, start_ns, .cpu = -1 };

	sift_pack_omission(&r->packer, omission, r->chronicle.sample_type, trailer);
	sift_recorder_put(r);
}

/* The record that tells of such a loss will be in the next file. */
void sift_gaps_cut(struct sift_recorder *r)
{
	sift_vec_each(ring, &r->rings.all)
		if (ring->was_nearly_full[0])
			put_loss(r, SIFT_RECORD_LOST, ring->owner, 0, sift_clock_ns(CLOCK_MONOTONIC));
}

/*
 * The kernel tells of a loss only with its next record. Since Linux 6.0 its counters know of the others, but
 * may also count the ticks of a clock that came too fast. So only a buffer that was nearly full at the end
 * has a gap.
 */
void sift_gaps_finish(struct sift_recorder *r)
{
	sift_vec_each(counter, &r->run.counters.open) {
		struct sift_ring *ring = sift_ring_of(&r->rings, counter);
		uint64_t lost;

		if (sift_counter_read_lost(counter, &r->run.events, &lost))
			ring->unreported += lost;
		else if (counter->fd >= 0)
			ring->counts_no_losses = true;
	}
	sift_vec_each(ring, &r->rings.all)
		if ((ring->was_nearly_full[0] || ring->was_nearly_full[1]) &&
		    (ring->unreported > 0 || ring->counts_no_losses))
			put_loss(r, SIFT_RECORD_LOST, ring->owner, sift_max(ring->unreported, 0),
			         r->run.stopped_ns);
}
