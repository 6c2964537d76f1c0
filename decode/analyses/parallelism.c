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

/* A task needs no switch-in before its first sample, and has no switch-out after its exit. */
static int take_event(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	struct sift_parallelism *parallelism = state;
	uint32_t type = event->frame.type;
	const struct sift_task *task;
	bool *is_on_cpu;

	/* A task whose switch-out is lost could otherwise count for as long as it sleeps. */
	if (type == SIFT_RECORD_LOST) {
		parallelism->running = 0;
		parallelism->is_on_cpu.len = 0;
	}
	if (type != SIFT_RECORD_SAMPLE && type != SIFT_RECORD_SWITCH && type != SIFT_RECORD_EXIT)
		return 0;
	task = sift_tasks_get(&pass->tasks, event->pid, event->tid);
	if (!task || !(is_on_cpu = sift_vec_slot(&parallelism->is_on_cpu, task->index)))
		return sift_no_memory(pass->err);
	parallelism->running -= *is_on_cpu;
	*is_on_cpu = type == SIFT_RECORD_SAMPLE || (type == SIFT_RECORD_SWITCH && !event->context_switch.out);
	parallelism->running += *is_on_cpu;
	return 0;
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
