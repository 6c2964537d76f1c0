/* Has a second thread make the text of lines with stacks, which takes as long as looking up their frames. */
#include "export/script/line.h"
#include "reader/base/workers.h"

#define BATCHES 8
#define BATCH_FRAMES 2048
#define BATCH_LINES 1024

struct queued_line {
	const struct sift_line *line;
	struct sift_lead lead;
	uint64_t period;
	size_t frames_end; /* among the batch's */
};

struct batch {
	struct sift_job job;
	struct sift_script *script;
	struct queued_line lines[BATCH_LINES];
	size_t count;
	sift_shown_frames frames;
	bool has_failed; /* the writer has, in it or before it */
};

struct sift_line_queue {
	struct sift_workers worker;
	struct batch batches[BATCHES];
	size_t posted;
};

static void put_batch(struct sift_job *job, unsigned thread SIFT_UNUSED)
{
	struct batch *batch = sift_container(job, struct batch, job);
	struct sift_script *script = batch->script;
	struct sift_hit hit = { 0 };
	size_t first = 0;

	for (const struct queued_line *queued = batch->lines; queued < batch->lines + batch->count;
	     queued++) {
		hit.period = queued->period;
		sift_put_lead(script, queued->line, &queued->lead);
		for (sift_part_fn *const *part = queued->line->parts; *part != sift_part_ip; part++)
			(*part)(script, queued->line, &hit, NULL);
		sift_script_put_stack(&script->page, queued->line->fields, batch->frames.at + first,
		                      queued->frames_end - first);
		sift_put_char(script->page.out, '\n');
		first = queued->frames_end;
	}
	batch->count = batch->frames.len = 0;
	batch->has_failed = script->page.out->error;
}

static struct batch *being_filled(struct sift_line_queue *queue)
{
	return &queue->batches[queue->posted % BATCHES];
}

/* A recording that fills no batch needs no thread. */
static int post(struct sift_script *script, struct sift_error *err)
{
	struct sift_line_queue *queue = script->queue;

	if (!queue->posted && !sift_workers_start(&queue->worker, 1, 2))
		return sift_script_flush(script, err);
	being_filled(queue)->script = script;
	being_filled(queue)->job.run = put_batch;
	sift_workers_post(&queue->worker, &being_filled(queue)->job);
	queue->posted++;
	sift_workers_wait(&queue->worker, &being_filled(queue)->job);
	return being_filled(queue)->has_failed ? sift_script_flush(script, err) : 0;
}

int sift_script_queue(struct sift_script *script, const struct sift_line *line, const struct sift_lead *lead,
                      const struct sift_hit *hit, struct sift_error *err)
{
	struct batch *batch;

	if (!script->queue && !(script->queue = sift_zalloc(1, sizeof *script->queue)))
		return sift_no_memory(err);
	batch = being_filled(script->queue);
	if (sift_script_read_stack(script, line, hit, &batch->frames, err) < 0)
		return -1;
	batch->lines[batch->count++] = (struct queued_line){ line, *lead, hit->period, batch->frames.len };
	return batch->count == BATCH_LINES || batch->frames.len >= BATCH_FRAMES ? post(script, err) : 0;
}

int sift_script_flush(struct sift_script *script, struct sift_error *err)
{
	struct sift_line_queue *queue = script->queue;

	script->may_queue = false;
	if (!queue)
		return 0;
	for (size_t i = 0; queue->posted && i < BATCHES; i++)
		sift_workers_wait(&queue->worker, &queue->batches[i].job);
	sift_workers_stop(&queue->worker);
	being_filled(queue)->script = script;
	put_batch(&being_filled(queue)->job, 0);
	for (size_t i = 0; i < BATCHES; i++)
		sift_vec_free(&queue->batches[i].frames);
	sift_free(queue);
	script->queue = NULL;
	return sift_writer_check(script->page.out, err);
}
