/* The order of a profile's entries. */
#pragma once

#include "decode/profile/profile.h"

/*
 * By event, and then largest first. Between equals a caller comes before its callee, and any others stay in
 * their order. False when out of memory.
 */
bool sift_rank_entries(struct sift_profile *profile);
