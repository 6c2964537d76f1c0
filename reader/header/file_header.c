#include "reader/header/file_header.h"

#include "reader/header/header_records.h"

#define SECTION_SIZE 16
#define SIZE_WITHOUT_FEATURES 72
#define SIZE_WITH_FEATURES 104
#define EVENT_TYPE_SIZE 72

struct section {
	uint64_t offset, size;
};

struct file_header {
	uint64_t attr_size;
	struct section attrs, data, event_types;
	bool features[SIFT_FEATURE_LIMIT];
	size_t feature_count;
};

bool sift_preamble_read(struct sift_bytes start, struct sift_preamble *preamble)
{
	struct sift_cursor c = sift_cursor_over(start, false);
	struct sift_text magic = sift_take_text(&c, 8);
	uint64_t size = sift_take_u64(&c);

	/* The old magic is the same in both byte orders; there, only a small size shows which it is. */
	if (sift_text_is(magic, "PERFFILE") || sift_text_is(magic, "ELIFFREP"))
		preamble->swap = size > UINT32_MAX;
	else if (sift_text_is(magic, "PERFILE2") || sift_text_is(magic, "2ELIFREP"))
		preamble->swap = (*magic.at == '2') != SIFT_HOST_BIG_ENDIAN;
	else
		return false;
	preamble->is_pipe = (preamble->swap ? __builtin_bswap64(size) : size) == SIFT_PREAMBLE_SIZE;
	return true;
}

static struct section take_section(struct sift_cursor *c)
{
	struct section section;

	section.offset = sift_take_u64(c);
	section.size = sift_take_u64(c);
	return section;
}

/* It has overrun already if the section is not wholly in the file. */
static struct sift_cursor open_section(struct sift_bytes file, struct section section, bool swap)
{
	struct sift_cursor c = sift_cursor_over(file, swap);

	sift_take(&c, section.size ? section.offset : 0);
	return sift_take_cursor(&c, section.size);
}

/*
 * The bitmap is an array of the recorder's `unsigned long`, whose size matters only if it is big-endian, and
 * is not recorded. Whichever reading sets more of the bits that every recorder sets is the right one.
 */
static void take_features(struct sift_cursor *c, struct file_header *fh)
{
	struct sift_bytes bitmap = sift_take(c, SIFT_FEATURE_LIMIT / 8);
	const uint32_t usual = (1 << (SIFT_FEATURE_EVENT_DESC + 1)) - 2;
	size_t size, width;

	if (!bitmap.len)
		return;
	size = __builtin_popcount(sift_load_u32(bitmap.at, c->swap) & usual) >
	                       __builtin_popcount(sift_load_u64(bitmap.at, c->swap) & usual)
	               ? 4
	               : 8;
	width = 8 * size;
	for (size_t id = 0; id < SIFT_FEATURE_LIMIT; id++) {
		fh->features[id] =
			sift_load_uint(bitmap.at + id / width * size, size, c->swap) >> id % width & 1;
		fh->feature_count += fh->features[id];
	}
}

static int take_header(const struct sift_header *header, struct sift_bytes file, struct file_header *fh,
                       struct sift_error *err)
{
	struct sift_cursor c = sift_cursor_over(file, header->swap);
	uint64_t size;

	sift_take_u64(&c);
	size = sift_take_u64(&c);
	fh->attr_size = sift_take_u64(&c);
	fh->attrs = take_section(&c);
	fh->data = take_section(&c);
	fh->event_types = take_section(&c);
	if (size >= SIZE_WITH_FEATURES)
		take_features(&c, fh);
	if (c.overrun)
		return sift_fail(err, SIFT_BAD_INPUT,
		                 "%s is cut short: it ends inside its header, after %zu bytes; copy it again",
		                 header->name, file.len);
	if (size < SIZE_WITHOUT_FEATURES || fh->attr_size < SIFT_ATTR_MIN_SIZE + SECTION_SIZE ||
	    fh->attrs.size < fh->attr_size)
		return sift_fail(
			err, SIFT_BAD_INPUT,
			"%s has a damaged header, which describes no events; record or copy it again",
			header->name);
	return 0;
}

static int read_attrs(struct sift_header *header, struct sift_bytes file, const struct file_header *fh,
                      struct sift_error *err)
{
	struct sift_cursor c = open_section(file, fh->attrs, header->swap);
	/* Sections could overlap, so their sum is held to the file's size as well as each one. */
	uint64_t id_budget = file.len;

	if (c.overrun)
		return sift_fail(
			err, SIFT_BAD_INPUT,
			"%s is cut short or damaged: it ends after %zu bytes, before its list of events "
			"does; copy it again",
			header->name, file.len);
	while (c.left >= fh->attr_size) {
		struct sift_cursor attr = sift_take_cursor(&c, fh->attr_size - SECTION_SIZE);
		struct section section = take_section(&c);
		struct sift_cursor ids = open_section(file, section, header->swap);

		if (ids.overrun || ids.left > id_budget) {
			ids.left = 0;
			if (sift_header_flaw(header, err, section.offset,
			                     "the ids of event %zu are not in the file",
			                     header->attrs.len) < 0)
				return -1;
		}
		id_budget -= ids.left;
		if (sift_header_add_attr(header, attr, ids, err) < 0)
			return -1;
	}
	for (c = open_section(file, fh->event_types, header->swap); c.left >= EVENT_TYPE_SIZE;)
		if (sift_header_add_event_type(header, sift_take_cursor(&c, EVENT_TYPE_SIZE), err) < 0)
			return -1;
	return 0;
}

static struct sift_cursor open_feature_table(struct sift_bytes file, uint64_t offset, bool swap)
{
	return open_section(file, (struct section){ offset, file.len - sift_min(offset, file.len) }, swap);
}

static int read_features(struct sift_header *header, struct sift_bytes file, const struct file_header *fh,
                         uint64_t table_offset, struct sift_error *err)
{
	struct sift_cursor table = open_feature_table(file, table_offset, header->swap);
	size_t missing = 0;

	for (size_t id = 0; id < SIFT_FEATURE_LIMIT; id++) {
		struct section section;
		struct sift_cursor c;

		if (!fh->features[id])
			continue;
		section = take_section(&table);
		c = open_section(file, section, header->swap);
		if (table.overrun || c.overrun)
			missing++;
		else if (sift_header_add_feature(header, id, (struct sift_bytes){ c.at, c.left },
		                                 section.offset, err) < 0)
			return -1;
	}
	if (!missing)
		return 0;
	return sift_health_note(header->health, err, SIFT_FLAW_CUT, file.len,
	                        "%s is cut short at %zu bytes: all its records are there, but %zu of the %zu "
	                        "header features that follow them are not",
	                        header->name, file.len, missing, fh->feature_count);
}

/*
 * A data size of 0 is left by a recorder that was killed, but also by one that had nothing to record. Then
 * the feature table follows at once. Its first word is an offset, which is far smaller than any record's
 * header.
 */
static bool is_unfinished(struct sift_bytes file, const struct file_header *fh, bool swap)
{
	struct sift_cursor table = open_feature_table(file, fh->data.offset, swap);
	uint64_t first = sift_take_u64(&table);

	if (fh->data.size)
		return false;
	if (!fh->feature_count)
		return fh->data.offset < file.len;
	return first <= fh->data.offset || first > file.len || first > UINT32_MAX;
}

/* Between the attrs and the data, our own writer leaves a spare copy of the features, as a pipe has them. */
static int read_spare_features(struct sift_header *header, struct sift_bytes file,
                               const struct file_header *fh, struct sift_error *err)
{
	uint64_t at = fh->attrs.offset + fh->attrs.size, end = sift_min(fh->data.offset, file.len);
	struct sift_frame record;

	for (; at < end; at += sift_frame_length(&record)) {
		if (sift_frame_read((struct sift_bytes){ file.at + at, end - at }, header->swap, &record) !=
		    SIFT_FRAME_WHOLE)
			break;
		if (sift_header_add_record(header, &record, at, err) < 0)
			return -1;
	}
	return 0;
}

int sift_file_header_read(struct sift_header *header, struct sift_bytes file, struct sift_data_extent *data,
                          struct sift_error *err)
{
	struct file_header fh = { 0 };

	if (take_header(header, file, &fh, err) < 0 || read_attrs(header, file, &fh, err) < 0)
		return -1;
	*data = (struct sift_data_extent){
		.begin = sift_min(fh.data.offset, file.len),
		.end = file.len,
		.in_folder = fh.features[SIFT_FEATURE_DIR_FORMAT],
	};
	if (is_unfinished(file, &fh, header->swap))
		return read_spare_features(header, file, &fh, err);
	if (__builtin_add_overflow(fh.data.offset, fh.data.size, &data->claimed_end))
		data->claimed_end = UINT64_MAX;
	if (data->claimed_end > file.len)
		return read_spare_features(header, file, &fh, err);
	data->end = data->claimed_end;
	return read_features(header, file, &fh, data->end, err);
}
