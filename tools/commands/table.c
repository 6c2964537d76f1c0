/* `table`: any one of the tables that `sql` has, whole. */
#include <strings.h>

#include "export/schema/dataset.h"
#include "tools/itrace.h"

static int show(struct sift_session *session, struct sift_dataset *dataset, size_t id)
{
	const struct sift_dataset_table *entry = &dataset->tables.at[id];
	struct sift_request *requests;
	int rc;

	if (sift_analysis_require(entry->analysis, &dataset->origin->recording->header, &session->err) < 0)
		return -1;
	requests = sift_arena_alloc(&session->arena, dataset->tables.len, sizeof *requests);
	if (!requests)
		return sift_no_memory(&session->err);
	requests[id] = (struct sift_request){ sift_session_table(session, entry->table), SIFT_ALL_COLUMNS };
	rc = requests[id].sink ? sift_dataset_fill(dataset, requests, &session->err) : -1;
	/* The rows that text holds back refer to the table. */
	sift_session_text(session);
	return rc;
}

static int show_named(struct sift_session *session, struct sift_dataset *dataset, const char *name)
{
	for (size_t id = 0; id < dataset->tables.len; id++)
		if (!strcasecmp(dataset->tables.at[id].table->name, name))
			return show(session, dataset, id);
	return sift_dataset_refuse_name(dataset, name, &session->err);
}

static int run(struct sift_session *session)
{
	const struct sift_args *args = &session->args;
	struct sift_dataset dataset = { .explains = true };
	int rc;

	if (args->operands.len + (args->common.table != NULL) != 1)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "table takes the name of one table; `perfsift sql --schema` lists them");
	if (!(dataset.origin = sift_tables_origin(session, NULL)))
		return -1;
	rc = sift_dataset_open(&dataset, &session->err);
	if (!rc)
		rc = show_named(session, &dataset,
		                args->common.table ? args->common.table : args->operands.at[0]);
	sift_dataset_free(&dataset);
	return rc;
}

const struct sift_command sift_table_command = {
	.name = "table",
	.summary = "any one of the tables that sql has, as text, CSV or JSON",
	.operands = "NAME",
	.example = "tasks -i perf.data",
	.options = { sift_input_options, sift_filter_options, sift_symbol_options, sift_itrace_options,
	             sift_stack_options, sift_table_options },
	.is_raw = true,
	.run = run,
};
