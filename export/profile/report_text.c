#include "export/profile/report_text.h"

#include <inttypes.h>

#include "export/formats/plain.h"

#define MARGIN 12
/* Deeper forks stay at this indent, where nobody could follow the bars anyway. */
#define MOST_FORKS 64

void sift_report_put_heading(const struct sift_report_text *text, struct sift_entry *const *entries,
                             size_t count)
{
	const struct sift_attr *attr = entries[0]->context->attr;
	struct sift_weight total = text->profile->totals.at[attr->index];
	bool children = text->profile->options.children;
	struct sift_writer *w = text->w;

	sift_key_columns_reset(text->columns);
	for (size_t i = 0; i < count; i++) {
		struct sift_label label = sift_label_of(entries[i]);

		sift_key_columns_fit(text->columns, &label);
	}
	sift_putf(w, "# %s: %" PRIu64 " of event '",
	          text->profile->options.of_branches ? "Branches" : "Samples", total.samples);
	sift_put_printable(w, sift_text_of(attr->name));
	sift_putf(w, "'\n# Event count (approx.): %" PRIu64 "\n#\n", total.period);
	sift_putf(w, "# %s%s", children ? "Children      Self" : "Overhead",
	          text->show_samples ? "       Samples" : "");
	sift_key_columns_put_headings(text->columns, w);
	sift_putf(w, "# ........%s%s", children ? "  ........" : "",
	          text->show_samples ? "  ............" : "");
	sift_key_columns_put_dots(text->columns, w);
	sift_put_string(w, "#\n");
}

static void put_percent(const struct sift_report_text *text, const struct sift_entry *entry, uint64_t period,
                        int width)
{
	double percent = sift_profile_percent(text->profile, entry, period);
	const char *color = text->color ? sift_color_of_size(percent) : NULL;

	sift_putf(text->w, "%s%*.2f%%%s", color ? color : "", width, percent, color ? SIFT_RESET : "");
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
                     const struct sift_call_tree *tree)
{
	struct forks forks = { .margin = MARGIN };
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
			put_percent(text, entry, node->weight.period, 0);
			sift_put_string(w, "--");
			if (forks.count < MOST_FORKS) {
				forks.open[forks.count].depth = node->depth;
				forks.open[forks.count++].has_more = !node->is_last;
			}
		}
		sift_put_function(w, &site);
		sift_put_char(w, '\n');
	}
	sift_put_string(w, tree->nodes.len ? "\n" : "");
}

void sift_report_put_entry(const struct sift_report_text *text, const struct sift_entry *entry,
                           const struct sift_call_tree *tree)
{
	struct sift_label label = sift_label_of(entry);

	if (text->profile->options.children)
		put_percent(text, entry, entry->children.period, 9);
	put_percent(text, entry, entry->self.period, 9);
	if (text->show_samples)
		sift_put_decimal(text->w, entry->self.samples, 14, ' ');
	sift_key_columns_put(text->columns, text->w, &label);
	put_tree(text, entry, tree);
}
