#include "decode/symbols/debug_sections.h"

#include <libdeflate.h>
#include <zstd.h>

#include "reader/base/limits.h"
#include "reader/base/text.h"

/* ELFCOMPRESS_ZSTD, which glibc has only from 2.37 on. */
#define COMPRESSED_WITH_ZSTD 2

const char *const sift_debug_section_names[] = { "info",        "abbrev", "str",   "line_str",
	                                         "str_offsets", "addr",   "line",  "ranges",
	                                         "rnglists",    "frame",  "types", "cu_index" };

struct packed {
	uint32_t method;
	uint64_t size; /* once unpacked */
	struct sift_bytes bytes;
};

enum sift_debug_section sift_debug_section_kind(const struct sift_image *image,
                                                const struct sift_section *section, enum sift_debug_half half)
{
	struct sift_text name = sift_text_of(sift_image_section_name(image, section)), stem;
	enum sift_debug_section which = 0;

	if (!sift_text_skip(&name, ".debug_") && !sift_text_skip(&name, ".zdebug_"))
		return SIFT_DEBUG_COUNT;
	stem = sift_text_split(&name, '.');
	while (which < SIFT_DEBUG_COUNT && !sift_text_is(stem, sift_debug_section_names[which]))
		which++;
	if (half == SIFT_HALF_SPLIT && which != SIFT_DEBUG_CU_INDEX)
		return sift_text_is(name, "dwo") ? which : SIFT_DEBUG_COUNT;
	return name.len ? SIFT_DEBUG_COUNT : which;
}

static bool has_gnu_name(const struct sift_image *image, const struct sift_section *section)
{
	return sift_starts_with(sift_image_section_name(image, section), ".z");
}

static bool is_compressed(const struct sift_image *image, const struct sift_section *section)
{
	return section->header.sh_flags & SHF_COMPRESSED || has_gnu_name(image, section);
}

/* Reads ELF's compression header; or GNU's older one, which is "ZLIB" and a big-endian size. */
static struct packed packing_of(const struct sift_image *image, struct sift_bytes bytes, bool is_gnu)
{
	struct sift_cursor c =
		sift_cursor_over(bytes, is_gnu ? !SIFT_HOST_BIG_ENDIAN : sift_image_is_swapped(image));
	size_t word = image->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	struct packed packed;

	if (is_gnu) {
		packed.method = sift_text_is(sift_take_text(&c, 4), "ZLIB") ? ELFCOMPRESS_ZLIB : 0;
		packed.size = sift_take_u64(&c);
	} else {
		packed.method = sift_take_u32(&c);
		sift_take(&c, word - 4);
		packed.size = sift_take_uint(&c, word);
		sift_take(&c, word);
	}
	packed.bytes = sift_take(&c, c.left);
	return packed;
}

/* Returns 1, 0 if it is damaged, or -1. To inflate is most of the time to a first source line, and zlib takes
 * thrice as long. */
static int unpack(struct packed packed, uint8_t *out)
{
	struct libdeflate_decompressor *inflater;
	bool ok;

	if (packed.method == COMPRESSED_WITH_ZSTD)
		return ZSTD_decompress(out, packed.size, packed.bytes.at, packed.bytes.len) == packed.size;
	if (packed.method != ELFCOMPRESS_ZLIB)
		return 0;
	if (!(inflater = libdeflate_alloc_decompressor()))
		return -1;
	ok = !libdeflate_zlib_decompress(inflater, packed.bytes.at, packed.bytes.len, out, packed.size, NULL);
	libdeflate_free_decompressor(inflater);
	return ok;
}

/* Sets *@bytes to a new copy of the section, without its compression. */
static int copy_section(const struct sift_image *image, const struct sift_section *section,
                        struct sift_bytes *bytes)
{
	struct sift_bytes stored = sift_image_section_bytes(image, section);
	struct packed packed = { .size = stored.len };
	uint8_t *out;
	int rc = 1;

	if (is_compressed(image, section))
		packed = packing_of(image, stored, has_gnu_name(image, section));
	if (!packed.size ||
	    packed.size > sift_min(sift_most_expanded(stored.len, SIFT_MAX_EXPANSION), SIZE_MAX / 2))
		return 0;
	out = sift_alloc(packed.size, 1);
	if (!out)
		return -1;
	if (is_compressed(image, section))
		rc = unpack(packed, out);
	else
		memcpy(out, stored.at, stored.len);
	if (rc > 0)
		*bytes = (struct sift_bytes){ out, packed.size };
	else
		sift_free(out);
	return rc;
}

int sift_debug_section_unpack(const struct sift_image *image, const struct sift_section *section,
                              struct sift_bytes *bytes)
{
	/* A module's sections are copied in any case, since they are relocated in place. */
	bool is_unlinked = image->header.e_type == ET_REL &&
	                   sift_debug_section_kind(image, section, SIFT_HALF_LINKED) != SIFT_DEBUG_COUNT;
	struct sift_stocked_file *file = image->contents.owner;
	struct sift_bytes *kept;
	int rc;

	*bytes = sift_image_section_bytes(image, section);
	if (!bytes->len)
		return !section->header.sh_size || section->header.sh_type == SHT_NOBITS;
	if (!is_compressed(image, section) && !is_unlinked)
		return 1;
	sift_stocked_lock(&file->stocked);
	kept = sift_vec_slot(&file->sections, elf_ndxscn(section->handle));
	rc = kept ? 1 : -1;
	if (kept && !kept->len) {
		rc = copy_section(image, section, kept);
		file->stocked.bytes += kept->len;
	}
	*bytes = kept ? *kept : (struct sift_bytes){ 0 };
	sift_stocked_unlock(&file->stocked);
	return rc;
}

static void cut_after_last_string(struct sift_bytes *strings)
{
	while (strings->len && strings->at[strings->len - 1])
		strings->len--;
}

bool sift_debug_sections_read(struct sift_debug_sections *sections, struct sift_image *image,
                              enum sift_debug_half half)
{
	struct sift_section section;

	*sections = (struct sift_debug_sections){ .swap = sift_image_is_swapped(image) };
	for (size_t i = 1; (section = sift_image_section_at(image, i)).handle; i++) {
		enum sift_debug_section which = sift_debug_section_kind(image, &section, half);
		int rc;

		/* In an object file, each type unit is in a group of its own. */
		if (which == SIFT_DEBUG_COUNT || sections->of[which].len ||
		    section.header.sh_flags & SHF_GROUP)
			continue;
		rc = sift_debug_section_unpack(image, &section, &sections->of[which]);
		if (rc < 0)
			return false;
		sections->damaged |= !rc;
	}
	cut_after_last_string(&sections->of[SIFT_DEBUG_STR]);
	cut_after_last_string(&sections->of[SIFT_DEBUG_LINE_STR]);
	return true;
}
