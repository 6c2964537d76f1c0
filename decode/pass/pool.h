/*
 * The names, tasks and stacks that the merged results of many recordings refer to. A pass's own die with it,
 * so a result that is merged takes the pool's in their place. As in a pass, equal names and equal stacks are
 * equal pointers. Code goes by its name, and so is the same in any build.
 */
#pragma once

#include "decode/pass/pass.h"

/* Set the member before the first blank line, and leave the rest zero. It must not move. */
struct sift_pool {
	enum sift_apart apart;

	/* Of the recording at hand: its own tag, and that of its rows, which is NULL if all are summed. */
	const struct sift_tag *source, *tag;
	bool failed; /* memory has run out. It sticks, and the calls below then give NULL. */

	struct sift_paths paths;
	struct sift_intern texts, keys;
	struct sift_map by_key;
	struct sift_map taken; /* by the address of the pass's own */
	SIFT_VEC(const struct sift_path *) chain;
	uint32_t task_count, host_count;
	struct sift_arena arena;
};

/* Turns to the next recording. @source must outlive the pool. */
void sift_pool_begin(struct sift_pool *pool, const struct sift_tag *source);
void sift_pool_free(struct sift_pool *pool);

/* Each of these gives NULL for NULL. */

const char *sift_pool_text(struct sift_pool *pool, const char *text);
/* Tasks of different recordings are never the same. The copy has its ids, its names and its leader. */
struct sift_task *sift_pool_task(struct sift_pool *pool, const struct sift_task *task);
/* One task that stands for all of that name, and has no ids. */
struct sift_task *sift_pool_namesake(struct sift_pool *pool, const struct sift_task *task);
/* Its frames have functions and binaries, but no addresses. */
const struct sift_path *sift_pool_path(struct sift_pool *pool, const struct sift_path *path);
/* Binaries of one file name are the same; or with @by_build, only those of one build id too. */
const struct sift_dso *sift_pool_dso(struct sift_pool *pool, const struct sift_dso *dso, bool by_build);
const struct sift_symbol *sift_pool_symbol(struct sift_pool *pool, const struct sift_symbol *symbol);

/*
 * For a result that is of one event. Makes *@first, which starts as zeros, a copy of the first that comes;
 * and fails with SIFT_WRONG_INPUT if @event is another.
 */
int sift_pool_require_event(struct sift_pool *pool, struct sift_attr *first, const struct sift_attr *event,
                            struct sift_error *err);

/* Whether the ids of tasks mean something in a row, since that is of one recording. */
static inline bool sift_pool_keeps_ids(const struct sift_pool *pool)
{
	return pool->apart == SIFT_EACH_RECORDING;
}

/* The periods of different recordings meet in UTC. */
static inline uint64_t sift_pool_period(const struct sift_pool *pool, uint64_t period_ns)
{
	return period_ns ? period_ns + pool->source->clock_offset_ns : 0;
}

/* 0, or -1 if it has failed. */
static inline int sift_pool_check(const struct sift_pool *pool, struct sift_error *err)
{
	return pool->failed ? sift_no_memory(err) : 0;
}
