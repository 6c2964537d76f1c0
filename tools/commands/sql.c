/* `sql`: any question, straight on a recording or on an exported database. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "export/fleet/tables.h"
#include "export/sql/catalog.h"
#include "export/sql/script.h"
#include "reader/base/file.h"
#include "reader/base/nearest.h"
#include "tools/inputs.h"
#include "tools/itrace.h"

#define MOST_SCRIPT (64 * SIFT_MIB)

struct options {
	const char *file;
	bool schema;
	struct sift_values attach;
};

struct query {
	struct sift_session *session;
	const struct options *options;
	struct sift_inputs inputs;
	struct sift_fleet_tables many; /* if -i names many */
	struct sift_connection connection;
	struct sift_sql_script script;
	SIFT_VEC(struct sift_dataset *) recordings;
	struct sift_dataset bare; /* of no recording */
	struct sift_writer text;  /* of a script that was read */
};

static int read_script(struct query *query, int fd, const char *name)
{
	struct sift_error *err = &query->session->err;
	struct sift_writer *text = &query->text;
	char buffer[16 * SIFT_KIB];
	ssize_t got;

	while ((got = fd < 0 ? -1 : sift_read_some(fd, buffer, sizeof buffer)) > 0) {
		if (memchr(buffer, 0, got) || text->len > MOST_SCRIPT)
			return sift_fail(err, SIFT_USAGE,
			                 "%s is not SQL; name a recording with -i, and a script with -f",
			                 name);
		sift_put(text, buffer, got);
	}
	if (got < 0)
		return sift_fail(err, SIFT_IO, "cannot read %s: %s", name, strerror(errno));
	sift_put_char(text, '\0');
	query->script.name = name;
	query->script.text = text->at;
	return sift_writer_check(text, err);
}

static bool reads_standard_input(const struct sift_session *session)
{
	const struct options *options = session->args.own;

	sift_vec_each(value, &options->attach.all) {
		const char *equals = strchr(*value, '=');

		if (equals && !strcmp(equals, "=-"))
			return true;
	}
	sift_vec_each(arg, &session->args.given)
		if (arg->member == &session->args.common.input && !strcmp(arg->value, "-"))
			return true;
	return false;
}

static int find_script(struct query *query)
{
	struct sift_session *session = query->session;
	const struct sift_args *args = &session->args;
	const char *path = query->options->file;
	struct stat status;
	int fd, rc;

	if (args->operands.len + !!path > 1)
		return sift_fail(
			&session->err, SIFT_USAGE,
			"sql takes one query, in quotes, or else -f FILE.sql; name a recording with -i");
	if (args->operands.len) {
		query->script.name = "query";
		query->script.text = args->operands.at[0];
		return 0;
	}
	if (!path || !strcmp(path, "-")) {
		if (reads_standard_input(session) || (!path && isatty(session->io->in)))
			return sift_fail(&session->err, SIFT_USAGE,
			                 "sql needs a query, such as 'SELECT * FROM tasks', or -f FILE.sql; "
			                 "--schema lists the tables");
		if (!fstat(session->io->in, &status) && S_ISREG(status.st_mode))
			sift_reads_note(sift_session_reads(session), &status);
		return read_script(query, session->io->in, "standard input");
	}
	fd = open(path, O_RDONLY | O_CLOEXEC);
	rc = read_script(query, fd, path);
	if (fd >= 0)
		close(fd);
	return rc;
}

/* The latest rows of a database may be in its write-ahead log. */
static int protect_database(struct sift_session *session, const char *path)
{
	char real[PATH_MAX], log[PATH_MAX + sizeof "-wal"];

	snprintf(log, sizeof log, "%s-wal", realpath(path, real) ? real : path);
	sift_reads_note_path(sift_session_reads(session), log);
	return sift_session_protect(session, path);
}

static int attach(struct query *query, const char *name, const char *path)
{
	struct sift_session *session = query->session;
	struct sift_dataset *dataset;

	if (strcmp(path, "-") != 0 && sift_is_database(path)) {
		if (sift_filter_is_set(&session->filter))
			return sift_fail(&session->err, SIFT_USAGE,
			                 "%s is a database, and filters are for recordings; use WHERE", path);
		return protect_database(session, path) < 0
		               ? -1
		               : sift_connection_attach(&query->connection,
		                                        (struct sift_sql_input){ name, path, NULL });
	}
	if (!(dataset = sift_arena_new(&query->session->arena, *dataset)) ||
	    !sift_vec_push(&query->recordings, dataset))
		return sift_no_memory(&session->err);
	*dataset = (struct sift_dataset){ sift_tables_origin(session, path), .explains = true };
	if (!dataset->origin || sift_dataset_open(dataset, &session->err) < 0)
		return -1;
	return sift_connection_attach(&query->connection, (struct sift_sql_input){ name, path, dataset });
}

static int attach_named(struct query *query, const char *value)
{
	struct sift_text path = sift_text_of(value), word = sift_text_split(&path, '=');
	const char *name = sift_arena_text(&query->session->arena, word);
	struct sift_error *err = &query->session->err;
	bool is_taken;

	if (!name)
		return sift_no_memory(err);
	if (!word.len || !path.len)
		return sift_fail(err, SIFT_USAGE,
		                 "--attach takes NAME=FILE, such as old=perf.data.old, not '%s'", value);
	is_taken = !strcasecmp(name, "temp");
	sift_vec_each(attachment, &query->connection.attached)
		is_taken |= !strcasecmp(name, attachment->input.name);
	return is_taken ? sift_fail(err, SIFT_USAGE, "--attach needs another name: %s is taken", name)
	                : attach(query, name, path.at);
}

/* A database has its names and stacks already. */
static int refuse_decoding_options(struct sift_session *session)
{
	sift_vec_each(arg, &session->args.given)
		if (arg->member == &session->args.common.tracing_data ||
		    sift_option_is_among(arg->option, sift_symbol_options) ||
		    sift_option_is_among(arg->option, sift_itrace_options) ||
		    sift_option_is_among(arg->option, sift_stack_options))
			return sift_fail(
				&session->err, SIFT_USAGE,
				"%s is a database, and --%s is for recordings; give it to `perfsift export`",
				sift_session_input(session), arg->option->name);
	return 0;
}

static int attach_main(struct query *query)
{
	struct sift_session *session = query->session;
	struct sift_side *side = sift_inputs_add_option(&query->inputs, &session->args.common.input);

	if (!side)
		return -1;
	if (!session->has_many)
		return attach(query, "main", *side->paths.at);
	sift_vec_each(path, &side->paths)
		if (sift_is_database(*path))
			return sift_fail(&session->err, SIFT_USAGE,
			                 "%s is a database, which cannot be one of many inputs; add it with "
			                 "--attach, or export "
			                 "all the recordings to one",
			                 *path);
	query->many = (struct sift_fleet_tables){ sift_side_fleet(side), .dataset.explains = true };
	if (!query->many.fleet || sift_fleet_tables_open(&query->many, &session->err) < 0)
		return -1;
	return sift_connection_attach(&query->connection,
	                              (struct sift_sql_input){ "main", side->name, &query->many.dataset });
}

static int attach_all(struct query *query)
{
	if (attach_main(query) < 0)
		return -1;
	sift_vec_each(value, &query->options->attach.all)
		if (attach_named(query, *value) < 0)
			return -1;
	return query->recordings.len || query->many.fleet ? 0 : refuse_decoding_options(query->session);
}

static void warn_of_databases(struct query *query)
{
	sift_vec_each(attachment, &query->connection.attached) {
		if (!attachment->is_unsound)
			continue;
		query->session->is_unsound = true;
		sift_warn(&query->session->console,
		          "%s comes from a recording with records that were cut off, lost, late or "
		          "undecodable; see its tables metadata and trace_errors",
		          attachment->input.path);
	}
}

/* It goes by the words alone, which is enough for a warning. A natural join takes in recording_id. */
static void warn_of_bare_ids(struct query *query)
{
	const char *text = query->script.text;

	if (query->connection.scopes.has_many &&
	    (strcasestr(text, "_id") || strcasestr(text, "tid") || strcasestr(text, "pid")) &&
	    !strcasestr(text, SIFT_RECORDING_ID) && !strcasestr(text, "natural"))
		sift_warn(&query->session->console,
		          "an id is good only within its recording, so join and group by recording_id too");
}

static int run_script(struct query *query)
{
	struct sift_session *session = query->session;
	struct sift_sql_script *script = &query->script;
	int rc;

	script->connection = &query->connection;
	script->wants_one_result = session->style.format != SIFT_FORMAT_TEXT;
	for (size_t results = 0; (rc = sift_sql_script_next(script)) > 0; results++) {
		struct sift_sink *sink;

		sift_put_string(sift_session_text(session), results ? "\n" : "");
		if (!(sink = sift_session_table(session, script->table)) ||
		    sift_sql_script_put(script, sink) < 0)
			return -1;
	}
	if (!rc) {
		warn_of_databases(query);
		warn_of_bare_ids(query);
	}
	if (!rc && !script->table)
		sift_warn(&session->console, "%s has no statement with a result, such as a SELECT",
		          script->name);
	return rc;
}

static int check_names(struct sift_session *session, const struct sift_sql_catalog *catalog)
{
	sift_vec_each(name, &session->args.operands) {
		struct sift_nearest nearest = { .typed = sift_text_of(*name) };

		sift_vec_each(relation, &catalog->relations)
			sift_nearest_offer(&nearest, relation->full_name);
		if (!nearest.best || strcasecmp(nearest.best, *name) != 0) {
			sift_error_set(&session->err, SIFT_USAGE, "no such table: %s", *name);
			sift_nearest_suggest(&nearest, "", &session->err);
			return -1;
		}
	}
	return 0;
}

static int show_relations(struct sift_session *session, const struct sift_sql_catalog *catalog)
{
	bool is_prose = session->style.format == SIFT_FORMAT_TEXT;
	struct sift_sink *sink = NULL;
	size_t shown = 0;

	if (check_names(session, catalog) < 0 ||
	    (!is_prose && !(sink = sift_session_table(session, &sift_sql_schema_table))))
		return -1;
	sift_vec_each(relation, &catalog->relations) {
		bool is_wanted = !session->args.operands.len;

		sift_vec_each(name, &session->args.operands)
			is_wanted |= !strcasecmp(*name, relation->full_name);
		if (is_wanted && is_prose) {
			sift_put_string(sift_session_text(session), shown++ ? "\n" : "");
			sift_sql_relation_put_text(&session->out, relation, session->style.color);
		} else if (is_wanted && sift_sql_relation_put(sink, relation, &session->err) < 0) {
			return -1;
		}
	}
	return 0;
}

/* With no recording at hand, it shows the tables that every one has. */
static int show_schema(struct query *query)
{
	struct sift_session *session = query->session;
	struct sift_sql_catalog catalog = { 0 };
	int rc;

	if (query->options->file)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--schema runs no script, so it cannot go with -f");
	if (session->args.common.input || query->options->attach.all.len ||
	    !access(sift_session_input(session), F_OK))
		rc = attach_all(query);
	else if ((rc = sift_dataset_open(&query->bare, &session->err)) == 0)
		rc = sift_connection_attach(&query->connection,
		                            (struct sift_sql_input){ "main", "the schema", &query->bare });
	if (!rc && (rc = sift_sql_catalog_read(&catalog, &query->connection, &session->err)) == 0)
		rc = show_relations(session, &catalog);
	sift_sql_catalog_free(&catalog);
	return rc;
}

static int run(struct sift_session *session)
{
	const struct options *options = session->args.own;
	static const struct sift_steps steps = { .origin = sift_tables_origin };
	struct query query = { session, options, .inputs = { session, .steps = &steps },
		               .connection.err = &session->err };
	int rc = -1;

	if (options->schema)
		rc = show_schema(&query);
	else if (find_script(&query) == 0 && attach_all(&query) == 0)
		rc = run_script(&query);
	sift_sql_script_free(&query.script);
	sift_connection_close(&query.connection);
	sift_vec_each(dataset, &query.recordings)
		sift_dataset_free(*dataset);
	sift_vec_free(&query.recordings);
	sift_dataset_free(&query.bare);
	sift_writer_free(&query.text);
	sift_fleet_tables_free(&query.many);
	return sift_inputs_close(&query.inputs, rc);
}

const struct sift_command sift_sql_command = {
	.name = "sql",
	.summary = "any question in SQL, straight on a recording or on an exported database",
	.operands = "[QUERY]",
	.example = "-i perf.data 'SELECT tid, max(dur_ns) FROM sched_delays GROUP BY tid'",
	.options = { SIFT_OPTIONS({ "input", 'i', "FILES",
	                            "a recording, an exported database, or - for standard input (default "
	                            "perf.data); or many recordings",
	                            SIFT_COMMON(input) },
	                          { "file", 'f', "FILE",
	                            "run this script; with no query either, the one on standard input",
	                            SIFT_OWN(file) },
	                          { "schema", 0, NULL,
	                            "describe the tables and their columns; or just those that are named",
	                            SIFT_OWN(schema) },
	                          { "attach", 0, "NAME=FILE",
	                            "add a recording or a database, whose tables are NAME.table",
	                            SIFT_OWN(attach) },
	                          { "output", 'o', "FILE", "write there instead of to standard output",
	                            SIFT_COMMON(output) },
	                          { "format", 0, "FORMAT",
	                            "text (the default), csv, or json with one object to a line",
	                            SIFT_COMMON(format) },
	                          { "raw-csv", 0, NULL,
	                            "put no ' before CSV text that a spreadsheet would evaluate",
	                            SIFT_COMMON(raw_csv) }),
	             sift_input_options, sift_filter_options, sift_symbol_options, sift_itrace_options,
	             sift_stack_options },
	.is_raw = true,
	.run = run,
	.suits = sift_has_rows,
};
