#include "sched/timehist.h"

struct sift_timehist_task {
	uint64_t left_ns;    /* 0 unless it is known to be off the CPU */
	uint64_t arrived_ns; /* 0 until its first switch-in */
	struct sift_prelude before;
};

struct sift_timehist_cpu {
	bool has_switched;
	uint64_t busy_since; /* 0 until it has been idle; SIFT_BROKEN if it may have been so again */
};

static inline struct sift_prelude no_prelude(uint64_t why)
{
	return (struct sift_prelude){ .wait_ns = why, .delay_ns = why, .prio = SIFT_NO_PRIO };
}

static inline bool arrive(struct sift_timehist *timehist, const struct sift_arrival *in, uint64_t time)
{
	struct sift_timehist_task *task = sift_vec_slot(&timehist->tasks, in->task->index);
	const struct sift_sched *sched = timehist->sched;

	if (!task)
		return false;
	task->before.prio = in->prio;
	task->before.delay_ns = in->verdict == SIFT_MEASURED   ? time - in->readying.time
	                        : in->verdict == SIFT_NO_START ? SIFT_UNTOLD
	                                                       : SIFT_BROKEN;
	/* A task that stayed runnable has a delay, unless it has been caught running unseen. */
	if (sift_unlikely(!task->left_ns))
		task->before.wait_ns = task->arrived_ns ? SIFT_BROKEN : SIFT_UNTOLD;
	else if (sift_unlikely(task->left_ns < sift_sched_missing_until(sched) || task->left_ns > time ||
	                       (in->verdict != SIFT_MEASURED && task->before.state == 'R')))
		task->before.wait_ns = SIFT_BROKEN;
	else
		task->before.wait_ns = time - task->left_ns;
	task->left_ns = 0;
	task->arrived_ns = time;
	return true;
}

static inline bool depart(struct sift_timehist *timehist, const struct sift_departure *out)
{
	struct sift_timehist_task *task = sift_vec_slot(&timehist->tasks, out->task->index);
	struct sift_timehist_row *row = &timehist->row;

	if (!task)
		return false;
	if (sift_unlikely(timehist->sched->by_records) && !out->arrived_ns)
		row->run_ns = task->arrived_ns || task->left_ns ? SIFT_BROKEN : SIFT_UNTOLD;
	if (sift_unlikely(!out->arrived_ns || task->arrived_ns != out->arrived_ns))
		row->before = no_prelude(out->arrived_ns ? SIFT_BROKEN : row->run_ns);
	else
		row->before = task->before;
	if (!out->outdated) {
		task->left_ns = row->time;
		task->before.state = out->state;
	}
	return true;
}

/* For a switch that a tracepoint told of, which unlike a record always has a CPU and two tasks. */
static inline bool follow_cpu(struct sift_timehist *timehist, const struct sift_sched_step *step)
{
	struct sift_timehist_row *row = &timehist->row;
	struct sift_timehist_cpu *cpu = sift_vec_slot(&timehist->cpus, row->cpu);

	if (!cpu)
		return false;
	if (sift_unlikely(!step->out.arrived_ns)) {
		row->run_ns = cpu->has_switched ? SIFT_BROKEN : SIFT_UNTOLD;
		cpu->busy_since = cpu->has_switched ? SIFT_BROKEN : 0;
		cpu->has_switched = true;
	}
	row->next = step->in.task ? step->in.task : timehist->idle;
	if (step->out.task)
		return true;
	row->before = no_prelude(cpu->busy_since > step->out.arrived_ns ? SIFT_BROKEN : SIFT_UNTOLD);
	if (cpu->busy_since && cpu->busy_since <= step->out.arrived_ns)
		row->before.wait_ns = step->out.arrived_ns - cpu->busy_since;
	cpu->busy_since = row->time;
	return true;
}

/* Cuts the stay to the window. False if none of it is inside. */
static bool clip(const struct sift_filter *filter, struct sift_timehist_row *row)
{
	uint64_t start_ns = row->arrived_ns;

	if (!start_ns)
		return sift_filter_time(filter, row->time);
	if (row->time < filter->start_ns || (filter->end_ns && start_ns > filter->end_ns))
		return false;
	sift_filter_clip(filter, &start_ns, &row->time);
	row->run_ns = row->time - start_ns;
	return true;
}

static int take_switch(void *state, struct sift_pass *pass, const void *item)
{
	struct sift_timehist *timehist = state;
	const struct sift_sched_step *step = item;
	const struct sift_event *event = step->event;
	const struct sift_departure *out = &step->out;
	struct sift_timehist_row *row = &timehist->row;
	bool by_records = timehist->sched->by_records;

	row->kind = SIFT_ROW_SWITCH;
	row->time = event->time;
	row->cpu = event->cpu;
	row->task = out->task ? out->task : timehist->idle;
	row->arrived_ns = out->arrived_ns;
	row->run_ns = event->time - out->arrived_ns;
	row->prio = out->prio;
	row->state = out->state;
	row->next = NULL;
	if ((!by_records && !follow_cpu(timehist, step)) || (out->task && !depart(timehist, out)) ||
	    (step->in.task && !arrive(timehist, &step->in, event->time)))
		return sift_no_memory(pass->err);
	if ((by_records && !out->task) || !sift_id_set_has(&timehist->filter->cpus, event->cpu) ||
	    (sift_filter_has_window(timehist->filter) && !clip(timehist->filter, row)))
		return 0;
	return sift_listeners_tell(&timehist->listeners, pass, row);
}

static int take_task_event(void *state, struct sift_pass *pass, const void *item)
{
	struct sift_timehist *timehist = state;
	const struct sift_sched_step *step = item;
	const struct sift_event *event = step->event;
	bool moved = step->kind == SIFT_SCHED_MIGRATE;
	struct sift_timehist_row *row = &timehist->row;

	if (event->attr == timehist->echo || !sift_filter_moment(timehist->filter, event->time, event->cpu))
		return 0;
	*row = (struct sift_timehist_row){
		.kind = moved ? SIFT_ROW_MIGRATION : SIFT_ROW_WAKEUP,
		.time = event->time,
		.cpu = event->cpu,
		.task = step->task,
		.from_cpu = moved ? step->from_cpu : -1,
		.to_cpu = step->cpu,
	};
	row->current = sift_sched_context(timehist->sched, event, &row->waker_kind);
	return row->current ? sift_listeners_tell(&timehist->listeners, pass, row)
	                    : sift_no_memory(pass->err);
}

static int take_omission(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_sched_step *step = item;
	struct sift_timehist *timehist = state;
	struct sift_timehist_task *task = sift_vec_slot(&timehist->tasks, step->task->index);

	if (!task)
		return sift_no_memory(pass->err);
	task->left_ns = 0;
	task->arrived_ns = task->arrived_ns ? task->arrived_ns : step->event->time;
	return 0;
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct sift_timehist *timehist = state;

	timehist->sched = sift_pass_state(pass, &sift_sched_analysis);
	timehist->filter = pass->filter;
	if (timehist->sched->has_waking)
		timehist->echo = sift_header_find_event(pass->header, "sched:sched_wakeup");
	sift_sched_listen(pass, SIFT_SCHED_SWITCH, take_switch, timehist);
	sift_sched_listen(pass, SIFT_SCHED_OMISSION, take_omission, timehist);
	timehist->idle = sift_tasks_get(&pass->tasks, 0, 0);
	return timehist->idle ? 0 : sift_no_memory(pass->err);
}

struct sift_timehist *sift_timehist_listen(struct sift_pass *pass, sift_take_item *take, void *state,
                                           bool wakeups, bool migrations)
{
	struct sift_timehist *timehist = sift_pass_state(pass, &sift_timehist_analysis);

	if (wakeups) {
		sift_sched_listen(pass, SIFT_SCHED_WAKEUP, take_task_event, timehist);
		sift_sched_listen(pass, SIFT_SCHED_WAKEUP_NEW, take_task_event, timehist);
	}
	if (migrations)
		sift_sched_listen(pass, SIFT_SCHED_MIGRATE, take_task_event, timehist);
	sift_listen(&timehist->listeners, take, state);
	return timehist;
}

static void free_state(void *state)
{
	struct sift_timehist *timehist = state;

	sift_vec_free(&timehist->tasks);
	sift_vec_free(&timehist->cpus);
}

const struct sift_analysis sift_timehist_analysis = {
	.size = sizeof(struct sift_timehist),
	SIFT_NEEDS(&sift_sched_analysis),
	.is_restartable = true,
	.require = sift_sched_require,
	.start = start,
	.free = free_state,
};
