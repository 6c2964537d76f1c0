#include "reader/input/scout.h"

#include "reader/record/stamp.h"

/* Below this, starting a thread takes longer than it saves. */
#define LEAST_BYTES (4 * SIFT_MIB)
#define LEAST_STREAK SIFT_KIB
#define MOST_STREAKS 32768
#define PREFETCH_DISTANCE 2048

/* The size of the usual sample at @at, if that is what lies there, and all of it before @end; else 0. */
static inline size_t size_at(const struct sift_scout *scout, const uint8_t *at, const uint8_t *end)
{
	size_t size =
		end - at >= SIFT_RECORD_HEADER_SIZE ? sift_usual_size(scout->shared, at, scout->swap) : 0;

	return size <= (size_t)(end - at) ? size : 0;
}

static struct sift_streak survey(const struct sift_scout *scout, const uint8_t *at, const uint8_t *end)
{
	const struct sift_shared_layout shared = scout->shared;
	struct sift_streak streak = { .begin = at, .last_ns = 1 };

	for (size_t size;
	     (size_t)(at - streak.begin) < scout->streak_size && (size = size_at(scout, at, end));
	     at += size) {
		uint64_t time = sift_load_u64(at + shared.time, scout->swap);
		uint32_t cpu = shared.cpu ? sift_load_u32(at + shared.cpu, scout->swap) : 0;

		if (time < streak.last_ns || time >= SIFT_TIME_RESERVED ||
		    (streak.count && cpu != streak.cpu))
			break;
		__builtin_prefetch(at + PREFETCH_DISTANCE);
		__builtin_prefetch(at + PREFETCH_DISTANCE + 64);
		if (!streak.count++)
			streak.first_ns = time;
		streak.last_ns = time;
		streak.cpu = cpu;
	}
	streak.end = at;
	return streak;
}

static void *explore(void *context)
{
	struct sift_scout *scout = context;
	const uint8_t *map = scout->part->map.at, *end = map + scout->ground.end;
	struct sift_span seen = { scout->ground.begin, scout->ground.begin };

	while (seen.end < scout->ground.end && scout->streaks.len < MOST_STREAKS &&
	       !atomic_load_explicit(&scout->recalled, memory_order_relaxed)) {
		size_t size = size_at(scout, map + seen.end, end);

		if (size) {
			/* The scanner reads the first record of a block for itself, so leave it one. */
			struct sift_streak streak = survey(scout, map + seen.end + size, end);

			if (streak.end - streak.begin >= (ptrdiff_t)LEAST_STREAK)
				scout->streaks.at[scout->streaks.len++] = streak;
			seen.end = streak.end - map;
		} else {
			seen.end = sift_min(seen.end + sizeof(uint64_t), scout->ground.end);
		}
		if (seen.end - seen.begin >= SIFT_FOLIO_SIZE) {
			/* Whole folios go, so this is all but the one that is being read. */
			sift_part_release(scout->part,
			                  (struct sift_span){ seen.begin, seen.end - SIFT_FOLIO_SIZE });
			seen.begin = seen.end;
		}
	}
	sift_part_release(scout->part, seen);
	return NULL;
}

void sift_scout_send(struct sift_scout *scout, const struct sift_part *part, const struct sift_header *header,
                     size_t streak_size)
{
	uint64_t words = (part->data.end - part->data.begin) / sizeof(uint64_t);

	if (words < LEAST_BYTES / sizeof(uint64_t) || !sift_vec_reserve(&scout->streaks, MOST_STREAKS))
		return;
	scout->part = part;
	scout->ground = (struct sift_span){ part->data.begin + words / 2 * sizeof(uint64_t), part->data.end };
	scout->shared = header->shared;
	scout->swap = header->swap;
	scout->streak_size = streak_size;
	scout->is_out = pthread_create(&scout->thread, NULL, explore, scout) == 0;
}

static void await(struct sift_scout *scout)
{
	pthread_join(scout->thread, NULL);
	scout->is_out = false;
}

const struct sift_streak *sift_scout_next(struct sift_scout *scout, const uint8_t *at)
{
	if (scout->is_out) {
		if (at < scout->part->map.at + scout->ground.begin)
			return NULL;
		await(scout);
	}
	while (scout->passed < scout->streaks.len && scout->streaks.at[scout->passed].begin < at)
		scout->passed++;
	return scout->passed < scout->streaks.len ? &scout->streaks.at[scout->passed] : NULL;
}

void sift_scout_free(struct sift_scout *scout)
{
	if (scout->is_out) {
		atomic_store(&scout->recalled, true);
		await(scout);
	}
	sift_vec_free(&scout->streaks);
}
