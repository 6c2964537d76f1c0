#include "tools/session.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/named_inputs.h"

#define MOST_JOBS 1024

const char *sift_session_input(const struct sift_session *session)
{
	const char *path = sift_arg(&session->args, "input");

	return path ? path : "perf.data";
}

int sift_session_check_stdin(struct sift_session *session, const char *const *paths, size_t count)
{
	size_t readers = 0;

	for (size_t i = 0; i < count; i++)
		readers += paths[i] && !strcmp(paths[i], "-");
	return readers > 1
	               ? sift_fail(&session->err, SIFT_USAGE,
	                           "only one of the recordings can be standard input; name the other's file")
	               : 0;
}

struct sift_reads *sift_session_reads(struct sift_session *session)
{
	return sift_output_is_stored(&session->file) ? &session->reads : NULL;
}

int sift_session_protect(struct sift_session *session, const char *input)
{
	struct stat st;

	if (input && !(strcmp(input, "-") ? stat(input, &st) : fstat(session->io->in, &st)))
		sift_reads_note(sift_session_reads(session), &st);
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
	const char *path = sift_arg(&session->args, "output");

	if (path && !sift_session_is_stdout(session, path)) {
		if (sift_session_open_file(session, path, opener) < 0)
			return -1;
		session->out.fd = session->file.fd;
		session->out.name = path;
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
	const char *given = sift_arg(&session->args, "color"), *refusal = getenv("NO_COLOR"),
		   *term = getenv("TERM");
	int when = given && !*given
	                   ? ALWAYS
	                   : sift_arg_choice(&session->args, "color", "auto always never", &session->err);
	bool is_dumb = term && !strcmp(term, "dumb"),
	     welcome = when == AUTO && !is_dumb && !(refusal && *refusal);

	session->style.color = when == ALWAYS || (welcome && session->out_is_terminal);
	session->console.color = when == ALWAYS || (welcome && isatty(session->console.fd));
	session->console.wants_progress = !is_dumb && isatty(session->console.fd);
	return when < 0 ? -1 : 0;
}

static int choose_table(struct sift_session *session)
{
	const struct sift_table *const *tables = session->args.command->tables;
	char names[256] = "";
	int index;

	for (size_t i = 0, len = 0; i < SIFT_COMMAND_TABLES && tables[i]; i++)
		len += snprintf(names + len, sizeof names - len, "%s ", tables[i]->name);
	index = sift_arg_choice(&session->args, "table", names, &session->err);
	session->table = index < 0 ? NULL : tables[index];
	return index < 0 ? -1 : 0;
}

int sift_session_start(struct sift_session *session)
{
	const struct sift_args *args = &session->args;
	const char *formats = args->command->formats ? args->command->formats : "text csv json";
	int format = sift_arg_choice(args, "format", formats, &session->err);

	session->style = (struct sift_style){ .format = format, .raw_csv = sift_arg(args, "raw-csv") };
	session->jobs = sift_max(1, sysconf(_SC_NPROCESSORS_ONLN));
	if (format < 0 || choose_table(session) < 0 ||
	    sift_arg_number(args, "jobs", 1, MOST_JOBS, &session->jobs, &session->err) < 0 ||
	    sift_filters_parse(&session->filter, &session->window, args, &session->err) < 0 ||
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

/* 0 if there is none. */
static int copy_of(const struct sift_session *session, const char *path)
{
	sift_vec_each(kept, &session->kept)
		if (!strcmp(kept->path, path))
			return kept->fd;
	return 0;
}

int sift_session_open(struct sift_session *session, const char *path, bool file_order)
{
	struct sift_open_options options = {
		.path = path ? path : sift_session_input(session),
		.stdin_fd = session->io->in,
		.copy_fd = copy_of(session, path ? path : sift_session_input(session)),
		.tracing_data = sift_arg(&session->args, "tracing-data"),
		.reads = sift_session_reads(session),
		.file_order = file_order,
		.hasty = session->hasty,
		.streaming = *session->file.target ? SIFT_STREAM_WHOLE : session->streaming,
		.wants_first_cgroups = session->filter.cgroups.len,
		.is_pinned = sift_arg(&session->args, "pinned"),
		.threaded = session->jobs > 1,
		.watcher = { show_progress, flush_results, session },
	};

	if (sift_session_protect(session, options.path) < 0)
		return -1;
	if (!sift_vec_reserve(&session->recordings, session->recordings.len + 1))
		return sift_no_memory(&session->err);
	session->recording = sift_recording_open(&options, &session->err);
	if (!session->recording)
		return -1;
	session->recordings.at[session->recordings.len++] = session->recording;
	/* Starting again means opening this one again too. */
	session->hasty &= session->recording->scanner.hasty;
	if (sift_output_check(&session->file, &session->err) < 0)
		return -1;
	return sift_filters_resolve(&session->filter, &session->window, &session->recording->header,
	                            &session->err);
}

int sift_session_keep_input(struct sift_session *session, const char *path)
{
	struct sift_kept_input kept = { .path = path ? path : sift_session_input(session) };

	if (copy_of(session, kept.path))
		return 0;
	if (!sift_vec_reserve(&session->kept, session->kept.len + 1))
		return sift_no_memory(&session->err);
	kept.fd = sift_input_copy_stream(kept.path, session->io->in, &session->err);
	if (kept.fd > 0)
		session->kept.at[session->kept.len++] = kept;
	return kept.fd < 0 ? -1 : 0;
}

int sift_session_keep_copy(struct sift_session *session)
{
	if (!sift_vec_reserve(&session->kept, session->kept.len + 1))
		return sift_no_memory(&session->err);
	session->kept.at[session->kept.len++] =
		(struct sift_kept_input){ .path = sift_session_input(session),
		                          .fd = sift_input_take_copy(&session->recording->input) };
	return 0;
}

int sift_session_keep_option(struct sift_session *session, const char *name)
{
	sift_vec_each(arg, &session->args.given) {
		size_t count = session->kept.len, size = sizeof "/proc/self/fd/2147483647";
		struct sift_kept_input *kept;

		if (strcmp(arg->option->name, name) != 0)
			continue;
		if (sift_session_keep_input(session, arg->value) < 0)
			return -1;
		if (session->kept.len == count)
			continue;
		kept = &session->kept.at[count];
		if (!(kept->copy_path = sift_alloc(size, 1)))
			return sift_no_memory(&session->err);
		snprintf(kept->copy_path, size, "/proc/self/fd/%d", kept->fd);
		arg->value = kept->copy_path;
	}
	return 0;
}

void sift_session_forget(struct sift_session *session)
{
	sift_session_forget_one(session, session->recordings.at[session->recordings.len - 1]);
}

void sift_session_forget_one(struct sift_session *session, struct sift_recording *recording)
{
	size_t kept = 0;

	sift_vec_each(each, &session->recordings)
		if (*each != recording)
			session->recordings.at[kept++] = *each;
	session->recordings.len = kept;
	if (session->recording == recording)
		session->recording = NULL;
	sift_recording_close(recording);
}

struct sift_writer *sift_session_text(struct sift_session *session)
{
	if (session->out_is_terminal)
		sift_console_clear(&session->console);
	sift_printer_flush(&session->printer);
	return &session->out;
}

struct sift_sink *sift_session_table(struct sift_session *session, const struct sift_table *table)
{
	struct sift_sink *sink = sift_printer_begin(&session->printer, sift_session_text(session), table,
	                                            &session->style, &session->err);

	if (!sink || !sift_output_is_stored(&session->file) || session->args.command->is_raw)
		return sink;
	session->address_watch = (struct sift_address_watch){
		.next = sink,
		.permissions = &session->file.permissions,
		.shows_hidden = session->style.format != SIFT_FORMAT_TEXT,
	};
	return sift_address_watch_begin(&session->address_watch);
}

bool sift_session_wants_prose(const struct sift_session *session)
{
	return session->style.format == SIFT_FORMAT_TEXT && !sift_arg(&session->args, "table");
}

int sift_session_finish(struct sift_session *session)
{
	flush_results(session);
	return sift_writer_check(&session->out, &session->err) < 0
	               ? -1
	               : sift_output_commit(&session->file, &session->err);
}

void sift_session_free(struct sift_session *session)
{
	sift_console_clear(&session->console);
	sift_printer_free(&session->printer);
	sift_writer_free(&session->out);
	sift_output_discard(&session->file);
	if (session->io->unfinished)
		*session->io->unfinished = NULL;
	sift_reads_free(&session->reads);
	sift_filter_free(&session->filter);
	sift_vec_each(recording, &session->recordings)
		sift_recording_close(*recording);
	sift_vec_free(&session->recordings);
	sift_vec_each(kept, &session->kept) {
		close(kept->fd);
		sift_free(kept->copy_path);
	}
	sift_vec_free(&session->kept);
	sift_args_free(&session->args);
}
