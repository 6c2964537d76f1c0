#include "offcpu/wait_profile.h"

#include "decode/analyses/profile.h"

static const struct sift_symbol off_cpu_mark = { .name = "[off-CPU]" }, on_cpu_mark = { .name = "[on-CPU]" },
				resumed_mark = { .name = "[at least: began earlier]" },
				unended_mark = { .name = "[at least: not ended]" };

static int take_wait(void *state, struct sift_pass *pass, const void *item)
{
	struct sift_wait_profile *profile = state;
	const struct sift_wait *wait = item;
	struct sift_spent spent = { &profile->event,
		                    wait->task,
		                    wait->task->comm,
		                    wait->stack.path,
		                    wait->stack.cut_short,
		                    .cpu = wait->cpu,
		                    .time = wait->kind == SIFT_WAIT_ACCUMULATED ? SIFT_UNTIMED
		                                                                : wait->start_ns,
		                    .weight = { sift_wait_length(wait), 1 },
		                    .lasts = true };

	if (!spent.weight.period || (!sift_wait_is_counted(wait) && !sift_wait_is_bound(wait)))
		return 0;
	if (profile->is_wall || !spent.path)
		spent.marks[0] = &off_cpu_mark;
	if (sift_wait_is_bound(wait))
		spent.marks[1] = sift_wait_is_unended(wait) ? &unended_mark : &resumed_mark;
	return sift_profile_add_spent(&profile->profile, &spent, pass->err);
}

static int take_cpu_time(void *state, struct sift_pass *pass, const void *item)
{
	struct sift_wait_profile *profile = state;
	struct sift_spent spent = *(const struct sift_spent *)item;

	spent.attr = &profile->event;
	spent.marks[0] = spent.path ? NULL : &on_cpu_mark;
	return sift_profile_add_spent(&profile->profile, &spent, pass->err);
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct sift_wait_profile *profile = state;
	struct sift_offcpu *offcpu = sift_pass_state(pass, &sift_offcpu_analysis);

	if (sift_profile_start(&profile->profile, pass, &profile->options) < 0)
		return -1;
	sift_listen(&offcpu->listeners, take_wait, profile);
	if (!profile->is_wall)
		return 0;
	/* Counts of events turn into time thread by thread. */
	profile->profile.sampled.context |= SIFT_BY_TID | SIFT_BY_PID;
	sift_listen(&profile->on_cpu.listeners, take_cpu_time, profile);
	return 0;
}

static int finish(void *state, struct sift_pass *pass)
{
	struct sift_wait_profile *profile = state;
	struct sift_tallies *tallies = &profile->profile.tallies;

	sift_vec_each(tally, &tallies->all) {
		const struct sift_setting *setting = tallies->settings.at[tally->setting];

		if (setting->counts_events)
			tally->weight.period = sift_thread_time_of(
				&profile->on_cpu.threads.at[setting->task->index], tally->weight.period);
	}
	return sift_profile_regroup(&profile->profile, pass->err);
}

static void review(const void *state SIFT_UNUSED, struct sift_pass *pass)
{
	sift_offcpu_warn(sift_pass_state(pass, &sift_offcpu_analysis), pass, false);
}

static void free_state(void *state)
{
	struct sift_wait_profile *profile = state;

	sift_profile_free(&profile->profile);
}

static const struct sift_analysis analysis = {
	SIFT_NEEDS(&sift_offcpu_analysis),
	.start = start,
	.finish = finish,
	.review = review,
	.free = free_state,
};

void sift_pass_add_wait_profile(struct sift_pass *pass, struct sift_wait_profile *profile)
{
	profile->event = (struct sift_attr){ .name = profile->is_wall ? "wall-clock time" : "off-CPU time",
		                             .type = SIFT_TYPE_SOFTWARE,
		                             .config = SIFT_SOFTWARE_TASK_CLOCK };
	profile->sums.keys = 1 << SIFT_WAITS_BY_TASK | 1 << SIFT_WAITS_BY_NAME | 1 << SIFT_WAITS_BY_STACK;
	sift_pass_add(pass, &sift_waits_analysis, &profile->waits);
	sift_pass_add(pass, &sift_offcpu_analysis, &profile->sums);
	if (profile->is_wall)
		sift_pass_add(pass, &sift_on_cpu_analysis, &profile->on_cpu);
	sift_pass_add(pass, &analysis, profile);
}
