/*
 * What ties the two halves of a unit that was compiled with -gsplit-dwarf: the skeleton in the binary, and
 * the rest in a .dwo file or a .dwp package. The recorder needs this too, and links no libdw.
 */
#pragma once

#include "decode/symbols/debug_sections.h"

struct sift_unit {
	uint64_t end; /* in .debug_info, where the next begins */
	uint16_t version;
	uint8_t offset_size, address_size;
	bool has_id;
	uint64_t id; /* the same in both halves */

	/* These are for a skeleton. */
	const char *file, *folder; /* of the other half; either may be NULL */
	uint64_t addr_base, ranges_base;
};

/* Reads the unit at @offset of .debug_info, in DWARF 5 or GNU's extension to 4. False if there is none. */
bool sift_unit_read(struct sift_unit *unit, const struct sift_debug_sections *sections, uint64_t offset);
/*
 * Narrows the @sections of a .dwo or .dwp file to those of the unit with @id, and sets *@offset to where that
 * is in what is left of .debug_info. False if the file does not have it.
 */
bool sift_unit_select(struct sift_debug_sections *sections, uint64_t id, uint64_t *offset);

static inline bool sift_unit_is_skeleton(const struct sift_unit *unit)
{
	return unit->has_id && unit->file;
}
