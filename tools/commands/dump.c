/* `dump`: every record, with its offset and fields, and the packets of any Intel PT trace in it. */
#include "tools/commands/dump.h"
#include "decode/pass/pass.h"
#include "decode/pt/stream.h"
#include "export/pt/packets.h"
#include "export/tables/records.h"

struct options {
	bool sorted;
};

struct dump {
	struct sift_session *session;
	struct sift_sink *sink;

	bool saw_packets;
	const char *other_aux; /* the name of a kind of AUX data that was left out */
};

static int put_event(struct dump *dump, struct sift_pass *pass, const struct sift_event *event)
{
	struct sift_session *session = dump->session;
	struct sift_place place = sift_recording_place(pass->recording);
	struct sift_bytes aux = sift_aux_data(event);
	bool has_packets = aux.len && sift_pt_present(pass->header, &dump->other_aux);

	dump->saw_packets |= has_packets;
	if (dump->sink->table == &sift_packets_table)
		return has_packets ? sift_packets_put_rows(dump->sink, aux, event, place, &session->err) : 0;
	if (sift_records_put(dump->sink, event, place, &session->tree, &session->err) < 0)
		return -1;
	return has_packets && sift_session_wants_prose(session)
	               ? sift_packets_put_lines(sift_session_text(session), aux, &session->err)
	               : 0;
}

static int take_event(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	/* The LOST record is in the file, but the announcement of its gap is not. */
	if (event->frame.type == SIFT_RECORD_GAP && event->gap.kind != SIFT_GAP_UNDECODABLE)
		return 0;
	if (sift_filter_is_set(pass->filter)) {
		const struct sift_task *task = sift_tasks_get(&pass->tasks, event->pid, event->tid);

		if (!task)
			return sift_no_memory(pass->err);
		if (!sift_filter_moment(pass->filter, event->time, event->cpu) ||
		    !sift_filter_task(pass->filter, task))
			return 0;
	}
	return put_event(state, pass, event);
}

static int start(void *state, struct sift_pass *pass SIFT_UNUSED, const void *options SIFT_UNUSED)
{
	struct dump *dump = state;
	bool only_packets = dump->session->table == &sift_packets_table;

	dump->sink =
		sift_session_table(dump->session, only_packets ? &sift_packets_table : &sift_records_table);
	return dump->sink ? 0 : -1;
}

static void review(const void *state, struct sift_pass *pass)
{
	const struct dump *dump = state;

	if (dump->other_aux)
		sift_pass_warn(pass,
		               "%s has a trace from %s, which is unsupported; its packets are not listed",
		               pass->header->name, dump->other_aux);
	else if (dump->sink->table == &sift_packets_table && !dump->saw_packets)
		sift_pass_warn(pass, "found no Intel PT packets in %s", pass->header->name);
}

int sift_dump(struct sift_session *session, bool sorted)
{
	static const struct sift_analysis lister = { .start = start,
		                                     .take_event = take_event,
		                                     .review = review };
	struct sift_pass pass = { sift_session_origin(session, NULL), .err = &session->err };
	struct dump dump = { .session = session };

	if (!pass.origin)
		return -1;
	pass.origin->open.file_order = !sorted;
	sift_session_go_live(session, pass.origin, SIFT_STREAM_LIVE);
	sift_pass_add(&pass, &lister, &dump);
	return sift_pass_close(&pass, sift_pass_run(&pass));
}

static int run(struct sift_session *session)
{
	const struct options *options = session->args.own;

	return sift_dump(session, options->sorted);
}

static bool suits(const struct sift_header *header)
{
	return header->health->records;
}

const struct sift_command sift_dump_command = {
	.name = "dump",
	.summary = "every record, with its offset and fields",
	.example = "--sorted --time +1s,+1.1s -i perf.data",
	.options = { SIFT_OPTIONS({ "sorted", 0, NULL, "in time order, rather than as they are stored",
	                            SIFT_OWN(sorted) }),
	             sift_input_options, sift_filter_options, sift_table_options },
	.tables = { &sift_records_table, &sift_packets_table },
	.is_raw = true,
	.run = run,
	.suits = suits,
};
