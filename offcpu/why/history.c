#include "offcpu/why/history.h"

#include "decode/spans/interrupts.h"
#include "offcpu/locks/locks.h"
#include "reader/record/memo.h"
#include "sched/stays.h"

/* So many pages are walked together, which is well within what the store keeps in memory. */
#define PAGES_AT_ONCE (SIFT_LOG_FRAMES / 8)

static int status_of(const struct sift_history *history)
{
	return history->store.failed ? -1 : 0;
}

static int take_wakeup(void *state, struct sift_pass *pass SIFT_UNUSED, const void *step)
{
	struct sift_history *history = state;

	sift_sleeps_take_wakeup(&history->sleeps, step);
	return status_of(history);
}

static inline bool note_cgroup(struct sift_task_history *known, const char *cgroup, uint64_t time)
{
	return !cgroup ||
	       (known->cgroups.len && known->cgroups.at[known->cgroups.len - 1].cgroup == cgroup) ||
	       sift_vec_push(&known->cgroups, (struct sift_membership){ time, cgroup });
}

static int take_wait(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_wait *wait = item;
	struct sift_history *history = state;
	struct sift_task_history *known;
	uint64_t relay_ns, start_ns;
	uint32_t sleep;

	if (wait->kind == SIFT_WAIT_ACCUMULATED)
		return 0;
	known = sift_vec_slot(&history->tasks, wait->task->index);
	if (!known || !note_cgroup(known, wait->task->cgroup, wait->start_ns))
		return sift_no_memory(pass->err);
	sleep = sift_sleeps_take_wait(&history->sleeps, wait, &relay_ns);
	start_ns = sift_min(sift_max(wait->start_ns, known->waits.last_ns), wait->end_ns);
	sift_log_add(&history->store, &known->waits, struct sift_past_wait, wait->end_ns, start_ns,
	             wait->readying.time, sleep, wait->readying.waker ? wait->readying.waker->index + 1 : 0,
	             sift_min(relay_ns, UINT32_MAX), wait->cpu, wait->queued_cpu);
	return status_of(history);
}

static int take_stay(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_stay *stay = item;
	struct sift_past_stay past = { stay->end_ns,
		                       stay->task ? stay->task->index + SIFT_FIRST_HOLDER : SIFT_HOLDER_IDLE,
		                       stay->prio };
	struct sift_history *history = state;
	struct sift_cpu_history *cpu;

	if (stay->task) {
		struct sift_task_history *known = sift_vec_slot(&history->tasks, stay->task->index);

		if (!known)
			return sift_no_memory(pass->err);
		if (!known->first_cpu || stay->open_at_start)
			known->first_cpu = stay->cpu + 1;
		if (sift_state_is_final(stay->state))
			known->ended_ns = stay->end_ns;
	}
	if (stay->cpu < 0)
		return 0;
	if (!(cpu = sift_vec_slot(&history->cpus, stay->cpu)))
		return sift_no_memory(pass->err);
	/* It comes last, but was first. */
	if (stay->open_at_start && cpu->stays.len) {
		cpu->first = past;
		return 0;
	}
	if (stay->start_ns > cpu->stays.last_ns)
		sift_log_add(&history->store, &cpu->stays, struct sift_past_stay, stay->start_ns,
		             .holder = 0);
	sift_log_add(&history->store, &cpu->stays, struct sift_past_stay, past.end_ns, past.holder,
	             past.prio);
	return status_of(history);
}

static void add_span(struct sift_history *history, struct sift_log *log, uint64_t start_ns, uint64_t end_ns,
                     const char *name)
{
	start_ns = sift_max(start_ns, log->last_ns);
	if (start_ns < end_ns)
		sift_log_add(&history->store, log, struct sift_past_span, end_ns, start_ns, name);
}

static int take_interrupt(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_span *span = item;
	struct sift_history *history = state;
	struct sift_cpu_history *cpu;

	if (span->doubt || sift_span_is_work(span) || sift_interrupt_on(history->interrupts, span->cpu))
		return 0;
	if (!(cpu = sift_vec_slot(&history->cpus, span->cpu)))
		return sift_no_memory(pass->err);
	add_span(history, &cpu->interrupts, span->start_ns, span->end_ns, span->name);
	return status_of(history);
}

static int take_activity(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_activity_item *activity = item;
	struct sift_history *history = state;
	struct sift_task_history *known = sift_vec_slot(&history->tasks, activity->task->index);
	struct sift_clues clues = sift_clues_of(&history->sleeps.book, pass->stack.resolver, activity->path);

	if (!known || history->sleeps.book.failed ||
	    (!known->extras && !(known->extras = sift_zalloc(1, sizeof *known->extras))))
		return sift_no_memory(pass->err);
	if (!activity->path ||
	    (clues.bits & SIFT_CLUE_RECLAIM && !sift_activity_sees_reclaim(history->sleeps.activity)))
		add_span(history, &known->extras->reclaims, activity->start_ns, activity->end_ns, NULL);
	else
		sift_log_add(&history->store, &known->extras->samples, struct sift_past_sample,
		             activity->end_ns, activity->path);
	return status_of(history);
}

static int take_migration(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_sched_step *step = item;
	struct sift_history *history = state;
	struct sift_task_history *known = sift_vec_slot(&history->tasks, step->task->index);

	if (!known)
		return sift_no_memory(pass->err);
	sift_log_add(&history->store, &known->migrations, struct sift_past_mark, step->event->time,
	             (uint32_t)step->cpu);
	return status_of(history);
}

static int take_record(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	struct sift_history *history = state;
	struct sift_memo memo;

	if (event->frame.type == SIFT_RECORD_GAP)
		add_span(history, &history->gaps, event->time, event->gap.end_ns, NULL);
	if (!sift_memo_read(&memo, event) || memo.kind != SIFT_MEMO_STEAL)
		return status_of(history);
	for (uint32_t i = 0; i + 1 < memo.pairs.count && sift_word(memo.pairs, i) < SIFT_MAX_CPUS; i += 2) {
		struct sift_cpu_history *cpu = sift_vec_slot(&history->cpus, sift_word(memo.pairs, i));

		if (!cpu)
			return sift_no_memory(pass->err);
		sift_log_add(&history->store, &cpu->steal, struct sift_past_mark, memo.moment_ns,
		             sift_word(memo.pairs, i + 1));
	}
	return status_of(history);
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct sift_history *history = state;

	history->pass = pass;
	history->store.err = pass->err;
	history->store.threaded = pass->origin->jobs > 1;
	history->interrupts = sift_pass_state(pass, &sift_interrupts_analysis);
	history->throttling = sift_pass_state(pass, &sift_throttling_analysis);
	history->sleeps = (struct sift_sleeps){ pass,
		                                sift_pass_state(pass, &sift_sched_analysis),
		                                sift_pass_state(pass, &sift_contexts_analysis),
		                                sift_pass_state(pass, &sift_activity_analysis),
		                                sift_pass_state(pass, &sift_locks_analysis),
		                                .handoffs.store = &history->store };
	history->waits = sift_waits_listen(
		pass, take_wait, state, SIFT_WAITS_JUDGED | SIFT_WAITS_WITH_STACKS | SIFT_WAITS_WITH_WAKERS);
	history->signs = sift_signs_watch(pass, NULL, NULL);
	sift_pass_listen(pass, &sift_interrupts_analysis, take_interrupt, state);
	sift_pass_listen(pass, &sift_activity_analysis, take_activity, state);
	sift_sched_listen(pass, SIFT_SCHED_WAKEUP, take_wakeup, state);
	sift_sched_listen(pass, SIFT_SCHED_WAKEUP_NEW, take_wakeup, state);
	sift_sched_listen(pass, SIFT_SCHED_MIGRATE, take_migration, state);
	sift_pass_listen(pass, &sift_stays_analysis, take_stay, state);
	return history->waits ? 0 : -1;
}

static int compare_tasks(const void *left, const void *right)
{
	const struct sift_task *a = *(const struct sift_task *const *)left,
			       *b = *(const struct sift_task *const *)right;

	return a->tid != b->tid ? sift_compare(a->tid, b->tid) : sift_compare(a->index, b->index);
}

static int finish(void *state, struct sift_pass *pass)
{
	struct sift_history *history = state;

	history->first_ns = sift_health_first_ns(pass->header->health);
	history->last_ns = sift_health_last_ns(pass->header->health);
	if (!sift_vec_extend(&history->tasks, pass->tasks.all.len))
		return sift_no_memory(pass->err);
	sift_vec_each(task, &pass->tasks.all)
		if ((*task)->tid > 0 && !sift_vec_push(&history->by_id, *task))
			return sift_no_memory(pass->err);
	sift_vec_sort(&history->by_id, compare_tasks);
	sift_log_store_seal(&history->store);
	return status_of(history);
}

struct sift_wait sift_history_recall(const struct sift_history *history, const struct sift_task *task,
                                     const struct sift_past_wait *wait)
{
	const struct sift_sleep *sleep = sift_sleep_of(history, wait);

	return (struct sift_wait){
		.kind = sleep->kind,
		.task = task,
		.start_ns = wait->start_ns,
		.end_ns = wait->end_ns,
		.stack.path = sleep->stack,
		.state = sleep->state,
		.concern = sleep->concern,
		.cpu = sift_past_cpu(wait->cpu),
		.prio = sleep->prio == INT16_MIN ? SIFT_NO_PRIO : sleep->prio,
		.readying = { wait->woken_ns, sift_waker_of(history, wait), sleep->readied_by,
		              sleep->waker_kind },
		.waker_stack.path = sleep->waker_stack,
		.queued_cpu = sift_past_cpu(wait->queued_cpu),
	};
}

const char *sift_history_cgroup(const struct sift_history *history, const struct sift_task *task,
                                uint64_t time)
{
	const struct sift_task_history *known = sift_history_of(history, task);
	size_t i = known->cgroups.len;

	while (i > 1 && known->cgroups.at[i - 1].since_ns > time)
		i--;
	return i ? known->cgroups.at[i - 1].cgroup : task->cgroup;
}

const struct sift_task *sift_history_task(const struct sift_history *history, int64_t tid, uint64_t time)
{
	const struct sift_task *found = NULL;
	size_t low = 0, high = history->by_id.len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (history->by_id.at[middle]->tid >= tid)
			high = middle;
		else
			low = middle + 1;
	}
	for (; low < history->by_id.len && history->by_id.at[low]->tid == tid; low++) {
		uint64_t ended_ns = sift_history_of(history, history->by_id.at[low])->ended_ns;

		found = history->by_id.at[low];
		if (time < (ended_ns ? ended_ns : found->exited_ns ? found->exited_ns : UINT64_MAX))
			break;
	}
	return found;
}

bool sift_history_each_wait(struct sift_history *history, sift_wait_visitor *visit, void *context)
{
	uint64_t rounds = history->store.pages / sift_max(PAGES_AT_ONCE, history->tasks.len / 16) + 1;
	uint64_t step_ns = (history->last_ns - history->first_ns) / rounds;
	size_t *next = sift_zalloc(history->tasks.len + 1, sizeof *next);
	bool ok = next || sift_no_memory_null(history->pass->err);

	for (uint64_t round = 1; ok && round <= rounds; round++) {
		uint64_t until_ns = round == rounds ? UINT64_MAX : history->first_ns + round * step_ns;

		for (size_t i = 0; ok && i < history->tasks.len; i++) {
			const struct sift_task *task = history->pass->tasks.all.at[i];

			for (; ok && next[i] < history->tasks.at[i].waits.len; next[i]++) {
				struct sift_past_wait wait = sift_history_wait(history, task, next[i]);

				if (wait.end_ns > until_ns)
					break;
				ok = visit(context, task, next[i], &wait);
			}
		}
	}
	sift_free(next);
	return ok && !history->store.failed;
}

static int require(const struct sift_header *header, struct sift_error *err)
{
	return sift_source_for(header) == SIFT_SOURCE_NONE ? sift_sched_require(header, err) : 0;
}

static void free_state(void *state)
{
	struct sift_history *history = state;

	sift_vec_each(task, &history->tasks) {
		sift_log_free(&task->waits);
		sift_log_free(&task->migrations);
		if (task->extras) {
			sift_log_free(&task->extras->samples);
			sift_log_free(&task->extras->reclaims);
		}
		sift_free(task->extras);
		sift_vec_free(&task->cgroups);
	}
	sift_vec_each(cpu, &history->cpus) {
		sift_log_free(&cpu->stays);
		sift_log_free(&cpu->interrupts);
		sift_log_free(&cpu->steal);
	}
	sift_vec_free(&history->tasks);
	sift_vec_free(&history->cpus);
	sift_vec_free(&history->by_id);
	sift_log_free(&history->gaps);
	sift_sleeps_free(&history->sleeps);
	sift_log_store_free(&history->store);
}

const struct sift_analysis sift_history_analysis = {
	.size = sizeof(struct sift_history),
	SIFT_NEEDS(&sift_waits_analysis, &sift_stays_analysis, &sift_signs_analysis),
	SIFT_USES(&sift_contexts_analysis, &sift_activity_analysis, &sift_locks_analysis,
	          &sift_throttling_analysis),
	.is_restartable = true,
	.require = require,
	.start = start,
	.take_record = take_record,
	.finish = finish,
	.free = free_state,
};
