/* `dump`: every record, with its offset and fields, and the packets of any Intel PT trace in it. */
#include "decode/pt/stream.h"
#include "export/pt/packets.h"
#include "export/tables/records.h"
#include "tools/session.h"

struct dump {
	struct sift_session *session;
	struct sift_sink *sink;
	struct sift_tasks tasks;
	struct sift_tree tree;
	bool saw_packets;
	const char *other_aux; /* the name of a kind of AUX data that was left out */
};

static int put_event(struct dump *dump, const struct sift_event *event)
{
	struct sift_session *session = dump->session;
	struct sift_place place = sift_recording_place(session->recording);
	struct sift_bytes aux = sift_aux_data(event);
	bool has_packets = aux.len && sift_pt_present(&session->recording->header, &dump->other_aux);

	dump->saw_packets |= has_packets;
	if (dump->sink->table == &sift_packets_table)
		return has_packets ? sift_packets_put_rows(dump->sink, aux, event, place, &session->err) : 0;
	if (sift_records_put(dump->sink, event, place, &dump->tree, &session->err) < 0)
		return -1;
	return has_packets && sift_session_wants_prose(session)
	               ? sift_packets_put_lines(sift_session_text(session), aux, &session->err)
	               : 0;
}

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
	return put_event(dump, event);
}

static int run(struct sift_session *session)
{
	struct dump dump = { .session = session };
	bool only_packets = session->table == &sift_packets_table;
	int rc = 0;

	session->streaming = SIFT_STREAM_LIVE;
	if (sift_session_open(session, NULL, !sift_arg(&session->args, "sorted")) < 0 ||
	    !(dump.sink =
	              sift_session_table(session, only_packets ? &sift_packets_table : &sift_records_table)))
		return -1;
	while (!rc && (rc = sift_recording_next(session->recording, &session->err)) > 0)
		rc = take_event(&dump, &session->recording->event);
	if (dump.other_aux)
		sift_warn(&session->console,
		          "%s has a trace from %s, which is unsupported; its packets are not listed",
		          session->recording->header.name, dump.other_aux);
	else if (!rc && only_packets && !dump.saw_packets)
		sift_warn(&session->console, "found no Intel PT packets in %s",
		          session->recording->header.name);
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
	.tables = { &sift_records_table, &sift_packets_table },
	.is_raw = true,
	.run = run,
	.suits = suits,
};
