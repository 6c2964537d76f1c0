#include "export/formats/flame/svg.h"

#include "export/formats/flame/palette.h"
#include "export/formats/flame/words.h"
#include "export/formats/markup.h"
#include "export/formats/unicode.h"

/* In pixels. */
enum {
	WIDTH = 1200,
	MARGIN = 16,
	GRAPH_WIDTH = WIDTH - 2 * MARGIN,
	HEADER = 68,
	FOOTER = 40,
	ROW = 18,
	LABEL_INSET = 4,
	SWATCH = 12,
	SURE_ROWS = 48,
	TOWER_PERCENT = 2, /* only a frame this wide may make more rows than those */
};
#define THINNEST 0.1
#define COLUMN 6.65 /* of the fixed-width font */

/* Colours are attributes too, for the viewers that know little CSS. */
#define STYLE                                                                                                \
	"<style>\n"                                                                                          \
	"g:hover>rect{stroke:#1b2230}\n"                                                                     \
	"@media (prefers-color-scheme:dark){svg{background:#14181f}.paper{fill:#14181f}.title{fill:#e8ebf0}" \
	".note{fill:#98a2b3}g>rect{fill-opacity:.9}g:hover>rect{stroke:#fff}}\n"                             \
	"</style>\n"
#define PROSE "font-family=\"system-ui,Helvetica,Arial,sans-serif\""
#define NOTE "class=\"note\" fill=\"#5d6879\""

struct picture {
	struct sift_writer *out;
	const struct sift_flame *flame;
	uint32_t rows;
	bool is_cropped;
	bool has_kind[SIFT_FRAME_KINDS];
	struct sift_draft draft;
	struct sift_ruler ruler;
};

static double share_of(const struct picture *picture, const struct sift_flame_node *node,
                       enum sift_flame_side side)
{
	return sift_flame_share(picture->flame, side, node->total[side].period);
}

static bool is_visible(const struct picture *picture, const struct sift_flame_node *node)
{
	return share_of(picture, node, SIFT_FLAME_MAIN) * GRAPH_WIDTH >= THINNEST;
}

/* The longest start of @text that fits in @columns. */
static struct sift_text fitting(struct picture *picture, struct sift_text text, size_t columns)
{
	size_t len = 0, used = 0;

	while (len < text.len) {
		uint32_t code;
		size_t size = sift_max(
			1, sift_utf8_decode((struct sift_text){ text.at + len, text.len - len }, &code));

		used += sift_ruler_measure(&picture->ruler, (struct sift_text){ text.at + len, size });
		if (used > columns)
			break;
		len += size;
	}
	return (struct sift_text){ text.at, len };
}

static bool fits(struct picture *picture, struct sift_text text, size_t columns)
{
	return fitting(picture, text, columns).len == text.len;
}

/* A name that is too long loses its parameters and template arguments, then its namespaces, then its end. */
static void put_label(struct picture *picture, const char *name, size_t columns)
{
	struct sift_text label;
	bool whole;

	sift_put_string(&picture->draft.text, name);
	label = sift_draft_take(&picture->draft);
	if (!fits(picture, label, columns)) {
		sift_put_short_name(&picture->draft.text, name);
		label = sift_draft_take(&picture->draft);
	}
	while (!(whole = fits(picture, label, columns)) && sift_text_contains(label, "::"))
		sift_text_seek(&label, "::");
	sift_put_markup(picture->out, whole ? label : fitting(picture, label, columns - 1));
	sift_put_string(picture->out, whole ? "" : "…");
}

static void put_title(struct picture *picture, const struct sift_flame_node *node)
{
	struct sift_writer *text = &picture->draft.text;
	double share = share_of(picture, node, SIFT_FLAME_MAIN),
	       base = share_of(picture, node, SIFT_FLAME_BASE);

	sift_putf(text, "%s (", node->frame->name);
	sift_flame_put_amount(text, picture->flame, node->total[SIFT_FLAME_MAIN]);
	sift_putf(text, ", %.2f%%", 100 * share);
	if (picture->flame->base_name)
		sift_putf(text, "; was %.2f%%, %+.2f points", 100 * base, 100 * (share - base));
	sift_put_string(picture->out, "<title>");
	sift_draft_put_markup(&picture->draft, ")");
	sift_put_string(picture->out, "</title>");
}

/* @before is the weight to its left. */
static void put_node(struct picture *picture, const struct sift_flame_node *node, uint64_t before)
{
	struct sift_writer *w = picture->out;
	double share = share_of(picture, node, SIFT_FLAME_MAIN), width = share * GRAPH_WIDTH,
	       x = MARGIN + sift_flame_share(picture->flame, SIFT_FLAME_MAIN, before) * GRAPH_WIDTH;
	unsigned y = HEADER + (picture->rows - 1 - node->depth) * ROW;
	int columns = (width - 2 * LABEL_INSET) / COLUMN;

	sift_put_string(w, "<g>");
	put_title(picture, node);
	sift_putf(w, "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\"%s fill=\"#%06x\"/>", x, y,
	          width > 3 ? width - 1 : width, ROW - 1, width > 6 ? " rx=\"2\"" : "",
	          picture->flame->base_name
	                  ? sift_change_color(share, share_of(picture, node, SIFT_FLAME_BASE))
	                  : sift_frame_color(node->frame));
	if (columns >= 3) {
		sift_putf(w, "<text x=\"%.2f\" y=\"%u.5\">", x + LABEL_INSET, y + ROW - 6);
		put_label(picture, node->frame->name, columns);
		sift_put_string(w, "</text>");
	}
	sift_put_string(w, "</g>\n");
}

/* What a node spent itself goes to the right of its children. @before is for the next node of each row. */
static void put_nodes(struct picture *picture, uint64_t *before)
{
	for (struct sift_flame_node node = { 0 }; sift_flame_next(picture->flame, &node);) {
		if (node.depth >= picture->rows)
			continue;
		if (is_visible(picture, &node))
			put_node(picture, &node, before[node.depth]);
		before[node.depth + 1] = before[node.depth];
		before[node.depth] += node.total[SIFT_FLAME_MAIN].period;
	}
}

static unsigned caption_y(const struct picture *picture)
{
	return HEADER + picture->rows * ROW + 2 * SWATCH - 2;
}

/* These two move *@x past what they draw. */
static void put_swatch(struct picture *picture, double *x, uint32_t color)
{
	sift_putf(picture->out,
	          "<rect x=\"%.0f\" y=\"%u\" width=\"%d\" height=\"%d\" rx=\"2\" fill=\"#%06x\"/>\n", *x,
	          HEADER + picture->rows * ROW + SWATCH, SWATCH, SWATCH, color);
	*x += SWATCH + 2;
}

static void put_caption(struct picture *picture, double *x, const char *text, int gap)
{
	sift_putf(picture->out, "<text " NOTE " x=\"%.0f\" y=\"%u\">%s</text>\n", *x, caption_y(picture),
	          text);
	*x += strlen(text) * COLUMN + gap;
}

static void put_legend(struct picture *picture)
{
	double x = MARGIN;

	if (picture->is_cropped)
		sift_putf(picture->out,
		          "<text " NOTE " x=\"%d\" y=\"%u\" text-anchor=\"end\">towers under %d%% go on "
		          "above the top</text>\n",
		          WIDTH - MARGIN, caption_y(picture), TOWER_PERCENT);
	if (picture->flame->base_name) {
		put_caption(picture, &x, "share of the total: halved", 6);
		for (int step = 0; step < SIFT_CHANGE_STEPS; step++)
			put_swatch(picture, &x, sift_change_colors[step]);
		x += 4;
		put_caption(picture, &x, "doubled or new", 0);
		return;
	}
	for (int kind = 0; kind < SIFT_FRAME_KINDS; kind++) {
		if (!picture->has_kind[kind] || kind == SIFT_FRAME_MARK)
			continue;
		put_swatch(picture, &x, sift_frame_kind_color(kind));
		x += 4;
		put_caption(picture, &x, sift_frame_looks[kind].label, 16);
	}
}

static void put_header(struct picture *picture)
{
	struct sift_writer *w = picture->out;
	unsigned height = HEADER + picture->rows * ROW + FOOTER;

	sift_putf(
		w,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\" "
		"font-family=\"Menlo,Consolas,'DejaVu Sans Mono',monospace\" font-size=\"11\" "
		"fill=\"#1b2230\">\n",
		WIDTH, height, WIDTH, height);
	sift_put_string(w, STYLE "<rect class=\"paper\" width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
	sift_putf(w,
	          "<text class=\"title\" x=\"%d\" y=\"30\" " PROSE " font-size=\"17\" font-weight=\"600\">",
	          MARGIN);
	sift_draft_put_markup(&picture->draft, picture->flame->title);
	sift_putf(w, "</text>\n<text " NOTE " x=\"%d\" y=\"50\" " PROSE " font-size=\"12\">", MARGIN);
	sift_flame_put_summary(&picture->draft.text, picture->flame);
	sift_draft_put_markup(&picture->draft, "");
	sift_put_string(w, "</text>\n");
}

/* One runaway stack would otherwise push the graph off the screen, under a page of white. */
static void choose_rows(struct picture *picture)
{
	uint32_t wanted = 0, allowed = SURE_ROWS;

	for (struct sift_flame_node node = { 0 }; sift_flame_next(picture->flame, &node);) {
		if (!is_visible(picture, &node))
			continue;
		picture->has_kind[node.frame->kind] = true;
		wanted = sift_max(wanted, node.depth + 1);
		if (100 * share_of(picture, &node, SIFT_FLAME_MAIN) >= TOWER_PERCENT)
			allowed = sift_max(allowed, node.depth + 1);
	}
	picture->rows = sift_min(wanted, allowed);
	picture->is_cropped = wanted > allowed;
}

int sift_flame_put_svg(struct sift_writer *w, const struct sift_flame *flame, struct sift_error *err)
{
	struct picture picture = { .out = w, .flame = flame, .draft.out = w };
	uint64_t *before;

	choose_rows(&picture);
	if (!(before = sift_zalloc(picture.rows + (size_t)1, sizeof *before)))
		return sift_no_memory(err);
	put_header(&picture);
	put_nodes(&picture, before);
	put_legend(&picture);
	sift_put_string(w, "</svg>\n");
	sift_free(before);
	sift_ruler_free(&picture.ruler);
	return sift_draft_close(&picture.draft, err);
}
