#include "decode/analyses/parallelism.h"

static int require(const struct sift_header *header, struct sift_error *err)
{
	if (header->health->task_switches)
		return 0;
	return sift_fail(err, SIFT_WRONG_INPUT,
	                 "latency and parallelism need the context switches of chosen tasks, and %s has %s; "
	                 "record with `perfsift record --switch-events COMMAND`",
	                 header->name, header->health->cpu_switches ? "those of whole CPUs" : "none");
}

static int note(struct sift_parallelism *parallelism, const struct sift_task *task, bool is_on_cpu,
                struct sift_error *err)
{
	if (!task || !sift_vec_extend(&parallelism->is_on_cpu, task->index + (size_t)1))
		return sift_no_memory(err);
	parallelism->running += is_on_cpu - parallelism->is_on_cpu.at[task->index];
	parallelism->is_on_cpu.at[task->index] = is_on_cpu;
	return 0;
}

/* A task needs no switch-in before its first sample, and has no switch-out after its exit. */
static int take_event(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	struct sift_parallelism *parallelism = state;

	switch (event->frame.type) {
	case SIFT_RECORD_SAMPLE:
		return note(parallelism, sift_tasks_get(&pass->tasks, event->pid, event->tid), true,
		            pass->err);
	case SIFT_RECORD_SWITCH:
		return note(parallelism, sift_tasks_get(&pass->tasks, event->pid, event->tid),
		            !event->context_switch.out, pass->err);
	case SIFT_RECORD_EXIT:
		return note(parallelism, sift_tasks_get(&pass->tasks, event->pid, event->tid), false,
		            pass->err);
	case SIFT_RECORD_LOST:
		/* A task whose switch-out is lost could otherwise count for as long as it sleeps. */
		parallelism->running = 0;
		parallelism->is_on_cpu.len = 0;
		return 0;
	default:
		return 0;
	}
}

static void free_state(void *state)
{
	struct sift_parallelism *parallelism = state;

	sift_vec_free(&parallelism->is_on_cpu);
}

const struct sift_analysis sift_parallelism_analysis = {
	.size = sizeof(struct sift_parallelism),
	.require = require,
	.take_event = take_event,
	.free = free_state,
};
