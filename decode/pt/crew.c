#include "decode/pt/crew.h"

#include <signal.h>

/* A chunk that has more is left to its owner, who needs no room for all of them at once. */
#define MOST_BRANCHES 200000

/* Call it with the lock held. A worker that runs out of memory leaves the job to its owner too. */
static void do_first_job(struct sift_pt_crew *crew, struct sift_pt_cache *cache)
{
	struct sift_pt_job *job = crew->first;
	struct sift_pt_code code = job->code;
	enum sift_pt_status status;
	struct sift_pt_flow flow;

	crew->first = job->next_posted;
	job->state = SIFT_PT_JOB_TAKEN;
	pthread_mutex_unlock(&crew->lock);
	sift_pt_flow_start(&flow, crew->config, crew->options, &job->chunk, &job->out);
	code.cache = cache;
	do
		status = sift_pt_flow_run(&flow, &code, SIFT_PT_TIMELESS, MOST_BRANCHES);
	while (status == SIFT_PT_SWITCHED);
	job->decoded = status == SIFT_PT_ENDED;
	pthread_mutex_lock(&crew->lock);
	job->state = SIFT_PT_JOB_IDLE;
	pthread_cond_signal(&crew->finished);
}

static void *work(void *argument)
{
	struct sift_pt_crew *crew = argument;
	struct sift_pt_cache cache = { 0 };

	pthread_mutex_lock(&crew->lock);
	while (!crew->stopping) {
		if (crew->first)
			do_first_job(crew, &cache);
		else
			pthread_cond_wait(&crew->posted, &crew->lock);
	}
	pthread_mutex_unlock(&crew->lock);
	sift_pt_cache_free(&cache);
	return NULL;
}

bool sift_pt_crew_start(struct sift_pt_crew *crew, unsigned count)
{
	sigset_t all, before;

	if (!sift_vec_reserve(&crew->threads, count))
		return false;
	crew->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	crew->posted = crew->finished = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
	/* Signals are for the main thread, apart from the one that says that a mapped file has shrunk. */
	sigfillset(&all);
	sigdelset(&all, SIGBUS);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	while (crew->threads.len < count &&
	       !pthread_create(&crew->threads.at[crew->threads.len], NULL, work, crew))
		crew->threads.len++;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return true;
}

/* The link that leads to @job, or to the end for NULL. */
static struct sift_pt_job **link_to(struct sift_pt_crew *crew, const struct sift_pt_job *job)
{
	struct sift_pt_job **link = &crew->first;

	while (*link != job)
		link = &(*link)->next_posted;
	return link;
}

void sift_pt_crew_post(struct sift_pt_crew *crew, struct sift_pt_job *job)
{
	pthread_mutex_lock(&crew->lock);
	job->state = SIFT_PT_JOB_POSTED;
	job->next_posted = NULL;
	*link_to(crew, NULL) = job;
	pthread_mutex_unlock(&crew->lock);
	pthread_cond_signal(&crew->posted);
}

void sift_pt_crew_claim(struct sift_pt_crew *crew, struct sift_pt_job *job, struct sift_pt_cache *cache)
{
	pthread_mutex_lock(&crew->lock);
	if (job->state == SIFT_PT_JOB_POSTED)
		*link_to(crew, job) = job->next_posted;
	while (job->state == SIFT_PT_JOB_TAKEN) {
		if (crew->first)
			do_first_job(crew, cache);
		else
			pthread_cond_wait(&crew->finished, &crew->lock);
	}
	job->state = SIFT_PT_JOB_IDLE;
	pthread_mutex_unlock(&crew->lock);
}

void sift_pt_crew_stop(struct sift_pt_crew *crew)
{
	if (crew->threads.len) {
		pthread_mutex_lock(&crew->lock);
		crew->stopping = true;
		pthread_mutex_unlock(&crew->lock);
		pthread_cond_broadcast(&crew->posted);
	}
	sift_vec_each(thread, &crew->threads)
		pthread_join(*thread, NULL);
	sift_vec_free(&crew->threads);
}
