#include "sched/task_clocks.h"

static void arrive(struct sift_task_clock *clock, const struct sift_arrival *in, uint64_t time)
{
	const struct sift_readying *readying = &in->readying;
	uint64_t left_ns = clock->left_ns;

	clock->left_ns = 0;
	if (!left_ns || time < left_ns) {
		clock->doubts++;
		return;
	}
	clock->off_ns += time - left_ns;
	if (in->verdict != SIFT_MEASURED)
		return;
	clock->blocked_ns += sift_max(readying->time, left_ns) - left_ns;
	clock->runnable_ns += time - sift_max(readying->time, left_ns);
	if (readying->cause == SIFT_CAUSE_WAKEUP) {
		clock->woken_ns = readying->time;
		clock->waker = readying->waker;
	}
}

static int take_switch(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_sched_step *step = item;
	struct sift_task_clocks *clocks = state;
	struct sift_task_clock *clock;

	if (step->out.task) {
		if (!(clock = sift_vec_slot(&clocks->by_task, step->out.task->index)))
			return sift_no_memory(pass->err);
		clock->doubts += clock->left_ns || step->out.outdated;
		clock->left_ns = step->out.outdated ? 0 : step->event->time;
	}
	if (step->in.task) {
		if (!(clock = sift_vec_slot(&clocks->by_task, step->in.task->index)))
			return sift_no_memory(pass->err);
		arrive(clock, &step->in, step->event->time);
	}
	return 0;
}

static int take_omission(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_sched_step *step = item;
	struct sift_task_clocks *clocks = state;
	struct sift_task_clock *clock = sift_vec_slot(&clocks->by_task, step->task->index);

	if (!clock)
		return sift_no_memory(pass->err);
	clock->doubts++;
	return 0;
}

struct sift_task_clocks *sift_task_clocks_watch(struct sift_pass *pass)
{
	struct sift_task_clocks *clocks = sift_pass_state(pass, &sift_task_clocks_analysis);

	if (clocks) {
		sift_sched_listen(pass, SIFT_SCHED_OMISSION, take_omission, clocks);
		sift_sched_listen(pass, SIFT_SCHED_SWITCH, take_switch, clocks);
	}
	return clocks;
}

static int require(const struct sift_header *header, struct sift_error *err)
{
	return sift_sched_switch_source(header) ? 0 : sift_sched_require(header, err);
}

static void free_state(void *state)
{
	sift_vec_free(&((struct sift_task_clocks *)state)->by_task);
}

const struct sift_analysis sift_task_clocks_analysis = {
	.size = sizeof(struct sift_task_clocks),
	SIFT_NEEDS(&sift_sched_analysis),
	.is_restartable = true,
	.require = require,
	.free = free_state,
};
