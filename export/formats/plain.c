#include "export/formats/plain.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "export/formats/unicode.h"

/* With the fewest digits that read back as the same number. */
static void put_real(struct sift_writer *w, double real)
{
	char text[32];

	for (int digits = 15; digits <= 17; digits++) {
		snprintf(text, sizeof text, "%.*g", digits, real);
		if (strtod(text, NULL) == real)
			break;
	}
	sift_put_string(w, text);
}

static void put_nested(struct sift_writer *w, struct sift_value value)
{
	if (value.kind == SIFT_OBJECT)
		sift_put_char(w, '{');
	sift_put_plain(w, value);
	if (value.kind == SIFT_OBJECT)
		sift_put_char(w, '}');
}

static void put_list(struct sift_writer *w, struct sift_value list)
{
	sift_put_char(w, '[');
	for (uint32_t i = 0; i < list.len; i++) {
		sift_put_string(w, i ? ", " : "");
		put_nested(w, list.items[i]);
	}
	sift_put_char(w, ']');
}

static void put_object(struct sift_writer *w, struct sift_value object)
{
	for (uint32_t i = 0; i < object.len; i++) {
		sift_put_string(w, i ? " " : "");
		sift_put_printable(w, sift_text_of(object.members[i].name));
		sift_put_char(w, '=');
		put_nested(w, object.members[i].value);
	}
}

void sift_put_plain(struct sift_writer *w, struct sift_value value)
{
	switch (value.kind) {
	case SIFT_NULL:
		sift_put_char(w, '-');
		break;
	case SIFT_BOOL:
		sift_put_string(w, value.u ? "true" : "false");
		break;
	case SIFT_INT:
		sift_put_signed(w, value.i, 0);
		break;
	case SIFT_UINT:
		sift_put_uint(w, value.u);
		break;
	case SIFT_HEX:
		sift_put_string(w, "0x");
		sift_put_hex(w, value.u, 0, ' ');
		break;
	case SIFT_REAL:
		put_real(w, value.real);
		break;
	case SIFT_TEXT:
		sift_put_printable(w, sift_value_text(value));
		break;
	case SIFT_BLOB:
		sift_put_hex_bytes(w, (struct sift_bytes){ value.blob, value.len });
		break;
	case SIFT_LIST:
		put_list(w, value);
		break;
	case SIFT_OBJECT:
		put_object(w, value);
		break;
	}
}

struct sift_phrase sift_duration(uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct sift_phrase phrase;
	double size = ns;
	size_t unit = 0;
	int decimals;

	for (; size >= 999.95 && unit + 1 < SIFT_COUNT(units); unit++)
		size /= 1e3;
	decimals = size < 9.9995 ? 3 : size < 99.995 ? 2 : 1;
	snprintf(phrase.text, sizeof phrase.text, "%.*f %s", unit ? decimals : 0, size, units[unit]);
	return phrase;
}

struct sift_phrase sift_seconds(uint64_t ns, unsigned decimals)
{
	struct sift_phrase phrase;
	int len = snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 ".%09" PRIu64, ns / SIFT_SECOND,
	                   ns % SIFT_SECOND);

	phrase.text[len - 9 + decimals] = '\0';
	return phrase;
}

struct sift_phrase sift_with_commas(uint64_t count)
{
	struct sift_phrase phrase =
		count < 1000 ? (struct sift_phrase){ "" } : sift_with_commas(count / 1000);
	size_t len = strlen(phrase.text);

	snprintf(phrase.text + len, sizeof phrase.text - len, len ? ",%03u" : "%u", (unsigned)(count % 1000));
	return phrase;
}

struct sift_phrase sift_counted(uint64_t count, const char *noun)
{
	struct sift_phrase phrase = sift_with_commas(count);
	size_t len = strlen(phrase.text);

	snprintf(phrase.text + len, sizeof phrase.text - len, " %s%s", noun, sift_plural(count));
	return phrase;
}

void sift_put_duration(struct sift_writer *w, uint64_t ns)
{
	sift_put_string(w, sift_duration(ns).text);
}

void sift_put_seconds(struct sift_writer *w, uint64_t ns, unsigned width, unsigned decimals)
{
	sift_put_decimal(w, ns / SIFT_SECOND, width, ' ');
	sift_put_char(w, '.');
	sift_put_decimal(w, ns % SIFT_SECOND, 9, '0');
	w->len -= 9 - decimals;
}

void sift_put_count(struct sift_writer *w, uint64_t count)
{
	sift_put_string(w, sift_with_commas(count).text);
}

void sift_put_counted(struct sift_writer *w, uint64_t count, const char *noun)
{
	sift_put_string(w, sift_counted(count, noun).text);
}

void sift_put_tag(struct sift_writer *w, const struct sift_tag *tag)
{
	sift_put_printable(w, sift_text_of(tag->host ? tag->host : "[unknown host]"));
	if (!tag->path)
		return;
	sift_put_string(w, " (");
	sift_put_printable(w, sift_text_of(tag->path));
	sift_put_char(w, ')');
}
