#include "decode/analyses/profile_views.h"

#include "decode/profile/focus.h"

/* By setting: whether it is of @event, and in focus. The caller frees it. NULL when out of memory. */
static bool *choose_settings(const struct sift_profile *profile, size_t event)
{
	bool *is_chosen = sift_alloc(profile->tallies.settings.len + 1, sizeof *is_chosen);

	for (size_t i = 0; is_chosen && i < profile->tallies.settings.len; i++) {
		const struct sift_setting *setting = profile->tallies.settings.at[i];

		is_chosen[i] = setting->context.attr->index == event &&
		               sift_focus_judge(profile, setting) == SIFT_IN_FOCUS;
	}
	return is_chosen;
}

struct sift_weight sift_profile_whole(const struct sift_profile *profile, size_t event)
{
	struct sift_weight whole = { 0 };

	if (profile->options.focus.shares != SIFT_SHARES_RELATIVE)
		return event < profile->totals.len ? profile->totals.at[event] : whole;
	sift_vec_each(tally, &profile->tallies.all) {
		const struct sift_setting *setting = profile->tallies.settings.at[tally->setting];

		if (setting->context.attr->index == event &&
		    sift_focus_judge(profile, setting) != SIFT_OTHER_TASK)
			sift_weight_add(&whole, sift_focus_weigh(profile, tally));
	}
	return whole;
}

bool sift_profile_plant(const struct sift_profile *profile, size_t event, struct sift_forest *forest)
{
	bool *is_chosen = choose_settings(profile, event), ok;

	forest->paths = profile->paths;
	ok = is_chosen && sift_forest_begin(forest, false);
	for (size_t i = 0; ok && i < profile->tallies.all.len; i++) {
		const struct sift_hit_tally *tally = &profile->tallies.all.at[i];
		struct sift_weight weight = sift_focus_weigh(profile, tally);

		ok = !is_chosen[tally->setting] || !weight.samples ||
		     sift_forest_add(forest, tally->path, weight);
	}
	if (ok)
		sift_forest_end(forest);
	sift_free(is_chosen);
	return ok;
}

/* By path: whether it counts in the children of one of the passing @sites. NULL when out of memory. */
static bool *judge_paths(const struct sift_profile *profile, const bool *sites)
{
	bool *passes = sift_zalloc(profile->paths->count + (size_t)1, sizeof *passes);

	if (!passes || !profile->options.children || !sift_site_filter_is_set(&profile->options.focus.sites))
		return passes;
	for (uint32_t id = 1; id <= profile->paths->count; id++) {
		const struct sift_path *path = sift_paths_at(profile->paths, id);

		if (path->frame & SIFT_PATH_OF_SITES)
			passes[id] = passes[path->caller] || sites[path->frame - SIFT_PATH_OF_SITES];
	}
	return passes;
}

/* @rises has, for each slot, how many more tallies fill it from end to end than filled the one before. */
static void add_lasting(const struct sift_tallies *tallies, const struct sift_hit_tally *tally,
                        struct sift_activity_by_slot *activity, int64_t *rises)
{
	uint64_t end_ns = tally->time + tally->weight.period;
	size_t first = sift_tallies_slot(tallies, tally->time), last = sift_tallies_slot(tallies, end_ns);

	activity->periods[first] -= tally->time - sift_tallies_slot_start(tallies, first);
	activity->periods[last] += end_ns - sift_tallies_slot_start(tallies, last);
	rises[first]++;
	rises[last]--;
}

static void add_activity(const struct sift_profile *profile, const bool *is_chosen, const bool *sites,
                         const bool *paths, struct sift_activity_by_slot *activity)
{
	const struct sift_tallies *tallies = &profile->tallies;
	int64_t rises[SIFT_MOST_SLOTS] = { 0 }, filling = 0;

	sift_vec_each(tally, &tallies->all) {
		if (!is_chosen[tally->setting] || !(sites[tally->site] || paths[tally->path]))
			continue;
		if (tally->time == SIFT_UNTIMED)
			activity->untimed_period += tally->weight.period;
		else if (tallies->settings.at[tally->setting]->lasts)
			add_lasting(tallies, tally, activity, rises);
		else
			activity->periods[sift_tallies_slot(tallies, tally->time)] +=
				sift_focus_scale(profile, tally, tally->weight).period;
	}
	for (size_t slot = 0; slot < SIFT_MOST_SLOTS; slot++) {
		filling += rises[slot];
		activity->periods[slot] += (double)filling * (double)(UINT64_C(1) << tallies->slot_bits);
	}
}

bool sift_profile_activity(const struct sift_profile *profile, size_t event,
                           struct sift_activity_by_slot *activity)
{
	bool *is_chosen = choose_settings(profile, event), *sites = sift_focus_judge_sites(profile);
	bool *paths = is_chosen && sites ? judge_paths(profile, sites) : NULL, ok = paths;

	*activity = (struct sift_activity_by_slot){ 0 };
	if (ok)
		add_activity(profile, is_chosen, sites, paths, activity);
	sift_free(is_chosen);
	sift_free(sites);
	sift_free(paths);
	return ok;
}

static bool add_spot(const struct sift_profile *profile, size_t event, const struct sift_symbol *symbol,
                     uint32_t offset, struct sift_weight weight, struct sift_annotation *annotation)
{
	struct sift_location start = { symbol->dso, symbol, symbol->start, SIFT_TRANSIENT_INDEX };
	struct sift_hot_spot spot = { .location =
		                              sift_resolver_step(profile->stack->resolver, &start, offset),
		                      .tally = weight };

	return spot.location && sift_annotation_add(annotation, profile->events.at[event].attr, symbol, spot);
}

/* Each copy that a JIT made of a function has a symbol of its own. */
static bool is_copy_of(const struct sift_symbol *copy, const struct sift_symbol *symbol)
{
	return copy == symbol ||
	       (copy->dso == symbol->dso && copy->dso->is_jit && !strcmp(copy->name, symbol->name));
}

static bool add_blocks(const struct sift_profile *profile, size_t event, const struct sift_symbol *symbol,
                       struct sift_annotation *annotation)
{
	sift_keyed_each(block, const struct sift_block_tally, &profile->blocks) {
		struct sift_hot_spot spot = { .location = block->branch, .block = block->cost };
		const struct sift_attr *attr = block->setting->context.attr;

		if (is_copy_of(block->branch->symbol, symbol) && attr->index == event &&
		    sift_focus_has_time(&profile->options.focus, block->time) &&
		    sift_focus_judge(profile, block->setting) == SIFT_IN_FOCUS &&
		    !sift_annotation_add(annotation, attr, block->branch->symbol, spot))
			return false;
	}
	return true;
}

bool sift_profile_annotate(const struct sift_profile *profile, size_t event, const struct sift_symbol *symbol,
                           struct sift_annotation *annotation)
{
	const struct sift_sites *sites = &profile->paths->sites;
	bool *is_chosen = choose_settings(profile, event),
	     *is_own = sift_alloc(sites->all.len, sizeof *is_own);
	bool ok = is_chosen && is_own;
	struct sift_annotated *hottest;

	for (size_t i = 0; ok && i < sites->all.len; i++)
		is_own[i] = !sites->all.at[i]->nameless && sites->all.at[i]->symbol == symbol;
	for (size_t i = 0; ok && i < profile->tallies.all.len; i++) {
		const struct sift_hit_tally *tally = &profile->tallies.all.at[i];
		const struct sift_symbol *copy;
		struct sift_weight weight;

		if (!is_chosen[tally->setting] || !is_own[tally->site])
			continue;
		copy = profile->tallies.settings.at[tally->setting]->jit_code;
		weight = sift_focus_weigh(profile, tally);
		ok = !weight.samples ||
		     add_spot(profile, event, copy ? copy : symbol, tally->offset, weight, annotation);
	}
	sift_free(is_chosen);
	sift_free(is_own);
	ok = ok && add_blocks(profile, event, symbol, annotation);
	/* A function that only calls others still has code to show. */
	if (!ok || (!annotation->functions.all.len &&
	            !add_spot(profile, event, symbol, 0, (struct sift_weight){ 0 }, annotation)))
		return false;
	sift_annotation_sort(annotation);
	hottest = annotation->functions.all.at[0];
	hottest->of_event = sift_profile_whole(profile, event);
	return true;
}

static int compare_heat(const void *left, const void *right)
{
	const struct sift_hot_function *a = left, *b = right;
	int order = sift_compare(b->period, a->period);

	order = order ? order : strcmp(a->symbol->name, b->symbol->name);
	return order ? order : sift_compare(a->symbol->index, b->symbol->index);
}

bool sift_profile_rank(const struct sift_profile *profile, size_t event, sift_hot_functions *functions)
{
	bool *is_chosen = choose_settings(profile, event), *passes = sift_focus_judge_sites(profile);
	SIFT_VEC(struct sift_hot_function) by_symbol = { 0 };
	bool ok = is_chosen && passes;

	for (size_t i = 0; ok && i < profile->tallies.all.len; i++) {
		const struct sift_hit_tally *tally = &profile->tallies.all.at[i];
		const struct sift_symbol *symbol =
			sift_site_symbol(profile->paths->sites.all.at[tally->site]);
		struct sift_weight weight = sift_focus_weigh(profile, tally);
		struct sift_hot_function *function;

		/* A mark is in no binary, and has no index of its own. */
		if (!is_chosen[tally->setting] || !weight.samples || !symbol || !symbol->dso ||
		    !passes[tally->site])
			continue;
		if ((ok = (function = sift_vec_slot(&by_symbol, symbol->index))))
			*function = (struct sift_hot_function){ symbol, function->period + weight.period };
	}
	sift_vec_each(function, &by_symbol)
		ok = ok && (!function->symbol || sift_vec_push(functions, *function));
	sift_vec_sort(functions, compare_heat);
	sift_vec_free(&by_symbol);
	sift_free(is_chosen);
	sift_free(passes);
	return ok;
}
