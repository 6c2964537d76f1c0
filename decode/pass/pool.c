#include "decode/pass/pool.h"

#include "decode/profile/frame_name.h"

enum kind {
	HOST,
	NAMESAKE,
	DSO,
	SYMBOL,
	LOCATION,
};

/* It has no padding. */
struct key {
	const void *name, *within;
	uint32_t kind, traits;
};

static void *note(struct sift_pool *pool, const void *result)
{
	pool->failed |= !result;
	return (void *)result;
}

/* The one object that has @key. It is all zeros if it is new, and *@index numbers it among all objects. */
static void *object_for(struct sift_pool *pool, struct key key, size_t size, uint32_t *index)
{
	const struct sift_interned *kept = sift_intern(&pool->keys, &key, sizeof key);
	void *object = kept ? sift_map_get(&pool->by_key, kept->id) : NULL;

	if (pool->failed || !kept)
		return note(pool, NULL);
	*index = kept->id;
	if (!object && (object = sift_arena_alloc(&pool->arena, 1, size)) &&
	    !sift_map_put(&pool->by_key, kept->id, object))
		object = NULL;
	return note(pool, object);
}

static void *remember(struct sift_pool *pool, const void *own, const void *copy)
{
	return note(pool, copy && sift_map_put(&pool->taken, (uintptr_t)own, (void *)copy) ? copy : NULL);
}

void sift_pool_begin(struct sift_pool *pool, const struct sift_tag *source)
{
	struct sift_tag *of_host;
	const char *host;
	uint32_t index;

	sift_map_free(&pool->taken);
	pool->source = source;
	pool->tag = pool->apart == SIFT_EACH_RECORDING ? source : NULL;
	if (pool->apart != SIFT_EACH_HOST)
		return;
	host = sift_pool_text(pool, source->host);
	of_host = object_for(pool, (struct key){ host, .kind = HOST }, sizeof *of_host, &index);
	if (of_host && !of_host->index)
		*of_host = (struct sift_tag){ host, .index = ++pool->host_count };
	pool->tag = of_host;
}

const char *sift_pool_text(struct sift_pool *pool, const char *text)
{
	return text ? note(pool, sift_intern_text(&pool->texts, sift_text_of(text))) : NULL;
}

struct sift_task *sift_pool_task(struct sift_pool *pool, const struct sift_task *task)
{
	struct sift_task *copy = sift_map_get(&pool->taken, (uintptr_t)task);

	if (!task || copy || !(copy = remember(pool, task, sift_arena_new(&pool->arena, *copy))))
		return copy;
	*copy = (struct sift_task){ task->id,
		                    pool->task_count++,
		                    task->tid,
		                    task->pid,
		                    .is_kernel = task->is_kernel,
		                    .comm = sift_pool_text(pool, task->comm),
		                    .cgroup = sift_pool_text(pool, task->cgroup) };
	copy->leader = sift_pool_task(pool, task->leader);
	return copy;
}

struct sift_task *sift_pool_namesake(struct sift_pool *pool, const struct sift_task *task)
{
	const char *comm = task ? sift_pool_text(pool, task->comm) : NULL;
	uint32_t index;
	struct sift_task *copy =
		task ? object_for(pool, (struct key){ comm, .kind = NAMESAKE }, sizeof *copy, &index) : NULL;

	if (copy)
		*copy = (struct sift_task){ .tid = -1, .pid = -1, .comm = comm };
	return copy;
}

const struct sift_dso *sift_pool_dso(struct sift_pool *pool, const struct sift_dso *dso, bool by_build)
{
	struct key key = { .kind = DSO };
	struct sift_dso *copy;
	uint32_t index;

	if (!dso)
		return NULL;
	key.name = sift_pool_text(pool, dso->is_jit ? SIFT_ANY_JIT : dso->short_name);
	key.traits = dso->foreign_mode << 1 | dso->is_kernel;
	if (by_build && dso->build_id.len)
		key.within = note(pool, sift_intern(&pool->texts, dso->build_id.at, dso->build_id.len));
	if ((copy = object_for(pool, key, sizeof *copy, &index)) && !copy->name)
		*copy = (struct sift_dso){ index,
			                   dso->is_jit ? key.name : sift_pool_text(pool, dso->name),
			                   key.name,
			                   .is_kernel = dso->is_kernel,
			                   .is_jit = dso->is_jit,
			                   .foreign_mode = dso->foreign_mode };
	return pool->failed ? NULL : copy;
}

const struct sift_symbol *sift_pool_symbol(struct sift_pool *pool, const struct sift_symbol *symbol)
{
	struct sift_symbol *copy = sift_map_get(&pool->taken, (uintptr_t)symbol);
	struct key key = { .kind = SYMBOL };
	uint32_t index;

	if (!symbol || copy)
		return copy;
	key.within = sift_pool_dso(pool, symbol->dso, false);
	key.name = symbol->dso && symbol->dso->is_jit
	                   ? note(pool, sift_jit_lasting_name(symbol->name, &pool->texts))
	                   : sift_pool_text(pool, symbol->name);
	key.traits = symbol->inlined;
	if ((copy = object_for(pool, key, sizeof *copy, &index)))
		*copy = (struct sift_symbol){ key.within, key.name, .index = index,
			                      .inlined = symbol->inlined };
	return remember(pool, symbol, copy);
}

/* One for each binary, and two for where nothing is mapped. */
static const struct sift_location *location_for(struct sift_pool *pool, const struct sift_location *location)
{
	bool in_kernel = sift_location_in_kernel(location);
	struct key key = { sift_pool_dso(pool, location->dso, false), .kind = LOCATION, .traits = in_kernel };
	uint32_t index;
	struct sift_location *copy = object_for(pool, key, sizeof *copy, &index);

	if (copy)
		*copy = (struct sift_location){ key.name, .offset = (uint64_t)in_kernel << 63,
			                        .index = index };
	return copy;
}

const struct sift_path *sift_pool_path(struct sift_pool *pool, const struct sift_path *path)
{
	const struct sift_path *copy = NULL;

	for (pool->chain.len = 0; path && !(copy = sift_map_get(&pool->taken, (uintptr_t)path));
	     path = sift_path_caller(path))
		if (!sift_vec_push(&pool->chain, path))
			return note(pool, NULL);
	while (pool->chain.len && !pool->failed) {
		const struct sift_path *own = pool->chain.at[--pool->chain.len];
		struct sift_stack_frame frame = {
			.location = location_for(pool, sift_path_frame(own)->location),
			.symbol = sift_pool_symbol(pool, sift_path_frame(own)->symbol),
		};

		copy = remember(pool, own,
		                pool->failed ? NULL : sift_paths_extend(&pool->paths, copy, &frame));
	}
	return pool->failed ? NULL : copy;
}

int sift_pool_require_event(struct sift_pool *pool, struct sift_attr *first, const struct sift_attr *event,
                            struct sift_error *err)
{
	if (!first->name) {
		*first = *event;
		first->name = sift_pool_text(pool, event->name);
		return sift_pool_check(pool, err);
	}
	if (sift_attr_is_same_event(event, first))
		return 0;
	return sift_fail(err, SIFT_WRONG_INPUT,
	                 "its event is %s, and that of those before it is %s; choose one with -e",
	                 event->name, first->name);
}

void sift_pool_free(struct sift_pool *pool)
{
	sift_paths_free(&pool->paths);
	sift_intern_free(&pool->texts);
	sift_intern_free(&pool->keys);
	sift_map_free(&pool->by_key);
	sift_map_free(&pool->taken);
	sift_vec_free(&pool->chain);
	sift_arena_free(&pool->arena);
}
