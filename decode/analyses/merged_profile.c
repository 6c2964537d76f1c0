#include "decode/analyses/merged_profile.h"

#include <math.h>

#include "decode/profile/focus.h"

struct sift_merged_event {
	struct sift_attr attr;
	const struct sift_tag *tag;
	struct sift_merged_event *kind; /* the first that is the same event, whatever its tag */
	size_t taken_by;                /* the number of the last part that had it */
	size_t alike;                   /* in a kind: how many events are of it */
	double oddness;
};

/* Those that give a pointer or a bool give NULL or false when out of memory. */

static const struct sift_attr *event_for(struct sift_merged_profile *all, const struct sift_attr *attr,
                                         struct sift_pool *pool)
{
	struct sift_merged_event *event, *kind = NULL;

	sift_vec_each(known, &all->events) {
		if ((*known)->taken_by == all->parts || !sift_attr_is_same_event(&(*known)->attr, attr))
			continue;
		if ((*known)->tag == pool->tag) {
			(*known)->taken_by = all->parts;
			return &(*known)->attr;
		}
		kind = kind ? kind : (*known)->kind;
	}
	if (!(event = sift_arena_new(&all->arena, *event)) || !sift_vec_push(&all->events, event))
		return NULL;
	*event = (struct sift_merged_event){ *attr, pool->tag, kind ? kind : event, .taken_by = all->parts };
	event->kind->alike++;
	event->attr.index = all->events.len - 1;
	event->attr.tracepoint = NULL;
	return (event->attr.name = sift_pool_text(pool, attr->name)) ? &event->attr : NULL;
}

static const struct sift_site *site_for(struct sift_merged_profile *all, const struct sift_site *own,
                                        struct sift_pool *pool)
{
	const struct sift_site **known = &all->sites.at[own->index];
	struct sift_site model = *own;

	if (*known)
		return *known;
	/* An address means nothing in another build. */
	model.dso = sift_pool_dso(pool, own->dso, own->nameless);
	model.srcline = sift_pool_text(pool, own->srcline);
	if (!own->nameless)
		model.symbol = sift_pool_symbol(pool, own->symbol);
	model.index = SIFT_TRANSIENT_INDEX;
	return *known = sift_site_reduce(&pool->paths.sites, &model, SIFT_BY_FUNCTION | SIFT_BY_SRCLINE);
}

/* Sets the place of the path @id in `paths`. */
static bool take_path(struct sift_merged_profile *all, const struct sift_paths *own, uint32_t id,
                      struct sift_pool *pool)
{
	for (all->chain.len = 0; id && !all->paths.at[id]; id = sift_paths_at(own, id)->caller)
		if (!sift_vec_push(&all->chain, id))
			return false;
	while (all->chain.len) {
		const struct sift_path *path = sift_paths_at(own, all->chain.at[--all->chain.len]);
		const struct sift_site *site = site_for(all, sift_path_site(own, path), pool);

		if (!site || !(all->paths.at[path->id] = sift_paths_extend_by_site(
				       &pool->paths, all->paths.at[path->caller], site->index)))
			return false;
	}
	return true;
}

static const struct sift_access *access_for(struct sift_merged_profile *all, struct sift_access access,
                                            struct sift_pool *pool)
{
	for (int part = 0; part < SIFT_ACCESS_PARTS; part++)
		access.source[part] = sift_pool_text(pool, access.source[part]);
	access.dso = sift_pool_text(pool, access.dso);
	access.symbol = sift_pool_text(pool, access.symbol);
	return sift_access_narrow(&all->profile.accesses, access, ~0U);
}

/* Its event is left to the caller. */
static bool take_setting(struct sift_merged_profile *all, struct sift_setting *setting,
                         struct sift_pool *pool)
{
	struct sift_context *context = &setting->context;
	const char *comm = all->profile.sampled.context & SIFT_BY_COMM ? sift_setting_comm(setting) : NULL;
	bool needs_task = sift_pool_keeps_ids(pool) || (all->profile.sampled.context & SIFT_BY_COMM && !comm);

	setting->task = sift_pool_task(pool, needs_task ? setting->task : NULL);
	setting->jit_code = NULL;
	setting->lasts = false;
	setting->counts_events = false;
	context->comm = sift_pool_text(pool, comm);
	context->cgroup = sift_pool_text(pool, context->cgroup);
	context->parent = sift_pool_text(pool, context->parent);
	if (!sift_pool_keeps_ids(pool))
		context->pid = context->tid = -1;
	return (!context->target || (context->target = site_for(all, context->target, pool))) &&
	       (!context->access || (context->access = access_for(all, *context->access, pool))) &&
	       !pool->failed;
}

typedef SIFT_VEC(struct sift_setting) settings;

static bool take_settings(struct sift_merged_profile *all, const struct sift_profile *part,
                          struct sift_pool *pool, settings *taken)
{
	SIFT_VEC(const struct sift_attr *) events = { 0 };
	bool ok = sift_vec_extend(&events, part->events.len);

	for (size_t i = 0; ok && i < part->events.len; i++)
		ok = !part->events.at[i].attr ||
		     (events.at[i] = event_for(all, part->events.at[i].attr, pool));
	for (size_t i = 0; ok && events.len && i < part->tallies.settings.len; i++) {
		struct sift_setting setting = *part->tallies.settings.at[i];

		setting.context.attr = events.at[setting.context.attr->index];
		ok = take_setting(all, &setting, pool) && sift_vec_push(taken, setting);
	}
	sift_vec_free(&events);
	return ok;
}

static bool take_tallies(struct sift_merged_profile *all, const struct sift_profile *part,
                         struct sift_pool *pool, settings *taken)
{
	const struct sift_sites *sites = &part->paths->sites;

	if (!taken->len)
		return true;
	sift_vec_each(own, &part->tallies.all) {
		struct sift_hit_tally tally = { .weight = own->weight, .time = SIFT_UNTIMED };
		struct sift_setting *setting = &taken->at[own->setting];

		/* Of a task that is left out, no code is looked up. */
		if (!setting->is_outside) {
			const struct sift_site *site = site_for(all, sites->all.at[own->site], pool);

			if (!site || !take_path(all, part->paths, own->path, pool))
				return false;
			tally.site = site->index;
			tally.path = all->paths.at[own->path];
		}
		if (!sift_tallies_add(&all->profile.tallies, setting, tally))
			return false;
	}
	return true;
}

void sift_profile_merge(struct sift_merged_profile *all, const struct sift_profile *part,
                        struct sift_pool *pool)
{
	struct sift_profile *profile = &all->profile;
	settings taken = { 0 };

	if (!all->parts++)
		*profile = (struct sift_profile){ part->options, .paths = &pool->paths,
			                          .sampled = part->sampled };
	/* A recording without stacks has neither. */
	profile->options.children |= part->options.children;
	profile->options.trees |= part->options.trees;
	profile->options.is_part = false;
	pool->paths.sites.has_addresses |= part->paths->sites.has_addresses;
	all->sites.len = all->paths.len = 0;
	if (!sift_vec_extend(&all->sites, part->paths->sites.all.len) ||
	    !sift_vec_extend(&all->paths, part->paths->count + (size_t)1) ||
	    !take_settings(all, part, pool, &taken) || !take_tallies(all, part, pool, &taken))
		pool->failed = true;
	sift_vec_free(&taken);
}

static struct sift_merged_event *event_of(const struct sift_entry *entry)
{
	return sift_container(entry->context->attr, struct sift_merged_event, attr);
}

/* The sum of the shares that the same entry has in all events of its kind. NULL when out of memory. */
static double *sum_of_shares(struct sift_keyed *sums, const struct sift_entry *entry)
{
	struct shares {
		struct sift_context context;
		const struct sift_site *site;
		double sum;
	} model = { *entry->context, entry->site, 0 }, *known;

	model.context.attr = &event_of(entry)->kind->attr;
	known = sift_keyed_get(sums, &model, offsetof(struct shares, sum), sizeof model);
	return known ? &known->sum : NULL;
}

/* An event's oddness is the total variation distance from its shares to the mean of the others'. */
static bool find_oddness(struct sift_merged_profile *all)
{
	const struct sift_profile *profile = &all->profile;
	struct sift_keyed sums = { 0 };
	double *sum = &(double){ 0 };

	for (int round = 0; round < 2; round++) {
		for (size_t i = 0; sum && i < profile->entries.len; i++) {
			const struct sift_entry *entry = profile->entries.at[i];
			double share = sift_profile_percent(profile, entry, entry->self.period);
			struct sift_merged_event *event = event_of(entry);

			if (!share || event->kind->alike < 2 || !(sum = sum_of_shares(&sums, entry)))
				continue;
			if (round)
				event->oddness += fmax(share - (*sum - share) / (event->kind->alike - 1), 0);
			else
				*sum += share;
		}
	}
	sift_keyed_free(&sums);
	return sum;
}

/* Rounded, so that equals stay in the order of their arrival. */
static int compare_events(const void *left, const void *right)
{
	const struct sift_merged_event *a = *(struct sift_merged_event *const *)left,
				       *b = *(struct sift_merged_event *const *)right;
	int rc = sift_compare(a->kind->attr.index, b->kind->attr.index);

	rc = rc ? rc : sift_compare(lround(b->oddness * 1000), lround(a->oddness * 1000));
	return rc ? rc : sift_compare(a->attr.index, b->attr.index);
}

static int group(struct sift_merged_profile *all, struct sift_error *err)
{
	struct sift_profile *profile = &all->profile;

	if (!sift_vec_extend(&profile->events, all->events.len))
		return sift_no_memory(err);
	for (size_t i = 0; i < all->events.len; i++) {
		struct sift_merged_event *event = all->events.at[i];

		event->attr.index = i;
		profile->events.at[i] =
			(struct sift_profiled_event){ &event->attr, 0, event->tag,
			                              event->kind->alike < 2 ? NAN : event->oddness };
	}
	return sift_profile_regroup(profile, err);
}

int sift_merged_profile_finish(struct sift_merged_profile *all, struct sift_error *err)
{
	if (group(all, err) < 0)
		return -1;
	if (!all->events.len || !all->events.at[0]->tag)
		return 0;
	if (!find_oddness(all))
		return sift_no_memory(err);
	sift_vec_sort(&all->events, compare_events);
	return group(all, err);
}

void sift_merged_profile_free(struct sift_merged_profile *all)
{
	sift_profile_free(&all->profile);
	sift_vec_free(&all->events);
	sift_vec_free(&all->sites);
	sift_vec_free(&all->paths);
	sift_vec_free(&all->chain);
	sift_arena_free(&all->arena);
}
