/*
 * Finds the earliest of a changing set of runs. Which CPU has the next record is a coin toss, and a heap pays
 * for that in mispredicted branches. A tournament plays the same matches whoever wins, so only a tie needs a
 * branch. All zeros is empty.
 */
#pragma once

#include "reader/base/vec.h"

#define SIFT_SEAT_BITS 20
/* Past every time that takes part. */
#define SIFT_NEVER (UINT64_MAX - 1)

struct sift_player {
	uint64_t time;
	uint64_t tag; /* a rank, which breaks ties, above SIFT_SEAT_BITS of seat number */
};

struct sift_tournament {
	struct sift_player *nodes; /* [1] is the winner, and the seats follow the matches, from [seats] */
	void **items;              /* by seat */
	size_t seats;              /* a power of two */
	SIFT_VEC(uint32_t) free_seats;
};

static inline bool sift_tournament_is_empty(const struct sift_tournament *t)
{
	return t->free_seats.len == t->seats;
}

static inline size_t sift_player_seat(struct sift_player player)
{
	return player.tag & ((1 << SIFT_SEAT_BITS) - 1);
}

/* Seats @player, and replays the matches on its way to the top. */
static inline void sift_tournament_play(struct sift_tournament *t, struct sift_player player)
{
	struct sift_player *nodes = t->nodes;
	size_t node = t->seats + sift_player_seat(player);
	uint64_t time = player.time, tag = player.tag;

	for (; node > 1; node /= 2) {
		uint64_t other_time = nodes[node ^ 1].time, other_tag = nodes[node ^ 1].tag;
		uint64_t lost = -(uint64_t)(other_time < time);

		if (sift_unlikely(other_time == time))
			lost = -(uint64_t)(other_tag < tag);
		nodes[node].time = time;
		nodes[node].tag = tag;
		time = sift_min(time, other_time);
		tag ^= (tag ^ other_tag) & lost;
	}
	nodes[1].time = time;
	nodes[1].tag = tag;
}

/* False when out of memory or of seats. */
bool sift_tournament_enter(struct sift_tournament *t, uint64_t time, uint64_t rank, void *item);
/* Takes out the winner, and returns its item. */
void *sift_tournament_retire(struct sift_tournament *t);
void sift_tournament_free(struct sift_tournament *t);
