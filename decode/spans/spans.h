/*
 * What all families of spans share. A family's analysis has a state that begins with a struct sift_spans. It
 * binds its tracepoints and pairs them; and this selects, sums and lists the spans, fills the tables, and
 * tells other analyses of them.
 */
#pragma once

#include "decode/analyses/code.h"
#include "decode/spans/pairing.h"
#include "decode/spans/sums.h"

/* How a figure comes to be a column of the sums. */
struct sift_span_total {
	unsigned figure;
	enum {
		SIFT_TOTAL_SUM,
		SIFT_TOTAL_MEAN,
		SIFT_TOTAL_MOST,
		SIFT_TOTAL_REAL_MEAN,
	} how;
};

enum sift_span_table {
	SIFT_SPAN_SUMS,
	SIFT_SPAN_LIST,
	SIFT_SPAN_BUCKETS,
	SIFT_SPAN_ROWS, /* of SQL */
	SIFT_SPAN_TABLES,
};

struct sift_span_family {
	const struct sift_analysis *analysis;
	const char *noun;                /* for one span */
	const struct sift_table *tables; /* made with SIFT_SPAN_TABLES_OF() */
	unsigned labels, figures;        /* how many of each its single spans show */
	const struct sift_span_total *totals;
	unsigned unsummed;     /* a bit for each figure that is in none of those, such as an id */
	unsigned name_keys;    /* the labels that go with a name by default */
	unsigned idle_keys;    /* those that keep idle spans apart in any grouping */
	unsigned telling_keys; /* those that text shows wherever a group agrees in them */

	/* Sums of another kind, which text shows below the first. */
	const char *aside_title;
	unsigned aside_keys;
	enum sift_span_order aside_order;
	bool (*is_aside)(const struct sift_span *span); /* NULL if all are */
};

/* Lets through only the spans whose name, or one label, fits any of the patterns. */
struct sift_span_choice {
	enum sift_span_key key;
	SIFT_VEC(struct sift_text) patterns; /* none for any */
};

/* The default is sums by name. */
struct sift_span_options {
	unsigned keys;
	enum sift_span_order order;
	bool wants_buckets, wants_aside;
	size_t listed; /* how many of the longest to keep */
	uint64_t least_ns;
	struct sift_span_choice choices[2];
	const void *own; /* the family's */
};

/* The longest of many. */
struct sift_longest_spans {
	size_t most;
	SIFT_VEC(struct sift_kept_span) all; /* longest first, at the end */
	uint64_t threshold;
};

struct sift_spans {
	sift_listeners listeners; /* are given every span as it ends, whatever the filter */
	const struct sift_span_family *family;
	const struct sift_span_options *options; /* NULL if only listeners and sinks want the spans */
	struct sift_pairing pairing;
	struct sift_binder binder;
	struct sift_intern texts; /* names and labels */

	bool is_summed, is_filtered;
	struct sift_span_sums sums, aside;
	struct sift_longest_spans longest, under_way;
	uint64_t doubts[SIFT_SPAN_DOUBTS]; /* how many of the selected spans have each */
	struct sift_sink *rows;
	struct sift_code_rows *code;
	struct sift_map verdicts[2]; /* of each choice, by the text */
};

/* For a family's analysis, which must need sift_code_analysis. */

/* @attr is as for sift_pairing_start(). */
int sift_spans_start(struct sift_spans *spans, struct sift_pass *pass, const struct sift_span_family *family,
                     const struct sift_binding *bindings, const struct sift_attr *attr,
                     const struct sift_span_options *options);
/* NULL when out of memory. */
SIFT_PRINTF(2) const char *sift_spans_text(struct sift_spans *spans, const char *format, ...);
/* Notes in @cache that @key has @text, which may be NULL for a failure. Returns that, or NULL. */
const char *sift_spans_remember(struct sift_spans *spans, struct sift_map *cache, uint64_t key,
                                const char *text);
/* The pairing's listener, for a family that puts its own in front. */
sift_take_item sift_spans_take;
/* These suit the members of an analysis. */
int sift_spans_finish(void *state, struct sift_pass *pass);
int sift_spans_put(void *state, struct sift_pass *pass, struct sift_sink *sink);
void sift_spans_review(const void *state, struct sift_pass *pass);
void sift_spans_free(void *state);

/* The members that are the same for each family which has tables of SQL. */
#define SIFT_SPAN_ANALYSIS(tables_)                                          \
	SIFT_TABLES(&(tables_)[SIFT_SPAN_ROWS], &(tables_)[SIFT_SPAN_SUMS]), \
		.is_restartable = true, .finish = sift_spans_finish, .put = sift_spans_put

/* Adds the finished @part to @all, which starts as zeros. Rank that after the last, and free it. */
void sift_spans_merge(struct sift_spans *all, const struct sift_spans *part, struct sift_pool *pool);
int sift_spans_rank(struct sift_spans *spans, struct sift_error *err);

/* Sets *@bound for an event that is one of the family's tracepoints, and otherwise to NULL. */
static SIFT_INLINE int sift_spans_bind(struct sift_spans *spans, const struct sift_event *event,
                                       const struct sift_bound **bound)
{
	*bound = NULL;
	if (event->frame.type != SIFT_RECORD_SAMPLE)
		return sift_pairing_take_record(&spans->pairing, event);
	if (!(*bound = sift_binder_get(&spans->binder, event->attr)))
		return sift_no_memory(spans->pairing.pass->err);
	*bound = (*bound)->binding ? *bound : NULL;
	return 0;
}
