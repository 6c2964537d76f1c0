/* Tables as an SQLite database. */
#pragma once

#include "export/formats/writer.h"
#include "export/table.h"

struct sift_database;

/* Starts a database in the empty file @path. It is no use until finished. @name is for messages. */
struct sift_database *sift_database_create(const char *path, const char *name, struct sift_error *err);
/* The sink for the rows of a new table. It lives as long as the database, and so must @table. NULL on
 * failure. */
struct sift_sink *sift_database_add_table(struct sift_database *database, const struct sift_table *table,
                                          struct sift_error *err);
int sift_database_execute(struct sift_database *database, const char *sql, struct sift_error *err);
int sift_database_finish(struct sift_database *database, unsigned schema_version, struct sift_error *err);
/* NULL is fine. */
void sift_database_close(struct sift_database *database);
