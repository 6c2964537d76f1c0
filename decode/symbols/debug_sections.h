/* The DWARF sections of an ELF file, unpacked. libelf reads zstd only from 0.189 on, and only if built to. */
#pragma once

#include "decode/symbols/image.h"

/* Those that names, lines and unwinding need. Location lists, a third of most files, are not among them. */
enum sift_debug_section {
	SIFT_DEBUG_INFO,
	SIFT_DEBUG_ABBREV,
	SIFT_DEBUG_STR,
	SIFT_DEBUG_LINE_STR,
	SIFT_DEBUG_STR_OFFSETS,
	SIFT_DEBUG_ADDR,
	SIFT_DEBUG_LINE,
	SIFT_DEBUG_RANGES,
	SIFT_DEBUG_RNGLISTS,
	SIFT_DEBUG_FRAME,
	SIFT_DEBUG_TYPES,
	SIFT_DEBUG_CU_INDEX,
	SIFT_DEBUG_COUNT
};

/* What follows ".debug_" in the name of each. */
extern const char *const sift_debug_section_names[SIFT_DEBUG_COUNT];

struct sift_debug_sections {
	struct sift_bytes of[SIFT_DEBUG_COUNT]; /* those of strings end with a NUL, or are empty */
	bool swap;
	bool damaged; /* one is empty because it could not be unpacked */
};

/* With -gsplit-dwarf=single, an object file has both. */
enum sift_debug_half {
	SIFT_HALF_LINKED,
	SIFT_HALF_SPLIT, /* the sections whose names end with ".dwo", and a package's index */
};

/* Which of them @section is; SIFT_DEBUG_COUNT if none, or if it is of the other half. */
enum sift_debug_section sift_debug_section_kind(const struct sift_image *image,
                                                const struct sift_section *section,
                                                enum sift_debug_half half);
/*
 * Each call gives the same bytes, which last as long as the contents of @image. Only a module's may be
 * written to. Returns 1, 0 if they are damaged or compressed in an unknown way, or -1 when out of memory.
 */
int sift_debug_section_unpack(const struct sift_image *image, const struct sift_section *section,
                              struct sift_bytes *bytes);
/* False when out of memory. */
bool sift_debug_sections_read(struct sift_debug_sections *sections, struct sift_image *image,
                              enum sift_debug_half half);

/* A cursor from @offset to the end of one section. */
static inline struct sift_cursor sift_debug_cursor(const struct sift_debug_sections *sections,
                                                   enum sift_debug_section which, uint64_t offset)
{
	return sift_cursor_over(sift_bytes_from(sections->of[which], offset), sections->swap);
}
