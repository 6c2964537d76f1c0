#include "tools/session.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "export/formats/plain.h"
#include "reader/base/clock.h"
#include "tools/named_inputs.h"

#define MOST_JOBS 1024
#define MOST_DEPTH 65535

const char *sift_session_input(const struct sift_session *session)
{
	const char *path = session->args.common.input;

	return path ? path : "perf.data";
}

bool sift_input_is_glob(const char *path)
{
	return strpbrk(path, "*?[{") && access(path, F_OK) < 0;
}

struct sift_reads *sift_session_reads(struct sift_session *session)
{
	return sift_output_is_stored(&session->file) ? &session->reads : NULL;
}

void sift_session_note_input(struct sift_session *session, const char *input)
{
	struct stat st;

	if (input && !(strcmp(input, "-") ? stat(input, &st) : fstat(session->io->in, &st)))
		sift_reads_note(sift_session_reads(session), &st);
}

int sift_session_protect(struct sift_session *session, const char *input)
{
	sift_session_note_input(session, input);
	return sift_output_check(&session->file, &session->err);
}

int sift_session_open_file(struct sift_session *session, const char *path, sift_output_opener *opener)
{
	session->file.permissions.inputs = &session->reads;
	if (session->args.command->is_raw)
		session->file.permissions.audience = SIFT_FOR_READERS;
	if (session->io->unfinished)
		*session->io->unfinished = session->file.temp;
	if (opener(&session->file, path, &session->err) < 0)
		return -1;
	sift_note_named_inputs(sift_session_reads(session), &session->args);
	return sift_output_check(&session->file, &session->err);
}

/* As with `-o /dev/stdout >>log`, where a rename would lose the log. */
bool sift_session_is_stdout(const struct sift_session *session, const char *path)
{
	struct stat named, out;

	return !strcmp(path, "-") || (!stat(path, &named) && !fstat(session->io->out, &out) &&
	                              named.st_dev == out.st_dev && named.st_ino == out.st_ino);
}

int sift_session_open_output(struct sift_session *session, sift_output_opener *opener)
{
	const char *path = session->args.common.output;

	if (path && !sift_session_is_stdout(session, path)) {
		if (sift_session_open_file(session, path, opener) < 0)
			return -1;
		session->out.fd = session->file.fd;
		session->out.name = path;
		session->style.audience = &session->file.permissions.audience;
	}
	session->out_is_terminal = isatty(session->out.fd);
	return 0;
}

static int choose_color(struct sift_session *session)
{
	enum {
		AUTO,
		ALWAYS,
		NEVER
	};
	const char *given = session->args.common.color, *no_color = getenv("NO_COLOR"),
		   *term = getenv("TERM");
	int when = given && !*given ? ALWAYS
	                            : sift_option_choice("color", given, "auto always never", &session->err);
	bool is_dumb = term && !strcmp(term, "dumb");
	bool if_terminal = when == AUTO && !is_dumb && !(no_color && *no_color);

	session->style.color = when == ALWAYS || (if_terminal && session->out_is_terminal);
	session->console.color = when == ALWAYS || (if_terminal && isatty(session->console.fd));
	session->console.wants_progress = !is_dumb && isatty(session->console.fd);
	return when < 0 ? -1 : 0;
}

static int choose_table(struct sift_session *session)
{
	const struct sift_table *const *tables = session->args.command->tables;
	char names[256] = "";
	int index;

	for (size_t i = 0, len = 0; i < SIFT_COMMAND_TABLES && tables[i]; i++)
		len += snprintf(names + len, sizeof names - len, "%s ", sift_table_short_name(tables[i]));
	index = sift_option_choice("table", session->args.common.table, names, &session->err);
	session->table = index < 0 ? NULL : tables[index];
	return index < 0 ? -1 : 0;
}

static int choose_periods(struct sift_session *session)
{
	const struct sift_common_options *common = &session->args.common;

	session->periods.follow_clock = common->utc;
	if (sift_option_duration("interval", common->interval, &session->periods.length_ns, &session->err) <
	    0)
		return -1;
	if (common->interval && !session->periods.length_ns)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--interval takes a duration above 0, such as 1s");
	return 0;
}

static int refuse_glob(struct sift_session *session)
{
	const struct sift_args *args = &session->args;

	sift_vec_each(arg, &args->given)
		if (arg->member == &args->common.input && sift_option_names_one_file(arg->option) &&
		    strpbrk(arg->value, "*?") && sift_input_is_glob(arg->value))
			return sift_fail(
				&session->err, SIFT_USAGE,
				"%s follows a single time line, so -i takes one recording and no glob",
				args->command->name);
	return 0;
}

int sift_session_start(struct sift_session *session)
{
	const struct sift_args *args = &session->args;
	const char *formats = args->command->formats ? args->command->formats : "text csv json";
	int format = sift_option_choice("format", args->common.format, formats, &session->err);

	session->style = (struct sift_style){ .format = format, .raw_csv = args->common.raw_csv };
	session->console.hides_warnings = args->common.no_warnings;
	session->jobs = sift_max(1, sysconf(_SC_NPROCESSORS_ONLN));
	if (format < 0 || (args->command->tables[0] && choose_table(session) < 0) ||
	    sift_option_number("jobs", args->common.jobs, 1, MOST_JOBS, &session->jobs, &session->err) < 0 ||
	    sift_filters_parse(&session->filter, args, &session->err) < 0 || choose_periods(session) < 0 ||
	    refuse_glob(session) < 0 ||
	    (!args->command->owns_output && sift_session_open_output(session, sift_output_open) < 0))
		return -1;
	return choose_color(session);
}

/* Once results are on the terminal, they are the sign of progress. */
static void show_progress(void *context, uint64_t done, uint64_t total)
{
	struct sift_session *session = context;

	if (!session->out_is_terminal || (!session->out.len && !session->out.flushed))
		sift_console_progress(&session->console, done, total);
	else
		sift_console_clear(&session->console);
}

static void flush_results(void *context)
{
	struct sift_session *session = context;

	sift_writer_flush(sift_session_text(session));
}

static void warn(void *context, const char *line, bool is_first)
{
	struct sift_session *session = context;

	sift_warn_line(&session->console, line, is_first);
}

/* Each pass reads the file at *@path again, so a pipe has to be copied. */
static int keep_file(struct sift_session *session, const char **path)
{
	int fd = *path ? sift_input_copy_stream(*path, session->io->in, &session->err) : 0;

	if (fd <= 0)
		return fd;
	if (!sift_vec_push(&session->copies, fd))
		close(fd);
	else if ((*path = sift_arena_printf(&session->arena, "/proc/self/fd/%d", fd)))
		return 0;
	return sift_no_memory(&session->err);
}

struct sift_origin *sift_session_origin(struct sift_session *session, const char *path)
{
	struct sift_common_options *common = &session->args.common;
	uint64_t max_depth = SIFT_DEFAULT_MAX_DEPTH;
	struct sift_origin *origin;

	if (!path)
		path = sift_session_input(session);
	if (keep_file(session, &common->kallsyms) < 0 || keep_file(session, &common->guest_kallsyms) < 0 ||
	    keep_file(session, &common->tracing_data) < 0 ||
	    sift_option_number("max-stack", common->max_stack, 1, MOST_DEPTH, &max_depth, &session->err) <
	            0 ||
	    sift_session_protect(session, path) < 0)
		return NULL;
	if (!sift_vec_reserve(&session->origins, session->origins.len + 1) ||
	    !(origin = sift_alloc(1, sizeof *origin)))
		return sift_no_memory_null(&session->err);
	*origin = (struct sift_origin){
		.open = { .path = path,
		          .stdin_fd = session->io->in,
		          .tracing_data = common->tracing_data,
		          .reads = sift_session_reads(session),
		          .is_pinned = common->pinned,
		          .watcher = { show_progress, flush_results, session } },
		.filter = session->filter,
		.periods = session->periods,
		.symbols = { .symfs = common->symfs,
		             .kallsyms = common->kallsyms,
		             .vmlinux = common->vmlinux,
		             .guest_kallsyms = common->guest_kallsyms,
		             .guest_vmlinux = common->guest_vmlinux,
		             .paths = common->symbol_paths.all.at,
		             .path_count = common->symbol_paths.all.len,
		             .mangled = common->no_demangle,
		             .reading.reads = sift_session_reads(session) },
		.max_depth = max_depth,
		.inlines = sift_toggled(common->inlines, true),
		.jobs = session->jobs,
		.warn = warn,
	};
	session->origins.at[session->origins.len++] = origin;
	return origin;
}

void sift_session_go_live(const struct sift_session *session, struct sift_origin *origin,
                          enum sift_streaming streaming)
{
	if (!*session->file.target)
		origin->open.streaming = streaming;
}

void sift_session_forget(struct sift_session *session)
{
	struct sift_origin *origin = session->origins.at[--session->origins.len];

	sift_origin_close(origin);
	sift_free(origin);
}

struct sift_writer *sift_session_text(struct sift_session *session)
{
	if (session->out_is_terminal)
		sift_console_clear(&session->console);
	sift_printer_flush(&session->printer);
	return &session->out;
}

/* The times in a table are those of the last recording that was opened. With many, each row says. */
static int64_t clock_offset(const struct sift_session *session)
{
	int64_t offset_ns = 0;

	if (session->periods.follow_clock && !session->has_many)
		sift_header_clock_offset(&session->origins.at[session->origins.len - 1]->recording->header,
		                         &offset_ns);
	return offset_ns;
}

void sift_session_put_time(struct sift_session *session, uint64_t ns, const struct sift_tag *tag)
{
	char text[SIFT_UTC_SIZE];

	if (session->periods.follow_clock)
		sift_put_string(sift_session_text(session),
		                sift_format_utc(text,
		                                ns + clock_offset(session) + (tag ? tag->clock_offset_ns : 0),
		                                true));
	else
		sift_put_seconds(sift_session_text(session), ns, 0, 9);
}

void sift_session_put_group(struct sift_session *session, const struct sift_tag *tag, uint64_t period_ns)
{
	if (tag) {
		sift_put_tag(sift_session_text(session), tag);
		sift_put_string(&session->out, ": ");
	}
	if (!session->periods.length_ns)
		return;
	sift_put_string(sift_session_text(session), "From ");
	sift_session_put_time(session, period_ns, NULL);
	sift_put_string(&session->out, ": ");
}

static struct sift_sink *begin_table(struct sift_session *session, const struct sift_table *table)
{
	return sift_printer_begin(&session->printer, sift_session_text(session), table, &session->style,
	                          &session->err);
}

/* A command that has no tables of its own shows those of a query, which says for itself where rows are from.
 */
static bool labels_rows(const struct sift_session *session)
{
	return session->has_many && session->table;
}

struct sift_sink *sift_session_table_without(struct sift_session *session, const struct sift_table *table,
                                             uint64_t hidden)
{
	struct sift_table_view *view = &session->view;

	if (!hidden && !labels_rows(session) && !session->periods.length_ns && !session->periods.follow_clock)
		return begin_table(session, table);
	/* The rows that text holds back refer to the last view. */
	sift_printer_flush(&session->printer);
	sift_arena_free(&view->arena);
	*view = (struct sift_table_view){ session->style.format == SIFT_FORMAT_TEXT,
		                          session->periods.length_ns,
		                          session->periods.follow_clock,
		                          clock_offset(session),
		                          hidden,
		                          labels_rows(session),
		                          .apart = session->apart };
	if (!sift_table_view_open(view, table))
		return sift_no_memory_null(&session->err);
	return (view->next = begin_table(session, &view->shown)) ? &view->sink : NULL;
}

struct sift_sink *sift_session_table(struct sift_session *session, const struct sift_table *table)
{
	return sift_session_table_without(session, table, 0);
}

bool sift_session_wants_prose(const struct sift_session *session)
{
	return session->style.format == SIFT_FORMAT_TEXT && !session->args.common.table;
}

int sift_session_finish(struct sift_session *session)
{
	flush_results(session);
	if (sift_writer_check(&session->out, &session->err) < 0)
		return -1;
	return sift_output_commit(&session->file, &session->err);
}

void sift_session_free(struct sift_session *session)
{
	sift_console_clear(&session->console);
	sift_printer_free(&session->printer);
	sift_arena_free(&session->view.arena);
	sift_writer_free(&session->out);
	sift_output_discard(&session->file);
	if (session->io->unfinished)
		*session->io->unfinished = NULL;
	sift_keyed_free(&session->reads.files);
	sift_filter_free(&session->filter);
	while (session->origins.len)
		sift_session_forget(session);
	sift_vec_free(&session->origins);
	sift_vec_each(fd, &session->copies)
		close(*fd);
	sift_vec_free(&session->copies);
	sift_writer_free(&session->caveats);
	sift_tree_free(&session->tree);
	sift_arena_free(&session->arena);
	sift_args_free(&session->args);
}
