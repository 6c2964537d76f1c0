/* All that the trace tells of one wait, for `sched why`. */
#pragma once

#include "offcpu/why/contention.h"

/* All zeros is empty, and one can be told over another. */
struct sift_story {
	const struct sift_history *history;
	uint64_t rank; /* from 1 */
	struct sift_wait wait;
	bool is_whole; /* it covers the whole wait, and has a path; if not, it is of the delay alone */
	sift_critical_path path;
	struct sift_contention contention; /* if the readying is known */
};

/* Of the wait of @task that ended at @end_ns. Returns 0 or -1. */
static inline int sift_story_tell(struct sift_story *story, struct sift_history *history,
                                  const struct sift_task *task, uint64_t end_ns, bool is_whole)
{
	struct sift_past_wait wait =
		sift_history_wait(history, task, sift_history_after(history, task, end_ns - 1));

	story->history = history;
	story->rank++;
	story->wait = sift_history_recall(history, task, &wait);
	story->is_whole = is_whole;
	story->path.len = 0;
	sift_keyed_free(&story->contention.holders);
	if (is_whole && sift_critical_path_trace(&story->path, history,
	                                         (struct sift_stretch){ task, wait.start_ns, end_ns, 0 }) < 0)
		return -1;
	return wait.woken_ns ? sift_contention_find(&story->contention, history, task, &wait) : 0;
}

/* The wait that @node is part of; all zeros if none. A link's waker is the task that it leads to. */
static inline struct sift_wait sift_story_wait_of(const struct sift_story *story,
                                                  const struct sift_path_node *node)
{
	struct sift_wait wait = { 0 };

	if (node->sleep)
		wait = sift_history_recall(story->history, node->window.task, &node->wait);
	if (node->doing == SIFT_DOING_LINK && wait.readying.waker != node->verdict.task) {
		wait.waker_stack.path = wait.readying.waker ? NULL : wait.waker_stack.path;
		wait.readying.waker = story->history->pass->tasks.all.at[node->verdict.task->index];
	}
	return wait;
}

static inline uint64_t sift_story_start(const struct sift_story *story)
{
	return story->is_whole ? story->wait.start_ns : story->wait.readying.time;
}

static inline void sift_story_free(struct sift_story *story)
{
	sift_vec_free(&story->path);
	sift_keyed_free(&story->contention.holders);
}

extern const struct sift_table sift_stories_table, sift_holders_table, sift_segments_table, sift_links_table;

/* @sink takes any of them. @tree is scratch space. */
int sift_story_put(struct sift_sink *sink, const struct sift_story *story, struct sift_tree *tree,
                   struct sift_error *err);
