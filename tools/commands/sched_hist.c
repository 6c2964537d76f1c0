/* `sched hist`: how are the delays distributed? */

#include "export/sched/chart.h"
#include "export/tables/hist.h"
#include "tools/tids.h"
#include "tools/warnings.h"

static SIFT_HOT_LOOP int analyse(struct sift_sched *sched, struct sift_distribution *distribution,
                                 struct sift_recording *recording, struct sift_error *err)
{
	const struct sift_event *event = &recording->event;
	struct sift_sched_step step = { 0 };
	int rc;

	while ((rc = sift_recording_next(recording, err)) > 0) {
		if (!sift_tasks_feed(sched->tasks, event))
			return sift_no_memory(err);
		if (sift_sched_feed(sched, event, &step, err) < 0 ||
		    sift_distribution_feed(distribution, event, &step, err) < 0)
			return -1;
	}
	return rc;
}

static int show(struct sift_session *session, const struct sift_distribution *distribution)
{
	struct sift_sink *sink;

	if (sift_session_wants_prose(session))
		return sift_chart_put(sift_session_text(session), distribution, session->style.color,
		                      &session->err);
	sink = sift_session_table(session, session->table);
	if (!sink)
		return -1;
	sift_vec_each(group, &distribution->groups)
		if (sift_hist_put(sink, *group, &session->err) < 0)
			return -1;
	return 0;
}

static int run(struct sift_session *session)
{
	int split = sift_arg_choice(&session->args, "by", "all task cpu", &session->err), rc;
	struct sift_distribution distribution = { .filter = &session->filter, .split = split };
	struct sift_tasks tasks = { 0 };
	struct sift_sched sched;

	if (split < 0 || sift_session_open(session, NULL, false) < 0 ||
	    sift_sched_require(&session->recording->header, &session->err) < 0)
		return -1;
	sched = sift_sched_start(&tasks, &session->recording->header);
	rc = analyse(&sched, &distribution, session->recording, &session->err);
	if (!rc)
		rc = sift_require_tids(session, &sched, false);
	if (!rc) {
		sift_distribution_finish(&distribution);
		sift_warn_of_delays(&session->console, &sched, &session->filter, distribution.groups.len);
		rc = show(session, &distribution);
	}
	sift_distribution_free(&distribution);
	sift_sched_free(&sched);
	sift_tasks_free(&tasks);
	return rc;
}

const struct sift_command sift_sched_hist_command = {
	.name = "sched hist",
	.summary = "the distribution of delays, as a bar chart",
	.example = "--by cpu -i perf.data",
	.options = { SIFT_OPTIONS(
			     { "by", 0, "WHAT", "one chart for all (the default), or for each task or cpu" }),
	             sift_input_options, sift_filter_options, sift_table_options },
	.tables = { &sift_hist_table, &sift_hist_groups_table },
	.hasty = true,
	.run = run,
};
