#include "reader/input/prescan.h"

#include "reader/base/prefetch.h"
#include "reader/record/stamp.h"

/* Below this, starting a thread takes longer than it saves. */
#define LEAST_BYTES (4 * SIFT_MIB)
#define LEAST_RUN_BYTES SIFT_KIB
#define MOST_RUNS 32768
#define PREFETCH_DISTANCE 2048

/* The size of the usual sample at @at, if that is what lies there, and all of it before @end; else 0. */
static inline size_t size_at(const struct sift_prescan *prescan, const uint8_t *at, const uint8_t *end)
{
	size_t size =
		end - at >= SIFT_RECORD_HEADER_SIZE ? sift_usual_size(prescan->shared, at, prescan->swap) : 0;

	return size <= (size_t)(end - at) ? size : 0;
}

static struct sift_sample_run read_run(const struct sift_prescan *prescan, const uint8_t *at,
                                       const uint8_t *end)
{
	const struct sift_shared_layout shared = prescan->shared;
	struct sift_sample_run run = { .begin = at, .last_ns = 1 };

	for (size_t size; (size_t)(at - run.begin) < prescan->run_size && (size = size_at(prescan, at, end));
	     at += size) {
		uint64_t time = sift_load_u64(at + shared.time, prescan->swap);
		uint32_t cpu = shared.cpu ? sift_load_u32(at + shared.cpu, prescan->swap) : 0;

		if (time < run.last_ns || time >= SIFT_TIME_RESERVED || (run.count && cpu != run.cpu))
			break;
		sift_prefetch_two_lines(at + PREFETCH_DISTANCE);
		if (!run.count)
			run.first_ns = time;
		run.count++;
		run.last_ns = time;
		run.cpu = cpu;
	}
	run.end = at;
	return run;
}

static void find_runs(struct sift_job *job, unsigned thread SIFT_UNUSED)
{
	struct sift_prescan *prescan = sift_container(job, struct sift_prescan, job);
	const uint8_t *map = prescan->part->map.at, *end = map + prescan->span.end;
	struct sift_extent seen = { prescan->span.begin, prescan->span.begin };

	while (seen.end < prescan->span.end && prescan->runs.len < MOST_RUNS &&
	       !atomic_load_explicit(&prescan->cancelled, memory_order_relaxed)) {
		size_t size = size_at(prescan, map + seen.end, end);

		if (size) {
			/* The scanner reads the first record of a block for itself, so leave it one. */
			struct sift_sample_run run = read_run(prescan, map + seen.end + size, end);

			if (run.end - run.begin >= (ptrdiff_t)LEAST_RUN_BYTES)
				prescan->runs.at[prescan->runs.len++] = run;
			seen.end = run.end - map;
		} else {
			seen.end = sift_min(seen.end + sizeof(uint64_t), prescan->span.end);
		}
		if (seen.end - seen.begin >= SIFT_FOLIO_SIZE) {
			/* Whole folios go, so this is all but the one that is being read. */
			sift_part_release(prescan->part,
			                  (struct sift_extent){ seen.begin, seen.end - SIFT_FOLIO_SIZE });
			seen.begin = seen.end;
		}
	}
	sift_part_release(prescan->part, seen);
}

void sift_prescan_start(struct sift_prescan *prescan, const struct sift_part *part,
                        const struct sift_header *header, size_t run_size)
{
	uint64_t words = (part->data.end - part->data.begin) / sizeof(uint64_t);

	if (words < LEAST_BYTES / sizeof(uint64_t) || !sift_vec_reserve(&prescan->runs, MOST_RUNS))
		return;
	prescan->part = part;
	prescan->span =
		(struct sift_extent){ part->data.begin + words / 2 * sizeof(uint64_t), part->data.end };
	prescan->shared = header->shared;
	prescan->swap = header->swap;
	prescan->run_size = run_size;
	prescan->job.run = find_runs;
	if (sift_workers_start(&prescan->worker, 1, 1))
		sift_workers_post(&prescan->worker, &prescan->job);
}

const struct sift_sample_run *sift_prescan_next(struct sift_prescan *prescan, const uint8_t *at)
{
	if (prescan->worker.count) {
		if (at < prescan->part->map.at + prescan->span.begin)
			return NULL;
		sift_workers_wait(&prescan->worker, &prescan->job);
		sift_workers_stop(&prescan->worker);
	}
	while (prescan->passed < prescan->runs.len && prescan->runs.at[prescan->passed].begin < at)
		prescan->passed++;
	return prescan->passed < prescan->runs.len ? &prescan->runs.at[prescan->passed] : NULL;
}

void sift_prescan_free(struct sift_prescan *prescan)
{
	prescan->cancelled = true;
	sift_workers_stop(&prescan->worker);
	sift_vec_free(&prescan->runs);
}
