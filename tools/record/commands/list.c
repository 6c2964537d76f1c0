/* `list`: this machine's events. */
#include "tools/record/commands/catalog.h"
#include "tools/session.h"

/* Returns 0, 1 if some are left out, or -1. */
static int put_events(struct sift_session *session, struct sift_event_catalog *catalog)
{
	int rc = 0;

	for (enum sift_event_kind kind = 0; kind < SIFT_KINDS; kind++) {
		struct sift_error why;

		if (!sift_event_catalog_wants(catalog, kind) ||
		    sift_event_catalog_put_events(catalog, kind, &why) == 0)
			continue;
		/* The other events are worth having even where tracefs is out of reach. */
		if (kind != SIFT_KIND_TRACEPOINT || why.code == SIFT_NO_MEMORY || catalog->list.specs.len) {
			session->err = why;
			return -1;
		}
		sift_warn(&session->console, "tracepoints are left out: %s", why.text);
		rc = 1;
	}
	return rc;
}

static int run(struct sift_session *session)
{
	struct sift_event_catalog catalog = { sift_session_table(session, session->table),
		                              session->args.operands.at,
		                              .word_count = session->args.operands.len };
	int rc;

	if (!catalog.sink)
		return -1;
	if (session->table == &sift_pmus_table)
		rc = sift_event_catalog_put_pmus(&catalog, &session->err);
	else if (session->table == &sift_terms_table)
		rc = sift_event_catalog_put_terms(&catalog, &session->err);
	else
		rc = put_events(session, &catalog);
	if (!rc && !catalog.rows)
		sift_warn(&session->console, "this machine has no such %s", session->table->name);
	sift_events_free(&catalog.list);
	return rc < 0 ? -1 : 0;
}

const struct sift_command sift_list_command = {
	.name = "list",
	.summary = "the events of this machine",
	.operands = "[hardware|cache|software|pmu|tracepoint|PATTERN]...",
	.example = "'sched:*'",
	.options = { sift_table_options },
	.tables = { &sift_known_events_table, &sift_pmus_table, &sift_terms_table },
	.run = run,
};
