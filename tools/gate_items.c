/* Whether each item of the filters' lists gives a gate something to check. */
#include <inttypes.h>

#include "decode/profile/focus.h"
#include "reader/base/nearest.h"
#include "tools/gate.h"

struct search {
	struct sift_gate *gate;
	const struct sift_pass *pass;
	bool (*is_measured)(const struct sift_pass *pass, const struct sift_task *task);
	size_t cpu_count;
	const struct sift_profile *profile; /* if it is set, its samples stand for the two above */
	size_t next_item;
};

/* A sample goes by what its task was called, and where it was, at the time. */
static bool has_sample(const struct sift_profile *profile, const struct sift_filter *item)
{
	sift_vec_each(each, &profile->tallies.settings) {
		const struct sift_setting *setting = *each;
		struct sift_task then = *setting->task;

		then.comm = setting->context.comm ? setting->context.comm : then.comm;
		then.cgroup = setting->context.cgroup;
		if (!setting->is_outside && sift_filter_task(item, &then) &&
		    sift_id_set_has(&item->cpus, setting->context.cpu))
			return true;
	}
	return false;
}

/* @item is a filter that has just one name or range. */
static enum sift_reach reach_of(const struct search *search, const struct sift_filter *item)
{
	const struct sift_filter *filter = &search->gate->session->filter;
	enum sift_reach reach = SIFT_REACH_NO_TASK;

	if (search->profile && has_sample(search->profile, item))
		return SIFT_REACH_CHECKED;
	sift_vec_each(task, &search->pass->tasks.all) {
		bool is_measured = !search->profile && search->is_measured(search->pass, *task);
		/* A task that has moved on has sums only if it was in a cgroup of the list. */
		bool was_there = item->cgroups.len && filter->cgroups.len == 1 && is_measured;

		if (!was_there && !sift_filter_task(item, *task))
			continue;
		if (is_measured && sift_filter_identity(filter, *task))
			return SIFT_REACH_CHECKED;
		reach = sift_max(reach, sift_filter_task(filter, *task) ? SIFT_REACH_NOT_MEASURED
		                                                        : SIFT_REACH_NOT_SELECTED);
	}
	return reach;
}

/* Notes that the next item got so far. Returns where to say why it is not checked; NULL if there is no need.
 */
static struct sift_error *note(struct search *search, enum sift_reach reach)
{
	struct sift_gate_item *item = &search->gate->items.at[search->next_item++];
	bool is_news = reach > item->reach || (reach == item->reach && !item->why.code);

	item->reach = sift_max(item->reach, reach);
	return is_news && reach != SIFT_REACH_CHECKED ? &item->why : NULL;
}

/* Ends a message that has named the item. */
static void explain(const struct search *search, enum sift_reach reach, struct sift_error *why)
{
	const struct sift_filter *filter = search->pass->filter;

	if (reach == SIFT_REACH_NOT_MEASURED)
		sift_error_append(why, ": none of its tasks has a measured %s", search->gate->noun);
	else
		sift_error_append(why, reach == SIFT_REACH_NO_TASK
		                               ? ": it matches no task"
		                               : ": the other filters leave out all its tasks");
	sift_error_append(why, " in %s", search->gate->input->name);
	if (reach == SIFT_REACH_NOT_MEASURED && (sift_filter_has_window(filter) || filter->cpus.len))
		sift_error_append(why, " that --time and --cpu select");
}

static void check_name(struct search *search, struct sift_text name, bool is_cgroup)
{
	struct sift_filter item = { .comms = { .at = &name, .len = !is_cgroup },
		                    .cgroups = { .at = &name, .len = is_cgroup } };
	struct sift_nearest nearest = { .typed = name };
	enum sift_reach reach = reach_of(search, &item);
	struct sift_error *why = note(search, reach);

	if (!why)
		return;
	sift_error_set(why, SIFT_WRONG_INPUT, SIFT_NOTHING_TO_CHECK " for --%s %.*s",
	               is_cgroup ? "cgroup" : "comms", SIFT_TEXT_ARGS(name));
	explain(search, reach, why);
	if (reach != SIFT_REACH_NO_TASK)
		return;
	sift_vec_each(task, &search->pass->tasks.all) {
		const char *known = is_cgroup ? (*task)->cgroup : (*task)->comm;

		if (known)
			sift_nearest_offer(&nearest, known + (is_cgroup && *known == '/'));
	}
	if (!sift_nearest_suggest(&nearest, "", why))
		sift_error_append(why, "; `perfsift %s %s %s` lists them",
		                  search->profile ? "report" : search->gate->session->args.command->name,
		                  search->profile ? "--sort" : "--by", is_cgroup ? "cgroup" : "comm");
}

static void name_range(struct sift_error *why, const char *option, struct sift_id_range range)
{
	sift_error_set(why, SIFT_WRONG_INPUT, SIFT_NOTHING_TO_CHECK " for --%s %" PRId64, option,
	               range.first);
	if (range.last != range.first)
		sift_error_append(why, "-%" PRId64, range.last);
}

static void check_ids(struct search *search, struct sift_id_range range, bool is_tid)
{
	struct sift_filter item = { .pids = { .at = &range, .len = !is_tid },
		                    .tids = { .at = &range, .len = is_tid } };
	enum sift_reach reach = reach_of(search, &item);
	struct sift_error *why = note(search, reach);

	if (!why)
		return;
	name_range(why, is_tid ? "tid" : "pid", range);
	explain(search, reach, why);
}

static void check_cpus(struct search *search, struct sift_id_range range)
{
	struct sift_filter item = { .cpus = { .at = &range, .len = 1 } };
	bool has_events = search->profile ? has_sample(search->profile, &item)
	                                  : (uint64_t)range.first < search->cpu_count;
	struct sift_error *why = note(search, has_events ? SIFT_REACH_CHECKED : SIFT_REACH_NO_TASK);

	if (!why)
		return;
	name_range(why, "cpu", range);
	sift_error_append(why, ": %s has no events there", search->gate->input->name);
}

static bool has_sample_in(const struct sift_profile *profile, const struct sift_site_filter *item)
{
	sift_vec_each(tally, &profile->tallies.all) {
		const struct sift_site *site;

		if (sift_focus_judge(profile, profile->tallies.settings.at[tally->setting]) != SIFT_IN_FOCUS)
			continue;
		site = profile->paths->sites.all.at[tally->site];
		if (sift_site_filter_passes(item, site->dso, sift_site_symbol(site)))
			return true;
	}
	return false;
}

static void check_code(struct search *search, struct sift_text name, bool is_dso)
{
	struct sift_site_filter item = search->profile->options.focus.sites;
	sift_names only = { .at = &name, .len = 1 };
	struct sift_error *why;

	if (is_dso)
		item.dsos = only;
	else
		item.symbols = only;
	why = note(search, has_sample_in(search->profile, &item) ? SIFT_REACH_CHECKED : SIFT_REACH_NO_TASK);
	if (why)
		sift_error_set(why, SIFT_WRONG_INPUT,
		               SIFT_NOTHING_TO_CHECK
		               " for --%s %.*s: no selected sample is there; `perfsift report "
		               "--sort %s` lists them",
		               is_dso ? "dsos" : "symbols", SIFT_TEXT_ARGS(name), is_dso ? "dso" : "sym");
}

static int cover(struct search *search, const struct sift_site_filter *code)
{
	const struct sift_filter *filter = &search->gate->session->filter;

	if (!sift_vec_extend(&search->gate->items,
	                     filter->cgroups.len + filter->comms.len + filter->pids.len + filter->tids.len +
	                             filter->cpus.len + code->dsos.len + code->symbols.len))
		return sift_no_memory(search->pass->err);
	sift_vec_each(name, &filter->cgroups)
		check_name(search, *name, true);
	sift_vec_each(name, &filter->comms)
		check_name(search, *name, false);
	sift_vec_each(range, &filter->pids)
		check_ids(search, *range, false);
	sift_vec_each(range, &filter->tids)
		check_ids(search, *range, true);
	sift_vec_each(range, &filter->cpus)
		check_cpus(search, *range);
	sift_vec_each(name, &code->dsos)
		check_code(search, *name, true);
	sift_vec_each(name, &code->symbols)
		check_code(search, *name, false);
	return 0;
}

int sift_gate_cover(struct sift_gate *gate, const struct sift_pass *pass,
                    bool (*is_measured)(const struct sift_pass *pass, const struct sift_task *task),
                    size_t cpu_count)
{
	return cover(&(struct search){ gate, pass, is_measured, .cpu_count = cpu_count },
	             &(struct sift_site_filter){ 0 });
}

int sift_gate_cover_samples(struct sift_gate *gate, const struct sift_pass *pass,
                            const struct sift_profile *profile)
{
	return cover(&(struct search){ gate, pass, .profile = profile }, &profile->options.focus.sites);
}

unsigned sift_gate_sample_keys(const struct sift_gate *gate)
{
	const struct sift_filter *filter = &gate->session->filter;

	if (!gate->limits.len || (!sift_filter_picks_tasks(filter) && !filter->cpus.len))
		return 0;
	return SIFT_BY_TID | SIFT_BY_COMM | SIFT_BY_CGROUP | (filter->cpus.len ? SIFT_BY_CPU : 0);
}

int sift_gate_require_items(const struct sift_gate *gate)
{
	sift_vec_each(item, &gate->items) {
		if (item->reach != SIFT_REACH_CHECKED) {
			gate->session->err = item->why;
			return -1;
		}
	}
	return 0;
}
