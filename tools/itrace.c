#include "tools/itrace.h"

#include <inttypes.h>

#include "decode/pt/reference.h"

const struct sift_option sift_itrace_options[] = {
	{ "itrace", 0, "[LETTERS]", "what to make of an Intel PT trace, such as b, cr, i100usg or L32" },
	{ "no-itrace", 0, NULL, "leave the trace undecoded" },
	{ "pt-engine", 0, "NAME", "fast (the default), or libipt: slow, and only for control flow" },
	{ 0 },
};

int sift_itrace_choose(struct sift_session *session, const char *bare, const char *otherwise,
                       struct sift_itrace *itrace)
{
	int engine = sift_arg_choice(&session->args, "pt-engine", "fast libipt", &session->err);

	if (engine < 0)
		return -1;
	if (engine && !SIFT_HAS_LIBIPT)
		return sift_fail(
			&session->err, SIFT_WRONG_INPUT,
			"--pt-engine libipt needs libipt, and this perfsift was built without it; leave "
			"the option out to use perfsift's own decoder");
	itrace->by_libipt = engine;
	sift_vec_each(arg, &session->args.given)
		if (!strcmp(arg->option->name, "itrace") &&
		    sift_itrace_parse(itrace, *arg->value ? arg->value : bare, &session->err) < 0)
			return -1;
	return sift_arg(&session->args, "itrace") ? 0 : sift_itrace_parse(itrace, otherwise, &session->err);
}

static void warn_of_pebs(struct sift_session *session)
{
	const struct sift_header *header = &session->recording->header;

	sift_vec_each(attr, &header->attrs)
		if ((*attr)->flags & SIFT_ATTR_AUX_OUTPUT)
			sift_warn(&session->console,
			          "%s: the samples of %s are inside the trace, which is unsupported, so it "
			          "shows "
			          "none; record without aux-output",
			          header->name, (*attr)->name);
}

int sift_itrace_start(struct sift_profiling *profiling, struct sift_session *session,
                      const struct sift_itrace *itrace)
{
	struct sift_sampler *sampler = &profiling->sampler;
	const struct sift_header *header = &session->recording->header;
	const char *other;

	if (!sift_arg_switch(&session->args, "itrace", true))
		return 0;
	if (sift_pt_present(header, &other)) {
		if (itrace->by_libipt && sift_arg(&session->args, "itrace") &&
		    (itrace->ptwrites || itrace->power || itrace->interrupts))
			sift_warn(&session->console,
			          "--pt-engine libipt gives no ptwrite, power or interrupt events");
		warn_of_pebs(session);
		sampler->synth = sift_synth_open(session->recording, &sampler->tasks, sampler->resolver,
		                                 itrace, session->jobs, &session->err);
		return sampler->synth ? 0 : -1;
	}
	if (other)
		sift_warn(&session->console,
		          "%s has a trace from %s, which is unsupported; only its other events are used",
		          header->name, other);
	else if (sift_arg(&session->args, "itrace"))
		sift_warn(&session->console, "%s has no hardware trace, so --itrace changes nothing",
		          header->name);
	return 0;
}

int sift_itrace_start_profile(struct sift_profiling *profiling, struct sift_session *session)
{
	struct sift_itrace itrace = { 0 };

	return sift_itrace_choose(session, SIFT_ITRACE_BARE_PROFILE, SIFT_ITRACE_PROFILE, &itrace) < 0
	               ? -1
	               : sift_itrace_start(profiling, session, &itrace);
}

int sift_itrace_open_items(struct sift_profiling *profiling, struct sift_session *session, bool with_branches)
{
	const struct sift_pt_config *config;
	const char *name, *lack;

	profiling->sampler.skips_hits = true;
	if (sift_profiling_open(profiling, session, NULL) < 0 || sift_require_trace(session) < 0)
		return -1;
	if (sift_itrace_start(profiling, session,
	                      &(struct sift_itrace){ .branches = with_branches, .wants_items = true }) < 0)
		return -1;
	config = sift_synth_config(profiling->sampler.synth);
	if (config->has_branches && config->has_tnt)
		return 0;
	name = session->recording->header.name;
	lack = config->has_branches ? "notnt" : "branch=0";
	if (with_branches)
		return sift_fail(
			&session->err, SIFT_WRONG_INPUT,
			"%s was recorded with %s, so its calls cannot be followed; record without that", name,
			lack);
	sift_warn(&session->console,
	          "%s was recorded with %s, so its instructions and branches cannot be counted", name, lack);
	return 0;
}

static void warn_of_missing(struct sift_console *console, const char *name, const struct sift_dso *dso)
{
	struct sift_error id = { 0 };

	sift_error_append(&id, "%sbuild id ", dso->build_id.len ? "" : "no ");
	for (size_t i = 0; i < dso->build_id.len; i++)
		sift_error_append(&id, "%02x", dso->build_id.at[i]);
	sift_warn(console, "%s: the trace runs through %s (%s%s), whose code is missing; %s", name, dso->name,
	          id.text, dso->build_id.len ? "" : "was recorded",
	          dso->is_kernel ? "record with --kcore" : "supply it with --symbol-path or --symfs");
}

void sift_itrace_review(const struct sift_synth *synth, struct sift_session *session)
{
	struct sift_pt_totals totals = sift_synth_totals(synth);
	const char *name = session->recording->header.name;

	if (totals.errors)
		sift_warn(&session->console,
		          "%s: the trace breaks off in %" PRIu64 " place%s (%" PRIu64
		          " by overflow), so branches are missing; "
		          "`perfsift script --itrace=e` lists them",
		          name, totals.errors, sift_plural(totals.errors), totals.overflows);
	if (totals.has_guests)
		sift_warn(
			&session->console,
			"%s: the trace runs through virtual machines, whose code is not followed; their time "
			"counts as untraced",
			name);
	for (size_t i = 0; i < totals.missing_count; i++)
		if (totals.missing[i].errors)
			warn_of_missing(&session->console, name, totals.missing[i].dso);
}

bool sift_itrace_has_named(const struct sift_synth *synth, const struct sift_dso *dso)
{
	struct sift_pt_totals totals = sift_synth_totals(synth);

	for (size_t i = 0; i < totals.missing_count; i++)
		if (totals.missing[i].dso == dso)
			return totals.missing[i].errors;
	return false;
}

bool sift_has_trace(const struct sift_header *header)
{
	const char *other;

	return sift_pt_present(header, &other);
}

int sift_require_trace(struct sift_session *session)
{
	const struct sift_header *header = &session->recording->header;
	const char *other;

	if (sift_pt_present(header, &other))
		return 0;
	if (other)
		return sift_fail(&session->err, SIFT_WRONG_INPUT,
		                 "%s has a trace from %s, which is unsupported; only Intel PT is decoded",
		                 header->name, other);
	sift_error_set(&session->err, SIFT_WRONG_INPUT, "no Intel PT trace in %s (it holds ", header->name);
	sift_header_list_events(header, &session->err);
	sift_error_append(&session->err, "); record with `perfsift record -e intel_pt//u`");
	return -1;
}
