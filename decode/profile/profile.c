#include "decode/profile/profile.h"

/* Unless they say otherwise, the helpers give NULL or false when out of memory. */

static const struct sift_site *site_at(struct sift_profile *profile, unsigned detail,
                                       const struct sift_location *location)
{
	return location ? sift_site_of(&profile->paths->sites,
	                               &(struct sift_stack_frame){ .location = location,
	                                                           .symbol = location->symbol },
	                               detail)
	                : NULL;
}

/* Takes out of @setting what the tallies do not tell apart, and notes its event. */
static bool settle(struct sift_profile *profile, struct sift_setting *setting)
{
	const struct sift_attr *attr = setting->context.attr;
	unsigned by = profile->sampled.context;

	sift_context_narrow(&setting->context, by);
	if (!(by & SIFT_BY_TID) && (setting->context.comm || !(by & SIFT_BY_COMM)))
		setting->task = !(by & SIFT_BY_PID)     ? NULL
		                : setting->task->leader ? setting->task->leader
		                                        : setting->task;
	if (!sift_vec_extend(&profile->events, attr->index + (size_t)1))
		return false;
	profile->events.at[attr->index].attr = attr;
	return true;
}

static bool note_parent(struct sift_profile *profile, const struct sift_symbol *symbol, const char **parent)
{
	const char **verdict;

	if (*parent || !symbol || !(profile->sampled.context & SIFT_BY_PARENT))
		return true;
	if (!(verdict = sift_vec_slot(&profile->parents, symbol->index)))
		return false;
	if (!*verdict)
		*verdict = regexec(profile->options.parent, symbol->name, 0, NULL, 0)
		                   ? ""
		                   : sift_intern_text(&profile->texts, sift_text_of(symbol->name));
	if (*verdict && **verdict)
		*parent = *verdict;
	return *verdict;
}

static inline bool push_site(struct sift_profile *profile, const struct sift_site *site)
{
	return site && sift_vec_push(&profile->tallier.stack, site->index);
}

/*
 * Adds the next frame outwards. Following the frame pointers of code that has none yields ever more callers
 * at which nothing is mapped, so these strays share a site, and a run of them is one frame.
 */
static inline bool push_frame(struct sift_profile *profile, const struct sift_stack_frame *frame,
                              bool is_stray, struct sift_setting *setting)
{
	const struct sift_profile_options *options = &profile->options;
	unsigned detail =
		SIFT_BY_FUNCTION | (options->children || options->later.site ? profile->sampled.site : 0);
	const struct sift_site *site;

	if (options->hides_unresolved && !frame->symbol)
		return true;
	site = sift_site_of(&profile->paths->sites, frame, is_stray ? 0 : detail);
	if (is_stray && site && profile->tallier.stack.len &&
	    profile->tallier.stack.at[profile->tallier.stack.len - 1] == site->index)
		return true;
	return push_site(profile, site) && note_parent(profile, frame->symbol, &setting->context.parent);
}

static bool end_stack(struct sift_profile *profile, bool cut_short)
{
	return !cut_short || !profile->tallier.stack.len ||
	       push_site(profile, sift_site_of_truncation(&profile->paths->sites));
}

static int read_stack(struct sift_profile *profile, const struct sift_hit *hit, struct sift_setting *setting,
                      struct sift_error *err)
{
	if (!profile->options.children && !profile->options.trees &&
	    !(profile->sampled.context & SIFT_BY_PARENT))
		return 0;
	if (sift_stack_read(profile->stack, hit, err) < 0)
		return -1;
	sift_vec_each(frame, &profile->stack->frames)
		if (!push_frame(profile, frame, !frame->location->dso && frame->ip != hit->ip, setting))
			return sift_no_memory(err);
	return end_stack(profile, profile->stack->cut_short) ? 0 : sift_no_memory(err);
}

/* Where in its function @location is, for annotation. */
static inline void note_offset(const struct sift_profile *profile, const struct sift_location *location,
                               struct sift_setting *setting, struct sift_hit_tally *tally)
{
	bool is_kept = profile->options.keeps_times && location->symbol;

	tally->offset = is_kept ? sift_symbol_offset(location) : 0;
	setting->jit_code = is_kept && location->dso->is_jit ? location->symbol : NULL;
}

static bool tally_blocks(struct sift_profile *profile, const struct sift_hit *hit,
                         const struct sift_setting *setting, uint64_t time)
{
	struct sift_block_cursor cursor = { sift_resolver_header(profile->stack->resolver), .hit = hit };
	uint64_t slot_ns = time >> profile->tallies.slot_bits << profile->tallies.slot_bits;
	const struct sift_context *context = &setting->context;
	/* Only what a focus selects by is kept, so that more blocks are summed. */
	struct sift_setting selector = { { context->attr, context->comm, .parent = context->parent,
		                           .pid = context->pid, .tid = context->tid,
		                           .parallelism = context->parallelism },
		                         .task = setting->task };
	const struct sift_interned *kept = sift_intern(&profile->block_settings, &selector, sizeof selector);
	struct sift_block_tally more = { 0 }, *sum;

	if (!kept)
		return false;
	more.setting = (const struct sift_setting *)kept->bytes;
	/* The tallies of earlier slots stay, but nothing more is added to them. */
	if (slot_ns != profile->block_slot_ns)
		sift_map_free(&profile->blocks.by_hash);
	profile->block_slot_ns = slot_ns;
	for (uint64_t address; sift_block_next(&cursor, &address, &more.cost);) {
		if (!(more.branch = sift_hit_locate(hit, profile->stack->resolver, address)))
			return false;
		if (!more.branch->symbol)
			continue;
		if (!(sum = sift_keyed_get(&profile->blocks, &more, offsetof(struct sift_block_tally, time),
		                           sizeof more)))
			return false;
		if (!sum->cost.runs)
			sum->time = time;
		sift_block_cost_add(&sum->cost, &more.cost);
	}
	return true;
}

static inline bool add_blocks(struct sift_profile *profile, const struct sift_hit *hit,
                              const struct sift_setting *setting, uint64_t time)
{
	return !hit->branches.count || !profile->options.keeps_times ||
	       tally_blocks(profile, hit, setting, time);
}

static int add_hit(struct sift_profile *profile, const struct sift_hit *hit, struct sift_setting *setting,
                   struct sift_hit_tally tally, struct sift_error *err)
{
	const struct sift_location *location = hit->location;
	const struct sift_site *site;

	if (profile->options.hides_unresolved && !location->symbol)
		return 0;
	if (!(site = site_at(profile, profile->sampled.site, location)))
		return sift_no_memory(err);
	tally.site = site->index;
	setting->in_kernel = sift_hit_in_kernel(hit);
	note_offset(profile, location, setting, &tally);
	if (profile->sampled.access &&
	    !(setting->context.access = sift_access_of(&profile->accesses, hit, profile->stack->resolver,
	                                               profile->sampled.access)))
		return sift_no_memory(err);
	if (read_stack(profile, hit, setting, err) < 0)
		return -1;
	if (!sift_tallier_add(&profile->tallier, setting, tally) ||
	    !add_blocks(profile, hit, setting, tally.time))
		return sift_no_memory(err);
	return 0;
}

/* Each branch weighs 1, since the period of its sample says nothing about it. */
static bool add_branches(struct sift_profile *profile, const struct sift_hit *hit,
                         struct sift_setting *setting, struct sift_hit_tally tally)
{
	struct sift_context *context = &setting->context;

	tally.weight = (struct sift_weight){ 1, 1 };
	for (uint32_t i = 0; i < hit->branches.count; i++) {
		struct sift_branch branch = sift_branch_at(&hit->branches, i);
		const struct sift_location *from =
			sift_hit_locate(hit, profile->stack->resolver, branch.from);
		const struct sift_location *to = sift_hit_locate(hit, profile->stack->resolver, branch.to);
		const struct sift_site *site = site_at(profile, profile->sampled.site, from);

		if (!site || !(context->target = site_at(profile, profile->sampled.target, to)))
			return false;
		if (profile->options.hides_unresolved && (!from->symbol || !to->symbol))
			continue;
		if (profile->sampled.context & SIFT_BY_MISPREDICT)
			context->mispredicted = branch.mispredicted ? 1 : branch.predicted ? 0 : -1;
		if (profile->sampled.context & SIFT_BY_CYCLES)
			context->cycles = branch.cycles ? branch.cycles : -1;
		setting->in_kernel = sift_location_in_kernel(from);
		setting->target_in_kernel = sift_location_in_kernel(to);
		tally.site = site->index;
		note_offset(profile, from, setting, &tally);
		if (!sift_tallier_add(&profile->tallier, setting, tally))
			return false;
	}
	return add_blocks(profile, hit, setting, tally.time);
}

int sift_profile_add(struct sift_profile *profile, const struct sift_hit *hit, struct sift_error *err)
{
	const struct sift_profile_options *options = &profile->options;
	struct sift_setting setting = {
		{ hit->attr, hit->task->name ? hit->task->name->text : NULL, .pid = hit->pid, .tid = hit->tid,
		  .cpu = hit->cpu, .mispredicted = -1, .cycles = -1,
		  .parallelism = profile->parallelism ? (int32_t)sift_max(*profile->parallelism, 1) : -1 },
		hit->task,
		.is_outside = sift_profile_leaves_out(profile, hit->task)
	};
	bool is_timed = options->keeps_times && hit->event->timed && !sift_hit_is_accumulated(hit);
	struct sift_hit_tally tally = {
		.weight = { options->of_memory ? sift_max(hit->event->sample.weight, 1) : hit->period, 1 },
		.time = is_timed ? hit->time : SIFT_UNTIMED,
	};

	if (profile->sampled.context & SIFT_BY_CGROUP)
		setting.context.cgroup = sift_tasks_cgroup(profile->tasks, hit->cgroup);
	if (!settle(profile, &setting))
		return sift_no_memory(err);
	if (setting.is_outside) {
		if (options->of_branches)
			tally.weight = (struct sift_weight){ hit->branches.count, hit->branches.count };
		return sift_tallier_add(&profile->tallier, &setting, tally) ? 0 : sift_no_memory(err);
	}
	if (options->of_branches)
		return add_branches(profile, hit, &setting, tally) ? 0 : sift_no_memory(err);
	return add_hit(profile, hit, &setting, tally, err);
}

int sift_profile_add_spent(struct sift_profile *profile, const struct sift_spent *spent,
                           struct sift_error *err)
{
	const struct sift_task *task = spent->task;
	struct sift_setting setting = { { spent->attr, spent->comm, task->cgroup, .pid = task->pid,
		                          .tid = task->tid, .cpu = spent->cpu, .mispredicted = -1,
		                          .cycles = -1, .parallelism = -1 },
		                        task,
		                        .lasts = spent->lasts,
		                        .counts_events = spent->counts_events };
	struct sift_hit_tally tally = { .weight = spent->weight,
		                        .time = profile->options.keeps_times ? spent->time : SIFT_UNTIMED };
	struct sift_sites *sites = &profile->paths->sites;
	bool ok = settle(profile, &setting);

	for (size_t i = 0; ok && i < SIFT_COUNT(spent->marks); i++)
		ok = !spent->marks[i] || push_site(profile, sift_site_of_mark(sites, spent->marks[i]));
	for (const struct sift_path *path = spent->path; ok && path; path = sift_path_caller(path))
		ok = push_frame(profile, sift_path_frame(path), !sift_path_frame(path)->location->dso,
		                &setting);
	if (!ok)
		return sift_no_memory(err);
	if (!profile->tallier.stack.len)
		return 0;
	tally.site = profile->tallier.stack.at[0];
	setting.in_kernel = sites->all.at[tally.site]->dso && sites->all.at[tally.site]->dso->is_kernel;
	return end_stack(profile, spent->cut_short) && sift_tallier_add(&profile->tallier, &setting, tally)
	               ? 0
	               : sift_no_memory(err);
}

void sift_profile_free(struct sift_profile *profile)
{
	sift_tallier_free(&profile->tallier);
	sift_vec_free(&profile->entries);
	sift_vec_free(&profile->totals);
	sift_vec_free(&profile->events);
	sift_tallies_free(&profile->tallies);
	sift_keyed_free(&profile->blocks);
	sift_intern_free(&profile->block_settings);
	sift_forest_free(&profile->forest);
	sift_vec_free(&profile->occurrences);
	sift_vec_free(&profile->next_tallies);
	sift_intern_free(&profile->contexts);
	sift_arena_free(&profile->arena);
	sift_vec_free(&profile->parents);
	sift_accesses_free(&profile->accesses);
	sift_intern_free(&profile->texts);
}
