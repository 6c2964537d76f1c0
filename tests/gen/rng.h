/* Seeded random numbers that are the same on every machine (SplitMix64). Any state is a good seed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct rng {
	uint64_t state;
};

static inline uint64_t rng_next(struct rng *rng)
{
	uint64_t z = rng->state += UINT64_C(0x9e3779b97f4a7c15);

	z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
	return z ^ z >> 31;
}

/* From 0 to @limit - 1, or 0 if there is no such number. */
static inline uint64_t rng_below(struct rng *rng, uint64_t limit)
{
	return limit ? rng_next(rng) % limit : 0;
}

/* True once in @times, and never if @times is 0. */
static inline bool rng_one_in(struct rng *rng, uint64_t times)
{
	return times && !rng_below(rng, times);
}

/* From 2^@low to just under 2^@high, with each power of two as likely as any other. */
static inline uint64_t rng_spread(struct rng *rng, unsigned low, unsigned high)
{
	uint64_t base = UINT64_C(1) << (low + rng_below(rng, high - low));

	return base + rng_below(rng, base);
}
