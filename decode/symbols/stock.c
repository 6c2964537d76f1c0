#include "decode/symbols/stock.h"

/*
 * An item is stale once so many recordings in a row had no use for it. Stale ones stay up to a total size,
 * for a fleet whose programs take turns; but not all, or a thousand builds would.
 */
#define MOST_UNUSED 8
#define MOST_STALE_BYTES (64 * SIFT_MIB)
/* What an item counts for beyond its `bytes`, so that the small ones stay few too. */
#define LEAST_BYTES (64 * SIFT_KIB)

/* It has one holder. */
static struct sift_stocked *new_item(uint64_t key, size_t size, void (*free)(void *item))
{
	struct sift_stocked *item = sift_zalloc(1, size);

	if (item)
		*item = (struct sift_stocked){ .key = key, .holders = 1, .free = free };
	return item;
}

void *sift_stock_take(struct sift_stock *stock, uint64_t key, size_t size, void (*free)(void *item))
{
	struct sift_stocked *item;

	if (stock) {
		pthread_mutex_lock(&stock->lock);
		item = sift_map_get(&stock->items, key);
		if (!item && (item = new_item(key, size, free)) && !sift_map_put(&stock->items, key, item)) {
			sift_free(item);
			item = NULL;
		}
		if (item) {
			item->holders++;
			item->last_turn = stock->turn;
		}
		pthread_mutex_unlock(&stock->lock);
	} else {
		item = new_item(key, size, free);
	}
	if (item)
		sift_stocked_lock(item);
	return item;
}

void sift_stocked_drop(struct sift_stocked *item)
{
	if (--item->holders)
		return;
	if (item->free)
		item->free(item);
	sift_holds_free(&item->needs);
	sift_free(item);
}

bool sift_holds_add(sift_holds *holds, struct sift_stocked *item)
{
	/* One file often serves several purposes in a row, and its size must count once. */
	if (holds->len && holds->at[holds->len - 1] == item)
		return true;
	if (!sift_vec_push(holds, item))
		return false;
	item->holders++;
	return true;
}

void sift_holds_free(sift_holds *holds)
{
	sift_vec_each(held, holds)
		sift_stocked_drop(*held);
	sift_vec_free(holds);
}

/* The item to let go next, or NULL. One that another needs counts as part of that. */
static struct sift_stocked *find_surplus(const struct sift_stock *stock)
{
	struct sift_stocked *oldest = NULL;
	uint64_t bytes = 0;

	sift_map_each(slot, &stock->items) {
		struct sift_stocked *item = slot->value;

		if (item->holders > 1 || stock->turn - item->last_turn <= MOST_UNUSED)
			continue;
		bytes += LEAST_BYTES + item->bytes;
		sift_vec_each(needed, &item->needs)
			bytes += (*needed)->bytes;
		if (!oldest || item->last_turn < oldest->last_turn)
			oldest = item;
	}
	return bytes > MOST_STALE_BYTES ? oldest : NULL;
}

void sift_stock_end_turn(struct sift_stock *stock)
{
	struct sift_stocked *surplus;

	pthread_mutex_lock(&stock->lock);
	stock->turn++;
	while ((surplus = find_surplus(stock))) {
		sift_map_remove(&stock->items, surplus->key);
		sift_stocked_drop(surplus);
	}
	pthread_mutex_unlock(&stock->lock);
}

void sift_stock_free(struct sift_stock *stock)
{
	sift_map_each(slot, &stock->items)
		sift_stocked_drop(slot->value);
	sift_map_free(&stock->items);
}
