#include "decode/profile/profile.h"

#include <stdio.h>

static const struct sift_site *site_at(struct sift_profile *profile, unsigned detail,
                                       const struct sift_location *location)
{
	return location ? sift_site_of(&profile->paths->sites,
	                               &(struct sift_stack_frame){ .location = location,
	                                                           .symbol = location->symbol },
	                               detail)
	                : NULL;
}

static const struct sift_context *intern_context(struct sift_profile *profile,
                                                 const struct sift_context *context)
{
	const struct sift_interned *kept;

	if (profile->last_context && !memcmp(profile->last_context, context, sizeof *context))
		return profile->last_context;
	kept = sift_intern(&profile->contexts, context, sizeof *context);
	return profile->last_context = kept ? (const struct sift_context *)kept->bytes : NULL;
}

/* NULL when out of memory, as it is if @context or @site is NULL. */
static struct sift_entry *entry_for(struct sift_profile *profile, const struct sift_context *context,
                                    const struct sift_site *site, const struct sift_task *task,
                                    bool in_kernel)
{
	uint32_t hash = sift_hash_mix(sift_hash_mix(0, (uintptr_t)context), (uintptr_t)site);
	struct sift_entry *entry;

	if (!context || !site)
		return NULL;
	sift_hash_index_each(i, &profile->entry_index, hash)
		if (profile->entries.at[i]->site == site && profile->entries.at[i]->context == context)
			return profile->entries.at[i];
	entry = sift_arena_new(&profile->arena, *entry);
	if (!entry)
		return NULL;
	*entry = (struct sift_entry){ context, site, task, .index = profile->entries.len,
		                      .in_kernel = in_kernel };
	return sift_vec_push(&profile->entries, entry) && sift_hash_index_add(&profile->entry_index, hash)
	               ? entry
	               : NULL;
}

/* Takes out of @context what does not tell entries apart. */
static void narrow(struct sift_context *context, unsigned by)
{
	if (!(by & SIFT_BY_COMM)) {
		context->comm = NULL;
		context->nameless_task = 0;
	}
	context->cgroup = by & SIFT_BY_CGROUP ? context->cgroup : NULL;
	context->pid = by & SIFT_BY_PID ? context->pid : -1;
	context->tid = by & SIFT_BY_TID ? context->tid : -1;
	context->cpu = by & SIFT_BY_CPU ? context->cpu : -1;
	context->mispredicted = by & SIFT_BY_MISPREDICT ? context->mispredicted : -1;
	context->cycles = by & SIFT_BY_CYCLES ? context->cycles : -1;
}

static void read_context(struct sift_profile *profile, const struct sift_hit *hit,
                         struct sift_context *context)
{
	*context = (struct sift_context){ hit->attr,       .pid = hit->pid,    .tid = hit->tid,
		                          .cpu = hit->cpu, .mispredicted = -1, .cycles = -1 };
	if (profile->by.context & SIFT_BY_CGROUP)
		context->cgroup = sift_tasks_cgroup(profile->tasks, hit->cgroup);
	if (hit->task->name)
		context->comm = hit->task->name->text;
	else
		context->nameless_task = hit->task->index + 1;
	narrow(context, profile->by.context);
	if (context->nameless_task)
		profile->awaits_names = true;
}

/*
 * Adds the stack that was read to those of @entry. Following the frame pointers of code that has none yields
 * ever more callers at which nothing is mapped, so these share a site, and a run of them is one frame.
 */
static bool add_stack(struct sift_profile *profile, const struct sift_hit *hit,
                      const struct sift_entry *entry)
{
	unsigned detail = SIFT_BY_FUNCTION | (profile->options.children ? profile->by.site : 0);
	const struct sift_path *path;
	struct sift_weight *sum;
	bool was_stray = false;
	size_t depth = 0;

	if (!sift_vec_reserve(&profile->frames, profile->stack->frames.len + 1))
		return false;
	sift_vec_each(frame, &profile->stack->frames) {
		bool is_stray = !frame->location->dso && frame->ip != hit->ip;
		const struct sift_site *site;

		if (is_stray && was_stray)
			continue;
		was_stray = is_stray;
		site = sift_site_of(&profile->paths->sites, frame, is_stray ? 0 : detail);
		if (!site)
			return false;
		profile->frames.at[depth++] = site->index;
	}
	if (profile->stack->cut_short) {
		const struct sift_site *mark = sift_site_of_truncation(&profile->paths->sites);

		if (!mark)
			return false;
		profile->frames.at[depth++] = mark->index;
	}
	if (!(path = sift_paths_add_sites(profile->paths, profile->frames.at, depth)) ||
	    !(sum = sift_stack_sums_get(&profile->paths->by_entry, path, entry->index)))
		return false;
	sift_weight_add(sum, (struct sift_weight){ hit->period, 1 });
	return true;
}

static int add_hit(struct sift_profile *profile, const struct sift_hit *hit, struct sift_context *context,
                   struct sift_error *err)
{
	struct sift_entry *entry = entry_for(profile, intern_context(profile, context),
	                                     site_at(profile, profile->by.site, hit->location), hit->task,
	                                     sift_hit_in_kernel(hit));
	struct sift_weight weight = { hit->period, 1 };

	if (!entry)
		return sift_no_memory(err);
	sift_weight_add(&entry->self, weight);
	sift_weight_add(&entry->children, weight);
	sift_weight_add(&profile->totals.at[hit->attr->index], weight);
	if (!profile->options.children && !profile->options.trees)
		return 0;
	if (sift_stack_read(profile->stack, hit, err) < 0)
		return -1;
	return !profile->stack->frames.len || add_stack(profile, hit, entry) ? 0 : sift_no_memory(err);
}

static bool is_in_kernel(const struct sift_dso *dso, uint64_t offset)
{
	return dso ? dso->is_kernel : offset >> 63;
}

/* Each branch weighs 1, since the period of its sample says nothing about it. */
static int add_branches(struct sift_profile *profile, const struct sift_hit *hit,
                        struct sift_context *context, struct sift_error *err)
{
	for (uint32_t i = 0; i < hit->branches.count; i++) {
		struct sift_branch branch = sift_branch_at(&hit->branches, i);
		const struct sift_location *from =
			sift_hit_locate(hit, profile->stack->resolver, branch.from);
		const struct sift_location *to = sift_hit_locate(hit, profile->stack->resolver, branch.to);
		const struct sift_site *site = site_at(profile, profile->by.site, from);
		struct sift_entry *entry;

		if (profile->by.context & SIFT_BY_MISPREDICT)
			context->mispredicted = branch.mispredicted ? 1 : branch.predicted ? 0 : -1;
		if (profile->by.context & SIFT_BY_CYCLES)
			context->cycles = branch.cycles ? branch.cycles : -1;
		if (!site || !(context->target = site_at(profile, profile->by.target, to)) ||
		    !(entry = entry_for(profile, intern_context(profile, context), site, hit->task,
		                        is_in_kernel(from->dso, from->offset))))
			return sift_no_memory(err);
		entry->target_in_kernel = is_in_kernel(to->dso, to->offset);
		sift_weight_add(&entry->self, (struct sift_weight){ 1, 1 });
		sift_weight_add(&profile->totals.at[hit->attr->index], (struct sift_weight){ 1, 1 });
	}
	return 0;
}

/* The entry of a frame in the stack of a hit that went to @like. */
static struct sift_entry *entry_of_frame(struct sift_profile *profile, const struct sift_entry *like,
                                         const struct sift_site *frame)
{
	struct sift_recent_entry *recent = &profile->recent[frame->index % SIFT_COUNT(profile->recent)];

	if (recent->frame == frame && recent->entry && recent->entry->context == like->context)
		return recent->entry;
	recent->frame = frame;
	return recent->entry =
	               entry_for(profile, like->context,
	                         sift_site_widen(&profile->paths->sites, frame, profile->by.site), like->task,
	                         is_in_kernel(frame->dso, frame->nameless ? frame->offset : 0));
}

/* Gives a stack to the children of @entry, unless that is its @own; or else to its tree. */
static void credit(struct sift_profile *profile, struct sift_entry *entry, const struct sift_entry *own,
                   uint32_t stack, bool for_trees)
{
	if (entry->last_stack == stack + 1)
		return;
	entry->last_stack = stack + 1;
	if (!for_trees) {
		entry->shares_end++;
		if (entry != own)
			sift_weight_add(&entry->children, profile->paths->by_entry.all.at[stack].weight);
	} else if (entry->shares_end) {
		profile->shares.at[entry->shares_end++] = stack + 1;
	}
}

static bool spread_stacks(struct sift_profile *profile, bool for_trees)
{
	const struct sift_paths *paths = profile->paths;
	/* Unless a key tells sites apart, every frame belongs to the stack's own entry. */
	bool credits_frames = profile->options.children && profile->by.site;

	for (size_t i = 0; i < paths->by_entry.all.len; i++) {
		const struct sift_stack_sum *sum = &paths->by_entry.all.at[i];
		struct sift_entry *own =
			profile->entries.at[profile->sampled.len ? profile->sampled.at[sum->owner]->index
		                                                 : sum->owner];

		credit(profile, own, own, i, for_trees);
		for (uint32_t id = credits_frames ? sum->path : 0; id;) {
			const struct sift_path *path = sift_paths_at(paths, id);
			const struct sift_site *site = sift_path_site(paths, path);
			struct sift_entry *entry;

			if (site->is_truncation)
				break;
			if (!(entry = entry_of_frame(profile, own, site)))
				return false;
			credit(profile, entry, own, i, for_trees);
			id = path->caller;
		}
	}
	return true;
}

/* Makes room among the shares for each entry that weighs enough to have a tree. */
static bool plan_trees(struct sift_profile *profile)
{
	size_t end = 0;

	sift_vec_each(each, &profile->entries) {
		struct sift_entry *entry = *each;
		uint32_t stacks = entry->shares_end;

		entry->last_stack = entry->shares_end = 0;
		if (!profile->options.trees ||
		    sift_profile_percent(profile, entry, sift_entry_weight(profile, entry).period) <
		            profile->options.tree_percent)
			continue;
		entry->shares_end = end + 1;
		end += stacks + (size_t)1;
	}
	profile->shares.len = 0;
	return end < UINT32_MAX && sift_vec_extend(&profile->shares, end);
}

/* Between equals, a caller comes before its callee, and else the one that was seen first. */
static int compare_entries(const void *left, const void *right, void *context)
{
	const struct sift_entry *a = *(struct sift_entry *const *)left,
				*b = *(struct sift_entry *const *)right;
	int rc = sift_compare(a->context->attr->index, b->context->attr->index);

	rc = rc ? rc
	        : sift_compare(sift_entry_weight(context, b).period, sift_entry_weight(context, a).period);
	rc = rc ? rc : sift_compare(a->self.period, b->self.period);
	if (rc)
		return rc;
	return a->self.samples ? sift_compare(a->index, b->index) : sift_compare(b->index, a->index);
}

static const char *first_name(struct sift_profile *profile, const struct sift_task *task)
{
	char text[16];

	if (task->first)
		return task->first->text;
	snprintf(text, sizeof text, ":%d", task->tid);
	return sift_intern_text(&profile->texts, sift_text_of(text));
}

/*
 * Adds @old to the entry that it belongs to now, and gives it that one's index. As in perf, what a task did
 * before its first COMM record goes to the name in that record.
 */
static bool carry_over(struct sift_profile *profile, struct sift_entry *old)
{
	struct sift_sites *sites = &profile->paths->sites;
	struct sift_context context = *old->context;
	struct sift_entry *entry;

	narrow(&context, profile->by.context);
	if ((context.nameless_task && !(context.comm = first_name(profile, old->task))) ||
	    (context.target &&
	     !(context.target = sift_site_widen(sites, context.target, profile->by.target))))
		return false;
	context.nameless_task = 0;
	entry = entry_for(profile, intern_context(profile, &context),
	                  sift_site_widen(sites, old->site, profile->by.site), old->task, old->in_kernel);
	if (!entry)
		return false;
	entry->target_in_kernel = old->target_in_kernel;
	sift_weight_add(&entry->self, old->self);
	sift_weight_add(&entry->children, old->children);
	old->index = entry->index;
	return true;
}

static int rank_entries(struct sift_profile *profile, struct sift_error *err)
{
	bool ok = spread_stacks(profile, false) && plan_trees(profile) &&
	          (!profile->options.trees || spread_stacks(profile, true));

	sift_hash_index_free(&profile->entry_index);
	if (ok && profile->entries.len)
		qsort_r(profile->entries.at, profile->entries.len, sizeof *profile->entries.at,
		        compare_entries, profile);
	return ok ? 0 : sift_no_memory(err);
}

int sift_profile_regroup(struct sift_profile *profile, struct sift_grouping by, struct sift_error *err)
{
	profile->by = by;
	profile->entries.len = 0;
	memset(profile->recent, 0, sizeof profile->recent);
	sift_hash_index_free(&profile->entry_index);
	sift_arena_free(&profile->arena);
	sift_vec_each(entry, &profile->sampled)
		if (!carry_over(profile, *entry))
			return sift_no_memory(err);
	return rank_entries(profile, err);
}

int sift_profile_finish(struct sift_profile *profile, struct sift_error *err)
{
	struct sift_grouping later = profile->options.later;

	sift_hash_index_free(&profile->paths->by_entry.index);
	if (!profile->awaits_names && !later.context && !later.site && !later.target)
		return rank_entries(profile, err);
	profile->sampled = profile->entries;
	profile->sampled_arena = profile->arena;
	profile->entries = (sift_entries){ 0 };
	profile->arena = (struct sift_arena){ 0 };
	return sift_profile_regroup(profile, profile->options.by, err);
}

int sift_profile_add(struct sift_profile *profile, const struct sift_hit *hit, struct sift_error *err)
{
	struct sift_context context;

	if (!sift_vec_extend(&profile->totals, hit->attr->index + (size_t)1))
		return sift_no_memory(err);
	read_context(profile, hit, &context);
	return (profile->options.of_branches ? add_branches : add_hit)(profile, hit, &context, err);
}

void sift_profile_free(struct sift_profile *profile)
{
	sift_vec_free(&profile->entries);
	sift_vec_free(&profile->totals);
	sift_vec_free(&profile->sampled);
	sift_vec_free(&profile->frames);
	sift_vec_free(&profile->shares);
	sift_hash_index_free(&profile->entry_index);
	sift_intern_free(&profile->contexts);
	sift_intern_free(&profile->texts);
	sift_arena_free(&profile->sampled_arena);
	sift_arena_free(&profile->arena);
}
