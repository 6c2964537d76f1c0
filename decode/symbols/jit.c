#include "decode/symbols/jit.h"

#define BUCKET_BYTES 8192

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

static int compare_places(const void *a, const void *b)
{
	const struct sift_jit_function *x = *(void *const *)a, *y = *(void *const *)b;

	return x->start != y->start ? sift_compare(x->start, y->start) : sift_compare(x->index, y->index);
}

/* A map file gives nothing but names, so there it is enough that those agree. */
static bool is_same_code(const struct sift_jit_function *a, const struct sift_jit_function *b)
{
	struct sift_bytes x, y;

	if (!sift_text_equal(a->name, b->name))
		return false;
	if (!a->body)
		return true;
	x = a->body->code;
	y = b->body->code;
	return a->start == b->start && a->size == b->size && x.len == y.len &&
	       (!x.len || !memcmp(x.at, y.at, x.len));
}

/* Of the functions that begin before an address: how far they reach, and how far all others than the farthest
 * do. */
struct reach {
	const struct sift_jit_function *farthest;
	uint64_t end, others_end;
};

/* Adds @function, and returns how far code that differs from it reached before. */
static uint64_t extend(struct reach *reach, const struct sift_jit_function *function)
{
	uint64_t end = sift_range_end(function->start, function->size), before = reach->end;

	if (function->start < reach->end && is_same_code(function, reach->farthest)) {
		reach->end = sift_max(reach->end, end);
		return reach->others_end;
	}
	if (end > reach->end)
		*reach = (struct reach){ function, end, before };
	else
		reach->others_end = sift_max(reach->others_end, end);
	return before;
}

bool sift_jit_hide_reused(struct sift_jit *jit, size_t first)
{
	SIFT_VEC(const struct sift_jit_function *) sorted = { 0 };
	struct reach reach = { 0 };
	bool ok = true;

	for (size_t i = first; ok && i < jit->functions.len; i++)
		ok = sift_vec_push(&sorted, jit->functions.at[i]);
	sift_vec_sort(&sorted, compare_places);
	for (size_t i = 0; ok && i < sorted.len; i++) {
		const struct sift_jit_function *function = sorted.at[i];
		struct sift_jit_function cover = { function->start, .body = function->body,
			                           .is_reused = true };
		uint64_t end = extend(&reach, function);

		if (function->start >= end)
			continue;
		cover.size = sift_min(function->size, end - function->start);
		ok = sift_jit_add(jit, cover);
	}
	sift_vec_free(&sorted);
	return ok;
}

static bool put_in_bucket(struct sift_jit *jit, uint64_t bucket, struct sift_range range)
{
	struct sift_space *space = sift_map_get(&jit->buckets, bucket);

	if (!space &&
	    (!(space = sift_arena_new(&jit->arena, *space)) || !sift_map_put(&jit->buckets, bucket, space)))
		return false;
	return sift_space_put(&jit->pool, space, range);
}

static bool put(struct sift_jit *jit, struct sift_jit_function *function)
{
	struct sift_range range = { function->start, sift_range_end(function->start, function->size), 0,
		                    function };
	uint64_t first = range.start / BUCKET_BYTES, last = range.end / BUCKET_BYTES;

	if (function->size > BUCKET_BYTES)
		return sift_space_put(&jit->pool, &jit->long_functions, range);
	return put_in_bucket(jit, first, range) && (last == first || put_in_bucket(jit, last, range));
}

/* The function that was last put at @address, or NULL. */
static struct sift_jit_function *latest_at(const struct sift_jit *jit, uint64_t address)
{
	const struct sift_space *bucket = sift_map_get(&jit->buckets, address / BUCKET_BYTES);
	struct sift_jit_function *usual = bucket ? sift_space_target(bucket, address) : NULL;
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
		if ((*function)->is_reused && (*function)->body)
			jit->lacked_time = true;
		else if ((*function)->is_reused)
			jit->map_was_ambiguous = true;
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
	sift_map_free(&jit->buckets);
	sift_map_free(&jit->locations);
	sift_arena_free(&jit->pool.arena);
	sift_arena_free(&jit->arena);
}
