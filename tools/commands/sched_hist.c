/* `sched hist`: how are the delays distributed? */

#include "export/sched/delay_text.h"
#include "sched/review.h"
#include "tools/inputs.h"

struct options {
	const char *by;
};

struct job {
	struct sift_inputs inputs;
	enum sift_split split;
	const struct sift_distribution *distribution; /* of the one pass, or else `merged` */
	struct sift_distribution merged;
};

static int put_rows(struct sift_session *session, const struct sift_distribution *distribution)
{
	struct sift_sink *sink = sift_session_table_without(
		session, session->table,
		distribution->split == SIFT_SPLIT_CGROUP ? 0 : sift_column_bit(session->table, "cgroup"));

	if (!sink)
		return -1;
	sift_vec_each(group, &distribution->groups)
		if (sift_hist_put(sink, *group, distribution->split, &session->err) < 0)
			return -1;
	return 0;
}

static int show(struct sift_session *session, const struct sift_distribution *distribution)
{
	struct sift_writer *w = sift_session_text(session);

	if (!sift_session_wants_prose(session))
		return put_rows(session, distribution);
	if (!distribution->groups.len)
		sift_put_string(w, "No task was switched in.\n");
	sift_vec_each(group, &distribution->groups) {
		sift_put_string(w, group == distribution->groups.at ? "" : "\n");
		sift_session_put_group(session, (*group)->key.tag, (*group)->key.period_ns);
		sift_chart_put(w, *group, distribution->split, session->style.color);
	}
	return 0;
}

static int read_one(const void *context, struct sift_pass *pass, void *state SIFT_UNUSED)
{
	const struct job *job = context;

	sift_pass_add(pass, &sift_distribution_analysis, &job->split);
	return sift_pass_run(pass) < 0 ? -1 : sift_require_tids(pass, job->inputs.session->has_many);
}

static int take_one(void *context, struct sift_pass *pass, void *state SIFT_UNUSED)
{
	struct job *job = context;

	job->distribution = sift_pass_state(pass, &sift_distribution_analysis);
	if (job->inputs.session->has_many) {
		sift_distribution_merge(&job->merged, job->distribution, &job->inputs.pool);
		job->distribution = &job->merged;
	}
	return 0;
}

static int answer(struct job *job)
{
	struct sift_session *session = job->inputs.session;
	const struct options *options = session->args.own;
	struct sift_side *side;
	int by = SIFT_SPLIT_NONE;

	if (sift_option_by(session, options->by, "all task cpu process comm cgroup", &by) < 0 ||
	    !(side = sift_inputs_add_option(&job->inputs, &session->args.common.input)))
		return -1;
	job->split = by;
	if (by == SIFT_SPLIT_TASK || by == SIFT_SPLIT_PROCESS)
		sift_inputs_keep_apart(&job->inputs);
	if (sift_side_read(side, job) < 0)
		return -1;
	sift_distribution_sort(&job->merged);
	return show(session, job->distribution);
}

static int run(struct sift_session *session)
{
	static const struct sift_steps steps = { .read = read_one, .take = take_one };
	struct job job = { .inputs = { session, .steps = &steps } };
	int rc = answer(&job);

	sift_distribution_free(&job.merged);
	return sift_inputs_close(&job.inputs, rc);
}

const struct sift_command sift_sched_hist_command = {
	.name = "sched hist",
	.summary = "the distribution of delays, as a bar chart",
	.example = "--by cpu -i perf.data",
	.options = { SIFT_OPTIONS({ "by", 0, "WHAT",
	                            "one chart for all (the default), or for each task, process, comm, "
	                            "cgroup or cpu; add host or recording",
	                            SIFT_OWN(by) }),
	             sift_period_options, sift_many_input_options, sift_input_options, sift_filter_options,
	             sift_table_options },
	.tables = { &sift_hist_table, &sift_hist_groups_table },
	.run = run,
};
