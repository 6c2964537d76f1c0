/* `export`: the whole recording as an SQLite database, or as a folder with a file for each table. */
#include <fnmatch.h>
#include <sys/stat.h>

#include "export/fleet/tables.h"
#include "export/formats/database.h"
#include "export/formats/parquet/parquet.h"
#include "export/formats/table_files.h"
#include "export/schema/dataset.h"
#include "export/schema/finishing.h"
#include "export/schema/recording_id.h"
#include "tools/heap.h"
#include "tools/inputs.h"
#include "tools/itrace.h"
#include "tools/pprof.h"

/* In the order of the enum. csv and json have the same places as in enum sift_format. */
#define FORMAT_NAMES "sqlite csv json parquet pprof"

enum format {
	SQLITE,
	CSV,
	JSON,
	PARQUET,
	PPROF
};

struct options {
	struct sift_values tables;
	const char *recording_id;
	struct sift_pprof_options profile;
};

struct job {
	struct sift_session *session;
	const struct options *options;
	enum format format;
	struct sift_inputs inputs;
	struct sift_side *side;
	struct sift_dataset *dataset; /* one of these two */
	struct sift_dataset single;
	struct sift_fleet_tables many;
	struct sift_request *requests; /* by table id; those that are chosen have columns */
};

static int choose_matching(struct job *job, struct sift_text item)
{
	const char *pattern = sift_arena_text(&job->session->arena, sift_text_trim(item));
	bool found = false;

	if (!pattern)
		return sift_no_memory(&job->session->err);
	for (size_t id = 0; id < job->dataset->tables.len; id++) {
		if (!fnmatch(pattern, job->dataset->tables.at[id].table->name, FNM_CASEFOLD)) {
			job->requests[id].columns = SIFT_ALL_COLUMNS;
			found = true;
		}
	}
	if (found)
		return 0;
	/* The same command may be run on many recordings, of which some have no tracepoints. */
	if (!strcmp(pattern, SIFT_TRACEPOINT_PREFIX "*")) {
		sift_warn(&job->session->console, "%s has no tracepoints",
		          job->dataset->many ? job->side->name
		                             : job->dataset->origin->recording->header.name);
		return 0;
	}
	return sift_dataset_refuse_name(job->dataset, pattern, &job->session->err);
}

static bool is_usual(const struct job *job, const struct sift_dataset_table *entry)
{
	return !entry->analysis->runs_alone && (!entry->table->is_redundant || job->format == PARQUET);
}

static int choose_tables(struct job *job)
{
	struct sift_items items = { .values = &job->options->tables };

	job->requests =
		sift_arena_alloc(&job->session->arena, job->dataset->tables.len, sizeof *job->requests);
	if (!job->requests)
		return sift_no_memory(&job->session->err);
	for (struct sift_text item; sift_items_next(&items, &item);)
		if (choose_matching(job, item) < 0)
			return -1;
	for (size_t id = 0; !job->options->tables.all.len && id < job->dataset->tables.len; id++)
		if (is_usual(job, &job->dataset->tables.at[id]))
			job->requests[id].columns = SIFT_ALL_COLUMNS;
	return 0;
}

static int add_indexes(const struct job *job, sqlite3 *db, bool ascending)
{
	int rc = SQLITE_OK;

	for (size_t id = 0; !rc && id < job->dataset->tables.len; id++)
		if (job->requests[id].columns)
			rc = sift_schema_add_indexes(db, job->dataset->tables.at[id].table, ascending);
	return rc;
}

static int fill_database(struct job *job, struct sift_database *database, struct sift_error *err)
{
	sqlite3 *db = sift_database_connection(database);
	int rc;

	for (size_t id = 0; id < job->dataset->tables.len; id++)
		if (job->requests[id].columns && !(job->requests[id].sink = sift_database_add_table(
							   database, job->dataset->tables.at[id].table, err)))
			return -1;
	rc = add_indexes(job, db, true);
	if (!rc && (sift_tables_fill(job->dataset, job->requests, err) < 0 ||
	            sift_database_settle(database, err) < 0))
		return -1;
	if (!rc)
		rc = add_indexes(job, db, false);
	if (!rc)
		rc = sift_schema_add_views(db, "main", job->dataset->many);
	if (!rc && job->options->tables.all.len)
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
	for (size_t id = 0; id < job->dataset->tables.len; id++)
		if (job->requests[id].columns && !(job->requests[id].sink = sift_table_files_add(
							   files, job->dataset->tables.at[id].table, err)))
			return -1;
	if (sift_tables_fill(job->dataset, job->requests, err) < 0)
		return -1;
	return sift_table_files_finish(files, err);
}

/* The tables of many recordings have their ids already, and then @id is NULL. */
static int write_text_files(struct job *job, const char *id)
{
	struct sift_session *session = job->session;
	struct sift_table_files files = { &session->file, session->style, sift_recording_id_column,
		                          .label = sift_string(id) };
	int rc = fill_folder(job, &files, &session->err);

	sift_table_files_free(&files);
	return rc;
}

/* The files of one recording. */
struct parquet_part {
	struct sift_dataset dataset;
	struct sift_parquet *parquet;
	struct sift_arena arena;
};

/* It changes nothing but @part, so any thread may call it. */
static int fill_parquet(const struct job *job, struct parquet_part *part, struct sift_dataset *dataset,
                        const char *id, struct sift_error *err)
{
	struct sift_request *requests = sift_arena_alloc(&part->arena, dataset->tables.len, sizeof *requests);

	if (!requests)
		return sift_no_memory(err);
	part->parquet = sift_parquet_create(&job->session->file, sift_recording_id_column, id,
	                                    dataset->origin->jobs > 1, err);
	if (!part->parquet)
		return -1;
	for (size_t i = 0; i < dataset->tables.len; i++) {
		const struct sift_table *table = dataset->tables.at[i].table;
		size_t chosen = job->dataset->many ? sift_fleet_table_id(&job->many, table) : i;

		requests[i].columns = chosen == SIZE_MAX ? 0 : job->requests[chosen].columns;
		if (requests[i].columns && !(requests[i].sink = sift_parquet_add(part->parquet, table, err)))
			return -1;
	}
	return sift_dataset_fill(dataset, requests, err) < 0 ? -1 : sift_parquet_finish(part->parquet, err);
}

static void free_part(void *state)
{
	struct parquet_part *part = state;

	sift_parquet_free(part->parquet);
	sift_dataset_free(&part->dataset);
	sift_arena_free(&part->arena);
}

static int write_parquet(struct job *job, const char *id)
{
	struct sift_error *err = &job->session->err;
	struct parquet_part part = { 0 };
	int rc = fill_parquet(job, &part, job->dataset, id, err) < 0
	                 ? -1
	                 : sift_parquet_include(part.parquet, err);

	free_part(&part);
	return rc;
}

static int write_part(void *context, struct sift_visit *visit)
{
	struct parquet_part *part = visit->state;

	part->dataset.origin = &visit->origin;
	if (sift_dataset_open(&part->dataset, &visit->err) < 0)
		return -1;
	return fill_parquet(context, part, &part->dataset, visit->member->tag.id, &visit->err);
}

static int write_parts(struct job *job)
{
	struct sift_error *err = &job->session->err;
	struct sift_tour tour = { job->many.fleet,  err, write_part, job, sizeof(struct parquet_part),
		                  .free = free_part };
	int rc = sift_output_admit_threads(&job->session->file, err);

	sift_heap_give_back_from(SIFT_LARGE_BLOCK_AMONG_MANY);
	while (!rc && (rc = sift_tour_next(&tour)) > 0)
		rc = sift_parquet_include(((struct parquet_part *)tour.visit->state)->parquet, err);
	sift_tour_end(&tour);
	return rc;
}

static int write_folder(struct job *job)
{
	const char *id = job->options->recording_id;

	job->session->file.is_shared = job->format == PARQUET;
	if (job->dataset->many)
		return job->format == PARQUET ? write_parts(job) : write_text_files(job, NULL);
	if (!id && !(id = sift_recording_id(job->dataset->origin->recording, &job->session->arena)))
		return sift_no_memory(&job->session->err);
	return job->format == PARQUET ? write_parquet(job, id) : write_text_files(job, id);
}

static int open_output(struct sift_session *session, enum format format)
{
	bool is_folder = format != SQLITE;
	const struct options *options = session->args.own;
	const char *path = session->args.common.output;
	struct sift_error *err = &session->err;
	struct stat st;

	if (!is_folder && options->recording_id)
		return sift_fail(err, SIFT_USAGE,
		                 "--recording-id is for the files of --format parquet, csv or json");
	if (format == PARQUET && options->recording_id && !*options->recording_id)
		return sift_fail(err, SIFT_USAGE, "--recording-id names the files, so it cannot be empty");
	if (!session->args.common.format &&
	    (sift_has_extension(path, ".csv") || sift_has_extension(path, ".json") ||
	     sift_has_extension(path, ".parquet")))
		return sift_fail(err, SIFT_USAGE,
		                 "%s would be an SQLite database; for a file for each table give -o DIR "
		                 "--format parquet, csv or json, "
		                 "and for one table use `perfsift sql`",
		                 path);
	if (!session->args.common.format &&
	    (sift_has_extension(path, ".gz") || sift_has_extension(path, ".pprof")))
		return sift_fail(err, SIFT_USAGE,
		                 "%s would be an SQLite database; for a profile give --format pprof", path);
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
			? "export needs a directory for its files: -o DIR; for one table, use `perfsift sql`"
			: "export needs a regular file to write: -o FILE.db; or -o DIR --format csv");
}

/* An option that the format has no use for would seem to have worked. */
static int check_options(struct sift_session *session, enum format format)
{
	const struct sift_common_options *common = &session->args.common;
	const struct options *options = session->args.own;
	const struct sift_pprof_options *profile = &options->profile;

	if (format == PPROF && (options->tables.all.len || options->recording_id))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--tables and --recording-id are not for a profile");
	if (format != PPROF && (profile->event || profile->off_cpu || profile->wall || common->wait_source ||
	                        common->wait_states.all.len || common->least_wait))
		return sift_fail(
			&session->err, SIFT_USAGE,
			"-e, --off-cpu, --wall, --source, --states and --min are for --format pprof");
	return 0;
}

static int open_dataset(struct job *job)
{
	struct sift_session *session = job->session;
	const struct options *options = session->args.own;

	if (!(job->side = sift_inputs_add_option(&job->inputs, &session->args.common.input)))
		return -1;
	job->dataset = session->has_many ? &job->many.dataset : &job->single;
	if (!session->has_many)
		return (job->single.origin = sift_tables_origin(session, NULL))
		               ? sift_dataset_open(&job->single, &session->err)
		               : -1;
	if (options->recording_id)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--recording-id names one recording, so it cannot go with many");
	return (job->many.fleet = sift_side_fleet(job->side))
	               ? sift_fleet_tables_open(&job->many, &session->err)
	               : -1;
}

static int run(struct sift_session *session)
{
	const struct options *options = session->args.own;
	static const struct sift_steps steps = { .origin = sift_tables_origin };
	struct job job = { session, options, (enum format)session->style.format,
		           .inputs = { session, .steps = &steps } };
	int rc = -1;

	if (check_options(session, job.format) < 0)
		return -1;
	if (job.format == PPROF)
		return sift_export_pprof(session, &options->profile);
	if (open_output(session, job.format) == 0 && open_dataset(&job) == 0 && choose_tables(&job) == 0)
		rc = job.format == SQLITE ? write_database(&job) : write_folder(&job);
	sift_dataset_free(&job.single);
	sift_fleet_tables_free(&job.many);
	return sift_inputs_close(&job.inputs, rc);
}

const struct sift_command sift_export_command = {
	.name = "export",
	.summary = "a recording for other tools: SQLite, Parquet, pprof, CSV or JSON",
	.example = "-i perf.data -o perf.db",
	.options = { SIFT_OPTIONS({ "output", 'o', "PATH",
	                            "the database or profile to write, or the directory for the files",
	                            SIFT_COMMON(output) },
	                          { "format", 0, "FORMAT",
	                            "sqlite (the default); pprof; or parquet, csv or json, with a file for "
	                            "each table",
	                            SIFT_COMMON(format) },
	                          { "tables", 0, "LIST", "only these tables, such as tasks,sched_*",
	                            SIFT_OWN(tables) },
	                          { "recording-id", 0, "TEXT",
	                            "what starts each row of the files (default: the host and a hash)",
	                            SIFT_OWN(recording_id) },
	                          { "raw-csv", 0, NULL,
	                            "put no ' before CSV text that a spreadsheet would evaluate",
	                            SIFT_COMMON(raw_csv) },
	                          { "event", 'e', "NAME",
	                            "the event of a profile (default: the first that has samples)",
	                            SIFT_OWN(profile.event) },
	                          { "off-cpu", 0, NULL, "a profile of time off the CPU",
	                            SIFT_OWN(profile.off_cpu) },
	                          { "wall", 0, NULL, "a profile of time both on and off the CPU",
	                            SIFT_OWN(profile.wall) }),
	             sift_wait_options, sift_many_input_options, sift_input_options, sift_filter_options,
	             sift_symbol_options, sift_itrace_options, sift_stack_options },
	.formats = FORMAT_NAMES,
	.owns_output = true,
	.is_raw = true,
	.run = run,
	.suits = sift_has_rows,
};
