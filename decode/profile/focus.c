#include "decode/profile/focus.h"

#define RECENT_DSOS 64

enum sift_standing sift_focus_judge(const struct sift_profile *profile, const struct sift_setting *setting)
{
	const struct sift_focus *focus = &profile->options.focus;
	const struct sift_context *context = &setting->context;
	const char *comm = sift_setting_comm(setting);

	if (setting->is_outside || !sift_id_set_has(&focus->pids, context->pid) ||
	    !sift_id_set_has(&focus->tids, context->tid) ||
	    (focus->comm && (!comm || strcmp(comm, focus->comm) != 0)))
		return SIFT_OTHER_TASK;
	if ((focus->needs_parent && !context->parent) ||
	    !sift_id_set_has(&focus->parallelism, context->parallelism))
		return SIFT_OTHER_CODE;
	return SIFT_IN_FOCUS;
}

/* Most sites are in a few binaries, and to match a name against a pattern is slow. */
bool *sift_focus_judge_sites(const struct sift_profile *profile)
{
	const struct sift_sites *sites = &profile->paths->sites;
	struct sift_site_filter of_symbols = profile->options.focus.sites,
				of_dsos = { .dsos = of_symbols.dsos };
	bool *passes = sift_alloc(sites->all.len + 1, sizeof *passes);
	struct recent {
		const struct sift_dso *dso;
		bool is_known, passes;
	} recent[RECENT_DSOS] = { 0 };

	of_symbols.dsos.len = 0;
	for (size_t i = 0; passes && i < sites->all.len; i++) {
		const struct sift_site *site = sites->all.at[i];
		struct recent *last = &recent[site->dso ? (site->dso->index + 1) % RECENT_DSOS : 0];

		if (!last->is_known || last->dso != site->dso)
			*last = (struct recent){ site->dso, true,
				                 sift_site_filter_passes(&of_dsos, site->dso, NULL) };
		passes[i] =
			last->passes && sift_site_filter_passes(&of_symbols, NULL, sift_site_symbol(site));
	}
	return passes;
}
