/* Waits from offcpu-time samples. The BPF program timed each one itself, so a gap does not spoil it. */
#include "offcpu/waits.h"

SIFT_APART int sift_waits_from_bpf(struct sift_waits *waits, const struct sift_event *event,
                                   struct sift_error *err)
{
	struct sift_wait *wait = waits->ended;
	struct sift_hit hit = { 0 };

	if (event->frame.type != SIFT_RECORD_SAMPLE || !event->attr->is_off_cpu)
		return 0;
	if (!sift_hit_read(&hit, event, waits->sched->tasks))
		return sift_no_memory(err);
	*wait = (struct sift_wait){
		.kind = SIFT_WAIT_ACCUMULATED,
		.task = hit.task,
		.end_ns = hit.period,
		.state = SIFT_ASLEEP,
		.cpu = -1,
		.prio = SIFT_NO_PRIO,
		.queued_cpu = -1,
	};
	if (event->timed && !sift_hit_is_accumulated(&hit) && hit.period <= hit.time) {
		wait->kind = SIFT_WAIT_WHOLE;
		wait->start_ns = hit.time - hit.period;
		wait->end_ns = hit.time;
		wait->cpu = hit.cpu;
	}
	waits->ended_count = 1;
	return sift_waits_read_stack(waits, &hit, false, &wait->stack, err);
}
