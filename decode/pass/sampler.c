#include "decode/pass/sampler.h"

/* Counters whose ids were not recorded cannot be told apart, so the sample then counts as any other. */
static uint32_t counters_in(const struct sift_event *event)
{
	return event->sample.counters.id_at ? event->sample.counters.count : 0;
}

/* Values are cumulative; inherited counters keep one for each thread. Returns 1, 0 for no hit, or -1. */
static int take_counter(struct sift_sampler *sampler, struct sift_counter counter, struct sift_error *err)
{
	const struct sift_event_id *id = sift_map_get(&sampler->recording->header.ids, counter.id);
	struct sift_hit *hit = &sampler->hit;
	struct {
		uint64_t key, value;
	} * last;
	uint64_t key;

	if (!id)
		return 0;
	key = id->attr->flags & SIFT_ATTR_INHERIT
	              ? sift_hash_mix(sift_hash_mix(0, counter.id), hit->task->index)
	              : counter.id;
	last = sift_keyed_get(&sampler->last_values, &key, sizeof key, sizeof *last);
	if (!last)
		return sift_no_memory(err);
	hit->attr = id->attr;
	hit->period = counter.value - (counter.value >= last->value ? last->value : 0);
	last->value = counter.value;
	return hit->period > 0;
}

/* Makes the next hit of sampler->sample. Returns 1, 0 if that one is dropped, or -1. */
static int next_of_sample(struct sift_sampler *sampler, struct sift_error *err)
{
	const struct sift_event *event = sampler->sample;
	struct sift_hit *hit = &sampler->hit;
	uint32_t counter = sampler->next_counter++;
	int rc = 1;

	if (counter)
		hit->number++;
	if (sampler->next_counter >= counters_in(event))
		sampler->sample = NULL;
	if (counters_in(event))
		rc = take_counter(sampler, sift_counter_at(&event->sample.counters, counter), err);
	if (rc <= 0)
		return rc;
	if (!sift_filter_hit(sampler->filter, hit))
		return 0;
	sampler->selected++;
	if (sift_unlikely(sampler->synth))
		sift_synth_add_stacks(sampler->synth, hit);
	hit->location = NULL;
	return 1;
}

static bool begin_sample(struct sift_sampler *sampler, const struct sift_event *event, uint64_t number)
{
	struct sift_hit *hit = &sampler->hit;

	hit->number = number;
	sampler->sample = event;
	sampler->next_counter = 0;
	return sift_hit_read(hit, event, sampler->tasks);
}

static bool take_sample(struct sift_sampler *sampler, const struct sift_event *event)
{
	uint64_t number = sampler->hits + 1;

	sampler->hits += sift_max(counters_in(event), 1);
	if (!begin_sample(sampler, event, number))
		return false;
	if (!sift_sample_is_deferred(event))
		return true;
	sampler->sample = NULL;
	return sift_deferrals_hold(&sampler->deferrals, &sampler->recording->header, event, sampler->hit.task,
	                           number);
}

static SIFT_APART int follow_record(struct sift_sampler *sampler, const struct sift_event *event,
                                    struct sift_error *err)
{
	const struct sift_task *task;

	if (event->frame.type == SIFT_RECORD_CALLCHAIN_DEFERRED &&
	    (task = sift_tasks_find(sampler->tasks, event->tid)) &&
	    !sift_deferrals_complete(&sampler->deferrals, event, task))
		return sift_no_memory(err);
	return sampler->resolver ? sift_resolver_feed(sampler->resolver, sampler->tasks, event, err) : 0;
}

int sift_sampler_follow(struct sift_sampler *sampler, const struct sift_event *event, struct sift_error *err)
{
	if (!sift_tasks_feed(sampler->tasks, event))
		return sift_no_memory(err);
	if (event->frame.type != SIFT_RECORD_SAMPLE) {
		if (follow_record(sampler, event, err) < 0)
			return -1;
	} else if (sampler->makes_hits && !take_sample(sampler, event)) {
		return sift_no_memory(err);
	}
	return sampler->synth ? sift_pt_feed(sift_synth_stream(sampler->synth), event, err) : 0;
}

static int take_synthesised(struct sift_sampler *sampler, enum sift_synthesised kind)
{
	struct sift_hit *hit = &sampler->hit;

	if (kind != SIFT_SYNTHESISED_HIT)
		return kind == SIFT_SYNTHESISED_ITEM ? SIFT_SAMPLED_ITEM : SIFT_SAMPLED_ERROR;
	hit->number = ++sampler->hits;
	if (!sift_filter_hit(sampler->filter, hit))
		return 0;
	sampler->selected++;
	sift_resolver_count_sample(sampler->resolver, hit->location);
	return SIFT_SAMPLED_HIT;
}

/*
 * Reads an event, but gives what the trace has from before it first. Returns as sift_sampler_next(), but with
 * SIFT_SAMPLED_EVENT for an event that is still to be taken.
 */
static SIFT_APART int catch_up(struct sift_sampler *sampler, struct sift_error *err)
{
	const struct sift_event *event = &sampler->recording->event;
	int rc;

	if (!sampler->has_read_ahead && sift_recording_next(sampler->recording, err) < 0)
		return -1;
	sampler->has_read_ahead = true;
	if (sampler->recording->ended)
		event = NULL;
	while ((rc = sift_synth_next(sampler->synth, event, &sampler->hit, err)) > 0)
		if ((rc = take_synthesised(sampler, rc)))
			return rc;
	sampler->hit.traced = (struct sift_traced){ 0 };
	if (rc || !event)
		return rc;
	sampler->has_read_ahead = false;
	return SIFT_SAMPLED_EVENT;
}

static int next_event(struct sift_sampler *sampler, struct sift_error *err)
{
	int rc;

	if (sift_unlikely(sampler->synth))
		return catch_up(sampler, err);
	rc = sift_recording_next(sampler->recording, err);
	return rc > 0 ? SIFT_SAMPLED_EVENT : rc;
}

int sift_sampler_next(struct sift_sampler *sampler, struct sift_error *err)
{
	struct sift_deferrals *deferrals = &sampler->deferrals;
	int rc = 0;

	while (!rc) {
		if (sampler->sample) {
			rc = next_of_sample(sampler, err);
		} else if (deferrals->released.first) {
			const struct sift_deferred *held = sift_deferrals_take(deferrals);

			rc = begin_sample(sampler, &held->event, held->number) ? 0 : sift_no_memory(err);
		} else if ((rc = next_event(sampler, err)) == SIFT_SAMPLED_EVENT) {
			return sift_sampler_follow(sampler, &sampler->recording->event, err) < 0
			               ? -1
			               : SIFT_SAMPLED_EVENT;
		} else if (!rc) {
			sift_deferrals_give_up(deferrals);
			if (!deferrals->released.first)
				break;
		}
	}
	return rc;
}

void sift_sampler_free(struct sift_sampler *sampler)
{
	sift_synth_close(sampler->synth);
	sift_deferrals_free(&sampler->deferrals);
	sift_keyed_free(&sampler->last_values);
}
