/*
 * Threads that decode chunks ahead of their time. A job is a bet that the chunk ran with the code that its
 * queue has now. Whoever takes the output checks that, and decodes the chunk itself if the bet is lost.
 */
#pragma once

#include <pthread.h>

#include "decode/pt/flow.h"

struct sift_pt_job {
	struct sift_pt_chunk chunk;
	sift_pt_copy joint;
	struct sift_pt_code code; /* without a cache or an atlas */
	struct sift_pt_output out;
	bool was_posted;
	bool decoded; /* the output is that of the whole chunk */

	enum {
		SIFT_PT_JOB_IDLE,
		SIFT_PT_JOB_POSTED,
		SIFT_PT_JOB_TAKEN,
	} state;
	struct sift_pt_job *next_posted;
	struct sift_pt_job *next; /* for its owner */
};

/* Set the first two members, and leave the rest zero. */
struct sift_pt_crew {
	const struct sift_pt_config *config;
	const struct sift_pt_options *options;

	SIFT_VEC(pthread_t) threads;
	pthread_mutex_t lock;
	pthread_cond_t posted, finished;
	struct sift_pt_job *first;
	bool stopping;
};

/* Starts up to @count threads, as the system allows. False when out of memory. */
bool sift_pt_crew_start(struct sift_pt_crew *crew, unsigned count);
void sift_pt_crew_post(struct sift_pt_crew *crew, struct sift_pt_job *job);
/* Takes back a job, begun or not. While it is being done, the caller does others with @cache. */
void sift_pt_crew_claim(struct sift_pt_crew *crew, struct sift_pt_job *job, struct sift_pt_cache *cache);
/* After this, no thread touches a job. */
void sift_pt_crew_stop(struct sift_pt_crew *crew);
