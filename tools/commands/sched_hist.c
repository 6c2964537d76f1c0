/* `sched hist`: how are the delays distributed? */

#include "export/sched/chart.h"
#include "sched/review.h"
#include "tools/session.h"

struct options {
	const char *by;
};

static int show(struct sift_session *session, struct sift_pass *pass)
{
	const struct sift_distribution *distribution = sift_pass_state(pass, &sift_distribution_analysis);
	struct sift_writer *w = sift_session_text(session);

	if (!sift_session_wants_prose(session))
		return sift_pass_put(pass, sift_session_table_without(
						   session, session->table,
						   distribution->split == SIFT_SPLIT_CGROUP
							   ? 0
							   : sift_column_bit(session->table, "cgroup")));
	if (!distribution->groups.len)
		sift_put_string(w, "No task was switched in.\n");
	sift_vec_each(group, &distribution->groups) {
		sift_put_string(w, group == distribution->groups.at ? "" : "\n");
		sift_session_put_period(session, (*group)->key.period_ns);
		sift_chart_put(w, *group, distribution->split, session->style.color);
	}
	return 0;
}

static int run(struct sift_session *session)
{
	const struct options *options = session->args.own;
	int by = sift_option_choice("by", options->by, "all task cpu process comm cgroup", &session->err);
	struct sift_pass pass = { .err = &session->err };
	enum sift_split split = by;

	if (by < 0 || !(pass.origin = sift_session_origin(session, NULL)))
		return -1;
	sift_pass_add(&pass, &sift_distribution_analysis, &split);
	if (sift_pass_run(&pass) < 0 || sift_require_tids(&pass, false) < 0)
		return sift_pass_close(&pass, -1);
	return sift_pass_close(&pass, show(session, &pass));
}

const struct sift_command sift_sched_hist_command = {
	.name = "sched hist",
	.summary = "the distribution of delays, as a bar chart",
	.example = "--by cpu -i perf.data",
	.options = { SIFT_OPTIONS({ "by", 0, "WHAT",
	                            "one chart for all (the default), or for each task, process, comm, "
	                            "cgroup or cpu",
	                            SIFT_OWN(by) }),
	             sift_period_options, sift_input_options, sift_filter_options, sift_table_options },
	.tables = { &sift_hist_table, &sift_hist_groups_table },
	.options_size = sizeof(struct options),
	.run = run,
};
