#include "sched/passed_over.h"
#include "reader/base/keyed.h"

/* A weaker task may keep the CPU until the next tick. */
#define WEAKER_NS (11 * SIFT_MS)
/* Stays of other tasks that are this brief in all do not end a run. */
#define BRIEF_NS (2 * SIFT_MS)
/* No throttle is inferred from less. */
#define LEAST_NS SIFT_MS
/* Long time slices are a habit if they make up this part of a process's delays. */
#define HABIT_SHARE 4
#define IDLE_PRIO INT32_MAX

/* A time for which one task, or the idle task, had a CPU nearly to itself. */
struct run {
	const struct sift_task *task;
	uint64_t start_ns, end_ns;
	int32_t prio;
};

struct cpu {
	struct run now, latest;
	struct run weaker, equal; /* the last runs that were long enough for each sign */
	uint64_t idled_ns;
	uint64_t busy_ns; /* since when it has had a task; 0 while it is idle */
};

struct waiter {
	uint64_t since_ns; /* 0 unless it waits for a CPU */
	int32_t cpu, prio;
	bool was_preempted, gave_way;
	bool is_on_its_way; /* it has been woken, and no event has shown it on a queue yet */
};

struct group {
	uint64_t key;
	uint64_t delay_ns, hinted_ns,
		hints; /* of legs that could have had a sign, and those with a faint one */
	bool has_plain_sign;
};

struct sift_signs {
	const struct sift_sched *sched; /* NULL until it is watched */
	bool has_fair_server;
	sift_listeners listeners;
	SIFT_VEC(struct cpu) cpus;
	SIFT_VEC(struct waiter) waiters;
	struct sift_keyed groups;
	SIFT_VEC(struct group *) last_groups; /* by task */
};

static bool is_root(const char *cgroup)
{
	return cgroup && !strcmp(cgroup, "/");
}

const void *sift_quota_group(const struct sift_task *task, const char *cgroup)
{
	if (cgroup && !is_root(cgroup))
		return cgroup;
	return task->leader ? task->leader : task;
}

bool sift_cgroup_is_within(const char *cgroup, const char *ancestor)
{
	size_t len = strlen(ancestor);

	return !strncmp(cgroup, ancestor, len) && (!cgroup[len] || cgroup[len] == '/');
}

bool sift_shares_quota(const struct sift_task *task, const char *cgroup, const struct sift_task *other,
                       const char *other_cgroup)
{
	if (cgroup && other_cgroup && !is_root(cgroup))
		return sift_cgroup_is_within(other_cgroup, cgroup);
	return task->pid > 0 && task->pid == other->pid;
}

/* Brings the runs of @cpu up to @time. */
static inline void follow(struct cpu *cpu, uint64_t time)
{
	if (!cpu->now.start_ns || time < cpu->now.start_ns)
		return;
	cpu->now.end_ns = time;
	if (cpu->latest.start_ns && cpu->latest.task == cpu->now.task)
		cpu->latest.end_ns = time;
	else if (time - cpu->latest.end_ns > BRIEF_NS)
		cpu->latest = cpu->now;
	if (cpu->latest.end_ns - cpu->latest.start_ns >= WEAKER_NS)
		cpu->weaker = cpu->latest;
	if (cpu->latest.end_ns - cpu->latest.start_ns >= SIFT_EQUAL_NS)
		cpu->equal = cpu->latest;
}

static bool is_rival(const struct run *run, const struct sift_leg *leg, uint64_t least_ns)
{
	return run->end_ns >= leg->start_ns + least_ns &&
	       !(run->task && sift_shares_quota(leg->task, leg->task->cgroup, run->task, run->task->cgroup));
}

static enum sift_sign sign_of(const struct cpu *cpu, const struct waiter *waiter, const struct sift_leg *leg)
{
	if (sift_prio_is_realtime(waiter->prio))
		return waiter->gave_way ? SIFT_SIGN_REALTIME : SIFT_SIGN_NONE;
	if (leg->task->is_kernel)
		return SIFT_SIGN_NONE;
	if (waiter->was_preempted && cpu->idled_ns >= leg->start_ns)
		return SIFT_SIGN_IDLED;
	if (is_root(leg->task->cgroup))
		return SIFT_SIGN_NONE;
	/* A task that has been woken is not on the queue at once, least of all if a hypervisor stalls its
	 * waker. */
	if (cpu->idled_ns >= leg->start_ns + WEAKER_NS)
		return SIFT_SIGN_IDLED;
	if (waiter->prio == SIFT_NO_PRIO)
		return SIFT_SIGN_NONE;
	if (cpu->weaker.prio > waiter->prio && is_rival(&cpu->weaker, leg, WEAKER_NS))
		return SIFT_SIGN_WEAKER;
	if (cpu->equal.prio == waiter->prio && is_rival(&cpu->equal, leg, SIFT_EQUAL_NS))
		return SIFT_SIGN_EQUAL;
	return SIFT_SIGN_NONE;
}

static bool is_behind_weaker(const struct cpu *cpu, const struct waiter *waiter, const struct sift_leg *leg)
{
	return waiter->was_preempted && !sift_prio_is_realtime(waiter->prio) && !is_root(leg->task->cgroup) &&
	       cpu->latest.prio > waiter->prio && cpu->latest.start_ns <= leg->start_ns + BRIEF_NS &&
	       is_rival(&cpu->latest, leg, (leg->end_ns - leg->start_ns) / 2);
}

/* NULL when out of memory. */
static struct group *group_of(struct sift_signs *signs, const struct sift_task *task)
{
	uint64_t key = (uintptr_t)sift_quota_group(task, task->cgroup);
	struct group **last = sift_vec_slot(&signs->last_groups, task->index);

	if (!last)
		return NULL;
	if (!*last || (*last)->key != key)
		*last = sift_keyed_get(&signs->groups, &key, sizeof key, sizeof **last);
	return *last;
}

/*
 * A quota runs out while a task of the group is running, so only a preemption counts. Between processes that
 * may well be in one cgroup, a long time slice is only a hint.
 */
static bool note_leg(struct sift_signs *signs, const struct sift_leg *leg)
{
	struct group *group = group_of(signs, leg->task);

	if (!group)
		return false;
	group->delay_ns += leg->end_ns - leg->start_ns;
	if (!leg->sign || !leg->follows_preemption || leg->sign == SIFT_SIGN_REALTIME)
		return true;
	if (leg->sign == SIFT_SIGN_EQUAL && !leg->task->cgroup) {
		group->hints++;
		group->hinted_ns += leg->end_ns - leg->start_ns;
	} else {
		group->has_plain_sign = true;
	}
	return true;
}

static inline int end_leg(struct sift_signs *signs, struct sift_pass *pass, const struct sift_task *task,
                          uint64_t time)
{
	const struct waiter *waiter = &signs->waiters.at[task->index];
	struct sift_leg leg = { task,
		                waiter->since_ns,
		                time,
		                .cpu = waiter->cpu,
		                .follows_preemption = waiter->was_preempted,
		                .is_open = pass->ended };

	if (!leg.start_ns || leg.start_ns >= time || (size_t)leg.cpu >= signs->cpus.len)
		return 0;
	if (time - leg.start_ns >= LEAST_NS) {
		follow(&signs->cpus.at[leg.cpu], time);
		leg.idled_ns = signs->cpus.at[leg.cpu].idled_ns;
		leg.was_busy =
			signs->cpus.at[leg.cpu].busy_ns && signs->cpus.at[leg.cpu].busy_ns <= leg.start_ns;
		leg.sign = sign_of(&signs->cpus.at[leg.cpu], waiter, &leg);
		if (!note_leg(signs, &leg))
			return sift_no_memory(pass->err);
		leg.is_behind_weaker = is_behind_weaker(&signs->cpus.at[leg.cpu], waiter, &leg);
	}
	return sift_listeners_tell(&signs->listeners, pass, &leg);
}

/* For a real-time task. The fair server takes its CPU for an ordinary one; a deadline task's prio is -1. */
static inline bool is_held_back(const struct sift_signs *signs, int32_t prio, const struct sift_arrival *in)
{
	return !in->task || (!sift_prio_is_realtime(in->prio) && (!signs->has_fair_server || prio < 0));
}

static int take_switch(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_sched_step *step = item;
	const struct sift_event *event = step->event;
	const struct sift_departure *out = &step->out;
	const struct sift_arrival *in = &step->in;
	struct sift_signs *signs = state;
	struct cpu *cpu = sift_vec_slot(&signs->cpus, event->cpu);
	struct waiter *waiter;

	if (!cpu)
		return sift_no_memory(pass->err);
	if (!out->arrived_ns)
		*cpu = (struct cpu){ 0 };
	follow(cpu, event->time);
	if (in->task) {
		waiter = sift_vec_slot(&signs->waiters, in->task->index);
		if (!waiter)
			return sift_no_memory(pass->err);
		waiter->prio = in->prio;
		if (in->verdict == SIFT_MEASURED && waiter->cpu == event->cpu &&
		    end_leg(signs, pass, in->task, event->time) < 0)
			return -1;
		waiter->since_ns = 0;
	} else {
		cpu->idled_ns = event->time;
	}
	if (out->task && !out->outdated) {
		waiter = sift_vec_slot(&signs->waiters, out->task->index);
		if (!waiter)
			return sift_no_memory(pass->err);
		*waiter = (struct waiter){ out->state == 'R' ? event->time : 0, event->cpu, out->prio, true,
			                   .gave_way = is_held_back(signs, out->prio, in) };
	}
	if (!in->task || !cpu->busy_ns)
		cpu->busy_ns = in->task ? event->time : 0;
	cpu->now = (struct run){ in->task, event->time, event->time, in->task ? in->prio : IDLE_PRIO };
	return 0;
}

static int take_wakeup(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_sched_step *step = item;
	struct sift_signs *signs = state;
	struct waiter *waiter = sift_vec_slot(&signs->waiters, step->task->index);

	if (!waiter)
		return sift_no_memory(pass->err);
	if (step->starts_delay) {
		*waiter = (struct waiter){ step->event->time, step->cpu,
			                   .prio = waiter->prio ? waiter->prio : SIFT_NO_PRIO,
			                   .is_on_its_way = true };
		return 0;
	}
	/* A CPU that a hypervisor holds up is late to queue the task. No quota does that. */
	if (waiter->is_on_its_way && waiter->since_ns && step->event->time >= waiter->since_ns + WEAKER_NS)
		waiter->since_ns = step->event->time;
	waiter->is_on_its_way = false;
	return 0;
}

static int take_migration(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_sched_step *step = item;
	struct sift_signs *signs = state;
	struct waiter *waiter = sift_vec_slot(&signs->waiters, step->task->index);

	if (!waiter)
		return sift_no_memory(pass->err);
	if (!waiter->since_ns)
		return 0;
	if (sift_sched_readying(signs->sched, step->task).time &&
	    end_leg(signs, pass, step->task, step->event->time) < 0)
		return -1;
	*waiter = (struct waiter){ step->event->time, step->cpu, .prio = waiter->prio,
		                   .is_on_its_way = waiter->is_on_its_way };
	return 0;
}

/* In Linux 6.12 it replaced the limit on real-time tasks. */
static bool has_fair_server(struct sift_text release)
{
	uint64_t major, minor;

	return sift_text_number(&release, 10, &major) && sift_text_skip(&release, ".") &&
	       sift_text_number(&release, 10, &minor) && (major > 6 || (major == 6 && minor >= 12));
}

struct sift_signs *sift_signs_watch(struct sift_pass *pass, sift_take_item *take, void *state)
{
	struct sift_signs *signs = sift_pass_state(pass, &sift_signs_analysis);

	signs->sched = sift_pass_state(pass, &sift_sched_analysis);
	signs->has_fair_server = has_fair_server(sift_header_text(pass->header, SIFT_FEATURE_OSRELEASE));
	if (take)
		sift_listen(&signs->listeners, take, state);
	/* Only a recording of whole CPUs shows who had them. */
	if (signs->sched->by_records || signs->sched->of_chosen_tasks)
		return signs;
	sift_sched_listen(pass, SIFT_SCHED_SWITCH, take_switch, signs);
	sift_sched_listen(pass, SIFT_SCHED_WAKEUP, take_wakeup, signs);
	sift_sched_listen(pass, SIFT_SCHED_WAKEUP_NEW, take_wakeup, signs);
	sift_sched_listen(pass, SIFT_SCHED_MIGRATE, take_migration, signs);
	return signs;
}

enum sift_suspicion sift_signs_suspect(const struct sift_signs *signs, const struct sift_task *task,
                                       const char *cgroup)
{
	uint64_t key = (uintptr_t)sift_quota_group(task, cgroup);
	const struct group *group = sift_keyed_find(&signs->groups, &key, sizeof key);

	if (!group || (!group->has_plain_sign && !group->hints))
		return SIFT_SUSPECT_NOTHING;
	if (group->has_plain_sign || (group->hints > 1 && group->hinted_ns >= group->delay_ns / HABIT_SHARE))
		return SIFT_SUSPECT_ALL;
	return SIFT_SUSPECT_LONG_STAYS;
}

static int finish(void *state, struct sift_pass *pass)
{
	struct sift_signs *signs = state;

	for (size_t i = 0; i < signs->waiters.len; i++) {
		const struct sift_task *task = pass->tasks.all.at[i];

		if (sift_sched_open_delay(signs->sched, task).start_ns &&
		    end_leg(signs, pass, task, sift_health_last_ns(pass->header->health)) < 0)
			return -1;
	}
	return 0;
}

static void free_state(void *state)
{
	struct sift_signs *signs = state;

	sift_vec_free(&signs->cpus);
	sift_vec_free(&signs->waiters);
	sift_keyed_free(&signs->groups);
	sift_vec_free(&signs->last_groups);
}

const struct sift_analysis sift_signs_analysis = {
	.size = sizeof(struct sift_signs),
	SIFT_NEEDS(&sift_sched_analysis),
	.is_restartable = true,
	.finish = finish,
	.free = free_state,
};
