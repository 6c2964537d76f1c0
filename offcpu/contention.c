#include "offcpu/contention.h"

/* A leg of a delay, during which the task waited for one CPU. */
struct leg {
	uint64_t start_ns, end_ns;
	int32_t cpu;
};

static uint64_t overlap(const struct sift_stretch *stretch, struct leg leg)
{
	uint64_t from = sift_max(stretch->start_ns, leg.start_ns), to = sift_min(stretch->end_ns, leg.end_ns);

	return to > from ? to - from : 0;
}

static uint64_t total_overlap(const sift_stretches *all, struct leg leg)
{
	uint64_t ns = 0;

	for (size_t i = sift_stretches_after(all, leg.start_ns);
	     i < all->len && all->at[i].start_ns < leg.end_ns; i++)
		ns += overlap(&all->at[i], leg);
	return ns;
}

/* Adds what each CPU did during @leg: the holders of its own, and to @idle the idle time of each other. */
static bool add_leg(struct sift_contention *contention, const struct sift_history *history, struct leg leg,
                    uint64_t *idle)
{
	for (int32_t cpu = 0; (size_t)cpu < history->cpus.len; cpu++) {
		const sift_stretches *holders = &history->cpus.at[cpu].holders;

		if (cpu == leg.cpu)
			contention->interrupt_ns += total_overlap(&history->cpus.at[cpu].interrupts, leg);
		for (size_t i = sift_stretches_after(holders, leg.start_ns);
		     i < holders->len && holders->at[i].start_ns < leg.end_ns; i++) {
			const struct sift_stretch *held = &holders->at[i];
			struct sift_holder holder = { held->task, cpu, held->task ? held->prio : SIFT_NO_PRIO,
				                      overlap(held, leg) };

			if (cpu == leg.cpu) {
				if (holder.ns && !sift_vec_push(&contention->holders, holder))
					return false;
				contention->unknown_ns -= sift_min(holder.ns, contention->unknown_ns);
			} else if (!holder.task) {
				idle[cpu] += holder.ns;
			}
		}
	}
	return true;
}

static int by_identity(const void *left, const void *right)
{
	const struct sift_holder *a = left, *b = right;
	int rc = sift_compare(a->task ? a->task->index + 1 : 0, b->task ? b->task->index + 1 : 0);

	rc = rc ? rc : sift_compare(a->cpu, b->cpu);
	return rc ? rc : sift_compare(a->prio, b->prio);
}

static int longest_first(const void *left, const void *right)
{
	int rc =
		sift_compare(((const struct sift_holder *)right)->ns, ((const struct sift_holder *)left)->ns);

	return rc ? rc : by_identity(left, right);
}

static void sum_holders(struct sift_contention *contention)
{
	size_t kept = 0;

	sift_vec_sort(&contention->holders, by_identity);
	sift_vec_each(holder, &contention->holders) {
		if (kept && !by_identity(&contention->holders.at[kept - 1], holder))
			contention->holders.at[kept - 1].ns += holder->ns;
		else
			contention->holders.at[kept++] = *holder;
	}
	contention->holders.len = kept;
	sift_vec_sort(&contention->holders, longest_first);
}

/* If no event tells when it moved, all of the delay is put down to the CPU that it got. */
static bool follow_legs(struct sift_contention *contention, const struct sift_history *history,
                        const struct sift_wait *wait, uint64_t *idle)
{
	struct leg leg = { wait->readying.time, 0, wait->queued_cpu };

	sift_vec_each(move, &sift_history_of(history, wait->task)->migrations) {
		if (move->time < leg.start_ns || move->time > wait->end_ns)
			continue;
		leg.end_ns = move->time;
		if (!add_leg(contention, history, leg, idle))
			return false;
		leg = (struct leg){ move->time, 0, move->to_cpu };
		contention->migrations++;
	}
	leg.end_ns = wait->end_ns;
	if (!sift_wait_is_unended(wait)) {
		contention->migrations += leg.cpu >= 0 && leg.cpu != wait->cpu;
		leg.cpu = wait->cpu;
	}
	return add_leg(contention, history, leg, idle);
}

bool sift_contention_find(struct sift_contention *contention, const struct sift_history *history,
                          const struct sift_wait *wait)
{
	uint64_t *idle = sift_zalloc(history->cpus.len + 1, sizeof *idle);
	bool ok;

	sift_vec_free(&contention->holders);
	*contention = (struct sift_contention){ .unknown_ns = wait->end_ns - wait->readying.time,
		                                .first_cpu = wait->queued_cpu,
		                                .idle_cpu = -1 };
	ok = idle && follow_legs(contention, history, wait, idle);
	for (size_t cpu = 0; ok && cpu < history->cpus.len; cpu++) {
		if (idle[cpu] > contention->idle_ns) {
			contention->idle_ns = idle[cpu];
			contention->idle_cpu = cpu;
		}
	}
	sift_free(idle);
	sum_holders(contention);
	return ok;
}
