#include "export/profile/report_text.h"

#include <inttypes.h>
#include <math.h>

#include "export/formats/plain.h"

#define MARGIN 12
#define LEVEL_INDENT 3
/* Deeper forks stay at this indent, where nobody could follow the bars anyway. */
#define MOST_FORKS 64

static void put_owner(struct sift_writer *w, const struct sift_profiled_event *event)
{
	if (!event->tag)
		return;
	sift_put_string(w, event->tag->path ? "# Recording: " : "# Host: ");
	sift_put_tag(w, event->tag);
	if (!isnan(event->oddness))
		sift_putf(w, ", %.1f%% unlike the others", event->oddness);
	sift_put_char(w, '\n');
}

static void put_totals(const struct sift_report_text *text, const struct sift_outline *outline)
{
	const struct sift_profile_options *options = &text->profile->options;
	struct sift_weight total = { 0 };
	struct sift_writer *w = text->w;

	sift_vec_each(event, &outline->events)
		sift_weight_add(&total, text->profile->totals.at[(*event)->index]);
	sift_putf(w, "# %s: %" PRIu64 " of event%s '", options->of_branches ? "Branches" : "Samples",
	          total.samples, sift_plural(outline->events.len));
	sift_vec_each(event, &outline->events) {
		sift_put_string(w, event == outline->events.at ? "" : ", ");
		sift_put_printable(w, sift_text_of((*event)->name));
	}
	sift_putf(w, "'\n# %s: %" PRIu64 "\n#\n",
	          options->of_memory    ? "Total weight"
	          : options->of_latency ? "Event count over parallelism"
	                                : "Event count (approx.)",
	          total.period);
}

/* A group has a figure for each member under one heading. */
static void put_figure_headings(const struct sift_report_text *text, const struct sift_outline *outline,
                                bool dots)
{
	const char *separator = text->columns->separator, *lead = "# ";

	sift_figures_each(figure, sift_figures_of(text->profile, text->figures)) {
		const char *heading = sift_figure_heading(text->profile, figure);
		int width = (sift_figure_width(figure) + 2) * (int)outline->events.len - 2;

		for (size_t i = 0; i < (separator ? outline->events.len : 1); i++) {
			sift_put_string(text->w, lead);
			lead = separator ? separator : "  ";
			if (dots)
				sift_put_repeat(text->w, '.', width);
			else
				sift_putf(text->w, "%*s", separator ? 0 : width, heading);
		}
	}
}

static void put_level_headings(const struct sift_report_text *text, const struct sift_outline *outline,
                               bool dots)
{
	sift_put_repeat(text->w, ' ', LEVEL_INDENT * (outline->level_count - 1) + 2);
	for (size_t i = 0; i < outline->level_count; i++) {
		struct sift_text heading =
			sift_text_trim(sift_text_of(sift_key_columns_heading(text->columns, i)));

		if (dots)
			sift_put_repeat(text->w, '.', heading.len + (i ? strlen(" / ") : 0));
		else
			sift_putf(text->w, "%s%.*s", i ? " / " : "", SIFT_TEXT_ARGS(heading));
	}
	sift_put_char(text->w, '\n');
}

static void put_heading_line(const struct sift_report_text *text, const struct sift_outline *outline,
                             bool dots)
{
	put_figure_headings(text, outline, dots);
	if (outline->level_count)
		put_level_headings(text, outline, dots);
	else
		sift_key_columns_put_headings(text->columns, text->w, dots);
}

static void put_heading(const struct sift_report_text *text, const struct sift_outline *outline)
{
	put_owner(text->w, &text->profile->events.at[outline->events.at[0]->index]);
	put_totals(text, outline);
	put_heading_line(text, outline, false);
	if (text->columns->separator)
		return;
	put_heading_line(text, outline, true);
	sift_put_string(text->w, "#\n");
}

static void put_figure(const struct sift_report_text *text, struct sift_figure_text cell, int width)
{
	const char *color = text->color ? sift_color_of_size(cell.percent) : NULL;
	size_t len = strlen(cell.text);

	sift_put_string(text->w, color ? color : "");
	sift_put_repeat(text->w, ' ', width - sift_min(len, (size_t)width));
	sift_put(text->w, cell.text, len);
	sift_put_string(text->w, color ? SIFT_RESET : "");
}

/* A node that has all of its parent's weight just continues the parent's column. Any other is a fork. */
struct forks {
	struct {
		uint32_t depth; /* of the node */
		bool has_more;  /* siblings are still to come, so its bar goes on */
	} open[MOST_FORKS];
	size_t count, margin;
};

static void put_bars(struct sift_writer *w, const struct forks *forks, size_t count)
{
	sift_put_repeat(w, ' ', forks->margin);
	for (size_t i = 0; i < count; i++)
		sift_put_string(w, forks->open[i].has_more ? "|          " : "           ");
}

static void put_tree(const struct sift_report_text *text, const struct sift_entry *entry,
                     const struct sift_call_tree *tree, size_t indent)
{
	struct forks forks = { .margin = MARGIN + indent };
	struct sift_writer *w = text->w;

	sift_vec_each(node, &tree->nodes) {
		struct sift_site_label site = sift_label_function(node->function);
		bool continues = node->depth && node[-1].depth < node->depth &&
		                 node[-1].weight.period == node->weight.period;

		while (forks.count && forks.open[forks.count - 1].depth >= node->depth)
			forks.count--;
		put_bars(w, &forks, forks.count);
		if (!node->depth && node->weight.period == sift_entry_weight(text->profile, entry).period) {
			sift_put_string(w, "|\n");
			put_bars(w, &forks, 0);
			sift_put_string(w, "---");
			forks.margin += strlen("---");
		} else if (!continues) {
			sift_put_string(w, "|\n");
			put_bars(w, &forks, forks.count);
			sift_put_string(w, node->is_last ? " --" : "|--");
			put_figure(text,
			           sift_figure_of_share(
					   sift_profile_percent(text->profile, entry, node->weight.period)),
			           0);
			sift_put_string(w, "--");
			if (forks.count < MOST_FORKS) {
				forks.open[forks.count].depth = node->depth;
				forks.open[forks.count++].has_more = !node->is_last;
			}
		}
		sift_put_function(w, &site, text->columns->has_short_addresses);
		sift_put_char(w, '\n');
	}
	sift_put_string(w, tree->nodes.len ? "\n" : "");
}

static void put_row(const struct sift_report_text *text, const struct sift_outline *outline,
                    const struct sift_outline_row *row)
{
	const char *separator = text->columns->separator, *lead = separator ? "" : "  ";
	struct sift_label label = sift_label_of(row->entry);

	sift_put_repeat(text->w, ' ', LEVEL_INDENT * row->depth);
	sift_figures_each(figure, sift_figures_of(text->profile, text->figures)) {
		for (size_t member = 0; member < outline->events.len; member++) {
			sift_put_string(text->w, lead);
			lead = separator ? separator : lead;
			put_figure(text, sift_figure_text(text->profile, row, member, figure),
			           separator ? 0 : sift_figure_width(figure));
		}
	}
	if (!outline->level_count) {
		sift_key_columns_put(text->columns, text->w, &label);
		return;
	}
	sift_put_repeat(text->w, ' ', LEVEL_INDENT * (outline->level_count - 1) + 2);
	sift_put_text(text->w, sift_key_columns_cell(text->columns, row->depth, &label));
	sift_put_char(text->w, '\n');
}

int sift_report_put(const struct sift_report_text *text, const struct sift_outline *outline,
                    struct sift_error *err)
{
	struct sift_call_tree tree = { 0 };
	bool ok = true;

	sift_key_columns_reset(text->columns);
	sift_vec_each(row, &outline->rows) {
		struct sift_label label = sift_label_of(row->entry);

		sift_key_columns_fit(text->columns, &label);
	}
	if (!text->hides_comments)
		put_heading(text, outline);
	for (size_t i = 0; ok && i < outline->rows.len; i++) {
		const struct sift_outline_row *row = &outline->rows.at[i];

		put_row(text, outline, row);
		if (row->depth + 1 >= outline->level_count &&
		    (ok = sift_call_tree_grow(&tree, text->profile, row->entry, text->callers_first)))
			put_tree(text, row->entry, &tree, LEVEL_INDENT * row->depth);
	}
	sift_call_tree_free(&tree);
	return ok ? sift_writer_check(&text->columns->scratch, err) : sift_no_memory(err);
}
