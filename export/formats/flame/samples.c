#include "export/formats/flame/samples.h"

static bool precedes(const struct sift_flame_samples *samples, const struct sift_attr *a,
                     const struct sift_attr *b)
{
	return a->index - samples->first_index < b->index - samples->first_index;
}

/* A stream cannot be read twice, so when an earlier event shows up, the sums start afresh. */
static bool wants_event(struct sift_flame_samples *samples, const struct sift_attr *attr)
{
	if (attr == samples->event || samples->event_is_fixed)
		return attr == samples->event;
	/* What a hardware trace says of clocks and power is no profile. */
	if (attr->type == SIFT_TYPE_SYNTH)
		return false;
	if (samples->event && precedes(samples, samples->event, attr)) {
		if (!samples->other_event || precedes(samples, attr, samples->other_event))
			samples->other_event = attr;
		return false;
	}
	sift_flame_samples_free(samples);
	*samples = (struct sift_flame_samples){ .event = attr,
		                                .first_index = samples->first_index,
		                                .other_event = samples->event };
	return true;
}

static struct sift_flame_sum *get_sum(struct sift_flame_samples *samples, const struct sift_task *task,
                                      const struct sift_stack *stack)
{
	const struct sift_path *path = sift_paths_add(&samples->paths, stack);
	uintptr_t parts[] = { (uintptr_t)task, (uintptr_t)task->comm, (uintptr_t)path, stack->cut_short };
	const struct sift_interned *key = path ? sift_intern(&samples->keys, parts, sizeof parts) : NULL;

	if (!key ||
	    (key->id == samples->sums.len &&
	     !sift_vec_push(&samples->sums,
	                    (struct sift_flame_sum){ task, task->comm, path, stack->cut_short, { 0 } })))
		return NULL;
	return &samples->sums.at[key->id];
}

int sift_flame_samples_feed(struct sift_flame_samples *samples, const struct sift_hit *hit,
                            struct sift_stack *stack, struct sift_error *err)
{
	struct sift_flame_sum *sum;

	if (!wants_event(samples, hit->attr))
		return 0;
	if (sift_stack_read_or_ip(stack, hit, err) < 0)
		return -1;
	if (!(sum = get_sum(samples, hit->task, stack)))
		return sift_no_memory(err);
	sum->amount.samples++;
	/* A sample with no period still happened, and needs a width. */
	if (__builtin_add_overflow(sum->amount.weight, sift_max(hit->period, 1), &sum->amount.weight))
		return sift_flame_too_heavy(err);
	return 0;
}

int sift_flame_samples_pour(const struct sift_flame_samples *samples, struct sift_flame *flame,
                            enum sift_flame_side side, struct sift_error *err)
{
	sift_vec_each(sum, &samples->sums) {
		sift_flame_begin_task(flame, sum->task, sum->comm);
		sift_flame_push_path(flame, sum->path, sum->cut_short, SIFT_ACTIVITY_RUNNING);
		if (sift_flame_end(flame, side, sum->amount, err) < 0)
			return -1;
	}
	return 0;
}

void sift_flame_samples_free(struct sift_flame_samples *samples)
{
	sift_vec_free(&samples->sums);
	sift_intern_free(&samples->keys);
	sift_paths_free(&samples->paths);
}
