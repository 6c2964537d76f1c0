/*
 * Why a stretch of a task's life lasted as long as it did. While it is blocked, the time is that of whoever
 * ends the wait; and while that task is blocked in turn, of its own waker, and so on.
 */
#pragma once

#include "offcpu/why/history.h"

enum sift_doing {
	SIFT_DOING_UNKNOWN,
	SIFT_DOING_RUNNING,
	SIFT_DOING_RUNNABLE,
	SIFT_DOING_BLOCKED, /* by something other than a task */
	SIFT_DOING_LINK,    /* by another task, whose time it is */
};

/* A task and a part of its life. */
struct sift_stretch {
	const struct sift_task *task;
	uint64_t start_ns, end_ns;
	uint32_t depth; /* how many links lead to it */
};

struct sift_path_node {
	struct sift_stretch window;
	enum sift_doing doing;
	int32_t cpu;                          /* while running; -1 if unknown */
	struct sift_verdict_of_sleep verdict; /* unless running or runnable. A link's always has its task. */
	const struct sift_sleep *sleep;       /* NULL unless it is part of a wait, */
	struct sift_past_wait wait;           /* which is this */
};

/* The window of the task that a link leads to. */
static inline struct sift_stretch sift_stretch_beyond(const struct sift_path_node *link)
{
	return (struct sift_stretch){ link->verdict.task, link->window.start_ns, link->window.end_ns,
		                      link->window.depth + 1 };
}

/* It may walk on beyond a link. It returns false to stop. */
typedef bool sift_node_visitor(void *context, const struct sift_path_node *node);

/*
 * Gives @visit the nodes that tile @window, in order. @first is the index of the task's first wait that ends
 * after its start. False if it was stopped.
 */
bool sift_path_walk_from(struct sift_history *history, struct sift_stretch window, size_t first,
                         sift_node_visitor *visit, void *context);

static inline bool sift_path_walk(struct sift_history *history, struct sift_stretch window,
                                  sift_node_visitor *visit, void *context)
{
	return sift_path_walk_from(history, window, sift_history_after(history, window.task, window.start_ns),
	                           visit, context);
}

/* All zeros is empty. Each link is followed by the nodes that tile it. The others tile the whole. */
typedef SIFT_VEC(struct sift_path_node) sift_critical_path;

/* Replaces @path with that of @window. For a single nanosecond, that is the chain of tasks at the time. */
int sift_critical_path_trace(sift_critical_path *path, struct sift_history *history,
                             struct sift_stretch window);

const char *sift_doing_name(enum sift_doing doing);
