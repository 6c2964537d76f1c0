#include "offcpu/contention.h"

/* A leg of a delay, during which the task waited for one CPU. */
struct leg {
	uint64_t start_ns, end_ns;
	int32_t cpu;
};

#define each_overlapping(stretch, stretches, leg)                                                         \
	for (const struct sift_stretch *(stretch) =                                                       \
	             (stretches)->len ? (stretches)->at + sift_stretches_after(stretches, (leg).start_ns) \
	                              : NULL;                                                             \
	     (stretch) && (stretch) < (stretches)->at + (stretches)->len &&                               \
	     (stretch)->start_ns < (leg).end_ns;                                                          \
	     (stretch)++)

static uint64_t overlap(const struct sift_stretch *stretch, struct leg leg)
{
	return sift_overlap(stretch->start_ns, stretch->end_ns, leg.start_ns, leg.end_ns);
}

static bool add_leg(struct sift_contention *contention, const struct sift_history *history, struct leg leg)
{
	const struct sift_cpu_history *cpu;

	if ((size_t)leg.cpu >= history->cpus.len)
		return true;
	cpu = &history->cpus.at[leg.cpu];
	each_overlapping(stretch, &cpu->interrupts, leg)
		contention->interrupt_ns += overlap(stretch, leg);
	each_overlapping(stretch, &cpu->holders, leg) {
		struct sift_holder holder = { stretch->task, leg.cpu,
			                      stretch->task ? stretch->prio : SIFT_NO_PRIO,
			                      overlap(stretch, leg) };

		if (holder.ns && !sift_vec_push(&contention->holders, holder))
			return false;
		contention->unknown_ns -= sift_min(holder.ns, contention->unknown_ns);
	}
	return true;
}

/* Adds to @idle, by CPU, the time that each but the leg's own was idle. */
static void add_idle(uint64_t *idle, const struct sift_history *history, struct leg leg)
{
	for (size_t cpu = 0; cpu < history->cpus.len; cpu++)
		each_overlapping(stretch, &history->cpus.at[cpu].holders, leg)
			idle[cpu] += !stretch->task && (int32_t)cpu != leg.cpu ? overlap(stretch, leg) : 0;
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
		add_idle(idle, history, leg);
		if (!add_leg(contention, history, leg))
			return false;
		leg = (struct leg){ move->time, 0, move->to_cpu };
		contention->migrations++;
	}
	leg.end_ns = wait->end_ns;
	if (!sift_wait_is_unended(wait)) {
		contention->migrations += leg.cpu >= 0 && leg.cpu != wait->cpu;
		leg.cpu = wait->cpu;
	}
	add_idle(idle, history, leg);
	return add_leg(contention, history, leg);
}

bool sift_contention_find(struct sift_contention *contention, const struct sift_history *history,
                          const struct sift_wait *wait)
{
	uint64_t *idle = sift_zalloc(history->cpus.len + 1, sizeof *idle);
	bool ok;

	sift_contention_free(contention);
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

void sift_contention_free(struct sift_contention *contention)
{
	sift_vec_free(&contention->holders);
}
