/* Waits from offcpu-time samples and their memos. The BPF program timed each, so a gap does not spoil it. */
#include "offcpu/adapter.h"

static struct sift_wait empty_sum(const struct sift_task *task)
{
	return (struct sift_wait){ SIFT_WAIT_ACCUMULATED, task,
		                   .state = SIFT_ASLEEP,  .cpu = -1,
		                   .prio = SIFT_NO_PRIO,  .queued_cpu = -1 };
}

int sift_bpf_waits_feed(struct sift_waits *waits, const struct sift_event *event, struct sift_error *err)
{
	struct sift_wait *wait = waits->ended;
	const struct sift_wait *announced;
	struct sift_task_wait *current;
	struct sift_hit hit = { 0 };

	if (event->frame.type != SIFT_RECORD_SAMPLE || !event->attr->is_off_cpu)
		return 0;
	if (!sift_hit_read(&hit, event, waits->sched->tasks))
		return sift_no_memory(err);
	*wait = empty_sum(hit.task);
	wait->end_ns = hit.period;
	waits->ended_count = 1;
	if (sift_hit_is_accumulated(&hit)) {
		/* Its addresses were looked up when it began, and may mean other code by now. */
		announced = sift_map_get(&waits->sums_by_number, hit.time - SIFT_TIME_RESERVED);
		if (announced) {
			wait->stack = announced->stack;
			return 0;
		}
	} else if (event->timed && hit.period <= hit.time) {
		wait->kind = SIFT_WAIT_WHOLE;
		wait->start_ns = hit.time - hit.period;
		wait->end_ns = hit.time;
		wait->cpu = hit.cpu;
		if ((current = sift_task_wait_find(waits, hit.task))) {
			current->left_ns = 0;
			current->arrived_ns = hit.time;
		}
	}
	return sift_read_wait_stack(waits, waits->stack, &hit, false, &wait->stack, err);
}

static int begin_sum(struct sift_waits *waits, const struct sift_event *event, const struct sift_memo *memo,
                     const struct sift_task *task, struct sift_error *err)
{
	struct sift_wait *sum = sift_arena_new(&waits->arena, *sum);

	if (!sum)
		return sift_no_memory(err);
	*sum = empty_sum(task);
	if (!sift_vec_push(&waits->sums, sum) || !sift_map_put(&waits->sums_by_number, memo->number, sum))
		return sift_no_memory(err);
	return sift_read_memo_stack(waits, waits->stack, event, memo, &sum->stack, err);
}

static void take_totals(struct sift_waits *waits, struct sift_words pairs)
{
	for (uint32_t i = 0; i < pairs.count; i += 2) {
		struct sift_wait *sum = sift_map_get(&waits->sums_by_number, sift_word(pairs, i));

		if (sum)
			sum->end_ns = sift_word(pairs, i + 1);
	}
}

/* The program cannot tell whether a task that it has yet to see is asleep, nor where. The recorder has
 * looked. */
static int take_waiting(struct sift_waits *waits, const struct sift_event *event,
                        const struct sift_memo *memo, struct sift_task_wait *current, struct sift_error *err)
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
	return sift_read_memo_stack(waits, waits->open_stack, event, memo, &current->stack, err);
}

static void take_resumption(struct sift_waits *waits, const struct sift_task *task,
                            struct sift_task_wait *current, uint64_t time)
{
	current->left_ns = sift_waits_start_ns(waits);
	current->stack = current->found_stack;
	if (current->began_before && current->left_ns < time)
		sift_task_wait_end(waits, task, current, SIFT_WAIT_OPEN_AT_START, time);
	*current = (struct sift_task_wait){ .arrived_ns = time };
}

int sift_bpf_waits_take_memo(struct sift_waits *waits, const struct sift_event *event,
                             const struct sift_memo *memo, struct sift_error *err)
{
	const struct sift_task *task =
		event->tid > 0 ? sift_tasks_find(waits->sched->tasks, event->tid) : NULL;
	struct sift_task_wait *current;

	if (memo->kind == SIFT_MEMO_TOTALS)
		take_totals(waits, memo->pairs);
	if (!task)
		return 0;
	if (!(current = sift_task_wait_of(waits, task)))
		return sift_no_memory(err);
	switch (memo->kind) {
	case SIFT_MEMO_SUM:
		return begin_sum(waits, event, memo, task, err);
	case SIFT_MEMO_WAITING:
		return take_waiting(waits, event, memo, current, err);
	case SIFT_MEMO_RESUMED:
		take_resumption(waits, task, current, memo->moment_ns);
		return 0;
	case SIFT_MEMO_ASLEEP:
		if (!current->arrived_ns && !current->left_ns && !current->found_ns) {
			current->began_before = true;
			current->state = memo->state;
		}
		current->found_ns = memo->moment_ns;
		return sift_read_memo_stack(waits, waits->open_stack, event, memo, &current->found_stack,
		                            err);
	default:
		return 0;
	}
}

/* A recorder that stopped has listed every open wait once more. One that it left out went into a sum. */
void sift_bpf_waits_close(struct sift_waits *waits, const struct sift_task *task,
                          struct sift_task_wait *current)
{
	if (current->began_before && !current->stack.path)
		current->stack = current->found_stack;
	sift_task_wait_choose_stack(current);
	if (current->left_ns < waits->stopped_ns && (current->is_final || !waits->has_stopped))
		sift_task_wait_end(waits, task, current,
		                   current->began_before ? SIFT_WAIT_OPEN_THROUGHOUT : SIFT_WAIT_OPEN_AT_END,
		                   waits->stopped_ns);
	current->left_ns = 0;
}

bool sift_bpf_waits_next_sum(struct sift_waits *waits)
{
	while (!waits->has_stopped && waits->next_sum < waits->sums.len && !waits->ended_count) {
		waits->ended[0] = *waits->sums.at[waits->next_sum++];
		waits->ended_count = waits->ended[0].end_ns > 0;
	}
	return waits->ended_count;
}
