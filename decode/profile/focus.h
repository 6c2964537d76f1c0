/* What a profile's focus makes of its tallies. */
#pragma once

#include "decode/profile/profile.h"

enum sift_standing {
	SIFT_IN_FOCUS,
	SIFT_OTHER_CODE, /* it lacks the parent, or has another parallelism */
	SIFT_OTHER_TASK,
};

enum sift_standing sift_focus_judge(const struct sift_profile *profile, const struct sift_setting *setting);

static inline bool sift_focus_has_site(const struct sift_focus *focus, const struct sift_site *site)
{
	return sift_site_filter_passes(&focus->sites, site->dso, sift_site_symbol(site));
}

/* That for each of the profile's sites, in an array for the caller to free. NULL when out of memory. */
bool *sift_focus_judge_sites(const struct sift_profile *profile);

/* As in perf, what a task did before its first COMM record goes to the name in that record. NULL if none. */
static inline const char *sift_setting_comm(const struct sift_setting *setting)
{
	if (setting->context.comm || !setting->task || !setting->task->first)
		return setting->context.comm;
	return setting->task->first->text;
}

static inline bool sift_focus_has_time(const struct sift_focus *focus, uint64_t time)
{
	return !focus->end_ns || (time >= focus->start_ns && time <= focus->end_ns);
}

/* The part of @tally that is in the window. It has no samples if there is none. */
static inline struct sift_weight sift_focus_clip(const struct sift_profile *profile,
                                                 const struct sift_hit_tally *tally)
{
	const struct sift_focus *focus = &profile->options.focus;
	uint64_t start_ns = sift_max(tally->time, focus->start_ns), end_ns;

	if (!focus->end_ns)
		return tally->weight;
	if (!profile->tallies.settings.at[tally->setting]->lasts)
		return sift_focus_has_time(focus, tally->time) ? tally->weight : (struct sift_weight){ 0 };
	end_ns = sift_min(tally->time + tally->weight.period, focus->end_ns);
	return start_ns < end_ns ? (struct sift_weight){ end_ns - start_ns, tally->weight.samples }
	                         : (struct sift_weight){ 0 };
}

/* What @clipped, which is of @tally, weighs in the profile. */
static inline struct sift_weight sift_focus_scale(const struct sift_profile *profile,
                                                  const struct sift_hit_tally *tally,
                                                  struct sift_weight clipped)
{
	if (profile->options.of_latency) {
		uint32_t tasks = profile->tallies.settings.at[tally->setting]->context.parallelism;

		clipped.period = clipped.period / tasks + (clipped.period % tasks > tasks / 2);
	}
	return clipped;
}

static inline struct sift_weight sift_focus_weigh(const struct sift_profile *profile,
                                                  const struct sift_hit_tally *tally)
{
	return sift_focus_scale(profile, tally, sift_focus_clip(profile, tally));
}
