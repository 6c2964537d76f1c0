#include "reader/base/notes.h"

#include <elf.h>

#include "reader/base/cursor.h"
#include "reader/base/text.h"

struct sift_bytes sift_build_id_in_notes(struct sift_bytes notes, bool swap)
{
	struct sift_cursor c = sift_cursor_over(notes, swap);

	while (c.left) {
		uint32_t owner_size = sift_take_u32(&c), size = sift_take_u32(&c), type = sift_take_u32(&c);
		struct sift_text owner = sift_take_text(&c, owner_size + (uint64_t)(-owner_size % 4));
		struct sift_bytes value = sift_take(&c, size);

		if (type == NT_GNU_BUILD_ID && sift_text_is(owner, "GNU"))
			return value;
		sift_take(&c, -size % 4);
	}
	return (struct sift_bytes){ 0 };
}
