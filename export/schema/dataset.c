#include "export/schema/dataset.h"

#include "export/schema/finishing.h"
#include "reader/base/nearest.h"

const struct sift_column sift_recording_id_column =
	SIFT_COLUMN(SIFT_RECORDING_ID, TEXT, "tells recordings apart");

static bool list_tables(struct sift_dataset *dataset)
{
	for (const struct sift_analysis *const *analysis = sift_analyses; *analysis; analysis++)
		for (const struct sift_table *const *table = (*analysis)->tables; *table; table++)
			if (!sift_vec_push(&dataset->tables,
			                   (struct sift_dataset_table){ *table, *analysis }))
				return false;
	if (dataset->origin &&
	    !sift_tracepoint_tables_build(&dataset->tracepoints, &dataset->origin->recording->header))
		return false;
	sift_vec_each(table, &dataset->tracepoints.all)
		if (!sift_vec_push(&dataset->tables,
		                   (struct sift_dataset_table){ *table, &sift_tracepoints_analysis }))
			return false;
	return true;
}

/* A mistake in where symbols are to be found is refused even if no query turns out to need them. */
static int check_symbol_options(const struct sift_origin *origin, struct sift_error *err)
{
	struct sift_symbol_options options = origin->symbols;
	struct sift_resolver *resolver;

	options.input = &origin->recording->input;
	resolver = sift_resolver_create(&origin->recording->header, &options, err);
	sift_resolver_free(resolver);
	return resolver ? 0 : -1;
}

int sift_dataset_open(struct sift_dataset *dataset, struct sift_error *err)
{
	if (dataset->origin) {
		/* For the column `cgroup`. */
		dataset->origin->open.wants_first_cgroups = true;
		if (sift_origin_open(dataset->origin, err) < 0 ||
		    check_symbol_options(dataset->origin, err) < 0)
			return -1;
	}
	return list_tables(dataset) ? 0 : sift_no_memory(err);
}

void sift_dataset_free(struct sift_dataset *dataset)
{
	sift_vec_free(&dataset->tables);
	sift_tracepoint_tables_free(&dataset->tracepoints);
}

static bool needs_symbols(const struct sift_table *table, sift_column_set columns)
{
	for (size_t i = 0; i < table->width; i++)
		if (table->columns[i].needs_symbols && sift_column_set_has(columns, i))
			return true;
	return false;
}

static void add(struct sift_dataset *dataset, struct sift_pass *pass, const struct sift_analysis *analysis)
{
	sift_pass_add(pass, analysis, analysis == &sift_tracepoints_analysis ? &dataset->tracepoints : NULL);
}

/*
 * Symbols and stacks are numbered as they are met, and a filter selects tasks as their rows come. So a pass
 * that shows either runs every analysis that has a say in it, always in the order of the registry.
 */
static void add_contributors(struct sift_dataset *dataset, struct sift_pass *pass, bool lists_tasks)
{
	lists_tasks &= sift_filter_is_set(&dataset->origin->filter);
	sift_vec_each(entry, &dataset->tables)
		if ((pass->wants_symbols && needs_symbols(entry->table, SIFT_ALL_COLUMNS)) ||
		    (lists_tasks && entry->table->is_long))
			add(dataset, pass, entry->analysis);
}

/* Whether the table @id is wanted of the pass of @alone, or with NULL of the one that the others share. */
static bool is_due(const struct sift_dataset *dataset, const struct sift_request *requests, size_t id,
                   const struct sift_analysis *alone)
{
	const struct sift_analysis *analysis = dataset->tables.at[id].analysis;

	return requests[id].sink && (analysis->runs_alone ? analysis == alone : !alone);
}

/* The pass has no sinks if nothing is due. Close it even after a failure. */
static int set_up(struct sift_dataset *dataset, const struct sift_request *requests,
                  const struct sift_analysis *alone, struct sift_pass *pass, struct sift_error *err)
{
	bool lists_tasks = false;

	*pass = (struct sift_pass){ dataset->origin, err, .leaves_out = true, .explains = dataset->explains };
	for (size_t id = 0; id < dataset->tables.len; id++) {
		if (!is_due(dataset, requests, id, alone))
			continue;
		if (sift_pass_connect(pass, requests[id].sink) < 0)
			return -1;
		pass->wants_symbols |= needs_symbols(dataset->tables.at[id].table, requests[id].columns);
		lists_tasks |= dataset->tables.at[id].table->lists_tasks;
	}
	add_contributors(dataset, pass, lists_tasks);
	for (size_t id = 0; id < dataset->tables.len; id++)
		if (is_due(dataset, requests, id, alone))
			add(dataset, pass, dataset->tables.at[id].analysis);
	return 0;
}

int sift_dataset_start(struct sift_dataset *dataset, const struct sift_request *requests, size_t id,
                       struct sift_pass *pass, struct sift_error *err)
{
	const struct sift_analysis *analysis = dataset->tables.at[id].analysis;

	return set_up(dataset, requests, analysis->runs_alone ? analysis : NULL, pass, err) < 0
	               ? -1
	               : sift_pass_start(pass);
}

static int run_pass(struct sift_dataset *dataset, const struct sift_request *requests,
                    const struct sift_analysis *alone, struct sift_error *err)
{
	struct sift_pass pass;
	int rc = set_up(dataset, requests, alone, &pass, err);

	return sift_pass_close(&pass, !rc && pass.sinks.len ? sift_pass_run(&pass) : rc);
}

int sift_dataset_fill(struct sift_dataset *dataset, const struct sift_request *requests,
                      struct sift_error *err)
{
	int rc = run_pass(dataset, requests, NULL, err);

	for (const struct sift_analysis *const *analysis = sift_analyses; !rc && *analysis; analysis++)
		rc = run_pass(dataset, requests, *analysis, err);
	return rc;
}

int sift_dataset_refuse_name(const struct sift_dataset *dataset, const char *name, struct sift_error *err)
{
	struct sift_nearest nearest = { .typed = sift_text_of(name) };

	for (const struct sift_view *view = sift_perf_views; view->name; view++)
		if (!strcasecmp(view->name, name))
			return sift_fail(err, SIFT_USAGE,
			                 "%s is a view, not a table; try: perfsift sql 'SELECT * FROM %s'",
			                 view->name, view->name);
	sift_vec_each(entry, &dataset->tables)
		sift_nearest_offer(&nearest, entry->table->name);
	if (dataset->many)
		sift_error_set(err, SIFT_USAGE, "none of the recordings has a table '%s'", name);
	else
		sift_error_set(err, SIFT_USAGE, "%s has no table '%s'",
		               dataset->origin->recording->header.name, name);
	if (!sift_nearest_suggest(&nearest, "", err))
		sift_error_append(err, "; `perfsift sql --schema` lists them");
	return -1;
}
