/* Records from several places, to be taken in the order of time. */
#pragma once

#include "reader/base/vec.h"
#include "tools/record/capture/form.h"

struct sift_agenda_item {
	uint64_t time;
	size_t rank; /* among those of the same time */
	const uint8_t *record;
};

/* All zeros is empty. It borrows the records. */
typedef SIFT_VEC(struct sift_agenda_item) sift_agenda;

/* False when out of memory. */
static inline bool sift_agenda_add(sift_agenda *agenda, const uint8_t *record, uint64_t time)
{
	struct sift_agenda_item item = { time, agenda->len, record };

	return sift_vec_push(agenda, item);
}

/* For sift_vec_sort(). */
static inline int sift_agenda_order(const void *a, const void *b)
{
	const struct sift_agenda_item *x = a, *y = b;

	return x->time != y->time ? sift_compare(x->time, y->time) : sift_compare(x->rank, y->rank);
}
