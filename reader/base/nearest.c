#include "reader/base/nearest.h"

#include <string.h>
#include <strings.h>

#define LONGEST 64

static bool same_letter(const char *a, const char *b)
{
	return !strncasecmp(a, b, 1);
}

/* Insertions, deletions, changes and swaps of neighbours each count 1. */
static size_t edit_distance(const char *a, size_t a_len, const char *b, size_t b_len)
{
	uint8_t cost[LONGEST + 1][LONGEST + 1];

	for (size_t i = 0; i <= a_len; i++) {
		for (size_t j = 0; j <= b_len; j++) {
			size_t least = i + j;

			if (i && j)
				least = sift_min(sift_min(cost[i - 1][j], cost[i][j - 1]) + 1,
				                 cost[i - 1][j - 1] +
				                         (same_letter(&a[i - 1], &b[j - 1]) ? 0 : 1));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				least = sift_min(least, cost[i - 2][j - 2] + 1);
			cost[i][j] = least;
		}
	}
	return cost[a_len][b_len];
}

void sift_nearest_offer(struct sift_nearest *nearest, const char *candidate)
{
	struct sift_text typed = nearest->typed;
	size_t len = strlen(candidate), limit = typed.len < 3 ? 0 : typed.len / 3 + 1, distance;

	if (len > LONGEST || typed.len > LONGEST)
		return;
	distance = edit_distance(typed.at, typed.len, candidate, len);
	if (typed.len >= 3 && !strncasecmp(typed.at, candidate, typed.len))
		distance = sift_min(distance, limit);
	if (distance <= limit && (!nearest->best || distance < nearest->distance)) {
		nearest->best = candidate;
		nearest->distance = distance;
	}
}

bool sift_nearest_suggest(const struct sift_nearest *nearest, const char *prefix, struct sift_error *err)
{
	if (nearest->best)
		sift_error_append(err, "; did you mean %s%s?", prefix, nearest->best);
	return nearest->best;
}
