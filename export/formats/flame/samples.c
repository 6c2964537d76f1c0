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

int sift_flame_samples_add(struct sift_flame_samples *samples, struct sift_flame_sum more,
                           struct sift_error *err)
{
	uintptr_t parts[] = { (uintptr_t)more.task, (uintptr_t)more.comm, (uintptr_t)more.path,
		              more.cut_short };
	const struct sift_interned *key = sift_intern(&samples->keys, parts, sizeof parts);
	struct sift_amount *amount;

	if (!key || key->id == samples->sums.len)
		return key && sift_vec_push(&samples->sums, more) ? 0 : sift_no_memory(err);
	amount = &samples->sums.at[key->id].amount;
	amount->samples += more.amount.samples;
	return __builtin_add_overflow(amount->weight, more.amount.weight, &amount->weight)
	               ? sift_flame_too_heavy(err)
	               : 0;
}

int sift_flame_samples_feed(struct sift_flame_samples *samples, const struct sift_hit *hit,
                            struct sift_stack *stack, struct sift_error *err)
{
	const struct sift_path *path;

	if (!wants_event(samples, hit->attr))
		return 0;
	if (sift_stack_read_or_ip(stack, hit, err) < 0)
		return -1;
	if (!(path = sift_paths_add(&samples->paths, stack)))
		return sift_no_memory(err);
	return sift_flame_samples_add(samples, sift_flame_sum_of(hit, path, stack->cut_short), err);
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
