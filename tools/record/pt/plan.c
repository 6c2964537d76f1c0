#include "tools/record/pt/plan.h"

#include <unistd.h>

#include "tools/cli/numbers.h"
#include "tools/record/events/pt_terms.h"
#include "tools/record/host/probe.h"
#include "tools/record/options.h"

#define USUAL_RING (4 * SIFT_MIB)
#define CONSTRAINED_RING (128 * SIFT_KIB)
#define LEAST_WHOLE_RING (8 * SIFT_KIB)
#define MOST_SNAPSHOT (SIFT_MIB * SIFT_KIB)
#define USUAL_SAMPLE (4 * SIFT_KIB)
/* A PSB comes a little after its period is up. */
#define PSB_SLACK 256

const struct sift_option sift_pt_options[] = {
	{ "snapshot", 'S', "[OPTS]",
	  "intel_pt: keep only the newest trace at each SIGUSR2; OPTS is e, to do so at exit too, and a "
	  "size",
	  SIFT_RECORDER(snapshot) },
	{ "aux-sample", 0, "[SIZE]", "intel_pt: keep only its last bytes, in each sample of its group (4096)",
	  SIFT_RECORDER(aux_sample) },
	{ "kcore", 0, NULL, "make the recording a directory that holds the kernel's code too",
	  SIFT_RECORDER(kcore) },
	{ 0 },
};

/* Leaves *@size alone if @text is empty or 0. */
static int take_size(struct sift_session *session, const char *option, const char *text, uint64_t most,
                     size_t *size)
{
	uint64_t bytes = sift_parse_size(sift_text_of(text), 1);

	if (!*text || !strcmp(text, "0"))
		return 0;
	if (!bytes || bytes > most)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--%s takes a size such as 8192 or 8K, not '%s'; the maximum is %ju", option,
		                 text, (uintmax_t)most);
	*size = bytes;
	return 0;
}

static bool is_other_trace(const struct sift_event_spec *spec)
{
	static const char *const names[] = { "intel_bts", "cs_etm", "arm_spe", "hisi_ptt*" };

	for (size_t i = 0; spec->pmu && i < SIFT_COUNT(names); i++)
		if (sift_pmu_matches(spec->pmu, names[i]))
			return true;
	return false;
}

static int find_trace(struct sift_event_list *list, struct sift_event_spec **trace, struct sift_error *err)
{
	*trace = NULL;
	sift_vec_each(spec, &list->specs) {
		if (is_other_trace(spec))
			return sift_fail(err, SIFT_USAGE, "%s is a kind of trace that only perf can record",
			                 spec->name);
		if (!sift_event_is_pt(spec))
			continue;
		if (*trace)
			return sift_fail(err, SIFT_USAGE,
			                 "there can be only one intel_pt event, but %s is a second",
			                 spec->name);
		if (spec->is_member)
			return sift_fail(err, SIFT_USAGE, "%s must be the first of its group", spec->name);
		if (spec->reads_group)
			return sift_fail(err, SIFT_USAGE,
			                 "%s has no samples that could carry counts; leave out :S",
			                 spec->name);
		*trace = spec;
	}
	return 0;
}

static void move_back(struct sift_event_spec *to, struct sift_event_spec *from)
{
	struct sift_event_spec moved = *from;

	memmove(to + 1, to, (from - to) * sizeof *to);
	*to = moved;
}

static bool needs_trace(const struct sift_event_spec *spec)
{
	return spec->wide.attr.aux_sample_size || spec->wide.attr.aux_output;
}

/* Puts the trace's group first. An event on its own whose terms ask for the trace joins the group. */
static int gather(struct sift_event_list *list, struct sift_event_spec *trace, struct sift_error *err)
{
	struct sift_event_spec *first = list->specs.at, *end = first + list->specs.len;

	for (size_t i = 0, count = trace ? 1 + trace->members : 0; i < count; i++)
		move_back(first + i, trace + i);
	for (struct sift_event_spec *spec = first; spec < end; spec++) {
		if (!needs_trace(spec) || (trace && spec > first && spec <= first + first->members))
			continue;
		if (!trace || spec == first || spec->is_member || spec->members)
			return sift_fail(err, SIFT_USAGE,
			                 "the terms of %s need it to follow intel_pt in a group, as in "
			                 "-e '{intel_pt//,cycles/aux-sample-size=4096/}'",
			                 spec->name);
		spec->is_member = true;
		move_back(first + ++first->members, spec);
	}
	return 0;
}

/* Decoding starts at a PSB. The first CPUs with PT had a fixed and very short period. */
static void warn_if_short(struct sift_session *session, const struct sift_event_spec *trace, size_t size)
{
	uint64_t period = sift_pmu_cap(trace->pmu, "topa_multiple_entries", 10, 0)
	                          ? 2 * SIFT_KIB << (sift_pt_term(trace, "psb_period") & 15)
	                          : PSB_SLACK;

	if (size <= period + PSB_SLACK)
		sift_warn(&session->console,
		          "%zu bytes of trace may hold no sync point, which comes every %ju; keep more, or "
		          "lower psb_period",
		          size, (uintmax_t)period);
}

static int fit_ring(struct sift_pt_plan *plan, size_t size, struct sift_error *err)
{
	if (plan->ring_size && plan->ring_size < size)
		return sift_fail(
			err, SIFT_USAGE,
			"%zu bytes of trace do not fit in an AUX buffer of %zu; give -m a larger second size",
			size, plan->ring_size);
	if (!plan->ring_size)
		plan->ring_size = sysconf(_SC_PAGESIZE);
	while (plan->ring_size < size)
		plan->ring_size *= 2;
	return 0;
}

static size_t usual_ring(const struct sift_pt_plan *plan)
{
	return plan->is_constrained ? CONSTRAINED_RING : USUAL_RING;
}

static int plan_whole(struct sift_pt_plan *plan, struct sift_event_spec *trace, struct sift_error *err)
{
	if (fit_ring(plan, plan->ring_size ? LEAST_WHOLE_RING : usual_ring(plan), err) < 0)
		return -1;
	plan->mode = SIFT_PT_WHOLE;
	trace->wide.attr.aux_watermark = sift_min(plan->ring_size / 4, UINT32_MAX);
	return 0;
}

static int plan_snapshots(struct sift_pt_plan *plan, const struct sift_event_spec *trace, const char *how,
                          struct sift_session *session)
{
	plan->mode = SIFT_PT_SNAPSHOTS;
	plan->snapshot_at_exit = *how == 'e';
	plan->snapshot_size = plan->ring_size ? plan->ring_size : usual_ring(plan);
	if (take_size(session, "snapshot", how + plan->snapshot_at_exit, MOST_SNAPSHOT,
	              &plan->snapshot_size) < 0 ||
	    fit_ring(plan, plan->snapshot_size, &session->err) < 0)
		return -1;
	warn_if_short(session, trace, plan->snapshot_size);
	return 0;
}

/* Leaves the mode alone if no event takes samples of the trace. */
static int plan_samples(struct sift_pt_plan *plan, struct sift_event_spec *trace,
                        struct sift_session *session)
{
	const struct sift_recorder_options *options = sift_recorder_options(session);
	const char *given = options->aux_sample;
	size_t size = given ? USUAL_SAMPLE : 0, least = SIZE_MAX, most = 0;

	if (given && take_size(session, "aux-sample", given, SIFT_MOST_AUX_SAMPLE, &size) < 0)
		return -1;
	for (struct sift_event_spec *member = trace + 1; member <= trace + trace->members; member++) {
		struct perf_event_attr *attr = &member->wide.attr;

		if (!(member->fixed & SIFT_FIXED_AUX_SAMPLE))
			attr->aux_sample_size = size;
		if (!attr->aux_sample_size)
			continue;
		attr->sample_type |= PERF_SAMPLE_AUX;
		least = sift_min(least, attr->aux_sample_size);
		most = sift_max(most, attr->aux_sample_size);
	}
	if (!most && given)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--aux-sample needs events to sample in intel_pt's group, as in -e "
		                 "'{intel_pt//,branch-misses}:u'");
	if (!most)
		return 0;
	plan->mode = SIFT_PT_SAMPLES;
	if (!(trace->given_config & sift_pmu_field(trace->pmu, "psb_period").mask))
		sift_pt_set_term(trace, "psb_period", 0);
	warn_if_short(session, trace, least);
	return fit_ring(plan, most, &session->err);
}

/* The kernel takes `branch` for granted unless `pt` is set, and some other terms only with it. */
static void fix_terms(struct sift_event_spec *trace, struct sift_console *console)
{
	bool has_pt = sift_pmu_field(trace->pmu, "pt").mask;

	if (has_pt && !sift_pt_term(trace, "pt")) {
		sift_warn(console, "pt=0 is taken as pt=1, without which branch=0 would have no effect");
		sift_pt_set_term(trace, "pt", 1);
	}
	if (!has_pt && trace->given_config & sift_pmu_field(trace->pmu, "branch").mask &&
	    !sift_pt_term(trace, "branch"))
		sift_warn(console, "branch=0 has no effect, since this kernel's intel_pt has no term pt");
	if (sift_pt_term(trace, "fup_on_ptw") && !sift_pt_term(trace, "ptw"))
		sift_warn(console, "the kernel takes fup_on_ptw only with ptw");
}

static void fix_attr(struct sift_event_list *list, struct sift_event_spec *trace)
{
	struct perf_event_attr *attr = &trace->wide.attr;
	uint64_t guests_own_pt = 0;

	attr->freq = false;
	attr->sample_period = 1;
	attr->branch_sample_type = 0;
	trace->call_graph = SIFT_CALL_GRAPH_NONE;
	trace->fixed |= SIFT_FIXED_PERIOD | SIFT_FIXED_CALL_GRAPH | SIFT_FIXED_BRANCHES;
	sift_small_file_number(&guests_own_pt, 10, "%s/module/kvm_intel/parameters/pt_mode",
	                       sift_events_sysfs(list));
	attr->exclude_guest = guests_own_pt == 1;
}

int sift_pt_plan_make(struct sift_pt_plan *plan, struct sift_event_list *list, struct sift_session *session)
{
	const struct sift_recorder_options *options = sift_recorder_options(session);
	const char *snapshot = options->snapshot;
	struct sift_error *err = &session->err;
	struct sift_event_spec *trace;

	if (find_trace(list, &trace, err) < 0 || gather(list, trace, err) < 0)
		return -1;
	if (!trace && (snapshot || options->aux_sample))
		return sift_fail(err, SIFT_USAGE, "--%s needs a trace; add -e intel_pt//u",
		                 snapshot ? "snapshot" : "aux-sample");
	if (!trace)
		return 0;
	trace = list->specs.at;
	fix_terms(trace, &session->console);
	fix_attr(list, trace);
	plan->is_timed = sift_pt_term(trace, "tsc");
	plan->is_constrained = geteuid() && sift_kernel_setting("perf_event_paranoid", 2) >= 0;
	if (plan_samples(plan, trace, session) < 0)
		return -1;
	if (plan->mode == SIFT_PT_SAMPLES)
		return snapshot ? sift_fail(err, SIFT_USAGE,
		                            "a trace is kept either in snapshots or in samples; leave out -S")
		                : 0;
	return snapshot ? plan_snapshots(plan, trace, snapshot, session) : plan_whole(plan, trace, err);
}
