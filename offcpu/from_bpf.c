/* Waits from offcpu-time samples and their memos. The BPF program timed each, so a gap does not spoil it. */
#include "offcpu/adapter.h"

static struct sift_wait sum_of(const struct sift_task *task, uint64_t ns)
{
	return (struct sift_wait){ SIFT_WAIT_ACCUMULATED, task,      .end_ns = ns,
		                   .state = SIFT_ASLEEP,  .cpu = -1, .prio = SIFT_NO_PRIO,
		                   .queued_cpu = -1 };
}

int sift_bpf_waits_feed(struct sift_waits *waits, const struct sift_event *event)
{
	const struct sift_wait *announced = NULL;
	struct sift_task_wait *current;
	struct sift_hit hit = { 0 };
	struct sift_wait wait;

	if (event->frame.type != SIFT_RECORD_SAMPLE || !event->attr->is_off_cpu)
		return 0;
	if (!sift_hit_read(&hit, event, &waits->pass->tasks))
		return sift_no_memory(waits->pass->err);
	wait = sum_of(hit.task, hit.period);
	if (sift_hit_is_accumulated(&hit)) {
		announced = sift_map_get(&waits->sums_by_number, hit.time - SIFT_TIME_RESERVED);
	} else if (event->timed && hit.period <= hit.time) {
		wait.kind = SIFT_WAIT_WHOLE;
		wait.start_ns = hit.time - hit.period;
		wait.end_ns = hit.time;
		wait.cpu = hit.cpu;
		if ((current = sift_task_wait_find(waits, hit.task))) {
			current->left_ns = 0;
			current->arrived_ns = hit.time;
		}
	}
	/* A sum's addresses were looked up when it began, and may mean other code by now. */
	if (announced)
		wait.stack = announced->stack;
	else if (waits->reads_stacks && sift_read_wait_stack(waits->pass, &hit, false, &wait.stack) < 0)
		return -1;
	return sift_waits_tell(waits, &wait);
}

static int begin_sum(struct sift_waits *waits, const struct sift_task *task, const struct sift_memo *memo)
{
	struct sift_wait *sum = sift_arena_new(&waits->arena, *sum);

	if (!sum || !sift_vec_push(&waits->sums, sum) ||
	    !sift_map_put(&waits->sums_by_number, memo->number, sum))
		return sift_no_memory(waits->pass->err);
	*sum = sum_of(task, 0);
	return waits->reads_stacks ? sift_read_memo_stack(waits->pass, task, memo, &sum->stack) : 0;
}

/* The program cannot tell whether a task that it has yet to see is asleep, nor where. The recorder has
 * looked. */
static int take_waiting(struct sift_waits *waits, struct sift_task_wait *current,
                        const struct sift_memo *memo)
{
	uint64_t start_ns = sift_waits_start_ns(waits);

	/* The wait can end between its being listed and the memo's being stamped. */
	if (memo->moment_ns ? memo->moment_ns < current->arrived_ns && !(memo->flags & SIFT_MEMO_FINAL)
	                    : !current->began_before)
		return 0;
	current->left_ns = sift_max(memo->moment_ns, start_ns);
	current->began_before = memo->moment_ns < start_ns;
	current->is_final = memo->flags & SIFT_MEMO_FINAL;
	current->stats = (struct sift_wait_stats){ memo->number, memo->longest_ns, 0 };
	if (!memo->moment_ns)
		return 0;
	current->state = memo->state;
	return waits->judges ? sift_read_memo_stack(waits->pass, current->task, memo, &current->stack) : 0;
}

static int take_resumption(struct sift_waits *waits, struct sift_task_wait *current, uint64_t time)
{
	struct sift_wait wait = sift_task_wait_until(current, SIFT_WAIT_OPEN_AT_START, time);
	bool began_before = current->began_before;

	wait.start_ns = sift_waits_start_ns(waits);
	wait.stack = current->found_stack;
	*current = (struct sift_task_wait){ current->task, .arrived_ns = time };
	return began_before && wait.start_ns < time ? sift_waits_tell(waits, &wait) : 0;
}

int sift_bpf_waits_take_memo(struct sift_waits *waits, struct sift_task_wait *current,
                             const struct sift_memo *memo)
{
	switch (memo->kind) {
	case SIFT_MEMO_SUM:
		return begin_sum(waits, current->task, memo);
	case SIFT_MEMO_WAITING:
		return take_waiting(waits, current, memo);
	case SIFT_MEMO_RESUMED:
		return take_resumption(waits, current, memo->moment_ns);
	case SIFT_MEMO_ASLEEP:
		if (!current->arrived_ns && !current->left_ns && !current->found_ns) {
			current->began_before = true;
			current->state = memo->state;
		}
		current->found_ns = memo->moment_ns;
		return waits->judges
		               ? sift_read_memo_stack(waits->pass, current->task, memo, &current->found_stack)
		               : 0;
	default:
		return 0;
	}
}

/* A recorder that stopped has listed every open wait once more. One that it left out went into a sum. */
int sift_bpf_waits_close(struct sift_waits *waits, struct sift_task_wait *current)
{
	enum sift_wait_kind kind = current->began_before ? SIFT_WAIT_OPEN_THROUGHOUT : SIFT_WAIT_OPEN_AT_END;
	struct sift_wait wait;

	if (current->left_ns >= waits->stopped_ns || (waits->has_stopped && !current->is_final))
		return 0;
	if (current->began_before && !current->stack.path)
		current->stack = current->found_stack;
	sift_task_wait_choose_stack(current);
	wait = sift_task_wait_until(current, kind, waits->stopped_ns);
	return sift_waits_tell(waits, &wait);
}
