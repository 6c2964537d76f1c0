/*
 * Tables as an SQLite database. Rows go in many to a statement, and on a second thread if that is allowed, so
 * a failure to write one may come to light only at a later call.
 */
#pragma once

#include "export/formats/sqlite.h"

struct sift_database;

/* Starts a database in the empty file @fd. @name is for messages. */
struct sift_database *sift_database_create(int fd, const char *name, bool threaded, struct sift_error *err);
/*
 * The sink for the rows of a new table, or NULL. It and @table are used until the database is settled. Add
 * all tables before the first row.
 */
struct sift_sink *sift_database_add_table(struct sift_database *database, const struct sift_table *table,
                                          struct sift_error *err);
/* After the last row: waits until all are in. Returns 0 or -1. */
int sift_database_settle(struct sift_database *database, struct sift_error *err);
/* It is in a transaction. Leave it alone from the first row until the database is settled. */
sqlite3 *sift_database_connection(const struct sift_database *database);
/* NULL is fine. Whatever has not been committed is lost. */
void sift_database_close(struct sift_database *database);
