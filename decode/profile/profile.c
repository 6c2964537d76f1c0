#include "decode/profile/profile.h"

#include <stdio.h>

static const struct sift_site *site_at(struct sift_profile *profile, enum sift_key first,
                                       const struct sift_location *location)
{
	return location ? sift_site_of(&profile->sites,
	                               &(struct sift_stack_frame){ .location = location,
	                                                           .symbol = location->symbol },
	                               sift_profile_detail(profile, first))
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

static void read_context(struct sift_profile *profile, const struct sift_hit *hit,
                         struct sift_context *context)
{
	bool by_thread = sift_profile_has(profile, SIFT_KEY_THREAD);

	*context = (struct sift_context){
		.attr = hit->attr,
		.cgroup = sift_profile_has(profile, SIFT_KEY_CGROUP)
		                  ? sift_tasks_cgroup(profile->tasks, hit->cgroup)
		                  : NULL,
		.pid = by_thread || sift_profile_has(profile, SIFT_KEY_PROCESS) ? hit->pid : -1,
		.tid = by_thread ? hit->tid : -1,
		.cpu = sift_profile_has(profile, SIFT_KEY_CPU) ? hit->cpu : -1,
		.mispredicted = -1,
		.cycles = -1,
	};
	if (!sift_profile_has(profile, SIFT_KEY_COMM))
		return;
	if (hit->task->name) {
		context->comm = hit->task->name->text;
	} else {
		context->nameless_task = hit->task->index + 1;
		profile->awaits_names = true;
	}
}

/*
 * Appends the frames of the stack that was read. Following the frame pointers of code that has none yields
 * ever more callers at which nothing is mapped, so these share a site, and a run of them is one frame.
 */
static bool add_frames(struct sift_profile *profile, const struct sift_hit *hit)
{
	unsigned detail =
		SIFT_BY_FUNCTION | (profile->children ? sift_profile_detail(profile, SIFT_KEY_DSO) : 0);
	bool was_stray = false;

	sift_vec_each(frame, &profile->stack->frames) {
		bool is_stray = !frame->location->dso && frame->ip != hit->ip;
		const struct sift_site *site;

		if (is_stray && was_stray)
			continue;
		was_stray = is_stray;
		site = sift_site_of(&profile->sites, frame, is_stray ? 0 : detail);
		if (!site || !sift_vec_push(&profile->frames, site->index))
			return false;
	}
	return profile->frames.len < UINT32_MAX;
}

/* Its frames go where those of a new stack would, and are dropped if it is known. */
static bool add_stack(struct sift_profile *profile, const struct sift_hit *hit,
                      const struct sift_entry *entry)
{
	struct sift_stack_sum sum = { { hit->period, 1 }, entry->index, profile->frames.len };
	const uint32_t *frames;
	uint32_t hash;
	size_t depth;

	if (!add_frames(profile, hit))
		return false;
	frames = profile->frames.at;
	depth = profile->frames.len - sum.start;
	hash = sift_hash_mix(sift_hash_bytes(frames + sum.start, depth * sizeof *frames), sum.entry);
	profile->frames.len = sum.start;
	sift_hash_index_each(i, &profile->stack_index, hash) {
		struct sift_stack_sum *known = &profile->stacks.at[i];

		if (known->entry == sum.entry && sift_profile_stack_end(profile, i) - known->start == depth &&
		    !memcmp(frames + known->start, frames + sum.start, depth * sizeof *frames)) {
			sift_weight_add(&known->weight, sum.weight);
			return true;
		}
	}
	profile->frames.len += depth;
	return sift_vec_push(&profile->stacks, sum) && sift_hash_index_add(&profile->stack_index, hash);
}

static int add_hit(struct sift_profile *profile, const struct sift_hit *hit, struct sift_context *context,
                   struct sift_error *err)
{
	struct sift_entry *entry =
		entry_for(profile, intern_context(profile, context),
	                  site_at(profile, SIFT_KEY_DSO, hit->location), hit->task, sift_hit_in_kernel(hit));
	struct sift_weight weight = { hit->period, 1 };

	if (!entry)
		return sift_no_memory(err);
	sift_weight_add(&entry->self, weight);
	sift_weight_add(&entry->children, weight);
	sift_weight_add(&profile->totals.at[hit->attr->index], weight);
	if (!profile->children && !profile->trees)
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
		const struct sift_site *site = site_at(profile, SIFT_KEY_DSO, from);
		struct sift_entry *entry;

		if (sift_profile_has(profile, SIFT_KEY_MISPREDICT))
			context->mispredicted = branch.mispredicted ? 1 : branch.predicted ? 0 : -1;
		if (sift_profile_has(profile, SIFT_KEY_CYCLES))
			context->cycles = branch.cycles ? branch.cycles : -1;
		if (!site || !(context->target = site_at(profile, SIFT_KEY_DSO_TO, to)) ||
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
	return entry_for(profile, like->context,
	                 sift_site_widen(&profile->sites, frame, sift_profile_detail(profile, SIFT_KEY_DSO)),
	                 like->task, is_in_kernel(frame->dso, frame->nameless ? frame->offset : 0));
}

/* Gives a stack to the children of @entry, or else to its tree. */
static bool credit(struct sift_profile *profile, struct sift_entry *entry, uint32_t stack, bool for_trees)
{
	const struct sift_stack_sum *sum = &profile->stacks.at[stack];

	if (entry->last_stack == stack + 1)
		return true;
	entry->last_stack = stack + 1;
	if (!for_trees) {
		if (entry->index != sum->entry)
			sift_weight_add(&entry->children, sum->weight);
		return true;
	}
	if (sift_profile_percent(profile, entry, sift_entry_weight(profile, entry).period) <
	    profile->tree_percent)
		return true;
	if (!sift_vec_push(&profile->shares, (struct sift_share){ stack, entry->last_share }))
		return false;
	entry->last_share = profile->shares.len;
	return true;
}

static bool spread_stacks(struct sift_profile *profile, bool for_trees)
{
	sift_vec_each(entry, &profile->entries)
		(*entry)->last_stack = 0;
	for (size_t i = 0; i < profile->stacks.len; i++) {
		struct sift_entry *own = profile->entries.at[profile->stacks.at[i].entry];
		size_t end = profile->children ? sift_profile_stack_end(profile, i) : 0;

		if (!credit(profile, own, i, for_trees))
			return false;
		for (size_t frame = profile->stacks.at[i].start; frame < end; frame++) {
			struct sift_entry *entry =
				entry_of_frame(profile, own, sift_profile_frame(profile, frame));

			if (!entry || !credit(profile, entry, i, for_trees))
				return false;
		}
	}
	return true;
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
	return rc                ? rc
	       : a->self.samples ? sift_compare(a->index, b->index)
	                         : sift_compare(b->index, a->index);
}

static const char *first_name(struct sift_profile *profile, const struct sift_task *task)
{
	char text[16];

	if (task->first)
		return task->first->text;
	snprintf(text, sizeof text, ":%d", task->tid);
	return sift_intern_text(&profile->texts, sift_text_of(text));
}

/* Adds @old to the entry that it belongs to now that all names are known, and gives it that one's index. */
static bool carry_over(struct sift_profile *profile, struct sift_entry *old)
{
	struct sift_context context = *old->context;
	struct sift_entry *entry;

	if (context.nameless_task && !(context.comm = first_name(profile, old->task)))
		return false;
	context.nameless_task = 0;
	entry = entry_for(profile, intern_context(profile, &context), old->site, old->task, old->in_kernel);
	if (!entry)
		return false;
	entry->target_in_kernel = old->target_in_kernel;
	sift_weight_add(&entry->self, old->self);
	sift_weight_add(&entry->children, old->children);
	old->index = entry->index;
	return true;
}

/* As in perf, what a task did before its first COMM record goes to the name in that record. */
static bool settle_names(struct sift_profile *profile)
{
	__typeof__(profile->entries) old = profile->entries;
	bool ok = true;

	memset(&profile->entries, 0, sizeof profile->entries);
	sift_hash_index_free(&profile->entry_index);
	sift_vec_each(entry, &old)
		ok = ok && carry_over(profile, *entry);
	sift_vec_each(sum, &profile->stacks)
		sum->entry = old.at[sum->entry]->index;
	sift_vec_free(&old);
	return ok;
}

int sift_profile_finish(struct sift_profile *profile, struct sift_error *err)
{
	bool ok;

	sift_hash_index_free(&profile->stack_index);
	ok = (!profile->awaits_names || settle_names(profile)) &&
	     (!profile->children || spread_stacks(profile, false)) &&
	     (!profile->trees || spread_stacks(profile, true));
	sift_hash_index_free(&profile->entry_index);
	if (ok && profile->entries.len)
		qsort_r(profile->entries.at, profile->entries.len, sizeof *profile->entries.at,
		        compare_entries, profile);
	return ok ? 0 : sift_no_memory(err);
}

int sift_profile_add(struct sift_profile *profile, const struct sift_hit *hit, struct sift_error *err)
{
	struct sift_context context;

	if (!sift_vec_extend(&profile->totals, hit->attr->index + (size_t)1))
		return sift_no_memory(err);
	read_context(profile, hit, &context);
	return (profile->of_branches ? add_branches : add_hit)(profile, hit, &context, err);
}

void sift_profile_free(struct sift_profile *profile)
{
	sift_vec_free(&profile->entries);
	sift_vec_free(&profile->totals);
	sift_sites_free(&profile->sites);
	sift_vec_free(&profile->stacks);
	sift_vec_free(&profile->frames);
	sift_vec_free(&profile->shares);
	sift_hash_index_free(&profile->entry_index);
	sift_hash_index_free(&profile->stack_index);
	sift_intern_free(&profile->contexts);
	sift_intern_free(&profile->texts);
	sift_arena_free(&profile->arena);
}
