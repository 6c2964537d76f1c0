#include "tools/spans.h"

#include "export/formats/plain.h"
#include "tools/gate.h"
#include "tools/span_view.h"

struct job {
	struct sift_session *session;
	const struct sift_span_family *family;
	struct sift_inputs inputs;
	struct sift_span_options options;
	struct sift_span_results results;
	struct sift_span_side *at_hand;
	struct sift_gate gate;
};

static bool is_merging(const struct job *job)
{
	return job->session->has_many || job->results.before.recordings;
}

static int read_one(const void *context, struct sift_pass *pass, void *state SIFT_UNUSED)
{
	const struct job *job = context;

	sift_pass_add(pass, job->family->analysis, &job->options);
	return sift_pass_run(pass);
}

static bool is_selected(const struct sift_pass *pass SIFT_UNUSED, const struct sift_task *task)
{
	return task->selected;
}

static int take_one(void *context, struct sift_pass *pass, void *state SIFT_UNUSED)
{
	struct job *job = context;
	struct sift_span_side *side = job->at_hand;

	side->spans = sift_pass_state(pass, job->family->analysis);
	if (is_merging(job)) {
		sift_spans_merge(&side->merged, side->spans, &job->inputs.pool);
		side->spans = &side->merged;
	}
	if (!job->gate.limits.len || side == &job->results.before)
		return 0;
	return sift_gate_cover(&job->gate, pass, is_selected, SIZE_MAX);
}

static int measure(struct job *job, struct sift_span_side *side)
{
	job->at_hand = side;
	return sift_side_read(side->recordings, job) < 0 ? -1
	                                                 : sift_spans_rank(&side->merged, &job->session->err);
}

static struct sift_figures figures_of(const struct sift_span_group *group)
{
	if (!group)
		return (struct sift_figures){ 0 };
	return (struct sift_figures){ { group->max_ns, group->p99_ns, group->p50_ns,
		                        sift_group_average(group), group->total_ns, group->count } };
}

static void check_group(struct job *job, const struct sift_span_group *group)
{
	const struct sift_spans *baseline = job->results.before.spans;
	struct sift_figures now = figures_of(group),
			    before =
				    figures_of(baseline ? sift_span_sums_find(&baseline->sums, group) : NULL);
	struct sift_writer *w = &job->gate.subject;

	sift_put_span_keys(w, job->results.after.spans, group);
	if (w->len)
		w->len -= sift_min(w->len, strlen(", "));
	else
		sift_putf(w, "all %ss", job->family->noun);
	if (group->first.tag) {
		sift_put_string(w, " on ");
		sift_put_tag(w, group->first.tag);
	}
	sift_gate_check(&job->gate, group->first.tag, &now, &before);
}

/* The longest that was under way at the end of a recording, and harms anyone; or NULL. */
static const struct sift_span *longest_under_way(const struct sift_spans *spans)
{
	return spans->under_way.all.len && !spans->under_way.all.at->span.is_idle
	               ? &spans->under_way.all.at->span
	               : NULL;
}

static uint64_t longest_of(const struct sift_spans *spans)
{
	uint64_t ns = longest_under_way(spans) ? sift_span_length(longest_under_way(spans)) : 0;

	sift_vec_each(group, &spans->sums.groups)
		ns = (*group)->first.span.is_idle ? ns : sift_max(ns, (*group)->max_ns);
	return ns;
}

/* Rows that do not go by name cannot tell. */
static int check_names(const struct job *job)
{
	const struct sift_span_sums *sums = &job->results.after.spans->sums;

	if (!(sums->keys & SIFT_BY(NAME)) || job->gate.has_unended_breach)
		return 0;
	sift_vec_each(pattern, &job->options.choices[0].patterns) {
		bool is_checked = false;

		sift_vec_each(group, &sums->groups)
			is_checked |=
				(*group)->count && sift_text_matches(*pattern, (*group)->first.span.name);
		if (!is_checked)
			return sift_fail(&job->session->err, SIFT_WRONG_INPUT,
			                 SIFT_NOTHING_TO_CHECK
			                 " for --name %.*s: no such %s was measured in %s",
			                 SIFT_TEXT_ARGS(*pattern), job->family->noun,
			                 job->results.after.recordings->name);
	}
	return 0;
}

static int check_gate(struct job *job)
{
	const struct sift_spans *spans = job->results.after.spans, *baseline = job->results.before.spans;
	const struct sift_span *under_way = longest_under_way(spans);

	sift_vec_each(group, &spans->sums.groups)
		if (!(*group)->first.span.is_idle)
			check_group(job, *group);
	if (under_way) {
		sift_put_string(&job->gate.subject, under_way->name ? under_way->name : job->family->noun);
		sift_gate_check_unended(&job->gate, sift_span_length(under_way),
		                        baseline ? longest_of(baseline) : 0);
	}
	return check_names(job) < 0 ? -1 : sift_gate_finish(&job->gate);
}

static int parse_options(struct job *job, const struct sift_span_request *request)
{
	struct sift_session *session = job->session;
	const struct sift_span_arguments *given = session->args.own;
	struct sift_span_results *results = &job->results;

	if (sift_span_options_parse(&job->options, &results->table, &results->top, session, request) < 0 ||
	    !(results->after.recordings =
	              sift_inputs_add_option(&job->inputs, &session->args.common.input)) ||
	    (given->baseline &&
	     !(results->before.recordings = sift_inputs_add_option(&job->inputs, &given->baseline))))
		return -1;
	if (job->options.listed || job->options.keys & (SIFT_BY(TASK) | SIFT_BY(PROCESS)))
		sift_inputs_keep_apart(&job->inputs);
	job->gate = (struct sift_gate){ session, job->family->noun, results->after.recordings,
		                        .baseline = results->before.recordings };
	return sift_gate_parse(&job->gate, &given->fail_above);
}

static int answer(struct job *job)
{
	struct sift_span_results *results = &job->results;
	bool has_baseline = results->before.recordings;

	if ((has_baseline && measure(job, &results->before) < 0) || measure(job, &results->after) < 0)
		return -1;
	if (has_baseline && sift_span_baseline_compare(&results->baseline, results->before.spans,
	                                               results->after.spans, &job->session->err) < 0)
		return -1;
	if (job->gate.limits.len && check_gate(job) < 0)
		return -1;
	return sift_span_results_show(results, job->session);
}

int sift_show_spans(struct sift_session *session, struct sift_span_request request)
{
	static const struct sift_steps steps = { .read = read_one, .take = take_one };
	struct job job = { session, request.family, .inputs = { session, .steps = &steps } };
	int rc = sift_inputs_close(&job.inputs, parse_options(&job, &request) < 0 ? -1 : answer(&job));

	sift_gate_free(&job.gate);
	sift_vec_free(&job.results.baseline.pairs);
	sift_spans_free(&job.results.before.merged);
	sift_spans_free(&job.results.after.merged);
	for (size_t i = 0; i < SIFT_COUNT(job.options.choices); i++)
		sift_vec_free(&job.options.choices[i].patterns);
	return rc;
}
