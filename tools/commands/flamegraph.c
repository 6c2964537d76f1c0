/* `flamegraph`: where did the time go, as a picture? */
#include "decode/analyses/stack_sums.h"
#include "export/formats/flame/align.h"
#include "export/formats/flame/folded.h"
#include "export/formats/flame/page.h"
#include "export/formats/flame/svg.h"
#include "export/formats/flame/waits.h"
#include "offcpu/offcpu.h"
#include "offcpu/on_cpu.h"
#include "offcpu/why/explanation.h"
#include "sched/review.h"
#include "tools/caveats.h"
#include "tools/inputs.h"
#include "tools/itrace.h"

struct options {
	const char *event;
	bool off_cpu;
	bool wall;
	bool wakers;
	const char *by;
	const char *diff;
	const char *title;
};

struct job {
	struct sift_session *session;
	const struct options *options;
	struct sift_steps steps;
	struct sift_inputs inputs;
	struct sift_wait_options waits;
	bool by_cause;
	struct sift_flame flame;
	enum sift_flame_side side; /* that is being read */
	/* What the first recording of the main side has, and so the others must. */
	struct sift_attr event;
	enum sift_source_kind source;
};

/* Of one recording. */
struct state {
	struct sift_summed_event samples;
	struct sift_on_cpu on_cpu;
	struct sift_offcpu_options sums;
};

/* The first is the default. --format has them in this order, after the formats of tables. */
static const struct form {
	const char *extension;
	int (*put)(struct sift_writer *w, const struct sift_flame *flame, struct sift_error *err);
} forms[] = {
	{ ".folded", sift_flame_put_folded },
	{ ".svg", sift_flame_put_svg },
	{ ".html", sift_flame_put_page },
};

/* Leaves *@form NULL if the table is wanted. */
static int choose_form(struct sift_session *session, const struct form **form)
{
	const char *path = session->file.name;

	if (session->style.format > SIFT_FORMAT_JSON) {
		*form = &forms[session->style.format - SIFT_FORMAT_JSON - 1];
		session->style.format = SIFT_FORMAT_TEXT;
		return session->args.common.table ? sift_fail(&session->err, SIFT_USAGE,
		                                              "--table needs --format text, csv or json")
		                                  : 0;
	}
	for (size_t i = 0; i < SIFT_COUNT(forms); i++)
		if (sift_has_extension(path, forms[i].extension))
			*form = &forms[i];
	if (!sift_session_wants_prose(session))
		return *form ? sift_fail(&session->err, SIFT_USAGE,
		                         "--format and --table give a table, which does not belong in %s",
		                         path)
		             : 0;
	if (!*form && sift_output_is_stored(&session->file))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "cannot tell what to write to %s; end its name in .html, .svg or .folded, "
		                 "or give --format",
		                 path);
	*form = *form ? *form : forms;
	return 0;
}

/* Says what the user may not expect of the graph. Fails if there can be none. */
static int review(struct sift_pass *pass, struct sift_summed_event *samples)
{
	const struct sift_header *header = pass->header;

	if (!sift_pass_met_samples(pass) || !header->attrs.len)
		return sift_fail(pass->err, SIFT_WRONG_INPUT,
		                 "no samples in %s; record with `perfsift record -g`", header->name);
	if (!samples->event)
		samples->event = header->attrs.at[0];
	if (samples->other_event)
		sift_pass_warn(pass, "showing only %s; %s has other events too, such as %s: choose with -e",
		               samples->event->name, header->name, samples->other_event->name);
	if (!pass->paths.by_owner.all.len)
		sift_pass_warn(pass, "%s has no %s samples%s", header->name, samples->event->name,
		               sift_filter_is_set(pass->filter) ? " that pass the filters"
		               : pass->trace ? "; take more from its trace, as with --itrace=i100ig"
		                             : "");
	else if (!sift_attr_has_stacks(samples->event))
		sift_pass_warn(
			pass,
			"%s has no stacks for %s, so the graph is flat; record with -g or --call-graph dwarf",
			header->name, samples->event->name);
	return 0;
}

/* The base follows the main side's event. */
static int read_samples(const void *context, struct sift_pass *pass, void *memory)
{
	const struct job *job = context;
	struct state *state = memory;

	state->samples.name =
		job->options->event || job->side == SIFT_FLAME_MAIN ? job->options->event : job->flame.event;
	sift_pass_add(pass, &sift_stack_sums_analysis, &state->samples);
	return sift_pass_run(pass) < 0 ? -1 : review(pass, &state->samples);
}

static int take_samples(void *context, struct sift_pass *pass, void *state)
{
	const struct sift_attr *event = ((struct state *)state)->samples.event;
	struct job *job = context;
	struct sift_flame *flame = &job->flame;

	if (job->side == SIFT_FLAME_MAIN &&
	    sift_pool_require_event(&job->inputs.pool, &job->event, event, pass->err) < 0)
		return -1;
	flame->event = job->event.name;
	flame->unit = sift_attr_counts_time(&job->event) ? SIFT_FLAME_NANOSECONDS : SIFT_FLAME_EVENTS;
	flame->is_sampled = true;
	flame->tag = job->inputs.pool.tag;
	return sift_flame_add_samples(flame, job->side, &pass->paths, event, pass->err);
}

static int draw_on_cpu(const struct sift_on_cpu *on_cpu, struct sift_pass *pass, struct sift_flame *flame,
                       enum sift_flame_side side)
{
	sift_vec_each(time, &on_cpu->stackless) {
		sift_flame_begin_task(flame, time->task, time->comm);
		sift_flame_push(flame, "[on-CPU]", SIFT_FRAME_USER);
		if (sift_flame_end(flame, side, time->weight, pass->err) < 0)
			return -1;
	}
	return sift_flame_add_samples(flame, side, &pass->paths, on_cpu->clock, pass->err);
}

static int take_waits(void *context, struct sift_pass *pass, void *state SIFT_UNUSED)
{
	static const char *const titles[][SIFT_SOURCE_NONE] = {
		{ "off-CPU time (source: bpf)", "off-CPU time (source: sched)",
		  "off-CPU time (source: switch)" },
		{ "wall-clock time (source: bpf)", "wall-clock time (source: sched)",
		  "wall-clock time (source: switch)" },
	};
	const struct sift_offcpu *offcpu = sift_pass_state(pass, &sift_offcpu_analysis);
	const struct sift_on_cpu *on_cpu = sift_pass_state(pass, &sift_on_cpu_analysis);
	struct job *job = context;
	struct sift_flame *flame = &job->flame;
	bool is_wall = on_cpu;

	if (!flame->event) {
		job->source = offcpu->source;
		flame->event = titles[is_wall][job->source];
	}
	if (job->side == SIFT_FLAME_MAIN && sift_offcpu_require_source(offcpu, job->source, pass) < 0)
		return -1;
	sift_offcpu_warn(offcpu, pass, false);
	flame->sample_noun = is_wall || offcpu->summary.total.sums.accumulations ? "sample" : "wait";
	flame->unit = SIFT_FLAME_NANOSECONDS;
	flame->tag = job->inputs.pool.tag;
	if (is_wall && draw_on_cpu(on_cpu, pass, flame, job->side) < 0)
		return -1;
	return sift_flame_pour_waits(&offcpu->summary, flame, job->side, is_wall, pass->err);
}

static int read_waits(const void *context, struct sift_pass *pass, void *memory)
{
	const struct job *job = context;
	const struct options *options = job->options;
	struct state *state = memory;
	int rc;

	state->on_cpu.event = options->event;
	state->sums.keys = SIFT_FLAME_WAIT_KEYS;
	if (job->by_cause)
		state->sums.keys |= 1 << SIFT_WAITS_BY_CAUSE;
	if (options->wakers)
		state->sums.keys |= 1 << SIFT_WAITS_BY_WAKER | 1 << SIFT_WAITS_BY_WAKER_STACK;
	sift_pass_add(pass, &sift_waits_analysis, &job->waits);
	sift_pass_add(pass, &sift_offcpu_analysis, &state->sums);
	if (options->wall)
		sift_pass_add(pass, &sift_on_cpu_analysis, &state->on_cpu);
	rc = job->by_cause ? sift_pass_run_with_causes(pass, &state->sums.causes) : sift_pass_run(pass);
	return rc < 0 ? -1 : sift_require_tids(pass, options->diff || job->session->has_many);
}

static int choose_steps(struct job *job)
{
	struct sift_session *session = job->session;
	const struct options *options = session->args.own;
	const struct sift_common_options *common = &session->args.common;
	bool of_waits = options->off_cpu || options->wall || options->wakers;
	int by = -1;

	if (sift_option_by(session, options->by, "cause", &by) < 0)
		return -1;
	job->by_cause = by >= 0;
	if (options->diff && session->apart == SIFT_EACH_RECORDING)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--diff compares different recordings, so it cannot go with --by recording");
	if (!of_waits &&
	    (common->wait_source || common->wait_states.all.len || common->least_wait || job->by_cause))
		return sift_fail(
			&session->err, SIFT_USAGE,
			"--source, --states, --min and --by cause are for waits; add --off-cpu or --wall");
	if (of_waits && (common->itrace.all.len || common->pt_engine))
		return sift_fail(
			&session->err, SIFT_USAGE,
			"--itrace and --pt-engine make samples, which a graph of waits does not draw");
	if (of_waits && !options->wall && options->event)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "-e chooses samples, which only --wall draws beside waits");
	job->steps = (struct sift_steps){ of_waits ? NULL : sift_profile_origin, sizeof(struct state),
		                          of_waits ? read_waits : read_samples,
		                          of_waits ? take_waits : take_samples, .takes_all = true };
	return sift_wait_options_parse(&job->waits, common, &session->err);
}

static int draw(struct job *job)
{
	struct sift_session *session = job->session;
	const struct options *options = session->args.own;
	struct sift_side *input = sift_inputs_add_option(&job->inputs, &session->args.common.input),
			 *base = NULL;
	struct sift_flame *flame = &job->flame;

	if (!input || (options->diff && !(base = sift_inputs_add_option(&job->inputs, &options->diff))))
		return -1;
	*flame = (struct sift_flame){ .sample_noun = "sample",
		                      .base_name = options->diff,
		                      .is_merged = session->has_many };
	if (sift_side_read(input, job) < 0)
		return -1;
	flame->title = options->title ? options->title : input->name;
	job->side = SIFT_FLAME_BASE;
	if (base && (sift_side_read(base, job) < 0 || sift_flame_align(flame, &session->err) < 0))
		return -1;
	flame->base_name = base ? base->name : NULL;
	if (sift_flame_finish(flame, &session->err) < 0 || sift_caveats_complete(session) < 0)
		return -1;
	flame->caveats = sift_writer_text(&session->caveats);
	return 0;
}

static int show(struct sift_session *session, const struct sift_flame *flame, const struct form *form)
{
	struct sift_sink *sink;

	/* These have no heading. */
	if (flame->lead && (!form || form == forms))
		sift_note(&session->console, "%s", flame->lead);
	if (flame->realigned && (!form || form == forms))
		sift_note(&session->console,
		          "%.2f%% of %s was matched despite other outer frames or thread names",
		          100 * sift_flame_share(flame, SIFT_FLAME_BASE, flame->realigned), flame->base_name);
	if (form)
		return form->put(sift_session_text(session), flame, &session->err);
	sink = sift_session_table(session,
	                          flame->base_name ? &sift_compared_stacks_table : &sift_stacks_table);
	return sink ? sift_flame_put_rows(sink, flame, &session->err) : -1;
}

static int run(struct sift_session *session)
{
	struct job job = { session, session->args.own, .inputs = { session, .steps = &job.steps } };
	const struct form *form = NULL;
	int rc = -1;

	sift_caveats_begin(session, true);
	if (choose_form(session, &form) == 0 && choose_steps(&job) == 0 && draw(&job) == 0)
		rc = show(session, &job.flame, form);
	sift_flame_free(&job.flame);
	return sift_inputs_close(&job.inputs, rc);
}

static bool suits(const struct sift_header *header)
{
	return header->health->samples && sift_header_any_event(header, sift_attr_has_stacks);
}

const struct sift_command sift_flamegraph_command = {
	.name = "flamegraph",
	.summary = "stacks as a flame graph: a web page, a picture or folded text",
	.example = "-i perf.data -o flames.html",
	.options = { SIFT_OPTIONS(
			     { "output", 'o', "FILE",
	                       "a .html, .svg or .folded file (default: folded, to standard output)",
	                       SIFT_COMMON(output) },
			     { "format", 0, "FORMAT",
	                       "folded, svg or html, whatever the file's name; or a table as csv or json",
	                       SIFT_COMMON(format) },
			     { "event", 'e', "NAME",
	                       "the event to show (default: the first that has samples)", SIFT_OWN(event) },
			     { "off-cpu", 0, NULL, "draw time off the CPU", SIFT_OWN(off_cpu) },
			     { "wall", 0, NULL, "draw time both on and off the CPU", SIFT_OWN(wall) },
			     { "wakers", 0, NULL,
	                       "draw time off the CPU, with the waker's stack above the sleeper's",
	                       SIFT_OWN(wakers) },
			     { "by", 0, "WHAT",
	                       "split time off the CPU by its root cause; or the graph by host or recording",
	                       SIFT_OWN(by) },
			     { "diff", 0, "FILES", "colour by the change since these recordings",
	                       SIFT_OWN(diff) },
			     { "title", 0, "TEXT", "the heading (default: the recording's name)",
	                       SIFT_OWN(title) }),
	             sift_wait_options, sift_stack_options, sift_symbol_options, sift_itrace_options,
	             sift_many_input_options, sift_input_options, sift_filter_options, sift_table_options },
	.formats = "text csv json folded svg html",
	.tables = { &sift_stacks_table },
	.run = run,
	.suits = suits,
};
