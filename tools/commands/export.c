/* `export`: the whole recording as an SQLite database. */
#include "export/formats/database.h"
#include "export/schema/dataset.h"
#include "tools/session.h"

static int fill(struct sift_session *session, const struct sift_schema *schema,
                struct sift_sink *const *sinks)
{
	struct sift_dataset dataset = {
		.recording = session->recording, .schema = schema, .filter = &session->filter, .sinks = sinks
	};
	int rc = sift_dataset_begin(&dataset, &session->err) < 0 ? -1 : 1;

	while (rc > 0)
		rc = sift_dataset_step(&dataset, &session->err);
	sift_dataset_free(&dataset);
	return rc;
}

static int write_database(struct sift_session *session, struct sift_database *database,
                          const struct sift_schema *schema, struct sift_sink **sinks)
{
	for (size_t id = 0; id < schema->tables.len; id++)
		if (!(sinks[id] = sift_database_add_table(database, schema->tables.at[id], &session->err)))
			return -1;
	for (size_t i = 0; i < sift_perf_view_count; i++)
		if (sift_database_execute(database, sift_perf_views[i], &session->err) < 0)
			return -1;
	return fill(session, schema, sinks) < 0
	               ? -1
	               : sift_database_finish(database, SIFT_SCHEMA_VERSION, &session->err);
}

static int export_schema(struct sift_session *session, const struct sift_schema *schema)
{
	struct sift_sink **sinks = sift_alloc(schema->tables.len, sizeof *sinks);
	struct sift_database *database;
	int rc;

	if (!sinks)
		return sift_no_memory(&session->err);
	database = sift_database_create(session->file.temp, session->file.name, &session->err);
	rc = database ? write_database(session, database, schema, sinks) : -1;
	sift_database_close(database);
	sift_free(sinks);
	return rc;
}

static int run(struct sift_session *session)
{
	struct sift_schema schema = { 0 };
	int rc;

	if (!*session->file.temp)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "export needs a regular file to write: -o FILE.db");
	if (sift_session_open(session, NULL, false) < 0)
		return -1;
	rc = sift_schema_build(&schema, &session->recording->header, &session->err) < 0
	             ? -1
	             : export_schema(session, &schema);
	sift_schema_free(&schema);
	return rc;
}

static bool suits(const struct sift_header *header)
{
	return header->health->samples;
}

const struct sift_command sift_export_command = {
	.name = "export",
	.summary = "the whole recording as an SQLite database",
	.example = "-i perf.data -o perf.db",
	.options = { SIFT_OPTIONS({ "output", 'o', "FILE", "the database to write" }), sift_input_options,
	             sift_filter_options },
	.run = run,
	.suits = suits,
};
