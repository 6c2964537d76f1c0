#include "export/formats/plain.h"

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

void sift_put_duration(struct sift_writer *w, uint64_t ns)
{
	static const char *const units[] = { "us", "ms", "s" };
	double size = ns / 1e3;
	size_t unit = 0;

	if (ns < SIFT_US) {
		sift_putf(w, "%u ns", (unsigned)ns);
		return;
	}
	for (; size >= 999.95 && unit + 1 < SIFT_COUNT(units); unit++)
		size /= 1e3;
	sift_putf(w, "%.*f %s", size < 9.9995 ? 3 : size < 99.995 ? 2 : 1, size, units[unit]);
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
	if (count >= 1000) {
		sift_put_count(w, count / 1000);
		sift_put_char(w, ',');
	}
	sift_put_decimal(w, count % 1000, count >= 1000 ? 3 : 0, '0');
}

void sift_put_counted(struct sift_writer *w, uint64_t count, const char *noun)
{
	sift_put_count(w, count);
	sift_putf(w, " %s%s", noun, sift_plural(count));
}
