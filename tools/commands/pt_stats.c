/* `pt stats`: how much is in an Intel PT trace, and how much of it can be decoded? */
#include "export/pt/packets.h"
#include "export/tables/pt.h"
#include "tools/itrace.h"

static int count_threads(struct sift_session *session, struct sift_sampler *sampler,
                         struct sift_pt_stats *stats)
{
	int rc;

	while ((rc = sift_sampler_next(sampler, &session->err)) > 0) {
		const struct sift_pt_item *item = sift_synth_item(sampler->synth);

		if (sift_filter_moment(&session->filter, item->time, item->cpu) &&
		    sift_filter_task(&session->filter, item->task) && !sift_pt_stats_feed(stats, item))
			return sift_no_memory(&session->err);
	}
	sift_pt_stats_sort(stats);
	return rc;
}

static int show_threads(struct sift_session *session)
{
	struct sift_profiling profiling = { 0 };
	struct sift_pt_stats stats = { 0 };
	struct sift_sink *sink = NULL;
	int rc = -1;

	if (sift_itrace_open_items(&profiling, session, false) == 0 &&
	    count_threads(session, &profiling.sampler, &stats) == 0 &&
	    (sink = sift_session_table(session, &sift_pt_threads_table)))
		rc = 0;
	if (!rc && !stats.all.len && sift_filter_is_set(&session->filter))
		sift_warn(&session->console, "nothing in the trace of %s passes the filters",
		          session->recording->header.name);
	for (size_t i = 0; !rc && i < stats.all.len; i++)
		rc = sift_pt_stat_put(sink, stats.all.at[i], &session->err);
	sift_pt_stats_free(&stats);
	return sift_profiling_close(&profiling, session, rc);
}

static int show_packets(struct sift_session *session)
{
	struct sift_pt_packet_counts counts = { 0 };
	struct sift_sink *sink;
	int rc;

	if (sift_filter_is_set(&session->filter))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "packets are counted for the whole file; leave out the filters");
	if (sift_session_open(session, NULL, true) < 0 || sift_require_trace(session) < 0)
		return -1;
	while ((rc = sift_recording_next(session->recording, &session->err)) > 0)
		sift_pt_count_packets(&counts, sift_aux_data(&session->recording->event));
	if (rc < 0 || !(sink = sift_session_table(session, &sift_pt_packets_table)))
		return -1;
	return sift_pt_packet_counts_put(sink, &counts, &session->err);
}

static int run(struct sift_session *session)
{
	return session->table == &sift_pt_packets_table ? show_packets(session) : show_threads(session);
}

const struct sift_command sift_pt_stats_command = {
	.name = "pt stats",
	.summary = "instructions, branches and errors in an Intel PT trace",
	.example = "--table packets -i perf.data",
	.options = { sift_input_options, sift_filter_options, sift_symbol_options, sift_table_options },
	.tables = { &sift_pt_threads_table, &sift_pt_packets_table },
	.run = run,
	.suits = sift_has_trace,
};
