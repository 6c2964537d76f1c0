#include "reader/order/relay.h"

#define BATCH_TICKETS 4096
/* Pages are released as the merger passes them, so it must not get far ahead. */
#define BATCH_BYTES (512 * SIFT_KIB)
/* Below this, starting a thread takes longer than it saves. */
#define LEAST_BYTES (4 * SIFT_MIB)

struct sift_relay_batch {
	struct sift_ticket tickets[BATCH_TICKETS + 2 * SIFT_RELAY_LOOK_AHEAD];
	size_t count;
	int rc; /* the merger's last answer */
	uint64_t scanned, delivered;
};

static SIFT_HOT_LOOP void fill(struct sift_relay *relay, struct sift_relay_batch *batch)
{
	struct sift_merger *merger = relay->merger;
	uint64_t enough = merger->delivered + BATCH_BYTES;
	size_t count = 0;
	int rc = 1;

	while (count < BATCH_TICKETS && merger->delivered < enough &&
	       (rc = sift_merger_next(merger, &batch->tickets[count], &relay->err)) > 0)
		count++;
	batch->count = count;
	batch->rc = rc;
	batch->scanned = merger->scanner->done;
	batch->delivered = merger->delivered;
}

static void *work(void *context)
{
	struct sift_relay *relay = context;
	struct sift_input *input = relay->merger->scanner->input;

	for (bool more = true; more;) {
		struct sift_relay_batch *batch = &relay->batches[relay->filled % SIFT_RELAY_BATCHES];

		input->batches_begun = relay->filled + 1;
		fill(relay, batch);
		pthread_mutex_lock(&relay->lock);
		relay->filled++;
		pthread_cond_signal(&relay->changed);
		while (relay->filled - relay->used == SIFT_RELAY_BATCHES && !relay->stopping)
			pthread_cond_wait(&relay->changed, &relay->lock);
		input->batches_used = relay->used;
		more = batch->rc > 0 && !relay->stopping;
		pthread_mutex_unlock(&relay->lock);
	}
	return NULL;
}

static bool suits(const struct sift_merger *merger)
{
	return (merger->scanned_all || merger->scanner->hasty) && !merger->header->health->compressed &&
	       merger->scanner->total >= LEAST_BYTES;
}

int sift_relay_start(struct sift_relay *relay, struct sift_merger *merger, struct sift_error *err)
{
	if (!suits(merger))
		return 0;
	*relay = (struct sift_relay){
		.batches = sift_zalloc(SIFT_RELAY_BATCHES, sizeof *relay->batches),
		.merger = merger,
		.watcher = merger->watcher,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	if (!relay->batches)
		return sift_no_memory(err);
	merger->watcher.progress = NULL;
	merger->is_relayed = true;
	if (pthread_create(&relay->thread, NULL, work, relay) == 0)
		return 0;
	merger->watcher = relay->watcher;
	sift_free(relay->batches);
	relay->batches = NULL;
	return 0;
}

SIFT_APART int sift_relay_refill(struct sift_relay *relay, struct sift_error *err)
{
	while (relay->next == relay->end) {
		const struct sift_relay_batch *batch = &relay->batches[relay->used % SIFT_RELAY_BATCHES];

		if (relay->next && batch->rc <= 0) {
			if (batch->rc < 0)
				*err = relay->err;
			return batch->rc;
		}
		pthread_mutex_lock(&relay->lock);
		relay->used += !!relay->next;
		/* Waking a CPU is dear, above all a virtual one, so do it once for several batches. */
		if (relay->filled - relay->used <= SIFT_RELAY_BATCHES / 2)
			pthread_cond_signal(&relay->changed);
		while (relay->used == relay->filled)
			pthread_cond_wait(&relay->changed, &relay->lock);
		pthread_mutex_unlock(&relay->lock);
		batch = &relay->batches[relay->used % SIFT_RELAY_BATCHES];
		relay->next = batch->tickets;
		relay->end = batch->tickets + batch->count;
		sift_scanner_report(relay->merger->scanner, &relay->watcher, batch->scanned,
		                    batch->delivered);
	}
	return 1;
}

void sift_relay_stop(struct sift_relay *relay)
{
	if (!relay->batches)
		return;
	pthread_mutex_lock(&relay->lock);
	relay->stopping = true;
	pthread_cond_signal(&relay->changed);
	pthread_mutex_unlock(&relay->lock);
	pthread_join(relay->thread, NULL);
	sift_free(relay->batches);
	*relay = (struct sift_relay){ 0 };
}
