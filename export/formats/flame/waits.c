#include "export/formats/flame/waits.h"

/* As the off-wake graphs of bcc have it. */
#define SEPARATOR "--"

static void push_waker(struct sift_flame *flame, const struct sift_wait_group_key *key)
{
	const char *name = key->waker_kind == SIFT_WAKER_IRQ ? "[irq]" : "[softirq]";

	sift_flame_push(flame, SEPARATOR, SIFT_FRAME_MARK);
	sift_flame_push_path(flame, key->waker_path, key->waker_cut_short, SIFT_ACTIVITY_WAKING);
	if (key->waker)
		name = key->waker->comm ? key->waker->comm : "[unknown]";
	sift_flame_push(flame, name, SIFT_FRAME_WAKER);
}

int sift_flame_pour_waits(const struct sift_wait_summary *summary, struct sift_flame *flame,
                          enum sift_flame_side side, bool marked, struct sift_error *err)
{
	sift_vec_each(group, &summary->groups) {
		const struct sift_wait_group_key *key = &(*group)->key;
		const struct sift_wait_sums *sums = &(*group)->sums;

		if (!sums->total_ns)
			continue;
		sift_flame_begin_task(flame, key->task, key->name);
		sift_flame_push_path(flame, key->path, key->cut_short, SIFT_ACTIVITY_WAITING);
		if (marked || !key->path)
			sift_flame_push(flame, "[off-CPU]", SIFT_FRAME_WAITING);
		if (key->waker_kind)
			push_waker(flame, key);
		if (sift_flame_end(flame, side,
		                   (struct sift_amount){ sums->waits + sums->accumulations, sums->total_ns },
		                   err) < 0)
			return -1;
	}
	return 0;
}
