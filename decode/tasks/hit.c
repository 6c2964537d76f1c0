#include "decode/tasks/hit.h"

static void fill_hit(struct sift_hit *hit, const struct sift_event *event)
{
	hit->event = event;
	hit->attr = event->attr;
	hit->time = event->time;
	hit->ip = sift_sample_ip(event);
	hit->addr = sift_sample_addr(event);
	hit->period = sift_sample_period(event);
	hit->cgroup = event->sample.cgroup;
	hit->pid = event->pid;
	hit->tid = event->tid;
	hit->cpu = event->cpu;
	hit->cpumode = event->frame.misc & SIFT_MISC_CPUMODE;
	hit->callchain = event->sample.callchain;
	hit->branches = event->sample.branches;
}

/* Released perf swaps the two in a direct sample. The known tasks tell; or else, leaders come first. */
static void order_ids(struct sift_hit *hit, const struct sift_tasks *tasks)
{
	const struct sift_task *as_given = sift_tasks_find(tasks, hit->tid),
			       *swapped = sift_tasks_find(tasks, hit->pid);
	int32_t pid = hit->pid;

	if ((as_given && as_given->pid == pid) || (!(swapped && swapped->pid == hit->tid) && pid <= hit->tid))
		return;
	hit->pid = hit->tid;
	hit->tid = pid;
}

/* In the new form, the sample's own fields describe the task that was switched out. All of ours is in RAW. */
static void unpack_off_cpu(struct sift_hit *hit, const struct sift_tasks *tasks)
{
	struct sift_cursor c = sift_cursor_over(hit->event->sample.raw, hit->event->swap);

	hit->pid = sift_take_u32(&c);
	hit->tid = sift_take_u32(&c);
	hit->period = sift_take_u64(&c);
	hit->callchain = sift_take_words(&c, sift_take_u64(&c));
	hit->cgroup = sift_take_u64(&c);
	hit->ip = hit->callchain.count > 1 ? sift_word(hit->callchain, 1) : 0;
	hit->cpumode = hit->ip && sift_word(hit->callchain, 0) == SIFT_CONTEXT_KERNEL ? SIFT_MISC_KERNEL
	                                                                              : SIFT_MISC_USER;
	if (!sift_hit_is_accumulated(hit))
		order_ids(hit, tasks);
}

bool sift_hit_read(struct sift_hit *hit, const struct sift_event *event, struct sift_tasks *tasks)
{
	struct sift_task *task = NULL;

	fill_hit(hit, event);
	if (sift_unlikely(event->attr->is_off_cpu) && event->sample.raw.len)
		unpack_off_cpu(hit, tasks);
	if (sift_unlikely(sift_hit_is_accumulated(hit)))
		task = sift_map_get(&tasks->sum_owners, hit->time);
	else if (!hit->tid && !event->attr->is_off_cpu && !(task = sift_tasks_get_unnumbered(tasks, event)))
		return false;
	hit->task = task = task ? task : sift_tasks_get(tasks, hit->pid, hit->tid);
	if (!task)
		return false;
	task->seen_on_cpu = true;
	if (hit->cgroup)
		task->cgroup = sift_tasks_cgroup(tasks, hit->cgroup);
	return true;
}
