#include "offcpu/why/contention.h"

struct finder {
	struct sift_contention *contention;
	struct sift_history *history;
	uint64_t *own_idle_ns; /* by CPU: its idle time while the task waited for it */
};

static uint64_t interrupt_ns(struct sift_history *history, const struct sift_delay_part *part)
{
	const struct sift_log *log = &history->cpus.at[part->cpu].interrupts;
	uint64_t ns = 0;

	for (size_t i = sift_log_after(&history->store, log, struct sift_past_span, part->start_ns);
	     i < log->len; i++) {
		struct sift_past_span span = sift_log_at(&history->store, log, struct sift_past_span, i);

		if (span.start_ns >= part->end_ns)
			break;
		ns += sift_min(span.end_ns, part->end_ns) - sift_max(span.start_ns, part->start_ns);
	}
	return ns;
}

static bool take_part(void *context, const struct sift_delay_part *part)
{
	struct finder *finder = context;
	struct sift_contention *contention = finder->contention;
	struct sift_holder key = { part->cause,
		                   part->evidence,
		                   part->culprit,
		                   part->quota,
		                   .cpu = part->cause == SIFT_WHY_UNKNOWN ? -1 : part->cpu,
		                   .prio = part->prio };
	struct sift_holder *holder =
		sift_keyed_get(&contention->holders, &key, offsetof(struct sift_holder, ns), sizeof key);
	uint64_t ns = part->end_ns - part->start_ns;

	if (!holder)
		return false;
	holder->ns += ns;
	if ((size_t)part->cpu < finder->history->cpus.len) {
		contention->interrupt_ns += interrupt_ns(finder->history, part);
		finder->own_idle_ns[part->cpu] +=
			sift_cpu_idle_ns(finder->history, part->cpu, part->start_ns, part->end_ns);
	}
	contention->throttled_ns += part->cause == SIFT_WHY_THROTTLED ? ns : 0;
	return true;
}

static int longest_first(const void *left, const void *right)
{
	const struct sift_holder *a = *(void *const *)left, *b = *(void *const *)right;
	int rc = sift_compare(a->cause == SIFT_WHY_UNKNOWN, b->cause == SIFT_WHY_UNKNOWN);

	rc = rc ? rc : sift_compare(b->ns, a->ns);
	rc = rc ? rc : sift_compare(a->task ? a->task->index + 1 : 0, b->task ? b->task->index + 1 : 0);
	rc = rc ? rc : sift_compare(a->evidence, b->evidence);
	rc = rc ? rc : strcmp(a->quota ? a->quota : "", b->quota ? b->quota : "");
	rc = rc ? rc : sift_compare(a->cpu, b->cpu);
	return rc ? rc : sift_compare(a->prio, b->prio);
}

int sift_contention_find(struct sift_contention *contention, struct sift_history *history,
                         const struct sift_task *task, const struct sift_past_wait *wait)
{
	struct finder finder = { contention, history, sift_zalloc(history->cpus.len + 1, sizeof(uint64_t)) };
	struct sift_stretch delay = { task, wait->woken_ns, wait->end_ns, 0 };
	bool ok;

	sift_keyed_free(&contention->holders);
	*contention = (struct sift_contention){ .migrations = sift_delay_migrations(history, task, wait),
		                                .idle_cpu = -1 };
	ok = finder.own_idle_ns && sift_delay_walk(history, delay, wait, take_part, &finder);
	for (int32_t cpu = 0; ok && (size_t)cpu < history->cpus.len; cpu++) {
		uint64_t idle_ns = sift_cpu_idle_ns(history, cpu, delay.start_ns, delay.end_ns) -
		                   finder.own_idle_ns[cpu];

		if (idle_ns > contention->idle_ns) {
			contention->idle_ns = idle_ns;
			contention->idle_cpu = cpu;
		}
	}
	sift_free(finder.own_idle_ns);
	sift_vec_sort(&contention->holders.all, longest_first);
	if (!ok)
		return sift_no_memory(history->pass->err);
	return history->store.failed ? -1 : 0;
}
