#include "decode/symbols/debuglink.h"

#include <zlib.h>

/* The name is padded to four bytes, and the checksum is in the file's byte order. */
const char *sift_debuglink_read(const struct sift_image *code, uint32_t *crc)
{
	struct sift_cursor link =
		sift_cursor_over(sift_image_bytes_of(code, ".gnu_debuglink"), sift_image_is_swapped(code));
	struct sift_text name = sift_take_string(&link);

	sift_take(&link, 3 - name.len % 4);
	*crc = sift_take_u32(&link);
	return link.overrun ? NULL : name.at;
}

bool sift_debug_file_belongs(const struct sift_image *code, const struct sift_image *other)
{
	struct sift_bytes text = sift_image_bytes_of(code, ".text"),
			  other_text = sift_image_bytes_of(other, ".text");
	uint32_t crc;

	/* It is the binary as it was before it was stripped. */
	if (text.len && text.len == other_text.len && !memcmp(text.at, other_text.at, text.len))
		return true;
	if (sift_debuglink_read(code, &crc))
		return crc == crc32_z(0, other->contents.at, other->contents.len);
	return !other_text.len;
}
