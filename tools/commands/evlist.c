/* `evlist`: the recorded events. */
#include "decode/analyses/contents.h"
#include "export/formats/plain.h"
#include "tools/session.h"

struct options {
	bool verbose;
};

static int list_as_text(struct sift_session *session, const struct sift_header *header)
{
	const struct options *options = session->args.own;
	struct sift_writer *w = sift_session_text(session);

	sift_vec_each(attr, &header->attrs) {
		struct sift_value fields =
			sift_if(options->verbose, sift_attr_describe(*attr, &session->tree));

		sift_put_printable(w, sift_text_of((*attr)->name));
		for (uint32_t i = 0; i < fields.len; i++) {
			sift_putf(w, "%c %s: ", i ? ',' : ':', fields.members[i].name);
			sift_put_plain(w, fields.members[i].value);
		}
		sift_put_char(w, '\n');
	}
	return session->tree.failed ? sift_no_memory(&session->err) : 0;
}

static int run(struct sift_session *session)
{
	struct sift_origin *origin = sift_session_origin(session, NULL);
	struct sift_sink *sink;

	if (!origin)
		return -1;
	origin->open.file_order = true;
	sift_session_go_live(session, origin, SIFT_STREAM_LIVE);
	if (sift_origin_open(origin, &session->err) < 0)
		return -1;
	if (sift_session_wants_prose(session))
		return list_as_text(session, &origin->recording->header);
	sink = sift_session_table(session, &sift_events_table);
	return sink ? sift_events_put(sink, &origin->recording->header, NULL, &session->err) : -1;
}

const struct sift_command sift_evlist_command = {
	.name = "evlist",
	.summary = "the recorded events",
	.example = "-v -i perf.data",
	.options = { SIFT_OPTIONS(
			     { "verbose", 'v', NULL, "show every field of their attrs", SIFT_OWN(verbose) }),
	             sift_input_options, sift_table_options },
	.tables = { &sift_events_table },
	.run = run,
};
