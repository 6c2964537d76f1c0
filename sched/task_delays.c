#include "sched/task_delays.h"

static bool is_outdated(const struct sift_latency_sums *sums, const char *cgroup, uint64_t period_ns)
{
	return (sums->cgroup && cgroup && sums->cgroup != cgroup) ||
	       (sums->period_ns && sums->period_ns != period_ns);
}

/* A task may move, so its cgroup counts as of each event. NULL when out of memory. */
static SIFT_COLD struct sift_latency_sums *find_sums(struct sift_task_delays *delays,
                                                     const struct sift_task *task, const char *its_cgroup,
                                                     uint64_t time)
{
	const char *cgroup = delays->by_cgroup ? its_cgroup : NULL;
	uint64_t period_ns = sift_period_start(delays->periods, time);
	struct sift_latency_sums *sums, *earlier;

	if (!sift_vec_extend(&delays->by_task, task->index + (size_t)1))
		return NULL;
	if (!delays->by_cgroup && !delays->filter->cgroups.len && !period_ns)
		delays->direct = delays->by_task.len;
	sums = &delays->by_task.at[task->index];
	if (!sift_filter_cgroup(delays->filter, its_cgroup))
		return &delays->unselected;
	if (is_outdated(sums, cgroup, period_ns)) {
		if (!(earlier = sift_alloc(1, sizeof *earlier)))
			return NULL;
		*earlier = *sums;
		*sums = (struct sift_latency_sums){ .has_reports = earlier->has_reports,
			                            .cgroup = earlier->cgroup,
			                            .earlier = earlier };
	}
	sums->cgroup = cgroup ? cgroup : sums->cgroup;
	sums->period_ns = period_ns;
	return sums;
}

static SIFT_INLINE struct sift_latency_sums *sums_of(struct sift_task_delays *delays,
                                                     const struct sift_task *task, uint64_t time)
{
	return task->index < delays->direct ? &delays->by_task.at[task->index]
	                                    : find_sums(delays, task, task->cgroup, time);
}

static inline int add_part(struct sift_task_delays *delays, const struct sift_task *task, uint64_t time,
                           uint64_t ns, bool is_reported, struct sift_error *err)
{
	struct sift_latency_sums *sums = sums_of(delays, task, time);

	if (!sums)
		return sift_no_memory(err);
	sums->has_reports |= is_reported;
	if (is_reported)
		sums->reported_ns += ns;
	else
		sums->slice_ns += ns;
	return 0;
}

/* Adds to each period what it has of the time that has just passed on @cpu, within the filter. */
static SIFT_COLD int add_selected(struct sift_task_delays *delays, const struct sift_task *task, int32_t cpu,
                                  uint64_t end_ns, uint64_t ns, bool is_reported, struct sift_error *err)
{
	uint64_t start_ns = end_ns - sift_min(end_ns, ns);

	if (!sift_vec_extend(&delays->by_task, task->index + (size_t)1))
		return sift_no_memory(err);
	delays->by_task.at[task->index].has_reports |= is_reported;
	if (!sift_id_set_has(&delays->filter->cpus, cpu) ||
	    !sift_filter_clip(delays->filter, &start_ns, &end_ns))
		return 0;
	if (sift_periods_check(delays->periods, end_ns, err) < 0)
		return -1;
	for (uint64_t until_ns; start_ns < end_ns; start_ns = until_ns) {
		until_ns = sift_min(sift_period_end(delays->periods, start_ns), end_ns);
		if (add_part(delays, task, start_ns, until_ns - start_ns, is_reported, err) < 0)
			return -1;
	}
	return 0;
}

static SIFT_INLINE int add_runtime(struct sift_task_delays *delays, const struct sift_task *task, int32_t cpu,
                                   uint64_t end_ns, uint64_t ns, bool is_reported, struct sift_error *err)
{
	return sift_unlikely(delays->is_narrowed)
	               ? add_selected(delays, task, cpu, end_ns, ns, is_reported, err)
	               : add_part(delays, task, end_ns, ns, is_reported, err);
}

static inline bool add_arrival(struct sift_task_delays *delays, const struct sift_arrival *in, uint64_t time)
{
	struct sift_latency_sums *sums = sums_of(delays, in->task, time);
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
	const struct sift_sched_step *step = item;

	return add_runtime(state, step->task, step->cpu, step->event->time, step->runtime_ns, true,
	                   pass->err);
}

static int take_switch(void *state, struct sift_pass *pass, const void *item)
{
	struct sift_task_delays *delays = state;
	const struct sift_sched_step *step = item;
	const struct sift_event *event = step->event;

	if (step->out.task && step->out.arrived_ns &&
	    add_runtime(delays, step->out.task, event->cpu, event->time, event->time - step->out.arrived_ns,
	                false, pass->err) < 0)
		return -1;
	if (sift_unlikely(delays->is_narrowed)) {
		if (!sift_filter_moment(delays->filter, event->time, event->cpu))
			return 0;
		if (sift_periods_check(delays->periods, event->time, pass->err) < 0)
			return -1;
	}
	return !step->in.task || add_arrival(delays, &step->in, event->time) ? 0 : sift_no_memory(pass->err);
}

bool sift_task_delays_add_throttles(struct sift_task_delays *delays, const sift_throttles *throttles)
{
	sift_vec_each(throttle, throttles) {
		const struct sift_leg *leg = &throttle->leg;
		uint64_t ns = throttle->end_ns - throttle->start_ns;
		struct sift_latency_sums *sums;

		if (leg->is_open || !sift_filter_moment(delays->filter, leg->end_ns, leg->cpu))
			continue;
		if (!(sums = find_sums(delays, leg->task, throttle->cgroup, leg->end_ns)))
			return false;
		if (throttle->proof == SIFT_THROTTLE_POSSIBLE) {
			sums->maybe_throttled_ns += ns;
		} else {
			sums->throttled_ns += ns;
			sums->throttles++;
		}
	}
	return true;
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
	delays->periods = &pass->origin->periods;
	delays->is_narrowed =
		sift_filter_has_window(pass->filter) || pass->filter->cpus.len || delays->periods->length_ns;
	sift_sched_listen(pass, SIFT_SCHED_STAT_RUNTIME, take_runtime, state);
	sift_sched_listen(pass, SIFT_SCHED_SWITCH, take_switch, state);
	return 0;
}

static void free_state(void *state)
{
	struct sift_task_delays *delays = state;

	sift_vec_each(sums, &delays->by_task) {
		sift_histogram_free(&sums->histogram);
		for (struct sift_latency_sums *other = sums->earlier, *next; other; other = next) {
			next = other->earlier;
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
