#include "sched/task_delays.h"

/* A task may move, so its cgroup counts as of each event. NULL when out of memory. */
static SIFT_COLD struct sift_latency_sums *find_sums(struct sift_task_delays *delays,
                                                     const struct sift_task *task)
{
	struct sift_latency_sums *sums;

	if (!sift_vec_extend(&delays->by_task, task->index + (size_t)1))
		return NULL;
	if (!delays->by_cgroup && !delays->filter->cgroups.len)
		delays->direct = delays->by_task.len;
	sums = &delays->by_task.at[task->index];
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
	return task->index < delays->direct ? &delays->by_task.at[task->index] : find_sums(delays, task);
}

/* How much of a time on @cpu is inside the filter's window and CPUs. */
static uint64_t selected_ns(const struct sift_filter *filter, int32_t cpu, uint64_t end_ns, uint64_t length)
{
	uint64_t start_ns = end_ns - sift_min(end_ns, length);

	return sift_id_set_has(&filter->cpus, cpu) && sift_filter_clip(filter, &start_ns, &end_ns)
	               ? end_ns - start_ns
	               : 0;
}

static inline bool add_slice(struct sift_task_delays *delays, const struct sift_departure *out,
                             const struct sift_event *event)
{
	struct sift_latency_sums *sums = sums_of(delays, out->task);
	uint64_t length = event->time - out->arrived_ns;

	if (sums)
		sums->slice_ns += sift_unlikely(delays->is_narrowed)
		                          ? selected_ns(delays->filter, event->cpu, event->time, length)
		                          : length;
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

/* The kernel reports the time that has just passed, which is clipped like a slice. */
static int take_runtime(void *state, struct sift_pass *pass, const void *item)
{
	struct sift_task_delays *delays = state;
	const struct sift_sched_step *step = item;
	struct sift_latency_sums *sums = sums_of(delays, step->task);

	if (!sums)
		return sift_no_memory(pass->err);
	sums->has_reports = true;
	sums->reported_ns +=
		sift_unlikely(delays->is_narrowed)
			? selected_ns(delays->filter, step->cpu, step->event->time, step->runtime_ns)
			: step->runtime_ns;
	return 0;
}

static int take_switch(void *state, struct sift_pass *pass, const void *item)
{
	struct sift_task_delays *delays = state;
	const struct sift_sched_step *step = item;
	const struct sift_event *event = step->event;

	if (step->out.task && step->out.arrived_ns && !add_slice(delays, &step->out, event))
		return sift_no_memory(pass->err);
	if (sift_unlikely(delays->is_narrowed) &&
	    !sift_filter_moment(delays->filter, event->time, event->cpu))
		return 0;
	return !step->in.task || add_arrival(delays, &step->in, event->time) ? 0 : sift_no_memory(pass->err);
}

const struct sift_latency_sums *sift_delays_of(const struct sift_task_delays *delays,
                                               const struct sift_task *task)
{
	static const struct sift_latency_sums nothing;

	return task->index < delays->by_task.len ? &delays->by_task.at[task->index] : &nothing;
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct sift_listener of_runtimes = { take_runtime, state }, of_switches = { take_switch, state };
	struct sift_task_delays *delays = state;

	delays->sched = sift_pass_state(pass, &sift_sched_analysis);
	delays->filter = pass->filter;
	delays->is_narrowed = sift_filter_has_window(pass->filter) || pass->filter->cpus.len;
	if (sift_sched_listen(pass, SIFT_SCHED_STAT_RUNTIME, of_runtimes) < 0)
		return -1;
	return sift_sched_listen(pass, SIFT_SCHED_SWITCH, of_switches);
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
