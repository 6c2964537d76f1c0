/* A table for each of a recording's tracepoints, with a column for each field. */
#pragma once

#include "decode/pass/pass.h"

#define SIFT_TRACEPOINT_PREFIX "tp_"
#define SIFT_FIELD_DOC "a field of the tracepoint"
/* The column that comes first in the files of an exported folder. No table has one of this name. */
#define SIFT_RECORDING_ID "recording_id"

/* Has the columns that come before the fields. */
extern const struct sift_table sift_any_tracepoint_table;

struct sift_tracepoint_table {
	struct sift_table table;
	const struct sift_tracepoint *tracepoint;
	const struct sift_field **fields; /* one for each column after those */
};

/* All zeros is empty. */
struct sift_tracepoint_tables {
	SIFT_VEC(const struct sift_table *) all;
	SIFT_VEC(struct sift_tracepoint_table *) by_event; /* NULL for an event that has none */
	struct sift_arena arena;
};

/* @header must outlive them. False when out of memory. */
bool sift_tracepoint_tables_build(struct sift_tracepoint_tables *tables, const struct sift_header *header);
void sift_tracepoint_tables_free(struct sift_tracepoint_tables *tables);

/* Its options are the tables. */
extern const struct sift_analysis sift_tracepoints_analysis;
