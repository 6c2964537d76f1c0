/* Logs that outgrow their store's memory. */
#include "reader/base/log.h"
#include "tests/gen/rng.h"
#include "tests/support/test.h"

/* Its size does not divide a page's. */
struct record {
	uint64_t time, log, number;
};

#define LOGS 3
#define RECORDS ((uint64_t)SIFT_LOG_FRAMES * SIFT_LOG_PAGE / sizeof(struct record) / 2)

static void fill(struct sift_log_store *store, struct sift_log *logs)
{
	for (uint64_t i = 0; i < RECORDS; i++)
		for (uint64_t log = 0; log < LOGS; log++)
			sift_log_add(store, &logs[log], struct record, 10 * (i / 2 + 1), log, i);
	sift_log_store_seal(store);
}

static void release(struct sift_log_store *store, struct sift_log *logs)
{
	for (size_t log = 0; log < LOGS; log++)
		sift_log_free(&logs[log]);
	sift_log_store_free(store);
	assert_text(list_folder("tmp"), "");
}

TEST(any_record_comes_back_from_the_file)
{
	struct sift_error err = { 0 };
	struct sift_log_store store = { .err = &err, .threaded = true };
	struct sift_log logs[LOGS] = { 0 };
	struct rng rng = { 1 };

	fill(&store, logs);
	require(store.fd, "nothing was saved");
	for (int turn = 0; turn < 20000; turn++) {
		uint64_t log = rng_below(&rng, LOGS), i = rng_below(&rng, RECORDS);
		struct record record = sift_log_at(&store, &logs[log], struct record, i);

		assert_number(record.log, log, "its log");
		assert_number(record.number, i, "its number");
		assert_number(sift_log_after(&store, &logs[log], struct record, record.time - 1), i & ~1,
		              "the first of its time");
	}
	require(!store.failed, "%s", err.text);
	release(&store, logs);
}

TEST(a_file_that_cannot_be_made_is_a_failure_that_sticks)
{
	struct sift_error err = { 0 };
	struct sift_log_store store = { .err = &err };
	struct sift_log logs[LOGS] = { 0 };
	const char *before = text_of("%s", getenv("TMPDIR"));

	setenv("TMPDIR", "nowhere", 1);
	fill(&store, logs);
	setenv("TMPDIR", before, 1);
	require(store.failed, "it did not fail");
	assert_contains(err.text, "nowhere");
	release(&store, logs);
}
