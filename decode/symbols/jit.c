#include "decode/symbols/jit.h"

#define STRETCH 8192

struct sift_jit_function *sift_jit_add(struct sift_jit *jit, struct sift_jit_function model)
{
	struct sift_jit_function *function = sift_arena_new(&jit->arena, *function);

	model.index = jit->functions.len;
	if (!function || !sift_vec_push(&jit->functions, function))
		return NULL;
	*function = model;
	return function;
}

static int compare_functions(const void *a, const void *b)
{
	const struct sift_jit_function *x = *(void *const *)a, *y = *(void *const *)b;

	return x->time != y->time ? sift_compare(x->time, y->time) : sift_compare(x->index, y->index);
}

void sift_jit_sort(struct sift_jit *jit)
{
	sift_vec_sort(&jit->functions, compare_functions);
}

static bool put_in_stretch(struct sift_jit *jit, uint64_t stretch, struct sift_range range)
{
	struct sift_space *space = sift_map_get(&jit->stretches, stretch);

	if (!space && (!(space = sift_arena_new(&jit->arena, *space)) ||
	               !sift_map_put(&jit->stretches, stretch, space)))
		return false;
	return sift_space_put(&jit->pool, space, range);
}

static bool put(struct sift_jit *jit, struct sift_jit_function *function)
{
	struct sift_range range = { function->start, sift_range_end(function->start, function->size), 0,
		                    function };
	uint64_t first = range.start / STRETCH, last = range.end / STRETCH;

	if (function->size > STRETCH)
		return sift_space_put(&jit->pool, &jit->long_functions, range);
	return put_in_stretch(jit, first, range) && (last == first || put_in_stretch(jit, last, range));
}

/* The function that was last put at @address, or NULL. */
static struct sift_jit_function *latest_at(const struct sift_jit *jit, uint64_t address)
{
	const struct sift_space *stretch = sift_map_get(&jit->stretches, address / STRETCH);
	struct sift_jit_function *usual = stretch ? sift_space_target(stretch, address) : NULL;
	struct sift_jit_function *longer = sift_space_target(&jit->long_functions, address);

	return !usual || (longer && compare_functions(&usual, &longer) < 0) ? longer : usual;
}

static bool replay(struct sift_jit *jit, uint64_t time)
{
	for (; jit->replayed < jit->functions.len && jit->functions.at[jit->replayed]->time <= time;
	     jit->replayed++)
		if (!put(jit, jit->functions.at[jit->replayed]))
			return false;
	return true;
}

/* A sample that was held back, and whose code was replaced meanwhile, is rare enough for a search. */
static struct sift_jit_function *search_back(const struct sift_jit *jit, uint64_t address, uint64_t time)
{
	for (size_t i = jit->replayed; i--;) {
		struct sift_jit_function *function = jit->functions.at[i];

		if (function->time <= time && function->start <= address &&
		    address - function->start < function->size)
			return function;
	}
	return NULL;
}

bool sift_jit_find(struct sift_jit *jit, uint64_t address, uint64_t time, struct sift_jit_function **function)
{
	if (!replay(jit, time))
		return false;
	*function = latest_at(jit, address);
	if (*function && (*function)->time > time)
		*function = search_back(jit, address, time);
	if (*function && !(*function)->name.at) {
		if ((*function)->body)
			jit->lacked_time = true;
		*function = NULL;
	}
	return true;
}

void sift_jit_free(struct sift_jit *jit)
{
	if (!jit)
		return;
	sift_contents_free(&jit->map);
	sift_contents_free(&jit->dump);
	sift_vec_free(&jit->functions);
	sift_map_free(&jit->stretches);
	sift_map_free(&jit->spots);
	sift_arena_free(&jit->pool.arena);
	sift_arena_free(&jit->arena);
}
