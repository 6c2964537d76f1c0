/* `script`: every sample, as perf's lines or as a table. */
#include "export/tables/script.h"

#include "decode/pass/pass.h"
#include "decode/pt/config.h"
#include "export/script/script.h"
#include "tools/banner.h"
#include "tools/commands/dump.h"
#include "tools/itrace.h"

#define RECORD(type) (UINT64_C(1) << SIFT_RECORD_##type)

struct options {
	const char *fields;
	bool ns, reltime, deltatime;
	bool hide_call_graph;
	bool header;
	bool header_only;
	bool show_mmap_events;
	bool show_task_events;
	bool show_switch_events;
	bool show_lost_events;
	bool call_trace;
	bool call_ret_trace;
	bool insn_trace;
	bool dump_raw_trace;
	const char *script;
};

struct listing {
	struct sift_session *session;
	struct sift_fields fields;
	struct sift_site_filter sites;
	uint64_t shown;   /* samples */
	uint64_t records; /* a bit for each type that has lines */
	bool has_shorthand, locates;
	struct sift_script lines;
	struct sift_script_rows rows;
	struct sift_sink *sink; /* NULL for lines */
};

/* An option that stands for fields and letters of --itrace. */
struct shorthand {
	const char *fields, *letters;
};

/* All NULL if @arg is none. */
static struct shorthand shorthand_of(const struct options *options, const struct sift_arg *arg)
{
	if (arg->member == &options->call_trace)
		return (struct shorthand){ "-ip,-addr,-event,-period,+callindent", "cewp" };
	if (arg->member == &options->call_ret_trace)
		return (struct shorthand){ "-ip,-addr,-event,-period,+callindent,+flags", "crewp" };
	if (arg->member == &options->insn_trace)
		return (struct shorthand){ "+insn,-event,-period", "i0nse" };
	return (struct shorthand){ 0 };
}

static int choose_itrace(struct listing *listing, struct sift_origin *origin)
{
	struct sift_session *session = listing->session;
	uint64_t chosen = listing->fields.types[SIFT_TYPE_HARDWARE].chosen;

	origin->itrace.wants_depth = chosen & SIFT_F(CALLINDENT);
	origin->itrace.wants_code = chosen & (SIFT_F(INSN) | SIFT_F(INSNLEN));
	origin->itrace.wants_ipc = chosen & SIFT_F(IPC);
	sift_vec_each(arg, &session->args.given) {
		const char *letters = shorthand_of(session->args.own, arg).letters;

		if (letters && sift_itrace_parse(&origin->itrace, letters, &session->err) < 0)
			return -1;
	}
	return sift_itrace_choose(session, origin, SIFT_ITRACE_SCRIPT,
	                          listing->has_shorthand ? "" : SIFT_ITRACE_SCRIPT);
}

static int choose_fields(struct sift_session *session, struct sift_fields *fields)
{
	const struct options *options = session->args.own;

	*fields = sift_fields_default(!sift_session_wants_prose(session));
	fields->hide_stacks = options->hide_call_graph;
	fields->pads_dso = options->call_trace;
	sift_vec_each(arg, &session->args.given) {
		const char *given =
			arg->member == &options->fields ? arg->value : shorthand_of(options, arg).fields;

		if (given && sift_fields_parse(fields, sift_text_of(given), &session->err) < 0)
			return -1;
	}
	return 0;
}

static int choose_records(struct sift_session *session, uint64_t *records)
{
	const struct options *options = session->args.own;
	const struct {
		const bool *option;
		uint64_t records;
	} of_lines[] = {
		{ &options->header, 0 },
		{ &options->header_only, 0 },
		{ &options->show_mmap_events, RECORD(MMAP) | RECORD(MMAP2) },
		{ &options->show_task_events, RECORD(COMM) | RECORD(FORK) | RECORD(EXIT) },
		{ &options->show_switch_events, RECORD(SWITCH) | RECORD(SWITCH_CPU_WIDE) },
		{ &options->show_lost_events, RECORD(LOST) },
	};

	sift_vec_each(arg, &session->args.given) {
		for (size_t i = 0; i < SIFT_COUNT(of_lines); i++) {
			if (arg->member != of_lines[i].option)
				continue;
			if (!sift_session_wants_prose(session))
				return sift_fail(
					&session->err, SIFT_USAGE,
					"--%s adds lines to the text, not rows to a table; use `perfsift %s`",
					arg->option->name, of_lines[i].records ? "dump" : "info");
			*records |= of_lines[i].records;
		}
	}
	return 0;
}

static int start_lines(struct listing *listing, struct sift_pass *pass)
{
	const struct options *options = listing->session->args.own;
	struct sift_session *session = listing->session;

	listing->lines = (struct sift_script){
		.header = pass->header,
		.fields = &listing->fields,
		.tasks = &pass->tasks,
		.stack = &pass->stack,
		.nanoseconds = options->ns || listing->has_shorthand,
		.times = options->reltime     ? SIFT_TIMES_SINCE_FIRST
		         : options->deltatime ? SIFT_TIMES_SINCE_LAST
		                              : SIFT_TIMES_OF_TRACE,
	};
	if (!session->out_is_terminal && !pass->header->is_pipe && !listing->records && !pass->trace)
		sift_script_use_thread(&listing->lines, sift_pass_worker(pass));
	/* Lines with no symbols should neither pay for them nor warn of them. A pipe may yet add events. */
	listing->locates = sift_site_filter_is_set(&listing->sites) || pass->header->is_pipe || pass->trace ||
	                   sift_script_needs_symbols(&listing->lines);
	if (!sift_page_init(&listing->lines.page, sift_session_text(session), session->out_is_terminal))
		return sift_no_memory(pass->err);
	return options->header || options->header_only
	               ? sift_session_put_banner(session, pass->recording, sift_session_text(session))
	               : 0;
}

static int start_rows(struct listing *listing, struct sift_pass *pass)
{
	listing->rows = (struct sift_script_rows){
		.header = pass->header,
		.fields = &listing->fields,
		.tasks = &pass->tasks,
		.stack = &pass->stack,
		.has_errors = pass->trace && pass->trace->itrace->errors,
	};
	listing->locates = true;
	listing->sink = sift_session_table(listing->session, sift_script_rows_table(&listing->rows));
	return listing->sink ? 0 : -1;
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct listing *listing = state;

	if (sift_pass_use_symbols(pass) < 0 ||
	    (listing->has_shorthand && sift_require_trace(pass->header, pass->err) < 0) ||
	    sift_fields_check(&listing->fields, pass->header, pass->err) < 0)
		return -1;
	pass->stack.has_transient_locations = true;
	return sift_session_wants_prose(listing->session) ? start_lines(listing, pass)
	                                                  : start_rows(listing, pass);
}

static int take_sample(void *state, struct sift_pass *pass, const struct sift_hit *hit)
{
	struct listing *listing = state;

	if (listing->locates && sift_pass_locate(pass, SIFT_TRANSIENT) < 0)
		return -1;
	if (sift_site_filter_is_set(&listing->sites) &&
	    !sift_site_filter_passes(&listing->sites, hit->location->dso, hit->location->symbol))
		return 0;
	listing->shown++;
	if (listing->sink)
		return sift_script_rows_put(&listing->rows, listing->sink, hit, pass->err);
	return sift_script_put_hit(&listing->lines, hit, pass->err);
}

static int take_trace_error(void *state, struct sift_pass *pass, const struct sift_hit *hit)
{
	struct listing *listing = state;

	if (!listing->sink)
		return sift_script_put_error(&listing->lines, hit, pass->err);
	return sift_filter_hit(pass->filter, hit)
	               ? sift_script_rows_put(&listing->rows, listing->sink, hit, pass->err)
	               : 0;
}

static int finish(void *state, struct sift_pass *pass)
{
	struct listing *listing = state;

	return sift_channel_finish(&listing->lines.queue, pass->err);
}

static void review(const void *state, struct sift_pass *pass)
{
	const struct listing *listing = state;

	if (pass->ended && (sift_filter_is_set(pass->filter) || sift_site_filter_is_set(&listing->sites)) &&
	    sift_pass_met_samples(pass) && !listing->shown)
		sift_pass_warn_of_no_samples(pass);
}

static void free_listing(void *state)
{
	struct listing *listing = state;

	/* The rows that text holds back refer to the table. */
	sift_printer_flush(&listing->session->printer);
	sift_script_rows_free(&listing->rows);
	sift_script_free(&listing->lines);
}

static const struct sift_analysis sample_lister = {
	.start = start,
	.take_sample = take_sample,
	.take_trace_error = take_trace_error,
	.finish = finish,
	.review = review,
	.free = free_listing,
};

/* As in perf, the only filter on these is --cpu. */
static int take_record(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	struct listing *listing = state;

	if (event->frame.type >= 64 || !(listing->records >> event->frame.type & 1) ||
	    (event->cpu >= 0 && !sift_id_set_has(&pass->filter->cpus, event->cpu)))
		return 0;
	return sift_script_put_record(&listing->lines, event, pass->err);
}

static const struct sift_analysis record_lister = { .take_record = take_record };

static int run(struct sift_session *session)
{
	const struct options *options = session->args.own;
	struct listing listing = { session, .has_shorthand = options->call_trace || options->call_ret_trace ||
		                                             options->insn_trace };
	struct sift_pass pass = { .err = &session->err };
	int rc;

	if (options->script)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "perfsift runs no scripts; pipe `perfsift script --format json` into yours, "
		                 "or ask with `perfsift sql`");
	if (options->reltime + options->deltatime + !sift_session_wants_prose(session) > 1)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "give only one of --reltime, --deltatime and --format");
	if (options->dump_raw_trace)
		return sift_dump(session, false);
	if (choose_fields(session, &listing.fields) < 0 || choose_records(session, &listing.records) < 0 ||
	    !(pass.origin = sift_session_origin(session, NULL)) || choose_itrace(&listing, pass.origin) < 0)
		return -1;
	sift_session_go_live(session, pass.origin, SIFT_STREAM_LIVE);
	sift_pass_add(&pass, &sample_lister, &listing);
	if (listing.records)
		sift_pass_add(&pass, &record_lister, &listing);
	rc = sift_site_filter_parse(&listing.sites, &session->args.common, &session->err);
	if (!rc)
		rc = options->header_only ? sift_pass_start(&pass) : sift_pass_run(&pass);
	rc = sift_pass_close(&pass, rc);
	sift_site_filter_free(&listing.sites);
	return rc;
}

const struct sift_command sift_script_command = {
	.name = "script",
	.summary = "every sample, with its symbols and stack",
	.example = "-F comm,tid,time,ip,sym -i perf.data",
	.options = { SIFT_OPTIONS(
			     { "fields", 'F', "LIST",
	                       "such as comm,tid,time or +pid,-period or trace:time,trace",
	                       SIFT_OWN(fields) },
			     { "ns", 0, NULL, "show times to the nanosecond", SIFT_OWN(ns) },
			     { "reltime", 0, NULL, "show times since the first line", SIFT_OWN(reltime) },
			     { "deltatime", 0, NULL, "show times since the line before",
	                       SIFT_OWN(deltatime) },
			     { "symbols", 'S', "LIST", "only samples in these functions",
	                       SIFT_COMMON(symbols) },
			     { "dsos", 0, "LIST", "only samples in these binaries", SIFT_COMMON(dsos) },
			     { "hide-call-graph", 'G', NULL, "show only the ip of a sample that has a stack",
	                       SIFT_OWN(hide_call_graph) },
			     { "header", 0, NULL, "first describe the recording, in comments",
	                       SIFT_OWN(header) },
			     { "header-only", 0, NULL, "only describe it", SIFT_OWN(header_only) },
			     { "show-mmap-events", 0, NULL, "show mappings too", SIFT_OWN(show_mmap_events) },
			     { "show-task-events", 0, NULL, "show forks, exits and new names too",
	                       SIFT_OWN(show_task_events) },
			     { "show-switch-events", 0, NULL, "show context switches too",
	                       SIFT_OWN(show_switch_events) },
			     { "show-lost-events", 0, NULL, "show where records were lost too",
	                       SIFT_OWN(show_lost_events) },
			     { "call-trace", 0, NULL,
	                       "show the calls in an Intel PT trace, indented by depth",
	                       SIFT_OWN(call_trace) },
			     { "call-ret-trace", 0, NULL, "show their returns too",
	                       SIFT_OWN(call_ret_trace) },
			     { "insn-trace", 0, NULL, "show every instruction in it, with its bytes",
	                       SIFT_OWN(insn_trace) },
			     { "dump-raw-trace", 'D', NULL,
	                       "show every record with its fields, as `dump` does",
	                       SIFT_OWN(dump_raw_trace) },
			     { "script", 's', "FILE", "refused: use --format json, or `sql`",
	                       SIFT_OWN(script) }),
	             sift_stack_options, sift_symbol_options, sift_itrace_options, sift_input_options,
	             sift_filter_options, sift_table_options },
	.tables = { &sift_script_table },
	.is_raw = true,
	.run = run,
	.suits = sift_has_rows,
};
