/* Items that go to a second thread, or are taken at once. */
#include "reader/base/channel.h"
#include "tests/support/test.h"

#define ITEMS 100000
/* More than a batch holds. */
#define LONG_ITEM 300000

struct item {
	uint64_t number, len;
	uint8_t bytes[];
};

struct taker {
	uint64_t taken, fails_at;
	bool is_garbled;
};

static int take(void *context, const void *sent, struct sift_error *err)
{
	const struct item *item = sent;
	struct taker *taker = context;

	taker->is_garbled |= item->number != taker->taken;
	for (size_t i = 0; i < item->len; i++)
		taker->is_garbled |= item->bytes[i] != (uint8_t)(item->number + i);
	return ++taker->taken == taker->fails_at ? sift_fail(err, SIFT_IO, "it is full") : 0;
}

static int send_all(struct taker *taker, bool threaded, struct sift_error *err)
{
	struct sift_workers worker = { 0 };
	struct sift_channel channel = { take, taker, .worker = threaded ? &worker : NULL };
	int rc = 0;

	for (uint64_t number = 0; !rc && number < ITEMS; number++) {
		size_t len = number % 20000 == 7 ? LONG_ITEM : number % 23;
		struct item *item = sift_channel_room(&channel, sizeof *item + len, err);

		if (!item) {
			rc = -1;
			break;
		}
		*item = (struct item){ number, len };
		for (size_t i = 0; i < len; i++)
			item->bytes[i] = number + i;
		rc = sift_channel_send(&channel, err);
	}
	rc = rc ? rc : sift_channel_finish(&channel, err);
	sift_channel_free(&channel);
	sift_workers_stop(&worker);
	return rc;
}

TEST(items_of_any_size_arrive_whole_and_in_order)
{
	for (int threaded = 0; threaded <= 1; threaded++) {
		struct sift_error err = { 0 };
		struct taker taker = { 0 };

		require(send_all(&taker, threaded, &err) == 0, "%s", err.text);
		require(!taker.is_garbled, "an item changed on its way");
		assert_number(taker.taken, ITEMS, "the items");
	}
}

TEST(a_failure_reaches_the_sender_and_nothing_is_taken_after_it)
{
	static const uint64_t places[] = { 1, ITEMS / 2, ITEMS };

	for (size_t i = 0; i < 2 * COUNT(places); i++) {
		struct taker taker = { .fails_at = places[i / 2] };
		struct sift_error err = { 0 };

		require(send_all(&taker, i % 2, &err) < 0, "it did not fail");
		assert_text(err.text, "it is full");
		assert_number(taker.taken, taker.fails_at, "the items");
	}
}
