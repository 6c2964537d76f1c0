#include "decode/symbols/hits.h"

const struct sift_location *sift_hit_locate_ip(const struct sift_hit *hit, struct sift_resolver *resolver,
                                               struct sift_location *scratch)
{
	if (sift_unlikely(sift_mode_is_foreign(hit->cpumode)))
		return sift_resolver_locate_foreign(resolver, hit->cpumode, hit->ip);
	return sift_resolver_locate_transient(resolver, hit->task, sift_hit_in_kernel(hit), hit->ip,
	                                      hit->time, scratch);
}

/* A 64-bit guest's kernel has the upper half of the addresses. In any other, nothing tells. */
static unsigned foreign_mode_at(const struct sift_hit *hit, uint64_t address)
{
	if (!sift_mode_is_guest(hit->cpumode) || !((address | hit->ip) >> 63))
		return hit->cpumode;
	return address >> 63 ? SIFT_MISC_GUEST_KERNEL : SIFT_MISC_GUEST_USER;
}

const struct sift_location *sift_hit_locate(const struct sift_hit *hit, struct sift_resolver *resolver,
                                            uint64_t address)
{
	bool may_be_kernel = sift_resolver_is_kernel_address(resolver, address);
	bool kernel_first = may_be_kernel && sift_hit_in_kernel(hit);
	const struct sift_location *location;

	if (address && sift_mode_is_foreign(hit->cpumode))
		return sift_resolver_locate_foreign(resolver, foreign_mode_at(hit, address), address);
	location = sift_resolver_locate(resolver, hit->task, kernel_first, address, hit->time);
	/* A 32-bit kernel that was recorded without its place is at least as high as the sample shows. */
	may_be_kernel |= sift_hit_in_kernel(hit) && !(hit->ip >> 63) && address >> 28 >= hit->ip >> 28;
	if (!location || location->dso || !may_be_kernel)
		return location;
	return sift_resolver_locate(resolver, hit->task, !kernel_first, address, hit->time);
}
