#include "decode/symbols/split_dwarf.h"

#include <dwarf.h>

#include "reader/base/varint.h"

int sift_split_dwarf_open(struct sift_split_dwarf *split, struct sift_split_search *search,
                          const struct sift_debug_sections *binary_sections, Dwarf_Die *skeleton,
                          sift_holds *holds)
{
	struct sift_bytes *sections = split->dwarf.sections.of;
	struct sift_split_unit found;
	size_t header_size;
	Dwarf_Off next;
	int rc;

	if (!sift_unit_read(&split->skeleton, binary_sections,
	                    dwarf_dieoffset(skeleton) - dwarf_cuoffset(skeleton)) ||
	    !sift_unit_is_skeleton(&split->skeleton))
		return 0;
	rc = sift_split_find(search, &split->skeleton, &found);
	if (rc <= 0)
		return rc;
	if (split->dwarf.elf)
		return split->root.addr != NULL;
	if (!sift_image_hold(found.image, holds))
		return -1;
	/* All that the linker had to relocate stayed in the binary. */
	split->dwarf.sections = found.sections;
	sections[SIFT_DEBUG_ADDR] =
		sift_bytes_from(binary_sections->of[SIFT_DEBUG_ADDR], split->skeleton.addr_base);
	sections[SIFT_DEBUG_RANGES] =
		sift_bytes_from(binary_sections->of[SIFT_DEBUG_RANGES], split->skeleton.ranges_base);
	if (dwarf_lowpc(skeleton, &split->base))
		split->base = 0;
	sift_dwarf_open(&split->dwarf, found.image);
	return !dwarf_nextcu(split->dwarf.handle, found.offset, &next, &header_size, NULL, NULL, NULL) &&
	       dwarf_offdie(split->dwarf.handle, found.offset + header_size, &split->root);
}

/* Where the list that @ranges refers to begins in DWARF 5's .debug_rnglists, after a header and a table; or
 * 0. */
static ptrdiff_t list_offset(const struct sift_split_dwarf *split, const Dwarf_Attribute *ranges)
{
	const struct sift_debug_sections *sections = &split->dwarf.sections;
	size_t size = split->skeleton.offset_size, header = size == 8 ? 20 : 12;
	struct sift_cursor value =
		sift_debug_cursor(sections, SIFT_DEBUG_INFO, ranges->valp - sections->of[SIFT_DEBUG_INFO].at);
	struct sift_cursor table = sift_debug_cursor(sections, SIFT_DEBUG_RNGLISTS, header);
	uint64_t offset;

	if (ranges->form == DW_FORM_rnglistx) {
		sift_take_array(&table, sift_take_varint(&value), size);
		offset = header + sift_take_uint(&table, size);
	} else {
		offset = sift_take_uint(&value, size);
	}
	return table.overrun || offset < header || offset >= sections->of[SIFT_DEBUG_RNGLISTS].len
	               ? 0
	               : (ptrdiff_t)offset;
}

/* libdw would begin each list with a base of 0, since the true one is in the skeleton. */
ptrdiff_t sift_split_dwarf_ranges(const struct sift_split_dwarf *split, Dwarf_Die *die, ptrdiff_t next,
                                  Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end)
{
	Dwarf_Attribute ranges;

	if (next || !dwarf_attr(die, DW_AT_ranges, &ranges))
		return dwarf_ranges(die, next, base, start, end);
	if (split->skeleton.version >= 5) {
		*base = split->base;
		next = list_offset(split, &ranges);
		return next ? dwarf_ranges(die, next, base, start, end) : 0;
	}
	/* In DWARF 4 a list may be at offset 0, where libdw cannot be told to go on; but all its entries are
	 * relative. */
	next = dwarf_ranges(die, 0, base, start, end);
	if (next > 0 && !*base) {
		*base = split->base;
		*start += *base;
		*end += *base;
	}
	return next;
}
