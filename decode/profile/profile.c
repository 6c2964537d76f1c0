#include "decode/profile/profile.h"

#include <inttypes.h>
#include <stdio.h>

/* Binaries of one name count as one, wherever they lie. */
static const char *dso_name(struct sift_profile *profile, const struct sift_dso *dso)
{
	const char **name;

	if (!sift_vec_extend(&profile->dso_names, dso->index + (size_t)1))
		return NULL;
	name = &profile->dso_names.at[dso->index];
	return *name ? *name : (*name = sift_intern_text(&profile->texts, sift_text_of(dso->short_name)));
}

static const char *spell_srcline(struct sift_profile *profile, const struct sift_location *location,
                                 const struct sift_source *source)
{
	const char *slash = source->path ? strrchr(source->path, '/') : NULL;
	char text[512];

	if (source->path)
		snprintf(text, sizeof text, "%s:%" PRIu32, slash ? slash + 1 : source->path, source->line);
	else if (location->symbol)
		snprintf(text, sizeof text, "%.480s+%" PRIu64, location->symbol->name,
		         location->offset - location->symbol->start);
	else
		snprintf(text, sizeof text, "%.480s[%" PRIx64 "]",
		         location->dso ? location->dso->short_name : "??", location->offset);
	return sift_intern_text(&profile->texts, sift_text_of(text));
}

/* @source is that of an inlined frame or its caller; or NULL for the location's innermost. */
static const char *srcline_of(struct sift_profile *profile, const struct sift_location *location,
                              const struct sift_source *source)
{
	const char **known;

	if (source)
		return spell_srcline(profile, location, source);
	if (!sift_vec_extend(&profile->srclines, location->index + (size_t)1))
		return NULL;
	known = &profile->srclines.at[location->index];
	if (!*known && (source = sift_resolver_source(profile->stack->resolver, location)))
		*known = spell_srcline(profile, location, source);
	return *known;
}

/* @first is SIFT_KEY_DSO or SIFT_KEY_DSO_TO. False when out of memory. */
static bool find_site(struct sift_profile *profile, enum sift_key first, const struct sift_stack_frame *frame,
                      struct sift_site *site)
{
	const struct sift_location *location = frame->location;
	bool by_symbol = sift_profile_has(profile, first + 1);

	*site = (struct sift_site){ 0 };
	if (!location)
		return false;
	if (by_symbol) {
		site->symbol = frame->symbol;
		site->nameless = frame->symbol ? NULL : location;
	}
	if ((by_symbol || sift_profile_has(profile, first)) && location->dso &&
	    !(site->dso = dso_name(profile, location->dso)))
		return false;
	return !sift_profile_has(profile, first + 2) ||
	       (site->srcline = srcline_of(profile, location, frame->source));
}

static struct sift_stack_frame frame_at(const struct sift_location *location)
{
	return (struct sift_stack_frame){ .location = location,
		                          .symbol = location ? location->symbol : NULL };
}

/* Keys whose hashes collide take the next free one. */
static struct sift_entry *entry_for(struct sift_profile *profile, const struct sift_profile_key *key,
                                    const struct sift_task *task, bool in_kernel)
{
	uint64_t hash = sift_hash_bytes(
		key, profile->of_branches ? sizeof *key : offsetof(struct sift_profile_key, target));
	struct sift_entry *entry;

	for (; (entry = sift_map_get(&profile->by_key, hash)); hash++)
		if (!memcmp(&entry->key, key, sizeof *key))
			return entry;
	entry = sift_arena_new(&profile->arena, *entry);
	if (!entry)
		return NULL;
	*entry = (struct sift_entry){
		.key = *key, .task = task, .in_kernel = in_kernel, .index = profile->entries.len
	};
	return sift_vec_push(&profile->entries, entry) && sift_map_put(&profile->by_key, hash, entry) ? entry
	                                                                                              : NULL;
}

static const char *comm_of(struct sift_profile *profile, const struct sift_task *task)
{
	char text[16];

	if (task->name)
		return task->name->text;
	snprintf(text, sizeof text, ":%d", task->tid);
	return sift_intern_text(&profile->texts, sift_text_of(text));
}

static bool start_key(struct sift_profile *profile, const struct sift_hit *hit, struct sift_profile_key *key)
{
	bool by_thread = sift_profile_has(profile, SIFT_KEY_THREAD);

	*key = (struct sift_profile_key){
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
	return !sift_profile_has(profile, SIFT_KEY_COMM) || (key->comm = comm_of(profile, hit->task));
}

static bool add_stack(struct sift_profile *profile, struct sift_entry *entry, struct sift_weight weight)
{
	const struct sift_path *path = sift_paths_add(&profile->paths, profile->stack);
	uint64_t key = path ? (uint64_t)entry->index << 32 | path->index : 0;
	struct sift_stack_sum *sum = sift_map_get(&profile->by_entry_and_path, key);

	if (!path)
		return false;
	if (!sum) {
		sum = sift_arena_new(&profile->arena, *sum);
		if (!sum || !sift_vec_push(&profile->stack_sums, sum) ||
		    !sift_map_put(&profile->by_entry_and_path, key, sum))
			return false;
		*sum = (struct sift_stack_sum){ .entry = entry, .path = path };
	}
	sift_weight_add(&sum->weight, weight);
	return true;
}

static int add_hit(struct sift_profile *profile, const struct sift_hit *hit, struct sift_profile_key *key,
                   struct sift_error *err)
{
	struct sift_stack_frame frame = frame_at(hit->location);
	struct sift_weight weight = { hit->period, 1 };
	struct sift_entry *entry;

	if (!find_site(profile, SIFT_KEY_DSO, &frame, &key->site) ||
	    !(entry = entry_for(profile, key, hit->task, sift_hit_in_kernel(hit))))
		return sift_no_memory(err);
	sift_weight_add(&entry->self, weight);
	sift_weight_add(&entry->children, weight);
	sift_weight_add(&profile->totals.at[hit->attr->index], weight);
	if (!profile->children && !profile->trees)
		return 0;
	if (sift_stack_read(profile->stack, hit, err) < 0)
		return -1;
	return !profile->stack->frames.len || add_stack(profile, entry, weight) ? 0 : sift_no_memory(err);
}

static bool is_in_kernel(const struct sift_location *location)
{
	return location->dso ? location->dso->is_kernel : location->offset >> 63;
}

/* Each branch weighs 1, since the period of its sample says nothing about it. */
static int add_branches(struct sift_profile *profile, const struct sift_hit *hit,
                        struct sift_profile_key *key, struct sift_error *err)
{
	for (uint32_t i = 0; i < hit->branches.count; i++) {
		struct sift_branch branch = sift_branch_at(&hit->branches, i);
		struct sift_stack_frame from =
			frame_at(sift_hit_locate(hit, profile->stack->resolver, branch.from));
		struct sift_stack_frame to =
			frame_at(sift_hit_locate(hit, profile->stack->resolver, branch.to));
		struct sift_entry *entry;

		if (sift_profile_has(profile, SIFT_KEY_MISPREDICT))
			key->mispredicted = branch.mispredicted ? 1 : branch.predicted ? 0 : -1;
		if (sift_profile_has(profile, SIFT_KEY_CYCLES))
			key->cycles = branch.cycles ? branch.cycles : -1;
		if (!find_site(profile, SIFT_KEY_DSO, &from, &key->site) ||
		    !find_site(profile, SIFT_KEY_DSO_TO, &to, &key->target) ||
		    !(entry = entry_for(profile, key, hit->task, is_in_kernel(from.location))))
			return sift_no_memory(err);
		entry->target_in_kernel = is_in_kernel(to.location);
		sift_weight_add(&entry->self, (struct sift_weight){ 1, 1 });
		sift_weight_add(&profile->totals.at[hit->attr->index], (struct sift_weight){ 1, 1 });
	}
	return 0;
}

/* The entry of a frame in the stack of a hit that went to @like. */
static struct sift_entry *entry_of_frame(struct sift_profile *profile, const struct sift_entry *like,
                                         const struct sift_path *path)
{
	struct sift_profile_key key = like->key;

	if (!find_site(profile, SIFT_KEY_DSO, &path->frame, &key.site))
		return NULL;
	return entry_for(profile, &key, like->task, is_in_kernel(path->frame.location));
}

bool sift_profile_matches(struct sift_profile *profile, const struct sift_entry *entry,
                          const struct sift_path *path)
{
	struct sift_site site;

	return find_site(profile, SIFT_KEY_DSO, &path->frame, &site) &&
	       !memcmp(&site, &entry->key.site, sizeof site);
}

/* Most stacks share their outer frames, and the keys that are not about code. So a frame recalls its entry.
 */
typedef SIFT_VEC(struct sift_entry *) recalled_entries;

static struct sift_entry *recall(struct sift_profile *profile, recalled_entries *recalled,
                                 const struct sift_entry *like, const struct sift_path *path)
{
	struct sift_entry **entry = &recalled->at[path->index];

	if (!*entry || memcmp(&(*entry)->key, &like->key, offsetof(struct sift_profile_key, site)) != 0)
		*entry = entry_of_frame(profile, like, path);
	return *entry;
}

/* Gives a stack to the children of @entry, or else to its tree. */
static bool credit(struct sift_profile *profile, struct sift_entry *entry, size_t stack, bool for_trees)
{
	size_t stamp = 2 * stack + 1 + for_trees;

	if (entry->last_stack == stamp)
		return true;
	entry->last_stack = stamp;
	if (for_trees)
		return sift_profile_percent(profile, entry, sift_entry_weight(profile, entry).period) <
		               profile->tree_percent ||
		       sift_vec_push(&entry->stacks, stack);
	if (entry != profile->stack_sums.at[stack]->entry)
		sift_weight_add(&entry->children, profile->stack_sums.at[stack]->weight);
	return true;
}

static bool spread_stacks(struct sift_profile *profile, recalled_entries *recalled, bool for_trees)
{
	for (size_t i = 0; i < profile->stack_sums.len; i++) {
		const struct sift_stack_sum *sum = profile->stack_sums.at[i];

		if (!credit(profile, sum->entry, i, for_trees))
			return false;
		for (const struct sift_path *path = sum->path; path && profile->children;
		     path = path->caller) {
			struct sift_entry *entry = recall(profile, recalled, sum->entry, path);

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
	int rc = sift_compare(a->key.attr->index, b->key.attr->index);

	rc = rc ? rc
	        : sift_compare(sift_entry_weight(context, b).period, sift_entry_weight(context, a).period);
	rc = rc ? rc : sift_compare(a->self.period, b->self.period);
	return rc                ? rc
	       : a->self.samples ? sift_compare(a->index, b->index)
	                         : sift_compare(b->index, a->index);
}

static int finish(struct sift_profile *profile, struct sift_error *err)
{
	recalled_entries recalled = { 0 };
	bool ok = sift_vec_extend(&recalled, profile->paths.all.len) &&
	          (!profile->children || spread_stacks(profile, &recalled, false)) &&
	          (!profile->trees || spread_stacks(profile, &recalled, true));

	sift_vec_free(&recalled);
	if (ok && profile->entries.len)
		qsort_r(profile->entries.at, profile->entries.len, sizeof *profile->entries.at,
		        compare_entries, profile);
	return ok ? 0 : sift_no_memory(err);
}

int sift_profile_build(struct sift_profile *profile, struct sift_sampler *sampler, struct sift_error *err)
{
	const struct sift_hit *hit = &sampler->hit;
	struct sift_profile_key key;
	int rc;

	profile->paths.by_location = sift_profile_has(profile, SIFT_KEY_SRCLINE);
	while ((rc = sift_sampler_next(sampler, err)) > 0) {
		if (!sift_vec_extend(&profile->totals, hit->attr->index + (size_t)1) ||
		    !start_key(profile, hit, &key))
			return sift_no_memory(err);
		if ((profile->of_branches ? add_branches : add_hit)(profile, hit, &key, err) < 0)
			return -1;
	}
	return rc < 0 ? -1 : finish(profile, err);
}

void sift_profile_free(struct sift_profile *profile)
{
	sift_vec_each(entry, &profile->entries)
		sift_vec_free(&(*entry)->stacks);
	sift_vec_free(&profile->entries);
	sift_vec_free(&profile->totals);
	sift_map_free(&profile->by_key);
	sift_paths_free(&profile->paths);
	sift_vec_free(&profile->stack_sums);
	sift_map_free(&profile->by_entry_and_path);
	sift_vec_free(&profile->dso_names);
	sift_vec_free(&profile->srclines);
	sift_intern_free(&profile->texts);
	sift_arena_free(&profile->arena);
}
