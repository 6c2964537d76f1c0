/* `flamegraph`: where did the time go, as a picture? */
#include "decode/analyses/stack_sums.h"
#include "export/formats/flame/folded.h"
#include "export/formats/flame/page.h"
#include "export/formats/flame/svg.h"
#include "export/formats/flame/waits.h"
#include "offcpu/offcpu.h"
#include "offcpu/on_cpu.h"
#include "offcpu/why/explanation.h"
#include "sched/review.h"
#include "tools/caveats.h"
#include "tools/cli/waits.h"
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
	const char *path = session->file.name, *extension = path ? strrchr(path, '.') : NULL;

	if (session->style.format > SIFT_FORMAT_JSON) {
		*form = &forms[session->style.format - SIFT_FORMAT_JSON - 1];
		session->style.format = SIFT_FORMAT_TEXT;
		return session->args.common.table ? sift_fail(&session->err, SIFT_USAGE,
		                                              "--table needs --format text, csv or json")
		                                  : 0;
	}
	for (size_t i = 0; extension && i < SIFT_COUNT(forms); i++)
		if (!strcasecmp(extension, forms[i].extension))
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
static int review(struct sift_session *session, const struct sift_pass *pass,
                  struct sift_summed_event *samples)
{
	const struct sift_header *header = pass->header;

	if (!sift_pass_met_samples(pass) || !header->attrs.len)
		return sift_fail(&session->err, SIFT_WRONG_INPUT,
		                 "no samples in %s; record with `perfsift record -g`", header->name);
	if (!samples->event)
		samples->event = header->attrs.at[0];
	if (samples->other_event)
		sift_warn(&session->console,
		          "showing only %s; %s has other events too, such as %s: choose with -e",
		          samples->event->name, header->name, samples->other_event->name);
	if (!pass->paths.by_owner.all.len)
		sift_warn(&session->console, "%s has no %s samples%s", header->name, samples->event->name,
		          sift_filter_is_set(&session->filter) ? " that pass the filters"
		          : pass->trace ? "; take more from its trace, as with --itrace=i100ig"
		                        : "");
	else if (!sift_attr_has_stacks(samples->event))
		sift_warn(
			&session->console,
			"%s has no stacks for %s, so the graph is flat; record with -g or --call-graph dwarf",
			header->name, samples->event->name);
	return 0;
}

/* The base follows the main side's event. */
static int add_samples(struct sift_session *session, struct sift_origin *origin, struct sift_flame *flame,
                       enum sift_flame_side side)
{
	const struct options *options = session->args.own;
	struct sift_pass pass = { origin, .err = &session->err };
	struct sift_summed_event samples = { .name = options->event ? options->event : flame->event };
	int rc = -1;

	sift_pass_add(&pass, &sift_stack_sums_analysis, &samples);
	if (sift_pass_run(&pass) == 0 && review(session, &pass, &samples) == 0) {
		if (side == SIFT_FLAME_MAIN) {
			flame->event = samples.event->name;
			flame->unit = sift_attr_counts_time(samples.event) ? SIFT_FLAME_NANOSECONDS
			                                                   : SIFT_FLAME_EVENTS;
		}
		rc = sift_flame_add_samples(flame, side, &pass.paths, samples.event, &session->err);
	}
	return sift_pass_close(&pass, rc);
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

static int draw_waits(struct sift_pass *pass, struct sift_flame *flame, enum sift_flame_side side)
{
	static const char *const titles[][SIFT_SOURCE_NONE] = {
		{ "off-CPU time (source: bpf)", "off-CPU time (source: sched)",
		  "off-CPU time (source: switch)" },
		{ "wall-clock time (source: bpf)", "wall-clock time (source: sched)",
		  "wall-clock time (source: switch)" },
	};
	const struct sift_offcpu *offcpu = sift_pass_state(pass, &sift_offcpu_analysis);
	const struct sift_on_cpu *on_cpu = sift_pass_state(pass, &sift_on_cpu_analysis);
	bool is_wall = on_cpu;

	if (sift_require_tids(pass, flame->base_name) < 0)
		return -1;
	sift_offcpu_warn(offcpu, pass, false);
	if (!flame->event)
		flame->event = titles[is_wall][offcpu->waits->source];
	flame->sample_noun = is_wall || offcpu->summary.total.sums.accumulations ? "sample" : "wait";
	flame->unit = SIFT_FLAME_NANOSECONDS;
	if (is_wall && draw_on_cpu(on_cpu, pass, flame, side) < 0)
		return -1;
	return sift_flame_pour_waits(&offcpu->summary, flame, side, is_wall, pass->err);
}

static int add_waits(struct sift_session *session, struct sift_origin *origin, struct sift_flame *flame,
                     enum sift_flame_side side)
{
	const struct options *options = session->args.own;
	struct sift_on_cpu on_cpu = { .event = options->event };
	struct sift_wait_options waits = { 0 };
	struct sift_offcpu_options sums = { .keys = SIFT_FLAME_WAIT_KEYS };
	struct sift_pass pass = { origin, .err = &session->err };
	int rc;

	if (!options->wall && options->event)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "-e chooses samples, which only --wall draws beside waits");
	if (sift_wait_options_parse(&waits, &session->args.common, &session->err) < 0 ||
	    sift_option_choice("by", options->by, "cause", &session->err) < 0)
		return -1;
	if (options->by)
		sums.keys |= 1 << SIFT_WAITS_BY_CAUSE;
	if (options->wakers)
		sums.keys |= 1 << SIFT_WAITS_BY_WAKER | 1 << SIFT_WAITS_BY_WAKER_STACK;
	sift_pass_add(&pass, &sift_waits_analysis, &waits);
	sift_pass_add(&pass, &sift_offcpu_analysis, &sums);
	if (options->wall)
		sift_pass_add(&pass, &sift_on_cpu_analysis, &on_cpu);
	rc = options->by ? sift_pass_run_with_causes(&pass, &sums.causes) : sift_pass_run(&pass);
	return sift_pass_close(&pass, rc < 0 ? -1 : draw_waits(&pass, flame, side));
}

static int add_recording(struct sift_session *session, struct sift_flame *flame, enum sift_flame_side side,
                         const char *path)
{
	const struct options *options = session->args.own;
	const struct sift_args *args = &session->args;
	bool of_waits = options->off_cpu || options->wall || options->wakers;
	struct sift_origin *origin;

	if (!of_waits && (args->common.wait_source || args->common.wait_states.all.len ||
	                  args->common.least_wait || options->by))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--source, --states, --min and --by are for waits; add --off-cpu or --wall");
	if (of_waits && (args->common.itrace.all.len || args->common.pt_engine))
		return sift_fail(
			&session->err, SIFT_USAGE,
			"--itrace and --pt-engine make samples, which a graph of waits does not draw");
	origin = of_waits ? sift_session_origin(session, path) : sift_profile_origin(session, path);
	if (!origin || (of_waits ? add_waits(session, origin, flame, side)
	                         : add_samples(session, origin, flame, side)) < 0)
		return -1;
	if (side == SIFT_FLAME_BASE)
		flame->base_name = origin->recording->header.name;
	else if (!flame->title)
		flame->title = origin->recording->header.name;
	return 0;
}

static int show(struct sift_session *session, const struct sift_flame *flame, const struct form *form)
{
	struct sift_sink *sink;

	/* These have no heading. */
	if (flame->lead && (!form || form == forms))
		sift_note(&session->console, "%s", flame->lead);
	if (form)
		return form->put(sift_session_text(session), flame, &session->err);
	sink = sift_session_table(session,
	                          flame->base_name ? &sift_compared_stacks_table : &sift_stacks_table);
	return sink ? sift_flame_put_rows(sink, flame, &session->err) : -1;
}

static int run(struct sift_session *session)
{
	const struct options *options = session->args.own;
	const char *base = options->diff;
	struct sift_flame flame = { .title = options->title, .sample_noun = "sample", .base_name = base };
	const struct form *form = NULL;
	struct sift_writer caveats = { 0 };
	int rc = -1;

	sift_caveats_begin(session, &caveats, true);
	if (sift_session_check_stdin(session, (const char *[]){ sift_session_input(session), base }, 2) ==
	            0 &&
	    choose_form(session, &form) == 0 && add_recording(session, &flame, SIFT_FLAME_MAIN, NULL) == 0 &&
	    (!base || add_recording(session, &flame, SIFT_FLAME_BASE, base) == 0))
		rc = sift_flame_finish(&flame, &session->err);
	sift_caveats_end(session);
	flame.caveats = sift_writer_text(&caveats);
	rc = rc < 0 || sift_writer_check(&caveats, &session->err) < 0 ? -1 : show(session, &flame, form);
	sift_writer_free(&caveats);
	sift_flame_free(&flame);
	return rc;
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
			     { "by", 0, "cause", "split and colour time off the CPU by its root cause",
	                       SIFT_OWN(by) },
			     { "diff", 0, "FILE", "colour by the change since this recording",
	                       SIFT_OWN(diff) },
			     { "title", 0, "TEXT", "the heading (default: the recording's name)",
	                       SIFT_OWN(title) }),
	             sift_wait_options, sift_stack_options, sift_symbol_options, sift_itrace_options,
	             sift_input_options, sift_filter_options, sift_table_options },
	.formats = "text csv json folded svg html",
	.tables = { &sift_stacks_table },
	.options_size = sizeof(struct options),
	.run = run,
	.suits = suits,
};
