#include "reader/order/readahead.h"

#define BATCHES 8
#define BATCH_RECORDS 4096
/* Pages are released as the merger passes them, so it must not get far ahead. */
#define BATCH_BYTES (512 * SIFT_KIB)
/* Below this, starting a thread takes longer than it saves. */
#define LEAST_BYTES (4 * SIFT_MIB)

struct sift_readahead_batch {
	struct sift_job job;
	struct sift_readahead *readahead;
	struct sift_record_ref refs[BATCH_RECORDS + 2 * SIFT_READAHEAD_PREFETCH];
	size_t count;
	int rc; /* the merger's last answer */
	uint64_t scanned, delivered;
};

static void fill(struct sift_job *job, unsigned thread SIFT_UNUSED)
{
	struct sift_readahead_batch *batch = sift_container(job, struct sift_readahead_batch, job);
	struct sift_readahead *readahead = batch->readahead;
	struct sift_merger *merger = readahead->merger;
	struct sift_input *input = merger->scanner->input;
	uint64_t enough = merger->delivered + BATCH_BYTES;
	size_t count = 0;
	int rc = 1;

	if (readahead->rc <= 0)
		return;
	input->batches_begun++;
	input->batches_used = readahead->used;
	while (count < BATCH_RECORDS && merger->delivered < enough &&
	       (rc = sift_merger_next(merger, &batch->refs[count], BATCH_RECORDS - count, &readahead->err)) >
	               0)
		count += rc;
	batch->count = count;
	batch->rc = readahead->rc = rc;
	batch->scanned = merger->scanner->done;
	batch->delivered = merger->delivered;
}

static bool suits(const struct sift_merger *merger)
{
	return (merger->scanned_all || merger->scanner->single_pass) && !merger->header->health->compressed &&
	       merger->scanner->total >= LEAST_BYTES;
}

int sift_readahead_start(struct sift_readahead *readahead, struct sift_merger *merger,
                         struct sift_workers *worker, struct sift_error *err)
{
	if (!suits(merger) || !sift_workers_start_one(worker))
		return 0;
	*readahead = (struct sift_readahead){
		.batches = sift_zalloc(BATCHES, sizeof *readahead->batches),
		.merger = merger,
		.watcher = merger->watcher,
		.worker = worker,
		.rc = 1,
	};
	if (!readahead->batches)
		return sift_no_memory(err);
	merger->watcher.progress = NULL;
	merger->runs_ahead = true;
	for (size_t i = 0; i < BATCHES; i++) {
		readahead->batches[i].job.run = fill;
		readahead->batches[i].readahead = readahead;
		sift_workers_post(readahead->worker, &readahead->batches[i].job);
	}
	return 0;
}

int sift_readahead_next(struct sift_readahead *readahead, const struct sift_record_ref **refs,
                        struct sift_error *err)
{
	struct sift_readahead_batch *batch = readahead->in_use;

	do {
		if (batch) {
			if (batch->rc < 0)
				*err = readahead->err;
			if (batch->rc <= 0)
				return batch->rc;
			sift_workers_post(readahead->worker, &batch->job);
			readahead->used++;
		}
		batch = readahead->in_use = &readahead->batches[readahead->used % BATCHES];
		sift_workers_wait(readahead->worker, &batch->job);
		sift_scanner_report(readahead->merger->scanner, &readahead->watcher, batch->scanned,
		                    batch->delivered);
	} while (!batch->count);
	*refs = batch->refs;
	return batch->count;
}

void sift_readahead_stop(struct sift_readahead *readahead)
{
	for (size_t i = 0; readahead->batches && i < BATCHES; i++)
		sift_workers_wait(readahead->worker, &readahead->batches[i].job);
	sift_free(readahead->batches);
	*readahead = (struct sift_readahead){ 0 };
}
