/* The part of a pass that starts the decoder of a hardware trace, and warns of what that met. */
#include <inttypes.h>

#include "decode/pass/engine.h"

static void warn_of_pebs(struct sift_pass *pass)
{
	const struct sift_header *header = pass->header;

	sift_vec_each(attr, &header->attrs)
		if ((*attr)->flags & SIFT_ATTR_AUX_OUTPUT)
			sift_pass_warn(pass,
			               "%s: the samples of %s are inside the trace, which is unsupported, so "
			               "it shows none; record without aux-output",
			               header->name, (*attr)->name);
}

static void warn_of_no_trace(struct sift_pass *pass, const char *other)
{
	if (other)
		sift_pass_warn(pass,
		               "%s has a trace from %s, which is unsupported; only its other events are used",
		               pass->header->name, other);
	else if (pass->origin->demands_itrace)
		sift_pass_warn(pass, "%s has no hardware trace, so --itrace changes nothing",
		               pass->header->name);
}

static struct sift_itrace choose_itrace(const struct sift_pass *pass)
{
	struct sift_itrace items = { 0 };

	for (const struct sift_stage *stage = pass->stages; stage < pass->stages + pass->stage_count;
	     stage++) {
		items.wants_items |= stage->analysis->take_trace_item != NULL;
		items.branches |= stage->analysis->needs_branches;
	}
	return items.wants_items ? items : pass->origin->itrace;
}

int sift_pass_start_trace(struct sift_pass *pass)
{
	struct sift_itrace itrace = choose_itrace(pass);
	size_t recorded_events = pass->header->attrs.len;
	struct sift_synth *synth;
	const char *other;

	if (!pass->origin->decodes_trace || pass->ignores_trace)
		return 0;
	if (!sift_pt_present(pass->header, &other)) {
		warn_of_no_trace(pass, other);
		return 0;
	}
	if (itrace.by_libipt && pass->origin->demands_itrace &&
	    (itrace.ptwrites || itrace.power || itrace.interrupts))
		sift_pass_warn(pass, "--pt-engine libipt gives no ptwrite, power or interrupt events");
	warn_of_pebs(pass);
	if (sift_pass_use_symbols(pass) < 0)
		return -1;
	synth = sift_synth_open(pass->recording, &pass->tasks, pass->stack.resolver, &itrace,
	                        pass->origin->jobs, pass->err);
	if (!synth)
		return -1;
	pass->sampler.synth = synth;
	pass->decoded = (struct sift_decoded_trace){ sift_pt_config(sift_synth_stream(synth)),
		                                     sift_synth_itrace(synth), recorded_events };
	pass->trace = &pass->decoded;
	return 0;
}

static void warn_of_missing(struct sift_pass *pass, const char *name, const struct sift_dso *dso)
{
	struct sift_error id = { 0 };

	sift_error_append(&id, "%sbuild id ", dso->build_id.len ? "" : "no ");
	for (size_t i = 0; i < dso->build_id.len; i++)
		sift_error_append(&id, "%02x", dso->build_id.at[i]);
	sift_pass_warn(pass, "%s: the trace runs through %s (%s%s), whose code is missing; %s", name,
	               dso->name, id.text, dso->build_id.len ? "" : "was recorded",
	               dso->is_kernel ? "record with --kcore" : "supply it with --symbol-path or --symfs");
}

void sift_pass_review_trace(struct sift_pass *pass)
{
	struct sift_pt_totals totals = sift_pt_totals(sift_synth_stream(pass->sampler.synth));
	const char *name = pass->header->name;

	if (totals.errors)
		sift_pass_warn(pass,
		               "%s: the trace breaks off in %" PRIu64 " place%s (%" PRIu64
		               " by overflow), so branches are missing; "
		               "`perfsift script --itrace=e` lists them",
		               name, totals.errors, sift_plural(totals.errors), totals.overflows);
	if (totals.has_guests)
		sift_pass_warn(
			pass,
			"%s: the trace runs through virtual machines, whose code is not followed; their time "
			"counts as untraced",
			name);
	for (size_t i = 0; i < totals.missing_count; i++)
		if (totals.missing[i].errors)
			warn_of_missing(pass, name, totals.missing[i].dso);
}

bool sift_trace_review_names(const struct sift_pass *pass, const struct sift_dso *dso)
{
	struct sift_pt_totals totals = sift_pt_totals(sift_synth_stream(pass->sampler.synth));

	for (size_t i = 0; i < totals.missing_count; i++)
		if (totals.missing[i].dso == dso)
			return totals.missing[i].errors;
	return false;
}
