#include "tools/limits.h"

#include <stdio.h>

#include "tools/cli/numbers.h"

#define MILLION 1000000

static bool parse_amount(struct sift_text text, enum sift_limit_unit unit, uint64_t *amount)
{
	text = sift_text_trim(text);
	if (unit == SIFT_LIMIT_COUNT)
		return sift_text_number(&text, 10, amount) && !text.len;
	return unit == SIFT_LIMIT_DURATION && sift_parse_duration(text, 0, amount);
}

static bool parse_bound(struct sift_limit *limit, struct sift_text text, enum sift_limit_unit unit)
{
	uint64_t millionths;

	text = sift_text_trim(text);
	limit->is_relative = sift_text_skip(&text, "+");
	if (!sift_text_contains(text, "%"))
		return parse_amount(text, unit, &limit->amount);
	if ((!limit->is_relative && unit != SIFT_LIMIT_POINTS) ||
	    !sift_parse_decimal(sift_text_trim(sift_text_split(&text, '%')), MILLION, &millionths))
		return false;
	limit->percent = (double)millionths / MILLION;
	text = sift_text_trim(text);
	return !text.len || (sift_text_skip(&text, "+") && parse_amount(text, unit, &limit->amount));
}

static int choose_figure(struct sift_text name, const struct sift_limit_figure *figures,
                         struct sift_error *err)
{
	char names[128];
	size_t len = 0;

	for (; figures->name; figures++)
		len += snprintf(names + len, sizeof names - len, "%s%s", len ? " " : "", figures->name);
	return sift_choose("fail-above", name, names, err);
}

/* Returns 1, 0 if it is malformed, or -1. */
static int parse_limit(struct sift_limit *limit, const struct sift_limit_figure *figures,
                       struct sift_error *err)
{
	struct sift_text bound = limit->text;
	int figure;

	if (!sift_text_contains(bound, ":")) {
		for (; figures[limit->figure].name; limit->figure++)
			if (figures[limit->figure].unit != SIFT_LIMIT_COUNT &&
			    parse_bound(limit, bound, figures[limit->figure].unit))
				return 1;
		return 0;
	}
	if ((figure = choose_figure(sift_text_split(&bound, ':'), figures, err)) < 0)
		return -1;
	limit->figure = figure;
	return parse_bound(limit, bound, figures[figure].unit);
}

int sift_limits_parse(struct sift_limits *limits, const struct sift_values *given,
                      const struct sift_limit_figure *figures, const char *examples, struct sift_error *err)
{
	struct sift_items items = { .values = given };

	for (struct sift_text item; sift_items_next(&items, &item);) {
		struct sift_limit limit = { .text = sift_text_trim(item) };
		int rc = parse_limit(&limit, figures, err);

		if (rc < 0)
			return -1;
		if (!rc)
			return sift_fail(err, SIFT_USAGE, "--fail-above takes %s, not '%.*s'", examples,
			                 SIFT_TEXT_ARGS(item));
		if (limits->len == SIFT_MOST_LIMITS)
			return sift_fail(err, SIFT_USAGE, "--fail-above takes at most %d limits",
			                 SIFT_MOST_LIMITS);
		limits->at[limits->len++] = limit;
	}
	return 0;
}
