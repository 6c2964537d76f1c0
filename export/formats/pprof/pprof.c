/* The numbers of fields are those of profile.proto. */
#include "export/formats/pprof/pprof.h"

#define ZLIB_CONST
#include <zlib.h>

#include "decode/profile/frame_name.h"
#include "decode/symbols/binary.h"
#include "export/formats/pprof/protobuf.h"
#include "export/formats/unicode.h"

#define PAGE_MASK UINT64_C(0xfff)
/* For deflateInit2(): the largest window, in a gzip wrapper. */
#define GZIP_WINDOW (16 + MAX_WBITS)

enum profile_field {
	SAMPLE_TYPE = 1,
	SAMPLE,
	MAPPING,
	LOCATION,
	FUNCTION,
	STRING_TABLE,
	TIME_NANOS = 9,
	DURATION_NANOS,
	PERIOD_TYPE,
	PERIOD,
};

/* Sets *@id to that of @bytes in @set, from 0. Returns whether they are new. */
static bool is_new(struct sift_pprof *pprof, struct sift_intern *set, struct sift_text bytes, uint64_t *id)
{
	uint32_t count = set->count;
	const struct sift_interned *entry = sift_intern(set, bytes.at, bytes.len);

	pprof->failed |= !entry;
	*id = entry ? entry->id : 0;
	return set->count > count;
}

/* The empty string is 0, and sift_pprof_write() puts it first. */
static uint64_t text_index(struct sift_pprof *pprof, struct sift_text text)
{
	struct sift_writer valid = { 0 };
	uint64_t id;

	if (!text.len)
		return 0;
	if (is_new(pprof, &pprof->strings, text, &id)) {
		sift_put_utf8(&valid, text);
		sift_protobuf_put_nested(&pprof->out, STRING_TABLE, &valid);
		sift_writer_free(&valid);
	}
	return id + 1;
}

static uint64_t string_index(struct sift_pprof *pprof, const char *string)
{
	return string ? text_index(pprof, sift_text_of(string)) : 0;
}

/* The id of the set's message, which has all its fields but that. */
static uint64_t end_message(struct sift_pprof *pprof, struct sift_pprof_set *set, enum profile_field field)
{
	uint64_t id;

	pprof->failed |= set->message.error != 0;
	if (is_new(pprof, &set->known, sift_writer_text(&set->message), &id)) {
		sift_protobuf_put_number(&set->message, 1, id + 1);
		sift_protobuf_put_nested(&pprof->out, field, &set->message);
	}
	set->message.len = 0;
	return id + 1;
}

static void put_type(struct sift_pprof *pprof, enum profile_field field, const char *name, const char *unit)
{
	sift_protobuf_put_number(&pprof->inner, 1, string_index(pprof, name));
	sift_protobuf_put_number(&pprof->inner, 2, string_index(pprof, unit));
	sift_protobuf_put_nested(&pprof->out, field, &pprof->inner);
}

void sift_pprof_set_type(struct sift_pprof *pprof, const char *name, const char *unit, uint64_t period)
{
	put_type(pprof, SAMPLE_TYPE, "samples", "count");
	put_type(pprof, SAMPLE_TYPE, name, unit);
	put_type(pprof, PERIOD_TYPE, name, unit);
	sift_protobuf_put_number(&pprof->out, PERIOD, period);
}

/* A function has no system name, since pprof would then shorten the name that it has. */
static void put_line(struct sift_pprof *pprof, const char *function, const char *path, uint32_t line)
{
	sift_protobuf_put_number(&pprof->functions.message, 2, string_index(pprof, function));
	sift_protobuf_put_number(&pprof->functions.message, 4, string_index(pprof, path));
	sift_protobuf_put_number(&pprof->inner, 1, end_message(pprof, &pprof->functions, FUNCTION));
	sift_protobuf_put_number(&pprof->inner, 2, line);
	sift_protobuf_put_nested(&pprof->locations.message, 4, &pprof->inner);
}

/* NULL when out of memory. */
static struct sift_pprof_mapping *mapping_of(struct sift_pprof *pprof, const struct sift_location *location,
                                             uint64_t ip)
{
	uint64_t key[2] = { string_index(pprof, location->dso->name) }, id;

	sift_put_hex_bytes(&pprof->inner, location->dso->build_id);
	key[1] = text_index(pprof, sift_writer_text(&pprof->inner));
	pprof->inner.len = 0;
	if (is_new(pprof, &pprof->mapping_keys, (struct sift_text){ (const char *)key, sizeof key }, &id))
		pprof->failed |= !sift_vec_push(
			&pprof->mappings,
			(struct sift_pprof_mapping){
				key[0], key[1], (ip - location->offset) & ~PAGE_MASK, UINT64_MAX,
				.is_program = sift_binary_of(location->dso)->is_program });
	return pprof->failed ? NULL : &pprof->mappings.at[id];
}

uint64_t sift_pprof_location(struct sift_pprof *pprof, const struct sift_location *location, uint64_t ip,
                             const struct sift_source *source)
{
	struct sift_pprof_mapping *mapping = location->dso ? mapping_of(pprof, location, ip) : NULL;
	uint64_t address = location->offset + (mapping ? mapping->bias : 0);
	struct sift_frame_name room;

	sift_protobuf_put_number(&pprof->locations.message, 3, address);
	if (!mapping)
		return end_message(pprof, &pprof->locations, LOCATION);
	sift_protobuf_put_number(&pprof->locations.message, 2, mapping - pprof->mappings.at + 1);
	mapping->first = sift_min(mapping->first, address);
	mapping->last = sift_max(mapping->last, address);
	for (; location->symbol && source; source = source->caller) {
		const struct sift_stack_frame frame = { ip, location, .symbol = source->symbol };

		put_line(pprof, sift_frame_name(&room, &frame, location->dso->short_name), source->path,
		         source->line);
		mapping->has_lines |= source->path != NULL;
	}
	return end_message(pprof, &pprof->locations, LOCATION);
}

uint64_t sift_pprof_mark(struct sift_pprof *pprof, const char *name)
{
	put_line(pprof, name, NULL, 0);
	return end_message(pprof, &pprof->locations, LOCATION);
}

void sift_pprof_push(struct sift_pprof *pprof, uint64_t location)
{
	sift_put_varint(&pprof->packed, location);
}

void sift_pprof_end_sample(struct sift_pprof *pprof, uint64_t count, uint64_t weight,
                           const struct sift_member *labels, size_t label_count)
{
	sift_protobuf_put_nested(&pprof->sample, 1, &pprof->packed);
	sift_put_varint(&pprof->packed, count);
	sift_put_varint(&pprof->packed, weight);
	sift_protobuf_put_nested(&pprof->sample, 2, &pprof->packed);
	for (const struct sift_member *label = labels; label < labels + label_count; label++) {
		struct sift_text text = sift_value_text(label->value);
		uint64_t number = label->value.kind == SIFT_INT ? label->value.u : 0;

		if (!text.len && !number)
			continue;
		sift_protobuf_put_number(&pprof->inner, 1, string_index(pprof, label->name));
		sift_protobuf_put_number(&pprof->inner, 2, text_index(pprof, text));
		sift_protobuf_put_number(&pprof->inner, 3, number);
		sift_protobuf_put_nested(&pprof->sample, 3, &pprof->inner);
	}
	sift_protobuf_put_nested(&pprof->out, SAMPLE, &pprof->sample);
}

static void put_mapping(struct sift_pprof *pprof, const struct sift_pprof_mapping *mapping)
{
	struct sift_writer *w = &pprof->inner;
	uint64_t start = mapping->first & ~PAGE_MASK;

	sift_protobuf_put_number(w, 1, mapping - pprof->mappings.at + 1);
	sift_protobuf_put_number(w, 2, start);
	sift_protobuf_put_number(w, 3, sift_min(mapping->last | PAGE_MASK, UINT64_MAX - 1) + 1);
	sift_protobuf_put_number(w, 4, start - mapping->bias);
	sift_protobuf_put_number(w, 5, mapping->file);
	sift_protobuf_put_number(w, 6, mapping->build_id);
	/* Or else `go tool pprof` names the code by any file of that path, whatever its build id. */
	sift_protobuf_put_number(w, 7, true);
	for (unsigned field = 8; field <= 10; field++)
		sift_protobuf_put_number(w, field, mapping->has_lines);
	sift_protobuf_put_nested(&pprof->out, MAPPING, w);
}

/* pprof takes the first for the main binary. */
static void put_mappings(struct sift_pprof *pprof)
{
	sift_vec_each(mapping, &pprof->mappings)
		if (mapping->is_program)
			put_mapping(pprof, mapping);
	sift_vec_each(mapping, &pprof->mappings)
		if (!mapping->is_program)
			put_mapping(pprof, mapping);
}

/* With @is_last, the stream ends. */
static void put_deflated(struct sift_writer *w, z_stream *stream, struct sift_text bytes, bool is_last)
{
	Bytef piece[16 * SIFT_KIB];

	stream->next_in = (const Bytef *)bytes.at;
	do {
		/* zlib counts in 32 bits. */
		size_t given = stream->avail_in = sift_min(bytes.len, SIFT_MIB);

		stream->next_out = piece;
		stream->avail_out = sizeof piece;
		deflate(stream, is_last && given == bytes.len ? Z_FINISH : Z_NO_FLUSH);
		bytes.len -= given - stream->avail_in;
		sift_put(w, piece, sizeof piece - stream->avail_out);
	} while (bytes.len || !stream->avail_out);
}

int sift_pprof_write(struct sift_pprof *pprof, struct sift_writer *w, struct sift_error *err)
{
	z_stream stream = { 0 };

	put_mappings(pprof);
	sift_protobuf_put_number(&pprof->out, TIME_NANOS, pprof->start_ns);
	sift_protobuf_put_number(&pprof->out, DURATION_NANOS, pprof->end_ns - pprof->start_ns);
	sift_protobuf_put_bytes(&pprof->inner, STRING_TABLE, sift_text_of(""));
	if (pprof->failed || pprof->out.error || pprof->inner.error ||
	    deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
	                 Z_DEFAULT_STRATEGY))
		return sift_no_memory(err);
	put_deflated(w, &stream, sift_writer_text(&pprof->inner), false);
	put_deflated(w, &stream, sift_writer_text(&pprof->out), true);
	deflateEnd(&stream);
	return sift_writer_check(w, err);
}

static void free_set(struct sift_pprof_set *set)
{
	sift_intern_free(&set->known);
	sift_writer_free(&set->message);
}

void sift_pprof_free(struct sift_pprof *pprof)
{
	sift_writer_free(&pprof->out);
	sift_writer_free(&pprof->packed);
	sift_writer_free(&pprof->inner);
	sift_writer_free(&pprof->sample);
	sift_intern_free(&pprof->strings);
	sift_intern_free(&pprof->mapping_keys);
	free_set(&pprof->functions);
	free_set(&pprof->locations);
	sift_vec_free(&pprof->mappings);
}
