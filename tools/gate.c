#include "tools/gate.h"

#include <math.h>

#include "export/formats/plain.h"

static const struct sift_limit_figure figures[SIFT_GATE_FIGURES + 1] = {
	{ "max", SIFT_LIMIT_DURATION }, { "p99", SIFT_LIMIT_DURATION },   { "p50", SIFT_LIMIT_DURATION },
	{ "avg", SIFT_LIMIT_DURATION }, { "total", SIFT_LIMIT_DURATION }, { "count", SIFT_LIMIT_COUNT },
};

static bool has_relative_limit(const struct sift_gate *gate)
{
	sift_vec_each(limit, &gate->limits)
		if (limit->is_relative)
			return true;
	return false;
}

int sift_gate_parse(struct sift_gate *gate, const struct sift_values *given)
{
	struct sift_error *err = &gate->session->err;

	if (sift_limits_parse(&gate->limits, given, figures,
	                      "a duration with its unit, such as 10ms; a figure's, such as p99:5ms; or its "
	                      "growth, such as p99:+20%",
	                      err) < 0)
		return -1;
	if (has_relative_limit(gate) && !gate->baseline)
		return sift_fail(err, SIFT_USAGE, "a limit with + is on growth, so it needs a --baseline");
	return 0;
}

const struct sift_limit *sift_gate_ceiling(const struct sift_gate *gate)
{
	const struct sift_limit *lowest = NULL;

	sift_vec_each(limit, &gate->limits)
		if (limit->figure == SIFT_FIGURE_MAX && !limit->is_relative &&
		    (!lowest || limit->amount < lowest->amount))
			lowest = limit;
	return lowest;
}

/* A sum grows with the number of runs, so its limit is for each. */
static double figure_of(const struct sift_figures *row, unsigned figure, const struct sift_side *side,
                        const struct sift_tag *tag)
{
	return (double)row->of[figure] / (figure >= SIFT_FIGURE_TOTAL ? sift_side_runs(side, tag) : 1);
}

static void put_figure(struct sift_writer *w, unsigned figure, double value)
{
	if (figure == SIFT_FIGURE_COUNT)
		sift_putf(w, "%.10g", round(value * 10) / 10);
	else
		sift_put_duration(w, (uint64_t)value);
}

static void describe(struct sift_gate *gate, const struct sift_limit *limit, double now, double before,
                     bool is_unended)
{
	struct sift_writer *w = &gate->subject;
	size_t len = w->len;

	if (is_unended)
		sift_put_string(w, " had not ended after ");
	else
		sift_putf(w, ": %s %s ", figures[limit->figure].name, limit->is_relative ? "grew to" : "is");
	put_figure(w, limit->figure, now);
	if (limit->is_relative) {
		sift_put_string(w, is_unended ? ", against " : " from ");
		put_figure(w, limit->figure, before);
		if (before > 0)
			sift_putf(w, " (%+.0f%%)", 100 * (now / before - 1));
	}
	sift_error_set(&gate->session->breach, SIFT_OK, "%.*s, which is more than --fail-above %.*s",
	               SIFT_TEXT_ARGS(sift_writer_text(w)), SIFT_TEXT_ARGS(limit->text));
	w->len = len;
}

/* Returns whether @now is past @limit. */
static bool hold(struct sift_gate *gate, const struct sift_limit *limit, double now, double before,
                 bool is_unended)
{
	double allowed = (limit->is_relative ? before + before * limit->percent / 100 : 0) + limit->amount;
	double excess = now / (allowed + 1);

	if (now <= allowed)
		return false;
	if (excess > gate->worst_excess) {
		gate->worst_excess = excess;
		describe(gate, limit, now, before, is_unended);
	}
	return true;
}

void sift_gate_check(struct sift_gate *gate, const struct sift_tag *tag, const struct sift_figures *now,
                     const struct sift_figures *before)
{
	bool is_measured = now->of[SIFT_FIGURE_COUNT], has_before = before && before->of[SIFT_FIGURE_COUNT];
	bool is_past = false;

	sift_vec_each(limit, &gate->limits) {
		double earlier = has_before ? figure_of(before, limit->figure, gate->baseline, tag) : 0;

		if (is_measured && (has_before || !limit->is_relative))
			is_past |= hold(gate, limit, figure_of(now, limit->figure, gate->input, tag), earlier,
			                false);
	}
	gate->measured += is_measured;
	gate->compared += is_measured && has_before;
	gate->breaches += is_past;
	gate->subject.len = 0;
}

void sift_gate_check_unended(struct sift_gate *gate, uint64_t ns, uint64_t before_ns)
{
	sift_vec_each(limit, &gate->limits)
		if (limit->figure == SIFT_FIGURE_MAX && (before_ns || !limit->is_relative))
			gate->has_unended_breach |= hold(gate, limit, ns, before_ns, true);
	gate->subject.len = 0;
}

int sift_gate_require_all(const struct sift_inputs *inputs)
{
	struct sift_session *session = inputs->session;

	/* A breach and --strict each have a status of their own. */
	if (!inputs->unusable || *session->breach.text || session->args.common.strict)
		return 0;
	return sift_fail(
		&session->err, SIFT_WRONG_INPUT,
		"--fail-above cannot pass with %zu file%s left out; give only those that it can check",
		inputs->unusable, sift_plural(inputs->unusable));
}

int sift_gate_finish(struct sift_gate *gate)
{
	struct sift_session *session = gate->session;
	size_t unmatched = has_relative_limit(gate) ? gate->measured - gate->compared : 0;

	if (sift_writer_check(&gate->subject, &session->err) < 0)
		return -1;
	if (gate->breaches > 1)
		sift_error_append(&session->breach, "; %zu rows are past a limit", gate->breaches);
	/* A task that starves has nothing measured, and that is no mistake of the user's. */
	if (gate->has_unended_breach)
		return 0;
	if (sift_gate_require_items(gate) < 0)
		return -1;
	if (!gate->measured)
		return sift_fail(&session->err, SIFT_WRONG_INPUT,
		                 SIFT_NOTHING_TO_CHECK ": no %s was measured in %s%s", gate->noun,
		                 gate->input->name,
		                 sift_filter_is_set(&session->filter) ? " that the filters select" : "");
	if (unmatched == gate->measured)
		return sift_fail(&session->err, SIFT_WRONG_INPUT,
		                 SIFT_NOTHING_TO_CHECK ": no row has a measured %s both in %s and in %s",
		                 gate->noun, gate->baseline->name, gate->input->name);
	if (unmatched)
		sift_warn(&session->console,
		          "--fail-above cannot check the growth of %zu row%s with no %s in the baseline",
		          unmatched, sift_plural(unmatched), gate->noun);
	return sift_gate_require_all(gate->input->inputs);
}

void sift_gate_free(struct sift_gate *gate)
{
	sift_writer_free(&gate->subject);
	sift_vec_free(&gate->items);
}
