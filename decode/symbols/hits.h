/* Looks up the addresses of a sample, in the kernel, the process or the guest that they belong to. */
#pragma once

#include "decode/symbols/resolver.h"
#include "decode/tasks/hit.h"

/* What is at the ip. @scratch is as for sift_resolver_locate_transient(). NULL when out of memory. */
const struct sift_location *sift_hit_locate_ip(const struct sift_hit *hit, struct sift_resolver *resolver,
                                               struct sift_location *scratch);
/* What is at an address that does not say whose it is, such as a branch's end. NULL when out of memory. */
const struct sift_location *sift_hit_locate(const struct sift_hit *hit, struct sift_resolver *resolver,
                                            uint64_t address);
