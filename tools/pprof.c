#include "tools/pprof.h"

#include "decode/analyses/profile.h"
#include "decode/analyses/stack_sums.h"
#include "export/formats/pprof/stacks.h"
#include "offcpu/offcpu.h"
#include "sched/review.h"
#include "tools/cli/waits.h"
#include "tools/itrace.h"

#define NANOSECONDS "nanoseconds"

static void set_type(struct sift_pprof *pprof, const struct sift_attr *event)
{
	bool is_frequency = event->flags & SIFT_ATTR_FREQ;

	if (!sift_attr_is_clock(event))
		sift_pprof_set_type(pprof, event->name, event->is_off_cpu ? NANOSECONDS : "count",
		                    is_frequency ? 0 : event->sample_period);
	else if (is_frequency)
		sift_pprof_set_type(pprof, "cpu", NANOSECONDS,
		                    SIFT_SECOND / sift_max(event->sample_period, 1));
	else
		sift_pprof_set_type(pprof, "cpu", NANOSECONDS, event->sample_period);
}

static int take_samples(struct sift_pprof *pprof, struct sift_pass *pass,
                        const struct sift_summed_event *samples)
{
	const struct sift_header *header = pass->header;
	const struct sift_attr *event = samples->event;

	if (sift_require_samples(pass) < 0)
		return -1;
	if (samples->other_event)
		sift_pass_warn(pass,
		               "the profile has only %s; %s has other events too, such as %s: choose with -e",
		               event->name, header->name, samples->other_event->name);
	if (!pass->paths.by_owner.all.len)
		sift_pass_warn(pass, "the profile is empty, since no sample of %s is selected%s",
		               header->name,
		               pass->trace ? "; take more from its trace, as with --itrace=i100ig" : "");
	if (event || header->attrs.len)
		set_type(pprof, event ? event : header->attrs.at[0]);
	return sift_pprof_add_samples(pprof, pass, event);
}

static int read_samples(struct sift_session *session, const struct sift_pprof_options *options,
                        struct sift_pprof *pprof)
{
	const struct sift_common_options *common = &session->args.common;
	struct sift_summed_event samples = { .name = options->event };
	struct sift_pass pass = { .err = &session->err, .by_address = true };

	if (common->wait_source || common->wait_states.all.len || common->least_wait)
		return sift_fail(pass.err, SIFT_USAGE,
		                 "--source, --states and --min choose waits; add --off-cpu or --wall");
	if (!(pass.origin = sift_profile_origin(session, NULL)))
		return -1;
	sift_pass_add(&pass, &sift_stack_sums_analysis, &samples);
	return sift_pass_close(&pass, sift_pass_run(&pass) < 0 ? -1 : take_samples(pprof, &pass, &samples));
}

static int take_time(struct sift_pprof *pprof, struct sift_pass *pass)
{
	const struct sift_offcpu *offcpu = sift_pass_state(pass, &sift_offcpu_analysis);
	const struct sift_on_cpu *on_cpu = sift_pass_state(pass, &sift_on_cpu_analysis);

	if (sift_require_tids(pass, false) < 0)
		return -1;
	sift_offcpu_warn(offcpu, pass, false);
	sift_pprof_set_type(pprof, on_cpu ? "wall" : "off_cpu", NANOSECONDS, 0);
	return sift_pprof_add_time(pprof, pass, &offcpu->summary, on_cpu);
}

static int read_time(struct sift_session *session, const struct sift_pprof_options *options,
                     struct sift_pprof *pprof)
{
	const struct sift_common_options *common = &session->args.common;
	struct sift_offcpu_options sums = { .keys = SIFT_PPROF_WAIT_KEYS, .tells_cgroups = true };
	struct sift_pass pass = { .err = &session->err, .by_address = true };
	struct sift_on_cpu on_cpu = { .event = options->event };
	struct sift_wait_options waits = { 0 };

	if (options->event && !options->wall)
		return sift_fail(pass.err, SIFT_USAGE,
		                 "-e chooses samples, which only --wall has beside waits");
	if (common->itrace.all.len || common->pt_engine)
		return sift_fail(
			pass.err, SIFT_USAGE,
			"--itrace and --pt-engine make samples, which a profile of waits does not have");
	if (sift_wait_options_parse(&waits, common, pass.err) < 0 ||
	    !(pass.origin = sift_session_origin(session, NULL)))
		return -1;
	sift_pass_add(&pass, &sift_waits_analysis, &waits);
	sift_pass_add(&pass, &sift_offcpu_analysis, &sums);
	if (options->wall)
		sift_pass_add(&pass, &sift_on_cpu_analysis, &on_cpu);
	return sift_pass_close(&pass, sift_pass_run(&pass) < 0 ? -1 : take_time(pprof, &pass));
}

int sift_export_pprof(struct sift_session *session, const struct sift_pprof_options *options)
{
	struct sift_pprof pprof = { 0 };
	int rc;

	if (sift_session_open_output(session, sift_output_open) < 0)
		return -1;
	if (session->out_is_terminal)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "a profile is not text; give -o FILE.pb.gz, or pipe it");
	rc = options->off_cpu || options->wall ? read_time(session, options, &pprof)
	                                       : read_samples(session, options, &pprof);
	if (!rc)
		rc = sift_pprof_write(&pprof, &session->out, &session->err);
	sift_pprof_free(&pprof);
	return rc;
}
