#include "decode/profile/outline.h"

/* The index of the first event in the group of @event. */
static size_t leader_of(const struct sift_outline *outline, size_t event)
{
	const struct sift_header *header;

	if (!outline->joins_groups)
		return event;
	header = sift_resolver_header(outline->profile->stack->resolver);
	return sift_header_feature(header, SIFT_FEATURE_GROUP_DESC).len
	               ? sift_header_group(header, event).leader
	               : 0;
}

static bool is_member(const struct sift_outline *outline, size_t event, size_t leader)
{
	return outline->profile->events.at[event].attr && leader_of(outline, event) == leader;
}

bool sift_outline_begins_at(const struct sift_outline *outline, size_t event)
{
	size_t leader = leader_of(outline, event);

	for (size_t earlier = leader; earlier < event; earlier++)
		if (is_member(outline, earlier, leader))
			return false;
	return outline->profile->events.at[event].attr;
}

static bool is_shown(const struct sift_outline *outline, const struct sift_entry *entry)
{
	const struct sift_profile *profile = outline->profile;

	return !outline->percent_limit ||
	       sift_profile_percent(profile, entry, sift_entry_weight(profile, entry).period) >=
	               outline->percent_limit;
}

/* Where the entries of the events from @event on begin. */
static struct sift_entry *const *entries_from(const struct sift_profile *profile, size_t event)
{
	size_t low = 0, high = profile->entries.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (profile->entries.at[middle]->context->attr->index < event)
			low = middle + 1;
		else
			high = middle;
	}
	return profile->entries.at + low;
}

/* Declares @entry, and points it to each of the entries of @attr. The profile must have some. */
#define each_entry(entry, profile, attr)                                                      \
	for (struct sift_entry *const *(entry) = entries_from(profile, (attr)->index),        \
	                              *const *end = entries_from(profile, (attr)->index + 1); \
	     (entry) < end; (entry)++)

/* The helpers give false when out of memory. */

static bool list(struct sift_outline *outline)
{
	each_entry(entry, outline->profile, outline->events.at[0])
		if (is_shown(outline, *entry) &&
		    !sift_vec_push(&outline->rows, (struct sift_outline_row){ .entry = *entry }))
			return false;
	return true;
}

static bool join_member(struct sift_outline *outline, struct sift_intern *keys, size_t member)
{
	each_entry(entry, outline->profile, outline->events.at[member]) {
		struct {
			struct sift_context context;
			const struct sift_site *site;
		} key = { *(*entry)->context, (*entry)->site };
		struct sift_outline_row row = { .entry = *entry };
		const struct sift_interned *known;

		key.context.attr = NULL;
		if (!(known = sift_intern(keys, &key, sizeof key)))
			return false;
		if (known->id == outline->rows.len &&
		    (!(row.members =
		               sift_arena_alloc(&outline->arena, outline->events.len, sizeof *row.members)) ||
		     !sift_vec_push(&outline->rows, row)))
			return false;
		outline->rows.at[known->id].members[member] = *entry;
	}
	return true;
}

/* The rows are in the order of one member, and those that it lacks follow. */
static bool join(struct sift_outline *outline)
{
	size_t first = outline->sorting_member < outline->events.len ? outline->sorting_member : 0, kept = 0;
	struct sift_intern keys = { 0 };
	bool ok = join_member(outline, &keys, first);

	for (size_t member = 0; ok && member < outline->events.len; member++)
		ok = member == first || join_member(outline, &keys, member);
	sift_intern_free(&keys);
	sift_vec_each(row, &outline->rows)
		if (!outline->percent_limit ||
		    (row->members[first] && is_shown(outline, row->members[first])))
			outline->rows.at[kept++] = *row;
	outline->rows.len = kept;
	return ok;
}

/* A value of one key, below values of those before it. */
struct level {
	struct sift_entry *sum;
	uint32_t above; /* its index plus 1; 0 at the top */
	uint32_t index;
};

struct hierarchy {
	SIFT_VEC(struct level) levels;
	SIFT_VEC(uint32_t) first_below; /* by `above`: where those begin once they are sorted, plus 1 */
	struct sift_intern keys, texts;
};

/* Values are the same if they read the same. Gives the level's index plus 1, or 0. */
static uint32_t add_to_level(struct sift_outline *outline, struct hierarchy *hierarchy, uint32_t above,
                             struct sift_key_text text, const struct sift_entry *entry)
{
	const char *name = text.function ? text.function->sym : text.name;
	struct {
		char before[sizeof text.before];
		const char *name;
		uint64_t address, above;
	} key = { .address = text.function ? text.function->addr : 0, .above = above };
	struct level level = { .above = above, .index = hierarchy->levels.len };
	const struct sift_interned *known;

	memcpy(key.before, text.before, sizeof key.before);
	if ((name && !(key.name = sift_intern_text(&hierarchy->texts, sift_text_of(name)))) ||
	    !(known = sift_intern(&hierarchy->keys, &key, sizeof key)))
		return 0;
	if (known->id < hierarchy->levels.len) {
		struct sift_entry *sum = hierarchy->levels.at[known->id].sum;

		sift_weight_add(&sum->self, entry->self);
		sum->cpu_period += entry->cpu_period;
		sum->first = 0;
		return known->id + 1;
	}
	if (!(level.sum = sift_arena_new(&outline->arena, *level.sum)) ||
	    !sift_vec_push(&hierarchy->levels, level))
		return 0;
	*level.sum = *entry;
	return known->id + 1;
}

static int compare_levels(const void *left, const void *right)
{
	const struct level *a = left, *b = right;
	int rc = sift_compare(a->above, b->above);

	rc = rc ? rc : sift_compare(b->sum->self.period, a->sum->self.period);
	return rc ? rc : sift_compare(a->index, b->index);
}

static bool list_below(struct sift_outline *outline, const struct hierarchy *hierarchy, uint32_t above,
                       uint32_t depth)
{
	for (size_t next = hierarchy->first_below.at[above]; next && next <= hierarchy->levels.len; next++) {
		const struct level *level = &hierarchy->levels.at[next - 1];

		if (level->above != above || !is_shown(outline, level->sum))
			break;
		if (!sift_vec_push(&outline->rows, (struct sift_outline_row){ level->sum, .depth = depth }) ||
		    !list_below(outline, hierarchy, level->index + 1, depth + 1))
			return false;
	}
	return true;
}

static bool nest(struct sift_outline *outline, struct hierarchy *hierarchy)
{
	each_entry(entry, outline->profile, outline->events.at[0]) {
		struct sift_label label = sift_label_of(*entry);
		uint32_t above = 0;

		for (size_t i = 0; i < outline->level_count; i++)
			if (!(above = add_to_level(outline, hierarchy, above,
			                           outline->levels[i]->label(&label), *entry)))
				return false;
	}
	if (!sift_vec_extend(&hierarchy->first_below, hierarchy->levels.len + 1))
		return false;
	sift_vec_sort(&hierarchy->levels, compare_levels);
	for (size_t i = hierarchy->levels.len; i--;)
		hierarchy->first_below.at[hierarchy->levels.at[i].above] = i + 1;
	return list_below(outline, hierarchy, 0, 0);
}

static bool make_rows(struct sift_outline *outline)
{
	struct hierarchy hierarchy = { 0 };
	bool ok;

	if (!outline->level_count)
		return outline->events.len > 1 ? join(outline) : list(outline);
	ok = nest(outline, &hierarchy);
	sift_vec_free(&hierarchy.levels);
	sift_vec_free(&hierarchy.first_below);
	sift_intern_free(&hierarchy.keys);
	sift_intern_free(&hierarchy.texts);
	return ok;
}

int sift_outline_make(struct sift_outline *outline, size_t event, struct sift_error *err)
{
	const struct sift_profile *profile = outline->profile;
	size_t leader = leader_of(outline, event),
	       end = outline->joins_groups ? profile->events.len : sift_min(event + 1, profile->events.len);

	outline->events.len = outline->rows.len = 0;
	sift_arena_free(&outline->arena);
	for (size_t i = event; i < end; i++)
		if (is_member(outline, i, leader) &&
		    !sift_vec_push(&outline->events, profile->events.at[i].attr))
			return sift_no_memory(err);
	return !profile->entries.len || !outline->events.len || make_rows(outline) ? 0 : sift_no_memory(err);
}

void sift_outline_free(struct sift_outline *outline)
{
	sift_vec_free(&outline->events);
	sift_vec_free(&outline->rows);
	sift_arena_free(&outline->arena);
}
