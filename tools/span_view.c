#include "tools/span_view.h"

#include "decode/pass/stack_cells.h"
#include "export/formats/bars.h"
#include "export/formats/plain.h"
#include "export/formats/unicode.h"
#include "export/waits/words.h"

#define ASIDE_ROWS 8

struct view {
	struct sift_session *session;
	const struct sift_spans *spans;
	const struct sift_span_baseline *baseline; /* or NULL */
	uint64_t top;
	struct sift_writer brief; /* scratch space for the text of a stack */
};

static bool is_text(const struct view *view)
{
	return view->session->style.format == SIFT_FORMAT_TEXT;
}

/* In text a stack is a line. False when out of memory. */
static bool read_stack(struct view *view, const struct sift_path *path, struct sift_value *cell)
{
	struct sift_tree *tree = &view->session->tree;

	sift_tree_reset(tree);
	view->brief.len = 0;
	if (path && is_text(view))
		sift_put_stack_in_brief(&view->brief, path);
	*cell = path && is_text(view) ? sift_text_value(sift_writer_text(&view->brief))
	                              : sift_stack_cell(path, tree);
	return !tree->failed && !view->brief.error;
}

/* A sink that only notes which columns have anything in them. */
struct usage {
	struct sift_sink sink;
	uint64_t used;
};

static int note_usage(struct sift_sink *sink, const struct sift_value *cells,
                      struct sift_error *err SIFT_UNUSED)
{
	struct usage *usage = sift_container(sink, struct usage, sink);

	for (size_t i = 0; i < sink->table->width; i++)
		usage->used |= (uint64_t)(cells[i].kind != SIFT_NULL) << i;
	return 0;
}

static int put_pairs(struct view *view, size_t most, struct sift_sink *sink)
{
	struct sift_error *err = &view->session->err;
	struct sift_value stack;

	for (size_t i = 0; sink && i < sift_min(view->baseline->pairs.len, most); i++) {
		struct sift_span_pair pair = view->baseline->pairs.at[i];

		if (!read_stack(view, sift_span_pair_latest(pair)->first.span.path, &stack))
			return sift_no_memory(err);
		if (sift_span_pair_put(sink, view->spans, pair, stack, err) < 0)
			return -1;
	}
	return sink ? 0 : -1;
}

/* With no @sums, it puts the list. */
static int put_rows(struct view *view, const struct sift_span_sums *sums, size_t most, struct sift_sink *sink)
{
	const struct sift_spans *spans = view->spans;
	struct sift_error *err = &view->session->err;
	size_t count = sift_min(sums ? sums->groups.len : spans->longest.all.len, most);
	struct sift_value stack;

	if (view->baseline)
		return put_pairs(view, most, sink);
	for (size_t i = 0; sink && i < count; i++) {
		const struct sift_kept_span *kept =
			sums ? &sums->groups.at[i]->first : &spans->longest.all.at[i];

		if (!read_stack(view, !sums || sums->keys & SIFT_BY(STACK) ? kept->span.path : NULL, &stack))
			return sift_no_memory(err);
		if ((sums ? sift_span_put_group(sink, spans, sums->groups.at[i], stack, err)
		          : sift_span_put_listed(sink, spans, kept, stack, err)) < 0)
			return -1;
	}
	return sink ? 0 : -1;
}

/* Of the columns that groups may agree in, a bit for each that their keys do not call for. */
static uint64_t unasked_columns(const struct sift_span_family *family, const struct sift_table *table,
                                unsigned keys)
{
	unsigned shown = keys | (keys & SIFT_BY(NAME) ? family->telling_keys : 0);
	const struct {
		const char *column;
		unsigned keys;
	} columns[] = {
		{ "name", SIFT_BY(NAME) },     { "comm", SIFT_BY(TASK) | SIFT_BY(PROCESS) | SIFT_BY(COMM) },
		{ "tid", SIFT_BY(TASK) },      { "pid", SIFT_BY(PROCESS) },
		{ "cgroup", SIFT_BY(CGROUP) }, { "cpu", SIFT_BY(CPU) },
	};
	uint64_t unasked = 0;

	for (size_t i = 0; i < SIFT_COUNT(columns); i++)
		unasked |= shown & columns[i].keys ? 0 : sift_column_bit(table, columns[i].column);
	for (unsigned label = 0; label < family->labels; label++)
		unasked |= (uint64_t) !(shown & SIFT_BY_LABEL(label)) << (1 + label);
	return unasked;
}

/* Text leaves out the columns that would be empty. */
static int show_table(struct view *view, enum sift_span_table which, const struct sift_span_sums *sums,
                      size_t most, uint64_t hidden)
{
	const struct sift_table *table =
		view->baseline ? &view->baseline->table : &view->spans->family->tables[which];
	struct usage usage = { { table, .put = note_usage }, .used = 0 };

	if (is_text(view) && put_rows(view, sums, most, &usage.sink) < 0)
		return -1;
	hidden |= sums ? unasked_columns(view->spans->family, table, sums->keys) : 0;
	hidden |= usage.used ? ~usage.used : 0;
	return put_rows(view, sums, most, sift_session_table_without(view->session, table, hidden));
}

void sift_put_span_keys(struct sift_writer *w, const struct sift_spans *spans,
                        const struct sift_span_group *group)
{
	const struct sift_table *table = &spans->family->tables[SIFT_SPAN_SUMS];
	uint64_t unasked =
		unasked_columns(spans->family, table, spans->sums.keys) | sift_column_bit(table, "task_id");
	struct sift_value cells[SIFT_MOST_SPAN_COLUMNS];
	size_t count = sift_span_key_cells(spans, group, cells);

	for (size_t i = 0; i < count; i++) {
		if (unasked >> i & 1 || cells[i].kind == SIFT_NULL)
			continue;
		if (cells[i].kind != SIFT_TEXT)
			sift_putf(w, "%s ", table->columns[i].title);
		sift_put_plain(w, cells[i]);
		sift_put_string(w, ", ");
	}
}

static void put_title(const struct view *view, const struct sift_span_group *group)
{
	const struct sift_spans *spans = view->spans;
	struct sift_writer *w = sift_session_text(view->session);

	sift_session_put_group(view->session, group->first.tag, group->values[SIFT_SPANS_BY_PERIOD]);
	sift_put_span_keys(w, spans, group);
	sift_putf(w, "%s, average %s, max %s\n", sift_counted(group->count, spans->family->noun).text,
	          sift_duration(sift_group_average(group)).text, sift_duration(group->max_ns).text);
	if (spans->sums.keys & SIFT_BY(STACK))
		sift_put_stack_line(w, 0, "", group->first.span.path);
}

static void show_charts(const struct view *view)
{
	const struct sift_span_sums *sums = &view->spans->sums;
	struct sift_writer *w = sift_session_text(view->session);

	for (size_t i = 0, shown = 0; i < sums->groups.len && shown < view->top; i++) {
		if (!sums->groups.at[i]->count)
			continue;
		sift_put_string(w, shown++ ? "\n" : "");
		put_title(view, sums->groups.at[i]);
		sift_put_bars(w, sums->groups.at[i]->buckets, "Count", view->session->style.color);
	}
}

static int show_aside(struct view *view)
{
	const struct sift_spans *spans = view->spans;
	const struct sift_table *table = &spans->family->tables[SIFT_SPAN_SUMS];
	static const char *const kept[] = { "count", "total_ns", "max_ns", "self_ns", "bytes" };
	uint64_t hidden = ~(sift_column_bit(table, "count") - 1);

	if (!spans->aside.groups.len)
		return 0;
	for (size_t i = 0; i < SIFT_COUNT(kept); i++)
		hidden &= ~sift_column_bit(table, kept[i]);
	sift_putf(sift_session_text(view->session), "\n%s:\n", spans->family->aside_title);
	return show_table(view, SIFT_SPAN_SUMS, &spans->aside, ASIDE_ROWS, hidden);
}

static void put_under_way(struct view *view, const struct sift_kept_span *kept)
{
	struct sift_writer *w = sift_session_text(view->session);
	const struct sift_span *span = &kept->span;

	sift_put_string(w, "Under way:  ");
	sift_put_plain(w, sift_string(span->name));
	if (span->task) {
		sift_put_string(w, " in ");
		sift_put_task(w, span->task);
	}
	sift_putf(w, ", for at least %s, since ", sift_duration(sift_span_length(span)).text);
	sift_session_put_time(view->session, span->start_ns, view->session->has_many ? kept->tag : NULL);
	if (view->session->has_many) {
		sift_put_string(w, ", on ");
		sift_put_tag(w, kept->tag);
	}
	sift_put_char(w, '\n');
}

static void put_footnotes(struct view *view, const struct sift_span_side *side)
{
	static const char *const reasons[SIFT_SPAN_DOUBTS] = {
		[SIFT_SPAN_NO_START] = "with no start in the trace",
		[SIFT_SPAN_UNDER_WAY] = "still under way at its end",
		[SIFT_SPAN_NO_END] = "with no end in the trace",
		[SIFT_SPAN_IN_GAP] = "overlapping a gap",
		[SIFT_SPAN_AMBIGUOUS] = "overlapping another that no field tells apart",
	};
	const struct sift_spans *spans = side->spans;
	struct sift_writer *w = sift_session_text(view->session);

	sift_put_char(w, '\n');
	if (view->baseline) {
		sift_put_printable(w, sift_text_of(side->recordings->name));
		sift_put_string(w, ":\n");
	}
	sift_side_put_count(w, side->recordings, strlen("Unmeasured: "));
	sift_putf(w, "Measured:   %s\n",
	          sift_counted(spans->doubts[SIFT_SPAN_MEASURED], spans->family->noun).text);
	for (int doubt = SIFT_SPAN_NO_START; doubt < SIFT_SPAN_DOUBTS; doubt++)
		if (spans->doubts[doubt])
			sift_putf(w, "Unmeasured: %s %s\n", sift_with_commas(spans->doubts[doubt]).text,
			          reasons[doubt]);
	sift_vec_each(kept, &spans->under_way.all)
		if (sift_span_length(&kept->span) >= SIFT_MS && !kept->span.is_idle)
			put_under_way(view, kept);
}

static int show(struct view *view, enum sift_span_table table)
{
	const struct sift_spans *spans = view->spans;
	uint64_t hidden = spans->sums.keys & SIFT_BY(PERIOD)
	                          ? 0
	                          : sift_column_bit(&spans->family->tables[table], "max_tid");

	if (table == SIFT_SPAN_BUCKETS && sift_session_wants_prose(view->session))
		show_charts(view);
	else if (show_table(view, table, table == SIFT_SPAN_LIST ? NULL : &spans->sums, view->top, hidden) <
	                 0 ||
	         show_aside(view) < 0)
		return -1;
	return 0;
}

int sift_span_results_show(const struct sift_span_results *results, struct sift_session *session)
{
	struct view view = { session, results->after.spans, results->before.spans ? &results->baseline : NULL,
		             .top = results->top };
	int rc = show(&view, results->table);

	if (!rc && is_text(&view) && view.baseline)
		put_footnotes(&view, &results->before);
	if (!rc && is_text(&view))
		put_footnotes(&view, &results->after);
	sift_writer_free(&view.brief);
	return rc;
}
