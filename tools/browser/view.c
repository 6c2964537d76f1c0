/* What the browser shows of its profiles: the event, the zooms and the keys. */
#include "decode/analyses/profile.h"
#include "tools/browser/state.h"

bool sift_browser_is_zoomed(const struct sift_browser *browser, enum sift_zoom zoom)
{
	for (size_t i = 0; i < browser->zooms.count; i++)
		if (browser->zooms.order[i] == zoom)
			return true;
	return false;
}

static struct sift_focus focus_of(struct sift_browser *browser)
{
	const struct sift_tallies *tallies = &sift_browser_profile(browser)->tallies;
	struct sift_focus focus = browser->report->request.wanted.focus;
	struct sift_zooms *zooms = &browser->zooms;

	if (sift_browser_is_zoomed(browser, SIFT_ZOOM_TASK)) {
		focus.comm = zooms->comm;
		focus.pids = (sift_id_set){ &zooms->pid, .len = zooms->pid.first >= 0 };
		focus.tids = (sift_id_set){ &zooms->tid, .len = zooms->tid.first >= 0 };
	}
	if (sift_browser_is_zoomed(browser, SIFT_ZOOM_DSO))
		focus.sites.dsos = (sift_names){ &zooms->dso, .len = 1 };
	if (sift_browser_is_zoomed(browser, SIFT_ZOOM_NAME))
		focus.sites.part = zooms->name.text;
	if (sift_browser_is_zoomed(browser, SIFT_ZOOM_TIME)) {
		focus.start_ns = sift_tallies_slot_start(tallies, zooms->first_slot);
		focus.end_ns = sift_tallies_slot_start(tallies, zooms->last_slot + 1) - 1;
	}
	return focus;
}

static int regroup(struct sift_browser *browser, struct sift_profile *profile)
{
	const struct sift_profile_options *wanted = &browser->report->request.wanted;

	profile->options.by = wanted->by;
	profile->options.children = wanted->children;
	profile->options.tree_percent = wanted->tree_percent;
	profile->options.focus = focus_of(browser);
	return sift_profile_regroup(profile, &browser->session->err);
}

static int compare(struct sift_browser *browser)
{
	const struct sift_browsed_diff *diff = browser->diff;

	sift_comparison_free(&browser->comparison);
	browser->comparison = diff->settings;
	for (size_t i = 0; i < diff->settings.sides; i++) {
		struct sift_profile *profile = sift_pass_state(diff->passes[i], &sift_profile_analysis);

		if (regroup(browser, profile) < 0 ||
		    sift_comparison_add(&browser->comparison, i, profile, &browser->session->err) < 0)
			return -1;
	}
	sift_comparison_finish(&browser->comparison);
	return 0;
}

/* A recording that lacks the compared event is left with none. */
static void follow_compared_event(struct sift_browser *browser)
{
	const struct sift_profile *profile = sift_browser_profile(browser);
	const struct sift_comparison *comparison = &browser->comparison;

	if (browser->compared_event >= comparison->events.len)
		browser->compared_event = 0;
	for (browser->event = 0; browser->event < profile->events.len; browser->event++) {
		const struct sift_attr *attr = profile->events.at[browser->event].attr;

		if (attr && comparison->events.len &&
		    sift_attr_is_same_event(&comparison->events.at[browser->compared_event]->attr, attr))
			break;
	}
}

static int count_version(struct sift_browser *browser)
{
	browser->version++;
	if (browser->diff)
		follow_compared_event(browser);
	if (sift_browser_has_strip(browser) &&
	    !sift_profile_activity(sift_browser_profile(browser), browser->event, &browser->activity))
		return sift_no_memory(&browser->session->err);
	return 0;
}

int sift_browser_regroup(struct sift_browser *browser)
{
	if ((browser->diff ? compare(browser) : regroup(browser, sift_browser_profile(browser))) < 0)
		return -1;
	return count_version(browser);
}

int sift_browser_switch_event(struct sift_browser *browser, int step)
{
	size_t count =
		browser->diff ? browser->comparison.events.len : sift_browser_profile(browser)->events.len;
	size_t *event = browser->diff ? &browser->compared_event : &browser->event;

	for (size_t tried = 0; tried < count; tried++) {
		*event = (*event + count + step) % count;
		if (browser->diff || sift_outline_begins_at(&browser->report->outline, *event))
			break;
		step = step ? step : 1;
	}
	return count_version(browser);
}

void sift_browser_choose_recording(struct sift_browser *browser, size_t index)
{
	browser->side = index % browser->diff->settings.sides;
	browser->pass = browser->diff->passes[browser->side];
	browser->report->profile = sift_pass_state(browser->pass, &sift_profile_analysis);
	follow_compared_event(browser);
	browser->version++;
}

int sift_browser_zoom(struct sift_browser *browser, enum sift_zoom zoom, bool is_on)
{
	struct sift_zooms *zooms = &browser->zooms;
	size_t kept = 0;

	for (size_t i = 0; i < zooms->count; i++)
		if (zooms->order[i] != zoom)
			zooms->order[kept++] = zooms->order[i];
	if (is_on)
		zooms->order[kept++] = zoom;
	zooms->count = kept;
	return sift_browser_regroup(browser);
}

const struct sift_forest *sift_browser_forest(struct sift_browser *browser)
{
	const struct sift_profile *profile = sift_browser_profile(browser);

	if (browser->forest_version == browser->version)
		return &browser->forest;
	if (!sift_profile_plant(profile, browser->event, &browser->forest))
		return sift_no_memory_null(&browser->session->err);
	browser->whole = sift_profile_whole(profile, browser->event);
	browser->forest_version = browser->version;
	return &browser->forest;
}

const struct sift_site *sift_browser_find(const struct sift_browser *browser,
                                          const struct sift_site_label *name)
{
	sift_vec_each(site, &sift_browser_profile(browser)->paths->sites.all) {
		const struct sift_symbol *symbol = sift_site_symbol(*site);

		if (name->sym && symbol && symbol->dso && !strcmp(symbol->name, name->sym) &&
		    symbol->inlined == name->inlined &&
		    (!name->dso || name->in_jit || !strcmp(symbol->dso->short_name, name->dso)))
			return sift_site_widen(&sift_browser_profile(browser)->paths->sites, *site,
			                       SIFT_BY_FUNCTION);
	}
	return NULL;
}

double sift_browser_percent(const struct sift_browser *browser, uint64_t period)
{
	return browser->whole.period ? 100.0 * period / browser->whole.period : 0;
}
