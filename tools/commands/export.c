/* `export`: the whole recording as an SQLite database. */
#include "export/formats/database.h"
#include "export/schema/dataset.h"
#include "tools/itrace.h"

struct export
{
	struct sift_session *session;
	struct sift_profiling profiling;
	struct sift_schema schema;
	struct sift_database *database;
	SIFT_VEC(struct sift_sink *) sinks;
};

static int create_tables(struct export *export)
{
	struct sift_session *session = export->session;
	struct sift_error *err = &session->err;

	if (sift_schema_build(&export->schema, &session->recording->header, err) < 0 ||
	    !(export->database = sift_database_create(session->file.temp, session->file.name, err)))
		return -1;
	sift_vec_each(table, &export->schema.tables) {
		struct sift_sink *sink = sift_database_add_table(export->database, *table, err);

		if (!sink || !sift_vec_push(&export->sinks, sink))
			return sink ? sift_no_memory(err) : -1;
	}
	for (size_t i = 0; i < sift_perf_view_count; i++)
		if (sift_database_execute(export->database, sift_perf_views[i], err) < 0)
			return -1;
	return 0;
}

static int fill_tables(struct export *export)
{
	struct sift_dataset dataset = { &export->schema, &export->profiling.sampler, &export->profiling.stack,
		                        .sinks = export->sinks.at };
	struct sift_error *err = &export->session->err;
	int rc = sift_dataset_begin(&dataset, err) < 0 ? -1 : 1;

	while (rc > 0)
		rc = sift_dataset_step(&dataset, err);
	sift_dataset_free(&dataset);
	return rc < 0 ? -1 : sift_database_finish(export->database, SIFT_SCHEMA_VERSION, err);
}

static int run(struct sift_session *session)
{
	struct export export = { .session = session };
	struct sift_itrace itrace = { .wants_ipc = true };
	int rc = -1;

	if (!*session->file.temp)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "export needs a regular file to write: -o FILE.db");
	if (sift_itrace_choose(session, SIFT_ITRACE_EXPORT, SIFT_ITRACE_EXPORT, &itrace) == 0 &&
	    sift_profiling_open(&export.profiling, session, NULL) == 0 &&
	    sift_itrace_start(&export.profiling, session, &itrace) == 0 && create_tables(&export) == 0)
		rc = fill_tables(&export);
	sift_database_close(export.database);
	sift_vec_free(&export.sinks);
	sift_schema_free(&export.schema);
	return sift_profiling_close(&export.profiling, session, rc);
}

static bool suits(const struct sift_header *header)
{
	return header->health->samples || sift_has_trace(header);
}

const struct sift_command sift_export_command = {
	.name = "export",
	.summary = "the whole recording as an SQLite database",
	.example = "-i perf.data -o perf.db",
	.options = { SIFT_OPTIONS({ "output", 'o', "FILE", "the database to write" }), sift_input_options,
	             sift_filter_options, sift_symbol_options, sift_itrace_options, sift_stack_options },
	.run = run,
	.suits = suits,
};
