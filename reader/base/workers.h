/*
 * A pool of worker threads, which start jobs in the order that they were posted. So a pool of one thread is a
 * pipeline stage. Only the thread that owns the pool may call these functions. All zeros is a pool without
 * threads, to which nothing may be posted.
 */
#pragma once

#include <pthread.h>

#include "reader/base/util.h"

#define SIFT_MAX_WORKERS 15

/* Embed it in the job's data. Those belong to the pool from the post until a wait, a reclaim or the stop. */
struct sift_job {
	/* @thread is 0 for the pool's owner, and from 1 to `count` for its workers. */
	void (*run)(struct sift_job *job, unsigned thread);
	enum {
		SIFT_JOB_IDLE,
		SIFT_JOB_QUEUED,
		SIFT_JOB_RUNNING,
	} state;
	struct sift_job *next;
};

struct sift_workers {
	unsigned count; /* of threads */

	pthread_t threads[SIFT_MAX_WORKERS];
	pthread_mutex_t lock; /* guards what follows, and each job's `state` and `next` */
	pthread_cond_t posted, finished;
	struct sift_job *first, **end;
	const struct sift_job *awaited;
	unsigned queued, wake_at, started;
	bool stopping;
};

/*
 * Starts up to @count threads. Returns false if the system allows none; the caller then does the work itself.
 * Waking a CPU is costly, above all a virtual one, so an idle worker sleeps until @wake_at jobs are queued,
 * or until the owner waits for one.
 */
bool sift_workers_start(struct sift_workers *workers, unsigned count, unsigned wake_at);

/* For a pool that several stages may share: starts its one thread, unless that runs. */
static inline bool sift_workers_start_one(struct sift_workers *workers)
{
	return workers->count || sift_workers_start(workers, 1, 4);
}

void sift_workers_post(struct sift_workers *workers, struct sift_job *job);
/* Returns when @job has been run, or at once if it was never posted. */
void sift_workers_wait(struct sift_workers *workers, struct sift_job *job);
/* Cancels @job if it has not started. While a worker is running it, the caller runs other jobs. */
void sift_workers_reclaim(struct sift_workers *workers, struct sift_job *job);
/* Waits for the running jobs, drops the queued ones, and leaves the pool all zeros. */
void sift_workers_stop(struct sift_workers *workers);
