#include "reader/header/tracepoint.h"

/* No payload is longer than a record. */
#define MAX_PAYLOAD UINT16_MAX

static bool is_word_size(uint64_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static bool number_after(struct sift_text text, const char *label, uint64_t *value)
{
	if (!sift_text_seek(&text, label))
		return false;
	text = sift_text_trim(text);
	return sift_text_number(&text, 10, value);
}

/* The size of an array's items where only their C type tells; 1, for plain bytes, if we do not know it. */
static uint32_t size_of_type(struct sift_text type, unsigned long_size)
{
	if (sift_text_contains(type, "64") || sift_text_contains(type, "long long"))
		return 8;
	if (sift_text_contains(type, "long") || sift_text_contains(type, "*"))
		return long_size;
	if (sift_text_contains(type, "16") || sift_text_contains(type, "short"))
		return 2;
	if (sift_text_contains(type, "8"))
		return 1;
	return sift_text_contains(type, "32") || sift_text_contains(type, "int") ? 4 : 1;
}

/* @bound is what stood between the brackets of an array: a number, a macro's name or nothing. */
static void shape_array(struct sift_field *field, struct sift_text type, struct sift_text bound,
                        unsigned long_size)
{
	uint64_t count;

	field->item_size = size_of_type(type, long_size);
	if (field->place == SIFT_FIELD_INLINE && sift_text_is_number(bound, 10, &count) && count &&
	    field->size % count == 0)
		field->item_size = field->size / count;

	if (field->item_size == 1 && sift_text_contains(type, "char") &&
	    !sift_text_contains(type, "unsigned"))
		field->shape = SIFT_FIELD_TEXT;
	else if (field->item_size > 1 && is_word_size(field->item_size))
		field->shape = SIFT_FIELD_NUMBERS;
	else
		field->shape = SIFT_FIELD_BYTES;
}

/* Splits "char comm[16]" into its parts, and returns the name. Only an array sets @bound->at. */
static struct sift_text split_declaration(struct sift_text *type, struct sift_text *bound)
{
	struct sift_text name;
	const char *bracket;

	*type = sift_text_trim(*type);
	bracket = memchr(type->at, '[', type->len);
	if (bracket && type->at[type->len - 1] == ']') {
		*bound = (struct sift_text){ bracket + 1, type->at + type->len - bracket - 2 };
		type->len = bracket - type->at;
	}
	name = (struct sift_text){ type->at + type->len, 0 };
	for (; type->len && sift_is_name_char(type->at[type->len - 1]); type->len--) {
		name.at--;
		name.len++;
	}
	return name;
}

/* Reads "TYPE NAME; offset:N; size:N; signed:N;", and returns the name: empty if the line makes no sense. */
static struct sift_text parse_field(struct sift_field *field, struct sift_text line, unsigned long_size)
{
	struct sift_text type = sift_text_split(&line, ';'), bound = { 0 };
	struct sift_text name = split_declaration(&type, &bound), none = { 0 };
	uint64_t offset, size, is_signed;

	if (!number_after(line, "offset:", &offset) || !number_after(line, "size:", &size) ||
	    offset > MAX_PAYLOAD || size > MAX_PAYLOAD)
		return none;
	/* The oldest kernels do not say. */
	if (!number_after(line, "signed:", &is_signed))
		is_signed = !sift_text_skip(&type, "u");
	*field = (struct sift_field){ .offset = offset, .size = size, .is_signed = is_signed };

	if (sift_text_skip(&type, "__data_loc"))
		field->place = SIFT_FIELD_DATA_LOC;
	else if (sift_text_skip(&type, "__rel_loc"))
		field->place = SIFT_FIELD_REL_LOC;
	else if (!size)
		field->place = SIFT_FIELD_TO_END;
	if (field->place >= SIFT_FIELD_DATA_LOC && size != 4)
		return none;

	if (bound.at || field->place != SIFT_FIELD_INLINE)
		shape_array(field, type, bound.at ? bound : sift_text_of(""), long_size);
	else if (!is_word_size(size))
		field->shape = SIFT_FIELD_BYTES;
	else
		field->shape = sift_text_contains(type, "*") ? SIFT_FIELD_POINTER : SIFT_FIELD_NUMBER;
	return name;
}

/* Returns 1, 0 if the text is no format, or -1 when out of memory. */
static int parse_format(struct sift_tracepoint *tp, struct sift_arena *arena, unsigned long_size)
{
	struct sift_text text = tp->format;
	size_t most_fields = 0;
	bool has_id = false;

	for (struct sift_text rest = text; sift_text_seek(&rest, "field");)
		most_fields++;
	tp->fields = sift_arena_alloc(arena, most_fields, sizeof *tp->fields);
	if (!tp->fields)
		return -1;
	while (text.len) {
		struct sift_text line = sift_text_trim(sift_text_split(&text, '\n'));

		if (sift_text_skip(&line, "name:")) {
			tp->name = sift_arena_text(arena, sift_text_trim(line));
			if (!tp->name)
				return -1;
		} else if (sift_text_skip(&line, "field:") || sift_text_skip(&line, "field special:")) {
			struct sift_field *field = &tp->fields[tp->field_count++];
			struct sift_text name = parse_field(field, line, long_size);

			if (!name.len)
				return 0;
			field->name = sift_arena_text(arena, name);
			if (!field->name)
				return -1;
			tp->fixed_size = sift_max(tp->fixed_size, field->offset + field->size);
			if (field->place != SIFT_FIELD_INLINE)
				tp->varies = true;
		} else if (sift_text_skip(&line, "print fmt:")) {
			tp->print_format =
				sift_text_trim((struct sift_text){ line.at, text.at + text.len - line.at });
			break;
		} else if (!has_id) {
			has_id = number_after(line, "ID:", &tp->id);
		}
	}
	return tp->name && has_id;
}

/* Reads the formats of one system, and returns as parse_format() does for the worst of them. */
static int read_system(struct sift_tracing *tracing, struct sift_cursor *c, struct sift_text name,
                       unsigned long_size)
{
	const char *system = sift_arena_text(&tracing->arena, name);
	int sound = 1;

	for (uint32_t count = sift_take_u32(c); count && !c->overrun; count--) {
		struct sift_text text = sift_take_text(c, sift_take_u64(c));
		struct sift_tracepoint *tp = sift_arena_new(&tracing->arena, *tp);
		const char *format = sift_arena_text(&tracing->arena, text);
		int rc;

		if (!system || !tp || !format)
			return -1;
		*tp = (struct sift_tracepoint){ .system = system, .format = { format, text.len } };
		tp->print_format = sift_text_of("");
		tp->long_size = long_size;
		rc = parse_format(tp, &tracing->arena, long_size);
		if (rc < 0 || (rc && (!sift_vec_push(&tracing->tracepoints, tp) ||
		                      !sift_map_put(&tracing->by_id, tp->id, tp))))
			return -1;
		if (!rc)
			sound = false;
	}
	return sound;
}

int sift_tracing_read(struct sift_tracing *tracing, struct sift_bytes data)
{
	struct sift_cursor c = sift_cursor_over(data, false);
	unsigned long_size;
	bool big_endian;
	int sound;

	if (!sift_text_is(sift_take_text(&c, 10), "\x17\x08\x44tracing"))
		return 0;
	sift_take_string(&c); /* version */
	big_endian = sift_take_u8(&c);
	c.swap = big_endian != SIFT_HOST_BIG_ENDIAN;
	long_size = sift_take_u8(&c) == 4 ? 4 : 8;
	sift_take_u32(&c); /* page size */
	/* header_page and header_event describe ftrace's ring buffer, which perf does not use. */
	for (int i = 0; i < 2; i++) {
		sift_take_string(&c);
		sift_take(&c, sift_take_u64(&c));
	}

	sound = read_system(tracing, &c, sift_text_of("ftrace"), long_size);
	for (uint32_t systems = sift_take_u32(&c); systems && !c.overrun && sound >= 0; systems--) {
		int rc = read_system(tracing, &c, sift_take_string(&c), long_size);

		sound = rc < sound ? rc : sound;
	}
	if (sound <= 0 || c.overrun)
		return sound < 0 ? -1 : 0;
	tracing->data = (struct sift_bytes){ sift_arena_copy(&tracing->arena, data.at, data.len), data.len };
	return tracing->data.at ? 1 : -1;
}

void sift_tracing_free(struct sift_tracing *tracing)
{
	sift_vec_free(&tracing->tracepoints);
	sift_map_free(&tracing->by_id);
	sift_arena_free(&tracing->arena);
}

const struct sift_field *sift_tracepoint_field(const struct sift_tracepoint *tp, struct sift_text name)
{
	for (uint32_t i = 0; i < tp->field_count; i++)
		if (sift_text_is(name, tp->fields[i].name))
			return &tp->fields[i];
	return NULL;
}

static struct sift_value number_at(const uint8_t *at, size_t size, bool is_signed, bool swap)
{
	return is_signed ? sift_int(sift_load_int(at, size, swap))
	                 : sift_uint(sift_load_uint(at, size, swap));
}

struct sift_value sift_field_value(const struct sift_field *field, struct sift_bytes payload, bool swap,
                                   struct sift_tree *tree)
{
	struct sift_bytes bytes = sift_field_bytes(field, payload, swap);
	size_t begin = sift_tree_begin(tree);

	switch (field->shape) {
	case SIFT_FIELD_NUMBER:
		return number_at(bytes.at, bytes.len, field->is_signed, swap);
	case SIFT_FIELD_POINTER:
		return sift_hex(sift_load_uint(bytes.at, bytes.len, swap));
	case SIFT_FIELD_TEXT:
		return sift_text_value(sift_text_in(bytes));
	case SIFT_FIELD_NUMBERS:
		for (size_t at = 0; at + field->item_size <= bytes.len; at += field->item_size)
			sift_tree_add(tree, NULL,
			              number_at(bytes.at + at, field->item_size, field->is_signed, swap));
		return sift_tree_list(tree, begin);
	default:
		return sift_blob(bytes);
	}
}
