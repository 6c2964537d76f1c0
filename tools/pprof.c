#include "tools/pprof.h"

#include "decode/analyses/profile.h"
#include "decode/analyses/stack_sums.h"
#include "export/formats/pprof/stacks.h"
#include "offcpu/offcpu.h"
#include "sched/review.h"
#include "tools/inputs.h"
#include "tools/itrace.h"

#define NANOSECONDS "nanoseconds"

struct job {
	struct sift_session *session;
	const struct sift_pprof_options *options;
	struct sift_wait_options waits;
	struct sift_inputs inputs;
	struct sift_pprof pprof;
	/* What the first recording has, and so the others must. */
	struct sift_attr event;
	enum sift_source_kind source;
};

/* Of one recording. */
struct state {
	struct sift_summed_event samples;
	struct sift_offcpu_options sums;
	struct sift_on_cpu on_cpu;
};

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

static int read_samples(const void *context, struct sift_pass *pass, void *state)
{
	struct sift_summed_event *samples = &((struct state *)state)->samples;
	const struct job *job = context;
	const struct sift_header *header;

	pass->by_address = true;
	samples->name = job->options->event;
	sift_pass_add(pass, &sift_stack_sums_analysis, samples);
	if (sift_pass_run(pass) < 0 || sift_require_samples(pass) < 0)
		return -1;
	header = pass->header;
	if (samples->other_event)
		sift_pass_warn(pass,
		               "the profile has only %s; %s has other events too, such as %s: choose with -e",
		               samples->event->name, header->name, samples->other_event->name);
	if (!pass->paths.by_owner.all.len)
		sift_pass_warn(pass, "%sno sample of %s is selected%s",
		               job->session->has_many ? "" : "the profile is empty, since ", header->name,
		               pass->trace ? "; take more from its trace, as with --itrace=i100ig" : "");
	if (!samples->event && header->attrs.len)
		samples->event = header->attrs.at[0];
	return 0;
}

static int take_samples(void *context, struct sift_pass *pass, void *state)
{
	const struct sift_attr *event = ((struct state *)state)->samples.event;
	struct job *job = context;

	if (!event)
		return 0;
	if (!job->event.name)
		set_type(&job->pprof, event);
	if (sift_pool_require_event(&job->inputs.pool, &job->event, event, pass->err) < 0)
		return -1;
	return sift_pprof_add_samples(&job->pprof, pass, event);
}

static int read_time(const void *context, struct sift_pass *pass, void *memory)
{
	const struct job *job = context;
	struct state *state = memory;

	pass->by_address = true;
	state->sums = (struct sift_offcpu_options){ .keys = SIFT_PPROF_WAIT_KEYS, .tells_cgroups = true };
	state->on_cpu.event = job->options->event;
	sift_pass_add(pass, &sift_waits_analysis, &job->waits);
	sift_pass_add(pass, &sift_offcpu_analysis, &state->sums);
	if (job->options->wall)
		sift_pass_add(pass, &sift_on_cpu_analysis, &state->on_cpu);
	return sift_pass_run(pass) < 0 ? -1 : sift_require_tids(pass, job->session->has_many);
}

static int take_time(void *context, struct sift_pass *pass, void *state SIFT_UNUSED)
{
	const struct sift_offcpu *offcpu = sift_pass_state(pass, &sift_offcpu_analysis);
	const struct sift_on_cpu *on_cpu = sift_pass_state(pass, &sift_on_cpu_analysis);
	struct job *job = context;

	if (!job->inputs.sides->used) {
		job->source = offcpu->source;
		sift_pprof_set_type(&job->pprof, on_cpu ? "wall" : "off_cpu", NANOSECONDS, 0);
	}
	if (sift_offcpu_require_source(offcpu, job->source, pass) < 0)
		return -1;
	sift_offcpu_warn(offcpu, pass, false);
	return sift_pprof_add_time(&job->pprof, pass, &offcpu->summary, on_cpu);
}

static int check_options(struct job *job, bool of_time)
{
	const struct sift_common_options *common = &job->session->args.common;
	struct sift_error *err = &job->session->err;

	if (job->session->out_is_terminal)
		return sift_fail(err, SIFT_USAGE, "a profile is not text; give -o FILE.pb.gz, or pipe it");
	if (!of_time && (common->wait_source || common->wait_states.all.len || common->least_wait))
		return sift_fail(err, SIFT_USAGE,
		                 "--source, --states and --min choose waits; add --off-cpu or --wall");
	if (of_time && job->options->event && !job->options->wall)
		return sift_fail(err, SIFT_USAGE, "-e chooses samples, which only --wall has beside waits");
	if (of_time && (common->itrace.all.len || common->pt_engine))
		return sift_fail(
			err, SIFT_USAGE,
			"--itrace and --pt-engine make samples, which a profile of waits does not have");
	return sift_wait_options_parse(&job->waits, common, err);
}

int sift_export_pprof(struct sift_session *session, const struct sift_pprof_options *options)
{
	bool of_time = options->off_cpu || options->wall;
	struct sift_steps steps = { of_time ? NULL : sift_profile_origin, sizeof(struct state),
		                    of_time ? read_time : read_samples, of_time ? take_time : take_samples,
		                    .takes_all = true };
	struct job job = { session, options, .inputs = { session, .steps = &steps } };
	struct sift_side *side;
	int rc = -1;

	if (sift_session_open_output(session, sift_output_open) == 0 && check_options(&job, of_time) == 0 &&
	    (side = sift_inputs_add_option(&job.inputs, &session->args.common.input)) &&
	    sift_side_read(side, &job) == 0)
		rc = sift_pprof_write(&job.pprof, &session->out, &session->err);
	sift_pprof_free(&job.pprof);
	return sift_inputs_close(&job.inputs, rc);
}
