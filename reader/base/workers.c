#include "reader/base/workers.h"

#include <signal.h>

/* The static functions, apart from work(), are called with the lock held. */

static void dequeue(struct sift_workers *workers, struct sift_job *job)
{
	struct sift_job **link = &workers->first;

	while (*link != job)
		link = &(*link)->next;
	*link = job->next;
	if (!job->next)
		workers->end = link;
	workers->queued--;
}

static void run_first(struct sift_workers *workers, unsigned thread)
{
	struct sift_job *job = workers->first;

	dequeue(workers, job);
	job->state = SIFT_JOB_RUNNING;
	pthread_mutex_unlock(&workers->lock);
	job->run(job, thread);
	pthread_mutex_lock(&workers->lock);
	job->state = SIFT_JOB_IDLE;
	if (job == workers->awaited)
		pthread_cond_signal(&workers->finished);
}

static void sleep_until_done(struct sift_workers *workers, const struct sift_job *job)
{
	workers->awaited = job;
	while (job->state != SIFT_JOB_IDLE)
		pthread_cond_wait(&workers->finished, &workers->lock);
	workers->awaited = NULL;
}

static void *work(void *argument)
{
	struct sift_workers *workers = argument;
	unsigned thread;

	pthread_mutex_lock(&workers->lock);
	thread = ++workers->started;
	while (!workers->stopping) {
		if (workers->first)
			run_first(workers, thread);
		else
			pthread_cond_wait(&workers->posted, &workers->lock);
	}
	pthread_mutex_unlock(&workers->lock);
	return NULL;
}

bool sift_workers_start(struct sift_workers *workers, unsigned count, unsigned wake_at)
{
	sigset_t blocked, before;

	*workers = (struct sift_workers){ .lock = PTHREAD_MUTEX_INITIALIZER,
		                          .posted = PTHREAD_COND_INITIALIZER,
		                          .finished = PTHREAD_COND_INITIALIZER,
		                          .end = &workers->first,
		                          .wake_at = wake_at };
	/* Signals go to the owner, except a worker's own faults. SIGBUS says that a mapped file has shrunk.
	 */
	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	while (workers->count < sift_min(count, SIFT_MAX_WORKERS) &&
	       pthread_create(&workers->threads[workers->count], NULL, work, workers) == 0)
		workers->count++;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return workers->count > 0;
}

void sift_workers_post(struct sift_workers *workers, struct sift_job *job)
{
	bool wakes;

	pthread_mutex_lock(&workers->lock);
	job->state = SIFT_JOB_QUEUED;
	job->next = NULL;
	*workers->end = job;
	workers->end = &job->next;
	wakes = ++workers->queued >= workers->wake_at;
	pthread_mutex_unlock(&workers->lock);
	if (wakes)
		pthread_cond_signal(&workers->posted);
}

void sift_workers_wait(struct sift_workers *workers, struct sift_job *job)
{
	pthread_mutex_lock(&workers->lock);
	if (job->state == SIFT_JOB_QUEUED)
		pthread_cond_signal(&workers->posted);
	sleep_until_done(workers, job);
	pthread_mutex_unlock(&workers->lock);
}

void sift_workers_reclaim(struct sift_workers *workers, struct sift_job *job)
{
	pthread_mutex_lock(&workers->lock);
	if (job->state == SIFT_JOB_QUEUED) {
		dequeue(workers, job);
		job->state = SIFT_JOB_IDLE;
	}
	while (job->state == SIFT_JOB_RUNNING && workers->first)
		run_first(workers, 0);
	sleep_until_done(workers, job);
	pthread_mutex_unlock(&workers->lock);
}

void sift_workers_stop(struct sift_workers *workers)
{
	if (!workers->count)
		return;
	pthread_mutex_lock(&workers->lock);
	workers->stopping = true;
	pthread_mutex_unlock(&workers->lock);
	pthread_cond_broadcast(&workers->posted);
	for (unsigned i = 0; i < workers->count; i++)
		pthread_join(workers->threads[i], NULL);
	*workers = (struct sift_workers){ 0 };
}
