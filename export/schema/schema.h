/* The tables of an exported database. doc/sql.md describes them. */
#pragma once

#include "export/table.h"
#include "reader/header/header.h"

/* It goes up when a database is no longer what an older program expects. */
#define SIFT_SCHEMA_VERSION 1

/* The machine_id of every row that has one. */
#define SIFT_HOST_ID 1

/* The tables that every database has. Those of a recording's tracepoints follow. */
enum sift_table_id {
	SIFT_METADATA,
	SIFT_TRACE_ERRORS,
	SIFT_TASKS,
	SIFT_SCHED_SLICES,
	SIFT_SCHED_DELAYS,
	SIFT_OFFCPU,
	SIFT_BRANCH_STACKS,

	/* As perf's export-to-sqlite.py has them. */
	SIFT_FIRST_PERF_TABLE,
	SIFT_SELECTED_EVENTS = SIFT_FIRST_PERF_TABLE,
	SIFT_MACHINES,
	SIFT_THREADS,
	SIFT_COMMS,
	SIFT_COMM_THREADS,
	SIFT_DSOS,
	SIFT_SYMBOLS,
	SIFT_BRANCH_TYPES,
	SIFT_SAMPLES,
	SIFT_CALL_PATHS,
	SIFT_CALLS,
	SIFT_CONTEXT_SWITCHES,
	SIFT_PTWRITE,
	SIFT_CBR,
	SIFT_MWAIT,
	SIFT_PWRE,
	SIFT_EXSTOP,
	SIFT_PWRX,

	SIFT_FIXED_TABLES,
};

/* Creates perf's views. */
extern const char *const sift_perf_views[];
extern const size_t sift_perf_view_count;

/* The columns of a tracepoint's table that come before its fields. */
#define SIFT_TRACEPOINT_LEAD 4

struct sift_tracepoint_table {
	struct sift_table table;
	const struct sift_tracepoint *tracepoint;
	const struct sift_field **fields; /* one for each column after the lead */
	size_t id;                        /* among all tables */
};

/* All zeros is empty. */
struct sift_schema {
	SIFT_VEC(const struct sift_table *) tables;        /* by id */
	SIFT_VEC(struct sift_tracepoint_table *) by_event; /* NULL for an event that has none */
	struct sift_arena arena;
};

/* Lists the tables for a recording with this header, which must outlive the schema. */
int sift_schema_build(struct sift_schema *schema, const struct sift_header *header, struct sift_error *err);
void sift_schema_free(struct sift_schema *schema);

/* For schema.c: the description of one of perf's tables. */
const struct sift_table *sift_perf_table(enum sift_table_id id);
