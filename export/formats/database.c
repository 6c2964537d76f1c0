#include "export/formats/database.h"

#include <pthread.h>

/* A statement takes as many rows as fit in this many cells, which old versions of SQLite limit to 999. */
#define STATEMENT_CELLS 800
#define BATCH_STATEMENTS 4
#define QUEUE_SIZE 64

struct table_sink {
	struct sift_sink sink;
	struct sift_database *database;
	struct sift_batch batch;
	size_t statement_cells;
	/* These are the inserter's. */
	sqlite3_stmt *insert_one, *insert_many;
	struct sift_value *bound; /* to insert_many */
	int64_t highest_key;
	struct table_sink *next;
};

struct parcel {
	struct table_sink *sink;
	struct sift_batch batch;
};

struct sift_database {
	sqlite3 *db;
	const char *name;
	struct table_sink *sinks;

	bool wants_thread, has_thread;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct parcel queue[QUEUE_SIZE];
	uint64_t queued, inserted; /* parcels so far; these and the next two are under the lock */
	bool ending;
	int failure; /* SQLite's code */
};

static int check(const struct sift_database *database, int rc, struct sift_error *err)
{
	return rc == SQLITE_OK ? 0 : sift_sqlite_fail(database->db, rc, "write", database->name, err);
}

struct sift_database *sift_database_create(const char *path, const char *name, bool threaded,
                                           struct sift_error *err)
{
	/* Nobody sees the file until it is whole, so it needs no journal. */
	static const char setup[] =
		"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = OFF;"
		"PRAGMA locking_mode = EXCLUSIVE; BEGIN";
	/* An export is only appended to, but a temporary database is there to be searched. */
	const char *pages = *path ? "page_size = 16384; PRAGMA cache_size = -2048"
	                          : "page_size = 4096; PRAGMA cache_size = -16384";
	struct sift_database *database = sift_alloc(1, sizeof *database);
	int rc;

	if (!database)
		return sift_no_memory_null(err);
	*database = (struct sift_database){ .name = name,
		                            .wants_thread = threaded && sqlite3_threadsafe(),
		                            .lock = PTHREAD_MUTEX_INITIALIZER,
		                            .changed = PTHREAD_COND_INITIALIZER };
	rc = sqlite3_open_v2(path, &database->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
	if (!rc)
		rc = sift_sqlite_execute(database->db, sqlite3_mprintf("PRAGMA %s; %s", pages, setup));
	if (check(database, rc, err) == 0)
		return database;
	sift_database_close(database);
	return NULL;
}

static int prepare_insert(const struct table_sink *sink, size_t cells, sqlite3_stmt **statement)
{
	const struct sift_table *table = sink->sink.table;
	sqlite3_str *sql = sqlite3_str_new(NULL);

	/* With OR FAIL, SQLite keeps no journal by which to undo the statement. */
	sqlite3_str_appendf(sql, "INSERT OR FAIL INTO \"%w\" VALUES (?", table->name);
	for (size_t i = 1; i < cells; i++)
		sqlite3_str_appendall(sql, i % table->width ? ",?" : "),(?");
	sqlite3_str_appendall(sql, ")");
	return sift_sqlite_prepare(sink->database->db, sqlite3_str_finish(sql), statement);
}

/* It cannot fail, since nothing is copied. A kernel address turns negative, as in perf's export. */
static inline void bind(sqlite3_stmt *statement, int at, const struct sift_value *cell)
{
	if (sift_kind_is_integer(cell->kind))
		sqlite3_bind_int64(statement, at, cell->i);
	else if (cell->kind == SIFT_TEXT)
		sqlite3_bind_text(statement, at, cell->text, cell->len, SQLITE_STATIC);
	else if (cell->kind == SIFT_BLOB)
		sqlite3_bind_blob(statement, at, cell->blob, cell->len, SQLITE_STATIC);
	else if (cell->kind == SIFT_REAL)
		sqlite3_bind_double(statement, at, cell->real);
	else
		sqlite3_bind_null(statement, at);
}

static int insert_one(struct table_sink *sink, const struct sift_value *cells)
{
	size_t width = sink->sink.table->width;
	int rc = sink->insert_one ? SQLITE_OK : prepare_insert(sink, width, &sink->insert_one);

	if (rc != SQLITE_OK)
		return rc;
	for (size_t i = 0; i < width; i++)
		bind(sink->insert_one, i + 1, &cells[i]);
	sqlite3_step(sink->insert_one);
	return sqlite3_reset(sink->insert_one);
}

static int insert_many(struct table_sink *sink, const struct sift_value *cells)
{
	size_t count = sink->statement_cells;
	int rc = sink->insert_many ? SQLITE_OK : prepare_insert(sink, count, &sink->insert_many);

	if (rc != SQLITE_OK)
		return rc;
	/* Bindings last, and in most tables most columns never change. */
	for (size_t i = 0; i < count; i++) {
		if (cells[i].u != sink->bound[i].u || cells[i].kind != sink->bound[i].kind ||
		    cells[i].kind >= SIFT_TEXT) {
			bind(sink->insert_many, i + 1, &cells[i]);
			sink->bound[i] = cells[i];
		}
	}
	sqlite3_step(sink->insert_many);
	return sqlite3_reset(sink->insert_many);
}

/* Given null, SQLite takes the key after the highest, and so spares itself the search for a row that has it.
 */
static void imply_keys(struct table_sink *sink, struct sift_batch *batch)
{
	for (size_t at = 0; at < batch->cells.len; at += sink->sink.table->width) {
		int64_t key = batch->cells.at[at].i;

		if (key <= sink->highest_key)
			continue;
		if (key - 1 == sink->highest_key)
			batch->cells.at[at] = sift_null();
		sink->highest_key = key;
	}
}

/* Empties @batch into the table. Returns SQLite's code. */
static int insert(struct table_sink *sink, struct sift_batch *batch)
{
	size_t at = 0;
	int rc = SQLITE_OK;

	if (sink->sink.table->keyed)
		imply_keys(sink, batch);
	for (; !rc && sink->bound && at + sink->statement_cells <= batch->cells.len;
	     at += sink->statement_cells)
		rc = insert_many(sink, batch->cells.at + at);
	for (; !rc && at < batch->cells.len; at += sink->sink.table->width)
		rc = insert_one(sink, batch->cells.at + at);
	sift_batch_clear(batch);
	return rc;
}

/* Each side wakes the other only for a fair amount of work. */
static void *insert_queued(void *context)
{
	struct sift_database *database = context;

	pthread_mutex_lock(&database->lock);
	while (!database->failure && (database->inserted < database->queued || !database->ending)) {
		struct parcel *parcel = &database->queue[database->inserted % QUEUE_SIZE];
		int rc;

		if (database->inserted == database->queued) {
			pthread_cond_wait(&database->changed, &database->lock);
			continue;
		}
		pthread_mutex_unlock(&database->lock);
		rc = insert(parcel->sink, &parcel->batch);
		pthread_mutex_lock(&database->lock);
		database->failure = rc;
		if (database->queued - ++database->inserted == QUEUE_SIZE / 2 || rc)
			pthread_cond_signal(&database->changed);
	}
	pthread_mutex_unlock(&database->lock);
	return NULL;
}

/* Swaps the sink's batch for one that has been inserted. */
static int enqueue(struct sift_database *database, struct table_sink *sink)
{
	struct parcel *parcel = &database->queue[database->queued % QUEUE_SIZE];
	int rc;

	pthread_mutex_lock(&database->lock);
	while (database->queued - database->inserted == QUEUE_SIZE && !database->failure)
		pthread_cond_wait(&database->changed, &database->lock);
	if (!(rc = database->failure)) {
		struct sift_batch empty = parcel->batch;

		*parcel = (struct parcel){ sink, sink->batch };
		sink->batch = empty;
		if (++database->queued - database->inserted == QUEUE_SIZE / 16)
			pthread_cond_signal(&database->changed);
	}
	pthread_mutex_unlock(&database->lock);
	return rc;
}

static SIFT_APART int ship(struct table_sink *sink, struct sift_error *err)
{
	struct sift_database *database = sink->database;

	if (!sink->bound && !(sink->bound = sift_zalloc(sink->statement_cells, sizeof *sink->bound)))
		return sift_no_memory(err);
	if (database->wants_thread)
		database->has_thread = !pthread_create(&database->thread, NULL, insert_queued, database);
	database->wants_thread = false;
	return check(database, database->has_thread ? enqueue(database, sink) : insert(sink, &sink->batch),
	             err);
}

static int put_row(struct sift_sink *base, const struct sift_value *cells, struct sift_error *err)
{
	struct table_sink *sink = sift_container(base, struct table_sink, sink);

	if (!sift_batch_add(&sink->batch, cells, base->table->width))
		return sift_no_memory(err);
	return sink->batch.cells.len < BATCH_STATEMENTS * sink->statement_cells ? 0 : ship(sink, err);
}

struct sift_sink *sift_database_add_table(struct sift_database *database, const struct sift_table *table,
                                          struct sift_error *err)
{
	struct table_sink *sink = sift_alloc(1, sizeof *sink);
	sqlite3_str *sql;

	if (!sink)
		return sift_no_memory_null(err);
	*sink = (struct table_sink){
		.sink = { table, put_row },
		.database = database,
		.statement_cells = sift_max(sift_min(STATEMENT_CELLS / table->width, 100), 1) * table->width,
		.next = database->sinks,
	};
	database->sinks = sink;
	sql = sqlite3_str_new(NULL);
	sqlite3_str_appendf(sql, "CREATE TABLE \"%w\" ", table->name);
	sift_sqlite_append_columns(sql, table);
	return check(database, sift_sqlite_execute(database->db, sqlite3_str_finish(sql)), err) < 0
	               ? NULL
	               : &sink->sink;
}

static void end_thread(struct sift_database *database)
{
	if (!database->has_thread)
		return;
	pthread_mutex_lock(&database->lock);
	database->ending = true;
	pthread_cond_signal(&database->changed);
	pthread_mutex_unlock(&database->lock);
	pthread_join(database->thread, NULL);
	database->has_thread = false;
}

static void free_sinks(struct sift_database *database)
{
	for (size_t i = 0; i < QUEUE_SIZE; i++)
		sift_batch_free(&database->queue[i].batch);
	while (database->sinks) {
		struct table_sink *sink = database->sinks;

		database->sinks = sink->next;
		sqlite3_finalize(sink->insert_one);
		sqlite3_finalize(sink->insert_many);
		sift_batch_free(&sink->batch);
		sift_free(sink->bound);
		sift_free(sink);
	}
}

sqlite3 *sift_database_settle(struct sift_database *database, struct sift_error *err)
{
	end_thread(database);
	for (struct table_sink *sink = database->sinks; sink && !database->failure; sink = sink->next)
		database->failure = insert(sink, &sink->batch);
	if (check(database, database->failure, err) < 0)
		return NULL;
	free_sinks(database);
	return database->db;
}

void sift_database_close(struct sift_database *database)
{
	if (!database)
		return;
	end_thread(database);
	free_sinks(database);
	sqlite3_close(database->db);
	sift_free(database);
}
