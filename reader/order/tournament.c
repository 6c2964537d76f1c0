#include "reader/order/tournament.h"

static void vacate(struct sift_tournament *t, size_t seat)
{
	sift_tournament_play(t, (struct sift_player){ SIFT_NEVER, seat });
	t->free_seats.at[t->free_seats.len++] = seat;
}

static bool double_seats(struct sift_tournament *t)
{
	size_t before = t->seats, seats = before ? 2 * before : 1;
	struct sift_player *old = t->nodes, *nodes;
	void **items;

	if (seats >> SIFT_SEAT_BITS > 1 || !sift_vec_reserve(&t->free_seats, seats) ||
	    !(items = sift_realloc(t->items, seats, sizeof *items)))
		return false;
	t->items = items;
	nodes = sift_zalloc(2 * seats, sizeof *nodes);
	if (!nodes)
		return false;
	t->nodes = nodes;
	t->seats = seats;
	for (size_t seat = 0; seat < before; seat++)
		sift_tournament_play(t, old[before + seat]);
	for (size_t seat = before; seat < seats; seat++)
		vacate(t, seat);
	sift_free(old);
	return true;
}

bool sift_tournament_enter(struct sift_tournament *t, uint64_t time, uint64_t rank, void *item)
{
	size_t seat;

	if (!t->free_seats.len && !double_seats(t))
		return false;
	seat = t->free_seats.at[--t->free_seats.len];
	t->items[seat] = item;
	sift_tournament_play(t, (struct sift_player){ time, rank << SIFT_SEAT_BITS | seat });
	return true;
}

void *sift_tournament_retire(struct sift_tournament *t)
{
	size_t seat = sift_player_seat(t->nodes[1]);

	vacate(t, seat);
	return t->items[seat];
}

void sift_tournament_free(struct sift_tournament *t)
{
	sift_free(t->nodes);
	sift_free(t->items);
	sift_vec_free(&t->free_seats);
	*t = (struct sift_tournament){ 0 };
}
