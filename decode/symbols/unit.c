#include "decode/symbols/unit.h"

#include <dwarf.h>

#include "reader/base/varint.h"

#define LENGTH_OF_DWARF64 0xffffffff

struct value {
	uint64_t form, number;
	const char *text; /* if it stands in the entry itself */
};

static uint64_t take_form(struct sift_cursor *c, const struct sift_unit *unit, uint64_t form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_flag:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return sift_take_u8(c);
	case DW_FORM_data2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return sift_take_u16(c);
	case DW_FORM_strx3:
	case DW_FORM_addrx3: {
		uint64_t first = sift_take_u8(c), rest = sift_take_u16(c);

		return c->swap != SIFT_HOST_BIG_ENDIAN ? first << 16 | rest : rest << 8 | first;
	}
	case DW_FORM_data4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return sift_take_u32(c);
	case DW_FORM_data8:
		return sift_take_u64(c);
	case DW_FORM_addr:
		return sift_take_uint(c, unit->address_size);
	case DW_FORM_sec_offset:
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_GNU_strp_alt:
		return sift_take_uint(c, unit->offset_size);
	case DW_FORM_udata:
	case DW_FORM_sdata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_str_index:
	case DW_FORM_GNU_addr_index:
		return sift_take_varint(c);
	default: /* No compiler describes a unit with another. */
		c->overrun = true;
		return 0;
	}
}

static struct value take_value(struct sift_cursor *c, const struct sift_unit *unit, uint64_t form)
{
	if (form == DW_FORM_string)
		return (struct value){ form, 0, sift_take_string(c).at };
	return (struct value){ form, take_form(c, unit, form), NULL };
}

/* Takes the name and the form of an attribute from an abbreviation. False after the last. */
static bool take_attribute(struct sift_cursor *c, uint64_t *name, uint64_t *form)
{
	*name = sift_take_varint(c);
	*form = sift_take_varint(c);
	if (*form == DW_FORM_implicit_const)
		sift_take_varint(c);
	return *name && !c->overrun;
}

/* Moves on to the attributes of the abbreviation with @code. */
static bool seek_abbreviation(struct sift_cursor *c, uint64_t code)
{
	for (uint64_t found, name, form; (found = sift_take_varint(c));) {
		sift_take_varint(c); /* the tag */
		sift_take_u8(c);     /* whether it has children */
		if (found == code)
			return true;
		while (take_attribute(c, &name, &form))
			continue;
	}
	return false;
}

static const char *text_of(struct value value, const struct sift_debug_sections *sections,
                           const struct sift_unit *unit, uint64_t str_offsets_base)
{
	struct sift_bytes strings =
		sections->of[value.form == DW_FORM_line_strp ? SIFT_DEBUG_LINE_STR : SIFT_DEBUG_STR];
	struct sift_cursor offsets = sift_debug_cursor(sections, SIFT_DEBUG_STR_OFFSETS, str_offsets_base);

	if (value.form == DW_FORM_strx || (value.form >= DW_FORM_strx1 && value.form <= DW_FORM_strx4)) {
		sift_take_array(&offsets, value.number, unit->offset_size);
		value.number = sift_take_uint(&offsets, unit->offset_size);
		if (offsets.overrun)
			return NULL;
	} else if (value.form != DW_FORM_strp && value.form != DW_FORM_line_strp) {
		return value.text;
	}
	return value.number < strings.len ? (const char *)strings.at + value.number : NULL;
}

static void read_entry(struct sift_unit *unit, const struct sift_debug_sections *sections,
                       struct sift_cursor c, uint64_t abbreviations)
{
	struct sift_cursor layout = sift_debug_cursor(sections, SIFT_DEBUG_ABBREV, abbreviations);
	struct value file = { 0 }, folder = { 0 };
	uint64_t name, form, str_offsets_base = 0;

	if (!seek_abbreviation(&layout, sift_take_varint(&c)))
		return;
	while (take_attribute(&layout, &name, &form)) {
		struct value value = take_value(&c, unit, form);

		if (c.overrun)
			return;
		if (name == DW_AT_dwo_name || name == DW_AT_GNU_dwo_name) {
			file = value;
		} else if (name == DW_AT_comp_dir) {
			folder = value;
		} else if (name == DW_AT_str_offsets_base) {
			str_offsets_base = value.number;
		} else if (name == DW_AT_addr_base || name == DW_AT_GNU_addr_base) {
			unit->addr_base = value.number;
		} else if (name == DW_AT_GNU_ranges_base) {
			unit->ranges_base = value.number;
		} else if (name == DW_AT_GNU_dwo_id) {
			unit->id = value.number;
			unit->has_id = true;
		}
	}
	unit->file = text_of(file, sections, unit, str_offsets_base);
	unit->folder = text_of(folder, sections, unit, str_offsets_base);
}

bool sift_unit_read(struct sift_unit *unit, const struct sift_debug_sections *sections, uint64_t offset)
{
	struct sift_cursor all = sift_debug_cursor(sections, SIFT_DEBUG_INFO, offset), c;
	uint64_t len = sift_take_u32(&all), abbreviations;
	uint8_t type = 0;

	*unit = (struct sift_unit){ .offset_size = len == LENGTH_OF_DWARF64 ? 8 : 4 };
	c = sift_take_cursor(&all, len == LENGTH_OF_DWARF64 ? sift_take_u64(&all) : len);
	unit->end = sections->of[SIFT_DEBUG_INFO].len - all.left;
	unit->version = sift_take_u16(&c);
	if (unit->version >= 5) {
		type = sift_take_u8(&c);
		unit->address_size = sift_take_u8(&c);
	}
	abbreviations = sift_take_uint(&c, unit->offset_size);
	if (unit->version < 5)
		unit->address_size = sift_take_u8(&c);
	unit->has_id = type == DW_UT_skeleton || type == DW_UT_split_compile;
	if (unit->has_id)
		unit->id = sift_take_u64(&c);
	if (c.overrun || (unit->address_size != 4 && unit->address_size != 8))
		return false;
	if (unit->version < 5 || type == DW_UT_skeleton)
		read_entry(unit, sections, c, abbreviations);
	return true;
}

/* The row of @id in the hash table of a package's index, counted from 1; or 0. */
static uint32_t find_row(struct sift_cursor *c, uint32_t slots, uint64_t id)
{
	struct sift_words ids = sift_take_words(c, slots);
	struct sift_bytes rows = sift_take_array(c, slots, 4);
	uint64_t slot = id;

	for (uint32_t i = 0; i < slots && !c->overrun; i++, slot += id >> 32 | 1) {
		uint32_t row;

		slot &= slots - 1;
		row = sift_load_u32(rows.at + 4 * slot, c->swap);
		if (!row || sift_word(ids, slot) == id)
			return row;
	}
	return 0;
}

/* Section 7.3.5 of DWARF 5 has the index. GNU's version 2 differs only in columns that we skip. */
static bool narrow_package(struct sift_debug_sections *sections, uint64_t id)
{
	static const struct {
		uint32_t column;
		enum sift_debug_section which;
	} parts[] = { { DW_SECT_INFO, SIFT_DEBUG_INFO },
		      { DW_SECT_ABBREV, SIFT_DEBUG_ABBREV },
		      { DW_SECT_STR_OFFSETS, SIFT_DEBUG_STR_OFFSETS },
		      { DW_SECT_RNGLISTS, SIFT_DEBUG_RNGLISTS } };
	struct sift_cursor c = sift_debug_cursor(sections, SIFT_DEBUG_CU_INDEX, 4);
	uint64_t width = 4 * (uint64_t)sift_take_u32(&c);
	uint32_t units = sift_take_u32(&c), row = find_row(&c, sift_take_u32(&c), id);
	struct sift_bytes columns = sift_take(&c, width), offsets = sift_take_array(&c, units, columns.len),
			  sizes = sift_take_array(&c, units, columns.len);

	if (c.overrun || !row || row > units)
		return false;
	for (size_t at = 0; at < width; at += 4) {
		size_t cell = (row - 1) * width + at;

		for (size_t i = 0; i < SIFT_COUNT(parts); i++) {
			struct sift_cursor part = sift_debug_cursor(sections, parts[i].which,
			                                            sift_load_u32(offsets.at + cell, c.swap));

			if (parts[i].column == sift_load_u32(columns.at + at, c.swap))
				sections->of[parts[i].which] =
					sift_take(&part, sift_load_u32(sizes.at + cell, c.swap));
		}
	}
	return true;
}

bool sift_unit_select(struct sift_debug_sections *sections, uint64_t id, uint64_t *offset)
{
	struct sift_unit unit;

	if (sections->of[SIFT_DEBUG_CU_INDEX].len && !narrow_package(sections, id))
		return false;
	for (*offset = 0; sift_unit_read(&unit, sections, *offset); *offset = unit.end)
		if (unit.has_id && unit.id == id)
			return true;
	return false;
}
