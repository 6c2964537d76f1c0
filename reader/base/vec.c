#include "reader/base/vec.h"

SIFT_COLD bool sift_vec_grow(void *array, size_t *cap, size_t wanted, size_t item_size)
{
	size_t count = sift_max(wanted, sift_max(4, *cap + *cap / 2));
	void *items;

	memcpy(&items, array, sizeof items);
	items = sift_realloc(items, count, item_size);
	if (!items)
		return false;
	memcpy(array, &items, sizeof items);
	*cap = count;
	return true;
}
