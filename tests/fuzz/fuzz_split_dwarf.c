/* An ELF file with either half of split DWARF: its compressed sections, its units, and a package's index. */
#include "decode/symbols/unit.h"
#include "tests/fuzz/fuzz.h"

static void select_unit(struct sift_debug_sections sections, uint64_t id)
{
	struct sift_unit unit;
	uint64_t offset;

	if (sift_unit_select(&sections, id, &offset))
		require(sift_unit_read(&unit, &sections, offset) && unit.id == id, "a wrong unit");
}

static void read_half(struct sift_image *image, enum sift_debug_half half)
{
	struct sift_debug_sections sections;
	struct sift_unit unit;
	uint64_t at = 0;

	require(sift_debug_sections_read(&sections, image, half), "out of memory");
	for (int i = 0; i < 16 && sift_unit_read(&unit, &sections, at); i++, at = unit.end) {
		require(unit.end > at, "a unit of no length");
		text_of("%s/%s", unit.folder ? unit.folder : "", unit.file ? unit.file : "");
		select_unit(sections, unit.id);
	}
	select_unit(sections, 1);
}

void try_input(struct sift_bytes input)
{
	struct sift_image image = { 0 };

	if (sift_image_open_copy(&image, NULL, input) > 0) {
		read_half(&image, SIFT_HALF_LINKED);
		read_half(&image, SIFT_HALF_SPLIT);
	}
	sift_image_close(&image);
}
