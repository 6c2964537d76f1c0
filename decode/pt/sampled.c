#include "decode/pt/sampled.h"

static bool restart(struct sift_pt_sampled *sampled, struct sift_pt_shared *shared,
                    const struct sift_pt_item *model, struct sift_pt_chunk piece)
{
	struct sift_pt_queue *queue = &sampled->queue;

	sift_pt_queue_free(queue, shared);
	*queue = (struct sift_pt_queue){ .number = model->queue,
		                         .cpu = model->cpu,
		                         .task = model->task,
		                         .ratio = sampled->current->ratio,
		                         .alone = true };
	return sift_vec_push(&queue->chunker.pieces, piece);
}

static int next_item(struct sift_pt_queue *queue, struct sift_pt_shared *shared, struct sift_pt_item *item)
{
	int rc = 0;

	while (!rc && !queue->ended)
		rc = sift_pt_queue_step(queue, shared, SIFT_PT_TIMELESS, item);
	return rc;
}

/* Counts what the first @len bytes of @piece hold. */
static bool count_repeats(struct sift_pt_sampled *sampled, struct sift_pt_shared *shared,
                          const struct sift_pt_item *model, struct sift_pt_chunk piece, size_t len)
{
	struct sift_pt_item item;
	int rc;

	sampled->repeats = sampled->rest.count = 0;
	piece.bytes.len = len;
	if (!restart(sampled, shared, model, piece))
		return false;
	while ((rc = next_item(&sampled->queue, shared, &item)) > 0)
		sampled->repeats += sift_max(item.count, 1);
	return !rc;
}

bool sift_pt_sampled_begin(struct sift_pt_sampled *sampled, struct sift_pt_shared *shared,
                           const struct sift_pt_item *model, uint64_t owner, const struct sift_event *sample)
{
	struct sift_pt_chunk piece = { .bytes = sample->sample.aux,
		                       .reference = sift_pt_tsc_near(&shared->config, sample->time) };
	struct sift_pt_previous *previous =
		sift_keyed_get(&sampled->previous, &owner, sizeof owner, sizeof *previous);
	size_t overlap;

	if (!previous)
		return false;
	if (sampled->current)
		sampled->current->ratio = sampled->queue.ratio;
	sampled->current = previous;
	overlap = sift_pt_overlap((struct sift_bytes){ previous->trace.at, previous->trace.len }, piece.bytes)
	                  .len;
	previous->trace.len = 0;
	return sift_vec_append(&previous->trace, piece.bytes.at, piece.bytes.len) &&
	       count_repeats(sampled, shared, model, piece, overlap) &&
	       restart(sampled, shared, model, piece);
}

static void split(struct sift_pt_item *batch, size_t count, struct sift_pt_item *rest)
{
	*rest = *batch;
	rest->count -= count;
	batch->count = count;
	batch->instructions = 0;
	for (size_t i = 0; i < count; i++)
		batch->instructions += batch->branches[i].instructions;
	rest->branches += count;
	rest->instructions -= batch->instructions;
}

int sift_pt_sampled_next(struct sift_pt_sampled *sampled, struct sift_pt_shared *shared,
                         struct sift_pt_item *item)
{
	int rc;

	if (sampled->rest.count) {
		*item = sampled->rest;
		sampled->rest.count = 0;
		return 1;
	}
	rc = next_item(&sampled->queue, shared, item);
	if (rc <= 0 || !sampled->repeats)
		return rc;
	if (item->count > sampled->repeats)
		split(item, sampled->repeats, &sampled->rest);
	sampled->repeats -= sift_max(item->count, 1);
	item->repeated = true;
	return 1;
}

void sift_pt_sampled_free(struct sift_pt_sampled *sampled, struct sift_pt_shared *shared)
{
	sift_pt_queue_free(&sampled->queue, shared);
	sift_keyed_each(previous, struct sift_pt_previous, &sampled->previous)
		sift_vec_free(&previous->trace);
	sift_keyed_free(&sampled->previous);
}
