/* `export`: the whole recording as an SQLite database, or as a folder with a file for each table. */
#include <fcntl.h>
#include <fnmatch.h>
#include <strings.h>
#include <sys/stat.h>

#include "export/formats/database.h"
#include "export/formats/table_files.h"
#include "export/schema/finishing.h"
#include "export/schema/recording_id.h"
#include "reader/base/nearest.h"
#include "tools/itrace.h"
#include "tools/passes.h"

struct job {
	struct sift_session *session;
	struct sift_passes passes;
	bool *chosen;             /* by table id */
	struct sift_sink **sinks; /* likewise */
	bool wants_symbols;
	struct sift_dataset *dataset; /* its warnings wait until all is written */
	struct sift_arena arena;
};

static int choose_matching(struct job *job, struct sift_text item)
{
	const char *pattern = sift_arena_text(&job->arena, sift_text_trim(item));
	struct sift_nearest nearest = { .typed = item };
	struct sift_error *err = &job->session->err;
	bool found = false;

	if (!pattern)
		return sift_no_memory(err);
	for (size_t id = 0; id < job->passes.schema.tables.len; id++) {
		const char *name = job->passes.schema.tables.at[id]->name;

		if (!fnmatch(pattern, name, FNM_CASEFOLD))
			found = job->chosen[id] = true;
		sift_nearest_offer(&nearest, name);
	}
	if (found)
		return 0;
	/* The same command may be run on many recordings, of which some have no tracepoints. */
	if (!strcmp(pattern, "tp_*")) {
		sift_warn(&job->session->console, "%s has no tracepoints",
		          job->passes.recording->header.name);
		return 0;
	}
	sift_error_set(err, SIFT_USAGE, "%s has no table '%s'", job->passes.recording->header.name, pattern);
	if (!sift_nearest_suggest(&nearest, "", err))
		sift_error_append(err, "; `perfsift sql --schema` lists them");
	return -1;
}

static int choose_tables(struct job *job)
{
	const struct sift_schema *schema = &job->passes.schema;
	struct sift_arg_items items = { .args = &job->session->args, .name = "tables" };

	if (!(job->chosen = sift_arena_alloc(&job->arena, schema->tables.len, sizeof *job->chosen)) ||
	    !(job->sinks = sift_arena_alloc(&job->arena, schema->tables.len, sizeof *job->sinks)))
		return sift_no_memory(&job->session->err);
	for (struct sift_text item; sift_arg_next_item(&items, &item);)
		if (choose_matching(job, item) < 0)
			return -1;
	for (size_t id = 0; id < schema->tables.len; id++) {
		job->chosen[id] |= !sift_arg(items.args, "tables");
		job->wants_symbols |= job->chosen[id] && sift_columns_need_symbols(id, SIFT_ALL_COLUMNS);
	}
	return 0;
}

static int put_rows(struct job *job, struct sift_error *err)
{
	job->dataset = job->passes.origin.begin(&job->passes.origin, job->sinks, job->wants_symbols, err);
	return job->dataset ? sift_dataset_run(job->dataset, SIFT_TO_THE_END, err) : -1;
}

static int add_indexes(const struct job *job, sqlite3 *db, enum sift_index_time time)
{
	int rc = SQLITE_OK;

	for (size_t id = 0; !rc && id < job->passes.schema.tables.len; id++)
		rc = job->chosen[id] ? sift_schema_add_indexes(db, job->passes.schema.tables.at[id], time)
		                     : SQLITE_OK;
	return rc;
}

static int fill_database(struct job *job, struct sift_database *database, struct sift_error *err)
{
	const struct sift_schema *schema = &job->passes.schema;
	sqlite3 *db = sift_database_connection(database);
	int rc;

	for (size_t id = 0; id < schema->tables.len; id++)
		if (job->chosen[id] &&
		    !(job->sinks[id] = sift_database_add_table(database, schema->tables.at[id], err)))
			return -1;
	rc = add_indexes(job, db, SIFT_INDEX_WHILE_EMPTY);
	if (!rc && (put_rows(job, err) < 0 || sift_database_settle(database, err) < 0))
		return -1;
	if (!rc)
		rc = add_indexes(job, db, SIFT_INDEX_WHEN_FULL);
	if (!rc)
		rc = sift_schema_add_views(db, "main");
	if (!rc && sift_arg(&job->session->args, "tables"))
		rc = sift_schema_drop_broken_views(db);
	if (!rc)
		rc = sqlite3_exec(db, "COMMIT", NULL, NULL, NULL);
	return rc ? sift_sqlite_fail(db, rc, "write", job->session->file.name, err) : 0;
}

static int write_database(struct job *job)
{
	struct sift_session *session = job->session;
	struct sift_database *database =
		sift_database_create(session->file.fd, session->file.name, session->jobs > 1, &session->err);
	int rc = database ? fill_database(job, database, &session->err) : -1;

	sift_database_close(database);
	return rc;
}

static int fill_folder(struct job *job, struct sift_table_files *files, struct sift_error *err)
{
	const struct sift_schema *schema = &job->passes.schema;

	for (size_t id = 0; id < schema->tables.len; id++)
		if (job->chosen[id] &&
		    !(job->sinks[id] = sift_table_files_add(files, schema->tables.at[id], err)))
			return -1;
	return put_rows(job, err) < 0 ? -1 : sift_table_files_finish(files, err);
}

static int write_folder(struct job *job)
{
	struct sift_session *session = job->session;
	const char *given = sift_arg(&session->args, "recording-id"),
		   *id = given ? given : sift_recording_id(job->passes.recording, &job->arena);
	struct sift_table_files files = { &session->file, session->style,
		                          SIFT_COLUMN(SIFT_RECORDING_ID, TEXT, "tells recordings apart"),
		                          .label = sift_string(id) };
	int rc = id ? fill_folder(job, &files, &session->err) : sift_no_memory(&session->err);

	sift_table_files_free(&files);
	return rc;
}

static bool is_named_as_text(const char *path)
{
	const char *extension = path ? strrchr(path, '.') : NULL;

	return extension && (!strcasecmp(extension, ".csv") || !strcasecmp(extension, ".json"));
}

static int open_output(struct sift_session *session, bool is_folder)
{
	const char *path = sift_arg(&session->args, "output");
	struct sift_error *err = &session->err;
	struct stat st;

	if (!is_folder && sift_arg(&session->args, "recording-id"))
		return sift_fail(err, SIFT_USAGE, "--recording-id is for the files of --format csv or json");
	if (!sift_arg(&session->args, "format") && is_named_as_text(path))
		return sift_fail(err, SIFT_USAGE,
		                 "%s would be an SQLite database; for a file for each table give -o FOLDER "
		                 "--format csv or json, "
		                 "and for one table use `perfsift sql`",
		                 path);
	if (path && !stat(path, &st) && (is_folder ? !S_ISDIR(st.st_mode) : !S_ISREG(st.st_mode)))
		path = NULL;
	session->file.is_database = !is_folder;
	if (path && *path &&
	    sift_session_open_output(session, is_folder ? sift_output_open_folder : sift_output_open) < 0)
		return -1;
	if (sift_output_is_stored(&session->file))
		return 0;
	return sift_fail(
		err, SIFT_USAGE,
		is_folder
			? "export needs a folder for its files: -o FOLDER; for one table, use `perfsift sql`"
			: "export needs a regular file to write: -o FILE.db; or -o FOLDER --format csv");
}

static int run(struct sift_session *session)
{
	bool is_folder = session->style.format != SIFT_FORMAT_TEXT;
	struct job job = { .session = session };
	int rc = -1;

	if (open_output(session, is_folder) == 0 && sift_passes_open(&job.passes, session, NULL) == 0 &&
	    choose_tables(&job) == 0)
		rc = is_folder ? write_folder(&job) : write_database(&job);
	if (job.dataset)
		job.passes.origin.end(&job.passes.origin, job.dataset);
	sift_passes_close(&job.passes);
	sift_arena_free(&job.arena);
	return rc;
}

const struct sift_command sift_export_command = {
	.name = "export",
	.summary = "the whole recording as an SQLite database, or as CSV or JSON files",
	.example = "-i perf.data -o perf.db",
	.options = { SIFT_OPTIONS(
			     { "output", 'o', "PATH", "the database to write, or the folder for the files" },
			     { "format", 0, "FORMAT",
	                       "sqlite (the default); or csv or json, with a file for each table" },
			     { "tables", 0, "LIST", "only these tables, such as tasks,sched_*" },
			     { "recording-id", 0, "TEXT",
	                       "what starts each row of the files (default: the host and a hash)" },
			     { "raw-csv", 0, NULL,
	                       "put no ' before CSV text that a spreadsheet would evaluate" }),
	             sift_input_options, sift_filter_options, sift_symbol_options, sift_itrace_options,
	             sift_stack_options },
	.formats = "sqlite csv json",
	.owns_output = true,
	.is_raw = true,
	.run = run,
	.suits = sift_has_rows,
};
