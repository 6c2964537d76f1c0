/* The unwind rule for each location, worked out on first use. Rules repeat so much that each is kept once. */
#pragma once

#include "decode/symbols/resolver.h"
#include "decode/unwind/rule.h"

/* Starts with: struct sift_rulebook rules = { .resolver = ..., .arch = ... }. Free it before the resolver. */
struct sift_rulebook {
	struct sift_resolver *resolver;
	const struct sift_arch *arch;

	SIFT_VEC(const struct sift_rule *) by_location;
	SIFT_VEC(struct sift_eh_frame) by_dso;
	struct sift_intern kept;
};

const struct sift_rule *sift_rulebook_add(struct sift_rulebook *rules, const struct sift_location *location);

/* NULL when out of memory. */
static inline const struct sift_rule *sift_rulebook_find(struct sift_rulebook *rules,
                                                         const struct sift_location *location)
{
	if (location->index < rules->by_location.len && rules->by_location.at[location->index])
		return rules->by_location.at[location->index];
	return sift_rulebook_add(rules, location);
}

void sift_rulebook_free(struct sift_rulebook *rules);
