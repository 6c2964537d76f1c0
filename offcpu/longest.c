#include "offcpu/longest.h"

static int compare_waits(const void *left, const void *right)
{
	const struct sift_ranked_wait *a = left, *b = right;
	int rc = sift_compare(b->length, a->length);

	rc = rc ? rc : sift_compare(a->wait.end_ns, b->wait.end_ns);
	return rc ? rc : sift_compare(a->wait.task->index, b->wait.task->index);
}

void sift_longest_sort(struct sift_longest *longest)
{
	sift_vec_sort(&longest->waits, compare_waits);
	if (!longest->most || longest->waits.len < longest->most)
		return;
	longest->waits.len = longest->most;
	longest->threshold = longest->waits.at[longest->most - 1].length;
}

bool sift_longest_offer(struct sift_longest *longest, const struct sift_wait *wait, uint64_t length)
{
	if (length < longest->threshold)
		return true;
	if (longest->waits.len / 2 >= longest->most)
		sift_longest_sort(longest);
	return sift_vec_push(&longest->waits,
	                     (struct sift_ranked_wait){ *wait, wait->task->comm, length, NULL });
}
