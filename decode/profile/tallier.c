#include "decode/profile/tallier.h"

#include "reader/base/workers.h"

#define BATCHES 4
#define BATCH_SAMPLES 1024

struct queued_sample {
	struct sift_setting setting;
	struct sift_hit_tally tally;
	size_t depth;
};

struct batch {
	struct sift_job job;
	struct sift_paths *paths;
	struct sift_tallies *tallies;
	SIFT_VEC(struct queued_sample) samples;
	SIFT_VEC(uint32_t) stacks;
	bool has_failed;
};

struct sift_tally_queue {
	struct sift_workers worker;
	struct batch batches[BATCHES];
	size_t posted;
};

static bool add_now(struct sift_paths *paths, struct sift_tallies *tallies, struct queued_sample *sample,
                    const uint32_t *stack)
{
	const struct sift_path *path =
		sample->depth ? sift_paths_add_sites(paths, stack, sample->depth) : NULL;

	if (sample->depth && !path)
		return false;
	sample->tally.path = path ? path->id : 0;
	return sift_tallies_add(tallies, &sample->setting, sample->tally);
}

static void add_batch(struct sift_job *job, unsigned thread SIFT_UNUSED)
{
	struct batch *batch = sift_container(job, struct batch, job);
	const uint32_t *stack = batch->stacks.at;
	bool ok = !batch->has_failed;

	sift_vec_each(sample, &batch->samples) {
		ok = ok && add_now(batch->paths, batch->tallies, sample, stack);
		stack += sample->depth;
	}
	batch->has_failed = !ok;
	batch->samples.len = batch->stacks.len = 0;
}

static struct batch *being_filled(const struct sift_tallier *tallier)
{
	return &tallier->queue->batches[tallier->queue->posted % BATCHES];
}

/* A recording that fills no batch needs no thread. */
static bool post(struct sift_tallier *tallier)
{
	struct sift_tally_queue *queue = tallier->queue;

	if (!queue->posted && !sift_workers_start(&queue->worker, 1, BATCHES / 2))
		return sift_tallier_finish(tallier);
	sift_workers_post(&queue->worker, &being_filled(tallier)->job);
	queue->posted++;
	sift_workers_wait(&queue->worker, &being_filled(tallier)->job);
	return !being_filled(tallier)->has_failed;
}

static bool enqueue(struct sift_tallier *tallier, const struct queued_sample *sample)
{
	struct batch *batch;

	if (!tallier->queue) {
		if (!(tallier->queue = sift_zalloc(1, sizeof *tallier->queue)))
			return false;
		for (size_t i = 0; i < BATCHES; i++)
			tallier->queue->batches[i] = (struct batch){ .job.run = add_batch,
				                                     .paths = tallier->paths,
				                                     .tallies = tallier->tallies };
	}
	batch = being_filled(tallier);
	if (!sift_vec_reserve(&batch->stacks, batch->stacks.len + sample->depth + 1) ||
	    !sift_vec_push(&batch->samples, *sample))
		return false;
	for (size_t i = 0; i < sample->depth; i++)
		batch->stacks.at[batch->stacks.len++] = tallier->stack.at[i];
	return batch->samples.len < BATCH_SAMPLES || post(tallier);
}

bool sift_tallier_add(struct sift_tallier *tallier, const struct sift_setting *setting,
                      struct sift_hit_tally tally)
{
	struct queued_sample sample = { *setting, tally, tallier->stack.len };

	tallier->stack.len = 0;
	return tallier->may_queue ? enqueue(tallier, &sample)
	                          : add_now(tallier->paths, tallier->tallies, &sample, tallier->stack.at);
}

static void free_queue(struct sift_tallier *tallier)
{
	struct sift_tally_queue *queue = tallier->queue;

	if (!queue)
		return;
	sift_workers_stop(&queue->worker);
	for (size_t i = 0; i < BATCHES; i++) {
		sift_vec_free(&queue->batches[i].samples);
		sift_vec_free(&queue->batches[i].stacks);
	}
	sift_free(queue);
	tallier->queue = NULL;
}

bool sift_tallier_finish(struct sift_tallier *tallier)
{
	struct sift_tally_queue *queue = tallier->queue;
	bool ok = true;

	tallier->may_queue = false;
	if (!queue)
		return true;
	for (size_t i = 0; queue->posted && i < BATCHES; i++) {
		sift_workers_wait(&queue->worker, &queue->batches[i].job);
		ok &= !queue->batches[i].has_failed;
	}
	add_batch(&being_filled(tallier)->job, 0);
	ok &= !being_filled(tallier)->has_failed;
	free_queue(tallier);
	return ok;
}

void sift_tallier_free(struct sift_tallier *tallier)
{
	free_queue(tallier);
	sift_vec_free(&tallier->stack);
}
