#include "export/formats/database.h"

#include "export/formats/inserter.h"
#include "export/formats/sqlite_fd.h"
#include "reader/base/workers.h"

#define BATCH_STATEMENTS 4
#define QUEUE_SIZE 64

struct table_sink {
	struct sift_sink sink;
	struct sift_database *database;
	struct sift_batch batch;
	size_t rows, most_rows; /* in that */
	uint64_t omitted;       /* from those: a bit for each column that has had only its default of 0 */
	struct table_sink *next;
	char apart[128]; /* so that the two threads share no cache line */
	struct sift_inserter inserter;
};

struct insert_job {
	struct sift_job job;
	struct table_sink *sink;
	struct sift_batch batch;
	uint64_t omitted;
	int failure; /* the database's, as of the end of this job */
};

struct sift_database {
	sqlite3 *db;
	struct sift_sqlite_fd file;
	const char *name;
	struct table_sink *sinks;

	bool wants_thread;
	struct sift_workers worker;
	struct insert_job queue[QUEUE_SIZE];
	uint64_t queued; /* jobs so far */
	int failure;     /* SQLite's code. It belongs to the worker while there is one. */
};

static int check(const struct sift_database *database, int rc, struct sift_error *err)
{
	return rc == SQLITE_OK ? 0 : sift_sqlite_fail(database->db, rc, "write", database->name, err);
}

struct sift_database *sift_database_create(int fd, const char *name, bool threaded, struct sift_error *err)
{
	/* Nobody sees the file until it is whole, so it needs no journal. */
	static const char setup[] =
		"PRAGMA page_size = 16384; PRAGMA cache_size = -2048;"
		"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = OFF;"
		"PRAGMA locking_mode = EXCLUSIVE; BEGIN";
	struct sift_database *database = sift_alloc(1, sizeof *database);
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, rc;

	if (!database)
		return sift_no_memory_null(err);
	*database = (struct sift_database){ .name = name, .wants_thread = threaded && sqlite3_threadsafe() };
	rc = sift_sqlite_fd_open(&database->file, fd, flags, &database->db);
	if (!rc)
		rc = sqlite3_exec(database->db, setup, NULL, NULL, NULL);
	if (check(database, rc, err) == 0)
		return database;
	sift_database_close(database);
	return NULL;
}

static void insert(struct sift_job *base, unsigned thread SIFT_UNUSED)
{
	struct insert_job *job = sift_container(base, struct insert_job, job);
	struct sift_database *database = job->sink->database;

	if (!database->failure)
		database->failure = sift_inserter_put(&job->sink->inserter, &job->batch, job->omitted);
	job->failure = database->failure;
}

/* Swaps the sink's batch for one that has been inserted. */
static int enqueue(struct sift_database *database, struct table_sink *sink)
{
	struct insert_job *job = &database->queue[database->queued % QUEUE_SIZE];
	struct sift_batch empty;

	/* Wait for half of the queue at a time, so that this thread is seldom woken. */
	if (database->queued % (QUEUE_SIZE / 2) == 0) {
		struct insert_job *last = job + QUEUE_SIZE / 2 - 1;

		sift_workers_wait(&database->worker, &last->job);
		if (last->failure)
			return last->failure;
	}
	empty = job->batch;
	*job = (struct insert_job){
		.job.run = insert, .sink = sink, .batch = sink->batch, .omitted = sink->omitted
	};
	sink->batch = empty;
	database->queued++;
	sift_workers_post(&database->worker, &job->job);
	return SQLITE_OK;
}

static int flush_batch(struct table_sink *sink, struct sift_error *err)
{
	struct sift_database *database = sink->database;

	if (database->wants_thread && sink->rows == sink->most_rows) {
		sift_workers_start(&database->worker, 1, QUEUE_SIZE / 16);
		database->wants_thread = false;
	}
	sink->rows = 0;
	return check(database,
	             database->worker.count ? enqueue(database, sink)
	                                    : sift_inserter_put(&sink->inserter, &sink->batch, sink->omitted),
	             err);
}

static int put_row(struct sift_sink *base, const struct sift_value *cells, struct sift_error *err)
{
	struct table_sink *sink = sift_container(base, struct table_sink, sink);

	if (!sift_batch_add(&sink->batch, cells, base->table->width))
		return sift_no_memory(err);
	return ++sink->rows < sink->most_rows ? 0 : flush_batch(sink, err);
}

/* A column that is left out costs neither thread anything. */
static int put_row_of_zeros(struct sift_sink *base, const struct sift_value *cells, struct sift_error *err)
{
	struct table_sink *sink = sift_container(base, struct table_sink, sink);
	size_t width = base->table->width;
	uint64_t used = 0;

	for (size_t i = 0; i < width; i++)
		used |= (uint64_t)(cells[i].u != 0) << i;
	if (sift_unlikely(used & sink->omitted)) {
		if (flush_batch(sink, err) < 0)
			return -1;
		sink->omitted &= ~used;
	}
	if (!sift_vec_reserve(&sink->batch.cells, sink->batch.cells.len + width))
		return sift_no_memory(err);
	for (size_t i = 0; i < width; i++)
		if (!(sink->omitted >> i & 1))
			sink->batch.cells.at[sink->batch.cells.len++] = cells[i];
	return ++sink->rows < sink->most_rows ? 0 : flush_batch(sink, err);
}

struct sift_sink *sift_database_add_table(struct sift_database *database, const struct sift_table *table,
                                          struct sift_error *err)
{
	struct table_sink *sink = sift_alloc(1, sizeof *sink);
	int rc;

	if (!sink)
		return sift_no_memory_null(err);
	*sink = (struct table_sink){
		.sink = { table, .put = table->mostly_zero ? put_row_of_zeros : put_row },
		.database = database,
		.most_rows = BATCH_STATEMENTS * sift_inserter_rows(table),
		.omitted = table->mostly_zero ? (UINT64_C(1) << table->width) - 2 : 0,
		.inserter = { .db = database->db, .table = table },
		.next = database->sinks,
	};
	database->sinks = sink;
	rc = sift_sqlite_execute(database->db, sift_sqlite_definition(table->name, table, ""));
	return check(database, rc, err) < 0 ? NULL : &sink->sink;
}

static void free_sinks(struct sift_database *database)
{
	for (size_t i = 0; i < QUEUE_SIZE; i++)
		sift_batch_free(&database->queue[i].batch);
	while (database->sinks) {
		struct table_sink *sink = database->sinks;

		database->sinks = sink->next;
		sift_inserter_free(&sink->inserter);
		sift_batch_free(&sink->batch);
		sift_free(sink);
	}
}

int sift_database_settle(struct sift_database *database, struct sift_error *err)
{
	if (database->worker.count && database->queued)
		sift_workers_wait(&database->worker,
		                  &database->queue[(database->queued - 1) % QUEUE_SIZE].job);
	sift_workers_stop(&database->worker);
	for (struct table_sink *sink = database->sinks; sink && !database->failure; sink = sink->next)
		database->failure = sift_inserter_put(&sink->inserter, &sink->batch, sink->omitted);
	if (check(database, database->failure, err) < 0)
		return -1;
	free_sinks(database);
	return 0;
}

sqlite3 *sift_database_connection(const struct sift_database *database)
{
	return database->db;
}

void sift_database_close(struct sift_database *database)
{
	if (!database)
		return;
	sift_workers_stop(&database->worker);
	free_sinks(database);
	sqlite3_close(database->db);
	sift_sqlite_fd_free(&database->file);
	sift_free(database);
}
