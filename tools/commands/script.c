/* `script`: every sample, as perf's lines or as a table. */
#include "export/tables/script.h"

#include <sys/stat.h>

#include "export/script/banner.h"
#include "export/script/script.h"
#include "tools/itrace.h"
#include "tools/warnings.h"

extern const struct sift_command sift_dump_command;

#define RECORD(type) (UINT64_C(1) << SIFT_RECORD_##type)

/* The options that make sense only in lines, and the records that each adds to them. */
static const struct line_option {
	const char *name;
	uint64_t records;
} line_options[] = {
	{ "header", 0 },
	{ "header-only", 0 },
	{ "show-mmap-events", RECORD(MMAP) | RECORD(MMAP2) },
	{ "show-task-events", RECORD(COMM) | RECORD(FORK) | RECORD(EXIT) },
	{ "show-switch-events", RECORD(SWITCH) | RECORD(SWITCH_CPU_WIDE) },
	{ "show-lost-events", RECORD(LOST) },
};

/* The options that stand for fields and letters of --itrace. */
static const struct shorthand {
	const char *name, *fields, *letters;
} shorthands[] = {
	{ "call-trace", "-ip,-addr,-event,-period,+callindent", "cewp" },
	{ "call-ret-trace", "-ip,-addr,-event,-period,+callindent,+flags", "crewp" },
	{ "insn-trace", "+insn,-event,-period", "i0nse" },
};

/* NULL if the option is none. */
static const struct shorthand *shorthand_of(const struct sift_arg *arg)
{
	for (size_t i = 0; i < SIFT_COUNT(shorthands); i++)
		if (!strcmp(arg->option->name, shorthands[i].name))
			return &shorthands[i];
	return NULL;
}

static bool has_shorthand(const struct sift_args *args)
{
	sift_vec_each(arg, &args->given)
		if (shorthand_of(arg))
			return true;
	return false;
}

static int choose_itrace(struct sift_session *session, const struct sift_fields *fields,
                         struct sift_itrace *itrace)
{
	const struct sift_args *args = &session->args;

	itrace->wants_depth = fields->types[SIFT_TYPE_HARDWARE].chosen & SIFT_F(CALLINDENT);
	itrace->wants_code = fields->types[SIFT_TYPE_HARDWARE].chosen & (SIFT_F(INSN) | SIFT_F(INSNLEN));
	itrace->wants_ipc = fields->types[SIFT_TYPE_HARDWARE].chosen & SIFT_F(IPC);
	sift_vec_each(arg, &args->given)
		if (shorthand_of(arg) &&
		    sift_itrace_parse(itrace, shorthand_of(arg)->letters, &session->err) < 0)
			return -1;
	return sift_itrace_choose(session, SIFT_ITRACE_SCRIPT, has_shorthand(args) ? "" : SIFT_ITRACE_SCRIPT,
	                          itrace);
}

static int choose_fields(struct sift_session *session, struct sift_fields *fields)
{
	*fields = sift_fields_default(!sift_session_wants_prose(session));
	fields->hide_stacks = sift_arg(&session->args, "hide-call-graph");
	fields->pads_dso = sift_arg(&session->args, "call-trace");
	sift_vec_each(arg, &session->args.given) {
		const struct shorthand *shorthand = shorthand_of(arg);

		if ((shorthand || !strcmp(arg->option->name, "fields")) &&
		    sift_fields_parse(fields, sift_text_of(shorthand ? shorthand->fields : arg->value),
		                      &session->err) < 0)
			return -1;
	}
	return 0;
}

static int choose_records(struct sift_session *session, uint64_t *records)
{
	for (size_t i = 0; i < SIFT_COUNT(line_options); i++) {
		if (!sift_arg(&session->args, line_options[i].name))
			continue;
		if (!sift_session_wants_prose(session))
			return sift_fail(
				&session->err, SIFT_USAGE,
				"--%s adds lines to the text, not rows to a table; use `perfsift %s`",
				line_options[i].name, line_options[i].records ? "dump" : "info");
		*records |= line_options[i].records;
	}
	return 0;
}

static int put_banner(struct sift_session *session, struct sift_page *page)
{
	const struct sift_recording *recording = session->recording;
	const struct sift_part *part = recording->input.parts.at;
	const char *path = sift_arg(&session->args, "input");
	struct stat st;

	if ((path && !strcmp(path, "-") ? fstat(session->io->in, &st) : stat(part->path, &st)) < 0 ||
	    !S_ISREG(st.st_mode))
		st.st_mtime = 0;
	return sift_banner_put(page, &recording->header, part, st.st_mtime, &session->err);
}

/* As in perf, the only filter on these is --cpu. */
static bool shows_record(const struct sift_event *event, uint64_t records, const struct sift_filter *filter)
{
	return event->frame.type < 64 && records >> event->frame.type & 1 &&
	       (event->cpu < 0 || sift_id_set_has(&filter->cpus, event->cpu));
}

static SIFT_HOT_LOOP int put_each_line(struct sift_session *session, struct sift_sampler *sampler,
                                       struct sift_script *script, uint64_t records)
{
	const struct sift_event *event = &session->recording->event;
	int rc = 0;

	sampler->wants_events = records;
	while (!rc && (rc = sift_sampler_next(sampler, &session->err)) > 0) {
		if (rc == SIFT_SAMPLED_HIT)
			rc = sift_script_put_hit(script, &sampler->hit, &session->err);
		else if (rc == SIFT_SAMPLED_ERROR)
			rc = sift_script_put_error(script, &sampler->hit, &session->err);
		else if (shows_record(event, records, &session->filter))
			rc = sift_script_put_record(script, event, &session->err);
		else
			rc = 0;
	}
	return rc;
}

static int put_lines(struct sift_session *session, struct sift_profiling *profiling,
                     const struct sift_fields *fields, uint64_t records)
{
	struct sift_script script = {
		.header = &session->recording->header,
		.fields = fields,
		.tasks = &profiling->sampler.tasks,
		.stack = &profiling->stack,
		.nanoseconds = sift_arg(&session->args, "ns") || has_shorthand(&session->args),
	};
	bool header_only = sift_arg(&session->args, "header-only");
	int rc = sift_page_init(&script.page, sift_session_text(session), session->out_is_terminal)
	                 ? 0
	                 : sift_no_memory(&session->err);

	if (!rc && (header_only || sift_arg(&session->args, "header")))
		rc = put_banner(session, &script.page);
	/* Lines with no symbols should neither pay for them nor warn of them. A pipe may yet add events. */
	if (!script.header->is_pipe && !profiling->sampler.synth && !sift_script_needs_symbols(&script))
		profiling->sampler.resolver = NULL;
	if (!rc && !header_only)
		rc = put_each_line(session, &profiling->sampler, &script, records);
	profiling->sampler.resolver = profiling->stack.resolver;
	sift_script_free(&script);
	return rc;
}

static int put_rows(struct sift_session *session, struct sift_profiling *profiling,
                    const struct sift_fields *fields)
{
	struct sift_sampler *sampler = &profiling->sampler;
	struct sift_script_rows rows = {
		.header = &session->recording->header,
		.fields = fields,
		.tasks = &profiling->sampler.tasks,
		.stack = &profiling->stack,
		.has_errors = sampler->synth && sift_synth_itrace(sampler->synth)->errors,
	};
	struct sift_sink *sink = sift_session_table(session, sift_script_rows_table(&rows));
	int rc = sink ? 0 : -1;

	while (!rc && (rc = sift_sampler_next(sampler, &session->err)) > 0)
		rc = rc == SIFT_SAMPLED_HIT || sift_sampler_selects(sampler, &sampler->hit)
		             ? sift_script_rows_put(&rows, sink, &sampler->hit, &session->err)
		             : 0;
	/* The printer must not outlive the table. */
	sift_printer_flush(&session->printer);
	sift_printer_free(&session->printer);
	session->printer = (struct sift_printer){ 0 };
	sift_script_rows_free(&rows);
	return rc;
}

static int run(struct sift_session *session)
{
	struct sift_profiling profiling = { .sampler.wants_errors = true };
	struct sift_itrace itrace = { 0 };
	struct sift_fields fields;
	uint64_t records = 0;
	int rc;

	if (sift_arg(&session->args, "script"))
		return sift_fail(
			&session->err, SIFT_USAGE,
			"perfsift runs no scripts; pipe `perfsift script --format json` into yours, or "
			"ask with `perfsift sql`");
	if (sift_arg(&session->args, "dump-raw-trace"))
		return sift_dump_command.run(session);
	if (choose_fields(session, &fields) < 0 || choose_records(session, &records) < 0 ||
	    choose_itrace(session, &fields, &itrace) < 0)
		return -1;
	session->streaming = SIFT_STREAM_LIVE;
	rc = sift_profiling_open(&profiling, session, NULL);
	profiling.sampler.glances = profiling.stack.glances = true;
	if (!rc && has_shorthand(&session->args))
		rc = sift_require_trace(session);
	if (!rc)
		rc = sift_itrace_start(&profiling, session, &itrace);
	if (!rc)
		rc = sift_fields_check(&fields, &session->recording->header, &session->err);
	if (!rc)
		rc = sift_session_wants_prose(session) ? put_lines(session, &profiling, &fields, records)
		                                       : put_rows(session, &profiling, &fields);
	if (!rc && !sift_arg(&session->args, "header-only") && sift_filter_is_set(&session->filter) &&
	    sift_sampler_missed_all(&profiling.sampler))
		sift_warn_of_no_samples(&session->console, &session->recording->header);
	return sift_profiling_close(&profiling, session, rc);
}

static bool suits(const struct sift_header *header)
{
	return header->health->samples || sift_has_trace(header);
}

const struct sift_command sift_script_command = {
	.name = "script",
	.summary = "every sample, with its symbols and stack",
	.example = "-F comm,tid,time,ip,sym -i perf.data",
	.options = { SIFT_OPTIONS({ "fields", 'F', "LIST",
	                            "such as comm,tid,time or +pid,-period or trace:time,trace" },
	                          { "ns", 0, NULL, "show times to the nanosecond" },
	                          { "hide-call-graph", 'G', NULL,
	                            "show only the ip of a sample that has a stack" },
	                          { "header", 0, NULL, "first describe the recording, in comments" },
	                          { "header-only", 0, NULL, "only describe it" },
	                          { "show-mmap-events", 0, NULL, "show mappings too" },
	                          { "show-task-events", 0, NULL, "show forks, exits and new names too" },
	                          { "show-switch-events", 0, NULL, "show context switches too" },
	                          { "show-lost-events", 0, NULL, "show where records were lost too" },
	                          { "call-trace", 0, NULL,
	                            "show the calls in an Intel PT trace, indented by depth" },
	                          { "call-ret-trace", 0, NULL, "show their returns too" },
	                          { "insn-trace", 0, NULL, "show every instruction in it, with its bytes" },
	                          { "dump-raw-trace", 'D', NULL,
	                            "show every record with its fields, as `dump` does" },
	                          { "script", 's', "FILE", "refused: use --format json, or `sql`" }),
	             sift_stack_options, sift_symbol_options, sift_itrace_options, sift_input_options,
	             sift_filter_options, sift_table_options },
	.tables = { &sift_script_table },
	.is_raw = true,
	.run = run,
	.suits = suits,
};
