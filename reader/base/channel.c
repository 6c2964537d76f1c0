#include "reader/base/channel.h"

#include "reader/base/vec.h"

#define BATCHES 8
#define BATCH_WORDS (128 * SIFT_KIB / sizeof(uint64_t))

struct batch {
	struct sift_job job;
	struct sift_channel_ring *ring;
	SIFT_VEC(uint64_t) words;
	bool has_failed; /* an item of it has, or one before it */
};

struct sift_channel_ring {
	struct batch batches[BATCHES];
	size_t posted;

	/* The worker's, while there is one. */
	struct sift_channel channel;
	int rc;
	struct sift_error err;
};

static void take_batch(struct sift_job *job, unsigned thread SIFT_UNUSED)
{
	struct batch *batch = sift_container(job, struct batch, job);
	struct sift_channel_ring *ring = batch->ring;
	const struct sift_channel channel = ring->channel;
	const uint64_t *words = batch->words.at;
	int rc = ring->rc;

	for (size_t at = 0, len = batch->words.len; !rc && at < len; at += words[at]) {
		for (size_t ahead = 0; ahead < words[at] * sizeof *words; ahead += SIFT_CACHE_LINE)
			sift_prefetch((uintptr_t)&words[at] + 2 * SIFT_CHANNEL_PREFETCH + ahead);
		rc = channel.take(channel.context, &words[at + 1], &ring->err);
	}
	ring->rc = rc;
	batch->words.len = 0;
	batch->has_failed = rc;
}

static struct batch *being_filled(const struct sift_channel *channel)
{
	return &channel->ring->batches[channel->ring->posted % BATCHES];
}

static int check(const struct batch *batch, struct sift_error *err)
{
	if (!batch->has_failed)
		return 0;
	*err = batch->ring->err;
	return -1;
}

/* A recording that fills no batch needs no thread. */
static int post(struct sift_channel *channel, struct sift_error *err)
{
	struct sift_channel_ring *ring = channel->ring;

	if (!sift_workers_start_one(channel->worker))
		return sift_channel_finish(channel, err);
	being_filled(channel)->words.len = channel->next - being_filled(channel)->words.at;
	sift_workers_post(channel->worker, &being_filled(channel)->job);
	ring->posted++;
	channel->next = channel->end = NULL;
	sift_workers_wait(channel->worker, &being_filled(channel)->job);
	return check(being_filled(channel), err);
}

SIFT_APART int sift_channel_turn(struct sift_channel *channel, size_t words, struct sift_error *err)
{
	struct batch *batch;

	if (channel->worker && channel->next && post(channel, err) < 0)
		return -1;
	if (!channel->ring) {
		if (!(channel->ring = sift_zalloc(1, sizeof *channel->ring)))
			return sift_no_memory(err);
		channel->ring->channel = *channel;
		for (size_t i = 0; i < BATCHES; i++)
			channel->ring->batches[i] =
				(struct batch){ .job.run = take_batch, .ring = channel->ring };
	}
	batch = being_filled(channel);
	if (!sift_vec_reserve(&batch->words, sift_max(words, channel->worker ? BATCH_WORDS : 0)))
		return sift_no_memory(err);
	channel->next = batch->words.at;
	channel->end = batch->words.at + batch->words.cap;
	return 0;
}

static void wait_for_posted(const struct sift_channel *channel)
{
	struct sift_channel_ring *ring = channel->ring;

	if (ring->posted)
		sift_workers_wait(channel->worker, &ring->batches[(ring->posted - 1) % BATCHES].job);
}

int sift_channel_finish(struct sift_channel *channel, struct sift_error *err)
{
	struct sift_channel_ring *ring = channel->ring;
	int rc = 0;

	if (ring) {
		struct batch *last = being_filled(channel);

		wait_for_posted(channel);
		last->words.len = channel->next ? channel->next - last->words.at : 0;
		take_batch(&last->job, 0);
		rc = check(last, err);
	}
	sift_channel_free(channel);
	return rc;
}

void sift_channel_free(struct sift_channel *channel)
{
	if (channel->ring) {
		wait_for_posted(channel);
		for (size_t i = 0; i < BATCHES; i++)
			sift_vec_free(&channel->ring->batches[i].words);
		sift_free(channel->ring);
	}
	*channel = (struct sift_channel){ channel->take, .context = channel->context };
}
