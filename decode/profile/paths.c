#include "decode/profile/paths.h"

/* A key tells the callees of one path apart: it is a function's number, or a site's with its mark. */
static inline bool is_callee(const struct sift_paths *paths, const struct sift_path *path, uint32_t caller,
                             uint32_t key)
{
	return path->caller == caller &&
	       key == (path->frame & SIFT_PATH_OF_SITES ? path->frame : paths->frames.at[path->frame].key);
}

static uint32_t hash_pair(uint32_t a, uint32_t b)
{
	return sift_hash_mix(0, (uint64_t)a << 32 | b);
}

/* Returns an id, or 0. The new frames of a stack get consecutive ids, so only the first needs the index. */
static inline uint32_t find(const struct sift_paths *paths, uint32_t caller, uint32_t key)
{
	uint32_t hash;

	if (caller < paths->count && is_callee(paths, sift_paths_at(paths, caller + 1), caller, key))
		return caller + 1;
	hash = hash_pair(caller, key);
	sift_hash_index_each(i, &paths->fork_index, hash)
		if (is_callee(paths, sift_paths_at(paths, paths->forks.at[i]), caller, key))
			return paths->forks.at[i];
	return 0;
}

/* Returns the new id, or 0 when out of memory. */
static uint32_t add(struct sift_paths *paths, uint32_t caller, uint32_t key, uint32_t frame)
{
	uint32_t id = paths->count + 1;

	if (id / SIFT_PATH_BLOCK == paths->blocks.len) {
		struct sift_path_block *block = sift_alloc(1, sizeof *block);

		if (!block || !sift_vec_push(&paths->blocks, block)) {
			sift_free(block);
			return 0;
		}
		block->paths = paths;
	}
	if (!id || (id != caller + 1 && (!sift_vec_push(&paths->forks, id) ||
	                                 !sift_hash_index_add(&paths->fork_index, hash_pair(caller, key)))))
		return 0;
	paths->blocks.at[id / SIFT_PATH_BLOCK]->at[id % SIFT_PATH_BLOCK] =
		(struct sift_path){ id, caller, frame };
	return paths->count = id;
}

/* Sets *@index to that of @frame among the frames. False when out of memory. */
static bool keep_frame(struct sift_paths *paths, const struct sift_stack_frame *frame, uint32_t *index)
{
	uint32_t function = sift_frame_function(frame), hash = hash_pair(function, frame->ip);

	sift_hash_index_each(i, &paths->frame_index, hash) {
		*index = i;
		if (!memcmp(&paths->frames.at[i].frame, frame, sizeof *frame))
			return true;
	}
	*index = paths->frames.len;
	return sift_vec_push(&paths->frames,
	                     (struct sift_path_frame){ *frame, paths->by_address ? *index : function }) &&
	       sift_hash_index_add(&paths->frame_index, hash);
}

static uint32_t add_frame(struct sift_paths *paths, uint32_t caller, const struct sift_stack_frame *frame)
{
	uint32_t index, known;

	if (!keep_frame(paths, frame, &index))
		return 0;
	if (paths->by_address && (known = find(paths, caller, index)))
		return known;
	return add(paths, caller, paths->frames.at[index].key, index);
}

/* @frames are innermost first. */
static const struct sift_path *add_frames(struct sift_paths *paths, uint32_t id,
                                          const struct sift_stack_frame *frames, size_t count)
{
	while (count--) {
		uint32_t known = paths->by_address ? 0 : find(paths, id, sift_frame_function(&frames[count]));

		if (!(id = known ? known : add_frame(paths, id, &frames[count])))
			return NULL;
	}
	return sift_paths_at(paths, id);
}

const struct sift_path *sift_paths_extend(struct sift_paths *paths, const struct sift_path *caller,
                                          const struct sift_stack_frame *frame)
{
	return add_frames(paths, caller ? caller->id : 0, frame, 1);
}

const struct sift_path *sift_paths_add(struct sift_paths *paths, const struct sift_stack *stack)
{
	return add_frames(paths, 0, stack->frames.at, stack->frames.len);
}

const struct sift_path *sift_paths_add_sample(struct sift_paths *paths, const struct sift_stack *stack)
{
	const struct sift_stack_frame *frames = stack->frames.at;
	size_t count = stack->frames.len;

	for (; count > 1 && frames->symbol && frames->symbol->inlined; frames++)
		count--;
	return add_frames(paths, 0, frames, count);
}

uint32_t sift_paths_extend_by_site(struct sift_paths *paths, uint32_t caller, uint32_t site)
{
	uint32_t key = site | SIFT_PATH_OF_SITES, known = find(paths, caller, key);

	return known ? known : add(paths, caller, key, key);
}

const struct sift_path *sift_paths_add_sites(struct sift_paths *paths, const uint32_t *sites, size_t count)
{
	uint32_t id = 0;

	while (count--)
		if (!(id = sift_paths_extend_by_site(paths, id, sites[count])))
			return NULL;
	return sift_paths_at(paths, id);
}

/* What @owner has on @path, for the caller to add to. */
static struct sift_weight *sum_of(struct sift_stack_sums *sums, const struct sift_path *path, uint32_t owner)
{
	uint32_t hash = hash_pair(path->id, owner);

	sift_hash_index_each(i, &sums->index, hash)
		if (sums->all.at[i].path == path->id && sums->all.at[i].owner == owner)
			return &sums->all.at[i].weight;
	if (!sift_vec_push(&sums->all, (struct sift_stack_sum){ .path = path->id, .owner = owner }) ||
	    !sift_hash_index_add(&sums->index, hash))
		return NULL;
	return &sums->all.at[sums->all.len - 1].weight;
}

int sift_paths_count(struct sift_paths *paths, struct sift_sample_owner owner, const struct sift_path *path,
                     struct sift_weight weight, struct sift_error *err)
{
	const struct sift_interned *kept = sift_intern(&paths->owner_set, &owner, sizeof owner);
	struct sift_weight *sum;

	if (!kept ||
	    (kept->id == paths->owners.len && !sift_vec_push(&paths->owners, (const void *)kept->bytes)) ||
	    !(sum = sum_of(&paths->by_owner, path, kept->id)))
		return sift_no_memory(err);
	/* A sample with no period still happened, and needs a width. */
	weight.period = sift_max(weight.period, 1);
	sift_weight_add(sum, weight);
	return sum->period < weight.period ? sift_too_heavy(err) : 0;
}

void sift_paths_free(struct sift_paths *paths)
{
	sift_vec_free(&paths->forks);
	sift_hash_index_free(&paths->fork_index);
	sift_hash_index_free(&paths->frame_index);
	sift_hash_index_free(&paths->by_owner.index);
	sift_vec_each(block, &paths->blocks)
		sift_free(*block);
	sift_vec_free(&paths->blocks);
	sift_vec_free(&paths->frames);
	sift_vec_free(&paths->by_owner.all);
	sift_vec_free(&paths->owners);
	sift_intern_free(&paths->owner_set);
	sift_sites_free(&paths->sites);
}
