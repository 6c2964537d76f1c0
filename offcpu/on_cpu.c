#include "offcpu/on_cpu.h"

#include "decode/analyses/stack_sums.h"
#include "offcpu/offcpu.h"
#include "sched/stays.h"

#define RECORD_FOR_WALL "record with `perfsift record --off-cpu -g -e cpu-clock`"

static bool tells_time(const struct sift_attr *attr)
{
	return sift_attr_is_clock(attr) ||
	       (attr->flags & SIFT_ATTR_FREQ && attr->sample_period && attr->type != SIFT_TYPE_SOFTWARE &&
	        attr->type != SIFT_TYPE_TRACEPOINT);
}

/* A clock comes first, since it needs no context switches. NULL if no event tells time. */
static const struct sift_attr *default_clock(const struct sift_header *header)
{
	sift_vec_each(attr, &header->attrs)
		if (sift_attr_is_clock(*attr))
			return *attr;
	sift_vec_each(attr, &header->attrs)
		if (tells_time(*attr))
			return *attr;
	return NULL;
}

static int choose_clock(struct sift_on_cpu *on_cpu, struct sift_pass *pass)
{
	const struct sift_waits *waits = sift_pass_state(pass, &sift_waits_analysis);
	const struct sift_header *header = pass->header;
	const char *name = on_cpu->event;
	const struct sift_attr *clock = name ? sift_header_find_event(header, name) : default_clock(header);

	if (clock ? !tells_time(clock) : name || waits->source == SIFT_SOURCE_BPF) {
		sift_error_set(pass->err, SIFT_WRONG_INPUT,
		               "--wall needs samples that tell time on the CPU, and %s has ", header->name);
		sift_header_list_events(header, pass->err);
		sift_error_append(pass->err, "; " RECORD_FOR_WALL ", or draw --off-cpu alone");
		return -1;
	}
	if (!clock)
		sift_pass_warn(pass,
		               "%s has no clock samples, so time on the CPU has no stacks; record with -g -e "
		               "cpu-clock",
		               header->name);
	if (clock && clock->flags & (SIFT_ATTR_EXCLUDE_KERNEL | SIFT_ATTR_EXCLUDE_USER))
		sift_pass_warn(
			pass,
			"%s does not sample both the kernel and user space, so some time on the CPU is not "
			"drawn",
			clock->name);
	on_cpu->clock = clock;
	return 0;
}

static int take_sample(void *state, struct sift_pass *pass, const struct sift_hit *hit)
{
	struct sift_on_cpu *on_cpu = state;
	struct sift_spent spent = { .task = hit->task,
		                    .comm = hit->task->comm,
		                    .cpu = hit->cpu,
		                    .time = hit->time,
		                    .weight = { hit->period, 1 },
		                    .counts_events = !sift_attr_is_clock(hit->attr) };

	if (!hit->tid || hit->attr != on_cpu->clock)
		return 0;
	if (!(spent.path = sift_sum_sample(pass, hit, hit->period)))
		return -1;
	spent.cut_short = pass->stack.cut_short;
	return sift_listeners_tell(&on_cpu->listeners, pass, &spent);
}

static int add_stackless(struct sift_on_cpu *on_cpu, struct sift_pass *pass, struct sift_spent spent)
{
	struct sift_thread_time *thread = sift_vec_slot(&on_cpu->threads, spent.task->index);
	const struct sift_stackless_time *last;

	if (!thread)
		return sift_no_memory(pass->err);
	last = thread->stackless ? &on_cpu->stackless.at[thread->stackless - 1] : NULL;
	if (!thread->stackless || last->comm != spent.comm || last->cgroup != spent.task->cgroup) {
		if (!sift_vec_push(&on_cpu->stackless,
		                   (struct sift_stackless_time){ spent.task, spent.comm,
		                                                 .cgroup = spent.task->cgroup }))
			return sift_no_memory(pass->err);
		thread->stackless = on_cpu->stackless.len;
	}
	sift_weight_add(&on_cpu->stackless.at[thread->stackless - 1].weight, spent.weight);
	return sift_listeners_tell(&on_cpu->listeners, pass, &spent);
}

static int take_stay(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_stay *stay = item;
	struct sift_on_cpu *on_cpu = state;
	uint64_t start_ns = stay->start_ns, end_ns = stay->end_ns;
	struct sift_thread_time *thread;

	if (!stay->is_selected || !sift_filter_clip(pass->filter, &start_ns, &end_ns) || start_ns == end_ns)
		return 0;
	if (!on_cpu->clock)
		return add_stackless(on_cpu, pass,
		                     (struct sift_spent){ .task = stay->task,
		                                          .comm = stay->comm,
		                                          .cpu = stay->cpu,
		                                          .time = start_ns,
		                                          .weight = { end_ns - start_ns, 1 },
		                                          .lasts = true });
	if (!(thread = sift_vec_slot(&on_cpu->threads, stay->task->index)))
		return sift_no_memory(pass->err);
	thread->run_ns += end_ns - start_ns;
	on_cpu->has_run_times = true;
	return 0;
}

/*
 * The kernel shortens the period of a thread that often sleeps, so the number of its samples overstates its
 * time. Its run time is shared out by their periods instead.
 */
static int share_run_times(struct sift_on_cpu *on_cpu, struct sift_pass *pass)
{
	struct sift_paths *paths = &pass->paths;
	struct sift_error *err = pass->err;

	sift_vec_each(sum, &paths->by_owner.all) {
		struct sift_thread_time *thread =
			sift_vec_slot(&on_cpu->threads, paths->owners.at[sum->owner]->task->index);

		if (!thread)
			return sift_no_memory(err);
		if (__builtin_add_overflow(thread->count, sum->weight.period, &thread->count))
			return sift_too_heavy(err);
	}
	sift_vec_each(sum, &paths->by_owner.all) {
		const struct sift_thread_time *thread =
			&on_cpu->threads.at[paths->owners.at[sum->owner]->task->index];

		sum->weight.period = sift_thread_time_of(thread, sum->weight.period);
	}
	for (size_t i = 0; i < on_cpu->threads.len; i++) {
		const struct sift_task *task = pass->tasks.all.at[i];
		struct sift_spent spent = { .task = task,
			                    .comm = task->comm,
			                    .cpu = -1,
			                    .time = SIFT_UNTIMED,
			                    .weight = { on_cpu->threads.at[i].run_ns, 1 } };

		if (spent.weight.period && !on_cpu->threads.at[i].count &&
		    add_stackless(on_cpu, pass, spent) < 0)
			return -1;
	}
	return 0;
}

static int turn_counts_into_time(void *state, struct sift_pass *pass)
{
	struct sift_on_cpu *on_cpu = state;
	const struct sift_attr *event = on_cpu->clock;

	if (!event || sift_attr_is_clock(event))
		return 0;
	/* Waits that began asleep do not give run times: the rest of a thread's life includes preemption. */
	if (!on_cpu->has_run_times && pass->paths.by_owner.all.len)
		return sift_fail(pass->err, SIFT_WRONG_INPUT,
		                 "--wall cannot turn samples of %s into time, because no context switches in "
		                 "%s tell how long their threads ran; " RECORD_FOR_WALL
		                 ", or draw --off-cpu alone",
		                 event->name, pass->header->name);
	return share_run_times(on_cpu, pass);
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct sift_on_cpu *on_cpu = state;

	if (choose_clock(on_cpu, pass) < 0)
		return -1;
	if (!on_cpu->clock || !sift_attr_is_clock(on_cpu->clock))
		sift_pass_listen(pass, &sift_stays_analysis, take_stay, on_cpu);
	return 0;
}

static void free_state(void *state)
{
	struct sift_on_cpu *on_cpu = state;

	sift_vec_free(&on_cpu->stackless);
	sift_vec_free(&on_cpu->threads);
}

const struct sift_analysis sift_on_cpu_analysis = {
	SIFT_NEEDS(&sift_offcpu_analysis, &sift_stays_analysis),
	.start = start,
	.take_sample = take_sample,
	.finish = turn_counts_into_time,
	.free = free_state,
};
