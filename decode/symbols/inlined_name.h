/*
 * The name of an inlined function. g++ gives no mangled name to one that is static, local or in an anonymous
 * namespace, so that has to be put together from the entries that enclose its declaration, and from its
 * parameters.
 */
#pragma once

#include <elfutils/libdw.h>

#include "decode/symbols/demangle.h"
#include "reader/base/arena.h"
#include "reader/base/map.h"

/* Starts with the demangler set. */
struct sift_inlined_names {
	struct sift_demangler *demangler;

	struct sift_map by_entry;
	struct sift_arena arena;
};

/* For the inlined @call. It may be mangled, and lasts as long as @names and the DWARF. NULL when out of
 * memory. */
const char *sift_inlined_name(struct sift_inlined_names *names, Dwarf_Die *call);
void sift_inlined_names_free(struct sift_inlined_names *names);
