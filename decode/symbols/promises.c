/* Locations in the kernel that are given out while its symbols are still being read, and filled in later. */
#include "decode/symbols/state.h"

void sift_resolver_allow_promises(struct sift_resolver *resolver)
{
	resolver->may_promise = true;
}

bool sift_resolver_owes(const struct sift_resolver *resolver)
{
	return resolver->promises.len;
}

SIFT_APART const struct sift_location *sift_resolver_promise(struct sift_resolver *resolver, uint64_t address,
                                                             uint64_t time)
{
	struct sift_kernel *kernel = &resolver->kernel;
	struct sift_promise *promise;

	if (!kernel->binary || kernel->binary->loaded || address < kernel->start || address >= kernel->end ||
	    sift_space_find(&kernel->extras, address))
		return sift_resolver_locate(resolver, NULL, true, address, time);
	promise = sift_map_get(&resolver->promises, address);
	if (promise)
		return &promise->spot.location;
	if (!sift_resolver_owes(resolver)) {
		if (!sift_catalog_identify(&resolver->catalog, kernel->binary) ||
		    !sift_kernel_read_ahead(kernel, &resolver->finder))
			return NULL;
		if (!kernel->errand.running)
			return sift_resolver_locate(resolver, NULL, true, address, time);
	}
	promise = sift_arena_new(&resolver->arena, *promise);
	if (!promise || !sift_map_put(&resolver->promises, address, promise))
		return NULL;
	promise->spot.location = (struct sift_location){ .offset = address, .index = SIFT_PROMISED };
	return &promise->spot.location;
}

bool sift_resolver_settle(struct sift_resolver *resolver)
{
	resolver->may_promise = false;
	sift_map_each(slot, &resolver->promises) {
		const struct sift_location *location = sift_resolver_in_kernel(resolver, NULL, slot->key);
		struct sift_promise *promise = slot->value;

		if (!location)
			return false;
		promise->spot.location = *location;
		for (; promise->samples; promise->samples--)
			sift_resolver_count_sample(resolver, location);
	}
	sift_map_free(&resolver->promises);
	return true;
}
