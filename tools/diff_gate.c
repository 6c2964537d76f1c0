#include "tools/diff_gate.h"

#include <math.h>

enum figure {
	RATIO,
	DELTA,
	TOTAL,
};

struct check {
	struct sift_gate *gate; /* its subject is the first of the breaches */
	const struct sift_comparison *comparison;
	const struct sift_key_columns *columns;
	const char *const *names;
};

int sift_diff_gate_parse(struct sift_gate *gate, const struct sift_values *given)
{
	static const struct sift_limit_figure figures[] = {
		[RATIO] = { "ratio", SIFT_LIMIT_GROWTH },
		[DELTA] = { "delta", SIFT_LIMIT_POINTS },
		[TOTAL] = { "total", SIFT_LIMIT_GROWTH },
		{ 0 },
	};

	return sift_limits_parse(
		&gate->limits, given, figures,
		"the growth of an entry, such as ratio:+20%; of its share, such as delta:+2%; or "
		"of all, such as total:+5%",
		&gate->session->err);
}

/* In percent of the baseline, or in points of the whole. */
static double growth_of(const struct check *check, enum figure figure, const struct sift_compared *row,
                        size_t side)
{
	double change =
		sift_compared_change(check->comparison, figure == DELTA ? SIFT_DELTA : SIFT_RATIO, row, side);

	return figure == DELTA ? change : isnan(change) ? INFINITY : 100 * (change - 1);
}

static void put_entry(struct sift_writer *w, const struct sift_key_columns *columns,
                      const struct sift_label *label)
{
	for (size_t i = 0; i < columns->count; i++) {
		struct sift_key_text text = columns->keys[i]->label(label);

		if (i)
			sift_put_char(w, ' ');
		if (text.function)
			sift_put_function(w, text.function, false);
		else
			sift_putf(w, "%s%s", text.before, text.name ? text.name : "");
	}
}

static void describe(struct check *check, const struct sift_limit *limit, const struct sift_compared *row,
                     size_t side)
{
	double growth = growth_of(check, limit->figure, row, side);
	struct sift_writer *w = &check->gate->subject;

	if (limit->figure == TOTAL)
		sift_putf(w, "the total of %s", row->event->attr.name);
	else
		put_entry(w, check->columns, &row->label);
	if (limit->figure == DELTA)
		sift_putf(w, " grew from %.2f%% to %.2f%% of the total", sift_compared_percent(row, 0),
		          sift_compared_percent(row, side));
	else if (isinf(growth))
		sift_putf(w, " is new, at %.2f%% of the total", sift_compared_percent(row, side));
	else
		sift_putf(w, " grew by %.1f%%", growth);
	sift_putf(w, " in %s, which is more than --fail-above %.*s", check->names[side],
	          SIFT_TEXT_ARGS(limit->text));
}

static void check_row(struct check *check, const struct sift_compared *row, size_t side)
{
	sift_vec_each(limit, &check->gate->limits) {
		if ((limit->figure == TOTAL) != (row == row->event->total) ||
		    !sift_compared_is_significant(
			    check->comparison, limit->figure == DELTA ? SIFT_DELTA : SIFT_RATIO, row, side) ||
		    growth_of(check, limit->figure, row, side) <= limit->percent)
			continue;
		if (!check->gate->breaches++)
			describe(check, limit, row, side);
		return;
	}
}

static int check_side(struct check *check, size_t side)
{
	bool has_compared = false;

	sift_vec_each(row, &check->comparison->rows)
		check_row(check, *row, side);
	sift_vec_each(event, &check->comparison->events) {
		has_compared |= (*event)->runs[0] && (*event)->runs[side];
		check_row(check, (*event)->total, side);
	}
	if (has_compared)
		return 0;
	return sift_fail(&check->gate->session->err, SIFT_WRONG_INPUT,
	                 SIFT_NOTHING_TO_CHECK ": no event has selected samples both in %s and in %s",
	                 check->names[0], check->names[side]);
}

int sift_diff_gate_check(struct sift_gate *gate, const struct sift_comparison *comparison,
                         const struct sift_key_columns *columns, const char *const *names)
{
	struct sift_session *session = gate->session;
	struct check check = { gate, comparison, columns, names };

	if (!gate->limits.len)
		return 0;
	if (sift_gate_require_items(gate) < 0)
		return -1;
	for (size_t side = 1; side < comparison->sides; side++)
		if (check_side(&check, side) < 0)
			return -1;
	if (sift_writer_check(&gate->subject, &session->err) < 0)
		return -1;
	if (gate->breaches)
		sift_error_append(&session->breach, "%.*s", SIFT_TEXT_ARGS(sift_writer_text(&gate->subject)));
	if (gate->breaches > 1)
		sift_error_append(&session->breach, "; %zu changes are past a limit", gate->breaches);
	return sift_gate_require_all(gate->input->inputs);
}
