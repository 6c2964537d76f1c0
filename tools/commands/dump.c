/* `dump`: every record, with its offset and fields. */
#include "export/tables/records.h"
#include "tools/session.h"

struct dump {
	struct sift_session *session;
	struct sift_sink *sink;
	struct sift_tasks tasks;
	struct sift_tree tree;
};

static int take_event(struct dump *dump, const struct sift_event *event)
{
	const struct sift_filter *filter = &dump->session->filter;

	/* The LOST record is in the file, but the announcement of its gap is not. */
	if (event->frame.type == SIFT_RECORD_GAP && event->gap.kind != SIFT_GAP_UNDECODABLE)
		return 0;
	if (sift_filter_is_set(filter)) {
		const struct sift_task *task = sift_tasks_feed(&dump->tasks, event)
		                                       ? sift_tasks_get(&dump->tasks, event->pid, event->tid)
		                                       : NULL;

		if (!task)
			return sift_no_memory(&dump->session->err);
		if (!sift_filter_moment(filter, event->time, event->cpu) || !sift_filter_task(filter, task))
			return 0;
	}
	return sift_records_put(dump->sink, event, sift_recording_place(dump->session->recording),
	                        &dump->tree, &dump->session->err);
}

static int run(struct sift_session *session)
{
	struct dump dump = { .session = session };
	int rc = 0;

	if (sift_session_open(session, NULL, !sift_arg(&session->args, "sorted")) < 0 ||
	    !(dump.sink = sift_session_table(session, &sift_records_table)))
		return -1;
	while (!rc && (rc = sift_recording_next(session->recording, &session->err)) > 0)
		rc = take_event(&dump, &session->recording->event);
	sift_tasks_free(&dump.tasks);
	sift_tree_free(&dump.tree);
	return rc;
}

static bool suits(const struct sift_header *header)
{
	return header->health->records;
}

const struct sift_command sift_dump_command = {
	.name = "dump",
	.summary = "every record, with its offset and fields",
	.example = "--sorted --time +1s,+1.1s -i perf.data",
	.options = { SIFT_OPTIONS({ "sorted", 0, NULL, "in time order, rather than as they are stored" }),
	             sift_input_options, sift_filter_options, sift_table_options },
	.tables = { &sift_records_table },
	.run = run,
	.suits = suits,
};
