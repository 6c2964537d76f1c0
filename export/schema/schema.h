/* The tables of an exported database. doc/sql.md describes them. */
#pragma once

#include "export/table.h"
#include "reader/header/header.h"

/* It goes up when a database is no longer what an older program expects. */
#define SIFT_SCHEMA_VERSION 1

/* The machine_id of every row that has one. */
#define SIFT_HOST_ID 1
/* One row stands for all its guests, as perf's default guest does. */
#define SIFT_GUEST_ID 2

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

struct sift_view {
	const char *name, *doc;
	const char *columns, *selection; /* as SQL; the latter follows SELECT */
};

/* Ends with one that has no name. */
extern const struct sift_view sift_perf_views[];

/* The column that comes first in the files of an exported folder. No table has one of this name. */
#define SIFT_RECORDING_ID "recording_id"

/* The columns of a tracepoint's table that come before its fields. */
#define SIFT_TRACEPOINT_LEAD 4

/* Has just those. */
extern const struct sift_table sift_any_tracepoint_table;
#define SIFT_FIELD_DOC "a field of the tracepoint"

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

/* A bit for each column. As in SQLite, the last stands for all from there on. */
typedef uint64_t sift_column_set;
#define SIFT_ALL_COLUMNS UINT64_MAX

static inline bool sift_column_set_has(sift_column_set set, size_t column)
{
	return set >> sift_min(column, 63) & 1;
}

/* @id is below SIFT_FIXED_TABLES. */
const struct sift_table *sift_fixed_table(enum sift_table_id id);
/* Whether the table grows with the length of a recording, and not just with its tasks, symbols or stacks. */
bool sift_table_is_long(size_t id);
/* Whether any of these columns of a table is known only once addresses have been looked up. */
bool sift_columns_need_symbols(size_t id, sift_column_set columns);

/* For schema.c: the description of one of perf's tables. */
const struct sift_table *sift_perf_table(enum sift_table_id id);
