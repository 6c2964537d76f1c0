/*
 * The stack store of a pass. Each distinct stack is kept once, as a path through a tree of callers, at 12
 * bytes for each frame that it does not share with another. Whatever sums by stack refers to a path.
 */
#pragma once

#include "decode/profile/sites.h"

#define SIFT_PATH_BLOCK 1024
#define SIFT_PATH_OF_SITES (UINT32_C(1) << 31)

/* A frame and its callers. Equal paths are equal pointers, and last as long as the store. */
struct sift_path {
	uint32_t id;     /* dense, from 1; a caller's is less than its callee's */
	uint32_t caller; /* its id; 0 for an outermost frame */
	uint32_t frame;  /* an index among the frames; or with SIFT_PATH_OF_SITES, among the sites */
};

/* A path finds its store through its block, and so needs no pointer of its own. */
struct sift_path_block {
	const struct sift_paths *paths;
	struct sift_path at[SIFT_PATH_BLOCK];
};

struct sift_path_frame {
	struct sift_stack_frame frame;
	uint32_t key; /* sift_frame_function(); or by address, its own index */
};

struct sift_weight {
	uint64_t period, samples;
};

struct sift_stack_sum {
	struct sift_weight weight;
	uint32_t path;  /* its id */
	uint32_t owner; /* numbers whatever else the samples have in common */
};

/* Weights by path and owner, in order of arrival. */
struct sift_stack_sums {
	SIFT_VEC(struct sift_stack_sum) all;
	struct sift_hash_index index;
};

/* What the samples of a flame graph have in common, besides their path. */
struct sift_sample_owner {
	const struct sift_attr *event; /* NULL for the instructions of a hardware trace */
	const struct sift_task *task;
	const char *comm, *cgroup; /* at the time */
	uint64_t cut_short;        /* a bool, but wide, as padding could not be hashed */
};

/* All zeros is empty. It must not move once it has a path. */
struct sift_paths {
	bool by_address; /* frames of one function are told apart too. Set it before the first path. */
	struct sift_sites sites;
	struct sift_stack_sums by_owner;
	SIFT_VEC(const struct sift_sample_owner *) owners;

	uint32_t count;
	SIFT_VEC(struct sift_path_block *) blocks;
	SIFT_VEC(struct sift_path_frame) frames;
	SIFT_VEC(uint32_t) forks; /* the paths that do not directly follow their callers */
	struct sift_hash_index frame_index, fork_index;
	struct sift_intern owner_set;
};

/* These give NULL when out of memory. */

/* The path of @frame's function below @caller, which is NULL for an outermost one. */
const struct sift_path *sift_paths_extend(struct sift_paths *paths, const struct sift_path *caller,
                                          const struct sift_stack_frame *frame);
/* The path of the innermost frame of @stack, which must have one. */
const struct sift_path *sift_paths_add(struct sift_paths *paths, const struct sift_stack *stack);
/*
 * The same for a sample, whose self time goes where its path ends. As in a profile, that is the function
 * whose symbol holds the ip, and not one that was inlined there.
 */
const struct sift_path *sift_paths_add_sample(struct sift_paths *paths, const struct sift_stack *stack);
/* A path whose frames are told apart by site. @sites has the indexes of at least one, innermost first. */
const struct sift_path *sift_paths_add_sites(struct sift_paths *paths, const uint32_t *sites, size_t count);

/* The id of the path of one more site below the path @caller, which may be 0. Returns 0 when out of memory.
 */
uint32_t sift_paths_extend_by_site(struct sift_paths *paths, uint32_t caller, uint32_t site);

/* Adds to `by_owner`. Returns 0 or -1. */
int sift_paths_count(struct sift_paths *paths, struct sift_sample_owner owner, const struct sift_path *path,
                     struct sift_weight weight, struct sift_error *err);
void sift_paths_free(struct sift_paths *paths);

#define sift_too_heavy(err)            \
	sift_fail(err, SIFT_BAD_INPUT, \
	          "the weights add up to more than 64 bits can hold; narrow it down with --time or --tid")

static inline void sift_weight_add(struct sift_weight *sum, struct sift_weight more)
{
	sum->period += more.period;
	sum->samples += more.samples;
}

/* A number for the frame's function. Where the symbol is unknown, each location is a function of its own. */
static inline uint32_t sift_frame_function(const struct sift_stack_frame *frame)
{
	return frame->symbol ? 2 * frame->symbol->index : 2 * frame->location->index + 1;
}

/* @id must not be 0. */
static inline const struct sift_path *sift_paths_at(const struct sift_paths *paths, uint32_t id)
{
	return &paths->blocks.at[id / SIFT_PATH_BLOCK]->at[id % SIFT_PATH_BLOCK];
}

static inline const struct sift_paths *sift_path_store(const struct sift_path *path)
{
	return sift_container(path - path->id % SIFT_PATH_BLOCK, const struct sift_path_block, at)->paths;
}

/* NULL for an outermost frame. */
static inline const struct sift_path *sift_path_caller(const struct sift_path *path)
{
	return path->caller ? sift_paths_at(sift_path_store(path), path->caller) : NULL;
}

/* The first that was seen in this function on this path. The pointer lasts until a path is added. */
static inline const struct sift_stack_frame *sift_path_frame(const struct sift_path *path)
{
	return &sift_path_store(path)->frames.at[path->frame].frame;
}

/* In place of that, for a path of sites. */
static inline const struct sift_site *sift_path_site(const struct sift_paths *paths,
                                                     const struct sift_path *path)
{
	return paths->sites.all.at[path->frame - SIFT_PATH_OF_SITES];
}
