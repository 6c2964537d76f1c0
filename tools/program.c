#include "tools/program.h"

#include "tools/cli/help.h"
#include "tools/session.h"
#include "tools/warnings.h"

enum status {
	STATUS_RESULT,
	STATUS_FAILURE,
	STATUS_USAGE,
	STATUS_UNSOUND,
	STATUS_BREACH
};

static bool is_any(const char *word, const char *name, const char *option, const char *letter)
{
	return !strcmp(word, name) || !strcmp(word, option) || !strcmp(word, letter);
}

static bool is_help(const char *word)
{
	return is_any(word, "help", "--help", "-h");
}

/* Whether the words begin some command's name, and are the whole of none. */
static bool is_group(const struct sift_program *program, char **words, size_t count)
{
	bool found = false;

	for (const struct sift_command *const *command = program->commands; *command; command++) {
		struct sift_text rest = sift_text_of((*command)->name);
		size_t same = 0;

		while (same < count && rest.len && sift_text_is(sift_text_split(&rest, ' '), words[same]))
			same++;
		if (same == count && !rest.len)
			return false;
		found |= same == count;
	}
	return found;
}

/* Whether the words ask for help that no one command gives: `--help`, `sched --help` or `help sched`. */
static bool wants_overview(const struct sift_program *program, char **words, size_t count)
{
	if (is_help(words[0]))
		return is_group(program, words + 1, count - 1) || (count == 2 && is_help(words[1]));
	return is_help(words[count - 1]) && is_group(program, words, count - 1);
}

static int dispatch(struct sift_session *session, char **words, size_t count)
{
	const struct sift_program *program = session->args.program;
	bool help;

	if (!count || wants_overview(program, words, count)) {
		sift_help_program(&session->out, program);
		return count ? 0 : sift_fail(&session->err, SIFT_USAGE, "no command was given");
	}
	if (is_any(words[0], "version", "--version", "-V")) {
		sift_putf(&session->out, "%s " SIFT_VERSION "\n", program->name);
		return 0;
	}
	help = is_help(words[0]);
	if (sift_args_parse(&session->args, words + help, count - help, &session->err) < 0)
		return -1;
	if (session->args.command->forwarded)
		return session->args.command->run(session);
	if (help || session->args.common.help) {
		sift_help_command(&session->out, program, session->args.command);
		return 0;
	}
	return sift_session_start(session) < 0 ? -1 : session->args.command->run(session);
}

/* A limit holds even if nobody reads the results to their end. */
static enum status status_of_result(struct sift_session *session, bool sound)
{
	if (*session->breach.text)
		sift_console_error(&session->console, session->breach.text);
	if (!sound && session->args.common.strict)
		return STATUS_UNSOUND;
	return *session->breach.text ? STATUS_BREACH : STATUS_RESULT;
}

static enum status conclude(struct sift_session *session, int rc)
{
	bool sound = !session->is_unsound;
	enum sift_code code;

	if (!rc)
		rc = sift_session_finish(session);
	else
		sift_writer_flush(sift_session_text(session));
	code = rc ? session->err.code : SIFT_OK;
	if (code == SIFT_CLOSED)
		return status_of_result(session, true);
	sift_vec_each(origin, &session->origins) {
		struct sift_recording *recording = sift_origin_best_reading(*origin);

		if (!recording)
			continue;
		sift_recording_halt(recording);
		if (code != SIFT_USAGE)
			sift_warn_of_recording(&session->console, &recording->header,
			                       code ? NULL : &(*origin)->filter);
		sound &= sift_health_is_sound(&recording->health);
	}
	if (code) {
		sift_console_error(&session->console, session->err.text);
		return code == SIFT_USAGE ? STATUS_USAGE : STATUS_FAILURE;
	}

	return status_of_result(session, sound);
}

int sift_program_run(const struct sift_program *program, int argc, char **argv, const struct sift_io *io)
{
	struct sift_session session = {
		.io = io,
		.argv = argv,
		.args.program = program,
		.console = { .fd = io->err, .outlet = io->outlet },
		.out = { .fd = io->out, .name = "standard output", .outlet = io->outlet }
	};
	enum status status = conclude(&session, dispatch(&session, argv + 1, argc > 1 ? argc - 1 : 0));

	sift_session_free(&session);
	return status ? (int)status : session.workload_status;
}
