/*
 * The items of one CPU's or thread's trace, in order, whichever thread or engine decoded them. Workers decode
 * chunks speculatively, with the code that the queue has now. The queue checks that this was the code that
 * ran, and otherwise decodes the chunk itself.
 */
#pragma once

#include "decode/pt/flow.h"
#include "decode/pt/reference.h"
#include "reader/base/workers.h"

/* A chunk, and what has been decoded of it. */
struct sift_pt_job {
	struct sift_job work;
	struct sift_pt_shared *shared;
	struct sift_pt_chunk chunk;
	sift_pt_copy joined;
	struct sift_pt_code code; /* without a cache or a code map */
	struct sift_pt_output out;
	bool was_posted;
	bool decoded; /* the output is that of the whole chunk */
	struct sift_pt_job *next;
};

/* What the queues of a recording share. */
struct sift_pt_shared {
	struct sift_recording *recording;
	struct sift_pt_config config;
	struct sift_pt_options options;
	struct sift_pt_code_map code_map;
	struct sift_workers workers;
	struct sift_pt_cache caches[1 + SIFT_MAX_WORKERS]; /* by thread */
	uint64_t switch_ip;                                /* as in struct sift_pt_code */
	bool has_guests;                                   /* as in struct sift_pt_totals */

	struct sift_pt_job *spare_jobs;
	size_t posted;     /* jobs that have been with the workers, and are not spare yet */
	size_t unreleased; /* bytes of trace read since its pages were last released */
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_pt_queue {
	uint32_t number;
	int32_t cpu, tid;
	const struct sift_task *task; /* that is running */
	struct sift_pt_chunker chunker;
	bool alone; /* it is a sample's, whose bytes do not last and whose branches are always needed */

	const struct sift_task *next_task; /* whose switch the records have told, but not yet the trace */
	bool awaits_switch;                /* the other way round */
	int32_t visitor; /* if switches cannot be followed: the one tid that has been on the CPU, or -1 for
	                    several */

	uint64_t time; /* no item that is still to come is older */
	bool ended;

	struct sift_pt_job *job, *ahead; /* the current one, and a list of those that are posted */
	size_t ahead_count;
	unsigned misses;  /* wrong speculations in a row */
	unsigned backoff; /* chunks to let pass before the next speculation */
	size_t next_item;
	bool live; /* the job's output is being made by one of these two, as it is needed */
	struct sift_pt_flow flow;
	struct sift_pt_reference *reference;

	/* What the chunks before leave over. */
	uint64_t instructions, ticks, cycles, ratio;
	bool flowed;
};

/* The code of @task as of the code map's time. False when out of memory. */
bool sift_pt_shared_code(struct sift_pt_shared *shared, const struct sift_task *task,
                         struct sift_pt_code *code);

/* The part of sift_pt_queue_step() for a queue whose time is up to date. */
int sift_pt_queue_take(struct sift_pt_queue *queue, struct sift_pt_shared *shared, uint64_t until,
                       struct sift_pt_item *item);

/*
 * Moves on, given that no record is still to come before @until, which must be after the queue's time.
 * Returns 1 and an item of that time; 0 if it has only changed that time, decoded more or ended; or -1 for no
 * memory.
 */
static inline int sift_pt_queue_step(struct sift_pt_queue *queue, struct sift_pt_shared *shared,
                                     uint64_t until, struct sift_pt_item *item)
{
	if (queue->job) {
		const struct sift_pt_output *out = &queue->job->out;
		uint64_t time =
			queue->next_item < out->items.len ? out->items.at[queue->next_item].time : out->time;

		if (time > queue->time) {
			queue->time = time;
			return 0;
		}
	}
	return sift_pt_queue_take(queue, shared, until, item);
}

/* Hands its jobs back to @shared. None may be with the workers. */
void sift_pt_queue_free(struct sift_pt_queue *queue, struct sift_pt_shared *shared);
void sift_pt_shared_free(struct sift_pt_shared *shared);
