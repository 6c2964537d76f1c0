/* The tables, views and columns that a connection has, for `sql --schema` and for suggestions. */
#pragma once

#include "export/sql/connection.h"

struct sift_sql_relation {
	const char *name;
	const char *full_name; /* with its database's in front, unless that is main or temp */
	const char *doc;       /* NULL if it is none of ours; so are those of columns */
	bool is_view;
	struct sift_sql_column {
		const char *name, *type, *doc;
		struct sift_sql_column *next;
	} * columns;
};

/* All zeros is empty. */
struct sift_sql_catalog {
	SIFT_VEC(struct sift_sql_relation) relations;
	struct sift_arena arena;
};

/* Free it even after a failure. */
int sift_sql_catalog_read(struct sift_sql_catalog *catalog, const struct sift_connection *connection,
                          struct sift_error *err);
void sift_sql_catalog_free(struct sift_sql_catalog *catalog);

/* A row for each column. */
extern const struct sift_table sift_sql_schema_table;
int sift_sql_relation_put(struct sift_sink *sink, const struct sift_sql_relation *relation,
                          struct sift_error *err);
/* The same for a person. */
void sift_sql_relation_put_text(struct sift_writer *w, const struct sift_sql_relation *relation, bool color);
