#include "sched/task_delays.h"

/* A task may move, so its cgroup counts as of each event. */
static SIFT_COLD struct sift_latency_sums *sums_in_cgroup(struct sift_task_delays *delays,
                                                          const struct sift_task *task)
{
	struct sift_latency_sums *sums = &delays->by_task.at[task->index];

	if (!sift_filter_cgroup(delays->filter, task->cgroup))
		return &delays->unselected;
	if (!delays->by_cgroup || !task->cgroup)
		return sums;
	for (; sums->cgroup && sums->cgroup != task->cgroup; sums = sums->elsewhere) {
		delays->moves += !sums->elsewhere;
		if (!sums->elsewhere && !(sums->elsewhere = sift_zalloc(1, sizeof *sums)))
			return NULL;
	}
	sums->cgroup = task->cgroup;
	return sums;
}

static SIFT_INLINE struct sift_latency_sums *sums_of(struct sift_task_delays *delays,
                                                     const struct sift_task *task)
{
	if (!sift_vec_extend(&delays->by_task, task->index + (size_t)1))
		return NULL;
	if (sift_unlikely(task->cgroup || delays->filter->cgroups.len))
		return sums_in_cgroup(delays, task);
	return &delays->by_task.at[task->index];
}

static inline bool add_slice(struct sift_task_delays *delays, const struct sift_departure *out,
                             uint64_t end_ns)
{
	struct sift_latency_sums *sums = sums_of(delays, out->task);
	uint64_t start_ns = out->arrived_ns;

	if (sums && sift_filter_clip(delays->filter, &start_ns, &end_ns))
		sums->slice_ns += end_ns - start_ns;
	return sums;
}

static inline bool add_arrival(struct sift_task_delays *delays, const struct sift_arrival *in, uint64_t time)
{
	struct sift_latency_sums *sums = sums_of(delays, in->task);
	uint64_t delay = time - in->readying.time;

	if (!sums)
		return false;
	sums->verdicts[in->verdict]++;
	if (in->verdict != SIFT_MEASURED)
		return true;
	sums->total_ns += delay;
	if (delay > sums->max_ns || !sums->max_end_ns) {
		sums->max_ns = delay;
		sums->max_end_ns = time;
	}
	return sift_histogram_add(&sums->histogram, delay);
}

static int take_runtime(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_sched_step *step = item;
	struct sift_latency_sums *sums = sums_of(state, step->task);
	uint64_t end_ns = step->event->time, start_ns = end_ns - sift_min(end_ns, step->runtime_ns);

	if (!sums)
		return sift_no_memory(pass->err);
	sums->has_reports = true;
	if (!sift_id_set_has(&pass->filter->cpus, step->cpu))
		return 0;
	/* It reports the time that has just passed, which is clipped like a slice. */
	if (!sift_filter_has_window(pass->filter))
		sums->reported_ns += step->runtime_ns;
	else if (sift_filter_clip(pass->filter, &start_ns, &end_ns))
		sums->reported_ns += end_ns - start_ns;
	return 0;
}

static int take_switch(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_sched_step *step = item;
	uint64_t time = step->event->time;

	if (!sift_id_set_has(&pass->filter->cpus, step->event->cpu))
		return 0;
	if (step->out.task && step->out.arrived_ns && !add_slice(state, &step->out, time))
		return sift_no_memory(pass->err);
	if (step->in.task && sift_filter_time(pass->filter, time) && !add_arrival(state, &step->in, time))
		return sift_no_memory(pass->err);
	return 0;
}

const struct sift_latency_sums *sift_delays_of(const struct sift_task_delays *delays,
                                               const struct sift_task *task)
{
	static const struct sift_latency_sums nothing;

	return task->index < delays->by_task.len ? &delays->by_task.at[task->index] : &nothing;
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct sift_task_delays *delays = state;

	delays->sched = sift_pass_state(pass, &sift_sched_analysis);
	delays->filter = pass->filter;
	if (sift_sched_listen(pass, SIFT_SCHED_STAT_RUNTIME, (struct sift_listener){ take_runtime, delays }) <
	    0)
		return -1;
	return sift_sched_listen(pass, SIFT_SCHED_SWITCH, (struct sift_listener){ take_switch, delays });
}

static void free_state(void *state)
{
	struct sift_task_delays *delays = state;

	sift_vec_each(sums, &delays->by_task) {
		sift_histogram_free(&sums->histogram);
		for (struct sift_latency_sums *other = sums->elsewhere, *next; other; other = next) {
			next = other->elsewhere;
			sift_histogram_free(&other->histogram);
			sift_free(other);
		}
	}
	sift_histogram_free(&delays->unselected.histogram);
	sift_vec_free(&delays->by_task);
}

const struct sift_analysis sift_task_delays_analysis = {
	.size = sizeof(struct sift_task_delays),
	SIFT_NEEDS(&sift_sched_analysis),
	.is_restartable = true,
	.start = start,
	.free = free_state,
};
