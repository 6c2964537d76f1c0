/* One ELF file, of any class and byte order. Its contents may be shared, but not its handle. All zeros is
 * closed. */
#pragma once

#include <gelf.h>

#include "decode/symbols/stocked_file.h"
#include "reader/base/cursor.h"
#include "reader/base/notes.h"

struct sift_segment {
	uint64_t address, offset;
	uint64_t memory_size, file_size;
	bool executable;
};

struct sift_image {
	struct sift_contents contents;
	Elf *elf;
	GElf_Ehdr header;
	struct sift_bytes build_id;
	SIFT_VEC(struct sift_segment) segments; /* those that are loaded */
	char *path;                             /* NULL unless it was opened by one */
};

struct sift_section {
	GElf_Shdr header;
	Elf_Scn *handle; /* NULL if there is no such section */
};

/* These return 1, 0 if it is no ELF file, or -1 when out of memory. Close the image in any case. */
int sift_image_open(struct sift_image *image, const char *path, struct sift_reading how);
/* The same for bytes, which are copied, and may be compressed. */
int sift_image_open_copy(struct sift_image *image, struct sift_stock *stock, struct sift_bytes bytes);
/* The same for an image whose contents, and nothing else, the caller has filled in. They must have an owner.
 */
int sift_image_parse(struct sift_image *image);
void sift_image_close(struct sift_image *image);

/* These take NULL too. The key is the same for all copies of a file that has a build id. */
uint64_t sift_image_key(const struct sift_image *image);
/* Makes its contents last as long as @holds. False when out of memory. */
bool sift_image_hold(const struct sift_image *image, sift_holds *holds);

static inline bool sift_image_is_swapped(const struct sift_image *image)
{
	return (image->header.e_ident[EI_DATA] == ELFDATA2MSB) != SIFT_HOST_BIG_ENDIAN;
}

struct sift_section sift_image_section_at(const struct sift_image *image, size_t index);
struct sift_section sift_image_section(const struct sift_image *image, const char *name);
/* Never NULL. */
const char *sift_image_section_name(const struct sift_image *image, const struct sift_section *section);
/* None if the section was stripped to its header, or is not all there. */
struct sift_bytes sift_image_section_bytes(const struct sift_image *image,
                                           const struct sift_section *section);
/* The same for the section called @name. */
struct sift_bytes sift_image_bytes_of(const struct sift_image *image, const char *name);

static inline bool sift_image_has(const struct sift_image *image, const char *name)
{
	return sift_image_bytes_of(image, name).len;
}

/* The segment with this virtual address, or this offset in the file; or NULL. */
const struct sift_segment *sift_image_segment_at(const struct sift_image *image, uint64_t address);
const struct sift_segment *sift_image_segment_holding(const struct sift_image *image, uint64_t offset);
/* The file's bytes from a virtual address to the end of its segment. */
struct sift_bytes sift_image_bytes_at(const struct sift_image *image, uint64_t address);

/* Whether it could run on the machine that uname calls @arch. True for one that we do not know. */
bool sift_image_suits(const struct sift_image *image, struct sift_text arch);

/* Recordings hold at most 20 bytes of an id, and older ones pad a shorter id with zeros. */
bool sift_build_id_equal(struct sift_bytes a, struct sift_bytes b);
