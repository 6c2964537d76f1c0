/* `pt stats`: how much is in an Intel PT trace, and how much of it can be decoded? */
#include "decode/analyses/pt.h"
#include "tools/session.h"

static int run(struct sift_session *session)
{
	bool of_packets = session->table == &sift_pt_packets_table;
	struct sift_pass pass = { .err = &session->err };

	if (of_packets && sift_filter_is_set(&session->filter))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "packets are counted for the whole file; leave out the filters");
	if (!(pass.origin = sift_session_origin(session, NULL)))
		return -1;
	pass.origin->open.file_order = of_packets;
	pass.origin->decodes_trace = !of_packets;
	sift_pass_add(&pass, of_packets ? &sift_pt_packets_analysis : &sift_pt_threads_analysis, NULL);
	if (sift_pass_run(&pass) < 0)
		return sift_pass_close(&pass, -1);
	return sift_pass_close(&pass, sift_pass_put(&pass, sift_session_table(session, session->table)));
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
