/* Feeds a pass's analyses, step by step. */
#include "decode/pass/loop.h"

#include "decode/pass/engine.h"

static int feed_event(struct sift_pass *pass)
{
	const struct sift_event *event = &pass->recording->event;

	if (sift_pass_feed_from(pass, pass->of_events) < 0)
		return -1;
	if (event->frame.type == SIFT_RECORD_SAMPLE)
		return 0;
	for (struct sift_stage *const *stage = pass->of_records; *stage; stage++)
		if ((*stage)->analysis->take_record((*stage)->state, pass, event) < 0)
			return -1;
	return 0;
}

SIFT_APART int sift_pass_follow_and_feed(struct sift_pass *pass)
{
	return sift_sampler_follow(&pass->sampler, &pass->recording->event, pass->err) < 0 ? -1
	                                                                                   : feed_event(pass);
}

static int feed_tracepoint(struct sift_pass *pass, struct sift_stage *stage, const struct sift_hit *hit)
{
	const struct sift_bound *bound;

	/* The other counters of a group have a hit too, but no fields. */
	if (hit->attr != hit->event->attr || !hit->event->sample.raw.len)
		return 0;
	bound = sift_binder_get(&stage->binder, hit->attr);
	if (!bound)
		return sift_no_memory(pass->err);
	return bound->binding ? stage->analysis->take_tracepoint(stage->state, pass, hit, bound) : 0;
}

static int feed_sample(struct sift_pass *pass, const struct sift_hit *hit)
{
	for (struct sift_stage *const *stage = pass->of_samples; *stage; stage++) {
		const struct sift_analysis *analysis = (*stage)->analysis;

		if (analysis->take_sample && analysis->take_sample((*stage)->state, pass, hit) < 0)
			return -1;
		if (analysis->take_tracepoint && feed_tracepoint(pass, *stage, hit) < 0)
			return -1;
	}
	return 0;
}

static int feed_error(struct sift_pass *pass, const struct sift_hit *hit)
{
	for (struct sift_stage *const *stage = pass->of_errors; *stage; stage++)
		if ((*stage)->analysis->take_trace_error((*stage)->state, pass, hit) < 0)
			return -1;
	return 0;
}

static int feed_item(struct sift_pass *pass, const struct sift_hit *hit)
{
	const struct sift_pt_item *item = hit->traced.item;

	for (struct sift_stage *const *stage = pass->of_items; *stage; stage++)
		if ((*stage)->analysis->take_trace_item((*stage)->state, pass, item, hit->traced.resumes) < 0)
			return -1;
	return 0;
}

static int feed(struct sift_pass *pass, enum sift_sampled kind)
{
	if (kind == SIFT_SAMPLED_EVENT)
		return feed_event(pass);
	if (kind == SIFT_SAMPLED_HIT)
		return feed_sample(pass, &pass->sampler.hit);
	return kind == SIFT_SAMPLED_ITEM ? feed_item(pass, &pass->sampler.hit)
	                                 : feed_error(pass, &pass->sampler.hit);
}

static SIFT_HOT_LOOP int feed_all(struct sift_pass *pass, uint64_t steps)
{
	while (steps--) {
		int kind = sift_sampler_next(&pass->sampler, pass->err);

		if (kind <= 0)
			return kind;
		if (feed(pass, kind) < 0)
			return -1;
	}
	return 1;
}

int sift_pass_advance(struct sift_pass *pass, uint64_t steps)
{
	int rc;

	if (pass->ended)
		return 0;
	rc = pass->loop && !pass->sampler.makes_hits && !pass->sampler.synth ? pass->loop(pass, steps)
	                                                                     : feed_all(pass, steps);
	return rc ? rc : sift_pass_finish(pass);
}

int sift_pass_locate(struct sift_pass *pass, enum sift_lifetime lifetime)
{
	struct sift_hit *hit = &pass->sampler.hit;
	bool is_counted = hit->location;

	if (hit->location && (lifetime == SIFT_TRANSIENT || hit->location->index != SIFT_TRANSIENT_INDEX))
		return 0;
	hit->location = sift_hit_locate_ip(hit, pass->stack.resolver,
	                                   lifetime == SIFT_TRANSIENT ? &pass->transient : NULL);
	if (!hit->location)
		return sift_no_memory(pass->err);
	if (!is_counted)
		sift_resolver_count_sample(pass->stack.resolver, hit->location);
	return 0;
}

int sift_pass_read_hit(struct sift_pass *pass, struct sift_hit *hit)
{
	*hit = (struct sift_hit){ 0 };
	if (!sift_hit_read(hit, &pass->recording->event, &pass->tasks) ||
	    !sift_user_stacks_join(&pass->user_stacks, hit))
		return sift_no_memory(pass->err);
	if (pass->sampler.synth)
		sift_synth_add_stacks(pass->sampler.synth, hit);
	return 0;
}
