/* What this machine can count, as tables. */
#pragma once

#include "decode/pass/table.h"
#include "tools/record/events/events.h"

enum sift_event_kind {
	SIFT_KIND_HARDWARE,
	SIFT_KIND_CACHE,
	SIFT_KIND_SOFTWARE,
	SIFT_KIND_PMU,
	SIFT_KIND_TRACEPOINT,
	SIFT_KINDS
};

extern const struct sift_table sift_known_events_table, sift_pmus_table, sift_terms_table;

/* All zeros, with a sink, lists everything. */
struct sift_event_catalog {
	struct sift_sink *sink;
	const char *const *words; /* kinds, shell patterns and parts of names; a row must match one */
	size_t word_count;

	size_t rows;
	struct sift_event_list list;
};

/* Whether any event of @kind could match. */
bool sift_event_catalog_wants(const struct sift_event_catalog *catalog, enum sift_event_kind kind);

/* These return 0 or -1. The sink is of the table that they name. */
int sift_event_catalog_put_events(struct sift_event_catalog *catalog, enum sift_event_kind kind,
                                  struct sift_error *err);
int sift_event_catalog_put_pmus(struct sift_event_catalog *catalog, struct sift_error *err);
int sift_event_catalog_put_terms(struct sift_event_catalog *catalog, struct sift_error *err);
