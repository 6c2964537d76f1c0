#include "decode/profile/paths.h"

static const struct sift_path *add_path(struct sift_paths *paths, uint64_t key,
                                        const struct sift_path *caller, const struct sift_stack_frame *frame)
{
	struct sift_path *path = sift_arena_new(&paths->arena, *path);

	if (!path || !sift_vec_push(&paths->all, path))
		return NULL;
	*path = (struct sift_path){ caller, *frame, paths->all.len - 1, caller ? caller->depth + 1 : 1,
		                    .function = (uint32_t)key };
	if (!caller) {
		paths->outermost.at[path->function] = paths->all.len;
		return path;
	}
	if (!caller->first_callee)
		return ((struct sift_path *)caller)->first_callee = path;
	return sift_map_put(&paths->by_key, key, path) ? path : NULL;
}

const struct sift_path *sift_paths_extend(struct sift_paths *paths, const struct sift_path *caller,
                                          const struct sift_stack_frame *frame)
{
	uint32_t function = sift_frame_function(frame);
	uint64_t key = (uint64_t)(caller ? caller->index + 1 : 0) << 32 | function;
	const struct sift_path *known;

	if (!caller) {
		if (!sift_vec_extend(&paths->outermost, function + (size_t)1))
			return NULL;
		known = paths->outermost.at[function] ? paths->all.at[paths->outermost.at[function] - 1]
		                                      : NULL;
	} else if ((known = caller->first_callee) && known->function != function) {
		known = sift_map_get(&paths->by_key, key);
	}
	return known ? known : add_path(paths, key, caller, frame);
}

const struct sift_path *sift_paths_add(struct sift_paths *paths, const struct sift_stack *stack)
{
	const struct sift_path *path = NULL;

	for (size_t i = stack->frames.len; i--;)
		if (!(path = sift_paths_extend(paths, path, &stack->frames.at[i])))
			break;
	return path;
}

void sift_paths_free(struct sift_paths *paths)
{
	sift_vec_free(&paths->all);
	sift_vec_free(&paths->outermost);
	sift_map_free(&paths->by_key);
	sift_arena_free(&paths->arena);
}
