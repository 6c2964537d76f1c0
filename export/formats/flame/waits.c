#include "export/formats/flame/waits.h"

#include <stdio.h>

#include "export/waits/words.h"

/* As the off-wake graphs of bcc have it. */
#define SEPARATOR "--"

static void push_waker(struct sift_flame *flame, const struct sift_wait_group_key *key)
{
	const char *name = key->waker_kind == SIFT_WAKER_IRQ ? "[irq]" : "[softirq]";

	sift_flame_push(flame, SEPARATOR, SIFT_FRAME_MARK);
	sift_flame_push_path(flame, key->waker_path, key->waker_cut_short, SIFT_FRAME_WAKER);
	if (key->waker)
		name = key->waker->comm ? key->waker->comm : "[unknown]";
	sift_flame_push(flame, name, SIFT_FRAME_WAKER);
}

/* @openness is NULL for whole waits. */
static int add_part(struct sift_flame *flame, enum sift_flame_side side,
                    const struct sift_wait_group_key *key, bool marked, const char *openness,
                    struct sift_bounds amount, struct sift_error *err)
{
	enum sift_frame_kind kind = key->cause ? SIFT_FRAME_OF_CAUSE(key->cause) : SIFT_FRAME_WAITING;
	char mark[32];

	if (!amount.ns)
		return 0;
	sift_flame_begin_task(flame, key->task, key->name);
	sift_flame_push_path(flame, key->path, key->cut_short, kind);
	if (openness)
		sift_flame_push(flame, openness, SIFT_FRAME_OPEN);
	if (key->cause)
		snprintf(mark, sizeof mark, "[%s, off-CPU]", sift_why_name(key->cause));
	if (key->cause || marked || !key->path)
		sift_flame_push(flame, key->cause ? mark : "[off-CPU]", kind);
	if (key->waker_kind)
		push_waker(flame, key);
	return sift_flame_end(flame, side, (struct sift_weight){ amount.ns, amount.waits }, err);
}

/* Frames go by name and a hang is one thread among many, so the heading names it. */
static int set_lead(struct sift_flame *flame, const struct sift_wait *wait, struct sift_error *err)
{
	struct sift_writer w = { 0 };
	int rc;

	sift_put_absence(&w, wait);
	sift_put_string(&w, sift_wait_is_unended(wait) ? ", and the wait had not ended"
	                                               : ", since before the trace");
	rc = sift_writer_check(&w, err);
	if (!rc && !(flame->lead = sift_arena_text(&flame->arena, sift_writer_text(&w))))
		rc = sift_no_memory(err);
	sift_writer_free(&w);
	return rc;
}

int sift_flame_pour_waits(const struct sift_wait_summary *summary, struct sift_flame *flame,
                          enum sift_flame_side side, bool marked, struct sift_error *err)
{
	const struct sift_wait *foremost = summary->total.foremost;

	for (size_t i = 0; i < summary->tallies.len; i++) {
		const struct sift_wait_group group = sift_wait_summary_group(summary, i);
		const struct sift_wait_group_key *key = &group.key;
		const struct sift_wait_sums *sums = &group.sums;
		struct sift_bounds whole = { sums->waits + sums->accumulations, sums->total_ns };

		if (add_part(flame, side, key, marked, NULL, whole, err) < 0 ||
		    add_part(flame, side, key, marked, "[at least: began earlier]", sums->resumed, err) < 0 ||
		    add_part(flame, side, key, marked, "[at least: not ended]", sums->unended, err) < 0)
			return -1;
	}
	if (side == SIFT_FLAME_MAIN)
		flame->uncounted_ns += sift_sums_idle_ns(&summary->total.sums) + summary->total.sums.gap_ns;
	if (side != SIFT_FLAME_MAIN || !foremost)
		return 0;
	flame->is_bound = true;
	return foremost->concern && !flame->is_merged ? set_lead(flame, foremost, err) : 0;
}
