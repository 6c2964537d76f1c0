#include "reader/input/unzstd.h"

#include "reader/base/workers.h"

#define LEAST_AHEAD (256 * SIFT_KIB)
#define BATCHES 6
#define BATCH_STEPS 256

struct batch {
	struct sift_job job;
	struct sift_unzstd_ahead *ahead;
	struct sift_unzstd_step steps[BATCH_STEPS];
	size_t count; /* 0 at the end */
	uint8_t bytes[3 * SIFT_UNZSTD_STEP];
};

struct sift_unzstd_ahead {
	struct sift_workers worker;
	size_t turn, next_step, offset; /* how far the batches have been used */

	/* The worker's. */
	struct sift_unzstd unzstd;
	struct sift_bytes rest;
	bool swap, has_more;

	struct batch batches[BATCHES];
};

size_t sift_unzstd_feed(struct sift_unzstd *unzstd, const struct sift_frame *record, bool swap)
{
	struct sift_cursor body = sift_frame_body(record, swap);
	uint64_t size = record->type == SIFT_RECORD_COMPRESSED2 ? sift_take_u64(&body) : body.left;

	unzstd->in = (ZSTD_inBuffer){ .src = body.at, .size = sift_min(size, body.left) };
	return unzstd->in.size;
}

static struct sift_unzstd_step take_step(struct sift_unzstd *unzstd, void *room)
{
	ZSTD_outBuffer out = { .dst = room, .size = SIFT_UNZSTD_STEP };
	size_t rc = ZSTD_decompressStream(unzstd->zstd, &out, &unzstd->in);

	return (struct sift_unzstd_step){ out.pos, unzstd->in.pos < unzstd->in.size || out.pos == out.size,
		                          ZSTD_isError(rc) ? ZSTD_getErrorName(rc) : NULL };
}

static bool find_input(struct sift_unzstd_ahead *ahead)
{
	struct sift_frame frame;

	while (!ahead->has_more && sift_frame_read(ahead->rest, ahead->swap, &frame) == SIFT_FRAME_WHOLE) {
		ahead->has_more = sift_frame_is_compressed(&frame) &&
		                  sift_unzstd_feed(&ahead->unzstd, &frame, ahead->swap);
		ahead->rest.at += sift_frame_length(&frame);
		ahead->rest.len -= sift_frame_length(&frame);
	}
	return ahead->has_more;
}

static void fill(struct sift_job *job, unsigned thread SIFT_UNUSED)
{
	struct batch *batch = sift_container(job, struct batch, job);
	struct sift_unzstd_ahead *ahead = batch->ahead;

	batch->count = 0;
	for (size_t len = 0; batch->count < BATCH_STEPS && len + SIFT_UNZSTD_STEP <= sizeof batch->bytes &&
	                     find_input(ahead);) {
		struct sift_unzstd_step step = take_step(&ahead->unzstd, batch->bytes + len);

		batch->steps[batch->count++] = step;
		len += step.len;
		ahead->has_more = step.has_more && !step.damage;
		ahead->rest.len = step.damage ? 0 : ahead->rest.len;
	}
}

static struct sift_unzstd_step collect_step(struct sift_unzstd_ahead *ahead, uint8_t *room)
{
	struct batch *batch = &ahead->batches[ahead->turn % BATCHES];
	struct sift_unzstd_step step;

	if (!ahead->next_step)
		sift_workers_wait(&ahead->worker, &batch->job);
	if (!batch->count)
		return (struct sift_unzstd_step){ .damage = "the file changed while it was read" };
	step = batch->steps[ahead->next_step++];
	memcpy(room, batch->bytes + ahead->offset, step.len);
	ahead->offset += step.len;
	if (ahead->next_step == batch->count) {
		sift_workers_post(&ahead->worker, &batch->job);
		ahead->turn++;
		ahead->next_step = ahead->offset = 0;
	}
	return step;
}

bool sift_unzstd_step(struct sift_unzstd *unzstd, uint8_t *room, struct sift_unzstd_step *step)
{
	if (!unzstd->ahead && !unzstd->zstd && !(unzstd->zstd = ZSTD_createDStream()))
		return false;
	*step = unzstd->ahead ? collect_step(unzstd->ahead, room) : take_step(unzstd, room);
	return true;
}

bool sift_unzstd_run_ahead(struct sift_unzstd *unzstd, struct sift_bytes records, bool swap)
{
	struct sift_unzstd_ahead *ahead;

	if (records.len < LEAST_AHEAD)
		return true;
	if (!(ahead = unzstd->ahead = sift_zalloc(1, sizeof *ahead)) ||
	    !(ahead->unzstd.zstd = ZSTD_createDStream()))
		return false;
	ahead->rest = records;
	ahead->swap = swap;
	if (!sift_workers_start(&ahead->worker, 1, BATCHES / 3)) {
		sift_unzstd_free(unzstd);
		return true;
	}
	for (struct batch *batch = ahead->batches; batch < ahead->batches + BATCHES; batch++) {
		batch->ahead = ahead;
		batch->job.run = fill;
		sift_workers_post(&ahead->worker, &batch->job);
	}
	return true;
}

void sift_unzstd_free(struct sift_unzstd *unzstd)
{
	if (unzstd->ahead) {
		sift_workers_stop(&unzstd->ahead->worker);
		sift_unzstd_free(&unzstd->ahead->unzstd);
		sift_free(unzstd->ahead);
	}
	ZSTD_freeDStream(unzstd->zstd);
	*unzstd = (struct sift_unzstd){ 0 };
}
