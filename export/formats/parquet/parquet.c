#include "export/formats/parquet/parquet.h"

#include "export/formats/parquet/file.h"
#include "reader/base/workers.h"

/*
 * There can be thousands of tables, so all share two budgets. A table's batches begin short, and grow while
 * there are cells to spare. And when the open row groups take too much, the largest is ended early.
 */
#define FIRST_BATCH_ROWS 256
#define MOST_BATCH_ROWS 4096
#define SPARE_CELLS SIFT_MIB
#define MOST_GROUP_ROWS (256 * SIFT_KIB)
#define MOST_OPEN_SIZE (24 * SIFT_MIB)
#define QUEUE_SIZE 16
#define FEWEST_THREADED_ROWS 10000

struct table_sink {
	struct sift_sink sink;
	struct sift_parquet *parquet;
	struct sift_output_member member;
	struct sift_parquet_batch batch;
	size_t batch_rows;
	char apart[128];               /* so that the two threads share no cache line */
	struct sift_parquet_file file; /* belongs to the worker while there is one */
};

/* Only the first thread writes to the folder, which a signal handler may be removing. */
struct encode_job {
	struct sift_job job;
	struct table_sink *sink;
	struct sift_parquet_batch batch;
	struct table_sink *flushed; /* whose row group is in `out`; or NULL */
	struct sift_writer out;
	bool failed;
};

struct sift_parquet {
	struct sift_output *folder;
	struct sift_column label_column;
	const char *label, *file_name;
	SIFT_VEC(struct table_sink *) sinks;
	size_t spare_cells;
	struct sift_arena arena;

	bool wants_thread;
	struct sift_workers worker;
	struct encode_job queue[QUEUE_SIZE];
	uint64_t queued, rows; /* jobs so far, and what they held */

	/* These belong to the worker while there is one. */
	struct sift_parquet_encoder encoder;
	size_t open_size;
	bool failed;
};

/*
 * Names come from the recording. Beside slashes, Hadoop cannot take colons, readers expand wildcards, and
 * they pass over a name that starts with a dot or an underscore. NULL when out of memory.
 */
static const char *escape(struct sift_arena *arena, const char *name)
{
	struct sift_writer w = { 0 };
	const char *escaped;

	for (const char *c = name; *c; c++) {
		if (strchr("._-", *c) ? c > name : sift_is_name_char(*c))
			sift_put_char(&w, *c);
		else
			sift_putf(&w, "%%%02X", (uint8_t)*c);
	}
	escaped = w.error ? NULL : sift_arena_text(arena, sift_writer_text(&w));
	sift_writer_free(&w);
	return escaped;
}

struct sift_parquet *sift_parquet_create(struct sift_output *folder, struct sift_column label_column,
                                         const char *label, bool threaded, struct sift_error *err)
{
	struct sift_parquet *parquet = sift_alloc(1, sizeof *parquet);

	if (!parquet)
		return sift_no_memory_null(err);
	*parquet = (struct sift_parquet){ folder, label_column, label, .spare_cells = SPARE_CELLS,
		                          .wants_thread = threaded };
	if ((parquet->file_name = escape(&parquet->arena, label)))
		return parquet;
	sift_parquet_free(parquet);
	return sift_no_memory_null(err);
}

/* The table whose row group is to end, now that @sink's has grown; or NULL. */
static struct table_sink *choose_flush(const struct sift_parquet *parquet, struct table_sink *sink)
{
	if (sink->file.open_rows >= MOST_GROUP_ROWS)
		return sink;
	if (parquet->open_size <= MOST_OPEN_SIZE)
		return NULL;
	sift_vec_each(other, &parquet->sinks)
		if ((*other)->file.open_size > sink->file.open_size)
			sink = *other;
	return sink;
}

static bool encode_batch(struct sift_parquet *parquet, struct encode_job *job)
{
	struct sift_parquet_file *file = &job->sink->file;

	parquet->open_size -= file->open_size;
	if (!sift_parquet_file_add(file, &job->batch))
		return false;
	parquet->open_size += file->open_size;
	if (!(job->flushed = choose_flush(parquet, job->sink)))
		return true;
	parquet->open_size -= job->flushed->file.open_size;
	return sift_parquet_file_flush(&job->flushed->file, &job->out);
}

static void encode(struct sift_job *base, unsigned thread SIFT_UNUSED)
{
	struct encode_job *job = sift_container(base, struct encode_job, job);
	struct sift_parquet *parquet = job->sink->parquet;

	parquet->failed = parquet->failed || !encode_batch(parquet, job);
	job->failed = parquet->failed;
}

/* Waits for @job, if it was posted, and writes what came of it. */
static int collect(struct sift_parquet *parquet, struct encode_job *job, struct sift_error *err)
{
	int rc = 0;

	if (parquet->worker.count)
		sift_workers_wait(&parquet->worker, &job->job);
	if (job->failed)
		rc = sift_no_memory(err);
	else if (job->flushed)
		rc = sift_output_append(parquet->folder, &job->flushed->member, job->out.at, job->out.len,
		                        err);
	sift_writer_free(&job->out);
	*job = (struct encode_job){ .batch = job->batch };
	return rc;
}

/* Swaps the sink's batch for one that has been encoded, since fresh memory costs a fault for each page. */
static int hand_over(struct table_sink *sink, struct sift_error *err)
{
	struct sift_parquet *parquet = sink->parquet;
	struct encode_job *job = &parquet->queue[parquet->queued++ % QUEUE_SIZE];
	struct sift_parquet_batch used;

	if (collect(parquet, job, err) < 0)
		return -1;
	parquet->rows += sink->batch.rows;
	if (parquet->wants_thread && parquet->rows > FEWEST_THREADED_ROWS) {
		sift_workers_start(&parquet->worker, 1, QUEUE_SIZE / 4);
		parquet->wants_thread = false;
	}
	/* Thousands of small tables must not each come to hold a large one. */
	if (sink->batch_rows < MOST_BATCH_ROWS)
		sift_parquet_batch_free(&job->batch);
	used = job->batch;
	*job = (struct encode_job){ .job.run = encode, .sink = sink, .batch = sink->batch };
	sink->batch = used;
	if (parquet->worker.count) {
		sift_workers_post(&parquet->worker, &job->job);
		return 0;
	}
	encode(&job->job, 0);
	return collect(parquet, job, err);
}

static int renew_batch(struct table_sink *sink, struct sift_error *err)
{
	const struct sift_table *table = sink->sink.table;
	size_t cells = sink->batch_rows * table->width;

	if (sink->batch.rows) {
		if (hand_over(sink, err) < 0)
			return -1;
		if (sink->batch_rows < MOST_BATCH_ROWS && cells <= sink->parquet->spare_cells) {
			sink->parquet->spare_cells -= cells;
			sink->batch_rows *= 2;
		}
	}
	return sift_parquet_batch_begin(&sink->batch, table, sink->batch_rows) ? 0 : sift_no_memory(err);
}

static int put_row(struct sift_sink *base, const struct sift_value *cells, struct sift_error *err)
{
	struct table_sink *sink = sift_container(base, struct table_sink, sink);

	if (sift_unlikely(sift_parquet_batch_is_full(&sink->batch)) && renew_batch(sink, err) < 0)
		return -1;
	return sift_parquet_batch_add(&sink->batch, base->table, cells) ? 0 : sift_no_memory(err);
}

struct sift_sink *sift_parquet_add(struct sift_parquet *parquet, const struct sift_table *table,
                                   struct sift_error *err)
{
	struct table_sink *sink = sift_arena_new(&parquet->arena, *sink);
	const char *name = escape(&parquet->arena, table->name);

	if (!sink || !name ||
	    !(name = sift_arena_printf(&parquet->arena, "%s/%s.parquet", name, parquet->file_name)) ||
	    !sift_vec_push(&parquet->sinks, sink))
		return sift_no_memory_null(err);
	*sink = (struct table_sink){ .sink = { table, .put = put_row },
		                     .parquet = parquet,
		                     .member = { .name = name },
		                     .batch_rows = FIRST_BATCH_ROWS,
		                     .file = { &parquet->encoder, table, &parquet->label_column,
		                               .label = sift_text_of(parquet->label) } };
	return &sink->sink;
}

static int end_file(struct table_sink *sink, struct sift_error *err)
{
	struct sift_writer out = { 0 };
	int rc = sift_parquet_file_end(&sink->file, &out)
	                 ? sift_output_append(sink->parquet->folder, &sink->member, out.at, out.len, err)
	                 : sift_no_memory(err);

	sift_writer_free(&out);
	sift_parquet_file_free(&sink->file);
	return rc;
}

int sift_parquet_finish(struct sift_parquet *parquet, struct sift_error *err)
{
	sift_vec_each(sink, &parquet->sinks)
		if ((*sink)->batch.rows && hand_over(*sink, err) < 0)
			return -1;
	for (size_t i = 0; i < QUEUE_SIZE; i++)
		if (collect(parquet, &parquet->queue[parquet->queued++ % QUEUE_SIZE], err) < 0)
			return -1;
	sift_workers_stop(&parquet->worker);
	sift_vec_each(sink, &parquet->sinks)
		if (end_file(*sink, err) < 0)
			return -1;
	return 0;
}

int sift_parquet_include(struct sift_parquet *parquet, struct sift_error *err)
{
	sift_vec_each(sink, &parquet->sinks)
		if (sift_output_include(parquet->folder, &(*sink)->member, err) < 0)
			return -1;
	return 0;
}

void sift_parquet_free(struct sift_parquet *parquet)
{
	if (!parquet)
		return;
	sift_workers_stop(&parquet->worker);
	for (size_t i = 0; i < QUEUE_SIZE; i++) {
		sift_parquet_batch_free(&parquet->queue[i].batch);
		sift_writer_free(&parquet->queue[i].out);
	}
	sift_vec_each(sink, &parquet->sinks) {
		sift_output_member_close(&(*sink)->member);
		sift_parquet_batch_free(&(*sink)->batch);
		sift_parquet_file_free(&(*sink)->file);
	}
	sift_vec_free(&parquet->sinks);
	sift_parquet_encoder_free(&parquet->encoder);
	sift_arena_free(&parquet->arena);
	sift_free(parquet);
}
