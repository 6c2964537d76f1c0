/* All that the trace tells of one wait. */
#pragma once

#include "offcpu/contention.h"
#include "offcpu/critical_path.h"

/* All zeros is empty, and one can be told over another. */
struct sift_story {
	uint64_t rank; /* from 1 */
	const struct sift_wait *wait;
	bool is_whole; /* it covers the whole wait, and has a path; if not, it is of the delay alone */
	bool has_interrupts;
	sift_critical_path path;
	struct sift_contention contention; /* if the readying is known */
};

/* False when out of memory. */
static inline bool sift_story_tell(struct sift_story *story, const struct sift_history *history,
                                   const struct sift_wait *wait, bool is_whole)
{
	story->rank++;
	story->wait = wait;
	story->is_whole = is_whole;
	story->has_interrupts = history->has_interrupts;
	story->path.len = 0;
	sift_vec_free(&story->contention.holders);
	return (!is_whole || sift_critical_path_trace(&story->path, history, wait)) &&
	       (!wait->readying.time || sift_contention_find(&story->contention, history, wait));
}

static inline uint64_t sift_story_start(const struct sift_story *story)
{
	return story->is_whole ? story->wait->start_ns : story->wait->readying.time;
}

static inline void sift_story_free(struct sift_story *story)
{
	sift_vec_free(&story->path);
	sift_vec_free(&story->contention.holders);
}

extern const struct sift_table sift_stories_table, sift_holders_table, sift_segments_table, sift_links_table;

/* @sink takes any of them. @tree is scratch space. */
int sift_story_put(struct sift_sink *sink, const struct sift_story *story, struct sift_tree *tree,
                   struct sift_error *err);
