#include "decode/spans/sums.h"

static inline uint64_t name_key(const struct sift_span *span)
{
	return (uintptr_t)span->name + (span->scope << 40);
}

static inline void read_keys(const struct sift_span_sums *sums, const struct sift_span *span,
                             uint64_t *values)
{
	static const struct sift_task nobody;
	const struct sift_task *task = span->task ? span->task : &nobody;

	values[SIFT_SPANS_BY_NAME] = name_key(span);
	values[SIFT_SPANS_BY_TASK] = (uintptr_t)span->task;
	values[SIFT_SPANS_BY_PROCESS] = (uintptr_t)(task->leader ? task->leader : span->task);
	values[SIFT_SPANS_BY_COMM] = (uintptr_t)task->comm;
	values[SIFT_SPANS_BY_CGROUP] = (uintptr_t)task->cgroup;
	values[SIFT_SPANS_BY_CPU] = span->cpu;
	values[SIFT_SPANS_BY_STACK] = (uintptr_t)span->path;
	values[SIFT_SPANS_BY_PERIOD] = sift_period_start(sums->periods, span->end_ns);
	for (unsigned i = 0; i < SIFT_SPAN_LABELS; i++)
		values[SIFT_SPANS_BY_LABEL + i] = (uintptr_t)span->labels[i];
}

/* A bit for each of @keys in which they differ. */
static inline unsigned find_differences(const struct sift_span_group *group, unsigned keys,
                                        const uint64_t *values)
{
	unsigned differences = 0;

	for (; keys; keys &= keys - 1)
		if (group->values[__builtin_ctz(keys)] != values[__builtin_ctz(keys)])
			differences |= keys & -keys;
	return differences;
}

static inline uint64_t hash_of(unsigned keys, const uint64_t *values)
{
	uint64_t hash = 0;

	for (; keys; keys &= keys - 1)
		hash = sift_hash_mix(hash, values[__builtin_ctz(keys)]);
	return hash;
}

/* NULL when out of memory. */
static struct sift_span_group *new_group(struct sift_span_sums *sums, uint64_t hash,
                                         struct sift_kept_span first, const uint64_t *values)
{
	struct sift_span_group *group;

	if (!(group = sift_arena_new(&sums->arena, *group)) || !sift_vec_push(&sums->groups, group) ||
	    !sift_map_put(&sums->by_hash, hash, group) ||
	    (sums->wants_buckets &&
	     !(group->buckets = sift_arena_alloc(&sums->arena, SIFT_BUCKETS, sizeof *group->buckets))))
		return NULL;
	memcpy(group->values, values, sizeof group->values);
	group->first = first;
	group->keys = sums->keys;
	group->watched = sums->watched & ~sums->keys;
	group->index = sums->groups.len;
	group->min_ns = UINT64_MAX;
	return group;
}

static SIFT_COLD struct sift_span_group *add_group(struct sift_span_sums *sums, uint64_t hash,
                                                   const struct sift_span *span, const uint64_t *values,
                                                   struct sift_error *err)
{
	struct sift_span_group *group;

	if (sift_periods_check(sums->periods, span->end_ns, err) < 0)
		return NULL;
	group = new_group(sums, hash, sift_span_keep(span), values);
	return group ? group : sift_no_memory_null(err);
}

static inline bool measure(const struct sift_span_sums *sums, struct sift_span_group *group,
                           const struct sift_span *span)
{
	uint64_t length = sift_span_length(span);

	if (length > group->max_ns || !group->count) {
		group->max_ns = length;
		group->max_start_ns = span->start_ns;
		group->max_task = span->task;
	}
	group->count++;
	group->total_ns += length;
	group->min_ns = sift_min(group->min_ns, length);
	for (unsigned known = span->known & ~sums->unsummed; known; known &= known - 1) {
		struct sift_figure_sum *figure = &group->figures[__builtin_ctz(known)];
		uint64_t value = span->figures[__builtin_ctz(known)];

		*figure = (struct sift_figure_sum){ figure->sum + value, sift_max(figure->most, value),
			                            figure->count + 1 };
	}
	if (group->buckets)
		group->buckets[sift_bucket_of(length)]++;
	return sums->skips_percentiles || sift_histogram_add(&group->histogram, length);
}

static struct sift_span_group *find_group(struct sift_span_sums *sums, const struct sift_span *span,
                                          struct sift_error *err)
{
	uint64_t values[SIFT_SPAN_KEYS], hash;
	struct sift_span_group *group;

	read_keys(sums, span, values);
	hash = hash_of(sums->keys, values);
	/* Keys whose hashes collide take the next free one. */
	while ((group = sift_map_get(&sums->by_hash, hash)) && find_differences(group, sums->keys, values))
		hash++;
	if (!group)
		return add_group(sums, hash, span, values, err);
	group->watched &= ~find_differences(group, group->watched, values);
	return group;
}

/* The default groupings have a shortcut: all that tells their groups apart is in two of a span's pointers. */
static inline bool has_shortcut(unsigned keys)
{
	return keys == SIFT_BY(TASK) || (keys & ~SIFT_BY_LABEL(0)) == SIFT_BY(NAME);
}

static inline struct sift_span_group *group_of(struct sift_span_sums *sums, const struct sift_span *span,
                                               struct sift_error *err)
{
	uint64_t key = sums->keys == SIFT_BY(TASK) ? (uintptr_t)span->task : name_key(span);
	const char *label = sums->keys & SIFT_BY_LABEL(0) ? span->labels[0] : NULL;
	struct sift_recent_group *recent = &sums->recent[sift_hash_top_bits(key, SIFT_RECENT_GROUP_BITS)];
	struct sift_span_group *group = recent->group;

	if (group && recent->key == key && recent->label == label)
		return group;
	group = find_group(sums, span, err);
	if (group && !group->watched && has_shortcut(sums->keys))
		*recent = (struct sift_recent_group){ key, label, group };
	return group;
}

int sift_span_sums_add(struct sift_span_sums *sums, const struct sift_span *span, struct sift_error *err)
{
	struct sift_span_group *group = group_of(sums, span, err);

	if (!group)
		return -1;
	if (span->doubt)
		group->unmeasured++;
	return span->doubt || measure(sums, group, span) ? 0 : sift_no_memory(err);
}

struct sift_kept_span sift_span_in_pool(struct sift_kept_span kept, bool with_task, bool with_stack,
                                        struct sift_pool *pool)
{
	struct sift_span *span = &kept.span;

	span->name = sift_pool_text(pool, span->name);
	for (unsigned i = 0; i < SIFT_SPAN_LABELS; i++)
		span->labels[i] = sift_pool_text(pool, span->labels[i]);
	span->scope = with_task ? span->scope : 0;
	span->task = sift_pool_task(pool, with_task ? span->task : NULL);
	span->path = sift_pool_path(pool, with_stack ? span->path : NULL);
	return (struct sift_kept_span){ *span, sift_pool_text(pool, kept.comm),
		                        sift_pool_text(pool, kept.cgroup), pool->source };
}

/* If there is none, it leaves in *@hash where to put one. */
static struct sift_span_group *find_merged(const struct sift_span_sums *sums, const uint64_t *values,
                                           const struct sift_tag *tag, uint64_t *hash)
{
	struct sift_span_group *group;

	*hash = sift_hash_mix(hash_of(sums->keys, values), (uintptr_t)tag);
	while ((group = sift_map_get(&sums->by_hash, *hash)) &&
	       (group->first.tag != tag || find_differences(group, sums->keys, values)))
		++*hash;
	return group;
}

const struct sift_span_group *sift_span_sums_find(const struct sift_span_sums *sums,
                                                  const struct sift_span_group *like)
{
	uint64_t hash;

	return find_merged(sums, like->values, like->first.tag, &hash);
}

static void add_figures(struct sift_span_group *group, const struct sift_span_group *part,
                        struct sift_pool *pool)
{
	if (part->count && (part->max_ns > group->max_ns || !group->count)) {
		group->max_ns = part->max_ns;
		group->max_start_ns = part->max_start_ns;
		group->max_task = sift_pool_task(pool, part->max_task);
		group->max_tag = pool->source;
	}
	group->count += part->count;
	group->unmeasured += part->unmeasured;
	group->total_ns += part->total_ns;
	group->min_ns = sift_min(group->min_ns, part->min_ns);
	for (unsigned i = 0; i < SIFT_SPAN_FIGURES; i++) {
		struct sift_figure_sum *figure = &group->figures[i], more = part->figures[i];

		*figure = (struct sift_figure_sum){ figure->sum + more.sum, sift_max(figure->most, more.most),
			                            figure->count + more.count };
	}
	for (unsigned i = 0; group->buckets && i < SIFT_BUCKETS; i++)
		group->buckets[i] += part->buckets[i];
	pool->failed |= !sift_histogram_merge(&group->histogram, &part->histogram);
}

static void merge_group(struct sift_span_sums *all, const struct sift_span_group *part,
                        struct sift_pool *pool)
{
	struct sift_kept_span first =
		sift_span_in_pool(part->first, sift_pool_keeps_ids(pool), all->keys & SIFT_BY(STACK), pool);
	uint64_t values[SIFT_SPAN_KEYS], hash;
	struct sift_span_group *group;

	first.tag = pool->tag;
	read_keys(all, &first.span, values);
	values[SIFT_SPANS_BY_COMM] = (uintptr_t)first.comm;
	values[SIFT_SPANS_BY_CGROUP] = (uintptr_t)first.cgroup;
	values[SIFT_SPANS_BY_PERIOD] = sift_pool_period(pool, part->values[SIFT_SPANS_BY_PERIOD]);
	/* A task's process may have come to light after its group began. */
	if (sift_pool_keeps_ids(pool))
		values[SIFT_SPANS_BY_PROCESS] = part->values[SIFT_SPANS_BY_PROCESS];
	if (!(group = find_merged(all, values, first.tag, &hash)) &&
	    !(group = new_group(all, hash, first, values))) {
		pool->failed = true;
		return;
	}
	group->watched &= (part->keys | part->watched) & ~find_differences(group, group->watched, values);
	add_figures(group, part, pool);
}

void sift_span_sums_merge(struct sift_span_sums *all, const struct sift_span_sums *part,
                          struct sift_pool *pool)
{
	static const struct sift_periods whole;
	unsigned ids = sift_pool_keeps_ids(pool) ? 0 : SIFT_BY(TASK) | SIFT_BY(PROCESS);

	/* Across recordings, tasks go by their names. */
	all->keys = (part->keys & ~ids) | (part->keys & ids ? SIFT_BY(COMM) : 0);
	all->watched = part->watched & ~ids;
	all->order = part->order;
	all->wants_buckets = part->wants_buckets;
	all->periods = &whole;
	for (size_t i = 0; i < part->groups.len && !pool->failed; i++)
		merge_group(all, part->groups.at[i], pool);
}

uint64_t sift_group_size(const struct sift_span_group *group, enum sift_span_order order)
{
	const uint64_t sizes[] = {
		group->total_ns,      group->count,  sift_group_average(group),        group->p50_ns,
		group->p99_ns,        group->max_ns, group->count ? group->min_ns : 0, 0,
		group->figures[0].sum
	};

	return sizes[order];
}

static int compare_groups(const void *left, const void *right, void *context)
{
	const struct sift_span_group *a = *(struct sift_span_group *const *)left,
				     *b = *(struct sift_span_group *const *)right;
	const struct sift_span_sums *sums = context;
	const char *a_name = a->first.span.name, *b_name = b->first.span.name;
	int rc = sums->keys & SIFT_BY(PERIOD)
	                 ? sift_compare(a->values[SIFT_SPANS_BY_PERIOD], b->values[SIFT_SPANS_BY_PERIOD])
	                 : 0;

	rc = rc ? rc : sift_compare(a->first.span.is_idle, b->first.span.is_idle);
	rc = rc ? rc : sift_compare(sift_group_size(b, sums->order), sift_group_size(a, sums->order));
	rc = rc ? rc : strcmp(a_name ? a_name : "", b_name ? b_name : "");
	return rc ? rc : sift_compare(a->index, b->index);
}

int sift_span_sums_finish(struct sift_span_sums *sums, struct sift_error *err)
{
	sift_vec_each(each, &sums->groups) {
		struct sift_span_group *group = *each;

		if (!sift_histogram_finish(&group->histogram))
			return sift_no_memory(err);
		/* A bucket's middle can lie outside the values in it. */
		group->p50_ns =
			sift_min(sift_max(sift_histogram_percentile(&group->histogram, 50), group->min_ns),
		                 group->max_ns);
		group->p99_ns =
			sift_min(sift_max(sift_histogram_percentile(&group->histogram, 99), group->min_ns),
		                 group->max_ns);
		if (!sums->keeps_histograms)
			sift_histogram_free(&group->histogram);
	}
	sift_vec_sort_r(&sums->groups, compare_groups, sums);
	return 0;
}

void sift_span_sums_free(struct sift_span_sums *sums)
{
	sift_vec_each(group, &sums->groups)
		sift_histogram_free(&(*group)->histogram);
	sift_vec_free(&sums->groups);
	sift_map_free(&sums->by_hash);
	sift_arena_free(&sums->arena);
}
