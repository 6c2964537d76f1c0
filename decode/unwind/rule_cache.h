/* The unwind rule for each location, worked out on first use. Rules repeat so much that each is kept once. */
#pragma once

#include "decode/symbols/resolver.h"
#include "decode/unwind/rule.h"

/* Starts with: struct sift_rule_cache rules = { .resolver = ..., .arch = ... }. Free it before the resolver.
 */
struct sift_rule_cache {
	struct sift_resolver *resolver;
	const struct sift_arch *arch;

	SIFT_VEC(const struct sift_rule *) by_location;
	SIFT_VEC(struct sift_eh_frame) by_dso;
	struct sift_intern kept;
};

const struct sift_rule *sift_rule_cache_add(struct sift_rule_cache *rules,
                                            const struct sift_location *location);

/* NULL when out of memory. */
static inline const struct sift_rule *sift_rule_cache_find(struct sift_rule_cache *rules,
                                                           const struct sift_location *location)
{
	if (location->index < rules->by_location.len && rules->by_location.at[location->index])
		return rules->by_location.at[location->index];
	return sift_rule_cache_add(rules, location);
}

void sift_rule_cache_free(struct sift_rule_cache *rules);
