/*
 * Makes a profile's entries of its tallies. It takes one context at a time, so that an array by site finds an
 * entry, and one walk over that context's tree of calls gives all entries their children.
 */
#include "decode/profile/focus.h"
#include "decode/profile/frame_name.h"

/* In place of a group, for tallies that make no entry; and of a place, for sites that make none. */
#define ONLY_IN_TOTAL (UINT32_MAX - 1)
#define LEFT_OUT UINT32_MAX

/* The tallies of one context. */
struct group {
	const struct sift_context *context;
	const struct sift_task *task;
	uint32_t end; /* in `order`, where they follow those of the group before */
};

struct grouper {
	struct sift_profile *profile;
	SIFT_VEC(struct group) groups;
	uint32_t *group_by_setting;
	SIFT_VEC(uint32_t) order;  /* of tallies */
	SIFT_VEC(uint32_t) places; /* by site: the index of the site that an entry has for it */
	SIFT_VEC(struct sift_entry *) entry_by_place; /* in this group or an earlier one */
};

/* Unless they say otherwise, the helpers give NULL or false when out of memory. */

static const char *comm_of(struct sift_profile *profile, const struct sift_setting *setting)
{
	const char *comm = sift_setting_comm(setting);
	struct sift_frame_name room;

	return comm ? comm
	            : sift_intern_text(&profile->texts,
	                               sift_text_of(sift_thread_name(&room, setting->task, NULL)));
}

static const struct sift_interned *context_of(struct sift_profile *profile,
                                              const struct sift_setting *setting)
{
	const struct sift_grouping *by = &profile->options.by;
	struct sift_context context = setting->context;

	sift_context_narrow(&context, by->context);
	if (by->context & SIFT_BY_COMM && !(context.comm = comm_of(profile, setting)))
		return NULL;
	if (context.target &&
	    !(context.target = sift_site_widen(&profile->paths->sites, context.target, by->target)))
		return NULL;
	if (!by->access)
		context.access = NULL;
	else if (!(context.access = sift_access_narrow(&profile->accesses, *context.access, by->access)))
		return NULL;
	return sift_intern(&profile->contexts, &context, sizeof context);
}

static bool group_settings(struct grouper *grouper)
{
	struct sift_profile *profile = grouper->profile;
	enum sift_shares shares = profile->options.focus.shares;

	if (!(grouper->group_by_setting = sift_zalloc(profile->tallies.settings.len + 1, sizeof(uint32_t))))
		return false;
	sift_vec_each(setting, &profile->tallies.settings) {
		enum sift_standing verdict = sift_focus_judge(profile, *setting);
		bool is_in_total = verdict == SIFT_OTHER_CODE ? shares != SIFT_SHARES_RELATIVE
		                                              : shares == SIFT_SHARES_ABSOLUTE;
		uint32_t group = is_in_total ? ONLY_IN_TOTAL : LEFT_OUT;

		if (verdict == SIFT_IN_FOCUS) {
			const struct sift_interned *context = context_of(profile, *setting);

			if (!context ||
			    (context->id == grouper->groups.len &&
			     !sift_vec_push(&grouper->groups, (struct group){ (const void *)context->bytes,
			                                                      .task = (*setting)->task })))
				return false;
			group = context->id;
		}
		grouper->group_by_setting[setting - profile->tallies.settings.at] = group;
	}
	return true;
}

static void add_to_total(struct sift_profile *profile, const struct sift_attr *attr,
                         struct sift_weight weight, uint64_t cpu_period)
{
	sift_weight_add(&profile->totals.at[attr->index], weight);
	profile->events.at[attr->index].cpu_period += cpu_period;
}

/* A counting sort, which keeps the order of arrival within a group. */
static bool order_tallies(struct grouper *grouper)
{
	struct sift_profile *profile = grouper->profile;
	const struct sift_tallies *tallies = &profile->tallies;
	uint32_t count = 0;

	sift_vec_each(tally, &tallies->all) {
		uint32_t group = grouper->group_by_setting[tally->setting];

		if (group < grouper->groups.len)
			grouper->groups.at[group].end++;
		else if (group == ONLY_IN_TOTAL)
			add_to_total(profile, tallies->settings.at[tally->setting]->context.attr,
			             sift_focus_weigh(profile, tally),
			             sift_focus_clip(profile, tally).period);
	}
	sift_vec_each(group, &grouper->groups) {
		count += group->end;
		group->end = count - group->end;
	}
	if (!sift_vec_reserve(&grouper->order, count))
		return false;
	for (size_t i = 0; i < tallies->all.len; i++) {
		uint32_t group = grouper->group_by_setting[tallies->all.at[i].setting];

		if (group < grouper->groups.len)
			grouper->order.at[grouper->groups.at[group].end++] = i;
	}
	return true;
}

static bool place_sites(struct grouper *grouper)
{
	struct sift_sites *sites = &grouper->profile->paths->sites;
	size_t count = sites->all.len;
	bool *passes = sift_focus_judge_sites(grouper->profile);
	bool ok = passes && sift_vec_extend(&grouper->places, count);

	for (size_t i = 0; ok && i < count; i++) {
		const struct sift_site *site = sites->all.at[i];

		if (site->is_truncation || !passes[i])
			grouper->places.at[i] = LEFT_OUT;
		else if ((site = sift_site_widen(sites, site, grouper->profile->options.by.site)))
			grouper->places.at[i] = site->index;
		else
			ok = false;
	}
	sift_free(passes);
	return ok && sift_vec_extend(&grouper->entry_by_place, sites->all.len);
}

static bool is_in_kernel(const struct sift_site *site)
{
	return site->dso ? site->dso->is_kernel : site->nameless && site->offset >> 63;
}

/* @setting is that of the entry's first tally, or NULL for one that has so far been only a caller. */
static inline struct sift_entry *entry_for(struct grouper *grouper, const struct group *group, uint32_t place,
                                           const struct sift_setting *setting)
{
	struct sift_profile *profile = grouper->profile;
	struct sift_entry *entry = grouper->entry_by_place.at[place];
	const struct sift_site *site;

	if (entry && entry->context == group->context)
		return entry;
	site = profile->paths->sites.all.at[place];
	if (!(entry = sift_arena_new(&profile->arena, *entry)) || !sift_vec_push(&profile->entries, entry))
		return NULL;
	*entry = (struct sift_entry){ group->context, site, group->task,
		                      .in_kernel = setting ? setting->in_kernel : is_in_kernel(site),
		                      .target_in_kernel = setting && setting->target_in_kernel };
	return grouper->entry_by_place.at[place] = entry;
}

/* Whether @node or a caller is at @place; or with LEFT_OUT, at any place. */
static bool reaches(const struct grouper *grouper, uint32_t node, uint32_t place)
{
	const struct sift_forest *forest = &grouper->profile->forest;

	for (; !sift_forest_is_root(forest, node); node = forest->nodes.at[node].caller) {
		uint32_t found = grouper->places.at[forest->nodes.at[node].site];

		if (found != LEFT_OUT && (found == place || place == LEFT_OUT))
			return true;
	}
	return false;
}

static inline bool add_tally(struct grouper *grouper, const struct group *group, uint32_t index)
{
	struct sift_profile *profile = grouper->profile;
	const struct sift_profile_options *options = &profile->options;
	const struct sift_hit_tally *tally = &profile->tallies.all.at[index];
	struct sift_weight clipped = sift_focus_clip(profile, tally),
			   weight = sift_focus_scale(profile, tally, clipped);
	uint32_t place = grouper->places.at[tally->site], node = 0;
	struct sift_entry *entry;

	if (!weight.samples)
		return true;
	if (options->children && !(node = sift_forest_add(&profile->forest, tally->path, weight)))
		return false;
	if (place != LEFT_OUT || options->focus.shares != SIFT_SHARES_RELATIVE ||
	    (node && reaches(grouper, node, LEFT_OUT)))
		add_to_total(profile, group->context->attr, weight, clipped.period);
	if (place == LEFT_OUT)
		return true;
	if (!(entry = entry_for(grouper, group, place, profile->tallies.settings.at[tally->setting])))
		return false;
	sift_weight_add(&entry->self, weight);
	entry->cpu_period += clipped.period;
	/* A stack nearly always begins with the sample's own function, and the walk then credits that. */
	if (!node || !reaches(grouper, node, place))
		sift_weight_add(&entry->children, weight);
	if (options->trees && !node) {
		profile->next_tallies.at[index] = entry->first;
		entry->first = index + 1;
	}
	return true;
}

/* Recursion counts once, since only an entry's outermost frames add to it. */
static inline void enter(struct grouper *grouper, uint32_t node)
{
	struct sift_profile *profile = grouper->profile;
	uint32_t place = grouper->places.at[profile->forest.nodes.at[node].site];
	struct sift_entry *entry;

	if (place == LEFT_OUT)
		return;
	entry = grouper->entry_by_place.at[place];
	if (!entry->open_node)
		sift_weight_add(&entry->children, profile->forest.nodes.at[node].total);
	profile->occurrences.at[node] = (struct sift_occurrence){ entry->first, entry->open_node };
	entry->first = entry->open_node = node;
}

static inline void leave(struct grouper *grouper, uint32_t node)
{
	const struct sift_profile *profile = grouper->profile;
	uint32_t place = grouper->places.at[profile->forest.nodes.at[node].site];

	if (place != LEFT_OUT)
		grouper->entry_by_place.at[place]->open_node = profile->occurrences.at[node].outer;
}

static bool credit_children(struct grouper *grouper, const struct group *group)
{
	struct sift_forest *forest = &grouper->profile->forest;
	const struct sift_call_node *nodes = forest->nodes.at;

	sift_forest_end(forest);
	if (!sift_vec_extend(&grouper->profile->occurrences, forest->nodes.len))
		return false;
	/* In the order of their arrival, which decides between equals. */
	for (uint32_t node = forest->root + 1; node < forest->nodes.len; node++) {
		uint32_t place = grouper->places.at[nodes[node].site];

		if (place != LEFT_OUT && !entry_for(grouper, group, place, NULL))
			return false;
	}
	for (uint32_t node = nodes[forest->root].first_callee, next; node; node = next) {
		enter(grouper, node);
		for (next = nodes[node].first_callee; !next && node != forest->root;
		     node = nodes[node].caller) {
			leave(grouper, node);
			next = nodes[node].next_sibling;
		}
	}
	return true;
}

static bool make_entries(struct grouper *grouper)
{
	struct sift_profile *profile = grouper->profile;
	const struct sift_profile_options *options = &profile->options;
	uint32_t at = 0;

	if (options->trees && !options->children &&
	    !sift_vec_extend(&profile->next_tallies, profile->tallies.all.len))
		return false;
	sift_vec_each(group, &grouper->groups) {
		if (options->children && !sift_forest_begin(&profile->forest, options->trees))
			return false;
		for (; at < group->end; at++)
			if (!add_tally(grouper, group, grouper->order.at[at]))
				return false;
		if (options->children && !credit_children(grouper, group))
			return false;
	}
	return true;
}

int sift_profile_regroup(struct sift_profile *profile, struct sift_error *err)
{
	struct grouper grouper = { .profile = profile };
	bool ok;

	sift_tallies_close(&profile->tallies);
	if (profile->options.keeps_times && !sift_tallies_sort(&profile->tallies, profile->paths->count))
		return sift_no_memory(err);
	if (profile->options.is_part)
		return 0;
	sift_intern_free(&profile->contexts);
	sift_arena_free(&profile->arena);
	profile->entries.len = profile->totals.len = profile->forest.nodes.len = 0;
	profile->forest.paths = profile->paths;
	sift_vec_each(event, &profile->events)
		event->cpu_period = 0;
	ok = sift_vec_extend(&profile->totals, profile->events.len) && group_settings(&grouper) &&
	     order_tallies(&grouper) && place_sites(&grouper) && make_entries(&grouper);
	sift_vec_free(&grouper.groups);
	sift_free(grouper.group_by_setting);
	sift_vec_free(&grouper.order);
	sift_vec_free(&grouper.places);
	sift_vec_free(&grouper.entry_by_place);
	return ok && sift_rank_entries(profile) ? 0 : sift_no_memory(err);
}
