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

int sift_debug_section_unpack(struct sift_image *image, const struct sift_section *section,
                              struct sift_bytes *bytes)
{
	struct sift_bytes stored = sift_image_section_bytes(image, section);
	bool is_gnu = !strncmp(sift_image_section_name(image, section), ".z", 2);
	size_t index = elf_ndxscn(section->handle);
	struct packed packed;
	uint8_t *out;
	int rc;

	*bytes = stored;
	if (!stored.len)
		return !section->header.sh_size || section->header.sh_type == SHT_NOBITS;
	if (!is_gnu && !(section->header.sh_flags & SHF_COMPRESSED))
		return 1;
	*bytes = (struct sift_bytes){ 0 };
	if (!sift_vec_extend(&image->unpacked, index + 1))
		return -1;
	if (!image->unpacked.at[index].len) {
		packed = packing_of(image, stored, is_gnu);
		if (!packed.size ||
		    packed.size > sift_min(sift_most_expanded(stored.len, SIFT_MAX_EXPANSION), SIZE_MAX / 2))
			return 0;
		out = sift_alloc(packed.size, 1);
		if (!out)
			return -1;
		if ((rc = unpack(packed, out)) <= 0) {
			sift_free(out);
			return rc;
		}
		image->unpacked.at[index] = (struct sift_bytes){ out, packed.size };
	}
	*bytes = image->unpacked.at[index];
	return 1;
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
