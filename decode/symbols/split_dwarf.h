/* The other half of a skeleton unit, opened for libdw, which has no call to join the two. */
#pragma once

#include "decode/symbols/dwarf.h"
#include "decode/symbols/split.h"

/* All zeros is closed. Close `dwarf` when done. */
struct sift_split_dwarf {
	struct sift_dwarf dwarf;
	Dwarf_Die root;
	struct sift_unit skeleton;
	Dwarf_Addr base; /* from which its range lists count */
};

/*
 * @skeleton is the root of a unit of @binary_sections. Each call looks for its other half, and the first that
 * finds it opens it and adds its file to @holds. Returns 1, 0 if it is missing or damaged, or -1 when out of
 * memory.
 */
int sift_split_dwarf_open(struct sift_split_dwarf *split, struct sift_split_search *search,
                          const struct sift_debug_sections *binary_sections, Dwarf_Die *skeleton,
                          sift_holds *holds);
/* dwarf_ranges(), for an entry of @split. */
ptrdiff_t sift_split_dwarf_ranges(const struct sift_split_dwarf *split, Dwarf_Die *die, ptrdiff_t next,
                                  Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end);
