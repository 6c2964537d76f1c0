#include "tools/cli/numbers.h"

#include <time.h>

#define DIGITS "0123456789"

static const struct sift_unit_name durations[] = {
	{ "ns", 1 },       { "us", SIFT_US },    { "µs", SIFT_US },         { "μs", SIFT_US },
	{ "ms", SIFT_MS }, { "s", SIFT_SECOND }, { "m", 60 * SIFT_SECOND }, { "h", 3600 * SIFT_SECOND },
};

bool sift_take_range(struct sift_text *ranges, uint64_t *first, uint64_t *last)
{
	struct sift_text range = sift_text_split(ranges, ',');

	if (!sift_text_number(&range, 10, first))
		return false;
	*last = *first;
	if (sift_text_skip(&range, "-") && !sift_text_number(&range, 10, last))
		return false;
	return !range.len && *first <= *last;
}

/* The digits after a decimal point, of a @unit. */
static uint64_t fraction_of(struct sift_text digits, uint64_t unit)
{
	uint64_t sum = 0;

	while (digits.len)
		sum = (sum + (digits.at[--digits.len] - '0') * unit) / 10;
	return sum;
}

bool sift_parse_decimal(struct sift_text text, uint64_t unit, uint64_t *value)
{
	struct sift_text whole, fraction = { 0 };
	uint64_t count = 0;

	text = sift_text_trim(text);
	whole = sift_text_take_any_of(&text, DIGITS);
	if (sift_text_skip(&text, "."))
		fraction = sift_text_take_any_of(&text, DIGITS);
	if (text.len || (whole.len ? !sift_text_number(&whole, 10, &count) : !fraction.len))
		return false;
	return !__builtin_mul_overflow(count, unit, value) &&
	       !__builtin_add_overflow(*value, fraction_of(fraction, unit), value);
}

bool sift_parse_duration(struct sift_text text, uint64_t bare_unit_ns, uint64_t *ns)
{
	text = sift_text_trim(text);
	for (size_t i = 0; i < SIFT_COUNT(durations); i++) {
		size_t len = text.len - strlen(durations[i].name);

		if (len < text.len &&
		    sift_text_is((struct sift_text){ text.at + len, text.len - len }, durations[i].name))
			return sift_parse_decimal((struct sift_text){ text.at, len }, durations[i].size, ns);
	}
	if (!bare_unit_ns)
		return sift_parse_decimal(text, SIFT_SECOND, ns) && !*ns;
	return sift_parse_decimal(text, bare_unit_ns, ns);
}

uint64_t sift_parse_quantity(struct sift_text text, const struct sift_unit_name *units)
{
	uint64_t value;

	text = sift_text_trim(text);
	for (; units->name; units++) {
		struct sift_text number = { text.at, text.len - sift_min(strlen(units->name), text.len) };

		if (sift_text_is_any_case((struct sift_text){ text.at + number.len, text.len - number.len },
		                          units->name) &&
		    sift_parse_decimal(number, units->size, &value))
			return value <= INT64_MAX ? value : 0;
	}
	return 0;
}

uint64_t sift_parse_size(struct sift_text text, uint64_t bare_unit)
{
	static const struct sift_unit_name sizes[] = {
		{ "B", 1 },
		{ "K", SIFT_KIB },
		{ "KB", SIFT_KIB },
		{ "KiB", SIFT_KIB },
		{ "M", SIFT_MIB },
		{ "MB", SIFT_MIB },
		{ "MiB", SIFT_MIB },
		{ "G", 1024 * SIFT_MIB },
		{ "GB", 1024 * SIFT_MIB },
		{ "GiB", 1024 * SIFT_MIB },
		{ 0 },
	};
	struct sift_text rest = text;
	uint64_t size;

	if (sift_text_number(&rest, 10, &size) && !rest.len)
		return __builtin_mul_overflow(size, bare_unit, &size) ? 0 : size;
	return sift_parse_quantity(text, sizes);
}

/* Takes @separator, and then @width digits no greater than @most. */
static bool take_field(struct sift_text *text, const char *separator, size_t width, int most, int *value)
{
	struct sift_text digits;
	uint64_t number;

	if (!sift_text_skip(text, separator))
		return false;
	digits = sift_text_take_any_of(text, DIGITS);
	if (digits.len != width || !sift_text_number(&digits, 10, &number))
		return false;
	*value = number;
	return *value <= most;
}

/* Nothing, "Z", "UTC" or an offset such as "+02:00". */
static bool parse_zone(struct sift_text text, int *east_seconds)
{
	int hours, minutes, sign;

	*east_seconds = 0;
	text = sift_text_trim(text);
	if (!text.len || sift_text_is(text, "Z") || sift_text_is(text, "z") || sift_text_is(text, "UTC"))
		return true;
	sign = *text.at == '-' ? -1 : 1;
	if (!take_field(&text, sign < 0 ? "-" : "+", 2, 23, &hours) ||
	    !take_field(&text, ":", 2, 59, &minutes))
		return false;
	*east_seconds = sign * (hours * 3600 + minutes * 60);
	return !text.len;
}

static bool parse_date(struct sift_text text, uint64_t *ns)
{
	struct sift_text fraction = { 0 };
	struct tm tm = { 0 };
	int day, east_seconds;
	int64_t seconds;

	if (!take_field(&text, "", 4, 2500, &tm.tm_year) || !take_field(&text, "-", 2, 12, &tm.tm_mon) ||
	    !take_field(&text, "-", 2, 31, &day) || !text.len || !tm.tm_mon ||
	    !take_field(&text,
	                *text.at == 'T'   ? "T"
	                : *text.at == 't' ? "t"
	                                  : " ",
	                2, 23, &tm.tm_hour) ||
	    !take_field(&text, ":", 2, 59, &tm.tm_min) ||
	    (text.len && *text.at == ':' && !take_field(&text, ":", 2, 59, &tm.tm_sec)))
		return false;
	if (sift_text_skip(&text, "."))
		fraction = sift_text_take_any_of(&text, DIGITS);
	tm.tm_year -= 1900;
	tm.tm_mon--;
	tm.tm_mday = day;
	if (!parse_zone(text, &east_seconds))
		return false;
	seconds = timegm(&tm) - east_seconds;
	*ns = seconds * SIFT_SECOND + fraction_of(fraction, SIFT_SECOND);
	/* timegm() would take the 30th of February for a day in March. */
	return seconds >= 0 && tm.tm_mday == day;
}

int sift_moment_parse(struct sift_moment *moment, struct sift_text text, const char *option,
                      struct sift_error *err)
{
	struct sift_text rest = sift_text_trim(text);

	*moment = (struct sift_moment){ SIFT_MOMENT_NONE, 0 };
	if (!rest.len)
		return 0;
	moment->base = sift_text_skip(&rest, "+") ? SIFT_MOMENT_FROM_START : SIFT_MOMENT_TRACE;
	if (sift_parse_duration(rest, SIFT_SECOND, &moment->ns))
		return 0;
	moment->base = SIFT_MOMENT_UTC;
	if (parse_date(sift_text_trim(text), &moment->ns))
		return 0;
	return sift_fail(err, SIFT_USAGE,
	                 "--%s: '%.*s' is no time; give trace seconds (35.25), time since the start (+1.5s, "
	                 "+200ms) or UTC (2026-03-01T14:00:05.5)",
	                 option, SIFT_TEXT_ARGS(text));
}
