/* It is apart from hit.c so that the recorder, which has no resolver, can read hits. */
#include "decode/hit.h"

const struct sift_location *sift_hit_locate(const struct sift_hit *hit, struct sift_resolver *resolver,
                                            uint64_t address)
{
	bool in_kernel = sift_hit_in_kernel(hit);
	const struct sift_location *location =
		sift_resolver_locate(resolver, hit->task, in_kernel, address, hit->time);

	return !location || location->dso
	               ? location
	               : sift_resolver_locate(resolver, hit->task, !in_kernel, address, hit->time);
}
